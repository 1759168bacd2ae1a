"""Record: what is counted at the end of a period, and once at the end of a run."""

import math

import numpy as np

from adoption_sim.kernel.decide import threshold_of
from adoption_sim.kernel.formulas import TIE, is_using
from adoption_sim.kernel.habit import in_practice
from adoption_sim.kernel.numerics.jit import as_int, each, flag, inlined
from adoption_sim.kernel.state import (
    BELIEF_SQUARES,
    BELIEF_SUM,
    N_ADOPTED,
    N_PATIENTS,
    N_TREATED,
    N_TRIED,
    N_USING,
    SUMS,
    TILE,
    Tile,
)


@inlined
def _segments(tile: Tile) -> tuple[int, int, int]:
    """The number of the tile's first segment, how many it has, and the physicians in each."""
    size = tile.features.replicate_size
    first = tile.replicate * -(-size // TILE) + (tile.start - tile.replicate * size) // TILE
    return (first, tile.size // size, size) if size < tile.size else (first, 1, tile.size)


@inlined
def count_physicians(tile: Tile) -> None:
    """Update who is using, has adopted and has tried, and sum those over each segment."""
    use, period, (conviction, mandate) = tile.use, tile.period, in_practice(tile)
    now = period if period >= tile.features.launch else np.inf
    for i in each(0, tile.size):
        convinced = use.convinced[i]
        use.using[i] = flag(is_using(conviction[i], mandate[i]))
        # Adding zero makes this a plain store: a masked one is slow on some processors.
        use.adopted_at[i] = min(use.adopted_at[i], now if convinced > 0 else np.inf) + 0.0
    for i in each(0, tile.size):
        use.tried[i] = flag(use.tried[i] + use.treated[i] > 0)
    first, count, length = _segments(tile)
    for segment in range(count):
        adopted = using = tried = treated = patients = 0
        for i in each(segment * length, (segment + 1) * length):
            adopted += use.adopted_at[i] < np.inf
            using += use.using[i] > 0
            tried += use.tried[i] > 0
            treated += as_int(use.treated[i])
            patients += as_int(tile.physician.patients[i])
        sums = tile.state.records.sums[first + segment]
        sums[N_ADOPTED], sums[N_USING], sums[N_TRIED] = adopted, using, tried
        sums[N_TREATED], sums[N_PATIENTS] = treated, patients if period else 0
        sums[BELIEF_SUM], sums[BELIEF_SQUARES] = _sum_beliefs(tile, segment * length, length)


@inlined
def sum_harm_beliefs(tile: Tile) -> None:
    first, count, length = _segments(tile)
    for segment in range(count):
        sums = tile.state.records.sums[first + segment]
        sums[BELIEF_SUM], sums[BELIEF_SQUARES] = _sum_beliefs(tile, segment * length, length)


@inlined
def _sum_beliefs(tile: Tile, start: int, length: int) -> tuple[float, float]:
    """Σ (belief − centre) and its square, in an order that is the same on every machine.

    Folding the physicians eight deep first lets vectors do most of the work.
    """
    beliefs, scratch, centre = tile.belief.belief_mean, tile.scratch, tile.settings.centre
    eighth = length // 8 if length >= 16 else 0
    for i in each(0, eighth):
        total = squares = 0.0
        for layer in range(8):
            gap = beliefs[i + np.uint64(start + layer * eighth)] - centre
            total, squares = total + gap, squares + gap * gap
        scratch.partial_sum[i], scratch.partial_squares[i] = total, squares
    total = squares = 0.0
    for i in each(0, eighth):
        total, squares = total + scratch.partial_sum[i], squares + scratch.partial_squares[i]
    for i in each(start + 8 * eighth, start + length):
        gap = beliefs[i] - centre
        total, squares = total + gap, squares + gap * gap
    return total, squares


@inlined
def add_to_totals(tile: Tile) -> None:
    records, (first, count, _) = tile.state.records, _segments(tile)
    for segment in each(first, first + count):
        totals, sums = records.totals[records.rows[segment], tile.period], records.sums[segment]
        for place in each(0, SUMS):
            totals[place] += sums[place]


@inlined
def count_groups(tile: Tile) -> None:
    use, group, (_, count, length) = tile.use, tile.state.group[tile.start :], _segments(tile)
    for segment in range(count):
        sums = tile.state.records.groups[tile.replicate + segment, tile.period]
        for i in each(segment * length, (segment + 1) * length):
            own = sums[group[i]]
            own[N_ADOPTED] += use.adopted_at[i] < np.inf
            own[N_USING] += use.using[i]
            own[N_TRIED] += use.tried[i]
            own[N_TREATED] += use.treated[i]
            own[N_PATIENTS] += tile.physician.patients[i] if tile.period else 0.0


@inlined
def compare_practices(tile: Tile) -> None:
    """Over a replicate's practices, once its last tile is done: the SD of their shares of users,
    the SD if the same users were placed at random, and the shares with no user and only users."""
    size, members = tile.features.replicate_size, tile.features.practice_size
    for replicate in range(tile.replicate, (tile.start + tile.size) // size):
        start = replicate * size - tile.start  # which may lie in an earlier tile
        practices = users = squares = shares = inverses = none = every = 0.0
        for first in range(start, start + size, members):
            last, here = min(first + members, start + size), 0
            for i in range(first, last):
                here += tile.use.using[i] > 0
            share = here / (last - first)
            practices, users, inverses = practices + 1, users + here, inverses + 1 / (last - first)
            shares, squares = shares + share, squares + share * share
            none, every = none + (share == 0), every + (share == 1)
        variance = users / size * (1 - users / size) * size / max(size - 1, 1)
        out = tile.state.records.practices[replicate, tile.period]
        out[0] = math.sqrt(max(squares / practices - (shares / practices) ** 2, 0.0))
        out[1] = math.sqrt(variance * inverses * (practices - 1)) / practices
        out[2], out[3] = none / practices, every / practices


@inlined
def trace_beliefs(tile: Tile) -> None:
    """Keep state.TRACE for the first few physicians."""
    use, b, trace = tile.use, tile.belief, tile.state.records.trace
    for i in range(0 if tile.start else trace.shape[1]):
        values = (
            b.prior_mean[i], b.prior_strength[i], b.count[i], b.total[i], b.belief_mean[i],
            b.familiarity[i] if tile.features.familiarity else 1.0,
            threshold_of(use, tile.settings.conformity, i), tile.physician.confidence[i],
            flag(use.adopted_at[i] < np.inf), use.using[i],
        )  # fmt: skip
        for place, value in enumerate(values):
            trace[place, i, tile.period] = value


@inlined
def count_reasons(tile: Tile) -> None:
    """Why physicians have not adopted: they never tried or saw it, they have too little evidence
    for their prior, or their evidence, without the prior, does not pass their threshold."""
    use, b, (_, count, length) = tile.use, tile.belief, _segments(tile)
    for segment in range(count):
        untried = doubting = deterred = 0
        for i in each(segment * length, (segment + 1) * length):
            waiting, met_it = use.adopted_at[i] == np.inf, use.tried[i] + use.has_seen[i] > 0
            needed = b.count[i] * (threshold_of(use, tile.settings.conformity, i) + TIE)
            against = (b.count[i] > TIE) & (b.total[i] <= needed)
            untried += waiting & ~against & ~met_it
            doubting += waiting & ~against & met_it
            deterred += waiting & against
        for place, found in enumerate((untried, doubting, deterred)):
            tile.state.records.reasons[tile.replicate + segment, place] += found
