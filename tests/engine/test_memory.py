"""Closed forms. With an effect of 1 every outcome is a success, so nothing is random."""

import numpy as np
import pytest
from scipy import stats
from support import CONTINUOUS, small

from adoption_sim import simulate
from adoption_sim.errors import ScenarioWarning

CERTAIN = {
    "treatment.effect": 1,
    "population.trial_share": 1,
    "population.prior": {"alpha": 2, "beta": 8},
}
NEWS = {"kind": "trial", "at": 2, "patients": 40, "successes": 36}
PERIODS = np.arange(13)


def first_physician(changes, **tables):
    return simulate(small(CERTAIN | changes, **tables)).beliefs.query("id == 1")


def test_each_source_fades_at_its_own_rate_and_the_prior_does_not():
    rows = first_physician(
        {"memory.half_life": {"own": 6, "peers": 2, "published": 3}},
        network={"kind": "ring", "degree": 4, "weight": 0.5},
        events=[NEWS],
    )
    own, peers = (
        n * (1 - 0.5 ** (PERIODS / h)) / (1 - 0.5 ** (1 / h)) for n, h in ((10, 6), (20, 2))
    )
    news = (PERIODS >= 2) * 0.5 ** ((PERIODS - 2) / 3)
    assert rows["count"].to_numpy() == pytest.approx(own + peers + 40 * news, rel=1e-12)
    expected = (2 + own + peers + 36 * news) / (10 + own + peers + 40 * news)
    assert rows["belief_mean"].to_numpy() == pytest.approx(expected, rel=1e-12)


def test_beliefs_drift_back_to_the_prior():
    changes = {"population.patients": 0, "memory.half_life.published": 1, "periods": 2000}
    rows = first_physician(changes, events=[NEWS])
    assert rows["belief_mean"].iloc[[1, 2, -1]].tolist() == pytest.approx([0.2, 38 / 50, 0.2])
    assert rows[["adopted", "using"]].iloc[-1].tolist() == [True, False]


def test_evidence_waits_unfading_until_there_is_enough():
    rows = first_physician({"population.patients": 2, "memory.lag": 5, "memory.half_life.own": 1})
    assert rows["count"][:8].tolist() == [0, 0, 0, 6, 3, 1.5, 6.75, 3.375]


def test_all_sources_count_towards_the_lag():
    rows = first_physician(
        {"population.patients": 1, "memory.lag": 7},
        network={"kind": "ring", "degree": 2, "weight": 0.5},
        events=[{"kind": "trial", "at": 1, "patients": 3, "successes": 0}],
    )
    assert rows["count"][:7].tolist() == [0, 0, 7, 7, 7, 7, 15]
    assert rows["total"].iloc[2] == 4


@pytest.mark.parametrize("confidence", [0.3, 0.55, 0.7, 0.9])
def test_two_beliefs_mix_the_mean_and_the_probability(confidence):
    table = [[1, 0.6], [3, 0.7], [6, 0.8], [9, 1.0]]
    changes = {"population.patients": 1, "memory.familiarity": table, "decision.threshold": 0.3}
    rows = first_physician(changes | {"decision.confidence": confidence})
    weight = np.interp(PERIODS, *np.transpose(table))
    mean = weight * (2 + PERIODS) / (10 + PERIODS) + (1 - weight) * 0.2
    chance = weight * stats.beta.sf(0.3, 2 + PERIODS, 8) + (1 - weight) * stats.beta.sf(0.3, 2, 8)
    assert (
        pytest.approx(np.array([weight, mean, chance]))
        == rows[["familiarity", "belief_mean", "exceedance"]].to_numpy().T
    )
    assert rows["using"].tolist() == (chance > confidence).tolist()


@pytest.mark.parametrize("outcome", [{}, CONTINUOUS])
def test_mixed_decisions_follow_the_mixed_probability(outcome):
    changes = {"memory": {"familiarity": [[0, 0], [90, 1]], "half_life": {"own": 5}}, "periods": 30}
    changes |= {
        "network": {"kind": "ring", "degree": 2, "conformity": 0.05},
        "decision.confidence": 0.6,
    }
    rows = simulate(small(outcome | changes | {"population.trial_share": 0.7})).beliefs
    assert 0.1 < rows["using"].mean() < 0.95
    assert rows["using"].tolist() == (rows["exceedance"] > 0.6 + 1e-9).tolist()


def test_a_table_that_ends_below_the_confidence_blocks_a_sceptic_and_says_so():
    with pytest.warns(ScenarioWarning, match="sceptic"):
        result = simulate(small(CERTAIN | {"memory.familiarity": [[0, 0.5], [9, 0.7]]}))
    assert result.summary["adopted_end"].item() == 0
    assert "ends at 0.7" in result.notes[0]
