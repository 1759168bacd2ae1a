"""The unit of work that a thread or a cluster's worker takes, and what it hands back."""

from dataclasses import dataclass

import numpy as np

from adoption_sim.engine.batch import Batch
from adoption_sim.engine.truth import Truth
from adoption_sim.scenario import Action, Scenario
from adoption_sim.settings.sections import LEVERS

TRACED = 12  # physicians whose beliefs are kept period by period


@dataclass(frozen=True)
class Task:
    """Some replicates of some cells, under one policy. Runs go cell by cell."""

    scenario: Scenario  # with a column for each setting in which the runs differ
    policy: str
    cells: np.ndarray  # their places in the design
    replicates: range
    physicians: bool = False  # whether to keep each one's values
    traced: int = 0
    followed_until: int | None = None  # stop after this period, and fill in `followed`

    @property
    def actions(self) -> tuple[Action, ...]:
        return self.scenario.arms[self.policy]

    @property
    def replicate_of_run(self) -> np.ndarray:
        return np.tile(np.arange(self.replicates.start, self.replicates.stop), len(self.cells))


@dataclass
class TreatmentResult:
    """The kernel's records, with a row for each run; see kernel/state.py."""

    truth: Truth
    totals: np.ndarray
    groups: np.ndarray
    harm_totals: np.ndarray  # of the beliefs about its harm; empty if it has none


@dataclass
class TaskResult:
    treatments: list[TreatmentResult]
    practices: np.ndarray  # these are of the first treatment
    reasons: np.ndarray
    trace: np.ndarray
    physicians: dict[str, np.ndarray]
    reached: np.ndarray  # [run, the policy's action, group]: numbers of physicians
    followed: np.ndarray  # [run, (treated, patients)] of those reached, in the last period

    @property
    def first(self) -> TreatmentResult:
        return self.treatments[0]


def result_of(batch: Batch, task: Task) -> TaskResult:
    records = batch.cohort.state.records
    runs, group, groups = len(batch.keys), batch.physicians.group, records.groups.shape[2]
    reached, followed = np.zeros((runs, len(task.actions), groups)), np.zeros((runs, 2))
    for scheduled in (s for s in batch.schedule if s.place is not None):
        them, cohort = batch.reached[scheduled.stream], batch.treatment_of(scheduled.action)
        if task.followed_until:
            followed = np.column_stack(
                [(them * n).sum(axis=1) for n in (cohort.treated, cohort.patients)]
            )
        elif group is not None:
            cells = (np.arange(runs)[:, None] * groups + group)[them]
            reached[:, scheduled.place] = np.bincount(cells, minlength=runs * groups).reshape(
                runs, -1
            )
    treatments = []
    for number, (truth, cohort) in enumerate(zip(batch.truths, batch.cohorts, strict=True)):
        own, harm = cohort.state.records, batch.harms.get(number)
        of_harm = harm.state.records.totals if harm else own.totals[:, :0]
        treatments.append(TreatmentResult(truth, own.totals, own.groups, of_harm))
    return TaskResult(
        treatments, records.practices, batch.stepper.count_reasons(), records.trace,
        _physicians(batch) if task.physicians else {}, reached, followed,
    )  # fmt: skip


def _physicians(batch: Batch) -> dict[str, np.ndarray]:
    cohort = batch.cohort
    kept = ("prior_mean", "prior_strength", "belief_mean", "using", "tried", *LEVERS)
    found = {name: getattr(cohort, name).copy() for name in kept}
    found["belief_strength"] = cohort.prior_strength + cohort.count
    found["adopted_at"] = np.where(np.isinf(cohort.adopted_at), np.nan, cohort.adopted_at)
    if batch.physicians.group is not None:
        found["group"] = batch.physicians.group
    if batch.scenario.rivals:
        found["treatment"] = cohort.choice.copy()
    if 0 in batch.harms:
        found["harm_belief_mean"] = batch.harms[0].belief_mean.copy()
    return found
