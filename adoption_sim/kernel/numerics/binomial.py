"""Binomial draws by inversion: one uniform each, so more patients never means fewer successes.

Inversion walks up the distribution until it passes the uniform. A tile takes that same walk, with
the same arithmetic, in whichever of three ways is fastest, so the choice never changes a draw:
once for everyone, side by side in vector registers, or from bookmarks kept for each (n, p).
"""

import math
from typing import Any

import numba
import numpy as np
from numba.np.unsafe import ndarray

from adoption_sim.kernel.numerics.jit import as_float, as_int, by_symbol, compiled, each, inlined
from adoption_sim.kernel.numerics.pointers import records_at
from adoption_sim.kernel.numerics.random import mix

to_fixed_tuple: Any = ndarray.to_fixed_tuple

ROWS, MARKS = 1024, 256
MOST_DRAWS = 256  # in one call
STRIDE = 6  # steps of a walk for each pass over a tile
WORTH_MARKING = 12, 3  # this many short walks, or long ones, cost as much as marking a row
BOOKMARKS = np.dtype(
    [
        ("n", "f8"),
        ("p", "f8"),
        ("missed_n", "f8"),
        ("missed_p", "f8"),
        ("misses", "i8"),
        ("last", "f8"),
        # Where the walk stands at each 1/MARKS of probability.
        ("k", "i4", max(MARKS, MOST_DRAWS)),  # the draw, or ~draw where the walk may go on
        ("unsettled", "u1", MOST_DRAWS),
        ("mass", "f8", max(MARKS, MOST_DRAWS)),
        ("below", "f8", max(MARKS, MOST_DRAWS)),
    ]
)
_row = records_at(BOOKMARKS)


def blank_bookmarks(tables: int) -> np.ndarray:
    """A table for each kind of draw. The last row of each is working space."""
    return np.zeros((tables, ROWS + 1), BOOKMARKS)


@inlined
def _is_short(n: float, p: float) -> bool:
    """Can the walk start from 0, whose probability `_none` then gives without underflow?"""
    return (n < 64) & (p < 0.999)


@inlined
def _none(n: float, p: float) -> float:
    mass, factor, bits = 1.0, 1 - p, np.int32(n)
    for bit in range(6):
        mass *= factor if bits & (1 << bit) else 1.0
        factor *= factor
    return mass


@inlined
def _next(mass: float, n: float, odds: float, k: float) -> float:
    """P(k + 1) from P(k)."""
    return mass * (odds * (n - k) * (1 / (k + 1)))


@compiled
def _set_out(n: float, p: float) -> tuple[float, float, float]:
    """The walk's first count, that count's probability, and its last count."""
    if _is_short(n, p):
        return 0.0, _none(n, p), n
    if p <= 0 or p >= 1:
        return n * p, 1.0, n * p
    # By Bernstein's inequality, less than 1e-13 of the distribution lies beyond either end.
    reach = 10 + math.sqrt(100 + 60 * n * p * (1 - p))
    k, last = max(0.0, np.floor(n * p - reach)), min(n, np.ceil(n * p + reach))
    while True:
        ways = math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1) if k else 0.0
        mass = math.exp(ways + k * math.log(p) + (n - k) * math.log1p(-p))
        if mass > 1e-280 or not k < last:
            return k, mass, last
        k += 1


@inlined
def _walk(
    u: float, n: float, p: float, k: float, mass: float, below: float, last: float
) -> tuple[float, float, float]:
    odds = p / (1 - p)
    while u > below and k < last:
        mass = _next(mass, n, odds, k)
        below += mass
        k += 1
    return k, mass, below


@compiled
def binomial(u: float, n: float, p: float) -> float:
    """The least k for which P(Binomial(n, p) <= k) >= u."""
    k, mass, last = _set_out(n, p)
    return _walk(u, n, p, k, mass, mass, last)[0]


@compiled
def _walk_once(size: int, n: float, p: float, us: Any, out: Any, edges: np.ndarray) -> None:
    odds, mass, below = p / (1 - p), _none(n, p), 0.0
    for k in range(int(n)):
        edges[k] = below = below + mass
        mass = _next(mass, n, odds, k)
    for k in range(STRIDE):
        edges[int(n) + k] = 2.0
    for k in range(0, max(int(n), 1), STRIDE):
        some = to_fixed_tuple(edges[k : k + STRIDE], STRIDE)  # which stays in registers
        for i in each(0, size):
            passed = 0
            for step in range(STRIDE):
                passed += us[i] > some[step]
            out[i] = out[i] + as_float(passed) if k else as_float(passed)


@compiled
def _walk_abreast(size: int, ns: Any, ps: Any, us: Any, out: Any, at: Any) -> None:
    masses, belows = at.mass, at.below
    for i in each(0, size):
        masses[i] = belows[i] = _none(ns[i], ps[i])
        out[i] = 0
    first, walking = 0, 1
    while walking:
        walking = 0
        for i in each(0, size):
            n, u, mass, below, found = ns[i], us[i], masses[i], belows[i], out[i]
            odds = ps[i] / (1 - ps[i])
            for step in range(STRIDE):
                k = float(first + step)
                found = k + 1 if (u > below) & (k < n) else found
                mass = _next(mass, n, odds, k)
                below += mass
            masses[i], belows[i], out[i] = mass, below, found
            walking += (u > below) & (first + STRIDE < n)
        first += STRIDE


