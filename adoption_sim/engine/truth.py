"""What is so of each treatment in each period, whatever physicians believe."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from adoption_sim.engine.timeline import Scheduled, schedule
from adoption_sim.kernel.formulas import harm_allowance
from adoption_sim.scenario import Action, Scenario, Spread
from adoption_sim.scenario.draws import sample
from adoption_sim.settings.actions import HARM_RATE, Change
from adoption_sim.settings.sections import DECLARED
from adoption_sim.settings.spreads import mean_of


@dataclass(frozen=True)
class Course:
    """The truth about one outcome, as [run, period] or with one row that the runs share."""

    effect: np.ndarray
    standard: np.ndarray
    response: np.ndarray  # what treated patients experience, diluted by adherence


@dataclass(frozen=True)
class Truth(Course):
    """About one treatment."""

    drawn: np.ndarray  # each replicate's effect before any change
    price: Any  # of treating one patient; it broadcasts to [run, period]
    launched: np.ndarray  # [period]
    harm: Course | None
    harm_weight: Any

    @property
    def extra_harms(self) -> Any:
        """For each treated patient, over standard care."""
        return self.harm.response - self.harm.standard if self.harm else 0.0

    @cached_property
    def advantage(self) -> np.ndarray:
        """The same in successes, less the harms at their weight."""
        extra = self.response - self.standard
        return extra - self.harm_weight * self.extra_harms if self.harm else extra


def truth_of(
    scenario: Scenario, actions: Iterable[Scheduled], drawn: np.ndarray, number: int = 0
) -> Truth:
    """Of the treatment with this place among the scenario's."""
    treatment, periods = scenario.treatments[number], np.arange(scenario.periods + 1)
    harm, everywhere = treatment.harm, np.ones((1, len(periods)))
    values: dict[str, Any] = {
        "treatment.effect": drawn[: 1 if np.all(drawn == drawn[0]) else None, None],
        "treatment.standard": scenario.treatment.standard,
        "treatment.adherence": treatment.adherence,
        "economics.treatment_cost": treatment.treatment_cost,
        HARM_RATE: harm.rate if harm else 0.0,
    }
    for action in (scheduled.action for scheduled in actions):
        for name, key, value in action.changes() if isinstance(action, Change) else ():
            ours = key == "treatment.standard" or scenario.treatment_number(name) == number
            if key in values and ours:
                span = action.in_force(scenario.periods)
                during = (span.start <= periods) & (periods < span.stop)
                values[key] = np.where(during, value, values[key])
    effect, standard, adherence, price, rate = values.values()

    def course(effect: Any, standard: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        effect, standard = np.asarray(effect * everywhere), np.asarray(standard * everywhere)
        return effect, standard, effect + (1 - adherence) * (standard - effect)

    return Truth(
        *course(effect, standard), drawn, price, periods >= treatment.launch,
        Course(*course(rate, harm.standard)) if harm else None, harm.weight if harm else 0.0,
    )  # fmt: skip


def draw_effects(scenario: Scenario, keys: np.ndarray, number: int = 0) -> np.ndarray:
    """A treatment's true effect in each run, before any change."""
    treatment = scenario.treatments[number]
    if not isinstance(treatment.effect, Spread):
        return np.ravel(treatment.effect) * np.ones(len(keys))
    setting = DECLARED["treatment.effect"].for_outcome(scenario.treatment.binary)
    stream = treatment.effect_key.removeprefix("treatment.")
    return sample(treatment.effect, setting, keys[:, None], stream)[:, 0]


def reversal_period(scenario: Scenario, actions: Iterable[Action]) -> np.ndarray:
    """The period in which the first treatment, on average and with its harm, stops being better
    than standard care; or NaN.

    For one that is never better it is the period in which it is first worse, which is usually 0.
    There is one value for all the runs, or one each.
    """
    mean = np.ravel(mean_of(scenario.treatment.effect))
    course = truth_of(scenario, schedule(scenario, actions), mean)
    lead = course.effect - course.standard
    if harm := course.harm:
        allowance = harm_allowance(course.harm_weight, harm.effect, harm.standard)
        lead = np.where(np.isclose(lead, allowance, rtol=1e-9, atol=0), 0, lead - allowance)
    better, worse = lead > 0, lead < 0
    stops = np.diff(better, prepend=better[:, :1]) & ~better
    turns = np.where(better.any(axis=1, keepdims=True), stops, worse)
    return np.where(turns.any(axis=1), turns.argmax(axis=1), np.nan)
