"""Sentences about patients: the share who get the treatment, and when it harms them."""

from typing import Any

import numpy as np
import pandas as pd

from adoption_sim.findings import words
from adoption_sim.findings.grid import Grid, rows
from adoption_sim.findings.words import Clock, capital, counted, percent
from adoption_sim.results.harmfulness import Harmfulness, harmed, treated_at_end
from adoption_sim.scenario import NO_POLICY


def doubtful_rows(grid: Grid) -> pd.Series:
    """The rows of the summary in which patients are harmed, or there is a reversal."""
    summary = grid.tables.summary
    return harmed(summary) | summary.filter(["reversal"]).notna().any(axis=1)


def matter(grid: Grid) -> bool:
    """Would the physicians' shares alone leave out or misstate what happens to patients?"""
    treated, using = treated_at_end(grid.tables), grid.tables.summary["using_end"]
    apart = ((treated - using).abs() > 0.05) | (treated > 2 * using + 0.01)
    apart &= grid.tables.summary["patients_treated"] > 0
    return bool(grid.tables.scenario.policies or apart.any() or doubtful_rows(grid).any())


def treated(grid: Grid) -> str:
    """The share of patients treated, where it matters and `harm` does not give it already."""
    if not matter(grid):
        return ""
    if grid.free:
        return grid.span(
            treated_at_end(grid.tables), f"patients who get {words.treatment(grid.cell())} in"
        )
    return "" if grid.harmfulness({}).replicates.any() else f"{_treated(grid, grid.reference)}."


def _treated(grid: Grid, at: dict[str, Any]) -> str:
    share = treated_at_end(grid.tables)[rows(grid.tables.summary, at).index[0]]
    return capital(
        f"{grid.scope({'policy': at['policy']})}{percent(share)} of patients get "
        f"{words.treatment(grid.cell())} in {grid.clock.name(grid.cell(at).periods)}"
    )


def harms(grid: Grid) -> str:
    """Apart from successes, where no policies are compared."""
    if not grid.cell().has_harm:
        return ""
    row = rows(grid.tables.summary, grid.reference).iloc[0]
    return capital(
        f"{grid.scope(grid.reference)}patients have {words.amount(row['successes'])} "
        f"{words.gains(grid.cell())} and {words.amount(row['harms'])} harms in all, on any "
        "treatment or on standard care."
    )


def cell_of_concern(grid: Grid) -> dict[str, Any]:
    """The held cell if it is harmful, or else the one with the most harm, or else a reversal."""
    doubtful, held = grid.tables.summary[doubtful_rows(grid)], grid.held("policy")
    if doubtful.empty or grid.harmfulness(held).replicates.any():
        return held
    if len(rows(doubtful, held)) and not harmed(doubtful).any():
        return held
    return grid.at_row(doubtful["excess_failures"].idxmax())


def harm(grid: Grid, at: dict[str, Any], policies: list[str]) -> tuple[str, str]:
    """A topic and its text: when it is harmful in this cell, and what that does to patients."""
    summary, topic, last = grid.tables.summary, "Harm", ""
    said: list[str] = []
    for policy in policies:
        here = at | {"policy": policy}
        row, found = rows(summary, here).iloc[0], grid.harmfulness(here)
        reversal = row.get("reversal", np.nan) if found.one_reversal else np.nan
        truth, cell = _truth(grid, found, reversal), grid.cell(at)
        if truth and truth != last:  # only a policy that changes the truth needs it said again
            where = here if said or policy != NO_POLICY else at
            said.append(capital(f"{grid.scope(where)}{words.treatment(grid.cell())} {truth}."))
        if truth and (found.replicates.any() or reversal > 0):
            said.append(f"{_treated(grid, here)}{_halvings(row, reversal, grid.clock)}.")
        for number, name in enumerate(cell.treatment_names[1:], 1):
            if (rival := grid.harmfulness(here, number)).replicates.any():
                text = f"{words.quoted(name)} is harmful {when_harmful(rival, grid.clock)}."
                said += [] if text in said else [text]
        if (found.replicates.any() or cell.rivals) and harmed(rows(summary, here)).any():
            said.append(_failures(grid, here, row["excess_failures"]))
        if truth and not found.replicates.any() and not harmed(summary).any():
            topic = "No benefit"
        topic, last = "Reversal" if truth and reversal > 0 else topic, truth or last
    cells = harmed(summary).to_numpy().reshape(-1, len(grid.tables.policies)).any(axis=1)
    if len(cells) > 1 and cells.any():
        count = "every cell" if cells.all() else f"{cells.sum():,} of the {len(cells):,} cells"
        which = "a treatment" if grid.cell().rivals else "the treatment"
        said.insert(0, f"In {count}, some patients get {which} while it is harmful.")
    return topic, " ".join(said)


def _failures(grid: Grid, at: dict[str, Any], count: float) -> str:
    """These cover every treatment, where the other sentences are about the first."""
    cell = grid.cell(at)
    lost = "excess failures" if cell.treatment.binary else "lost units of outcome"
    giving = f"{grid.scope(at)}giving any treatment" if cell.rivals else "giving it"
    harms = ", with harms counted at their weight" if cell.has_harm else ""
    return capital(f"{giving} while it is harmful causes {words.number(count)} {lost}{harms}.")


def _truth(grid: Grid, found: Harmfulness, reversal: float) -> str:
    net = ", once its harm is weighed" if grid.cell().treatment.harm else ""
    if found.replicates.any():
        return f"is harmful {when_harmful(found, grid.clock)}: worse than standard care{net}"
    if not found.ever_better:
        return f"is in truth no better than standard care{net}"
    average = " on average" if grid.uncertain else ""
    return f"stops being better{average} in {grid.clock.name(reversal)}" if reversal > 0 else ""


def when_harmful(found: Harmfulness, clock: Clock) -> str:
    shares, count = found.periods, len(found.replicates)
    certain = shares.index[shares == 1]
    if certain.empty:
        lasting = "" if shares.nunique() == 1 else ", for some or all of the time"
        return f"in {found.replicates.sum():,} of the {count:,} replicates{lasting}"
    first, last = certain[0], certain[-1]
    if len(certain) == len(shares):
        return "throughout"
    if last - first >= len(certain):
        when = f"at times between {clock.span(first, last, 'and')}"
    elif last == shares.index[-1]:
        when = f"from {clock.name(first)}"
    else:
        when = f"in {clock.name(first) if first == last else clock.span(first, last, 'to')}"
    return f"{when}, and at other times in some replicates" if (shares % 1).any() else when


def _halvings(row: pd.Series, reversal: float, clock: Clock) -> str:
    if np.isnan(reversal) or "treated_halved_after" not in row or not row["patients_treated"]:
        return ""
    after, use = row["treated_halved_after"], row["use_halved_after"]
    if np.isnan(after):
        level = f"what it was before {clock.name(reversal)}" if reversal else "its peak"
        return f", which is over half of {level}" if row["treated_share_end"] else ""
    if not reversal:
        return f". That share is down to half of its peak from {clock.name(after)} on"
    said = f". From {clock.name(reversal)}, that share halves in {counted(after, clock.unit)}"
    return said if np.isnan(use) or use == after else f"{said}, and use in {use:,.0f}"
