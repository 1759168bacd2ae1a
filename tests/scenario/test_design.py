"""A table of settings is checked and run as arrays, with the numbers of each row run alone."""

import pickle
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import CONTINUOUS, HARM, small

from adoption_sim import Action, InputError, Result, Scenario, simulate
from adoption_sim.scenario.design import Design
from adoption_sim.scenario.keys import declaration
from adoption_sim.settings.sections import DECLARED

ACTIONS = [
    {"kind": "trial", "at": 2, "patients": 30, "cost": 5},
    {
        "kind": "detailing",
        "every": 3,
        "patients": 4,
        "claim": 0.8,
        "reach": 0.5,
        "target": "undecided",
    },
    {"kind": "samples", "until": 5, "trial_share": 0.6},
    {"kind": "incentive", "at": 3, "amount": 0.05},
    {"kind": "change", "at": 6, "set": {"treatment.effect": 0.4, "population.patients": 3}},
    {"kind": "guideline", "at": 4, "until": 5, "compliance": 0.5},
    {"kind": "registry", "delay": 1, "credibility": 0.2},
    {"kind": "feedback", "at": 2, "every": 2, "amount": 0.05},
    {"kind": "reminder", "at": 2, "prompt": 0.5},
]
BASE = {
    "periods": 8,
    "population.size": 17,
    "population.exposure": 0.2,
    "population.groups": [{"name": "a", "share": 0.4, "patients": 20}],
    "network": {"kind": "small_world", "degree": 4},
    "economics": {"value_per_success": 10},
    "policies": [{"name": "p", "actions": ACTIONS}],
}
VALUES = {
    "seed": [3, 4, 2**40],
    "treatment.effect": [0.3, 0.55, 0.9],
    "treatment.effect.sd": [0, 0.01, 0.2],
    "treatment.standard": [0.3, 0.5, 0.6],
    "treatment.adherence": [0, 0.5, 1],
    "population.prior_mean": [0.2, 0.5, 0.7],
    "population.heterogeneity": [0, 1e-9, 0.35],
    "population.prior_strength.sd": [0, 5, 50],
    "population.patients": [0, 5, 80],
    "population.groups.a.patients.sd": [0, 1, 15],
    "population.trial_share": [0, 0.3, 1],
    "population.exposure": [0, 0.25, 2],
    "decision.threshold": [0.2, 0.5, 0.6],
    "decision.confidence": [0.5, 0.7, 0.95],
    "decision.habit": [0, 0.3, 0.9],
    "policies.p.guideline.compliance": [0, 0.4, 1],
    "decision.inertia": [0, 0.02, 0.3],
    "decision.give_up": [0, 1, np.inf],
    "memory.lag": [0, 3, 9],
    "memory.half_life.own": [2, 7, np.inf],
    "network.weight": [0, 0.3, 1],
    "network.rewire": [0, 0.2, 1],
    "network.conformity": [-0.1, 0, 0.1],
    "network.degree": [2, 4, 6],
    "policies.p.trial.patients": [0, 10, 500],
    "policies.p.trial.at": [1, 2, 7],
    "policies.p.trial.cost": [0, 9, 70],
    "policies.p.detailing.claim": [0.1, 0.5, 0.9],
    "policies.p.detailing.cost_per_physician": [0, 1, 2],
    "policies.p.samples.trial_share": [0, 0.2, 0.9],
    "policies.p.incentive.amount": [-0.2, 0, 0.2],
    "policies.p.feedback.amount": [0, 0.1, 0.5],
    "policies.p.feedback.benchmark": [0, 0.5, 1],
    "policies.p.reminder.prompt": [0, 0.5, 1],
    "policies.p.change.set.treatment.effect": [0.1, 0.5, 0.9],
    "policies.p.change.set.population.patients": [0, 1, 9],
    "policies.p.registry.credibility": [0, 0.5, 1],
}
MONEY = {
    "economics.value_per_success": [0, 5, 50],
    "economics.discount_rate": [0, 0.03, 0.5],
    "economics.treatment_cost": [-1, 0, 2],
    "economics.budget": [0, 5, 50],
}


