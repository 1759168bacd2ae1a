from operator import attrgetter

import mesa
import pandas as pd
import pytest
from hypothesis import given, settings
from support import scenarios, small

from adoption_sim import AdoptionModel, Physician

pytestmark = pytest.mark.filterwarnings("ignore::adoption_sim.errors.ScenarioWarning")
REPORTS = {name: attrgetter(name) for name in ("alpha", "beta", "belief_mean", "adopted", "using")}


def assert_collects_as_mesa_does(model, reporters=REPORTS, meddle=lambda model: None):
    plain = mesa.DataCollector(agent_reporters=reporters)
    for _ in range(model.settings.periods):
        meddle(model)
        model.datacollector.collect(model)
        plain.collect(model)
        model.step()
    ours = model.datacollector.get_agent_vars_dataframe().iloc[: -len(model.agents)]
    pd.testing.assert_frame_equal(ours, plain.get_agent_vars_dataframe(), check_exact=True)
    first, theirs = model.datacollector._agent_records[0][0], plain._agent_records[0][0]
    assert [*map(type, first)] == [*map(type, theirs)]


def convince_one_and_shuffle(model):
    model.physicians[model.period % 7].convinced = True
    model.agents.shuffle(inplace=True)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(scenarios())
def test_rows_are_those_of_asking_each_agent(scenario):
    model = AdoptionModel(scenario, policy="act")
    assert isinstance(model.datacollector, mesa.DataCollector)
    assert_collects_as_mesa_does(model, meddle=convince_one_and_shuffle)


def test_nobody_is_reported_to_adopt_before_the_launch():
    model = AdoptionModel(small({"treatment.launch": 4}))
    assert_collects_as_mesa_does(model, meddle=convince_one_and_shuffle)


def test_reporters_can_be_added_replaced_and_removed():
    model = AdoptionModel(small())
    own = {"beta": lambda agent: -agent.index, "seen": "seen"}
    for name, reporter in own.items():
        model.datacollector._new_agent_reporter(name, reporter)
    del model.datacollector.agent_reporters["alpha"]
    assert_collects_as_mesa_does(model, {n: r for n, r in (REPORTS | own).items() if n != "alpha"})


@pytest.mark.parametrize("name", [*REPORTS, "convinced"])
def test_a_subclass_with_its_own_property_is_asked(name):
    contrary = type("Contrary", (Physician,), {name: property(lambda self: self.index % 2 == 0)})
    model = AdoptionModel(small(), agent=lambda m, i: (contrary if i > 4 else Physician)(m, i))
    assert_collects_as_mesa_does(model)


def test_agents_who_are_not_physicians_are_asked():
    model = AdoptionModel(small())
    vars(mesa.Agent(model)).update(dict.fromkeys(REPORTS, 0.5))
    assert_collects_as_mesa_does(model)
