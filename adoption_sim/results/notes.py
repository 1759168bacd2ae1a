"""Things a reader of the results should be told: settings that do less than they seem to."""

from collections.abc import Iterator
from itertools import chain

from adoption_sim.results.information import FEWEST
from adoption_sim.scenario import Scenario, Spread
from adoption_sim.scenario.checks import in_file
from adoption_sim.scenario.fields import mean_of

NOTHING_LEARNT = (
    "Nothing can be learnt {where}: nobody is convinced at the start, no patient gets the "
    "treatment and no other evidence arrives, so the curve is flat. Raise "
    "population.trial_share (and population.patients) above 0, or publish a trial."
)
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


def _of_sweep(scenario: Scenario) -> Iterator[str]:
    for key in scenario.sweep.keys() & FILE_COLUMNS.keys():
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
