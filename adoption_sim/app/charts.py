"""The four charts, as ECharts options. The browser draws them, so a step sends only numbers."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from adoption_sim.app.network import Layout
from adoption_sim.app.recording import Estimand, Recording
from adoption_sim.app.view import Moment
from adoption_sim.belief import Belief
from adoption_sim.plots.style import GREY, PALETTE

USING, LAPSED, TRUTH, TRIAL, ORANGE, ADOPTED, THRESHOLD = PALETTE
# One for each treatment up to the limit. Past the eighth, they are harder to tell apart.
TREATMENTS = (
    *(USING, ORANGE, "#882255", ADOPTED, LAPSED, "#332288", "#999933", "#663300", "#EE3377"),
    *("#225555", "#F7CB45", "#AA4499", "#A5170E", "#90C987", "#FFAABB", "#225522", "#AE76A3"),
    *("#EE8866", "#666633", "#99DDFF"),
)
WAITING = "#b8bec6"
LEVEL = 0.9  # of a physician's credible interval
BINS = 200  # of a density
MARGINS = {"left": 58, "right": 16, "top": 10, "bottom": 44}
EVERY_CHART = {"animation": False, "useUTC": True}  # so that no time zone shifts a date

Option = dict[str, Any]


def colour_of(about: Estimand) -> str:
    return TREATMENTS[about.number]


def adoption(now: Moment) -> Option:
    """The topic's treatment is shaded, and has any rivals beside it."""
    run, about = now.run, now.about

    def curve(name: str, shares: np.ndarray, colour: str, **style: Any) -> Option:
        return _line(name, _points(run, 100 * shares[: now.period + 1]), colour, **style)

    series = [curve("using", about.using_share, colour_of(about), areaStyle={"opacity": 0.1})]
    if not run.scenario.rivals:
        series.insert(0, curve("adopted", about.adopted_share, ADOPTED, width=7))
    series += [curve(f"using {r.number}", r.using_share, colour_of(r)) for r in _rivals(now)]
    if now.without:
        series.append(curve("without", now.without.using_share, GREY, dashes="dashed"))
    series += [_line("trial", [[x, 0], [x, 100]], TRIAL, width=2) for x in _x(run, [*run.trials])]
    return _chart(_periods(run), _axis("Physicians (%)", 0, 100, nameGap=36), series)


def _rivals(now: Moment) -> list[Estimand]:
    return [benefit for benefit in now.run.benefits if benefit.number != now.about.number]


def beliefs(now: Moment) -> Option:
    """Beliefs that are stacked by use, over the outline of the priors."""
    about, period = now.about, now.period
    low, high = (0.0, 1.0)
    if about.is_harm or not about.binary:
        low, high = _span(about, about.beliefs.min(), about.beliefs.max(), about.prior_means)
    edges, weight = np.linspace(low, high, 51), 100 / len(about.prior_means)
    means, using = about.beliefs[period].astype(float), about.using[period]
    users, everyone, priors = (
        weight * np.histogram(values.clip(low, high), edges)[0]
        for values in (means[using], means, about.prior_means)
    )
    top = min(100, 10 * math.ceil(max(1.05 * everyone.max(), 15) / 10))

    def bars(name: str, heights: np.ndarray, colour: str, fill: float) -> Option:
        outline = np.column_stack([edges.repeat(2)[1:-1], heights.repeat(2)]).tolist()
        width = 0 if fill else 1.5
        return _line(name, outline, colour, width=width, areaStyle={"opacity": fill})

    threshold, effect = about.thresholds[period, 1], about.effect[period]
    series = [
        bars("everyone", everyone, WAITING, 1),
        bars("using", users, colour_of(about), 1),
        bars("priors", priors, GREY, 0),
        _line("threshold", [[threshold, 0], [threshold, top]], THRESHOLD, "dashed", 2),
        _line("truth", [[effect, 0], [effect, top]], TRUTH),
    ]
    x = _axis(f"Believed {_scale(about)}", low, high)
    return _chart(x, _axis("Physicians (%)", 0, top, nameGap=36), series)


