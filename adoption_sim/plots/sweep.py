"""One number for each cell of a sweep: heat maps, and why physicians have not adopted."""

import itertools
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, MaxNLocator

from adoption_sim.findings import words
from adoption_sim.findings.grid import Grid, Where, in_order, rows
from adoption_sim.kernel.state import REASONS
from adoption_sim.plots import labels, parts
from adoption_sim.plots.lettering import SMALL
from adoption_sim.plots.style import PALETTE, axes_or_new, set_height
from adoption_sim.results.tables import Tables

MISSING: parts.Style = {"facecolor": "#eeeeee", "edgecolor": "#bbbbbb", "hatch": "///", "lw": 0}
MOST_BARS = 20
OF_FIRST = {*words.SHARES, *words.TIMES, "treated_share_end", "t50_reached", "peak_uplift"}


def plot_heat_map(
    result: Tables,
    measure: str = "adopted_end",
    ax: Axes | None = None,
    where: Where = None,
    x: str | None = None,
    y: str | None = None,
) -> Axes:
    """A column of the summary or the comparison, over two swept keys or one and the policies.

    `x` and `y` name the keys; by default they are the first two that vary and can act together.
    A policy's own settings are shown under that policy. A time that is never reached is hatched.
    """
    grid = Grid(result, where)
    sources = {
        name: table
        for table in (result.comparison, result.summary)
        for name, kind in table.dtypes.items()
        if kind.kind == "f" and name not in grid.order
    }
    parts.check_measure(measure, sources)
    x = grid.known(x) if x else _partner(grid, y and grid.known(y)) or (None if y else "policy")
    y = grid.known(y) if y and y != x else _partner(grid, x)
    keys = [key for key in (y, x) if key]
    held, shown = parts.held(grid, *keys), {key: grid.levels[key] for key in keys}
    table = in_order(rows(sources[measure], held | shown), shown)
    values = table[measure].to_numpy().reshape([len(shown[key]) if key else 1 for key in (y, x)])

    ax = axes_or_new(ax)
    name, unit = words.measure_label(measure, grid.cell())
    if measure in OF_FIRST:
        name = parts.of_first(result.scenario, name)
    if measure in words.TIMES:
        unit = f"{grid.clock.unit}s"
    timed = measure in words.TIMES and measure != "restricted_mean_time"
    missing = "not reached" if timed else "no value"
    _paint(ax, values, sources[measure][measure].to_numpy(), measure, unit, missing)
    labels.titles(
        ax, name, *(words.setting_label(key, grid.clock) if key else "" for key in (x, y))
    )
    set_height(ax, max(24 * min(len(values), 14), 100), shrink=not y)
    for axis, key in ((ax.xaxis, x), (ax.yaxis, y)):
        labels.name_ticks(axis, shown[key] if key else [])
    how = parts.means_note(grid, held | shown)
    if timed and how != parts.ALONE:
        how = "Read off the mean curve over replicates."
    labels.footnote(ax, parts.selection(grid, held, shown), how)
    return ax


def _partner(grid: Grid, key: str | None) -> str | None:
    """The first other key that varies, and under the same policy can change the result."""
    owners = {k: k if k == "policy" else parts.owner(grid, k) for k in (key, *grid.free)}
    fitting = (k for k in grid.free if k != key and len({owners[key], owners[k]} - {None}) < 2)
    return next(fitting, None)


