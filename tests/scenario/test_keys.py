"""Changing and sweeping settings never quietly changes, or fails to change, something else."""

import networkx as nx
import pytest
from support import assert_same, small

from adoption_sim import InputError, Result, Scenario, simulate
from adoption_sim.app.state import DashboardState
from adoption_sim.scenario.own import own_cell

TRIAL = [{"name": "Trial", "actions": [{"kind": "trial", "at": 6, "patients": 200}]}]
SPELLINGS = ["policies.Trial.0.patients", "policies.0.actions.trial.patients"]
SWEPT = {"policies.Trial.trial.patients": [100, 400]}


@pytest.mark.parametrize("key", SPELLINGS)
def test_a_swept_key_is_known_by_any_spelling(key):
    fixed = small(policies=TRIAL, sweep=SWEPT).with_settings({key: 5})
    assert not fixed.sweep
    assert fixed.policies[0].actions[0].patients == 5
    with pytest.raises(InputError, match="states the same thing"):
        small(policies=TRIAL, sweep=SWEPT | {key: [5, 10]})
    with pytest.raises(InputError, match=r"\[ensemble\] too"):
        small(policies=TRIAL, sweep=SWEPT, ensemble={key: [5, 10]})


@pytest.mark.parametrize(
    ("kind", "key"), [("none", "wieght"), ("none", "weight"), ("ring", "directed")]
)
def test_a_setting_given_with_a_kind_that_cannot_have_it_is_refused(kind, key):
    with pytest.raises(InputError, match=f"network.{key}"):
        small().with_settings({"network.kind": kind, f"network.{key}": True})


def test_a_sweep_of_kinds_drops_what_each_cannot_have():
    sweep = {"network.kind": ["none", "ring"], "network.weight": [0.5]}
    assert [c.scenario.network.stated() for c in small(sweep=sweep).cells()] == [
        {"kind": "none"},
        {"kind": "ring", "weight": 0.5},
    ]


def test_an_edge_lists_physicians_stay_when_its_ties_go(tmp_path):
    club = Scenario(network={"graph": nx.path_graph(34)})
    swept = club.with_settings({"sweep": {"network.kind": ["none", "file", "complete"]}})
    assert [cell.scenario.population.size for cell in swept.cells()] == [34] * 3
    club.save(tmp_path / "club.toml")
    assert Scenario.load(tmp_path / "club.toml", {"network.kind": "none"}).population.size == 34


def test_a_default_can_be_given_an_sd():
    patients = Scenario().with_settings({"population.patients.sd": 3}).population.patients
    assert (patients.mean, patients.sd) == (10, 3)


def test_a_saved_sweep_keeps_its_order(tmp_path):
    memories = [{"lag": 0}, {"familiarity": [[1, 0.6], [9, 1.0]]}]
    sweep = {"seed": [1], "memory": memories, "treatment.effect": [0.3, 0.7]}
    result = simulate(small(sweep=sweep), out=tmp_path, figures=False)
    loaded = Result.load(tmp_path).scenario
    assert list(loaded.sweep) == list(sweep)
    assert_same(simulate(loaded), result)
    assert small(sweep=dict(reversed(sweep.items()))) != loaded


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"sweep": {"policies.Trial.name": ["A", "B"]}}, "the same ones"),
        ({"sweep": {"policies": [[], TRIAL]}}, "the same ones"),
        ({"sweep": {"decision.threshold": [None, 0.6]}}, "None"),
        ({"ensemble": {"economics.value_per_success": [1, 3]}}, "differ in economics"),
        (
            {"ensemble": {"population.groups.h.share": [0.1, 0.2]}},
            "differ in population.groups.h.share",
        ),
        ({"ensemble": {"network.kind": ["none", "practices"]}}, "must list numbers"),
    ],
)
def test_what_would_mislabel_the_tables_is_refused(tables, message):
    groups = {"groups": [{"name": "h", "share": 0.3}]}
    with pytest.raises(InputError, match=message):
        small(policies=TRIAL, population=groups, economics={"value_per_success": 9}, **tables)


def test_a_mend_keeps_the_sign():
    with pytest.raises(InputError, match=r"For -5%, write -0\.05"):
        small(events=[{"kind": "incentive", "amount": -5}])


def test_figures_and_the_dashboard_take_a_swept_cell_as_the_run_did(tmp_path):
    scenario = small(sweep={"network.kind": ["none", "ring"], "network.weight": [0.1, 0.5]})
    simulate(scenario, out=tmp_path)
    assert (tmp_path / "report.html").exists()
    assert DashboardState(scenario).view.run.scenario.network.kind == "none"


def test_putting_back_a_default_leaves_the_other_way_of_stating_it():
    in_qalys = {"economics.qalys_per_success": 2, "economics.value_per_qaly": 10}
    scenario = Scenario(economics={"value_per_success": 5})
    changed = scenario.with_settings(in_qalys | {"economics.value_per_success": None})
    assert changed.economics.worth_of_success == 20


def test_the_lower_of_two_equally_near_values_is_the_users_own():
    assert own_cell(Scenario(sweep={"population.heterogeneity": [0.15, 0.05]})) == 1
