"""Adoption over time: by swept value, by policy, by group and between practices."""

import itertools
import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from adoption_sim.errors import InputError
from adoption_sim.findings import words
from adoption_sim.findings.grid import Grid, Where, rows, spaced
from adoption_sim.plots import labels, parts
from adoption_sim.plots.lettering import LARGE, MEDIUM, SMALL, height_of, plain, wrapped
from adoption_sim.plots.style import GREY, PALETTE, ElasticFigure, axes_or_new, tidy
from adoption_sim.results.tables import Tables

MEASURES = ("adopted", "using", "tried", "treated_share", "belief_mean", "belief_sd")
SUBJECTS = dict(zip(MEASURES, ("Adoption", "Use", "First use", "Patients treated"), strict=False))
PANEL_HEIGHT = 135  # points


def plot_curves(
    result: Tables,
    measure: str = "adopted",
    ax: Axes | None = None,
    where: Where = None,
    by: str | None = None,
    bands: str = "auto",
) -> Axes:
    """A line and its band for each policy, or else for each value of the first swept key.

    `by` names another key for the lines. `where` picks a value, or a list of them, for any swept
    key or `policy`. The other keys are held at one value, which the figure names. `bands` is the
    "spread" of replicates, the 95% interval of the "mean", "none", or "auto": the spread if it
    does not crowd the plot.
    """
    parts.check_measure(measure, MEASURES)
    grid = Grid(result, where)
    by = _line_key(grid, by)
    held, lines, ax = parts.held(grid, by), parts.lines_of(grid, by), axes_or_new(ax)
    shown = {by: list(lines)}
    curves, how = _with_bands(grid, grid.curves(held | shown), measure, bands, len(lines))
    _draw(ax, grid, curves, measure, by, lines)
    labels.titles(ax, _title(grid, measure, [by]), y=parts.axis_label(measure, grid.cell()))
    if len(grid.order[by]) > 1:
        labels.legend(ax, words.setting_label(by, grid.clock))
    labels.footnote(ax, parts.selection(grid, held, shown), how)
    return ax


def plot_curve_panels(
    result: Tables,
    measure: str = "adopted",
    ax: Axes | np.ndarray | None = None,
    where: Where = None,
    by: str | None = None,
    bands: str = "auto",
) -> np.ndarray:
    """As `plot_curves`, with a panel for each value of the next one or two swept keys.

    The panels take the place of `ax`, or are drawn on an array with one Axes for each.
    """
    parts.check_measure(measure, MEASURES)
    grid = Grid(result, where)
    by = _line_key(grid, by)
    panels, shape = _panel_layout(grid, by)
    held, lines = parts.held(grid, by, *panels), parts.lines_of(grid, by)
    cells = [dict(zip(panels, v, strict=True)) for v in itertools.product(*panels.values())]
    axes, shown = _panel_axes(ax, shape, len(cells)), {by: list(lines)} | panels
    curves, how = _with_bands(grid, grid.curves(held | shown), measure, bands, len(lines))
    names, key_to_headings = _headings(grid, list(panels))
    figure, tallest = axes.flat[0].figure, 0.0
    for place, (panel, at) in enumerate(zip(axes.flat, cells, strict=True)):
        _draw(tidy(panel), grid, curves, measure, by, lines, at)
        headings = [names[key][level] for key, level in at.items()]
        if headings and (len(headings) == 1 or place < shape[1]):
            heading = wrapped(headings[-1], 0.55 * labels.room(panel))
            panel.set_title(heading, fontsize=SMALL, y=1)
            tallest = max(tallest, height_of(heading))
        if len(headings) == 2 and (place + 1) % shape[1] == 0:
            panel.yaxis.set_label_position("right")
            panel.set_ylabel(wrapped(headings[0], PANEL_HEIGHT), fontsize=SMALL)
        if place + shape[1] < len(cells):
            panel.set_xlabel("")
            panel.tick_params(labelbottom=False)
    width, height = 0.94 * 72 * figure.bbox.width / figure.dpi, PANEL_HEIGHT * max(shape[0], 1.3)
    title = wrapped(_title(grid, measure, [by, *panels]), width, LARGE)
    note = wrapped(f"{key_to_headings} {parts.selection(grid, held, shown)} {how}", width)
    figure.suptitle(title, fontsize=LARGE)
    figure.supylabel(wrapped(parts.axis_label(measure, grid.cell()), 230, MEDIUM), fontsize=MEDIUM)
    figure.supxlabel(note, fontsize=SMALL, color=GREY)
    if len(grid.order[by]) > 1:
        key, needed = labels.legend_of(axes.flat[0], words.setting_label(by, grid.clock), width / 5)
        figure.legend(loc="outside right center", **key)
        height = max(height, needed)
    if isinstance(figure, ElasticFigure):
        headed = tallest * (shape[0] if len(panels) == 1 else 1)
        figure.set_figheight((height + headed + height_of(f"{title}\n{note}", LARGE) + 55) / 72)
    return axes


