"""The best net benefit within each budget, and what each further unit of budget buys."""

from functools import partial
from typing import Protocol

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from adoption_sim.findings import words
from adoption_sim.plots.labels import footnote, in_thousands, titles
from adoption_sim.plots.lettering import SMALL
from adoption_sim.plots.style import GREY, PALETTE, WIDTH, axes_or_new, stacked
from adoption_sim.results.choice import margin
from adoption_sim.scenario import Scenario


class Frontier(Protocol):
    """What `optimise` returns."""

    @property
    def frontier(self) -> pd.DataFrame: ...
    @property
    def policy(self) -> str: ...
    @property
    def scenario(self) -> Scenario: ...


def plot_frontier(study: Frontier, ax: Axes | None = None) -> Axes:
    """The net benefit of the best mix within each budget."""
    table, ax, replicates = study.frontier, axes_or_new(ax), study.scenario.replicates
    errors = margin(table["net_benefit_se"], replicates) if replicates > 1 else None
    ax.errorbar(table["budget"], table["net_benefit"], errors, fmt="o-", color=PALETTE[0])
    titles(ax, f"The best net benefit within each budget\nPolicy: {study.policy}")
    _finish(ax, table, "Net benefit over no policy (money)")
    in_thousands(ax.yaxis)
    footnote(
        ax,
        f"Means of {words.counted(replicates, 'replicate')} that the search did not use.",
        "Lines: 95% intervals." if replicates > 1 else "",
    )
    return ax


def plot_marginal_benefit(study: Frontier, ax: Axes | None = None) -> Axes:
    """The net benefit that each step up in budget adds, for each unit of that step."""
    table, ax = study.frontier, axes_or_new(ax)
    steps, gains = (np.diff(table[name], prepend=0) for name in ("budget", "net_benefit"))
    rates = gains / np.where(steps > 0, steps, np.inf)
    bars = ax.bar(table["budget"] - steps / 2, rates, 0.96 * steps, color=PALETTE[5])
    ax.bar_label(bars, [words.number(rate, 2) for rate in rates], padding=2, fontsize=SMALL)
    ax.margins(y=0.12)
    titles(ax, "What each further unit of budget buys")
    _finish(ax, table, "Net benefit for each unit")
    footnote(ax, "The spending is already taken off, so anything above 0 is worth paying for.")
    return ax


def _finish(ax: Axes, table: pd.DataFrame, label: str) -> None:
    whole = table["budget"].iloc[-1] or 1
    ax.axhline(0, color=GREY, linewidth=0.8)
    ax.set(xlabel="Budget (money)", ylabel=label, xlim=(-0.02 * whole, 1.02 * whole))
    in_thousands(ax.xaxis)
    if not table["net_benefit"].any():
        ax.set(ylim=(-0.1, 1), yticks=[0])
        ax.text(0.5, 0.5, "Do nothing, at every budget", ha="center", transform=ax.transAxes)


def frontier_figure(study: Frontier) -> Figure:
    plots = (partial(plot, study) for plot in (plot_frontier, plot_marginal_benefit))
    return stacked((WIDTH, 7.0), *plots)
