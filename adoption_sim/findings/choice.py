"""Which policy is best in each cell, and which others cannot be told from it."""

from typing import Any

import numpy as np

from adoption_sim.findings import words
from adoption_sim.findings.grid import Grid, margin, rows, worth
from adoption_sim.scenario import NO_POLICY


class Choice:
    """Arrays have an axis for each swept key, in the tables' order, and then one for `policy`."""

    def __init__(self, grid: Grid) -> None:
        self.grid, self.names = grid, np.array(grid.order["policy"], object)
        comparison, shape = grid.tables.comparison, [len(v) for v in grid.order.values()]
        rank = comparison["rank"].fillna(np.inf).to_numpy().reshape(-1, len(self.names))
        best = rank.argmin(axis=1)  # so a tie goes to no policy
        lead, error = (values.reshape(shape) for values in self._leads(best))
        self.rank, self.best = rank.reshape(shape), best.reshape(shape[:-1])
        self.lead, self.error = lead, error  # of the best over each policy
        # The best, and any within budget that it does not beat by more than Monte Carlo error.
        self.contends = (self.rank == 1) | (np.isfinite(self.rank) & (lead <= error))

        # The cell that the findings go into.
        self.at = grid.held("policy")
        self.here, self.cell = self.index(self.at), grid.cell()
        self.table = rows(comparison, self.at).set_index("policy")
        self.measure, self.leader = worth(self.table), self.names[self.best[self.here]]
        self.compared = list(dict.fromkeys([NO_POLICY, self.leader]))

    def _leads(self, best: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From differences within each replicate, which cancel the luck that policies share."""
        runs = self.grid.tables.runs
        values = runs["net_benefit"].fillna(runs["extra_successes"]).to_numpy()
        replicate = runs["replicate"].to_numpy()
        starts = np.flatnonzero(replicate == 0)
        counts = np.diff(starts, append=len(runs))
        leaders = starts.reshape(len(best), -1)[np.arange(len(best)), best]
        lead = values[leaders.repeat(len(self.names)).repeat(counts) + replicate] - values
        mean = np.add.reduceat(lead, starts) / counts
        squares = np.add.reduceat((lead - mean.repeat(counts)) ** 2, starts)
        return mean, margin(np.sqrt(squares / np.maximum(counts - 1, 1) / counts), counts)

    def index(self, at: dict[str, Any]) -> tuple[int, ...]:
        return tuple(self.grid.order[key].index(at[key]) for key in self.grid.tables.swept)

    def contenders(self, index: tuple[Any, ...]) -> list[str]:
        """The best first."""
        order = np.argsort(self.rank[index], kind="stable")
        return self.names[order[self.contends[index][order]]].tolist()

    def tied(self, index: tuple[int, ...]) -> bool:
        """Do the contenders give the same result in every replicate?"""
        among = self.contends[index]
        spread = np.nan_to_num(self.error[index][among]).any()
        return bool(among.sum() > 1 and (self.rank[index][among] == 1).all() and not spread)

    def verdict(self, index: tuple[int, ...]) -> str:
        names = [self.names[p] for p in np.flatnonzero(self.contends[index])]
        said = words.listed(map(words.quoted, names), 4)
        if len(names) == 1:
            return said
        return f"a tie between {said}" if self.tied(index) else f"too close to call between {said}"

    def turning(self, key: str) -> dict[str, Any] | None:
        """Values of the other keys at which no one policy will do for every value of this one."""
        keys = self.grid.tables.swept
        axis = keys.index(key)
        turns = ~self.contends.all(axis=axis, keepdims=True).any(axis=-1)
        here = (*self.here[:axis], 0, *self.here[axis + 1 :])
        if not turns.any():
            return None
        index = here if turns[here] else np.argwhere(turns)[0]
        return {k: self.grid.order[k][i] for k, i in zip(keys, index, strict=True) if k != key}

    @property
    def deciding(self) -> list[str]:
        """The swept keys that change the choice."""
        return [key for key in self.grid.free_settings if self.turning(key) is not None]
