"""The posterior of the settings, for one observed curve or for several that share simulations."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from adoption_sim.errors import InputError
from adoption_sim.studies.calibrate.error_model import ErrorModel, Together, to_angle
from adoption_sim.studies.calibrate.sampler import Pool, effective_size, resample, temper

# (points[point, setting] in the unit cube, physicians) -> shares[point, period], from period 1.
# Every call uses the same random numbers, and an impossible point gives a row of NaN.
Curves = Callable[[np.ndarray, int], np.ndarray]
Model = ErrorModel | Together

MEMBERS = 100
POINTS = 3000
WORK = 100_000  # physician-periods for each point
ROUNDS = 12
POLISHING_ROUNDS = 2  # the last rounds look for the least squared error instead
FEWEST = 15  # a likelihood is flattened until its weight is spread over this many points
CHECKS = 16  # points that are run again with many more physicians


class Posterior(NamedTuple):
    points: np.ndarray  # [member, setting], equally weighted and in random order
    curves: np.ndarray  # [member, period]
    best: np.ndarray  # [setting]: the point tried whose curve has the least squared error
    effective_size: float  # how many independent points the members are worth
    power: float  # of the likelihood; below 1, the ensemble is wider than the posterior


def physicians_for(length: int) -> int:
    """How many to simulate for each point."""
    return int(np.clip(WORK / length, 500, 5000))


def sample_posteriors(
    curves: Curves, models: Sequence[Model], dimensions: int, seed: int, points: int = POINTS
) -> list[Posterior]:
    """A posterior for each model, under a uniform prior on the possible part of the unit cube.

    `curves` is called up to ROUNDS + 3 times. Each round draws near some model's favourites.
    """
    physicians, width = physicians_for(models[0].length), models[0].width
    many = min(16 * physicians, 30_000)
    pool = Pool(dimensions, seed)
    shares, luck = np.empty((0, width)), np.zeros(width)
    scores = np.empty((2, len(models), 0))
    weights = None
    for done in range(1, ROUNDS + 1):
        new = np.clip(curves(pool.extend(points // ROUNDS, weights), physicians) - luck, 0, 1)
        shares, scores = np.vstack([shares, new]), np.dstack([scores, _score(models, new)])
        if np.isfinite(shares[:, 0]).sum() < FEWEST:
            if done < ROUNDS // 2:
                continue
            raise InputError("ranges: nearly all combinations are impossible. Narrow the ranges.")
        aims = scores[0] if done < ROUNDS - POLISHING_ROUNDS else scores[1]
        log_prior = pool.log_weights
        weights = np.mean([temper(log_prior, aim, FEWEST)[0] for aim in aims], axis=0)
        if done == ROUNDS // 2:
            # All points share the luck of the same few physicians, which can be worth two points
            # of share. Measure it where the posterior lies, and take it out of every curve.
            checked = resample(weights, CHECKS)
            luck = np.mean(shares[checked] - curves(pool.points[checked], many), axis=0)
            shares = np.clip(shares - luck, 0, 1)
            scores = _score(models, shares)

    tried, found = pool.points, []
    for log_likelihood, closeness in zip(*scores, strict=True):
        weights, power = temper(log_prior, log_likelihood, FEWEST)
        members = pool.random.permutation(resample(weights, MEMBERS))
        if len(models) == 1:
            best = _checked_best(curves, models[0], tried, shares, many)
        else:  # checking would cost too much
            best = int(np.nanargmax(closeness))
        found.append(
            Posterior(tried[members], shares[members], tried[best], effective_size(weights), power)
        )
    return found


def _checked_best(
    curves: Curves, model: Model, points: np.ndarray, shares: np.ndarray, physicians: int
) -> int:
    """The closest point when run with many `physicians`: the closest with few was partly lucky."""
    errors: dict[int, float] = {}
    for _ in range(2):
        finalists = np.argsort(squared_error(model, shares))[: CHECKS // 2]
        precise = curves(points[finalists], physicians)
        errors.update(zip(finalists, squared_error(model, precise), strict=True))
        shares = shares - np.mean(shares[finalists] - precise, axis=0)
    return min(errors, key=errors.__getitem__)


def squared_error(model: Model, shares: np.ndarray) -> np.ndarray:
    return np.mean((shares[:, model.periods - 1] - model.shares) ** 2, axis=1)


def _score(models: Sequence[Model], shares: np.ndarray) -> np.ndarray:
    """The log likelihood[model, point], stacked on the closeness, which is −100·log RMSE."""
    angles = to_angle(shares)
    log_likelihoods = [model.log_likelihood(angles) for model in models]
    errors = [squared_error(model, shares) for model in models]
    return np.array([log_likelihoods, -50 * np.log(np.add(errors, 1e-12))])
