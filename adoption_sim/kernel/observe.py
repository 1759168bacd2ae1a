"""Observe: how a physician's own patients fare, and those whom someone else started on it."""

import math
from typing import Any

import numpy as np

from adoption_sim.kernel.numerics.jit import each, flag, inlined
from adoption_sim.kernel.numerics.random import mix, normal, stream_id, uniform
from adoption_sim.kernel.state import Column, Tile
from adoption_sim.kernel.treat import binomials, salt_of

OWN_OUTCOMES, OTHERS_OUTCOMES = stream_id("outcomes"), stream_id("seen outcomes")
HOW_MANY_OTHERS = stream_id("seen")


@inlined
def own_successes(tile: Tile) -> None:
    binomials(tile, OWN_OUTCOMES, tile.use.treated, tile.belief.response, tile.belief.outcome, 1)


@inlined
def own_measurements(tile: Tile) -> None:
    _measure(tile, OWN_OUTCOMES, tile.use.treated, tile.belief.outcome)


@inlined
def others_successes(tile: Tile) -> None:
    belief = tile.belief
    binomials(tile, OTHERS_OUTCOMES, tile.use.seen, belief.response, belief.seen_outcome, 1)
    _add_to_own(tile)


@inlined
def others_measurements(tile: Tile) -> None:
    _measure(tile, OTHERS_OUTCOMES, tile.use.seen, tile.belief.seen_outcome)
    _add_to_own(tile)


@inlined
def wait_for_outcomes(tile: Tile) -> None:
    """This period's first-hand outcomes take the place, in a ring, of those that are now due."""
    belief, pending = tile.belief, tile.state.pending
    count, total = tile.use.treated, belief.outcome
    if tile.features.exposure:
        count, total = belief.first_hand_count, belief.first_hand_total
    for part, (new, due) in enumerate(
        ((count, belief.first_hand_count), (total, belief.first_hand_total))
    ):
        waiting = pending[tile.period % len(pending), part, tile.start :]
        for i in each(0, tile.size):
            tile.scratch.draw[i], waiting[i] = waiting[i], new[i]
        for i in each(0, tile.size):
            due[i] = tile.scratch.draw[i]


@inlined
def first_hand(tile: Tile) -> tuple[Column, Column]:
    """The count and total of the outcomes that each physician has seen for themselves."""
    if tile.features.exposure or tile.features.delay:
        return tile.belief.first_hand_count, tile.belief.first_hand_total
    return tile.use.treated, tile.belief.outcome


@inlined
def _measure(tile: Tile, stream: Any, patients: Column, total: Column) -> None:
    """total ~ Normal(patients · response, patients · outcome_sd²)."""
    salt, scores, sd = salt_of(tile, stream), tile.scratch.draw, tile.settings.outcome_sd
    for i in each(0, tile.size):
        scores[i] = normal(mix(tile.keys[i] + salt))
    for i in each(0, tile.size):
        total[i] = patients[i] * tile.belief.response[i] + sd * math.sqrt(patients[i]) * scores[i]


@inlined
def count_others(tile: Tile) -> None:
    """patients × exposure, where a fraction of a patient is the chance of one more."""
    use, fractions, by_chance = tile.use, tile.scratch.draw, 0
    for i in each(0, tile.size):
        expected = tile.physician.patients[i] * use.exposure[i]
        use.seen[i] = whole = np.floor(expected)
        fractions[i] = expected - whole
        by_chance += expected > whole
    if by_chance:
        salt = salt_of(tile, HOW_MANY_OTHERS)
        for i in each(0, tile.size):
            use.seen[i] += flag(uniform(mix(tile.keys[i] + salt)) < fractions[i])


@inlined
def _add_to_own(tile: Tile) -> None:
    use, belief = tile.use, tile.belief
    for i in each(0, tile.size):
        belief.first_hand_count[i] = use.treated[i] + use.seen[i]
        use.has_seen[i] = flag(use.has_seen[i] + use.seen[i] > 0)
    for i in each(0, tile.size):
        belief.first_hand_total[i] = belief.outcome[i] + belief.seen_outcome[i]
