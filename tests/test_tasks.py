"""How work is cut up. That it changes no digit is tested in engine/test_same_numbers.py."""

import numpy as np
import pytest
from support import small

from adoption_sim.kernel.state import TILE
from adoption_sim.results.store import Store
from adoption_sim.run import tasks
from adoption_sim.run.runner import Runner


def runs_of_tasks(workers, changes):
    design = small(changes).design
    planned = tasks.plan(design, Runner(workers).task_size(design))
    return [len(task.replicate_of_run) for task in planned]


@pytest.mark.parametrize("workers", [2, 3, 8])
@pytest.mark.parametrize("replicates", [24, 240, 960])
def test_threads_get_equal_shares(workers, replicates):
    runs = runs_of_tasks(workers, {"population.size": 1000, "replicates": replicates})
    assert sum(runs) == replicates
    assert max(sum(runs[thread::workers]) for thread in range(workers)) <= 1.1 * sum(runs) / workers


def test_long_runs_of_a_few_physicians_fill_one_tile():
    runs = runs_of_tasks(2, {"population.size": 10, "periods": 10_000, "replicates": 1000})
    assert set(runs) == {TILE // 10}


@pytest.mark.parametrize("arms", [[1], [1, 2, 3], [0, 2], [3, 2], [[0, 1], [2, 3]], [0, 2, 1, 3]])
def test_a_store_reads_any_arms_and_does_not_copy_consecutive_ones(arms):
    store, arms = Store({"runs": np.full(4, 3)}), np.array(arms)
    values = np.arange(12.0).reshape(4, 3)
    store.write("runs", np.arange(4), range(3), {"x": values})
    read = store.read("runs", arms)["x"]
    assert read.tolist() == values[arms].tolist()
    assert np.shares_memory(read, store.columns["runs"]["x"]) == (np.diff(arms.ravel()) == 1).all()
