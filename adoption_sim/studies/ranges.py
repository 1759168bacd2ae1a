"""`[ranges]` as a unit cube whose points are scenarios, and running many such scenarios."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from adoption_sim.engine.population import check_priors
from adoption_sim.engine.tasks import BLOCK, Outcome, Task, plan
from adoption_sim.engine.threads import cores, on_threads
from adoption_sim.errors import InputError
from adoption_sim.results.notes import given_by_file
from adoption_sim.scenario import Scenario, Spread
from adoption_sim.scenario.sections import Range

Progress = Callable[[float, int], None]
MOST_RANGES = 30


@dataclass(frozen=True)
class Axis:
    """One setting's range. `step` is 0 unless its values are whole numbers."""

    key: str
    low: float
    high: float
    log: bool
    step: int

    @property
    def scale(self) -> str:
        return "log" if self.log else "linear"

    def value(self, place: float) -> float:
        """The value at a place from 0 to 1. Each whole number has its full share of the axis."""
        low, high = self.low - self.step / 2, self.high + self.step / 2
        value = low * (high / low) ** place if self.log else low + (high - low) * place
        if self.step:
            return int(min(max(self.step * round(value / self.step), self.low), self.high))
        finest = min(value, high - low) if self.log else high - low
        digits = 5 - math.floor(math.log10(finest))  # so that the files are fit to read
        return min(max(round(float(value), digits), self.low), self.high)

    def place(self, values: Any) -> np.ndarray:
        """Where values lie between the ends, from 0 to 1."""
        low, high, values = map(np.log if self.log else np.asarray, (self.low, self.high, values))
        return (values - low) / (high - low)


def axes(scenario: Scenario, fixed: Sequence[str], log_from: float = math.inf) -> list[Axis]:
    """A range that does not say has a log scale if its ends differ by the factor `log_from`."""
    if not scenario.ranges:
        raise InputError(
            'ranges: there are none. Add a [ranges] table, with lines such as "population.'
            'prior_mean" = { low = 0.2, high = 0.6 }.'
        )
    if len(scenario.ranges) > MOST_RANGES:
        raise InputError(f"ranges: there can be at most {MOST_RANGES}. Remove some.")
    for key in scenario.ranges:
        if key in ("format", "seed", "replicates", *fixed):
            raise InputError(f"ranges.{key}: cannot be varied in this study. Remove this range.")
        if inner := [other for other in scenario.ranges if other.startswith(f"{key}.")]:
            raise InputError(f"ranges.{key}: clashes with {inner[0]}. Keep one of them.")
    return [_axis(scenario, key, stated, log_from) for key, stated in scenario.ranges.items()]


def _axis(scenario: Scenario, key: str, stated: Range, log_from: float) -> Axis:
    low, high, step = stated.low, stated.high, _step(scenario, key, stated)
    if step:
        low, high = step * math.ceil(low / step), step * math.floor(high / step)
        if low >= high:
            kind = "even" if step == 2 else "whole"
            raise InputError(f"ranges.{key}: must hold at least two {kind} numbers. Widen it.")
    wide = low > 0 and high >= log_from * low
    return Axis(key, low, high, wide if stated.log is None else stated.log, step)


def _step(scenario: Scenario, key: str, stated: Range) -> int:
    """Only the scenario knows what a key names, so offer it a fraction and hear its answer."""
    if key == "network.degree" and scenario.network.kind in ("ring", "small_world", "scale_free"):
        return 2
    try:
        scenario.with_settings({key: math.floor((stated.low + stated.high) / 2) + 0.5})
    except InputError as error:
        return int("must be a whole number" in str(error))
    return 0


def values_at(space: Sequence[Axis], point: Iterable[float]) -> dict[str, float]:
    return {axis.key: axis.value(place) for axis, place in zip(space, point, strict=True)}


def variant(scenario: Scenario, changes: Mapping[str, Any]) -> Scenario:
    """The scenario with these settings, or `InputError` if they are impossible together."""
    changed = scenario.with_settings(changes)
    check_priors(changed)
    return changed


def refuse_if_always_wrong(scenario: Scenario, space: Sequence[Axis]) -> None:
    """A mistake that no value mends, such as an unknown key, is not an impossible combination."""
    messages = set()
    for point in np.random.default_rng(0).random((16, len(space))):
        try:
            scenario.with_settings(values_at(space, point))
        except InputError as error:
            messages.add(str(error))
        else:
            return
    if len(messages) == 1:
        raise InputError(f"ranges: {messages.pop()}")


def refuse_rivals(
    scenario: Scenario, space: Sequence[Axis], table: str, allowed: tuple[str, ...] = ()
) -> None:
    """A study is of one cell, so a sweep's keys must give way to ranges, or else be `allowed`."""
    for key in getattr(scenario, table):
        if all(axis.key != key for axis in space) and not key.startswith(allowed):
            raise InputError(
                f"{table}.{key}: this study needs one value of it. Move it to [ranges], give it "
                f'a value with --set, or drop the whole table with --set "{table}={{}}".'
            )


def cautions(scenario: Scenario, space: Sequence[Axis]) -> Iterator[str]:
    """Ranges that replace more, or change less, than they seem to."""
    for key in (axis.key for axis in space):
        for table in ("sweep", "ensemble"):
            if key in getattr(scenario, table):
                yield f"The range of {key} replaces its values in [{table}]."
        section, _, name = key.partition(".")
        if isinstance(getattr(getattr(scenario, section, None), name, None), Spread):
            yield f"The range of {key} replaces its mean and SD. To keep the SD, range {key}.mean."
        if given_by_file(scenario, key):
            yield f"{key} changes nothing: the population file gives everyone their own."


def shares_luck(scenario: Scenario) -> bool:
    """Do a replicate's physicians share luck, which more physicians would not average away?"""
    effect, network = scenario.treatment.effect, scenario.network
    return (
        (isinstance(effect, Spread) and effect.sd > 0)
        or bool(scenario.ensemble)
        or network.kind == "complete"
        or (network.kind != "none" and 20 * network.degree > scenario.population.size)
        or any(action.kind in ("trial", "registry") for action in scenario.actions)
    )


def outcomes(
    scenarios: Sequence[Scenario], workers: int | None
) -> Iterator[tuple[Scenario, Iterator[tuple[Task, Outcome]]]]:
    """Each scenario with its tasks' outcomes, which must be used up before the next is taken."""
    plans = [[replace(task, traced=0) for _, task in plan(s, BLOCK, False)] for s in scenarios]
    tasks = [task for own in plans for task in own]
    done: Any = on_threads(tasks, workers or cores(), BLOCK, len(tasks), lambda _: None)
    with closing(done):
        for scenario, own in zip(scenarios, plans, strict=True):
            yield scenario, zip(own, islice(done, len(own)), strict=True)


def spelt(values: Mapping[str, float]) -> str:
    return ", ".join(f"{key} = {value:.4g}" for key, value in values.items())
