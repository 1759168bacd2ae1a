"""Policies against doing nothing: by patients and money, never by uptake."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from adoption_sim.errors import InputError
from adoption_sim.findings import words
from adoption_sim.findings.grid import Grid, Where, in_order, rows, spaced
from adoption_sim.plots import labels, parts
from adoption_sim.plots.lettering import plain
from adoption_sim.plots.style import GREY, PALETTE, axes_or_new
from adoption_sim.results.choice import criterion
from adoption_sim.results.information import FEWEST, given_effect
from adoption_sim.results.tables import Tables
from adoption_sim.scenario import NO_POLICY

MOST_ROWS, MOST_DOTS = 30, 300
MEASURES = ("net_benefit", "extra_successes", "extra_harms", "extra_net_successes")
BARS: dict[str, parts.Style] = {
    "spread": {"color": GREY, "linewidth": 1, "label": "90% of replicates"},
    "mean": {"color": PALETTE[5], "linewidth": 7, "label": "95% Monte Carlo interval of the mean"},
}


def compared(result: Tables, where: Where) -> Grid:
    if not result.scenario.policies:
        raise InputError("There is nothing to compare. Add [[policies]] to the scenario.")
    return Grid(result, where)


def _measure(measure: str | None, comparison: pd.DataFrame) -> str:
    parts.check_measure(measure := measure or criterion(comparison), comparison.filter(MEASURES))
    if comparison[measure].isna().all():
        raise InputError("measure: there is no net benefit without [economics]. Add that table.")
    return measure


def policy_names(grid: Grid, comparison: pd.DataFrame) -> dict[str, str]:
    """A label for each policy in these rows, which says if it is over budget."""
    names = labels.names(grid.order["policy"])
    within = comparison.groupby("policy")["within_budget"]
    flags = {1: "", 0: "\n(over budget)"}
    return {
        policy: names[policy] + flags.get(share, "\n(over budget in part)")
        for policy, share in within.mean().items()
    }


def plot_comparison(
    result: Tables,
    measure: str | None = None,
    ax: Axes | None = None,
    where: Where = None,
    bands: str = "auto",
) -> Axes:
    """Each policy's paired difference from no policy in one cell, the largest first.

    `measure` is one of MEASURES, by default the one that policies are ranked by. `bands` is as for
    `plot_curves`, except that "auto" draws both the spread and the interval of the mean.
    """
    grid = compared(result, where)
    held = grid.held("policy")
    table = rows(result.comparison, held | {"policy": grid.levels["policy"]})
    measure, cell = _measure(measure, table), grid.cell(held)
    table = table.sort_values(measure, ascending=False, kind="stable").head(MOST_ROWS)
    ax, places = axes_or_new(ax), np.arange(len(table))
    ax.axvline(0, color="black", linewidth=0.8)
    for kind in BARS if bands == "auto" else [bands]:
        if "low" in (ends := parts.with_bands(grid, table, measure, kind)[0]):
            ax.hlines(places, ends["low"], ends["high"], **BARS[kind])
    mean = table[measure].to_numpy()
    within = table["within_budget"].to_numpy()
    ax.plot(mean[within], places[within], "o", color="black", markersize=4, label="Mean")
    ax.plot(mean[~within], places[~within], "o", color="black", markersize=4, mfc="white")
    labels.name_rows(ax, map(policy_names(grid, table).__getitem__, table["policy"]), 26)
    labels.titles(ax, "Each policy against no policy", parts.axis_label(measure, cell))
    ax.locator_params("x", nbins=4)
    labels.in_thousands(ax.xaxis)
    labels.legend(ax)
    labels.footnote(
        ax,
        parts.selection(grid, held, {"policy": table["policy"].tolist()}),
        f"From {words.counted(cell.replicates, 'replicate')}, with the same luck for each policy.",
    )
    return ax


def plot_net_benefit(
    result: Tables,
    measure: str | None = None,
    ax: Axes | None = None,
    where: Where = None,
    by: str | None = None,
    bands: str = "auto",
) -> Axes:
    """Each policy's net benefit against the true effect, whether that is swept or uncertain.

    `by` names another swept key to draw it against. With no [economics], extra successes are drawn.
    `bands` is as for `plot_curves`, and applies where the key is swept.
    """
    grid = compared(result, where)
    by = grid.known(by) if by else grid.effect_key
    if by == "policy":
        raise InputError("by: must be a swept key. For policies alone, use plot_comparison.")
    held, lines = grid.held("policy", by or ""), parts.lines_of(grid, "policy")
    shown = {"policy": list(lines)} | ({by: grid.levels[by]} if by else {})
    table, cell = rows(result.comparison, held | shown), grid.cell(held)
    measure = _measure(measure, table)
    if by is None and not grid.uncertain:
        raise InputError(
            "There is only one true effect here. Sweep treatment.effect, give it a mean and an sd, "
            "or name another swept key with `by`."
        )
    ax = axes_or_new(ax)
    names = {policy: plain(name) for policy, name in policy_names(grid, table).items()}
    lines = {policy: style | {"label": names[policy]} for policy, style in lines.items()}
    if by:
        low, high = table[f"{measure}_low"], table[f"{measure}_high"]
        crowded = len(lines) > 2 and (high - low).mean() * len(lines) > high.max() - low.min()
        table, how = parts.with_bands(grid, table, measure, bands, crowded)
        _against_setting(ax, grid, table, measure, by, lines)
    else:
        how = _against_draws(ax, rows(result.runs, held), measure, lines)
        if any(not key.startswith("treatment.effect") for key in grid.drawn(held)):
            how += " Other settings vary between the dots too, as luck does."
    on_effect = by in (None, *words.EFFECT_KEYS)
    if on_effect and (by is None or grid.numeric(by)):
        standard, label = cell.treatment.standard, "Standard care"
        if (key := "treatment.standard") in grid.drawn(held) and key in result.runs:
            standard, label = rows(result.runs, held)[key].mean(), "Standard care (mean)"
        ax.axvline(standard, color=GREY, linestyle=":", label=label)
    x = words.setting_label(by, grid.clock) if by else ""
    x = parts.axis_label("effect", cell) if by in (None, "treatment.effect") else x
    subject = words.measure_label(measure, cell)[0].removesuffix(" over no policy")
    title = f"{subject} against {'the true effect' if on_effect else words.setting(by or '')}"
    title += f" of {cell.treatment.name}" if on_effect and cell.rivals else ""
    labels.titles(ax, title, x, parts.axis_label(measure, cell))
    labels.in_thousands(ax.yaxis)
    labels.legend(ax)
    labels.footnote(ax, parts.selection(grid, held, shown), how)
    return ax


def _against_setting(
    ax: Axes, grid: Grid, table: pd.DataFrame, measure: str, by: str, lines: dict[str, parts.Style]
) -> None:
    levels = grid.levels[by]
    ordered = grid.numeric(by) and np.isfinite(levels).all()
    for place, (policy, style) in enumerate(lines.items()):
        own = in_order(rows(table, {"policy": policy}), {by: levels})
        if ordered:
            dots = {"marker": "o", "markersize": 3} if 1 < len(levels) <= 20 else {}
            parts.draw_line(ax, levels, own, measure, style | dots)
        else:  # names have no order, so nothing joins them
            x = np.arange(len(levels)) + 0.6 * ((place + 0.5) / len(lines) - 0.5)
            if "low" in own:
                ax.vlines(x, own["low"], own["high"], color=style["color"], alpha=0.3, linewidth=4)
            marks: parts.Style = {"linestyle": "", "marker": "os^"[place // 7]}
            ax.plot(x, own[measure], **style | marks)
    if not ordered:
        labels.name_ticks(ax.xaxis, levels)


def _against_draws(
    ax: Axes, runs: pd.DataFrame, measure: str, lines: dict[str, parts.Style]
) -> str:
    for policy, style in lines.items():
        own = rows(runs, {"policy": policy})
        effect, seen = own["effect"].to_numpy(), own[measure].to_numpy()
        expected = given_effect(effect, seen[None])[0]
        order = np.argsort(effect)[:: 1 + len(effect) // 2000]
        ax.plot(effect[order], expected[order], **style)
        some = spaced(range(len(effect)), MOST_DOTS)  # the first would be one member's
        if policy != NO_POLICY or len(effect) < FEWEST:
            dots = effect[some], seen[some]
            size, alpha = (9, 0.8) if len(effect) < FEWEST else (4, 0.35)
            ax.plot(*dots, ".", color=style["color"], alpha=alpha, ms=size, mew=0, zorder=1.5)
    which = parts.some_replicates(len(some), len(effect))
    if len(effect) < FEWEST:
        return f"Dots: {which}, too few for a line."
    return f"Dots: {which}. Lines: the expectation given the effect, by regression on them all."
