"""Drawing each physician's own settings."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from adoption_sim.engine.roster import groups_and_rows, listed_order, physician_ids
from adoption_sim.errors import InputError
from adoption_sim.kernel import formulas
from adoption_sim.kernel.numerics.random import branches, replicate_keys
from adoption_sim.scenario import Scenario, Spread
from adoption_sim.scenario.draws import sample
from adoption_sim.scenario.groups import Stratum
from adoption_sim.scenario.treatments import Alternative
from adoption_sim.settings.fields import declared
from adoption_sim.settings.sections import PER_PHYSICIAN, PER_TREATMENT, BetaPrior, Harm
from adoption_sim.settings.spreads import MeanAndSD, mean_of


@dataclass(frozen=True)
class Physicians:
    """Arrays with a row a replicate and a column a physician; a setting may be one number."""

    keys: np.ndarray
    group: np.ndarray | None  # places in the scenario's strata
    rows: np.ndarray | None  # of the population file
    # For each treatment. The first's include those that are the same for all. A threshold is NaN
    # where it follows standard care.
    settings: list[dict[str, Any]]


def draw(scenario: Scenario, run_keys: np.ndarray, indexes: range | None = None) -> Physicians:
    """Some physicians of some runs: the same whatever else is drawn."""
    indexes = indexes or range(scenario.population.size)
    keys = branches(run_keys, indexes)
    group, rows = groups_and_rows(scenario, run_keys, indexes)
    if group is None:
        each = [_settings(scenario, t, t.strata[0], keys, rows) for t in scenario.treatments]
        return Physicians(keys, group, rows, each)
    each = [defaultdict(lambda: np.empty(keys.shape)) for _ in scenario.treatments]
    # Groups have exact sizes, so each takes the same columns of every run once they are sorted.
    order, runs = np.argsort(group, axis=1, kind="stable"), np.arange(len(keys))[:, None]
    ends = np.bincount(group[0], minlength=len(scenario.strata)).cumsum()[:-1]
    for place, members in enumerate(np.split(order, ends, axis=1)):
        here = runs, members
        who = keys[here], None if rows is None else rows[here]
        for settings, treatment in zip(each, scenario.treatments, strict=True):
            for name, values in _settings(
                scenario, treatment, treatment.strata[place], *who
            ).items():
                settings[name][here] = values
    return Physicians(keys, group, rows, [*map(dict, each)])


def harm_priors(treatment: Alternative, keys: np.ndarray) -> dict[str, Any]:
    """Each physician's `prior_mean` and `prior_strength` for a treatment's harm."""
    found = {}
    for name in ("prior_mean", "prior_strength"):
        value = getattr(treatment.harm, name)
        if isinstance(value, Spread):
            value = sample(value, declared(Harm)[name], keys, f"harm {name}{treatment.stream}")
        found[name] = vars(treatment.harm)["standard"] if value is None else value
    return found


def draw_physicians(scenario: Scenario, replicate: int = 0) -> dict[str, np.ndarray]:
    """One replicate's physicians as columns: id, group if any, and each per-physician setting."""
    scenario = scenario.first()
    drawn = draw(scenario, replicate_keys(scenario.seed, [replicate]))
    columns = {
        name: np.broadcast_to(v, drawn.keys.shape)[0].copy()
        for name, v in drawn.settings[0].items()
    }
    columns["threshold"][np.isnan(columns["threshold"])] = scenario.treatment.standard
    if harm := scenario.treatment.harm:
        believed = harm_priors(scenario.treatments[0], drawn.keys)["prior_mean"]
        allowance = formulas.harm_allowance(harm.weight, believed, harm.standard)
        columns["harm_allowance"] = np.broadcast_to(allowance, drawn.keys.shape)[0]
    if drawn.group is not None:
        columns["group"] = np.array(scenario.group_names, object)[drawn.group[0]]
    order, ids = listed_order(scenario), physician_ids(scenario, np.arange(drawn.keys.size))
    return {name: v[order] for name, v in ({"id": ids} | columns).items()}


