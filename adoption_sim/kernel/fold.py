"""Adding replicates' records, in order, to the sums over replicates."""

import math

import numpy as np

from adoption_sim.kernel.numerics.jit import compiled, each, inlined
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
    replicates, periods = len(totals) // len(counts), totals.shape[1]
    for run in range(len(totals)):
        cell, replicate = run // replicates, first_replicate + run % replicates
        own, centre, of_beliefs = totals[run], centres[run], beliefs[cell]
        _add_counts(own, counts[cell, 0], spread[cell], layout[0], replicate)
        for series in range(1, len(layout)):
            found = groups[run, :, series - 1]
            _add_counts(found, counts[cell, series], spread[cell], layout[series], replicate)
        for period in each(0, periods):
            mean, sd = mean_and_sd(own[period], size, centre)
            of_beliefs[period, 0] += mean
            of_beliefs[period, 1] += sd
        for place in each(0, practices.shape[2]):
            for period in each(0, periods):
                variation[cell, period, place] += practices[run, period, place]


@inlined
def _add_counts(
    found: np.ndarray, counts: np.ndarray, spread: np.ndarray, layout: np.ndarray, replicate: int
) -> None:
    """Of one series in one run."""
    first, tabled = layout[0], layout[1]
    for period in each(0, len(found)):
        for place in each(0, COUNTS):
            counts[period, place] += found[period, place]
        for place in (N_ADOPTED, N_USING):
            if tabled:
                spread[np.uint64(first + int(found[period, place])), period, np.uint64(place)] += 1
            else:
                spread[np.uint64(first + replicate), period, np.uint64(place)] = found[
                    period, place
                ]


@compiled
def add_in_order(sums: np.ndarray, totals: np.ndarray, centres: np.ndarray) -> None:
    """Add runs' totals to their cells' sums. `centres` has what each run's beliefs were less."""
    replicates = len(totals) // len(sums)
    for run in range(len(totals)):
        own = sums[run // replicates]
        for period in each(0, totals.shape[1]):
            for place in each(0, COUNTS):
                own[period, place] += totals[run, period, place]
            own[period, BELIEF_SUM] += totals[run, period, BELIEF_SUM] + centres[run]
