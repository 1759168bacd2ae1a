"""What a reader should know before acting on a search's answer."""

from collections.abc import Iterator, Sequence

from adoption_sim.findings import words
from adoption_sim.scenario import Scenario
from adoption_sim.scenario.sweep import VARYING
from adoption_sim.studies.optimise.mixes import settings
from adoption_sim.studies.optimise.search import Mix, Search
from adoption_sim.studies.ranges import Axis

SHAPE = (".at", ".until", ".every")


def on_mix(search: Search, best: Mix | None, idle: set[str]) -> Iterator[str]:
    if (ranked := search.ranked(search.budgets[-1])) and ranked[0] != best:
        yield (
            f"The search preferred {words.place(settings(search.space, ranked[0]))}, which did no "
            "better than nothing on fresh replicates. Raise replicates and search_replicates."
        )
    if best is None:
        return
    free, held_back = [], []
    for place, axis in enumerate(search.space):
        if axis.key in idle:
            continue
        ends = ((*best[:place], end, *best[place + 1 :]) for end in (axis.low, axis.high))
        everyone = axis.key.endswith(".reach") and axis.high == 1
        if {*map(search.price, ends)} == {search.costs[best]} and not axis.key.endswith(SHAPE):
            free.append(words.setting(axis.key))
        elif best[place] == axis.high and not everyone:
            held_back.append(words.setting(axis.key))
    if free:
        yield (
            f"The actions cost the same at any value of {words.listed(free, joiner='or')}, so the "
            "search had it for free. Check that the best value can really be had at that price."
        )
    if held_back:
        yield f"At the top of its range, so a wider one may do better: {words.listed(held_back)}."


def on_ranges(
    scenario: Scenario, root: Scenario, saved: Scenario, space: Sequence[Axis]
) -> Iterator[str]:
    """`root` is the scenario less the entries that the ranges replace."""
    if others := [key for key in scenario.ranges if all(axis.key != key for axis in space)]:
        yield (
            f"Only this policy's ranges are searched. Those of {words.listed(others)} are ignored. "
            "To average over a doubt, put it in [uncertainty]."
        )
    if saved.sweep:
        yield (
            "An uplift keeps the dose of its action as you stated it. So scenario.toml "
            f"gives the best {words.listed(saved.sweep)} in [sweep]."
        )
    for table in VARYING:
        for key in getattr(scenario, table):
            if key not in getattr(root, table):
                yield f"The range of {key} replaces its values in [{table}]."
