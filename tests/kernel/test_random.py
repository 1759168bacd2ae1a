import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from adoption_sim import Scenario
from adoption_sim.engine.batch import Batch
from adoption_sim.kernel.numerics.binomial import binomial, blank_bookmarks, load_draw_binomials
from adoption_sim.kernel.numerics.random import branches, draws, replicate_keys, shuffle, stream_id
from adoption_sim.kernel.state import TILE

KEYS = branches(replicate_keys(1, [0]), range(2_000_000))[0]


def test_uniforms_are_uniform():
    assert stats.kstest(draws(KEYS, "test"), "uniform").pvalue > 0.001


def test_normals_are_normal_into_the_tails():
    z = np.concatenate([draws(KEYS, f"test {i}", gaussian=True) for i in range(5)])
    edges = np.concatenate([[-np.inf], np.linspace(-4.4, 4.4, 177), [np.inf]])
    expected = np.diff(stats.norm.cdf(edges)) * z.size
    assert stats.chisquare(np.histogram(z, edges)[0], expected).pvalue > 0.001


def by_tiles(n, p, u):
    found, table = np.empty(u.size), blank_bookmarks(1)[0]
    for start in range(0, u.size, TILE):
        tile = [values[start : start + TILE] for values in (n, p, u, found)]
        columns = map(np.ctypeslib.as_ctypes, tile)
        load_draw_binomials().ctypes(len(tile[0]), *columns, table.ctypes.data, 0)
    return found


@settings(max_examples=250)
@given(
    st.lists(
        st.sampled_from([0, 1, 2, 5, 6, 10, 17, 63, 64, 300, 1034, 100_000]), min_size=1, max_size=3
    ),
    st.lists(
        st.sampled_from([0, 1e-12, 1e-4, 0.02, 0.2, 0.5, 0.62, 0.9989, 1 - 1e-6, 1 - 1e-16, 1]),
        min_size=1,
        max_size=2,
    ),
)
def test_binomials_are_scipys_quantiles_however_a_tile_is_mixed(caseloads, chances):
    rng, u = np.random.default_rng(0), draws(KEYS[:700], "test")
    u[-4:] = 1e-9, 1 - 1e-8, 0.2501, 0.7499
    n = rng.choice(caseloads, u.size).astype(float)
    p = np.sort(rng.choice(chances, u.size)).astype(float)
    found = by_tiles(n, p, u)
    assert found.tolist() == [binomial(*case) for case in zip(u, n, p, strict=True)]
    assert (found == stats.binom.ppf(u, n, p)).all()


@given(st.integers(1, 300))
def test_a_shuffle_is_a_permutation(size):
    seats = np.tile(np.arange(size), (3, 1))
    shuffle(seats, KEYS[:3], stream_id("test"), size)
    assert (np.sort(seats) == np.arange(size)).all()


@pytest.mark.parametrize("size", [3, 5, 20])
def test_a_shuffle_treats_pairs_of_seats_alike(size):
    seats = np.tile(np.arange(2), (20_000, 1))
    shuffle(seats, KEYS[:20_000], stream_id("test"), size)
    pairs = np.bincount(seats[:, 0] * size + seats[:, 1], minlength=size**2).reshape(size, size)
    assert stats.chisquare(pairs[~np.eye(size, dtype=bool)]).pvalue > 0.001


@pytest.fixture(scope="module")
def histories():
    """Treated patients and their first outcomes, as [seed, period, replicate, physician]."""
    found = []
    for seed in (1, 2):
        scenario = Scenario(
            seed=seed,
            periods=60,
            treatment={"effect": 0.5},
            population={"size": 100, "patients": 20, "trial_share": 0.5},
            decision={"threshold": 1.0, "give_up": float("inf")},
        )
        batch = Batch(scenario, (), range(60))
        batch.run_period()
        for cohort in [batch.cohort] * 60:
            batch.run_period()
            found.append([cohort.treated - 10, cohort.outcome - cohort.treated / 2])
    found = np.moveaxis(np.reshape(found, (2, 60, 2, 60, 100)), 2, 0)
    return found / found.std(axis=(1, 2, 3, 4), keepdims=True)


@pytest.mark.parametrize(
    "shift",
    [
        (1, 0, 0, 0),
        (0, 1, 0, 0),
        (0, 0, 1, 0),
        (0, 0, 0, 1),
        (0, 2, 0, 0),
        (0, 0, 0, 64),
        (0, 1, 0, -1),
        (0, 0, 1, -1),
        (0, 1, -1, 0),
        (1, 0, -1, 0),
        (0, 1, 1, 1),
    ],
)
def test_draws_are_independent_across_seeds_periods_replicates_and_physicians(histories, shift):
    for first in histories:
        for second in histories:
            products = first * np.roll(second, shift, axis=(0, 1, 2, 3))
            assert abs(products.mean()) < 4.5 * (2 / products.size) ** 0.5


@pytest.mark.parametrize("axis", [1, 2, 3])
def test_sums_of_draws_have_the_variance_of_independent_ones(histories, axis):
    for values in histories:
        sums = values.sum(axis=axis) / values.shape[axis] ** 0.5
        assert sums.var() == pytest.approx(1, abs=4.5 * (2 / sums.size) ** 0.5)
    assert abs((histories[0] * histories[1]).mean()) < 4.5 / histories[0].size ** 0.5
