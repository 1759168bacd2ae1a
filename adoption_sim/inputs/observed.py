"""An observed curve: a share of physicians or of prescribing, perhaps by group or by treatment."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

import numpy as np

from adoption_sim.errors import InputError, suggest
from adoption_sim.inputs import sheets, sums
from adoption_sim.inputs.numerals import MISSING, matches
from adoption_sim.inputs.periods import TIME, Periods, read_periods, time_column
from adoption_sim.inputs.table import Source, Table, read_table
from adoption_sim.settings.calendar import Calendar

Measure = Literal["adopted", "using", "tried", "treated_share"]
MEASURES: tuple[Measure, ...] = get_args(Measure)
CUMULATIVE = ("adopted", "tried")  # the same physicians are counted in every later row
COUNT = "cumulative_adopters"
FRACTION = ("numerator", "denominator")
VALUES = (*MEASURES, COUNT, "n", *FRACTION)
SUPPRESSED = r"(?i)^(\*+|[<≤].*|\[?[cx]\]?|suppressed|redacted|\[redacted\])$"
MOST_PHYSICIANS = 10**9
ROUNDING = 0.005  # of a share that is given as a whole percentage


@dataclass(frozen=True, eq=False)
class Observed:
    """The periods that were observed, in order. They need not be consecutive."""

    name: str
    periods: np.ndarray
    shares: np.ndarray
    measure: Measure
    n: np.ndarray | None  # physicians, and never a prescribing denominator
    period_length: str | None = None  # such as "1 month", if the rows were dated
    periods_per_year: float | None = None  # if the dates or the time column's name say
    calendar: Calendar | None = None  # if the dates are weekly, monthly, quarterly or yearly
    weights: np.ndarray | None = None  # the prescribing denominators
    groups: dict[str, Observed] = field(default_factory=dict)  # of which this is the total
    treatments: dict[str, Observed] = field(default_factory=dict)  # of whose shares this is the sum


def read_observed(
    source: Source,
    measure: str | None = None,
    dates: str | None = None,
    columns: Mapping[str, str] | None = None,
    by: str | None = None,
) -> Observed:
    """Read a curve, or one for each value of a `treatment` column.

    measure: picks among the share columns, or says what cumulative_adopters counts.
    dates: "day-first" or "month-first", for dates such as 01/02/2024.
    columns: the file's own heading for any of our names, such as {"numerator": "Items"}.
    by: a column, such as a region. Each of its values that was ever observed is a group.
    """
    if measure is not None and measure not in MEASURES:
        raise InputError(f"{measure!r} is not a measure. {suggest(measure, MEASURES)}")
    table = _read(source, columns or {})
    time = read_periods(table, dates)
    chosen, column = _choose(table, measure, columns or {})
    if "treatment" not in table:
        return _curve(table, time, chosen, column, by)
    names = np.array(table.groups("treatment"))
    if sums.codes(time.numbers, names).max() == sums.codes(time.numbers).max():  # one name a date
        whole = _curve(_part(table, np.ones(len(table), bool)), time, chosen, column, by)
        named = names[0] and len(set(names)) == 1
        return replace(whole, treatments={str(names[0]): whole} if named else {})
    if by is not None:
        raise InputError(
            f"by: {table.name} has several treatments, which are fitted together, and not by "
            "group. Leave out --by, or keep the rows of one treatment."
        )
    table.refuse(table.blank("treatment"), "treatment", "Name the row's treatment, or delete it.")
    sums.refuse_total_of_treatments(table)
    curves = {}
    for name in dict.fromkeys(names.tolist()):
        rows = names == name
        part = replace(_part(table, rows), name=f"{table.name} ({name})")
        curves[name] = _curve(part, time._replace(numbers=time.numbers[rows]), chosen, column, None)
    return _together(table, time, curves)


def _part(table: Table, rows: np.ndarray) -> Table:
    """One treatment's rows, in which its name is a label like any other."""
    cells, extra = ({k: v.filter(rows) for k, v in d.items()} for d in (table.cells, table.extra))
    extra[table.headings["treatment"]] = cells.pop("treatment")
    headings = {column: table.headings[column] for column in cells}
    return replace(table, rows=table.rows[rows], cells=cells, headings=headings, extra=extra)


