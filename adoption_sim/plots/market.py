"""Rival treatments side by side."""

from matplotlib.axes import Axes

from adoption_sim.findings.grid import Grid, Where, rows
from adoption_sim.plots import labels, parts
from adoption_sim.plots.lettering import plain
from adoption_sim.plots.style import GREY, axes_or_new
from adoption_sim.results.tables import Tables
from adoption_sim.scenario.base import STANDARD_CARE

# Each measure's title and axis. Standard care has whatever the treatments leave of the first two.
MEASURES = {
    "treated_share": ("Market shares", "Share of patients"),
    "using": ("Use of each treatment", "Share of physicians"),
    "adopted": ("Adoption of each treatment", "Ever convinced (% of physicians)"),
}


def plot_market_shares(
    result: Tables, measure: str = "treated_share", ax: Axes | None = None, where: Where = None
) -> Axes:
    """A line for each treatment and for standard care, in one cell and under one policy.

    `measure` is "treated_share", "using" or "adopted". A triangle marks each late launch.
    """
    parts.check_measure(measure, MEASURES)
    grid = Grid(result, where)
    table = parts.required_rows(grid, "treatments", "Add [[rivals]] to the scenario.")
    held = grid.held(within=table)
    cell, ax = grid.cell(held), axes_or_new(ax)
    shares = rows(table, held).pivot(index="period", columns="treatment", values=measure)
    if measure == "treated_share":
        shares = shares.iloc[1:]  # period 0 has no patients
    times, names = grid.clock.on_axis(shares.index), labels.names(cell.treatment_names, 40)
    launches = []
    for treatment, style in zip(cell.treatments, parts.series_styles(), strict=False):
        look = style | {"label": plain(names[treatment.name])}
        parts.draw_line(ax, times, shares[treatment.name].to_frame(measure), measure, look)
        if 1 < treatment.launch <= cell.periods:
            launches.append((treatment.launch, style["color"]))
    if measure != "adopted":
        rest = 1 - shares.sum(axis=1)
        ax.plot(times, rest.to_numpy(), color=GREY, linewidth=2.5, label=STANDARD_CARE, zorder=1.8)
    for place, (launch, colour) in enumerate(launches):
        earlier = sum(other == launch for other, _ in launches[:place])  # which it sits above
        at = grid.clock.on_axis([launch]), [0.03 * earlier]
        ax.plot(*at, "^", color=colour, mec="white", ms=9, zorder=3, clip_on=False)
    title, y = MEASURES[measure]
    labels.titles(ax, f"{title} over time", y=y)
    labels.shares_on_y(ax)
    labels.periods_on_x(ax)
    labels.legend(ax, "Treatment")
    marks = "Triangles: launches." if launches else ""
    labels.footnote(ax, parts.selection(grid, held), parts.means_note(grid, held), marks)
    return ax
