"""The tables of a study, as DataFrames."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import Any

import numpy as np
import pandas as pd

from adoption_sim.belief import Belief
from adoption_sim.engine.roster import physician_ids
from adoption_sim.files import ROWS_AT_ONCE
from adoption_sim.kernel.state import PRACTICES, TRACE
from adoption_sim.results.collector import WITH_ERRORS
from adoption_sim.results.comparison import (
    BY_GROUP,
    COMPARISON,
    COMPARISON_OF_HARMS,
    OF_HARMS,
    PAIRED,
)
from adoption_sim.results.curves import BANDED, SHARES
from adoption_sim.results.market import MARKET
from adoption_sim.results.measures import HALVINGS, MEASURES, WITH_HARM
from adoption_sim.results.money import MONEY
from adoption_sim.results.store import Store
from adoption_sim.scenario import Scenario
from adoption_sim.scenario.base import STANDARD_CARE
from adoption_sim.scenario.sweep import label
from adoption_sim.settings.sections import LEVERS

# Each table's columns, in order. It has those that apply.
COLUMNS = {
    "curves": ("period", *SHARES, "belief_mean", "belief_sd"),
    "treatments": ("treatment", "period", *MARKET),
    "summary": (*MEASURES, *WITH_HARM, "reversal", *(f"{name}_se" for name in WITH_ERRORS)),
    "runs": (
        *("replicate", "effect", *MEASURES, *WITH_HARM, *MONEY, *PAIRED, *OF_HARMS),
        "expected_net_benefit",
    ),
    "comparison": (*COMPARISON, *COMPARISON_OF_HARMS),
    "group_comparison": ("group", *BY_GROUP),
    "information": (
        *("perfect_information", "perfect_information_se"),
        *("perfect_implementation", "perfection", "rounds"),
    ),
    "partial_information": ("setting", "evppi", "evppi_se"),
    "acceptability": ("value_per_success", "p_best", "value_per_qaly"),
    "groups": ("group", "period", *SHARES),
    "practices": ("period", *PRACTICES),
    "beliefs": ("id", "period", *TRACE),
    "physicians": (
        *("id", "replicate", "group", "practice", "prior_mean", "prior_strength", "belief_mean"),
        *(
            "belief_strength",
            "adopted_at",
            "using",
            "tried",
            *LEVERS,
            "treatment",
            "harm_belief_mean",
        ),
    ),
}
NUMBERED = {
    "id",
    "group",
    "setting",
    "treatment",
}  # text, for which the store holds a place in a list
FLAGS = {
    "comparison": ("dominated", "within_budget"),
    "physicians": ("using", "tried"),
    "beliefs": ("adopted", "using"),
}


class LazyTable:
    """Made when it is first asked for: for a small run that costs more than the run itself."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, tables: "Tables", owner: type) -> pd.DataFrame:
        if tables is None:
            return self
        return vars(tables).setdefault(self.name, tables.source(self.name))


