"""How an observed curve differs from the simulator's, and the forecast that follows.

On the scale z = arcsin √share, where binomial noise has one size at every share,

    observed(t) = simulated(t) + drift(t) + walk(t) + noise(t) + luck(t)

The drift is smooth (Matérn 3/2), the walk is Brownian and the noise is white. The drift is pinned
near 0 at the first and last observations and before each event, and the walk at the last. So the
settings must explain where the curve began, turned and is now, and may miss elsewhere. The three
sizes are unknown, and are integrated out on a grid. Luck is that of observing only n physicians,
and is the only part that n scales, plus any that the physicians share.
"""

from collections.abc import Sequence
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from scipy.interpolate import BSpline
from scipy.linalg import block_diag, orth
from scipy.special import logit, ndtri, softmax

# SDs on the z scale, where 0.01 is one point at a share of a half. The walk's is for the data's
# whole span, which is also the drift's length scale.
DRIFT_SIZES = np.geomspace(0.06, 0.48, 4)
WALK_SIZES = np.geomspace(0.002, 0.256, 8)
NOISE_SIZES = np.geomspace(0.0004, 0.0512, 8)
PIN = 0.015  # the SD of the drift where it is pinned
KNOTS, MOST_KNOTS = 5, 40  # spline pieces over the data's span, and in all
# Scales the part of a forecast's band that is due to the drift and the settings. It is empirical:
# at 1, the 90% band held 95% of the held-out points of seventeen real curves.
BAND_SCALE = 0.7


class Band(NamedTuple):
    """A central curve, and its 5th and 95th percentiles. Each is a share, by period."""

    middle: np.ndarray
    low: np.ndarray
    high: np.ndarray


def to_angle(shares: np.ndarray) -> np.ndarray:
    return np.arcsin(np.sqrt(np.clip(shares, 0, 1)))


def to_share(angles: np.ndarray) -> np.ndarray:
    return np.sin(np.clip(angles, 0, np.pi / 2)) ** 2


