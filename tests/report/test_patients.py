"""What the findings say of patients and of harm, against answers worked out by hand."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shown import lines_of, policy, small

from adoption_sim.findings import brief_of
from adoption_sim.plots.gallery import exhibits

CERTAIN_IT_FAILS = {"prior_mean": 0.05, "heterogeneity": 0, "prior_strength": 1e6}
IDLE = {"population": {"exposure": 0, "heterogeneity": 0}}
EVERYONE = {"kind": "guideline", "use": True}


def said(**settings):
    return dict(small(**settings).findings)


def change(at, until=None, **truth):
    changes = {f"treatment.{key}": value for key, value in truth.items()}
    return {"kind": "change", "at": at, "until": until, "set": changes}


def column(result, heading):
    table = brief_of(result).tables[0]
    return [row[table.headings.index(heading)] for row in table.rows]


def test_those_certain_that_it_fails_give_it_to_nobody():
    result = small(population=CERTAIN_IT_FAILS, treatment={"effect": 0.5})
    assert result.summary.patients_treated.item() == 0
    assert result.findings[0] == (
        "Harm",
        "The treatment is harmful throughout: worse than standard care. 0% of patients get the "
        "treatment in period 8.",
    )


@pytest.mark.parametrize("share", [0.04, 0.3])
def test_patients_who_get_it_from_non_users_are_stated_printed_and_drawn(share):
    population = CERTAIN_IT_FAILS | {"trial_share": share, "size": 5000}
    result = small(population=population, decision={"give_up": np.inf})
    found = dict(result.findings)
    assert "0% are using" in found["Adoption"]
    assert found["Patients"] == f"{share:.0%} of patients get the treatment in period 8."
    assert column(result, "Patients treated")[-1] == f"{share:.0%}"
    figure = next(e for e in exhibits(result) if e.name == "treated-share").draw(result)
    (line,) = lines_of(figure.axes[0]).values()
    assert line.get_ydata() == pytest.approx([share] * 8, abs=0.005)


def test_a_reversal_times_the_treated_share_apart_from_use():
    # All 200 patients a period get it until period 7, at 0.25 below standard from period 4.
    samples = {"kind": "samples", "at": 6, "until": 7, "trial_share": 1}
    events = [EVERYONE | {"until": 5}, samples, change(4, effect=0.3)]
    found = small(population=CERTAIN_IT_FAILS, decision={"give_up": np.inf}, events=events).findings
    assert found[0] == (
        "Reversal",
        "The treatment is harmful from period 4: worse than standard care. 0% of patients get the "
        "treatment in period 8. From period 4, that share halves in 4 periods, and use in 2. "
        "Giving it while it is harmful causes 200 excess failures.",
    )
    assert "halves" not in said(**IDLE, events=events[2:])["Reversal"]
    forever = said(**IDLE, events=[EVERYONE, events[2]])["Reversal"]
    assert "100% of patients get the treatment in period 8, which is over half" in forever


def test_a_policy_study_of_a_reversal_has_each_time_to_halve_in_its_first_table():
    ban = policy("Ban", "guideline", use=False, at=6)
    result = small(**IDLE, events=[EVERYONE, change(4, effect=0.3)], policies=[ban])
    assert column(result, "Periods for patients treated to halve") == ["2", "not reached"]


def test_a_dip_of_one_period_is_not_a_halving():
    spells = [EVERYONE | {"until": 2}, EVERYONE | {"at": 4, "until": 6}]
    found = said(population=CERTAIN_IT_FAILS, events=[*spells, change(2, effect=0.3)])
    assert "From period 2, that share halves in 5 periods." in found["Reversal"]


def test_a_sweep_of_a_harmful_treatment_says_so_first():
    result = small(
        population=CERTAIN_IT_FAILS,
        treatment={"effect": 0.5},
        events=[EVERYONE | {"until": 3}],
        sweep={"population.patients": [10, 20]},
    )
    assert result.findings[0].text == (
        "In every cell, some patients get the treatment while it is harmful. With caseload = 10, "
        "the treatment is harmful throughout: worse than standard care. 0% of patients get the "
        "treatment in period 8. That share is down to half of its peak from period 4 on. Giving "
        "it while it is harmful causes 30 excess failures."
    )


@pytest.mark.parametrize("events", [[], [EVERYONE]])
def test_one_harmful_cell_is_found_whether_or_not_anyone_gets_it(events):
    result = small(**IDLE, events=events, sweep={"treatment.effect": [0.5, 0.55, 0.7]})
    assert "With true effect = 0.5, the treatment is harmful throughout" in result.findings[0].text
    assert ("In 1 of the 3 cells" in result.findings[0].text) == bool(events)
    assert column(result, "Harmful") == ["throughout", "no", "no"]


def test_a_plain_sweep_of_priors_is_about_adoption():
    result = small(periods=60, sweep={"population.prior_strength": [2, 10, 100]})
    assert result.findings[0].topic == "Adoption"
    assert not {"Patients", "Harm"} & dict(result.findings).keys()
    assert "treated-share" not in [exhibit.name for exhibit in exhibits(result)]


@pytest.mark.parametrize(
    ("settings", "truth"),
    [
        ({"treatment": {"effect": 0.55}}, "is in truth no better than standard care."),
        ({"treatment": {"effect": 0.3, "adherence": 0}}, "is in truth no better"),
        ({"treatment": {"effect": 0.3, "adherence": 0.1}}, "is harmful throughout:"),
        ({"treatment": {"effect": 0.3}, "events": [change(1, effect=0.7)]}, None),
        ({"treatment": {"effect": 0.3}, "events": [change(0, standard=0.2)]}, None),
        ({"treatment": {"effect": 0.3}, "events": [change(4, effect=0.7)]}, "in periods 1 to 3:"),
        ({"treatment": {"effect": 0.55}, "events": [change(4, effect=0.3)]}, "from period 4:"),
        ({"events": [change(4, effect=0.55)]}, "stops being better in period 4."),
        ({"events": [change(4, standard=0.8)]}, "is harmful from period 4:"),
        ({"events": [change(2, 2, effect=0.3), change(5, 6, effect=0.3)]}, "periods 2 and 6:"),
        ({"ensemble": {"treatment.effect": [0.3, 0.7, 0.7, 0.7]}}, "in 1 of the 4 replicates:"),
        ({"ensemble": {"treatment.standard": [0.5, 0.8]}}, "in 2 of the 4 replicates:"),
        ({"ensemble": {"treatment.effect": [0.6, 0.7]}}, None),
        (
            {"ensemble": {"treatment.effect": [0.3, 0.7]}, "events": [change(4, effect=0.3)]},
            "from period 4, and at other times in some replicates:",
        ),
    ],
)
def test_harm_is_told_only_when_it_is_true(settings, truth):
    found = said(**settings)
    text = found.get("No benefit" if "no better" in (truth or "") else "Harm") or found.get(
        "Reversal"
    )
    assert truth in text if truth else text is None
    if truth and "better" in truth:
        assert "harmful" not in text


def test_a_policy_that_ends_the_harm_is_told_apart():
    mend = policy("Mend", "change", at=3, set={"treatment.effect": 0.7})
    text = said(**IDLE, treatment={"effect": 0.3}, events=[EVERYONE], policies=[mend])["Harm"]
    assert "With “Mend”, the treatment is harmful in periods 1 to 2" in text
    assert "causes 400 excess failures" in text and "causes 100 excess failures" in text


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.sampled_from([0.4, 0.55, 0.7, {"mean": 0.55, "sd": 0.1}]),
    st.lists(
        st.tuples(
            st.integers(0, 8),
            st.sampled_from(["effect", "standard", "adherence"]),
            st.sampled_from([0.3, 0.55, 0.8]),
        ),
        max_size=3,
    ),
)
def test_it_is_called_harmful_exactly_when_giving_it_to_everyone_causes_failures(effect, changes):
    events = [EVERYONE, *(change(at, **{key: value}) for at, key, value in changes)]
    result = small(treatment={"effect": effect}, events=events, replicates=7)
    harmed = (result.runs.excess_failures > 1e-6).sum()
    assert ("is harmful" in str(result)) == (harmed > 0)
    assert (f"in {harmed} of the 7 replicates" in str(result)) or harmed in (0, 7)


def people(**columns):
    return {"file": pd.DataFrame({"id": range(20), **columns})}


@pytest.mark.parametrize(
    ("settings", "parts"),
    [
        ({}, ["(exposure = 0.2); trial share is 0."]),
        ({"population": {"trial_share": 0.1}}, ["(trial share = 0.1); exposure is 0."]),
        ({"population": {"trial_share": 0.1, "exposure": 2}}, ["= 2) and", "share = 0.1)."]),
        (IDLE, ["neither", "exposure and trial share are 0."]),
        ({"population": {"exposure": {"mean": 1, "sd": 1}}}, ["= 1 on average)"]),
        ({"sweep": {"population.trial_share": [0.3, 0]}}, ["0 to 0.3); exposure is 0."]),
        ({"ensemble": {"population.exposure": [0.1, 0.5]}}, ["0.1 to 0.5); trial share is 0."]),
        (
            {"population": {"groups": [{"name": "a", "share": 0.5, "trial_share": 0.4}]}},
            ["(trial share = 0 to 0.4); exposure is 0."],
        ),
        ({"population": people(exposure=0)}, ["neither"]),
        ({"population": people(exposure=[1, None] * 10)}, ["(exposure = 0.2 to 1)"]),
    ],
)
def test_every_run_says_how_physicians_learn_before_adopting(settings, parts):
    text = said(**settings)["Learning"]
    assert all(part in text for part in parts), text
