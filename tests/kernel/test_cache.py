import shutil
import subprocess
import sys
from pathlib import Path

import adoption_sim

SCRIPT = """
from adoption_sim.kernel.ties import small_world as caller
import numpy as np
others = np.zeros((1, 50, 1), np.int32)
caller(others, np.zeros(1, np.uint64), 1.0)
print(others.sum(), sum(caller.stats.cache_hits.values()))
"""


def test_an_edit_to_a_callee_in_another_file_is_not_hidden_by_the_cache(tmp_path):
    copy = tmp_path / "adoption_sim"
    shutil.copytree(Path(adoption_sim.__file__).parent, copy, ignore=lambda *_: ["__pycache__"])

    def run():
        return subprocess.check_output(
            [sys.executable, "-c", SCRIPT], cwd=tmp_path, text=True
        ).split()

    (total, hits), again = run(), run()
    assert (hits, again) == ("0", [total, "1"])
    callee = copy / "kernel" / "random.py"
    callee.write_text(callee.read_text().replace("* bound)", "* bound / 2)"))
    assert run()[0] != total
