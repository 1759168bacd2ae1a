"""Refusing, before it starts, a job that has no room to run."""

import os
from collections.abc import Iterator

import numpy as np

from adoption_sim.engine.cohort import COLUMNS
from adoption_sim.engine.population import check_priors
from adoption_sim.errors import InputError
from adoption_sim.kernel import state
from adoption_sim.results.curves import Curves
from adoption_sim.run import tasks
from adoption_sim.run.runner import Runner
from adoption_sim.run.threads import SHARED_ABOVE, cores
from adoption_sim.scenario import Scenario
from adoption_sim.scenario.design import Design
from adoption_sim.settings import limits
from adoption_sim.settings.actions import Registry

COLUMNS_OF = {
    "runs": 32,
    "curves": 16,
    "treatments": 9,
    "groups": 16,
    "acceptability": 4,
    "physicians": 20,
}


def check(design: Design[Scenario], runner: Runner, physicians: bool = False) -> None:
    """What can only be refused once it is known how the design is to be run."""
    rows = design.extent._asdict() | ({} if physicians else {"physicians": 0})
    if rows["physicians"] > limits.ROWS:
        raise InputError(
            f"physicians.csv would have {rows['physicians']:,} rows, past the limit of "
            f"{limits.ROWS:,}. Use fewer replicates, or do without it."
        )
    tables = sum(8 * rows[name] * columns for name, columns in COLUMNS_OF.items())
    tables += 8 * rows["runs"] * max((len(b.draws.columns) for b in design.blocks), default=0)
    needs = []
    for cell in (block.first for block in design.blocks):
        cell.require_calendar()
        if runner.engine != "compiled" and cell.population.size > limits.MESA_PHYSICIANS:
            raise InputError(limits.TOO_MANY_AGENTS)
        needs.append(_bytes_needed(cell, runner))
    most = max(needs, key=lambda parts: sum(parts.values()))
    _check_memory(most | {"the tables of results. Use fewer cells, periods or replicates": tables})
    for _, error in impossible_priors(design):
        raise error


def impossible_priors(design: Design[Scenario]) -> Iterator[tuple[int, InputError]]:
    """The cells in which a prior that is stated by its SD turns out impossible, with why."""
    if not any(_states_prior_sd(block.first) for block in design.blocks):
        return
    for task in (task for task in tasks.plan(design, tasks.TASK_SIZE) if not task.actions):
        block = design.block_of(task.cells[0])
        for cell in task.cells:
            runs = design.runs(block, np.array([cell]), task.replicates)
            try:
                check_priors(runs, np.array(task.replicates))
            except InputError as error:
                yield cell, error


def _states_prior_sd(cell: Scenario) -> bool:
    file = cell.population.file
    stated = any(s.settings["prior_sd"] is not None for t in cell.treatments for s in t.strata)
    return stated or (file is not None and "prior_sd" in file.settings)


def _bytes_needed(cell: Scenario, runner: Runner) -> dict[str, int]:
    """Roughly, by what they are for and how to need fewer."""
    size, periods, workers = cell.population.size, cell.periods + 1, runner.workers or cores()
    held = min(size, tasks.TASK_SIZE) if cell.separable else size
    delays = sum(min(a.delay, periods) for a in cell.actions if isinstance(a, Registry))
    estimands = [part for each in cell.treatments for part in (each, each.harm) if part]
    waiting = sum(min(part.delay, periods) for part in estimands)
    physicians = held * (8 * (len(COLUMNS) + 12) * len(estimands) + 40 * delays + 16 * waiting)
    physicians += 768 * (tasks.workload(cell) - size)
    if runner.client is not None:
        physicians = 0
    elif tasks.workload(cell) <= SHARED_ABOVE:
        physicians *= workers
    records = (
        8
        * len(estimands)
        * periods
        * (
            state.SUMS * (1 + held // state.TILE if held < size else 1)
            + state.COUNTS * len(cell.group_names)
        )
    )
    percentiles = 8 * periods * int(Curves(cell, {}).ends[-1])
    return {
        "one replicate's physicians and their ties. Use fewer of either": physicians,
        "each group's counts in each period. Use fewer groups or periods": (2 * workers + 4)
        * records,
        # A checkpoint keeps a copy, and so does sorting.
        "percentiles over the replicates. Use fewer periods, replicates or physicians": 3
        * percentiles,
    }


def _check_memory(needs: dict[str, int]) -> None:
    total = sum(needs.values())
    try:
        np.empty(total, np.uint8)  # untouched, so this only asks
        fits = os.name != "posix" or total < os.sysconf("SC_PAGE_SIZE") * os.sysconf(
            "SC_PHYS_PAGES"
        )
    except MemoryError:
        fits = False
    if not fits:
        raise InputError(
            f"This run needs about {total / 1e9:,.0f} GB of memory, which is more than there is "
            f"here. Most of it is for {max(needs, key=needs.__getitem__)}."
        )
