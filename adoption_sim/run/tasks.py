"""Cutting a design into tasks, and running one."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from itertools import product

import numpy as np

from adoption_sim.engine.batch import Batch
from adoption_sim.engine.task import TRACED, Task, TaskResult, result_of
from adoption_sim.kernel.state import TILE
from adoption_sim.run.pool import in_order
from adoption_sim.scenario import NO_POLICY, Scenario
from adoption_sim.scenario.design import Design, some_runs

# Physicians in memory at once on each thread; it changes no digit. With fewer, setting up takes a
# larger share of the time, and with more, the allocator stops reusing their memory.
TASK_SIZE = 51_200


def workload(cell: Scenario) -> int:
    """The cost of a replicate's period, in unconnected physicians."""
    network, size = cell.network, cell.population.size
    if network.kind in ("none", "complete", "practices"):
        return size
    return size + (len(network.file.source) if network.file else size * network.degree) // 32


def runs_at_once(cell: Scenario, task_size: int) -> int:
    """`task_size` is in physicians. Rivals, harms and long histories take up room too."""
    room, in_a_tile = max(task_size, TASK_SIZE), max(TILE // cell.population.size, 1)
    # Each estimand takes time to set up, so past a few of them tasks get no smaller.
    estimands = min(sum(2 if treatment.harm else 1 for treatment in cell.treatments), 3)
    history = (cell.periods + 1) * (1 + len(cell.group_names))
    # A part-filled tile takes almost as long as a full one, so it is worth more room to fill one.
    by_history = max(2 * room // history, min(in_a_tile, 8 * room // history))
    runs = min(min(task_size, room // estimands) // workload(cell), by_history)
    return max(runs - runs % in_a_tile if runs > in_a_tile else runs, 1)


def plan(
    design: Design[Scenario],
    task_size: int,
    physicians: bool = False,
    traced: int = -1,
    done: int = 0,
) -> Iterator[Task]:
    """Each cell's policies and replicates come in order. The first `done` runs are left out.

    `traced` is the cell whose first few physicians' beliefs are kept.
    """
    for block in design.blocks:
        at_once = runs_at_once(block.first, task_size)
        step = max(at_once // block.first.replicates, 1)
        # Only a task's first run can be traced.
        cuts = {*range(step, len(block.cells), step), *np.flatnonzero(block.cells == traced)} - {0}
        for cells in np.split(block.cells, sorted(cuts)):
            scenarios: dict[range, Scenario] = {}
            for policy, stretch in product(design.policies, block.stretches):
                for replicates in _cut(stretch, at_once if len(cells) == 1 else len(stretch)):
                    if done > 0:
                        done -= len(cells) * len(replicates)
                        continue
                    if stretch not in scenarios:
                        scenarios[stretch] = design.runs(block, cells, stretch)
                    scenario = scenarios[stretch]
                    if replicates != stretch and len(block.draws) > 1:
                        start = replicates.start - stretch.start
                        scenario = some_runs(scenario, slice(start, start + len(replicates)))
                    first = cells[0] == traced and policy == NO_POLICY and 0 in replicates
                    yield Task(
                        scenario,
                        policy,
                        cells,
                        replicates,
                        physicians,
                        TRACED if first else 0,
                        design.followed_until,
                    )


def _cut(replicates: range, about: int) -> list[range]:
    """Into equal parts, so that no task is a small remainder, or much over its size."""
    step = math.ceil(len(replicates) / max(math.ceil(len(replicates) / about - 0.2), 1))
    return [replicates[start : start + step] for start in range(0, len(replicates), step)]


def run_task(
    task: Task,
    task_size: int = TASK_SIZE,
    threads: tuple[Executor, int] | None = None,
    tick: Callable[[float], None] | None = None,
) -> TaskResult:
    """Run the task's runs. `threads` share the work of a single large one."""
    scenario, size, replicates = task.scenario, task.scenario.population.size, task.replicate_of_run
    parts = threads[1] if threads else 1
    parts *= -(-2 * size // (parts * task_size))  # of up to half a task, as many for each thread
    if parts == 1 or len(replicates) > 1 or not scenario.separable:
        batch = Batch(scenario, task.actions, replicates, traced=task.traced)
        batch.stepper.threads = threads
        batch.run(tick, task.followed_until)
        return result_of(batch, task)

    def run_slice(some: range) -> TaskResult:
        batch = Batch(scenario, task.actions, replicates, some, task.traced if 0 in some else 0)
        batch.run(
            tick and (lambda done: tick((some.start + done * len(some)) / size)),
            task.followed_until,
        )
        return result_of(batch, task)

    width = -(-size // (parts * TILE)) * TILE
    slices = (range(start, min(start + width, size)) for start in range(0, size, width))
    if threads is None:
        return _joined(map(run_slice, slices))
    executor, count = threads
    return _joined(in_order((executor.submit(run_slice, s) for s in slices), lambda: 2 * count))


def _added(*tiles: np.ndarray) -> np.ndarray:
    return np.add.reduce(np.concatenate(tiles), keepdims=True)


def _joined(slices: Iterator[TaskResult]) -> TaskResult:
    """Add up the slices tile by tile, exactly as the kernel would have for the whole."""
    whole = next(slices)
    for own in whole.treatments:
        own.totals, own.harm_totals = _added(own.totals), _added(own.harm_totals)
    physicians = [whole.physicians]
    for part in slices:
        for own, more in zip(whole.treatments, part.treatments, strict=True):
            own.totals = _added(own.totals, more.totals)
            own.harm_totals = _added(own.harm_totals, more.harm_totals)
            own.groups += more.groups
        whole.reasons += part.reasons
        whole.reached += part.reached
        whole.followed += part.followed
        physicians.append(part.physicians)
    whole.physicians = {name: np.hstack([p[name] for p in physicians]) for name in whole.physicians}
    return whole
