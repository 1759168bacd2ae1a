"""The controls below Mesa's own."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import solara

from adoption_sim.app.knobs import Knob, effects, knobs
from adoption_sim.app.lesson import Choices, Lesson, View
from adoption_sim.app.panels import Act
from adoption_sim.scenario.sweep import label

TRIAL_SIZES = (10, 20, 30, 50, 100, 200, 300, 500, 1000, 2000, 5000)
RULE = "decision.rule"
RULES = {
    "exceedance": "Adopt when sure enough it beats the threshold.",
    "mean": "Adopt when the mean belief beats the threshold.",
}


def controls(lesson: Lesson, act: Act) -> None:
    with solara.Div(classes=["controls"]):
        periods = range(lesson.view.base.periods + 1)
        _slider("Period", periods, min(lesson.period, periods[-1]), partial(act, lesson.go_to))
        Settings(lesson, act, lesson.view, lesson.choices, lesson.finished)


@solara.component
def Settings(lesson: Lesson, act: Act, view: View, choices: Choices, finished: bool) -> None:
    """Redrawn only when an argument changes, so that playing does not disturb a drag."""
    with solara.Div():
        # A swept setting has one control: its slider if it has one, or else a menu.
        sweep = {key: values for key, values in lesson.source.sweep.items() if key != RULE}
        for knob in solara.use_memo(lambda: knobs(view), [view]):
            numbers = all(isinstance(value, int | float) for value in sweep.get(knob.key, ()))
            _knob(knob, sweep.pop(knob.key, ()) if numbers else (), lesson, act)
        _rule(lesson, act)
        _menus(sweep, lesson, act)
        _trial(lesson, act, can_publish=not finished and view.choices == choices)
        with solara.Div(classes=["buttons"]):
            with solara.FileDownload(lesson.download, lesson.download_name):
                solara.Button("Download scenario", outlined=True, small=True, color="primary")
            undo = partial(act, lesson.choose, moved={})
            solara.Button("Undo sliders", undo, text=True, small=True, disabled=not choices.moved)


def _slider(name: str, stops: Sequence[float], value: float, move: Callable[[Any], None]) -> None:
    """The widget holds a place among the stops, so it has no number of its own to round."""
    with solara.Div(classes=["slider"]):
        solara.Text(name, classes=["name"])
        solara.Text(f"{value:,.10g}", classes=["value"])
        solara.v.Slider(
            v_model=stops.index(value),
            on_v_model=lambda place: None if stops[place] == value else move(stops[place]),
            max=max(len(stops) - 1, 1),
            disabled=len(stops) == 1,
            dense=True,
            hide_details=True,
        )


def _knob(knob: Knob, swept: Sequence[float], lesson: Lesson, act: Act) -> None:
    value = lesson.choices.moved.get(knob.key, knob.stated)

    def move(stop: float) -> None:
        act(lesson.move, knob.key, None if stop == knob.stated else stop)

    with solara.Div(classes=["knob"]):
        if knob.idle:
            solara.Text(knob.label, classes=["name"])
        else:
            _slider(knob.label, sorted({*knob.stops, *swept, value}), value, move)
        solara.Text(knob.note, classes=["remark"])


def _rule(lesson: Lesson, act: Act) -> None:
    stated = lesson.view.base.decision.rule
    chosen = lesson.choices.moved.get(RULE, stated)
    with solara.ToggleButtonsSingle(
        chosen, on_value=lambda rule: act(lesson.move, RULE, None if rule == stated else rule)
    ):
        for rule in RULES:
            solara.Button(f"{rule.capitalize()} rule", value=rule, small=True)
    solara.Text(RULES[chosen], classes=["remark"])


def _menus(sweep: dict[str, Any], lesson: Lesson, act: Act) -> None:
    choices = lesson.choices
    with solara.Div():
        for key, values in sweep.items():
            named = {str(label(value)): value for value in values}

            def choose(name: str, key: str = key, named: dict[str, Any] = named) -> None:
                act(lesson.choose_swept, key, named[name])

            solara.Select(f"Sweep: {key}", [*named], str(label(choices.cell[key])), choose, True)
        if lesson.source.policies:
            names = list(lesson.source.arms)
            solara.Select(
                "Policy", names, choices.policy, lambda name: act(lesson.choose, policy=name), True
            )


def _trial(lesson: Lesson, act: Act, can_publish: bool) -> None:
    patients, set_patients = solara.use_state(30)
    is_stated, set_is_stated = solara.use_state(False)
    estimate, set_estimate = solara.use_state(lesson.view.base.treatment.standard)
    with solara.Div(classes=["trial"]):
        _slider("Patients in a trial", TRIAL_SIZES, patients, set_patients)
        solara.Checkbox(label="Dictate its result", value=is_stated, on_value=set_is_stated)
        with solara.Div():
            if is_stated:
                _slider(
                    "It finds", sorted({*effects(lesson.view), estimate}), estimate, set_estimate
                )
        with solara.Div(classes=["buttons"]):
            solara.Button(
                "Publish a trial",
                lambda: act(lesson.publish, patients, estimate if is_stated else None),
                color="primary",
                disabled=not can_publish,
            )
            withdraw = partial(act, lesson.withdraw)
            solara.Button("Withdraw", withdraw, text=True, disabled=not lesson.choices.trials)
