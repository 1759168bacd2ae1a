"""Policies' gains and costs, rounded to a few digits that can be checked by hand:

value of a unit × units gained − treatment cost − programme cost = net benefit
"""

import math
from collections.abc import Collection, Hashable
from typing import Any, NamedTuple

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

    Gains, costs and net benefits are rounded truly. A gain's worth is the sum of the last two, so
    that each row adds up.
    """

    def __init__(self, table: pd.DataFrame, unit: Unit, policy: Hashable) -> None:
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
        self.title = f", with money in {self.scale}s" if self.scale else ""  # ends a table's
        self.unit, self.policy, self.row = unit, policy, table.loc[policy]
        self.costs = table[parts].round(self.places)
        self.net_benefit = table["net_benefit"].round(self.places)
        self.worth = self.net_benefit + self.costs.sum(axis=1)
        # At least as fine as the money, so that the gain times its value is the worth.
        gains, places = table[unit.column], self.places + math.ceil(math.log10(unit.value or 1))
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

    def columns(self) -> dict[str, Any]:
        """Those that add up to the net benefit."""
        kinds = ("Treatment", "Programme") if self.costs.shape[1] > 1 else ("Extra",)
        costs = {f"{k} cost": self.costs[name] for k, name in zip(kinds, self.costs, strict=True)}
        money = {"Their worth": self.worth, **costs, "Net benefit": self.net_benefit}
        gain = f"Extra {self.unit.many.removeprefix('discounted ')}"
        return {gain: self.gain} | {name: map(self.cell, sizes) for name, sizes in money.items()}

    def note(self, cell: Scenario, drawn: Collection[str]) -> str:
        """On those columns. `drawn` has the keys that differ between replicates."""
        value, one = self.unit.value, self.unit.one
        rate = f"{words.value(value)} for {one}"
        if self.unit.key in drawn:
            rate = f"each replicate's own value of {one}, which averages {words.number(value, 6)}"
        said = (
            f"Worth − costs = net benefit. Worth is at {rate}; its last digit can be 1 or 2 out, "
            "so that each row adds up."
        )
        if cell.has_harm:
            said += " Gains are net of harms, at their weight."
        if discount := cell.economics and cell.economics.discount_rate:
            said += f" Gains and costs are discounted at {words.number(100 * discount)}% a year."
        return said

    def spent(self, budget: float | None) -> str:
        """The programme's price, which is what a budget limits, and then what it leads to."""
        row, total = self.row, self.costs.loc[self.policy].sum()
        price = row["action_cost"]
        said = f"The programme costs {words.price(price) if price else 'nothing'}"
        if budget is not None:
            said += f", against a budget of {words.value(budget)}"
        if "treatment_cost" not in row:
            return f"{said}. With the change in treatment, it costs {self.text(total)}."
        if self.cell(price) != self.cell(row["discounted_action_cost"]):
            said += f". Discounted, that is {self.text(row['discounted_action_cost'])}"
        if not (treatment := row["treatment_cost"]):
            return f"{said}."
        said += f". The change in treatment {'saves' if treatment < 0 else 'adds'} "
        said += self.text(abs(treatment)) + ("" if budget is None else ", outside that budget")
        if not price:
            return f"{said}."
        return f"{said}: {'a saving of ' if total < 0 else ''}{self.text(abs(total))} in all."

    def bought(self) -> str:
        gain = words.more(self.gain[self.policy], self.unit.many)
        return f"{gain}, worth {self.text(self.worth[self.policy])}"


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
