"""Exact adoption shares for identical, unconnected physicians, sharing no code with the package."""

import math

import numpy as np
from scipy import stats


def exact_shares(
    alpha, beta, effect, threshold, patients, trial_share, periods,
    confidence=None, give_up=math.inf, inertia=0.0, reversible=True, standard=None,
):  # fmt: skip
    """(adopted, using, tried) by period, by forward recursion over (treated, successes)."""
    standard = threshold if standard is None else standard
    most = patients * periods + 1
    n, s = np.indices((most, most))
    a, b = alpha + s, beta + np.maximum(n - s, 0)
    lead = (
        a / (a + b) - threshold
        if confidence is None
        else stats.beta.sf(threshold, a, b) - confidence
    )
    starts, stays = lead > 1e-9, (lead + inertia > 1e-9) | (not reversible)
    with np.errstate(invalid="ignore"):
        given_up = s - n * standard < -give_up * np.sqrt(standard * (1 - standard) * n) - 1e-9

    def treat(mass, share):
        after = np.zeros_like(mass)
        for treated in range(patients + 1):
            chance = stats.binom.pmf(treated, patients, share)
            for won, odds in enumerate(stats.binom.pmf(range(treated + 1), treated, effect)):
                if chance * odds:
                    after[treated:, won:] += chance * odds * mass[: most - treated, : most - won]
        return after

    never, user, lapsed = np.zeros((3, most, most))
    never[0, 0] = 1
    curve = []
    for period in range(periods + 1):
        if period:
            user = treat(user, 1.0)
            never, lapsed = (
                treat(m * ~given_up, trial_share) + m * given_up for m in (never, lapsed)
            )
        never, user, lapsed = (
            never * ~starts,
            (never + lapsed) * starts + user * stays,
            lapsed * ~starts + user * ~stays,
        )
        curve.append((1 - never.sum(), user.sum(), 1 - (never + user + lapsed)[0, 0]))
    return np.array(curve)
