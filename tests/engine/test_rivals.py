"""Choosing among treatments, with harms and late outcomes."""

import datetime
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from oracle import exact_market
from support import CONTINUOUS, HARM, assert_same, scenarios, small, under

from adoption_sim import (
    AdoptionModel,
    InputError,
    Physician,
    Result,
    Scenario,
    simulate,
    trial_size,
)
from adoption_sim.findings.settings import settings_tables

pytestmark = pytest.mark.filterwarnings("ignore::adoption_sim.errors.ScenarioWarning")

OLD = {"alpha": 3, "beta": 2, "effect": 0.55, "threshold": 0.5}
NEW = {"alpha": 1, "beta": 1, "effect": 0.7, "threshold": 0.5}
BLEEDING = {"rate": 0.3, "standard": 0.1, "weight": 0.8, "strength": 2}
MARKETS = {
    "trying": ([OLD | {"trial_share": 0.2}, NEW | {"trial_share": 0.4}], 2, 4, None),
    "ties": ([NEW | {"threshold": 0}, NEW | {"threshold": 0, "effect": 0.4}], 1, 8, None),
    "exceedance": ([OLD | {"trial_share": 0.5}, NEW | {"trial_share": 0.5}], 2, 4, 0.65),
    "shares past 1": ([t | {"trial_share": 0.9, "threshold": 0.7} for t in (OLD, NEW)], 2, 3, None),
    "launch": ([OLD, NEW | {"alpha": 2, "launch": 3, "trial_share": 0.3}], 2, 5, None),
    "delay": ([OLD | {"delay": 2}, NEW | {"trial_share": 0.5, "delay": 1}], 1, 6, None),
    "late harm": ([NEW | {"alpha": 2, "harm": BLEEDING | {"delay": 1}}, OLD], 1, 6, None),
    "harm alone": ([NEW | {"alpha": 2, "harm": BLEEDING, "trial_share": 0.3}], 2, 4, 0.6),
    "three": ([t | {"trial_share": 0.3} for t in (OLD, NEW, NEW | {"effect": 0.3})], 2, 3, None),
}
SURE = {"population.heterogeneity": 0, "population.prior_strength": 1e9, "decision.rule": "mean"}


def as_scenario(treatments, patients, periods, confidence):
    tables = []
    for name, given_ in zip("ABC", treatments, strict=False):
        table = {"name": name, "delay": 0, "trial_share": 0} | given_
        table["prior"] = {part: table.pop(part) for part in ("alpha", "beta")}
        if harm := dict(table.get("harm", {})):
            table["harm"] = {"prior_strength": harm.pop("strength"), **harm}
        tables.append(table)
    first, *rivals = tables
    rule = {"confidence": confidence} if confidence else {"rule": "mean"}
    own = {name: first.pop(name) for name in ("prior", "trial_share")}
    return Scenario(
        periods=periods,
        replicates=1,
        population={"size": 200_000, "patients": patients, **own},
        decision={"threshold": first.pop("threshold"), "give_up": math.inf, **rule},
        treatment=first,
        rivals=rivals,
    )


def market(result, measure="treated_share", policy="no policy"):
    table = under(result.treatments, policy)
    return table.pivot_table(measure, "period", "treatment", sort=False)


@pytest.mark.parametrize("name", MARKETS)
def test_shares_match_an_exact_recursion(name):
    result, exact = simulate(as_scenario(*MARKETS[name])), exact_market(*MARKETS[name])
    found = np.stack([market(result, "using"), market(result)], axis=2)
    assert np.ptp(exact[1:, 0, 0]) > 0.03
    error = np.sqrt(np.clip(exact * (1 - exact), 0, 1) / 200_000)
    assert (np.abs(found - exact) <= 4.5 * error + 1e-9).all()


def assert_no_digit_changed(before, after):
    for name in ("curves", "runs", "summary", "comparison", "groups", "information", "physicians"):
        expected = getattr(before, name)
        found = getattr(after, name)[expected.columns]
        pd.testing.assert_frame_equal(
            found, expected, check_exact=True, check_index_type=False, obj=name
        )


