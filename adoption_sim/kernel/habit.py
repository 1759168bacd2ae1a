"""Habit: in each period a physician may carry on as before, whatever they believe or are told."""

from adoption_sim.kernel.numerics.jit import each, flag, inlined
from adoption_sim.kernel.numerics.random import branch, mix, stream_id, uniform
from adoption_sim.kernel.state import Column, Tile

CARRIES_ON = stream_id("habit")


@inlined
def heed_mandates(tile: Tile) -> None:
    _catch_up(tile, tile.use.heeded_mandate, tile.use.mandate, tile.features.treatment == 0)


@inlined
def heed_conviction(tile: Tile) -> None:
    _catch_up(tile, tile.use.heeded_conviction, tile.use.convinced, tile.features.treatment == 0)


@inlined
def heed_margin(tile: Tile) -> None:
    _catch_up(tile, tile.use.heeded_margin, tile.use.margin, False)


@inlined
def in_practice(tile: Tile) -> tuple[Column, Column]:
    """The conviction and the mandate that each physician acts on, after any choice among rivals."""
    if tile.features.rivals:
        return tile.use.chosen, tile.use.banned
    return heeded(tile)


@inlined
def heeded(tile: Tile) -> tuple[Column, Column]:
    if tile.features.habit:
        return tile.use.heeded_conviction, tile.use.heeded_mandate
    return tile.use.convinced, tile.use.mandate


@inlined
def _catch_up(tile: Tile, lagging: Column, now: Column, draws: bool) -> None:
    """With probability 1 − habit, on one draw for all treatments. Period 0 has no habit."""
    own, salt, applies = tile.physician, branch(CARRIES_ON, tile.period), tile.period > 0
    for i in each(0, tile.size if draws else 0):
        own.carries_on[i] = flag(applies & (uniform(mix(tile.keys[i] + salt)) < own.habit[i]))
    for i in each(0, tile.size):
        before, after = lagging[i], now[i]
        lagging[i] = (before if own.carries_on[i] else after) + 0.0  # a plain store, not masked
