"""Each treatment's curves, as means over the replicates."""

import numpy as np

from adoption_sim.engine.task import Task, TaskResult
from adoption_sim.kernel import state
from adoption_sim.kernel.fold import add_in_order
from adoption_sim.results.curves import BANDED
from adoption_sim.results.measures import treated_share
from adoption_sim.scenario import Scenario

MARKET = (*BANDED, "treated_share", "belief_mean", "harm_belief_mean")


def add(sums: dict[str, np.ndarray], task: Task, result: TaskResult) -> None:
    """Keep running sums, as [treatment, (benefit, harm), cell, period, state.SUMS]."""
    if "market" not in sums:
        shape = len(result.treatments), 2, len(task.cells), *result.first.totals.shape[1:]
        sums["market"] = np.zeros(shape)
    scenario, size = task.scenario, task.scenario.population.size
    each = zip(sums["market"], result.treatments, scenario.treatments, strict=True)
    for so_far, own, treatment in each:
        parts = [(own.totals, scenario.treatment.standard)]
        parts += [(own.harm_totals, treatment.harm.standard)] if treatment.harm else []
        for total, (totals, centre) in zip(so_far, parts, strict=False):
            centres = np.asarray(np.ravel(centre) * np.full(len(totals), float(size)))
            add_in_order(total, totals, centres)


def curves(sums: dict[str, np.ndarray], cell: Scenario) -> dict[str, np.ndarray]:
    """Each as [cell, treatment × period]."""
    benefit, harm = np.moveaxis(sums["market"], (1, 2), (0, 1))
    physicians = cell.population.size * cell.replicates
    found = {name: benefit[..., place] / physicians for name, place in BANDED.items()}
    found["treated_share"] = treated_share(benefit)
    found["belief_mean"] = benefit[..., state.BELIEF_SUM] / physicians
    if cell.has_harm:
        has_one = np.array([[bool(treatment.harm)] for treatment in cell.treatments])
        found["harm_belief_mean"] = np.where(
            has_one, harm[..., state.BELIEF_SUM] / physicians, np.nan
        )
    found["treatment"], found["period"] = np.indices(benefit.shape[:3])[1:]
    return {name: values.reshape(len(benefit), -1) for name, values in found.items()}
