"""The unit of work that a thread or a cluster's worker takes, and what it hands back."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import islice

import numpy as np

from adoption_sim.engine import timeline
from adoption_sim.engine.batch import Batch
from adoption_sim.engine.pool import in_order
from adoption_sim.kernel import layout
from adoption_sim.kernel.tally import tally_reasons
from adoption_sim.scenario import NO_POLICY, Action, Scenario

BLOCK = 16_384  # physicians in memory at once on each thread; it changes no digit
TRACED = 12  # physicians whose beliefs are kept period by period


@dataclass(frozen=True)
class Task:
    scenario: Scenario  # one cell, and one member of its ensemble
    policy: str
    replicates: range
    physicians: bool = False
    traced: int = 0

    @property
    def actions(self) -> tuple[Action, ...]:
        return self.scenario.arms[self.policy]


@dataclass
class Outcome:
    """Every array has a row for each replicate."""

    truth: timeline.Truth
    totals: np.ndarray  # [replicate, period, tally]
    groups: np.ndarray
    practices: np.ndarray
    reasons: np.ndarray  # how many have not adopted, for each of REASONS
    physicians: dict[str, np.ndarray]
    trace: np.ndarray


REASONS = ("never_tried", "too_little_evidence", "evidence_against")


def workload(cell: Scenario) -> int:
    """The cost of a replicate's period, in unconnected physicians."""
    network, size = cell.network, cell.population.size
    if network.kind in ("none", "complete", "practices"):
        return size
    return size + (len(network.file.source) if network.file else size * network.degree) // 32


def plan(
    scenario: Scenario, block: int, physicians: bool, done: int = 0
) -> Iterator[tuple[Scenario, Task]]:
    """Each cell's tasks, in the order of the tables, leaving out the first `done` runs."""
    middle = (scenario.extent.arms // (len(scenario.policies) + 1) - 1) // 2
    for place, (_, cell) in enumerate(scenario.cells()):
        if done >= cell.extent.runs:
            done -= cell.extent.runs
            continue
        # Long histories count against the block too, or tiny populations would fill the memory.
        history = (cell.periods + 1) * (1 + len(cell.group_names))
        at_once = max(min(block // workload(cell), 16 * block // history), 1)
        members = cell.members()
        for policy in cell.arms:
            for replicates, member in members:
                replicates, done = replicates[done:], max(done - len(replicates), 0)
                for start in islice(replicates, 0, None, at_once):
                    traced = TRACED * (place == middle and policy == NO_POLICY and start == 0)
                    some = range(start, min(start + at_once, replicates.stop))
                    yield cell, Task(member, policy, some, physicians, traced)


def run_task(
    task: Task,
    block: int = BLOCK,
    threads: tuple[Executor, int] | None = None,
    tick: Callable[[float], None] | None = None,
) -> Outcome:
    """Run the task's replicates. `threads` share the work of a single large one."""
    scenario, size = task.scenario, task.scenario.population.size
    if size <= block or not scenario.separable:
        batch = Batch(scenario, task.actions, task.replicates, traced=task.traced)
        batch.cohort.threads = threads
        batch.run(tick)
        return outcome_of(batch, task)

    def run_slice(seats: range) -> Outcome:
        batch = Batch(scenario, task.actions, task.replicates, seats, task.traced * (0 in seats))
        batch.run(tick and (lambda done: tick((seats.start + done * len(seats)) / size)))
        return outcome_of(batch, task)

    width = max(block // layout.TILE, 1) * layout.TILE
    slices = (range(start, min(start + width, size)) for start in range(0, size, width))
    if threads is None:
        return _joined(map(run_slice, slices))
    executor, count = threads
    return _joined(
        in_order((executor.submit(run_slice, seats) for seats in slices), lambda: 2 * count)
    )


def _joined(slices: Iterator[Outcome]) -> Outcome:
    """Add up the slices tile by tile, exactly as the kernel would have for the whole."""
    whole = next(slices)
    whole.totals = np.add.reduce(whole.totals, keepdims=True)
    physicians = [whole.physicians]
    for part in slices:
        whole.totals = np.add.reduce(np.concatenate([whole.totals, part.totals]), keepdims=True)
        whole.groups += part.groups
        whole.reasons += part.reasons
        physicians.append(part.physicians)
    whole.physicians = {name: np.hstack([p[name] for p in physicians]) for name in whole.physicians}
    return whole


def outcome_of(batch: Batch, task: Task) -> Outcome:
    cohort, records = batch.cohort, batch.cohort.records
    reasons = np.empty((cohort.shape[0], len(REASONS)), np.int64)
    tally_reasons(cohort.x, cohort.rules, reasons)
    physicians = {}
    if task.physicians:
        physicians = {
            "prior_mean": cohort.prior_mean,
            "prior_strength": cohort.prior_strength,
            "belief_mean": cohort.belief_mean,
            "belief_strength": cohort.prior_strength + cohort.count,
            "adopted_at": np.where(np.isinf(cohort.adopted_at), np.nan, cohort.adopted_at),
            "using": cohort.using,
            "tried": cohort.tried,
            **{lever: getattr(cohort, lever) for lever in batch.baseline},
        }
        if batch.physicians.group is not None:
            physicians["group"] = batch.physicians.group
    return Outcome(
        batch.truth,
        records.totals,
        records.groups,
        records.practices,
        reasons,
        {name: values.copy() for name, values in physicians.items()},
        records.trace,
    )
