"""Binomial draws by inversion: one uniform each, so more patients never means fewer successes.

Inversion walks up the distribution until it passes the uniform. For an (n, p) that keeps coming
up, bookmarks record where that walk stands at every 1/256 of probability. They only skip steps,
so a draw is the same with or without them.
"""

import math
import threading
from typing import Any

import numpy as np

from adoption_sim.kernel.jit import compiled, each, inlined

ROWS, MARKS = 1024, 256
WORTH_MARKING = 12  # this many walks cost about as much as marking one row
BOOKMARKS = np.dtype(
    [
        ("n", "f8"),
        ("p", "f8"),
        ("missed_n", "f8"),
        ("missed_p", "f8"),
        ("misses", "i8"),
        ("last", "f8"),
        ("k", "i4", MARKS),  # the draw, or its complement where the walk may have to go on
        ("mass", "f8", MARKS),
        ("below", "f8", MARKS),
    ]
)

_thread = threading.local()


def bookmarks() -> np.ndarray:
    """This thread's two tables: one for who is treated, one for outcomes."""
    if not hasattr(_thread, "bookmarks"):
        _thread.bookmarks = np.zeros((2, ROWS), BOOKMARKS)
    return _thread.bookmarks


@compiled
def _set_out(n: float, p: float) -> tuple[float, float, float]:
    """The walk's first count, that count's probability, and its last count."""
    if p >= 1:
        return n, 1.0, n
    # By Bernstein's inequality, less than 1e-13 of the distribution lies beyond either end.
    reach = 10 + math.sqrt(100 + 60 * n * p * (1 - p))
    k, last = max(0.0, np.floor(n * p - reach)), min(n, np.ceil(n * p + reach))
    mass = (1 - p) ** int(n) if k == 0 else 0.0
    while mass < 1e-280:
        ways = math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
        mass = math.exp(ways + k * math.log(p) + (n - k) * math.log1p(-p))
        k += mass < 1e-280
    return k, mass, last


@inlined
def _walk(
    u: float, n: float, p: float, k: float, mass: float, below: float, last: float
) -> tuple[float, float, float]:
    odds = p / (1 - p)
    while u > below and k < last:
        mass *= odds * (n - k) / (k + 1)
        below += mass
        k += 1
    return k, mass, below


@compiled
def binomial(u: float, n: float, p: float) -> float:
    """The least k for which P(Binomial(n, p) <= k) >= u."""
    k, mass, last = _set_out(n, p)
    return _walk(u, n, p, k, mass, mass, last)[0]


@compiled
def _missed(row: Any, u: float, n: float, p: float) -> float:
    row.misses = row.misses + 1 if row.missed_n == n and row.missed_p == p else 1
    row.missed_n, row.missed_p = n, p
    if row.misses == WORTH_MARKING:
        k, mass, row.last = _set_out(n, p)
        below = mass
        for mark in range(MARKS):
            k, mass, below = _walk(mark / MARKS, n, p, k, mass, below, row.last)
            row.k[mark] = int(k) if below >= (mark + 1) / MARKS else ~int(k)
            row.mass[mark], row.below[mark] = mass, below
        row.n, row.p, row.misses = n, p, 0
    return binomial(u, n, p)


@compiled
def draw_binomials(
    ns: np.ndarray, ps: np.ndarray, us: np.ndarray, out: np.ndarray, table: Any, lo: int, hi: int
) -> None:
    """out ~ Binomial(ns, ps), from the uniforms `us`."""
    for i in each(lo, hi):
        n, p, u = ns[i], ps[i], us[i]
        row = table[int(n) & (ROWS - 1)]
        if row.n != n or row.p != p:
            out[i] = _missed(row, u, n, p)
            continue
        mark = int(u * MARKS) & (MARKS - 1)
        k = row.k[mark]
        if k >= 0:
            out[i] = k
        else:
            out[i] = _walk(u, n, p, float(~k), row.mass[mark], row.below[mark], row.last)[0]