class ErrorModel:
    """The likelihood of simulated curves, each for periods 1 to `length`, given one observed curve.

    `periods` are those observed, rising from 1 or later. `n` is the number of physicians behind
    each share, if they are few: the same ones throughout if `cohort`, and else a fresh sample each
    time. `shared` is the covariance[period, period] of any luck that physicians share, which no n
    averages away. `breaks` are the periods in which a known event may make the curve jump.
    `simulated` is the number of physicians behind each simulated curve.
    """

    def __init__(
        self,
        periods: np.ndarray,
        shares: np.ndarray,
        length: int,
        n: float | np.ndarray | None = None,
        cohort: bool = False,
        breaks: Sequence[int] = (),
        shared: float | np.ndarray = 0.0,
        simulated: int | None = None,
    ) -> None:
        if len(periods) < 2 or np.any(np.diff(periods, prepend=0) <= 0) or periods[-1] > length:
            raise ValueError(f"two or more periods are needed, rising from 1 to at most {length}")
        if not np.all((shares >= 0) & (shares <= 1)):
            raise ValueError("shares must be from 0 to 1: leave out the periods that have none")
        self.periods, self.shares, self.length = periods, shares, length
        self.width = length  # of a simulated curve
        self._rows = periods - 1
        before_breaks = [self._rows[periods < period][-1:] for period in breaks]
        self._pins = np.unique(np.concatenate([self._rows[[0, -1]], *before_breaks]))
        self._angles = to_angle(shares)
        self._basis = _spline_basis(length, periods[-1], breaks)
        self._drift, self._walk = _gap_covariances(periods, length)
        own = 0.0 if n is None else _luck_covariance(periods, shares, length, n, cohort)
        self._luck = own + shared
        if simulated:
            # Smoothing leaves some of a simulated curve's own luck. Unless that is allowed for, a
            # very smooth series prefers the luckiest few points to the closest.
            smoothing = self._basis @ self._basis.T
            luck = _luck_covariance(periods, shares, length, simulated, cohort=True)
            self._luck = self._luck + smoothing @ luck @ smoothing
        self._sizes = [(d, *rest) for rest in self._plausible_roughness() for d in DRIFT_SIZES]
        forms, log_scales = zip(*map(self._quadratic_form, self._sizes), strict=True)
        self._forms, self._log_scales = np.array(forms), np.array(log_scales)

    def log_likelihood(self, angles: np.ndarray) -> np.ndarray:
        """Up to a constant, for each row of to_angle(curves[point, period]); −inf for NaN."""
        by_size = self._by_size(angles)
        most = by_size.max(axis=1)
        found = most + np.log(np.exp((by_size - most[:, None]).clip(-50)).sum(axis=1))
        return np.where(np.isnan(found), -np.inf, found)

    def forecast(self, curves: np.ndarray) -> Band:
        """What would be observed in each period, given an ensemble's curves[member, period].

        Each member's gap from the data is carried forward as the error model expects. Up to the
        last observation the answer is the data itself, with its gaps filled and no band.
        """
        weights = softmax(self._by_size(to_angle(curves)), axis=1)
        # Evenly spaced draws from all (size, member) pairs stand for the whole mixture.
        draws = 4 * len(curves)
        picks = np.searchsorted(
            np.cumsum(weights.T) / len(curves), (np.arange(draws) + 0.5) / draws
        )
        sizes, members = np.divmod(picks, len(curves))
        smooth = to_angle(curves) @ self._basis @ self._basis.T
        means, sds = smooth[members], np.empty((draws, self.length))
        for size in np.unique(sizes):
            these = sizes == size
            gain, variance = self._condition(self._sizes[size])
            _, without_drift = self._condition((0, *self._sizes[size][1:]))
            means[these] += (self._angles - means[these][:, self._rows]) @ gain
            sds[these] = np.sqrt(without_drift + BAND_SCALE**2 * (variance - without_drift))
        centre = np.median(means, axis=0)
        means = centre + BAND_SCALE * (means - centre)
        normal = ndtri((np.arange(50) + 0.5) / 50)[:, None, None]
        band, now = np.tile(centre, (3, 1)), self.periods[-1]
        angles = (means[:, now:] + sds[:, now:] * normal).reshape(draws * len(normal), -1)
        band[:, now:] = np.quantile(angles, [0.5, 0.05, 0.95], axis=0)
        return Band(*to_share(band))

    def _condition(self, size: tuple[float, float, float]) -> tuple[np.ndarray, np.ndarray]:
        """The gain[observation, period] that carries observed gaps on, and the variance left."""
        covariance = self._covariance(size)
        ties = covariance[self._rows]
        gain = np.linalg.solve(ties[:, self._rows], ties)
        return gain, np.clip(covariance.diagonal() - np.sum(gain * ties, axis=0), 0, None)

    def _by_size(self, angles: np.ndarray) -> np.ndarray:
        """The log likelihood[point, size] of the smoothed curves."""
        terms = np.column_stack([angles @ self._basis, -np.ones(len(angles))])
        return self._log_scales - np.einsum("spk,pk->ps", terms @ self._forms, terms) / 2

    def _covariance(self, size: tuple[float, float, float]) -> np.ndarray:
        drift, walk, noise = size
        # The drift is conditioned on a reading of 0, with an SD of PIN, in each pinned row.
        ties = drift**2 * self._drift[self._pins]
        readings = ties[:, self._pins] + PIN**2 * np.eye(len(ties))
        known = ties.T @ np.linalg.solve(readings, ties)
        pinned = drift**2 * self._drift - known
        return pinned + walk**2 * self._walk + noise**2 * np.eye(self.length) + self._luck

    def _quadratic_form(self, size: tuple[float, float, float]) -> tuple[np.ndarray, float]:
        """Q and k, such that spline weights w have the log likelihood k − (w, −1)·Q·(w, −1)/2."""
        # Not SciPy's solvers: its threads and NumPy's fight when calls alternate, at ten times
        # the cost.
        root = np.linalg.cholesky(self._covariance(size)[np.ix_(self._rows, self._rows)])
        columns = np.column_stack([self._basis[self._rows], self._angles])
        whitened = np.linalg.solve(root, columns)
        return whitened.T @ whitened, -np.log(root.diagonal()).sum()

    def _plausible_roughness(self) -> list[tuple[float, float]]:
        """The sizes of walk and noise that the data's wiggles allow, whatever the smooth curve.

        This only saves time: a long series rules out nearly all of the grid.
        """
        pairs = list(product(WALK_SIZES, NOISE_SIZES))
        scores = []
        for pair in pairs:
            form, log_scale = self._quadratic_form((DRIFT_SIZES[0], *pair))
            # Integrate over spline weights with a vague prior, N(0, length).
            precision = form[:-1, :-1] + np.eye(len(form) - 1) / self.length
            misfit = form[-1, -1] - form[-1, :-1] @ np.linalg.solve(precision, form[-1, :-1])
            scores.append(log_scale - (misfit + np.linalg.slogdet(precision)[1]) / 2)
        return [pair for pair, score in zip(pairs, scores, strict=True) if score > max(scores) - 6]


