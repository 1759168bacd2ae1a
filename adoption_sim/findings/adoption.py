"""Sentences about adoption: how far, how fast, how physicians learn, and why some hold out."""

from collections.abc import Iterator

import numpy as np

from adoption_sim.findings import words
from adoption_sim.findings.grid import Grid, rows
from adoption_sim.findings.words import capital, percent
from adoption_sim.scenario import NO_POLICY, Scenario, Spread
from adoption_sim.scenario.groups import OTHER

WAYS_TO_LEARN = {
    "exposure": "from patients whose treatment someone else started",
    "trial_share": "by trying it on some of their own patients",
}
REASONS = {
    "never_tried": "have neither given it nor seen it first-hand",
    "too_little_evidence": "have too little evidence for their prior",
    "evidence_against": "have evidence against it",
}


def matters(grid: Grid) -> bool:
    """Not among rivals if everyone is convinced from the start, and only chooses between them."""
    return not grid.cell().rivals or bool((grid.tables.summary["adopted_start"] < 1).any())


def across_cells(grid: Grid) -> str:
    return grid.span(
        grid.tables.summary["adopted_end"], f"physicians who have adopted{_what(grid)} by"
    )


def _what(grid: Grid) -> str:
    return f" {words.treatment(grid.cell())}" if grid.cell().rivals else ""


def speed(grid: Grid) -> str:
    times, clock = grid.tables.summary["t50"].dropna(), grid.clock
    if times.empty:
        return "Adoption does not reach half in any cell."
    first, last = round(times.min()), round(times.max())
    when = (
        f"in {clock.name(first)}" if first == last else f"between {clock.span(first, last, 'and')}"
    )
    if not (others := len(grid.tables.summary) - len(times)):
        return f"Adoption reaches half {when}."
    return (
        f"Adoption reaches half in {words.counted(len(times), 'cell')}, {when}, and not in the "
        f"other {others:,}."
    )


def in_one_cell(grid: Grid) -> str:
    at, when = grid.reference, grid.clock.name
    end, half = grid.curves(at).iloc[-1], rows(grid.tables.summary, at).t50.iloc[0]
    low, high = percent(end.adopted_low), percent(end.adopted_high)
    band = "" if low == high else f" (90% range {low} to {high})"
    reached = "does not reach half" if np.isnan(half) else f"reaches half in {when(half)}"
    return capital(
        f"{grid.scope(at)}{percent(end.adopted)} of physicians have adopted{_what(grid)} by "
        f"{when(end.period)}{band}, and {percent(end.using)} are using "
        f"{'it' if _what(grid) else 'the treatment'} then. Adoption {reached}."
    )


def learning(grid: Grid) -> str:
    """Which of `exposure` and `trial_share` is in force, over every cell, group and physician."""
    cells, ways = list(_populations(grid)), {}
    for name, way in WAYS_TO_LEARN.items():
        stated = [value for cell in cells for value in _values_in_force(cell, name)]
        means = [value.mean if isinstance(value, Spread) else value for value in stated]
        amount = " to ".join(dict.fromkeys(map(words.number, (min(means), max(means)))))
        uncertain = any(name in key for key in grid.tables.scenario.uncertainty)
        varies = uncertain or any(isinstance(value, Spread) for value in stated)
        average = " on average" if varies else ""
        if max(means):
            ways[name] = f"{way} ({name.replace('_', ' ')} = {amount}{average})"
    how = "learn " + " and ".join(ways.values()) if ways else "neither see it first-hand nor try it"
    idle = [name.replace("_", " ") for name in WAYS_TO_LEARN if name not in ways]
    rest = f"; {words.listed(idle)} {'is' if ways else 'are'} 0" if idle else ""
    aside = "Actions aside, before" if grid.cell().actions else "Before"
    return f"{aside} adopting{_what(grid)}, physicians {how}{rest}."


def _populations(grid: Grid) -> Iterator[Scenario]:
    """Enough of the cells and of an ensemble's members to show every population's extremes."""
    places: list[dict] = [{}]
    for key in (key for key in grid.free if key.startswith("population")):
        levels = grid.levels[key]
        places += [{key: v} for v in ((levels[0], levels[-1]) if grid.numeric(key) else levels)]
    for cell in (grid.settings(at).at_means() for at in places):
        drawn = any(name in key for key in cell.ensemble for name in WAYS_TO_LEARN)
        yield from (member for _, member in cell.members()) if drawn else [cell]


def _values_in_force(cell: Scenario, name: str) -> list[float | Spread]:
    """A population file's extremes, and the value of each group that it leaves a blank in."""
    panel = cell.population.file
    if not panel or name not in panel.settings:
        return [stratum.settings[name] for stratum in cell.strata]
    blank = np.isnan(column := panel.settings[name])
    groups = {group or OTHER for group in np.array(panel.groups)[blank]} if panel.groups else None
    left = [s for s in cell.strata if blank.any() and (groups is None or s.name in groups)]
    given = [] if blank.all() else [np.nanmin(column), np.nanmax(column)]
    return [*given, *(stratum.settings[name] for stratum in left)]


def reasons(grid: Grid) -> str:
    summary, at = grid.tables.summary, grid.reference
    where = grid.scope({"policy": NO_POLICY} if grid.tables.scenario.policies else at)
    if grid.free and grid.all_drawn and not grid.tables.scenario.policies:
        at = grid.varying(grid.at_row(summary["adopted_end"].idxmin()))
        where = f"where adoption is lowest ({words.place(at)}), "
    row = rows(summary, at).iloc[0]
    found = sorted((name for name in REASONS if row[name] > 0), key=lambda name: -row[name])
    if not found:
        return ""
    each = words.listed(f"{percent(row[name])} {REASONS[name]}" for name in found)
    return capital(
        f"{where}some have not adopted{_what(grid)} by the end: of all physicians, {each}."
    )
