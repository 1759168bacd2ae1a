"""The page: Mesa's SolaraViz, which steps one tab's run, and the panels that show it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import mesa
import solara
from mesa.visualization import SolaraViz
from mesa.visualization.utils import force_update, update_counter
from solara.components.applayout import sidebar_portal

from adoption_sim.app import captions, panels, sidebar
from adoption_sim.app.pace import Pace, Receipt
from adoption_sim.app.state import DashboardState
from adoption_sim.scenario import Scenario

STYLE = Path(__file__).with_name("page.css").read_text(encoding="utf-8")


def playback_model(state: DashboardState, pace: Pace) -> mesa.Model:
    """What SolaraViz steps. Its Reset makes a new model of the same class, with no arguments."""

    class Playback(mesa.Model):
        def __init__(self) -> None:
            super().__init__()
            state.restart()

        def step(self) -> None:
            pace.step(state.step)
            self.running = not (state.finished or state.closed)

    return Playback()


@solara.component
def Dashboard(scenario: Scenario, title: str) -> None:
    def call_and_redraw(method: Callable[..., None], *args: Any, **keywords: Any) -> None:
        method(*args, **keywords)
        if not model.value.running and not state.finished:
            # Once a model has ended, SolaraViz offers only Reset. Mounted afresh, it plays on.
            model.value.running = True
            mounted.set(False)
        force_update()

    call = solara.use_memo(lambda: call_and_redraw, [])
    state = solara.use_memo(lambda: DashboardState(scenario), [])
    pace = solara.use_memo(lambda: Pace(lambda period: call(state.go_to, period)), [])
    model = solara.use_reactive(solara.use_memo(lambda: playback_model(state, pace), []))
    mounted = solara.use_reactive(True)
    solara.use_effect(lambda: mounted.set(True), [mounted.value])
    solara.use_effect(lambda: state.close, [])  # or playing would outlast the tab, and Ctrl-C
    play_buttons = sidebar_portal.use_portal()  # SolaraViz sends them to whoever has a sidebar
    model.get(), update_counter.get()  # redraw after a reset, and after a step
    now = state.moment()
    footer = solara.use_memo(lambda: captions.what_is_shown(scenario, now.view), [now.view])

    with solara.Div(classes=["dashboard"]):
        with solara.Div(style="display: none"):
            solara.Title(title)
            solara.Style(STYLE)
            if mounted.value:
                SolaraViz(model, name=title, play_interval=1)  # the pace does the waiting
        solara.v.Html(tag="h1", children=[title])
        with solara.Div(classes=["board"]):
            with solara.Div(classes=["stage"]):
                panels.adoption(now)
                with solara.Div(classes=["controls"]):
                    solara.Div(children=play_buttons, classes=["transport"])
                    sidebar.controls(state, now, pace, call)
            panels.others(state, now, call)
            solara.Text(footer, classes=["remark", "shown"])
        with solara.Div(classes=["problem"], attributes={"role": "alert"}):
            if state.problem:
                solara.Text(state.problem)
                solara.Button("OK", lambda: call(state.dismiss), text=True, small=True)
        Receipt(period=now.period, event_drawn=pace.drawn, event_pressed=pace.pressed)
