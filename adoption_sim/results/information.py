"""What it would be worth to know the true effect, and to have everyone act on what is known.

Luck is not information. So each policy's results are first replaced by their expectation given the
replicate's true effect, found by regression, and only then is the best one chosen.
"""

import numpy as np

from adoption_sim.results.comparison import share_best, standard_error
from adoption_sim.scenario.sections import Economics

INFORMATION = (
    "perfect_information",
    "perfect_information_se",
    "perfect_implementation",
    "perfection",
)
WILLINGNESS = np.linspace(0, 2, 41)  # multiples of the value of a success
FEWEST = 20  # replicates: with fewer, a regression cannot tell the effect from luck


def given_effect(effect: np.ndarray, values: np.ndarray) -> np.ndarray:
    """E[values | effect] for each row of values: a cubic spline with knots at quantiles."""
    count = len(effect)
    if np.ptp(effect) == 0:
        return np.repeat(values.mean(axis=1, keepdims=True), count, axis=1)
    if count < FEWEST:
        return np.full(values.shape, np.nan)
    z = (effect - effect.mean()) / effect.std()
    knots = np.quantile(z, np.linspace(0, 1, min(round(count ** (1 / 3)), 12))[1:-1])
    terms = [z**power for power in range(4)] + [np.maximum(z - knot, 0) ** 3 for knot in knots]
    basis, sizes, _ = np.linalg.svd(np.array(terms[: count // 10]).T, full_matrices=False)
    basis = basis[:, sizes > 1e-10 * sizes[0]]
    # Row by row, so that a policy's numbers do not depend on its place in the list.
    return np.array([basis @ (row @ basis) for row in values])


def appraise(
    runs: dict[str, np.ndarray], affordable: np.ndarray, economics: Economics
) -> tuple[dict[str, float], np.ndarray, np.ndarray]:
    """The values of information, each run's expected net benefit, and the acceptability curve."""
    effect, value = runs["effect"][0], economics.value_per_success
    gain, cost = (given_effect(effect, runs[n]) for n in ("discounted_extra_successes", "cost"))
    expected = value * gain - cost
    as_it_is = (value * runs["discounted_gain"][0] - runs["discounted_cost"][0]).mean()
    values = dict.fromkeys(INFORMATION, np.nan) | {
        "perfect_implementation": max(runs["benefit_if_all"][0].mean(), 0) - as_it_is,
        "perfection": runs["benefit_if_ideal"][0].mean() - as_it_is,
    }
    if np.isnan(expected).any():
        return values, expected, np.full((len(expected), len(WILLINGNESS)), np.nan)
    options, seen = expected[affordable], runs["net_benefit"][affordable]
    informed, uninformed = options.argmax(axis=0), options.mean(axis=1).argmax()
    values["perfect_information"] = (options.max(axis=0) - options[uninformed]).mean()
    switching = np.take_along_axis(seen, informed[None], axis=0)[0] - seen[uninformed]
    values["perfect_information_se"] = float(standard_error(switching))
    curve = [share_best(times * value * gain - cost, affordable) for times in WILLINGNESS]
    return values, expected, np.array(curve).T
