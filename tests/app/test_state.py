"""What the dashboard computes, with no browser."""

import io
import itertools
import json
import re
import zipfile
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from adoption_sim import AdoptionModel, Scenario, simulate
from adoption_sim.app import captions, charts, physician
from adoption_sim.app.network import MOST_TIES, layout_of
from adoption_sim.app.sliders import sliders
from adoption_sim.app.state import DashboardState
from adoption_sim.app.view import Moment
from adoption_sim.errors import InputError
from adoption_sim.scenario.record import listing

SMALL = Scenario(periods=12, replicates=3, population={"size": 60})
CONTINUOUS = {
    "treatment": {"outcome": "continuous", "effect": -3, "standard": -10, "outcome_sd": 25},
    "population": {"size": 60, "prior_mean": -12.345, "heterogeneity": 4.321, "prior_sd": 6.7},
}
GROUPS = [{"name": "a", "share": 0.25, "prior_strength": 3}, {"name": "b", "share": 0.75}]
DATED = {
    "calendar": {"start": "2018-01-01"},
    "decision.habit": 0.7,
    "events": [{"kind": "guideline", "at": "2018-02-01", "until": "2018-04-01"}],
}
KINDS = {
    "plain": {},
    "continuous": CONTINUOUS,
    "beta prior": {"population": {"size": 9, "prior": {"alpha": 1.5, "beta": 20}}},
    "spreads": {
        "population.prior_strength": {"mean": 12.345, "sd": 4},
        "decision.threshold": {"mean": 0.55, "sd": 0.05},
        "treatment.effect": {"mean": 0.6543, "sd": 0.05},
    },
    "groups": {"population.groups": GROUPS, "network": {"kind": "practices", "degree": 6}},
    "memory": {"memory": {"half_life": {"own": 4}, "lag": 3, "familiarity": [[0, 0.5], [40, 1]]}},
    "ensemble": {"ensemble": {"population.prior_mean": [0.31, 0.52]}},
    "hubs": {"network.kind": "scale_free", "events": [{"kind": "registry", "at": 2, "delay": 2}]},
    "complete": {"network.kind": "complete", "network.conformity": 0.1},
    "dense": {"population.size": 300, "network": {"kind": "small_world", "degree": 200}},
    "large": {"population.size": 20_000, "network.kind": "ring"},
    "dates and habit": DATED,
    "alone": {"population.size": 1, "population.heterogeneity": 0},
}


def first_sliders(view):
    return sliders(view, view.run.benefits[0])


def downloaded(state, folder):
    if state.download_name.endswith(".zip"):
        zipfile.ZipFile(io.BytesIO(state.download())).extractall(folder)
    else:
        (folder / "scenario.toml").write_bytes(state.download())
    return Scenario.load(folder / "scenario.toml")


