"""The four panels. Text reaches the page as text, never as HTML."""

from collections.abc import Callable
from typing import Any

import solara

from adoption_sim.app import captions, charts, physician
from adoption_sim.app.network import Layout, layout_of
from adoption_sim.app.state import DashboardState
from adoption_sim.app.view import Moment
from adoption_sim.app.widgets import Finder
from adoption_sim.findings.words import percent
from adoption_sim.plots.style import GREY

Call = Callable[..., None]  # calls a method of the state, then redraws
LegendItem = tuple[str, str, str]  # a swatch's shape, its colour and its meaning
EXTREMES = {"Sceptic": 0.0, "Typical": 0.5, "Enthusiast": 1.0}


def others(state: DashboardState, now: Moment, call: Call) -> None:
    _beliefs(now)
    Network(now, lambda place: call(state.pick, place))
    _physician(state, now, call)


def _heading(title: str) -> Any:
    """A row, which can be entered to put more beside the title."""
    return solara.Div(children=[solara.Text(title, classes=["finding"])], classes=["heading"])


def _keys(keys: list[LegendItem]) -> None:
    with solara.Div(classes=["keys"]):
        for shape, colour, meaning in keys:
            solara.Text(meaning, classes=["key", shape], style=f"--colour: {colour}")


def _chart(keys: list[LegendItem], option: charts.Option, caption: str, **more: Any) -> None:
    _keys(keys)
    with solara.Div(classes=["plot"]):
        if ties := more.pop("ties", ""):
            solara.HTML(unsafe_innerHTML=ties, classes=["ties"])
        solara.FigureEcharts(option, attributes={"class": "chart"}, responsive=True, **more)
    solara.Text(caption, classes=["remark"])


def _without(now: Moment) -> list[LegendItem]:
    return [("dashed", GREY, "without the trial")] if now.without else []


def _by_treatment(now: Moment, shape: str, texts: list[str]) -> list[LegendItem]:
    colours = map(charts.colour_of, now.run.benefits)
    return [(shape, colour, text) for colour, text in zip(colours, texts, strict=True)]


def adoption(now: Moment) -> None:
    keys = [("line", charts.USING, "using it"), ("thick", charts.ADOPTED, "ever convinced")]
    if now.run.scenario.rivals:
        shares = [f"{b.name} {percent(b.using_share[now.period])}" for b in now.run.benefits]
        keys = _by_treatment(now, "line", shares)
    keys += _without(now)
    if now.run.trials:
        keys.append(("line", charts.TRIAL, "trial"))
    with solara.Div(classes=["panel", "adoption"]):
        _heading(captions.adoption(now))
        _chart(keys, charts.adoption(now), captions.trials(now.run, now.period))


def _beliefs(now: Moment) -> None:
    about = now.about
    keys = [
        ("block", charts.colour_of(about), "using"),
        ("block", charts.WAITING, "not"),
        ("line", GREY, "priors"),
        ("dashed", charts.THRESHOLD, captions.threshold(now)),
        ("line", charts.TRUTH, f"truth {about.effect[now.period]:.3g}"),
    ]
    topic = f": {about.name}" if len(now.run.estimands) > 1 else ""
    with solara.Div(classes=["panel", "beliefs"]):
        _heading(f"What they believe{topic}")
        _chart(keys, charts.beliefs(now), captions.timing(now))


@solara.component
def Network(now: Moment, pick: Callable[[int], None]) -> None:
    layout = solara.use_memo(lambda: layout_of(now.run), [now.run])
    ties = solara.use_memo(lambda: _ties(layout), [now.run])
    keys = [
        ("dot", charts.USING, "using"),
        ("dot", charts.WAITING, "not yet"),
        ("dot", charts.LAPSED, "stopped"),
    ]
    if rivals := now.run.scenario.rivals:
        keys = _by_treatment(now, "dot", now.run.scenario.treatment_names)
        keys.append(("dot", charts.WAITING, "standard care"))
    with solara.Div(classes=["panel", "network"]):
        with _heading("Who uses what" if rivals else "Who uses it"):
            solara.Text("Click a physician", classes=["remark", "unprinted"])
        option = charts.network(now, layout)
        _chart(keys, option, layout.caption, ties=ties, on_click=lambda dot: pick(dot["data"][2]))


def _ties(layout: Layout) -> str:
    """A layer of its own under the dots, so that a step does not send the ties again."""
    ends = layout.places[layout.ties].reshape(-1, 4).tolist()
    path = "".join(f"M{x:.4f} {1 - y:.4f}L{to_x:.4f} {1 - to_y:.4f}" for x, y, to_x, to_y in ends)
    ink = 0.9 if len(ends) < 600 else 0.4
    shape = f'<path stroke-opacity="{ink}" d="{path}"/>'
    return f'<svg viewBox="0 0 1 1" preserveAspectRatio="none">{shape}</svg>'


def _physician(state: DashboardState, now: Moment, call: Call) -> None:
    keys = [
        ("line", charts.colour_of(now.about), f"belief, {charts.LEVEL:.0%} interval"),
        ("line", GREY, "prior"),
        ("dashed", charts.THRESHOLD, "standard care" if now.about.is_harm else "threshold"),
        ("line", charts.TRUTH, "truth"),
        *_without(now),
    ]
    with solara.Div(classes=["panel", "physician"]):
        with _heading(physician.title(now)), solara.Div(classes=["pickers", "unprinted"]):
            Finder(event_entered=lambda name: call(state.find, name))
            for name, quantile in EXTREMES.items():
                solara.Button(
                    name,
                    on_click=lambda at=quantile: call(state.pick, state.ranked(at)),
                    text=True,
                    small=True,
                    color="primary",
                )
        with solara.Div(classes=["held"]):
            if len(now.run.estimands) > 1:
                _keys(_by_treatment(now, "dot", physician.beliefs(now)))
        _chart(keys, charts.physician(now), physician.caption(now))
