"""Giving a design's runs doses in place of their uplifts, and saying which cannot be had."""

from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from functools import lru_cache
from typing import Any

import numpy as np

from adoption_sim.engine.batch import Batch
from adoption_sim.engine.response import PROMISED, Follow, Response
from adoption_sim.engine.task import Task, result_of
from adoption_sim.engine.timeline import number_reached
from adoption_sim.errors import InputError
from adoption_sim.scenario import Scenario, draws
from adoption_sim.scenario.design import Design
from adoption_sim.scenario.keys import canonical
from adoption_sim.settings.actions import Dosed
from adoption_sim.settings.mistakes import PerRun

# Physicians reached, over the runs of one dose: in all, and at least for each member.
IN_ALL, EACH_MEMBER, MOST_REPLICATES = 60_000, 8_000, 2_000


class Doses:
    """Those of one scenario, at its own unswept values and the means of its uncertain ones."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.responses: dict[Any, Response] = {}

    def solved(self, design: Design[Scenario], follow: Follow) -> Design[Scenario]:
        """A copy whose runs have doses. Its notes say which uplifts cannot be delivered."""
        wanted: dict[Any, list[np.ndarray]] = defaultdict(list)
        for runs, members in design.variants_with_members():
            for key, curve, sizes, some in self._wanted(runs, members, design.policies):
                wanted[key, curve].append(np.column_stack([members[some], sizes]))
        design = copy(design)
        design.doses = lambda runs, members: self.given(runs, members, design.policies)
        design.notes = []
        for (key, curve), parts in wanted.items():
            members, sizes = np.unique(np.vstack(parts), axis=0).T
            by_member = {int(member): sizes[members == member] for member in np.unique(members)}
            self.responses[curve].refine(by_member, follow)
            design.notes += self._shortfalls(key, self.responses[curve], by_member)
        return design

    def given(self, runs: Scenario, members: np.ndarray, policies: list[str]) -> Scenario:
        columns: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(members)))
        for key, curve, sizes, some in self._wanted(runs, members, policies):
            response = self.responses[curve]
            doses = columns[f"{key}.{response.action.dose}"]
            # A direction that only a later sample draws has no curve, and is given nothing.
            for member in np.intersect1d(members[some], list(response.shares)):
                own = members[some] == member
                doses[some[own]] = response.dose(response.places(member, sizes[own])[0])
        return runs.with_settings(
            {k: v[:, None].view(PerRun) if np.ptp(v) else v[0].item() for k, v in columns.items()}
        )

    def _wanted(
        self, runs: Scenario, members: np.ndarray, policies: list[str]
    ) -> Iterator[tuple[str, Any, np.ndarray, np.ndarray]]:
        """Each uplift's key, its place in `responses`, its sizes and the runs that have them."""
        for key, action in runs.uplifts.items():
            spelt, uplift = canonical(runs.stated(), key), vars(action)["uplift"]
            policy = runs.policies[int(spelt.split(".")[1])].name
            points = np.ravel(np.asarray(uplift.points)) * np.ones(len(members))
            for direction in (1.0, -1.0) if policy in policies else ():
                if len(some := np.flatnonzero((points < 0) == (direction < 0))):
                    curve = spelt, action.kind, uplift.after, direction
                    if curve not in self.responses:
                        self.responses[curve] = self._response(key, spelt, action, direction)
                    yield key, curve, np.abs(points[some]), some

    def _response(self, key: str, spelt: str, swept: Dosed, direction: float) -> Response:
        scenario, after = self.scenario, vars(swept)["uplift"].after
        plain = scenario.with_settings({"sweep": None, "ensemble": None}).at_means()
        action = plain.uplifts.get(key, swept)  # unless only a sweep states it
        if not (reached := number_reached(plain, action)):
            raise InputError(f"{key}.uplift: this action reaches nobody. Raise its reach.")
        ensemble = {}
        for name, values in scenario.ensemble.items():
            if not name.startswith("policies."):
                ensemble[name] = values
            elif (own := canonical(scenario.stated(), name)).rpartition(".")[0] == spelt:
                ensemble[own.replace(spelt, "policies.0.actions.0")] = values
        members = len(next(iter(scenario.ensemble.values()), [0]))
        # Colleagues and readers of one trial share their luck, so count for less than they seem.
        shared = plain.network.kind != "none" or any(e.dates(plain.periods) for e in plain.events)
        least = -(-40 // members) if shared else 1
        replicates = -(-max(IN_ALL // members, EACH_MEMBER) // reached)
        alone = action.stated() | {"uplift": {"points": 0, "after": after}}
        changes = {
            "policies": [{"name": "alone", "actions": [alone]}],
            "periods": max(plain.periods, action.at + after),
            "replicates": min(max(replicates, least), MOST_REPLICATES),
        }
        for name, effect in plain.drawn_effects.items():
            changes[name] = {"mean": effect.mean, "sd": 0}
        return Response(plain.with_settings(changes), ensemble, direction)

    def _shortfalls(self, key: str, response: Response, wanted: dict[int, np.ndarray]) -> list[str]:
        nearest = {member: response.places(member, sizes)[1] for member, sizes in wanted.items()}
        sizes, found = (np.concatenate([*each.values()]) for each in (wanted, nearest))
        missed, sign = np.abs(found - sizes) > PROMISED, response.direction
        if not missed.any():
            return []
        points = f"{canonical(self.scenario.stated(), key)}.uplift.points"
        if uncertain := [
            k for k in self.scenario.uncertainty if canonical(self.scenario.stated(), k) == points
        ]:
            mean = sign * draws.means(self.scenario)[uncertain[0]]
            hopeless = (
                [mean] if mean > max(found.max(), sizes[~missed].max(initial=0)) + PROMISED else []
            )
            whose = f"{missed.sum():,} of the draws"
        else:
            hopeless = [size for size in np.unique(sizes) if missed[sizes == size].all()]
            failing = sum(np.any(np.abs(nearest[m] - wanted[m]) > PROMISED) for m in wanted)
            whose = f"{failing:,} of the ensemble's {len(wanted):,} members"
        for size in hopeless:
            most = max(response.curve(member)[1].max() for member in wanted)
            near = found[np.abs(found - size).argmin()]
            cause = (
                f"The most that this action can do is {sign * most + 0:+.1f}"
                if most < size
                else f"Physicians move together, and the nearest is {sign * near + 0:+.1f}"
            )
            raise InputError(
                f"{key}.uplift: no value of {response.action.dose} changes the treated share by "
                f"{sign * size:+g} points with after = {response.action.uplift.after}. {cause}. "
                "Change the uplift, its date or the action."
            )
        return [f"{key}.uplift cannot be delivered in {whose}, which get the nearest that can."]


@lru_cache(maxsize=4)
def solved_here(scenario: Scenario, policy: str) -> Design[Scenario]:
    """The scenario's design with one policy's doses, for a model that is stepped by hand."""

    def share(design: Design[Scenario], cell: int) -> float:
        block, cells, counts = design.block_of(cell), np.array([cell]), np.zeros(2)
        for replicates in block.stretches:
            runs, last = design.runs(block, cells, replicates), design.followed_until
            task = Task(runs, design.policies[0], cells, replicates, followed_until=last)
            batch = Batch(runs, task.actions, task.replicate_of_run)
            batch.run(last=last)
            counts += result_of(batch, task).followed.sum(axis=0)
        return counts[0] / max(counts[1], 1)

    design = copy(scenario.design)
    design.policies = [policy]
    return Doses(scenario).solved(
        design, lambda tried: np.array([share(tried, cell) for cell in range(len(tried.table))])
    )
