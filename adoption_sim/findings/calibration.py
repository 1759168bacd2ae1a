"""A calibration in a few sentences and tables, for the terminal and the report."""

import math
import re

import pandas as pd

from adoption_sim.findings import words
from adoption_sim.findings.brief import Brief, Digest, Finding, digest, noted, said
from adoption_sim.findings.grid import spaced
from adoption_sim.findings.settings import settings_tables
from adoption_sim.results.fit import NAMES, Fit, errors

COUNTED = {
    "treated_share": "patients given the treatment",
    "using": "physicians using the treatment",
    "adopted": "physicians ever convinced",
    "tried": "physicians who have tried the treatment",
}
NOT_TESTED = "No rows were held out, so the forecast has not been tested on this data."
DATES_SHOWN, GROUPS_SHOWN = 5, 10


def brief_of(found: Fit) -> Brief:
    ahead = found.total[found.total["forecast"].notna()]
    if found.treatments:
        answer, tables = _market(found)
    else:
        answer, tables = _answer(found, ahead), [_forecast(found, ahead)] if len(ahead) else []
    tables += [_scores(found), _fitted(found), *([] if found.lag.empty else [_lags(found)])]
    # The table of fitted settings has the key of each.
    fitted = "|".join(map(re.escape, sorted(found.settings["setting"], key=len, reverse=True)))
    keys = re.compile(rf"(?:{fitted})(?![\w]|\.\w)|\b[a-z_]+\.[a-z_.]+(?= = )")
    notes = (keys.sub(lambda key: words.setting(key[0]), note) for note in found.notes)
    return Brief(
        "Where uptake is heading" if len(ahead) else "The fit to observed uptake",
        "Simulated physicians, fitted to an observed curve.",
        answer + said(("Who lags", _behind(found))),
        tables,
        noted(notes),
        settings_tables(found.best),
    )


def _answer(found: Fit, ahead: pd.DataFrame) -> list[Finding]:
    total, scores = found.total, errors(found.total).set_index("curve") * 100
    when, held = words.clock_of(found.best).name, total[total["held_out"]]
    now = total[total["forecast"].isna() & ~total["outlier"]].iloc[-1]
    lead = (
        f"The share of {COUNTED[found.measure]} was {now['observed']:.1%} in {when(now['period'])}."
    )
    fit = (
        "The model's own curve misses the observations that it was fitted to by "
        f"{scores['rmse_in_sample']['fitted']:.1f} points (RMSE)."
    )
    if ahead.empty:
        return said(("Fit", f"{lead} {fit}"), ("Forecast", "For a forecast, give a horizon."))
    end = ahead.iloc[-1]
    lead += (
        f" The forecast for {when(end['period'])} is {end['forecast']:.1%}, with a 90% band from "
        f"{_band(end)}."
    )
    tested = NOT_TESTED
    if not held.empty:
        inside = held["observed"].between(held["forecast_low"], held["forecast_high"]).sum()
        missed = scores["rmse_held_out"]
        tested = (
            f"It missed the {words.counted(len(held), 'held-out row')} by {missed['forecast']:.1f} "
            f"points (RMSE), against {missed['damped_trend']:.1f} for a damped trend, and its band "
            f"held {inside:,} of them."
        )
    return said(("Forecast", lead), ("How sure", tested), ("Fit", fit))


def _market(found: Fit) -> tuple[list[Finding], list[Digest]]:
    """The answer, and its table, where several treatments were fitted."""
    when, fit = words.clock_of(found.best).name, found.fit
    last = when(fit["period"].max())
    scores = 100 * found.scores.pivot(index="treatment", columns="curve")
    seen = fit[fit["forecast"].isna() & ~fit["outlier"]]
    now = seen.drop_duplicates("treatment", keep="last").set_index("treatment")
    end = fit[fit["period"] == fit["period"].max()].set_index("treatment").reindex(now.index)
    scores = scores.reindex(now.index)
    columns = {
        "Treatment": list(now.index),
        "Last fitted": _percents(now["observed"]),
        "Forecast": _percents(end["forecast"]),
        "90% band": [_band(row) if pd.notna(row["forecast"]) else "" for _, row in end.iterrows()],
        "Observed": _percents(end["observed"].where(end["forecast"].notna())),
    }
    missed = scores["rmse_in_sample"]["fitted"]
    close = (
        f"The model's own curves miss the observations that they were fitted to by "
        f"{missed.mean():.1f} points on average (RMSE), and by {missed.max():.1f} for "
        f"{missed.idxmax()}."
    )
    if end["forecast"].isna().all():
        answer = said(("Fit", close), ("Forecast", "For a forecast, give a horizon."))
        return answer, [digest(f"Each treatment in {last}", columns)]
    shares = [f"{share:.1%} for {name}" for name, share in end["forecast"].dropna().items()]
    lead = f"The forecast share of {COUNTED[found.measure]} in {last} is {words.listed(shares)}."
    tested = NOT_TESTED
    note = f"The last period fitted is {when(now['period'].max())}. Each share is rounded alone."
    if fit["held_out"].any():
        ours, trend = (scores["rmse_held_out"][curve] for curve in ("forecast", "damped_trend"))
        columns |= {"Its error": _rounded(ours, 1), "Damped trend's": _rounded(trend, 1)}
        note += " Errors are the RMSE of all the held-out rows, in points."
        tested = (
            f"It missed the held-out rows by {ours.mean():.1f} points on average (RMSE), against "
            f"{trend.mean():.1f} for a damped trend, and was the closer for {sum(ours < trend)} "
            f"of the {ours.count()}."
        )
    answer = said(("Forecast", lead), ("How sure", tested), ("Fit", close))
    return answer, [digest(f"Each treatment in {last}", columns, note)]


