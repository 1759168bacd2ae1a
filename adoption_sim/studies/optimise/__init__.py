"""`optimise`: the settings of one policy that give the most net benefit within the budget."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Unpack

import numpy as np
import pandas as pd

from adoption_sim.engine.versions import versions
from adoption_sim.errors import InputError, suggest
from adoption_sim.files import write_csv
from adoption_sim.results.comparison import standard_error
from adoption_sim.results.folder import Folder
from adoption_sim.results.stored import draft_scenario, heading
from adoption_sim.run import room
from adoption_sim.run.runner import Runner
from adoption_sim.scenario import Scenario
from adoption_sim.scenario.design import Design
from adoption_sim.scenario.keys import declaration
from adoption_sim.scenario.sweep import VARYING
from adoption_sim.studies import ranges
from adoption_sim.studies.optimise.answer import Answer
from adoption_sim.studies.optimise.mixes import (
    APPRAISED,
    Appraiser,
    Prices,
    as_saved,
    place_in,
    settings,
)
from adoption_sim.studies.optimise.notes import on_mix, on_ranges
from adoption_sim.studies.optimise.search import Mix, Search, within
from adoption_sim.studies.ranges import Axis
from adoption_sim.studies.study import Options, Study, running

BUDGETS = 5
FEWEST_CANDIDATES, USUAL_MOST, MOST_CANDIDATES = 10, 600, 2_000
# The candidates share replicates for this many physicians. Each gets at least this many replicates
# where physicians share their luck, but never more than the scenario has.
ENOUGH_PHYSICIANS, ENOUGH_REPLICATES = 6_000_000, 100


@dataclass(frozen=True, eq=False, repr=False)
class Optimum(Answer, Study):
    FILES = ("frontier.csv", "frontier.png", "frontier.svg", "report.html", "scenario.toml")

    def write(self, folder: Folder) -> None:
        from adoption_sim.plots.frontier import frontier_figure

        write_csv(self.frontier, folder.draft("frontier.csv"))
        draft_scenario(folder, self.scenario, heading(versions()))
        caption = "The net benefit of the best mix within each budget, and what more money adds."
        self.write_report(folder, self.brief, [("frontier", frontier_figure(self), caption)])
        folder.publish(notes=self.notes)


def optimise(
    scenario: Scenario,
    policy: str | None = None,
    *,
    candidates: int | None = None,
    search_replicates: int | None = None,
    **options: Unpack[Options],
) -> Optimum:
    """Search a policy's settings in `[ranges]` for the highest mean net benefit within the budget.

    policy: its name, which may be left out if there is only one.
    candidates: how many mixes of settings to run; by default 10 + 10 × settings², up to 600.
    search_replicates: for each of them, all on the same random numbers. The values reported come
        from other random numbers: the scenario's own seed and replicates.
    options: workers, client, agent, model, progress, out and overwrite, as for `simulate`.
    """
    budgets, policy = _budgets(scenario), _policy(scenario, policy)
    space = _space(scenario, policy)
    count = _count(candidates, len(space))
    searched = {place_in(scenario, policy, axis.key) for axis in space}
    root = _without(scenario, policy, VARYING, searched)
    for key in root.sweep:
        raise InputError(
            f"sweep.{key}: each value could have its own best mix. Give it one with --set, move it "
            'to [uncertainty] to average over it, or drop the whole table with --set "sweep={}".'
        )
    trial = _for_search(root, count, search_replicates)
    question: dict[str, Any] = {"optimisation": scenario.fingerprint, "policy": policy}
    question |= {"number of candidates": count, "search_replicates": trial.replicates}
    with running(Optimum, scenario, question, options) as run:
        room.check(root.design, run.runner)
        prices, size = Prices(root, policy, space), root.population.size
        search = Search(space, prices, budgets, size, trial.seed)
        if math.isinf(search.cheapest):
            middle = ranges.values_at(space, [0.5] * len(space))
            raise InputError(f"ranges: no combination is possible. {_why_not(root, middle)}")
        run.runner.expected = (count + 1) * trial.replicates + (BUDGETS + 1) * root.replicates
        runs = _search(search, run.runner, trial, policy, count)
        appraise = Appraiser(run.runner, root, policy)
        mixes, frontier = _frontier(search, appraise)
        runs += appraise.runs
        if run.runner.progress:  # budgets that share a mix need fewer runs than expected
            run.runner.progress(runs, runs)
        best = settings(space, mixes[-1]) if mixes[-1] else {}
        idle = prices.idle(mixes[-1]) if mixes[-1] else set()
        saved = as_saved(root, policy, best) if best else _doing_nothing(root, policy)
        study = Optimum(
            run.identity,
            scenario=saved,
            policy=policy,
            settings=best,
            idle=idle,
            frontier=frontier,
            cheapest=search.cheapest,
            candidates=len(search.benefits),
            search_replicates=trial.replicates,
            runs=runs,
            notes=(
                *on_mix(search, mixes[-1], idle),
                *appraise.notes,
                *on_ranges(scenario, root, saved, space),
            ),
        )
        run.finish(study)
    return study


def _budgets(scenario: Scenario) -> np.ndarray:
    if scenario.economics is None:
        raise InputError(
            "economics: there is none, so nothing has a net benefit. Add an [economics] table, "
            "with value_per_success and budget."
        )
    if scenario.economics.budget is None:
        raise InputError("economics.budget: is not stated. Give the most that the policy may cost.")
    return np.unique(np.linspace(0, scenario.economics.budget, BUDGETS + 1)[1:])


def _policy(scenario: Scenario, policy: str | None) -> str:
    names = [each.name for each in scenario.policies]
    if not names:
        raise InputError("policies: there are none to optimise. Add one under [[policies]].")
    if policy is None and len(names) > 1:
        raise InputError(f"policy: say which to optimise, with --policy. {suggest('', names)}")
    if policy is not None and policy not in names:
        raise InputError(f"policy: none is called {policy!r}. {suggest(policy, names)}")
    return names[0] if policy is None else policy


def _space(scenario: Scenario, policy: str) -> list[Axis]:
    every = ranges.axes(scenario, ()) if scenario.ranges else []
    ranges.refuse_if_always_wrong(scenario, every)
    own = [axis for axis in every if place_in(scenario, policy, axis.key)]
    for axis in own:
        try:
            if setting := declaration(scenario, axis.key):
                setting.check(axis.low)
                setting.check(axis.high)
        except ValueError as error:
            raise InputError(f"ranges.{axis.key}: {error}") from None
    if own:
        return own
    raise InputError(
        f"ranges: none is a setting of {policy!r}, so there is nothing to search. Under [ranges], "
        f'add lines such as "policies.{policy}.0.reach" = {{ low = 0, high = 1 }}.'
    )


def _count(candidates: int | None, settings: int) -> int:
    if candidates is None:
        return min(10 + 10 * settings**2, USUAL_MOST)
    if not isinstance(candidates, Integral) or not (
        FEWEST_CANDIDATES <= candidates <= MOST_CANDIDATES
    ):
        raise InputError(
            f"candidates: give a whole number from {FEWEST_CANDIDATES} to {MOST_CANDIDATES:,}, "
            f"not {candidates}."
        )
    return int(candidates)


def _without(
    scenario: Scenario, policy: str, tables: Sequence[str], places: set[Any] | None = None
) -> Scenario:
    """Less these tables' entries for some of the policy's settings, or by default for all."""

    def goes(key: str) -> bool:
        place = place_in(scenario, policy, key)
        return place is not None and (places is None or place in places)

    stated = {table: getattr(scenario, table) for table in tables}
    return scenario.with_settings(
        {
            table: {key: value for key, value in entries.items() if not goes(key)}
            for table, entries in stated.items()
            if any(map(goes, entries))
        }
    )


def _doing_nothing(scenario: Scenario, policy: str) -> Scenario:
    """The policy keeps its name and its place, and has no actions."""
    emptied = [{"name": policy} if each.name == policy else each for each in scenario.policies]
    bare = _without(scenario, policy, ("ranges", *VARYING))
    return bare.with_settings({"policies": emptied})


def _for_search(root: Scenario, candidates: int, replicates: int | None) -> Scenario:
    """The same scenario with other luck, so that the search cannot flatter what is reported."""
    if replicates is None:
        shared = ranges.shares_luck(root) or bool(root.uncertainty)
        plenty = math.ceil(ENOUGH_PHYSICIANS / candidates / root.population.size)
        replicates = min(max(plenty, ENOUGH_REPLICATES if shared else 1), root.replicates)
    elif not isinstance(replicates, Integral) or replicates < 1:
        raise InputError(f"search_replicates: give a whole number from 1, not {replicates}.")
    seed = int(np.random.default_rng(root.seed).integers(2**53))
    return root.with_settings({"seed": seed, "replicates": replicates})


def _why_not(root: Scenario, values: dict[str, float]) -> str:
    try:
        root.with_settings(values)
    except InputError as error:
        return f"Where {ranges.spelt(values)}: {error}"
    return "Check them against the policy's other settings."


def _search(search: Search, runner: Runner, trial: Scenario, policy: str, count: int) -> int:
    """Returns the number of runs."""
    if not within(search.cheapest, search.budgets[-1]):
        return 0
    appraise = Appraiser(runner, trial, policy)

    def evaluate(mixes: list[Mix]) -> np.ndarray:
        rows = [settings(search.space, mix) for mix in mixes]
        table = {key: [row[key] for row in rows] for key in rows[0]}
        return appraise(Design(trial, table, skipping=True))["net_benefit"].mean(axis=1)

    search.run(evaluate, count)
    if not search.benefits:
        tried = settings(search.space, next(iter(search.costs)))
        raise InputError(f"ranges: no affordable combination is possible. {_why_not(trial, tried)}")
    return appraise.runs


def _frontier(search: Search, appraise: Appraiser) -> tuple[list[Mix | None], pd.DataFrame]:
    """Each budget's mix, and its row. None is doing nothing.

    Each is run as it would be saved. One that then fails to beat doing nothing gives way to that
    of the budget below.
    """
    root, policy = appraise.scenario, appraise.policy
    nothing = dict.fromkeys(APPRAISED, np.zeros((1, max(root.replicates, 2))))
    fresh: dict[Mix | None, dict[str, np.ndarray]] = {None: nothing}
    mixes: list[Mix | None] = []
    for budget in search.budgets:
        mix = next(iter(search.ranked(budget)), None)
        if mix and mix not in fresh:
            fresh[mix] = appraise(as_saved(root, policy, settings(search.space, mix)).design)
        mixes.append(mix if fresh[mix]["net_benefit"].mean() > 0 else [None, *mixes][-1])
    rows = [
        {"budget": budget, "net_benefit_se": standard_error(fresh[mix]["net_benefit"]).item()}
        | {name: fresh[mix][name].mean() for name in APPRAISED}
        | (settings(search.space, mix) if mix else {})
        for budget, mix in zip(search.budgets, mixes, strict=True)
    ]
    kinds = {axis.key: "Int64" if axis.step else "float" for axis in search.space}
    columns = ["budget", *APPRAISED[:2], "net_benefit_se", *kinds, *APPRAISED[2:]]
    return mixes, pd.DataFrame(rows, columns=columns).astype(kinds)
