"""A population file: a row a physician, with any of their own settings."""

from itertools import compress

import numpy as np

from adoption_sim.errors import InputError
from adoption_sim.inputs.numerals import MISSING, matches
from adoption_sim.inputs.table import Source, Table, read_table
from adoption_sim.settings import limits
from adoption_sim.settings.sections import PER_PHYSICIAN
from adoption_sim.settings.tables import Panel
from adoption_sim.settings.values import STRENGTH, Bounds


def read_physicians(source: Source, binary: bool) -> Panel:
    """Read and check a population file, for binary or continuous outcomes."""
    table = read_table(source, ("id", "group", "poor_fit"), (*PER_PHYSICIAN, "alpha", "beta"))
    table.refuse_near_misses(("id", "group", *PER_PHYSICIAN, "alpha", "beta"))
    ids = table.ids()
    settings = read_settings(table, binary)
    if "alpha" in table or "beta" in table:
        settings |= _from_alpha_and_beta(table, settings, binary)
    if "prior_sd" in settings:
        _check_prior_sd(table, settings, binary)
    for values in settings.values():
        values.flags.writeable = False
    in_order = {name: settings[name] for name in PER_PHYSICIAN if name in settings}
    return Panel(table.name, ids, table.groups(), in_order, binary, _poor_fits(table, ids))


def _poor_fits(table: Table, ids: tuple[str, ...]) -> tuple[str, ...]:
    if "poor_fit" not in table:
        return ()
    poor = matches(table.cells["poor_fit"], "(?i)^(true|yes|1)$")
    sound = matches(table.cells["poor_fit"], f"(?i)^(false|no|0)$|{MISSING}")
    table.refuse(~poor & ~sound, "poor_fit", "Write true or false, or leave it blank.")
    return tuple(compress(ids, poor))


def read_settings(table: Table, binary: bool) -> dict[str, np.ndarray]:
    """Each per-physician setting that the table has, checked against its own range."""
    return {
        name: _column(table, name, setting.for_outcome(binary).bounds, binary and not setting.unit)
        for name, setting in PER_PHYSICIAN.items()
        if name in table
    }


def _column(table: Table, name: str, bounds: Bounds, percent: bool = False) -> np.ndarray:
    if bounds.whole:
        return table.counts(name, int(bounds.low), int(bounds.high))
    values = table.shares(name, bounds.open) if bounds.high == 1 else table.numbers(name, percent)
    table.refuse(bounds.excludes(values), name, lambda i: f"It {bounds.explain(values[i])}")
    return values


def _from_alpha_and_beta(
    table: Table, settings: dict[str, np.ndarray], binary: bool
) -> dict[str, np.ndarray]:
    if not binary:
        raise InputError(
            f"{table.name}: alpha and beta describe a prior for binary outcomes. "
            "For continuous outcomes give prior_mean and prior_sd."
        )
    if not ("alpha" in table and "beta" in table):
        raise InputError(f"{table.name} has only one of the columns alpha and beta. Give both.")
    alpha, beta = (_column(table, name, STRENGTH) for name in ("alpha", "beta"))
    given = ~np.isnan(alpha)
    table.refuse(given == np.isnan(beta), "beta", "Give both alpha and beta, or neither.")
    prior = {"prior_mean": alpha / (alpha + beta), "prior_strength": alpha + beta}
    table.refuse(
        (alpha + beta > limits.STRENGTH) | (prior["prior_mean"] % 1 == 0),
        "alpha",
        f"alpha + beta must be at most {limits.STRENGTH:g}, and neither lost in rounding.",
    )
    for name in ("prior_mean", "prior_strength", "prior_sd"):
        if name in settings:
            twice = given & ~np.isnan(settings[name])
            table.refuse(twice, name, "The row has alpha and beta too: state its prior one way.")
    return {name: np.where(given, prior[name], settings.get(name, np.nan)) for name in prior}


def _check_prior_sd(table: Table, settings: dict[str, np.ndarray], binary: bool) -> None:
    sd = settings["prior_sd"]
    twice = ~np.isnan(sd + settings.get("prior_strength", np.nan))
    table.refuse(twice, "prior_sd", "The row has prior_strength too: leave one of them blank.")
    if binary:
        mean = settings.get("prior_mean", np.full(len(sd), np.nan))
        widest = np.sqrt(np.where(np.isnan(mean), 0.25, mean * (1 - mean)))
        table.refuse(
            sd >= widest,
            "prior_sd",
            lambda i: f"No Beta prior is that wide here: it must be below {widest[i]:.4g}.",
        )
        narrowest = widest / np.sqrt(limits.STRENGTH)
        table.refuse(sd < narrowest, "prior_sd", lambda i: f"It must be above {narrowest[i]:.2g}.")
