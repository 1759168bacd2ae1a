"""Each treatment's curves, as means over the replicates."""

import numpy as np

from adoption_sim.engine.task import Task, TaskResult
from adoption_sim.kernel import state
from adoption_sim.kernel.fold import add_in_order
from adoption_sim.scenario import Scenario

SHARES = {"adopted": state.N_ADOPTED, "using": state.N_USING}
MARKET = (*SHARES, "treated_share", "belief_mean", "harm_belief_mean")


def add(sums: dict[str, np.ndarray], task: Task, result: TaskResult) -> None:
    """Keep running sums, as [treatment, (benefit, harm), cell, period, state.SUMS]."""
    cells = len(task.cells)
    shape = len(result.treatments), 2, cells, *result.first.totals.shape[1:]
    so_far = sums["market"] if "market" in sums else sums.setdefault("market", np.zeros(shape))
    scenario, size = task.scenario, task.scenario.population.size
    for place, (own, treatment) in enumerate(
        zip(result.treatments, scenario.treatments, strict=True)
    ):
        parts = [(own.totals, scenario.treatment.standard)]
        parts += [(own.harm_totals, treatment.harm.standard)] if treatment.harm else []
        for total, (totals, centre) in zip(so_far[place], parts, strict=False):
            centres = np.asarray(np.ravel(centre) * np.full(len(totals), float(size)))
            add_in_order(total, totals, centres)


def curves(sums: dict[str, np.ndarray], cell: Scenario) -> dict[str, np.ndarray]:
    """Each as [cell, treatment × period]."""
    benefit, harm = np.moveaxis(sums["market"], (1, 2), (0, 1))
    physicians = cell.population.size * cell.replicates
    found = {name: benefit[..., place] / physicians for name, place in SHARES.items()}
    patients = np.maximum(benefit[..., state.N_PATIENTS], 1)
    found["treated_share"] = benefit[..., state.N_TREATED] / patients
    found["belief_mean"] = benefit[..., state.BELIEF_SUM] / physicians
    if cell.has_harm:
        has_one = np.array([[bool(treatment.harm)] for treatment in cell.treatments])
        found["harm_belief_mean"] = np.where(
            has_one, harm[..., state.BELIEF_SUM] / physicians, np.nan
        )
    found["treatment"], found["period"] = np.indices(benefit.shape[:3])[1:]
    return {name: values.reshape(len(benefit), -1) for name, values in found.items()}
