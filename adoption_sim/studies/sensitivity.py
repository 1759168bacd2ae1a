"""`sensitivity`: how much of a result's variance each setting in `[ranges]` accounts for."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any, Unpack

import numpy as np
import pandas as pd

from adoption_sim.engine.versions import versions
from adoption_sim.errors import InputError, suggest
from adoption_sim.files import write_csv
from adoption_sim.findings import words
from adoption_sim.findings.sensitivity import brief_of
from adoption_sim.results.collector import Collector
from adoption_sim.results.comparison import OF_HARMS
from adoption_sim.results.folder import Folder
from adoption_sim.results.measures import HALVINGS, MEASURES, TIMES, WITH_HARM
from adoption_sim.results.store import Store
from adoption_sim.results.stored import draft_scenario, heading
from adoption_sim.results.studies import SobolIndices
from adoption_sim.run import room
from adoption_sim.scenario import NO_POLICY, Scenario
from adoption_sim.scenario.design import Design
from adoption_sim.studies import ranges
from adoption_sim.studies.ranges import Axis
from adoption_sim.studies.study import Options, Study, running

COMPARED = ("net_benefit", "extra_successes", "cost", *OF_HARMS)  # a policy's, against no policy
KNOWN = (*MEASURES, *WITH_HARM, *COMPARED)
FEWEST_SAMPLES, MOST_POINTS = 16, 200_000
LEVEL, RESAMPLES = 0.95, 500
# Unless replicates are stated, each combination gets enough for this many physicians, and at least
# this many replicates where physicians share their luck.
ENOUGH_PHYSICIANS, ENOUGH_REPLICATES = 2_000, 50
WIDE = 0.2  # an interval that is worth narrowing


@dataclass(frozen=True, eq=False, repr=False)
class Sensitivity(SobolIndices, Study):
    FILES = (
        *("indices.csv", "samples.csv", "scenario.toml", "report.html"),
        *("sensitivity.png", "sensitivity.svg"),
        *(f"sensitivity-{m}.{kind}" for m in KNOWN for kind in ("png", "svg")),
    )

    def write(self, folder: Folder) -> None:
        from adoption_sim.plots.sensitivity import plot_sensitivity
        from adoption_sim.plots.style import HEIGHT, WIDTH, stacked

        write_csv(self.indices, folder.draft("indices.csv"))
        write_csv(self.samples, folder.draft("samples.csv"))
        draft_scenario(folder, self.scenario, heading(versions()))
        figures = [
            (
                f"sensitivity-{measure}" if place else "sensitivity",
                stacked((WIDTH, HEIGHT), partial(plot_sensitivity, self, measure=measure)),
                "How much of the result's variance each setting accounts for.",
            )
            for place, measure in enumerate(self.measures)
        ]
        self.write_report(folder, brief_of(self), figures)
        folder.publish(notes=self.notes)


def sensitivity(
    scenario: Scenario,
    measure: str | Sequence[str] = "adopted_end",
    *,
    policy: str | None = None,
    samples: int = 512,
    **options: Unpack[Options],
) -> Sensitivity:
    """Sobol indices of one or more measures, each the mean over the scenario's replicates.

    measure: a column of the summary; or a policy's net_benefit, extra_successes or cost.
    samples: Sobol's N, rounded up to a power of two. N × (settings + 2) combinations are run, all
        on the same random numbers.
    options: workers, client, agent, model, progress, out and overwrite, as for `simulate`.
    """
    sampler, analyser = _salib()
    measures = list(dict.fromkeys([measure] if isinstance(measure, str) else measure))
    space = ranges.axes(scenario, ())
    policy = _policy(scenario, measures, policy)
    count = _count(samples, len(space))
    ranges.refuse_unranged(scenario, space, "sweep")
    ranges.refuse_if_always_wrong(scenario, space)
    cautions = [*ranges.cautions(scenario, space), *_on_scales(space)]
    if "replicates" not in scenario.stated():
        enough = _enough_replicates(scenario, space, policy)
        scenario = scenario.with_settings({"replicates": enough})

    problem = {"num_vars": len(space), "names": list(scenario.ranges)}
    problem["bounds"] = [[0, 1]] * len(space)
    points = sampler.sample(problem, count, calc_second_order=False, seed=scenario.seed)
    table = ranges.table(space, points)
    design = _design(scenario, table, policy)
    question = {"sensitivity analysis": scenario.fingerprint, "measure": measures, "policy": policy}
    with running(Sensitivity, scenario, question | {"number of samples": count}, options) as run:
        room.check(design, run.runner)
        store = run.runner.gather(Collector(design, ("summary", "comparison")))
        found = _measured(design, store, measures)
        tables = [
            _indices(analyser, problem, found[name].to_numpy(), scenario.seed).assign(measure=name)
            for name in measures
        ]
        indices = pd.concat(tables, ignore_index=True)
        indices = indices[["measure", *indices.columns[:-1]]]
        notes = (*_notes(design.blocks[0].first, indices, found), *cautions)
        rows = pd.DataFrame(table).join(found)
        study = Sensitivity(
            run.identity, scenario, policy, indices, rows, design.extent.runs, notes
        )
        run.finish(study)
    return study


def _salib() -> tuple[Any, Any]:
    try:
        from SALib.analyze import sobol as analyser
        from SALib.sample import sobol as sampler
    except ImportError:
        raise InputError(
            'Sensitivity needs SALib. Install it with: pip install "adoption-sim[sensitivity]"'
        ) from None
    return sampler, analyser


def _policy(scenario: Scenario, measures: Sequence[str], policy: str | None) -> str:
    for name in measures or [""]:
        if name not in KNOWN:
            raise InputError(f"measure: {name!r} is not known. {suggest(name, KNOWN)}")
        if name in (*WITH_HARM, *OF_HARMS) and not scenario.has_harm:
            raise InputError(f"measure: {name} needs a harm. Add one under [treatment.harm].")
    if policy is not None and policy not in scenario.arms:
        raise InputError(f"policy: none is called {policy!r}. {suggest(policy, scenario.arms)}")
    if not (compared := [name for name in measures if name in COMPARED]):
        return policy or NO_POLICY
    names = list(scenario.arms)[1:]
    if not names:
        raise InputError(f"measure: {compared[0]} is a policy's. Add one under [[policies]].")
    if policy == NO_POLICY or (policy is None and len(names) > 1):
        raise InputError(f"policy: say whose {compared[0]}, with --policy. {suggest('', names)}")
    if "net_benefit" in compared and scenario.economics is None:
        raise InputError("measure: net_benefit needs [economics]. Add it, or use extra_successes.")
    return policy or names[0]


def _count(samples: int, settings: int) -> int:
    most = 1 << (MOST_POINTS // (settings + 2)).bit_length() - 1
    if not isinstance(samples, Integral) or not FEWEST_SAMPLES <= samples <= most:
        raise InputError(
            f"samples: with {settings} ranges, give a whole number from {FEWEST_SAMPLES} to "
            f"{most:,}, not {samples}."
        )
    return 1 << (int(samples) - 1).bit_length()


def _enough_replicates(scenario: Scenario, space: Sequence[Axis], policy: str) -> int:
    """A single run's default of 200 would be repeated for each of thousands of combinations."""
    centre = ranges.table(space, np.full((1, len(space)), 0.5))
    middle = _design(scenario, centre, policy).blocks[0].first
    plenty = math.ceil(ENOUGH_PHYSICIANS / middle.population.size)
    fewest = ENOUGH_REPLICATES if ranges.shares_luck(middle) else 1
    return min(max(plenty, fewest), scenario.replicates)


