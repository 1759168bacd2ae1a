"""Running the functions of a period over tiles of physicians.

Each function is compiled by itself on first use, and is called through its address. So a run
compiles only what it uses, and a feature that it lacks costs it nothing.
"""

from collections.abc import Callable, Iterable
from functools import cache, partial
from operator import itemgetter
from typing import Any

import numba
import numpy as np

from adoption_sim.kernel import hear, record
from adoption_sim.kernel.numerics.binomial import load_draw_binomials
from adoption_sim.kernel.numerics.graphs import no_ties
from adoption_sim.kernel.numerics.jit import cached, compiled
from adoption_sim.kernel.numerics.pointers import ROOM, call, columns, pointer_to
from adoption_sim.kernel.period import AFTER_ALL, NOT_FOR_HARMS, NOT_IN_PERIOD_0, PERIOD
from adoption_sim.kernel.state import (
    FEATURES,
    TILE,
    BeliefColumns,
    PhysicianColumns,
    ScratchColumns,
    State,
    Tile,
    UseColumns,
    blank_state,
)

# A function that reads other physicians' columns waits until all of them have got that far.
WAITS = {hear.hear_colleagues, hear.hear_packed}
# A function that adds to shared sums must take the tiles one at a time, in order.
IN_ORDER = {hear.tell_colleagues, hear.tell_packed, *PERIOD["record"]} - {
    record.count_physicians,
    record.sum_harm_beliefs,
}

CALL = np.dtype([(name, "i8") for name in ("address", "state", "from_period", "waits", "in_order")])
STATE = numba.typeof(blank_state(np.zeros((1, 1), np.uint64), 0, no_ties(), np.zeros(1, FEATURES)))
state_at = pointer_to(STATE)


def program(steps: Iterable[str], estimands: np.ndarray) -> np.ndarray:
    """The CALLs that make up these steps of a period, for estimands with these FEATURES."""

    def holds(features: Any, condition: str) -> bool:
        return features[condition.removeprefix("not ")] != condition.startswith("not ")

    # Between two of AFTER_ALL a treatment takes all its turns at once, while it is in the cache.
    turns, stage = [], 0
    for step in steps:
        for function, conditions in PERIOD[step].items():
            its = [
                (estimand, features["treatment"])
                for estimand, features in enumerate(estimands)
                if all(holds(features, condition) for condition in conditions)
                and not (features["harm"] and step in NOT_FOR_HARMS)
            ]
            stage += bool(its) and function in AFTER_ALL
            turns += [((stage, t), calling(function, e, step in NOT_IN_PERIOD_0)) for e, t in its]
    return np.concatenate(
        [np.zeros(0, CALL), *(call for _, call in sorted(turns, key=itemgetter(0)))]
    )


def calling(function: Callable[[Tile], None], estimand: int = 0, from_period: int = 0) -> Any:
    address, waits = _entry(function).address, function in WAITS
    return np.array([(address, estimand * ROOM, from_period, waits, function in IN_ORDER)], CALL)


@cache
def _entry(function: Callable[[Tile], None]) -> Any:
    def entry(address: int, start: int, stop: int, replicate: int, period: int) -> None:
        state = state_at(address)[0]
        function(Tile(
            period, stop - start, start, replicate, state.keys[start:],
            columns(PhysicianColumns, state.physician, start),
            columns(UseColumns, state.use, start),
            columns(BeliefColumns, state.belief, start),
            columns(ScratchColumns, state.scratch, 0),
            state.settings[replicate], state.features[0], state,
        ))  # fmt: skip

    if function in (*PERIOD["treat"], *PERIOD["observe"]):
        load_draw_binomials()
    entry.__qualname__ = function.__name__  # for a cache file of its own
    return cached(entry, partial(numba.cfunc, numba.void(*[numba.int64] * 5)))


class Handle:
    """The estimands' states as compiled code holds them. This keeps their arrays alive."""

    def __init__(self, states: Iterable[State], workspace: dict[str, Any]) -> None:
        self.states = [state._replace(**workspace) for state in states]
        self.room = np.zeros(ROOM * len(self.states), np.uint8)
        self.address = self.room.ctypes.data
        for estimand, state in enumerate(self.states):
            _store(self.address + estimand * ROOM, state)


@compiled
def _store(address: int, state: State) -> None:
    state_at(address)[0] = state


def tiles(replicates: int, size: int, alike: bool) -> np.ndarray:
    """[tile, (start, stop, replicate)]. Small replicates share one, if their settings are alike."""
    together = max(TILE // size, 1) if alike else 1
    starts = np.arange(0, replicates, together)[:, None] * size + np.arange(0, size, TILE)
    edges = np.append(starts, replicates * size)
    return np.column_stack([edges[:-1], edges[1:], edges[:-1] // size])


@compiled
def run(
    states: int, calls: np.ndarray, tiles: np.ndarray, in_step: int, first: int, stop: int
) -> None:
    """Take the tiles through the periods from `first` until `stop`, `in_step` tiles at a time.

    Only physicians who hear one another must move in step. Otherwise a tile goes through all the
    periods while it is still in the cache.
    """
    for first_tile in range(0, len(tiles), in_step):
        for period in range(first, stop):
            done = 0
            while done < len(calls):
                until = done + 1
                while until < len(calls) and not calls[until].waits:
                    until += 1
                for t in range(first_tile, min(first_tile + in_step, len(tiles))):
                    for c in range(done, until):
                        if period >= calls[c].from_period:
                            call(
                                calls[c].address,
                                states + calls[c].state,
                                tiles[t, 0],
                                tiles[t, 1],
                                tiles[t, 2],
                                period,
                            )
                done = until


@compiled
def run_one(states: int, calls: np.ndarray, physician: int, period: int) -> None:
    """For one physician of a single replicate. `calls` is [call, (address, state)]."""
    for c in range(len(calls)):
        call(calls[c, 0], states + calls[c, 1], physician, physician + 1, 0, period)