def _together(table: Table, time: Periods, curves: dict[str, Observed]) -> Observed:
    """Their sum, once it is clear that they are shares of the same whole."""
    every, first = np.concatenate([c.periods for c in curves.values()]), next(iter(curves.values()))
    periods, period = np.unique(every, return_inverse=True)
    total = np.bincount(period, np.concatenate([c.shares for c in curves.values()]))

    def refuse(wrong: np.ndarray, mend: str) -> None:
        table.refuse(np.isin(time.numbers, periods[wrong]), time_column(table), mend)

    if weights := [c.weights for c in curves.values() if c.weights is not None]:
        sizes = np.concatenate(weights)
        usual = np.bincount(period, sizes) / np.bincount(period)
        refuse(
            period[~np.isclose(sizes, usual[period], rtol=ROUNDING)],
            "The treatments' denominators differ then, but each must be the whole market. Add any "
            "missing rows, with a numerator of 0.",
        )
    if first.measure not in CUMULATIVE:
        refuse(
            total > 1 + ROUNDING * len(curves),
            "The treatments' shares add to more than 1 then. Give each as a share of the same "
            "whole, with nobody counted twice.",
        )
    return replace(
        first, name=table.name, periods=periods, shares=total, n=None, weights=None,
        treatments=curves,
    )  # fmt: skip


def _curve(table: Table, time: Periods, chosen: Measure, column: str, by: str | None) -> Observed:
    names, group = _groups(table, by)
    values, shares, n, weights = _values(table, column)
    seen = ~np.isnan(shares)
    if not seen.any():
        raise InputError(f"{table.name}: the column {column} is blank. Fill in what was observed.")
    sizes = n if weights is None else weights
    if column != "numerator":
        mend = (
            "is for the same time. Keep one row for each period, or choose a column for --by or "
            "for --column treatment=HEADING."
        )
        sums.refuse_repeats(table, time_column(table), sums.codes(time.numbers, group), mend)
    if sizes is not None:
        parts = np.nan_to_num(shares * sizes if column in MEASURES else values)
        sums.check(table, time, parts, np.where(seen, sizes, 0), by)
    elif len(names) > 1:
        raise InputError(
            f"{table.name}: the groups' shares cannot be added up without their sizes. Add a "
            f"column {'denominator' if chosen == 'treated_share' else 'n'}."
        )
    if chosen in CUMULATIVE:
        order = np.lexsort((time.numbers, group))
        order = order[seen[order]]
        fell = (np.diff(values[order]) < 0) | (np.diff(shares[order]) < -1e-12)
        table.refuse(
            np.isin(np.arange(len(table)), order[1:][fell & (np.diff(group[order]) == 0)]),
            column,
            f"That is a fall, but those who have ever {chosen} cannot become fewer. Give the "
            "running total out of a fixed number or, for current use, name the column using.",
        )

    def curve(name: str, rows: np.ndarray) -> Observed:
        periods, first, period = np.unique(time.numbers[rows], True, True)

        def total(values: np.ndarray) -> np.ndarray:
            return np.bincount(period, values[rows])

        pooled = shares[rows[first]]
        if sizes is not None and len(periods) < len(rows):
            pooled = total(parts) / total(sizes)
        return Observed(
            name,
            periods,
            pooled,
            chosen,
            None if n is None else total(n).astype(np.int64),
            time.length,
            time.per_year,
            time.calendar,
            None if weights is None else total(weights),
        )

    rows = np.flatnonzero(seen)
    rows = rows[np.argsort(group[rows], kind="stable")]
    pieces = np.split(rows, np.flatnonzero(np.diff(group[rows])) + 1) if names else []
    named = {names[group[piece[0]]]: piece for piece in pieces}
    groups = {name: curve(f"{table.name} ({name})", piece) for name, piece in named.items()}
    return replace(curve(table.name, np.flatnonzero(seen)), groups=groups)


def _read(source: Source, columns: Mapping[str, str]) -> Table:
    known = (*TIME, "treatment", *VALUES)
    for name in columns:
        if name not in known:
            raise InputError(f"{name!r} is not a column's name. {suggest(name, known)}")
    times: tuple[str, ...] = TIME
    if named := [name for name in TIME if name in columns]:  # these outrank the file's own
        times = (*named, "year")
    return read_table(source, (*times, "treatment"), VALUES, headed=columns)