def _behind(found: Fit) -> str:
    return "".join(
        f"Of {words.counted(len(found.lag), 'group')}, {words.quoted(last.group)} is furthest "
        f"behind the total, by {last.points_behind:.1f} points."
        for last in found.lag.head(1).itertuples()
    )


def _forecast(found: Fit, ahead: pd.DataFrame) -> Digest:
    when, rows = words.clock_of(found.best).name, ahead.iloc[spaced(range(len(ahead)), DATES_SHOWN)]
    columns = {
        "When": [words.capital(when(period)) for period in rows["period"]],
        "Forecast": _percents(rows["forecast"]),
        "90% band": [_band(row) for _, row in rows.iterrows()],
        "Observed": _percents(rows["observed"]),
        "Model alone": _percents(rows["ensemble_mean"]),
        "Damped trend": _percents(rows["damped_trend"]),
    }
    note = (
        "The forecast is the model's ensemble, corrected for how it missed the data. Policy runs "
        "use the model alone."
    )
    return digest("Forecast", columns, note)


def _scores(found: Fit) -> Digest:
    scores = found.scores.groupby("curve").mean(numeric_only=True).reindex(NAMES).dropna(how="all")
    columns = {
        "Curve": [NAMES[curve] for curve in scores.index],
        "In sample": _rounded(100 * scores["rmse_in_sample"], 2),
        "Held out": _rounded(100 * scores["rmse_held_out"], 2),
    }
    note = "In sample, the damped trend looks only one period ahead."
    if found.treatments or not found.lag.empty:
        note += f" Each figure is a mean over the {'treatments' if found.lag.empty else 'groups'}."
    return digest("Errors (RMSE), in points", columns, note)


def _lags(found: Fit) -> Digest:
    rows = found.lag.dropna(subset="points_behind").head(GROUPS_SHOWN)
    step = words.Clock(found.best.calendar).unit
    columns = {
        "Group": list(rows["group"]),
        "Share of the whole": _percents(rows["share"]),
        "Level": _percents(rows["level"]),
        "Points behind": _rounded(rows["points_behind"], 1),
        f"{words.capital(step)}s behind": _rounded(rows["periods_behind"], 0),
    }
    note = (
        "At the last period fitted. A negative lag is a lead, and a blank means that the total is "
        f"never at that level. lag.csv has all {len(found.lag):,}."
    )
    return digest("The groups furthest behind", columns, note)


def _fitted(found: Fit) -> Digest:
    rows = list(found.settings.itertuples())
    columns = {
        "Setting": [words.setting_name(row.setting) for row in rows],
        "Best fit": [words.number(row.best) for row in rows],
        "90% interval": [f"{words.number(row.low)} to {words.number(row.high)}" for row in rows],
        "Searched": [f"{row.range_low:g} to {row.range_high:g}" for row in rows],
        "Identified": ["yes" if row.identified else "no" for row in rows],
    }
    note = "" if found.lag.empty else "For the total. Each group's own are in scenario.toml. "
    note += "The list of settings below is the best fit's, as in best-fit.toml."
    return digest("Fitted settings", columns, note)._replace(keys=[row.setting for row in rows])


def _band(row: pd.Series) -> str:
    return f"{row['forecast_low']:.1%} to {row['forecast_high']:.1%}"


def _percents(shares: pd.Series) -> list[str]:
    return [text and f"{text}%" for text in _rounded(100 * shares, 1)]


def _rounded(values: pd.Series, digits: int) -> list[str]:
    return ["" if math.isnan(value) else f"{value:z.{digits}f}" for value in values]
