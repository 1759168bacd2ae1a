"""Taking the estimands' states through the steps of a period, on one thread or several."""

import threading
from concurrent.futures import Executor
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from adoption_sim.errors import InputError
from adoption_sim.kernel import loop, state
from adoption_sim.kernel.record import count_reasons

_thread = threading.local()


class Stepper:
    def __init__(self, states: list[state.State], alike: bool) -> None:
        """`alike` says that the replicates' settings are the same, and will stay so."""
        self.states, features = states, states[0].features[0]
        self.shape = len(states[0].settings), int(features["replicate_size"])
        self.tiles = loop.tiles(*self.shape, alike)
        self.in_step = -(-self.shape[1] // state.TILE) if features["network"] else 1
        self.period = 0  # the one that is under way, or next
        self.threads: tuple[Executor, int] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_handles"}

    def calls(self, steps: tuple[str, ...]) -> np.ndarray:
        return _program(steps, b"".join(each.features.tobytes() for each in self.states))

    def run(self, steps: tuple[str, ...], periods: int = 1) -> None:
        """These steps of this period, and of the next few. The period's number stays."""
        calls = self.calls(steps)
        if self.threads is None:
            self._run(calls, self.tiles, self.in_step, self.period, periods)
        else:
            for period in range(self.period, self.period + periods):
                self._run_on_threads(calls, period, *self.threads)
        if any(each.features["failed"][0] for each in self.states):
            raise InputError(
                "A belief is too extreme for its exceedance probability to be computed. "
                "Lower population.prior_strength or the amount of evidence."
            )

    def count_reasons(self) -> np.ndarray:
        """For the first treatment."""
        reasons = self.states[0].records.reasons
        reasons[...] = 0
        self._run(loop.calling(count_reasons), self.tiles, 1, 0, 1)
        return reasons

    def _run_on_threads(self, calls: np.ndarray, period: int, pool: Executor, count: int) -> None:
        breaks = calls["waits"][1:] | (calls["in_order"][1:] != calls["in_order"][:-1])
        for phase in filter(len, np.split(calls, np.flatnonzero(breaks) + 1)):
            own, *rest = np.array_split(self.tiles, 1 if phase["in_order"][0] else count)
            others = [pool.submit(self._run, phase, part, 1, period, 1) for part in rest]
            self._run(phase, own, 1, period, 1)
            for other in others:
                other.result()

    def _run(
        self, calls: np.ndarray, tiles: np.ndarray, in_step: int, first: int, periods: int
    ) -> None:
        if not hasattr(_thread, "workspace"):
            _thread.workspace = state.workspace()
        if (thread := threading.get_ident()) not in self._handles:
            self._handles[thread] = loop.Handle(self.states, _thread.workspace)
        loop.run(self._handles[thread].address, calls, tiles, in_step, first, first + periods)

    @cached_property
    def _handles(self) -> dict[int, loop.Handle]:
        return {}


@lru_cache(maxsize=1024)
def _program(steps: tuple[str, ...], features: bytes) -> np.ndarray:
    return loop.program(steps, np.frombuffer(features, state.FEATURES))
