"""Even spreads between physicians, and the wheel."""

import networkx as nx
import numpy as np
import pytest
from scipy import stats
from support import small

from adoption_sim import AdoptionModel, InputError, Scenario, simulate
from adoption_sim.engine.population import draw_physicians
from adoption_sim.findings.settings import settings_tables

MANY = {"population.size": 20_000}


@pytest.mark.parametrize(
    ("key", "spread", "reference"),
    [
        ("decision.threshold", {"low": 0.2, "high": 0.7}, stats.uniform(0.2, 0.5)),
        ("decision.habit", {"low": 0, "high": 1}, stats.uniform(0, 1)),
        ("population.prior_strength", {"low": 1, "high": 99, "log": True}, stats.loguniform(1, 99)),
    ],
)
def test_a_range_is_drawn_evenly(key, spread, reference):
    scenario = small(MANY | {key: spread})
    home, name = key.split(".")
    assert stats.kstest(draw_physicians(scenario)[name], reference.cdf).pvalue > 0.001
    stated = getattr(getattr(scenario, home), name)
    assert (stated.mean, stated.sd) == pytest.approx((reference.mean(), reference.std()))


def test_whole_numbers_include_both_ends():
    patients = draw_physicians(small(MANY | {"population.patients": {"low": 0, "high": 3}}))[
        "patients"
    ]
    np.testing.assert_allclose(np.bincount(patients.astype(int)), [5000] * 4, rtol=0.05)


def test_the_parts_of_a_prior_are_drawn_apart(tmp_path):
    prior = {"alpha": {"low": 0, "high": 4}, "beta": {"mean": 6, "sd": 2}}
    scenario = small(MANY | {"population.prior": prior})
    drawn = draw_physicians(scenario)
    alpha = drawn["prior_mean"] * drawn["prior_strength"]
    beta = drawn["prior_strength"] - alpha
    assert stats.kstest(alpha, stats.uniform(0, 4).cdf).pvalue > 0.001
    assert (beta.mean(), beta.std(), np.corrcoef(alpha, beta)[0, 1]) == pytest.approx(
        (6, 2, 0), abs=0.05
    )
    scenario.save(tmp_path / "saved.toml")
    assert Scenario.load(tmp_path / "saved.toml") == scenario


def test_an_effect_is_drawn_for_each_replicate():
    runs = simulate(small({"replicates": 500, "treatment.effect": {"low": 0.5, "high": 0.8}})).runs
    assert stats.kstest(runs["effect"], stats.uniform(0.5, 0.3).cdf).pvalue > 0.001


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"decision.threshold": {"low": 0.7, "high": 0.2}}, "high: must be above low"),
        ({"decision.threshold": {"low": 20, "high": 70}}, "write 0.2"),
        ({"decision.threshold": {"low": 0.2, "sd": 0.1}}, "Keep one pair"),
        ({"population.patients": {"low": 0.5, "high": 3}}, "whole number"),
        ({"population.prior_strength": 5}, "α and a β that vary"),
        ({"rivals": [{"name": "B", "prior_mean": 0.5}]}, "only part of a prior"),
    ],
)
def test_mistakes_are_named(changes, message):
    with pytest.raises(InputError, match=message):
        small({"population.prior": {"alpha": {"low": 0, "high": 4}, "beta": 1}}).with_settings(
            changes
        )


def test_a_range_is_reported_by_its_ends():
    ends = {"low": 0.25, "high": 0.75}
    scenario = small({"uncertainty": {"treatment.adherence": ends}})
    assert str(settings_tables(scenario)).count("uncertain: 0.25 to 0.75") == 1


@pytest.mark.parametrize("size", [1, 2, 3, 4, 10])
def test_a_wheel_is_networkxs(size):
    model = AdoptionModel(small({"population.size": size, "network.kind": "wheel"}))
    heard = nx.DiGraph({p.index: [other.index for other in p.colleagues] for p in model.physicians})
    assert nx.is_isomorphic(heard, nx.wheel_graph(size).to_directed())
