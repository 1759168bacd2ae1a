"""Each sentence, against a scenario whose answer can be worked out by hand."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from shown import policy, small

from adoption_sim.cli.summary import show_summary
from adoption_sim.findings.tables import digests
from adoption_sim.findings.words import number, percent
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
    assert "in 2 cells, between periods 2 and 5, and not in the other 1." in found["Adoption"]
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
    assert found["Best policy"] == (
        "The best policy is “all”, by net benefit. Against no policy, it raises the share of "
        "patients treated by up to 100 points, and gives 240 more successes, worth 2,400. The "
        "programme costs 100 and the change in treatment costs 1,600, which leaves a net benefit "
        "of 700."
    )
    assert found["How sure"].startswith("“all” leads “half” by 300 in net benefit")
    assert "best in 100% of replicates and worse than no policy in 0%" in found["How sure"]
    assert "was not tested" in found["If it is harmful"]
    assert "taken as known" in found["Value of information"]
    assert "800 higher than with no policy" in found["Value of implementation"]


def test_uptake_does_not_win():
    talk = policy("talk", "detailing", patients=1000, claim=0.9)
    found = said(**IDLE, treatment={"effect": 0.3}, policies=[talk])
    assert "With no policy, 0% of physicians have adopted" in found["Adoption"]
    assert found["Best policy"].startswith("Doing nothing is best")


def test_a_policy_over_budget_cannot_be_chosen():
    found = said(**IDLE, policies=[HALF, ALL], economics=MONEY | {"budget": 99})
    assert found["Best policy"].startswith("The best policy within budget is “half”")
    assert "“all” (100). “all” would have had the highest net benefit, 700." in found["Budget"]
    found = said(**IDLE, policies=[ALL], economics=MONEY | {"budget": 99})
    assert found["Best policy"].startswith("Every policy is over budget")


def test_a_tie_and_a_single_replicate():
    assert "It is a tie" in said(**IDLE, policies=[ALL, ALL | {"name": "twin"}])["Best policy"]
    found = said(**IDLE, policies=[ALL], replicates=1)
    assert "may be luck" in found["Best policy"] and "interval" not in found["How sure"]


def test_the_effect_changes_the_choice_and_the_seed_does_not():
    sweep = {"treatment.effect": [0.3, 0.4, 0.5, 0.7], "seed": [1, 2]}
    found = said(**IDLE, policies=[ALL], economics=MONEY, sweep=sweep)
    assert found["Best policy"] == "The best policy, by net benefit, depends on true effect."
    assert "0.3, seed = 1, where it is harmful, “all” loses 5,700 in" in found["If it is harmful"]
    table = digests(small(**IDLE, policies=[ALL], economics=MONEY, sweep=sweep), 20)[2]
    assert [row[2:4] for row in table.rows[::2]] == [
        *[["throughout", "no policy"]] * 3,
        ["no", "all"],
    ]


def test_a_choice_that_holds_and_a_design_to_choose():
    found = said(**IDLE, policies=[ALL], sweep={"policies.all.guideline.reach": [0.5, 1, 0.25]})
    assert "in all 3 cells of the sweep: no swept setting changes" in found["Best policy"]
    assert "1 has the highest mean: 240 successes" in found["Design"]


def test_an_uncertain_effect():
    # The mean effect is where the policy breaks even: 0.55 + (1 + 100 / 1600) / 10.
    treatment = {"effect": {"mean": 0.65625, "sd": 0.1}}
    result = small(
        **IDLE, policies=[ALL], economics=MONEY, treatment=treatment, replicates=60, seed=2
    )
    effects, found = result.runs["effect"].to_numpy()[:60], dict(result.findings)
    gains = 1600 * (10 * (effects - 0.55) - 1) - 100
    assert stats.ttest_1samp(gains, 0).pvalue > 0.05
    assert found["Best policy"].startswith("It is too close to call")
    low, high = stats.ttest_1samp(np.sign(gains.mean()) * gains, 0).confidence_interval()
    assert f"interval {number(low)} to {number(high)}" in found["How sure"]
    assert f"best in {(np.sign(gains.mean()) * gains > 0).mean():.0%}" in found["How sure"]
    harmful = gains[effects < 0.55]
    assert f"harmful in {len(harmful)} of the 60 replicates" in found["Harm"]
    assert f"“all” loses {number(-harmful.mean())} " in found["If it is harmful"]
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
    (digest,) = digests(result, 8)
    assert [row[0] for row in digest.rows[::7]] == ["2", "100"]
    assert [row[4] for row in digest.rows[:2]] == ["2", "not reached"]
    assert "Shows 8 of the 50 cells" in digest.note


@pytest.mark.parametrize("name", ["[red]x[/red]", ":smile:"])
def test_the_terminal_prints_names_as_typed(capsys, name):
    show_summary(small(**IDLE, policies=[ALL | {"name": name}], economics=MONEY))
    printed = capsys.readouterr().out
    assert f"The best policy is “{name}”" in printed
    assert f"{name} 100 240 2,400 1,600 100 700" in " ".join(printed.split())


def test_harm_is_found_off_the_lines_through_the_cell_on_show():
    sweep = {"treatment.effect": [0.6, 0.7], "treatment.standard": [0.55, 0.65]}
    said = dict(small(policies=[policy("Mandate", "guideline")], sweep=sweep).findings)
    assert "0.65, where it is harmful, “Mandate” loses" in said["If it is harmful"]
