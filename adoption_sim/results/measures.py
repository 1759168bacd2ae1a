"""What is measured in each replicate, and what is read off a curve."""

from functools import reduce
from typing import Any

import numpy as np

from adoption_sim.engine.task import Task, TaskResult
from adoption_sim.engine.truth import reversal_period
from adoption_sim.kernel.state import N_ADOPTED, N_PATIENTS, N_TREATED, N_TRIED, N_USING, REASONS
from adoption_sim.results import money

ADOPTION = ("adopted_start", "adopted_end", "using_end", "tried_end", "treated_share_end")
TIMES = ("t10", "t50", "t90")
HALVINGS = ("use_halved_after", "treated_halved_after")
MEASURES = (
    *ADOPTION,
    *TIMES,
    "t50_reached",
    "restricted_mean_time",
    "successes",
    "regret",
    "patients_treated",
    "excess_failures",
    *HALVINGS,
    *REASONS,
    "consensus",
)
WITH_HARM = ("harms", "net_successes")


def times(adopted: np.ndarray, size: int) -> dict[str, np.ndarray]:
    """From counts of physicians by period, which are whole, so that exactly half is half."""
    needed = {name: -(-int(name[1:]) * size // 100) for name in TIMES}
    return {  # nobody stops having adopted, so the last period tells whether it is ever reached
        name: np.where(adopted[:, -1] >= count, (adopted >= count).argmax(axis=1), np.nan)
        for name, count in needed.items()
    }


def halvings(counts: np.ndarray, reversal: np.ndarray) -> dict[str, np.ndarray]:
    """From the kernel's counts, as [row, period, COUNTS]."""
    curves = counts[..., N_USING], treated_share(counts)
    return {name: halving_time(c, reversal) for name, c in zip(HALVINGS, curves, strict=True)}


def treated_share(counts: np.ndarray) -> np.ndarray:
    """From the kernel's counts, along the last axis. It is 0 where there are no patients."""
    return counts[..., N_TREATED] / np.maximum(counts[..., N_PATIENTS], 1)


def halving_time(curves: np.ndarray, reversal: np.ndarray) -> np.ndarray:
    """Periods from the reversal until each curve [row, period] falls to half, and stays there.

    That is half of its level just before the reversal or, for a treatment that is harmful from
    period 0, half of its peak.
    """
    start = np.nan_to_num(reversal).astype(int)[:, None]
    before = np.take_along_axis(curves, start - 1, axis=1)
    level = np.where(start > 0, before, curves.max(axis=1, keepdims=True))
    highest_to_come = np.maximum.accumulate(curves[:, ::-1], axis=1)[:, ::-1]
    later = np.arange(curves.shape[1]) >= start
    halved = later & (2 * highest_to_come <= level) & (level > 0)
    return np.where(halved.any(axis=1), halved.argmax(axis=1), np.nan) - reversal


def measure(task: Task, result: TaskResult) -> dict[str, np.ndarray]:
    """Adoption is of the first treatment. Patients' outcomes cover them all."""
    scenario, size = task.scenario, task.scenario.population.size
    totals = result.first.totals
    adopted, last = _column(totals, N_ADOPTED), totals[:, -1].copy()
    found = times(adopted, size)
    if not np.isnan(reversal := reversal_period(scenario, task.actions)).all():
        found |= halvings(totals, reversal) | {"reversal": reversal}
    found |= {
        "replicate": task.replicate_of_run,
        "adopted_start": adopted[:, 0] / size,
        "adopted_end": adopted[:, -1] / size,
        "using_end": last[:, N_USING] / size,
        "tried_end": last[:, N_TRIED] / size,
        "treated_share_end": treated_share(last),
        "t50_reached": ~np.isnan(found["t50"]),
        # Everyone counts for each period that they have still not adopted, up to the horizon.
        "restricted_mean_time": scenario.periods - adopted[:, :-1].sum(axis=1) / size,
        "consensus": _consensus(result, size),
        **_outcomes(result),
        **dict(zip(REASONS, result.reasons.T / size, strict=True)),
    }
    for treatment, own in zip(scenario.treatments, result.treatments, strict=True):
        if treatment.key == "treatment" or treatment.effect_key in scenario.drawn_effects:
            found[effect_column(treatment.effect_key)] = own.truth.drawn
    return found | money.of_runs(task, result) if scenario.economics or scenario.policies else found


def effect_column(key: str) -> str:
    """Where runs.csv has the effect with this dotted key."""
    return key.removeprefix("treatment.")


def _column(totals: np.ndarray, place: int) -> np.ndarray:
    """As [run, period]. A copy, since each pass over a view would fetch the other counts too."""
    return totals[..., place].copy()


def _outcomes(result: TaskResult) -> dict[str, np.ndarray]:
    """Expected numbers, given who was treated. Patients count when they are treated."""
    patients, truths = (
        _column(result.first.totals, N_PATIENTS),
        [t.truth for t in result.treatments],
    )
    treated = [_column(own.totals, N_TREATED) for own in result.treatments]
    advantages = [truth.advantage for truth in truths]
    gains = list(map(np.multiply, treated, advantages))
    gain = reduce(np.add, gains)
    best = reduce(np.maximum, (a * t.launched for a, t in zip(advantages, truths, strict=True)), 0)
    as_standard = (patients * truths[0].standard).sum(axis=1)
    found = {
        "successes": as_standard + gain.sum(axis=1),
        "regret": (patients * best - gain).sum(axis=1),
        "patients_treated": reduce(np.add, treated).sum(axis=1),
        "excess_failures": reduce(np.add, (np.maximum(-g, 0) for g in gains)).sum(axis=1),
    }
    if any(truth.harm for truth in truths):
        given = list(zip(treated, truths, strict=True))
        extra: Any = sum(n * (truth.response - truth.standard) for n, truth in given)
        harms = sum(n * truth.extra_harms for n, truth in given) + patients * money.standard_harm(
            result
        )
        found |= {"net_successes": found["successes"], "harms": harms.sum(axis=1)}
        found["successes"] = as_standard + extra.sum(axis=1)
    return found


def _consensus(result: TaskResult, size: int) -> np.ndarray:
    """Does everyone end on an option that is then the best for patients, standard care included?"""
    using = np.array([own.totals[:, -1, N_USING] for own in result.treatments])
    worth = np.full(using.shape, -np.inf)
    for row, own in zip(worth, result.treatments, strict=True):
        if own.truth.launched[-1]:
            row[:] = own.truth.advantage[:, -1]
    best = np.maximum(worth.max(axis=0), 0) - 1e-12 * np.abs(result.first.truth.standard[:, -1])
    on_standard = size - using.sum(axis=0)
    return (using * (worth >= best)).sum(axis=0) + on_standard * (best <= 0) == size
