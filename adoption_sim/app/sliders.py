"""The sliders: the setting that each moves, its values, and any physicians it leaves out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from adoption_sim.app.recording import Estimand
from adoption_sim.app.view import View
from adoption_sim.findings.words import setting_label
from adoption_sim.scenario import Spread
from adoption_sim.scenario.keys import declaration
from adoption_sim.scenario.treatments import file_columns
from adoption_sim.settings.actions import HARM_RATE, Change
from adoption_sim.settings.spreads import Range, mean_of

STRENGTHS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 50, 70, 100, 150, 200, 300, 500, 1000)
EFFECT = "treatment.effect"


@dataclass(frozen=True)
class Slider:
    """A slider moves among `stops`. The file's own value is one of them, so it is never rounded."""

    label: str
    key: str
    stated: float
    stops: list[float]
    note: str = ""
    idle: bool = False  # the file leaves it nothing to move


def sliders(view: View, about: Estimand) -> list[Slider]:
    treatment = view.base.treatments[about.number]
    if not about.is_harm or not (harm := treatment.harm):
        return [*_priors(view, about), _truth(view, about, EFFECT, treatment.effect)]
    stated = {"prior_mean": harm.standard} | {k: v for k, v in harm if v is not None}
    stops = {
        "prior_strength": (*STRENGTHS, 2000, 5000, 10_000),
        "prior_mean": effects(view, about),
        "weight": _steps(0, 3 * max(harm.weight, 1)),
    }
    found = [_make(view, about, f"treatment.harm.{n}", stated[n], stops[n]) for n in stops]
    return [*found, _truth(view, about, HARM_RATE, harm.rate)]


def effects(view: View, about: Estimand) -> list[float]:
    """Round values on the outcome's scale."""
    if about.is_harm and (harm := view.base.treatments[about.number].harm):
        highest = max(harm.rate, harm.standard, mean_of(harm.prior_mean or 0))
        return [rate for rate in _steps(0, 4 * highest or 0.1) if rate <= 1]
    if about.binary:
        return [percent / 100 for percent in range(1, 100)]
    standard, distance = view.base.treatment.standard, _effect_range(view)
    return _steps(standard - 2 * distance, standard + 2 * distance)


def _effect_range(view: View) -> float:
    """How far from standard care the file's own effects lie."""
    treatment, population = view.base.treatment, view.base.population
    means = [mean_of(each.effect) for each in view.base.treatments]
    if "prior_mean" in population.model_fields_set:
        means.append(population.prior_mean)
    return max(*(abs(mean - treatment.standard) for mean in means), (treatment.outcome_sd or 0) / 4)


def _steps(low: float, high: float) -> list[float]:
    ticks = MaxNLocator(60, steps=[1, 2, 5, 10]).tick_values(low, high)
    return [float(f"{tick:.12g}") for tick in ticks]


def _priors(view: View, about: Estimand) -> list[Slider]:
    table = view.base.rivals[about.number - 1] if about.number else view.base.population
    stated: dict[str, Any] = dict(table) | (table.prior.as_settings() if table.prior else {})
    spread = 2 * max(stated["heterogeneity"] or 0, _effect_range(view) / 2)
    stops: dict[str, Sequence[float]] = {"prior_strength": STRENGTHS}
    if table.prior_sd is not None:
        stops = {"prior_sd": _steps(0, 3 * mean_of(table.prior_sd))}
    stops["heterogeneity"] = _steps(0, 0.5 if about.binary else spread)
    stops["prior_mean"] = effects(view, about)
    found = []
    for name, values in stops.items():
        overridden, by = _overridden(view, about, name)
        note, idle = "", bool(overridden.all())
        if table.prior and table.prior.varies:
            note, idle = "Set by the file's α and β.", True
        elif idle:
            note = f"Set by {by}."
        elif overridden.any():
            note = f"For {(~overridden).sum():,} physicians; the rest are set by {by}."
        found.append(_make(view, about, f"population.{name}", stated[name], values, note, idle))
    return found


def _overridden(view: View, about: Estimand, name: str) -> tuple[np.ndarray, str]:
    """Which physicians take this setting from their group or their row, and where it is given."""
    base, run, columns = view.base, view.run, file_columns(name)
    treatment = base.treatments[about.number]
    by_row = by_group = np.full(base.population.size, False)
    if (panel := base.population.file) and run.file_rows is not None:
        for column in panel.settings.keys() & (columns - treatment.not_from_file):
            by_row = by_row | ~np.isnan(panel.settings[column][run.file_rows[0]])
    if run.group is not None:
        keys = columns if name in columns else (name,)
        own = [
            any(stratum.homes.get(key, "").startswith("population.groups.") for key in keys)
            for stratum in treatment.strata
        ]
        by_group = np.array(own)[run.group[0]] & ~by_row
    places = {"the population file": by_row, "their groups": by_group}
    return by_row | by_group, " and ".join(place for place, who in places.items() if who.any())


def _truth(view: View, about: Estimand, key: str, value: Any) -> Slider:
    base = view.base
    if key == EFFECT and about.number:
        value = base.rivals[about.number - 1].effect
    changed = np.full(base.periods + 1, False)
    for event in base.actions:
        for name, what, _ in event.changes() if isinstance(event, Change) else ():
            if (base.treatment_number(name), what) == (about.number, key):
                changed[list(event.in_force(base.periods))] = True
    note, idle = "", bool(changed[min(1, base.periods) :].all())  # period 0 has no patients
    if idle:
        note = "Set by an event in the file."
    elif changed.any():
        note = f"An event in the file replaces it in {view.run.clock.name(int(changed.argmax()))}."
    return _make(view, about, key, value, effects(view, about), note, idle)


def _make(
    view: View,
    about: Estimand,
    key: str,
    value: Any,
    stops: Sequence[float],
    note: str = "",
    idle: bool = False,
) -> Slider:
    """`key` is the first treatment's, which gives the label and the bounds."""
    label, setting = setting_label(key, view.run.clock), declaration(view.base, key)
    units = "runs" if key == EFFECT else "physicians"
    if about.number:
        key = f"{about.treatment.key}.{key.partition('.')[2]}"
    if value is None:
        return Slider(label, key, 0, [], f"As for {view.base.treatment.name}.", True)
    assert setting
    bounds = setting.for_outcome(about.binary).bounds
    stops = sorted({mean_of(value), *(stop for stop in stops if not bounds.excludes(stop))})
    slider = Slider(label, key, mean_of(value), stops, note, idle)
    if idle or not isinstance(value, Spread):
        return slider
    if isinstance(value, Range):
        return replace(
            slider, note=f"From {value.low:g} to {value.high:g}, between {units}.", idle=True
        )
    note = f"The mean; its SD between {units} stays {value.sd:g}. {note}".strip()
    return replace(slider, key=f"{key}.mean", note=note)
