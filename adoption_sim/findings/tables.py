"""The few tables that people read, with their numbers rounded and put into text."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from adoption_sim.findings import words
from adoption_sim.findings.choice import Choice
from adoption_sim.findings.grid import Grid, margin, spaced
from adoption_sim.findings.words import number, percent
from adoption_sim.results.tables import Tables


class Digest(NamedTuple):
    title: str
    headings: list[str]
    rows: list[list[str]]
    labels: int  # how many of the first columns are words, not numbers
    note: str


def digests(tables: Tables, most: int) -> list[Digest]:
    """The most useful first. A sweep is cut to about `most` rows, and its note says so."""
    grid = Grid(tables)
    if not tables.scenario.policies:
        return [_adoption(grid, most)]
    choice = Choice(grid)
    by_cell = [_choices(choice, most)] if grid.free_settings else []
    return [_comparison(choice), *by_cell, _adoption(grid, most)]


def _digest(title: str, columns: dict[str, Any], labels: int, *notes: str) -> Digest:
    found = [list(row) for row in zip(*columns.values(), strict=True)]
    return Digest(title, list(columns), found, labels, " ".join(filter(None, notes)))


def _keys(table: pd.DataFrame, keys: list[str]) -> dict[str, Any]:
    return {words.setting_name(key): map(words.value, table[key]) for key in keys}


def _cut(shown: int, cells: int, file: str) -> str:
    return f"Shows {shown} of the {cells:,} cells; {file} has them all." * (shown < cells)


def _cells(grid: Grid, most: int) -> list[int]:
    """Whole rows of the sweep where they fit, so that neighbouring lines can be compared."""
    shape = [len(grid.order[key]) for key in grid.tables.swept]
    kept = list(shape)
    while np.prod(kept) > max(most, 1):
        kept[np.argmax(kept)] = min(max(kept) - 1, most) or 1
    chosen = np.ix_(*(spaced(range(n), k) for n, k in zip(shape, kept, strict=True)))
    return np.arange(np.prod(shape, dtype=int)).reshape(shape)[chosen].ravel().tolist()


def _adoption(grid: Grid, most: int) -> Digest:
    summary, count = grid.tables.summary, len(grid.order["policy"])
    cells = _cells(grid, most // count)
    table = summary.iloc[[cell * count + policy for cell in cells for policy in range(count)]]
    shown: dict[str, tuple[str, Callable[[float], str]]] = {
        "adopted_start": ("Adopted\nat start", percent),
        "adopted_end": ("Adopted\nat end", percent),
        "using_end": ("Using\nat end", percent),
        "t50": ("Periods\nto 50%", lambda t: "not reached" if np.isnan(t) else f"{t:,.0f}"),
        "regret": ("Regret", number),
    }
    columns = {heading: map(form, table[name]) for name, (heading, form) in shown.items()}
    return _digest(
        "Adoption",
        _keys(table, grid.free) | columns,
        len(grid.free),
        f"Regret: {words.gains(grid.cell())} lost by not always giving the better treatment.",
        _cut(len(cells), len(summary) // count, "summary.csv"),
    )


def _comparison(choice: Choice) -> Digest:
    table = choice.table.sort_values(["rank", choice.measure], ascending=[True, False])
    money, count = choice.measure == "net_benefit", choice.cell.replicates
    columns: dict[str, Any] = {"Policy": table.index}
    columns[f"Extra\n{words.gains(choice.cell)}"] = map(number, table["extra_successes"])
    if money or table["cost"].any():
        columns["Extra\ncost"] = map(number, table["cost"])
    if money:
        columns["Net\nbenefit"] = map(number, table["net_benefit"])
    if count > 1:
        errors = margin(table[f"{choice.measure}_se"], count)
        columns["±"] = (number(error, 2) for error in errors)
        columns |= {"Best": map(percent, table["p_best"]), "Worse": map(percent, table["p_worse"])}
    if money:
        columns["ICER"] = (
            "over budget" if not within else "dominated" if dominated else number(ratio)
            for within, dominated, ratio in table[["within_budget", "dominated", "icer"]].values
        )
    where = choice.grid.telling(choice.at)
    return _digest(
        "Policies against no policy" + (f", for {words.place(where)}" if where else ""),
        columns,
        1,
        f"±: the 95% Monte Carlo error of the {'net benefit' if money else 'gain'}. Best, Worse: "
        "the shares of replicates in which it is best, and worse than no policy." * (count > 1),
        "ICER: extra cost for each unit gained over the next cheaper undominated option." * money,
    )


def _choices(choice: Choice, most: int) -> Digest:
    grid, count = choice.grid, len(choice.names)
    cells = _cells(grid, most)
    table = grid.tables.comparison.iloc[[c * count + choice.best.flat[c] for c in cells]]
    rivals = (choice.contenders(np.unravel_index(c, choice.best.shape))[1:] for c in cells)
    gain = table["net_benefit"].fillna(table["extra_successes"])
    heading = "Net\nbenefit" if choice.measure == "net_benefit" else "Gain"
    return _digest(
        "The best policy in each cell",
        _keys(table, grid.free_settings)
        | {"Best": table["policy"], "Too close to call": (words.listed(r, 3) for r in rivals)}
        | {heading: map(number, gain)},
        len(grid.free_settings) + 2,
        _cut(len(cells), choice.best.size, "comparison.csv"),
    )
