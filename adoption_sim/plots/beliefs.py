"""What single physicians believe: over time, and before and after some evidence."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from adoption_sim.belief import Belief
from adoption_sim.engine import timeline
from adoption_sim.engine.truth import truth_of
from adoption_sim.findings import words
from adoption_sim.findings.grid import Grid, rows, spaced
from adoption_sim.plots import labels, parts
from adoption_sim.plots.lettering import plain
from adoption_sim.plots.style import GREY, PALETTE, axes_or_new, ordered_colours, set_height, tidy
from adoption_sim.results.tables import Tables

SHOWN = 5  # physicians
UPDATE = "From prior to posterior"


class SampledPhysicians:
    """Some of the physicians in `result.beliefs`, from the lowest prior mean to the highest."""

    def __init__(self, result: Tables) -> None:
        grid = Grid(result)
        beliefs = parts.required_rows(grid, "beliefs", "Run the scenario again.")
        at = grid.held(within=beliefs)
        each = [own for _, own in beliefs.groupby((beliefs["period"] == 0).cumsum())]
        self.physicians = spaced(sorted(each, key=lambda own: own["prior_mean"].iloc[0]), SHOWN)
        design, number = result.scenario.design, grid.number(at)
        self.cell = design.runs(design.block_of(number), np.array([number]), range(1))
        self.clock = grid.clock
        self.effect = rows(result.runs, at)["effect"].to_numpy()[:1]
        self.where = parts.selection(grid, at)
        who = f"{len(self.physicians)} of {words.counted(self.cell.population.size, 'physician')}"
        self.note = f"{self.where} Lines: {who}, in the first replicate.".strip()

    def draw(self, ax: Axes, measure: str, bar: str | None = None, named: bool = True) -> None:
        """A line each. `bar` is the column that it must pass; a dot marks first adoption."""
        shared = bar and all(
            np.array_equal(own[bar], self.physicians[0][bar]) for own in self.physicians
        )
        names = labels.names(str(own.id.iloc[0]) for own in self.physicians)
        for own, colour in zip(self.physicians, ordered_colours(len(self.physicians)), strict=True):
            times = self.clock.on_axis(own["period"])
            name = plain(f"Physician {names[str(own.id.iloc[0])]}") if named else ""
            parts.draw_line(ax, times, own, measure, {"color": colour, "label": name})
            if bar:
                first = np.flatnonzero(own["adopted"])[:1]
                ax.scatter(
                    times[first], own[measure].iloc[first], 30, color=colour, ec="white", zorder=3
                )
            if bar and not shared:
                self.level(ax, own[bar], color=colour, linestyle="--", linewidth=0.8)
        if bar:
            course = self.physicians[0][bar] if shared else []
            label = words.capital(bar) if shared else f"Own {bar}"
            self.level(ax, course, color="black", linestyle="--", linewidth=1, label=label)
        labels.periods_on_x(ax)

    def level(self, ax: Axes, values: Any, **style: Any) -> None:
        """A value in each period, which is still a line when there is only period 0."""
        times = self.clock.on_axis([-0.5, 0.5] if len(values) == 1 else np.arange(len(values)))
        ax.plot(times, np.resize(values, len(times)), drawstyle="steps-post", **style)


def plot_beliefs(result: Tables, ax: Axes | None = None, measure: str | None = None) -> Axes:
    """Single physicians' beliefs over time, against their threshold.

    Under the exceedance rule it is P(effect > threshold) against their confidence that decides, so
    that is drawn too, in the lower half of the space of `ax`. Give `measure`, as "belief_mean" or
    "exceedance", for one of the two alone.
    """
    parts.check_measure(measure or "belief_mean", ("belief_mean", "exceedance"))
    sample = SampledPhysicians(result)
    both = measure is None and sample.cell.decision.rule == "exceedance"
    ax = lower = axes_or_new(ax)
    if both and (space := ax.get_subplotspec()):
        set_height(ax, 350)
        halves = space.subgridspec(2, 1)
        ax.set_subplotspec(halves[0])
        lower = tidy(ax.figure.add_subplot(halves[1], sharex=ax))
    if measure != "exceedance":
        sample.draw(ax, "belief_mean", "threshold")
        truth = truth_of(sample.cell, timeline.schedule(sample.cell, ()), sample.effect)
        sample.level(ax, truth.effect[0], color=PALETTE[1], linestyle=":", label="True effect")
        scale = words.measure_label("belief_mean", sample.cell)[1]
        title = parts.of_first(result.scenario, "Single physicians' beliefs")
        labels.titles(ax, title, y=f"Belief ({scale})")
        labels.legend(ax)
    if measure == "exceedance" or lower is not ax:
        sample.draw(lower, "exceedance", "confidence", named=lower is ax)
        title = "How sure each is that it passes the threshold"
        labels.titles(lower, parts.of_first(result.scenario, title))
        lower.set(ylabel="P(effect > threshold)", ylim=(-0.03, 1.03))
        labels.legend(lower)
    if lower is not ax:
        ax.set_xlabel("")
    rule = f"The {sample.cell.decision.rule} rule decides. A dot marks first adoption."
    labels.footnote(lower, sample.note, rule)
    return ax


def plot_familiarity(result: Tables, ax: Axes | None = None) -> Axes:
    """The weight χ that single physicians give their updated belief, against the prior."""
    sample, ax = SampledPhysicians(result), axes_or_new(ax)
    sample.draw(ax, "familiarity")
    title = parts.of_first(result.scenario, "Weight on the updated belief, against the prior")
    labels.titles(ax, title, y="Familiarity χ")
    ax.set_ylim(0, 1.03)
    labels.legend(ax)
    off = "" if sample.cell.memory.mixes else "memory.familiarity is off, so χ is always 1."
    labels.footnote(ax, sample.note, off)
    return ax


def plot_learning(result: Tables, ax: Axes | None = None) -> Axes:
    """One physician's prior, and their posterior at the end of the run."""
    sample = SampledPhysicians(result)
    end = sample.physicians[len(sample.physicians) // 2].iloc[-1]
    prior = Belief(end["prior_mean"], end["prior_strength"], sample.cell.treatment.outcome_sd)
    posterior = prior.update(end["count"], end["total"])
    mixed = "The physician acts on a mixture of the two." if end["familiarity"] < 1 else ""
    when = f"{'in' if sample.clock.calendar else 'at'} {sample.clock.name(end['period'])}"
    note = (
        f"{sample.where} Physician {end['id']} in the first replicate, {when}, "
        f"with evidence worth {words.number(end['count'])} patients. {mixed}"
    )
    title = parts.of_first(result.scenario, UPDATE)
    return plot_update(prior, posterior, end["threshold"], ax, note.strip(), title)


def plot_update(
    prior: Belief,
    posterior: Belief,
    threshold: float | None = None,
    ax: Axes | None = None,
    note: str = "",
    title: str = UPDATE,
) -> Axes:
    """The densities of a belief before and after evidence, shaded above the threshold."""
    ax, binary = axes_or_new(ax), prior.outcome_sd is None
    beliefs = {"Prior": prior, "Posterior": posterior}
    # Quantiles put points under even the narrowest peak.
    chances = np.linspace(0.0005, 0.9995, 81)
    marks = np.concatenate([belief.quantile(chances) for belief in beliefs.values()])
    marks = np.append(marks[np.isfinite(marks)], [] if threshold is None else threshold)
    low, high = (1e-12, 1 - 1e-12) if binary else (marks.min(), marks.max())
    tails = [belief.mean + belief.sd * np.linspace(-6, 6, 49) for belief in beliefs.values()]
    effects = np.unique(np.clip(np.hstack([np.linspace(low, high, 201), marks, *tails]), low, high))
    peaks, unbounded = [], []
    for (name, belief), colour in zip(beliefs.items(), (PALETTE[4], PALETTE[0]), strict=True):
        density, label = belief.pdf(effects), f"{name}: mean {words.number(belief.mean)}"
        if binary and min(belief.alpha, belief.beta) < 1 - 1e-9:
            unbounded.append(name.lower())
            peaks.append(max(belief.pdf(np.array([0.02, 0.98])).max(), 2))
        else:
            peaks.append(density.max())
        density = np.minimum(density, 1e9 * max(peaks))
        if threshold is not None:
            chance = belief.exceedance(threshold)
            label += "\nP(above) " + ("> 0.999" if chance > 0.999 else f"= {chance:.3g}")
            above = effects >= threshold
            ax.fill_between(effects[above], density[above], color=colour, alpha=0.2, linewidth=0)
        ax.plot(effects, density, "--" if name == "Prior" else "-", color=colour, label=label)
    if threshold is not None:
        ax.axvline(threshold, color=GREY, linestyle=":", label=f"Threshold {threshold:.4g}")
    scale = "chance of success" if binary else "units of outcome"
    labels.titles(ax, title, f"Effect ({scale})", "Density")
    ax.set_ylim(0, 1.08 * max(peaks))
    ax.margins(x=0.02)
    labels.legend(ax)
    cut = (f"The {name} has no highest density, so it is cut off." for name in unbounded)
    labels.footnote(ax, note, *cut)
    return ax
