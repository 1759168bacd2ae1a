"""What a run found, in plain sentences: for the terminal, the report and the notebook alike."""

from typing import NamedTuple

from adoption_sim.findings import adoption, policies, words
from adoption_sim.findings.choice import Choice
from adoption_sim.findings.grid import Grid
from adoption_sim.findings.information import implementation, information
from adoption_sim.results.tables import Tables


class Finding(NamedTuple):
    topic: str
    text: str


def findings(tables: Tables) -> list[Finding]:
    """The main finding first. A topic that does not apply is left out."""
    grid = Grid(tables)
    if tables.scenario.policies:
        choice = Choice(grid)
        found = [
            *policies.overview(choice),
            ("How sure", policies.sureness(choice)),
            ("Budget", policies.budget(choice)),
            ("If it is harmful", policies.harm(choice)),
            *(("Design", text) for text in policies.designs(choice)),
            ("Adoption", adoption.under(grid, choice.compared)),
            ("Reversal", adoption.reversal(grid, choice.compared)),
        ]
    else:
        found = [
            ("Adoption", adoption.overview(grid)),
            *adoption.influences(grid),
            ("Reversal", adoption.reversal(grid, tables.policies)),
        ]
    found += [
        ("Value of information", information(grid)),
        ("Value of implementation", implementation(grid)),
        ("Not adopted", adoption.reasons(grid)),
        *(("Note", note) for note in tables.notes),
        ("Reading the numbers", _reading(grid)),
    ]
    return [Finding(topic, text) for topic, text in found if text]


def _reading(grid: Grid) -> str:
    said = ["Adopted means convinced at some time, whether or not still using it."]
    if grid.tables.runs["replicate"].max() == 0:
        said.append("There is one replicate, so nothing here shows how much is luck.")
    else:
        said.append(
            "Figures are means over replicates. Bands and 90% ranges run from the 5th to the 95th "
            "percentile of replicates: how much one history can differ from another."
        )
        if grid.tables.scenario.policies:
            said.append(
                "A 95% Monte Carlo interval is only the error of a mean, and narrows with more "
                "replicates."
            )
    if not grid.tables.information.empty:
        said.append(
            f"Net benefit is the value of the extra {words.gains(grid.cell())} less the extra "
            "cost, discounted, in the scenario's own unit of money."
        )
    return " ".join([*said, "All of it holds only as far as the scenario's assumptions do."])
