"""The figures of an economic appraisal: costs against gains, the doubts, and equity."""

import numpy as np
from matplotlib.axes import Axes

from adoption_sim.errors import InputError
from adoption_sim.findings import words
from adoption_sim.findings.grid import Grid, Where, rows, spaced
from adoption_sim.findings.information import Z
from adoption_sim.findings.ledger import Unit, unit_of
from adoption_sim.plots import labels, parts
from adoption_sim.plots.lettering import plain
from adoption_sim.plots.policies import MOST_DOTS, MOST_ROWS, compared, policy_names
from adoption_sim.plots.style import GREY, PALETTE, axes_or_new, set_height
from adoption_sim.results.comparison import BY_GROUP
from adoption_sim.results.information import FEWEST
from adoption_sim.results.tables import Tables
from adoption_sim.scenario import NO_POLICY

MOST_DOUBTS = 15
MARKERS = {"-": "o", "--": "s", ":": "^"}  # where lines share a colour, and differ in their dashes


def _valued(result: Tables, where: Where) -> tuple[Grid, dict, Unit]:
    grid = compared(result, where)
    table = parts.required_rows(grid, "acceptability", "Add [economics] to the scenario.")
    held = grid.held("policy", within=table)
    return grid, held, unit_of(grid.cell(held))


def plot_cost_effectiveness(result: Tables, ax: Axes | None = None, where: Where = None) -> Axes:
    """Each policy's extra cost against its extra QALYs, or discounted outcomes, over no policy."""
    grid, held, unit = _valued(result, where)
    table, runs = rows(result.comparison, held), rows(result.runs, held)
    ax, lines = axes_or_new(ax), parts.lines_of(grid, "policy")
    names = policy_names(grid, table)
    for policy, style in lines.items():
        mark = {"color": style["color"], "marker": MARKERS[style.get("linestyle", "-")], "ls": ""}
        own, mean = (rows(each, {"policy": policy}) for each in (runs, table))
        dots = own.iloc[spaced(range(len(own)), MOST_DOTS)]
        if policy != NO_POLICY:
            ax.plot(dots[unit.column], dots["cost"], alpha=0.3, ms=3, mew=0, **mark)
        label = plain(names[policy])
        ax.plot(mean[unit.column], mean["cost"], ms=8, mec="black", zorder=3, label=label, **mark)
    ax.axhline(0, color="black", linewidth=0.8)
    ax.axvline(0, color="black", linewidth=0.8)
    ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
    ends, value = np.array(ax.get_xlim()), f"{words.number(unit.value, 6)} for {unit.one}"
    mean_value = ", on average" if unit.key in grid.drawn(held) else ""
    ax.plot(ends, unit.value * ends, "--", color=GREY, label=value + mean_value)
    x, y = f"Extra {unit.many} over no policy", parts.axis_label("cost", grid.cell(held))
    labels.titles(ax, "Cost-effectiveness plane", x, y)
    set_height(ax, 260)
    ax.locator_params("x", nbins=6)
    labels.in_thousands(ax.xaxis)
    labels.in_thousands(ax.yaxis)
    labels.legend(ax)
    labels.footnote(
        ax,
        parts.selection(grid, held, {"policy": list(lines)}),
        f"Large marks: means. Dots: {parts.some_replicates(len(dots), len(own))}.",
        "Below the dashed line, a policy is better value than no policy.",
    )
    return ax


def plot_acceptability(result: Tables, ax: Axes | None = None, where: Where = None) -> Axes:
    """Each policy's chance of the highest expected net benefit, by a QALY's or success's value."""
    grid, held, unit = _valued(result, where)
    table, lines = rows(result.acceptability, held), parts.lines_of(grid, "policy")
    if table["p_best"].isna().all():
        raise InputError(f"The acceptability curve needs at least {FEWEST} replicates. Run more.")
    ax, names = axes_or_new(ax), policy_names(grid, rows(result.comparison, held))
    for policy, style in lines.items():
        own = rows(table, {"policy": policy})
        values = own[unit.key.removeprefix("economics.")].to_numpy()
        parts.draw_line(ax, values, own, "p_best", style | {"label": plain(names[policy])})
    ax.axvline(unit.value, color=GREY, linestyle=":", label="Stated value")
    subject = "Mean value" if unit.key in grid.drawn(held) else "Value"
    x, y = f"{subject} of {unit.one} (money)", "Chance of the highest expected net benefit"
    labels.titles(ax, "Cost-effectiveness acceptability", x, y)
    ax.margins(x=0.01)
    ax.locator_params("x", nbins=6)
    labels.shares_on_y(ax)
    labels.in_thousands(ax.xaxis)
    labels.legend(ax)
    note = "The true effect is known, so this only shows which policy has the highest mean."
    if unknown := grid.unknowns(held):
        note = f"The chance comes from not knowing {unknown}, with luck averaged out."
    labels.footnote(ax, parts.selection(grid, held, {"policy": list(lines)}), note)
    return ax


