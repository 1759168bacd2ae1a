"""What the scenario alone says of a run's course: the truth, the actions and their costs."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from adoption_sim.scenario import Action, Scenario, Spread
from adoption_sim.scenario.draws import sample
from adoption_sim.settings.actions import HARM_RATE, Change
from adoption_sim.settings.fields import mean_of
from adoption_sim.settings.sections import DECLARED


@dataclass(frozen=True)
class Scheduled:
    action: Action
    stream: str  # names its random draws: its kind and rank, and never its date
    place: int | None  # among the policy's actions; None for an event
    order: int = 0  # in which it sets levers


def schedule(scenario: Scenario, actions: Iterable[Action]) -> list[Scheduled]:
    """Events and a policy's actions, in the order that they set levers.

    Changes come first, since other actions build on the levers that they set. Otherwise a later
    action overrides an earlier one, and a policy's overrides an event of the same date.
    """
    ranks: Counter[str] = Counter()
    found = []
    for owner, listed in (("event", scenario.events), ("policy", actions)):
        for place, action in enumerate(listed):
            kind = f"{owner} {action.kind}"
            found.append(
                Scheduled(
                    action, f"{kind} rank {ranks[kind]}", place if owner == "policy" else None
                )
            )
            ranks[kind] += 1
    found.sort(key=lambda s: (s.action.kind != "change", s.action.at, s.action.kind))
    return [replace(scheduled, order=order) for order, scheduled in enumerate(found)]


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


def truth(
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


def reversal(scenario: Scenario, actions: Iterable[Action]) -> np.ndarray:
    """The period in which the first treatment, on average and with its harm, stops being better
    than standard care; or NaN.

    For one that is never better it is the period in which it is first worse, which is usually 0.
    There is one value for all the runs, or one each.
    """
    mean = np.ravel(mean_of(scenario.treatment.effect))
    course = truth(scenario, schedule(scenario, actions), mean)
    lead = course.effect - course.standard
    if harm := course.harm:
        allowance = course.harm_weight * (harm.effect - harm.standard)
        lead = np.where(np.isclose(lead, allowance, rtol=1e-9, atol=0), 0, lead - allowance)
    better, worse = lead > 0, lead < 0
    stops = np.diff(better, prepend=better[:, :1]) & ~better
    turns = np.where(better.any(axis=1, keepdims=True), stops, worse)
    return np.where(turns.any(axis=1), turns.argmax(axis=1), np.nan)


def number_reached(scenario: Scenario, action: Action) -> int:
    eligible = sum(s.size for s in scenario.strata if action.group in (None, s.name))
    return int(action.reach * eligible + 0.5 + 1e-9)


def spending(scenario: Scenario, actions: Iterable[Action]) -> np.ndarray:
    """What the actions cost, undiscounted, as [run, period] or with one row for all runs."""
    periods = np.arange(scenario.periods + 1)
    spent = np.zeros((1, len(periods)))
    for action in actions:
        each_time = action.cost_per_physician * number_reached(scenario, action)
        spent = spent + action.cost * (periods == action.at)
        spent = spent + each_time * np.isin(periods, action.paid_dates(scenario.periods))
    return spent