@settings(max_examples=40)
@given(scenarios())
def test_a_rival_that_never_launches_changes_no_digit(scenario):
    never = {"name": "Never", "launch": 99, "threshold": 0, "trial_share": 0.9, "harm": HARM}
    rivals = [never, *(rival.stated() for rival in scenario.rivals)]
    after = simulate(scenario.with_settings({"rivals": rivals}), physicians=True)
    assert_no_digit_changed(simulate(scenario, physicians=True), after)
    its = after.treatments.query("treatment == 'Never'")
    assert not its[["adopted", "using", "treated_share"]].to_numpy().any()


@settings(max_examples=40)
@given(scenarios().filter(lambda scenario: not scenario.has_harm))
def test_a_harm_of_weight_0_changes_no_digit(scenario):
    harmless = scenario.with_settings({"treatment.harm": HARM | {"weight": 0, "delay": 1}})
    assert_no_digit_changed(*(simulate(s, physicians=True) for s in (scenario, harmless)))


@settings(max_examples=40)
@given(scenarios().filter(lambda scenario: scenario.rivals))
def test_nobody_gets_or_uses_two_treatments(scenario):
    result = simulate(scenario)
    totals = result.treatments.groupby(["policy", "period"])[["using", "treated_share"]].sum()
    assert (totals <= 1 + 1e-12).all(axis=None)
    first = result.treatments[result.treatments["treatment"] == scenario.treatment.name]
    shared = ["adopted", "using", "treated_share", "belief_mean"]
    np.testing.assert_allclose(first[shared], result.curves[shared], atol=1e-12)


def test_priors_are_independent_and_a_rival_inherits_the_rest():
    groups = [{"name": "keen", "share": 0.5, "prior_mean": 0.7}]
    rivals = [{"name": "B"}, {"name": "C", "prior_mean": 0.2, "heterogeneity": 0}]
    changes = {"population.size": 4000, "population.groups": groups, "rivals": rivals}
    model = AdoptionModel(small(changes | {"decision.threshold": {"low": 0.5, "high": 0.6}}))
    keen = [p.beliefs for p in model.physicians if p.group == "keen"]
    first, b, c = np.array([[belief.mean for belief in own.values()] for own in keen]).T
    assert abs(np.corrcoef(first, b)[0, 1]) < 0.08
    assert (b.mean(), b.std()) == pytest.approx((0.7, 0.1), abs=0.008)
    assert (c == 0.2).all()
    assert len({cohort.threshold.tobytes() for cohort in model.batch.cohorts}) == 1


def test_colleagues_and_registries_hear_late_too():
    everyone = {"population.size": 5, "population.trial_share": 1, "decision.give_up": math.inf}
    late = {"treatment.delay": 2, "treatment.harm": HARM | {"delay": 3}}
    registries = [{"kind": "registry", "delay": 1, "outcome": o} for o in ("benefit", "harm")]
    for changes, lag in (
        ({"network": {"kind": "complete", "weight": 1}}, 0),
        ({"events": registries}, 1),
    ):
        model = AdoptionModel(small(everyone | late | changes))
        one = model.physicians[0]
        start = one.harm_beliefs["new treatment"].strength
        for period in range(1, 9):
            model.step()
            seen = [10 * max(period - d, 0) + 40 * max(period - d - lag, 0) for d in (2, 3)]
            harms = one.harm_beliefs["new treatment"].strength - start
            assert [one.count, harms] == pytest.approx(seen)


def test_a_warning_moves_physicians_after_hundreds_of_successes():
    harm = {"rate": 0.06, "standard": 0.01, "weight": 5, "prior_strength": 5000}
    warning = {"kind": "trial", "at": 40, "outcome": "harm", "patients": 100_000, "estimate": 0.06}
    changes = {"treatment.harm": harm, "periods": 42, "population.prior_mean": 0.7}
    result = simulate(small(changes, events=[warning]))
    using, believed = result.curves["using"], result.treatments["harm_belief_mean"]
    assert using[39] > 0.95
    assert using[40] == 0
    assert believed[40] == pytest.approx(0.0576, abs=0.0003)
    assert result.summary["reversal"][0] == 0


