"""Hear: this period's first-hand outcomes pass to colleagues, and through registries.

Telling keeps running totals along each replicate's physicians, so hearing a run of colleagues
costs one subtraction. Small enough counts travel packed in one integer, with the same sums.
"""

import numpy as np

from adoption_sim.kernel.numerics.jit import as_float, as_int, compiled, each, inlined
from adoption_sim.kernel.observe import first_hand
from adoption_sim.kernel.state import TILE, Tile

U = np.uint64
FIELD = 1 << 24  # for patients, and for successes; users take the 16 bits that are left


def fits_packed(colleagues: int, patients: float) -> bool:
    return colleagues < 1 << 16 and colleagues * patients < FIELD


@inlined
def _places(tile: Tile) -> tuple[int, int, int]:
    """How many replicates the tile has part of, how long each part is, and where its first
    physician is in `told`. There each replicate's running totals start with a zero of their own."""
    length = min(tile.features.replicate_size, tile.size)
    return tile.size // length, length, tile.start + tile.replicate + 1


@inlined
def tell_colleagues(tile: Tile) -> None:
    (counts, totals), told, (parts, length, place) = (
        first_hand(tile),
        tile.state.told,
        _places(tile),
    )
    for part in range(parts):
        for row, column in enumerate((counts, totals, tile.use.using)):
            sums, running = told[row, place + part :], told[row, place + part + part * length - 1]
            for i in each(part * length, (part + 1) * length):
                sums[i] = running = running + column[i]


@inlined
def hear_colleagues(tile: Tile) -> None:
    """Sum colleagues' counts and totals and, for conformity, the share of them who use it."""
    ties, told, belief = tile.state.ties, tile.state.told, tile.belief
    first_run, colleagues = ties.first_run[tile.start :], ties.colleagues[tile.start :]
    runs, conforms = ties.runs, tile.settings.conformity != 0
    for i in each(0, tile.size):
        count = total = users = 0.0
        for run in each(first_run[i], first_run[i + U(1)]):
            start, stop = runs[run, 0], runs[run, 1]
            count += told[0, stop] - told[0, start]
            total += told[1, stop] - told[1, start]
            if conforms:
                users += told[2, stop] - told[2, start]
        belief.colleagues_count[i], belief.colleagues_total[i] = count, total
        if conforms:
            tile.use.colleagues_using[i] = users / max(colleagues[i], 1)


@inlined
def pack(tile: Tile) -> None:
    """Apart from telling, which takes the tiles in order, so that threads can share this."""
    (counts, totals), words = first_hand(tile), tile.state.told[3, tile.start :].view(U)
    for i in each(0, tile.size):
        user = U(as_int(tile.use.using[i])) << U(48)
        words[i] = U(as_int(counts[i] + FIELD * totals[i])) + user


@inlined
def tell_packed(tile: Tile) -> None:
    told, (parts, length, place) = tile.state.told, _places(tile)
    words = told[3, tile.start :].view(U)
    for part in range(parts):
        sums = told[0, place + part :].view(U)
        running = told[0].view(U)[place + part + part * length - 1]
        for i in each(part * length, (part + 1) * length):
            # The total may wrap round, which the difference between two of them undoes.
            sums[i] = running = running + words[i]


@inlined
def hear_packed(tile: Tile) -> None:
    belief, heard, colleagues = (
        tile.belief,
        tile.state.heard,
        tile.state.ties.colleagues[tile.start :],
    )
    _add_up_runs(tile, heard[: TILE + 1], heard[TILE + 1 :])
    for i in each(0, tile.size):
        word = heard[i + U(1)] - heard[i]
        belief.colleagues_count[i] = as_float(np.int64(word & U(FIELD - 1)))
        belief.colleagues_total[i] = as_float(np.int64(word >> U(24) & U(FIELD - 1)))
    for i in each(0, tile.size if tile.settings.conformity else 0):
        users = as_float(np.int64((heard[i + U(1)] - heard[i]) >> U(48)))
        tile.use.colleagues_using[i] = users / max(colleagues[i], 1)


@inlined
def _add_up_runs(tile: Tile, before: np.ndarray, after_run: np.ndarray) -> None:
    """The running total of what is heard, `before` each physician and after the last.

    One loop takes many physicians' runs, since a loop for each would often be mispredicted.
    """
    ties, words = tile.state.ties, tile.state.told[0].view(U)
    first_run = ties.first_run[tile.start :]
    word, i, done = U(0), U(0), first_run[0]
    while i <= tile.size:
        count = min(first_run[tile.size] - done, len(after_run) - 1)
        runs, after_run[0] = ties.runs[done:], word
        for run in each(0, count):
            word += words[runs[run, 1]] - words[runs[run, 0]]
            after_run[run + U(1)] = word
        while i <= tile.size and first_run[i] <= done + count:
            before[i] = after_run[U(first_run[i] - done)]
            i += U(1)
        done += count


@compiled
def hear_registry(
    evidence: tuple[np.ndarray, ...],
    counted: np.ndarray,
    published: tuple[np.ndarray, np.ndarray],
    reached: np.ndarray,
    credibility: float,
    bias: float,
    settings: np.ndarray,
    binary: bool,
) -> None:
    """Raise the weight of each of one period's patients to `credibility`, for those reached.

    Arrays are [replicate, physician]. `evidence` is that period's first-hand count and total, then
    the colleagues'. `counted` is the weight that earlier reports have given a stranger's patient.
    """
    own_count, own_total, near_count, near_total = evidence
    for r in range(len(reached)):
        all_count, all_total, weight = 0.0, 0.0, settings[r].weight
        for i in each(0, reached.shape[1]):
            all_count += own_count[r, i]
            all_total += own_total[r, i]
        for i in each(0, reached.shape[1]):
            before = counted[r, i]
            counted[r, i] = level = max(credibility * reached[r, i], before)
            far, near = level - before, max(level, weight) - max(before, weight)
            count = far * (all_count - own_count[r, i] - near_count[r, i]) + near * near_count[r, i]
            total = far * (all_total - own_total[r, i] - near_total[r, i]) + near * near_total[r, i]
            total += bias * count
            published[0][r, i] += count
            published[1][r, i] += min(max(total, 0.0), count) if binary else total
