"""Each sentence, against a scenario whose answer can be worked out by hand."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from shown import policy, small

from adoption_sim.cli.summary import show_summary
from adoption_sim.findings import brief_of
from adoption_sim.findings.words import amount, number, percent
from adoption_sim.results.choice import Ranking

# Nobody uses it unless told to, and then all 20 × 10 × 8 = 1,600 patients get it.
IDLE = {"population": {"trial_share": 0, "heterogeneity": 0}}
ALL, HALF = policy("all", "guideline", cost=100), policy("half", "guideline", reach=0.5)
MONEY = {"value_per_success": 10, "treatment_cost": 1}
# With one success a period for certain, a prior of 0.25 worth n passes 0.5 in period n / 2 + 1.
CERTAIN = {
    "treatment": {"effect": 1, "standard": 0.5},
    "population": {"prior_mean": 0.25, "heterogeneity": 0, "patients": 1, "trial_share": 1},
    "decision": {"rule": "mean"},
}


def said(**settings):
    return dict(reversed(small(**settings).findings))


def test_one_cell():
    found = said(**CERTAIN, sweep={"population.prior_strength": [8]})
    assert found["Adoption"] == (
        "100% of physicians have adopted by period 8, and 100% are using the treatment then. "
        "Adoption reaches half in period 5."
    )
    assert "Not adopted" not in found


def test_what_a_sweep_does():
    found = said(**CERTAIN, sweep={"population.prior_strength": [40, 2, 8]})
    assert "from 0% (prior strength = 40) to 100% (prior strength = 2)" in found["Adoption"]
    assert "in 2 cells, between periods 2 and 5, and not in the other 1." in found["How fast"]
    assert "100% have too little evidence" in found["Not adopted"]


def test_true_and_false_are_values():
    events = [{"kind": "guideline", "use": True}]
    sweep = {"events.guideline.use": [True, False], "population.prior_strength": [2]}
    text = said(**CERTAIN, events=events, sweep=sweep)["Adoption"]
    assert "0% (guideline use (event) = false) to 100% (guideline use (event) = true)" in text


def test_reasons_and_notes():
    found = said(**IDLE)
    assert "100% have neither given it nor seen it first-hand." in found["Not adopted"]
    assert found["Note"].startswith("Nothing can be learnt")
    found = said(treatment={"effect": 0}, population={"trial_share": 1, "heterogeneity": 0})
    assert "100% have evidence against it." in found["Not adopted"]


def test_the_best_by_net_benefit():
    found = said(**IDLE, policies=[HALF, ALL], economics=MONEY)
    assert [*reversed(found.items())][:4] == [
        ("Best policy", "The best policy is “all”, with a net benefit of 700 over doing nothing."),
        (
            "What it costs",
            "The programme costs 100. The change in treatment adds 1,600: 1,700 in all.",
        ),
        (
            "What it buys",
            "240 more successes, worth 2,400. It raises the share of patients treated by up to 100 "
            "points. In period 8 that share is 100%, against 0% with no policy.",
        ),
        (
            "How sure",
            "Of 4 replicates, it is best in 100% and worse than doing nothing in 0%. That allows "
            "for luck alone. It leads “half” by about 300 ± 0, a clear gap.",
        ),
    ]
    assert "was not tested" in found["If it is harmful"]
    assert "taken as known" in found["Value of information"]
    assert "800 higher than with no policy" in found["Value of implementation"]


def test_uptake_does_not_win():
    talk = policy("talk", "detailing", patients=1000, claim=0.9)
    found = said(**IDLE, treatment={"effect": 0.3}, policies=[talk])
    assert found["Best policy"].startswith("Doing nothing is best")
    assert found["Best policy"].endswith("The treatment is harmful throughout.")
    assert "fewer successes. It raises the share of patients treated" in found["What it buys"]
    assert "It trails doing nothing" in found["How sure"]


def test_a_cost_that_differs_from_the_budget_says_why():
    # 1,000 a year from now is 800 today, and that period's 200 patients cost 0.8 each.
    economics = MONEY | {"budget": 1000, "discount_rate": 0.25, "periods_per_year": 8}
    late = policy("late", "guideline", at=8, cost=1000)
    assert said(**IDLE, policies=[late], economics=economics)["What it costs"] == (
        "The programme costs 1,000, against a budget of 1,000. Discounted, that is 800. The "
        "change in treatment adds 160, outside that budget: 960 in all."
    )
    ban = policy("ban", "guideline", use=False, cost=100)
    keen = {"prior_mean": 0.9, "prior_strength": 1e6, "heterogeneity": 0}
    assert said(population=keen, policies=[ban], economics=MONEY)["What it costs"] == (
        "The programme costs 100. The change in treatment saves 1,600: a saving of 1,500 in all."
    )


def test_a_policy_over_budget_cannot_be_chosen():
    found = said(**IDLE, policies=[HALF, ALL], economics=MONEY | {"budget": 99})
    assert found["Best policy"].startswith("The best policy within budget is “half”")
    assert "“all” (100). “all” would have had the highest net benefit, 700." in found["Budget"]
    found = said(**IDLE, policies=[ALL], economics=MONEY | {"budget": 99})
    assert found["Best policy"].startswith("Every policy is over budget")


def test_a_tie_and_a_single_replicate():
    assert "It is a tie" in said(**IDLE, policies=[ALL, ALL | {"name": "twin"}])["Best policy"]
    found = said(**IDLE, policies=[ALL], replicates=1)
    assert "luckier" in found["How sure"] and "±" not in found["How sure"]


def test_a_key_that_changes_the_choice_only_away_from_the_users_cell_is_told_as_such():
    """The two differ only in cost, and the twin is the cheaper only at 150 against 200."""
    policies = [policy("all", "guideline", cost=100), policy("twin", "guideline", cost=200)]
    sweep = {"policies.all.guideline.cost": [100, 200], "policies.twin.guideline.cost": [150, 200]}
    found = said(**IDLE, policies=policies, economics=MONEY, sweep=sweep)
    assert found["With other settings"].endswith(
        "(all), but only if another swept setting changes."
    )


def test_the_effect_changes_the_choice_and_the_seed_does_not():
    sweep = {"treatment.effect": [0.3, 0.4, 0.5, 0.7], "seed": [1, 2]}
    found = said(**IDLE, policies=[ALL], economics=MONEY, sweep=sweep)
    assert found["Best policy"].startswith("With true effect = 0.7, the best policy is “all”")
    assert found["With other settings"] == (
        "All this is for true effect = 0.7, seed = 1. The choice depends on true effect: doing "
        "nothing at 0.3 (harmful), 0.4 (harmful) and 0.5 (harmful)."
    )
    assert "0.3, seed = 1, where it is harmful, “all” loses 5,700 in" in found["If it is harmful"]
    table = brief_of(small(**IDLE, policies=[ALL], economics=MONEY, sweep=sweep)).tables[1]
    assert [row[2:4] for row in table.rows[::2]] == [
        *[["throughout", "no policy"]] * 3,
        ["no", "all"],
    ]


def test_a_choice_that_holds_and_a_design_to_choose():
    found = said(**IDLE, policies=[ALL], sweep={"policies.all.guideline.reach": [0.5, 1, 0.25]})
    assert "the same in each of the sweep's 3 cells" in found["With other settings"]
    assert "guideline reach (all) = 1, for 240 successes" in found["Design"]


def test_an_uncertain_effect():
    # The mean effect is where the policy breaks even: 0.55 + (1 + 100 / 1600) / 10.
    treatment = {"effect": {"mean": 0.65625, "sd": 0.1}}
    result = small(
        **IDLE, policies=[ALL], economics=MONEY, treatment=treatment, replicates=60, seed=2
    )
    effects, found = result.runs["effect"].to_numpy()[:60], dict(result.findings)
    gains = 1600 * (10 * (effects - 0.55) - 1) - 100
    assert stats.ttest_1samp(gains, 0).pvalue > 0.05
    assert "too close to call" in found["Best policy"]
    low, high = stats.ttest_1samp(np.sign(gains.mean()) * gains, 0).confidence_interval()
    assert f"± {number((high - low) / 2, 2)}, which more replicates may settle" in found["How sure"]
    assert f"best in {(gains > 0).mean():.0%}" in found["How sure"]
    harmful = gains[effects < 0.55]
    assert f"harmful in {len(harmful)} of the 60 replicates" in found["Harm"]
    assert f"“all” loses {amount(-harmful.mean(), 2)} " in found["If it is harmful"]
    assert f"With only {len(harmful)} replicates, that may be luck." in found["If it is harmful"]
    value = np.maximum(gains, 0).mean() - max(gains.mean(), 0)
    assert f"would add {number(value)} " in found["Value of information"]
    assert (
        f"make it {number(np.maximum(gains + 100, 0).mean())} " in found["Value of implementation"]
    )


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 1000))
def test_too_close_to_call_is_the_paired_t_test(seed):
    trials = [policy(f"n{n}", patients=n) for n in (20, 40, 400)]
    result = small(seed=seed, policies=trials, sweep={"replicates": [3, 12]})
    ranking = Ranking(result)
    for place, (_, runs) in enumerate(result.runs.groupby("replicates")):
        gains = runs.pivot(index="replicate", columns="policy", values="extra_successes")
        best = gains.mean().idxmax()
        rivals = (name for name in gains if name != best)
        close = {n for n in rivals if stats.ttest_rel(gains[best], gains[n]).pvalue >= 0.05}
        first, *others = ranking.contenders(place)
        assert (first, set(others)) == (best, close)


@given(st.floats(0, 1))
def test_only_none_and_all_are_0_and_100_percent(share):
    assert (percent(share) == "0%") == (share == 0)
    assert (percent(share) == "100%") == (share >= 1 - 1e-12)


def test_a_long_table_is_cut_and_says_so():
    result = small(**CERTAIN, replicates=1, sweep={"population.prior_strength": range(2, 102, 2)})
    first, more = brief_of(result).tables
    shown = [row[0] for row in first.rows]
    assert (shown[0], shown[-1], "20" in shown) == ("2", "100", True)  # 20 is the scenario's own
    assert [row[3] for row in first.rows[::15]] == ["2", "not reached"]
    assert "Shows 16 of the 50 cells" in first.note and len(more.rows) == 50


def test_with_three_swept_keys_only_the_users_own_cell_is_named():
    sweep = {"population.prior_strength": [2, 8, 20], "seed": [1, 2], "decision.habit": [0, 0.5]}
    result = small(**CERTAIN, sweep=sweep)
    assert result.findings[0].text.endswith("runs from 0% to 100%.")
    assert set(re.findall(r"prior strength = (\d+)", str(result))) == {"20"}


@pytest.mark.parametrize("name", ["[red]x[/red]", ":smile:"])
def test_the_terminal_prints_names_as_typed(capsys, name):
    show_summary(small(**IDLE, policies=[ALL | {"name": name}], economics=MONEY))
    printed = capsys.readouterr().out
    assert f"The best policy is “{name}”" in printed
    assert f"{name} 240 2,400 1,600 100 700 100%" in " ".join(printed.split())
    assert "Learning:" in printed and "Value of implementation" not in printed


def test_harm_is_found_off_the_lines_through_the_cell_on_show():
    sweep = {"treatment.effect": [0.6, 0.7], "treatment.standard": [0.55, 0.65]}
    said = dict(small(policies=[policy("Mandate", "guideline")], sweep=sweep).findings)
    assert "0.65, where it is harmful, “Mandate” loses" in said["If it is harmful"]
