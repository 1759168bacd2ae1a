"""A few physicians' beliefs, period by period, from the first replicate."""

import numpy as np

from adoption_sim.belief import Belief
from adoption_sim.kernel import layout
from adoption_sim.kernel.exceedance import demand
from adoption_sim.scenario import Scenario

BELIEFS = (
    *("id", "period", "prior_mean", "prior_strength", "count", "total", "belief_mean"),
    *("familiarity", "threshold", "exceedance", "confidence", "adopted", "using"),
)


def beliefs(scenario: Scenario, trace: np.ndarray) -> dict[str, np.ndarray]:
    periods, _, seats = trace.shape
    x = trace.transpose(1, 2, 0).reshape(layout.COLUMNS, -1)
    weight = x[layout.FAMILIARITY] if scenario.memory.mixes else np.ones(x.shape[1])
    threshold = demand.py_func(x, scenario.network.conformity, slice(None))
    prior = Belief(x[layout.PRIOR_MEAN], x[layout.PRIOR_STRENGTH], scenario.treatment.outcome_sd)
    return {
        "id": np.arange(seats).repeat(periods),
        "period": np.tile(np.arange(periods), seats),
        "prior_mean": prior.mean,
        "prior_strength": prior.strength,
        "count": x[layout.COUNT],
        "total": x[layout.TOTAL],
        "belief_mean": x[layout.BELIEF],
        "familiarity": weight,
        "threshold": threshold,
        "exceedance": prior.mixed_exceedance(x[layout.COUNT], x[layout.TOTAL], weight, threshold),
        "confidence": x[layout.CONFIDENCE],
        "adopted": np.isfinite(x[layout.ADOPTED_AT]),
        "using": x[layout.USING],
    }
