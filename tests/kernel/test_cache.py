import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import adoption_sim

SCRIPT = """
from adoption_sim.kernel.numerics.graphs import small_world as caller
import numpy as np
others = np.zeros((1, 50, 1), np.int32)
caller(others, np.zeros(1, np.uint64), np.ones(1))
print(others.sum(), sum(caller.stats.cache_hits.values()))
"""


@pytest.fixture
def copy(tmp_path):
    package = Path(adoption_sim.__file__).parent
    return shutil.copytree(package, tmp_path / "adoption_sim", ignore=lambda *_: ["__pycache__"])


def run(copy, **variables):
    command = [sys.executable, "-c", SCRIPT]
    env = os.environ | variables
    return subprocess.check_output(command, cwd=copy.parent, env=env, text=True).split()


def test_an_edit_to_a_callee_in_another_file_is_not_hidden_by_the_cache(copy):
    (total, hits), again = run(copy), run(copy)
    assert (hits, again) == ("0", [total, "1"])
    callee = copy / "kernel" / "numerics" / "random.py"
    callee.write_text(callee.read_text().replace("* bound)", "* bound / 2)"))
    assert run(copy)[0] != total


def test_with_nowhere_to_keep_a_cache_the_kernel_runs_uncached(copy):
    # Permissions do not stop root, but nobody can make a folder where a file is.
    blocked = copy / "kernel" / "numerics" / "__pycache__"
    blocked.touch()
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    uncached = run(copy, **nowhere)
    blocked.unlink()
    assert uncached == run(copy)


def test_what_is_compiled_ahead_serves_another_process(tmp_path):
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-m", "adoption_sim.kernel.ahead"], env=env, check=True)
    script = (
        "from adoption_sim.kernel import ahead, loop\n"
        "print(*{loop._entry(function).cache_hits for function in ahead.USUAL})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], env=env).split() == [b"1"]
