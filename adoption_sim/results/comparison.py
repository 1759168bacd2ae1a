"""Policies against doing nothing, from paired replicates: by patients and money, never uptake."""

import numpy as np

from adoption_sim.results.curves import BAND
from adoption_sim.scenario.sections import Economics

COMPARISON = (
    *(
        f"{name}{part}"
        for name in ("extra_successes", "net_benefit")
        for part in ("", "_low", "_high", "_se")
    ),
    *("discounted_extra_successes", "cost", "action_cost", "icer", "dominated", "within_budget"),
    *("p_best", "p_worse", "rank"),
)


def standard_error(values: np.ndarray) -> np.ndarray:
    """Of the mean over the last axis; unknown from a single replicate."""
    count = values.shape[-1]
    if count == 1:
        return np.full(values.shape[:-1], np.nan)
    return values.std(axis=-1, ddof=1) / np.sqrt(count)


def increments(runs: dict[str, np.ndarray], economics: Economics | None) -> dict[str, np.ndarray]:
    """Differences from no policy. Arrays are [policy, replicate], with no policy first."""
    gain, cost = (runs[name] - runs[name][0] for name in ("discounted_gain", "discounted_cost"))
    return {
        "extra_successes": runs["successes"] - runs["successes"][0],
        "discounted_extra_successes": gain,
        "cost": cost,
        "net_benefit": (economics.value_per_success if economics else np.nan) * gain - cost,
    }


def compare(runs: dict[str, np.ndarray], economics: Economics | None) -> dict[str, np.ndarray]:
    """A row for each policy. One that is over budget is shown, but cannot be chosen."""
    found = {name: runs[name].mean(axis=1) for name in ("discounted_extra_successes", "cost")}
    for name in ("extra_successes", "net_benefit"):
        found[name], found[f"{name}_se"] = runs[name].mean(axis=1), standard_error(runs[name])
        found[f"{name}_low"], found[f"{name}_high"] = np.quantile(runs[name], BAND, axis=1)
    spent = found["action_cost"] = runs["action_cost"].max(axis=1)
    budget = np.inf if economics is None or economics.budget is None else economics.budget
    affordable = found["within_budget"] = spent <= budget * (1 + 1e-12)
    worth = runs["net_benefit" if economics else "extra_successes"]
    mean = worth.mean(axis=1)
    found["icer"], found["dominated"] = icers(
        found["cost"], found["discounted_extra_successes"], affordable
    )
    return found | {
        "p_best": share_best(worth, affordable),
        "p_worse": (worth < -_rounding(worth)).mean(axis=1),
        "rank": np.where(
            affordable,
            1 + (mean[affordable] > mean[:, None] + _rounding(worth)).sum(axis=1),
            np.nan,
        ),
    }


def _rounding(values: np.ndarray) -> float:
    return 1e-12 * float(np.abs(values).max())


def share_best(worth: np.ndarray, affordable: np.ndarray) -> np.ndarray:
    """The share of replicates in which each policy is best, ties split equally."""
    best = affordable[:, None] & (worth >= worth[affordable].max(axis=0) - _rounding(worth))
    return (best / best.sum(axis=0)).mean(axis=1)


def icers(
    cost: np.ndarray, effect: np.ndarray, eligible: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each option's cost per extra unit over the next best on the frontier, and who is dominated.

    An option is dominated if another, or a mix of two others, gives as much for no more money and
    is not the same on both. Those options, the cheapest one and the ineligible have no ratio.
    """
    frontier: list[tuple[float, float]] = []
    for c, e in sorted(
        zip(cost[eligible], effect[eligible], strict=True), key=lambda p: (p[0], -p[1])
    ):
        if frontier and e <= frontier[-1][1]:
            continue
        while len(frontier) > 1:
            (c0, e0), (c1, e1) = frontier[-2:]
            if (c1 - c0) * (e - e1) <= (c - c1) * (e1 - e0):
                break
            frontier.pop()
        frontier.append((c, e))
    costs, effects = np.array(frontier).T
    on = (cost[:, None] == costs) & (effect[:, None] == effects)
    ratios = np.append(np.nan, np.diff(costs) / np.diff(effects))
    beaten = (cost >= costs[0]) & (effect <= np.interp(cost, costs, effects))
    ratio = np.where(on.any(axis=1) & eligible, ratios[on.argmax(axis=1)], np.nan)
    return ratio, ~on.any(axis=1) & (eligible | beaten)
