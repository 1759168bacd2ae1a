"""What a search found, and how it is put into words."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from adoption_sim.findings import words
from adoption_sim.findings.brief import Brief, Digest, Finding, digest, noted, said
from adoption_sim.findings.ledger import Ledger, unit_of
from adoption_sim.findings.settings import settings_tables
from adoption_sim.findings.words import amount, number, price
from adoption_sim.results.choice import margin
from adoption_sim.scenario import Scenario
from adoption_sim.studies.optimise.mixes import APPRAISED
from adoption_sim.studies.optimise.search import within


@dataclass(frozen=True, eq=False, repr=False)
class Answer:
    """See docs/optimise.md for the table's columns."""

    scenario: Scenario  # with the best settings, or with no actions in the policy
    policy: str
    settings: dict[str, float]  # the best, by key; none if the answer is to do nothing
    idle: set[str]  # those of an action that reaches no one
    frontier: pd.DataFrame  # a row for each budget, the whole one last
    cheapest: float  # the least that a mix can cost
    candidates: int
    search_replicates: int
    runs: int
    notes: tuple[str, ...]

    @property
    def brief(self) -> Brief:
        answer, tables = said(("Answer", self._lead())), [self._by_budget()]
        if self.settings:
            ledger, budgets = self._ledger, self.frontier["budget"]
            answer += said(
                ("What it costs", ledger.spent(budgets.iloc[-1])),
                ("What it buys", f"{ledger.bought()}."),
                ("How sure", self._certainty()),
                ("Budget", self._last_step()),
            )
            account = digest(
                f"Gains and costs against no policy{ledger.title}",
                {"Budget": map(price, budgets)} | ledger.columns(),
                ledger.note(self._cell, self.scenario.design.blocks[0].draws.columns),
                f"Budgets are not in {ledger.scale}s." if ledger.scale else "",
            )
            tables = [self._best_mix(), *tables, account]
        about = (
            f"A search of {words.counted(self.candidates, 'candidate')}, in "
            f"{words.counted(self.runs, 'run')}. Money is in the scenario's own unit."
        )
        title, settings = "The best mix for the budget", settings_tables(self.scenario)
        return Brief(title, about, answer, tables, noted(self.notes), settings)

    @property
    def findings(self) -> list[Finding]:
        """As (topic, text), the answer first. `print` shows them."""
        return self.brief.findings

    def __str__(self) -> str:
        return "\n\n".join(f"{topic}: {text}" for topic, text in self.findings)

    @cached_property
    def _cell(self) -> Scenario:
        return self.scenario.at_means().first()

    @cached_property
    def _ledger(self) -> Ledger:
        return Ledger(self.frontier, unit_of(self._cell), self.frontier.index[-1])

    def _best_mix(self) -> Digest:
        keys = [key for key in self.settings if key not in self.idle]
        columns = {
            "Setting": map(self._name, keys),
            "Best value": (self._value(key, self.settings[key]) for key in keys),
        }
        note = "An action that reaches no one is left out." if self.idle else ""
        return digest("The best mix found", columns, note)._replace(keys=keys)

    def _by_budget(self) -> Digest:
        table, count = self.frontier, self.scenario.replicates
        errors = margin(table["net_benefit_se"], count) if count > 1 else table["net_benefit_se"]
        columns: dict[str, Any] = {
            "Budget": map(price, table["budget"]),
            "Programme cost": map(price, table["action_cost"]),
            "Net benefit": map(number, table["net_benefit"]),
            "±": (number(error, 2) for error in errors),
        }
        for key in table.columns.drop(["budget", "net_benefit_se", *APPRAISED]):
            columns[self._name(key)] = [self._value(key, value) for value in table[key]]
        note = "±: the 95% Monte Carlo error. A row with no settings is to do nothing."
        return digest("The best mix for each budget", columns, note)

    def _lead(self) -> str:
        best, name = self.frontier.iloc[-1], words.quoted(self.policy)
        budget = price(best["budget"])
        if not within(self.cheapest, best["budget"]):
            return (
                f"Nothing is affordable: the cheapest form of {name} costs "
                f"{price(self.cheapest)}, and the budget is {budget}."
            )
        if not self.settings:
            return (
                f"Doing nothing is best. Within the budget of {budget}, the search found no form "
                f"of {name} with a net benefit above zero."
            )
        return (
            f"Spend {price(best['action_cost'])} of the {budget} on {name}, for a net benefit of "
            f"{self._ledger.text(best['net_benefit'])} over doing nothing."
        )

    def _certainty(self) -> str:
        best, count = self.frontier.iloc[-1], self.scenario.replicates
        if count == 1:
            return "One replicate, so the error of this net benefit is unknown. Raise replicates."
        error = margin(best["net_benefit_se"], count)
        told = (
            f"The mean net benefit is within {amount(error, 2)} (95% Monte Carlo error), "
            f"from {count:,} replicates that the search did not use."
        )
        if best["net_benefit"] <= error:
            return f"{told} So it cannot be told from doing nothing. Raise replicates."
        return told

    def _last_step(self) -> str:
        if len(self.frontier) == 1:
            return "This mix costs nothing."
        before, best = (self.frontier.iloc[place] for place in (-2, -1))
        step, gain = (best[name] - before[name] for name in ("budget", "net_benefit"))
        if gain <= 0:
            return f"The last {price(step)} of the budget adds no net benefit."
        return (
            f"The last {price(step)} of the budget adds {amount(gain)} of net benefit, or "
            f"{number(gain / step, 2)} for each unit, after paying for itself."
        )

    def _name(self, key: str) -> str:
        """Such as: Detailing reach."""
        label = words.setting_label(key, words.clock_of(self.scenario))
        return label.replace(f" ({self.policy})", "")

    def _value(self, key: str, value: Any) -> str:
        if pd.isna(value):
            return ""
        if words.described(key).dated and self.scenario.calendar:
            return self.scenario.calendar.name(value)
        return words.value(value)
