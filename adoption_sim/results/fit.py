"""What a calibration found. docs/calibration.md describes the tables' columns."""

from dataclasses import dataclass, fields, replace
from typing import Any

import pandas as pd

from adoption_sim.scenario import Scenario

NAMES = {
    "fitted": "The model's own curve",
    "forecast": "Forecast",
    "damped_trend": "Damped trend",
    "bass": "Bass curve",
    "line": "Straight line",
    "recent_line": "Line on the latest trend",
}
SCORED = ("fitted", "bass", "line", "recent_line", "damped_trend", "forecast")


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    scenario: Scenario  # for policy runs: its [ensemble] is a sample of the posterior
    best: Scenario  # the best fit alone, whose mean curve is `fitted`
    fit: pd.DataFrame  # a row for each observation and period ahead, by any group or treatment
    total: pd.DataFrame  # the same for the whole population, so `fit` itself without groups
    lag: pd.DataFrame  # a row for each group, the furthest behind first
    settings: pd.DataFrame  # a row for each fitted setting
    ensemble: pd.DataFrame  # a row for each member
    scores: pd.DataFrame  # RMSE of the model, the forecast and the baselines
    measure: str
    bass: dict[str, Any]  # the Bass curve's values; with several treatments, by name
    rmse_limit: float  # the largest RMSE of any member
    notes: tuple[str, ...]
    treatment: str = ""  # if this is one treatment's part of a fit to several

    @property
    def treatments(self) -> dict[str, "Fit"]:
        """If several were fitted, each one's part of the tables, by name."""
        if "treatment" not in self.fit:
            return {}
        whole = Fit(*(getattr(self, field.name) for field in fields(Fit)))  # which cannot be saved
        return {
            name: replace(
                whole,
                fit=rows,
                total=rows,
                scores=errors(rows),
                bass=self.bass[name],
                treatment=name,
            )
            for name, rows in _by_treatment(self.fit).items()
        }


def stacked(tables: dict[str, pd.DataFrame], column: str) -> pd.DataFrame:
    """One below another, with their names in a first column."""
    return pd.concat(tables, names=[column]).reset_index(column).reset_index(drop=True)


def _by_treatment(fit: pd.DataFrame) -> dict[str, pd.DataFrame]:
    parts = fit.groupby("treatment", sort=False)
    return {str(name): rows.drop(columns="treatment") for name, rows in parts}


def errors(fit: pd.DataFrame) -> pd.DataFrame:
    """Each curve's RMSE, in sample and held out. The damped trend's first is one step ahead."""
    if "treatment" in fit:
        return stacked({n: errors(rows) for n, rows in _by_treatment(fit).items()}, "treatment")
    curves = [c for c in SCORED if fit["held_out"].any() or c not in ("recent_line", "forecast")]
    squares = fit[curves].sub(fit["observed"], axis=0) ** 2
    scored = {
        "rmse_in_sample": fit["observed"].notna() & ~fit["held_out"],
        "rmse_held_out": fit["held_out"],
    }
    found = {name: squares[rows].mean(skipna=False) ** 0.5 for name, rows in scored.items()}
    return pd.DataFrame(found).rename_axis("curve").reset_index()
