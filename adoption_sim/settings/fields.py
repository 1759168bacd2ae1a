"""How a setting is declared: the values that it can take, and the messages for a wrong one."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cache, cached_property
from numbers import Real
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
from pydantic import PlainValidator, model_validator

from adoption_sim.errors import suggest
from adoption_sim.settings import limits
from adoption_sim.settings.mistakes import Mistake, PerRun, fails, within
from adoption_sim.settings.section import Section


@dataclass(frozen=True)
class Bounds:
    """Checks one number. `open` leaves out both ends, and `below` the top one."""

    low: float = -limits.MAGNITUDE
    high: float = limits.MAGNITUDE
    open: bool = False
    whole: bool = False
    below: bool = False

    def __call__(self, value: Any) -> Any:
        if isinstance(value, PerRun):
            fails(self.excludes(value) | np.isnan(value))
            return value
        if isinstance(value, bool) or not isinstance(value, Real) or value != value:
            mends: dict[type, str] = {
                str: " Write it as 0.7 or 1000, without quotes, %, commas or units.",
                list: " To try several values, list them under [sweep].",
            }
            raise ValueError(f"must be a number, not {value!r}.{mends.get(type(value), '')}")
        number: Any = value
        if self.excludes(number):
            raise ValueError(self.explain(number))
        return int(number) if self.whole else float(number)

    def excludes(self, number: Any) -> Any:
        """For a number or an array. NaN is let through."""
        outside = (number < self.low) | (number > self.high)
        if self.open or self.below:
            outside = outside | ((number == self.low) & self.open) | (number == self.high)
        return outside | (number % 1 > 0) if self.whole else outside

    def explain(self, number: float) -> str:
        shown = f"{number:,}" if isinstance(number, int) else f"{number:g}"
        if self.whole and self.low < number < self.high:
            return f"must be a whole number, not {shown}."
        if self.high == 1:
            top = "below 1" if self.below else "1"
            ends = "above 0 and below 1" if self.open else f"from {self.low:g} to {top}"
            as_percent = abs(number) > 1 and self.low <= number / 100 <= 1
            percent = f" For {number:g}%, write {number / 100:g}." if as_percent else ""
            return f"must be a share {ends}, not {shown}.{percent}"
        if number <= self.low:
            return f"must be {'above' if self.open else 'at least'} {self.low:g}, not {shown}."
        limit = f"{self.high:,}" if self.whole else f"{self.high:g}"
        return f"is {shown}, past the limit of {limit}. Use a smaller value."


SHARE, INNER_SHARE, SHIFT = Bounds(0, 1), Bounds(0, 1, open=True), Bounds(-1, 1)
AMOUNT, POSITIVE = Bounds(0), Bounds(0, open=True)
STRENGTH = Bounds(1 / limits.STRENGTH, limits.STRENGTH)
PERIOD = Bounds(0, limits.PERIODS, whole=True)


def _flag(value: Any) -> bool:
    if type(value).__name__ != "bool":  # NumPy's too
        raise ValueError(f"must be true or false, in lower case and without quotes, not {value!r}.")
    return bool(value)


Flag = Annotated[bool, PlainValidator(_flag)]


class Spread(Section):
    """A setting that varies: between physicians or, if it is uncertain, between replicates."""

    if TYPE_CHECKING:

        @property
        def mean(self) -> Any: ...
        @property
        def sd(self) -> Any: ...

    @staticmethod
    def read(given: Any) -> "Spread":
        if isinstance(given, Spread):
            return given
        if not isinstance(given, Mapping):
            raise ValueError("must be { mean = ..., sd = ... } or { low = ..., high = ... }.")
        kinds = [kind for kind in (MeanAndSD, Range) if given.keys() & kind.model_fields.keys()]
        if len(kinds) > 1:
            raise ValueError("takes a mean and an SD, or else low and high. Keep one pair.")
        return (kinds or [MeanAndSD])[0].model_validate(given)


class MeanAndSD(Spread):
    """Drawn from the family that fits the setting's bounds."""

    mean: Annotated[float, PlainValidator(Bounds())]
    sd: Annotated[float, PlainValidator(AMOUNT)]


class Range(Spread):
    """Drawn evenly between its ends, or searched there."""

    low: Annotated[float, PlainValidator(Bounds())]
    high: Annotated[float, PlainValidator(Bounds())]
    log: Flag | None = None  # evenly in ratios; left out, each study has its own rule

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if fails(self.low >= self.high):
            raise Mistake("high", f"must be above low ({self.low:g}), not {self.high:g}.")
        if self.log and fails(self.low <= 0):
            raise Mistake("low", "must be above 0 with log = true. Raise it, or remove log.")
        return self

    @property
    def mean(self) -> Any:
        if self.log:
            return (self.high - self.low) / np.log(self.high / self.low)
        return (self.low + self.high) / 2

    @property
    def sd(self) -> Any:
        if self.log:
            return np.sqrt(np.abs(self.mean * ((self.low + self.high) / 2 - self.mean)))
        return (self.high - self.low) / 12**0.5


def mean_of(value: float | Spread) -> float:
    return value.mean if isinstance(value, Spread) else value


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
    bounds: Bounds = Bounds()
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


PARTS = ("mean", "sd", "low", "high")  # of a spread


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


def as_date(value: Any) -> date:
    if isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    if not re.fullmatch(r"\d{4}-\d\d(-\d\d)?(T[\d:.]+)?", str(value)):
        raise ValueError(f"must be a date, written as 2018-04-01, not {value!r}.")
    return np.datetime64(str(value)).astype("datetime64[D]").item()


def choice(*known: str) -> PlainValidator:
    def check(value: Any) -> Any:
        if not isinstance(value, str) or value not in known:
            raise ValueError(f"{value!r} is not known. {suggest(str(value), known)}")
        return value

    return PlainValidator(check)


CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


def _name(value: Any) -> str:
    if not isinstance(value, str) or not value.strip() or CONTROLS.search(value):
        raise ValueError(f"must be one line of text in quotes, not {value!r}.")
    return value


Number = Annotated[float, PlainValidator(Bounds())]
Name = Annotated[str, PlainValidator(_name)]
