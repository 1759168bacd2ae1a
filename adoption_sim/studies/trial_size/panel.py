"""The clinicians whom a trial is to convince."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from adoption_sim.belief import Belief
from adoption_sim.engine.population import draw_physicians
from adoption_sim.errors import InputError, suggest
from adoption_sim.scenario import Scenario, Spread
from adoption_sim.settings.spreads import Range
from adoption_sim.studies.elicit import INTERVAL, extremes

DEMANDS = ("own", "median")
MOST_CLINICIANS = 100_000


@dataclass(frozen=True, eq=False)
class Clinicians:
    """Their priors and demands, and the true effect of the treatment that they are to judge."""

    ids: np.ndarray
    mean: np.ndarray
    strength: np.ndarray
    outcome_sd: float | None
    rule: str
    threshold: np.ndarray
    confidence: np.ndarray
    effect: float
    effect_sd: float

    @property
    def prior(self) -> Belief:
        return Belief(self.mean, self.strength, self.outcome_sd)

    @cached_property
    def extremes(self) -> tuple[int, int]:
        """The sceptic and the enthusiast."""
        return extremes(self.prior.quantile(0.5), self.prior.sd)

    def extremes_after(self, count: Any, total: Any) -> dict[str, Any]:
        """What those two believe after this evidence, and whether their intervals overlap."""
        found = {}
        for name, index in zip(("sceptic", "enthusiast"), self.extremes, strict=True):
            prior = Belief(self.mean[index], self.strength[index], self.outcome_sd)
            belief = prior.update(count, total)
            found[f"{name}_exceedance"] = belief.exceedance(self.threshold[index])
            found[f"{name}_mean"] = belief.mean
            found[f"{name}_low"], found[f"{name}_high"] = belief.interval(INTERVAL)
        highest_low = np.maximum(found["sceptic_low"], found["enthusiast_low"])
        lowest_high = np.minimum(found["sceptic_high"], found["enthusiast_high"])
        return found | {"agree": highest_low <= lowest_high}

    def convinced(self, weight: float, estimate: float) -> np.ndarray:
        updated = self.prior.update(weight, weight * estimate)
        return np.asarray(updated.convinced(self.rule, self.threshold, self.confidence))


def read_clinicians(scenario: Scenario, demand: str) -> Clinicians:
    if demand not in DEMANDS:
        raise InputError(f"demand is {demand!r}. {suggest(str(demand), DEMANDS)}")
    scenario = scenario.first()
    if (file := scenario.population.file) is not None:
        # Resampling a panel would only add noise, and could leave its sceptic out.
        scenario = Scenario(
            seed=scenario.seed,
            calendar=scenario.calendar,
            treatment=scenario.treatment,
            population=scenario.population.stated() | {"size": len(file.ids)},
            decision=scenario.decision,
        )
    if scenario.population.size > MOST_CLINICIANS:
        raise InputError(
            f"population.size is {scenario.population.size:,}, but a trial can be sized for at "
            f"most {MOST_CLINICIANS:,} clinicians. Use a sample of them."
        )
    drawn, treatment = draw_physicians(scenario), scenario.treatment
    threshold, effect = drawn["threshold"] + drawn.get("harm_allowance", 0), treatment.effect
    threshold = np.clip(threshold, 0, 1) if treatment.binary else threshold
    if isinstance(effect, Range):
        raise InputError(
            "treatment.effect: a trial is sized for a known effect, or for one with a mean and an "
            f"SD. For this range those are {{ mean = {effect.mean:.4g}, sd = {effect.sd:.3g} }}."
        )
    return Clinicians(
        drawn["id"],
        drawn["prior_mean"],
        drawn["prior_strength"],
        None if treatment.binary else treatment.outcome_sd,
        scenario.decision.rule,
        np.full_like(threshold, np.median(threshold)) if demand == "median" else threshold,
        drawn["confidence"],
        *((effect.mean, effect.sd) if isinstance(effect, Spread) else (effect, 0.0)),
    )
