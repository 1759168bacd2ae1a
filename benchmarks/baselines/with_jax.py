"""JAX, where it is competitive: no Beta tails, no network, and small, equal caseloads."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from scipy import special, stats

from adoption_sim import Scenario
from benchmarks.baselines.setup import TIE, is_plain, people

jax.config.update("jax_enable_x64", True)


@partial(jax.jit, static_argnums=range(3))
def _scan(
    periods: int, patients: int, fixed: tuple[Any, ...], mean: Any, strength: Any, seed: Any
) -> Any:
    share, response, standard, threshold, sigma, z, limit = fixed
    counts = np.arange(patients + 1)

    def judge(count: Any, total: Any) -> Any:
        lead = (mean * strength + total) / (strength + count) - threshold
        return lead * jnp.sqrt(strength + count) > z * sigma if z else lead > TIE

    def period(state: Any, key: Any) -> Any:
        count, total, using, adopted = state
        n: Any = patients
        if share < 1:
            key, other = jax.random.split(key)
            u = jax.random.uniform(other, mean.shape)
            n = jnp.where(
                using, n, sum(u > edge for edge in stats.binom.cdf(counts[:-1], n, share))
            )
        if limit < np.inf:
            n = n * (using | (total - count * standard >= -limit * jnp.sqrt(count)))
        if sigma:
            total += n * response + sigma * jnp.sqrt(n * 1.0) * jax.random.normal(key, mean.shape)
        else:
            u = jax.random.uniform(key, mean.shape)
            edges = jnp.asarray(stats.binom.cdf(counts[:-1, None], counts, response))
            total += sum((u > edge[n]).astype(float) for edge in edges)
        count += n
        using = judge(count, total)
        adopted |= using
        return (count, total, using, adopted), jnp.array([adopted.sum(), using.sum()])

    nothing = 0.0 if share == 1 and limit == np.inf else jnp.zeros_like(mean)
    start = judge(0.0, 0.0)
    state = (nothing, jnp.zeros_like(mean), start, start)
    later = jax.lax.scan(period, state, jax.random.split(jax.random.key(seed), periods))[1]
    return jnp.vstack([jnp.array([start.sum()] * 2), later]) / mean.size


def run(cell: Scenario, rng: np.random.Generator) -> np.ndarray | None:
    treatment, decision, given = cell.treatment, cell.decision, cell.population
    varies = any(hasattr(v, "sd") for v in (treatment.effect, given.patients, given.trial_share))
    needs_beta = treatment.binary and decision.rule != "mean"
    if varies or needs_beta or cell.network.kind != "none" or not is_plain(cell):
        return None
    who, standard, sigma = people(cell, rng), treatment.standard, treatment.outcome_sd
    z = 0 if decision.rule == "mean" else special.ndtri(who.confidence[0] + TIE)
    limit = decision.give_up * (sigma or (standard * (1 - standard)) ** 0.5)
    fixed = (who.trial_share[0], who.response[0], standard, who.threshold[0], sigma, z, limit)
    seed = rng.integers(2**31)
    return np.asarray(
        _scan(cell.periods, int(who.patients[0]), fixed, who.mean, who.strength, seed)
    )
