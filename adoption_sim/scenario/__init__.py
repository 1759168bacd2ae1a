"""The scenario: every setting of a study, frozen and validated."""

from adoption_sim.scenario.base import NO_POLICY
from adoption_sim.scenario.scenario import Scenario
from adoption_sim.settings.actions import Action
from adoption_sim.settings.spreads import Spread

__all__ = ["NO_POLICY", "Action", "Scenario", "Spread"]