def _design(scenario: Scenario, table: dict[str, Any], policy: str) -> Design[Scenario]:
    """With no policy but the one in question, since the others cannot change its measures."""
    design = Design(scenario, table, skipping=True)
    if design.skipped:
        row = min(design.skipped)
        raise InputError(
            f"ranges: every combination must be possible, since leaving some out would bias the "
            f"indices. Narrow the ranges. Where {ranges.spelt(design.table.row(row))}: "
            f"{design.explain(row)}"
        )
    design.policies = list(dict.fromkeys([NO_POLICY, policy]))
    return design


def _measured(design: Design[Scenario], store: Store, measures: Sequence[str]) -> pd.DataFrame:
    """The numbers that a run would report, but that a time never reached counts as the horizon."""
    every = store.columns["summary"] | store.columns["comparison"]
    columns = {name: v.reshape(len(design.table), -1)[:, -1] for name, v in every.items()}
    found = pd.DataFrame({name: columns[name] for name in measures})
    periods = np.array([design.block_of(cell).first.periods for cell in found.index])
    for name in (name for name in measures if name in (*TIMES, *HALVINGS)):
        horizon = periods - columns["reversal"] if name in HALVINGS else periods
        if np.isnan(horizon).any():
            raise InputError(
                f"measure: {name} needs a treatment that is or becomes no better, in every "
                "combination. Add an event that lowers treatment.effect, or narrow the ranges."
            )
        found[f"{name}_censored"] = found[name].isna()
        found[name] = np.where(found[name].isna(), horizon, found[name])
    return found


def _indices(analyser: Any, problem: dict[str, Any], values: np.ndarray, seed: int) -> pd.DataFrame:
    table = pd.DataFrame({"setting": problem["names"]})
    varies = np.ptp(values) > 1e-12 * np.abs(values).max()
    found = varies and analyser.analyze(
        problem, values.astype(float), calc_second_order=False, num_resamples=RESAMPLES,
        conf_level=LEVEL, seed=seed + 1,  # SALib takes a seed of 0 for none
    )  # fmt: skip
    for name, key in (("first_order", "S1"), ("total", "ST")):
        index, margin = (found[key], found[f"{key}_conf"]) if varies else (np.nan, np.nan)
        table[name] = index
        table[f"{name}_low"], table[f"{name}_high"] = index - margin, index + margin
    return table.sort_values("total", ascending=False, kind="stable")


def _notes(example: Scenario, indices: pd.DataFrame, found: pd.DataFrame) -> Iterator[str]:
    for name, table in indices.groupby("measure", sort=False):
        label = words.quoted(words.measure_label(name, example)[0])
        if f"{name}_censored" in found and (share := found[f"{name}_censored"].mean()):
            yield (
                f"{label} is not reached in {share:.1%} of combinations. They are kept, and count "
                "as reaching it in the last period. Raise periods to tell them apart."
            )
        if table["total"].isna().all():
            yield (
                f"{label} is {found[name].iloc[0]:g} in every combination, so it has no variance "
                "to share out. Widen the ranges, or choose another measure."
            )
        elif (table["total_high"] - table["total_low"]).max() > WIDE:
            yield f"Some intervals for {label} are wide. Four times the samples halves them."
    if ranges.shares_luck(example) and example.replicates < ENOUGH_REPLICATES:
        yield (
            f"Every combination faces the luck of the same replicates, and replicates = "
            f"{example.replicates}. The intervals leave that out: check with another seed."
        )


def _on_scales(space: Sequence[Axis]) -> Iterator[str]:
    for axis in space:
        if not axis.log and axis.high >= 20 * axis.low >= 20:
            yield (
                f"{words.setting_name(axis.key)} is spread evenly from {axis.low:g} to "
                f"{axis.high:g}, so small values are rare. To spread it evenly in ratios, add "
                "log = true to its range."
            )
