"""What is to be fitted: the user's scenario and data, checked, completed and put on one clock."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from adoption_sim.errors import InputError
from adoption_sim.inputs.observed import CUMULATIVE, Observed
from adoption_sim.scenario import Scenario
from adoption_sim.scenario.keys import canonical
from adoption_sim.settings.calendar import Calendar
from adoption_sim.studies import ranges
from adoption_sim.studies.calibrate import defaults, market
from adoption_sim.studies.calibrate.series import Series
from adoption_sim.studies.ranges import Axis

FEWEST_ROWS = 3
MOST_PERIODS = 2_000  # the error model's time grows as their cube
LOG_FROM = 20  # a range whose ends differ by this factor is searched in ratios


class Problem(NamedTuple):
    given: Scenario  # as the user stated it
    scenario: Scenario  # with its calendar, its periods and any defaults
    chosen: defaults.Defaults | None
    space: list[Axis]
    series: Series


def unseen(scenario: Scenario) -> tuple[str, ...]:
    """How the keys start that cannot move the observed curve, which is under no policy."""
    prices = (f"{rival.key}.treatment_cost" for rival in scenario.treatments[1:])
    return "policies.", "economics.", *prices


def pose(given: Scenario, observed: Observed, holdout: int, horizon: int) -> Problem:
    _check_rows(observed, holdout, horizon)
    scenario = _with_periods_per_year(given, observed)
    calendar = given.calendar or observed.calendar
    if given.calendar and observed.calendar:
        observed = _placed(observed, given.calendar)
    first, last = int(observed.periods[0]), int(observed.periods[-1])
    if (length := last + horizon - first + 1) > MOST_PERIODS:
        raise InputError(
            f"{observed.name} and the horizon span {length:,} periods, past the limit of "
            f"{MOST_PERIODS:,}. Use a shorter horizon, or longer periods."
        )
    periods = _periods(given, calendar, last, horizon)
    scenario = scenario.with_settings({"calendar": calendar, "periods": periods})
    scenario.require_calendar()
    scenario = _with_decision(scenario, last)

    timeline = np.arange(first, last + horizon + 1)
    cut = int(observed.periods[-1 - holdout])
    by_default = all(key.startswith(("events.", *unseen(scenario))) for key in scenario.ranges)
    found, launches, chosen = None, None, None
    if market.is_market(scenario, observed):
        _check_treatments(observed, cut)
        if by_default and not scenario.rivals:
            scenario = market.with_treatments(scenario, observed, cut)
        found = market.matched(scenario, observed, cut)
        launches = market.launches(scenario, observed, cut)
        observed = market.treated(observed, found, cut)
    series = Series(observed, timeline, cut, last, _breaks(scenario, observed), found)
    if by_default:
        rows = observed.periods[series.fitted], observed.shares[series.fitted]
        cumulative = observed.measure in CUMULATIVE
        everyone = bool(found and found.closed and not found.standard_care)
        chosen = defaults.choose(scenario.at_means(), *rows, cumulative, launches, everyone)
        scenario = chosen.applied_to(scenario)
        series = replace(series, breaks=_breaks(scenario, observed))
    return Problem(given, scenario, chosen, _space(scenario), series)


def _check_rows(observed: Observed, holdout: int, horizon: int) -> None:
    count = len(observed.periods)
    if count < FEWEST_ROWS:
        raise InputError(
            f"{observed.name}: a fit needs at least {FEWEST_ROWS} observed rows, and it has "
            f"{count}. Add more periods."
        )
    if not isinstance(holdout, Integral) or not 0 <= holdout <= count - FEWEST_ROWS:
        raise InputError(
            f"holdout: {observed.name} has {count} observed rows and the fit needs {FEWEST_ROWS}. "
            f"Hold out from 0 to {count - FEWEST_ROWS}, not {holdout}."
        )
    if not isinstance(horizon, Integral) or horizon < 0:
        raise InputError(f"horizon: must be a whole number of periods, from 0, not {horizon}.")


def _check_treatments(observed: Observed, cut: int) -> None:
    for curve in observed.treatments.values():
        if (count := np.sum(curve.periods <= cut)) < FEWEST_ROWS:
            raise InputError(
                f"{curve.name}: a fit needs {FEWEST_ROWS} rows of each treatment that are not held "
                f"out, and this has {count}. If it was not yet in use, add rows of 0."
            )


def _with_periods_per_year(scenario: Scenario, observed: Observed) -> Scenario:
    """A fitted period is as long as the data's, so money must be discounted by that length."""
    per_year, calendar = observed.periods_per_year, scenario.calendar
    if per_year is None or (calendar and observed.calendar):
        return scenario
    # 52 weeks will do for 52.18.
    if calendar and not math.isclose(calendar.periods_per_year, per_year, rel_tol=0.01):
        raise InputError(
            f"calendar.step: is {calendar.step}, but {observed.name} has {per_year:.4g} rows a "
            "year. Change the step."
        )
    key = "economics.periods_per_year"
    if scenario.economics is None or calendar:
        return scenario
    if "periods_per_year" not in scenario.economics.stated() and key not in scenario.sweep:
        return scenario if observed.calendar else scenario.with_settings({key: per_year})
    for stated in scenario.sweep.get(key, [scenario.economics.periods_per_year]):
        if not math.isclose(stated, per_year, rel_tol=0.01):
            raise InputError(
                f"{key}: is {stated:g}, but {observed.name} has {per_year:.4g} a year. Change it "
                f"in the scenario, or add --set {key}={per_year:.4g}. (A scenario saved by a run "
                "states the default, 12, even if you did not.)"
            )
    return scenario