def some(values):
    keys = st.lists(st.sampled_from(sorted(values)), min_size=1, max_size=2, unique=True)
    return keys.map(lambda keys: {key: values[key] for key in keys})


def assert_cells_are_as_alone(scenario):
    swept = simulate(scenario, physicians=True)
    for values, cell in scenario.cells():
        alone = simulate(cell, physicians=True)
        for name in (
            "curves",
            "treatments",
            "summary",
            "runs",
            "comparison",
            "information",
            "groups",
            "physicians",
        ):
            table, expected = getattr(swept, name), getattr(alone, name)
            if expected.empty:
                continue
            rows = table[(table[list(values)] == pd.Series(values)).all(axis=1)]
            found = rows[expected.columns].reset_index(drop=True)
            pd.testing.assert_frame_equal(found, expected, check_exact=True, obj=f"{name} {values}")


@pytest.mark.parametrize("key", VALUES | MONEY)
def test_each_cell_of_any_setting_equals_its_scenario_run_alone(key):
    assert_cells_are_as_alone(small(BASE | {"sweep": {key: (VALUES | MONEY)[key]}}))


CHOICES = BASE | {
    "treatment.harm": HARM,
    "population.prior": {"alpha": {"low": 0, "high": 9}, "beta": 3},
    "rivals": [{"name": "B", "effect": 0.75, "trial_share": {"low": 0, "high": 0.5}, "harm": HARM}],
}
OF_CHOICES = {
    "treatment.delay": [0, 1, 20],
    "treatment.launch": [0, 3, 20],
    "treatment.standard": [0.3, 0.6],
    "treatment.harm.rate": [0, 0.1, 1],
    "treatment.harm.standard": [0, 0.1, 0.3],
    "treatment.harm.weight": [0, 1, 5],
    "treatment.harm.prior_mean": [0.01, 0.3],
    "treatment.harm.prior_strength.high": [3, 300],
    "population.prior.alpha.high": [1, 20],
    "population.prior.beta": [1, 20],
    "rivals.B.effect": [0.3, 0.9],
    "rivals.B.effect.sd": [0, 0.01, 0.2],
    "rivals.B.adherence": [0.3, 1],
    "rivals.B.threshold": [0, 0.7],
    "rivals.B.exposure": [0, 0.5],
    "rivals.B.trial_share.high": [0.1, 1],
    "rivals.B.treatment_cost": [0, 3],
    "rivals.B.harm.standard": [0, 0.3],
    "rivals.B.harm.delay": [0, 2],
}


@pytest.mark.parametrize("key", OF_CHOICES)
def test_so_does_each_cell_of_a_harm_a_delay_or_a_rival(key):
    assert_cells_are_as_alone(small(CHOICES | {"sweep": {key: OF_CHOICES[key]}}))


@settings(max_examples=15)
@given(some(VALUES | MONEY))
def test_so_does_each_cell_of_a_grid(sweep):
    assert_cells_are_as_alone(small(BASE | {"sweep": sweep}))


def test_so_do_cells_with_continuous_outcomes():
    sweep = {"treatment.outcome_sd": [5, 25], "population.prior_sd": [2, 9]}
    assert_cells_are_as_alone(small(BASE | CONTINUOUS | {"sweep": sweep}))


@settings(max_examples=25)
@given(some(VALUES))
def test_each_member_of_an_ensemble_runs_its_own_replicates(ensemble):
    base = small(BASE | {"replicates": 5, "economics": None})
    scenario = base.with_settings({"ensemble": ensemble})
    runs = simulate(scenario).runs
    assert [replicates for replicates, _ in scenario.members()] == [
        range(2),
        range(2, 4),
        range(4, 5),
    ]
    for replicates, member in scenario.members():
        alone = simulate(member).runs
        rows = alone["replicate"].isin(replicates)
        pd.testing.assert_frame_equal(runs[rows][alone.columns], alone[rows], check_exact=True)


