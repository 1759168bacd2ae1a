"""A setting that is a distribution: `{ mean, sd }` or `{ low, high }`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
from pydantic import PlainValidator, model_validator

from adoption_sim.settings.mistakes import Mistake, fails
from adoption_sim.settings.section import Section
from adoption_sim.settings.values import AMOUNT, Bounds, Flag

PARTS = ("mean", "sd", "low", "high")  # of a spread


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
