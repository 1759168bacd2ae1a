"""An observed curve as it is fitted: on the scenario's periods, and without its held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from adoption_sim.inputs.observed import CUMULATIVE, Observed
from adoption_sim.studies.calibrate import outliers
from adoption_sim.studies.calibrate.error_model import Band, ErrorModel, to_angle, to_share
from adoption_sim.studies.calibrate.market import Market
from adoption_sim.studies.calibrate.posterior import physicians_for


@dataclass(frozen=True, eq=False)
class Series:
    """Curves that go with it have a value for each period of its `timeline`."""

    observed: Observed
    timeline: np.ndarray  # every period from the first observation to the end of the forecast
    cut: int  # the last period that may be fitted
    last: int  # the last that was observed, in any group
    breaks: Sequence[int] = ()  # periods in which an event may make the curve jump
    market: Market | None = None  # if several treatments were observed
    suspect: Sequence[int] = ()  # periods in which another share of the same whole is an outlier

    @cached_property
    def parts(self) -> list["Series"]:
        """Each treatment's own series, in the order in which their curves are laid end to end."""
        if self.market is None:
            return [self]
        curves = (self.observed.treatments[name] for name in self.market.numbers)
        parts = [replace(self, observed=curve, market=None) for curve in curves]
        if not self.market.closed:
            return parts
        # If the shares add to 1, an error in one is an error in the rest.
        suspect = [period for part in parts for period in part.observed.periods[part.jumps != 0]]
        return [replace(part, suspect=suspect) for part in parts]

    def of_group(self, name: str) -> "Series":
        return replace(self, observed=self.observed.groups[name])

    @cached_property
    def places(self) -> np.ndarray:
        """Each observed row's place on the timeline, counted from 1."""
        return self.observed.periods - self.timeline[0] + 1

    @cached_property
    def seen(self) -> np.ndarray:
        """Which rows are not held out."""
        return self.observed.periods <= self.cut

    @cached_property
    def jumps(self) -> np.ndarray:
        """Of each row that is an outlier, and else 0. A jump just after an event is believed."""
        periods, found = self.observed.periods[self.seen], np.zeros(len(self.seen))
        found[self.seen] = outliers.jumps(periods, self.observed.shares[self.seen])
        if len(periods) >= outliers.FEWEST_ROWS:
            also = np.isin(self.observed.periods, self.suspect) & (found == 0)
            angles = to_angle(self.observed.shares)
            found[also] = np.diff(angles, prepend=angles[0])[also]
        after = np.searchsorted(self.observed.periods, self.breaks)
        found[after[after < len(found)]] = 0
        return found

    @cached_property
    def fitted(self) -> np.ndarray:
        """Which rows are fitted."""
        return self.seen & (self.jumps == 0)

    def error_model(self, shared: np.ndarray | None = None, size: float = np.inf) -> ErrorModel:
        """`shared` is the covariance of the luck of `size` physicians who are not independent."""
        n = self.observed.n
        if n is not None:
            n = 1 / np.maximum(1 / n[self.fitted] - 1 / size, 1e-12)
        return ErrorModel(
            self.places[self.fitted],
            self.observed.shares[self.fitted],
            len(self.timeline),
            n,
            self.observed.measure in CUMULATIVE,
            [period - self.timeline[0] + 1 for period in self.breaks],
            0.0 if shared is None else shared,
            physicians_for(len(self.timeline)),
        )

    def hedged(self, forecast: Band) -> Band:
        """An outlier in the last row may be a step that lasts, so the band reaches that too."""
        jump = self.jumps[self.seen][-1:].sum()
        low = to_share(to_angle(forecast.low) + min(jump, 0))
        return Band(forecast.middle, low, to_share(to_angle(forecast.high) + max(jump, 0)))
