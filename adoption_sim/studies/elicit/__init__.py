"""From clinicians' quantiles to their priors, after Higgins et al. (2014)."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from adoption_sim.belief import Belief
from adoption_sim.errors import InputError, suggest
from adoption_sim.inputs.judgements import read_judgements
from adoption_sim.inputs.table import Source
from adoption_sim.results.studies import FittedPanel
from adoption_sim.studies.elicit.answer import brief_of
from adoption_sim.studies.elicit.fit import fit_quantiles
from adoption_sim.studies.outputs import check_out, write_out

OUTCOMES = ("binary", "continuous")
POOR = 0.05  # a miss on the probability scale
INTERVAL = 0.95  # two clinicians agree if their intervals overlap


@dataclass(frozen=True, eq=False)
class Elicitation(FittedPanel):
    inputs: list[Path]

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write `priors` to a CSV file, with the panel's figure and page beside it."""
        from adoption_sim.plots.panel import panel_figure

        check_out(Path(path), self.inputs, overwrite)
        caption = "What each clinician stated, and the priors of four of them."
        write_out(self.priors, brief_of(self), panel_figure(self), caption, Path(path))


def elicit(source: Source, outcome: str) -> Elicitation:
    """Fit a Beta (binary outcomes) or a Normal (continuous) to each clinician's quantiles.

    Each fit minimises Σ (F(value) − probability)², with min at probability 0 and max at 1, among
    the priors that leave about a tenth or more of the stated probability beyond each quantile.
    """
    if outcome not in OUTCOMES:
        raise InputError(f"outcome is {outcome!r}. {suggest(str(outcome), OUTCOMES)}")
    stated = read_judgements(source, binary=outcome == "binary")
    levels, binary = stated.levels, stated.binary

    # The average clinician, who states the mean of each quantile, is fitted as a last row.
    values = np.vstack([stated.values, stated.values.mean(axis=0)])
    mean, strength, misses = fit_quantiles(values, levels, binary)
    beliefs = Belief(mean, strength, None if binary else 1.0)
    prior = {"prior_strength": strength} if binary else {"prior_sd": beliefs.sd}
    low, high = beliefs.interval(INTERVAL)

    inner = np.flatnonzero((levels > 0) & (levels < 1))
    # No fit can miss q05 by more than 0.05 on one side, so the tails get less room.
    room = np.full(len(levels), POOR)
    room[inner] = np.minimum(POOR, np.minimum(levels, 1 - levels)[inner] / 2)
    groups = {} if stated.groups is None else {"group": stated.groups}
    priors = pd.DataFrame(
        {
            "id": stated.ids,
            **groups,
            **{name: column[:-1] for name, column in {"prior_mean": mean, **prior}.items()},
            **stated.settings,
            "fit_error": np.abs(misses[:-1]).max(axis=1),
            "poor_fit": (np.abs(misses[:-1]) > room).any(axis=1),
            **{f"fitted_{stated.columns[j]}": beliefs.quantile(levels[j])[:-1] for j in inner},
        }
    )

    medians = values[:, levels == 0.5][:, 0] if 0.5 in levels else beliefs.quantile(0.5)
    ranges = stated.values[:, -1] - stated.values[:, 0]
    pessimist, enthusiast = extremes(medians[:-1], ranges)
    rows = [pessimist, enthusiast, int(ranges.argmax()), -1]
    measures = {"median": medians, "prior_mean": mean, **prior, "low": low, "high": high}
    landmarks = pd.DataFrame(
        {"id": [*(stated.ids[row] for row in rows[:-1]), ""]}
        | {name: column[rows] for name, column in measures.items()},
        index=pd.Index(["pessimist", "enthusiast", "ambivalent", "average"], name="clinician"),
    )
    apart = int(np.searchsorted(np.sort(high[:-1]), low[:-1]).sum())
    inputs = [] if isinstance(source, pd.DataFrame) else [Path(source).absolute()]
    return Elicitation(stated, priors, landmarks, medians[:-1], apart, inputs)


def extremes(medians: np.ndarray, widths: np.ndarray) -> tuple[int, int]:
    """The pessimist and the enthusiast: lowest and highest median and, if tied, the surer."""
    return int(np.lexsort((widths, medians))[0]), int(np.lexsort((widths, -medians))[0])
