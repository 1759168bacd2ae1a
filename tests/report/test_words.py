"""Labels, and the cell that is described."""

import math
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shown import policy, small

from adoption_sim import Scenario
from adoption_sim.findings.grid import Grid
from adoption_sim.findings.settings import settings_tables
from adoption_sim.findings.words import setting, short_names
from adoption_sim.scenario.own import own_value
from adoption_sim.settings.actions import KINDS
from adoption_sim.settings.section import SECTIONS
from adoption_sim.settings.sections import DECLARED, Group


@pytest.mark.parametrize(
    ("key", "label"),
    [
        ("population.prior_strength.sd", "SD of prior strength"),
        ("population.groups.St. Mary's.patients", "caseload (St. Mary's)"),
        ("population.groups.north.confidence.mean", "mean confidence (north)"),
        ("policies.Plan 2.0.trial.patients", "trial patients (Plan 2.0)"),
        ("policies.Plan.actions.1.cost", "cost (Plan, action 2)"),
        ("policies.Visits.detailing.uplift.points", "detailing uplift (Visits)"),
        ("events.guideline.compliance", "guideline compliance (event)"),
        ("events.0.set.treatment.effect", "new true effect (event 1)"),
    ],
)
def test_a_key_has_a_readable_label(key, label):
    assert setting(key) == label


def test_no_two_settings_share_a_label():
    keys = {f"{home}.{name}" for home, s in SECTIONS.items() if home for name in s.model_fields}
    keys |= {*DECLARED, "seed", "periods", "replicates"}
    keys |= {f"{key}.{part}" for key in DECLARED for part in ("mean", "sd")}
    for name in ("a", "b"):
        keys |= {f"population.groups.{name}.{field}" for field in Group.model_fields}
        for kind, action in (*KINDS.items(), ("0", KINDS["trial"]), ("1", KINDS["trial"])):
            for home in (f"policies.{name}", "events"):
                keys |= {f"{home}.{kind}.{field}" for field in action.model_fields}
    labels = [setting(key) for key in keys]
    assert [label for label in labels if labels.count(label) > 1 or {".", "_"} & {*label}] == []


def test_a_short_name_keeps_the_words_that_tell_it_apart():
    names = [
        f"Send a pharmacist to every practice in {place} once a quarter for {years} years"
        for place in ("Kent", "Fife")
        for years in ("two", "ten")
    ]
    assert [*short_names([*names, "Wait"], 24).values()] == [
        "Send a … Kent … two …",
        "Send a … Kent … ten …",
        "Send a … Fife … two …",
        "Send a … Fife … ten …",
        "Wait",
    ]


@settings(derandomize=True)
@given(st.sets(st.text("ab …1.", min_size=1, max_size=40), max_size=12), st.integers(8, 30))
def test_short_names_fit_and_differ(names, width):
    labels = short_names(sorted(names), width)
    assert labels.keys() == names and len(set(labels.values())) == len(names)
    assert all(len(label) <= width for label in labels.values())


@pytest.mark.parametrize(
    ("key", "values", "held"),
    [
        ("policies.Ask.trial.patients", [50, 100, 200], 200),
        ("policies.Ask.trial.credibility", [0.1, 0.2, 0.9], 0.9),
        ("policies.Ask.trial.at", [date(2020, month, 1) for month in (1, 2, 6)], "2020-06-01"),
        ("population.groups.busy.patients", [2, 5, 28], 28),
        ("population.groups.busy.prior_strength", [3, 50, 90], 3),
        ("population.prior_strength.mean", [5, 50, 90], 5),
        ("memory.half_life.own", [1, 5, 9], 9),
        ("memory.half_life.own", [1, 5, math.inf], math.inf),
        ("decision.rule", ["mean", "exceedance"], "exceedance"),
    ],
)
def test_a_swept_key_is_held_at_the_nearest_to_the_users_own_value(key, values, held):
    result = small(
        replicates=1,
        calendar={"start": date(2020, 1, 1)},
        population={"prior_strength": 4, "groups": [{"name": "busy", "share": 1, "patients": 30}]},
        policies=[policy("Ask", at=date(2020, 5, 1))],
        sweep={key: values},
    )
    assert Grid(result).reference[key] == held


def test_every_setting_is_listed_with_a_label_and_a_key_that_can_be_typed():
    visit = {"kind": "trial", "patients": 9, "at": date(2020, 3, 1)}
    scenario = Scenario(
        calendar={"start": date(2020, 1, 1)},
        population={"groups": [{"name": "St. Ann's", "share": 0.5, "patients": 3}]},
        events=[{"kind": "change", "at": 2, "set": {"treatment.effect": 0.6}}],
        policies=[{"name": "Twice", "actions": [visit, visit]}, policy("Once")],
        sweep={"policies.Once.trial.patients": [10, 20]},
        ensemble={"decision.habit": [0.1, 0.3, 0.2]},
        uncertainty={"treatment.standard": {"mean": 0.5, "sd": 0.1}},
    )
    found = {}
    for table in settings_tables(scenario):
        assert len({label for label, _ in table.rows}) == len(table.rows)
        start = table.note.partition("“")[2].removesuffix("”")
        found |= {start + key: row for key, row in zip(table.keys, table.rows, strict=True)}
    expected = {
        "policies.Once.trial.patients": ["Trial patients", "swept: 10 and 20"],
        "policies.Twice.actions.1.at": ["Start (Twice, action 2)", "2020-03-01"],
        "population.groups.St. Ann's.patients": ["Caseload (patients a month)", "3"],
        "events.change.set.treatment.effect": ["New true effect (event)", "0.6"],
        "events.change.at": ["Change start (event)", "February 2020"],
        "decision.habit": ["Habit", "in the ensemble: 0.1 to 0.3"],
        "treatment.standard": ["Standard care", "uncertain: 0.5 (SD 0.1)"],
        "memory.half_life.own": ["Half-life of own evidence (months)", "∞"],
    }
    assert {key: found[key] for key in expected} == expected
    for key in (key for key, (_, value) in found.items() if value.isdecimal()):
        assert own_value(scenario, key) == int(found[key][1]), key