def _placed(observed: Observed, calendar: Calendar) -> Observed:
    """With each row in the period of this calendar that its date falls in."""
    assert observed.calendar
    days = observed.calendar.dates(observed.periods).tolist()
    periods = np.array([calendar.period_of(day) for day in days], np.int64)
    if np.any(periods < 1):
        raise InputError(
            f"calendar.start: is {calendar.start}, but {observed.name} begins on {days[0]}. "
            "Start the calendar by then, or remove the earlier rows."
        )
    if np.any(np.diff(periods) == 0):
        raise InputError(
            f"calendar.step: is {calendar.step}, but {observed.name} has a row for each "
            f"{observed.calendar.step}. Change the step."
        )
    groups = {name: _placed(group, calendar) for name, group in observed.groups.items()}
    own = {name: _placed(curve, calendar) for name, curve in observed.treatments.items()}
    return replace(observed, periods=periods, calendar=calendar, groups=groups, treatments=own)


def _periods(scenario: Scenario, calendar: Calendar | None, last: int, horizon: int) -> int:
    """Enough for the data, the horizon and every action. Unstated, they leave policies time."""
    starts: list[Any] = [action.at for action in scenario.actions]
    if calendar:
        starts = [calendar.period_of(at) if isinstance(at, date) else at for at in starts]
    latest = max([last, *(at for at in starts if not isinstance(at, date))])
    if "periods" in scenario.model_fields_set:
        return max(scenario.periods, last + horizon, latest)
    return latest + (horizon or math.ceil(last / 2))


def _with_decision(scenario: Scenario, last: int) -> Scenario:
    """Unless stated, it comes after the last observation, or with the first policy if earlier."""
    economics, key = scenario.economics, "economics.start"
    if economics is None or economics.start is not None or key in scenario.sweep:
        return scenario
    cells = (block.first for block in scenario.design.blocks) if scenario.sweep else [scenario]
    dates = [action.at for cell in cells for policy in cell.policies for action in policy.actions]
    for name in (
        n for n in scenario.uncertainty if n.startswith("policies.") and n.endswith(".at")
    ):
        dates.append(scenario.design.blocks[0].drawn(range(scenario.replicates))[name].min())
    start = int(min([last + 1, *dates]))
    stated = scenario.calendar.dates(start).item() if scenario.calendar else start
    return scenario.with_settings({key: stated, "periods": max(scenario.periods, start)})


def _breaks(scenario: Scenario, observed: Observed) -> list[int]:
    """The first period that each launch, and each event's start and end, can affect, unless that
    date is fitted."""
    ranged = {canonical(scenario.stated(), key) for key in scenario.ranges}
    # Patients are treated as was decided at the end of the period before.
    lag = int(observed.measure in ("treated_share", "tried"))
    launches = [
        each.launch
        for each in scenario.treatments
        if each.launch > observed.periods[0]
        and canonical(scenario.stated(), f"{each.key}.launch") not in ranged
    ]
    return launches + [
        period + after + lag
        for place, event in enumerate(scenario.events)
        for name, period, after in (("at", event.at, 0), ("until", event.until, 1))
        if period is not None and f"events.{place}.{name}" not in ranged
    ]


def _space(scenario: Scenario) -> list[Axis]:
    shares = [key for key in scenario.ranges if key.endswith(".share")]  # of groups
    space: Sequence[Axis] = ()
    if scenario.ranges:
        space = ranges.axes(scenario, ("periods", "population.size", *shares), LOG_FROM)
    ranges.refuse_if_always_wrong(scenario, space)
    if not (space := [axis for axis in space if not axis.key.startswith(unseen(scenario))]):
        raise InputError(
            "ranges: the scenario states every setting that would be fitted by default. Remove "
            "some, or list those to fit under [ranges]."
        )
    ranges.refuse_unranged(scenario, space, "sweep", unseen(scenario))
    ranges.refuse_unranged(scenario, space, "ensemble")
    for axis in space:
        if axis.key.endswith(".at") and axis.high > scenario.periods:
            raise InputError(
                f"ranges.{axis.key}: goes past the last period ({scenario.periods}). "
                "Lower high, or raise periods."
            )
    return space
