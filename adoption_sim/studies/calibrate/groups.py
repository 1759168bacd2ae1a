"""`--by`: a fit for each region, written as the groups of one scenario."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from adoption_sim.errors import InputError
from adoption_sim.results.fit import errors, stacked
from adoption_sim.scenario import Scenario
from adoption_sim.settings import limits
from adoption_sim.settings.section import as_table
from adoption_sim.settings.sections import PER_GROUP
from adoption_sim.studies import ranges
from adoption_sim.studies.calibrate import tables
from adoption_sim.studies.calibrate.problem import Problem
from adoption_sim.studies.calibrate.regions import Region, fit_regions
from adoption_sim.studies.calibrate.series import Series
from adoption_sim.studies.calibrate.simulator import Simulator, depends_on_size
from adoption_sim.studies.calibrate.whole import Whole
from adoption_sim.studies.ranges import Axis

RECENT = 12  # periods whose denominators give a group's size
PHYSICIANS_A_GROUP = 25  # on average, unless the scenario states a size


class Groups(NamedTuple):
    best: dict[str, Any]  # changes to the scenario, by dotted key
    ensemble: dict[str, list[float]]
    own: list[str]  # the keys that each group has fitted for itself
    regions: dict[str, Region]
    shares: np.ndarray  # of the recent denominators
    unfitted: list[str]  # those with too few rows, which are fitted to the total

    @property
    def mean_curve(self) -> np.ndarray:
        """Of the whole ensemble, from the curves in hand: running it would take as long again."""
        return self.shares @ [r.posterior.curves.mean(axis=0) for r in self.regions.values()]

    @property
    def gone(self) -> list[str]:
        """Those that are no longer reported."""
        return [name for name, share in zip(self.regions, self.shares, strict=True) if not share]


def check(problem: Problem) -> None:
    scenario, count = problem.scenario, len(problem.series.observed.groups)
    if problem.series.market:
        raise InputError("by: a rival cannot be fitted by group. Make it the first [treatment].")
    if count > limits.GROUPS:
        raise InputError(f"by: gives {count:,} groups, past the limit of {limits.GROUPS:,}.")
    if scenario.population.groups or depends_on_size(scenario):
        raise InputError(
            "by: makes the scenario's groups, and fits each as physicians who learn alone. Remove "
            "any groups, population file, network and registry event, or fit the total."
        )
    if not any(map(_own_setting, problem.space)):
        raise InputError(
            f"by: groups can differ only in {', '.join(PER_GROUP)}. Range one of them."
        )
    if _size(scenario, count) < count:
        raise InputError(f"population.size: is too small for {count:,} groups. Raise or remove it.")


def fit_groups(simulator: Simulator, whole: Whole) -> Groups:
    """What a group cannot have for itself, such as an event's strength, is the total's best."""
    space = [axis for axis in simulator.space if _own_setting(axis)]
    common = {key: v for key, v in whole.best.items() if all(key != axis.key for axis in space)}
    scenario = simulator.scenario.with_settings(common)
    series = {name: simulator.series.of_group(name) for name in simulator.series.observed.groups}
    sizes = np.array([_recent_size(one) for one in series.values()])
    shares = sizes / sizes.sum()

    unfitted = [name for name, one in series.items() if one.fitted.sum() < 2]
    if all(name in unfitted or not size for name, size in zip(series, sizes, strict=True)):
        raise InputError("by: no group that is still reported has two rows to fit.")
    models = [(simulator.series if n in unfitted else s).error_model() for n, s in series.items()]
    curves = replace(simulator, scenario=scenario, space=space).curves
    found = fit_regions(curves, models, shares, whole.forecasts[0], len(space), scenario.seed)
    regions = dict(zip(series, found, strict=True))

    size = _size(scenario, len(series))
    plain = scenario.with_settings(dict.fromkeys(("policies", "sweep", "ensemble")))
    groups, ensemble = [], {}
    for (name, region), share in zip(regions.items(), _with_someone(shares, size), strict=True):
        best = plain.with_settings(ranges.values_at(space, region.posterior.best))
        groups.append({"name": name, "share": float(share)})
        for axis, values in zip(space, region.posterior.points.T, strict=True):
            home, setting, *part = axis.key.split(".")
            groups[-1][setting] = as_table(getattr(best, home))[setting]
            key = ".".join(["population.groups", name, setting, *part])
            ensemble[key] = axis.values(values).tolist()
    changes = whole.best | {"population.size": size, "population.groups": groups}
    return Groups(changes, ensemble, [axis.key for axis in space], regions, shares, unfitted)


def group_tables(
    simulator: Simulator, groups: Groups, fitted: np.ndarray
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The fit, the mean of the groups' scores, and the lags, given `fitted`[group, period]."""
    total, fits, scores, lags = simulator.series, {}, [], []
    for (name, region), curve, share in zip(
        groups.regions.items(), fitted, groups.shares, strict=True
    ):
        series = total.of_group(name)
        lags.append({"group": name, "share": share})
        known = total if name in groups.unfitted else series
        own = tables.own_curves(known, curve, region.posterior.curves)
        fits[name] = tables.fit_table(series, simulator.scenario.calendar, own, region.forecast)[0]
        if name in groups.unfitted:
            continue
        scores.append(errors(fits[name]))
        held_out = scores[-1].set_index("curve")["rmse_held_out"]
        if name in groups.gone:
            continue
        lags[-1] |= {
            "level": region.forecast.middle[total.places[total.fitted][-1] - 1],
            "points_behind": region.points_behind,
            "periods_behind": region.periods_behind,
            "forecast_rmse": held_out.get("forecast", math.nan),
            "damped_trend_rmse": held_out["damped_trend"],
        }
    fit = stacked(fits, "group")
    mean = pd.concat(scores).groupby("curve", sort=False, as_index=False).mean()
    lag = pd.DataFrame(lags).sort_values("points_behind", ascending=False, kind="stable")
    return fit, mean, lag.reset_index(drop=True)


def _own_setting(axis: Axis) -> bool:
    home, name, *_ = axis.key.split(".")
    return home in ("population", "decision") and name in PER_GROUP


def _size(scenario: Scenario, groups: int) -> int:
    if "size" in scenario.population.model_fields_set:
        return scenario.population.size
    return max(scenario.population.size, PHYSICIANS_A_GROUP * groups)


def _recent_size(series: Series) -> float:
    """Its mean denominator, or 0 for a group that is no longer reported."""
    observed = series.observed
    weights = observed.n if observed.weights is None else observed.weights
    recent = series.seen & (observed.periods > series.cut - RECENT)
    if not recent.any():
        return 0.0
    return 1.0 if weights is None else float(np.mean(weights[recent]))


def _with_someone(shares: np.ndarray, size: int) -> np.ndarray:
    """These shares, with the smallest raised to one physician at the cost of the rest."""
    small = np.zeros(len(shares), bool)
    while True:
        scaled = shares * (1 - small.sum() / size) / shares[~small].sum()
        if not np.any(new := ~small & (scaled * size < 1 - 1e-9)):
            return np.where(small, 1 / size, scaled)
        small |= new
