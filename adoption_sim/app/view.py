"""What a user can choose, the runs that those choices give, and one moment of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from adoption_sim.app.recording import Estimand, Recording
from adoption_sim.engine.doses import solved_here
from adoption_sim.scenario import NO_POLICY, Scenario


@dataclass(frozen=True)
class Choices:
    cell: Mapping[str, Any]  # a value for each swept key
    policy: str = NO_POLICY
    moved: Mapping[str, Any] = field(default_factory=dict)  # only what the user has changed
    trials: tuple[Mapping[str, Any], ...] = ()

    def overrides(self, swept: str) -> bool:
        """Has the user moved this swept setting away from its cell's value?"""
        return any(key.startswith(swept) for key in self.moved)


@dataclass(frozen=True, eq=False)
class View:
    """Some choices, and their runs."""

    choices: Choices
    base: Scenario  # the cell and policy as one run, before any slider or trial
    run: Recording
    without: Recording | None  # the same luck without the trials, if there are any


@dataclass(frozen=True)
class Moment:
    """What the panels draw."""

    view: View
    period: int
    picked: int = 0  # an index into the recording's `followed`
    topic: int = 0  # and one into its `estimands`

    @property
    def run(self) -> Recording:
        return self.view.run

    @property
    def index(self) -> int:
        """The picked physician's place in the population."""
        return int(self.run.followed[self.picked])

    @property
    def about(self) -> Estimand:
        return self.run.estimands[self.topic]

    @property
    def without(self) -> Estimand | None:
        return self.view.without.estimands[self.topic] if self.view.without else None


def _base(source: Scenario, choices: Choices) -> Scenario:
    """One run of a cell and policy: uncertain settings at their means, and doses for uplifts."""
    one = source.at_means()
    one = one.member(0) if one.ensemble else one
    cell = one.at(dict(choices.cell))
    if any(getattr(action, "uplift", None) for action in cell.arms[choices.policy]):
        # The cell stays a sweep, since doses are solved at the file's own unswept values.
        sweep = {key: [value] for key, value in choices.cell.items()}
        design = solved_here(one.with_settings({"sweep": sweep or None}), choices.policy)
        cell = design.runs(design.blocks[0], design.blocks[0].cells, range(1))
    chosen = [policy for policy in cell.policies if policy.name == choices.policy]
    return cell.with_settings({"policies": chosen or None, "ranges": None, "replicates": 1})


def view_of(source: Scenario, choices: Choices, last: View | None = None) -> View:
    if last and (last.choices.cell, last.choices.policy) == (choices.cell, choices.policy):
        base = last.base
    else:
        base = _base(source, choices)
    without_trials = base.with_settings(choices.moved)
    if last and replace(last.choices, trials=choices.trials) == choices:
        without = last.without or last.run
    else:
        without = Recording(without_trials)
    if not choices.trials:
        return View(choices, base, without, None)
    # Events are ranked in order for their draws, so a new trial changes nothing else's luck.
    run = Recording(without_trials.with_settings({"events": (*base.events, *choices.trials)}))
    return View(choices, base, run, without)
