"""Replicate 0 of a scenario, run to its end and kept period by period for playing back."""

from typing import NamedTuple

import numpy as np

from adoption_sim.belief import Belief
from adoption_sim.engine.actions import trial_result
from adoption_sim.engine.batch import Batch
from adoption_sim.engine.roster import physician_ids
from adoption_sim.errors import InputError
from adoption_sim.findings.words import Clock
from adoption_sim.scenario import Scenario
from adoption_sim.settings.actions import Trial

MOST_PERIODS = 1_000
MOST_BELIEFS = 30_000_000  # physicians × periods, since every belief is kept
FOLLOWED = 2_000  # physicians who are drawn, and can be picked
HISTORY = (
    *("count", "total", "weight_on_posterior", "effective_threshold", "confidence"),
    *("convinced", "mandate", "trial_share"),
)


class Finding(NamedTuple):
    trial: Trial
    result: float


class Recording:
    """Under the scenario's policy, if it has one.

    Arrays have a row a period. `history` has columns for the `followed` physicians only.
    """

    def __init__(self, scenario: Scenario) -> None:
        _check_size(scenario)
        self.scenario, size, rows = scenario, scenario.population.size, scenario.periods + 1
        batch = Batch(scenario, [*scenario.arms.values()][-1], range(1))
        cohort, self.clock = batch.cohort, Clock(scenario.calendar)
        # Evenly spaced, because groups and the rows of a file may sit in order.
        self.followed = np.arange(min(size, FOLLOWED)) * size // min(size, FOLLOWED)
        self.ids = [str(name) for name in physician_ids(scenario, self.followed)]
        self.beliefs, self.using = np.empty((rows, size), np.float32), np.empty((rows, size), bool)
        self.history = {name: np.empty((rows, len(self.followed))) for name in HISTORY}
        self.thresholds = np.empty((rows, 3))  # the lowest, the mean and the highest
        self.findings: dict[int, list[Finding]] = {}  # of each period's trials
        for period in range(rows):
            batch.run_period()
            if found := _trial_results(batch, period):
                self.findings[period] = found
            self.beliefs[period], self.using[period] = cohort.belief_mean[0], cohort.using[0]
            demand = cohort.effective_threshold
            self.thresholds[period] = demand.min(), demand.mean(), demand.max()
            for name, values in self.history.items():
                values[period] = getattr(cohort, name)[0, self.followed]
        self.prior_means = cohort.prior_mean[0].copy()
        self.prior_strengths = cohort.prior_strength[0].copy()
        self.adopted_at = cohort.adopted_at[0].copy()
        self.adopted_share = (
            np.searchsorted(np.sort(self.adopted_at), np.arange(rows), side="right") / size
        )
        self.using_share = np.count_nonzero(self.using, axis=1) / size
        self.effect, self.ties = batch.truth.effect[0], cohort.state.ties
        self.standard = batch.truth.standard[0]
        self.group, self.file_rows = batch.physicians.group, batch.physicians.rows

    def prior(self, place: int) -> Belief:
        """Of the physician at this place among the followed."""
        seat, outcome_sd = self.followed[place], self.scenario.treatment.outcome_sd
        return Belief(self.prior_means[seat], self.prior_strengths[seat], outcome_sd)


def _check_size(scenario: Scenario) -> None:
    if scenario.periods > MOST_PERIODS:
        raise InputError(f"periods: the dashboard's limit is {MOST_PERIODS:,}. Use fewer.")
    if scenario.population.size > (most := MOST_BELIEFS // max(scenario.periods, 10)):
        raise InputError(
            f"population.size: over {scenario.periods:,} periods the dashboard's limit is "
            f"{most:,} physicians. Use fewer, as with --set population.size=10000."
        )


def _trial_results(batch: Batch, period: int) -> list[Finding]:
    return [
        Finding(trial, np.asarray(trial_result(trial, batch.cohort, luck)).item())
        for scheduled, luck in batch.deliveries.get(period, ())
        if isinstance(trial := scheduled.action, Trial)
    ]
