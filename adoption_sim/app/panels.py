"""The four panels. Text reaches the page as text, never as HTML."""

from collections.abc import Callable
from typing import Any

import solara

from adoption_sim.app import captions, charts
from adoption_sim.app.network import Layout, picture
from adoption_sim.app.state import DashboardState, Moment, View
from adoption_sim.app.widgets import Finder
from adoption_sim.plots.style import GREY

Call = Callable[..., None]  # calls a method of the state, then redraws
LegendItem = tuple[str, str, str]  # a swatch's shape, its colour and its meaning
EXTREMES = {"Sceptic": 0.0, "Typical": 0.5, "Enthusiast": 1.0}


def others(state: DashboardState, now: Moment, call: Call) -> None:
    _beliefs(now.view, now.period)
    Network(*now, lambda place: call(state.pick, place))
    _physician(state, *now, call)


def _heading(title: str) -> Any:
    """A row, which can be entered to put more beside the title."""
    return solara.Div(children=[solara.Text(title, classes=["finding"])], classes=["heading"])


def _chart(keys: list[LegendItem], option: charts.Option, caption: str, **more: Any) -> None:
    with solara.Div(classes=["keys"]):
        for shape, colour, meaning in keys:
            solara.Text(meaning, classes=["key", shape], style=f"--colour: {colour}")
    with solara.Div(classes=["plot"]):
        if ties := more.pop("ties", ""):
            solara.HTML(unsafe_innerHTML=ties, classes=["ties"])
        solara.FigureEcharts(option, attributes={"class": "chart"}, responsive=True, **more)
    solara.Text(caption, classes=["remark"])


def _without(view: View) -> list[LegendItem]:
    return [("dashed", GREY, "without the trial")] if view.without else []


def adoption(now: Moment) -> None:
    view, period, _ = now
    keys = [("line", charts.USING, "using it"), ("thick", charts.ADOPTED, "ever convinced")]
    keys += _without(view)
    if view.run.findings:
        keys.append(("line", charts.TRIAL, "trial"))
    with solara.Div(classes=["panel", "adoption"]):
        _heading(captions.adoption(view, period))
        _chart(keys, charts.adoption(view, period), captions.trials(view.run, period))


def _beliefs(view: View, period: int) -> None:
    run = view.run
    keys = [
        ("block", charts.USING, "using"),
        ("block", charts.WAITING, "not"),
        ("line", GREY, "priors"),
        ("dashed", charts.THRESHOLD, captions.threshold(run, period)),
        ("line", charts.TRUTH, f"truth {run.effect[period]:.3g}"),
    ]
    with solara.Div(classes=["panel", "beliefs"]):
        _heading("What they believe")
        _chart(keys, charts.beliefs(run, period), "")


@solara.component
def Network(view: View, period: int, picked: int, pick: Callable[[int], None]) -> None:
    layout = solara.use_memo(lambda: picture(view.run), [view.run])
    ties = solara.use_memo(lambda: _ties(layout), [view.run])
    keys = [
        ("dot", charts.USING, "using"),
        ("dot", charts.WAITING, "not yet"),
        ("dot", charts.LAPSED, "stopped"),
    ]
    with solara.Div(classes=["panel", "network"]):
        with _heading("Who uses it"):
            solara.Text("Click a physician", classes=["remark", "unprinted"])
        option = charts.network(view.run, layout, period, picked)
        _chart(keys, option, layout.caption, ties=ties, on_click=lambda dot: pick(dot["data"][2]))


def _ties(layout: Layout) -> str:
    """A layer of its own under the dots, so that a step does not send the ties again."""
    ends = layout.places[layout.ties].reshape(-1, 4).tolist()
    path = "".join(f"M{x:.4f} {1 - y:.4f}L{to_x:.4f} {1 - to_y:.4f}" for x, y, to_x, to_y in ends)
    ink = 0.9 if len(ends) < 600 else 0.4
    shape = f'<path stroke-opacity="{ink}" d="{path}"/>'
    return f'<svg viewBox="0 0 1 1" preserveAspectRatio="none">{shape}</svg>'


def _physician(state: DashboardState, view: View, period: int, picked: int, call: Call) -> None:
    run = view.run
    title = f"Physician {run.ids[picked]}"
    if run.group is not None:
        title += f" ({run.scenario.group_names[run.group[0, run.followed[picked]]]})"
    keys = [
        ("line", charts.USING, f"belief, {charts.LEVEL:.0%} interval"),
        ("line", GREY, "prior"),
        ("dashed", charts.THRESHOLD, "threshold"),
        ("line", charts.TRUTH, "truth"),
        *_without(view),
    ]
    with solara.Div(classes=["panel", "physician"]):
        with _heading(title), solara.Div(classes=["pickers", "unprinted"]):
            Finder(event_entered=lambda name: call(state.find, name))
            for name, quantile in EXTREMES.items():
                solara.Button(
                    name,
                    on_click=lambda at=quantile: call(state.pick, state.ranked(at)),
                    text=True,
                    small=True,
                    color="primary",
                )
        caption = captions.physician(run, period, picked)
        _chart(keys, charts.physician(view, period, picked), caption)
