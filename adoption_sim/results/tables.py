"""The tables of a study, as DataFrames."""

from dataclasses import dataclass, field, fields
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from adoption_sim.engine.seating import seat_ids
from adoption_sim.results.notes import NOTHING_LEARNT
from adoption_sim.results.sheet import Sheet
from adoption_sim.scenario import Scenario
from adoption_sim.scenario.sweep import label

FLAGS = {
    "comparison": ("dominated", "within_budget"),
    "physicians": ("using", "tried"),
    "beliefs": ("adopted", "using"),
}


@dataclass(frozen=True, eq=False, repr=False)
class Tables:
    """Each row starts with the swept keys and `policy`. A table that does not apply is empty."""

    scenario: Scenario
    curves: pd.DataFrame
    summary: pd.DataFrame
    runs: pd.DataFrame
    comparison: pd.DataFrame
    information: pd.DataFrame  # a row a cell, with [economics]
    acceptability: pd.DataFrame  # with [economics]
    groups: pd.DataFrame
    practices: pd.DataFrame
    beliefs: pd.DataFrame  # a few physicians of the middle cell, under no policy
    physicians: pd.DataFrame  # on request
    notes: tuple[str, ...] = ()
    engine: str = "compiled"  # or "mesa", with the names of any subclasses
    versions: dict[str, str] = field(default_factory=dict)

    @property
    def swept(self) -> list[str]:
        return list(self.scenario.sweep)

    @property
    def policies(self) -> list[str]:
        return list(self.scenario.arms)


TABLES = tuple(f.name for f in fields(Tables) if f.type is pd.DataFrame)


def frames(scenario: Scenario, sheets: dict[str, Sheet]) -> dict[str, pd.DataFrame]:
    """Label the sheets' rows. The numbers are not copied."""
    policies = list(scenario.arms)
    grid = product(
        *([label(value) for value in values] for values in scenario.sweep.values()), policies
    )
    keys = [*scenario.sweep, "policy"]
    labels = {
        key: _column(values) for key, values in zip(keys, zip(*grid, strict=True), strict=True)
    }
    found = {}
    for name in TABLES:
        sheet = sheets[name]
        columns: dict[str, Any] = sheet.since(0)
        if not sheet.filled:
            found[name] = pd.DataFrame()
            continue
        arm = columns.pop("arm")
        if name == "runs":
            columns |= sheets["paired"].since(0)
        if name in ("runs", "summary") and "reversal" not in sheets["summary"].columns:
            del columns["use_halved_after"]
        if name == "comparison":
            columns = {n: columns.get(n, np.full(len(arm), np.nan)) for n in sheet.names[1:]}
        columns |= {flag: columns[flag] > 0 for flag in FLAGS.get(name, ())}
        if columns.keys() & {"id", "group"}:
            columns |= _names(scenario, arm // len(policies), columns)
        heads = {key: values.take(arm) for key, values in labels.items()}
        if name == "information":
            del heads["policy"]
        found[name] = pd.DataFrame(heads | columns, copy=False)
    return found


def _column(values: tuple[Any, ...]) -> Any:
    """Numbers stay numbers, unless they share a column with text."""
    if any(isinstance(value, str) for value in values):
        return pd.Series([str(value) for value in values]).array
    return np.array(values)


def _names(scenario: Scenario, cell_of_row: np.ndarray, columns: dict[str, Any]) -> dict[str, Any]:
    """Put the names of groups and physicians in place of their numbers, a cell at a time."""
    ends = np.searchsorted(cell_of_row, np.arange(scenario.extent.arms + 1))
    parts: dict[str, list[np.ndarray]] = {name: [] for name in columns.keys() & {"id", "group"}}
    for place, (_, cell) in enumerate(scenario.cells()):
        if (rows := slice(ends[place], ends[place + 1])).stop > rows.start:
            for name, found in parts.items():
                places = np.nan_to_num(columns[name][rows]).astype(int)
                if name == "id":
                    found.append(seat_ids(cell.first(), places))
                else:
                    found.append(np.array(cell.group_names or [""], object)[places])
        if rows.stop == len(cell_of_row):
            break
    return {name: np.concatenate(found) for name, found in parts.items()}


def nothing_learnt(tables: dict[str, pd.DataFrame]) -> list[str]:
    summary, curves = tables["summary"], tables["curves"]
    ends = np.flatnonzero(np.append(curves["period"].to_numpy()[1:] == 0, True))
    starts = np.append(0, ends[:-1] + 1)
    belief = curves["belief_mean"].to_numpy()
    idle = (summary["patients_treated"].to_numpy() == 0) & (summary["adopted_end"].to_numpy() == 0)
    flat = np.count_nonzero(idle & (belief[starts] == belief[ends]) & (ends > starts))
    where = (
        "here" if flat == len(summary) else f"in {flat} of the {len(summary)} rows of the summary"
    )
    return [NOTHING_LEARNT.format(where=where)] if flat else []
