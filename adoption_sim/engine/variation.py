"""Values that keep a stated mean and SD.

Each is a rising function of a standard Normal score, so a physician holds the same rank in every
cell of a sweep.
"""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy import special

from adoption_sim.kernel.quantiles import shares_from_logits

Family = Callable[[np.ndarray, float, float], np.ndarray]

TABLE_END = 5.0
TABLE_SCORES = np.linspace(-TABLE_END, TABLE_END, 129)


def normal(scores: np.ndarray, mean: float, sd: float) -> np.ndarray:
    return mean + sd * scores


def log_normal(scores: np.ndarray, mean: float, sd: float) -> np.ndarray:
    variance = math.log1p((sd / mean) ** 2)
    return mean * np.exp(math.sqrt(variance) * scores - variance / 2)


def beta(scores: np.ndarray, mean: float, sd: float) -> np.ndarray:
    strength = mean * (1 - mean) / sd**2 - 1
    if strength * min(mean, 1 - mean) > 1e10:  # so narrow that it is Normal to every digit
        return normal(scores, mean, sd)
    shapes = mean * strength, (1 - mean) * strength
    shares = np.full(scores.shape, np.nan)
    if (table := _logit_table(*shapes)) is not None:
        shares_from_logits(shares.reshape(-1), scores.reshape(-1), table, TABLE_END)
    if (missing := np.isnan(shares)).any():
        shares[missing] = special.expit(_logits(scores[missing], *shapes))
    return shares


def _logits(scores: np.ndarray, a: float, b: float) -> np.ndarray:
    """Beta quantiles as log-odds, each found from the nearer end of 0..1 to keep its digits."""
    low = special.ndtr(scores) < special.betainc(a, b, 0.5)
    side = np.where(low, 1.0, -1.0)
    near = special.betaincinv(np.where(low, a, b), np.where(low, b, a), special.ndtr(side * scores))
    return side * special.logit(near)


@lru_cache(maxsize=256)
def _logit_table(a: float, b: float) -> np.ndarray | None:
    """A table a hundred times faster than SciPy's quantile, if it is within 1e-5 in log-odds."""
    for scores in (TABLE_SCORES, np.linspace(-TABLE_END, TABLE_END, 2049)):
        table = _logits(scores, a, b)
        with np.errstate(invalid="ignore"):
            if np.abs(np.diff(table, 4)).max() * 3 / 128 < 1e-5:
                return table
    return None


def counts(scores: np.ndarray, mean: float, sd: float) -> np.ndarray:
    return np.rint(log_normal(scores, *_before_rounding(mean, sd)))


@lru_cache(maxsize=256)
def _before_rounding(mean: float, sd: float) -> tuple[float, float]:
    """The mean and SD of the log-normal that has the stated ones once it is rounded."""
    if sd > 3 and mean > 20 and mean > sd:
        return mean, math.sqrt(sd**2 - 1 / 12)  # Sheppard's correction is all that is needed
    from scipy import optimize

    whole = np.arange(max(int(mean) - 1000, 0), int(mean) + 1000)
    edges = np.log(np.maximum(np.append(whole - 0.5, whole[-1] + 0.5), 1e-300))

    def moment(power: int, mu: float, sigma: float) -> float:
        """Rounding counts near the mean; further out its errors cancel."""
        near = np.diff(special.ndtr((edges - mu) / sigma)) @ whole**power
        low, high = special.ndtr((edges[[0, -1]] - mu) / sigma - power * sigma)
        return float(near + (1 - high + low) * math.exp(power * mu + (power * sigma) ** 2 / 2))

    def centre(sigma: float) -> float:
        start = math.log(mean) - sigma**2 / 2
        return float(
            optimize.brentq(lambda mu: moment(1, mu, sigma) - mean, start - 30, start + 30)
        )

    def excess(sigma: float) -> float:
        return moment(2, centre(sigma), sigma) - mean**2 - sd**2

    least = 0.01 / (mean + 1)
    sigma = least if excess(least) >= 0 else optimize.brentq(excess, least, 4.0)
    unrounded = math.exp(centre(sigma) + sigma**2 / 2)
    return unrounded, unrounded * math.sqrt(math.expm1(sigma**2))