def test_patients_and_money_match_a_sum_by_hand():
    """Everyone uses A until B is launched in period 3. The policy bans B."""
    harm = {"rate": 0.05, "standard": 0.01, "weight": 6, "prior_strength": 1e9}
    rival = {"name": "B", "effect": 0.8, "prior_mean": 0.9, "launch": 3, "treatment_cost": 40}
    ban = {"kind": "guideline", "treatment": "B", "use": False}
    result = simulate(
        small(
            SURE | {"population.prior_mean": 0.7, "periods": 10, "treatment.adherence": 0.5},
            treatment={"name": "A", "effect": 0.65},
            rivals=[rival | {"harm": harm}],
            population={"groups": [{"name": "g", "share": 0.25}]},
            economics={"value_per_success": 1000, "treatment_cost": 10},
            policies=[{"name": "ban", "actions": [ban]}],
        )
    )
    assert market(result)["B"].tolist() == [0, 0, 0] + [1] * 8
    early, late, a, b, harms = 800, 3200, 0.05, 0.125, 0.02  # half of each gap, by adherence
    summary, banned = result.summary.iloc[0], result.comparison.iloc[1]
    assert summary["successes"] == pytest.approx(4000 * 0.55 + early * a + late * b)
    assert summary["harms"] == pytest.approx(4000 * 0.01 + late * harms)
    assert summary["regret"] == pytest.approx(late * (a - (b - 6 * harms)))
    assert result.summary["consensus"].tolist() == [0, 1]
    assert banned["extra_successes"] == pytest.approx(late * (a - b))
    assert banned["extra_harms"] == pytest.approx(-late * harms)
    assert banned["net_benefit"] == pytest.approx(late * (1000 * (a - b + 6 * harms) + 30))
    assert result.information["perfect_implementation"][0] == pytest.approx(banned["net_benefit"])
    groups = under(result.group_comparison, "ban")
    for name in ("extra_successes", "extra_harms", "net_benefit"):
        assert groups[name].sum() == pytest.approx(banned[name])


def test_without_money_policies_are_ranked_net_of_harms():
    harm = {"rate": 0.1, "standard": 0.0, "weight": 2}
    push = [{"name": "push", "actions": [{"kind": "guideline"}]}]
    found = simulate(small(SURE | {"treatment.harm": harm}, policies=push)).comparison.iloc[1]
    assert found["extra_successes"] == pytest.approx(4800 * 0.15)
    assert found["extra_net_successes"] == pytest.approx(4800 * -0.05)
    assert (found["rank"], found["p_worse"]) == (2, 1)


def test_actions_are_aimed_at_one_treatment():
    rivals = [{"name": "B", "prior_mean": 0.7}, {"name": "C", "prior_mean": 0.6, "launch": 4}]
    actions = {
        "ban B": [{"kind": "guideline", "treatment": "B", "use": False, "at": 2}],
        "two orders": [
            {"kind": "guideline", "treatment": "C", "at": 3},
            {"kind": "guideline", "treatment": "A", "at": 2},
        ],
        "pay": [{"kind": "incentive", "treatment": "C", "amount": 0.2, "at": 5}],
        "change": [{"kind": "change", "at": 5, "set": {"rivals.B.threshold": 0.69}}],
        "sell": [{"kind": "detailing", "treatment": "C", "at": 4, "patients": 1e8, "claim": 1}],
    }
    policies = [{"name": name, "actions": listed} for name, listed in actions.items()]
    changes = SURE | {"periods": 7, "treatment.name": "A", "population.prior_mean": 0.8}
    changes |= {"decision.threshold": 0.7, "rivals.B.threshold": 0.5, "rivals.C.threshold": 0.48}
    result = simulate(small(changes, rivals=rivals, policies=policies))
    given_ = {name: "".join(market(result, policy=name)[1:].idxmax(axis=1)) for name in actions}
    assert given_ == {
        "ban B": "BAACCCC",
        "two orders": "BAACCCC",
        "pay": "BBBBBCC",
        "change": "BBBBBCC",
        "sell": "BBBBBBC",  # three visits lift its mean to 0.692
    }


