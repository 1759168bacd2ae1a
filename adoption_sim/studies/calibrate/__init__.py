"""`calibrate`: fit the physicians to an observed curve, and forecast it."""

from __future__ import annotations

import hashlib
import warnings
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from adoption_sim.errors import InputError, ScenarioWarning
from adoption_sim.inputs.observed import Observed, read_observed
from adoption_sim.inputs.table import Source
from adoption_sim.results.fit import errors, stacked
from adoption_sim.run.runner import Runner
from adoption_sim.scenario import Scenario
from adoption_sim.studies.calibrate import groups, notes, posterior, regions, tables
from adoption_sim.studies.calibrate.calibration import Calibration
from adoption_sim.studies.calibrate.problem import Problem, pose
from adoption_sim.studies.calibrate.simulator import Simulator
from adoption_sim.studies.calibrate.whole import Whole, fit_whole, points_for
from adoption_sim.studies.study import Identity, Options, running


def calibrate(
    scenario: Scenario | None = None,
    observed: Source | Observed | None = None,
    *,
    holdout: int = 0,
    horizon: int = 0,
    by: str | None = None,
    columns: Mapping[str, str] | None = None,
    measure: str | None = None,
    dates: str | None = None,
    **options: Unpack[Options],
) -> Calibration:
    """Fit the settings in `[ranges]`, or else default ones, to the curve under no policy.

    observed: a file or a DataFrame; `measure` says which share it holds, if its columns do not.
        With a `treatment` column, all their shares are fitted at once.
    holdout: how many of its last rows are kept out of the fit, and only scored.
    horizon: how many periods to forecast after its last row.
    by: a column, such as a region, each of whose values is fitted as a group.
    columns: the file's own names for columns, as in {"numerator": "items"}.
    dates: "day-first" or "month-first", for dates such as 01/02/2024.
    """
    if observed is None or not isinstance(scenario, Scenario | None):
        raise InputError('Give the curve by name, as in calibrate(observed="prescribing.csv").')
    inputs = [Path(observed)] if isinstance(observed, str | PathLike) else []
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always", ScenarioWarning)
        if not isinstance(observed, Observed):
            observed = read_observed(observed, measure, dates, columns, by)
    of_the_file = [str(w.message) for w in raised if w.category is ScenarioWarning]
    problem = pose(scenario or Scenario(), observed, holdout, horizon)
    if observed.groups:
        groups.check(problem)
    question = {"observed curve": _digest(observed), "measure": observed.measure}
    question |= {"holdout": str(holdout), "horizon": str(horizon)}
    question |= {"calibration": problem.scenario.fingerprint}
    with running(Calibration, problem.scenario, question, options, *inputs) as run:
        found = _solved(problem, run.runner, run.identity, of_the_file)
        run.finish(found)
    return found


def _digest(observed: Observed) -> str:
    parts = (observed.periods, observed.shares, observed.n, observed.weights)
    inner = {name: _digest(one) for name, one in (observed.groups | observed.treatments).items()}
    return hashlib.sha256(
        repr([[np.asarray(p).tolist() for p in parts], inner]).encode()
    ).hexdigest()


def _solved(
    problem: Problem, runner: Runner, identity: Identity, of_the_file: list[str]
) -> Calibration:
    series, count = problem.series, len(problem.series.observed.groups)
    simulator = Simulator(problem.scenario, problem.space, series, runner)
    points = points_for(simulator) + (regions.points_for(count) if count else 0)
    each = simulator.sized(posterior.physicians_for(len(series.timeline)))["replicates"]
    runner.expected = points * each + 2 * problem.scenario.replicates

    whole = fit_whole(simulator)
    parts = groups.fit_groups(simulator, whole) if count else None
    ensemble = (parts or whole).ensemble
    best = problem.scenario.with_settings(whole.best).with_settings((parts or whole).best)
    scenario = best.with_settings({"ensemble": ensemble})

    fitted, *by_group = simulator.means(best, groups=bool(parts))
    pooled = parts.mean_curve if parts else simulator.means(scenario)[0]
    total, bass = _total(problem, whole, fitted, pooled)
    fit, scores, lag = total, errors(total), pd.DataFrame()
    if parts:
        fit, scores, lag = groups.group_tables(simulator, parts, np.array(by_group))

    rmse = np.sqrt(posterior.squared_error(whole.model, whole.posterior.curves))
    return Calibration(
        identity,
        scenario=scenario,
        best=best,
        fit=fit,
        total=total,
        lag=lag,
        settings=whole.settings,
        ensemble=pd.DataFrame(ensemble if parts else ensemble | {"rmse": rmse}),
        scores=scores,
        measure=series.observed.measure,
        bass=bass,
        rmse_limit=float(rmse.max()),
        notes=(
            *of_the_file,
            *notes.on_the_fit(problem, whole, total),
            *(notes.on_groups(problem, parts, fit) if parts else ()),
            *notes.on_the_settings(problem, whole, simulator.possible),
            *notes.on_the_market(problem),
            *notes.on_the_scenario(problem),
        ),
    )


def _total(
    problem: Problem, whole: Whole, fitted: np.ndarray, pooled: np.ndarray
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The whole population's table and Bass curve, given the best fit and the ensemble's mean."""
    series, scenario = problem.series, problem.scenario
    size = np.inf if whole.singles is None else scenario.population.size
    columns = np.arange(len(fitted)).reshape(len(series.parts), -1)
    fits, basses = [], []
    for part, forecast, its in zip(series.parts, whole.forecasts, columns, strict=True):
        singles = None if whole.singles is None else whole.singles[:, its]
        own = tables.own_curves(part, fitted[its], whole.posterior.curves[:, its], singles, size)
        fit, bass = tables.fit_table(part, scenario.calendar, own, forecast)
        fits.append(fit.assign(ensemble_mean=pooled[its][fit["period"] - series.timeline[0]]))
        basses.append(bass)
    if series.market is None:
        return fits[0], basses[0]
    by_name, bass_by_name = (
        dict(zip(series.market.numbers, v, strict=True)) for v in (fits, basses)
    )
    return stacked(by_name, "treatment"), bass_by_name
