"""Exact adoption shares for identical, unconnected physicians, sharing no code with the package."""

import math
from collections import Counter
from itertools import product

import numpy as np
from scipy import special, stats


def exact_shares(
    alpha, beta, effect, threshold, patients, trial_share, periods,
    confidence=None, give_up=math.inf, inertia=0.0, reversible=True, standard=None, exposure=0,
):  # fmt: skip
    """(adopted, using, tried) by period, by forward recursion over (outcomes, successes)."""
    standard = threshold if standard is None else standard
    whole, extra = divmod(round(patients * exposure, 9), 1)
    most = (patients + int(whole) + (extra > 0)) * periods + 1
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

    def observe(mass, chances):
        after = np.zeros_like(mass)
        for count, chance in chances:
            for won, odds in enumerate(stats.binom.pmf(range(count + 1), count, effect)):
                if chance * odds:
                    after[count:, won:] += chance * odds * mass[: most - count, : most - won]
        return after

    def treat(mass, share):
        return observe(mass, enumerate(stats.binom.pmf(range(patients + 1), patients, share)))

    def see(mass):
        return observe(mass, [(int(whole), 1 - extra), (int(whole) + 1, extra)])

    # The last two are the parts of never + lapsed, and of user, that have treated nobody.
    never, user, lapsed, untried, untried_user = np.zeros((5, most, most))
    never[0, 0] = untried[0, 0] = 1
    curve = []
    for period in range(periods + 1):
        if period:
            user = treat(user, 1.0)
            never, lapsed = (
                treat(m * ~given_up, trial_share) + m * given_up for m in (never, lapsed)
            )
            untried = untried * np.where(given_up, 1, (1 - trial_share) ** patients)
            never, user, lapsed, untried = map(see, (never, user, lapsed, untried))
        untried, untried_user = untried * ~starts, untried * starts
        never, user, lapsed = (
            never * ~starts,
            (never + lapsed) * starts + user * stays,
            lapsed * ~starts + user * ~stays,
        )
        curve.append((1 - never.sum(), user.sum(), 1 - (untried + untried_user).sum()))
    return np.array(curve)


def exact_market(treatments, patients, periods, confidence=None):
    """[period, treatment, (using, treated share)], by following every history of one physician.

    A treatment is a dict of alpha, beta, effect and threshold, and perhaps of trial_share, launch,
    delay, and a harm with rate, standard, weight, strength and delay. A history is the treatment in
    use, and for each outcome a tuple of (patients, events): those seen, then those still to come.
    """
    outcomes = [(k, t["effect"], t.get("delay", 0)) for k, t in enumerate(treatments)]
    harms = {k: t["harm"] for k, t in enumerate(treatments) if "harm" in t}
    outcomes += [(k, harm["rate"], harm.get("delay", 0)) for k, harm in harms.items()]

    def choice(in_use, evidence, period):
        margins = {}
        for k, t in enumerate(treatments):
            (n, s), bar = evidence[k][0], t["threshold"]
            if harm := harms.get(k):
                m, events = evidence[len(treatments) + list(harms).index(k)][0]
                mean = (harm["strength"] * harm["standard"] + events) / (harm["strength"] + m)
                bar += harm["weight"] * (mean - harm["standard"])
            a, b = t["alpha"] + s, t["beta"] + n - s
            margin = a / (a + b) - bar
            lead = margin if confidence is None else special.betaincc(a, b, bar) - confidence
            if lead > 1e-9 and period >= t.get("launch", 0):
                margins[k] = margin
        best = [k for k, margin in margins.items() if margin > max(margins.values()) - 1e-9]
        return in_use if in_use in best else next(iter(best), None)

    def allocations(in_use, period):
        shares = np.array(
            [t.get("trial_share", 0) * (period >= t.get("launch", 0)) for t in treatments], float
        )
        if in_use is not None:
            shares[in_use] = 0
        shares /= max(shares.sum(), 1)
        if in_use is not None:
            shares[in_use] = 1 - shares.sum()
        for given in product(range(patients + 1), repeat=len(treatments)):
            if (rest := patients - sum(given)) >= 0:
                ways = math.factorial(patients) / math.prod(map(math.factorial, (*given, rest)))
                chance = ways * np.prod(shares**given) * max(1 - shares.sum(), 0) ** rest
                if chance > 1e-14:
                    yield given, chance

    blank = tuple(((0, 0),) * (1 + delay) for _, _, delay in outcomes)
    histories, found = (
        {(choice(None, blank, 0), blank): 1.0},
        np.zeros((periods + 1, len(treatments), 2)),
    )
    for period in range(periods + 1):
        after = Counter()
        for (before, evidence), mass in histories.items() if period else ():
            for given, chance in allocations(choice(before, evidence, period), period):
                found[period, :, 1] += mass * chance * np.array(given) / patients
                for events in product(*(range(given[k] + 1) for k, _, _ in outcomes)):
                    known, odds = [], mass * chance
                    for (k, p, _), e, (seen, *waiting) in zip(
                        outcomes, events, evidence, strict=True
                    ):
                        odds *= math.comb(given[k], e) * p**e * (1 - p) ** (given[k] - e)
                        due, *waiting = *waiting, (given[k], e)
                        known.append(((seen[0] + due[0], seen[1] + due[1]), *waiting))
                    after[choice(before, known, period), tuple(known)] += odds
        histories = after or histories
        for (in_use, _), mass in histories.items():
            if in_use is not None:
                found[period, in_use, 0] += mass
    return found
