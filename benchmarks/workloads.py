"""What is timed: six standard workloads, then settings far from them."""

import math
from typing import Any

from adoption_sim import Scenario

EVERY_PATIENT = {
    "periods": 100,
    "replicates": 1,
    "treatment.effect": 0.62,
    "population.size": 200_000,
    "population.heterogeneity": 0.12,
    "population.prior_strength": {"mean": 30, "sd": 15},
    "population.patients": 5,
    "population.trial_share": 1,
    "decision.confidence": 0.9,
    "decision.give_up": math.inf,
}
MEAN = {"decision.rule": "mean"}
NETWORK = EVERY_PATIENT | {
    "treatment.effect": 0.58,
    "population.size": 100_000,
    "population.patients": 10,
    "population.trial_share": 0.2,
    "network.kind": "small_world",
}
CONTINUOUS = EVERY_PATIENT | {
    "treatment": {"outcome": "continuous", "outcome_sd": 25, "effect": 23, "standard": 20},
    "treatment.effect": 23,
    "population.prior_mean": 12,
    "population.heterogeneity": 6,
}
MEMORY = {
    "memory": {
        "half_life": {"own": 24, "peers": 12, "published": 6},
        "lag": 8,
        "familiarity": [[10, 0.6], [30, 0.7], [60, 0.8], [90, 1.0]],
    }
}
TRYING = {"population.trial_share": 0.2}  # the baselines' physicians learn only from their own
SWEEP = TRYING | {
    "replicates": 25,
    "decision.give_up": math.inf,
    "sweep": {
        "population.prior_strength": [2, 10, 30, 100, 300],
        "population.heterogeneity": [0.0, 0.05, 0.1, 0.2],
    },
}
STANDARD = {
    "mean": EVERY_PATIENT | MEAN | {"population.size": 500_000},
    "exceedance": EVERY_PATIENT,
    "sweep": SWEEP,
    "network": NETWORK,
    "continuous": CONTINUOUS,
    "memory": EVERY_PATIENT | MEMORY,
}

TINY = {"population.size": 10, "replicates": 20_000}
UNCERTAIN = {"treatment.effect": {"mean": 0.65, "sd": 0.07}}
RARE = {
    "treatment": {"effect": 0.004, "standard": 0.002},
    "population": {"prior_mean": 0.002, "heterogeneity": 0.001, "prior_strength": 100},
}
CASELOADS = {"population.patients": {"mean": 300, "sd": 200}, "treatment.effect": 0.56}
SHARES = {"population.trial_share": {"mean": 0.2, "sd": 0.1}}
AT_THE_BAR = {
    "treatment.effect": 0.55,
    "population": {"prior_mean": 0.55, "heterogeneity": 0, "prior_strength": 1e6},
    "decision.confidence": 0.5,
}
DENSE = {"population.size": 5_000, "replicates": 2, "network.degree": 500, "network.weight": 0.01}
EVERYTHING = (NETWORK | MEMORY | UNCERTAIN | SHARES) | {
    "population.size": 2_000,
    "replicates": 25,
    "treatment.adherence": 0.8,
    "population.patients": {"mean": 10, "sd": 5},
    "decision.confidence": {"mean": 0.8, "sd": 0.1},
    "decision.threshold": {"mean": 0.58, "sd": 0.03},
    "decision.give_up": 2,
    "decision.inertia": 0.02,
    "network.conformity": 0.02,
    "events": [
        {"kind": "trial", "at": 6, "patients": 200, "successes": 130},
        {"kind": "registry", "at": 12, "credibility": 0.002},
    ],
}
_FAR: dict[str, dict[str, Any]] = {
    "one default replicate": {"replicates": 1},
    "10 physicians × 20,000 replicates": TINY,
    "the same, uncertain effect": TINY | UNCERTAIN,
    "rare outcomes": RARE,
    "caseloads of 300 ± 200": CASELOADS,
    "the same, own trial shares": CASELOADS | SHARES,
    "very strong priors (1e6)": {"population.prior_strength": 1e6},
    "very weak priors (0.01)": {"population.prior_strength": 0.01, "population.trial_share": 0.02},
    "beliefs at the bar": AT_THE_BAR | {"replicates": 20},
    "small world, degree 500": NETWORK | DENSE,
    "scale-free, degree 500": NETWORK | DENSE | {"network.kind": "scale_free"},
    "complete network": {"network.kind": "complete", "network.weight": 0.001},
    "continuous with memory": CONTINUOUS | MEMORY | {"memory.half_life.own": 6},
    "every feature": EVERYTHING,
}
# The mean rule spares a baseline its slowest function, so it is the harder one to beat.
FAR = {
    f"{name}, {rule} rule": settings
    | {key: settings.get(key, v) for key, v in TRYING.items()}
    | {"decision.rule": rule}
    for name, settings in _FAR.items()
    for rule in ("exceedance", "mean")
}

