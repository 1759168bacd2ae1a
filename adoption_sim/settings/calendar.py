"""The dates of periods."""

from datetime import date
from typing import Annotated, Any, Self

import numpy as np
from pydantic import PlainValidator, model_validator

from adoption_sim.settings.mistakes import Mistake
from adoption_sim.settings.section import Section
from adoption_sim.settings.values import as_date, choice

MONTHS = {"month": 1, "quarter": 3, "year": 12}
PER_YEAR = {"week": 365.2425 / 7} | {step: 12 / months for step, months in MONTHS.items()}


class Calendar(Section):
    start: Annotated[date, PlainValidator(as_date)]  # the first day of period 1
    step: Annotated[str, choice(*PER_YEAR)] = "month"

    @model_validator(mode="after")
    def _starts_on_a_day_that_every_month_has(self) -> Self:
        if self.step in MONTHS and self.start.day > 28:
            raise Mistake("start", "is the first day of period 1, and must be in days 1 to 28.")
        return self

    @property
    def periods_per_year(self) -> float:
        return PER_YEAR[self.step]

    def dates(self, periods: Any) -> Any:
        """The first day of each period, as datetime64. Period 0 is the one before `start`."""
        steps = np.asarray(periods).astype(np.int64) - 1
        if self.step == "week":
            return np.datetime64(self.start) + steps * np.timedelta64(7, "D")
        months = np.datetime64(self.start, "M") + steps * np.timedelta64(MONTHS[self.step], "M")
        return months.astype("datetime64[D]") + np.timedelta64(self.start.day - 1, "D")

    def date_of(self, period: float) -> date:
        return self.dates(period).item()

    def period_of(self, day: date) -> int:
        """The one that this day falls in."""
        if self.step == "week":
            return (day - self.start).days // 7 + 1
        months = 12 * (day.year - self.start.year) + day.month - self.start.month
        return (months - (day.day < self.start.day)) // MONTHS[self.step] + 1

    def name(self, period: float) -> str:
        """As people would say it: March 2018, 2018, or the week of 5 March 2018."""
        if self.dates(period) > np.datetime64(date.max):  # as for a launch that is to be never
            return f"period {period:,.0f}"
        day = self.date_of(period)
        if self.step == "week":
            return f"the week of {day.day} {day:%B %Y}"
        if self.step == "year" and (day.month, day.day) == (1, 1):
            return str(day.year)
        month = f"{day:%B %Y}" if day.day == 1 else f"{day.day} {day:%B %Y}"
        return month if (self.step, day.day) == ("month", 1) else f"the {self.step} from {month}"