def _headings(grid: Grid, keys: list[str]) -> tuple[dict[str, dict[Any, str]], str]:
    """Of each value of the keys that have panels. A long name is said once instead, in a note."""
    headings, note = {}, []
    for key, place in zip(keys, ("Rows", "Columns") if keys[1:] else ("Panels",), strict=False):
        headings[key], name = labels.names(grid.order[key]), words.setting_name(key)
        if len(name) > 20:
            note.append(f"{place}: {words.setting(key)}.")
        else:
            headings[key] = {level: f"{name} =\xa0{text}" for level, text in headings[key].items()}
    return headings, " ".join(note)


def _panel_layout(grid: Grid, by: str) -> tuple[dict[str, list], tuple[int, int]]:
    """The values that get a panel, and the rows and columns that those need."""
    keys = [key for key in grid.free if key != by][:2]
    most = (6,) if len(keys) < 2 else (4, 3)
    panels = {key: grid.thinned(key, n) for key, n in zip(keys, most, strict=False)}
    if len(keys) == 2:
        return panels, (len(panels[keys[0]]), len(panels[keys[1]]))
    count = math.prod(map(len, panels.values()))
    return panels, ((1, count) if count < 4 else (2, math.ceil(count / 2)))


def _panel_axes(ax: Axes | np.ndarray | None, shape: tuple[int, int], count: int) -> np.ndarray:
    if ax is not None and not isinstance(ax, Axes):
        if np.size(ax) != count:
            raise InputError(f"ax: there are {count} panels. Give that many Axes, or just one.")
        return np.asarray(ax)
    ax = axes_or_new(ax)
    figure: Any = ax.figure
    if len(figure.axes) > 1:
        figure = figure.add_subfigure(ax.get_subplotspec())
    ax.remove()
    axes = figure.subplots(*shape, sharex=True, sharey=True, squeeze=False)
    for spare in axes.flat[count:]:
        spare.remove()
    for last in axes.flat[max(count - shape[1], 0) : count]:
        last.tick_params(labelbottom=True)
    return axes if axes.size == count else axes.flat[:count]


def _line_key(grid: Grid, by: str | None) -> str:
    return (
        grid.known(by) if by else "policy" if "policy" in grid.free else [*grid.free, "policy"][0]
    )


def _with_bands(
    grid: Grid, curves: pd.DataFrame, measure: str, bands: str, lines: int
) -> tuple[pd.DataFrame, str]:
    """Spreads crowd a plot if, side by side, they would take up most of its height."""
    if measure == "treated_share":
        curves = curves[curves["period"] > 0]  # period 0 has no patients
    widths = curves.get(f"{measure}_high", 0) - curves.get(f"{measure}_low", 0)
    crowded = lines > 1 and lines * np.mean(widths) > 0.6
    return parts.with_bands(grid, curves, measure, bands, crowded)


