"""A calibration: the forecast, the model's own curve, the groups that lag, and the settings."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from adoption_sim.errors import InputError
from adoption_sim.findings.words import number, setting_name
from adoption_sim.plots.labels import (
    footnote,
    in_percent,
    legend,
    name_rows,
    names,
    periods_on_x,
    titles,
)
from adoption_sim.plots.lettering import SMALL, plain
from adoption_sim.plots.parts import axis_label
from adoption_sim.plots.style import GREY, HEIGHT, PALETTE, WIDTH, axes_or_new, stacked
from adoption_sim.results.fit import NAMES, Fit, errors

SIZE = (WIDTH, HEIGHT)
LOOKS = {
    "fitted": (PALETTE[0], "-", 2.2),
    "forecast": (PALETTE[1], "-", 2.2),
    "bass": (PALETTE[3], "--", 1.5),
    "damped_trend": (PALETTE[2], "-.", 1.5),
    "line": (GREY, ":", 1.5),
}
MOST_BARS, MOST_MARKED = 20, 5


def plot_forecast(calibration: Fit, ax: Axes | None = None) -> Axes:
    """The observed curve, and the forecast with its band beside a damped trend and a Bass curve."""
    ahead = calibration.total[calibration.total["forecast"].notna()]
    if ahead.empty:
        raise InputError("There is no forecast to draw. Calibrate with a horizon or a holdout.")
    ax = _observations(calibration, ax)
    _curves(ax, calibration, ahead, "forecast", "damped_trend", "bass")
    _band(ax, ahead, "forecast", PALETTE[1], 0.2, "90% band")
    return _finished(ax, calibration, "The forecast beside standard methods")


def plot_fit(calibration: Fit, ax: Axes | None = None) -> Axes:
    """The observed curve, the model's own with its bands, a Bass curve and a straight line."""
    ax, total = _observations(calibration, ax), calibration.total
    _curves(ax, calibration, total, "fitted", "bass", "line")
    ax.plot(_times(total), total["ensemble_mean"], color=PALETTE[5], label="The ensemble's mean")
    _band(ax, total, "mean", PALETTE[0], 0.2, "90% band for the mean curve")
    _band(ax, total, "fitted", PALETTE[0], 0.1, "90% band for an observed curve")
    return _finished(ax, calibration, "The model's own curve, uncorrected, beside simpler ones")


def plot_group_curves(calibration: Fit, ax: Axes | None = None) -> Axes:
    """Every group's observed curve, with the total and those furthest behind it picked out."""
    lag = _lags(calibration)
    ax, total = axes_or_new(ax), calibration.total.dropna(subset="observed")
    groups = dict(list(calibration.fit.dropna(subset="observed").groupby("group")))
    ax.plot(_times(total), total["observed"], color="black", lw=2.2, label="Total", zorder=4)
    marked = names(lag["group"].head(MOST_MARKED))
    for (group, name), colour in zip(marked.items(), PALETTE, strict=False):
        rows = groups.pop(group)
        ax.plot(_times(rows), rows["observed"], color=colour, label=plain(name), zorder=3)
    others = [
        np.column_stack([ax.convert_xunits(_times(rows)), rows["observed"]])
        for rows in groups.values()
    ]
    if others:
        ax.add_collection(LineCollection(others, color=GREY, lw=0.5, alpha=0.4, label="The others"))
    ax.autoscale()
    return _finished(ax, calibration, "Each group, as observed")


def plot_lag(calibration: Fit, ax: Axes | None = None) -> Axes:
    """How far behind the total each group is, the furthest first."""
    lag = _lags(calibration)
    ax, shown = axes_or_new(ax), lag.head(MOST_BARS)
    points = shown["points_behind"]
    ax.barh(range(len(shown)), points, color=np.where(points > 0, PALETTE[1], PALETTE[0]))
    name_rows(ax, names(shown["group"], 26).values(), 14)
    ax.axvline(0, color="black", linewidth=0.8)
    which = (
        f"The {len(shown)} of {len(lag):,} groups furthest" if lag[MOST_BARS:].size else "How far"
    )
    titles(ax, f"{which} behind the total", "Percentage points behind, in the last period fitted")
    return ax


