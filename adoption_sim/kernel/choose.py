"""Choose: of the treatments that convince a physician, the one furthest above its threshold."""

import numpy as np

from adoption_sim.kernel.decide import threshold_of
from adoption_sim.kernel.formulas import TIE
from adoption_sim.kernel.habit import heeded
from adoption_sim.kernel.numerics.jit import each, flag, inlined
from adoption_sim.kernel.state import Tile

MANDATED = 1e100  # a score above any margin


@inlined
def measure_margin(tile: Tile) -> None:
    use, conformity = tile.use, tile.settings.conformity
    for i in each(0, tile.size):
        use.margin[i] = tile.belief.belief_mean[i] - threshold_of(use, conformity, i)


@inlined
def compare_with_best(tile: Tile) -> None:
    """A tie keeps the one in use, or else the first listed. A higher mandate beats a lower."""
    own, use, (convinced, mandate) = tile.physician, tile.use, heeded(tile)
    margin, number = (
        use.heeded_margin if tile.features.habit else use.margin,
        tile.features.treatment,
    )
    if number == 0:
        for i in each(0, tile.size):
            own.choice[i], own.best_score[i] = -1.0, -np.inf
    for i in each(0, tile.size):
        score, best, choice = margin[i] + MANDATED * mandate[i], own.best_score[i], own.choice[i]
        wins = (score + 2 * TIE * use.using[i] > best + TIE) & (convinced[i] + mandate[i] > 0)
        # Adding zero makes these plain stores: masked ones are slow on some processors.
        own.best_score[i] = (score if wins else best) + 0.0
        own.choice[i] = (float(number) if wins else choice) + 0.0


@inlined
def take_best(tile: Tile) -> None:
    use, (_, mandate), number = tile.use, heeded(tile), float(tile.features.treatment)
    for i in each(0, tile.size):
        use.chosen[i] = flag(tile.physician.choice[i] == number)
        use.banned[i] = -flag(mandate[i] < 0)