def _choose(table: Table, measure: str | None, named: Mapping[str, str]) -> tuple[Measure, str]:
    """The measure, and the column that gives it. Columns that the user named come first."""
    sources: dict[Measure, str] = {name: name for name in MEASURES if name in table}
    if all(part in table for part in FRACTION) and "treated_share" not in named:
        sources["treated_share"] = "numerator"
    offered = [name for name, column in sources.items() if column in named]
    offered = offered or [name for name in sources if name != "treated_share"]
    if measure is None and len(offered) > 1:
        raise InputError(
            f"{table.name} has the columns {' and '.join(offered)}. Choose one with --measure."
        )
    if COUNT in table:
        sources = {name: COUNT for name in MEASURES if name != "treated_share"} | sources
    wanted = measure or next(iter(offered or sources), None)
    for name, column in sources.items():
        if name == wanted:
            return name, column
    raise InputError(
        f"{table.name} has no column {measure or 'adopted, using, tried or treated_share'}. Give "
        f"that as a share; or numerator and denominator, for treated_share; or {COUNT} and n. To "
        "keep a heading of your own, add --column NAME=HEADING."
    )


def _groups(table: Table, by: str | None) -> tuple[list[str], np.ndarray]:
    """The groups' names, sorted, and each row's place among them."""
    if by is None:
        return [], np.zeros(len(table), int)
    every = table.extra | {table.headings[name]: cells for name, cells in table.cells.items()}
    alike = [heading for heading in every if sheets.key(heading) == sheets.key(by)]
    if not alike:
        raise InputError(f"{table.name} has no column {by!r} to group by. {suggest(by, every)}")
    table = replace(table, cells={by: every[by if by in every else alike[0]]})
    table.refuse(table.blank(by), by, "Name the row's group or, if it is a total, delete it.")
    names, group = np.unique(table.groups(by) or (), return_inverse=True)
    return names.tolist(), group


def _values(
    table: Table, column: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None, np.ndarray | None]:
    """Each row's value and share (NaN if missing), physicians and prescribing denominator."""
    n = table.counts("n", 0, MOST_PHYSICIANS) if "n" in table else None
    weights = None
    if column in ("numerator", "treated_share") and "denominator" in table:
        weights = _amounts(table, "denominator")
    sizes = {"n": n, "denominator": weights}
    for name, size in sizes.items():
        if size is not None:
            table = _without_empty_periods(table, column, name, size == 0)
    if column in MEASURES:
        values = shares = table.shares(column)
    else:
        name = "n" if column == COUNT else "denominator"
        if (size := sizes[name]) is None:
            raise InputError(
                f"{table.name} has {COUNT} but no column n. Add the number of physicians."
            )
        values = (
            table.counts(COUNT, 0, MOST_PHYSICIANS) if column == COUNT else _amounts(table, column)
        )
        table.refuse(
            values > size, column, f"That is more than {name}, so not a share: correct one of them."
        )
        shares = values / size
    for name, size in sizes.items():
        if size is not None:
            table.refuse(np.isnan(size) & ~np.isnan(values), name, "Give it on every observed row.")
    return values, shares, n, weights


def _amounts(table: Table, column: str) -> np.ndarray:
    table.refuse(
        matches(table.cells[column], SUPPRESSED),
        column,
        "That is a suppressed count, and to leave out the small ones would bias the share. Put an "
        "estimate in its place, such as the middle of the hidden range, or a blank to omit it.",
    )
    values = table.numbers(column)
    table.refuse(values < 0, column, "It must be 0 or more, or blank if it is missing.")
    return values


def _without_empty_periods(table: Table, column: str, size: str, empty: np.ndarray) -> Table:
    """A share of nobody is missing, whether it was written as 0 or as a failed division."""
    import pyarrow as pa
    import pyarrow.compute as pc

    cells = table.cells[column]
    nothing = matches(cells, rf"{MISSING}|^(0([.,]0*)? ?%?|#DIV/0!|-)$")
    table.refuse(empty & ~nothing, column, f"But {size} is 0: correct one of them.")
    return replace(table, cells=table.cells | {column: pc.if_else(pa.array(empty), "", cells)})
