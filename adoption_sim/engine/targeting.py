"""Whom an action reaches: chosen once, from where things stand at its start."""

from typing import Any

import numpy as np

from adoption_sim.belief import Belief
from adoption_sim.engine.timeline import Scheduled, number_reached
from adoption_sim.kernel.cohort import Cohort
from adoption_sim.kernel.layout import TIE
from adoption_sim.kernel.random import draws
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
    lots = draws(cohort.keys, f"{scheduled.purpose} reach").reshape(cohort.shape)
    lots = np.where(score == last, lots, np.where(score < last, -1, 2))
    chosen = np.full(cohort.shape, False)
    np.put_along_axis(chosen, np.argpartition(lots, count - 1, axis=1)[:, :count], True, axis=1)
    return chosen


def _score(target: str, cohort: Cohort) -> np.ndarray | float:
    """The lowest are reached first."""
    if target == "sceptics":
        return cohort.belief_mean
    if target == "most_connected":
        return -cohort.ties.audience.reshape(cohort.shape)
    if target == "undecided":
        lead = _lead(cohort)
        convinced = cohort.convinced > 0 if cohort.period else lead > TIE
        return np.abs(lead) + convinced * (1 + np.abs(lead).max(axis=1, keepdims=True))
    return 0.0


def _lead(cohort: Cohort) -> np.ndarray:
    """How far each physician's statistic stands above its bar."""
    threshold = cohort.demand
    if not cohort.rules["exceedance"]:
        return cohort.belief_mean - threshold
    prior = Belief(cohort.prior_mean, cohort.prior_strength, cohort.outcome_sd)
    return (
        prior.mixed_exceedance(cohort.count, cohort.total, cohort.familiarity, threshold)
        - cohort.confidence
    )
