"""The sentences that say what is on show."""

from adoption_sim.app.recording import Recording, TrialResult
from adoption_sim.app.view import Moment, View
from adoption_sim.findings.words import capital, counted, percent, place
from adoption_sim.results.information import FEWEST
from adoption_sim.results.notes import cautions
from adoption_sim.scenario import Scenario, Spread


def adoption(now: Moment) -> str:
    scenario, about = now.run.scenario, now.about
    is_named = scenario.rivals or "name" in scenario.treatment.model_fields_set
    text = f"{capital(now.run.clock.name(now.period))}: {percent(about.using_share[now.period])}"
    text += f" use {about.treatment.name if is_named else 'it'}"
    if now.without:
        trials = "trial" if len(now.view.choices.trials) == 1 else "trials"
        text += f", against {percent(now.without.using_share[now.period])} without the {trials}"
    return text


def trials(run: Recording, period: int) -> str:
    """The latest results, and the next trials to come."""
    parts = []
    if published := [at for at in run.trials if at <= period]:
        for each in run.trials[at := max(published)]:
            found = "was dictated to find" if _is_dictated(each) else "found"
            when = run.clock.name(at)
            parts.append(f"{_trial(run, each)} in {when} {found} {each.result:.3g}.")
    if coming := [at for at in run.trials if at > period]:
        for each in run.trials[at := min(coming)]:
            what = " a dictated result" if _is_dictated(each) else ""
            parts.append(f"{_trial(run, each)} reports{what} in {run.clock.name(at)}.")
    return " ".join(parts)


def _is_dictated(published: TrialResult) -> bool:
    return published.trial.estimate is not None or published.trial.successes is not None


def _trial(run: Recording, published: TrialResult) -> str:
    topic = f" ({run.estimands[published.estimand].name})" if len(run.estimands) > 1 else ""
    return f"A trial of {counted(published.trial.patients, 'patient')}{topic}"


def threshold(now: Moment) -> str:
    lowest, mean, highest = (f"{bar:.3g}" for bar in now.about.thresholds[now.period])
    if now.about.is_harm:
        return f"standard care {mean}"
    if lowest == highest:
        return f"threshold {lowest}"
    return f"mean threshold {mean} ({lowest} to {highest})"


def timing(now: Moment) -> str:
    """When evidence can first come, and how late it does."""
    treatment, clock = now.about.treatment, now.run.clock
    delay = treatment.harm.delay if now.about.is_harm and treatment.harm else treatment.delay
    parts = [f"Launch: {clock.name(treatment.launch)}."] if treatment.launch else []
    if delay:
        parts.append(f"A patient's outcome is seen after {counted(delay, clock.unit)}.")
    return " ".join(parts)


def what_is_shown(source: Scenario, view: View) -> str:
    shown = view.run.scenario
    parts = [
        f"One run of {shown.population.size:,} physicians (replicate 0, seed {shown.seed}), "
        f"not an average. Standard care: {shown.treatment.standard:g}."
    ]
    for treatment in shown.treatments:
        if isinstance(effect := treatment.effect, Spread):
            whose = f" of {treatment.name}" if shown.rivals else ""
            parts.append(f"This run's true effect{whose} was drawn around {effect.mean:g}.")
    if len(view.run.estimands) > 1 and view.choices.moved:  # some of whose sliders are hidden
        parts.append(f"Moved: {place(view.choices.moved)}.")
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
