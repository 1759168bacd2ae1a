"""Warm `simulate`, set-up and tables included, against the fastest baseline in the same run.

python -m benchmarks.speed standard|far|mesa [WORD ...]
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from adoption_sim import AdoptionModel, Physician, Scenario, simulate
from benchmarks.baselines import with_jax, with_mesa, with_numba, with_numpy
from benchmarks.timing import best_time, row
from benchmarks.workloads import FAR, STANDARD, scenario

BASELINES = {"NumPy": with_numpy.run, "Numba": with_numba.run, "JAX": with_jax.run}


class Overriding(Physician):
    def decide(self) -> None:
        super().decide()


class OverridingAll(Overriding):
    def treat(self) -> None:
        super().treat()

    def learn(self) -> None:
        super().learn()


def by_baseline(run: Callable[..., Any], study: Scenario) -> float | None:
    curves = [run(cell.scenario, np.random.default_rng(1)) for cell in study.cells()]
    return None if curves[0] is None else float(np.mean(curves, axis=0)[-1, 0])


def by_simulate(study: Scenario, **options: Any) -> float:
    result = simulate(study, **options)
    return float(result.summary["adopted_end"].mean()) if len(result.curves) else np.nan


def by_model(study: Scenario) -> float:
    models = [AdoptionModel(cell.scenario) for cell in study.cells()]
    for model in models:
        model.run_model()
    return float(np.mean([model.adopted for model in models]))


def rate(study: Scenario, seconds: float) -> str:
    speed = study.extent.physicians * study.periods / seconds / 1e6
    return "" if seconds == np.inf else f"{speed:.3g}"


def against_arrays(workloads: dict[str, Any]) -> None:
    row("workload", "adoption_sim", *BASELINES, "ratio", "adopted: ours, theirs")
    row(*["---"] * 7)
    for name, settings in workloads.items():
        study = scenario(settings)
        ours, adopted = best_time(partial(by_simulate, study))
        peers = [best_time(partial(by_baseline, run, study)) for run in BASELINES.values()]
        fastest, theirs = min(peers, key=lambda peer: peer[0])
        rates = [rate(study, seconds) for seconds in (ours, *(peer[0] for peer in peers))]
        row(name, *rates, f"{fastest / ours:.1f}×", f"{adopted:.3f}, {theirs:.3f}")


def against_mesa(workloads: dict[str, Any]) -> None:
    ways: dict[str, Callable[[Scenario], Any]] = {
        '`engine="mesa"`': partial(by_simulate, engine="mesa"),
        "`decide` overridden": partial(by_simulate, agent=Overriding),
        "all three overridden": partial(by_simulate, agent=OverridingAll),
        "`run_model`, collecting every agent": by_model,
    }
    row("workload", "plain Mesa", *ways)
    row(*["---"] * (2 + len(ways)))
    for name, settings in workloads.items():
        study = scenario(
            settings | {"population.size": 200 if name == "sweep" else 2000, "replicates": 1}
        )
        plain, covered = best_time(partial(by_baseline, with_mesa.run, study))
        if covered is not None:
            ratios = [plain / best_time(partial(way, study))[0] for way in ways.values()]
            row(name, rate(study, plain), *(f"{ratio:.1f}×" for ratio in ratios))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["standard", "far", "mesa"])
    parser.add_argument("words", nargs="*", help="only workloads with all of these in their name")
    options = parser.parse_args()
    workloads = FAR if options.table == "far" else STANDARD
    chosen = {n: w for n, w in workloads.items() if all(word in n for word in options.words)}
    print("Millions of physician-periods a second.\n")
    (against_mesa if options.table == "mesa" else against_arrays)(chosen)


if __name__ == "__main__":
    main()
