"""Warm `simulate`, set-up and tables included, against the fastest baseline in the same run.

python -m benchmarks.speed standard|far|choices|treatments|mesa [WORD ...]

Speeds are in millions of physician-periods a second.
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from adoption_sim import AdoptionModel, Physician, Scenario, simulate
from benchmarks.baselines import choices, with_jax, with_mesa, with_numba, with_numpy
from benchmarks.timing import best_time, row
from benchmarks.workloads import (
    BY_EXPOSURE,
    FAR,
    RIVALS,
    STANDARD,
    WITHOUT_RIVALS,
    ZOLLMAN,
    scenario,
)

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


def by_simulate(study: Scenario, share: str = "adopted", **options: Any) -> float:
    result = simulate(study, **options)
    return float(result.summary[f"{share}_end"].mean()) if len(result.curves) else np.nan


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


def against_choices(workloads: dict[str, Any]) -> None:
    row("workload", "adoption_sim", "Numba", "ratio", "share at the end: ours, theirs")
    row(*["---"] * 5)
    for name, settings in workloads.items():
        study, of_zollman = scenario(settings), name in ZOLLMAN
        ours, share = best_time(partial(by_simulate, study, "using" if of_zollman else "adopted"))
        baseline = choices.zollman if of_zollman else choices.market
        peer, theirs = best_time(partial(by_baseline, baseline, study))
        shares = f"{share:.3f}, {theirs:.3f}"
        row(name, rate(study, ours), rate(study, peer), f"{peer / ours:.1f}×", shares)


def by_treatments(workloads: dict[str, Any]) -> None:
    """The time for K treatments, over K times the time for one."""
    counts = (2, 5, 20)
    row("workload", *(f"K = {count}" for count in counts))
    row(*["---"] * (1 + len(counts)))
    rivals = [RIVALS[n % len(RIVALS)] | {"name": str(n)} for n in range(max(counts))]
    for name, settings in workloads.items():
        studies = (scenario(settings | {"rivals": rivals[: k - 1]}) for k in (1, *counts))
        one, *several = (best_time(partial(by_simulate, study))[0] for study in studies)
        row(name, *(f"{time / one / k:.2f}" for time, k in zip(several, counts, strict=True)))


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


TABLES: dict[str, tuple[Callable[..., None], dict[str, Any]]] = {
    "standard": (against_arrays, STANDARD),
    "far": (against_arrays, FAR),
    "choices": (against_choices, BY_EXPOSURE | ZOLLMAN),
    "treatments": (by_treatments, WITHOUT_RIVALS),
    "mesa": (against_mesa, STANDARD),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=TABLES)
    parser.add_argument("words", nargs="*", help="only workloads with all of these in their name")
    options = parser.parse_args()
    show, workloads = TABLES[options.table]
    show({n: w for n, w in workloads.items() if all(word in n for word in options.words)})


if __name__ == "__main__":
    main()
