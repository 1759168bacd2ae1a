"""Running tasks on Dask distributed. A task carries its data, so workers need no files."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from adoption_sim.engine.pool import in_order
from adoption_sim.engine.tasks import BLOCK, Outcome, Task, run_task
from adoption_sim.errors import InputError
from adoption_sim.kernel.jit import DIGEST
from adoption_sim.scenario import Scenario
from adoption_sim.version import __version__

CONNECT_SECONDS = 4
BLOCKS_A_TASK = 8  # a cluster's tasks are larger than a thread's, to outweigh their overhead


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """A client for an address, or the caller's own client, which is left open."""
    if not isinstance(scheduler, str):
        yield scheduler
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'A scheduler needs Dask. Install it with: pip install "adoption-sim[cluster]"'
        ) from None
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler} ({error}). "
            "Check that it is running, and that the address is like tcp://HOST:8786."
        ) from None
    with client:
        yield client


def on_cluster(tasks: Iterable[Task], client: Any, run: Any = None) -> Iterator[Outcome]:
    """Outcomes in the order of the tasks. Dask repeats the tasks of a worker that dies."""
    from distributed import KilledWorker

    def submitted() -> Iterator[Any]:
        scenario = sent = None
        for task in tasks:
            if task.scenario is not scenario:
                # A task rather than scattered data, so that it too outlives a worker.
                scenario, sent = task.scenario, client.submit(_same, task.scenario, pure=False)
            light = (task.policy, task.replicates, task.physicians, task.traced)
            yield client.submit(_run, sent, light, run, (__version__, DIGEST), pure=False)

    threads, asked = 0, -1.0

    def ahead() -> int:
        """Workers come and go, as when a queue starts their jobs one by one."""
        nonlocal threads, asked
        if time.monotonic() - asked > 1:
            threads, asked = sum(client.nthreads().values()), time.monotonic()
        return 3 * max(threads, 1)

    try:
        yield from in_order(submitted(), ahead)
    except KilledWorker as error:
        raise InputError(
            f"Workers kept dying on one task ({error.last_worker.address} was the last). "
            "Give them more memory, then run the same command again."
        ) from None


def _same(scenario: Scenario) -> Scenario:
    return scenario


def _run(scenario: Scenario, rest: tuple[Any, ...], run: Any, release: Any) -> Outcome:
    if release != (__version__, DIGEST):
        raise InputError(
            f"A worker has a different build of adoption-sim ({__version__}; here, {release[0]}). "
            "Install the same one everywhere."
        )
    task = Task(scenario, *rest)
    return run(task) if run else run_task(task, BLOCK * BLOCKS_A_TASK)
