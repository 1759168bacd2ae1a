import numpy as np
import pytest
from scipy import special

from adoption_sim import Belief, InputError, Scenario
from adoption_sim.engine.batch import Batch
from adoption_sim.kernel.numerics.beta_tail import UNSURE, screen


@pytest.fixture(params=[np.float32, np.float64])
def screened(request):
    real = request.param
    return lambda a, b, bar, z: screen(real(a), real(b), real(bar), real(1 - bar), real(z), real)


def decisions(a, b, threshold, confidence):
    batch = Batch(Scenario(periods=0, population={"size": len(a)}), (), range(1))
    cohort = batch.cohort
    cohort.prior_mean, cohort.prior_strength = 0.5, 0.0  # so that the shapes are exactly a and b
    cohort.count, cohort.total = a + b, a
    cohort.threshold, cohort.confidence = threshold, confidence
    batch.run()
    return cohort.convinced[0] > 0


def any_share(rng, size):
    """Ordinary values, and values as near to 0 and 1 as 1e-9."""
    return special.expit(rng.uniform(-1, 1, size) * rng.choice([3, 20.5], size))


def assert_as_scipy(a, b, threshold, confidence):
    b = (a + b) - a
    tail = special.betaincc(a, b, threshold)
    clear = np.abs(tail - confidence - 1e-9) > 1e-14  # beyond SciPy's own rounding
    assert clear.mean() > 0.9
    assert (decisions(a, b, threshold, confidence) == (tail > confidence + 1e-9))[clear].all()


def test_decisions_equal_scipys_anywhere():
    rng, size = np.random.default_rng(1), 150_000
    a, b = 10 ** rng.uniform(-3, 7, (2, size))
    assert_as_scipy(a, b, any_share(rng, size), any_share(rng, size))


def test_decisions_equal_scipys_near_the_bar():
    rng, size = np.random.default_rng(2), 150_000
    a, b = 10 ** (-3 + 10 * rng.uniform(0, 1, (2, size)) ** rng.choice([1, 1.5], (2, size)))
    confidence = any_share(rng, size)
    nudge = rng.choice([-1, 1], size) * 10 ** rng.uniform(-4, 0.5, size)
    threshold = special.betaincinv(a, b, special.ndtr(nudge - special.ndtri(confidence)))
    assert_as_scipy(a, b, threshold, confidence)


def test_the_screen_never_calls_the_exact_quantile(screened):
    """The tail falls as the threshold rises, so this makes it safe at every other threshold."""
    shapes = np.concatenate([np.geomspace(0.5, 40, 36), np.geomspace(50, 1e10, 14)])
    a, b, z = (grid.ravel() for grid in np.meshgrid(shapes, shapes, np.linspace(-6.19, 6.19, 61)))
    quantiles = special.betaincinv(a, b, special.ndtr(-z))
    assert {screened(*case) for case in zip(a, b, quantiles, z, strict=True)} == {UNSURE}


def test_the_screen_settles_a_belief_a_hundredth_of_an_sd_from_the_bar(screened):
    edge, sd = special.betaincinv(120, 80, 0.1), Belief.from_beta(120, 80).sd
    z = special.ndtri(0.9)
    assert [screened(120, 80, edge + side * sd / 100, z) for side in (-1, 1)] == [1, 0]


def test_thresholds_past_the_range_convince_everyone_or_no_one():
    a, b = np.array([0.01, 5, 900] * 4), np.array([900, 5, 0.01] * 4)
    found = decisions(a, b, np.repeat([-0.3, 0, 1, 1.3], 3), 0.8)
    assert found.tolist() == [True] * 6 + [False] * 6


def test_a_tie_does_not_convince():
    a = np.array([1.0, 7, 400])
    assert not decisions(a, a, 0.5, 0.5).any()
    assert decisions(a, a, 0.5, 0.5 - 2e-9).all()


def test_a_probability_that_cannot_be_computed_is_not_read_as_no():
    with pytest.raises(InputError, match="too extreme"):
        decisions(np.array([np.nan]), np.array([1.0]), 0.5, 0.8)


@pytest.mark.parametrize(
    ("prior", "mean", "tail"),
    [
        ((1, 1), 71 / 102, 0.979220),
        ((1, 20), 71 / 121, 0.387796),
        ((0.01, 100), 70.01 / 200.01, 5.0e-13),
    ],
)
def test_the_lectures_three_physicians(prior, mean, tail):
    posterior = Belief.from_beta(*prior).update(100, 70)
    assert (posterior.alpha, posterior.beta) == pytest.approx((prior[0] + 70, prior[1] + 30))
    assert posterior.mean == pytest.approx(mean, rel=1e-14)
    assert posterior.exceedance(0.6) == pytest.approx(tail, rel=2e-6 if tail > 0.1 else 0.01, abs=0)


def test_a_far_tail_keeps_its_digits():
    assert Belief.from_beta(0.01, 100).exceedance(0.6) == pytest.approx(2.788e-44, rel=1e-3, abs=0)
