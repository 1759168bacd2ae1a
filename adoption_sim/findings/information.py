"""Sentences about what information and implementation are worth."""

import pandas as pd

from adoption_sim.findings import words
from adoption_sim.findings.grid import Grid, rows
from adoption_sim.findings.words import number


def _values(grid: Grid) -> pd.Series | None:
    found = rows(grid.tables.information, grid.reference)
    return None if found.empty else found.iloc[0]


def information(grid: Grid) -> str:
    values = _values(grid)
    if values is None or not grid.tables.scenario.policies or pd.isna(values.perfect_information):
        return ""
    if not grid.uncertain:
        return (
            "It is zero, since the true effect is taken as known"
            + " here" * bool(grid.effect_key)
            + "."
        )
    if values.perfect_information == 0:
        return "It is zero: the same policy is best at every true effect that was drawn."
    return (
        "Knowing the true effect before choosing a policy would add "
        f"{number(values.perfect_information)} to the expected net benefit (Monte Carlo standard "
        f"error {number(values.perfect_information_se, 2)})."
    ) + " That cannot be told from zero, and luck inflates it. Use more replicates." * bool(
        values.perfect_information < 2 * values.perfect_information_se
    )


def implementation(grid: Grid) -> str:
    if (values := _values(grid)) is None or not (
        values.perfection or values.perfect_implementation
    ):
        return ""
    fixed, ideal = values.perfect_implementation, values.perfection
    where = "" if grid.tables.scenario.policies else grid.scope(grid.held("policy"))
    said = (
        f"{where}if every patient got whichever treatment is better value on average, net benefit "
        f"would be {number(abs(fixed))} {'lower' if fixed < 0 else 'higher'} than with no policy"
        f"{', under which physicians learn as they go' * bool(fixed < 0)}."
    )
    if number(ideal) != number(fixed):
        said += (
            " Always giving the one that is truly better value, in each replicate and period, "
            f"would make it {number(ideal)} higher."
        )
    return words.capital(said)