def test_habit_delays_a_switch_with_one_draw_for_all_treatments():
    rival = {"name": "B", "prior_mean": 0.9, "launch": 2}
    changes = SURE | {
        "population.prior_mean": 0.7,
        "decision.habit": 0.6,
        "population.size": 20_000,
    }
    using = market(simulate(small(changes, rivals=[rival])), "using")
    np.testing.assert_allclose(using["B"][2:], 1 - 0.6 ** np.arange(1, 12), atol=0.008)
    np.testing.assert_allclose(using.sum(axis=1), 1)


def test_an_uplift_is_of_the_treatment_that_it_is_aimed_at():
    visits = {"kind": "detailing", "treatment": "B", "at": 2, "claim": 0.8}
    policy = {"name": "p", "actions": [visits | {"uplift": {"points": 6, "after": 6}}]}
    result = simulate(small({"population.size": 20_000}, rivals=[{"name": "B"}], policies=[policy]))
    gap = market(result, policy="p") - market(result)
    assert 100 * gap["B"][8] == pytest.approx(6, abs=0.8)


def test_a_rivals_uncertain_effect_is_worth_knowing():
    """Net benefit is linear in a uniform effect, so the value is a quarter of its half-range."""
    rival = {"name": "B", "effect": {"low": 0.45, "high": 0.65}}
    order = {"name": "B for all", "actions": [{"kind": "guideline", "treatment": "B"}]}
    scenario = small(
        SURE | {"replicates": 2000, "economics.value_per_success": 1},
        rivals=[rival],
        policies=[order],
    )
    result = simulate(scenario)
    assert result.information["perfect_information"][0] == pytest.approx(4800 * 0.025, rel=0.08)
    assert result.partial_information["setting"].tolist() == ["rivals.B.effect"]
    assert result.runs["rivals.B.effect"].between(0.45, 0.65).all()


def test_a_harm_is_binary_beside_a_continuous_outcome():
    changes = CONTINUOUS | {"treatment.harm": HARM | {"weight": 10}, "population.exposure": 50}
    found = simulate(small(changes)).treatments.iloc[-1]
    assert found["harm_belief_mean"] == pytest.approx(0.2, abs=0.003)
    assert found["belief_mean"] == pytest.approx(30, abs=0.3)
    model = AdoptionModel(small(changes | {"treatment.harm.prior_strength": 1}))
    model.step()
    assert (
        model.physicians[0].harm_beliefs["new treatment"].strength == 1 + model.physicians[0].count
    )


def test_a_rival_that_states_a_trial_share_is_not_seen(tmp_path):
    rivals = [{"name": "B", "trial_share": 0.1}, {"name": "C"}, {"name": "D"}]
    scenario = small(rivals=rivals, sweep={"rivals.C.trial_share": [0.1, 0.2]})
    scenario.save(tmp_path / "s.toml")

    def exposures(scenario):
        return [each.strata[0].settings["exposure"] for each in scenario.first().treatments]

    assert exposures(scenario) == exposures(Scenario.load(tmp_path / "s.toml")) == [0.2, 0, 0, 0.2]
    assert exposures(scenario.with_settings({"population.exposure": 0.3})) == [0.3] * 4


