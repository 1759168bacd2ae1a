"""What the scenario alone says of a run's actions: their order, their reach and their costs."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from adoption_sim.scenario import Action, Scenario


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
