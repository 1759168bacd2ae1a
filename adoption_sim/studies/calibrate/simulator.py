"""The simulator as the inference sees it: points of the unit cube in, curves out."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import qmc

from adoption_sim.errors import InputError
from adoption_sim.results.means import MeanCurves, SingleCurves
from adoption_sim.run import room
from adoption_sim.run.runner import Runner
from adoption_sim.scenario import Scenario
from adoption_sim.scenario.design import Design
from adoption_sim.studies import ranges
from adoption_sim.studies.calibrate.series import Series
from adoption_sim.studies.ranges import Axis

SHARED_LUCK = 16  # the fewest replicates, where a replicate's physicians share their luck
SINGLES = 400
LEAST_POSSIBLE = 0.025  # of the ranges' combinations


class Possible(NamedTuple):
    points: np.ndarray  # evenly spread over the combinations that are possible
    skipped: float  # the share that are not
    reason: str  # why one is not


@dataclass(frozen=True)
class Simulator:
    """Every curve is under no policy, on the series' timeline, and has the same random numbers.

    If several treatments were observed, a curve is all of theirs, laid end to end.
    """

    scenario: Scenario
    space: Sequence[Axis]
    series: Series
    runner: Runner

    @cached_property
    def _bare(self) -> Scenario:
        return self._only_the_curve(self.scenario.with_settings({"ensemble": None}))

    def _only_the_curve(self, scenario: Scenario) -> Scenario:
        dates = [event.at for event in scenario.events]
        dates += [int(axis.high) for axis in self.space if axis.key.endswith(".at")]
        unused: dict[str, Any] = dict.fromkeys(("policies", "sweep", "ranges"))
        if scenario.economics:  # a rival's or an event's price needs the table, but not its date
            unused["economics"] = {"value_per_success": 1}
        return scenario.at_means().with_settings(
            unused | {"periods": max([self.series.timeline[-1], *dates])}
        )

    @cached_property
    def possible(self) -> Possible:
        points = qmc.Sobol(len(self.space), seed=0).random_base2(10)
        design = Design(self._bare, ranges.table(self.space, points), skipping=True)
        found = np.delete(points, design.skipped, axis=0)
        reason = design.explain(min(design.skipped)) if design.skipped else ""
        if len(found) < LEAST_POSSIBLE * len(points):
            raise InputError(
                f"ranges: only {len(found)} of {len(points):,} combinations are possible. Narrow "
                f"the ranges. For example, {reason}"
            )
        return Possible(found, 1 - len(found) / len(points), reason)

    @cached_property
    def shares_luck(self) -> bool:
        example = ranges.values_at(self.space, self.possible.points[0])
        return ranges.shares_luck(self._bare.with_settings(example))

    def sized(self, physicians: int) -> dict[str, int]:
        """A size and replicates with about this many physicians, and no more than the scenario's.

        Physicians who do not affect one another have the same mean curve at any size.
        """
        scenario, size = self._bare, self._bare.population.size
        fewest = min(SHARED_LUCK if self.shares_luck else 1, scenario.replicates)
        physicians = min(physicians, size * scenario.replicates)
        custom = self.runner.agent or self.runner.model or not scenario.built_in
        if custom or scenario.population.groups or depends_on_size(scenario):
            return {"replicates": max(fewest, round(physicians / size))}
        return {"replicates": fewest, "population.size": math.ceil(physicians / fewest)}

    def curves(self, points: np.ndarray, physicians: int) -> np.ndarray:
        """The mean curve[point, period] of each, or NaN if it is impossible."""
        table = ranges.table(self.space, points)
        design = Design(self._bare.with_settings(self.sized(physicians)), table, skipping=True)
        if self._bare.states("prior_sd"):
            # Priors can be impossible in one draw, and the result will run every replicate.
            in_full = Design(self._bare, table, skipping=True)
            wrong = {cell for each in (design, in_full) for cell, _ in room.impossible_priors(each)}
            design.skip(sorted(wrong))
        return self._gathered(MeanCurves, design)

    def means(self, scenario: Scenario, groups: bool = False) -> np.ndarray:
        """What running a fitted scenario gives: everyone's mean curve, and then any `groups`'."""
        return self._gathered(MeanCurves, self._only_the_curve(scenario).design, groups=groups)

    def singles(self, changes: Mapping[str, Any]) -> np.ndarray:
        """The curves[replicate, period] of single populations, each with its own luck."""
        scenario = self._bare.with_settings({**changes, "replicates": SINGLES})
        return self._gathered(SingleCurves, scenario.design)

    def _gathered(
        self, kind: type[MeanCurves], design: Design[Scenario], **how: bool
    ) -> np.ndarray:
        series = self.series
        treatments = [*series.market.numbers.values()] if series.market else [0]
        gatherer = kind(design, series.observed.measure, series.timeline, treatments, **how)
        self.runner.gather(gatherer)
        return gatherer.curves


def depends_on_size(scenario: Scenario) -> bool:
    """Is the mean curve that of these physicians together, and not of any who are like them?"""
    pooled = any(event.kind == "registry" for event in scenario.events)
    return pooled or scenario.network.kind != "none" or scenario.population.file is not None
