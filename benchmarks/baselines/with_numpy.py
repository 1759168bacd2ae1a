"""Whole-array NumPy, with SciPy's special functions and sparse matrices."""

from typing import Any

import numpy as np
from scipy import special

from adoption_sim import Scenario
from benchmarks.baselines.setup import TIE, is_plain, people, ties


def convinced(cell: Scenario, total: Any, strength: Any, threshold: Any, confidence: Any) -> Any:
    """`total` and `strength` include the prior's."""
    if cell.decision.rule == "mean":
        return total > (threshold + TIE) * strength
    if cell.treatment.outcome_sd is None:
        return special.betainc(total, strength - total, threshold) < 1 - confidence - TIE
    z = (total - threshold * strength) / (cell.treatment.outcome_sd * np.sqrt(strength))
    return special.ndtr(z) > confidence + TIE


def run(cell: Scenario, rng: np.random.Generator) -> np.ndarray | None:
    if not is_plain(cell):
        return None
    who, network, sigma = people(cell, rng), cell.network, cell.treatment.outcome_sd
    heard, standard = ties(cell, rng) * network.weight, cell.treatment.standard
    limit = cell.decision.give_up * (sigma or np.sqrt(standard * (1 - standard)))
    # NumPy is faster when a setting that everyone shares is a single number.
    _, _, patients, share, threshold, confidence, response = (v if np.ptp(v) else v[0] for v in who)
    prior_total, lanes = who.mean * who.strength, len(who.mean)
    total, strength = prior_total.copy(), who.strength.copy()
    adopted, curve = np.zeros(lanes, bool), []
    for period in range(cell.periods + 1):
        using = convinced(cell, total, strength, threshold, confidence)
        adopted |= using
        curve.append((np.count_nonzero(adopted), np.count_nonzero(using)))
        if period == cell.periods:
            break
        n = patients
        if np.any(share < 1):
            n = np.where(using, patients, rng.binomial(patients, share, lanes))
        if limit < np.inf:
            count = strength - who.strength
            n = n * (using | (total - prior_total - count * standard >= -limit * np.sqrt(count)))
        if sigma:
            outcome = n * response + sigma * np.sqrt(n) * rng.standard_normal(lanes)
        else:
            outcome = rng.binomial(n, response, lanes)
        for known, new in ((strength, n), (total, outcome)):
            known += new
            if heard.nnz:
                known += heard @ new
            elif network.kind == "complete":
                rows = new.reshape(cell.replicates, -1)
                known += network.weight * (rows.sum(axis=1, keepdims=True) - rows).ravel()
    return np.array(curve) / lanes
