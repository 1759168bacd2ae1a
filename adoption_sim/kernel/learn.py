"""Learn and believe: evidence adds up, and Bayes' rule turns it into a belief."""

from adoption_sim.kernel.formulas import TIE, harm_allowance, posterior_mean
from adoption_sim.kernel.numerics.jit import each, flag, inlined
from adoption_sim.kernel.observe import first_hand
from adoption_sim.kernel.state import Column, Tile


@inlined
def add_evidence(tile: Tile) -> None:
    """known += first-hand + weight · colleagues' + published, for the count and the total."""
    b, (own_count, own_total), weight = tile.belief, first_hand(tile), tile.settings.weight
    for known, own, colleagues, published in (
        (b.count, own_count, b.colleagues_count, b.published_count),
        (b.total, own_total, b.colleagues_total, b.published_total),
    ):
        if tile.features.published:
            for i in each(0, tile.size):
                known[i] += own[i] + weight * colleagues[i] + published[i]
                published[i] = 0
        elif tile.features.network:
            for i in each(0, tile.size):
                known[i] += own[i] + weight * colleagues[i]
        else:
            for i in each(0, tile.size):
                known[i] += own[i]


@inlined
def fade_and_add_evidence(tile: Tile) -> None:
    """Each source's evidence fades, and the new enters once `lag` patients' worth has gathered."""
    b, (own_count, own_total), settings = tile.belief, first_hand(tile), tile.settings
    lag, weight = settings.lag - TIE, settings.weight
    for i in each(0, tile.size):
        waiting = b.waiting_own_count[i] + b.waiting_peers_count[i] + b.waiting_published_count[i]
        arriving = own_count[i] + weight * b.colleagues_count[i] + b.published_count[i]
        tile.scratch.admitted[i] = flag(waiting + arriving >= lag)
        b.count[i] = b.total[i] = 0
    for columns in (
        (b.count, own_count, b.waiting_own_count, b.remembered_own_count),
        (b.total, own_total, b.waiting_own_total, b.remembered_own_total),
    ):
        _remember(tile, columns, 1.0, settings.keep_own)
    if tile.features.network:
        for columns in (
            (b.count, b.colleagues_count, b.waiting_peers_count, b.remembered_peers_count),
            (b.total, b.colleagues_total, b.waiting_peers_total, b.remembered_peers_total),
        ):
            _remember(tile, columns, weight, settings.keep_peers)
    if tile.features.published:
        for columns in (
            (b.count, b.published_count, b.waiting_published_count, b.remembered_published_count),
            (b.total, b.published_total, b.waiting_published_total, b.remembered_published_total),
        ):
            _remember(tile, columns, 1.0, settings.keep_published)
        for i in each(0, tile.size):
            b.published_count[i] = b.published_total[i] = 0


@inlined
def _remember(tile: Tile, columns: tuple[Column, ...], weight: float, keep: float) -> None:
    (known, new, waiting, remembered), admitted = columns, tile.scratch.admitted
    for i in each(0, tile.size):
        gathered = waiting[i] + weight * new[i]
        # Left to shrink for ever, a number turns subnormal and slows the arithmetic.
        faded = remembered[i] * keep if abs(remembered[i]) > 1e-100 else 0.0
        remembered[i] = kept = faded + admitted[i] * gathered
        waiting[i] = gathered - admitted[i] * gathered
        known[i] += kept


@inlined
def form_posterior(tile: Tile) -> None:
    b = tile.belief
    for i in each(0, tile.size):
        b.belief_mean[i] = posterior_mean(
            b.prior_mean[i], b.prior_strength[i], b.count[i], b.total[i]
        )


@inlined
def mix_with_prior(tile: Tile) -> None:
    """χ · posterior mean + (1 − χ) · prior mean, with χ interpolated from the remembered count."""
    b, table = tile.belief, tile.state.familiarity
    lowest = table[0, 1]
    for i in each(0, tile.size):
        b.familiarity[i] = lowest
    for row in range(len(table)):
        count, weight, slope = table[row, 0], table[row, 1], 0.0
        if row + 1 < len(table):
            slope = (table[row + 1, 1] - weight) / (table[row + 1, 0] - count)
        for i in each(0, tile.size):
            beyond, earlier = b.count[i] - count, b.familiarity[i]
            here = flag(beyond >= 0)
            b.familiarity[i] = here * (weight + slope * beyond) + (1 - here) * earlier
    for i in each(0, tile.size):
        weight = b.familiarity[i]
        b.belief_mean[i] = weight * b.belief_mean[i] + (1 - weight) * b.prior_mean[i]


@inlined
def allow_for_harm(tile: Tile) -> None:
    weight, standard = tile.settings.harm_weight, tile.settings.standard
    for i in each(0, tile.size):
        tile.use.harm_allowance[i] = harm_allowance(weight, tile.belief.belief_mean[i], standard)
