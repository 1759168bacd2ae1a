"""Curves over the replicates of some cells, in memory that does not grow with the replicates."""

import numpy as np

from adoption_sim.engine.task import Task, TaskResult
from adoption_sim.kernel import state
from adoption_sim.kernel.fold import fold
from adoption_sim.results.measures import treated_share
from adoption_sim.scenario import Scenario

BAND = (0.05, 0.95)
BANDED = {"adopted": state.N_ADOPTED, "using": state.N_USING}
SHARES = (
    *("adopted", "adopted_low", "adopted_high", "adopted_se"),
    *("using", "using_low", "using_high", "using_se"),
    *("tried", "treated_share"),
)


class Curves:
    """Running sums, always added in the order of the replicates. A series is everyone, or a group.

    Exact percentiles need every replicate's count of adopters and users. Once replicates outnumber
    a series' physicians it takes less room to keep how often each count has come up.
    """

    def __init__(self, cell: Scenario, sums: dict[str, np.ndarray]) -> None:
        self.replicates, self.periods, self.sums = cell.replicates, cell.periods + 1, sums
        self.sizes = np.array([cell.population.size, *(s.size for s in cell.strata if s.name)])
        self.tabled = cell.replicates > self.sizes + 1
        self.ends = np.cumsum(np.minimum(cell.replicates, self.sizes + 1))

    def add(self, task: Task, result: TaskResult) -> None:
        if not self.sums:
            cells = len(task.cells)
            self.sums["counts"] = np.zeros((cells, len(self.sizes), self.periods, state.COUNTS))
            self.sums["beliefs"] = np.zeros((cells, self.periods, 2))
            self.sums["practices"] = np.zeros((cells, self.periods, result.practices.shape[2]))
            self.sums["spread"] = np.zeros((cells, self.ends[-1], self.periods, 2), np.int32)
        centres = np.ravel(task.scenario.treatment.standard) * np.ones(len(result.reasons))
        fold(
            (result.first.totals, result.first.groups, result.practices, np.asarray(centres)),
            tuple(self.sums[name] for name in ("counts", "beliefs", "practices", "spread")),
            np.column_stack([np.append(0, self.ends[:-1]), self.tabled]),
            self.sizes[0],
            task.replicates.start,
        )

    def counts(self, place: int) -> np.ndarray:
        """Of everyone in every replicate, as [cell, period]."""
        return self.sums["counts"][:, 0, :, place]

    def shares(self) -> dict[str, np.ndarray]:
        """Each as [cell, series, period]."""
        counts = self.sums["counts"]
        found = {
            name: counts[..., place] / (self.replicates * self.sizes[:, None])
            for name, place in (BANDED | {"tried": state.N_TRIED}).items()
        }
        return found | {"treated_share": treated_share(counts)}

    def bands(self) -> dict[str, np.ndarray]:
        """Percentiles by linear interpolation, as in NumPy and R, for [cell, series, period]."""
        places = np.array(BAND) * (self.replicates - 1)
        ranks = np.array([np.floor(places), np.ceil(places)], int).ravel()
        found: list = []
        parts = np.split(self.sums["spread"], self.ends[:-1], axis=1)
        for spread, tabled in zip(parts, self.tabled, strict=True):
            if tabled:
                up_to = spread.cumsum(axis=1, dtype=np.int32)
                found.append([(up_to <= rank).sum(axis=1) for rank in ranks])
            else:
                found.append(np.moveaxis(np.sort(spread, axis=1)[:, ranks], 1, 0))
        below, above = np.split(np.stack(found, axis=2), 2)
        ends = below + (above - below) * (places % 1).reshape(2, 1, 1, 1, 1)
        return {
            f"{name}_{end}": counts[..., place] / self.sizes[:, None]
            for name, place in BANDED.items()
            for end, counts in zip(("low", "high"), ends, strict=True)
        }

    def errors(self) -> dict[str, np.ndarray]:
        """The Monte Carlo standard errors of the mean shares, as [cell, series, period]."""
        parts, found = np.split(self.sums["spread"], self.ends[:-1], axis=1), []
        for spread, tabled in zip(parts, self.tabled, strict=True):
            values = np.arange(spread.shape[1])[None, :, None, None] if tabled else spread
            found.append(
                np.einsum("crpm,crpm->cpm", spread, values**2 if tabled else values, dtype=float)
            )
        sums = self.sums["counts"][..., list(BANDED.values())]
        squares = np.maximum(np.stack(found, axis=1) - sums**2 / self.replicates, 0)
        with np.errstate(invalid="ignore"):  # one replicate has none
            errors = np.sqrt(squares / (self.replicates * (self.replicates - 1)))
        return {
            f"{name}_se": errors[..., place] / self.sizes[:, None] for name, place in BANDED.items()
        }

    def means(self, name: str) -> np.ndarray:
        """As [measure, cell, period]."""
        return np.moveaxis(self.sums[name], 2, 0) / self.replicates
