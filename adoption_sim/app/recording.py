"""Replicate 0 of a scenario, run to its end and kept period by period for playing back."""

from typing import NamedTuple

import numpy as np

from adoption_sim.belief import Belief
from adoption_sim.engine.actions import trial_result
from adoption_sim.engine.batch import Batch
from adoption_sim.engine.cohort import Cohort
from adoption_sim.engine.roster import physician_ids
from adoption_sim.errors import InputError
from adoption_sim.findings.words import Clock
from adoption_sim.scenario import Scenario
from adoption_sim.settings.actions import Trial

MOST_PERIODS, MOST_ROWS = 1_000, 4_000  # rows are periods × estimands
MOST_BELIEFS = 30_000_000  # physicians × periods × estimands, since every belief is kept
FOLLOWED = 2_000  # physicians who are drawn, and can be picked
HISTORY = (
    *("count", "total", "weight_on_posterior", "effective_threshold", "confidence"),
    *("convinced", "mandate", "trial_share", "harm_allowance"),
)


class TrialResult(NamedTuple):
    trial: Trial
    estimand: int
    result: float


class Estimand:
    """What physicians believe of one treatment's benefit or harm, and who uses that treatment.

    Arrays have a row a period. `history` has columns for the `followed` physicians only.
    """

    def __init__(self, batch: Batch, cohort: Cohort, followed: np.ndarray) -> None:
        scenario, self.followed = batch.scenario, followed
        self.number, self.is_harm = int(cohort.features["treatment"]), bool(cohort.features["harm"])
        self.treatment, truth = scenario.treatments[self.number], batch.truths[self.number]
        course = truth.harm if self.is_harm and truth.harm else truth
        self.effect, self.standard = course.effect[0], course.standard[0]
        self.name = f"harm of {self.treatment.name}" if self.is_harm else self.treatment.name
        self.outcome_sd = None if self.is_harm else scenario.treatment.outcome_sd
        self.binary = self.outcome_sd is None
        self.prior_means = cohort.prior_mean[0].copy()
        self.prior_strengths = cohort.prior_strength[0].copy()
        rows, size = scenario.periods + 1, scenario.population.size
        self.beliefs, self.using = np.empty((rows, size), np.float32), np.empty((rows, size), bool)
        kept = (*HISTORY, "margin") if scenario.rivals else HISTORY
        self.history = {name: np.empty((rows, len(followed))) for name in kept}
        self.using_share, self.adopted_share = np.empty((2, rows))
        # The lowest, the mean and the highest. A harm is measured against standard care's.
        self.thresholds = np.empty((rows, 3))
        self.adopted_at = np.empty(size)

    def record(self, cohort: Cohort, period: int) -> None:
        self.beliefs[period], self.using[period] = cohort.belief_mean[0], cohort.using[0]
        self.adopted_at[:] = cohort.adopted_at[0]
        self.using_share[period] = self.using[period].mean()
        self.adopted_share[period] = np.mean(self.adopted_at <= period)
        bars = self.standard[period] if self.is_harm else cohort.effective_threshold
        self.thresholds[period] = bars.min(), bars.mean(), bars.max()
        for name, values in self.history.items():
            values[period] = getattr(cohort, name)[0, self.followed]

    def prior(self, place: int) -> Belief:
        """Of the physician at this place among the followed."""
        index = self.followed[place]
        return Belief(self.prior_means[index], self.prior_strengths[index], self.outcome_sd)


class Recording:
    """Under the scenario's policy, if it has one. `estimands` has the benefits, then the harms."""

    def __init__(self, scenario: Scenario) -> None:
        _check_size(scenario)
        self.scenario, self.clock = scenario, Clock(scenario.calendar)
        size = scenario.population.size
        batch = Batch(scenario, [*scenario.arms.values()][-1], range(1))
        # Evenly spaced, because groups and the rows of a file may sit in order.
        self.followed = np.arange(min(size, FOLLOWED)) * size // min(size, FOLLOWED)
        self.ids = [str(name) for name in physician_ids(scenario, self.followed)]
        self.estimands = [Estimand(batch, cohort, self.followed) for cohort in batch.estimands]
        self.benefits = self.estimands[: len(scenario.treatments)]
        self.trials: dict[int, list[TrialResult]] = {}  # by period
        for period in range(scenario.periods + 1):
            batch.run_period()
            if found := _trial_results(batch, period):
                self.trials[period] = found
            for estimand, cohort in zip(self.estimands, batch.estimands, strict=True):
                estimand.record(cohort, period)
        self.ties = batch.cohort.state.ties
        self.group, self.file_rows = batch.physicians.group, batch.physicians.rows


def _check_size(scenario: Scenario) -> None:
    estimands = sum(2 if treatment.harm else 1 for treatment in scenario.treatments)
    whose = f" with {estimands} treatments and harms" if estimands > 1 else ""
    if scenario.periods > (most := min(MOST_PERIODS, MOST_ROWS // estimands)):
        raise InputError(f"periods: the dashboard's limit{whose} is {most:,}. Use fewer.")
    if scenario.population.size > (most := MOST_BELIEFS // max(scenario.periods, 10) // estimands):
        raise InputError(
            f"population.size: over {scenario.periods:,} periods the dashboard's limit{whose} is "
            f"{most:,} physicians. Use fewer, as with --set population.size=10000."
        )


def _trial_results(batch: Batch, period: int) -> list[TrialResult]:
    found = []
    for scheduled, luck in batch.deliveries.get(period, ()):
        if isinstance(trial := scheduled.action, Trial):
            cohort = batch.aim(trial)
            result = np.asarray(trial_result(trial, cohort, luck)).item()
            found.append(TrialResult(trial, batch.estimands.index(cohort), result))
    return found
