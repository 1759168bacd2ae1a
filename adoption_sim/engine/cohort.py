"""The physicians of one or more replicates, as they stand towards one estimand."""

from collections import defaultdict
from functools import cached_property
from typing import Any

import numpy as np

from adoption_sim.engine.registry import Pool
from adoption_sim.engine.stepper import Stepper
from adoption_sim.kernel import formulas, state
from adoption_sim.kernel.hear import fits_packed

# Each column's block of the state, and its place there.
COLUMNS = {
    name: (block, place)
    for block, names in (
        ("physician", state.PhysicianColumns),
        ("use", state.UseColumns),
        ("belief", state.BeliefColumns),
    )
    for place, name in enumerate(names._fields)
}


class Cohort:
    """What an action sees and edits: the treatment that it is aimed at, and its benefit or harm.

    Each column of kernel/state.py is an attribute, such as `threshold`: an array with a row a
    replicate and a column a physician, which can be assigned to or edited in place.
    """

    def __init__(self, stepper: Stepper, estimand: int) -> None:
        self.stepper, self.state, self.shape = stepper, stepper.states[estimand], stepper.shape
        self.effect = np.zeros((self.shape[0], 1))  # the truth now, undiluted
        self.pools: dict[int, Pool] = defaultdict(Pool)
        self.shortfalls: dict[str, np.ndarray] = {}  # in each feedback's latest report
        self.adopted_at[...] = np.inf
        if not self.features["mean_rule"]:
            self.last_bar[...] = np.nan
            if self.features["familiarity"]:
                self.last_prior_threshold[...] = np.nan

    def __getattr__(self, name: str) -> np.ndarray:
        if name not in COLUMNS:
            raise AttributeError(f"A cohort has no {name}.")
        block, place = COLUMNS[name]
        return getattr(self.state, block)[place, : self.state.keys.size].reshape(self.shape)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in COLUMNS:
            getattr(self, name)[...] = value
        else:
            super().__setattr__(name, value)

    @property
    def columns(self) -> list[str]:
        """The names of those that its features need."""
        return [
            n for n, (block, place) in COLUMNS.items() if place < len(getattr(self.state, block))
        ]

    @property
    def period(self) -> int:
        return self.stepper.period

    @property
    def features(self) -> Any:
        return self.state.features[0]

    def setting(self, name: str) -> np.ndarray:
        """One of state.SETTINGS, with a row a replicate."""
        return self.state.settings[name][:, None]

    @property
    def outcome_sd(self) -> np.ndarray | None:
        return None if self.features["binary"] else self.setting("outcome_sd")

    @property
    def effective_threshold(self) -> np.ndarray:
        conformity = self.setting("conformity")
        return formulas.effective_threshold(
            self.threshold, conformity, self.colleagues_using, self.harm_allowance
        )

    @property
    def weight_on_posterior(self) -> np.ndarray:
        return self.familiarity if self.features["familiarity"] else np.ones(self.shape)

    def allow_for(self, physicians: Any) -> None:
        """Switch on the features that these physicians' levers need, after any has been raised."""
        features = self.features
        patients, trial_share, exposure, habit = (
            getattr(self, lever)[:, physicians].max()
            for lever in ("patients", "trial_share", "exposure", "habit")
        )
        if habit and not features["habit"]:
            self.heeded_conviction = self.convinced
            if features["rivals"]:
                self.heeded_margin = self.margin
        features["habit"] |= habit > 0
        features["trying"] |= trial_share > 0
        features["exposure"] |= exposure > 0
        first_hand = patients + np.ceil(patients * exposure)
        features["packed"] &= fits_packed(self._most_colleagues, first_hand)

    @cached_property
    def _most_colleagues(self) -> int:
        return int(self.state.ties.colleagues.max(initial=0))

    def tell(self, reached: np.ndarray, patients: Any, mean: Any) -> None:
        """Queue evidence for this period: so many patients' worth, with this mean outcome."""
        self.features["published"] = True
        weight = reached * patients
        self.published_count += weight
        self.published_total += weight * mean

    def pool(self, reached: np.ndarray, credibility: float, delay: int, bias: float) -> None:
        """Report everyone's outcomes of this period to those reached, `delay` periods on."""
        self.features["published"] = True
        if self.period + delay < self.state.records.totals.shape[1]:
            self.pools[self.period].add(self.period + delay, reached, credibility, bias)

    def hear_registries(self) -> None:
        for period, pool in list(self.pools.items()):
            pool.report(self)
            if not pool.reports:
                del self.pools[period]
