"""What a run found, in plain sentences: for the terminal, the report and the notebook alike."""

from adoption_sim.findings import adoption, market, patients, policies, tables, words
from adoption_sim.findings.brief import Brief, Finding, noted, said
from adoption_sim.findings.choice import Choice
from adoption_sim.findings.equity import equity
from adoption_sim.findings.grid import Grid
from adoption_sim.findings.information import doubts, implementation, information
from adoption_sim.findings.settings import settings_tables
from adoption_sim.results.tables import Tables
from adoption_sim.scenario import NO_POLICY


def findings(result: Tables) -> list[Finding]:
    """The main finding first. A topic that does not apply is left out."""
    return brief_of(result).findings


def brief_of(result: Tables) -> Brief:
    grid = Grid(result)
    brief = _of_policies(Choice(grid)) if result.scenario.policies else _without_policies(grid)
    details = said(
        ("Value of implementation", implementation(grid)),
        ("Learning", adoption.learning(grid) if adoption.matters(grid) else ""),
        ("Reading the numbers", _reading(grid)),
    )
    return brief._replace(
        doubts=noted(result.notes) + brief.doubts, details=[*brief.details, *details]
    )


def _of_policies(choice: Choice) -> Brief:
    grid = choice.grid
    answer = said(
        ("Best policy", policies.verdict(choice)),
        ("What it costs", policies.costs(choice)),
        ("What it buys", policies.buys(choice)),
        ("How sure", policies.how_sure(choice)),
        ("With other settings", policies.other_cells(choice)),
    )
    cautions = said(
        ("Budget", policies.budget(choice)),
        ("If it is harmful", policies.if_harmful(choice)),
        patients.harm(grid, patients.cell_of_concern(grid), choice.compared),
        ("Value of information", information(grid)),
        ("Which doubts matter", doubts(grid)),
    )
    details = said(
        *_of_rivals(grid, choice.compared),
        ("Design", policies.designs(choice)),
        ("Equity", equity(choice)),
        ("Not adopted", adoption.reasons(grid)),
    )
    digests, settings = tables.of_policies(choice), settings_tables(grid.tables.scenario)
    title = "Which policy?"
    return Brief(title, _about(grid), answer, digests, cautions, settings, details, "comparison")


def _without_policies(grid: Grid) -> Brief:
    """Adoption leads, unless the treatment is reversed or is harmful in most replicates."""
    at = patients.cell_of_concern(grid)
    topic, harm = patients.harm(grid, at, [NO_POLICY])
    rivals = _of_rivals(grid, [NO_POLICY])
    treated = "" if rivals else patients.treated(grid)
    care = said((topic, harm), ("Patients", treated), ("Successes and harms", patients.harms(grid)))
    uptake = said(("Adoption", adoption.in_one_cell(grid)))
    if grid.free:
        uptake = said(
            ("Adoption", adoption.across_cells(grid)),
            ("In one cell", uptake[0].text),
            ("How fast", adoption.speed(grid)),
        )
    uptake += said(("Not adopted", adoption.reasons(grid)))
    found, leading, figure = [uptake[0], *care, *uptake[1:]], 4, "adoption"
    if topic == "Reversal" or grid.harmfulness(at).replicates.mean() > 0.5:
        found, figure = care + uptake, "treated-share"
    if rivals:  # adoption is of the first treatment alone, so it is no part of the answer
        found, figure = rivals + care + (uptake if adoption.matters(grid) else []), "market-shares"
        leading = min(len(rivals + care), 4)
    digests, settings = tables.of_adoption(grid), settings_tables(grid.tables.scenario)
    title = "Which treatment do patients get?" if rivals else "How physicians adopt a treatment"
    answer, details = found[:leading], found[leading:]
    return Brief(title, _about(grid), answer, digests, [], settings, details, figure)


def _of_rivals(grid: Grid, compared: list[str]) -> list[Finding]:
    if not grid.cell().rivals:
        return []
    return said(
        ("Market shares", market.shares(grid, compared)),
        ("Consensus", market.consensus(grid, compared)),
    )


def _about(grid: Grid) -> str:
    cell = grid.cell()
    return (
        f"A simulation of {words.counted(cell.population.size, 'physician')} over "
        f"{words.counted(cell.periods, grid.clock.unit)}, with "
        f"{words.counted(cell.replicates, 'replicate')}."
        + (" Money is in the scenario's own unit." if cell.economics else "")
    )


def _reading(grid: Grid) -> str:
    told = ["Adopted means convinced at some time, whether or not still using it."]
    if grid.tables.runs["replicate"].max() == 0:
        told.append("There is one replicate, so nothing here shows how much is luck.")
    else:
        told.append(
            "A replicate is one possible history, and numbers are means over them. Bands and 90% "
            "ranges run from their 5th to their 95th percentile."
        )
        if grid.tables.scenario.policies:
            told.append("± is only a mean's 95% Monte Carlo error, which more replicates narrow.")
    if grid.cell().economics and (start := grid.start()):
        told.append(f"Gains and costs are counted, and discounted, from {start}.")
    return " ".join([*told, "All of it holds only as far as the scenario's assumptions do."])