@compiled
def _missed(row: Any, u: float, n: float, p: float) -> float:
    row.misses = row.misses + 1 if row.missed_n == n and row.missed_p == p else 1
    row.missed_n, row.missed_p = n, p
    if row.misses == WORTH_MARKING[int(n >= 64)]:
        k, mass, row.last = _set_out(n, p)
        below = mass
        for mark in range(MARKS):
            k, mass, below = _walk(mark / MARKS, n, p, k, mass, below, row.last)
            row.k[mark] = int(k) if below >= (mark + 1) / MARKS else ~int(k)
            row.mass[mark], row.below[mark] = mass, below
        row.n, row.p, row.misses = n, p, 0
    return binomial(u, n, p)


@inlined
def _differ(size: int, values: Any) -> bool:
    first, differences = np.float64(values[0]).view(np.int64), np.int64(0)
    for i in each(0, size):
        differences |= np.float64(values[i]).view(np.int64) ^ first
    return differences != 0


@inlined
def _all_or_none(size: int, ns: Any) -> tuple[float, int]:
    """If every n is either 0 or one other number: that number, and how many are 0. Or else NaN."""
    bits = np.int64(0)
    for i in each(0, size):
        bits |= np.float64(ns[i]).view(np.int64)
    n, none, full = np.int64(bits).view(np.float64), 0, 0
    for i in each(0, size):
        none, full = none + (ns[i] == 0), full + (ns[i] == n)
    return n if none + full >= size else np.nan, none  # type: ignore[return-value]


@compiled
def _look_up(
    size: int, ns: Any, ps: Any, us: Any, out: Any, table: int, first: int, own: bool
) -> None:
    """Where each has their `own` chance, each physician has a row; otherwise each caseload has.

    The first pass has no branch to guess wrongly. It lists those whom a bookmark does not settle.
    """
    places, unsettled, count = _row(table, ROWS).k, _row(table, ROWS).unsettled, np.uint64(0)
    for i in each(0, size):
        row = (first + (np.int64(i) if own else as_int(ns[i]))) & (ROWS - 1)
        places[i] = row * MARKS + (np.int32(us[i] * MARKS) & (MARKS - 1))
    for i in each(0, size):
        place = np.uint32(places[i])
        row = _row(table, place // np.uint32(MARKS))
        out[i] = row.k[place % np.uint32(MARKS)] | -np.int32((row.n != ns[i]) | (row.p != ps[i]))
    for i in each(0, size):
        unsettled[count] = i
        count += np.uint64(out[i] < 0)
    for turn in each(0, count):
        i = unsettled[turn]
        n, p, u, place = ns[i], ps[i], us[i], np.uint32(places[i])
        row, mark = _row(table, place // np.uint32(MARKS)), place % np.uint32(MARKS)
        if row.n != n or row.p != p:
            out[i] = _missed(row, u, n, p)
            continue
        k, mass, below = float(max(row.k[mark], ~row.k[mark])), row.mass[mark], row.below[mark]
        further = _next(mass, n, p / (1 - p), k)
        if u > below + further:
            out[i] = _walk(u, n, p, k, mass, below, row.last)[0]
        else:  # as it nearly always is, one step is enough
            out[i] = k + ((u > below) & (k < row.last))


def _draw(size: int, ns: Any, ps: Any, us: Any, out: Any, table: int, first: int) -> None:
    """out ~ Binomial(ns, ps), from the uniforms `us`, for the physicians from number `first` on.

    `table` is the address of some BOOKMARKS.
    """
    if _differ(size, ps):
        long = 0
        for i in each(0, size):
            long += not _is_short(ns[i], ps[i])
        if long:
            _look_up(size, ns, ps, us, out, table, first, True)
        else:
            _walk_abreast(size, ns, ps, us, out, _row(table, ROWS))
        return
    p, (n, none) = ps[0], _all_or_none(size, ns) if _differ(size, ns) else (ns[0], 0)
    if not _is_short(n, p):
        # Replicates that take turns may each have their own chance, so each starts somewhere else.
        start = np.int64(mix(np.float64(p).view(np.uint64)) >> np.uint64(32))
        _look_up(size, ns, ps, us, out, table, start, False)
    else:
        _walk_once(size, n, p, us, out, _row(table, ROWS).below)
        for i in each(0, size if none else 0):
            out[i] = min(out[i], ns[i])


_COLUMNS = [numba.types.CPointer(numba.float64)] * 4
draw_binomials, load_draw_binomials = by_symbol(
    _draw, numba.void(numba.int64, *_COLUMNS, numba.int64, numba.int64)
)
