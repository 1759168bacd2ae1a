"""Four inhalers in one market

`calibrate` fits the shares of England's four LAMA/LABA inhalers at once, with no scenario. The 52
months are cut at 40%, 55% and 70%, and the next 16 are forecast. Warfarin, edoxaban and the other
direct anticoagulants are a second market, cut alike. `scores.csv` has each drug's errors at each
cut, and [docs/calibration.md](../docs/calibration.md#markets) discusses them.

| held-out RMSE in points: the forecast, a damped trend | fitted to March 2016 | to November 2016 | to June 2017 |
| --- | --- | --- | --- |
| aclidinium and formoterol | 12.9, 7.4 | 7.4, 20.2 | 3.9, 5.2 |
| indacaterol and glycopyrronium | 1.5, 3.0 | 2.0, 54.3 | 2.8, 4.1 |
| tiotropium and olodaterol | 1.7, 3.0 | 1.7, 20.3 | 0.9, 0.2 |
| umeclidinium and vilanterol | 13.7, 3.8 | 11.1, 45.2 | 7.6, 8.6 |

In November 2016 the data has no aclidinium, which inflates the other shares. The fit leaves that
month out and the damped trend does not, so the middle cut is no fair contest. The month is also
among the first cut's held-out rows.

The data is the NHS Business Services Authority's, from extracts by the Bennett Institute
(OpenPrescribing). It is not copied here: the folder holds `rivals/eng_lama_laba_inhalers.csv` and
`rivals/eng_anticoagulants.csv`, with `date`, `treatment`, `numerator` and `denominator`.
"""  # noqa: E501

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from adoption_sim import calibrate
from adoption_sim.plots.style import PALETTE, save_figure

MARKETS = {"inhalers": "eng_lama_laba_inhalers.csv", "anticoagulants": "eng_anticoagulants.csv"}
CUTS, AHEAD = (0.4, 0.55, 0.7), 0.3  # of a market's months, as in forecasts.py
METHODS = ["forecast", "damped_trend", "fitted", "bass"]


def fit_at(rows: pd.DataFrame, cut: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The fit's table, and each drug's held-out errors."""
    dates = sorted(set(rows["date"]))
    seen = round(cut * len(dates))
    kept = dates[: seen + round(AHEAD * len(dates))]
    found = calibrate(observed=rows[rows["date"].isin(kept)], holdout=len(kept) - seen)
    errors = found.scores.pivot(index="treatment", columns="curve", values="rmse_held_out")
    held = found.fit[found.fit["held_out"]]
    inside = held["observed"].between(held["forecast_low"], held["forecast_high"])
    return found.fit, errors[METHODS].assign(in_band=inside.groupby(held["treatment"]).mean())


def figure_of(market: str, fits: dict[float, pd.DataFrame]) -> Figure:
    figure = Figure((11, 5), layout="constrained")
    axes = figure.subplots(1, len(fits), sharex=True, sharey=True, squeeze=False)[0]
    for ax, fit in zip(axes, fits.values(), strict=True):
        for (name, rows), colour in zip(fit.groupby("treatment"), PALETTE, strict=False):
            curves = 100 * rows.set_index("date").select_dtypes(float)
            ahead = curves.dropna(subset="forecast")
            ax.plot(curves["observed"], ".", color=colour, markersize=4)
            ax.plot(ahead["forecast"], color=colour, label=str(name).replace("_", " "))
            ax.plot(ahead["damped_trend"], "--", color=colour, linewidth=1)
            low, high = ahead["forecast_low"], ahead["forecast_high"]
            ax.fill_between(ahead.index, low, high, color=colour, alpha=0.15, linewidth=0)
        ax.set_title(f"Fitted to {fit['date'][~fit['held_out']].max():%B %Y}")
        ax.tick_params("x", rotation=45)
    axes[0].set_ylabel("Share of items (%)")
    handles, labels = axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=4, frameon=False)
    figure.suptitle(
        f"England's {market}: observed (dots), the forecast with its 90% band (solid), "
        "and a damped trend (dashed)"
    )
    return figure


def main(out: Path, data: Path, cuts: tuple[float, ...] = CUTS) -> None:
    scores = {}
    for market, file in MARKETS.items():
        rows, fits = pd.read_csv(data / "rivals" / file), {}
        for cut in cuts:
            fits[cut], scores[market, cut] = fit_at(rows, cut)
        save_figure(figure_of(market, fits), out / market)
    pd.concat(scores, names=["market", "cut"]).round(4).to_csv(out / "scores.csv")
