"""A run's results, as the terminal shows them."""

from adoption_sim.results.tables import Tables


def show_summary(tables: Tables) -> None:
    print(tables.summary)
