from importlib.resources import files
from itertools import product

import numpy as np
import pandas as pd
import pytest
from distributed import Client
from typer.testing import CliRunner

from adoption_sim import InputError, Scenario, optimise, simulate
from adoption_sim.cli import app
from adoption_sim.run import tasks
from adoption_sim.studies.optimise.search import Search
from adoption_sim.studies.ranges import Axis

AT, UNTIL, REACH = (f"policies.Visits.detailing.{name}" for name in ("at", "until", "reach"))
PRICE = "policies.Visits.detailing.cost_per_physician"
VISITS = {"kind": "detailing", "at": 1, "until": 4, "claim": 0.8, "patients": 10}
TRIAL = {"name": "Trial", "actions": [{"kind": "trial", "patients": 50}]}


def visits(changes={}, **ranges):  # noqa: B006
    ranges = {f"policies.Visits.detailing.{name}": ends for name, ends in ranges.items()}
    return Scenario(
        periods=16,
        replicates=8,
        treatment={"effect": 0.65, "standard": 0.55},
        population={"size": 100, "prior_mean": 0.45, "prior_strength": 40, "exposure": 0.05},
        economics={"value_per_success": 2000, "discount_rate": 0.03, "budget": 15_000},
        policies=[TRIAL, {"name": "Visits", "actions": [VISITS | {"cost_per_physician": 100}]}],
        ranges={k: {"low": a, "high": b} for k, (a, b) in (ranges or {REACH: (0, 1)}).items()},
    ).with_settings(changes)


def quickly(scenario, **options):
    return optimise(scenario, "Visits", candidates=10, **options)


def as_run(scenario, policy="Visits"):
    table = simulate(scenario).comparison
    return table[table["policy"] == policy]


def assert_as_run(found):
    run, best = as_run(found.scenario, found.policy).iloc[0], found.frontier.iloc[-1]
    costs = ("action_cost", "discounted_action_cost", "treatment_cost")
    for name in ("net_benefit", "net_benefit_se", "discounted_extra_successes", *costs):
        assert best[name] == pytest.approx(run[name], rel=1e-9, abs=1e-6)
    assert run["within_budget"]
    assert ("What it buys" in dict(found.findings)) == bool(found.settings)


@pytest.fixture
def work(monkeypatch):
    """Each task that is run."""
    done, batch = [], tasks.result_of
    monkeypatch.setattr(tasks, "result_of", lambda b, task: done.append(task) or batch(b, task))
    return done


def test_it_is_within_2_percent_of_a_grids_best_with_a_tenth_of_its_runs():
    scenario = visits({"policies": [visits().policies[1]], "replicates": 20, "periods": 24},
                      reach=(0, 1), until=(1, 16))  # fmt: skip
    grid = {REACH: np.linspace(0, 1, 41).round(3), UNTIL: range(1, 17)}
    found = optimise(scenario)
    assert found.runs <= 41 * 16 * 20 / 10
    # Only the affordable part of the grid need be run.
    rows = [(r, u) for r, u in product(*grid.values()) if int(100 * r + 0.5) * u <= 150]
    cells = [[VISITS | {"cost_per_physician": 100, "reach": r, "until": u}] for r, u in rows]
    table = as_run(scenario.with_settings({"ranges": {}, "sweep": {"policies.0.actions": cells}}))
    assert table["within_budget"].all()
    assert found.frontier["net_benefit"].iloc[-1] >= 0.98 * table["net_benefit"].max()


def test_the_search_finds_a_known_optimum_at_every_budget():
    """Σ wᵢ√xᵢ within Σ xᵢ ≤ B is at most √(B Σ wᵢ²)."""
    weights, budgets = np.array([1.0, 2.0, 3.0]), np.array([0.4, 0.8, 1.2])
    search = Search([Axis(key, 0, 1, False, 0) for key in "abc"], sum, budgets, 100, seed=1)
    search.run(lambda mixes: np.sqrt(mixes) @ weights, 80)
    assert len(search.benefits) == 80
    best = [search.benefits[search.ranked(budget)[0]] for budget in budgets]
    assert best == pytest.approx(np.sqrt(14 * budgets), rel=0.02)


