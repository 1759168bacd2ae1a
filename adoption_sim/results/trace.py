"""A few physicians' beliefs, period by period, from the first replicate."""

from typing import Any

import numpy as np

from adoption_sim.belief import Belief
from adoption_sim.kernel import layout
from adoption_sim.kernel.exceedance import demand
from adoption_sim.scenario import Scenario

BELIEFS = (
    *("id", "period", "prior_mean", "prior_strength", "count", "total", "belief_mean"),
    *("familiarity", "threshold", "confidence", "adopted", "using", "outcome_sd"),
)


def beliefs(scenario: Scenario, trace: np.ndarray) -> dict[str, Any]:
    periods, _, seats = trace.shape
    x = trace.transpose(1, 2, 0).reshape(layout.COLUMNS, -1)
    return {
        "id": np.arange(seats).repeat(periods),
        "period": np.tile(np.arange(periods), seats),
        "prior_mean": x[layout.PRIOR_MEAN],
        "prior_strength": x[layout.PRIOR_STRENGTH],
        "count": x[layout.COUNT],
        "total": x[layout.TOTAL],
        "belief_mean": x[layout.BELIEF],
        "familiarity": x[layout.FAMILIARITY] if scenario.memory.mixes else 1,
        "threshold": demand.py_func(x, scenario.network.conformity, slice(None)),
        "confidence": x[layout.CONFIDENCE],
        "adopted": np.isfinite(x[layout.ADOPTED_AT]),
        "using": x[layout.USING],
        "outcome_sd": scenario.treatment.outcome_sd or 0,
    }


def with_exceedance(columns: dict[str, Any]) -> dict[str, Any]:
    """The exact probability, which the run itself seldom needs."""
    outcome_sd = columns.pop("outcome_sd")[0] or None
    prior = Belief(columns["prior_mean"], columns["prior_strength"], outcome_sd)
    evidence = (columns[name] for name in ("count", "total", "familiarity", "threshold"))
    return columns | {"exceedance": prior.mixed_exceedance(*evidence)}
