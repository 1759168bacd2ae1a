"""Running tasks on this machine. The kernel releases the GIL, so threads use every core."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from itertools import groupby

import numpy as np

from adoption_sim.engine.task import Task, TaskResult
from adoption_sim.run.pool import in_order
from adoption_sim.run.tasks import run_task, workload

SHARED_ABOVE = 500_000  # physicians: threads then share one replicate, to hold only one in memory


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_threads(
    tasks: Iterable[Task],
    workers: int,
    task_size: int,
    runs: int,
    progress: Callable[[float], None],
) -> Iterator[TaskResult]:
    """Results in the order of the tasks. `progress` hears how far a large replicate has got."""
    # glibc keeps freed memory up to twice the largest block that it has had back. After this one,
    # a task takes over the last one's pages, and does not wait for the system to supply new ones.
    np.empty(30 * 2**20, np.uint8)
    stopping = threading.Event()

    def heed(_: float) -> None:
        if stopping.is_set():
            raise CancelledError

    def report(done: float) -> None:
        heed(done)
        progress(done)

    def is_shared(task: Task) -> bool:
        size, alone = workload(task.scenario), len(task.cells) == len(task.replicates) == 1
        worth_it = task.scenario.separable or size > SHARED_ABOVE or runs < workers
        return alone and 3 * size > task_size and worth_it

    with ThreadPoolExecutor(workers) as executor:
        try:
            for shared, some in groupby(tasks, is_shared):
                if shared or workers == 1 or runs == 1:
                    threads = (executor, workers) if shared and workers > 1 else None
                    yield from (run_task(task, task_size, threads, report) for task in some)
                else:
                    futures = (
                        executor.submit(run_task, task, task_size, None, heed) for task in some
                    )
                    yield from in_order(futures, lambda: 2 * workers)
        finally:
            stopping.set()
