"""Sobol indices, with their intervals."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from adoption_sim.findings import words
from adoption_sim.plots.labels import footnote, legend, name_rows, titles
from adoption_sim.plots.parts import check_measure
from adoption_sim.plots.style import GREY, HEIGHT, PALETTE, WIDTH, axes_or_new, stacked
from adoption_sim.results.studies import SobolIndices

BARS = {"first_order": ("Alone (first order)", -0.19), "total": ("With others (total)", 0.19)}


def plot_sensitivity(
    study: SobolIndices, ax: Axes | None = None, measure: str | None = None
) -> Axes:
    """One measure's indices, by default the first's, with the most influential setting on top."""
    measure = measure or study.measures[0]
    check_measure(measure, study.measures)
    table = study.indices[study.indices["measure"] == measure]
    ax, places = axes_or_new(ax), np.arange(len(table))
    for (index, (label, shift)), colour in zip(BARS.items(), PALETTE[5::-5], strict=True):
        margins = table[f"{index}_high"] - table[index]
        ax.barh(places + shift, table[index], 0.36, color=colour, label=label)
        ax.errorbar(table[index], places + shift, xerr=margins, fmt="none", ecolor="black", lw=1)
    if table["total"].isna().all():
        ax.text(0.5, 0.5, "The same in every combination", ha="center", transform=ax.transAxes)
        ax.set_xlim(0, 1)
    ax.axvline(0, color=GREY, linewidth=0.8)
    ranges = [study.scenario.ranges[key] for key in table["setting"]]
    names = [
        f"{words.setting_name(key)}\n{words.value(r.low)} to {words.value(r.high)}"
        + (", log" if r.log else "")
        for key, r in zip(table["setting"], ranges, strict=True)
    ]
    name_rows(ax, names)
    name = words.measure_label(measure, study.scenario)[0]
    whose = f"\nPolicy: {study.policy}" if study.scenario.policies else ""
    title = f"Which settings matter: {name[0].lower()}{name[1:]}{whose}"
    titles(ax, title, "Sobol index (share of the variance)")
    legend(ax)
    never = np.mean(study.samples.get(f"{measure}_censored", 0))
    footnote(
        ax,
        f"Lines: 95% bootstrap intervals, from {len(study.samples):,} combinations.",
        f"Not reached in {words.percent(never)}, which count at the horizon." if never else "",
    )
    return ax


def sensitivity_figure(study: SobolIndices) -> Figure:
    plots = [partial(plot_sensitivity, study, measure=measure) for measure in study.measures]
    return stacked((WIDTH, HEIGHT * len(plots)), *plots)
