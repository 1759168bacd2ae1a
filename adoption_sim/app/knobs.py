"""The sliders: which setting each moves, where it can stop, and whom it does not reach."""

from dataclasses import dataclass

import numpy as np

from adoption_sim.app.lesson import View
from adoption_sim.results.notes import FILE_COLUMNS
from adoption_sim.scenario import Spread
from adoption_sim.scenario.actions import Change
from adoption_sim.scenario.fields import mean_of

STRENGTHS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 50, 70, 100, 150, 200, 300, 500, 1000)


@dataclass(frozen=True)
class Knob:
    """A slider moves among `stops`. The file's own value is one of them, so it is never rounded."""

    label: str
    key: str
    stated: float
    stops: list[float]
    note: str = ""
    idle: bool = False  # the file overrides it for everyone


def knobs(view: View) -> list[Knob]:
    base = view.base
    population = base.population
    stated = population.prior.as_settings() if population.prior else dict(population)
    if base.treatment.binary:
        spreads = _steps(0, 0.5)
    else:
        spreads = _steps(0, 2 * max(stated["heterogeneity"], _reach(view) / 2))
    if population.prior_sd is None:
        firmness = _knob(view, "Prior strength (patients)", "prior_strength", stated, STRENGTHS)
    else:
        sds = _steps(0, 3 * mean_of(population.prior_sd))[1:]
        firmness = _knob(view, "Prior SD (lower is firmer)", "prior_sd", stated, sds)
    return [
        firmness,
        _knob(view, "Heterogeneity (SD of priors)", "heterogeneity", stated, spreads),
        _knob(view, "Average prior", "prior_mean", stated, effects(view)),
        _effect(view),
    ]


def effects(view: View) -> list[float]:
    """Round values on the outcome's scale."""
    if view.base.treatment.binary:
        return [percent / 100 for percent in range(1, 100)]
    standard, reach = view.base.treatment.standard, _reach(view)
    return _steps(standard - 2 * reach, standard + 2 * reach)


def _reach(view: View) -> float:
    """How far from standard care the file's own effects lie."""
    treatment, population = view.base.treatment, view.base.population
    means = [mean_of(treatment.effect)]
    if "prior_mean" in population.model_fields_set:
        means.append(population.prior_mean)
    return max(*(abs(mean - treatment.standard) for mean in means), (treatment.outcome_sd or 0) / 4)


def _steps(low: float, high: float) -> list[float]:
    from matplotlib.ticker import MaxNLocator

    ticks = MaxNLocator(60, steps=[1, 2, 5, 10]).tick_values(low, high)
    return [float(f"{tick:.12g}") for tick in ticks]


def _knob(view: View, label: str, name: str, stated: dict, stops: tuple | list) -> Knob:
    key, value = f"population.{name}", stated[name]
    overridden, by = _overridden(view, name)
    note = _spread_note(value, "between physicians")
    if overridden.all():
        note = f"Set by {by}."
    elif overridden.any():
        note += f" For {(~overridden).sum():,} physicians; the rest are set by {by}."
    return _made(label, key, value, stops, note, bool(overridden.all()))


def _overridden(view: View, name: str) -> tuple[np.ndarray, str]:
    """Which physicians take this setting from their group or their row, and where it is given."""
    base, run, columns = view.base, view.run, FILE_COLUMNS[f"population.{name}"]
    by_row = by_group = np.full(base.population.size, False)
    if (panel := base.population.file) and run.file_rows is not None:
        for column in panel.settings.keys() & columns:
            by_row = by_row | ~np.isnan(panel.settings[column][run.file_rows[0]])
    if run.group is not None:
        rivals = columns if name in columns else (name,)
        own = [
            any(stratum.homes.get(key, "").startswith("population.groups.") for key in rivals)
            for stratum in base.strata
        ]
        by_group = np.array(own)[run.group[0]] & ~by_row
    places = {"the population file": by_row, "their groups": by_group}
    return by_row | by_group, " and ".join(place for place, who in places.items() if who.any())


def _effect(view: View) -> Knob:
    base, key = view.base, "treatment.effect"
    changed = np.full(base.periods + 1, False)
    for event in base.events:
        if isinstance(event, Change) and key in event.set:
            changed[list(event.in_force(base.periods))] = True
    note = _spread_note(base.treatment.effect, "between runs")
    idle = bool(changed[min(1, base.periods) :].all())  # period 0 has no patients
    if idle:
        note = "Set by an event in the file."
    elif changed.any():
        note += f" An event in the file replaces it in period {changed.argmax()}."
    label = "True success rate" if base.treatment.binary else "True effect"
    return _made(label, key, base.treatment.effect, effects(view), note, idle)


def _spread_note(value: float | Spread, among: str) -> str:
    return f"The mean; its SD {among} stays {value.sd:g}." if isinstance(value, Spread) else ""


def _made(
    label: str, key: str, value: float | Spread, stops: tuple | list, note: str, idle: bool
) -> Knob:
    key += ".mean" * isinstance(value, Spread)
    return Knob(label, key, mean_of(value), sorted({mean_of(value), *stops}), note.strip(), idle)
