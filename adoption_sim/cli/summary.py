"""A run's results, as the terminal shows them."""

from adoption_sim.cli.terminal import say, show_table
from adoption_sim.findings import findings
from adoption_sim.findings.tables import digests
from adoption_sim.findings.words import shortened
from adoption_sim.results.tables import Tables

MOST_ROWS = 25


def show_summary(tables: Tables) -> None:
    """The tables come first, so that the findings are what is left on the screen."""
    for digest in digests(tables, MOST_ROWS)[: 1 + bool(tables.swept)]:
        say(f"\n{digest.title}\n")
        # One long name must not push every number off the screen.
        show_table(digest.headings, ([shortened(text, 40) for text in row] for row in digest.rows))
        if digest.note:
            say(digest.note)
    for topic, text in findings(tables):
        say(f"\n{topic}: {text}")