def _paint(
    ax: Axes, values: np.ndarray, study: np.ndarray, measure: str, unit: str, missing: str
) -> None:
    """The colours span the whole `study`, so that its maps can be compared."""
    share, known = words.is_share(measure), study[np.isfinite(study)]
    low, high = (min(known.min(), 0), known.max()) if known.size else (0, 1)
    high = labels.top_share(high) if share else high
    colours = mpl.colormaps["viridis_r" if measure in words.TIMES else "viridis"]
    if low < 0:  # gains and losses, either side of white
        high = max(high, -low)
        low, colours = -high, mpl.colormaps["RdBu"]
    norm = Normalize(low, high if high > low else low + 1)
    edges = [np.arange(count + 1) - 0.5 for count in values.shape[::-1]]
    small = max(values.shape) <= 14 and values.shape[1] <= 8
    mesh = ax.pcolormesh(
        *edges, values, cmap=colours, norm=norm, rasterized=values.size > 400,
        edgecolors="white" if small else "none", linewidth=0.5,
    )  # fmt: skip
    ax.grid(False)
    ax.spines[:].set_visible(False)
    if known.size:
        ticks = MaxNLocator(5, integer=measure in words.TIMES, steps=[1, 2, 2.5, 5, 10])
        bar = ax.figure.colorbar(mesh, ax=ax, label=words.capital(unit), ticks=ticks)
        if share:
            labels.in_percent(bar.ax.yaxis)
        labels.in_thousands(bar.ax.yaxis)
    if not np.isfinite(values).all():
        ax.patch.set(**MISSING)
        if not small:
            ax.legend(
                [Patch(**MISSING)], [missing], loc="upper left", frameon=False,
                bbox_to_anchor=(1, -0.01), fontsize=SMALL, borderaxespad=1, handlelength=1,
            )  # fmt: skip
    for (row, column), amount in np.ndenumerate(values) if small else ():
        text, dark = missing.replace(" ", "\n" if values.shape[1] > 4 else " "), False
        if np.isfinite(amount):
            text = words.percent(amount) if share else _short(amount, measure)
            dark = np.dot(colours(norm(amount))[:3], (0.3, 0.59, 0.11)) < 0.5
        ax.text(
            column, row, text, ha="center", va="center", color="white" if dark else "black",
            fontsize=SMALL, in_layout=False,
        )  # fmt: skip


def _short(amount: float, measure: str) -> str:
    if measure in words.TIMES and amount == int(amount):
        return f"{amount:,.0f}"
    rounded = float(f"{amount:.3g}")
    return EngFormatter(sep="")(rounded) if abs(rounded) >= 1e4 else words.number(amount)


def plot_reasons(result: Tables, ax: Axes | None = None, where: Where = None) -> Axes:
    """Why physicians have not adopted by the end: a bar for each policy or cell that fits."""
    grid = Grid(result, where)
    shown = _bars(grid)
    held = parts.held(grid, *shown)
    shares = in_order(rows(result.summary, held | shown), shown)
    ax, left = axes_or_new(ax), np.zeros(len(shares))
    for reason, colour in zip(REASONS, ("#999999", PALETTE[5], PALETTE[1]), strict=True):
        widths, label = shares[reason].to_numpy(), words.SHARES[reason]
        ax.barh(range(len(shares)), widths, left=left, color=colour, label=label, in_layout=False)
        left = left + widths
    names = [labels.names(levels) for levels in shown.values()]
    named = [", ".join(bar) for bar in itertools.product(*(n.values() for n in names))]
    keys = words.capital(", ".join(map(words.setting, shown)))
    if len(result.summary) == 1:  # there is nothing to tell the one bar from
        named, keys = [""], ""
    labels.name_rows(ax, named, 15)
    title = parts.of_first(result.scenario, "Why physicians have not adopted by the end")
    labels.titles(ax, title, "Share of all physicians", keys)
    ax.set_xlim(0, min(max(1.05 * left.max(), 0.01), 1))
    ax.locator_params("x", nbins=5)
    labels.in_percent(ax.xaxis)
    labels.legend(ax)
    labels.footnote(
        ax,
        parts.selection(grid, held, shown),
        parts.means_note(grid, held | shown),
        "Evidence is against when, without the prior, it does not pass the threshold.",
    )
    return ax


def _bars(grid: Grid) -> dict[str, list[Any]]:
    """The policies and then the swept keys, for as long as every combination fits."""
    first, *others = sorted(grid.free, key=lambda key: key != "policy") or ["policy"]
    shown = {first: grid.thinned(first, MOST_BARS)}
    count = len(shown[first])
    for key in (key for key in others if first != "policy" or not parts.owner(grid, key)):
        if (count := count * len(grid.levels[key])) <= MOST_BARS:
            shown[key] = grid.levels[key]
    return shown
