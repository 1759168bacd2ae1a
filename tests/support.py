"""Scenarios and comparisons that many tests share."""

import subprocess
import sys

import pandas as pd
from hypothesis import strategies as st

from adoption_sim import Physician, Scenario
from adoption_sim.results.tables import TABLES
from adoption_sim.scenario.keys import applicable, changed

NETWORKS = ["none", "complete", "practices", "wheel", "small_world", "scale_free"]
HARM = {"rate": 0.2, "standard": 0.05, "prior_strength": {"low": 2, "high": 20}}
CONTINUOUS = {
    "treatment.outcome": "continuous",
    "treatment.outcome_sd": 25,
    "treatment.effect": 30,
    "treatment.standard": 20,
    "population.prior_mean": 12,
    "population.heterogeneity": 6,
}


def small(changes=None, **tables):
    """A quick scenario: tables as keywords, then dotted changes."""
    base = {"periods": 12, "replicates": 3, "population.size": 40}
    base = {key: value for key, value in base.items() if key not in tables.get("sweep", ())}
    if {"size", "file"} & tables.get("population", {}).keys():
        del base["population.size"]
    return Scenario(**changed(tables, applicable(base | (changes or {}))))


def assert_same(first, second, tables=TABLES):
    for name in tables:
        pd.testing.assert_frame_equal(
            getattr(first, name), getattr(second, name), check_exact=True, obj=name
        )


def under(table, policy):
    return table[table["policy"] == policy].drop(columns="policy").reset_index(drop=True)


def command(*arguments, **options):
    return subprocess.run(
        [sys.executable, "-m", "adoption_sim", *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        **options,
    )


@st.composite
def scenarios(draw):
    """Any mix of features, small enough to run through Mesa."""

    def maybe(changes):
        return changes if draw(st.booleans()) else {}

    binary = draw(st.booleans())
    good, bad, step = (0.8, 0.4, 0.05) if binary else (35, 10, 3)
    kind = draw(st.sampled_from(NETWORKS))
    actions = [
        {"kind": "trial", "at": 2, "patients": 30, "credibility": 0.5},
        {"kind": "detailing", "at": 1, "every": 3, "patients": 4, "claim": good},
        {"kind": "registry", "at": 2, "until": 7, "delay": 2, "bias": step, "credibility": 0.3},
        {"kind": "registry", "at": 4, "reach": 0.5, "target": "undecided", "credibility": 0.6},
        {"kind": "samples", "until": 5, "trial_share": 0.6, "reach": 0.3, "target": "sceptics"},
        {"kind": "incentive", "at": 3, "until": 6, "amount": step, "cost_per_physician": 7},
        {"kind": "guideline", "at": 5, "until": 6, "use": draw(st.booleans()), "reach": 0.5},
        {"kind": "guideline", "at": 2, "until": 4, "compliance": 0.6, "binding": True},
        {"kind": "feedback", "at": 2, "every": 2, "amount": step, "cost_per_physician": 1},
        {"kind": "reminder", "at": 3, "until": 7, "prompt": 0.6, "reach": 0.4, "target": "users"},
        {"kind": "change", "at": 6, "set": {"treatment.effect": bad, "population.patients": 3}},
    ]
    harm = maybe({"treatment.harm": HARM | {"weight": 4 * step, "delay": draw(st.integers(0, 2))}})
    if harm:
        actions += [
            {"kind": "trial", "at": 3, "patients": 40, "outcome": "harm"},
            {"kind": "registry", "at": 1, "delay": 1, "outcome": "harm", "credibility": 0.4},
        ]
    others = [
        {"name": "B", "effect": {"low": bad, "high": good}, "launch": 3, "delay": 1},
        {"name": "C", "threshold": 0, "trial_share": 0.7, "harm": HARM | {"weight": step}},
    ]
    rivals = maybe({"rivals": others[: draw(st.integers(1, 2))]})
    if rivals:
        actions += [action | {"treatment": "B"} for action in actions[:11]]
    some = st.lists(st.sampled_from(actions), max_size=3)
    return small(
        {
            "seed": draw(st.integers(0, 1000)),
            "periods": 9,
            "replicates": 2,
            "population.size": draw(st.integers(7, 30)),
            "decision.rule": draw(st.sampled_from(["mean", "exceedance"])),
            **({} if binary else CONTINUOUS),
            **maybe({"treatment.effect": {"mean": good - step, "sd": step}}),
            **harm,
            **rivals,
            **maybe({"treatment.delay": 2}),
            **maybe({"treatment.adherence": 0.7, "decision.give_up": 0.5}),
            **maybe({"population.patients": {"mean": 8, "sd": 5}}),
            **maybe({"population.prior_strength": {"mean": 5, "sd": 5}}),
            **maybe({"population.trial_share": {"mean": 0.4, "sd": 0.2}}),
            **maybe({"population.exposure": {"mean": 0.4, "sd": 0.3}}),
            **maybe({"population.groups": [{"name": "a", "share": 0.4, "patients": 20}]}),
            **maybe({"decision.confidence": {"mean": 0.7, "sd": 0.1}, "decision.inertia": 0.05}),
            **maybe({"decision.habit": {"mean": 0.5, "sd": 0.2}}),
            **maybe({"decision.reversible": False}),
            **maybe({"memory.half_life": {"own": 6, "peers": 3, "published": 2}}),
            **maybe({"memory.lag": 6}),
            **maybe({"memory.familiarity": [[1, 0.5], [40, 1]]}),
            **maybe({"economics": {"value_per_success": 10, "treatment_cost": 1}}),
            "network.kind": kind,
            "network.degree": 4,
            **maybe({"network.conformity": step}),
            "events": draw(some),
            "policies": [{"name": "act", "actions": draw(some)}],
        }
    )


class OneByOne(Physician):
    """Overrides that change nothing, so that every agent's own methods are called."""

    def treat(self):
        super().treat()

    def learn(self):
        super().learn()

    def decide(self):
        super().decide()