def assert_same_curves(recording, scenario):
    curves = simulate(scenario).curves
    curves = curves[curves.policy == [*scenario.arms][-1]]
    assert recording.benefits[0].using_share.tolist() == curves.using.tolist()
    assert recording.benefits[0].adopted_share.tolist() == curves.adopted.tolist()
    np.testing.assert_allclose(
        recording.benefits[0].beliefs.mean(1, float), curves.belief_mean, rtol=1e-6
    )


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_scenario_is_drawn_and_its_download_gives_the_same_curve(kind, tmp_path):
    state = DashboardState(SMALL.with_settings(KINDS[kind]))
    slider = first_sliders(state.view)[0]
    state.move(slider.key, slider.stops[len(slider.stops) // 2])
    before = state.view.run.scenario
    state.go_to(4)
    state.publish(50)
    view, picked = state.view, state.picked
    assert not state.problem
    assert_same_curves(view.run, downloaded(state, tmp_path))
    assert_same_curves(view.without, before)
    assert (view.run.benefits[0].beliefs[:5] == view.without.benefits[0].beliefs[:5]).all()
    assert (view.run.benefits[0].beliefs[5] != view.without.benefits[0].beliefs[5]).any()

    drawn = layout_of(view.run)
    assert len(np.unique(drawn.places, axis=0)) == len(view.run.followed)
    assert drawn.places.min() >= 0 and drawn.places.max() <= 1 and len(drawn.ties) <= MOST_TIES
    for period in (0, 12):
        dots = charts.network(now := Moment(view, period, picked), drawn)
        spread = charts.beliefs(now)
        others = [charts.adoption(now), charts.physician(now)]
        json.dumps([dots, spread, *others], allow_nan=False)
        assert sum(len(series["data"]) for series in dots["series"][:3]) == len(drawn.places)
        everyone, users = (sum(y for _, y in s["data"]) / 2 for s in spread["series"][:2])
        assert (everyone, users) == pytest.approx(
            (100, 100 * view.run.benefits[0].using_share[period])
        )
        assert "nan" not in physician.caption(now)


@pytest.mark.parametrize("kind", ["plain", "continuous", "beta prior", "spreads", "ensemble"])
def test_a_slider_changes_its_own_setting_and_no_other(kind):
    source = SMALL.with_settings(KINDS[kind])
    state = DashboardState(source)
    assert state.view.run.scenario == source.first().with_settings({"replicates": 1})
    stated = [slider.stated for slider in first_sliders(state.view)]
    for place, slider in enumerate(first_sliders(state.view)):
        state.move(slider.key, stop := slider.stops[slider.stops.index(slider.stated) + 1])
        moved = [
            slider.stated for slider in first_sliders(DashboardState(state.view.run.scenario).view)
        ]
        assert moved == [*stated[:place], stop, *stated[place + 1 :]]
        if kind != "beta prior":  # which is restated as a mean and a strength
            assert len({*listing(state.view.run.scenario)} - {*listing(state.view.base)}) == 1
        state.move(slider.key, None)
        assert state.view.run.scenario == state.view.base


@pytest.mark.parametrize("kind", ["plain", "continuous", "spreads", "memory", "dates and habit"])
def test_sliders_at_and_next_to_their_ends_give_readable_charts_or_a_plain_refusal(kind):
    state = DashboardState(SMALL.with_settings(KINDS[kind]))
    refused = 0
    for slider in first_sliders(state.view):
        for stop in {*slider.stops[:3], *slider.stops[-3:], slider.stops[len(slider.stops) // 2]}:
            state.choose(moved={})
            state.move(slider.key, stop, slider.label)
            if state.problem:
                assert state.problem.startswith(f"{slider.label} cannot go to {stop}. ")
                assert "population." not in state.problem and not state.view.choices.moved
                refused += 1
            else:
                assert_readable(state)
    assert refused < 10


def test_a_physician_who_is_certain_of_0_or_1_is_drawn():
    state = DashboardState(SMALL.with_settings({"population.heterogeneity": 0.489}))
    assert (
        state.view.run.benefits[0].prior_means.max() == 1
        and state.view.run.benefits[0].prior_means.min() < 1e-100
    )
    assert_readable(state)


def assert_readable(state):
    view = state.view
    for period, rank in itertools.product((0, 12), (0, 0.5, 1)):
        picked = state.ranked(rank)
        chart = charts.physician(now := Moment(view, period, picked))
        others = [charts.adoption(now), charts.beliefs(now)]
        json.dumps([chart, *others], allow_nan=False)
        assert not re.search(r"\b(nan|inf)\b", physician.caption(now))
        density, effects = np.transpose(chart["series"][-1]["data"])
        assert 0.4 < density.max() / chart["xAxis"][1]["max"] < 1
        assert 0.89 < density.sum() * (effects[1] - effects[0]) < 1 + 1e-9


def test_a_slider_is_idle_exactly_when_it_would_change_nothing(study):
    own = [group | {"heterogeneity": 0.05} for group in GROUPS]
    change = {"kind": "change", "set": {"treatment.effect": 0.6}}
    idle, notes = [], []
    for source in (
        Scenario.load(study),
        SMALL.with_settings({"population.groups": own, "events": [change]}),
        SMALL.with_settings({"events": [change | {"at": 6}]}),
    ):
        state = DashboardState(source)
        beliefs = state.view.run.benefits[0].beliefs
        for slider in first_sliders(state.view):
            state.choose(moved={slider.key: slider.stops[3]})
            assert not state.problem
            assert slider.idle == (state.view.run.benefits[0].beliefs == beliefs).all()
            idle.append(slider.idle)
            notes.append(slider.note)
    assert sum(idle) == 4
    assert notes[0] == "For 30 physicians; the rest are set by the population file."
    assert notes[4] == "For 45 physicians; the rest are set by their groups."
    assert notes[-1] == "An event in the file replaces it in period 6."


def test_a_policy_in_a_cell_has_the_luck_that_a_run_gives_it(study, tmp_path):
    source = Scenario.load(study, {"replicates": 1})
    state, policy = DashboardState(source), source.policies[0].name
    state.move("population.trial_share", 0.9)
    state.choose_swept("population.trial_share", 0.3)
    state.choose(policy=policy)
    curves = simulate(source).curves
    own = curves[(curves.policy == policy) & (curves["population.trial_share"] == 0.3)]
    assert state.view.run.benefits[0].using_share.tolist() == own.using.tolist()
    np.testing.assert_allclose(
        state.view.run.benefits[0].beliefs.mean(1, float), own.belief_mean, rtol=1e-6
    )
    state.go_to(2)
    state.publish(500)  # on the same date as the policy's
    assert state.view.run.trials[3][1:] == state.view.without.trials[3]
    (tmp_path / "elsewhere").mkdir()
    assert_same_curves(state.view.run, downloaded(state, tmp_path / "elsewhere"))


def test_dates_are_shown_and_habit_is_not_taken_for_a_guideline_or_for_stopping(tmp_path):
    trial = {"name": "a", "actions": [{"kind": "trial", "at": "2018-06-01", "patients": 900}]}
    state = DashboardState(SMALL.with_settings(DATED | {"policies": [trial]}))
    state.choose(policy="a")
    view, run = state.view, state.view.run
    assert_same_curves(run, downloaded(state, tmp_path))
    assert captions.adoption(Moment(view, 3)).startswith("March 2018: ")
    assert captions.trials(run, 3) == "A trial of 900 patients reports in June 2018."
    x, _ = charts.adoption(Moment(view, 3))["series"][1]["data"][-1]
    assert x == 1000 * datetime(2018, 3, 1, tzinfo=UTC).timestamp()

    lingering = np.flatnonzero(run.benefits[0].using[5] & (run.benefits[0].adopted_at > 5))[0]
    assert physician.caption(Moment(view, 5, lingering)).startswith(
        "Not convinced. Using it out of habit."
    )
    slow = np.flatnonzero(
        ~run.benefits[0].using[:7].any(axis=0) & (run.benefits[0].adopted_at <= 6)
    )[0]
    assert "Habit keeps them from using it." in physician.caption(Moment(view, 6, slow))
    dots = charts.network(Moment(view, 6), layout_of(run))["series"]
    who = {series["name"]: {dot[2] for dot in series["data"]} for series in dots}
    assert slow in who["waiting"] and who["using"] == set(np.flatnonzero(run.benefits[0].using[6]))


def test_sliders_have_their_settings_labels_and_bounds():
    view = DashboardState(SMALL.with_settings(CONTINUOUS)).view
    found = {slider.label: slider.stops for slider in first_sliders(view)}
    spread = "Heterogeneity (SD of prior means)"
    assert [*found] == ["Prior SD", spread, "Prior mean", "True effect"]
    assert found["Prior SD"][0] > 0 == found[spread][0]


def test_a_physician_who_hears_only_the_trial_holds_the_conjugate_posterior():
    prior = {"size": 3, "prior": {"alpha": 4, "beta": 16}, "trial_share": 0}
    state = DashboardState(SMALL.with_settings({"population": prior}))
    state.publish(100)
    successes = 100 * state.view.run.trials[1][0].result
    exact = stats.beta(4 + successes, 116 - successes)
    series = {s["name"]: s["data"] for s in charts.physician(Moment(state.view, 1))["series"]}
    assert series["belief"][1][1] == pytest.approx(exact.mean())
    assert [y for x, y in series["band"] if x == 1] == pytest.approx(exact.ppf([0.95, 0.05]))
    density, effects = np.transpose(series["posterior"])
    assert density == pytest.approx(exact.pdf(effects), abs=0.02)
    assert f"{exact.sf(0.55):.0%} sure it beats 0.55" in physician.caption(Moment(state.view, 1))


def test_the_ties_and_ids_that_are_drawn_are_the_models(study):
    run = DashboardState(Scenario.load(study)).view.run
    model = AdoptionModel(run.scenario)
    ties = {(p.index, c.index) for p in model.physicians for c in p.colleagues if p.index < c.index}
    assert {*map(tuple, layout_of(run).ties.tolist())} == ties and ties
    assert run.ids == model.ids


ACTS = st.one_of(
    st.tuples(st.just("move"), st.just("population.heterogeneity"), st.sampled_from([0.2, 0.5])),
    st.tuples(st.just("move"), st.just("population.prior_mean"), st.sampled_from([0.01, 0.3])),
    st.tuples(st.just("go_to"), st.integers(0, 14)),
    st.tuples(st.just("publish"), st.just(30), st.sampled_from([None, 0.2])),
    st.tuples(st.sampled_from(["step", "withdraw", "restart"])),
)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.lists(ACTS, max_size=10))
def test_whatever_is_done_the_view_is_of_its_choices(acts):
    state = DashboardState(SMALL)
    for name, *arguments in acts:
        getattr(state, name)(*arguments)
    view = state.view
    untried = SMALL.with_settings({"replicates": 1, **view.choices.moved})
    assert view.run.scenario == untried.with_settings({"events": view.choices.trials})
    assert (view.without or view.run).scenario == untried


@pytest.mark.parametrize("key", ["periods", "population.size"])
def test_a_run_too_large_to_keep_is_refused(key):
    with pytest.raises(InputError, match=f"{key}: .*limit"):
        DashboardState(SMALL.with_settings({key: 5_000 if key == "periods" else 50_000_000}))


def test_uncertain_settings_are_at_their_means():
    uncertainty = {"population.prior_mean": {"low": 0.3, "high": 0.5}}
    state = DashboardState(SMALL.with_settings({"uncertainty": uncertainty}))
    assert state.view.run.scenario.population.prior_mean == 0.4
    assert "at their means" in captions.what_is_shown(state.source, state.view)


@pytest.mark.parametrize(("kind", "dose"), [("feedback", "amount"), ("reminder", "prompt")])
def test_an_uplift_is_solved_once_at_the_files_own_settings(kind, dose, monkeypatch):
    action = {"kind": kind, "at": 1} | ({"benchmark": 1} if kind == "feedback" else {})
    policies = [
        {"name": name, "actions": [action | {"uplift": {"points": points, "after": 5}}]}
        for name, points in (("mild", 2), ("hopeless", 100))
    ]
    changes = {"decision.habit": 0.9, "population.exposure": 1, "policies": policies}
    source = SMALL.with_settings(changes | {"sweep": {"population.prior_strength": [5, 50]}})
    state = DashboardState(source)
    state.choose(policy="hopeless")
    assert f"{kind}.uplift" in state.problem and "The most that this action can do" in state.problem
    state.choose(policy="mild")
    runs = simulate(source.with_settings({"policies": policies[:1]})).runs
    solved = runs[f"policies.mild.{kind}.{dose}"].max()
    monkeypatch.setattr("adoption_sim.app.view.solved_here", None)
    state.move("population.prior_mean", 0.2)
    assert not state.problem and solved > 0
    assert state.view.run.scenario.policies[0].actions[0].strength == pytest.approx(solved)
    assert "doses give its uplifts" in captions.what_is_shown(state.source, state.view)
