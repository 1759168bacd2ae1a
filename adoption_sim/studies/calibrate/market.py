"""A file with several treatments: which of the scenario's each one is, and their sum."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from adoption_sim.errors import InputError, suggest
from adoption_sim.inputs.observed import CUMULATIVE, Observed
from adoption_sim.scenario import Scenario
from adoption_sim.scenario.base import STANDARD_CARE
from adoption_sim.settings.sections import Treatment
from adoption_sim.studies.calibrate.error_model import Band

NEARLY_ALL = 0.99  # shares that add to this, on average, leave nobody over
NEVER = 5_000  # a period far past any fit, which even a yearly calendar can still date


class Market(NamedTuple):
    # Each observed name's place among the scenario's treatments, or None for standard care.
    numbers: Mapping[str, int | None]
    closed: bool  # the observed shares add to 1

    @property
    def standard_care(self) -> str | None:
        return next((name for name, number in self.numbers.items() if number is None), None)


def is_market(scenario: Scenario, observed: Observed) -> bool:
    """A file that names one treatment is an ordinary curve, unless that may be a rival's."""
    names = list(observed.treatments)
    if len(names) == 1:
        return bool(scenario.rivals) and names != [scenario.treatment.name]
    return bool(names)


def with_treatments(scenario: Scenario, observed: Observed, cut: int) -> Scenario:
    """With the file's treatments, in order of first use, going by the periods up to `cut`.

    If their shares add to 1, the one that lost the most is standard care. So the rest rise
    together, as they do when physicians are won over from what they know.
    """
    curves = {n: c for n, c in observed.treatments.items() if n.casefold() != STANDARD_CARE}
    named = [] if scenario.treatment.name == Treatment().name else [scenario.treatment.name]
    others = [name for name in curves if name not in named]
    if len(curves) == len(observed.treatments) and _is_closed(observed, cut):
        others.remove(min(others, key=lambda name: _gain(curves[name], cut)))
    others.sort(key=lambda name: first_use(curves[name], cut) or NEVER)
    first, *rivals = *named, *others
    return scenario.with_settings(
        {"treatment.name": first, "rivals": [{"name": name} for name in rivals] or None}
    )


def matched(scenario: Scenario, observed: Observed, cut: int) -> Market:
    """The file's names are the scenario's, but for standard care and any that are yet to launch."""
    known, names = scenario.treatment_names, list(observed.treatments)
    closed = _is_closed(observed, cut)
    unknown = [name for name in names if name not in known]
    absent = [each for each in scenario.treatments if each.name not in names]
    missing = [each.name for each in absent if each.launch <= observed.periods[-1]]
    strays = [name for name in unknown if name.casefold() != STANDARD_CARE]
    if strays and (missing or len(unknown) > 1 or not closed):
        mend = suggest(strays[0], missing) if missing else "Add it under [[rivals]]."
        raise InputError(
            f"{observed.name} has the treatment {strays[0]!r}, and the scenario does not. {mend} "
            "If it is part of standard care, remove its rows."
        )
    if missing:
        raise InputError(
            f"{observed.name} has no rows for the scenario's treatment {missing[0]!r}, only for "
            f"{', '.join(names)}. Add its rows, rename or remove it, or launch it after them."
        )
    if unknown and not closed:
        raise InputError(
            f"{observed.name}: {unknown[0]!r} is everyone who has none of the treatments, but it "
            "and they are not shares that add to 1. Remove its rows."
        )
    numbers = {name: number for number, name in enumerate(known) if name in names}
    return Market(numbers | dict.fromkeys(unknown), closed)


def first_use(curve: Observed, cut: int) -> int | None:
    used = curve.periods[(curve.shares > 0) & (curve.periods <= cut)]
    return int(used[0]) if len(used) else None


def launches(scenario: Scenario, observed: Observed, cut: int) -> dict[str, int]:
    """By the key of its table, each one's first use, unless it was in use from the start."""
    found = {
        each.key: first_use(observed.treatments[each.name], cut) or NEVER
        for each in scenario.treatments
        if each.name in observed.treatments
    }
    return {key: period for key, period in found.items() if period > observed.periods[0]}


def treated(observed: Observed, market: Market, cut: int) -> Observed:
    """The sum of the shares up to `cut`, without standard care's. Gaps are interpolated."""
    curves = [c for name, c in observed.treatments.items() if market.numbers[name] is not None]
    seen = [(c.periods[c.periods <= cut], c.shares[c.periods <= cut]) for c in curves]
    shares = sum(np.interp(observed.periods, *rows, left=0) for rows in seen)
    return replace(observed, shares=np.minimum(shares, 1))


def within_the_whole(bands: Sequence[Band], exactly: bool) -> list[Band]:
    """Forecasts of shares of one whole, scaled alike to add to at most 1, or `exactly` to 1."""
    total = np.sum([band.middle for band in bands], axis=0)
    scale = np.maximum(total, 1e-12 if exactly else 1)
    return [Band(*np.minimum(np.array(band) / scale, 1)) for band in bands]


def _gain(curve: Observed, cut: int) -> float:
    shares = curve.shares[curve.periods <= cut]
    return float(shares[-1] - shares[0])


def _is_closed(observed: Observed, cut: int) -> bool:
    """Judged where no treatment has a gap, and a third at a time, since a market may fill up."""
    periods, curves = observed.periods, observed.treatments.values()
    gaps = [(periods > c.periods[0]) & ~np.isin(periods, c.periods) for c in curves]
    sums = observed.shares[(periods <= cut) & ~np.any(gaps, axis=0)]
    thirds = np.array_split(sums, min(len(sums), 3))
    return observed.measure not in CUMULATIVE and all(t.mean() >= NEARLY_ALL for t in thirds)