def test_results_with_dated_launches_are_saved_whole(tmp_path):
    rival = {"name": "=B", "launch": datetime.date(2020, 4, 15), "prior_mean": 0.9, "harm": HARM}
    calendar = {"start": datetime.date(2020, 1, 1), "step": "month"}
    result = simulate(small(rivals=[rival], calendar=calendar), physicians=True)
    given_ = result.treatments.query("treatment == '=B' and treated_share > 0")
    assert given_["date"].min() == pd.Timestamp("2020-04-01")
    assert set(result.physicians["treatment"]) <= {"=B", "new treatment", "standard care"}
    result.save(tmp_path)
    loaded = Result.load(tmp_path)
    assert loaded.scenario == result.scenario
    assert_same(result, loaded)


def test_an_agent_can_choose_and_give_any_treatment():
    class Loyal(Physician):
        def decide(self):
            super().decide()
            if self.harm_beliefs["B"].mean < 0.1:
                self.treatment = "B"

    class Splitting(Physician):
        def treat(self):
            self.give(3)
            self.give(7, "B")
            with pytest.raises(ValueError, match="0 to 3 whole"):
                self.give(4)
            self.add_evidence(1, 1, "B", harm=True)

    scenario = small(rivals=[{"name": "B", "harm": HARM | {"prior_strength": 1e6}}])
    assert (market(simulate(scenario, agent=Loyal), "using")["B"] == 1).all()
    model = AdoptionModel(scenario.with_settings({"population.exposure": 0}), agent=Splitting)
    model.step()
    one = model.physicians[0]
    assert one.treated_with == {"new treatment": 3, "B": 7}
    assert model.treated_shares == {"new treatment": 0.3, "B": 0.7}
    assert [one.beliefs["B"].strength, one.harm_beliefs["B"].strength] == [27, 1e6 + 8]


def test_twenty_treatments_run():
    rivals = [{"name": f"R{n}", "effect": 0.5 + n / 50} for n in range(19)]
    result = simulate(small({"population.exposure": 100}, rivals=rivals))
    assert market(result).iloc[-1].idxmax() == "R18"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rivals": [{"name": f"R{n}"} for n in range(20)]}, "21 treatments, past the limit of 20"),
        ({"rivals": [{"name": "B"}, {"name": "b "}]}, "'b ' is taken"),
        ({"rivals": [{"name": "new treatment"}]}, "is taken"),
        ({"rivals": [{"name": "Standard care"}]}, "is taken"),
        ({"rivals": [{"effect": 0.5}]}, "name: is missing"),
        ({"rivals.Edoxban.effect": 0.5}, "Did you mean Edoxaban"),
        ({"rivals.Edoxaban.effect": 72}, "rivals.Edoxaban.effect.*write 0.72"),
        ({"rivals.Edoxaban.patients": 3}, "patients: unknown setting"),
        ({"rivals.Edoxaban.heterogeneity": 0.6}, "rivals.Edoxaban.heterogeneity.*impossible"),
        ({"rivals.Edoxaban.treatment_cost": 3}, r"needs an \[economics\]"),
        (
            {"events": [{"kind": "trial", "patients": 9, "treatment": "Edox"}]},
            "Did you mean Edoxaban",
        ),
        ({"events": [{"kind": "trial", "patients": 9, "outcome": "harm"}]}, "has no harm"),
        (
            {"events": [{"kind": "change", "set": {"rivals.X.effect": 0.2}}]},
            "no treatment is called 'X'",
        ),
        ({"events": [{"kind": "change", "set": {"treatment.harm.rate": 0.2}}]}, "has no harm"),
        ({"treatment.harm": {"rate": 3, "standard": 0.01}}, "write 0.03"),
        ({"treatment.delay": 1.5}, "whole number"),
        ({"sweep": {"rivals": [[], [{"name": "B"}]]}}, "such as its launch"),
    ],
)
def test_mistakes_are_named(changes, message):
    with pytest.raises(InputError, match=message):
        small(rivals=[{"name": "Edoxaban"}]).with_settings(changes)


