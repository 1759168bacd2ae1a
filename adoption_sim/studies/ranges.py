"""`[ranges]` as a unit cube, whose points are rows of a table of settings."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from adoption_sim.errors import InputError
from adoption_sim.scenario import Scenario, Spread
from adoption_sim.scenario.keys import declaration
from adoption_sim.scenario.sweep import VARYING
from adoption_sim.settings.sections import EVEN_DEGREE
from adoption_sim.settings.spreads import Range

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

    def values(self, places: np.ndarray) -> np.ndarray:
        """At places from 0 to 1. Each whole number has its full share of the axis."""
        low, high = self.low - self.step / 2, self.high + self.step / 2
        values = low * (high / low) ** places if self.log else low + (high - low) * places
        if self.step:
            return np.clip(self.step * np.rint(values / self.step), self.low, self.high).astype(int)
        finest = np.minimum(values, high - low) if self.log else np.full(len(values), high - low)
        digits = 5 - np.floor(np.log10(finest)).astype(int)  # so that the files are fit to read
        return np.clip([*map(round, values.tolist(), digits.tolist())], self.low, self.high)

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
    low, high, step = stated.low, stated.high, _step(scenario, key)
    if step:
        low, high = step * math.ceil(low / step), step * math.floor(high / step)
        if low >= high:
            kind = "even" if step == 2 else "whole"
            raise InputError(f"ranges.{key}: must hold at least two {kind} numbers. Widen it.")
    wide = low > 0 and high >= log_from * low
    return Axis(key, low, high, wide if stated.log is None else stated.log, step)


def _step(scenario: Scenario, key: str) -> int:
    if key == "network.degree" and scenario.network.kind in EVEN_DEGREE:
        return 2
    setting = declaration(scenario, key)
    return int(setting is not None and setting.bounds.whole)


def table(space: Sequence[Axis], points: np.ndarray) -> dict[str, Any]:
    """The settings at points [row, axis] of the cube, as columns."""
    return {axis.key: axis.values(places) for axis, places in zip(space, points.T, strict=True)}


def values_at(space: Sequence[Axis], point: Any) -> dict[str, float]:
    return {key: column.item() for key, column in table(space, np.array([point])).items()}


def refuse_if_always_wrong(scenario: Scenario, space: Sequence[Axis]) -> None:
    """A mistake that no value mends, such as an unknown key, is not an impossible combination."""
    for axis in space:
        if declaration(scenario, axis.key) is None:  # though it may be a user's own action's
            try:
                scenario.with_settings(values_at([axis], [0.5]))
            except InputError as error:
                raise InputError(f"ranges: {error}") from None


def refuse_unranged(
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
        for table in VARYING:
            if key in getattr(scenario, table):
                yield f"The range of {key} replaces its values in [{table}]."
        section, _, name = key.partition(".")
        stated = getattr(getattr(scenario, section, None), name, None)
        if isinstance(stated, Range):
            yield f"The range of {key} replaces its spread. To keep one, range {key}.high."
        elif isinstance(stated, Spread):
            yield f"The range of {key} replaces its mean and SD. To keep the SD, range {key}.mean."
        if section in ("population", "decision") and scenario.given_by_file(name):
            yield f"{key} changes nothing: the population file gives everyone their own."


def shares_luck(scenario: Scenario) -> bool:
    """Do a replicate's physicians share luck, which more physicians would not average away?"""
    network = scenario.network
    return (
        any(effect.sd > 0 for effect in scenario.drawn_effects.values())
        or bool(scenario.ensemble or scenario.uncertainty)
        or network.kind in ("complete", "wheel")
        or (network.kind != "none" and 20 * network.degree > scenario.population.size)
        or any(action.kind in ("trial", "registry") for action in scenario.actions)
    )


def spelt(values: Mapping[str, float]) -> str:
    return ", ".join(f"{key} = {value:.4g}" for key, value in values.items())
