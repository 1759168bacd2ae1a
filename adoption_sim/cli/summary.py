"""A run's results, as the terminal shows them."""

from collections.abc import Iterator

from adoption_sim.cli.terminal import say, show_brief
from adoption_sim.findings import brief_of
from adoption_sim.findings.words import counted
from adoption_sim.results.tables import Tables
from adoption_sim.scenario import Scenario

MOST_LINES = 25


def show_summary(tables: Tables) -> None:
    for line in [*dict.fromkeys(_what_was_read(tables.scenario))][:MOST_LINES]:
        say(line)
    show_brief(brief_of(tables))


def _what_was_read(scenario: Scenario) -> Iterator[str]:
    """Counts that let the user see at once that a file was taken as they meant it."""
    shaping = any(key.startswith(("network", "population.file")) for key in scenario.sweep)
    cells = [cell.scenario for cell in scenario.cells()] if shaping else [scenario]
    for panel in filter(None, dict.fromkeys(cell.population.file for cell in cells)):
        yield f"Read {counted(len(panel.ids), 'physician')} from {panel.name}."
    for ties, directed in dict.fromkeys((c.network.file, c.network.directed) for c in cells):
        if ties is not None:
            one_way = ties.one_way(directed)
            yield (
                f"Read {counted(len(ties.ids), 'physician')} and "
                f"{counted(ties.count(one_way), 'tie')} from {ties.name}. "
                f"Ties run {'one way' if one_way else 'both ways'}."
            )
