"""Whom an action reaches: chosen once, from where things stand at its start."""

from typing import Any

import numpy as np

from adoption_sim.belief import Belief
from adoption_sim.engine.cohort import Cohort
from adoption_sim.engine.timeline import Scheduled, number_reached
from adoption_sim.kernel.formulas import is_convinced
from adoption_sim.kernel.numerics.random import draws
from adoption_sim.scenario import Scenario


def reached(
    scenario: Scenario, scheduled: Scheduled, cohort: Cohort, group: np.ndarray | None
) -> np.ndarray:
    action = scheduled.action
    eligible: Any = np.full(cohort.shape, True)
    if action.group is not None:
        eligible = group == scenario.group_names.index(action.group)
    count = number_reached(scenario, action)
    if action.reach == 1 or not count:
        return eligible & bool(count)
    score = np.where(eligible, _score(action.target, cohort), np.inf)
    # All who score below the last place are in; those who tie for it draw lots.
    last = np.partition(score, count - 1, axis=1)[:, [count - 1]]
    lots = draws(cohort.state.keys, f"{scheduled.stream} reach").reshape(cohort.shape)
    lots = np.where(score == last, lots, np.where(score < last, -1, 2))
    chosen = np.full(cohort.shape, False)
    np.put_along_axis(chosen, np.argpartition(lots, count - 1, axis=1)[:, :count], True, axis=1)
    return chosen


def _score(target: str, cohort: Cohort) -> np.ndarray | float:
    """The lowest are reached first."""
    if target == "sceptics":
        return cohort.belief_mean
    if target == "most_connected":
        return -cohort.state.ties.audience.reshape(cohort.shape)
    if target in ("users", "non_users"):
        if cohort.period or cohort.features["rivals"]:
            using = (cohort.using if cohort.period else cohort.chosen) > 0
        else:
            using = is_convinced(*_statistic_and_bar(cohort))
        return 1.0 * (using != (target == "users"))
    if target == "undecided":
        statistic, bar = _statistic_and_bar(cohort)
        convinced = cohort.convinced > 0 if cohort.period else is_convinced(statistic, bar)
        gap = np.abs(statistic - bar)
        return gap + convinced * (1 + gap.max(axis=1, keepdims=True))
    return 0.0


def _statistic_and_bar(cohort: Cohort) -> tuple[np.ndarray, np.ndarray]:
    threshold = cohort.effective_threshold
    if cohort.features["mean_rule"]:
        return cohort.belief_mean, threshold
    prior = Belief(cohort.prior_mean, cohort.prior_strength, cohort.outcome_sd)
    evidence = cohort.count, cohort.total, cohort.weight_on_posterior
    return prior.mixed_exceedance(*evidence, threshold), cohort.confidence
