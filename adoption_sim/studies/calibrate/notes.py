"""What a reader of a calibration should be told."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from adoption_sim.findings import words
from adoption_sim.scenario import Scenario
from adoption_sim.scenario.sweep import label
from adoption_sim.settings.actions import Guideline
from adoption_sim.settings.spreads import mean_of
from adoption_sim.studies import ranges
from adoption_sim.studies.calibrate.defaults import net_effect
from adoption_sim.studies.calibrate.groups import Groups
from adoption_sim.studies.calibrate.market import first_use
from adoption_sim.studies.calibrate.posterior import MEMBERS
from adoption_sim.studies.calibrate.problem import Problem, unseen
from adoption_sim.studies.calibrate.series import Series
from adoption_sim.studies.calibrate.simulator import Possible
from adoption_sim.studies.calibrate.whole import Whole

POOR = 0.05  # an RMSE, beyond luck
NEAR = 0.02  # of share, between the ensemble and the last observation


def when(scenario: Scenario, period: int) -> str:
    return words.Clock(scenario.calendar).name(period)


def on_the_fit(problem: Problem, whole: Whole, total: pd.DataFrame) -> Iterator[str]:
    scenario, series = problem.scenario, problem.series
    if series.market is None:
        yield from _on_a_curve(scenario, series, whole, total)
    else:
        for name, part in zip(series.market.numbers, series.parts, strict=True):
            rows = total[total["treatment"] == name]
            yield from (f"{name}: {note}" for note in _on_a_curve(scenario, part, whole, rows))
    if whole.posterior.power < 1:
        yield (
            "Too few of the settings tried fit so exact a curve, so its likelihood was raised to "
            f"the power {whole.posterior.power:.2g}. The ensemble is wider than the posterior."
        )


def _on_a_curve(
    scenario: Scenario, series: Series, whole: Whole, total: pd.DataFrame
) -> Iterator[str]:
    seen = total[total["period"] <= series.cut]
    fitted = seen[~seen["outlier"]]
    if odd := [when(scenario, period) for period in seen["period"][seen["outlier"]]]:
        yield (
            f"Left out of the fit, as far from the rows around: {words.listed(odd)}. Check the "
            "data. If something happened then, list it under [[events]]."
        )
    if seen["outlier"].iloc[-1]:
        yield (
            f"The last row fitted would have been {seen['observed'].iloc[-1]:.1%}, after "
            f"{fitted['observed'].iloc[-1]:.1%}. The forecast and the scenario take that jump for "
            "an error. Only the forecast's band allows that it may last."
        )
    error = np.sqrt(np.mean((fitted["fitted"] - fitted["observed"]) ** 2))
    luck = 0 if series.observed.n is None else 1 / np.sqrt(series.observed.n[series.fitted].min())
    if error > max(POOR, luck) and whole.singles is None:
        yield (
            f"The fit is poor: the model's own curve misses by {100 * error:.1f} points (RMSE). "
            "The forecast corrects for that, but policy runs do not. Widen the ranges, free other "
            "settings, or add [[events]]."
        )
    last = fitted.iloc[-1]
    if abs(last["ensemble_mean"] - last["observed"]) > NEAR:
        yield (
            f"Policy runs will have {last['ensemble_mean']:.1%} in {when(scenario, last['period'])}"
            f", where {last['observed']:.1%} was observed."
        )


def on_groups(problem: Problem, groups: Groups, fit: pd.DataFrame) -> Iterator[str]:
    if groups.unfitted:
        yield f"With too few rows, these follow the total: {words.listed(groups.unfitted)}."
    if odd := list(fit["group"][fit["outlier"]].unique()):
        yield f"These have outliers, marked in fit.csv and not fitted: {words.listed(odd)}."
    if groups.gone:
        yield f"With no recent rows, these get one physician each: {words.listed(groups.gone)}."
    if common := [axis.key for axis in problem.space if axis.key not in groups.own]:
        yield f"All groups have the total's best {words.listed(common)}, with no uncertainty."


def on_the_settings(problem: Problem, whole: Whole, possible: Possible) -> Iterator[str]:
    settings = whole.settings
    if pinned := list(settings["setting"][settings["at_edge"]]):
        yield (
            f"At an end of its range, so not identified: {', '.join(pinned)}. Widen the range if "
            "it can be."
        )
    if loose := list(settings["setting"][~settings["identified"] & ~settings["at_edge"]]):
        yield (
            f"Not identified: {', '.join(loose)}. Widely different values fit about equally "
            "well, so do not quote the best fit's as estimates."
        )
    together = pd.DataFrame(whole.ensemble).corr(method="spearman")
    pairs = [f"{a} with {b}" for a, b in combinations(together, 2) if abs(together[a][b]) > 0.7]
    if pairs:
        yield f"These trade off, with a rank correlation above 0.7: {'; '.join(pairs)}."
    if possible.skipped and not problem.chosen:
        yield (
            f"{possible.skipped:.1%} of combinations are impossible, and were skipped. "
            f"For example, {possible.reason}"
        )
    yield from ranges.cautions(problem.given, problem.space)


def on_the_market(problem: Problem) -> Iterator[str]:
    scenario, series = problem.scenario, problem.series
    if (market := series.market) is None:
        return
    if scenario.treatment_names != problem.given.treatment_names:
        yield f"The treatments are the file's: {words.listed(scenario.treatment_names)}."
    if market.standard_care:
        yield (
            f"The shares add to 1, and {market.standard_care} is taken for standard care: whoever "
            "has none of the others. To choose, list just the others as [treatment] and [[rivals]]."
        )
    elif market.closed:
        yield (
            "The shares add to 1, so nobody has standard care. With a threshold of 0, physicians "
            "use whichever treatment they think best, as they must here."
        )
    chosen = problem.chosen.launches if problem.chosen else {}
    late = [t for t in scenario.treatments if t.key in chosen and t.launch <= series.cut]
    if dates := [f"{each.name} in {when(scenario, each.launch)}" for each in late]:
        yield f"These are launched when they were first used: {', '.join(dates)}."
    for each in scenario.treatments:
        if each.name not in market.numbers or f"{each.key}.launch" in scenario.ranges:
            continue
        used = first_use(series.observed.treatments[each.name], series.cut)
        if used is None and each.launch > scenario.periods:
            yield f"{each.name} has no use in the rows fitted, so never launches. State its launch."
        elif used is not None and used < each.launch:
            yield f"{each.name} is in use in {when(scenario, used)}, before its launch."


def on_the_scenario(problem: Problem) -> Iterator[str]:
    given, scenario, observed = problem.given, problem.scenario, problem.series.observed
    effect, standard = scenario.treatment.effect, scenario.treatment.standard
    if chosen := problem.chosen:
        fixed = [f"{key} = {label(value)}" for key, value in chosen.settings.items()]
        curve = "The treatments' total" if problem.series.market else "The curve"
        yield (
            f"{curve} {chosen.shape}, so these defaults were chosen, and are in scenario.toml. "
            f"Fixed: {', '.join(fixed) or 'none'}. Fitted: {', '.join(chosen.ranges) or 'none'}."
        )
        if "treatment.effect" in chosen.settings:
            worth = "better" if net_effect(scenario.treatments[0]) > standard else "worse"
            harm = ", counting its harm" if scenario.treatment.harm else ""
            alike = [t.name for t in scenario.treatments if t.effect_key == "treatment.effect"]
            rivals = f" The effect is the same for {words.listed(alike)}." if alike[1:] else ""
            yield (
                f"The treatment is assumed to be {worth} than standard care{harm}, with success "
                f"rates of {mean_of(effect):.2f} and {standard:.2f}.{rivals} The curve cannot "
                "tell. The value of a policy rests on these, so state treatment.effect and "
                "treatment.standard, and fit again."
            )
        if chosen.turn:
            yield (
                f"An incentive in {when(scenario, chosen.turn['at'])} stands for whatever turned "
                "the curve. If you know what did, list it under [[events]]."
            )
    elif not any(key.endswith(".compliance") for key in scenario.ranges) and any(
        isinstance(event, Guideline) and "compliance" not in event.model_fields_set
        for event in scenario.events
    ):
        yield "Everyone obeys the guideline. To fit how many do, put its compliance in [ranges]."
    if scenario.calendar and not given.calendar:
        yield f"A period is a {scenario.calendar.step}, and period 1 is {when(scenario, 1)}."
    per_year = observed.periods_per_year
    if per_year not in (None, 12) and not scenario.calendar and scenario.economics is None:
        yield f"If you add [economics], give it periods_per_year = {per_year:.4g}."
    if scenario.periods != given.periods or "periods" not in given.model_fields_set:
        yield (
            f"Policy runs end with {when(scenario, scenario.periods)}. To change that, set "
            f"periods, which is {scenario.periods}."
        )
    if left := [key for key in scenario.ranges if key.startswith(unseen(scenario))]:
        yield f"Left as stated, since a curve under no policy cannot tell: {', '.join(left)}."
    uncertain = [key for key, spread in scenario.drawn_effects.items() if spread.sd]
    for key in (key for key in uncertain if key not in scenario.ranges):
        yield (
            f"{key} is uncertain, and the fit does not narrow that doubt, but counts it "
            "as chance. To learn the effect from the curve, put it in [ranges]."
        )
    if scenario.replicates < MEMBERS:
        yield (
            f"With replicates = {scenario.replicates}, a policy run uses only that many of the "
            f"ensemble's {MEMBERS} members. Raise it to {MEMBERS} or more."
        )
