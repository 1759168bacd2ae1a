"""What a mix of a policy's settings costs, and what it is worth."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from adoption_sim.engine import timeline
from adoption_sim.results.collector import Collector
from adoption_sim.results.comparison import increments
from adoption_sim.run.runner import Runner
from adoption_sim.scenario import NO_POLICY, Action, Scenario
from adoption_sim.scenario.design import Design
from adoption_sim.scenario.keys import canonical
from adoption_sim.settings.fields import declared
from adoption_sim.studies.optimise.search import Mix
from adoption_sim.studies.ranges import Axis

# What is told of a mix, as in comparison.csv.
APPRAISED = (
    *("action_cost", "net_benefit", "discounted_extra_successes", "extra_qalys"),
    *("treatment_cost", "discounted_action_cost"),
)

COSTS = ("cost", "cost_per_physician")


def settings(space: Sequence[Axis], mix: Mix) -> dict[str, float]:
    return {a.key: int(value) if a.step else value for a, value in zip(space, mix, strict=True)}


def place_in(scenario: Scenario, policy: str, key: str) -> tuple[int, str] | None:
    """Which of the policy's actions a key belongs to, if any, and the setting's name there."""
    home = f"policies.{list(scenario.arms).index(policy) - 1}.actions."
    spelt = canonical(scenario.stated(), key)
    place, _, name = spelt.removeprefix(home).partition(".")
    return (int(place), name) if spelt.startswith(home) and place.isdecimal() else None


def as_saved(root: Scenario, policy: str, values: dict[str, float]) -> Scenario:
    """The scenario with these values, and the doses that the search had.

    An uplift was measured for its action as stated. Solved afresh, it would give a shorter campaign
    the same effect for less. So values that bear on a dose go in a sweep of one cell.
    """

    def bears_on_dose(key: str) -> bool:
        place, name = place_in(root, policy, key) or (0, "")
        action = root.arms[policy][place]
        if name == "reach" and action.target == "random" and values[key] > 0:
            return False
        return bool(getattr(action, "uplift", None)) and name not in (*COSTS, "uplift.points")

    held = {key: [value] for key, value in values.items() if bears_on_dose(key)}
    return root.with_settings({k: v for k, v in values.items() if k not in held} | {"sweep": held})


class Prices:
    """A mix's `action_cost`, on average over the replicates, with no run and no new scenario."""

    def __init__(self, scenario: Scenario, policy: str, space: Sequence[Axis]) -> None:
        design = Design(scenario, {})
        block = design.blocks[0]
        self.cell, self.space = block.first, space
        stretches = [(len(s), design.runs(block, block.cells, s)) for s in block.stretches]
        self.forms = [
            _forms([(count, runs.arms[policy][place]) for count, runs in stretches])
            for place in range(len(scenario.arms[policy]))
        ]
        self.names: list[dict[str, str]] = [{} for _ in self.forms]
        for axis in space:
            if found := place_in(scenario, policy, axis.key):
                self.names[found[0]][found[1]] = axis.key
        self._of_action = cache(self._price)

    def __call__(self, mix: Mix) -> float:
        values = settings(self.space, mix)
        return sum(
            self._of_action(place, *(values[key] for key in names.values()))
            for place, names in enumerate(self.names)
        )

    def idle(self, mix: Mix) -> set[str]:
        """The keys that make no difference, since their action has a reach of 0."""
        values = settings(self.space, mix)
        unused = (n for n in self.names if "reach" in n and values[n["reach"]] == 0)
        return {key for names in unused for name, key in names.items() if name != "reach"}

    def _price(self, place: int, *values: float) -> float:
        changes, total = dict(zip(self.names[place], values, strict=True)), 0.0
        for share, form in self.forms[place]:
            action = form.model_copy(update=changes)
            if not self._in_time(action):
                return np.inf
            total += share * timeline.spending(self.cell, [action]).sum()
        return total

    def _in_time(self, action: Action) -> bool:
        """The usual ways to be impossible. A design finds any other, when the mix is to be run."""
        start = (self.cell.economics and self.cell.economics.start) or 0
        return bool(action.in_force(self.cell.periods)) and action.at >= start


def _forms(stretches: list[tuple[int, Action]]) -> list[tuple[float, Action]]:
    """One action for each reach and timing that replicates have, with their share and mean cost."""
    alike = defaultdict(list)
    for count, action in stretches:
        shape = [getattr(action, n) for n, s in declared(type(action)).items() if not s.per_run]
        alike[tuple(shape)].append((count, action))
    found, total = [], sum(count for count, _ in stretches)
    for counts, actions in (zip(*group, strict=True) for group in alike.values()):
        means = {
            name: np.average([np.asarray(getattr(a, name)).mean() for a in actions], weights=counts)
            for name in COSTS
        }
        found.append((sum(counts) / total, actions[0].model_copy(update=means)))
    return found


class Appraiser:
    """Runs no policy once, and compares mixes with it on the scenario's replicates."""

    def __init__(self, runner: Runner, scenario: Scenario, policy: str) -> None:
        self.runner, self.scenario, self.policy, self.runs = runner, scenario, policy, 0
        self.notes: list[str] = []  # on the doses of the last design

    @cached_property
    def without(self) -> dict[str, np.ndarray]:
        return self._run(Design(self.scenario, {}), NO_POLICY)

    def __call__(self, design: Design[Scenario]) -> dict[str, np.ndarray]:
        """Each of APPRAISED, as [cell, replicate]. A skipped cell has NaN."""
        without, runs = self.without, self._run(design, self.policy)
        pairs = {name: np.broadcast_arrays(without[name], runs[name]) for name in without}
        extra = increments({name: np.stack(pair, axis=1) for name, pair in pairs.items()})
        found = runs | {name: values[:, 1] for name, values in extra.items()}
        found["treatment_cost"] = found["cost"] - found["discounted_action_cost"]
        return {name: found[name] for name in APPRAISED}

    def _run(self, design: Design[Scenario], policy: str) -> dict[str, np.ndarray]:
        design.policies = [policy]
        found: dict[str, Any] = defaultdict(
            lambda: np.full((len(design.table), self.scenario.replicates), np.nan)
        )
        if design.blocks:
            store = self.runner.gather(collector := Collector(design, ()), in_turn=False)
            self.notes = collector.design.notes
            cells = np.concatenate([block.cells for block in design.blocks])
            for name, values in store.read("runs", cells).items():
                found[name][cells] = values
            self.runs += design.extent.runs
        return found
