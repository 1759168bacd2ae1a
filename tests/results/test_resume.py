import json
import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time
import tracemalloc
from contextlib import closing, contextmanager, suppress

import pytest
from support import assert_same, small

from adoption_sim import InputError, Physician, Result, Scenario, simulate
from adoption_sim.run import checkpoint, tasks

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")
LONG = """
replicates = 3000
[population]
size = 300
[treatment]
effect = { mean = 0.6, sd = 0.05 }
[[policies]]
name = "trial"
actions = [{ kind = "trial", at = 3, patients = 100 }]
"""


# The command line, saving twenty times as often, so that a short run has saves to go on from.
OFTEN = "import adoption_sim.cli as c, adoption_sim.run.checkpoint as k; k.EVERY = 0.05; c.main()"


def command(path, out):
    options = ["--out", str(out), "--workers", "1", "--no-figures"]
    return [sys.executable, "-c", OFTEN, "run", str(path), *options]


class Stop(Exception):
    pass


def stopping_at(runs):
    def progress(done, total):
        if done >= runs:
            raise Stop

    return progress


@pytest.mark.parametrize("stop", [12, 13, 24])
def test_a_save_may_fall_between_any_two_tasks(tmp_path, monkeypatch, stop):
    policies = [{"name": n, "actions": [{"kind": "trial", "patients": 50}]} for n in "pq"]
    scenario = small({"replicates": 12}, policies=policies, rivals=[{"name": "B"}])
    expected, adding = simulate(scenario), checkpoint.Checkpoint.adding

    @contextmanager
    def adding_and_saving(kept):
        with adding(kept):
            yield
        kept.save()

    monkeypatch.setattr(tasks, "TASK_SIZE", 160)
    monkeypatch.setattr(checkpoint.Checkpoint, "adding", adding_and_saving)
    with pytest.raises(Stop):
        simulate(scenario, out=tmp_path, progress=stopping_at(stop))
    assert_same(expected, simulate(scenario, out=tmp_path, figures=False))


def test_a_save_that_fails_in_any_way_stops_the_run(tmp_path, monkeypatch):
    failed = threading.Event()

    def fail_once(kept):
        if not failed.is_set():
            failed.set()
            raise MemoryError

    monkeypatch.setattr(checkpoint, "EVERY", 0.001)
    monkeypatch.setattr(checkpoint.Checkpoint, "save", fail_once)
    with pytest.raises(MemoryError):
        simulate(small(), out=tmp_path, progress=lambda done, _: done and failed.wait(30))


@pytest.mark.parametrize("stops", [[1], [25], [50], [49, 51, 99], [100]])
def test_a_run_goes_on_from_any_point_to_the_same_numbers(tmp_path, monkeypatch, stops):
    scenario = small(
        {"replicates": 25, "population.groups": [{"name": "a", "share": 0.5}]},
        network={"kind": "practices", "degree": 3},
        policies=[{"name": "p", "actions": [{"kind": "trial", "patients": 50}]}],
        economics={"value_per_success": 5},
        sweep={"population.size": [8, 30]},
        ensemble={"treatment.effect": [0.5, 0.6, 0.8]},
    )
    expected = simulate(scenario, physicians=True)
    monkeypatch.setattr(tasks, "TASK_SIZE", 50)
    for runs in stops:
        with pytest.raises(Stop):
            simulate(scenario, physicians=True, out=tmp_path, progress=stopping_at(runs))
    with pytest.raises(InputError, match="not finished"):
        Result.load(tmp_path)
    heard = []
    result = simulate(
        scenario,
        physicians=True,
        out=tmp_path,
        figures=False,
        progress=lambda done, _: heard.append(done),
    )
    assert heard[0] >= stops[-1]
    assert_same(result, expected)


def test_work_is_not_resumed_where_a_users_code_may_have_changed(tmp_path):
    with pytest.raises(Stop):
        simulate(small(), agent=Physician, out=tmp_path, progress=stopping_at(2))
    heard = []
    simulate(
        small(),
        agent=Physician,
        out=tmp_path,
        figures=False,
        progress=lambda done, _: heard.append(done),
    )
    assert heard[0] == 0


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    path = tmp_path_factory.mktemp("long") / "long.toml"
    path.write_text(LONG)
    return path, simulate(Scenario.load(path))


def under_way(path, out):
    """A run that has saved some work."""
    process = subprocess.Popen(
        command(path, out),
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while process.poll() is None:
        time.sleep(0.05)
        address = f"file:{out / 'checkpoint.sqlite'}?mode=ro"
        with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as database:
            if database.execute("SELECT count(*) FROM pieces").fetchone()[0]:
                return process
    raise AssertionError(process.stderr.read())


def finishes_from_saved_work(long, out):
    heard = []
    simulate(long[1].scenario, out=out, figures=False, progress=lambda done, _: heard.append(done))
    assert heard[0] > 0
    assert_same(Result.load(out), long[1])
    assert {p.name for p in out.iterdir()} - {".lock", "record.json"} == set(
        json.loads((out / "record.json").read_text())["files"]
    )


@posix
def test_ctrl_c_keeps_the_work_and_leaves_no_half_written_file(long, tmp_path):
    process = under_way(long[0], tmp_path)
    process.send_signal(signal.SIGINT)
    message = process.communicate()[1]
    assert (process.returncode, "Traceback" in message, "same command" in message) == (
        130,
        False,
        True,
    )
    assert {p.name for p in tmp_path.iterdir()} <= {".lock", "record.json", "checkpoint.sqlite"}
    finishes_from_saved_work(long, tmp_path)


@posix
def test_a_second_run_is_kept_out_until_the_first_is_killed(long, tmp_path):
    process = under_way(long[0], tmp_path)
    process.send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(InputError, match="another run"):
            simulate(small(), out=tmp_path, overwrite=True)
    finally:
        process.kill()
        process.communicate()
    finishes_from_saved_work(long, tmp_path)


@posix
@pytest.mark.parametrize("room", [600_000, 1_000_000])
def test_a_full_disk_gives_a_message_and_loses_nothing(long, tmp_path, room):
    import resource

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    stopped = subprocess.run(
        command(long[0], tmp_path), capture_output=True, text=True, preexec_fn=fill
    )
    assert (stopped.returncode, "Traceback" in stopped.stderr) == (1, False)
    assert "run it again" in stopped.stderr
    assert not list(tmp_path.glob("*.draft")) + list(tmp_path.glob("runs.csv"))
    finishes_from_saved_work(long, tmp_path)


def peak(changes):
    scenario = small(changes)
    simulate(small())
    tracemalloc.start()
    simulate(scenario, workers=1)
    found = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return found


def test_memory_grows_only_by_the_tables_rows():
    long = {"periods": 200, "population.size": 20}
    assert peak(long | {"replicates": 12_000}) - peak(long | {"replicates": 4000}) < 8000 * 400
    one = {"replicates": 1, "periods": 50}
    assert peak(one | {"population.size": 1_000_000}) < 1.1 * peak(
        one | {"population.size": 100_000}
    )
