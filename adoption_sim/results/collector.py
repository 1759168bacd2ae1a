"""Gathers the results of a design's tasks, in order, into its tables."""

from collections.abc import Collection
from typing import Any

import numpy as np

from adoption_sim.engine.roster import listed_order
from adoption_sim.engine.task import TRACED, Task, TaskResult
from adoption_sim.kernel import state
from adoption_sim.results import comparison, market, measures, money
from adoption_sim.results.comparison import standard_error
from adoption_sim.results.curves import Curves
from adoption_sim.results.store import Store
from adoption_sim.scenario import Scenario
from adoption_sim.scenario.design import Design, Extent
from adoption_sim.scenario.own import own_cell

WITH_ERRORS = ("adopted_end", "using_end", "restricted_mean_time", "successes", "consensus")


class Collector:
    """Fills `runs`, and whichever other tables are `wanted`."""

    def __init__(self, design: Design[Scenario], wanted: Collection[str]) -> None:
        self.design, self.wanted = design, wanted
        self.policies = design.policies
        # With one replicate a band is the curve itself, and a vast sweep cannot spare the room.
        self.banded = any(block.first.replicates > 1 for block in design.blocks)
        self.traced = own_cell(design.scenario) if "beliefs" in wanted else -1
        rows = np.zeros((len(Extent._fields), len(design.table), len(self.policies)), np.int64)
        beliefs = np.zeros_like(rows[0])
        for block in design.blocks:
            rows[:, block.cells] = np.reshape(block.extent, (-1, 1, 1))
            if self.traced in block.cells:
                followed = min(TRACED, block.first.population.size)
                beliefs[self.traced, 0] = followed * (block.first.periods + 1)
        counts = dict(zip(Extent._fields, rows, strict=True)) | {"beliefs": beliefs}
        for table in ("information", "partial_information"):  # which are of a cell, not of a policy
            counts[table][:, 1:] = 0
        counts["summary"] = counts["comparison"] = counts.pop("arms")
        self.store = Store({table: counts[table].ravel() for table in {"runs", *wanted}})

    def add(self, task: Task, result: TaskResult) -> None:
        store, cell = self.store, task.scenario
        arms = task.cells * len(self.policies) + self.policies.index(task.policy)
        block = self.design.block_of(task.cells[0])
        runs = measures.measure(task, result)
        store.write("runs", arms, task.replicates, _by_arm(runs, len(arms)))
        if "summary" in self.wanted:
            store.write("runs", arms, task.replicates, self._settings(task, block))
        if task.traced:
            store.write("beliefs", arms[:1], range(result.trace[0].size), _beliefs(cell, result))
        if task.physicians:
            size = cell.population.size
            rows = range(size * task.replicates.start, size * task.replicates.stop)
            store.write("physicians", arms, rows, _by_arm(_physicians(task, result), len(arms)))
        if "summary" in self.wanted:
            (curves := Curves(cell, store.sums)).add(task, result)
            if "treatments" in self.wanted and (cell.rivals or cell.has_harm):
                self._add_market(arms, task, result)
            if "group_comparison" in self.wanted and cell.policies and cell.group_names:
                self._add_groups(arms, task, result)
            if task.replicates.stop == cell.replicates:
                self._write_curves(arms, curves)
                self._write_summary(arms, curves, block)
                store.sums = {}
                if task.policy == self.policies[-1] and "comparison" in self.wanted:
                    self._compare(task)

    def _settings(self, task: Task, block: Any) -> dict[str, np.ndarray]:
        """Those that were drawn or solved, as [cell, replicate]."""
        found = block.drawn(task.replicates)
        if self.design.scenario.ensemble:
            found["member"] = block.members(task.replicates)
        for key, action in block.first.uplifts.items():
            dose = np.asarray(task.scenario.action_at(key).strength, float)
            found[f"{key}.{action.dose}"] = dose.reshape(len(task.cells), -1) if dose.ndim else dose
        return found

    def _add_market(self, arms: np.ndarray, task: Task, result: TaskResult) -> None:
        market.add(self.store.sums, task, result)
        if task.replicates.stop == task.scenario.replicates:
            curves = market.curves(self.store.sums, task.scenario)
            self.store.write("treatments", arms, range(curves["period"].shape[1]), curves)

    def _add_groups(self, arms: np.ndarray, task: Task, result: TaskResult) -> None:
        """One run after another, so that no digit depends on how the work was cut up."""
        groups = range(result.first.groups.shape[2])
        means: dict[str, Any] = {"group": groups}
        for name, values in money.of_groups(task, result).items():
            by_cell = values.reshape(len(task.cells), len(task.replicates), -1)
            so_far = self.store.sums.setdefault(f"group {name}", np.zeros_like(by_cell[:, 0]))
            so_far[...] = np.concatenate([so_far[:, None], by_cell], axis=1).cumsum(axis=1)[:, -1]
            means[name] = so_far / task.scenario.replicates
        if task.replicates.stop == task.scenario.replicates:
            self.store.write("group_comparison", arms, groups, means)

    def _write_curves(self, arms: np.ndarray, curves: Curves) -> None:
        if "curves" not in self.wanted:
            return
        shares, periods = curves.shares(), range(curves.periods)
        if self.banded:
            shares |= curves.bands() | curves.errors()
        period, groups = {"period": np.arange(curves.periods)}, len(curves.sizes) - 1
        everyone = {name: values[:, 0] for name, values in shares.items()}
        beliefs = dict(zip(("belief_mean", "belief_sd"), curves.means("beliefs"), strict=True))
        self.store.write("curves", arms, periods, period | everyone | beliefs)
        if groups:
            own = _by_arm({name: values[:, 1:] for name, values in shares.items()}, len(arms))
            own["group"], own["period"] = np.divmod(np.arange(groups * len(periods)), len(periods))
            self.store.write("groups", arms, range(groups * len(periods)), own)
        if practices := dict(zip(state.PRACTICES, curves.means("practices"), strict=False)):
            self.store.write("practices", arms, periods, period | practices)

    def _write_summary(self, arms: np.ndarray, curves: Curves, block: Any) -> None:
        runs, shares = self.store.read("runs", arms), curves.shares()
        names = [name for name in (*measures.MEASURES, *measures.WITH_HARM) if name in runs]
        summary = {name: np.add.reduce(runs[name], axis=1) / curves.replicates for name in names}
        summary |= {f"{name}_se": standard_error(runs[name]) for name in WITH_ERRORS}
        summary |= {f"{name}_end": values[:, 0, -1] for name, values in shares.items()}
        summary["adopted_start"] = shares["adopted"][:, 0, 0]
        # Times are read off the mean curve, so a replicate that never gets there still counts.
        summary |= measures.times(
            curves.counts(state.N_ADOPTED), curves.sizes[0] * curves.replicates
        )
        summary |= _after_reversal(runs, curves, block)
        self.store.write("summary", arms, range(1), _by_arm(summary, len(arms)))

    def _compare(self, task: Task) -> None:
        arms = task.cells[:, None] * len(self.policies) + np.arange(len(self.policies))
        economics = task.scenario.economics
        if arms.shape[1] == 1 and not economics:
            self.store.write("comparison", arms, range(1), ALONE)
            return
        runs = self.store.read("runs", arms)
        if not task.scenario.has_harm:  # though other cells may
            runs.pop("harms", None)
        paired = comparison.increments(runs)
        self.store.write("runs", arms, range(task.scenario.replicates), paired)
        found = comparison.compare(runs | paired, economics is not None)
        if "curves" in self.wanted:
            found["peak_uplift"] = comparison.peak_uplift(
                self.store.read("curves", arms)["treated_share"]
            )
        if self.store.columns.get("group_comparison") and (groups := task.scenario.group_names):
            means = self.store.read("group_comparison", arms)
            if not task.scenario.has_harm:
                means.pop("harms", None)
            by_group = comparison.compare_groups(means)
            self.store.write("group_comparison", arms, range(len(groups)), by_group)
            found |= comparison.gaps(by_group.get("net_success_rate", by_group["success_rate"]))
        self.store.write("comparison", arms, range(1), {n: v[..., None] for n, v in found.items()})


