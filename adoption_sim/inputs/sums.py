"""Whether the rows of one date may be added up: one measure, with nothing counted twice."""

from __future__ import annotations

import warnings
from dataclasses import replace

import numpy as np

from adoption_sim.errors import ScenarioWarning
from adoption_sim.inputs.numerals import matches
from adoption_sim.inputs.periods import TIME, Periods, time_column
from adoption_sim.inputs.sheets import key, words
from adoption_sim.inputs.table import Table

# Headings, less any "id", "code" or "name", of a column that says what was counted and not where.
TREATMENTS = {
    *("treatment", "drug", "medicine", "product", "chemical", "bnf", "bnfchemical"),
    *("chemicalsubstance", "bnfchemicalsubstance", "vtm"),
}
SUBJECTS = {*TREATMENTS, "measure", "indicator", "metric", "orgtype"}
WHOLE = r"(?i)^((grand |sub-? ?)?totals?\b.*|.*\btotal|all|all \w+s|overall|national|uk)$"
ENGLAND, OTHER_NATIONS = r"(?i)^(all |nhs )?england$", r"(?i)wales|scotland|ireland"
TWICE = "That row looks like a total of the others, which would count twice. Delete such rows."
NOTICEABLE = 0.01  # a jump in the total's share


def codes(*columns: np.ndarray) -> np.ndarray:
    """A number for each row, the same for rows that agree in every column."""
    code = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        code = code * len(code) + np.unique(column, return_inverse=True)[1]
        code = np.unique(code, return_inverse=True)[1]
    return code


def refuse_repeats(table: Table, column: str, code: np.ndarray, mend: str) -> None:
    first = _first(code)
    table.refuse(
        first != np.arange(len(table)), column, lambda i: f"Row {table.rows[first[i]]} {mend}"
    )


def refuse_total_of_treatments(table: Table) -> None:
    names = table.cells["treatment"]
    table.refuse(matches(names, WHOLE) & ~matches(names, r"(?i)other"), "treatment", TWICE)


def check(
    table: Table, time: Periods, parts: np.ndarray, sizes: np.ndarray, by: str | None
) -> None:
    """`parts` and `sizes` are each row's numerator and denominator, and 0 where it is missing."""
    period, when = codes(time.numbers), time_column(table)
    if period.max() + 1 == len(table):
        return
    first = _first(period)
    labels = _labels(table)
    labelled = replace(table, cells=table.cells | table.extra)
    for heading in (*labels, *(name for name in TIME if name in table and name != when)):
        if (heading in TIME or _stem(heading) in SUBJECTS) and key(heading) != key(by or ""):
            label = _numbered(labelled, heading)
            rivals = f', or fit them as rivals with --column "treatment={heading}"'
            labelled.refuse(
                label != label[first],
                heading,
                f"Another row of that {when} has another, and the two cannot be added up. Keep "
                f"the rows of one only{rivals if _stem(heading) in TREATMENTS else ''}.",
            )
    _refuse_totals(labelled, labels, period, parts, sizes, when)
    if not labels:
        return

    unit = codes(*(_numbered(labelled, heading) for heading in labels))
    entry = codes(period, unit)
    # Where most entries have several rows that differ, they are of smaller units left unnamed.
    copies = codes(entry, parts, sizes).max() == entry.max()
    if copies or np.mean(np.bincount(entry) > 1) < 0.5:
        mend = f"has the same {when} and {', '.join(labels)}, so it would count twice. Keep one."
        refuse_repeats(table, when, entry, mend)
    _warn_of_absences(table, period, unit, parts, sizes, when)


def _labels(table: Table) -> list[str]:
    """The extra columns that say whose row it is: not statistics, row numbers or second names."""
    coded = {_stem(heading) for heading in table.extra if {"id", "code"} & set(words(heading))}
    return [
        heading
        for heading, cells in table.extra.items()
        if key(heading) not in ("calcvalue", "percentile")
        and not matches(cells, r"^-?\d*[.,]\d*[1-9]\d* ?%?$").any()
        and len(cells.unique()) < len(cells)
        and not ("name" in words(heading) and _stem(heading) in coded)
    ]


def _refuse_totals(
    table: Table,
    labels: list[str],
    period: np.ndarray,
    parts: np.ndarray,
    sizes: np.ndarray,
    when: str,
) -> None:
    """A total is known by its name, or by being the sum of the other rows at most dates."""
    other_parts, other_sizes = (np.bincount(period, v)[period] - v for v in (parts, sizes))
    for heading in table.extra:
        cells = table.cells[heading]
        named = matches(cells, WHOLE)
        if not matches(cells, OTHER_NATIONS).any():
            named |= matches(cells, ENGLAND)
        beside_others = np.bincount(period, ~named)[period] > 0
        table.refuse(named & beside_others, heading, TWICE)
    several = np.bincount(period, sizes > 0) > 2
    summed = np.isclose(parts, other_parts, 1e-3, 0) & np.isclose(sizes, other_sizes, 1e-3, 0)
    summed &= several[period]
    if summed.sum() > several.sum() / 2:
        varied = [heading for heading in labels if len(table.cells[heading].unique()) > 1]
        table.refuse(summed, next(iter(varied), when), TWICE)


def _warn_of_absences(
    table: Table,
    period: np.ndarray,
    unit: np.ndarray,
    parts: np.ndarray,
    sizes: np.ndarray,
    when: str,
) -> None:
    """Compare each change in the total with the change among the units seen at both dates."""
    rows = np.flatnonzero(sizes > 0)
    period, parts, sizes = codes(period[rows]), parts[rows], sizes[rows]
    entry = unit[rows] * (period.max() + 2) + period

    def share(among: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            return np.bincount(period, parts * among) / np.bincount(period, sizes * among)

    among_same = share(np.isin(entry - 1, entry))[1:] - share(np.isin(entry + 1, entry))[:-1]
    jumps = np.nan_to_num(np.abs(np.diff(share(sizes > 0)) - among_same))
    if (jumps > NOTICEABLE).any():
        cell = table.text(when)[rows[np.argmax(period == jumps.argmax() + 1)]]
        warnings.warn(
            f"{table.name}: not every organisation has a value at every date, and that alone "
            f"moves the total by {100 * jumps.max():.1f} points at {when} {cell}. Add the missing "
            "rows, with a numerator of 0 if there was no prescribing, or leave those dates out.",
            ScenarioWarning,
            stacklevel=5,
        )


def _first(code: np.ndarray) -> np.ndarray:
    """For each row, the first row with its code."""
    return np.unique(code, return_index=True)[1][code]


def _numbered(table: Table, column: str) -> np.ndarray:
    import pyarrow.compute as pc

    return pc.utf8_lower(table.cells[column]).dictionary_encode().indices.to_numpy()


def _stem(heading: str) -> str:
    return "".join(word for word in words(heading) if word not in ("id", "code", "name"))
