import copy
import gc
import inspect
import weakref

import mesa
import numpy as np
import pandas as pd
import pytest
from support import OneByOne, assert_same, small

from adoption_sim import AdoptionModel, InputError, Physician, simulate

CERTAIN = {
    "size": 2,
    "prior": {"alpha": 1, "beta": 1},
    "effect": 1.0,
    "patients": 1,
    "trial_share": 1,
    "periods": 3,
}
MEANS = pytest.approx([1 / 2, 2 / 3, 3 / 4, 4 / 5])


def test_the_collector_has_every_period_from_0_to_the_last():
    model = AdoptionModel(**CERTAIN)
    model.run_model()
    model.step()  # past the end, which must add nothing
    assert model.datacollector.get_model_vars_dataframe()["belief_mean"].tolist() == MEANS
    agent = model.datacollector.get_agent_vars_dataframe().xs(1, level="AgentID")
    assert agent["belief_mean"].tolist() == MEANS
    assert agent[["alpha", "beta"]].to_numpy().tolist() == [[1, 1], [2, 1], [3, 1], [4, 1]]
    assert agent["adopted"].tolist() == [False, False, True, True]


def test_batch_run_keeps_the_last_row():
    parameters = CERTAIN | {"prior": [CERTAIN["prior"]], "collect_agents": False}
    every, last = (
        pd.DataFrame(
            mesa.batch_run(
                AdoptionModel, parameters, data_collection_period=period, display_progress=False
            )
        )
        for period in (1, -1)
    )
    assert every["belief_mean"].tolist() == MEANS
    assert last["period"].tolist() == [3]


def test_batch_run_gives_different_histories_and_the_same_for_the_same_seeds():
    def beliefs(parameters, **options):
        parameters = parameters | {"size": 30, "periods": 4, "collect_agents": False}
        rows = mesa.batch_run(AdoptionModel, parameters, display_progress=False, **options)
        return [row["belief_mean"] for row in rows]

    takes_rng = "rng" in inspect.signature(mesa.batch_run).parameters
    assert len(set(beliefs({}, **({"rng": [None] * 5} if takes_rng else {"iterations": 5})))) == 5
    assert len(set(beliefs({"seed": range(5)}))) == 5
    assert beliefs({"seed": range(5)}) == beliefs({"seed": range(5)})


def test_the_model_is_real_mesa_and_equals_replicate_0():
    scenario = small({"replicates": 1}, network={"kind": "small_world"})
    model = AdoptionModel(scenario)
    model.run_model()
    assert isinstance(model, mesa.Model)
    assert [agent.unique_id for agent in model.agents if isinstance(agent, mesa.Agent)] == [
        *range(1, 41)
    ]
    collected, result = (
        model.datacollector.get_model_vars_dataframe(),
        simulate(scenario, physicians=True),
    )
    pd.testing.assert_frame_equal(
        collected, result.curves[collected.columns], check_exact=True, check_dtype=False
    )
    assert model.agents.get("belief_mean") == result.physicians["belief_mean"].tolist()
    assert [a.posterior.mean for a in model.agents] == pytest.approx(
        [a.alpha / (a.alpha + a.beta) for a in model.agents]
    )


def test_flat_keywords_change_the_scenario():
    settings = AdoptionModel(
        small(), prior_strength=5, rule="mean", network="ring", degree=4, rng=7
    ).settings
    changes = {"population.prior_strength": 5, "decision.rule": "mean", "network.kind": "ring"}
    assert settings == small(changes | {"network.degree": 4, "seed": 7})
    with pytest.raises(InputError, match="Did you mean prior_strength"):
        AdoptionModel(prior_strenght=5)


def test_an_override_of_decide_runs_and_can_hold_adoption_back():
    class Cautious(Physician):
        def decide(self):
            super().decide()
            self.using = self.using and self.count >= 3

    scenario = AdoptionModel(**CERTAIN).settings.with_settings({"replicates": 1})
    assert simulate(scenario).curves["adopted"].tolist() == [0, 0, 1, 1]
    assert simulate(scenario, agent=Cautious).curves["adopted"].tolist() == [0, 0, 0, 1]