def test_no_scenario_is_built_for_each_row(monkeypatch):
    built, check = [], Scenario._check
    monkeypatch.setattr(Scenario, "_check", lambda self: built.append(1) or check(self))
    sweep = {
        "population.prior_strength": range(1, 61),
        "treatment.effect": np.linspace(0.6, 0.8, 50),
    }
    assert (
        len(simulate(small({"replicates": 1, "population.size": 5}, sweep=sweep)).summary) == 3000
    )
    assert len(built) < 20


@given(
    st.lists(
        st.tuples(st.floats(-0.1, 1.1), st.floats(0, 0.6), st.sampled_from([1, 2.5])),
        min_size=1,
        max_size=9,
    )
)
def test_the_rows_that_are_skipped_are_those_that_fail_alone(rows):
    keys = ("population.prior_mean", "population.heterogeneity", "population.patients")
    design = Design(Scenario(), dict(zip(keys, np.transpose(rows), strict=True)), skipping=True)
    wrong = [not 0 < m < 1 or sd**2 >= m * (1 - m) * (1 - 2e-12) or n != 1 for m, sd, n in rows]
    assert sorted(design.skipped) == np.flatnonzero(wrong).tolist()
    assert design.extent.arms == wrong.count(False)


def test_a_wrong_row_is_named():
    sweep, ensemble = (
        {"population.prior_mean": [0.4, 0.02]},
        {"population.heterogeneity": [0.1, 0.2]},
    )
    message = r"SD of 0\.2 is impossible.*heterogeneity = 0\.2\.\).*prior_mean = 0\.02\.\)"
    with pytest.raises(InputError, match=message):
        Scenario(sweep=sweep, ensemble=ensemble)


def test_a_key_finds_its_declaration_however_it_is_spelt():
    scenario = small(BASE)
    whole = ["population.groups.a.patients", "policies.p.trial.patients", "policies.0.actions.0.at"]
    whole += ["policies.p.change.set.population.patients", "periods"]
    other = ["population.patients.mean", "policies.p.detailing.patients", "population.prior.alpha"]
    assert [declaration(scenario, key).bounds.whole for key in whole + other] == [True] * 5 + [
        False
    ] * 3
    assert declaration(Scenario(), "economics.budget") is DECLARED["economics.budget"]
    assert not any(
        declaration(scenario, key) for key in ("decision.rule", "policies.q.at", "memory")
    )


class Paid(Action):
    kind: str = "paid on a day"
    day: date = date(2020, 1, 1)

    def set_levers(self, cohort, reached):
        cohort.threshold[reached] -= self.cost_per_physician / 1000


def test_a_users_action_gets_plain_numbers_and_keeps_its_own_dates():
    key, action = "policies.p.0.cost_per_physician", Paid(day=date(2021, 1, 1))
    scenario = small(policies=[{"name": "p", "actions": [action]}], sweep={key: [10, 100]})
    physicians = simulate(scenario, physicians=True).physicians.query("policy == 'p'")
    np.testing.assert_allclose(physicians["threshold"], 0.55 - physicians[key] / 1000)


def test_a_swept_table_of_physicians_keeps_to_trying():
    tables = [{"size": 40, "prior_strength": strength} for strength in (5, 50)]
    trying = {"population.trial_share": 0.2}
    whole = simulate(small(trying).with_settings({"sweep.population": tables})).summary
    one_key = simulate(small(trying, sweep={"population.prior_strength": [5, 50]})).summary
    assert whole["successes"].equals(one_key["successes"])


def test_vast_seeds_keep_their_labels():
    seeds = [2**63 + 1, 2**63, 1]
    assert simulate(small(sweep={"seed": seeds})).summary["seed"].tolist() == seeds


def test_a_sweep_of_calendars_opens_again_and_can_be_pickled(tmp_path):
    calendars = [{"start": date(2020, 1, 1), "step": step} for step in ("month", "year")]
    scenario = small(economics={"value_per_success": 1}, sweep={"calendar": calendars})
    result = simulate(scenario, out=tmp_path, figures=False)
    assert pickle.loads(pickle.dumps(Result.load(tmp_path))).summary.equals(result.summary)
