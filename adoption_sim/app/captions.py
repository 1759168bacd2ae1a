"""The sentences that say what is on show."""

import math

import numpy as np

from adoption_sim.app.recording import Recording
from adoption_sim.app.state import View
from adoption_sim.findings.words import capital, counted, percent
from adoption_sim.kernel.formulas import TIE
from adoption_sim.kernel.treat import has_given_up
from adoption_sim.results.information import FEWEST
from adoption_sim.results.notes import cautions
from adoption_sim.scenario import Scenario, Spread
from adoption_sim.settings.actions import Trial


def adoption(view: View, period: int) -> str:
    text = f"{capital(view.run.clock.name(period))}: {percent(view.run.using_share[period])} use it"
    if view.without:
        trials = "trial" if len(view.choices.trials) == 1 else "trials"
        text += f", against {percent(view.without.using_share[period])} without the {trials}"
    return text


def trials(run: Recording, period: int) -> str:
    """The latest results, and the next trials to come."""
    parts = []
    if published := [at for at in run.findings if at <= period]:
        for trial, result in run.findings[at := max(published)]:
            found = "found" if trial.estimate is trial.successes is None else "was dictated to find"
            parts.append(f"{_trial(trial)} in {run.clock.name(at)} {found} {result:.3g}.")
    if coming := [at for at in run.findings if at > period]:
        for trial, _ in run.findings[at := min(coming)]:
            how = "" if trial.estimate is trial.successes is None else " a dictated result"
            parts.append(f"{_trial(trial)} reports{how} in {run.clock.name(at)}.")
    return " ".join(parts)


def _trial(trial: Trial) -> str:
    return f"A trial of {counted(trial.patients, 'patient')}"


def threshold(run: Recording, period: int) -> str:
    lowest, mean, highest = run.thresholds[period]
    if lowest == highest:
        return f"threshold {lowest:.3g}"
    return f"mean threshold {mean:.3g} ({lowest:.3g} to {highest:.3g})"


def physician(run: Recording, period: int, picked: int) -> str:
    now = {name: values[period, picked] for name, values in run.history.items()}
    parts = [_standing(run, period, picked), _case(run, period, picked)]
    parts.append(f"Evidence: {np.round(now['count'], 1):,.10g} patients.")
    if (weight := now["weight_on_posterior"]) < 1:
        parts.append(f"Gives the updated belief (band, density) a weight of {weight:.2f}.")
    return " ".join(parts)


def _standing(run: Recording, period: int, picked: int) -> str:
    """Whether they are convinced, and why their practice differs, if it does."""
    index, now = run.followed[picked], {k: v[period, picked] for k, v in run.history.items()}
    at, using = run.adopted_at[index], run.using[period, index]
    text = "Not convinced."
    if at <= period:
        text = f"Convinced in {run.clock.name(at)} (●)"
        text += "." if now["convinced"] else ", but no longer."
    if using and not now["convinced"]:
        text += " Using it under a guideline." if now["mandate"] > 0 else " Using it out of habit."
    elif now["convinced"] and not using:
        text += f" {'A guideline' if now['mandate'] < 0 else 'Habit'} keeps them from using it."
    elif not using and now["trial_share"] > 0 and _has_given_up(run, period, picked):
        text += " Has given up trying it."
    elif not using and run.using[:period, index].any():
        text += " Has given up using it."
    return text


def _has_given_up(run: Recording, period: int, picked: int) -> bool:
    count, total = (run.history[part][period, picked] for part in ("count", "total"))
    standard = run.standard[period]
    sd = run.scenario.treatment.outcome_sd or math.sqrt(standard * (1 - standard))
    limit = run.scenario.decision.give_up * sd
    return limit < math.inf and has_given_up(count, total, standard, limit)


def _case(run: Recording, period: int, picked: int) -> str:
    """What the rule compares. Inertia lowers the bar of one who is convinced."""
    decision, now = run.scenario.decision, {k: v[period, picked] for k, v in run.history.items()}
    needed, slack = now["effective_threshold"], decision.inertia * now["convinced"]
    prior, weight = run.prior(picked), now["weight_on_posterior"]
    if decision.rule == "mean":
        mean = weight * prior.update(now["count"], now["total"]).mean + (1 - weight) * prior.mean
        has, bar = _apart(mean, needed - slack, "g", 3)
        text = f"Mean {has}"
    else:
        sure = prior.mixed_exceedance(now["count"], now["total"], weight, needed)
        has, bar = _apart(sure, max(now["confidence"] - slack, 0), "%", 0)
        has = {"0%": "<1%", "100%": ">99%"}.get(has, has)
        text = f"{has} sure it beats {needed:.3g}"
    if now["convinced"] and not decision.reversible:
        return f"{text}; stays convinced for good."
    return f"{text}; needs over {bar}."


def _apart(value: float, bar: float, style: str, fewest: int) -> tuple[str, str]:
    """Both numbers, with enough digits to see which is the larger. A tie is shown as one."""
    if abs(value - bar) <= TIE:
        return (f"{bar:.{fewest}{style}}",) * 2
    pairs = ((f"{value:.{n}{style}}", f"{bar:.{n}{style}}") for n in range(fewest, 30))
    return next((pair for pair in pairs if pair[0] != pair[1] and pair[1] != "100%"), ("", ""))


def what_is_shown(source: Scenario, view: View) -> str:
    shown = view.run.scenario
    parts = [
        f"One run of {shown.population.size:,} physicians (replicate 0, seed {shown.seed}), "
        f"not an average. Standard care: {shown.treatment.standard:g}."
    ]
    if isinstance(effect := shown.treatment.effect, Spread):
        parts.append(f"This run's true effect was drawn around {effect.mean:g}.")
    if source.sweep and not any(map(view.choices.overrides, source.sweep)):
        parts.append("One cell of the file's sweep.")
    if source.ensemble:
        parts.append("The first member of the file's ensemble.")
    if source.uncertainty:
        parts.append("The file's uncertain settings are at their means.")
    if any(getattr(action, "uplift", None) for action in source.arms[view.choices.policy]):
        parts.append("The policy's doses give its uplifts at the file's settings, and stay fixed.")
    if kinds := sorted({action.kind for action in view.base.actions}):
        parts.append(f"The file's actions apply: {', '.join(kinds)}.")
    # The dashboard values no information, so it has no use for the replicates that that takes.
    return " ".join([*parts, *cautions(shown.with_settings({"replicates": FEWEST}))])
