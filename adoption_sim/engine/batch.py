"""Some runs of one policy, from the draw of physicians to the last period.

A run is one replicate of one cell. Where the runs' settings differ, the scenario holds a column of
values, with a row a run, in place of a number.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from adoption_sim.engine import actions, population, targeting, timeline
from adoption_sim.engine.cohort import Cohort
from adoption_sim.engine.estimands import blank_states
from adoption_sim.engine.stepper import Stepper
from adoption_sim.engine.truth import draw_effects, truth_of
from adoption_sim.kernel.numerics.random import replicate_keys
from adoption_sim.kernel.period import PERIOD
from adoption_sim.scenario import Action, Scenario
from adoption_sim.settings.actions import Feedback
from adoption_sim.settings.sections import LEVERS

BETWEEN_TICKS = 20_000_000  # physician-periods


class Batch:
    """`indexes` makes it a slice of one run. The first `traced` physicians' beliefs are kept.

    `cohorts`, `truths` and `baselines` have an item for each treatment, and `harms` has a cohort,
    under its number, for each that has a harm. `cohort` and `truth` are the first treatment's.
    """

    def __init__(
        self,
        scenario: Scenario,
        policy: Iterable[Action],
        replicates: Sequence[int] | np.ndarray,
        indexes: range | None = None,
        traced: int = 0,
    ) -> None:
        scenario.require_calendar()
        self.scenario, numbers = scenario, range(len(scenario.treatments))
        self.keys = replicate_keys(scenario.seed, replicates)
        self.physicians = drawn = population.draw(scenario, self.keys, indexes)
        self.schedule = timeline.schedule(scenario, policy)
        self.truths = [
            truth_of(scenario, self.schedule, draw_effects(scenario, self.keys, n), n)
            for n in numbers
        ]
        states, alike = blank_states(scenario, self.keys, drawn, indexes is not None, traced)
        self.stepper = Stepper(states, alike and len(self.truths[0].standard) == 1)
        self.estimands = [Cohort(self.stepper, estimand) for estimand in range(len(states))]
        self.cohorts = self.estimands[: len(numbers)]
        self.harms = {int(c.features["treatment"]): c for c in self.estimands[len(numbers) :]}
        self.cohort, self.truth = self.cohorts[0], self.truths[0]
        harm_priors = (
            population.harm_priors(scenario.treatments[n], drawn.keys) for n in self.harms
        )
        for cohort, prior in zip(self.estimands, (*drawn.settings, *harm_priors), strict=True):
            cohort.prior_mean = cohort.belief_mean = prior["prior_mean"]
            cohort.prior_strength = prior["prior_strength"]
        self.baselines = [{n: own[n] for n in LEVERS if n in own} for own in drawn.settings]
        self.reached: dict[str, np.ndarray] = {}
        # The periods in which a treatment is launched, or an action starts, reports or has ended.
        self.turns = {treatment.launch for treatment in scenario.treatments} - {0}
        self.deliveries = defaultdict(list)
        for scheduled in self.schedule:
            span = scheduled.action.in_force(scenario.periods)
            self.turns |= {span.start, span.stop}
            if isinstance(scheduled.action, Feedback):
                self.turns |= set(scheduled.action.paid_dates(scenario.periods))
            for number, period in enumerate(scheduled.action.dates(scenario.periods)):
                luck = actions.RandomStream(self.keys, f"{scheduled.stream} delivery {number}")
                self.deliveries[period].append((scheduled, luck))
        self._set_levers(())
        if self.harms:  # so that whom an action targets in period 0 allows for them
            self.stepper.run(("believe",))

    def aim(self, action: Action) -> Cohort:
        """The estimand that an action speaks of."""
        number = self.scenario.treatment_number(action.treatment)
        return self.harms[number] if action.of_harm else self.cohorts[number]

    def treatment_of(self, action: Action) -> Cohort:
        return self.cohorts[self.scenario.treatment_number(action.treatment)]

    def run(self, tick: Callable[[float], None] | None = None, last: int | None = None) -> None:
        """To the last period, leaving the kernel only to act and to tell `tick` the share done."""
        stepper, end = self.stepper, 1 + (last or self.scenario.periods)
        stride = max(BETWEEN_TICKS // (self.physicians.keys.size * len(self.estimands)), 1)
        for stop in sorted({*self.turns, *self.deliveries, *range(0, end, stride), end}):
            while stepper.period < stop <= end:
                if tick:
                    tick(stepper.period / end)
                self.run_period()
                if not self._has_reports_to_come() and stepper.period < stop:
                    stepper.run(tuple(PERIOD), stop - stepper.period)
                    stepper.period = stop

    def run_period(self, instead: Mapping[str, Callable[[], None]] = {}) -> None:
        """The steps of kernel/period.py. Those in `instead` are done by that function."""
        self._act()
        if self._has_reports_to_come():
            instead = {**instead, "hear": self._hear}
        for replaced, steps in groupby(PERIOD, instead.__contains__):
            if replaced:
                for step in steps:
                    instead[step]()
            else:
                self.stepper.run(tuple(steps))
        self.stepper.period += 1

    def _has_reports_to_come(self) -> bool:
        return any(cohort.pools for cohort in self.estimands)

    def _act(self) -> None:
        period, horizon = self.stepper.period, self.scenario.periods
        if period in self.turns:
            if self.scenario.rivals and not period:
                self._choose_on_priors()
            # Targets are chosen before anything of this period happens, so order cannot matter.
            for scheduled in self.schedule:
                action, cohort = scheduled.action, self.treatment_of(scheduled.action)
                if isinstance(action, Feedback) and period in action.paid_dates(horizon):
                    cohort.shortfalls[scheduled.stream] = actions.shortfall(action, cohort)
                if action.at == period:
                    self.reached[scheduled.stream] = targeting.reached(
                        self.scenario, scheduled, cohort, self.physicians.group
                    )
            self._set_levers(s for s in self.schedule if period in s.action.in_force(horizon))
        for scheduled, luck in self.deliveries.get(period, ()):
            action = scheduled.action
            actions.deliver(action, self.aim(action), self.reached[scheduled.stream], luck)

    def _choose_on_priors(self) -> None:
        """For actions that target users in period 0. It leaves nobody convinced who was not."""
        before = [cohort.convinced.copy() for cohort in self.cohorts]
        self.stepper.run(("believe", "decide", "choose"))
        for cohort, convinced in zip(self.cohorts, before, strict=True):
            cohort.convinced = convinced

    def _hear(self) -> None:
        self.stepper.run(("hear",))
        for cohort in self.estimands:
            cohort.hear_registries()

    def _set_levers(self, in_force: Iterable[timeline.Scheduled]) -> None:
        """From the baseline each time, so that an action that has ended leaves no trace."""
        period, habit = self.stepper.period, bool(self.cohort.features["habit"])
        for number, cohort in self.harms.items():
            _set_truth(cohort, self.truths[number].harm)
        for cohort, truth, baseline in zip(self.cohorts, self.truths, self.baselines, strict=True):
            _set_truth(cohort, truth)
            if period and not habit:  # which this period may switch on
                cohort.heeded_mandate = cohort.mandate
            cohort.mandate = 0
            for lever, values in baseline.items():
                if lever == "threshold":  # NaN where it follows standard care
                    values = np.where(np.isnan(values), cohort.setting("standard"), values)
                setattr(cohort, lever, values)
        for scheduled in in_force:
            actions.set_levers(
                self.scenario, scheduled, self.cohorts, self.reached[scheduled.stream]
            )
        for cohort in (c for c in self.cohorts if period < c.features["launch"]):
            cohort.mandate = cohort.heeded_mandate = -1
            cohort.exposure = 0
        self.allow_for(slice(None))
        if self.schedule and not self.cohort.features["habit"]:
            for cohort in self.cohorts:
                cohort.heeded_mandate = cohort.mandate

    def allow_for(self, physicians: Any) -> None:
        """Switch on the features that these physicians' levers need, after any has been raised."""
        for cohort in self.estimands:
            cohort.allow_for(physicians)
        if self.scenario.rivals:  # which share out the patients, and the choice, together
            trying = any(cohort.features["trying"] for cohort in self.cohorts)
            mandated = any(c.features["mandated"] or c.mandate.any() for c in self.cohorts)
            for cohort in self.cohorts:
                cohort.features["trying"], cohort.features["mandated"] = trying, mandated


def _set_truth(cohort: Cohort, course: Any) -> None:
    now = [cohort.period]
    cohort.setting("standard")[...] = standard = course.standard[:, now]
    if cohort.features["binary"]:
        cohort.setting("outcome_sd")[...] = np.sqrt(standard * (1 - standard))
    cohort.effect[...], cohort.response = course.effect[:, now], course.response[:, now]
