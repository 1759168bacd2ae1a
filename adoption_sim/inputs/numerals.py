"""Numbers as people write them: 0.35, 0,35, 35%, 1,200 and 1 200."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    import pyarrow as pa

MISSING = r"(?i)^(|na|n/a|nan|null|\.)$"  # as R, pandas, databases and Stata write it
SPACING = " \u00a0\u2009\u202f'’"  # between thousands
OTHER_MARK = {".": ",", ",": "."}


class Numerals(NamedTuple):
    values: np.ndarray  # NaN where missing, unreadable or ambiguous
    percent: np.ndarray
    unreadable: np.ndarray
    ambiguous: np.ndarray  # 1,234 or 1.234, with nothing to say which mark is the decimal one


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    import pyarrow.compute as pc

    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def decimal_mark(columns: Iterable[pa.Array], point: bool) -> str | None:
    """The decimal mark that a table's numbers show, or None if they show both or neither."""
    marks = {"."} if point else set()
    for cells in columns:
        for mark in OTHER_MARK.keys() - marks:
            written = cells.filter(matches(cells, f"[{mark}]"))
            if (_reads_with(written, mark) & ~_reads_with(written, OTHER_MARK[mark])).any():
                marks.add(mark)
    return marks.pop() if len(marks) == 1 else None


def read_numerals(cells: pa.Array, mark: str | None) -> Numerals:
    import pyarrow as pa
    import pyarrow.compute as pc

    missing = matches(cells, MISSING)
    if mark == "." and (missing | matches(cells, r"^-?\d+(\.\d+)?(e[+-]?\d+)?$")).all():
        none = np.zeros(len(cells), bool)
        return Numerals(_floats(cells, missing), none, none, none)

    point, comma = _reads_with(cells, "."), _reads_with(cells, ",")
    ambiguous = point & comma & matches(cells, "[.,]") & (mark is None)
    commas = comma & (~point | (mark == ","))
    swapped = pc.replace_substring(pc.replace_substring(cells, ".", ""), ",", ".")
    plain = pc.if_else(pa.array(commas), swapped, cells)
    # 35e-2 is exactly 0.35, which 35 / 100 need not be.
    for old, new in ((f"[,{SPACING}]", ""), ("−", "-"), ("%", "e-2")):
        plain = pc.replace_substring_regex(plain, old, new)
    values = _floats(plain, ~(point | comma) | ambiguous)
    return Numerals(values, matches(cells, "%"), ~(point | comma | missing), ambiguous)


def _reads_with(cells: pa.Array, mark: str) -> np.ndarray:
    whole = rf"(\d+|[1-9]\d?\d?([{OTHER_MARK[mark]}{SPACING}]\d\d\d)+)"
    ending = rf"([eE][+-]?\d+|[{SPACING}]?%)?"
    return matches(cells, rf"^[+\-−]?({whole}([{mark}]\d*)?|[{mark}]\d+){ending}$")


def _floats(cells: pa.Array, skip: np.ndarray) -> np.ndarray:
    import pyarrow as pa
    import pyarrow.compute as pc

    return np.array(pc.if_else(pa.array(skip), "nan", cells).cast(pa.float64()))
