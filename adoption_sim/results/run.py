"""Run every cell, policy and replicate of a scenario, and gather the tables."""

import warnings
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from itertools import tee
from typing import Any

from adoption_sim.engine import cluster, tasks
from adoption_sim.engine.population import check_priors
from adoption_sim.engine.tasks import Outcome, Task
from adoption_sim.engine.threads import cores, on_threads
from adoption_sim.errors import InputError, ScenarioWarning
from adoption_sim.results.checkpoint import Checkpoint
from adoption_sim.results.collector import Collector
from adoption_sim.results.notes import cautions, flat_curves, no_effects
from adoption_sim.results.tables import Tables, frame
from adoption_sim.scenario import Scenario, limits


def run(
    scenario: Scenario,
    workers: int | None = None,
    *,
    physicians: bool = False,
    progress: Callable[[float, int], None] | None = None,
    client: Any = None,
    checkpoint: Checkpoint | None = None,
    through: Callable[[Task], Outcome] | None = None,
) -> Tables:
    """`through` runs each single replicate in place of the compiled engine, one at a time."""
    notes = cautions(scenario)
    for note in notes:
        warnings.warn(note, ScenarioWarning, stacklevel=3)
    collector, total = Collector(scenario, physicians), scenario.extent.runs
    if checkpoint:
        checkpoint.restore(collector, scenario)

    def report(part: float = 0) -> None:
        if progress:
            progress(collector.runs_done + part, total)

    workers, block = workers or cores(), tasks.BLOCK
    if through:
        block = 1
    elif client is not None:
        block *= cluster.BLOCKS_A_TASK
    else:  # a small job is still cut into a task for each thread
        block = min(block, max(-(-scenario.extent.physicians // workers), block // 8))
    planned, to_run = tee(tasks.plan(scenario, block, physicians, collector.runs_done))
    work = (task for _, task in to_run)
    with ExitStack() as stack:
        outcomes: Any
        if client is not None:
            outcomes = cluster.on_cluster(work, client, through)
        elif through:
            outcomes = (through(task) for task in work)
        else:
            outcomes = on_threads(work, workers, tasks.BLOCK, total, report)
        report()
        stack.enter_context(closing(outcomes))
        if checkpoint:
            stack.enter_context(checkpoint.following(collector))
        for (cell, task), outcome in zip(planned, outcomes, strict=True):
            collector.add(cell, task, outcome)
            report()
    source = partial(frame, scenario, collector.sheets)
    notes += [*flat_curves(collector.sheets), *no_effects(scenario, collector.sheets)]
    return Tables(scenario, source, tuple(notes))


def check(scenario: Scenario, workers: int | None = None, physicians: bool = False) -> None:
    """What can only be refused once it is known how the scenario is to be run."""
    if not isinstance(scenario, Scenario):
        raise TypeError(f"Expected a Scenario, not {scenario!r}. Read a file with Scenario.load.")
    if workers is not None and not 1 <= workers <= limits.WORKERS:
        raise InputError(f"workers: must be from 1 to {limits.WORKERS:,}, not {workers}.")
    if physicians and scenario.extent.physicians > limits.ROWS:
        raise InputError(
            f"physicians.csv would have {scenario.extent.physicians:,} rows, past the limit of "
            f"{limits.ROWS:,}. Use fewer replicates, or do without it."
        )
    for cell in scenario.cells():
        check_priors(cell.scenario)
