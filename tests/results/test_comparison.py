import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, stats
from support import small, under

from adoption_sim import simulate
from adoption_sim.results.comparison import icers
from adoption_sim.results.information import given_effect

# Nobody gives the treatment unless told to, so every quantity has a closed form.
INERT = {"population.trial_share": 0, "decision.threshold": 1}
MANDATE = {"name": "mandate", "actions": [{"kind": "guideline"}]}
TRIAL = {"name": "trial", "actions": [{"kind": "trial", "at": 1, "patients": 40}]}


def ratios(costs, effects):
    found, dominated = icers(
        np.array(costs, float), np.array(effects, float), np.full(len(costs), True)
    )
    return [None if np.isnan(ratio) else ratio for ratio in found], dominated.tolist()


def test_a_dominated_option_has_no_ratio():
    assert ratios([100, 200, 90], [1, 2, 2]) == ([None] * 3, [True, True, False])
    assert ratios([0, 100, 200, 90], [0, 1, 2, 2]) == (
        [None, None, None, 45],
        [False, True, True, False],
    )


def test_extended_dominance_and_equal_options():
    assert ratios([0, 80, 100, 400], [0, 1, 2, 3]) == (
        [None, None, 50, 300],
        [False, True, False, False],
    )
    assert ratios([0, 0, 10, 10], [0, 0, 1, 1]) == ([None, None, 10, 10], [False] * 4)


@given(st.lists(st.tuples(st.integers(-5, 5), st.integers(-5, 5)), min_size=1, max_size=7))
def test_dominated_means_that_some_mix_of_the_options_is_better(options):
    costs, effects = np.array(options, float).T
    for cost, effect, dominated in zip(costs, effects, ratios(costs, effects)[1], strict=True):
        best = optimize.linprog(
            costs - effects, [costs, -effects], [cost, -effect], [np.ones(len(costs))], [1]
        )
        assert dominated == (best.fun < cost - effect - 1e-7)


def test_costs_and_benefits_are_discounted_from_when_they_fall():
    visits = {"kind": "detailing", "at": 2, "until": 9, "every": 4, "patients": 1, "claim": 0.5}
    actions = [
        {"kind": "guideline", "at": 5, "reach": 0.5, "cost": 1000, "cost_per_physician": 10},
        visits | {"reach": 0.25, "cost": 70, "cost_per_physician": 3},
    ]
    economics = {
        "value_per_success": 200,
        "treatment_cost": 8,
        "discount_rate": 0.1,
        "periods_per_year": 4,
    }
    result = simulate(
        small(INERT, policies=[{"name": "p", "actions": actions}], economics=economics)
    )
    row, worth = under(result.comparison, "p").iloc[0], 1.1 ** (-np.arange(13) / 4)
    treated = 200 * worth[5:].sum()
    cost = 8 * treated + 1200 * worth[5] + 100 * worth[2] + 30 * worth[6]
    assert row["extra_successes"] == pytest.approx(200 * 8 * 0.15)
    assert row[["cost", "action_cost"]].tolist() == pytest.approx([cost, 1330])
    assert row["net_benefit"] == pytest.approx(200 * 0.15 * treated - cost)
    assert row["icer"] == pytest.approx(cost / (0.15 * treated))


@pytest.mark.parametrize("economics", [None, {"value_per_success": 100}])
def test_a_policy_that_spreads_a_harmful_treatment_ranks_last(economics):
    result = simulate(small({"treatment.effect": 0.4}, policies=[MANDATE], economics=economics))
    assert under(result.summary, "mandate")["using_end"].item() == 1
    assert result.comparison[["rank", "p_best", "p_worse"]].to_numpy().tolist() == [
        [1, 1, 0],
        [2, 0, 1],
    ]


def test_a_policy_over_budget_is_shown_but_neither_chosen_nor_dominant():
    policies = [
        {"name": "half", "actions": [{"kind": "guideline", "reach": 0.5, "cost": 100}]},
        {"name": "all", "actions": [{"kind": "guideline", "cost": 101}]},
    ]
    found = simulate(
        small(INERT, policies=policies, economics={"value_per_success": 9, "budget": 100})
    ).comparison
    assert found["net_benefit"].idxmax() == 2
    assert found["within_budget"].tolist() == [True, True, False]
    assert found["p_best"].tolist() == [0, 1, 0]
    assert not found["dominated"].any()


def test_intervals_and_errors_come_from_paired_differences():
    result = simulate(small({"replicates": 50}, policies=[TRIAL]))
    extra = under(result.runs, "trial")["successes"] - under(result.runs, "no policy")["successes"]
    row = result.comparison.iloc[1][
        ["extra_successes_low", "extra_successes_high", "extra_successes_se"]
    ]
    assert row.tolist() == pytest.approx([*np.percentile(extra, [5, 95]), stats.sem(extra)])


def test_luck_is_not_information():
    changes = {"treatment.effect": 0.62, "replicates": 200}
    result = simulate(small(changes, policies=[TRIAL], economics={"value_per_success": 100}))
    assert 0.1 < result.comparison["p_best"][1] < 0.9  # so a maximum within replicates would gain
    assert result.information["perfect_information"].item() == 0
    assert set(result.acceptability["p_best"]) <= {0, 0.5, 1}


def test_values_of_information_and_implementation_equal_their_integrals():
    changes = INERT | {
        "treatment.effect": {"mean": 0.62, "sd": 0.08},
        "replicates": 20_000,
        "population.size": 1,
    }
    economics = {"value_per_success": 100, "treatment_cost": 4}
    result = simulate(small(changes, policies=[MANDATE], economics=economics))
    strength = 0.62 * 0.38 / 0.08**2 - 1
    truth = stats.beta(0.62 * strength, 0.38 * strength)
    if_known = 120 * integrate.quad(lambda x: (100 * (x - 0.55) - 4) * truth.pdf(x), 0.59, 1)[0]
    row = result.information.iloc[0]
    assert row["perfect_information"] == pytest.approx(
        if_known - 360, abs=4 * row["perfect_information_se"]
    )
    assert row["perfect_information_se"] < 4
    assert row[["perfect_implementation", "perfection"]].tolist() == pytest.approx(
        [360, if_known], abs=25
    )
    curve = under(result.acceptability, "mandate")[1:]
    assert curve["p_best"].to_numpy() == pytest.approx(
        truth.sf(0.55 + 4 / curve["value_per_success"]), abs=0.012
    )


def test_the_regression_keeps_the_signal_and_drops_the_noise():
    rng = np.random.default_rng(0)
    effect = rng.normal(0.6, 0.07, 2000)
    signal = (effect - 0.55) * np.exp(-(((effect - 0.6) / 0.1) ** 2)) * 20
    fitted = given_effect(effect, (signal + rng.normal(0, 1, 2000))[None])[0]
    assert (fitted - signal).std() < 0.12
