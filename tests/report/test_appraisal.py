"""What is said and drawn of QALYs, uncertain settings and groups, against hand-worked answers."""

import re
import warnings
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from shown import blank, lines_of, policy, small, text_of

from adoption_sim import Result, plots
from adoption_sim.findings import brief_of
from adoption_sim.findings.ledger import Ledger, Unit
from adoption_sim.findings.words import number
from adoption_sim.plots.gallery import exhibits

# Nobody uses it unless told to, and then 20 × 10 patients a period get it, at 0.7 against 0.55.
IDLE = {"trial_share": 0, "heterogeneity": 0}
QALYS = {"qalys_per_success": 2, "value_per_qaly": 5, "treatment_cost": 1}


def mandated(groups=(), action=(), **settings):
    policies = [policy("all", "guideline", **{"cost": 100} | dict(action))]
    population = IDLE | {"groups": list(groups)}
    return small(**{"population": population, "policies": policies, "economics": QALYS} | settings)


@pytest.fixture(scope="module")
def doubtful():
    """Net benefit is 1,600 × (10 × (0.7 − standard) − 1) − cost, so only the standard matters."""
    uncertainty = {
        "treatment.standard": {"low": 0.4, "high": 0.8},
        "policies.all.guideline.cost": {"low": 99, "high": 101},
    }
    return mandated(uncertainty=uncertainty, replicates=400)


def test_the_finding_and_the_row_say_what_it_costs_and_buys_from_the_decision_on():
    result = mandated(action={"at": 5}, economics=QALYS | {"start": 5})
    found = dict(result.findings)
    assert found["What it buys"].startswith("240 more QALYs, worth 1,200.")
    assert found["What it costs"].endswith("adds 800: 900 in all.")
    assert brief_of(result).tables[0].rows[0] == [
        "all",
        "240",
        "1,200",
        "800",
        "100",
        "300",
        "100%",
    ]
    assert found["Value of implementation"].startswith("From period 5 on, if every patient")
    assert "would be 400 higher" in found["Value of implementation"]


amounts = st.integers(-(10**9), 10**9).map(lambda n: n / 997)


@settings(derandomize=True)
@given(amounts, amounts, amounts, st.sampled_from([1, 20_000, 23_456.7]))
@example(213 / 997, 1 / 997, 201 / 997, 20_000)
@example(464.6, -2.6e6, 1.5e6, 20_000)
def test_a_row_adds_up_as_shown(gain, treatment, programme, worth):
    net = worth * gain - treatment - programme
    row = {"gain": gain, "treatment_cost": treatment, "discounted_action_cost": programme}
    row |= {"cost": treatment + programme, "net_benefit": net}
    found = Ledger(pd.DataFrame([row], ["a"]), Unit("gain", "", "", worth, ""), "a")
    shown = [*map(found.cell, (found.worth["a"], *found.costs.loc["a"], found.net_benefit["a"]))]
    total, *parts = (Fraction(text.replace(",", "")) for text in shown)
    assert total == sum(parts)
    assert all(len(re.sub(r"\D", "", text).strip("0")) <= 6 for text in shown)
    step, scale = 10.0**-found.places, {"million": 1e6, "billion": 1e9, "": 1}[found.scale]
    assert [scale * part for part in parts] == pytest.approx(
        [treatment, programme, net], abs=0.501 * step
    )
    assert step <= max(abs(net) / 100, abs(treatment) / 1e4, abs(programme) / 1e4) or not net
    product = float(found.gain["a"].replace(",", "")) * worth
    assert product == pytest.approx(scale * total, abs=2.01 * step, rel=1e-5)


def test_a_row_has_few_digits():
    row = {"gain": 212.6293, "treatment_cost": 3_212_345.6, "discounted_action_cost": 591_876.5}
    row["net_benefit"] = 20_000 * row["gain"] - 3_212_345.6 - 591_876.5
    found = Ledger(pd.DataFrame([row], ["a"]), Unit("gain", "", "", 20_000, ""), "a")
    assert (found.gain["a"], found.text(found.net_benefit["a"])) == ("212.63", "448,000")


def test_an_uncertain_value_is_not_passed_off_as_a_product():
    result = mandated(uncertainty={"economics.value_per_qaly": {"low": 4, "high": 8}})
    assert "each replicate's own value of a QALY, which averages 6" in (
        brief_of(result).tables[0].note
    )


def test_a_lone_uncertain_setting_is_named():
    result = mandated(uncertainty={"population.exposure": {"low": 0.1, "high": 0.5}})
    assert "not knowing the exposure" in dict(result.findings)["How sure"]


