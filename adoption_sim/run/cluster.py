"""Running tasks on Dask distributed. A task carries its data, so workers need no files."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from adoption_sim.engine.task import Task, TaskResult
from adoption_sim.engine.versions import DIGITS_DEPEND_ON, versions
from adoption_sim.errors import InputError
from adoption_sim.run.pool import in_order
from adoption_sim.run.tasks import TASK_SIZE, run_task
from adoption_sim.scenario import Scenario

CONNECT_SECONDS = 4
ANSWER_SECONDS = 30  # for a scheduler that is connected, but busy
REMINDER_SECONDS = 300
LARGER = 3  # a cluster's tasks are this many times a thread's, to outweigh their overhead


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """A client for an address, or the caller's own client, which is left open."""
    if not isinstance(scheduler, str):
        yield scheduler
        return
    try:
        from distributed import Client
        from distributed.utils import silence_logging_cmgr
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
    try:
        yield client
    finally:
        # A client that is closed while it looks for a lost scheduler logs a traceback.
        with silence_logging_cmgr(logging.CRITICAL):
            client.close()


def on_cluster(tasks: Iterable[Task], client: Any, run: Any = None) -> Iterator[TaskResult]:
    """Results in the order of the tasks. Dask repeats the tasks of a worker that dies."""
    from distributed import KilledWorker
    from distributed.comm import CommClosedError

    def submitted() -> Iterator[Any]:
        scenario = sent = None
        for task in tasks:
            if task.scenario is not scenario:
                # A task rather than scattered data, so that it too outlives a worker.
                scenario, sent = task.scenario, client.submit(_same, task.scenario, pure=False)
            light = {name: value for name, value in vars(task).items() if name != "scenario"}
            yield client.submit(_run, sent, light, run, _build(), pure=False)

    try:
        with _watching(client) as threads:
            yield from in_order(submitted(), lambda: 3 * max(threads(), 1))
    except KilledWorker as error:
        raise InputError(
            f"Workers kept dying on one task ({error.last_worker.address} was the last). "
            "Give them more memory, then run the same command again."
        ) from None
    except Exception as error:
        # Dask reports a lost scheduler in many ways, depending on what the client was doing.
        if client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
            raise
        raise ConnectionError("The Dask scheduler has stopped, or cannot be reached") from None


@contextmanager
def _watching(client: Any) -> Iterator[Callable[[], int]]:
    """Yields a function that gives the workers' threads, and says so while there are none.

    Workers come and go, as when a queue starts their jobs one by one, so none is not an error.
    """
    threads, finished = sum(client.nthreads().values()), threading.Event()

    def watch() -> None:
        nonlocal threads
        remind_at = 0.0
        while not finished.is_set():
            try:
                threads = sum(client.nthreads(callback_timeout=ANSWER_SECONDS).values())
                trouble = "has no workers. Waiting for one to join"
            except (OSError, RuntimeError, CancelledError):
                threads, trouble = 0, "does not answer. Waiting for it"
            if threads:
                remind_at = 0.0
            elif time.monotonic() >= remind_at and not finished.is_set():
                logging.getLogger(__name__).warning(f"The Dask scheduler {trouble}; Ctrl-C stops.")
                remind_at = time.monotonic() + REMINDER_SECONDS
            finished.wait(1)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield lambda: threads
    finally:
        finished.set()


def _build() -> tuple[str, ...]:
    return tuple(versions()[name] for name in DIGITS_DEPEND_ON)


def _same(scenario: Scenario) -> Scenario:
    return scenario


def _run(scenario: Scenario, rest: dict[str, Any], run: Any, build: tuple[str, ...]) -> TaskResult:
    for name, own, wanted in zip(DIGITS_DEPEND_ON, _build(), build, strict=False):
        if own != wanted:
            raise InputError(
                f"A worker has {name} {own}, and this machine has {wanted}, so their numbers "
                "could differ. Install the same versions everywhere."
            )
    task = Task(scenario, **rest)
    return run(task) if run else run_task(task, TASK_SIZE * LARGER)
