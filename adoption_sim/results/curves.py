"""Curves over the replicates of one policy in one cell, in memory that does not grow with them."""

import numpy as np

from adoption_sim.engine.tasks import Outcome
from adoption_sim.kernel import layout
from adoption_sim.kernel.tally import fold
from adoption_sim.scenario import Scenario

BAND = (0.05, 0.95)
SHARES = (
    *("adopted", "adopted_low", "adopted_high"),
    *("using", "using_low", "using_high"),
    *("tried", "treated_share"),
)
PRACTICES = ("using_sd", "using_sd_by_chance", "none_using", "all_using")


class Curves:
    """Running sums, always added in the order of the replicates.

    Exact percentiles need every replicate's count of adopters and users. Once replicates
    outnumber physicians it takes less room to keep how often each count has come up.
    """

    def __init__(self, cell: Scenario) -> None:
        self.cell, periods = cell, cell.periods + 1
        groups = [stratum.size for stratum in cell.strata if stratum.name]
        self.sizes = np.array([cell.population.size, *groups])  # everyone, then each group
        self.tabled = cell.replicates > cell.population.size + 1
        kept = min(cell.replicates, cell.population.size + 1)
        self.sums: dict[str, np.ndarray] = {
            "counts": np.zeros((periods, len(self.sizes), layout.COUNTS)),
            "beliefs": np.zeros((periods, 2)),
            "practices": np.zeros((periods, len(PRACTICES))),
            "spread": np.zeros((kept, periods, len(self.sizes), 2), np.int32),
        }

    def add(self, replicates: range, outcome: Outcome, centre: float) -> None:
        fold(
            outcome.totals, outcome.groups, outcome.practices, self.cell.population.size, centre,
            -1 if self.tabled else replicates.start, *self.sums.values(),
        )  # fmt: skip

    def counts(self, tally: int) -> np.ndarray:
        return self.sums["counts"][:, 0, tally]

    def shares(self) -> dict[str, np.ndarray]:
        """Each as [period, everyone and then the groups]."""
        counts = self.sums["counts"]
        shares = counts / (self.cell.replicates * self.sizes[:, None])
        low, high = self._band() / self.sizes[:, None]
        patients = np.maximum(counts[..., layout.N_PATIENTS], 1)
        columns = (
            *(shares[..., layout.N_ADOPTED], low[..., 0], high[..., 0]),
            *(shares[..., layout.N_USING], low[..., 1], high[..., 1]),
            *(shares[..., layout.N_TRIED], counts[..., layout.N_TREATED] / patients),
        )
        return dict(zip(SHARES, columns, strict=True))

    def mean(self, name: str) -> np.ndarray:
        return self.sums[name].T / self.cell.replicates

    def _band(self) -> np.ndarray:
        """Percentiles by linear interpolation, as in NumPy and R."""
        places = np.array(BAND) * (self.cell.replicates - 1)
        ranks = np.array([np.floor(places), np.ceil(places)], int)
        if self.tabled:
            up_to = self.sums["spread"].cumsum(axis=0)
            below, above = (up_to <= ranks.reshape(2, 2, 1, 1, 1, 1)).sum(axis=2)
        else:
            below, above = np.sort(self.sums["spread"], axis=0)[ranks]
        return below + (above - below) * (places % 1).reshape(2, 1, 1, 1)
