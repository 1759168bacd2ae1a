"""Picks the cells and policies to show. Nothing is ever averaged over them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from adoption_sim.errors import InputError, suggest
from adoption_sim.findings import words
from adoption_sim.results.harmfulness import Harmfulness, harmfulness
from adoption_sim.results.tables import Tables
from adoption_sim.scenario import Scenario
from adoption_sim.scenario.design import EFFECT, ENSEMBLE
from adoption_sim.scenario.own import own_place
from adoption_sim.scenario.sweep import label

Where = Mapping[str, Any] | None
T = TypeVar("T")


class Grid:
    """For each swept key and `policy`: `order` has its values as run, `levels` those that `where`
    allows, and `reference` the one at which it is held when it is not shown.
    """

    def __init__(self, tables: Tables, where: Where = None) -> None:
        self.tables, self.clock = tables, words.clock_of(tables.scenario)
        self.order = {k: tables.summary[k].unique().tolist() for k in (*tables.swept, "policy")}
        self.levels, self._cells = dict(self.order), dict[int, Scenario]()
        for key, wanted in (where or {}).items():
            several = isinstance(wanted, list | tuple | range | np.ndarray) and len(wanted)
            asked = [self._level(self.known(key), v) for v in (wanted if several else [wanted])]
            self.levels[key] = list(dict.fromkeys(asked))
        self.levels = {k: sorted(v) if self.numeric(k) else v for k, v in self.levels.items()}
        self.reference = {key: self._reference(key) for key in self.levels}

    def known(self, key: str) -> str:
        if key not in self.order:
            raise InputError(f"{key}: is not swept. {suggest(key, self.order)}")
        return key

    def _level(self, key: str, wanted: Any) -> Any:
        for level in self.order[key]:
            if level in (label(wanted), str(label(wanted))) or (
                isinstance(wanted, int | float | np.number)
                and self.numeric(key)
                and math.isclose(level, wanted, rel_tol=1e-12)
            ):
                return level
        run = words.listed(map(words.value, self.order[key]), 20)
        raise InputError(f"where: {key} = {wanted} was not run. Choose from: {run}.")

    def _reference(self, key: str) -> Any:
        if key == "policy":
            return self.levels[key][0]
        allowed = set(self.levels[key])
        places = [place for place, level in enumerate(self.order[key]) if level in allowed]
        return self.order[key][own_place(self.tables.scenario, key, places)]

    def numeric(self, key: str) -> bool:
        return not isinstance(self.order[key][0], str | bool)

    @property
    def free(self) -> list[str]:
        """The keys with several values, `policy` last."""
        return [key for key, levels in self.levels.items() if len(levels) > 1]

    @property
    def free_settings(self) -> list[str]:
        return [key for key in self.free if key != "policy"]

    @property
    def all_drawn(self) -> bool:
        """Does one map show every cell? If not, sentences name only the reference cell."""
        return len(self.free_settings) <= 2

    @property
    def effect_key(self) -> str | None:
        """The key, if any, that sweeps the true effect."""
        return next((k for k in words.EFFECT_KEYS if k in self.free and self.numeric(k)), None)

    @property
    def uncertain(self) -> bool:
        """Does the true effect differ between the replicates of the reference cell?"""
        return rows(self.tables.runs, self.reference)["effect"].nunique() > 1

    def drawn(self, at: Where = None) -> list[str]:
        """The keys that an ensemble or [uncertainty] sets in one cell."""
        return list(self.tables.scenario.design.block_of(self.number(at)).draws.columns)

    def unknowns(self, at: Mapping[str, Any]) -> str:
        """What differs between one cell's replicates besides luck, in words."""
        scenario = self.tables.scenario
        keys = set(scenario.design.block_of(self.number(at)).uncertain) - {EFFECT}
        stated = keys & scenario.uncertainty.keys()
        named = f"the {words.setting(*stated)}" if len(stated) == 1 else "the uncertain settings"
        varies = {
            "the true effect": rows(self.tables.runs, at)["effect"].nunique() > 1,
            "a rival's true effect": any(
                rows(self.tables.runs, at)[key].nunique() > 1
                for key in keys & self.settings(at).drawn_effects.keys()
            ),
            "the ensemble's settings": keys & {ENSEMBLE, *scenario.ensemble},
            named: stated,
        }
        return words.listed(name for name in varies if varies[name])

    def held(self, *varied: str, within: pd.DataFrame | None = None) -> dict[str, Any]:
        """One value for each key but these; if `within` a table, values that it has rows for."""
        at = {key: level for key, level in self.reference.items() if key not in varied}
        if within is None or not rows(within, at).empty:
            return at
        return {key: rows(within, self.levels)[key].iloc[0] for key in at}

    def thinned(self, key: str, most: int) -> list[Any]:
        """At most so many of a key's values, evenly spaced, with its reference among them."""
        levels = self.levels[key]
        places, own = spaced(range(len(levels)), most), levels.index(self.reference[key])
        if own not in places:
            places[places.index(min(places[1:-1] or places, key=lambda p: abs(p - own)))] = own
        return [levels[place] for place in sorted(places)]

    def at_row(self, row: Any) -> dict[str, Any]:
        """The swept keys' values in this row of the summary or the comparison."""
        return {key: self.tables.summary[key][row] for key in self.tables.swept}

    def settings(self, at: Where = None) -> Scenario:
        """The scenario of one cell, with the reference values for any keys left out."""
        scenario, at = self.tables.scenario, self.reference | dict(at or {})
        return scenario.at({k: v[self.order[k].index(at[k])] for k, v in scenario.sweep.items()})

    def cell(self, at: Where = None) -> Scenario:
        """The same, with uncertain settings at their means, for the first member of an ensemble."""
        if (number := self.number(at)) not in self._cells:
            self._cells[number] = self.settings(at).at_means().first()
        return self._cells[number]

    def number(self, at: Where = None) -> int:
        """One cell's place in the sweep."""
        at, number = self.reference | dict(at or {}), 0
        for key in self.tables.swept:
            number = number * len(self.order[key]) + self.order[key].index(at[key])
        return number

    def start(self, at: Where = None) -> str:
        """The date of the decision, if anything comes before it."""
        economics = self.cell(at).economics
        return self.clock.name(economics.start) if economics and economics.start else ""

    def curves(self, at: Mapping[str, Any]) -> pd.DataFrame:
        """The curves with these values, or any in a list. No others are ever made."""
        return self.tables.curves_of(rows(self.tables.summary, at).index.to_numpy())

    def harmfulness(self, at: Mapping[str, Any], treatment: int = 0) -> Harmfulness:
        """When a treatment is harmful in one cell, under no policy unless `at` names one."""
        at = self.reference | dict(at)
        return harmfulness(self.tables.scenario.design, self.number(at), at["policy"], treatment)

    def varying(self, at: Mapping[str, Any]) -> dict[str, Any]:
        """Only the keys that the study varies, since the others need no mention."""
        return {key: level for key, level in at.items() if len(self.order[key]) > 1}

    def scope(self, at: Mapping[str, Any]) -> str:
        """The start of a sentence about one cell."""
        return f"with {words.place(told)}, " if (told := self.varying(at)) else ""

    def span(self, shares: pd.Series, whom: str) -> str:
        """A sentence on the lowest and the highest of a final share, given for each cell."""
        low, high = (
            words.percent(shares[row])
            + (f" ({words.place(self.varying(self.at_row(row)))})" if self.all_drawn else "")
            for row in (shares.idxmin(), shares.idxmax())
        )
        same = words.percent(shares.min()) == words.percent(shares.max())
        reach = f"is {words.percent(shares.min())}" if same else f"runs from {low} to {high}"
        end = self.clock.name(self.cell().periods)
        if "periods" in self.order:
            end = f"the last {self.clock.unit}"
        return f"Across the {len(shares):,} cells of the sweep, the share of {whom} {end} {reach}."


def rows(table: pd.DataFrame, at: Mapping[str, Any]) -> pd.DataFrame:
    """The rows with these values, or any in a list. Keys that the table lacks are ignored."""
    keep = np.ones(len(table), bool)
    for key in at.keys() & set(table.columns):
        wanted = at[key]
        found = table[key].isin(wanted) if isinstance(wanted, list) else table[key] == wanted
        keep &= found.to_numpy(bool)
    return table[keep]


def in_order(table: pd.DataFrame, levels: Mapping[str, list[Any]]) -> pd.DataFrame:
    """The one row for each combination of these values, the last key fastest."""
    wanted = pd.MultiIndex.from_product(list(levels.values()))
    return table.iloc[pd.MultiIndex.from_frame(table[list(levels)]).get_indexer(wanted)]


def spaced(values: Sequence[T], most: int) -> list[T]:
    """At most so many, evenly spaced, with the first and the last."""
    places = np.linspace(0, len(values) - 1, min(most, len(values))).round().astype(int)
    return [values[place] for place in places]
