"""Treat: how many of a physician's own patients get the treatment."""

from typing import Any

import numpy as np

from adoption_sim.kernel.formulas import TIE, is_using
from adoption_sim.kernel.habit import in_practice
from adoption_sim.kernel.numerics.binomial import draw_binomials
from adoption_sim.kernel.numerics.jit import each, flag, inlined
from adoption_sim.kernel.numerics.random import branch, mix, stream_id, uniform
from adoption_sim.kernel.state import TILE, Column, Tile

WHO_IS_TREATED = stream_id("treated")


@inlined
def treat_if_using(tile: Tile) -> None:
    """Users give it to every patient, and the others to none."""
    use, patients, (convinced, mandate) = tile.use, tile.physician.patients, in_practice(tile)
    for i in each(0, tile.size):
        caseload = patients[i]
        use.treated[i] = caseload if is_using(convinced[i], mandate[i]) else 0.0


@inlined
def treat_or_try(tile: Tile) -> None:
    """The others treat Binomial(patients, trial_share), until they give up."""
    use, patients, by_chance = tile.use, tile.physician.patients, 0
    shares, tried_on = tile.scratch.share_treated, tile.scratch.tried_on
    _fill_shares(tile, shares, 1.0)
    for i in each(0, tile.size):
        use.treated[i] = patients[i] * shares[i]
        by_chance += (shares[i] > 0) & (shares[i] < 1)
    if by_chance:  # drawing for everyone is faster than branching on who needs it
        binomials(tile, WHO_IS_TREATED, patients, use.trial_share, tried_on, 0)
        for i in each(0, tile.size):
            drawn, certain = tried_on[i], patients[i] * shares[i]
            use.treated[i] = drawn if (shares[i] > 0) & (shares[i] < 1) else certain


@inlined
def add_up_shares_tried(tile: Tile) -> None:
    """With rivals, patients are shared out by a multinomial, drawn as one binomial a treatment."""
    own, shares, later = tile.physician, tile.use.share_tried, flag(tile.features.treatment > 0)
    _fill_shares(tile, shares, 0.0)
    for i in each(0, tile.size):
        own.share_left[i] = later * own.share_left[i] + shares[i]
        own.untreated[i] = own.patients[i]


@inlined
def try_on_untreated(tile: Tile) -> None:
    """Binomial(untreated, this share / what is left of max(1, the sum of the shares))."""
    own, use, chances = tile.physician, tile.use, tile.scratch.share_treated
    least, needed, by_chance = flag(tile.features.treatment == 0), tile.scratch.admitted, 0
    for i in each(0, tile.size):
        left, share = max(own.share_left[i], least), use.share_tried[i]
        chance = share / max(left, 1e-300)
        drawn = (chance > 0) & (chance < 1 - 1e-12)
        # Those who need no draw get the usual chance, since drawing is faster if all share one.
        usual = use.trial_share[i]
        chances[i], needed[i] = chance if drawn else usual if usual < 0.99 else 0.0, flag(drawn)
        use.treated[i] = own.untreated[i] * flag((chance > 0) & ~drawn)
        own.share_left[i] = left - share
        by_chance += drawn
    if by_chance:
        binomials(tile, WHO_IS_TREATED, own.untreated, chances, tile.scratch.tried_on, 0)
        for i in each(0, tile.size):
            use.treated[i] += needed[i] * tile.scratch.tried_on[i]
    for i in each(0, tile.size):
        own.untreated[i] -= use.treated[i]


@inlined
def treat_the_rest(tile: Tile) -> None:
    for i in each(0, tile.size):
        tile.use.treated[i] += tile.use.chosen[i] * tile.physician.untreated[i]


@inlined
def _fill_shares(tile: Tile, shares: Column, if_using: float) -> None:
    """A non-user's is `trial_share`, or 0 under a ban or once they have given up."""
    belief, trial_share, (convinced, mandate) = tile.belief, tile.use.trial_share, in_practice(tile)
    standard, limit = tile.settings.standard, tile.settings.give_up * tile.settings.outcome_sd
    for i in each(0, tile.size):
        using, trying, refuses = is_using(convinced[i], mandate[i]), trial_share[i], mandate[i] < 0
        if limit < np.inf:
            refuses |= has_given_up(belief.count[i], belief.total[i], standard, limit)
        shares[i] = if_using if using else 0.0 if refuses else trying


@inlined
def has_given_up(count: float, total: float, standard: float, limit: float) -> bool:
    """Is total − count · standard below −limit · √count?"""
    shortfall = count * (standard - TIE) - total
    return (shortfall > 0) & (shortfall * shortfall > limit * limit * count)


@inlined
def salt_of(tile: Tile, stream: Any) -> Any:
    """Added to a physician's key, it gives their number in this stream, period and estimand."""
    return branch(stream + tile.features.stream, tile.period)


@inlined
def binomials(tile: Tile, stream: Any, n: Column, p: Column, out: Column, table: int) -> None:
    """out ~ Binomial(n, p), from each physician's own random number."""
    salt, draws, size = salt_of(tile, stream), tile.scratch.draw, tile.size
    for i in each(0, size):
        draws[i] = uniform(mix(tile.keys[i] + salt))
    place = tile.start + TILE * (tile.features.treatment + 2 * tile.features.harm)
    draw_binomials(size, n, p, draws, out, np.int64(tile.state.bookmarks[table].ctypes.data), place)
