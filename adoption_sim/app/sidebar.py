"""The controls below Mesa's own."""

from functools import partial
from typing import Any

import solara

from adoption_sim.app.pace import Pace
from adoption_sim.app.panels import Call
from adoption_sim.app.recording import Estimand
from adoption_sim.app.sliders import Slider, effects, sliders
from adoption_sim.app.state import DashboardState
from adoption_sim.app.view import Moment, View
from adoption_sim.app.widgets import Track, menu
from adoption_sim.findings.words import capital, setting_label
from adoption_sim.scenario.sweep import label

INTERVALS = (0, 0.05, 0.1, 0.2, 0.3, 0.5, 1, 2)  # seconds
TRIAL_SIZES = (10, 20, 30, 50, 100, 200, 300, 500, 1000, 2000, 5000)
RULE = "decision.rule"
RULES = {
    "exceedance": "Adopt when sure enough it beats the threshold.",
    "mean": "Adopt when the mean belief beats the threshold.",
}


def controls(state: DashboardState, now: Moment, pace: Pace, call: Call) -> None:
    base = now.view.base
    name = solara.use_memo(lambda: partial(_period, base.calendar), [base.calendar])
    go_to, periods = partial(call, state.go_to), range(base.periods + 1)
    Track("Date" if base.calendar else "Period", periods, now.period, go_to, name)
    with solara.Div(classes=["unprinted"]):
        set_interval = partial(call, setattr, pace, "interval")
        Track("Seconds between periods", INTERVALS, pace.interval, set_interval)
    Settings(state, call, now.view, now.topic, now.period == base.periods)


def _period(calendar: Any, period: int) -> str:
    return capital(calendar.name(period).removeprefix("the ")) if calendar else f"{period:,}"


@solara.component
def Settings(state: DashboardState, call: Call, view: View, topic: int, finished: bool) -> None:
    """Redrawn only when an argument changes, and so not in every period."""
    about = view.run.estimands[topic]
    with solara.Div():
        _menus(state, view, about, call)
        for slider in solara.use_memo(lambda: sliders(view, about), [view, topic]):
            _slider(slider, state, view, call)
        _rule(state, view, call)
        _trial(state, view, about, call, finished)
        with solara.Div(classes=["buttons", "unprinted"]):
            with solara.FileDownload(state.download, state.download_name):
                solara.Button("Download scenario", outlined=True, small=True, color="primary")
            undo, moved = partial(call, state.choose, moved={}), view.choices.moved
            solara.Button("Undo sliders", undo, text=True, small=True, disabled=not moved)


def _slider(slider: Slider, state: DashboardState, view: View, call: Call) -> None:
    value = view.choices.moved.get(slider.key, slider.stated)

    def move(stop: float) -> None:
        call(state.move, slider.key, None if stop == slider.stated else stop, slider.label)

    with solara.Div(classes=["setting"]):
        if slider.idle:
            solara.Text(slider.label, classes=["name"])
        else:
            Track(slider.label, sorted({*slider.stops, value}), value, move)
        solara.Text(slider.note, classes=["remark"])


def _rule(state: DashboardState, view: View, call: Call) -> None:
    stated, chosen = view.base.decision.rule, view.run.scenario.decision.rule
    named = {f"{rule.capitalize()} rule": None if rule == stated else rule for rule in RULES}
    with solara.Div(classes=["rules", "unprinted"]):
        menu("Decision rule", named, f"{chosen.capitalize()} rule", partial(call, state.move, RULE))
    solara.Text(RULES[chosen], classes=["remark"])


def _menus(state: DashboardState, view: View, about: Estimand, call: Call) -> None:
    with solara.Div():
        for key, values in state.source.sweep.items():
            shown = "" if view.choices.overrides(key) else label(view.choices.cell[key])
            named = {str(label(value)): value for value in values}
            title = f"Sweep: {setting_label(key, view.run.clock)}"
            menu(title, named, str(shown), partial(call, state.choose_swept, key))
        if state.source.policies:
            named, policy = {name: name for name in state.source.arms}, view.choices.policy
            menu("Policy", named, policy, lambda name: call(state.choose, policy=name))
        if len(estimands := view.run.estimands) > 1:
            ordered = sorted(enumerate(estimands), key=lambda pair: pair[1].number)
            topics = {each.name: topic for topic, each in ordered}
            menu("Beliefs, sliders and trials of", topics, about.name, partial(call, state.turn_to))


def _trial(state: DashboardState, view: View, about: Estimand, call: Call, finished: bool) -> None:
    patients, set_patients = solara.use_state(30)
    is_stated, set_is_stated = solara.use_state(False)
    estimates, set_estimates = solara.use_state(dict[str, float]())  # each topic has its own scale
    estimate = estimates.get(about.name, float(about.standard[0]))

    def set_estimate(value: float) -> None:
        set_estimates(estimates | {about.name: value})

    with solara.Div(classes=["trial", "unprinted"]):
        Track("Patients in a trial", TRIAL_SIZES, patients, set_patients)
        solara.Checkbox(label="Dictate its result", value=is_stated, on_value=set_is_stated)
        with solara.Div():
            if is_stated:
                Track("It finds", sorted({*effects(view, about), estimate}), estimate, set_estimate)
        with solara.Div(classes=["buttons"]):
            solara.Button(
                "Publish a trial",
                lambda: call(state.publish, patients, estimate if is_stated else None),
                color="primary",
                disabled=finished,
                classes=["publish"],
            )
            withdraw = partial(call, state.withdraw)
            solara.Button("Withdraw", withdraw, text=True, disabled=not view.choices.trials)
