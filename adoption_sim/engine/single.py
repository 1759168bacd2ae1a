"""One replicate whose physicians can be read, edited and stepped one at a time, as agents are."""

import math
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import Any

import numba
import numpy as np

from adoption_sim.engine.batch import Batch
from adoption_sim.kernel import loop, state
from adoption_sim.scenario import Action, Scenario


class SingleRun(Batch):
    def __init__(
        self, scenario: Scenario, policy: Iterable[Action], replicate: int, traced: int
    ) -> None:
        super().__init__(scenario, policy, [replicate], traced=traced)
        self.binary, self.treating = scenario.treatment.binary, False
        self.has_habit = bool(self.cohort.features["habit"])
        self.caseloads: dict[int, float] = {}  # as seen this period, where changed since
        self._ready: dict[str, Callable[[int, int], None]] = {}

    def __getstate__(self) -> dict[str, Any]:
        """Without what points into the arrays, which a copy makes again for its own."""
        made = ("columns", "columns_of", "_handle")
        return {name: v for name, v in vars(self).items() if name not in made} | {"_ready": {}}

    @cached_property
    def columns(self) -> dict[str, Any]:
        """The first treatment's."""
        return self.columns_of[0]

    @cached_property
    def columns_of(self) -> list[dict[str, Any]]:
        """Each estimand's columns as memoryviews, which are faster than NumPy for one number."""
        return [{name: getattr(c, name)[0].data for name in c.columns} for c in self.estimands]

    def run_one(self, steps: str, physician: int) -> None:
        """`steps` has names from kernel/period.py, with spaces: text is faster to look up."""
        (self._ready.get(steps) or self._prepare(steps))(physician, self.stepper.period)

    def _prepare(self, steps: str) -> Callable[[int, int], None]:
        """With the types and addresses looked up once, rather than on every call."""
        calls = self.stepper.calls(tuple(steps.split()))
        addresses = np.column_stack([calls["address"], calls["state"]])
        run = loop.run_one.compile((numba.int64, numba.int64[:, ::1], numba.int64, numba.int64))
        return self._ready.setdefault(steps, partial(run, self._handle.address, addresses))

    @cached_property
    def _handle(self) -> loop.Handle:
        return loop.Handle(self.stepper.states, state.workspace())

    def own(self, lever: str, physician: int) -> float:
        """A lever as it would be with no action in force."""
        values = self.baselines[0][lever]
        value = float(values[0, physician] if np.ndim(values) else values)
        return float(self.cohort.state.settings["standard"][0]) if math.isnan(value) else value

    def set_own(self, lever: str, physician: int, value: float) -> None:
        """Any action in force is applied to it afresh when the next period starts."""
        cohort, columns = self.cohort, self.columns
        if (now := columns[lever][physician]) == self.own(lever, physician):
            treated = any(own["treated"][physician] for own in self.columns_of)
            if lever == "patients" and (treated or not self.treating):
                self.caseloads.setdefault(physician, now)
            columns[lever][physician] = value
        if np.ndim(self.baselines[0][lever]) == 0:
            self.baselines[0][lever] = np.full(cohort.shape, self.baselines[0][lever])
        self.baselines[0][lever][0, physician] = value
        self.turns |= {cohort.period, cohort.period + 1}
        if self.treating:  # any later, and it waits for the next period
            self.allow_for(physician)
            self.has_habit = bool(cohort.features["habit"])
            self._ready.clear()

    def run_period(self, instead: Any = {}) -> None:  # noqa: B006
        """Here `instead` may also have "step", which comes before the period is recorded."""

        def treat() -> None:
            for cohort in self.estimands:
                cohort.treated = cohort.outcome = 0
            self.treating = True
            instead["treat"]()
            self.treating = False

        def as_seen(step: str) -> None:
            """With the caseloads that physicians had when they treated."""
            if step == "record" and "step" in instead:
                instead["step"]()
            changed = list(self.caseloads)
            coming = self.cohort.patients[0, changed]
            self.cohort.patients[0, changed] = list(self.caseloads.values())
            self.stepper.run((step,))
            self.cohort.patients[0, changed] = coming

        self.caseloads.clear()
        own: dict[str, Any] = {"record": partial(as_seen, "record")} if instead else {}
        if "treat" in instead:
            own |= {"treat": treat, "observe": partial(as_seen, "observe")}
        super().run_period({**instead, **own})

    def _act(self) -> None:
        super()._act()
        self.has_habit = bool(self.cohort.features["habit"])
        self._ready.clear()  # an action may have switched a feature on
