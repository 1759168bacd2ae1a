"""What is said of harms and of rival treatments, against answers worked out by hand."""

import pytest
from shown import policy, small

from adoption_sim.findings import brief_of
from adoption_sim.plots.gallery import exhibits

# Nobody uses it unless told to. Then 1,600 patients have 240 more successes and 32 more harms.
IDLE = {"exposure": 0, "heterogeneity": 0}
ALL = policy("all", "guideline", cost=100)
SURE = {"prior_strength": 1e6, "heterogeneity": 0}


def harming(weight, **settings):
    treatment = {"harm": {"rate": 0.03, "standard": 0.01, "weight": weight}}
    return brief_of(small(population=IDLE, treatment=treatment, **settings))


def test_policies_are_judged_by_successes_less_harms_and_the_row_adds_up():
    found = harming(5, policies=[ALL])
    assert "with a gain of 80 net successes" in found.answer[0].text
    assert found.tables[0].rows[0][:5] == ["all", "240", "32", "160", "80"]
    assert "by about 80 ± 0" in dict(found.findings)["How sure"]
    found = harming(10, policies=[ALL])
    assert found.answer[0].text == (
        "Doing nothing is best. Of the policies, “all” is best, with a gain of -80 net successes. "
        "The treatment is harmful throughout."
    )


def test_with_money_harms_are_told_apart_from_successes():
    found = harming(5, policies=[ALL], economics={"value_per_success": 10})
    assert dict(found.findings)["What it buys"].startswith(
        "80 more net successes, worth 800, from 240 more successes and 32 more harms."
    )
    assert found.tables[0].rows[0] == ["all", "80", "800", "0", "100", "700", "100%"]
    assert found.tables[1].rows[0] == ["all", "240", "32", "160", "80"]


def test_a_treatment_that_works_is_harmful_if_its_harm_outweighs_that():
    events = [{"kind": "guideline"}]
    assert "Harm" not in dict(harming(5, events=events).findings)
    harm, totals = harming(10, events=events).answer[:2]
    assert "harmful throughout: worse than standard care, once its harm is weighed" in harm.text
    assert "causes 80 excess failures" in harm.text
    assert "1,120 successes and 48 harms" in totals.text


def market(effect, **settings):
    """A quarter are sure of the first treatment. Nobody believes in its rival."""
    groups = [{"name": "keen", "share": 0.25, "prior_mean": 0.9}]
    rivals = [{"name": "Beta", "effect": effect, "prior_mean": 0.1}]
    population = SURE | {"prior_mean": 0.1, "groups": groups}
    return brief_of(
        small(treatment={"name": "Alpha"}, population=population, rivals=rivals, **settings)
    )


def test_with_rivals_market_shares_and_consensus_lead():
    found = market(0.8)
    assert [text for _, text in found.answer[:2]] == [
        "In period 8, 75% of patients get standard care, 25% “Alpha” and 0% “Beta”.",
        "Every physician ends up using the truly best option in 0% of replicates.",
    ]
    assert [row[-1] for row in found.tables[0].rows] == ["25%", "0%", "75%"]
    assert "25% of physicians have adopted “Alpha”" in dict(found.details)["Adoption"]


def test_adoption_is_not_told_among_rivals_if_everyone_starts_convinced():
    rivals = [{"name": "Beta", "effect": 0.6}]
    result = small(rivals=rivals, decision={"rule": "mean", "threshold": 0})
    assert [topic for topic, _ in result.findings[:2]] == ["Market shares", "Consensus"]
    assert not {"Adoption", "Learning"} & dict(result.findings).keys()
    assert "adoption" not in [exhibit.name for exhibit in exhibits(result)]


@pytest.mark.parametrize(("effect", "agreed"), [(0.8, "100%"), (0.6, "0%")])
def test_a_policy_is_told_by_the_treatment_that_it_moves(effect, agreed):
    found = market(effect, policies=[policy("push", "guideline", treatment="Beta")])
    said = dict(found.findings)
    assert said["What it buys"].endswith("100% of patients get “Beta”, against 0% with no policy.")
    assert said["Consensus"].endswith(f"and {agreed} with “push”.")
    assert found.tables[-1].rows == [
        ["push", "0%", "100%", agreed],
        ["no policy", "25%", "0%", "0%"],
    ]


def test_a_harmful_rival_is_not_blamed_on_the_first_treatment():
    said = dict(market(0.45, events=[{"kind": "guideline", "treatment": "Beta"}]).findings)
    assert said["Harm"].startswith("“Beta” is harmful ")
    assert said["Harm"].endswith("any treatment while it is harmful causes 160 excess failures.")


def test_a_sweep_has_each_treatments_share_in_each_cell():
    table = market(0.8, sweep={"rivals.Beta.prior_mean": [0.1, 0.7]}).tables[0]
    assert table.headings[:3] == ["Prior mean (Beta)", "Patients on Alpha", "Patients on Beta"]
    assert [row[1:3] for row in table.rows] == [["25%", "0%"], ["25%", "75%"]]


def test_a_sweep_tells_of_consensus_in_every_cell():
    events = [{"kind": "guideline", "treatment": "Beta"}]
    found = market(0.8, events=events, sweep={"rivals.Beta.effect": [0.6, 0.8]})
    assert dict(found.answer)["Consensus"].endswith(
        "from 0% (true effect (Beta) = 0.6) to 100% (true effect (Beta) = 0.8)."
    )


def test_nothing_is_said_of_them_where_there_are_none():
    found = brief_of(small(policies=[ALL], economics={"value_per_success": 10}))
    text = f"{found.findings} {found.tables}".lower()
    assert not [word for word in ("harms", "consensus", "market", "net succ") if word in text]
