"""Decide: who is convinced, by the mean rule or the exceedance rule."""

import math

import numpy as np

from adoption_sim.kernel import formulas
from adoption_sim.kernel.numerics.beta_tail import UNSURE, beta_tail, ndtri, screen
from adoption_sim.kernel.numerics.jit import each, flag, inlined
from adoption_sim.kernel.numerics.pointers import columns
from adoption_sim.kernel.state import BeliefColumns, ScreenColumns, Tile, UseColumns


@inlined
def by_mean(tile: Tile) -> None:
    convinced, inertia = tile.use.convinced, tile.settings.inertia
    conformity, stays = tile.settings.conformity, flag(not tile.features.reversible)
    for i in each(0, tile.size):
        mean, bar = tile.belief.belief_mean[i], threshold_of(tile.use, conformity, i)
        passes = formulas.is_convinced(mean, bar, inertia, convinced[i])
        convinced[i] = 1.0 if passes else stays * convinced[i]


@inlined
def by_normal_exceedance(tile: Tile) -> None:
    """P(effect > threshold) passes Φ(z) where (mean − threshold) · √strength / outcome_sd > z."""
    _set_bars(tile)
    b, conformity, sd = tile.belief, tile.settings.conformity, tile.settings.outcome_sd
    for i in each(0, tile.size):
        mean = formulas.posterior_mean(b.prior_mean[i], b.prior_strength[i], b.count[i], b.total[i])
        lead = (mean - threshold_of(tile.use, conformity, i)) * math.sqrt(
            b.prior_strength[i] + b.count[i]
        )
        tile.scratch.verdict[i] = flag(lead > sd * b.last_bar_score[i])
    _accept_verdicts(tile)


@inlined
def by_beta_exceedance(tile: Tile) -> None:
    """A cheap screen settles nearly every belief, and SciPy's exact tail settles the rest."""
    _set_bars(tile)
    b, verdicts, conformity = tile.belief, tile.scratch.verdict, tile.settings.conformity
    q, unsure = columns(ScreenColumns, tile.state.screen, 0), 0
    for i in each(0, tile.size):
        q.alpha[i], q.beta[i] = _shapes(b, i)
    for i in each(0, tile.size):
        threshold = threshold_of(tile.use, conformity, i)
        q.threshold[i], q.beyond[i], q.score[i] = threshold, 1 - threshold, b.last_bar_score[i]
    for i in each(0, tile.size):
        q.verdict[i] = screen(
            q.alpha[i], q.beta[i], q.threshold[i], q.beyond[i], q.score[i], np.float32
        )
    for i in each(0, tile.size):
        verdicts[i] = verdict = q.verdict[i]
        unsure += verdict == UNSURE
    for i in each(0, tile.size if unsure else 0):
        if verdicts[i] == UNSURE:
            verdicts[i] = _settle(tile, i)
    _accept_verdicts(tile)


@inlined
def _settle(tile: Tile, i: int) -> float:
    b, threshold = tile.belief, threshold_of(tile.use, tile.settings.conformity, i)
    (alpha, beta), bar = _shapes(b, i), b.last_bar[i]
    verdict = screen(alpha, beta, threshold, 1 - threshold, b.last_bar_score[i], np.float64)
    if verdict != UNSURE or not 0 <= bar < 1:
        return verdict if verdict != UNSURE else flag(bar < 0)
    if alpha != b.last_alpha[i] or beta != b.last_beta[i] or threshold != b.last_threshold[i]:
        b.last_alpha[i], b.last_beta[i], b.last_threshold[i] = alpha, beta, threshold
        b.last_exceedance[i] = beta_tail(alpha, beta, threshold)
        if math.isnan(b.last_exceedance[i]):
            tile.features.failed = True
    return flag(b.last_exceedance[i] > bar)


@inlined
def threshold_of(use: UseColumns, conformity: float, i: int) -> float:
    return formulas.effective_threshold(
        use.threshold[i], conformity, use.colleagues_using[i], use.harm_allowance[i]
    )


@inlined
def _shapes(b: BeliefColumns, i: int) -> tuple[float, float]:
    return formulas.posterior_shapes(b.prior_mean[i], b.prior_strength[i], b.count[i], b.total[i])


@inlined
def _set_bars(tile: Tile) -> None:
    """The probability that the posterior must pass, and its Normal score.

    With familiarity, χ · posterior's + (1 − χ) · prior's > bar is solved for the posterior's.
    """
    b, bars, inertia = tile.belief, tile.scratch.bar, tile.settings.inertia
    for i in each(0, tile.size):
        bars[i] = formulas.bar_to_pass(tile.physician.confidence[i], inertia, tile.use.convinced[i])
    if tile.features.familiarity:
        for i in each(0, tile.size):
            weight = b.familiarity[i]
            if weight < 1:
                bars[i] = (bars[i] - (1 - weight) * _prior_exceedance(tile, i)) / weight
    moved = 0
    for i in each(0, tile.size):
        moved += bars[i] != b.last_bar[i]
    if not moved:
        return
    bar, score = np.nan, np.nan
    for i in each(0, tile.size):
        if bars[i] != b.last_bar[i]:
            if bars[i] != bar:
                bar = bars[i]
                score = -np.inf if bar <= 0 else ndtri(bar, 0) if bar < 1 else np.inf
            b.last_bar[i], b.last_bar_score[i] = bar, score


@inlined
def _prior_exceedance(tile: Tile, i: int) -> float:
    b, threshold = tile.belief, threshold_of(tile.use, tile.settings.conformity, i)
    if threshold != b.last_prior_threshold[i]:
        mean, strength = b.prior_mean[i], b.prior_strength[i]
        if tile.features.binary:
            tail = beta_tail(strength * mean, strength * (1 - mean), threshold)
        else:
            score = (threshold - mean) * math.sqrt(strength / 2) / tile.settings.outcome_sd
            tail = 0.5 * math.erfc(score)
        b.last_prior_threshold[i], b.last_prior_exceedance[i] = threshold, tail
    return b.last_prior_exceedance[i]


@inlined
def _accept_verdicts(tile: Tile) -> None:
    convinced, stays = tile.use.convinced, flag(not tile.features.reversible)
    for i in each(0, tile.size):
        convinced[i] = max(tile.scratch.verdict[i], stays * convinced[i])
