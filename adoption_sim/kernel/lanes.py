"""The kernel's steps for one lane at a time, as cheaply as Python can call them."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numba
import numpy as np

from adoption_sim.kernel import physician
from adoption_sim.kernel.binomial import blank_bookmarks
from adoption_sim.kernel.cohort import Cohort
from adoption_sim.kernel.jit import compiled

# Each takes the rules in an array, which crosses from Python five times faster than a record.


@compiled
def _treat(
    x: np.ndarray,
    rules: np.ndarray,
    keys: np.ndarray,
    marks: np.ndarray,
    i: int,
    period: int,
    chooses: int,
) -> None:
    if chooses:
        physician.choose(x, keys, rules[0], marks, period, i, i + 1)
    physician.observe(x, keys, rules[0], marks, period, i, i + 1)


@compiled
def _learn(x: np.ndarray, rules: np.ndarray, familiarity: np.ndarray, i: int, learns: int) -> None:
    if learns:
        physician.learn(x, rules[0], i, i + 1)
    physician.believe(x, rules[0], familiarity, i, i + 1)


@compiled
def _decide(x: np.ndarray, rules: np.ndarray, i: int) -> None:
    physician.decide(x, rules[0], i, i + 1)


class Lanes:
    def __init__(self, cohort: Cohort) -> None:
        self.cohort = cohort
        self.x: list[Any] = [column.data for column in cohort.x]  # faster than NumPy for one number

    @cached_property
    def treat(self) -> Callable[[int, int, bool], None]:
        """(lane, period, whether to choose the number treated before drawing their outcomes)"""
        return self._bound(_treat, self.cohort.keys, blank_bookmarks(), numbers=3)

    @cached_property
    def learn(self) -> Callable[[int, bool], None]:
        """(lane, whether to take in the period's evidence before working out the belief)"""
        return self._bound(_learn, self.cohort.table, numbers=2)

    @cached_property
    def decide(self) -> Callable[[int], None]:
        return self._bound(_decide, numbers=1)

    def _bound(self, function: Any, *arrays: np.ndarray, numbers: int) -> Callable[..., None]:
        """With the arrays' types looked up once, rather than on every call."""
        arrays = (self.cohort.x, self.cohort.rulebook, *arrays)
        signature = (*map(numba.typeof, arrays), *[numba.int64] * numbers)
        return partial(function.compile(signature), *arrays)

    def __reduce__(self) -> tuple[Any, ...]:
        return Lanes, (self.cohort,)
