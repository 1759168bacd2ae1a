"""The settings and ranges to fit when the user gives none. Whatever the user states is kept."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import median_filter
from scipy.special import expit, logit

from adoption_sim.errors import InputError
from adoption_sim.scenario import Scenario
from adoption_sim.scenario.keys import canonical, replaces
from adoption_sim.scenario.treatments import Alternative
from adoption_sim.settings.actions import Change, Guideline
from adoption_sim.settings.spreads import mean_of

MARGIN = 0.15  # between the effect and the threshold, unless the user states both
SEEN = 200  # outcomes over the data's span: enough to keep luck from smearing a steep rise
MOST_PACED = 4  # rivals that each get a second fitted setting; the search cannot cover more


class Defaults(NamedTuple):
    shape: str  # "rises", "falls", "rises, then falls" or "falls, then rises"
    settings: dict[str, Any]  # by dotted key
    ranges: dict[str, dict[str, Any]]  # as in [ranges]
    turn: dict[str, Any] | None  # an event to add
    launches: dict[str, int]  # by the key of each treatment's table

    def applied_to(self, scenario: Scenario) -> Scenario:
        changes = self.settings | {"ranges": {**self.ranges, **scenario.ranges}}
        changes |= {f"{key}.launch": period for key, period in self.launches.items()}
        return scenario.with_settings(changes | ({"events": [self.turn]} if self.turn else {}))


def choose(
    scenario: Scenario,
    periods: np.ndarray,
    shares: np.ndarray,
    cumulative: bool,
    launches: Mapping[str, int] | None = None,
    everyone: bool = False,
) -> Defaults:
    """A family of curves wide enough for most uptake, whatever the length of a period.

    The priors set where the curve starts, their strength sets its pace, the strength's spread
    leaves a tail of laggards, the threshold's spread sets a ceiling, and habit rounds it off. The
    effect is never fitted, as the value of every policy rests on it. A `cumulative` curve can only
    rise, and has no habit.

    If several treatments were observed, `shares` is their sum, `launches` are their first uses,
    and `everyone` says that nobody gets standard care. A rival's prior sets its share,
    and its exposure its pace.
    """
    if not scenario.treatment.binary:
        raise InputError("ranges: there are no defaults for a continuous outcome. Add [ranges].")
    span = int(periods[-1])
    market = launches is not None
    turn = None if cumulative or market else _turning_point(shares)
    third = max(len(shares) // 3, 1)
    if turn is None:
        rising = cumulative or everyone or shares[-third:].mean() >= shares[:third].mean()
    else:
        rising = shares[turn] >= shares[0]
    sign = 1 if rising else -1

    # One treatment's fall may be its rivals' rise, and needs no other cause.
    displaced = bool(scenario.rivals) and not market
    settings = _settings(scenario, span, 1 if displaced else sign, move_bar=rising or not displaced)
    chosen = scenario.with_settings(settings)
    effect, threshold = net_effect(chosen.treatments[0]), _threshold(chosen)
    ranges = _ranges(chosen, span, rising, cumulative) | _compliances(scenario)
    launches = {
        k: at for k, at in (launches or {}).items() if not _is_stated(scenario, f"{k}.launch")
    }
    rivals = [r.key for r in scenario.treatments[1:] if launches.get(r.key, r.launch) <= span]
    everybody = (scenario.population, *scenario.population.groups)
    if not any(some.prior and some.prior.varies for some in everybody):  # which has no one mean
        ranges |= {f"{key}.prior_mean": ranges["population.prior_mean"] for key in rivals}
    if (usual := settings.get("population.exposure")) and len(rivals) <= MOST_PACED:
        ranges |= {f"{key}.exposure": _range(usual / 10, usual * 5, log=True) for key in rivals}
    if everyone and not _is_stated(scenario, "decision.threshold"):
        settings["decision.threshold"] = 0
        del ranges["decision.threshold.sd"]
    ranges = {key: ends for key, ends in ranges.items() if not _is_stated(scenario, key)}
    first, second = ("rises", "falls")[::sign]
    shape = first if turn is None else f"{first}, then {second}"
    if turn is None or scenario.events or scenario.rivals:
        return Defaults(shape, settings, ranges, None, launches)

    # An incentive moves the bar, as a rival or a price would, and claims nothing about the truth.
    event = {"kind": "incentive", "at": int(periods[turn]), "amount": round(threshold - effect, 4)}
    past_the_truth = threshold - _shifted(effect, sign * 0.1)
    ranges["events.incentive.amount"] = _range(min(past_the_truth, 0), max(past_the_truth, 0))
    return Defaults(shape, settings, ranges, event, launches)


def _settings(scenario: Scenario, span: int, sign: int, move_bar: bool) -> dict[str, Any]:
    patients = max(mean_of(scenario.population.patients), 1)
    effect, bar = mean_of(scenario.treatment.effect), _threshold(scenario)
    best = max(map(net_effect, scenario.treatments))
    if not _is_stated(scenario, "treatment.effect"):
        effect = _shifted(bar + _harm(scenario.treatments[0]), sign * MARGIN)
    elif move_bar and sign * (best - bar) <= 0:
        # Experience moves use this way only if the bar lies on the other side of the truth.
        bar = _shifted(best, -sign * MARGIN)
    settings = {
        "treatment.effect": effect,
        "population.exposure": float(f"{min(SEEN / (patients * span), 1.5):.3g}"),
        "decision.rule": "mean",
        "decision.threshold": bar,
    }
    return {key: value for key, value in settings.items() if not _is_stated(scenario, key)}


def _ranges(scenario: Scenario, span: int, rising: bool, cumulative: bool) -> dict[str, Any]:
    population, threshold = scenario.population, _threshold(scenario)
    scale = 2 * np.sqrt(max(threshold * (1 - threshold), 0.001))
    learning = mean_of(population.exposure) + (mean_of(population.trial_share) if rising else 1)
    seen = max(span * mean_of(population.patients) * learning, 1)
    # The prior strength that these outcomes would move by about MARGIN.
    gap = max(abs(net_effect(scenario.treatments[0]) - threshold), 0.001)
    strength = seen * gap / (MARGIN * scale)
    below, above = (0.6, 0.15) if rising else (0.25, 0.5)
    if scenario.rivals:  # of which some rise while others fall
        below, above = 0.5, 0.4
    ranges = {
        "population.prior_mean": _range(_shifted(threshold, -below), _shifted(threshold, above)),
        "population.heterogeneity": _range(0.02 * scale, 0.25 * scale, log=True),
        "population.prior_strength.mean": _range(strength / 20, strength * 10, log=True),
        "population.prior_strength.sd": _range(strength / 20, strength * 10, log=True),
        "decision.threshold.sd": _range(0.003 * scale, 0.2 * scale, log=True),
    }
    # Habits that last from a twentieth of the span to all of it.
    habit = _range(np.exp(-20 / span), np.exp(-1 / span))
    return ranges if cumulative else ranges | {"decision.habit": habit}


def _compliances(scenario: Scenario) -> dict[str, Any]:
    """A guideline that is listed only by its date would otherwise be obeyed by everyone."""
    kinds = Counter(event.kind for event in scenario.events)
    return {
        f"events.{event.kind if kinds[event.kind] == 1 else place}.compliance": _range(0, 1)
        for place, event in enumerate(scenario.events)
        if isinstance(event, Guideline) and "compliance" not in event.model_fields_set
    }


def _is_stated(scenario: Scenario, key: str) -> bool:
    """Has the user settled this key, in these words or others?"""
    home, name, *_ = key.split(".")
    if home == "events":
        spelt = [canonical(scenario.stated(), other) for other in (key, *scenario.ranges)]
        return spelt[0] in spelt[1:]
    if home == "rivals":
        _, place, name = canonical(scenario.stated(), key).split(".")
        stated = [f"rivals.{place}.{own}" for own in scenario.rivals[int(place)].model_fields_set]
        stated += [canonical(scenario.stated(), k) for k in (*scenario.sweep, *scenario.ensemble)]
        ways = {name, *{"prior_mean": ["prior"], "exposure": ["trial_share"]}.get(name, [])}
        return any(f"{k}.".startswith(f"rivals.{place}.{way}.") for way in ways for k in stated)
    if name == "exposure" and scenario.learns_by_trying:
        return True
    changes = [action.set for action in scenario.actions if isinstance(action, Change)]
    if name == "threshold" and any("treatment.standard" in keys for keys in changes):
        return True  # it has to follow standard care
    stated = [f"{home}.{setting}" for setting in getattr(scenario, home).model_fields_set]
    stated += [*scenario.sweep, *scenario.ensemble]
    return scenario.given_by_file(name) or any(
        replaces(other, key) or replaces(key, other) for other in stated
    )


def _threshold(scenario: Scenario) -> float:
    threshold = scenario.decision.threshold
    return scenario.treatment.standard if threshold is None else mean_of(threshold)


def _harm(treatment: Alternative) -> float:
    """How far its harm raises a physician's threshold, once they know the true rate."""
    harm = treatment.harm
    return harm.weight * (mean_of(harm.rate) - harm.standard) if harm else 0


def net_effect(treatment: Alternative) -> float:
    return mean_of(treatment.effect) - _harm(treatment)


def _turning_point(shares: np.ndarray) -> int | None:
    """The row of a peak or trough that stands well clear of both ends, and of the noise."""
    smooth = median_filter(shares, size=3, mode="nearest")
    noise = np.median(np.abs(np.diff(shares, n=2)))
    enough = max(np.ptp(smooth) / 3, 4 * noise, 0.01)
    heights = np.maximum(smooth - max(smooth[[0, -1]]), min(smooth[[0, -1]]) - smooth)
    return int(heights.argmax()) if heights.max() > enough else None


def _shifted(share: float, step: float) -> float:
    """`share` moved by about `step` if it is near a half, and by less towards 0 and 1."""
    return float(f"{expit(logit(np.clip(share, 0.001, 0.999)) + 4.3 * step):.4g}")


def _range(low: float, high: float, log: bool = False) -> dict[str, Any]:
    return {"low": float(f"{low:.4g}"), "high": float(f"{high:.4g}"), "log": log}