ALONE = dict.fromkeys(("cost", "action_cost", "dominated", "p_worse", "peak_uplift"), 0)
ALONE |= {"treatment_cost": 0, "discounted_action_cost": 0}
ALONE |= {f"extra_successes{part}": 0 for part in ("", "_low", "_high", "_se")}
ALONE |= {"discounted_extra_successes": 0, "within_budget": 1, "p_best": 1, "rank": 1}


def _by_arm(columns: dict[str, np.ndarray], arms: int) -> dict[str, np.ndarray]:
    return {
        name: values.reshape(arms, -1) if values.size > 1 else values.ravel()
        for name, values in columns.items()
    }


def _after_reversal(runs: dict[str, np.ndarray], curves: Curves, block: Any) -> dict[str, Any]:
    """Its date, and the times to halve: of the mean curve if there is one date, or else medians."""
    if "reversal" not in runs:
        return dict.fromkeys(("reversal", *measures.HALVINGS), np.array(np.nan))
    members = np.unique(block.rows(range(curves.replicates)), return_index=True)[1]
    dates, everyone = runs["reversal"][:, members], np.array([curves.replicates])
    found = {"reversal": _lower_median(dates, np.isfinite(dates).sum(axis=1))}
    one_date = np.ptp(np.nan_to_num(dates, nan=-1), axis=1) == 0
    for name, times in measures.halvings(curves.sums["counts"][:, 0], found["reversal"]).items():
        found[name] = np.where(one_date, times, _lower_median(runs[name], everyone))
    return found


def _lower_median(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Of each row's lowest `counts` values. NaN sorts last."""
    return np.sort(values, axis=1)[np.arange(len(values)), np.maximum(counts - 1, 0) // 2]


def _beliefs(cell: Scenario, result: TaskResult) -> dict[str, Any]:
    """`id` holds the physician's index for now: ids are text, and are put in at the end."""
    ids, periods = np.indices(result.trace.shape[1:]).reshape(2, -1)
    trace = dict(zip(state.TRACE, result.trace.reshape(len(state.TRACE), -1), strict=True))
    sd = cell.treatment.outcome_sd
    return trace | {
        "id": ids,
        "period": periods,
        "outcome_sd": 0 if sd is None else np.ravel(sd)[0],
    }


def _physicians(task: Task, result: TaskResult) -> dict[str, np.ndarray]:
    network, indexes = task.scenario.network, np.arange(task.scenario.population.size)
    columns = result.physicians | {"id": indexes, "replicate": task.replicate_of_run[:, None]}
    if network.kind == "practices":
        columns["practice"] = indexes // (network.degree + 1) + 1
    shape, order = result.physicians["using"].shape, listed_order(task.scenario)
    return {name: np.broadcast_to(v, shape)[:, order] for name, v in columns.items()}
