"""Which policy is best in each cell, and which others cannot be told from it."""

from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from adoption_sim.results.tables import Tables

CRITERIA = ["net_benefit", "extra_net_successes", "extra_successes"]  # the first that applies


def criterion(comparison: pd.DataFrame) -> str:
    """The column by which these policies are judged."""
    return comparison.filter(CRITERIA).dropna(axis=1).columns[0]


def worths(comparison: pd.DataFrame) -> pd.Series:
    """Each row's gain by its own cell's criterion, which can differ between cells."""
    return reduce(pd.Series.fillna, (comparison[name] for name in comparison.filter(CRITERIA)))


def margin(standard_error: Any, replicates: Any) -> Any:
    """Half the width of a mean's 95% interval, by Student's t."""
    return standard_error * special.stdtrit(replicates - 1, 0.975)


class Ranking:
    """Arrays are [cell, policy], in the tables' order, except `best`, which is [cell].

    `lead` is the best policy's mean paired lead over each, and `error` its 95% margin. A policy
    `contends` if it is the best, or is within budget and trails by no more than that margin.
    """

    def __init__(self, tables: Tables) -> None:
        self.names = np.array(tables.policies, object)
        self.levels = {key: len(values) for key, values in tables.scenario.sweep.items()}
        self.rank = tables.comparison["rank"].fillna(np.inf).to_numpy().reshape(-1, len(self.names))
        self.best = self.rank.argmin(axis=1)  # so a tie goes to no policy
        self.lead, self.error = self._leads(tables.runs)
        self.contends = (self.rank == 1) | (np.isfinite(self.rank) & (self.lead <= self.error))

    def _leads(self, runs: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """From differences within each replicate, which cancel the luck that policies share."""
        values = worths(runs).to_numpy()
        replicate = runs["replicate"].to_numpy()
        starts = np.flatnonzero(replicate == 0)
        counts = np.diff(starts, append=len(runs))
        leaders = starts.reshape(self.rank.shape)[np.arange(len(self.best)), self.best]
        lead = values[leaders.repeat(len(self.names)).repeat(counts) + replicate] - values
        # Policies that rank equal can differ by a rounding error, either way.
        mean = np.where(self.rank.ravel() == 1, 0, np.add.reduceat(lead, starts) / counts)
        squares = np.add.reduceat((lead - mean.repeat(counts)) ** 2, starts)
        error = margin(np.sqrt(squares / np.maximum(counts - 1, 1) / counts), counts)
        return mean.reshape(self.rank.shape), error.reshape(self.rank.shape)

    def contenders(self, cell: int) -> list[str]:
        """The best first."""
        order = np.argsort(self.rank[cell], kind="stable")
        return self.names[order[self.contends[cell, order]]].tolist()

    def tied(self, cell: int) -> bool:
        """Do the contenders give the same result in every replicate?"""
        among = self.contends[cell]
        spread = np.nan_to_num(self.error[cell, among]).any()
        return bool(among.sum() > 1 and (self.rank[cell, among] == 1).all() and not spread)

    def changed_by(self, key: str) -> np.ndarray:
        """For each cell: as this key alone varies, does no one policy contend throughout?"""
        contends = self.contends.reshape(*self.levels.values(), -1)
        steady = contends.all(axis=list(self.levels).index(key), keepdims=True).any(axis=-1)
        return np.broadcast_to(~steady, contends.shape[:-1]).ravel()
