"""Sentences about adoption: how far, how fast, what moves it, and why some hold out."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from adoption_sim.findings import words
from adoption_sim.findings.grid import Grid, margin, rows, truth_changes
from adoption_sim.findings.words import capital, percent
from adoption_sim.results.comparison import standard_error
from adoption_sim.scenario import NO_POLICY

MOST_KEYS = 5
POINT = 0.01  # a smaller change of direction is not worth a sentence


def overview(grid: Grid) -> str:
    summary = grid.tables.summary
    if not grid.free:
        return f"{under(grid, [NO_POLICY])} {_no_better(grid)}".strip()
    ends = [
        summary.loc[end] for end in (summary.adopted_end.idxmin(), summary.adopted_end.idxmax())
    ]
    low, high = (percent(end["adopted_end"]) for end in ends)
    places = [words.place(end[grid.free].to_dict()) for end in ends]
    when = "the end" if "periods" in grid.order else f"period {grid.tables.scenario.periods:,}"
    reach = f"is {low}" if low == high else f"runs from {low} ({places[0]}) to {high} ({places[1]})"
    said = (
        f"Across the {len(summary):,} cells of the sweep, the share of physicians who have adopted "
        f"by {when} {reach}."
    )
    times = summary["t50"].dropna()
    if times.empty:
        return f"{said} It does not reach half in any cell."
    first, last = f"{times.min():,.0f}", f"{times.max():,.0f}"
    span = f"in period {first}" if first == last else f"between periods {first} and {last}"
    if len(times) == len(summary):
        return f"{said} It reaches half {span}."
    return (
        f"{said} It reaches half in {words.counted(len(times), 'cell')}, {span}, and not in the "
        f"other {len(summary) - len(times):,}."
    )


def _no_better(grid: Grid) -> str:
    cell, effects = grid.cell(), grid.tables.runs["effect"]
    if truth_changes(cell) or effects.max() > cell.treatment.standard:
        return ""
    return "The treatment is in truth no better than standard care."


def under(grid: Grid, policies: list[str]) -> str:
    """Adoption in the reference cell."""
    said = []
    for policy in policies:
        at = grid.reference | {"policy": policy}
        end, half = rows(grid.tables.curves, at).iloc[-1], rows(grid.tables.summary, at)["t50"]
        low, high = percent(end.adopted_low), percent(end.adopted_high)
        band = f" (90% range {low} to {high})" * (low != high)
        reached = f"reaches half in period {half.max():,.0f}" if half.notna().all() else ""
        said.append(
            f"{_with(grid, policy)}{percent(end.adopted)} of physicians have adopted by period "
            f"{end.period:,}{band}, and {percent(end.using)} are "
            f"using the treatment then. Adoption {reached or 'does not reach half'}."
        )
    return " ".join(map(capital, said))


def _with(grid: Grid, policy: str) -> str:
    if not grid.tables.scenario.policies:
        return ""
    return "with no policy, " if policy == NO_POLICY else f"with {words.quoted(policy)}, "


def influences(grid: Grid) -> Iterator[tuple[str, str]]:
    """What each swept key does, the one that can move final adoption most first."""
    shape = [len(grid.order[key]) for key in grid.tables.swept]
    cube = grid.tables.summary["adopted_end"].to_numpy().reshape(shape)
    keys = sorted(grid.free, key=lambda k: -np.ptp(cube, grid.tables.swept.index(k)).max())
    for key in keys[:MOST_KEYS]:
        yield words.setting_name(key), _influence(grid, key)


def _influence(grid: Grid, key: str) -> str:
    held, name = grid.held(key), words.setting(key)
    line = rows(grid.tables.summary, held)
    final, half = (dict(zip(line[key], line[n], strict=True)) for n in ("adopted_end", "t50"))
    ranked, ordered = sorted(final, key=final.__getitem__), grid.numeric(key) and key != "seed"
    ends = grid.levels[key] if ordered else ranked
    first, last = ends[0], ends[-1]
    a, b = percent(final[first]), percent(final[last])
    going = f"as {name} {'rises' if ordered else 'changes'}"
    change = f"is {a} at both" if a == b else f"goes from {a} to {b}"
    if a != b and _within_error(grid, held, key, first, last):
        change += ", which is within Monte Carlo error"
    said = (
        f"{grid.scope(held)}{going} from {words.value(first)} to {words.value(last)}, final "
        f"adoption {change}{_speed(half[first], half[last])}."
    )
    inner = {"peaks": ranked[-1], "dips": ranked[0]} if ordered else {}
    for verb, level in inner.items():
        if all(
            abs(final[level] - final[end]) >= POINT
            and not _within_error(grid, held, key, level, end)
            for end in (first, last)
        ):
            said += f" In between it {verb}, at {percent(final[level])} for {words.value(level)}."
    return capital(said) + _elsewhere(grid, key, first, last)


def _speed(before: float, after: float) -> str:
    if np.isnan(before) and np.isnan(after):
        return ", never reaching half"
    if before == after:
        return f", reaching half in period {before:,.0f} either way"
    a, b = ("not reached" if np.isnan(t) else words.counted(t, "period") for t in (before, after))
    return f", and the time to 50% goes from {a} to {b}"


def _within_error(grid: Grid, held: dict[str, Any], key: str, *levels: Any) -> bool:
    """Cells meet the same luck, so they are compared replicate by replicate."""
    if key in ("seed", "replicates"):
        return True
    a, b = (rows(grid.tables.runs, held | {key: v})["adopted_end"].to_numpy() for v in levels)
    return bool(abs(b.mean() - a.mean()) <= margin(standard_error(b - a), len(a)))


def _elsewhere(grid: Grid, key: str, first: Any, last: Any) -> str:
    """The same step at every value of the other keys, which can change its size and its sign."""
    if not (others := [other for other in grid.free if other != key]):
        return ""
    a, b = (rows(grid.tables.summary, {key: level}) for level in (first, last))
    change = b["adopted_end"].to_numpy() - a["adopted_end"].to_numpy()
    said = []
    for verb, row, sign in (("raises", change.argmax(), 1), ("lowers", change.argmin(), -1)):
        at = {other: a[other].iloc[row] for other in others}
        if sign * change[row] >= POINT and not _within_error(grid, at, key, first, last):
            points = words.counted(round(100 * abs(change[row])), "percentage point")
            said.append(f"{verb} it by up to {points} ({words.place(at)})")
    if not said:
        return " The largest such change is under a point, or within Monte Carlo error."
    either = "can move final adoption either way: it " * (len(said) - 1)
    found = " and ".join(said) if either else said[0].replace(" it ", " final adoption ", 1)
    return f" Over the whole sweep, that step {either}{found}."


def reversal(grid: Grid, policies: list[str]) -> str:
    summary = grid.tables.summary
    if "reversal" not in summary:
        return ""
    turned = rows(summary[summary["reversal"].notna()], {"policy": policies})
    if turned.empty:
        return ""
    held = grid.held("policy", within=turned)
    lost = "excess failures" if grid.cell(held).treatment.binary else "lost units of outcome"
    turned, said = rows(turned, held), []
    for _, row in turned.iterrows():
        before = held | {"policy": row["policy"], "period": row["reversal"] - 1}
        said.append(
            f"{_with(grid, row['policy'])}{_halving(row, rows(grid.tables.curves, before))}, and "
            f"giving it while it is worse causes {words.number(row['excess_failures'])} {lost}."
        )
    period, average = turned["reversal"].iloc[0], " on average" * grid.uncertain
    if grid.tables.scenario.ensemble:
        average += ", in the ensemble's median member,"
    start = f"{grid.scope(held)}the treatment stops being better{average} in period {period:,.0f}."
    return " ".join(map(capital, [start, *said]))


def _halving(row: pd.Series, before: pd.DataFrame) -> str:
    after = row["use_halved_after"]
    if not before["using"].any():
        return "nobody had taken it up by then"
    if np.isnan(after):
        return "use has not halved by the end"
    return f"use halves {words.counted(after, 'period')} later" if after else "use halves at once"


def reasons(grid: Grid) -> str:
    summary, at = grid.tables.summary, grid.reference
    where = _with(grid, NO_POLICY)
    if grid.free and not where:
        at = summary.loc[summary["adopted_end"].idxmin(), grid.free].to_dict()
        where = f"where adoption is lowest ({words.place(at)}), "
    row = rows(summary, at).iloc[0]
    causes = {
        "never_tried": "have never tried it",
        "too_little_evidence": "have tried it but have too little evidence for their prior",
        "evidence_against": "have evidence against it",
    }
    found = sorted((n for n in causes if row[n] > 0), key=lambda name: -row[name])
    if not found:
        return ""
    return capital(
        f"{where}{percent(1 - row['adopted_end'])} of physicians have not adopted by the end. Of "
        f"all physicians, {words.listed(f'{percent(row[n])} {causes[n]}' for n in found)}."
    )