def test_overrides_of_treat_learn_and_step_run():
    class Eager(Physician):
        def treat(self):
            self.give(self.patients)

    class Deaf(Physician):
        def learn(self):
            pass

    class Gloomy(Physician):
        def step(self):
            self.beta += 1

    scenario = small({"decision.give_up": np.inf})
    everyone = simulate(scenario.with_settings({"population.trial_share": 1}))
    assert_same(simulate(scenario, agent=Eager), everyone, ["curves", "runs"])
    assert simulate(scenario, agent=Deaf).curves["belief_mean"].nunique() == 1
    certain = AdoptionModel(**CERTAIN).settings.with_settings({"replicates": 1})
    assert simulate(certain, agent=Gloomy).curves["belief_mean"].tolist() == [0.5] * 4


def test_the_order_in_which_agents_act_changes_nothing():
    class Shuffled(AdoptionModel):
        def step(self):
            self.physicians = self.random.sample(self.physicians, len(self.physicians))
            super().step()

    scenario = small(network={"kind": "scale_free", "degree": 4, "conformity": 0.1})
    assert_same(simulate(scenario, agent=OneByOne, model=Shuffled), simulate(scenario))


def test_a_lever_set_by_an_agent_outlasts_actions():
    class Demanding(Physician):
        def __init__(self, model, index):
            super().__init__(model, index)
            self.threshold = 0.6

    events = [{"kind": "incentive", "at": 2, "until": 4, "amount": 0.1}]
    expected = simulate(small({"decision.threshold": 0.6}, events=events))
    assert_same(simulate(small(events=events), agent=Demanding), expected)


def test_a_verdict_that_is_only_returned_is_not_silently_dropped():
    class Returning(Physician):
        def decide(self):
            return True

    with pytest.raises(TypeError, match=r"Returning\.decide returned"):
        AdoptionModel(small(), agent=Returning)


def test_a_method_replaced_on_one_agent_runs():
    model = AdoptionModel(**CERTAIN)
    model.physicians[1].learn = lambda: None
    model.run_model()
    assert model.agents.get("belief_mean") == [0.8, 0.5]


def test_a_copy_of_a_model_goes_on_by_itself():
    events = [{"kind": "change", "at": 3, "set": {"treatment.standard": 0.8}}]
    model = AdoptionModel(small(network={"kind": "ring"}, events=events))
    model.step()
    twin, before = copy.deepcopy(model), model.agents.get("alpha")
    twin.run_model()
    assert model.agents.get("alpha") == before
    model.run_model()
    assert model.agents.get("alpha") == twin.agents.get("alpha") != before


def test_a_model_is_freed():
    model = weakref.ref(AdoptionModel(small()))
    gc.collect()
    assert model() is None


def test_a_physician_who_retires_is_counted_for_the_patients_seen():
    class Retiring(Physician):
        def step(self):
            if self.model.period == 2:
                self.patients = 0

    certain = {"population.trial_share": 1, "decision.give_up": float("inf"), "periods": 4}
    result = simulate(small(certain), agent=Retiring)
    assert result.curves["treated_share"].tolist() == [0, 1, 1, 0, 0]
    assert result.summary["successes"].item() == pytest.approx(40 * 10 * 2 * 0.7)


def test_writing_a_lever_neither_keeps_nor_undoes_an_action():
    class Idle(Physician):
        def step(self):
            self.threshold, self.own_trial_share = self.threshold, self.own_trial_share

    events = [
        {"kind": "incentive", "at": 2, "until": 4, "amount": 0.2},
        {"kind": "samples", "at": 2, "until": 4, "trial_share": 0.9},
    ]
    assert_same(simulate(small(events=events), agent=Idle), simulate(small(events=events)))
    model = AdoptionModel(small(events=events))
    model.step(), model.step()
    first = model.physicians[0]
    with pytest.raises(ValueError, match="own_threshold"):
        first.threshold += 0.1
    first.own_threshold += 0.1
    course = [model.step() or first.threshold for _ in range(3)]
    assert course == pytest.approx([0.45, 0.45, 0.65])


def test_a_new_prior_reaches_both_of_the_mixed_beliefs():
    model = AdoptionModel(size=1, heterogeneity=0, trial_share=0, familiarity=[[1, 0.6], [9, 1]])
    model.physicians[0].prior_mean = 0.9
    model.step()
    assert model.using == 1
    with pytest.raises(ValueError, match="from 0 to 1"):
        model.physicians[0].prior_mean = 70
