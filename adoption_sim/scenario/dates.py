"""Settings that are stated as dates, and the periods that they stand for."""

from datetime import date
from typing import Any

import numpy as np

from adoption_sim.scenario.base import BaseScenario
from adoption_sim.settings.calendar import Calendar
from adoption_sim.settings.fields import dates_in
from adoption_sim.settings.mistakes import Mistake, fails, within
from adoption_sim.settings.section import Section


def on_calendar(scenario: BaseScenario) -> dict[str, Any]:
    """Its tables with periods in place of dates. Each still states its dates as they were given.

    With no calendar the dates stay as they are, since `calibrate` may yet supply one.
    """
    calendar, economics = scenario.calendar, scenario.economics

    def placed(key: str, actions: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(within(f"{key}.{n}", _placed, a, calendar) for n, a in enumerate(actions))

    tables: dict[str, Any] = {"events": placed("events", scenario.events)}
    tables["policies"] = tuple(
        policy.model_copy(
            update={"actions": placed(f"policies.{policy.name}.actions", policy.actions)}
        )
        for policy in scenario.policies
    )
    tables["treatment"] = within("treatment", _placed, scenario.treatment, calendar)
    tables["rivals"] = tuple(
        within(f"rivals.{rival.name}", _placed, rival, calendar) for rival in scenario.rivals
    )
    if economics:
        economics = tables["economics"] = within(
            "economics", _placed, economics, calendar
        ).model_copy()
        if "periods_per_year" not in economics.model_fields_set:
            vars(economics)["periods_per_year"] = calendar.periods_per_year if calendar else 12.0
        elif calendar and fails(
            np.abs(economics.periods_per_year / calendar.periods_per_year - 1) > 0.01
        ):
            raise Mistake(
                "economics.periods_per_year",
                f"a calendar of {calendar.step}s has {calendar.periods_per_year:.4g}. Remove this.",
            )
    if calendar and calendar.dates(scenario.periods) > np.datetime64(date.max):
        raise Mistake("periods", "the calendar would run past the year 9999. Use fewer.")
    return tables


def _placed(section: Section, calendar: Calendar | None) -> Section:
    dates = dates_in(section)
    if not dates:
        return section
    copy = section.model_copy()
    vars(copy).update(dates, _as_stated=dates)
    if calendar is None:
        return copy
    for name, day in dates.items():
        if (period := calendar.period_of(day)) < 0 and name != "launch":
            raise Mistake(name, f"{day} is before the calendar, which starts on {calendar.start}.")
        vars(copy)[name] = max(period, 0)
    return copy
