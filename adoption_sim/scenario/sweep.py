"""The tables whose keys name other settings, such as `[sweep]`."""

import math
from collections.abc import Iterable, Mapping
from decimal import Decimal
from itertools import product
from numbers import Real
from typing import Any

from adoption_sim.settings import limits
from adoption_sim.settings.mistakes import Mistake, within
from adoption_sim.settings.section import Frozen, Section, flatten
from adoption_sim.settings.spreads import PARTS, Range, Spread
from adoption_sim.settings.values import Number

VARYING = ("sweep", "ensemble", "uncertainty")  # these give a run other values
OWN_TABLES = (*VARYING, "ranges")


class Steps(Section):
    start: Number
    stop: Number
    step: Number

    def values(self) -> list[float]:
        """In decimal, as typed: so the stop is included, and 0.6 is not 0.6000000000000001."""
        start, stop, step = (Decimal(repr(number)) for _, number in self)
        if not step or (stop - start) / step < 0:
            raise Mistake("step", f"{self.step:g} does not lead from {start} to {stop}.")
        count = int((stop - start) / step + Decimal("1e-9")) + 1
        _check_cells(count)
        kind = int if start == int(start) and step == int(step) else float
        return [kind(start + i * step) for i in range(count)]


def _check_cells(count: int) -> None:
    if count > limits.CELLS:
        raise ValueError(
            f"{count:,} cells are past the limit of {limits.CELLS:,}. Use fewer values."
        )


def _values(given: Any) -> tuple[Any, ...]:
    if isinstance(given, Mapping):
        return tuple(Steps.model_validate(given).values())
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise ValueError("must be a list, or a table of start, stop and step.")
    if isinstance(given, range):
        _check_cells(len(given))
    values = tuple(value.item() if hasattr(value, "item") else value for value in given)
    if not values:
        raise ValueError("has no values. Give at least one.")
    if any(value is None for value in values):
        raise ValueError("cannot list None, which no file can hold. Give the default's value.")
    return values


def flat(table: Any) -> Frozen:
    def is_value(given: Mapping[str, Any]) -> bool:
        """A key can itself end in .mean or .start, and then holds a list or a table."""
        own = given.keys() & {*Steps.model_fields, *PARTS}
        return any(isinstance(given[key], str | Real) for key in own)

    entries = flatten(table, is_value)
    for key in entries:
        if str(key).partition(".")[0] in OWN_TABLES:
            raise Mistake(key, "is not a setting of the model.")
    return entries


def _lists(table: Any) -> Frozen:
    return Frozen({key: within(key, _values, given) for key, given in flat(table).items()})


def read_sweep(table: Any) -> Frozen:
    sweep = _lists(table)
    _check_cells(math.prod(map(len, sweep.values())))
    for key, values in sweep.items():
        if len({label(value) for value in values}) < len(values):
            raise Mistake(key, "lists a value twice. Remove the repeat.")
    return sweep


def grid(sweep: Mapping[str, tuple[Any, ...]]) -> dict[str, list[Any]]:
    """Each key's value in each cell, the last key fastest."""
    return dict(zip(sweep, map(list, zip(*product(*sweep.values()), strict=True)), strict=True))


def read_ensemble(table: Any) -> Frozen:
    ensemble = _lists(table)
    for key, values in ensemble.items():
        if any(type(value) not in (int, float) for value in values):
            raise Mistake(key, "must list numbers. Sweep other kinds of value.")
    if len(set(map(len, ensemble.values()))) > 1:
        raise ValueError("every list must have the same length: one value for each member.")
    return ensemble


def read_ranges(table: Any) -> Frozen:
    return Frozen({k: within(k, Range.model_validate, given) for k, given in flat(table).items()})


def read_uncertainty(table: Any) -> Frozen:
    return Frozen({key: within(key, Spread.read, given) for key, given in flat(table).items()})


def label(value: Any) -> Any:
    """A swept value as it stands in a table: numbers and words as they are, the rest as text."""
    if isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Section):
        value = value.stated()
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key} = {label(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(str(label(item)) for item in value) + "]"
    return str(getattr(value, "name", value))
