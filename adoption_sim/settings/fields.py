"""How a numeric setting is declared: its label, its bounds, and whether it may vary."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, cached_property
from typing import Any

import numpy as np
from pydantic import PlainValidator

from adoption_sim.settings.mistakes import fails, within
from adoption_sim.settings.section import Section
from adoption_sim.settings.spreads import Range, Spread
from adoption_sim.settings.values import AMOUNT, ANY, STRENGTH, Bounds, as_date


@dataclass(frozen=True)
class Setting:
    """A numeric setting. Checks, dotted keys, ranges, files, sliders and labels all read this.

    if_binary: narrower bounds, for a number on the outcome's scale when outcomes are binary.
    varies: it may be `{ low, high }`, or `{ mean, sd }` and then drawn from its `family`.
    changes: the action `change` may set it during a run.
    per_run: runs that differ in it can share a batch. False if it shapes arrays or schedules.
    off: a value that switches a feature off, so that such runs go in batches of their own.
    dated: it is a period, for which a date may stand.
    """

    label: str
    bounds: Bounds = ANY
    unit: str = ""
    if_binary: Bounds | None = None
    varies: bool = False
    changes: bool = False
    per_run: bool = True
    off: float | None = None
    dated: bool = False

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return PlainValidator(self.check).__get_pydantic_core_schema__(Any, handler)

    def for_outcome(self, binary: bool) -> "Setting":
        return self._binary if binary else self

    @cached_property
    def _binary(self) -> "Setting":
        return replace(self, bounds=self.if_binary or self.bounds)

    def part(self, name: str) -> "Setting":
        """One of PARTS, as a setting of its own."""
        if name in ("low", "high"):
            ends, if_binary = (b and _closed(b) for b in (self.bounds, self.if_binary))
            return Setting(f"{name}est {self.label}", ends or self.bounds, self.unit, if_binary)
        if name == "sd":
            return Setting(f"SD of {self.label}", AMOUNT, self.unit)
        bounds = replace(self.bounds, whole=False)
        return Setting(f"mean {self.label}", bounds, self.unit, self.if_binary)

    @property
    def family(self) -> str:
        """The one of kernel/numerics/families.py that has any mean and SD within the bounds."""
        if self.bounds.whole:
            return "counts"
        if self.bounds.low < 0:
            return "normal"
        return "beta" if self.bounds.high == 1 else "log_normal"

    def check(self, value: Any) -> Any:
        """A number, or a spread that some distribution within the bounds has."""
        if self.dated and isinstance(value, date | str | np.datetime64):
            return as_date(value)
        if not self.varies or not isinstance(value, Mapping | Spread):
            return self.bounds(value)
        if isinstance(spread := Spread.read(value), Range):
            within("low", _closed(self.bounds), spread.low)
            within("high", _closed(self.bounds), spread.high)
            return spread
        mean, sd = replace(self.bounds, whole=False)(spread.mean), spread.sd
        if self.family == "beta":
            check_share_spread(mean, sd)
        elif self.family != "normal" and fails(
            sd > (most := np.minimum(self.bounds.high, 100 * mean))
        ):
            raise ValueError(f"with a mean of {mean:g} the SD can be at most {most:g}.")
        least = (mean % 1 * (1 - mean % 1)) ** 0.5
        if self.family == "counts" and fails(sd < least - 1e-12):
            raise ValueError(
                f"counts with mean {mean:g} have an SD of at least {least:.4g}, not {sd:g}."
            )
        return spread


def _closed(bounds: Bounds) -> Bounds:
    """For the ends of a range, which are never drawn."""
    return replace(bounds, low=0 if bounds == STRENGTH else bounds.low, open=False, below=False)


@cache
def declared(section: type[Section]) -> dict[str, Setting]:
    """A section's numeric settings, by name."""
    fields = section.model_fields.items()
    return {name: s for name, field in fields for s in field.metadata if isinstance(s, Setting)}


def dates_in(section: Section) -> dict[str, date]:
    """Its periods that are stated as dates."""
    stated = section.stated().items()
    return {n: v for n, v in stated if isinstance(v, date) and n in declared(type(section))}


def check_as_binary(section: Section) -> None:
    for name, setting in declared(type(section)).items():
        if setting.if_binary and name in section.model_fields_set:
            within(name, setting.for_outcome(True).check, getattr(section, name))


def check_share_spread(mean: float, sd: float) -> None:
    """No distribution on 0..1 with this mean has an SD of √(mean (1 - mean)) or more."""
    largest = (mean * (1 - mean)) ** 0.5
    if fails((sd > 0) & (sd >= largest * (1 - 1e-12))):
        raise ValueError(
            f"an SD of {sd:g} is impossible for shares with mean {mean:g}. "
            + (f"It must be below {largest:.4g}." if largest else "It must be 0.")
        )
