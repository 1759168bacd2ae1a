"""Policies against doing nothing, from paired replicates: by patients and money, never uptake."""

from typing import Any

import numpy as np

from adoption_sim.results.curves import BAND

PAIRED = ("extra_successes", "discounted_extra_successes", "cost", "net_benefit", "extra_qalys")
OF_HARMS = ("extra_harms", "extra_net_successes")
COMPARISON = (
    *(
        f"{name}{part}"
        for name in ("extra_successes", "net_benefit")
        for part in ("", "_low", "_high", "_se")
    ),
    *("discounted_extra_successes", "cost", "action_cost", "icer", "dominated", "within_budget"),
    *("p_best", "p_worse", "rank", "extra_qalys", "treatment_cost", "discounted_action_cost"),
    *("peak_uplift", "gap", "extra_gap"),
)
COMPARISON_OF_HARMS = (
    *(f"{name}{part}" for name in OF_HARMS for part in ("", "_low", "_high", "_se")),
)
BY_GROUP = (
    *("patients", "treated_share", "success_rate", "extra_successes", "extra_qalys"),
    *(
        "treatment_cost",
        "discounted_action_cost",
        "cost",
        "net_benefit",
        "harm_rate",
        "net_success_rate",
    ),
    *OF_HARMS,
)


def standard_error(values: np.ndarray) -> np.ndarray:
    """Of the mean over the last axis; unknown from a single replicate."""
    count = values.shape[-1]
    if count == 1:
        return np.full(values.shape[:-1], np.nan)
    return values.std(axis=-1, ddof=1) / np.sqrt(count)


def increments(runs: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Differences from no policy. Arrays are [cell, policy, replicate], with no policy first."""
    gain, cost, successes = (
        runs[name] - runs[name][:, :1]
        for name in ("discounted_gain", "discounted_cost", "successes")
    )
    benefit, qalys = runs["value_per_success"] * gain - cost, runs["qalys_per_success"] * gain
    found = dict(zip(PAIRED, (successes, gain, cost, benefit, qalys), strict=True))
    for name in ("harms", "net_successes") if "harms" in runs else ():
        found[f"extra_{name}"] = runs[name] - runs[name][:, :1]
    return found


def compare(runs: dict[str, np.ndarray], valued: bool) -> dict[str, np.ndarray]:
    """As [cell, policy]. One that is over budget is shown, but cannot be chosen."""
    of_harms = OF_HARMS if "harms" in runs else ()
    found = {name: runs[name].mean(axis=2) for name in (*PAIRED, *of_harms)}
    for name in ("extra_successes", "net_benefit", *of_harms):
        found[f"{name}_se"] = standard_error(runs[name])
        found[f"{name}_low"], found[f"{name}_high"] = np.quantile(runs[name], BAND, axis=2)
    for name in ("action_cost", "discounted_action_cost"):  # a certain cost keeps every digit
        found[name] = runs[name][..., 0] + (runs[name] - runs[name][..., :1]).mean(axis=2)
    found["treatment_cost"] = (runs["cost"] - runs["discounted_action_cost"]).mean(axis=2)
    affordable = found["within_budget"] = found["action_cost"] <= runs["budget"][..., 0] * (
        1 + 1e-12
    )
    qalys = found["extra_qalys"]
    effect = np.where(np.isnan(qalys), found["discounted_extra_successes"], qalys)
    cells = map(icers, found["cost"], effect, affordable)
    found["icer"], found["dominated"] = map(np.array, zip(*cells, strict=True))
    worth = runs[
        "net_benefit" if valued else "extra_net_successes" if of_harms else "extra_successes"
    ]
    mean = worth.mean(axis=2, keepdims=True)
    beaten_by = affordable[:, None] & (mean.mT > mean + _rounding(worth))
    return found | {
        "p_best": share_best(worth, affordable),
        "p_worse": (worth < -_rounding(worth)).mean(axis=2),
        "rank": np.where(affordable, 1 + beaten_by.sum(axis=2), np.nan),
    }


def peak_uplift(treated_share: np.ndarray) -> np.ndarray:
    """The largest gap from no policy, in points and with its sign, from [cell, policy, period]."""
    gaps = 100 * (treated_share - treated_share[:, :1])
    return np.take_along_axis(gaps, np.abs(gaps).argmax(axis=2)[..., None], axis=2)[..., 0]


def compare_groups(means: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """BY_GROUP, from the means of `money.of_groups`. Arrays are [cell, policy, group]."""
    extra = {name: values - values[:, :1] for name, values in means.items()}
    patients = np.where(means["patients"] > 0, means["patients"], np.nan)
    of_harms = {}
    if "harms" in means:
        of_harms = {"harm_rate": means["harms"], "net_success_rate": means["net_successes"]}
        of_harms = {name: total / patients for name, total in of_harms.items()}
        of_harms |= {f"extra_{name}": extra[name] for name in ("harms", "net_successes")}
    return (
        of_harms
        | {
            "treated_share": means["treated"] / patients,
            "success_rate": means["successes"] / patients,
            "extra_successes": extra["successes"],
            "extra_qalys": extra["qalys"],
            "cost": extra["treatment_cost"] + extra["discounted_action_cost"],
        }
        | {name: extra[name] for name in ("treatment_cost", "net_benefit")}
    )


def gaps(success_rate: np.ndarray) -> dict[str, np.ndarray]:
    """Between the best and the worst served group, in successes a patient, and its change."""
    gap = np.fmax.reduce(success_rate, axis=2) - np.fmin.reduce(success_rate, axis=2)
    return {"gap": gap, "extra_gap": gap - gap[:, :1]}


def _rounding(values: np.ndarray) -> np.ndarray:
    return 1e-12 * np.abs(values).max(axis=(1, 2), keepdims=True)


def share_best(worth: np.ndarray, affordable: np.ndarray, weights: Any = None) -> np.ndarray:
    """The share of replicates in which each policy is best, ties split equally.

    `worth` is [cell, policy, replicate].
    """
    within_reach = np.where(affordable[..., None], worth, -np.inf)
    best = within_reach >= within_reach.max(axis=1, keepdims=True) - _rounding(worth)
    return np.average(best / best.sum(axis=1, keepdims=True), axis=2, weights=weights)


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
