"""The user's own cell of a sweep: the one nearest to the scenario as it stands without it."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from adoption_sim.scenario.base import BaseScenario
from adoption_sim.scenario.keys import canonical
from adoption_sim.scenario.sweep import label
from adoption_sim.settings.sections import Group, Rival
from adoption_sim.settings.spreads import mean_of


def own_value(scenario: BaseScenario, key: str) -> Any:
    """What a dotted key is apart from any sweep: as stated, or by default, or else None."""
    node: Any = scenario
    parts = canonical(scenario.stated(), key).split(".")
    for place, part in enumerate(parts):
        if isinstance(node, Mapping):
            return node.get(".".join(parts[place:]))
        if isinstance(node, tuple):
            node = node[int(part)] if part.isdecimal() and int(part) < len(node) else None
        elif isinstance(node, int | float):
            node = {"mean": node, "sd": 0}.get(part)
        elif isinstance(node, Group | Rival) and getattr(node, part, None) is None:
            homes = scenario.population, scenario.decision, scenario.treatment, scenario.economics
            node = next((getattr(home, part) for home in homes if hasattr(home, part)), None)
        else:
            node = getattr(node, part, None)
    return node


def own_place(scenario: BaseScenario, key: str, places: Sequence[int]) -> int:
    """Of these places among a key's swept values: its own, or the nearest, or else the middle."""
    own, values = own_value(scenario, key), scenario.sweep[key]
    numbers = {}
    for place in places:
        if label(given := values[place]) == label(own):
            return place
        if scenario.calendar and isinstance(given, date):
            given = scenario.calendar.period_of(given)
        if isinstance(given, int | float):
            numbers[place] = given
    if not numbers or not isinstance(own := mean_of(own), int | float):
        ordered = (
            sorted(numbers, key=numbers.__getitem__) if len(numbers) == len(places) else places
        )
        return ordered[(len(places) - 1) // 2]
    own = min(own, max(numbers.values()))  # so that the largest is nearest to infinity
    gaps = {
        place: float(f"{abs(n - own):.12g}") for place, n in numbers.items()
    }  # so ties are ties
    return min(numbers, key=lambda place: (gaps[place], numbers[place]))


def own_cell(scenario: BaseScenario) -> int:
    cell = 0
    for key, values in scenario.sweep.items():
        cell = cell * len(values) + own_place(scenario, key, range(len(values)))
    return cell
