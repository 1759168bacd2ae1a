"""Where there are rivals: who gets which treatment, and whether physicians settle on the best."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from adoption_sim.findings import words
from adoption_sim.findings.brief import Digest, digest
from adoption_sim.findings.grid import Grid, rows
from adoption_sim.findings.words import capital, percent, quoted
from adoption_sim.scenario.base import NO_POLICY, STANDARD_CARE

NOTE = (
    "Shares are at the end. Consensus: the share of replicates in which every physician then uses "
    "the truly best option."
)


def _at_end(grid: Grid, at: Mapping[str, Any]) -> pd.DataFrame:
    """A row for each treatment in one cell under one policy, and the rest's for standard care."""
    table = rows(grid.tables.treatments, at)
    table = table[table["period"] == table["period"].max()].set_index("treatment")
    table = table[["adopted", "using", "treated_share"]]
    rest = (1 - table[["using", "treated_share"]].sum()).round(9).clip(lower=0)
    return pd.concat([table, rest.to_frame(STANDARD_CARE).T])


def shares(grid: Grid, policies: list[str]) -> str:
    said = []
    for at in (grid.reference | {"policy": policy} for policy in policies):
        treated = _at_end(grid, at)["treated_share"]
        treated = treated.set_axis([*map(quoted, treated.index[:-1]), STANDARD_CARE])
        (first, most), *others = treated.sort_values(ascending=False, kind="stable").items()
        each = [f"{percent(most)} of patients get {first}"]
        each += [f"{percent(share)} {name}" for name, share in others]
        scope = grid.scope({"policy": at["policy"]} if grid.tables.scenario.policies else at)
        when = grid.clock.name(grid.cell().periods)
        said.append(capital(f"{scope}in {when}, {words.listed(each, 5)}."))
    return " ".join(said)


def shift(grid: Grid, policy: str) -> str:
    """Of the treatment whose share of patients the policy has moved most by the end."""
    ends = (_at_end(grid, grid.reference | {"policy": name}) for name in (policy, NO_POLICY))
    after, before = (end["treated_share"].iloc[:-1] for end in ends)
    name = (after - before).abs().round(9).idxmax()
    return (
        f"In {grid.clock.name(grid.cell().periods)}, {percent(after[name])} of patients get "
        f"{quoted(name)}, against {percent(before[name])} with no policy."
    )


def consensus(grid: Grid, policies: list[str]) -> str:
    if grid.free and not grid.tables.scenario.policies:
        whom = "replicates in which every physician uses the truly best option in"
        return grid.span(grid.tables.summary["consensus"], whom)
    summary = rows(grid.tables.summary, grid.held("policy")).set_index("policy")
    each = (
        percent(summary["consensus"][name])
        + (" of replicates" if name == policies[0] else "")
        + (f" with {words.place({'policy': name})}" if grid.tables.scenario.policies else "")
        for name in policies
    )
    return f"Every physician ends up using the truly best option in {words.listed(each)}."


def by_treatment(grid: Grid) -> Digest:
    table = _at_end(grid, grid.reference)
    columns = {
        "Treatment": [*table.index[:-1], capital(STANDARD_CARE)],
        "Physicians ever convinced": [*map(percent, table["adopted"].iloc[:-1]), ""],
        "Physicians using it": map(percent, table["using"]),
        "Patients getting it": map(percent, table["treated_share"]),
    }
    note = "A physician can be convinced by several, and uses one. Each share is rounded alone."
    return digest(f"Each treatment in {grid.clock.name(grid.cell().periods)}", columns, note)


def by_row(grid: Grid, summary: pd.DataFrame) -> dict[str, Any]:
    """Columns for these rows of the summary: each treatment's share of patients at the end."""
    ends = pd.DataFrame(
        _at_end(grid, grid.at_row(row) | {"policy": name})["treated_share"].iloc[:-1]
        for row, name in summary["policy"].items()
    )
    columns = {f"Patients on {name}": ends[name].map(percent) for name in ends}
    return columns | {"Consensus": summary["consensus"].map(percent)}