class Together:
    """Several treatments' error models as one, for their curves laid end to end.

    Their errors are taken as independent. If their shares add to 1, any one follows from the rest,
    so K of them count as K − 1.
    """

    def __init__(self, models: Sequence[ErrorModel], closed: bool = False) -> None:
        self.models, self.length = models, models[0].length
        self.width = len(models) * self.length
        self.periods = np.concatenate([m.periods + k * m.length for k, m in enumerate(models)])
        self.shares = np.concatenate([model.shares for model in models])
        self._weight = 1 - 1 / len(models) if closed and len(models) > 1 else 1

    def log_likelihood(self, angles: np.ndarray) -> np.ndarray:
        parts = zip(self.models, np.hsplit(angles, len(self.models)), strict=True)
        return self._weight * np.sum([model.log_likelihood(own) for model, own in parts], axis=0)

    def forecasts(self, curves: np.ndarray) -> list[Band]:
        parts = zip(self.models, np.hsplit(curves, len(self.models)), strict=True)
        return [model.forecast(own) for model, own in parts]


def _spline_basis(length: int, span: int, breaks: Sequence[int]) -> np.ndarray:
    """Orthonormal cubic splines[period, spline], which may jump at `breaks`.

    Projecting a simulated curve on these removes its Monte Carlo jitter, which is far rougher than
    a national curve and would otherwise decide the likelihood. Knots are closer early on.
    """
    knots = span * (np.arange(1, MOST_KNOTS) / KNOTS) ** 1.5
    edges = sorted({1, length + 1, *(period for period in breaks if 1 < period <= length)})
    pieces = []
    for first, stop in pairwise(edges):
        inner = knots[(knots > first) & (knots < stop - 1)]
        splines = BSpline.design_matrix(
            np.arange(first, stop), [first] * 4 + [*inner] + [stop] * 4, 3
        )
        pieces.append(orth(splines.toarray()))
    return block_diag(*pieces)


def _gap_covariances(periods: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    """Of a drift, and of a walk that runs both ways from the last observation, each of size 1."""
    time = (np.arange(1, length + 1) - periods[-1]) / (periods[-1] - periods[0] + 1)
    apart = np.abs(time[:, None] - time)
    scaled = np.sqrt(3) * apart
    return (1 + scaled) * np.exp(-scaled), (np.abs(time[:, None]) + np.abs(time) - apart) / 2


def _luck_covariance(
    periods: np.ndarray, shares: np.ndarray, length: int, n: float | np.ndarray, cohort: bool
) -> np.ndarray:
    """Variance 1/4n. A cohort's correlation is an empirical CDF's: exp(−|logit p − logit q|/2)."""
    every = np.arange(1, length + 1)
    sd = 0.5 / np.sqrt(np.interp(every, periods, np.broadcast_to(n, shares.shape)))
    if not cohort:
        return np.diag(sd**2)
    steps = np.abs(np.diff(logit((shares * n + 0.5) / (np.asarray(n) + 1))))
    # Ahead, the share is taken to move at its pace over the last third of the data.
    recent = -max(len(steps) // 3, 1)
    pace = steps[recent:].sum() / np.diff(periods)[recent:].sum()
    clock = np.interp(every, periods, np.cumsum([0, *steps])) + pace * (every - periods[-1]).clip(0)
    return np.outer(sd, sd) * np.exp(-np.abs(clock[:, None] - clock) / 2)
