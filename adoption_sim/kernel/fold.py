"""Adding replicates' records, in order, to the sums over replicates."""

import math

import numpy as np

from adoption_sim.kernel.numerics.jit import compiled, inlined
from adoption_sim.kernel.state import BELIEF_SQUARES, BELIEF_SUM, COUNTS, N_ADOPTED, N_USING


@inlined
def mean_and_sd(sums: np.ndarray, size: int, centre: float) -> tuple[float, float]:
    """Of the physicians' beliefs. A variance below their rounding error is none."""
    mean, square = sums[BELIEF_SUM] / size, sums[BELIEF_SQUARES] / size
    variance = square - mean * mean
    return centre + mean, math.sqrt(variance) if variance > 1e-11 * square else 0.0


@compiled
def fold(
    records: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    sums: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    layout: np.ndarray,
    size: int,
    first_replicate: int,
) -> None:
    """`records` have a row a run, one cell after another, and `sums` have a row a cell.

    A series is everyone, or a group. `layout` has its first row in `spread`, and 1 if those rows
    count how often each number of physicians comes up, or 0 if they list the replicates.
    """
    (totals, groups, practices, centres), (counts, beliefs, variation, spread) = records, sums
    replicates = len(totals) // len(counts)
    for run in range(len(totals)):
        cell, replicate = run // replicates, first_replicate + run % replicates
        for period in range(totals.shape[1]):
            for series in range(len(layout)):
                found = groups[run, period, series - 1] if series else totals[run, period]
                for place in range(COUNTS):
                    counts[cell, series, period, place] += found[place]
                for place in (N_ADOPTED, N_USING):
                    if layout[series, 1]:
                        spread[cell, layout[series, 0] + int(found[place]), period, place] += 1
                    else:
                        spread[cell, layout[series, 0] + replicate, period, place] = found[place]
            mean, sd = mean_and_sd(totals[run, period], size, centres[run])
            beliefs[cell, period, 0] += mean
            beliefs[cell, period, 1] += sd
            for place in range(practices.shape[2]):
                variation[cell, period, place] += practices[run, period, place]


@compiled
def add_in_order(sums: np.ndarray, totals: np.ndarray, centres: np.ndarray) -> None:
    """Add runs' totals to their cells' sums. `centres` has what each run's beliefs were less."""
    replicates = len(totals) // len(sums)
    for run in range(len(totals)):
        own = sums[run // replicates]
        for period in range(totals.shape[1]):
            for place in range(COUNTS):
                own[period, place] += totals[run, period, place]
            own[period, BELIEF_SUM] += totals[run, period, BELIEF_SUM] + centres[run]