def plot_doubts(result: Tables, ax: Axes | None = None, where: Where = None) -> Axes:
    """The value of knowing each uncertain setting alone (EVPPI), beside that of knowing all."""
    grid = compared(result, where)
    table = parts.required_rows(grid, "partial_information", "Add [economics] and [uncertainty].")
    held = grid.held("policy", within=table)
    table = rows(table, held).sort_values("evppi", ascending=False, kind="stable")
    if table["evppi"].isna().all():
        raise InputError(f"The value of information needs at least {FEWEST} replicates. Run more.")
    shown, overall = table.head(MOST_DOUBTS), rows(result.information, held).iloc[0]
    values = np.array([overall["perfect_information"], *shown["evppi"]])
    errors = Z * np.array([overall["perfect_information_se"], *shown["evppi_se"]])
    ax, places = axes_or_new(ax), np.arange(len(values))
    colours = np.where(values > errors, [GREY, *[PALETTE[0]] * len(shown)], "#dddddd")
    ax.barh(places, values, 0.7, color=colours.tolist())
    ax.hlines(places, np.maximum(values - errors, 0), values + errors, color="black", linewidth=1)
    labels.name_rows(ax, ["All of them together", *map(words.setting_name, shown["setting"])], 24)
    labels.titles(ax, "Which doubts matter", "Value of knowing it before choosing (money)")
    ax.set_xlim(0, None)
    ax.locator_params("x", nbins=6)
    labels.in_thousands(ax.xaxis)
    labels.footnote(
        ax,
        parts.selection(grid, held),
        f"Shows {len(shown)} of the {len(table):,} settings." if len(shown) < len(table) else "",
        "Lines: 95% Monte Carlo intervals. A pale bar cannot be told from zero.",
        "The values of single settings do not add up to the whole.",
    )
    return ax


def plot_equity(
    result: Tables, measure: str | None = None, ax: Axes | None = None, where: Where = None
) -> Axes:
    """A row for each policy and a dot for each group, with the gap from lowest to highest.

    `measure` is a column of `group_comparison`: by default the success rate, net of any harms.
    """
    measure = measure or ("net_success_rate" if result.scenario.has_harm else "success_rate")
    parts.check_measure(measure, BY_GROUP)
    grid = compared(result, where)
    table = parts.required_rows(grid, "group_comparison", "Add [[population.groups]].")
    held, policies = grid.held("policy", within=table), grid.levels["policy"][:MOST_ROWS]
    table, cell = rows(table, held), grid.cell(held)
    if measure not in table or table[measure].isna().all():
        raise InputError(f"measure: these results have no {measure}.")
    groups = table["group"].unique().tolist()
    values = table.pivot(index="policy", columns="group", values=measure).loc[policies, groups]
    ax, places = axes_or_new(ax), np.arange(len(policies))
    low, high = values.min(axis=1), values.max(axis=1)
    ax.hlines(places, low, high, color=GREY, linewidth=1)
    # Of many groups, only the lowest and the highest under the first policy are named.
    ranked = values.iloc[0].sort_values(kind="stable").dropna().index
    few = len(groups) <= len(PALETTE)
    named = groups if few else [ranked[0], ranked[-1]] if low.iloc[0] < high.iloc[0] else []
    if others := [group for group in groups if group not in named]:
        # Each group keeps its height within the row, so that a crowd shows as one.
        heights = places[:, None] + np.linspace(-0.3, 0.3, len(others))
        label = f"{len(others):,} {'other groups' if named else 'groups'}"
        dots = values[others].to_numpy().ravel(), heights.ravel()
        ax.plot(*dots, ".", color=GREY, alpha=0.45, ms=4, mew=0, label=label)
    for (group, name), colour, marker in zip(
        labels.names(named).items(), PALETTE, "osD^vP*", strict=False
    ):
        label = plain(name)
        ax.plot(values[group], places, marker, color=colour, mec="white", ms=7, label=label)
    points = measure in ("treated_share", "harm_rate") or (
        measure.endswith("success_rate") and cell.treatment.binary
    )
    names, gaps = labels.names(grid.order["policy"]), (high - low) * (100 if points else 1)
    unit, gap = " points" if points else "", gaps.apply(words.number, digits=2 if points else 3)
    labels.name_rows(ax, (f"{names[p]}\ngap {gap[p]}{unit}" for p in policies), 32)
    title = "Each group under each policy"
    title = parts.of_first(cell, title) if measure == "treated_share" else title
    labels.titles(ax, title, parts.axis_label(measure, cell))
    ax.locator_params("x", nbins=4)
    (labels.in_percent if points else labels.in_thousands)(ax.xaxis)
    labels.legend(ax, "Group")
    labels.footnote(
        ax,
        parts.selection(grid, held, {"policy": policies}),
        parts.means_note(grid, held),
        f"Counted from {grid.start(held)} on." if grid.start(held) else "",
        "The gap is from the lowest group to the highest.",
        "Named: those two in the top row." if named and others else "",
    )
    return ax
