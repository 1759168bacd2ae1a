"""How large a trial convinces how many clinicians, after Higgins et al. (2014)."""

import math
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from adoption_sim.errors import InputError
from adoption_sim.results.studies import TrialCurve
from adoption_sim.scenario import Scenario
from adoption_sim.scenario.saving import sources
from adoption_sim.studies.outputs import check_out, write_out
from adoption_sim.studies.trial_size.answer import brief_of
from adoption_sim.studies.trial_size.panel import read_clinicians
from adoption_sim.studies.trial_size.search import ENDLESS, Search

MOST_PATIENTS = 50_000


@dataclass(frozen=True, eq=False)
class TrialSizes(TrialCurve):
    inputs: list[Path]
    notes: tuple[str, ...]

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write `curve` to a CSV file, with its figure and page beside it."""
        from adoption_sim.plots.trial_size import trial_size_figure

        check_out(Path(path), self.inputs, overwrite)
        brief, caption = brief_of(self, self.notes), "What a trial of each size would do."
        write_out(self.curve, brief, trial_size_figure(self), caption, Path(path))


def trial_size(
    scenario: Scenario,
    *,
    estimate: float | None = None,
    share: float = 0.8,
    chance: float = 0.8,
    demand: str = "own",
    two_arm: bool | None = None,
    largest: int | None = None,
) -> TrialSizes:
    """Show a scenario's clinicians one trial, of every size up to `largest`.

    Once with a stated result, `estimate` (the treatment's effect by default), and once with the
    result unknown, when it follows from that effect and a goal is met if its probability reaches
    `chance`. `demand="median"` gives everyone the panel's median threshold. Trials have two arms
    by default for continuous outcomes, and one for binary outcomes.
    """
    panel = read_clinicians(scenario, demand)
    binary = panel.outcome_sd is None
    estimate = panel.effect if estimate is None else estimate
    two_arm = not binary if two_arm is None else two_arm
    _check(binary, estimate, share, chance, two_arm, largest)
    curve, goals = Search(panel, estimate, share, chance, two_arm).run(largest)
    sceptic, enthusiast = (str(panel.ids[index]) for index in panel.extremes)
    within_reach = int(panel.convinced(ENDLESS, estimate).sum())
    median = float(panel.threshold[0]) if demand == "median" else None
    notes = {
        "This is for the first value of each setting in the scenario's sweep or ensemble.": (
            scenario.varies
        ),
        "The trial is of the benefit alone. Each threshold allows for the prior about the harm.": (
            scenario.treatment.harm
        ),
        "This is about the first treatment. Those whom it convinces may still prefer a rival.": (
            scenario.rivals
        ),
    }
    return TrialSizes(
        curve, goals, len(panel.ids), within_reach, sceptic, enthusiast, binary, two_arm, estimate,
        panel.effect, panel.effect_sd, share, chance, median, sources(scenario),
        tuple(note for note, applies in notes.items() if applies),
    )  # fmt: skip


def _check(
    binary: bool, estimate: float, share: float, chance: float, two_arm: bool, largest: int | None
) -> None:
    def require(right: bool, name: str, value: float, span: str) -> None:
        if not right:
            hint = f" Did you mean {value / 100:g}?" if 1 < value <= 100 else ""
            raise InputError(f"{name} is {value:g}, but must be {span}.{hint}")

    if binary:
        require(0 <= estimate <= 1, "estimate", estimate, "a success rate from 0 to 1")
    require(math.isfinite(estimate), "estimate", estimate, "a finite number")
    require(0 < share <= 1, "share", share, "above 0 and at most 1")
    require(0.5 <= chance < 1, "chance", chance, "at least 0.5 and below 1")
    if largest is not None:
        require(2 <= largest <= MOST_PATIENTS, "largest", largest, f"from 2 to {MOST_PATIENTS:,}")
    if binary and two_arm:
        raise InputError("two_arm is for continuous outcomes. A binary trial has one arm: drop it.")
