"""Zollman's effect: when talking less finds the truth more often

Small communities each treat 1,000 patients a round with the option that they think better, share
the results with colleagues, and see nothing else. `zollman.png` has the share of 1,000 runs in
which everyone is on the better option after 10,000 rounds, with 95% Monte Carlo intervals.

- **2010** is Zollman's "The epistemic benefit of transient diversity": two unknown rates, 0.5 and
  0.499, with each α and β uniform up to 4.
- **2007** is his "The communication structure of epistemic communities": a known 0.5, against a
  rate that is either 0.501 or 0.499, with uniform credences. It is the higher.

The settings come from second-hand notes on the papers, and the crosses are others' re-runs of
them, not published values. The middle panel widens the gap between the rates, and the right one
has everyone try the other option on a share of patients. Then no network stays wrong for ever,
and the complete one, which learns fastest, is ahead at 1,000 rounds. `zollman.csv` has the numbers.
"""

import math
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import special

from adoption_sim import Scenario, simulate
from adoption_sim.plots.style import PALETTE, save_figure, tidy

NETWORKS = {"Cycle": "ring", "Wheel": "wheel", "Complete": "complete"}
RERUNS = {
    (2010, 10): {"Cycle": 0.937, "Wheel": 0.857, "Complete": 0.613},
    (2010, 6): {"Cycle": 0.791, "Wheel": 0.663, "Complete": 0.574},
    (2007, 10): {"Cycle": 0.970, "Complete": 0.895},
}
COLUMNS = ["year", "size", "network", "gap", "exploration", "rounds"]
GAPS, TRIED = (0.001, 0.003, 0.01, 0.025), (0, 0.001, 0.01, 0.1)


def community(
    year: int, size: int, network: str, gap: float, tried: float, rounds: int
) -> Scenario:
    settings = {
        "periods": rounds,
        "population": {"size": size, "patients": 1000, "trial_share": tried},
        "decision": {"rule": "mean"} | ({"give_up": math.inf} if tried else {}),
        "network": {"kind": NETWORKS[network], "weight": 1},
    } | ({"network.degree": 2} if network == "Cycle" else {})
    if year == 2010:
        even = {"low": 0, "high": 4}
        settings |= {"treatment": {"effect": 0.499 + gap, "standard": 0.25}}
        settings |= {"rivals": [{"name": "worse", "effect": 0.499}], "decision.threshold": 0}
        return Scenario().with_settings(
            settings | {"population.prior": {"alpha": even, "beta": even}}
        )
    # Each success less a failure adds `step` to the log-odds of the higher rate. So a credence is a
    # head start of logit / step successes, which a Beta holds as α − β.
    step, strength = math.log((0.5 + gap) / (0.5 - gap)), 10_000
    start = special.logit((np.arange(10_000) + 0.5) / 10_000) / step
    priors = pd.DataFrame({"prior_mean": 0.5 + start / (2 * strength), "prior_strength": strength})
    settings |= {"treatment": {"effect": 0.5 + gap, "standard": 0.5}, "population.file": priors}
    return Scenario().with_settings(settings)


def main(out: Path, replicates: int = 1000, rounds: int = 10_000) -> None:
    cases = [(*who, network, GAPS[0], 0.0, rounds) for who in RERUNS for network in NETWORKS]
    for network in ("Cycle", "Complete"):
        cases += [(year, 10, network, gap, 0.0, rounds) for year in (2010, 2007) for gap in GAPS]
        cases += [(2010, 10, network, GAPS[0], e, n) for n in (rounds, rounds // 10) for e in TRIED]
    table = pd.DataFrame(dict.fromkeys(cases).keys(), columns=COLUMNS)
    for row, case in enumerate(dict.fromkeys(cases)):
        found = simulate(community(*case).with_settings({"replicates": replicates})).summary
        table.loc[row, ["consensus", "se"]] = found.loc[0, ["consensus", "consensus_se"]].tolist()
        if case[3:] == (GAPS[0], 0, rounds):
            table.loc[row, "rerun"] = RERUNS[case[:2]].get(case[2], np.nan)
    table.round(4).to_csv(out / "zollman.csv", index=False)
    save_figure(draw(table, rounds), out / "zollman")


def draw(table: pd.DataFrame, rounds: int) -> Figure:
    figure = Figure(figsize=(11, 4.6), layout="constrained")
    first, easier, exploring = map(tidy, figure.subplots(1, 3, sharey=True))
    colours = dict(zip(NETWORKS, PALETTE, strict=False))

    def mark(ax: Axes, x: np.ndarray, rows: pd.DataFrame, style: str, label: str) -> None:
        colour = colours[rows["network"].iloc[0]]
        ax.errorbar(
            x, 100 * rows["consensus"], 196 * rows["se"], fmt=style, color=colour, label=label
        )

    for place, (network, own) in enumerate(table[: 3 * len(RERUNS)].groupby("network", sort=False)):
        mark(first, x := np.arange(len(own)) + (place - 1) / 4, own, "o", str(network))
        first.plot(x + 0.08, 100 * own["rerun"], "kx", label="" if place else "Another's re-run")
    first.set_xticks(
        range(len(RERUNS)), [f"{year} model,\n{size} physicians" for year, size in RERUNS]
    )
    first.set(ylabel="Runs that end with everyone right (%)", ylim=(0, 102))
    for ax, key, held, by, name in (
        (easier, "gap", f"exploration == 0 and rounds == {rounds}", "year", "{} model"),
        (exploring, "exploration", f"year == 2010 and gap == {GAPS[0]}", "rounds", "{:,} rounds"),
    ):
        shown = table.query(f"size == 10 and network != 'Wheel' and {held}")
        for (value, network), own in shown.groupby([by, "network"], sort=False):
            style = "o-" if value == shown[by].max() else "s--"
            mark(ax, np.arange(len(own)), own, style, f"{network}, {name.format(value)}")
            ax.set_xticks(range(len(own)), [f"{level:g}" for level in own[key]])
    easier.set_xlabel("Gap between the success rates")
    exploring.set_xlabel("Share of patients given the other option")
    titles = (
        "Sparse networks do better",
        "Less so on easier problems",
        "Or with exploration (2010)",
    )
    for ax, title in zip(figure.axes, titles, strict=True):
        ax.set_title(title, loc="left")
        ax.legend(frameon=False, loc="lower right")
    return figure
