"""A panel's elicited beliefs, as in Figures 1 and 2 of Higgins et al. (2014)."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from adoption_sim.plots import labels
from adoption_sim.plots.lettering import SMALL, plain
from adoption_sim.plots.style import GREY, PALETTE, WIDTH, axes_or_new, stacked
from adoption_sim.results.studies import FittedPanel

NAMED_UP_TO = 25
DRAWN_UP_TO = 400  # more ranges than this would overlap into a block of ink
LANDMARKS = {
    "pessimist": ("Most pessimistic", PALETTE[1], "-"),
    "enthusiast": ("Most enthusiastic", PALETTE[0], "-"),
    "ambivalent": ("Most ambivalent", PALETTE[2], "-."),
    "average": ("Average", GREY, "--"),
}


def plot_judgements(panel: FittedPanel, ax: Axes | None = None, scale: str | None = None) -> Axes:
    """Each clinician's range, median and demand, ordered by median. `scale` labels the effect."""
    ax = axes_or_new(ax)
    stated, count = panel.judgements, len(panel.priors)
    ranks = np.linspace(1, count, min(count, DRAWN_UP_TO)).round().astype(int)
    order = np.argsort(panel.medians, kind="stable")[ranks - 1]
    size = float(np.clip(45 / np.sqrt(len(ranks)), 2, 6))
    span = f"Range, {stated.columns[0]} to {stated.columns[-1]}"
    low, high = stated.values[order, 0], stated.values[order, -1]
    ax.vlines(ranks, low, high, color="#b0b0b0", linewidth=size / 4, label=span)
    ax.plot(ranks, panel.medians[order], "o", color=PALETTE[0], markersize=size, label="Median")
    if "threshold" in stated.settings:
        demands = stated.settings["threshold"][order]
        ax.plot(ranks, demands, "x", color=PALETTE[1], markersize=size, label="Demand (threshold)")
    if count <= NAMED_UP_TO:
        ids = labels.names((stated.ids[row] for row in order), 16).values()
        ax.set_xticks(ranks, list(map(plain, ids)), rotation=90, fontsize=SMALL)
    drawn = f" ({len(ranks)} evenly spaced ones are drawn)" if len(ranks) < count else ""
    labels.titles(
        ax,
        f"What {count:,} clinician{'s expect' if count > 1 else ' expects'}",
        f"Clinicians, ordered by median{drawn}",
        scale or _scale(panel),
    )
    labels.legend(ax)
    return ax


def plot_landmarks(panel: FittedPanel, ax: Axes | None = None, scale: str | None = None) -> Axes:
    """Priors of the most pessimistic, enthusiastic and ambivalent clinician, and the average."""
    ax = axes_or_new(ax)
    tops = []
    for name, (label, colour, line) in LANDMARKS.items():
        belief, who = panel.belief(name), panel.landmarks.id[name]
        effects = np.linspace(*belief.interval(0.9995), 400)
        density = belief.pdf(effects)
        tops.append(density[20:-20].max())  # a Beta can be infinite at its ends
        label = plain(f"{label} ({labels.names([who])[who]})") if who else label
        ax.plot(effects, density, line, color=colour, label=label)
    labels.titles(
        ax,
        f"Fitted priors: {panel.disagreeing_pairs:,} of {panel.pairs:,} pairs of clinicians"
        " have 95% intervals that do not overlap",
        scale or _scale(panel),
        "Probability density",
    )
    ax.set_ylim(0, 1.15 * max(tops))
    labels.legend(ax)
    return ax


def panel_figure(panel: FittedPanel, scale: str | None = None) -> Figure:
    plots = (plot_judgements, plot_landmarks)
    return stacked((WIDTH, 7.5), *(partial(plot, panel, scale=scale) for plot in plots))


def _scale(panel: FittedPanel) -> str:
    return "Success probability" if panel.judgements.binary else "Mean outcome (the file's units)"