RIVALS = [
    {"name": name, "effect": effect}
    for name, effect in (("B", 0.72), ("C", 0.66), ("D", 0.75), ("E", 0.6))
]
_LEARNING: dict[str, dict[str, Any]] = {
    "the defaults (exposure)": {},
    "habit": {"decision.habit": 0.8},
    "a harm": {"treatment.harm": {"rate": 0.03, "standard": 0.01, "weight": 4}},
    "four rivals": {"rivals": RIVALS},
    "four rivals, a harm and habit": {
        "rivals": RIVALS,
        "treatment.harm": {"rate": 0.03, "standard": 0.01, "weight": 4},
        "decision.habit": 0.8,
    },
}
BY_EXPOSURE = {
    f"{name}, {rule} rule": settings | {"decision.rule": rule}
    for name, settings in _LEARNING.items()
    for rule in ("exceedance", "mean")
}
WITHOUT_RIVALS = {
    "the defaults": {},
    "mean rule": MEAN,
    "habit": {"decision.habit": 0.8},
    "trying": TRYING,
    "small world": {"network.kind": "small_world", "replicates": 100},
}
EVEN = {"low": 0, "high": 4}
ZOLLMAN = {
    f"Zollman, {kind}": {
        "periods": 10_000,
        "replicates": 1000,
        "treatment": {"effect": 0.5, "standard": 0.25},
        "rivals": [{"name": "worse", "effect": 0.499}],
        "population": {
            "size": 10,
            "patients": 1000,
            "exposure": 0,
            "prior": {"alpha": EVEN, "beta": EVEN},
        },
        "decision": {"rule": "mean", "threshold": 0},
        "network": {"kind": kind, "weight": 1} | ({"degree": 2} if kind == "ring" else {}),
    }
    for kind in ("ring", "complete")
}

ACTIONS: list[dict[str, Any]] = [
    {"kind": "trial", "patients": 200},
    {"kind": "detailing", "patients": 2, "claim": 0.7, "reach": 0.3, "target": "sceptics"},
    {"kind": "registry", "delay": 3, "credibility": 0.1},
    {"kind": "guideline", "reach": 0.05, "target": "most_connected"},
    {"kind": "samples", "trial_share": 0.5, "until": 18},
    {"kind": "incentive", "amount": 0.03, "reach": 0.3, "target": "undecided"},
]
SIX_POLICIES = UNCERTAIN | {
    "replicates": 1000,
    "network.kind": "small_world",
    "economics": {"value_per_success": 2000, "treatment_cost": 100},
    "policies": [{"name": a["kind"], "actions": [a | {"at": 6, "cost": 400_000}]} for a in ACTIONS],
}

_UPLIFT = {"uplift": {"points": 4.8, "after": 12}}
_ADVISED: list[dict[str, Any]] = [
    {"kind": "detailing", "until": 24, "claim": 0.7, "cost_per_physician": 100, **_UPLIFT},
    {"kind": "feedback", "every": 3, "benchmark": 0.9, "cost_per_physician": 20, **_UPLIFT},
    {"kind": "samples", "until": 24, **_UPLIFT},
    {"kind": "trial", "patients": 200, "credibility": 0.1},
    {"kind": "reminder", "prompt": 0.5},
    {"kind": "guideline", "compliance": 0.05},
]
_DOUBTS = {
    "treatment.effect": (0.65, 0.03),
    "treatment.standard": (0.55, 0.02),
    "economics.treatment_cost": (100, 30),
    "economics.qalys_per_success": (0.1, 0.03),
    **{f"policies.{a['kind']}.0.cost": (400_000, 100_000) for a in _ADVISED[3:]},
}
ADVICE = {
    "replicates": 1000,
    "economics": {"qalys_per_success": 0.1, "value_per_qaly": 20_000, "start": 13},
    "policies": [{"name": a["kind"], "actions": [a | {"at": 13}]} for a in _ADVISED],
    "uncertainty": {key: {"mean": mean, "sd": sd} for key, (mean, sd) in _DOUBTS.items()}
    | {f"policies.{a['kind']}.0.uplift.points": {"low": 3, "high": 6.5} for a in _ADVISED[:3]},
    "ensemble": {
        "population.prior_strength": [20 + n for n in range(100)],
        "decision.habit": [0.6 + 0.003 * (37 * n % 100) for n in range(100)],
    },
}


def scenario(settings: dict[str, Any]) -> Scenario:
    return Scenario().with_settings(settings)