@pytest.mark.parametrize("key", ["rivals.B.launch", "treatment.launch"])
def test_the_value_of_implementation_holds_when_launches_differ_between_runs(key):
    changes = SURE | {"replicates": 20, "economics.value_per_success": 100}
    scenario = small(changes, rivals=[{"name": "B", "effect": 0.9, "launch": 5}])
    apart, together = (
        simulate(scenario.with_settings({table: {key: [2, 7]}})).information
        for table in ("sweep", "ensemble")
    )
    expected = apart["perfect_implementation"].mean()
    assert together["perfect_implementation"][0] == pytest.approx(expected)


@pytest.mark.parametrize("order", ["AB", "BA"])
def test_a_binding_guideline_overrules_the_habit_of_an_earlier_one(order):
    events = [
        {"kind": "guideline", "treatment": order[0], "until": 4},
        {"kind": "guideline", "treatment": order[1], "at": 5, "binding": True},
    ]
    changes = {"treatment.name": "A", "decision.habit": 0.9}
    shares = market(simulate(small(changes, rivals=[{"name": "B"}], events=events)))
    assert shares[order[1]].tolist() == [0] * 5 + [1] * 8


def test_equity_is_judged_net_of_harms():
    harm = {"rate": 0.1, "standard": 0, "weight": 3, "prior_strength": 1e9}
    ban = {"name": "ban", "actions": [{"kind": "guideline", "use": False, "group": "g"}]}
    changes = SURE | {"population.prior_mean": 0.7, "treatment.harm": harm}
    result = simulate(
        small(changes, population={"groups": [{"name": "g", "share": 0.5}]}, policies=[ban])
    )
    groups = under(result.group_comparison, "ban")
    assert groups["net_success_rate"].tolist() == pytest.approx([0.55, 0.4])
    assert "do worse" not in dict(result.findings)["Equity"]


def test_notes_and_findings_know_of_rivals_and_harms():
    idle = {"population.exposure": 0, "rivals": [{"name": "B", "exposure": 1, "threshold": 1}]}
    assert not simulate(small(SURE | idle | {"population.prior_strength": 20})).notes
    swept = {"treatment.harm": HARM | {"weight": 0}, "sweep": {"treatment.harm.rate": [0.1, 0.3]}}
    assert not simulate(small(swept)).notes
    rival = {"name": "B", "effect": {"low": 0.45, "high": 0.65}}
    order = {"name": "B for all", "actions": [{"kind": "guideline", "treatment": "B"}]}
    doubt = small(
        {"replicates": 40, "economics.value_per_success": 1}, rivals=[rival], policies=[order]
    )
    assert "a rival's true effect" in dict(simulate(doubt).findings)["How sure"]


def test_a_trial_is_sized_for_the_threshold_that_a_harm_raises():
    harm = {"rate": 0.1, "standard": 0.01, "weight": 2, "prior_mean": 0.05}
    with_harm, raised = (
        trial_size(small(changes), largest=300).curve
        for changes in ({"treatment.harm": harm}, {"decision.threshold": 0.63})
    )
    pd.testing.assert_frame_equal(with_harm, raised)
    with pytest.raises(InputError, match=r"mean = 0\.7, sd = 0\.0577"):
        trial_size(small({"treatment.effect": {"low": 0.6, "high": 0.8}}))


def test_a_rivals_prior_is_not_left_to_a_default_or_a_file():
    file = {"population.file": pd.DataFrame({"prior_mean": [0.2, 0.4]})}
    with pytest.raises(InputError, match="the file sets the means"):
        Scenario(rivals=[{"name": "B", "heterogeneity": 0.1}]).with_settings(file)
    outcome = {key: value for key, value in CONTINUOUS.items() if key.startswith("treatment")}
    with pytest.raises(InputError, match=r"rivals\.B\.heterogeneity: has no default"):
        Scenario().with_settings(file | outcome | {"rivals": [{"name": "B", "prior_mean": 120}]})


def test_a_launch_past_the_calendars_end_is_reported():
    calendar = {"start": datetime.date(2020, 1, 1)}
    assert "100,000" in str(
        settings_tables(small(rivals=[{"name": "B", "launch": 100_000}], calendar=calendar))
    )