@dataclass(frozen=True, eq=False, repr=False)
class Tables:
    """Each row starts with the swept keys and `policy`. A table that does not apply is empty."""

    scenario: Scenario
    source: Callable[..., pd.DataFrame]  # of a table's name and, for curves, some arms
    notes: tuple[str, ...] = ()
    engine: str = "compiled"  # or "mesa", with the names of any subclasses
    versions: dict[str, str] = field(default_factory=dict)

    curves = LazyTable()
    treatments = LazyTable()  # with rivals or a harm
    summary = LazyTable()
    runs = LazyTable()
    comparison = LazyTable()
    group_comparison = LazyTable()  # with groups and policies
    information = LazyTable()  # a row a cell, with [economics]
    partial_information = LazyTable()  # a row for each uncertain setting, with [economics]
    acceptability = LazyTable()  # with [economics]
    groups = LazyTable()
    practices = LazyTable()
    beliefs = LazyTable()  # a few physicians of the user's own cell, under no policy
    physicians = LazyTable()  # on request

    def curves_of(self, arms: np.ndarray) -> pd.DataFrame:
        """For these rows of the summary. All of a vast sweep's curves would fill the memory."""
        return self.source("curves", arms)

    def pieces(self, name: str) -> Iterator[pd.DataFrame]:
        """A table, or the curves some at a time if they have not been asked for whole."""
        if name != "curves" or name in vars(self):
            return iter([getattr(self, name)])
        count = min(len(self.summary), 1 + self.scenario.extent.curves // ROWS_AT_ONCE)
        return map(self.curves_of, np.array_split(np.arange(len(self.summary)), count))

    @property
    def swept(self) -> list[str]:
        return list(self.scenario.sweep)

    @property
    def policies(self) -> list[str]:
        return list(self.scenario.arms)


TABLES = tuple(COLUMNS)


def frame(
    scenario: Scenario, store: Store, name: str, arms: np.ndarray | None = None
) -> pd.DataFrame:
    """Label a table's rows, or those of some arms. A whole table's numbers are not copied."""
    stored: Any = store.columns.get(name)
    policies = list(scenario.arms)
    if not stored:
        return pd.DataFrame()
    rows = np.diff(store.starts[name])
    if arms is None:
        arms = np.arange(len(rows))
    else:
        rows = rows[arms]
        places = np.arange(rows.sum()) + (store.starts[name][arms + 1] - rows.cumsum()).repeat(rows)
        stored = {n: values[places] for n, values in stored.items()}
    cell, policy = np.divmod(arms, len(policies))
    absent = () if "reversal" in store.columns["runs"] else (*HALVINGS, "reversal")
    if name == "comparison":
        stored = {n: np.full(len(cell), np.nan) for n in COMPARISON} | stored
    for share in (share for share in BANDED if name in ("curves", "groups")):
        if f"{share}_low" not in stored:  # one replicate's band is its curve
            curve = stored[share]
            # A vast table cannot spare the room, and pandas 3 copies a shared column on an edit.
            if len(curve) > ROWS_AT_ONCE and pd.__version__ >= "3":
                ends = [
                    shared := pd.Series(curve, copy=False),
                    *(shared.copy(False) for _ in range(2)),
                ]
            else:
                ends = [curve, curve.copy(), curve.copy()]
            stored = stored | dict(zip((share, f"{share}_low", f"{share}_high"), ends, strict=True))
    columns: dict[str, Any] = {
        n: stored[n] for n in COLUMNS[name] if n in stored and n not in absent
    }
    if name == "runs":  # then the settings that were drawn or solved
        if np.isnan(columns.get("extra_qalys", 0)).all():
            del columns["extra_qalys"]
        if "member" in stored:
            columns["member"] = stored["member"].astype(int)
        columns |= {key: values for key, values in stored.items() if "." in key or key == "seed"}
    if name == "beliefs":  # the exact probability, which the run itself seldom needs
        prior = Belief(
            stored["prior_mean"], stored["prior_strength"], stored["outcome_sd"][0] or None
        )
        evidence = (stored[n] for n in ("count", "total", "familiarity", "threshold"))
        columns["exceedance"] = prior.mixed_exceedance(*evidence)
    columns |= {flag: columns[flag] > 0 for flag in FLAGS.get(name, ())}
    if columns.keys() & NUMBERED:
        columns |= _names(scenario, cell.repeat(rows), columns)
    if "period" in columns and any(block.first.calendar for block in scenario.design.blocks):
        columns = _with_dates(scenario, cell.repeat(rows), columns)
    heads, stride = {}, scenario.extent.arms // len(policies)
    for key, values in scenario.sweep.items():
        stride //= len(values)
        heads[key] = _column([*map(label, values)], (cell // stride % len(values)).repeat(rows))
    if not name.endswith("information"):
        heads["policy"] = _column(policies, policy.repeat(rows))
    return pd.DataFrame(heads | columns, copy=False)


def _column(values: list[Any], places: np.ndarray) -> Any:
    """These of the values. Numbers stay numbers, unless they share a column with text."""
    if any(isinstance(value, str) for value in values):
        return pd.Series([str(value) for value in values]).array.take(places)
    vast = any(abs(value) >= 2**63 and type(value) is int for value in values)
    return np.array(values, object if vast else None)[places]


def _by_block(scenario: Scenario, cell_of_row: np.ndarray) -> Iterator[tuple[Scenario, slice]]:
    ends = [0, *np.flatnonzero(np.diff(cell_of_row)) + 1, len(cell_of_row)]
    for start, stop in pairwise(ends):
        yield scenario.design.block_of(cell_of_row[start]).first, slice(start, stop)


def _with_dates(
    scenario: Scenario, cell_of_row: np.ndarray, columns: dict[str, Any]
) -> dict[str, Any]:
    """Each period's first day, in the column after it."""
    dates = np.full(len(cell_of_row), "NaT", "datetime64[s]")
    for cell, rows in _by_block(scenario, cell_of_row):
        if cell.calendar:
            dates[rows] = cell.calendar.dates(columns["period"][rows])
    return dict(islice(columns.items(), [*columns].index("period") + 1), date=dates) | columns


def _names(scenario: Scenario, cell_of_row: np.ndarray, columns: dict[str, Any]) -> dict[str, Any]:
    """Put names in place of their numbers, a cell at a time."""
    parts: dict[str, list[np.ndarray]] = {name: [] for name in columns.keys() & NUMBERED}
    for cell, rows in _by_block(scenario, cell_of_row):
        block = scenario.design.block_of(cell_of_row[rows.start])
        for name, found in parts.items():
            places = np.nan_to_num(columns[name][rows]).astype(int)
            if name == "id":
                found.append(physician_ids(cell, places))
            elif name == "treatment":
                found.append(np.array([*cell.treatment_names, STANDARD_CARE], object)[places])
            else:
                names = block.uncertain if name == "setting" else cell.group_names or [""]
                found.append(np.array(names, object)[places])
    return {name: np.concatenate(found) for name, found in parts.items()}
