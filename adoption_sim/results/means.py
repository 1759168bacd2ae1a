"""Curves of one share and nothing else, for studies that try very many settings."""

from collections.abc import Sequence

import numpy as np

from adoption_sim.engine.task import Task, TaskResult, TreatmentResult
from adoption_sim.kernel import state
from adoption_sim.results.store import Store
from adoption_sim.scenario import Scenario
from adoption_sim.scenario.design import Design

COUNTED = {
    "adopted": state.N_ADOPTED,
    "using": state.N_USING,
    "tried": state.N_TRIED,
    "treated_share": state.N_TREATED,
}


class MeanCurves:
    """Gathers each cell's mean share in some periods, for a design that has no policies.

    `treatments` are places among the scenario's, or None for standard care. Their curves are laid
    end to end. With `groups`, each group's curve follows the whole population's.
    """

    traced = -1

    def __init__(
        self,
        design: Design[Scenario],
        measure: str,
        periods: np.ndarray,
        treatments: Sequence[int | None] = (0,),
        groups: bool = False,
    ) -> None:
        self.design, self.measure, self.periods = design, measure, periods
        self.treatments = treatments
        self.series = 1 + (len(design.scenario.group_names) if groups else 0)
        self.rows = self.series * len(treatments) * len(periods)
        self.store = Store({"curves": np.full(len(design.table), self.rows)})

    def _counts(self, task: Task, result: TaskResult) -> dict[str, np.ndarray]:
        """The share's numerator and denominator, as [cell, replicate, row]."""
        among = self._column(result.first, state.N_PATIENTS)
        if self.measure != "treated_share":
            sizes = [task.scenario.population.size]
            if self.series > 1:
                sizes += [stratum.size for stratum in task.scenario.strata]
            among = np.broadcast_to(np.array(sizes, float)[:, None], among.shape)
        each = [self._column(own, COUNTED[self.measure]) for own in result.treatments]
        counted = [among - sum(each) if n is None else each[n] for n in self.treatments]
        shape = len(task.cells), len(task.replicates), -1
        return {
            "counted": np.dstack(counted).reshape(shape),
            "among": np.tile(among, len(counted)).reshape(shape),
        }

    def _column(self, own: TreatmentResult, column: int) -> np.ndarray:
        """As [run, series, period]."""
        counts = own.totals[..., column][:, None, self.periods]
        if self.series == 1:
            return counts
        return np.hstack([counts, own.groups[..., column][:, self.periods].swapaxes(1, 2)])

    def add(self, task: Task, result: TaskResult) -> None:
        sums = self.store.sums
        for name, counts in self._counts(task, result).items():
            sums[name] = sums.get(name, 0) + counts.sum(axis=1)
        if task.replicates.stop == task.scenario.replicates:
            shares = {"share": sums["counted"] / np.maximum(sums["among"], 1)}
            self.store.write("curves", task.cells, range(self.rows), shares)
            self.store.sums = {}

    @property
    def curves(self) -> np.ndarray:
        """As [cell × series, treatment × period], with NaN for a cell that was skipped."""
        found = self.store.columns["curves"].get("share")
        if found is None:
            found = np.full(self.store.starts["curves"][-1], np.nan)
        return found.reshape(-1, self.rows // self.series)


class SingleCurves(MeanCurves):
    """The same for each replicate of one cell, so that `curves` is [replicate, period]."""

    def __init__(
        self,
        design: Design[Scenario],
        measure: str,
        periods: np.ndarray,
        treatments: Sequence[int | None] = (0,),
    ) -> None:
        super().__init__(design, measure, periods, treatments)
        self.store = Store({"curves": np.array([design.scenario.replicates * self.rows])})

    def add(self, task: Task, result: TaskResult) -> None:
        counts = self._counts(task, result)
        shares = counts["counted"] / np.maximum(counts["among"], 1)
        rows = range(task.replicates.start * self.rows, task.replicates.stop * self.rows)
        self.store.write("curves", task.cells, rows, {"share": shares.ravel()})


class Followed:
    """Gathers the treated share of those whom a policy reaches, where its runs are stopped."""

    traced = -1

    def __init__(self, design: Design[Scenario]) -> None:
        self.design, self.store = design, Store({})
        self.store.sums["counts"] = np.zeros((len(design.table), 2))

    def add(self, task: Task, result: TaskResult) -> None:
        by_cell = result.followed.reshape(len(task.cells), -1, 2)
        self.store.sums["counts"][task.cells] += by_cell.sum(axis=1)

    @property
    def shares(self) -> np.ndarray:
        treated, patients = self.store.sums["counts"].T
        return treated / np.maximum(patients, 1)