def check_priors(scenario: Scenario, replicates: np.ndarray) -> None:
    """A prior that is stated by its SD can turn out impossible, and only drawing it will tell."""
    keys, everyone = replicate_keys(scenario.seed, replicates), range(scenario.population.size)
    for first in everyone[:: 1 << 18]:
        draw(scenario, keys, everyone[first : first + (1 << 18)])


def _settings(
    scenario: Scenario,
    treatment: Alternative,
    stratum: Stratum,
    keys: np.ndarray,
    rows: np.ndarray | None,
) -> dict[str, Any]:
    """Priors for different treatments are independent. In the rest a physician keeps their rank."""
    panel, binary, stated = scenario.population.file, scenario.treatment.binary, stratum.settings
    in_file = (
        {n: v[rows] for n, v in panel.settings.items() if n not in treatment.not_from_file}
        if panel
        else {}
    )
    if stratum.prior:
        stated = stated | _drawn_prior(stratum.prior, keys, treatment.stream)
    found: dict[str, Any] = {}
    for name, setting in (PER_TREATMENT if treatment.stream else PER_PHYSICIAN).items():
        value, own = stated[name], in_file.get(name)
        if name == "prior_mean" and np.any(sd := stated["heterogeneity"]):
            value = MeanAndSD.model_construct(mean=value, sd=sd)
        if isinstance(value, Spread) and np.any(value.sd) and (own is None or np.isnan(own).any()):
            stream = name + treatment.stream if name.startswith("prior") else name
            value = sample(value, setting.for_outcome(binary), keys, stream)
        else:
            value = np.nan if value is None else np.asarray(mean_of(value), float)[()]
        found[name] = value if own is None else np.where(np.isnan(own), value, own)
    sd = found.pop("prior_sd")
    if "prior_strength" in in_file:  # a row's own strength beats a stated SD
        sd = np.where(np.isnan(in_file["prior_strength"]), sd, np.nan)
    if not np.isnan(sd).all():
        strength = _strength(found["prior_mean"], sd, scenario.treatment.outcome_sd)
        found["prior_strength"] = np.where(np.isnan(sd), found["prior_strength"], strength)
    return found


def _drawn_prior(prior: BetaPrior, keys: np.ndarray, stream: str) -> dict[str, Any]:
    alpha, beta = (
        sample(value, declared(BetaPrior)[name], keys, f"prior {name}{stream}")
        if isinstance(value, Spread)
        else np.asarray(value)
        for name, value in prior
    )
    return {"prior_mean": alpha / (alpha + beta), "prior_strength": alpha + beta}


def _strength(mean: Any, sd: Any, outcome_sd: Any) -> Any:
    """In patients: (outcome_sd / sd)² for a Normal, and mean (1 − mean) / sd² − 1 for a Beta."""
    with np.errstate(all="ignore"):
        mean, sd = np.broadcast_arrays(mean, sd)
        strength = mean * (1 - mean) / sd**2 - 1 if outcome_sd is None else (outcome_sd / sd) ** 2
    if not np.any(wrong := (strength < 1e-100) | (strength > 1e100)):
        return strength
    mean, sd, worth = (v.flat[np.argmax(wrong)] for v in np.broadcast_arrays(mean, sd, strength))
    if outcome_sd is not None or worth > 1:
        raise InputError(
            f"population.prior_sd: an SD of {sd:.3g} makes a prior worth {worth:.3g} patients, "
            "which is past what can be computed. Bring it nearer to the SD of one outcome."
        )
    raise InputError(
        f"population.prior_sd: one physician's prior mean is {mean:.3g}, and no Beta with that "
        f"mean has an SD of {sd:.3g}; it must be below {(mean * (1 - mean)) ** 0.5:.3g}. "
        "Lower prior_sd or heterogeneity, or give prior_strength instead."
    )
