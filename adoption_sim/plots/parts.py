"""What the plots of a run share: choosing cells, lines and bands, and saying what was chosen."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from adoption_sim.errors import InputError, suggest
from adoption_sim.findings import words
from adoption_sim.findings.grid import Grid, rows
from adoption_sim.plots.style import PALETTE, ordered_colours
from adoption_sim.results.choice import margin
from adoption_sim.scenario import NO_POLICY, Scenario
from adoption_sim.scenario.keys import canonical

MOST_ORDERED, MOST_NAMED = 8, 13  # lines that can be told apart
DASHES = ("-", "--", ":", "-.")
BANDS = {
    "spread": "Bands: 5th to 95th percentiles of replicates.",
    "mean": "Bands: 95% Monte Carlo intervals of those means.",
    "none": "",
}
MEANS, ALONE = "Means over replicates.", "One replicate, so its uncertainty is not shown."
Style = dict[str, Any]


def styles(names: Sequence[Any], ordered: bool = False) -> dict[Any, Style]:
    """A colour and a dash for each, and always black for no policy."""
    if ordered:
        shades = ordered_colours(len(names)) if names[1:] else PALETTE[:1]
        return {name: {"color": shade} for name, shade in zip(names, shades, strict=True)}
    found = dict(zip((name for name in names if name != NO_POLICY), series_styles(), strict=False))
    return found | {NO_POLICY: {"color": "black" if names[1:] else PALETTE[0]}}


def series_styles() -> Iterator[Style]:
    """Each colour but black, with one dash after another."""
    return (
        {"color": colour, "linestyle": dash} for dash in cycle(DASHES) for colour in PALETTE[:6]
    )


def lines_of(grid: Grid, key: str) -> dict[Any, Style]:
    """The values of a key to draw as lines. A policy keeps its colour from figure to figure."""
    ordered = grid.numeric(key)
    shown = grid.thinned(key, MOST_ORDERED if ordered else MOST_NAMED)
    steady = not ordered and len(grid.order[key]) <= MOST_NAMED
    found = styles(grid.order[key] if steady else shown, ordered)
    return {level: found[level] for level in shown}


def owner(grid: Grid, key: str | None) -> str | None:
    """The policy, if any, whose own setting this is. It changes nothing under any other."""
    scenario = grid.tables.scenario
    if not key or not key.startswith("policies."):
        return None
    return scenario.policies[int(canonical(scenario.stated(), key).split(".")[1])].name


def held(grid: Grid, *varied: str) -> dict[str, Any]:
    """One value for each key but these. A policy's own setting is shown under that policy."""
    at = grid.held(*varied)
    owners = [name for key in varied if (name := owner(grid, key)) in grid.levels["policy"]]
    return at | {"policy": owners[0]} if owners and "policy" in at else at


def of_first(scenario: Scenario, title: str) -> str:
    """The title of a plot that is about the first treatment, which it names if there are others."""
    return f"{scenario.treatment.name}: {title}" if scenario.rivals else title


def selection(grid: Grid, held: Mapping[str, Any], shown: Mapping[str, Sequence[Any]] = {}) -> str:
    """Which of the study's cells and policies a figure shows."""
    at = grid.varying(held)
    if "policy" in at:
        at = {key: level for key, level in at.items() if owner(grid, key) in (None, at["policy"])}
    said = [f"Shown for {words.place(at)}."] if at else []
    for key, levels in shown.items():
        if len(levels) < (count := len(grid.order[key])):
            things = "policies" if key == "policy" else f"values of {words.setting(key)}"
            said.append(f"Shows {len(levels)} of the {count:,} {things}.")
    return " ".join(said)


def with_bands(
    grid: Grid, table: pd.DataFrame, measure: str, bands: str, crowded: bool = False
) -> tuple[pd.DataFrame, str]:
    """The table with the `low` and `high` of each row's band, if any, and a note of what it is.

    "auto" is the spread, unless that would be `crowded`.
    """
    if bands not in (choices := ["auto", *BANDS]):
        raise InputError(f"bands: {bands!r} is not a kind of band. {suggest(bands, choices)}")
    replicates = table.get("replicates", grid.tables.scenario.replicates)
    if np.max(replicates) == 1:
        return table, ALONE
    has = {"spread": f"{measure}_low" in table, "mean": f"{measure}_se" in table, "none": True}
    kinds = [kind for kind in BANDS if has[kind]]
    said = MEANS
    if bands == "auto" and crowded and has["spread"]:
        bands, said = kinds[1], f"{MEANS} Bands of their spread would hide one another."
    elif bands == "auto":
        bands = kinds[0]
    if bands not in kinds:
        raise InputError(
            f"bands: these results have no {bands!r} band for {measure}. "
            f"Choose {words.listed(map(repr, kinds), joiner='or')}."
        )
    if bands == "spread":
        table = table.assign(low=table[f"{measure}_low"], high=table[f"{measure}_high"])
    elif bands == "mean":
        error = margin(table[f"{measure}_se"], replicates)
        table = table.assign(low=table[measure] - error, high=table[measure] + error)
    return table, f"{said} {BANDS[bands]}".strip()


def means_note(grid: Grid, at: Mapping[str, Any]) -> str:
    counts = rows(grid.tables.summary, at).get("replicates", grid.tables.scenario.replicates)
    return ALONE if np.max(counts) == 1 else MEANS


def some_replicates(shown: int, count: int) -> str:
    return "replicates" if shown == count else f"{shown} of the {count:,} replicates"


def draw_line(ax: Axes, x: Any, table: pd.DataFrame, measure: str, style: Style) -> None:
    """With its band, if the table has come through `with_bands`."""
    lone: Style = {"marker": "o"} if len(table) == 1 else {}
    ax.plot(x, table[measure].to_numpy(), **style | lone)
    if "low" in table:
        low, high = table["low"].to_numpy(), table["high"].to_numpy()
        if len(table) == 1:
            ax.vlines(x, low, high, color=style["color"], alpha=0.3, linewidth=6)
        else:
            ax.fill_between(x, low, high, color=style["color"], alpha=0.16, linewidth=0)


def axis_label(measure: str, cell: Scenario) -> str:
    name, unit = words.measure_label(measure, cell)
    return f"{name} ({unit})" if unit else name


def check_measure(measure: str, known: Iterable[str]) -> None:
    if measure not in (choices := list(known)):
        raise InputError(f"measure: {measure!r} cannot be drawn here. {suggest(measure, choices)}")


def required_rows(grid: Grid, name: str, remedy: str) -> pd.DataFrame:
    """A table's rows for the chosen cells, which must have some."""
    if (found := rows(getattr(grid.tables, name), grid.levels)).empty:
        raise InputError(f"There is nothing to draw: these results have no {name}. {remedy}")
    return found