def test_only_possible_affordable_mixes_run_and_reported_values_have_other_luck(work):
    scenario = visits(reach=(0, 1), at=(1, 20), until=(1, 8))
    found = quickly(scenario)
    searched = [task for task in work if task.scenario.seed != scenario.seed]
    assert len({task.scenario.seed for task in searched}) == 1
    assert {task.policy for task in work} == {"no policy", "Visits"}
    assert sum(len(t.replicate_of_run) for t in work if not t.actions) == 2 * 8
    assert sum(len(t.replicate_of_run) for t in work) == found.runs
    for action in (task.actions[0] for task in work if task.actions):
        assert 0 <= round(100 * action.reach) * (action.until - action.at + 1) <= 150
    assert found.frontier["budget"].tolist() == [3000, 6000, 9000, 12_000, 15_000]
    assert (found.frontier["action_cost"] <= found.frontier["budget"]).all()
    assert found.settings.keys() == {REACH, AT, UNTIL}
    assert_as_run(found)


def test_an_ensemble_is_averaged_over_and_a_range_replaces_its_values():
    members = {"population.prior_mean": [0.4, 0.5], "network.weight": [0, 1], REACH: [0.1, 0.2]}
    found = quickly(visits({"network": {"kind": "ring", "degree": 2}, "ensemble": members}))
    assert found.frontier["action_cost"].iloc[-1] > 14_000
    assert REACH not in found.scenario.ensemble
    assert f"The range of {REACH} replaces its values in [ensemble]." in found.notes
    assert_as_run(found)


def test_uncertain_costs_and_qalys_are_averaged_over_and_nothing_precedes_the_decision():
    economics = {"qalys_per_success": 0.1, "value_per_qaly": 20_000, "start": 3, "budget": 15_000}
    doubts = {PRICE: {"mean": 200, "sd": 80}, "economics.value_per_qaly": {"low": 1e4, "high": 3e4}}
    policies = [{"name": "Visits", "actions": [VISITS | {"at": 3, "cost_per_physician": 100}]}]
    changes = {"economics": economics, "uncertainty": doubts, "policies": policies}
    found = quickly(visits(changes, reach=(0, 1), at=(0, 4)))
    assert found.settings[AT] >= 3
    assert found.frontier["action_cost"].iloc[-1] > 14_000
    assert_as_run(found)
    nothing = quickly(visits(changes | {"treatment.effect": 0.4}))
    assert list(nothing.scenario.uncertainty) == ["economics.value_per_qaly"]


def test_a_shorter_campaign_keeps_the_dose_of_the_one_whose_uplift_was_measured(tmp_path):
    measured = VISITS | {"patients": None, "until": 6, "uplift": {"points": 10, "after": 5}}
    policies = [{"name": "Visits", "actions": [measured | {"cost_per_physician": 20}]}]
    changes = {"policies": policies, "economics.budget": 4000}
    found = quickly(visits(changes, until=(1, 6), **{"uplift.points": (5, 10)}), out=tmp_path)
    saved = Scenario.load(tmp_path / "scenario.toml")
    assert saved == found.scenario
    assert dict(saved.sweep) == {UNTIL: (2,)}
    assert saved.arms["Visits"][0].uplift.points == pytest.approx(10, abs=0.5)
    assert_as_run(found)
    assert as_run(saved)["peak_uplift"].item() < 7


@pytest.mark.parametrize(
    ("changes", "answer"),
    [
        ({"treatment.effect": 0.4}, "Doing nothing is best"),
        ({PRICE: 20_000, "economics.budget": 1e6}, "Doing nothing is best"),
        ({"policies.Visits.detailing.cost": 20_000}, "cheapest form of “Visits” costs 20,000,"),
    ],
)
def test_when_the_answer_is_to_spend_nothing(changes, answer):
    found = quickly(visits(changes))
    assert answer in found.findings[0].text
    assert found.settings == {}
    assert found.scenario.arms["Visits"] == ()
    assert not found.frontier[["action_cost", "net_benefit"]].any(axis=None)
    assert found.frontier[REACH].isna().all()
    assert_as_run(found)


def test_a_mix_that_only_luck_favoured_is_not_recommended():
    """On one draw of an uncertain effect, the search often backs a harmful treatment."""
    doubtful = {"treatment.effect": {"mean": 0.5, "sd": 0.1}, "replicates": 60, "periods": 6}
    for seed in range(1, 20):
        found = quickly(visits(doubtful | {"seed": seed}, reach=(0.3, 1)), search_replicates=1)
        if found.notes:
            break
    assert "did no better than nothing" in found.notes[0]
    assert found.settings == {}