def _draw(
    ax: Axes, grid: Grid, curves: pd.DataFrame, measure: str, by: str, lines: dict, at: Where = None
) -> None:
    """The curves that are `at` these values, on a scale that fits them all."""
    names = labels.names(grid.order.get(by, lines))
    highest, curves = curves.filter([measure, "high"]).max(axis=None), rows(curves, at or {})
    for level, style in lines.items():
        curve, look = rows(curves, {by: level}), style | {"label": plain(names[level])}
        parts.draw_line(ax, grid.clock.on_axis(curve["period"]), curve, measure, look)
    if "low" in curves and len(lines) > 2:
        # Bands that lie on top of one another are made fainter, or they would hide the lines.
        width = (curves["high"] - curves["low"]).mean()
        for band in ax.collections[-len(lines) :]:
            band.set_alpha(0.18 / max(width * len(lines), 1))
    if words.is_share(measure):
        labels.shares_on_y(ax, highest)
    labels.periods_on_x(ax)


def _title(grid: Grid, measure: str, keys: list[str]) -> str:
    subject = SUBJECTS.get(measure) or words.measure_label(measure, grid.cell())[0]
    named = words.listed(words.setting(k) for k in keys if k == "group" or k in grid.free)
    title = f"{subject} over time" + (f", by {named}" if named else "")
    return parts.of_first(grid.tables.scenario, title)


def plot_groups(
    result: Tables,
    measure: str = "using",
    ax: Axes | None = None,
    where: Where = None,
    bands: str = "auto",
) -> Axes:
    """A line and its band for each group of physicians, in one cell and under one policy."""
    parts.check_measure(measure, MEASURES[:4])
    grid = Grid(result, where)
    groups = parts.required_rows(grid, "groups", "Add [[population.groups]] to the scenario.")
    held = grid.held(within=groups)
    groups = rows(groups, held)
    names = groups["group"].unique().tolist()
    shown = spaced(names, parts.MOST_NAMED)
    styles, ax = parts.styles(shown), axes_or_new(ax)
    groups, how = _with_bands(grid, groups, measure, bands, len(shown))
    lines = {name: styles[name] for name in shown}
    _draw(ax, grid, groups, measure, "group", lines)
    label = parts.axis_label(measure, grid.cell(held)).replace("of physicians", "of the group")
    labels.titles(ax, _title(grid, measure, ["group"]), y=label)
    labels.legend(ax, "Group")
    cut = f"Shows {len(shown)} of the {len(names):,} groups." if shown != names else ""
    labels.footnote(ax, cut, parts.selection(grid, held), how)
    return ax


def plot_practices(result: Tables, ax: Axes | None = None, where: Where = None) -> Axes:
    """How much use varies between practices, beside what chance alone would give."""
    grid = Grid(result, where)
    practices = parts.required_rows(grid, "practices", 'Set network.kind = "practices".')
    held = grid.held(within=practices)
    practices, ax = rows(practices, held), axes_or_new(ax)
    times = grid.clock.on_axis(practices["period"])
    for measure, label, style in (
        ("using_sd", "Simulated", {"color": PALETTE[0]}),
        ("using_sd_by_chance", "By chance", {"color": GREY, "linestyle": "--"}),
    ):
        parts.draw_line(ax, times, practices, measure, style | {"label": label})
    title = parts.of_first(result.scenario, "Variation in use between practices")
    labels.titles(ax, title, y="SD of practices' shares of users")
    ax.set_ylim(0, max(ax.get_ylim()[1], 0.01))
    labels.in_percent(ax.yaxis)
    labels.periods_on_x(ax)
    labels.legend(ax)
    chance = "By chance: the same users, seated at random."
    labels.footnote(ax, parts.selection(grid, held), parts.means_note(grid, held), chance)
    return ax
