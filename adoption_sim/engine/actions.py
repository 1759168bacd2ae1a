"""What each kind of action does: set levers for a while, or deliver evidence."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from adoption_sim.engine.cohort import Cohort
from adoption_sim.engine.timeline import Scheduled
from adoption_sim.kernel.numerics.binomial import binomial
from adoption_sim.kernel.numerics.random import draws
from adoption_sim.scenario import Scenario
from adoption_sim.settings import actions as kinds


@dataclass(frozen=True)
class RandomStream:
    """An action's own draws for one delivery: a column with a row for each replicate."""

    keys: np.ndarray
    name: str

    def uniform(self) -> np.ndarray:
        return draws(self.keys, self.name)[:, None]

    def normal(self) -> np.ndarray:
        return draws(self.keys, f"{self.name} normal", gaussian=True)[:, None]

    def binomial(self, n: Any, p: Any) -> np.ndarray:
        cases = np.broadcast(self.uniform(), n, p)
        return np.array([[binomial(u, float(size), chance)] for u, size, chance in cases])


def set_levers(
    scenario: Scenario, scheduled: Scheduled, cohorts: list[Cohort], reached: np.ndarray
) -> None:
    """Edit levers that have just been reset, for as long as the action is in force."""
    action = scheduled.action
    cohort = cohorts[scenario.treatment_number(action.treatment)]
    match action:
        case kinds.Samples():
            cohort.trial_share = np.maximum(cohort.trial_share, reached * action.trial_share)
        case kinds.Incentive():
            cohort.threshold -= reached * action.amount
        case kinds.Feedback():
            cohort.threshold -= reached * action.amount * cohort.shortfalls[scheduled.stream]
        case kinds.Reminder():
            cohort.habit *= 1 - reached * action.prompt
        case kinds.Guideline():
            obey = share_of(reached, action.compliance, cohort, f"{scheduled.stream} compliance")
            # Of two guidelines to use different treatments, the later has the higher mandate.
            rank = 1 + scheduled.order if scenario.rivals else 1
            cohort.mandate[obey] = rank if action.use else -1
            if action.binding:
                cohort.heeded_mandate[obey] = cohort.mandate[obey]
        case kinds.Change():
            for name, key, value in action.changes():
                if key not in kinds.TRUTHS:
                    changed = cohorts[scenario.treatment_number(name)]
                    np.copyto(getattr(changed, key.partition(".")[2]), value, where=reached)
    action.set_levers(cohort, reached)


def shortfall(action: kinds.Feedback, cohort: Cohort) -> np.ndarray:
    """The benchmark less each physician's treated share last period; 0 if they had no patients."""
    treated, patients = cohort.treated, cohort.patients * (cohort.period > 1)
    everyone = treated.sum(axis=1) / np.maximum(patients.sum(axis=1), 1)
    benchmark = everyone[:, None] if action.benchmark is None else action.benchmark
    return np.where(patients > 0, benchmark - treated / np.maximum(patients, 1), 0)


def share_of(among: np.ndarray, share: Any, cohort: Cohort, stream: str) -> np.ndarray:
    """That share of these physicians, by lot. A larger share includes a smaller one."""
    if np.all(share == 1):
        return among
    lots = np.where(among, draws(cohort.state.keys, stream).reshape(cohort.shape), 2)
    count = (np.asarray(share) * among.sum(axis=1, keepdims=True) + 0.5 + 1e-9).astype(int)
    return (count > 0) & (lots <= np.take_along_axis(np.sort(lots, axis=1), count - 1, axis=1))


def deliver(action: kinds.Action, cohort: Cohort, reached: np.ndarray, luck: RandomStream) -> None:
    """Queue this period's evidence, on each of the action's `dates`."""
    match action:
        case kinds.Trial():
            result = trial_result(action, cohort, luck)
            cohort.tell(reached, action.credibility * action.worth, result)
        case kinds.Detailing():
            cohort.tell(reached, action.credibility * action.strength, action.claim)
        case kinds.Registry():
            cohort.pool(reached, action.credibility, action.delay, action.bias)
    action.deliver(cohort, reached, luck)


def trial_result(trial: kinds.Trial, cohort: Cohort, luck: RandomStream) -> Any:
    """The mean outcome that it reports: as stated, or else drawn from the truth."""
    if trial.estimate is not None:
        return trial.estimate
    if trial.successes is not None:
        return trial.successes / trial.patients
    if cohort.outcome_sd is None:
        return luck.binomial(trial.patients, cohort.effect) / trial.patients
    return cohort.effect + luck.normal() * cohort.outcome_sd / np.sqrt(trial.worth)
