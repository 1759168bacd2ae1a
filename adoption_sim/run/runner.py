"""The one runner: it evaluates a design, for a sweep, an ensemble or any study."""

import hashlib
import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, nullcontext
from dataclasses import dataclass, field
from itertools import tee
from pathlib import Path
from typing import Any, Protocol, Self

from adoption_sim.engine.doses import Doses
from adoption_sim.engine.task import Task, TaskResult
from adoption_sim.errors import InputError, suggest
from adoption_sim.results.means import Followed
from adoption_sim.results.store import Store
from adoption_sim.run import cluster, tasks
from adoption_sim.run.checkpoint import Checkpoint
from adoption_sim.run.threads import cores, on_threads
from adoption_sim.scenario import Scenario
from adoption_sim.scenario.design import Design
from adoption_sim.settings import limits

ENGINES = ("compiled", "mesa")
Progress = Callable[[float, int], None]


class Gatherer(Protocol):
    """Keeps what it wants of a design's runs in its store, such as a `Collector`."""

    design: Design[Scenario]
    store: Store
    traced: int

    def add(self, task: Task, result: TaskResult) -> None: ...


@dataclass
class Runner:
    """How runs are done: see `simulate`. Enter it, to connect to a scheduler's address."""

    workers: int | None = None
    client: Any = None
    engine: str = "compiled"
    agent: Any = None
    model: Any = None
    progress: Progress | None = None
    checkpoint: Path | None = None
    expected: int = 0  # runs in all, if more are to come than those of the design in hand
    _stage: int = 0
    _done: int = 0
    _doses: Doses | None = None
    _stack: ExitStack = field(default_factory=ExitStack)

    def __post_init__(self) -> None:
        if self.workers is not None and not 1 <= self.workers <= limits.WORKERS:
            raise InputError(f"workers: must be from 1 to {limits.WORKERS:,}, not {self.workers}.")
        if self.engine not in ENGINES:
            raise InputError(
                f"engine: {self.engine!r} is not known. {suggest(self.engine, ENGINES)}"
            )
        if own := [getattr(c, "__qualname__", "custom") for c in (self.agent, self.model) if c]:
            self.engine = " with ".join(["mesa", *own])

    def __enter__(self) -> Self:
        self.client = self._stack.enter_context(cluster.connected(self.client))
        return self

    def __exit__(self, *_: Any) -> None:
        self._stack.close()

    def can_resume(self, scenario: Scenario) -> bool:
        """A user's own code can change between calls without the scenario showing it."""
        return not self.agent and not self.model and scenario.built_in

    def task_size(self, design: Design[Scenario]) -> int:
        if self.engine != "compiled":
            return 1
        if self.client is not None:
            return tasks.TASK_SIZE * cluster.LARGER
        # Each thread gets as many tasks as the others, even of a small job.
        share = max(design.extent.physicians / (self.workers or cores()), tasks.TASK_SIZE / 25)
        return math.ceil(share / math.ceil(share / tasks.TASK_SIZE))

    def gather(self, gatherer: Gatherer, in_turn: bool = True) -> Store:
        """Give it the result of every task of its design, in order.

        Kept work is filed by its turn. A search that is resumed with other rounding, as on another
        machine, may take another path, so it is not `in_turn` and is filed by what was asked.
        """
        gatherer.design = design = self._dosed(gatherer.design)
        store, kept = gatherer.store, None
        task_size, total = self.task_size(design), self._done + design.extent.runs
        if self.checkpoint:
            stage = self._stage if in_turn else _digest(design)
            kept = Checkpoint(self.checkpoint, stage, store, task_size)
            task_size = kept.task_size

        def report(part: float = 0) -> None:
            if self.progress:
                self.progress(self._done + store.runs_done + part, max(total, self.expected))

        physicians = "physicians" in store.columns
        planned, to_run = tee(
            tasks.plan(design, task_size, physicians, gatherer.traced, store.runs_done)
        )
        report()
        with (
            closing(self._results(to_run, design.extent.runs, report)) as results,
            kept.following() if kept else nullcontext(),
        ):
            for task, result in zip(planned, results, strict=True):
                with kept.adding() if kept else nullcontext():
                    gatherer.add(task, result)
                    store.runs_done += len(result.reasons)
                report()
        self._stage, self._done, store.unsaved = self._stage + in_turn, total, None
        return store

    def _dosed(self, design: Design[Scenario]) -> Design[Scenario]:
        """A study's later designs build on the doses that were tried for its earlier ones."""
        if design.doses or not any(block.first.uplifts for block in design.blocks):
            return design
        if self._doses is None or self._doses.scenario is not design.scenario:
            self._doses = Doses(design.scenario)
        self.expected = max(self.expected, self._done + design.extent.runs)
        return self._doses.solved(design, self._follow)

    def _follow(self, design: Design[Scenario]) -> Any:
        self.expected += design.extent.runs
        self.gather(followed := Followed(design), in_turn=False)
        return followed.shares

    def _results(self, work: Iterator[Task], runs: int, report: Callable[[float], None]) -> Any:
        by_agents = None
        if self.engine != "compiled":
            from adoption_sim.model import through_mesa  # Mesa is slow to import

            by_agents = through_mesa(self.agent, self.model)
        if self.client is not None:
            return cluster.on_cluster(work, self.client, by_agents)
        if by_agents:
            return (by_agents(task) for task in work)
        return on_threads(work, self.workers or cores(), tasks.TASK_SIZE, runs, report)


def _digest(design: Design[Scenario]) -> int:
    rows = {key: [*map(str, values)] for key, values in design.table.columns.items()}
    asked = repr((design.scenario.fingerprint, rows, design.policies)).encode()
    return int.from_bytes(hashlib.sha256(asked).digest()[:7])
