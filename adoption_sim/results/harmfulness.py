"""When a treatment, with its harm, is in truth worse than standard care."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from adoption_sim.engine import timeline
from adoption_sim.engine.truth import draw_effects, reversal_period, truth_of
from adoption_sim.kernel.numerics.random import replicate_keys
from adoption_sim.results.tables import Tables
from adoption_sim.scenario import Scenario
from adoption_sim.scenario.design import Design

ROUNDING = 1e-9
OF_THE_TRUTH = ("seed", "treatment", "rivals", "events", "policies")  # keys that can bear on it
AT_ONCE = 1_000_000  # replicates × periods


class Harmfulness(NamedTuple):
    """In one cell under one policy, over the periods that have patients."""

    replicates: np.ndarray  # [replicate]: is it harmful in any period?
    periods: pd.Series  # by period, the share of replicates in which it is harmful
    ever_better: bool
    one_reversal: bool  # do the replicates' settings agree on the date of a reversal?


def harmfulness(design: Design[Scenario], cell: int, policy: str, number: int = 0) -> Harmfulness:
    """Of the treatment with this place among the scenario's, once it has been launched."""
    block = design.block_of(cell)
    replicates = range(block.first.replicates)
    periods = np.arange(min(block.first.periods, 1), block.first.periods + 1)
    harmful, counts = np.full(len(replicates), False), np.zeros(len(periods))
    ever_better, reversals, step = False, set[float](), max(AT_ONCE // len(periods), 1)
    # Draws are slow to build one at a time, so they are passed over if they share a truth.
    drawn = any(key.startswith(OF_THE_TRUTH) for key in block.draws.columns)
    for stretch in block.stretches if drawn else [replicates]:
        for some in (stretch[start : start + step] for start in range(0, len(stretch), step)):
            runs = design.runs(block, np.array([cell]), some if drawn else range(1))
            actions, own = runs.arms[policy], slice(some.start, some.stop)
            effects = draw_effects(runs, replicate_keys(runs.seed, some), number)
            truth = truth_of(runs, timeline.schedule(runs, actions), effects, number)
            response = (truth.response - truth.harm_weight * truth.extra_harms)[:, periods]
            standard = truth.standard[:, periods]
            differs = (
                ~np.isclose(response, standard, rtol=ROUNDING, atol=0) & truth.launched[periods]
            )
            worse = differs & (response < standard)
            worse = np.broadcast_to(worse, (len(some), len(periods)))
            harmful[own], counts = worse.any(axis=1), counts + worse.sum(axis=0)
            ever_better |= bool((differs & ~worse).any())
            reversals.update(np.nan_to_num(reversal_period(runs, actions), nan=-1))
    return Harmfulness(
        harmful, pd.Series(counts / len(replicates), periods), ever_better, len(reversals) == 1
    )


def harmed(summary: pd.DataFrame) -> pd.Series:
    """For each row: did any patient get the treatment while it was harmful?"""
    return summary["excess_failures"] > ROUNDING * summary["patients_treated"]


def treated_at_end(tables: Tables) -> pd.Series:
    """The last period's treated share for each row of the summary, which older results lack."""
    if "treated_share_end" in tables.summary:
        return tables.summary["treated_share_end"]
    last = tables.curves["period"].shift(-1, fill_value=0) == 0
    return tables.curves["treated_share"][last].reset_index(drop=True)
