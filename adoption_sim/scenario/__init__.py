"""The scenario: every setting of a study, frozen and validated."""

from adoption_sim.scenario.actions import Action, Luck, Policy
from adoption_sim.scenario.fields import Spread
from adoption_sim.scenario.scenario import NO_POLICY, Cell, Scenario

__all__ = ["NO_POLICY", "Action", "Cell", "Luck", "Policy", "Scenario", "Spread"]
