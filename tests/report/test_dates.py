"""With a calendar, sentences, printed tables and time axes use dates."""

import re
from datetime import date

import numpy as np
import pytest
from matplotlib.dates import num2date

from adoption_sim import Scenario, plots, simulate
from adoption_sim.findings import brief_of
from adoption_sim.plots.gallery import exhibits

REVERSED = Scenario(
    periods=24,
    replicates=3,
    calendar={"start": date(2018, 1, 1)},
    population={"size": 60, "prior_mean": 0.6, "groups": [{"name": "a", "share": 0.5}]},
    network={"kind": "practices", "degree": 5},
    memory={"half_life": {"own": 3, "peers": 3}, "familiarity": [[0, 0.8], [20, 1]]},
    events=[{"kind": "change", "at": 9, "set": {"treatment.effect": 0.2}}],
)
OVER_TIME = {"treated-share", "adoption", "use", "groups", "practices", "beliefs", "familiarity"}


def month(period):
    year, index = divmod(int(period) - 1, 12)
    return f"{date(2018 + year, index + 1, 1):%B %Y}"


def text_of(result):
    return f"{result} {brief_of(result).tables}"


@pytest.mark.parametrize("sweep", [{}, {"population.prior_mean": [0.45, 0.6]}])
def test_sentences_and_tables_are_the_same_with_dates_in_place_of_periods(sweep):
    dated = REVERSED.with_settings({"sweep": sweep})
    numbered = text_of(simulate(dated.with_settings({"calendar": None})))
    assert "from period 9" in numbered
    expected = re.sub(r"periods (\d+) (and|to) ", r"period \1 \2 period ", numbered)
    expected = re.sub(r"[Pp]eriod (\d+)", lambda found: month(found[1]), expected)
    expected = re.sub(r"(\d) period", r"\1 month", expected).replace("Periods", "Months")
    assert text_of(simulate(dated)) == expected


def test_every_time_axis_holds_dates():
    result = simulate(REVERSED)
    figures = {e.name: e.draw(result) for e in exhibits(result) if e.name in OVER_TIME}
    assert figures.keys() == OVER_TIME
    for figure in figures.values():
        assert figure.axes[-1].get_xlabel() == "Date"
        assert any("2019" in tick.get_text() for tick in figure.axes[-1].get_xticklabels())
        for line in (line for ax in figure.axes for line in ax.lines if len(line.get_xdata())):
            assert num2date(line.get_xydata()[-1, 0]).date() == date(2019, 12, 1)


def test_durations_are_in_the_calendars_unit_unless_the_calendar_is_swept():
    for key, values, unit in (
        ("population.prior_mean", [0.5, 0.6], "Months"),
        ("calendar.step", ["month", "year"], "Periods"),
    ):
        result = simulate(REVERSED.with_settings({"sweep": {key: values}}))
        figure = next(e for e in exhibits(result) if e.name == "time-to-half").draw(result)
        assert figure.axes[-1].get_ylabel() == unit
    assert "2018" not in str(result)


def test_an_ensembles_settings_are_averaged_out_of_the_lines_and_named_under_acceptability():
    settings = {
        "periods": 6,
        "replicates": 40,
        "population.size": 30,
        "economics.value_per_success": 10,
        "ensemble": {"population.patients": [1, 50]},
        "policies": [{"name": "a", "actions": [{"kind": "guideline", "at": 1}]}],
    }
    known = simulate(Scenario().with_settings(settings))
    figure = next(e for e in exhibits(known) if e.name == "acceptability").draw(known)
    note = " ".join(figure.axes[0].texts[-1].get_text().split())
    assert "not knowing the ensemble's settings," in note

    uncertain = settings | {"treatment.effect": {"mean": 0.6, "sd": 0.05}}
    ax = plots.plot_net_benefit(simulate(Scenario().with_settings(uncertain)))
    y = next(line for line in ax.lines if line.get_label() == "a").get_ydata()
    assert np.count_nonzero(np.diff(np.sign(np.diff(y)))) <= 4  # a spline, and not a zigzag
