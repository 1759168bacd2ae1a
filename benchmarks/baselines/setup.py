"""Physicians and ties for the baselines, drawn with NumPy."""

from typing import Any, NamedTuple

import numba
import numpy as np
from scipy import sparse

from adoption_sim import Scenario

TIE = 1e-9


class People(NamedTuple):
    mean: np.ndarray
    strength: np.ndarray
    patients: np.ndarray
    trial_share: np.ndarray
    threshold: np.ndarray
    confidence: np.ndarray
    response: np.ndarray


def sample(rng: np.random.Generator, value: Any, count: int, family: str) -> np.ndarray:
    mean, sd = (value.mean, value.sd) if hasattr(value, "sd") else np.append(value, 0)[:2]
    if not sd:
        return np.full(count, float(mean))
    if family == "beta":
        strength = mean * (1 - mean) / sd**2 - 1
        return rng.beta(mean * strength, (1 - mean) * strength, count)
    if family == "normal":
        return rng.normal(mean, sd, count)
    sigma = np.sqrt(np.log(1 + (sd / mean) ** 2))
    return mean * rng.lognormal(-(sigma**2) / 2, sigma, count)


def people(cell: Scenario, rng: np.random.Generator) -> People:
    given, treatment, count = (
        cell.population,
        cell.treatment,
        cell.population.size * cell.replicates,
    )
    scale = "beta" if treatment.binary else "normal"
    effect = sample(rng, treatment.effect, cell.replicates, scale).repeat(given.size)
    return People(
        sample(rng, (given.prior_mean, given.heterogeneity), count, scale),
        sample(rng, given.prior_strength, count, "positive"),
        sample(rng, given.patients, count, "positive").round().astype(np.int64),
        sample(rng, given.trial_share, count, "beta"),
        sample(rng, cell.decision.threshold or treatment.standard, count, scale),
        sample(rng, cell.decision.confidence, count, "beta"),
        treatment.standard + treatment.adherence * (effect - treatment.standard),
    )


@numba.njit
def _attach(size: int, half: int) -> np.ndarray:
    """Preferential attachment: copy a random end of an earlier tie."""
    ends = np.zeros((size * half, 2), np.int64)
    for tie in range(half, size * half):
        newest = tie // half
        ends[tie, 0] = newest
        if newest <= half:
            ends[tie, 1] = tie % half % newest
        else:
            ends[tie, 1] = ends[np.random.randint(newest * half), np.random.randint(2)]  # noqa: NPY002
    return ends


def ties(cell: Scenario, rng: np.random.Generator) -> sparse.csr_array:
    """Ones where a physician hears another. A complete network is left to a sum."""
    network, size, count = (
        cell.network,
        cell.population.size,
        cell.population.size * cell.replicates,
    )
    half = network.degree // 2
    if network.kind in ("none", "complete"):
        return sparse.csr_array((count, count))
    if network.kind == "scale_free":
        mine, yours = np.concatenate([_attach(size, half) for _ in range(cell.replicates)]).T
    else:
        mine = np.tile(np.arange(size).repeat(half), cell.replicates)
        step = np.tile(np.arange(1, half + 1), count)
        rewired = np.flatnonzero(rng.random(step.size) < network.rewire)
        step[rewired] = rng.integers(1, size, rewired.size)
        yours = (mine + step) % size
    base = (np.arange(cell.replicates) * size).repeat(size * half)
    pairs = np.array([mine + base, yours + base], np.int32)[:, mine != yours]
    one_way = sparse.csr_array((np.ones(pairs.shape[1], bool), tuple(pairs)), (count, count))
    return (one_way + one_way.T).astype(float)


def is_plain(cell: Scenario) -> bool:
    """No memory, events, inertia or conformity."""
    extras = cell.events or cell.decision.inertia or cell.network.conformity
    return not extras and not cell.memory.model_fields_set
