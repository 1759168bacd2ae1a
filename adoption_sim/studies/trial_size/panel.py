"""The clinicians whom a trial is to convince."""

from dataclasses import dataclass

import numpy as np

from adoption_sim.belief import Belief
from adoption_sim.engine.population import draw_physicians
from adoption_sim.errors import InputError, suggest
from adoption_sim.scenario import Scenario, Spread

DEMANDS = ("own", "median")
MOST_CLINICIANS = 100_000


@dataclass(frozen=True, eq=False)
class Clinicians:
    mean: np.ndarray
    strength: np.ndarray
    outcome_sd: float | None
    rule: str
    threshold: np.ndarray
    confidence: np.ndarray

    @property
    def prior(self) -> Belief:
        return Belief(self.mean, self.strength, self.outcome_sd)

    def prior_of(self, index: int) -> Belief:
        return Belief(float(self.mean[index]), float(self.strength[index]), self.outcome_sd)

    def convinced(self, weight: float, estimate: float) -> np.ndarray:
        updated = self.prior.update(weight, weight * estimate)
        return np.asarray(updated.convinced(self.rule, self.threshold, self.confidence))


def read_clinicians(scenario: Scenario, demand: str) -> tuple[np.ndarray, Clinicians, float, float]:
    """The clinicians' ids and priors, and the true effect's mean and SD."""
    if demand not in DEMANDS:
        raise InputError(f"demand is {demand!r}. {suggest(str(demand), DEMANDS)}")
    scenario = scenario.first()
    if (file := scenario.population.file) is not None:
        # Resampling a panel would only add noise, and could leave its sceptic out.
        scenario = Scenario(
            seed=scenario.seed,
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
    threshold = drawn["threshold"]
    panel = Clinicians(
        drawn["prior_mean"],
        drawn["prior_strength"],
        None if treatment.binary else treatment.outcome_sd,
        scenario.decision.rule,
        np.full_like(threshold, np.median(threshold)) if demand == "median" else threshold,
        drawn["confidence"],
    )
    effect = treatment.effect
    mean, sd = (effect.mean, effect.sd) if isinstance(effect, Spread) else (effect, 0.0)
    return drawn["id"], panel, mean, sd
