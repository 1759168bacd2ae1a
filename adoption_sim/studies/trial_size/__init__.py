"""How large a trial convinces how many clinicians, after Higgins et al. (2014)."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import islice

import numpy as np
import pandas as pd
from scipy.special import ndtri

from adoption_sim.errors import InputError
from adoption_sim.scenario import Scenario
from adoption_sim.studies.elicit import INTERVAL, extremes
from adoption_sim.studies.trial_size.bars import (
    TWO_ARM_WEIGHT,
    binary_bars,
    continuous_bars,
    lowest_bars,
    truth_exceeds,
)
from adoption_sim.studies.trial_size.panel import Clinicians, read_clinicians

GOALS = ("sceptic", "share", "everyone")
MOST_PATIENTS = 50_000
# Unless told how far to go, the search doubles from the first size until either limit.
FIRST_LOOK, LAST_LOOK, MOST_WORK = 250, 16_000, 50_000_000
ENDLESS = 1e9  # patients: a goal that this many do not meet is out of reach
PROBES = [FIRST_LOOK * 2**doubling for doubling in range(1, 20)]


@dataclass(frozen=True, eq=False)
class TrialSizes:
    """`curve` has a row for each size of trial, and `goals` the sizes that meet each goal."""

    curve: pd.DataFrame
    goals: pd.DataFrame
    clinicians: int
    within_reach: int  # those whom an endless trial with the stated result would convince
    sceptic: str  # ids
    enthusiast: str
    binary: bool
    two_arm: bool
    estimate: float
    effect: float
    effect_sd: float
    share: float
    chance: float
    median_demand: float | None  # if all were judged by it

    def describe(self, goal: str) -> str:
        return {
            "sceptic": f"Convince the greatest sceptic ({self.sceptic}, the lowest median)",
            "share": f"Convince {100 * self.share:g}% of clinicians",
            "everyone": "Convince everyone",
            "agreement": f"Sceptic and enthusiast ({self.enthusiast}) agree",
        }[goal]

    @property
    def truth(self) -> str:
        return f"{self.effect:g}" + (f" (SD {self.effect_sd:g})" if self.effect_sd else "")

    def answer(self, result: str, goal: str) -> str:
        """A row of `goals` in words."""
        smallest, always, in_the_end, impossible = self.goals.loc[result, goal]
        largest = self.curve["size"].iloc[-1]
        if impossible:
            return "no size will do"
        if pd.isna(smallest):
            return f"needs more than {largest:,}" if in_the_end else f"none up to {largest:,}"
        first = f"{smallest:,} patients" if smallest else "no trial needed"
        if pd.isna(always):
            return f"{first}, but " + (
                "some larger ones undo it" if in_the_end else "a large one undoes it"
            )
        return first if always == smallest else f"{first}; always from {always:,}"


def trial_size(
    scenario: Scenario,
    *,
    estimate: float | None = None,
    share: float = 0.8,
    chance: float = 0.8,
    demand: str = "own",
    two_arm: bool | None = None,
    largest: int | None = None,
) -> TrialSizes:
    """Show a scenario's clinicians one trial, of every size up to `largest`.

    Once with a stated result, `estimate` (the treatment's effect by default), and once with the
    result unknown, when it follows from that effect and a goal is met if its probability reaches
    `chance`. `demand="median"` gives everyone the panel's median threshold. Trials have two arms
    by default for continuous outcomes, and one for binary outcomes.
    """
    ids, panel, effect, effect_sd = read_clinicians(scenario, demand)
    binary = panel.outcome_sd is None
    estimate = effect if estimate is None else estimate
    two_arm = not binary if two_arm is None else two_arm
    _check(binary, estimate, share, chance, two_arm, largest)
    step, weight = (2, TWO_ARM_WEIGHT) if two_arm else (1, 1.0)
    sceptic, enthusiast = extremes(panel.prior.quantile(0.5), panel.prior.sd)
    needed = max(1, math.ceil(share * len(ids) - 1e-9))

    def least(values: np.ndarray) -> tuple[float, float, float]:
        """For each goal, the value of the last clinician whom it has to win."""
        return values[sceptic], np.partition(values, -needed)[-needed], values.min()

    # What an endless trial would do: it finds the estimate if stated, and otherwise the truth.
    truth = truth_exceeds(panel.threshold, effect, effect_sd, binary)
    within_reach = panel.convinced(ENDLESS, estimate)
    in_the_end = [*least(within_reach), True]
    in_the_end += [value >= chance for value in least(truth)]

    @cache
    def met_at(size: int) -> list[float]:
        """For a trial so large that its result is Normal. A goal has its chance if it is met by
        the result that is beaten with that chance."""
        count = weight * size
        variance = effect * (1 - effect) if binary else panel.outcome_sd**2  # type: ignore
        poor = effect - ndtri(chance) * math.sqrt(effect_sd**2 + variance / count)
        poor = min(max(poor, 0), 1) if binary else poor
        pair = (panel.prior_of(i).update(count, count * estimate) for i in (sceptic, enthusiast))
        lows, highs = zip(*(belief.interval(INTERVAL) for belief in pair), strict=True)
        found = [*least(panel.convinced(count, estimate)), max(lows) <= min(highs)]
        return [*found, *least(panel.convinced(count, poor))]

    def hold_beyond(reach: int) -> np.ndarray:
        """A goal can be met by small trials and by vast ones, and yet not by those between."""
        return np.all([met_at(size) for size in PROBES if size > reach], axis=0)

    if binary:
        sizes = enumerate(binary_bars(panel, effect, effect_sd))
    else:
        sizes = enumerate(continuous_bars(panel, effect, effect_sd, step * weight))
    rows: list[tuple[float, ...]] = []
    reach = largest or FIRST_LOOK
    while True:
        for index, (bars, chances) in islice(sizes, reach // step + 1 - len(rows)):
            result = math.floor(estimate * index + 0.5 + 1e-9) if binary else estimate
            won = result > bars
            winners = int(np.count_nonzero(won))
            rows.append(
                (index * step, result, winners, won[sceptic], chances.mean(), *least(chances))
            )
        curve = _curve(rows, panel, weight, sceptic, enthusiast)
        met = {
            ("stated", "sceptic"): curve.sceptic_convinced,
            ("stated", "share"): curve.convinced >= needed,
            ("stated", "everyone"): curve.convinced == len(ids),
            ("stated", "agreement"): curve.agree,
        } | {("unknown", goal): curve[f"chance_{goal}"] >= chance for goal in GOALS}
        # A middling trial can win sceptics before it loses enthusiasts, so the end is no bound.
        floors = lowest_bars(panel, bars, index)
        later = [*least(estimate > floors), True]
        later += [p >= chance for p in least(truth_exceeds(floors, effect, effect_sd, binary))]
        goals = _goals(met, in_the_end, later, hold_beyond(reach), step)
        settled = np.where(
            goals.met_in_the_end,
            goals.always_from.fillna(reach) <= reach // 2,
            goals.smallest.notna() | goals.impossible,
        )
        if largest or settled.all() or reach >= LAST_LOOK or reach * len(ids) >= MOST_WORK:
            break
        reach *= 2
    median = float(panel.threshold[0]) if demand == "median" else None
    return TrialSizes(
        curve=curve,
        goals=goals,
        clinicians=len(ids),
        within_reach=int(within_reach.sum()),
        sceptic=str(ids[sceptic]),
        enthusiast=str(ids[enthusiast]),
        binary=binary,
        two_arm=two_arm,
        estimate=estimate,
        effect=effect,
        effect_sd=effect_sd,
        share=share,
        chance=chance,
        median_demand=median,
    )


def _check(
    binary: bool, estimate: float, share: float, chance: float, two_arm: bool, largest: int | None
) -> None:
    def require(right: bool, name: str, value: float, span: str) -> None:
        if not right:
            hint = f" Did you mean {value / 100:g}?" if 1 < value <= 100 else ""
            raise InputError(f"{name} is {value:g}, but must be {span}.{hint}")

    if binary:
        require(0 <= estimate <= 1, "estimate", estimate, "a success rate from 0 to 1")
    require(math.isfinite(estimate), "estimate", estimate, "a finite number")
    require(0 < share <= 1, "share", share, "above 0 and at most 1")
    require(0.5 <= chance < 1, "chance", chance, "at least 0.5 and below 1")
    if largest is not None:
        require(2 <= largest <= MOST_PATIENTS, "largest", largest, f"from 2 to {MOST_PATIENTS:,}")
    if binary and two_arm:
        raise InputError("two_arm is for continuous outcomes. A binary trial has one arm: drop it.")


def _curve(
    rows: list[tuple[float, ...]], panel: Clinicians, weight: float, sceptic: int, enthusiast: int
) -> pd.DataFrame:
    binary = panel.outcome_sd is None
    stated = ["size", "successes" if binary else "estimate", "convinced", "sceptic_convinced"]
    curve = pd.DataFrame(rows, columns=[*stated, "expected_share", *(f"chance_{g}" for g in GOALS)])
    curve.insert(3, "share_convinced", curve.convinced / len(panel.mean))
    count = weight * curve["size"].to_numpy()
    total = curve.successes.to_numpy(float) if binary else count * curve.estimate.to_numpy()
    for name, index in (("sceptic", sceptic), ("enthusiast", enthusiast)):
        belief = panel.prior_of(index).update(count, total)
        curve[f"{name}_exceedance"] = belief.exceedance(panel.threshold[index])
        curve[f"{name}_mean"] = belief.mean
        curve[f"{name}_low"], curve[f"{name}_high"] = belief.interval(INTERVAL)
    curve["agree"] = (curve.sceptic_high >= curve.enthusiast_low) & (
        curve.enthusiast_high >= curve.sceptic_low
    )
    return curve


def _goals(
    met: dict[tuple[str, str], pd.Series],
    in_the_end: list,
    later: list,
    beyond: np.ndarray,
    step: int,
) -> pd.DataFrame:
    """A larger trial can undo a goal, so give the first size and the size from which it holds."""
    rows = []
    for column, lasts, may, stays in zip(met.values(), in_the_end, later, beyond, strict=True):
        holds = column.to_numpy()
        smallest = step * holds.argmax() if holds.any() else None
        after_last_miss = step * (np.flatnonzero(~holds).max(initial=-1) + 1)
        always = after_last_miss if holds[-1] and lasts and stays else None
        rows.append((smallest, always, bool(lasts), not (holds.any() or lasts or may)))
    goals = pd.DataFrame(
        rows,
        pd.MultiIndex.from_tuples(met, names=["result", "goal"]),
        ["smallest", "always_from", "met_in_the_end", "impossible"],
    )
    return goals.astype({"smallest": "Int64", "always_from": "Int64"})
