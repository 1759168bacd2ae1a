"""What each replicate takes from `[ensemble]` and `[uncertainty]`, in every cell and policy."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from adoption_sim.scenario.base import BaseScenario
from adoption_sim.scenario.keys import declaration
from adoption_sim.settings.fields import Setting
from adoption_sim.settings.mistakes import Mistake, within
from adoption_sim.settings.spreads import Range, Spread

# Runs are pooled, so they must be on one footing.
CERTAIN = (
    "seed",
    "periods",
    "replicates",
    "population.size",
    "economics.budget",
    "economics.start",
)


class Draws(NamedTuple):
    """Rows share out a cell's replicates in order, as evenly as they can."""

    columns: dict[str, Any]  # each dotted key's value in each row
    members: np.ndarray  # the ensemble's member in each row


def draw(
    scenario: BaseScenario,
    ensemble: Mapping[str, Any],
    uncertain: Collection[str],
    replicates: int,
    sample_number: int = 0,
) -> Draws:
    """A row a member or, with uncertain settings, a row a replicate. Samples are independent."""
    members = np.arange(len(next(iter(ensemble.values()), [0])))
    if not uncertain:
        return Draws(dict(ensemble), members)
    members = np.arange(replicates) * len(members) // replicates
    columns = {key: np.asarray(values)[members] for key, values in ensemble.items()}
    numbers = np.arange(replicates) + sample_number * replicates
    return Draws(columns | {k: _values(scenario, k, numbers) for k in uncertain}, members)


def means(scenario: BaseScenario) -> dict[str, float]:
    """Of the uncertain settings, rounded where they must be whole."""
    return {
        key: round(stated.mean) if _setting(scenario, key).bounds.whole else float(stated.mean)
        for key, stated in scenario.uncertainty.items()
    }


def check(scenario: BaseScenario) -> None:
    for key, stated in scenario.uncertainty.items():
        within(f"uncertainty.{key}", replace(_setting(scenario, key), varies=True).check, stated)


def _setting(scenario: BaseScenario, key: str) -> Setting:
    if key in CERTAIN or key.endswith(".share"):
        raise Mistake(f"uncertainty.{key}", "must be the same in every replicate. Sweep it.")
    if setting := declaration(scenario, key):
        return setting.for_outcome(scenario.treatment.binary)
    within("uncertainty", scenario.with_settings, {"uncertainty": None, key: 0})  # says why not
    return Setting(key)  # a number in an action of the user's own


def _values(scenario: BaseScenario, key: str, replicates: np.ndarray) -> np.ndarray:
    """Each key has its own stream, so one more uncertain setting changes no other's draws."""
    from adoption_sim.kernel.numerics.random import replicate_keys  # Numba is slow to import

    setting, keys = _setting(scenario, key), replicate_keys(scenario.seed, replicates)
    values = sample(scenario.uncertainty[key], setting, keys[None], f"uncertain {key}")[0]
    if setting.family == "beta":  # a draw can round to an end that the setting leaves out
        inside = np.clip(values, 1e-9, 1 - 1e-9)
        values = np.where(setting.bounds.excludes(values), inside, values)
    return np.rint(values).astype(int) if setting.bounds.whole else values


def sample(spread: Spread, setting: Setting, keys: np.ndarray, stream: str) -> np.ndarray:
    """A value for each key, as [run, physician]. A spread's parts may be columns, a row a run."""
    from adoption_sim.kernel.numerics import families, random

    if isinstance(spread, Range):
        places, whole = random.draws(keys, stream), setting.bounds.whole
        low, high = spread.low - whole / 2, spread.high + whole / 2
        values = low * (high / low) ** places if spread.log else low + (high - low) * places
        return np.asarray(np.rint(values) if whole else np.maximum(values, setting.bounds.low))
    family = getattr(families, setting.family if np.any(spread.sd) else "normal")
    return family(random.draws(keys, stream, gaussian=True), spread.mean, spread.sd)
