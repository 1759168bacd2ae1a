"""Things a reader of the results should be told: settings that do less than they seem to."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from adoption_sim.results.information import FEWEST
from adoption_sim.results.sheet import Sheet
from adoption_sim.scenario import Scenario, Spread
from adoption_sim.scenario.checks import in_file
from adoption_sim.scenario.fields import mean_of

FILE_COLUMNS = {
    "population.prior_mean": ("prior_mean",),
    "population.heterogeneity": ("prior_mean",),
    "population.prior_strength": ("prior_strength", "prior_sd"),
    "population.prior_sd": ("prior_strength", "prior_sd"),
    "population.patients": ("patients",),
    "population.trial_share": ("trial_share",),
    "decision.threshold": ("threshold",),
    "decision.confidence": ("confidence",),
}


def cautions(scenario: Scenario) -> list[str]:
    """Those that the settings alone show, each once."""
    per_cell = (_of_cell(cell.scenario.first()) for cell in scenario.cells())
    return list(dict.fromkeys(chain(_of_sweep(scenario), chain.from_iterable(per_cell))))


def flat_curves(sheets: dict[str, Sheet]) -> list[str]:
    """Says why, where nobody treats, adopts or changes their mind."""
    summary, curves = sheets["summary"].since(0), sheets["curves"].since(0)
    idle = (summary["patients_treated"] == 0) & (summary["adopted_end"] == 0)
    if not idle.any():
        return []
    ends = np.flatnonzero(np.append(curves["period"][1:] == 0, True))
    starts, belief = np.append(0, ends[:-1] + 1), curves["belief_mean"]
    flat = idle & (belief[starts] == belief[ends]) & (ends > starts)
    deterred = summary["evidence_against"] > 0
    causes = {
        "nobody is convinced at the start, no patient gets the treatment and no other evidence "
        "arrives. Raise population.trial_share or population.patients above 0, lift any ban, or "
        "publish a trial": flat & ~deterred,
        "evidence dated 0 speaks against the treatment, nobody is convinced, and no patient "
        "gets it afterwards": flat & deterred,
    }
    return [
        "Nothing can be learnt"
        + ("" if rows.all() else f" in {rows.sum():,} of the summary's {len(rows):,} rows")
        + f", so the curve is flat: {cause}."
        for cause, rows in causes.items()
        if rows.any()
    ]


def _of_sweep(scenario: Scenario) -> Iterator[str]:
    for key in sorted(scenario.sweep.keys() & FILE_COLUMNS.keys()):
        if in_file(scenario.population.file, *FILE_COLUMNS[key]):
            yield f"Sweeping {key} changes nothing: the population file gives everyone their own."


def _of_cell(cell: Scenario) -> Iterator[str]:
    if cell.memory.mixes and cell.decision.rule == "exceedance":
        end, panel = cell.memory.familiarity[-1][1], cell.population.file
        stated = [stratum.settings["confidence"] for stratum in cell.strata]
        needed = [1.0 if isinstance(c, Spread) and c.sd else mean_of(c) for c in stated]
        if panel and "confidence" in panel.settings:
            needed = [
                *panel.settings["confidence"],
                *([] if in_file(panel, "confidence") else needed),
            ]
        if end < 1 and any(end <= confidence for confidence in needed):
            yield (
                f"memory.familiarity ends at {end:g}, which is not above every physician's "
                "confidence, so no amount of evidence may ever convince a sceptic."
            )
    for action in cell.actions:
        if action.target != "random" and action.reach == 1:
            yield (
                f'target = "{action.target}" only sets who is reached first, and with a reach of '
                f"1 the {action.kind} reaches everyone. Give a reach below 1."
            )
    effect = cell.treatment.effect
    if cell.economics and isinstance(effect, Spread) and effect.sd and cell.replicates < FEWEST:
        yield f"The value of information needs at least {FEWEST} replicates, so it is left blank."
