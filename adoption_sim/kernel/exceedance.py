"""Is P(effect > threshold) above the bar? Settled cheaply where that is safe, else by SciPy."""

import math
from typing import Any

import numpy as np

from adoption_sim.kernel.jit import compiled, each, flag, inlined
from adoption_sim.kernel.layout import (
    BAR,
    BAR_Z,
    CONFIDENCE,
    CONVINCED,
    COUNT,
    FAMILIARITY,
    LAST_ALPHA,
    LAST_BETA,
    LAST_TAIL,
    LAST_THRESHOLD,
    LUCK,
    PEER_USING,
    PRIOR_EXCEEDANCE,
    PRIOR_MEAN,
    PRIOR_STRENGTH,
    PRIOR_THRESHOLD,
    THRESHOLD,
    TIE,
    TOTAL,
    VERDICT,
)
from adoption_sim.kernel.special import betainc, ndtri

UNSURE = 2.0
NINTH = np.float32(1 / 9)


@inlined
def posterior_mean(mean: Any, strength: Any, count: Any, total: Any) -> Any:
    """(strength * mean + total) / (strength + count), exactly the prior's with no evidence."""
    return mean + (total - count * mean) / (strength + count)


@inlined
def shapes(mean: Any, strength: Any, count: Any, total: Any) -> tuple[Any, Any]:
    """The posterior Beta's alpha and beta."""
    return strength * mean + total, strength * (1 - mean) + (count - total)


@inlined
def demand(x: np.ndarray, conformity: float, i: int) -> float:
    """The threshold, less the pull of colleagues who use the treatment."""
    return x[THRESHOLD, i] - conformity * x[PEER_USING, i]


@compiled
def exceedance(rules: Any, mean: float, strength: float, threshold: float) -> float:
    """P(effect > threshold) under one belief."""
    if rules.binary:
        return beta_tail(strength * mean, strength * (1 - mean), threshold)
    return 0.5 * math.erfc((threshold - mean) * math.sqrt(strength / 2) / rules.sigma)


@compiled
def beta_tail(a: float, b: float, threshold: float) -> float:
    if threshold <= 0 or threshold >= 1:
        return 1.0 if threshold <= 0 else 0.0
    if a <= 0 or b <= 0:  # a prior mean that has rounded to an end of the range
        return 0.0 if a <= 0 else 1.0
    return 1 - betainc(a, b, threshold, 0)


@inlined
def screen(a: float, b: float, threshold: float, z: float) -> float:
    """1 or 0 if P(Beta(a, b) > threshold) is safely above or below Φ(z), or else UNSURE.

    Paulson's cube-root approximation gives the Beta's quantile, as odds, with a relative error
    well inside `margin` once both shapes reach `least`; tests check that densely against SciPy.
    A smaller shape is raised to `least`, which can only move the tail one way, so one of the two
    answers still holds.
    """
    least = 0.6 + 0.5 * z * z
    big_a, big_b = max(a, least), max(b, least)
    # Single precision is several times faster, and its error is far inside the margin.
    va, vb = np.float64(NINTH / np.float32(big_a)), np.float64(NINTH / np.float32(big_b))
    ma, mb = 1 - va, 1 - vb
    spread = np.float64(np.sqrt(np.float32(va * mb * mb + vb * ma * ma - z * z * va * vb)))
    top, bottom = ma * mb - z * spread, mb * mb - z * z * vb
    quantile = top * top * top * big_a * (1 - threshold)
    asked = bottom * bottom * bottom * big_b * threshold
    margin = 1 + spread * ((va + vb) * (1 + 1.2 * abs(z) * z * z) + 1e-4) + 1e-13
    usable = abs(z) < 6.2
    above = usable & (a >= least) & (quantile > asked * margin)
    under = usable & (b >= least) & (quantile * margin < asked)
    return 1.0 if above else 0.0 if under else UNSURE


@compiled
def _set_bars(x: np.ndarray, rules: Any, lo: int, hi: int) -> None:
    """The probability that the updated belief must pass, and its Normal score."""
    inertia = rules.inertia
    for i in each(lo, hi):
        x[LUCK, i] = x[CONFIDENCE, i] - inertia * x[CONVINCED, i] + TIE
    if rules.mixes:
        for i in each(lo, hi):
            weight = x[FAMILIARITY, i]
            if weight < 1:
                threshold = demand(x, rules.conformity, i)
                if threshold != x[PRIOR_THRESHOLD, i]:
                    x[PRIOR_THRESHOLD, i] = threshold
                    x[PRIOR_EXCEEDANCE, i] = exceedance(
                        rules, x[PRIOR_MEAN, i], x[PRIOR_STRENGTH, i], threshold
                    )
                x[LUCK, i] = (x[LUCK, i] - (1 - weight) * x[PRIOR_EXCEEDANCE, i]) / weight
    moved = 0
    for i in each(lo, hi):
        moved += x[LUCK, i] != x[BAR, i]
    if moved:
        bar, z = np.nan, np.nan
        for i in each(lo, hi):
            if x[LUCK, i] != x[BAR, i]:
                if x[LUCK, i] != bar:
                    bar = x[LUCK, i]
                    z = -np.inf if bar <= 0 else ndtri(bar, 0) if bar < 1 else np.inf
                x[BAR, i], x[BAR_Z, i] = bar, z


@compiled
def _tail(x: np.ndarray, rules: Any, i: int) -> float:
    """The exact tail, computed again only if the belief or the threshold has moved."""
    a, b = shapes(x[PRIOR_MEAN, i], x[PRIOR_STRENGTH, i], x[COUNT, i], x[TOTAL, i])
    threshold = demand(x, rules.conformity, i)
    if a != x[LAST_ALPHA, i] or b != x[LAST_BETA, i] or threshold != x[LAST_THRESHOLD, i]:
        x[LAST_ALPHA, i], x[LAST_BETA, i], x[LAST_THRESHOLD, i] = a, b, threshold
        x[LAST_TAIL, i] = beta_tail(a, b, threshold)
        if math.isnan(x[LAST_TAIL, i]):
            rules.failed = True
    return x[LAST_TAIL, i]


@compiled
def judge_exceedance(x: np.ndarray, rules: Any, lo: int, hi: int) -> None:
    """x[VERDICT] = 1 where the exceedance probability passes its bar, else 0."""
    _set_bars(x, rules, lo, hi)
    conformity, sigma = rules.conformity, rules.sigma
    if not rules.binary:
        for i in each(lo, hi):
            mean, strength, count = x[PRIOR_MEAN, i], x[PRIOR_STRENGTH, i], x[COUNT, i]
            lead = posterior_mean(mean, strength, count, x[TOTAL, i]) - demand(x, conformity, i)
            x[VERDICT, i] = flag(lead * math.sqrt(strength + count) > sigma * x[BAR_Z, i])
        return
    unsure = 0
    for i in each(lo, hi):
        a, b = shapes(x[PRIOR_MEAN, i], x[PRIOR_STRENGTH, i], x[COUNT, i], x[TOTAL, i])
        verdict = screen(a, b, demand(x, conformity, i), x[BAR_Z, i])
        x[VERDICT, i] = verdict
        unsure += verdict == UNSURE
    if unsure:
        for i in each(lo, hi):
            if x[VERDICT, i] == UNSURE:
                bar = x[BAR, i]
                x[VERDICT, i] = _tail(x, rules, i) > bar if 0 <= bar < 1 else bar < 0
