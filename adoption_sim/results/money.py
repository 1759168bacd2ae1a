"""What a run's patients gain and cost, from the decision on, in all and in each group."""

import math
from collections.abc import Callable, Mapping
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np

from adoption_sim.engine import timeline
from adoption_sim.engine.task import Task, TaskResult
from adoption_sim.engine.truth import Truth
from adoption_sim.kernel.state import N_PATIENTS, N_TREATED
from adoption_sim.scenario import Scenario

# Each is measured from everyone having standard care. All but action_cost are discounted, and a
# gain is in successes less harms at their weight.
MONEY = ("discounted_gain", "discounted_cost", "action_cost", "benefit_if_all", "benefit_if_ideal")
AMONG = "benefit among "


def weights(scenario: Scenario) -> np.ndarray:
    """(1 + rate)^−(years since the decision), and 0 before it, as [period] or [run, period]."""
    periods, economics = np.arange(scenario.periods + 1), scenario.economics
    if economics is None:
        return np.ones(len(periods))
    since = periods - (economics.start or 0)
    years = np.maximum(since, 0) / economics.periods_per_year
    return (since >= 0) * (1 + economics.discount_rate) ** -years


def prices(scenario: Scenario) -> dict[str, Any]:
    economics = scenario.economics
    stated = (
        {} if economics is None else dict(economics, value_per_success=economics.worth_of_success)
    )
    missing = {"value_per_success": np.nan, "qalys_per_success": np.nan, "budget": np.inf}
    return {
        name: other if stated.get(name) is None else stated[name] for name, other in missing.items()
    }


def standard_harm(result: TaskResult) -> Any:
    """The rate of harm without treatment: the highest that a launched treatment's harm states.

    No difference between two policies depends on it.
    """
    truths = (own.truth for own in result.treatments)
    rates = [truth.harm.standard for truth in truths if truth.harm and truth.launched[-1]]
    return reduce(np.maximum, rates, np.zeros(()))


def of_runs(task: Task, result: TaskResult) -> dict[str, np.ndarray]:
    discount, stated = weights(task.scenario), prices(task.scenario)
    patients = result.first.totals[..., N_PATIENTS]
    given = [(own.totals[..., N_TREATED], own.truth) for own in result.treatments]
    # Events cost the same under every policy, so they leave every comparison as it is.
    spent = timeline.spending(task.scenario, task.actions)
    if_all = [
        discount * patients * (stated["value_per_success"] * t.advantage - t.price) * t.launched
        for _, t in given
    ]
    found = {name: np.ravel(value) for name, value in stated.items()} | {
        "discounted_gain": (discount * sum(n * t.advantage for n, t in given)).sum(axis=1),
        "discounted_cost": (discount * (sum(t.price * n for n, t in given) + spent)).sum(axis=1),
        "action_cost": spent.sum(axis=1),
        "discounted_action_cost": (discount * spent).sum(axis=1),
        "benefit_if_all": if_all[0].sum(axis=1),
        "benefit_if_ideal": np.maximum(reduce(np.maximum, if_all), 0).sum(axis=1),
    }
    # For `best_fixed_choice`: from each launch to the next, if every patient got each treatment.
    end = task.scenario.periods + 1
    launches = [min(each.launch, end) for each in task.scenario.treatments]
    for start, stop in pairwise(sorted({*launches, end})) if task.scenario.economics else ():
        market = [number for number, launch in enumerate(launches) if launch <= start]
        for number in market:
            found[f"{AMONG}{market}: {number}"] = if_all[number][:, start:stop].sum(axis=1)
    return found


def best_fixed_choice(runs: Mapping[str, np.ndarray]) -> float:
    """The mean net benefit if every patient got the option that is best on average, among those
    that had been launched. From the runs of no policy, as [policy, run]."""
    best: dict[str, float] = {}
    for name in sorted(name for name in runs if name.startswith(AMONG)):
        market = name.partition(":")[0]  # which is blank in runs that never have it
        best[market] = max(best.get(market, 0.0), np.nan_to_num(runs[name][0]).mean())
    return math.fsum(best.values())


def of_groups(task: Task, result: TaskResult) -> dict[str, np.ndarray]:
    """As [run, group]. An action's costs are shared out by the numbers that it reaches."""
    scenario, first = task.scenario, result.first
    discount, stated = weights(scenario), prices(scenario)
    patients, counted = first.groups[..., N_PATIENTS], discount > 0

    def total(counts: np.ndarray, weight: np.ndarray) -> np.ndarray:
        return np.einsum("rpg,rp->rg", counts, np.broadcast_to(weight, counts.shape[:2]))

    def of_treated(weight: Callable[[Truth], Any]) -> Any:
        return sum(total(t.groups[..., N_TREATED], weight(t.truth)) for t in result.treatments)

    spent, sizes = np.zeros(patients[:, 0].shape), np.array([s.size for s in scenario.strata])
    for place, action in enumerate(task.actions):
        reached = result.reached[:, place]
        among = np.where(reached.any(axis=1, keepdims=True), reached, sizes)
        cost = (discount * timeline.spending(scenario, [action])).sum(axis=1, keepdims=True)
        spent += cost * among / among.sum(axis=1, keepdims=True)
    gain = of_treated(lambda truth: discount * truth.advantage)
    treatment_cost = of_treated(lambda truth: discount * truth.price)
    found = {
        "patients": total(patients, 1.0 * counted),
        "treated": total(first.groups[..., N_TREATED], 1.0 * counted),
        "successes": total(patients, counted * first.truth.standard)
        + of_treated(lambda truth: counted * (truth.response - truth.standard)),
        "qalys": gain * stated["qalys_per_success"],
        "treatment_cost": treatment_cost,
        "discounted_action_cost": spent,
        "net_benefit": gain * stated["value_per_success"] - treatment_cost - spent,
    }
    if scenario.has_harm:
        found["net_successes"] = total(patients, counted * first.truth.standard)
        found["net_successes"] += of_treated(lambda truth: counted * truth.advantage)
        found["harms"] = of_treated(lambda truth: 1.0 * counted * truth.extra_harms)
        found["harms"] += total(patients, 1.0 * counted * standard_harm(result))
    return found
