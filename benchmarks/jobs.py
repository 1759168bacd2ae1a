"""Whole jobs in fresh processes: wall time with start-up, and peak memory. Needs Linux or macOS.

python -m benchmarks.jobs [WORD ...]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from adoption_sim.cli.init import EXAMPLES
from benchmarks.workloads import ADVICE, EVERY_PATIENT, NETWORK, RIVALS, SIX_POLICIES, scenario

SCENARIOS: dict[str, dict[str, Any]] = {
    "ten-million": EVERY_PATIENT | {"population.size": 10_000_000},
    "million-tied": NETWORK | {"population.size": 1_000_000},
    "million-rivals": {
        "replicates": 1,
        "treatment.delay": 6,
        "rivals": RIVALS[:3],
        "population.size": 1_000_000,
        "network.kind": "small_world",
    },
    "six-policies": SIX_POLICIES,
    "advice": ADVICE,
    "500-cells": {"sweep": {"seed": range(20), "population.prior_strength": range(2, 52, 2)}},
    "100000-cells": {
        "replicates": 1,
        "sweep": {"seed": range(1000), "population.prior_strength": range(1, 101)},
    },
    "million-replicates": {"replicates": 1_000_000, "population.size": 10},
    "small": {"replicates": 1},
    "eight": {
        "replicates": 1,
        "ranges": {
            key: {"low": low, "high": high}
            for key, (low, high) in {
                "treatment.effect": (0.6, 0.75),
                "treatment.adherence": (0.7, 1),
                "population.prior_mean": (0.25, 0.55),
                "population.heterogeneity": (0, 0.2),
                "population.prior_strength": (2, 100),
                "population.patients": (2, 20),
                "population.trial_share": (0.05, 0.3),
                "decision.confidence": (0.6, 0.95),
            }.items()
        },
    },
}
JOBS = {
    "`--help`": "--help",
    "`init`": "init",
    "`update`": "update --alpha 1 --beta 20 --successes 70 --patients 100",
    "`run`: one replicate": "run small.toml",
    "`run`: the bundled sweep": "run",
    "`run`: one replicate, first ever (compiles)": "run small.toml --out first",
    "`run`: 10 million physicians × 100 periods": "run ten-million.toml",
    "`run`: a million physicians × 10 colleagues × 100 periods": "run million-tied.toml",
    "`run`: the same physicians × 4 treatments × 60 periods, 6 of delay": "run million-rivals.toml",
    "`run`: 6 policies × 1,000 replicates × 1,000 physicians, networked": "run six-policies.toml",
    "`run`: 6 policies × 1,000 draws of ten settings, with 300 doses to solve": "run advice.toml",
    "`run`: 100,000 runs, as 500 cells": "run 500-cells.toml",
    "`run`: 100,000 runs, as 100,000 cells": "run 100000-cells.toml",
    "`run`: a million replicates of 10 physicians": "run million-replicates.toml",
    "`elicit`: 94 clinicians": "elicit 94.csv --outcome binary --out few.csv",
    "`elicit`: 10,000 clinicians, Beta": "elicit 10000.csv --outcome binary --out beta.csv",
    "`elicit`: 10,000 clinicians, Normal": "elicit 10000.csv --outcome continuous --out normal.csv",
    "`trial-size`: 1,000 physicians": "trial-size small.toml",
    "`trial-size`: 10,000 Beta priors": (
        "trial-size priors.csv --outcome binary --estimate 0.7 --threshold 0.6"
    ),
    "`calibrate`: 100 months, and 24 ahead": "calibrate --observed regions.csv --horizon 24",
    "`calibrate`: the same, by 192 regions": (
        "calibrate --observed regions.csv --horizon 24 --by region --out regions"
    ),
    "`calibrate`: the bundled example": (
        "calibrate calibration.toml --observed calibration-observed.csv --out fit"
    ),
    "`optimise`: the bundled example, five settings": "optimise optimise.toml --policy Outreach",
    "`sensitivity`: 10,240 runs of 1,000 physicians": (
        "sensitivity sensitivity.toml --samples 256 --set replicates=5 --out indices"
    ),
    "`sensitivity`: the same, as 10,240 combinations": (
        "sensitivity eight.toml --samples 1024 --out eight"
    ),
}


def prepare(folder: Path) -> None:
    for name, settings in SCENARIOS.items():
        scenario(settings).save(folder / f"{name}.toml")
    for example in (p for word in ("calib", "optim", "sensi") for p in EXAMPLES.glob(f"{word}*")):
        (folder / example.name).write_bytes(example.read_bytes())
    rng = np.random.default_rng(1)
    for count in (94, 10_000):  # synthetic clinicians
        middle, gaps = rng.uniform(0.25, 0.75, (count, 1)), rng.uniform(0.03, 0.1, (count, 4))
        below, above = middle - gaps[:, :2].cumsum(1)[:, ::-1], middle + gaps[:, 2:].cumsum(1)
        table = pd.DataFrame(
            np.hstack([below, middle, above]), columns=["min", "q25", "median", "q75", "max"]
        )
        table.round(3).to_csv(folder / f"{count}.csv", index_label="id")
    priors = {"prior_mean": middle[:, 0], "prior_strength": rng.uniform(5, 100, len(middle))}
    pd.DataFrame(priors).to_csv(folder / "priors.csv", index_label="id")
    # Synthetic prescribing, in which each region has its own date and pace.
    months, shape = pd.date_range("2012-01", periods=100, freq="MS"), (192, 1)
    shares = 0.8 * expit((np.arange(100) - rng.normal(65, 9, shape)) / rng.uniform(12, 18, shape))
    rows = pd.MultiIndex.from_product([range(len(shares)), months], names=["region", "date"])
    items = {"numerator": rng.binomial(5000, shares).ravel(), "denominator": 5000}
    pd.DataFrame(items, rows).to_csv(folder / "regions.csv")


# A process inherits its parent's peak memory, so each job is started from a small one.
WATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measure(arguments: str, folder: Path, compiles: bool) -> tuple[float, float]:
    """Seconds, and megabytes at the peak."""
    environment = os.environ | ({"NUMBA_CACHE_DIR": str(folder / "cache")} if compiles else {})
    command = [sys.executable, "-c", WATCH, sys.executable, "-m", "adoption_sim"]
    done = subprocess.run(
        command + arguments.split(), cwd=folder, env=environment, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stderr)
    seconds, peak = map(float, done.stdout.split())
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def main() -> None:
    print("| command | seconds | peak MB |\n| --- | --- | --- |")
    with tempfile.TemporaryDirectory() as name:
        prepare(folder := Path(name))
        for label, arguments in JOBS.items():
            if all(word in label for word in sys.argv[1:]):
                seconds, megabytes = measure(arguments, folder, "compiles" in label)
                print(f"| {label} | {seconds:.2f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main()
