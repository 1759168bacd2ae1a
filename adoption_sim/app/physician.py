"""What is said of the physician who is picked."""

import math

from adoption_sim.app.recording import Estimand
from adoption_sim.app.view import Moment
from adoption_sim.findings.words import percent
from adoption_sim.kernel.formulas import TIE
from adoption_sim.kernel.treat import has_given_up


def title(now: Moment) -> str:
    run, text = now.run, f"Physician {now.run.ids[now.picked]}"
    if run.group is not None:
        text += f" ({run.scenario.group_names[run.group[0, now.index]]})"
    if run.scenario.rivals:
        used = _in_use(now)
        text += f" uses {used.name if used else 'standard care'}"
    return text


def beliefs(now: Moment) -> list[str]:
    """For each treatment, the mean beliefs about its benefit and any harm."""
    scale = "success" if now.run.benefits[0].binary else "effect"
    said = [f"{benefit.name}: {scale}" for benefit in now.run.benefits]
    for each in now.run.estimands:
        mean = each.beliefs[now.period, now.index]
        said[each.number] += f", harm {mean:.3g}" if each.is_harm else f" {mean:.3g}"
    return said


def caption(now: Moment) -> str:
    own = _own(now, now.about)
    parts = [_harm(now)] if now.about.is_harm else [_standing(now), _case(now)]
    if len(now.run.estimands) > 1 and not now.about.is_harm:
        parts.insert(0, f"{now.about.name}:")
    parts.append(f"Evidence: {round(own['count'], 1):,.10g} patients.")
    if (weight := own["weight_on_posterior"]) < 1:
        parts.append(f"Gives the updated belief (band, density) a weight of {weight:.2f}.")
    return " ".join(parts)


def _own(now: Moment, about: Estimand) -> dict[str, float]:
    return {name: float(values[now.period, now.picked]) for name, values in about.history.items()}


def _in_use(now: Moment) -> Estimand | None:
    return next((each for each in now.run.benefits if each.using[now.period, now.index]), None)


def _harm(now: Moment) -> str:
    about, allowance = now.about, _own(now, now.about)["harm_allowance"]
    mean, standard = about.beliefs[now.period, now.index], about.standard[now.period]
    text = f"Puts the {about.name} at {mean:.3g}, against {standard:.3g} with standard care."
    if abs(allowance) > TIE:
        moves = "raises" if allowance > 0 else "lowers"
        text += f" That {moves} their threshold for it by {abs(allowance):.2g}."
    return text


def _standing(now: Moment) -> str:
    """Whether they are convinced, and why their practice differs, if it does."""
    about, own, clock = now.about, _own(now, now.about), now.run.clock
    if now.period < about.treatment.launch:
        return f"Not launched until {clock.name(about.treatment.launch)}."
    at, using = about.adopted_at[now.index], about.using[: now.period + 1, now.index]
    text = "Not convinced."
    if at <= now.period:
        text = f"Convinced in {clock.name(at)} (●)"
        text += "." if own["convinced"] else ", but no longer."
    if using[-1]:
        if not own["convinced"]:
            text += f" Using it {'under a guideline' if own['mandate'] > 0 else 'out of habit'}."
    elif own["convinced"]:
        text += f" {_obstacle(now)}"
    elif own["trial_share"] > 0 and _has_given_up(now):
        text += " Has given up trying it."
    elif using.any():
        text += " Has given up using it."
    return text


def _obstacle(now: Moment) -> str:
    """Why one who is convinced does not use it."""
    own, other = _own(now, now.about), _in_use(now)
    theirs = _own(now, other) if other else {}
    if own["mandate"] < 0 or theirs.get("mandate", 0) > own["mandate"]:
        return "A guideline keeps them from using it."
    if other and theirs["convinced"] and theirs["margin"] >= own["margin"] - TIE:
        return f"Prefers {other.name}."
    return "Habit keeps them from using it."


def _has_given_up(now: Moment) -> bool:
    own, standard = _own(now, now.about), now.about.standard[now.period]
    sd = now.about.outcome_sd or math.sqrt(standard * (1 - standard))
    limit = now.run.scenario.decision.give_up * sd
    return limit < math.inf and has_given_up(own["count"], own["total"], standard, limit)


def _case(now: Moment) -> str:
    """What the rule compares. Inertia lowers the bar of one who is convinced."""
    decision, own = now.run.scenario.decision, _own(now, now.about)
    needed, slack = own["effective_threshold"], decision.inertia * own["convinced"]
    prior, weight = now.about.prior(now.picked), own["weight_on_posterior"]
    harm = ", allowing for its harm" if now.about.treatment.harm else ""
    if decision.rule == "mean":
        mean = weight * prior.update(own["count"], own["total"]).mean + (1 - weight) * prior.mean
        has, bar = _apart(mean, needed - slack)
        text, bar = f"Mean {has}", bar + harm
    else:
        sure = prior.mixed_exceedance(own["count"], own["total"], weight, needed)
        confidence = max(own["confidence"] - slack, 0)
        has, bar = (f"{each}%" for each in _apart(100 * sure, 100 * confidence))
        if abs(sure - confidence) > 0.01:
            has = percent(min(max(sure, TIE), 1 - TIE))  # no evidence makes anyone certain
        text = f"{has} sure it beats {needed:.3g}{harm}"
    if own["convinced"] and not decision.reversible:
        return f"{text}; stays convinced for good."
    return f"{text}; needs over {bar}."


def _apart(value: float, bar: float) -> tuple[str, str]:
    """Both numbers, with enough digits to see which is the larger. A tie is shown as one."""
    if abs(value - bar) <= TIE:
        return f"{bar:.4g}", f"{bar:.4g}"
    pairs = ((f"{value:.{digits}g}", f"{bar:.{digits}g}") for digits in range(3, 18))
    return next(pair for pair in pairs if pair[0] != pair[1])
