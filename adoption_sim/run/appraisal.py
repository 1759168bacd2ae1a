"""The value of information in each cell, with the extra runs that it takes."""

from functools import partial

import numpy as np

from adoption_sim.engine.truth import draw_effects
from adoption_sim.errors import InputError
from adoption_sim.kernel.numerics.random import replicate_keys
from adoption_sim.results import information, money
from adoption_sim.results.collector import Collector
from adoption_sim.results.measures import effect_column
from adoption_sim.results.store import Store
from adoption_sim.run import room
from adoption_sim.run.runner import Runner
from adoption_sim.scenario import Scenario
from adoption_sim.scenario.design import EFFECT, ENSEMBLE, WILLINGNESS, Block, Design
from adoption_sim.scenario.draws import Draws, draw

# Physician-periods for a cell's extra runs. Several uncertain settings get a second round anyway.
EXTRA_WORK = 200_000_000


def appraise_cells(runner: Runner, design: Design[Scenario], store: Store) -> None:
    """Fill the tables of information and acceptability, and the runs' `expected_net_benefit`."""
    policies = len(design.scenario.arms)
    for block in (block for block in design.blocks if block.first.economics):
        for cell in block.cells:
            arms = cell * policies + np.arange(policies)
            runs, affordable = (
                store.read("runs", arms),
                store.read("comparison", arms)["within_budget"],
            )
            found = _appraise(runner, design, cell, runs, affordable[:, 0] > 0)
            value, qalys = runs["value_per_success"][0], runs["qalys_per_success"][0]
            as_it_is = (value * runs["discounted_gain"][0] - runs["discounted_cost"][0]).mean()
            values = {
                "perfect_information": found.value,
                "perfect_information_se": found.standard_error,
                "perfect_implementation": money.best_fixed_choice(runs) - as_it_is,
                "perfection": runs["benefit_if_ideal"][0].mean() - as_it_is,
                "rounds": found.rounds,
            }
            store.write("information", arms[:1], range(1), values)
            if settings := range(len(block.uncertain)):
                each = dict(zip(("evppi", "evppi_se"), found.partial.T, strict=True))
                store.write("partial_information", arms[:1], settings, each | {"setting": settings})
            curve = {"value_per_success": _mean(value) * WILLINGNESS, "p_best": found.acceptability}
            if not np.isnan(qalys[0]):
                curve["value_per_qaly"] = _mean(value / qalys) * WILLINGNESS
            store.write("acceptability", arms, range(len(WILLINGNESS)), curve)
            store.write("runs", arms, range(len(value)), {"expected_net_benefit": found.expected})


def _mean(values: np.ndarray) -> float:
    return values.mean() if np.ptp(values) else values[0]


def _appraise(
    runner: Runner,
    design: Design[Scenario],
    cell: int,
    runs: dict[str, np.ndarray],
    affordable: np.ndarray,
) -> information.Appraisal:
    block, scenario = design.block_of(cell), design.scenario
    first, replicates = block.first, range(block.first.replicates)
    effects = {key: runs[effect_column(key)][0] for key in (EFFECT, *first.drawn_effects)}
    drawn = any(np.ptp(effects[key]) > 0 for key in first.drawn_effects)
    drawn = drawn or not scenario.uncertainty.keys().isdisjoint(block.draws.columns)
    if drawn and first.replicates < information.FEWEST:
        unknown = np.array(np.nan)
        return information.Appraisal(np.nan, np.nan, 1, unknown, unknown, np.full((1, 2), np.nan))
    work = len(affordable) * first.replicates * first.population.size * max(first.periods, 1)
    allowed = 0 if runner.agent or runner.model else EXTRA_WORK // work  # overrides are far slower
    settings = block.drawn(replicates) | effects
    return information.appraise(
        _paired(block, Draws(settings, block.members(replicates)), runs),
        drawn or first.replicates < len(block.draws),
        [key in scenario.ensemble for key in block.uncertain],
        affordable,
        partial(_more_rounds, runner, design, cell),
        min(1 + allowed, information.MOST_ROUNDS),
    )


def _paired(block: Block[Scenario], draws: Draws, runs: dict[str, np.ndarray]) -> information.Runs:
    """From the runs' measures, as [policy, run]."""
    gain, cost = (runs[name] - runs[name][0] for name in ("discounted_gain", "discounted_cost"))
    columns = draws.columns | {ENSEMBLE: draws.members}
    settings = np.column_stack([columns[key] for key in block.uncertain or [EFFECT]])
    return information.Runs(settings, draws.members, runs["value_per_success"] * gain, cost)


def _more_rounds(
    runner: Runner, design: Design[Scenario], cell: int, samples: list[int]
) -> information.Runs | None:
    """A round has a run for each replicate, with a seed of its own for other luck.

    Sample 0 is the replicates' own draws, and any other is a new draw of them. There are no more
    rounds if they would draw something impossible.
    """
    block, rounds = design.block_of(cell), range(len(samples) // 2, len(samples))
    count, cells = block.first.replicates, np.array([cell])
    scenario = design.scenario.variant(design.table.row(cell), "sweep")
    seed = int(np.ravel(design.runs(block, cells, range(1)).seed)[0])
    seeds = [np.random.default_rng([seed, n]).integers(2**53, size=count) for n in rounds]
    try:
        parts = [_sample(design, scenario, samples[n]) for n in rounds]
        columns = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
        members = np.tile(block.members(range(count)), len(rounds))
        draws = Draws(columns | {"seed": np.hstack(seeds)}, members)
        again = Design(scenario.with_settings({"replicates": len(members)}), {}, draws=draws)
    except InputError:
        return None
    again.doses = design.doses
    if any(room.impossible_priors(again)):
        return None
    found = runner.gather(Collector(again, ())).read("runs", np.arange(len(scenario.arms)))
    return _paired(block, draws, found)


def _sample(design: Design[Scenario], cell: Scenario, sample: int) -> dict[str, np.ndarray]:
    """Every replicate's settings, with the drawn effects as numbers."""
    count = cell.replicates
    drawn = Design(
        cell, {}, draws=draw(design.scenario, cell.ensemble, cell.uncertainty, count, sample)
    )
    block = drawn.blocks[0]
    effects: dict[str, list[np.ndarray]] = {key: [] for key in (EFFECT, *block.first.drawn_effects)}
    numbers = [treatment.effect_key for treatment in block.first.treatments]
    for stretch in block.stretches:
        runs = drawn.runs(block, block.cells, stretch)
        keys = replicate_keys(runs.seed, np.array(stretch) + sample * count)
        for key, parts in effects.items():
            parts.append(draw_effects(runs, keys, numbers.index(key)))
    found = block.drawn(range(count)).items()
    others = {key: values for key, values in found if not key.startswith(tuple(effects))}
    return others | {key: np.concatenate(parts) for key, parts in effects.items()}
