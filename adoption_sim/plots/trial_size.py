"""Who is convinced, against the size of the trial."""

from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from adoption_sim.plots import labels
from adoption_sim.plots.lettering import plain
from adoption_sim.plots.style import GREY, PALETTE, WIDTH, axes_or_new, stacked
from adoption_sim.results.studies import GOALS, TrialCurve


def plot_convinced(sizes: TrialCurve, ax: Axes | None = None) -> Axes:
    """The share of clinicians convinced: by the stated result, and on average if it is unknown."""
    ax, curve = axes_or_new(ax), sizes.curve
    stated = f"Result {sizes.estimate:g}\nGoal: {sizes.answer('stated', 'share')}"
    ax.plot(curve["size"], curve.share_convinced, color=PALETTE[0], linewidth=1.2, label=stated)
    ax.plot(curve["size"], curve.expected_share, color=PALETTE[4], label="Result unknown: average")
    ax.axhline(sizes.share, color=GREY, linestyle=":", label=f"Goal of {100 * sizes.share:g}%")
    _as_shares(ax, f"Share of the {sizes.clinicians:,} clinicians")
    return _finish(ax, sizes, "Clinicians convinced by one trial")


def plot_chances(sizes: TrialCurve, ax: Axes | None = None) -> Axes:
    """The probability of meeting each goal, before the trial's result is known."""
    ax, curve = axes_or_new(ax), sizes.curve
    names = ("The greatest sceptic", f"{100 * sizes.share:g}% of clinicians", "Everyone")
    for goal, name, colour, line in zip(GOALS, names, (1, 0, 2), ("-", "-", "--"), strict=True):
        label = f"{name}\n{sizes.answer('unknown', goal)}"
        ax.plot(curve["size"], curve[f"chance_{goal}"], line, color=PALETTE[colour], label=label)
    ax.axhline(sizes.chance, color=GREY, linestyle=":", label=f"Goal of {100 * sizes.chance:g}%")
    _as_shares(ax, "Chance")
    return _finish(ax, sizes, f"Chance of convincing them, if the true effect is {sizes.truth}")


def plot_agreement(sizes: TrialCurve, ax: Axes | None = None) -> Axes:
    """The sceptic's and the enthusiast's mean and 95% interval after the stated result."""
    ax, curve = axes_or_new(ax), sizes.curve
    for name, who, colour in (
        ("enthusiast", sizes.enthusiast, PALETTE[0]),
        ("sceptic", sizes.sceptic, PALETTE[1]),
    ):
        low, high = curve[f"{name}_low"], curve[f"{name}_high"]
        ax.fill_between(curve["size"], low, high, color=colour, alpha=0.2, lw=0, rasterized=True)
        label = plain(f"{name.capitalize()} ({labels.names([who])[who]})")
        ax.plot(curve["size"], curve[f"{name}_mean"], color=colour, label=label)
    agree = sizes.goals.always_from["stated", "agreement"]
    label = f"Intervals overlap\n{sizes.answer('stated', 'agreement')}"
    if pd.isna(agree):
        ax.plot([], [], " ", label=label)
    else:
        ax.axvline(agree, color=GREY, linestyle=":", label=label)
    ax.set_ylabel("Success probability" if sizes.binary else "Mean outcome")
    return _finish(ax, sizes, f"Beliefs after a result of {sizes.estimate:g}, with 95% intervals")


def trial_size_figure(sizes: TrialCurve) -> Figure:
    plots = (plot_convinced, plot_chances, plot_agreement)
    return stacked((WIDTH, 9.3), *(partial(plot, sizes) for plot in plots))


def _as_shares(ax: Axes, label: str) -> None:
    ax.set_ylabel(label)
    labels.shares_on_y(ax)


def _finish(ax: Axes, sizes: TrialCurve, title: str) -> Axes:
    # Sizes of interest run from tens to thousands, and 0 (no trial) is one of them.
    ax.set_xscale("symlog", linthresh=10, linscale=0.4)
    largest = sizes.curve["size"].iloc[-1]
    ticks = [0, *(d * 10**p for p in range(1, 5) for d in (1, 3) if d * 10**p <= largest)]
    ax.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    arms = "both arms together" if sizes.two_arm else "one arm"
    labels.titles(ax, title, f"Trial size (patients, {arms}; log scale)")
    ax.set_xlim(0, largest)
    labels.legend(ax)
    return ax
