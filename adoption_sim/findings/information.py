"""Sentences about what information and implementation are worth."""

import pandas as pd

from adoption_sim.findings import words
from adoption_sim.findings.grid import Grid, rows
from adoption_sim.findings.words import amount

Z = 1.96  # standard errors in half of a 95% interval


def _values(grid: Grid) -> pd.Series | None:
    found = rows(grid.tables.information, grid.reference)
    return None if found.empty else found.iloc[0]


def information(grid: Grid) -> str:
    values = _values(grid)
    if values is None or not grid.tables.scenario.policies or pd.isna(values.perfect_information):
        return ""
    if not (unknown := grid.unknowns(grid.reference)):
        here = " here" if grid.effect_key else ""
        return f"It is zero, since the true effect is taken as known{here}."
    value, error = values.perfect_information, Z * values.perfect_information_se
    if value == error == 0:
        return f"It is zero: one policy is best at all the values of {unknown} that were run."
    said = (
        f"Knowing {unknown} before choosing a policy would add {amount(value)} to the "
        f"expected net benefit (95% Monte Carlo interval {amount(max(value - error, 0))} to "
        f"{amount(value + error)})."
    )
    return said if value > error else f"{said} That cannot be told from zero."


def doubts(grid: Grid) -> str:
    """Which single settings are worth knowing. None is named that is within its error of zero."""
    table = rows(grid.tables.partial_information, grid.reference)
    if not has_doubts(grid):
        return ""
    clear = table[table["evppi"] > Z * table["evppi_se"]].sort_values("evppi", ascending=False)
    if clear.empty:
        return "The value of knowing any one setting alone cannot be told from zero."
    names = map(words.setting, clear["setting"])
    each = (
        f"{amount(value)} ± {amount(Z * error, 2)} for {name}"
        for name, value, error in zip(names, clear["evppi"], clear["evppi_se"], strict=True)
    )
    said = f"Knowing one setting alone would add {words.listed(each, 4)}."
    if not (others := len(table) - len(clear)):
        return said
    rest = "the other one" if others == 1 else f"each of the other {others:,}"
    return f"{said} For {rest}, the value cannot be told from zero."


def has_doubts(grid: Grid) -> bool:
    """Are there several uncertain settings, which between them can change the choice?"""
    several = len(rows(grid.tables.partial_information, grid.reference)) > 1
    values = _values(grid)
    return several and values is not None and values.perfect_information > 0


def implementation(grid: Grid) -> str:
    if (values := _values(grid)) is None or not (
        values.perfection or values.perfect_implementation
    ):
        return ""
    fixed, ideal = values.perfect_implementation, values.perfection
    where = "" if grid.tables.scenario.policies else grid.scope(grid.held("policy"))
    if start := grid.start():
        where += f"from {start} on, "
    said = (
        f"{where}if every patient got whichever treatment is better value on average, net benefit "
        f"would be {amount(abs(fixed))} {'lower' if fixed < 0 else 'higher'} than with no policy"
    )
    said += ", under which physicians learn as they go." if fixed < 0 else "."
    if amount(ideal) != amount(fixed):
        said += (
            " Always giving the one that is truly better value, in each replicate and period, "
            f"would make it {amount(ideal)} higher."
        )
    return words.capital(said)
