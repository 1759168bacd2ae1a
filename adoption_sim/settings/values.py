"""Checks of one value, each with the message for a wrong one."""

import re
from dataclasses import dataclass
from datetime import date, datetime
from numbers import Real
from typing import Annotated, Any

import numpy as np
from pydantic import PlainValidator

from adoption_sim.errors import suggest
from adoption_sim.settings import limits
from adoption_sim.settings.mistakes import PerRun, fails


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
ANY, AMOUNT, POSITIVE = Bounds(), Bounds(0), Bounds(0, open=True)
STRENGTH = Bounds(1 / limits.STRENGTH, limits.STRENGTH)
PERIOD = Bounds(0, limits.PERIODS, whole=True)


def _flag(value: Any) -> bool:
    if type(value).__name__ != "bool":  # NumPy's too
        raise ValueError(f"must be true or false, in lower case and without quotes, not {value!r}.")
    return bool(value)


Flag = Annotated[bool, PlainValidator(_flag)]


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
