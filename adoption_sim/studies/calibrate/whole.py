"""The fit to a whole population: one curve, the total of its groups, or each treatment's."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from adoption_sim.inputs.observed import CUMULATIVE
from adoption_sim.studies import ranges
from adoption_sim.studies.calibrate import tables
from adoption_sim.studies.calibrate.error_model import Band, Together, to_angle
from adoption_sim.studies.calibrate.market import within_the_whole
from adoption_sim.studies.calibrate.posterior import POINTS, Posterior, sample_posteriors
from adoption_sim.studies.calibrate.simulator import Simulator

FEW = 6  # settings


class Whole(NamedTuple):
    model: Together
    posterior: Posterior
    best: dict[str, float]  # by dotted key
    ensemble: dict[str, list[float]]  # as in [ensemble]
    forecasts: list[Band]  # for each of the series' parts
    settings: pd.DataFrame
    singles: np.ndarray | None  # populations drawn from the ensemble, if physicians share luck


def points_for(simulator: Simulator) -> int:
    """Several curves leave little room for many settings, so the search needs more points."""
    return 2 * POINTS if simulator.series.market and len(simulator.space) > FEW else POINTS


def fit_whole(simulator: Simulator) -> Whole:
    scenario, space, series = simulator.scenario, simulator.space, simulator.series
    market, parts = series.market, series.parts
    closed = bool(market and market.closed)
    model = Together([part.error_model() for part in parts], closed)
    if simulator.shares_luck:
        # How far a shared trial or network takes one population depends on the settings, so it is
        # measured at a rough fit.
        [rough] = sample_posteriors(
            simulator.curves, [model], len(space), scenario.seed, POINTS // 5
        )
        luck = to_angle(simulator.singles(ranges.values_at(space, rough.best)))
        each = zip(parts, np.hsplit(luck, len(parts)), strict=True)
        size = scenario.population.size
        model = Together([part.error_model(np.cov(own.T), size) for part, own in each], closed)
    [posterior] = sample_posteriors(
        simulator.curves, [model], len(space), scenario.seed, points_for(simulator)
    )
    best = ranges.values_at(space, posterior.best)
    ensemble = {key: v.tolist() for key, v in ranges.table(space, posterior.points).items()}
    forecasts = model.forecasts(posterior.curves)
    if market and series.observed.measure not in CUMULATIVE:
        # A treatment that is yet to launch will take a share of its own.
        all_observed = set(scenario.treatment_names) <= market.numbers.keys()
        forecasts = within_the_whole(forecasts, exactly=closed and all_observed)
    return Whole(
        model,
        posterior,
        best,
        ensemble,
        forecasts,
        tables.settings_table(space, best, posterior.points, simulator.possible.points),
        simulator.singles({"ensemble": ensemble}) if simulator.shares_luck else None,
    )