def test_no_draw_is_quoted_as_the_setting():
    uncertainty = {
        "treatment.standard": {"low": 0.5, "high": 0.6},
        "population.exposure": {"low": 0.1, "high": 0.5},
    }
    found = dict(mandated(uncertainty=uncertainty, replicates=20).findings)
    assert found["If it is harmful"].endswith("below standard care.")
    assert "(exposure = 0.3 on average)" in found["Learning"]
    assert "not knowing the uncertain settings" in found["How sure"]
    assert "taken as known" not in found["Value of information"]


@pytest.mark.parametrize("key", ["treatment.effect", "treatment.standard"])
def test_harm_is_counted_in_each_draw(key):
    result = mandated(uncertainty={key: {"low": 0.4, "high": 0.8}}, replicates=30)
    runs, found = result.runs.query("policy == 'all'"), dict(result.findings)
    harmful = (runs["effect"] < runs.get("treatment.standard", 0.55)).sum()
    assert 0 < harmful < 30
    assert f"harmful in {harmful} of the 30 replicates" in found["Harm"]


def test_only_a_doubt_that_is_clear_of_its_error_is_named(doubtful):
    text = dict(doubtful.findings)["Which doubts matter"]
    assert text.endswith(
        "for standard care. For the other one, the value cannot be told from zero."
    )
    gains = doubtful.runs.query("policy == 'all'")["net_benefit"]
    ax = plots.plot_doubts(doubtful, blank())
    labels = [label.get_text() for label in ax.get_yticklabels()]
    assert labels == ["All of them together", "Standard care", "Guideline cost (all)"]
    exact = gains.clip(lower=0).mean() - max(gains.mean(), 0)
    assert [bar.get_width() for bar in ax.patches[:2]] == pytest.approx([exact] * 2, rel=0.02)
    assert f"would add {number(ax.patches[1].get_width())} ±" in text


def test_the_plane_and_the_acceptability_curve_are_in_qalys(doubtful):
    runs = doubtful.runs.query("policy == 'all'")
    qalys = 3200 * (0.7 - runs["treatment.standard"].to_numpy())
    costs = 1600 + runs["policies.all.guideline.cost"].to_numpy()
    lines = lines_of(plots.plot_cost_effectiveness(doubtful, blank()))
    assert lines["all"].get_xydata()[0] == pytest.approx([qalys.mean(), costs.mean()])
    assert lines["5 for a QALY"].get_ydata() == pytest.approx(5 * lines["5 for a QALY"].get_xdata())
    ax = plots.plot_acceptability(doubtful, blank())
    values, chances = lines_of(ax)["all"].get_data()
    assert ax.get_xlabel() == "Value of a QALY (money)" and values[-1] == 10
    assert chances == pytest.approx([np.mean(v * qalys > costs) for v in values], abs=0.01)


@pytest.mark.parametrize("count", [2, 10])
def test_a_policy_for_one_group_opens_a_gap(count):
    groups = [{"name": f"g{n}", "share": 1 / count} for n in range(count)]
    result = mandated(groups, {"group": "g1", "cost": 0})
    assert dict(result.findings)["Equity"].startswith(
        "With no policy, every group's patients have the same success rate. "
        "“all” widens the gap to 15 points."
    )
    ax = plots.plot_equity(result, ax=blank())
    assert "all gap 15 points" in text_of(ax)
    drawn = np.concatenate([line.get_xdata() for line in ax.lines])
    assert sorted(drawn) == pytest.approx([0.55] * (2 * count - 1) + [0.7])


def test_a_gap_that_is_closed_by_levelling_down_says_so():
    groups = [{"name": "keen", "share": 0.5, "prior_mean": 0.9, "prior_strength": 1e6}]
    text = dict(mandated(groups, {"use": False}).findings)["Equity"]
    assert "15 points higher in the best served group, “keen”" in text
    assert "“all” narrows the gap to 0 points, and patients do worse in “keen”." in text


def test_results_of_format_1_are_still_described_and_drawn():
    result = Result.load(Path(__file__).parents[1] / "results" / "stored" / "format-1")
    assert brief_of(result).tables[0].rows[1][:5] == ["trial", "-2.18", "-21.8", "5.0", "-26.8"]
    assert result.findings[0].text.startswith("Doing nothing is best")
    with warnings.catch_warnings(action="error"):
        assert all(exhibit.draw(result).axes for exhibit in exhibits(result))
