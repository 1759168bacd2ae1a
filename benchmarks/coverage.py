"""How often a calibration's bands and ranges hold the truth: python -m benchmarks.coverage

Each trial draws true settings from the ranges, simulates one curve with a seed that the fit does
not use, and calibrates on all but its last rows.
"""

import argparse
from typing import Any

import numpy as np
import pandas as pd

from adoption_sim import Scenario, calibrate, simulate

HOLDOUT, FRESH, SURVEYED = 5, 50, 100


def ranged(ends: dict[str, tuple[float, float]], **settings: Any) -> Scenario:
    ranges = {key: {"low": low, "high": high} for key, (low, high) in ends.items()}
    return Scenario(periods=17, ranges=ranges, **settings)


CASES = {
    "unconnected": ranged(
        {
            "population.prior_mean": (0.3, 0.55),
            "population.heterogeneity": (0.0, 0.2),
            "population.prior_strength": (2, 20),
            "population.trial_share": (0.1, 0.5),
        },
        population={"size": 125},
    ),
    "network": ranged(
        {"population.prior_strength": (10, 100), "network.weight": (0.1, 0.8)},
        population={"size": 200},
        network={"kind": "small_world", "degree": 6},
    ),
    # A fresh sample answers in each period, which is not the luck that the model assumes.
    "survey": ranged(
        {"population.prior_mean": (0.55, 0.75), "population.prior_strength": (20, 200)},
        treatment={"effect": 0.5},
    ),
}


def curves(truth: Scenario, case: str, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The true mean curve, and curves that might be observed, from period 1."""
    measure = "using" if case == "survey" else "adopted"

    def run(replicates: int) -> np.ndarray:
        changes = {"seed": int(rng.integers(2, 2**62)), "replicates": replicates}
        return simulate(truth.with_settings(changes), 1).curves[measure].to_numpy()[1:]

    mean = run(400)
    if case == "survey":
        return mean, rng.binomial(SURVEYED, mean, (FRESH + 1, len(mean))) / SURVEYED
    return mean, np.array([run(1) for _ in range(FRESH + 1)])


def trial(case: str, rng: np.random.Generator, workers: int | None) -> dict[str, float]:
    scenario = CASES[case]
    true = {key: rng.uniform(ends.low, ends.high) for key, ends in scenario.ranges.items()}
    mean, singles = curves(scenario.with_settings(true), case, rng)
    observed = pd.DataFrame({"period": range(1, len(mean) + 1)})
    if case == "survey":
        observed = observed.assign(using=singles[0], n=SURVEYED)
    else:
        observed = observed.assign(adopted=singles[0], n=scenario.population.size)
    found = calibrate(scenario, observed, holdout=HOLDOUT, workers=workers)
    fit, settings = found.fit, found.settings

    def inside(values: np.ndarray, band: str) -> np.ndarray:
        low, high = (fit[f"{band}_{end}"].to_numpy() for end in ("low", "high"))
        return (low <= values) & (values <= high)

    rmse = np.sqrt(np.mean((mean - singles[0])[:-HOLDOUT] ** 2))
    return {
        "new curves in band": inside(singles[1:], "fitted").mean(),
        "held-out rows in band": inside(singles[0], "fitted")[-HOLDOUT:].mean(),
        "mean curve in its band": inside(mean, "mean").mean(),
        "truth fits as well": float(rmse <= found.rmse_limit),
        "settings in ranges": settings["setting"]
        .map(true)
        .between(settings.low, settings.high)
        .mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", choices=CASES, help="only this one")
    parser.add_argument("--trials", type=int, default=30, help="for each case")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    for seed, case in enumerate(CASES):
        if options.case not in (None, case):
            continue
        rng = np.random.default_rng(seed)
        trials = pd.DataFrame([trial(case, rng, options.workers) for _ in range(options.trials)])
        print(f"{case}, {len(trials)} trials: coverage ± its standard error")
        for name, shares in trials.items():
            print(f"  {name:24}{shares.mean():6.1%} ± {shares.sem():.1%}", flush=True)


if __name__ == "__main__":
    main()
