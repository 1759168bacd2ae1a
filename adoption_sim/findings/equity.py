"""Sentences about the gap between the best and the worst served group."""

from adoption_sim.findings.choice import Choice
from adoption_sim.findings.grid import Grid, rows
from adoption_sim.findings.words import listed, number, quoted
from adoption_sim.scenario import NO_POLICY


def has_groups(grid: Grid) -> bool:
    """Are there two groups with patients to compare, in the reference cell?"""
    found = rows(grid.tables.group_comparison, grid.reference)
    return not found.empty and found["success_rate"].count() > 1


def equity(choice: Choice) -> str:
    """With no policy, under the best one, and under the one that narrows the gap most."""
    if not has_groups(choice.grid):
        return ""
    groups = rows(choice.grid.tables.group_comparison, choice.at).set_index("group")
    net = "net_" if choice.cell.has_harm else ""
    rates, table = rows(groups, {"policy": NO_POLICY})[f"{net}success_rate"], choice.table
    binary = choice.cell.treatment.binary
    measure = "success rate" if binary else "mean outcome"
    measure += " net of harms" if net else ""

    def gap(policy: str) -> str:
        size = table["gap"][policy]
        return f"{number(100 * size, 2)} points" if binary else number(size)

    said = [f"With no policy, every group's patients have the same {measure}."]
    if table["gap"][NO_POLICY] > 1e-12:
        said = [
            f"With no policy, patients' {measure} is {gap(NO_POLICY)} higher in the best served "
            f"group, {quoted(rates.idxmax())}, than in the worst, {quoted(rates.idxmin())}."
        ]
    changes = table["extra_gap"].drop(NO_POLICY).round(12)
    fairest = [changes.idxmin()] if changes.min() < 0 else []
    for name in dict.fromkeys([*choice.compared[1:], *fairest]):
        does = "leaves the gap at" if changes[name] == 0 else "widens the gap to"
        if changes[name] < 0:
            does = f"narrows the gap{' most,' if name in fairest and len(changes) > 1 else ''} to"
        gains = rows(groups, {"policy": name})[f"extra_{net}successes"].sort_values()
        losers = listed(map(quoted, gains.index[gains.round(9) < 0]), 3)
        harm = f", and patients do worse in {losers}" if losers else ""
        said.append(f"{quoted(name)} {does} {gap(name)}{harm}.")
    if not fairest and table["gap"][NO_POLICY] > 1e-12:
        said.append("No policy on offer narrows it.")
    return " ".join([*said, "These are means, and a small difference may be luck."])
