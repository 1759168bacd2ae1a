"""Sobol indices, with their intervals."""

import numpy as np
from matplotlib.axes import Axes

from adoption_sim.findings import words
from adoption_sim.findings.settings import spread
from adoption_sim.plots.labels import footnote, legend, name_rows, titles
from adoption_sim.plots.parts import check_measure
from adoption_sim.plots.style import GREY, PALETTE, axes_or_new
from adoption_sim.results.studies import SobolIndices

MOST_SETTINGS = 12  # which fit a page, even with long names
BARS = {"first_order": ("Alone (first order)", -0.19), "total": ("With others (total)", 0.19)}


def plot_sensitivity(
    study: SobolIndices, ax: Axes | None = None, measure: str | None = None
) -> Axes:
    """One measure's indices, by default the first's, with the most influential setting on top."""
    measure = measure or study.measures[0]
    check_measure(measure, study.measures)
    every = study.indices[study.indices["measure"] == measure]
    table = every.head(MOST_SETTINGS)
    ax, places = axes_or_new(ax), np.arange(len(table))
    for (index, (label, shift)), colour in zip(BARS.items(), PALETTE[5::-5], strict=True):
        margins = table[f"{index}_high"] - table[index]
        ax.barh(places + shift, table[index], 0.36, color=colour, label=label)
        ax.errorbar(table[index], places + shift, xerr=margins, fmt="none", ecolor="black", lw=1)
    if table["total"].isna().all():
        ax.text(0.5, 0.5, "The same in every combination", ha="center", transform=ax.transAxes)
        ax.set_xlim(0, 1)
    ax.axvline(0, color=GREY, linewidth=0.8)
    ranges = study.scenario.ranges
    name_rows(ax, (f"{words.setting_name(key)}\n{spread(ranges[key])}" for key in table["setting"]))
    name = words.measure_label(measure, study.scenario)[0]
    whose = f"\nWith {words.place({'policy': study.policy})}" if study.scenario.policies else ""
    title = f"Which settings matter: {name[0].lower()}{name[1:]}{whose}"
    titles(ax, title, "Sobol index (share of the variance)")
    legend(ax)
    never = np.mean(study.samples.get(f"{measure}_censored", 0))
    footnote(
        ax,
        f"Shows {len(table)} of the {len(every)} settings." if len(table) < len(every) else "",
        f"Lines: 95% bootstrap intervals, from {len(study.samples):,} combinations.",
        f"Not reached in {words.percent(never)}, which count at the horizon." if never else "",
    )
    return ax
