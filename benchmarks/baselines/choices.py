"""Plain parallel Numba loops for rivals, for a harm, and for Zollman's small communities."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numba
import numpy as np

from adoption_sim import Scenario
from benchmarks.baselines.setup import TIE, people
from benchmarks.baselines.with_numba import betainc, binomial, random


@cache
def compiled(by_mean: bool, has_habit: bool, has_harm: bool) -> Any:
    @numba.njit(parallel=True, error_model="numpy")
    def loop(
        priors: Any, effects: Any, launches: Any, periods: int, numbers: Any, harm: Any
    ) -> Any:
        """Each physician learns by use and exposure, through all the periods."""
        patients, seen, threshold, confidence, habit = numbers
        rate, usual, weight, firmness = harm  # of the first treatment
        physicians, options = priors.shape[:2]
        curves = np.zeros((-(-physicians // 500), periods + 1, options + 1))
        for block in numba.prange(len(curves)):
            for i in range(500 * block, min(500 * block + 500, physicians)):
                belief, harms, watched = priors[i], usual * firmness, firmness
                using, adopted = -1, False
                for period in range(periods + 1):
                    best, lead = -1, -np.inf
                    for k in range(options):
                        if period < launches[k]:
                            continue
                        n = (seen + patients * (using == k)) * (period > 0)
                        belief[k, 0] += binomial(n, effects[k])
                        belief[k, 1] += n
                        total, strength, bar = belief[k, 0], belief[k, 1], threshold
                        if has_harm and k == 0:
                            harms, watched = harms + binomial(n, rate), watched + n
                            bar += weight * (harms / watched - usual)
                        margin = total / strength - bar
                        if by_mean:
                            convinced = margin > TIE
                        else:
                            convinced = 1 - betainc(total, strength - total, bar, 0) > confidence
                        adopted |= convinced and k == 0
                        if convinced and margin > lead:
                            best, lead = k, margin
                    if not has_habit or period == 0 or random() >= habit:
                        using = best
                    curves[block, period, 0] += adopted
                    curves[block, period, using + 1] += using >= 0
        return curves.sum(axis=0) / physicians

    return loop


def market(cell: Scenario, rng: np.random.Generator) -> np.ndarray:
    """For the default way of learning, with or without habit, a harm and rivals."""
    drawn, harm = [people(cell, rng) for _ in cell.treatments], cell.treatment.harm
    priors = np.stack([np.column_stack([w.mean * w.strength, w.strength]) for w in drawn], axis=1)
    given: Any = cell.population
    decision: Any = cell.decision
    seen = round(given.patients * given.exposure)
    return compiled(decision.rule == "mean", decision.habit > 0, bool(harm))(
        priors,
        np.array([each.effect for each in cell.treatments]),
        np.array([each.launch for each in cell.treatments]),
        cell.periods,
        (given.patients, seen, cell.treatment.standard, decision.confidence, decision.habit),
        (harm.rate, harm.standard, harm.weight, harm.prior_strength) if harm else (0.0,) * 4,
    )


@numba.njit(nogil=True, error_model="numpy")
def _communities(
    priors: Any, effects: Any, hears: Any, patients: int, rounds: int, rng: Any
) -> Any:
    """With a Generator, whose binomial is far faster for large n than Numba's default one."""
    runs, size = priors.shape[:2]
    using, choice, won = np.zeros(rounds + 1), np.zeros(size, np.int64), np.zeros(size)
    for run in range(runs):
        belief = priors[run]
        for turn in range(rounds + 1):
            for i in range(size if turn else 0):
                won[i] = rng.binomial(patients, effects[choice[i]])
            for i in range(size if turn else 0):
                for j in hears[i]:
                    belief[i, choice[j], 0] += won[j]
                    belief[i, choice[j], 1] += patients
            for i in range(size):
                choice[i] = belief[i, 1, 0] * belief[i, 0, 1] > belief[i, 0, 0] * belief[i, 1, 1]
                using[turn] += choice[i] == 0
    return using


def zollman(cell: Scenario, rng: np.random.Generator) -> np.ndarray:
    """Two unknown treatments on a ring or a complete network, with a thread for each core."""
    size, threads = cell.population.size, numba.get_num_threads()
    near = np.arange(-1, 2) if cell.network.kind == "ring" else np.arange(size)
    hears = (np.arange(size)[:, None] + near) % size
    priors = rng.uniform(0, 4, (cell.replicates, size, 2, 2)).cumsum(axis=3)
    effects = np.array([each.effect for each in cell.treatments])

    def some(part: np.ndarray, own: np.random.Generator) -> np.ndarray:
        return _communities(
            part, effects, hears, vars(cell.population)["patients"], cell.periods, own
        )

    with ThreadPoolExecutor(threads) as pool:
        using = sum(pool.map(some, np.array_split(priors, threads), rng.spawn(threads)))
    return np.reshape(using, (-1, 1)) / (size * cell.replicates)
