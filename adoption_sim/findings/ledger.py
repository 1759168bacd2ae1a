"""Policies' gains and costs, rounded to a few digits that can be checked by hand:

value of a unit × units gained − treatment cost − programme cost = net benefit
"""

import math
from typing import NamedTuple

import pandas as pd

from adoption_sim.findings import words
from adoption_sim.scenario import Scenario


class Unit(NamedTuple):
    """What money buys in one cell: QALYs, or else discounted outcomes."""

    column: str  # of the comparison and the runs
    one: str
    many: str
    value: float  # in money; the mean, if it is uncertain
    key: str  # the setting that states that value


def unit_of(cell: Scenario) -> Unit:
    stated = cell.economics
    assert stated
    if stated.value_per_qaly is not None:
        value = stated.value_per_qaly
        return Unit("extra_qalys", "a QALY", "QALYs", value, "economics.value_per_qaly")
    one = "a success" if cell.treatment.binary else "a unit of outcome"
    many = ("discounted " if stated.discount_rate else "") + words.net_gains(cell)
    value = stated.worth_of_success
    return Unit("discounted_extra_successes", one, many, value, "economics.value_per_success")


class Ledger:
    """One cell's comparison, all rounded to one step: the third digit of `policy`'s net benefit.

    Costs and net benefits are rounded truly. A gain's worth is their sum, so that each row adds up.
    """

    def __init__(self, table: pd.DataFrame, unit: Unit, policy: str) -> None:
        # Results of format 1 hold the two costs as one.
        parts = (
            ["treatment_cost", "discounted_action_cost"] if "treatment_cost" in table else ["cost"]
        )
        sizes = table[["net_benefit", *parts]].abs()
        own, largest = sizes.loc[policy], sizes.max(axis=None)
        self.places = min(
            places_for(own["net_benefit"] or own.max() or largest, 3),
            places_for(own.max() or largest, 5),
            places_for(largest, 7),
        )
        self.power = 9 if self.places <= -7 else 6 if self.places <= -4 else 0
        self.scale = words.SCALES.get(self.power, "")
        self.unit, self.costs = unit, table[parts].round(self.places)
        self.net_benefit = table["net_benefit"].round(self.places)
        self.worth = self.net_benefit + self.costs.sum(axis=1)
        # As fine as the money, so that the gain times its value is the worth.
        gains, places = table[unit.column], self.places + round(math.log10(unit.value or 1))
        places = min(max(places, places_for(gains[policy], 2)), places_for(gains.abs().max(), 6))
        self.gain = in_column(gains, places)

    def cell(self, amount: float) -> str:
        """For a table, which states the `scale` once."""
        return _fixed(round(amount, self.places) / 10**self.power, self.places + self.power)

    def text(self, amount: float) -> str:
        """For a sentence, which has room for an amount that is less than the step."""
        if not round(amount, self.places):
            return words.amount(amount, 2)
        return f"{self.cell(amount)} {self.scale}".strip()


def _fixed(amount: float, places: int) -> str:
    return f"{round(amount, places):z,.{max(places, 0)}f}"


def in_column(amounts: pd.Series, places: int) -> pd.Series:
    """With no decimal place that is 0 in every row."""
    while places > 0 and amounts.round(places).equals(amounts.round(places - 1)):
        places -= 1
    return amounts.map(lambda amount: _fixed(amount, places))


def places_for(amount: float, digits: int) -> int:
    """The decimal places that show so many significant digits."""
    return digits - 1 - math.floor(math.log10(abs(amount) or 1))