def plot_fitted_settings(calibration: Fit, ax: Axes | None = None) -> Axes:
    """Where the ensemble lies within each setting's range."""
    settings = calibration.settings
    ax = axes_or_new(ax)
    spread = np.linspace(-0.2, 0.2, len(calibration.ensemble))
    for y, row in enumerate(settings.itertuples()):
        colour = PALETTE[0] if row.identified else PALETTE[1]
        low, high, best = _place(row, [row.low, row.high, row.best])
        ax.barh(y, high - low, 0.5, low, color=colour, alpha=0.18)
        if row.setting in calibration.ensemble:
            members = _place(row, calibration.ensemble[row.setting].to_numpy())
            ax.plot(members, y + spread, ".", color=colour, ms=3.5, clip_on=False)
        ax.plot(best, y, "D", color="black", ms=6, clip_on=False)
        for x, side, end in ((0, "left", row.range_low), (1, "right", row.range_high)):
            ax.text(x, y + 0.27, f"{end:g}", ha=side, va="top", fontsize=SMALL, color=GREY)
        verdict = "identified" if row.identified else "not identified"
        said = f"{number(row.best)} ({number(row.low)} to {number(row.high)})\n{verdict}"
        ax.text(1.03, y, said, va="center", fontsize=SMALL)
    scales = ("\n(log scale)" if scale == "log" else "" for scale in settings["scale"])
    name_rows(
        ax, map("".join, zip(map(setting_name, settings["setting"]), scales, strict=True)), 52
    )
    titles(ax, "What the curve says of each setting", "Place in the range searched")
    ax.set(xlim=(-0.01, 1.01), xticks=[])
    ax.grid(False)
    dots = "Dots: the ensemble." if calibration.lag.empty else "These are for the total."
    footnote(ax, "Diamonds: the best fit. Bars: 90% intervals, stretched to reach it.", dots)
    return ax


def _place(row: Any, values: Any) -> np.ndarray:
    """Where values lie in a setting's range, from 0 to 1."""
    scaled = np.log if row.scale == "log" else np.asarray
    low, high = scaled([row.range_low, row.range_high])
    return (scaled(values) - low) / (high - low)


def figures(calibration: Fit) -> Iterator[tuple[str, Figure]]:
    """Those that a calibration's folder holds, by name."""
    parts = list(calibration.treatments.values()) or [calibration]
    if ahead := [part for part in parts if part.total["forecast"].notna().any()]:
        yield "forecast", _panels(plot_forecast, ahead)
    if not calibration.lag.empty:
        plots = (partial(plot, calibration) for plot in (plot_group_curves, plot_lag))
        yield "lag", stacked((WIDTH, 2 * HEIGHT), *plots)
    yield "fit", _panels(plot_fit, parts)
    yield "settings", stacked(SIZE, partial(plot_fitted_settings, calibration))


def _panels(plot: Callable[..., Axes], parts: list[Fit]) -> Figure:
    return stacked((WIDTH, len(parts) * HEIGHT), *(partial(plot, part) for part in parts))


def _lags(calibration: Fit) -> pd.DataFrame:
    if calibration.lag.empty:
        raise InputError("There are no groups to draw. Calibrate by a column, such as a region.")
    return calibration.lag.dropna(subset="points_behind")


def _times(rows: pd.DataFrame) -> Any:
    return rows["date" if "date" in rows else "period"].to_numpy()


def _observations(calibration: Fit, ax: Axes | None) -> Axes:
    if several := list(calibration.treatments):
        raise InputError(f"Choose a treatment to draw, as in found.treatments[{several[0]!r}].")
    ax, seen = axes_or_new(ax), calibration.total.dropna(subset="observed")
    size = 4.5 if len(seen) < 60 else 2.5
    for label, rows, style in (
        ("Observed", seen[~seen["held_out"] & ~seen["outlier"]], {}),
        ("Observed, held out", seen[seen["held_out"]], {"mfc": "white"}),
        ("Observed, an outlier", seen[seen["outlier"]], {"marker": "x", "ms": 6}),
    ):
        if not rows.empty:
            look: dict[str, Any] = {"marker": "o", "ms": size, "color": "black", **style}
            ax.plot(_times(rows), rows["observed"], ls="", label=label, zorder=5, **look)
    return ax


def _curves(ax: Axes, calibration: Fit, rows: pd.DataFrame, *curves: str) -> None:
    """Each with its errors: in sample only if it is drawn there."""
    scores = errors(calibration.total).set_index("curve").reindex(curves)
    scores.columns = ["in sample", "held out"]
    if rows["forecast"].notna().all():
        scores = scores[["held out"]]
    for curve, found in scores.iterrows():
        said = ", ".join(f"{100 * error:.1f} {where}" for where, error in found.dropna().items())
        colour, dashes, width = LOOKS[curve]
        ax.plot(
            _times(rows), rows[curve], dashes, color=colour, linewidth=width,
            marker="s" if len(rows) == 1 else "",
            label=f"{NAMES[curve]}\nRMSE in points:\n{said}" if said else NAMES[curve],
        )  # fmt: skip


def _band(ax: Axes, rows: pd.DataFrame, name: str, colour: str, alpha: float, label: str) -> None:
    ax.fill_between(
        _times(rows), rows[f"{name}_low"], rows[f"{name}_high"], color=colour, alpha=alpha,
        linewidth=6 if len(rows) == 1 else 0, label=label,
    )  # fmt: skip


def _finished(ax: Axes, calibration: Fit, title: str) -> Axes:
    periods_on_x(ax)
    top = min(ax.get_ylim()[1], 1.02)
    ax.set_ylim(-0.02 * top, top)
    if calibration.treatment:
        title = f"{calibration.treatment}: {title[0].lower()}{title[1:]}"
    titles(ax, title, y=axis_label(calibration.measure, calibration.best))
    in_percent(ax.yaxis)
    legend(ax)
    return ax
