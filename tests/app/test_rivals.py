"""The dashboard with rivals, harms and late outcomes, against Mesa's agents and `simulate`."""

import json

import numpy as np
import pytest

from adoption_sim import AdoptionModel, InputError, Scenario, simulate
from adoption_sim.app import captions, charts, physician
from adoption_sim.app.network import layout_of
from adoption_sim.app.sliders import sliders
from adoption_sim.app.state import DashboardState
from adoption_sim.app.view import Moment
from adoption_sim.settings import limits

OLD, NEW = "Oldamab", "Novex 2.5 mg"
HARM = {"rate": 0.04, "standard": 0.01, "weight": 3, "delay": 2, "prior_strength": 50}
MARKET = Scenario(
    periods=14,
    replicates=1,
    treatment={"name": OLD, "effect": 0.72, "delay": 1, "harm": HARM},
    rivals=[
        {"name": NEW, "effect": 0.7, "launch": 4, "prior_mean": 0.6, "harm": HARM | {"rate": 0}}
    ],
    population={"size": 40, "prior_mean": 0.6, "exposure": 0.5},
    network={"kind": "wheel"},
)
RIVAL, FIRSTS_HARM, RIVALS_HARM = 1, 2, 3


def series(option):
    return {part["name"]: part["data"] for part in option["series"]}


def test_as_many_treatments_as_are_allowed_each_have_their_own_colour():
    rivals = [{"name": f"Rival {n}", "effect": 0.6} for n in range(limits.TREATMENTS - 1)]
    scenario = Scenario(periods=2, population={"size": 10}, rivals=rivals)
    lines = charts.adoption(DashboardState(scenario).moment())["series"]
    assert len({line["color"] for line in lines}) == limits.TREATMENTS


@pytest.mark.parametrize("habit", [0, 0.6])
def test_each_physician_is_shown_as_mesa_has_them(habit):
    view = DashboardState(MARKET.with_settings({"decision.habit": habit})).view
    model, layout, reasons = AdoptionModel(view.run.scenario), layout_of(view.run), ""
    for period in range(15):
        dots = series(charts.network(Moment(view, period), layout))
        for agent in model.physicians:
            now = Moment(view, period, agent.index)
            assert physician.title(now).endswith(f" uses {agent.treatment or 'standard care'}")
            kind = {OLD: "using 0", NEW: "using 1", None: "waiting"}[agent.treatment]
            assert agent.index in [dot[2] for dot in dots[kind]]
            for name, text in zip((OLD, NEW), physician.beliefs(now), strict=True):
                shown = [float(part) for part in text.split(": success ")[1].split(", harm ")]
                held = agent.beliefs[name].mean, agent.harm_beliefs[name].mean
                assert shown == pytest.approx(held, rel=0.006)
            reasons += physician.caption(now)
        model.step()
    assert f"Prefers {NEW}." in reasons and ("Habit keeps them" in reasons) == bool(habit)
    chart = series(charts.physician(Moment(view, 14, 7, RIVALS_HARM)))
    band = [y for x, y in chart["band"] if x == 14]
    assert band[::-1] == pytest.approx(model.physicians[7].harm_beliefs[NEW].interval(0.9))


def test_a_trial_is_of_the_topic_and_the_download_gives_every_share(tmp_path):
    state = DashboardState(MARKET)
    state.go_to(6)
    state.publish(20)
    state.turn_to(RIVALS_HARM)
    state.publish(2000, 0.2)
    state.go_to(14)
    now = state.moment()
    assert captions.trials(now.run, 14).endswith(
        f"A trial of 2,000 patients (harm of {NEW}) in period 7 was dictated to find 0.2."
    )
    assert captions.adoption(now).startswith(f"Period 14: 0% use {NEW}, against ")
    assert now.without.using_share[-1] > 0.5
    assert captions.timing(now) == "Launch: period 4. A patient's outcome is seen after 2 periods."
    (path := tmp_path / "scenario.toml").write_bytes(state.download())
    table, shown = simulate(Scenario.load(path)).treatments, series(charts.adoption(now))
    for name, line in ((OLD, "using 0"), (NEW, "using")):
        assert [y for _, y in shown[line]] == [*100 * table[table.treatment == name].using]
    assert "Not launched until period 4." in physician.caption(Moment(now.view, 3, 0, RIVAL))


@pytest.mark.parametrize("topic", [RIVAL, FIRSTS_HARM, RIVALS_HARM])
def test_a_topics_sliders_move_it_alone_and_can_go_to_their_ends(topic):
    state = DashboardState(MARKET)
    state.turn_to(topic)
    start, idle = state.view, []
    for slider in sliders(start, state.moment().about):
        idle += [slider.note] if slider.idle else []
        for stop in {*slider.stops[:2], *slider.stops[-2:]} - {slider.stated}:
            state.choose(moved={})
            state.move(slider.key, stop, slider.label)
            if state.problem:
                assert f"to {stop}. Heterogeneity ({NEW}): an SD of 0.1" in state.problem
                continue
            for place, (was, new) in enumerate(
                zip(start.run.estimands, state.view.run.estimands, strict=True)
            ):
                same = all(
                    np.array_equal(getattr(was, n), getattr(new, n))
                    for n in ("prior_means", "prior_strengths", "effect")
                )
                assert same == (place != topic or slider.key.endswith("weight"))
                for period in (0, 14):
                    now = Moment(state.view, period, 0, place)
                    json.dumps([charts.physician(now), charts.beliefs(now)], allow_nan=False)
    assert idle == ([f"As for {OLD}."] * 2 if topic == RIVAL else [])


def test_settings_that_are_drawn_evenly_have_no_slider():
    evenly = {"low": 1, "high": 4}
    changes = {"population.prior": {"alpha": evenly, "beta": 2}, "rivals": None}
    changes["treatment.effect"] = {"low": 0.5, "high": 0.75}
    state = DashboardState(MARKET.with_settings(changes))
    notes = [slider.note for slider in sliders(state.view, state.moment().about) if slider.idle]
    assert notes == [*["Set by the file's α and β."] * 3, "From 0.5 to 0.75, between runs."]


def test_the_limit_counts_every_treatment_and_harm():
    with pytest.raises(InputError, match="with 4 treatments and harms is 535,714 physicians"):
        DashboardState(MARKET.with_settings({"population.size": 600_000}))