def network(now: Moment, layout: Layout) -> Option:
    """Each dot is [x, y, index in `run.followed`], so that a click can name its physician."""
    run, first = now.run, now.run.benefits[0]
    dots = [[*place, index] for index, place in enumerate(layout.places.round(4).tolist())]
    size = float(np.clip(210 / np.sqrt(len(dots)), 4, 11 if len(layout.ties) else 16))
    using = np.array([benefit.using[now.period, run.followed] for benefit in run.benefits])
    kinds = {"waiting": (~using.any(axis=0), WAITING)}
    if run.scenario.rivals:
        kinds |= {f"using {b.number}": (using[b.number], colour_of(b)) for b in run.benefits}
    else:
        used = first.using[: now.period + 1, run.followed].any(axis=0)
        kinds = {"waiting": (~used, WAITING), "lapsed": (used & ~using[0], LAPSED)}
        kinds["using"] = using[0], USING
    series: list[Option] = [
        {
            "type": "scatter",
            "name": name,
            "data": [dots[place] for place in np.flatnonzero(who)],
            "itemStyle": {"color": colour, "opacity": 1},
            "symbolSize": size,
            "large": True,  # one path for all the dots, which is several times faster
            "largeThreshold": 1,
            "progressive": 0,
        }
        for name, (who, colour) in kinds.items()
    ]
    ring = {"color": "transparent", "borderColor": THRESHOLD, "borderWidth": 3, "opacity": 1}
    series.append(
        {"type": "scatter", "name": "picked", "data": [dots[now.picked]], "itemStyle": ring}
        | {"symbolSize": size + 11, "silent": True}
    )
    hidden = {"show": False, "min": 0, "max": 1}
    margins = dict.fromkeys(("left", "right", "top", "bottom"), 12)  # as in page.css
    usual, larger = (
        {"series": [{"symbolSize": scale * part["symbolSize"]} for part in series]}
        for scale in (1, 1.5)
    )
    return _chart(hidden, hidden, [part | {"clip": False} for part in series]) | {
        "grid": margins,
        "media": [{"query": {"minHeight": 330}, "option": larger}, {"option": usual}],
    }


def physician(now: Moment) -> Option:
    """The belief through time and, on the same vertical scale, its density now and at first."""
    run, about, period, index = now.run, now.about, now.period, now.index
    prior, own, past = about.prior(now.picked), colour_of(about), slice(period + 1)
    count, total, needed = (
        about.history[name][:, now.picked] for name in ("count", "total", "effective_threshold")
    )
    needed, rivals = (about.standard, []) if about.is_harm else (needed, _rivals(now))
    lower, upper = _interval(prior.update(count, total))
    others = [rival.beliefs[:, index] for rival in rivals]
    low, high = _span(about, lower.min(), upper.max(), needed, about.beliefs[:, index], *others)
    band = _points(run, upper[past]) + _points(run, lower[past])[::-1]  # an outline, to be filled
    series = [
        _line("band", band, own, width=0, areaStyle={"opacity": 0.18}),
        _line("threshold", _guide(run, needed[past]), THRESHOLD, "dashed", 2),
        _line("truth", _guide(run, about.effect[past]), TRUTH, width=2),
        *(
            _line(f"belief {rival.number}", _points(run, means[past]), colour_of(rival), width=1.5)
            for rival, means in zip(rivals, others, strict=True)
        ),
        _line("belief", _points(run, about.beliefs[past, index]), own),
    ]
    if now.without:
        without = _points(run, now.without.beliefs[past, index])
        series.append(_line("without", without, GREY, "dashed", 2))
    if (adopted_at := about.adopted_at[index]) <= period and not about.is_harm:
        point = [[_x(run, adopted_at), float(about.beliefs[int(adopted_at), index])]]
        series.append(_line("adopts", point, own) | {"showSymbol": True, "symbolSize": 13})
    # Averaged over narrow bins, since a Beta's density can be infinite at either end.
    edges = np.linspace(low, high, BINS + 1)
    effects, peaks = (edges[:-1] + edges[1:]) / 2, []
    posterior = prior.update(count[period], total[period])
    for name, belief, colour in (("prior", prior, GREY), ("posterior", posterior, own)):
        above = belief.exceedance(edges)
        if belief.outcome_sd is None:  # certainty of 0 or 1 belongs to the bin at that end
            above = np.where(edges <= 0, 1, above)
        density = -np.diff(above) / np.diff(edges)
        curve = np.column_stack([density, effects]).tolist()
        series.append(_line(name, curve, colour, width=2, xAxisIndex=1, yAxisIndex=1))
        peaks.append(float(density.max()))
    widest = 1.05 * min(max(peaks), 2 * peaks[1])  # a spike of a prior runs off the chart
    y = _axis(_scale(about).capitalize(), low, high, nameGap=46)
    unmarked = {"gridIndex": 1, "axisLabel": {"show": False}, "splitLine": {"show": False}}
    unmarked |= {"axisTick": {"show": False}}
    densities = _axis("Density", 0, widest) | unmarked
    return _chart([_periods(run), densities], [y, y | unmarked | {"name": ""}], series) | {
        "grid": [MARGINS | {"left": 64, "right": "23%"}, MARGINS | {"left": "80%"}]
    }