def test_notes_name_what_is_free_what_is_held_back_and_what_is_ignored():
    scenario = visits(reach=(0, 0.2), patients=(1, 20))
    others = {"ranges.treatment.effect": {"low": 0.6, "high": 0.7}}
    free, held_back, ignored = optimise(
        scenario.with_settings(others), "Visits", candidates=20
    ).notes
    assert "worth of a visit" in free
    assert "detailing reach (Visits)" in held_back
    assert "treatment.effect" in ignored


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"economics": None}, {}, r"Add an \[economics\]"),
        ({"economics.budget": None}, {}, "economics.budget: is not stated"),
        ({}, {"policy": "Visit"}, "Did you mean Visits"),
        ({}, {"policy": None}, "say which"),
        ({}, {"policy": "Trial"}, "none is a setting of 'Trial'"),
        ({"ranges": {}}, {}, "nothing to search"),
        ({"ranges": {f"{REACH}h": {"low": 0, "high": 1}}}, {}, "Did you mean reach"),
        ({"ranges": {AT: {"low": 5, "high": 9}}}, {}, "no combination is possible.*before at"),
        ({"ranges": {REACH: {"low": 0, "high": 3}}}, {}, r"ranges\..*reach: must"),
        ({"sweep": {"treatment.effect": [0.6, 0.7]}}, {}, "its own best mix"),
        ({}, {"candidates": 3}, "from 10 to"),
        ({}, {"search_replicates": 0}, "search_replicates"),
    ],
)
def test_mistakes_are_refused(changes, options, message):
    with pytest.raises(InputError, match=message):
        optimise(visits(changes), **{"policy": "Visits"} | options)


def test_it_resumes_and_runs_on_a_cluster_with_the_same_digits(tmp_path, work):
    scenario = visits(reach=(0, 1), until=(1, 8))
    whole = quickly(scenario)

    def interrupt(done, _):
        if done >= 64:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        quickly(scenario, out=tmp_path, progress=interrupt)
    work.clear()
    pd.testing.assert_frame_equal(quickly(scenario, out=tmp_path).frontier, whole.frontier)
    assert sum(len(task.replicate_of_run) for task in work) == whole.runs - 64
    with Client(n_workers=1, processes=False, protocol="tcp", host="127.0.0.1",
                dashboard_address=None) as client:  # fmt: skip
        pd.testing.assert_frame_equal(quickly(scenario, client=client).frontier, whole.frontier)


def test_it_says_what_the_best_mix_costs_and_buys_as_a_run_of_it_does():
    money = {"qalys_per_success": 0.1, "value_per_qaly": 30_000, "treatment_cost": 90}
    doubt = {"economics.value_per_qaly": {"low": 20_000, "high": 40_000}}
    found = quickly(visits({"economics": money | {"budget": 15_000}, "uncertainty": doubt}))
    run = simulate(found.scenario.with_settings({"policies": found.scenario.policies[1:]}))
    said, told = dict(found.findings), dict(run.findings)
    assert said["What it costs"] == told["What it costs"]
    assert "more QALYs" in said["What it buys"]
    assert told["What it buys"].startswith(said["What it buys"])
    assert "each replicate's own value" in found.brief.tables[-1].note


def test_the_command_runs_the_example(tmp_path):
    example = str(files("adoption_sim") / "examples" / "optimise.toml")
    quick = ["--candidates", "12", "--set", "population.size=100", "--set", "replicates=4"]
    arguments = ["optimise", example, "--policy", "Outreach", "--out", str(tmp_path), *quick]
    said = CliRunner().invoke(app, arguments, catch_exceptions=False).output
    assert "Answer: Spend" in said
    assert '<p class="lead">Spend' in (tmp_path / "report.html").read_text(encoding="utf-8")
    best = pd.read_csv(tmp_path / "frontier.csv").iloc[-1]
    run = as_run(Scenario.load(tmp_path / "scenario.toml"), "Outreach").iloc[0]
    assert run["net_benefit"] == pytest.approx(best["net_benefit"])
    assert (tmp_path / "frontier.png").stat().st_size > 10_000
