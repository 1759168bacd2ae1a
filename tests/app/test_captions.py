"""What the dashboard says, against the numbers that it says it of."""

import re

import numpy as np
import pytest

from adoption_sim import Scenario
from adoption_sim.app import captions, physician
from adoption_sim.app.state import DashboardState
from adoption_sim.app.view import Moment

CLOSE = {
    "periods": 15,
    "treatment.effect": 0.6,
    "population": {"size": 120, "prior_mean": 0.55, "heterogeneity": 0.02, "exposure": 1},
}


def state_of(changes):
    return DashboardState(Scenario().with_settings(CLOSE).with_settings(changes))


@pytest.mark.parametrize(
    "decision",
    [{}, {"inertia": 0.2}, {"confidence": 0.998}, {"rule": "mean", "inertia": 0.01}],
    ids=str,
)
def test_the_numbers_as_shown_give_the_physicians_verdict(decision):
    view = state_of({"decision": decision, "population.patients": 40}).view
    close_calls = 0
    for period, picked in np.ndindex(view.run.benefits[0].using.shape):
        text = physician.caption(Moment(view, period, picked))
        found = re.search(
            r"(?:Mean |\. [<>]?)([\d.]+)(?:% sure[^;]+)?; needs over ([\d.]*\d)", text
        )
        has, needs = map(float, found.groups())
        convinced = text.startswith("Convinced") and "no longer" not in text
        assert (has > needs) == convinced == view.run.benefits[0].using[period, picked], text
        close_calls += abs(has - needs) < needs / 200
    assert close_calls


def test_one_who_has_given_up_trying_is_said_to_have_and_treats_nobody():
    changes = {"population": {"size": 40, "trial_share": 1}, "treatment.effect": 0.45}
    view = state_of(changes).view
    said = np.array(
        [
            ["given up trying" in physician.caption(Moment(view, t, i)) for i in range(40)]
            for t in range(15)
        ]
    )
    assert (said == (np.diff(view.run.benefits[0].history["count"], axis=0) == 0)).all()
    assert said.any() and not said.all()


def test_one_who_has_stopped_is_said_to_have():
    view = state_of({"population.prior_mean": 0.8, "treatment.effect": 0.2}).view
    text = physician.caption(Moment(view, 15, 0))
    assert text.startswith("Convinced in period 0 (●), but no longer. Has given up using it.")


def test_a_period_has_one_of_the_users_trials_and_its_size_and_source_are_told():
    state = state_of({"events": [{"kind": "trial", "at": 1, "patients": 8, "successes": 2}]})
    state.publish(50)
    state.publish(2000, 0.3)
    assert captions.trials(state.view.run, 1) == (
        "A trial of 8 patients in period 1 was dictated to find 0.25. "
        "A trial of 2,000 patients in period 1 was dictated to find 0.3."
    )
    state.go_to(1)
    state.publish(50)
    run = state.view.run
    assert captions.trials(run, 1).endswith("A trial of 50 patients reports in period 2.")
    assert re.fullmatch(
        r"A trial of 50 patients in period 2 found 0\.\d+\.", captions.trials(run, 2)
    )


def test_a_refusal_names_the_slider_and_changes_nothing():
    state = state_of({"population.heterogeneity": 0.3})
    state.publish(50)
    view = state.view
    state.move("population.heterogeneity", 0.5)
    assert state.problem.startswith("Heterogeneity cannot go to 0.5. An SD of 0.5 is impossible")
    state.move("population.prior_mean", 0.01)
    assert state.problem.startswith("Prior mean cannot go to 0.01. Heterogeneity: an SD of 0.3")
    assert state.view is view
    state.withdraw()
    assert not state.problem and not state.view.run.trials


def test_only_a_whole_id_finds_a_physician():
    state = state_of({})
    state.find("12")
    state.find("121")
    assert (state.picked, state.problem) == (11, "No physician has the id “121”.")


def test_the_footer_asks_for_no_replicates_and_names_a_cell_only_when_one_is_on_show():
    uncertain = {"treatment.effect": {"mean": 0.6, "sd": 0.1}, "economics.value_per_success": 9}
    state = state_of(uncertain | {"replicates": 2, "sweep": {"population.prior_strength": [5, 9]}})
    text = captions.what_is_shown(state.source, state.view)
    assert "replicates" not in text and "One cell" in text
    state.move("population.prior_strength", 7)
    assert "One cell" not in captions.what_is_shown(state.source, state.view)