def _interval(belief: Belief) -> tuple[np.ndarray, np.ndarray]:
    """A Beta whose mean has rounded to 0 or 1 is the limit of those just inside."""
    if belief.outcome_sd is None:
        belief = replace(belief, mean=np.clip(belief.mean, 1e-12, 1 - 1e-12))
    return belief.interval(LEVEL)


def _chart(x: Any, y: Any, series: list[Option]) -> Option:
    return EVERY_CHART | {"grid": MARGINS, "xAxis": x, "yAxis": y, "series": series}


def _axis(name: str, low: float, high: float, **more: Any) -> Option:
    text = {"fontSize": 14, "color": "#333"}
    return {
        "type": "value",
        "name": name,
        "min": low,
        "max": high,
        "nameLocation": "middle",
        "nameGap": 26,
        "nameTextStyle": text,
        "axisLabel": text | {"hideOverlap": True},
        "axisLine": {"onZero": False},
        "splitLine": {"lineStyle": {"color": "#ececec"}},
        **more,
    }


def _periods(run: Recording) -> Option:
    first, last = _x(run, [0, max(run.scenario.periods, 1)])
    if run.clock.calendar:
        return _axis("Date", first, last, type="time", splitNumber=4)
    return _axis("Period", first, last, minInterval=1)


def _x(run: Recording, periods: Any) -> Any:
    """ECharts takes a date as milliseconds since 1970."""
    times = run.clock.on_axis(periods)
    return (times.astype("datetime64[ms]") if run.clock.calendar else times).astype(float).tolist()


def _line(
    name: str, points: list[Any], colour: str, dashes: str = "solid", width: float = 3, **more: Any
) -> Option:
    return {
        "type": "line",
        "name": name,
        "data": [[float(x), float(y)] for x, y in points],
        "color": colour,
        "lineStyle": {"width": width, "type": dashes},
        "showSymbol": len(points) == 1 and width > 0,  # period 0 has no line yet
        "symbol": "circle",
        "symbolSize": 8,
        "silent": True,
        **more,
    }


def _points(run: Recording, values: np.ndarray) -> list[Any]:
    return list(zip(_x(run, np.arange(len(values))), values.tolist(), strict=True))


def _guide(run: Recording, values: np.ndarray) -> list[Any]:
    """It runs on to the end at its latest level, to hide later changes."""
    return [*_points(run, values), (_x(run, max(run.scenario.periods, 1)), values[-1])]


def _scale(about: Estimand) -> str:
    return "rate of harm" if about.is_harm else "success rate" if about.binary else "effect"


def _span(about: Estimand, *values: Any) -> tuple[float, float]:
    """Round limits that hold the whole run, so that an axis stands still while it plays."""
    everything = np.hstack([*values, about.effect, about.thresholds[:, 1]]).astype(float)
    margin = max(np.ptp(everything) / 50, (about.outcome_sd or 1) * 1e-5)
    ticks = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(
        everything.min() - margin, everything.max() + margin
    )
    low, high = (float(f"{tick:.12g}") for tick in (ticks[0], ticks[-1]))
    return (max(low, 0), min(high, 1)) if about.binary else (low, high)
