"""What one browser tab has chosen, and the run that those choices give."""

import io
import tempfile
import threading
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from adoption_sim.app.recording import Recording
from adoption_sim.engine.doses import solved_here
from adoption_sim.errors import InputError
from adoption_sim.findings.words import capital, quoted, setting_name
from adoption_sim.scenario import NO_POLICY, Scenario
from adoption_sim.settings.sections import DECLARED

HEADING = """The dashboard's run. To get its curve again: adoption-sim run scenario.toml
It is one replicate; raise `replicates` for the average and its band.
Any policy is the one that was on show. The trials that were published are the last events."""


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


class Moment(NamedTuple):
    """What the panels draw."""

    view: View
    period: int
    picked: int  # an index into the recording's `followed`


class DashboardState:
    """Runs are deterministic, so each change replays the run from period 0."""

    def __init__(self, source: Scenario) -> None:
        self.source = source
        self.view = _view(source, Choices({key: cells[0] for key, cells in source.sweep.items()}))
        self.problem = ""  # why the last thing that was asked for was not done
        self.period, self.closed = 0, False
        self.picked = self.ranked(0.5)
        self._lock = threading.RLock()  # playing has a thread of its own

    @property
    def finished(self) -> bool:
        return self.period == self.view.base.periods

    def moment(self) -> Moment:
        """Read at once, since playing goes on in another thread."""
        view = self.view
        return Moment(
            view, min(self.period, view.base.periods), min(self.picked, len(view.run.followed) - 1)
        )

    def go_to(self, period: int) -> None:
        with self._lock:
            self.period, self.problem = min(period, self.view.base.periods), ""

    def step(self) -> None:
        with self._lock:
            self.period = min(self.period + 1, self.view.base.periods)

    def restart(self) -> None:
        with self._lock:
            self.go_to(0)
            self.withdraw()

    def dismiss(self) -> None:
        self.problem = ""

    def close(self) -> None:
        self.closed = True

    def choose(self, refusal: str = "That cannot be shown", key: str = "", **changes: Any) -> None:
        """An impossible choice changes nothing, so the controls always match the charts.

        `refusal` then says what was asked for, in place of the `key` that starts the reason.
        """
        with self._lock:
            try:
                view = _view(self.source, replace(self.view.choices, **changes), self.view)
            except InputError as error:
                self.problem = f"{refusal}. {_in_words(str(error).removeprefix(f'{key}: '))}"
                return
            self.view, self.problem = view, ""
            _, self.period, self.picked = self.moment()

    def move(self, key: str, value: Any, slider: str = "") -> None:
        """Set a dotted key. None restores the file's value."""
        moved = {k: v for k, v in {**self.view.choices.moved, key: value}.items() if v is not None}
        place = "back" if value is None else f"to {value}"
        self.choose(f"{slider or setting_name(key)} cannot go {place}", key, moved=moved)

    def choose_swept(self, key: str, value: Any) -> None:
        """Go to another cell. A slider that would override the new value is put back."""
        choices = self.view.choices
        moved = {k: v for k, v in choices.moved.items() if not k.startswith(key)}
        self.choose(cell={**choices.cell, key: value}, moved=moved)

    def publish(self, patients: int, estimate: float | None = None) -> None:
        """The next period's one trial, drawn from the truth unless its estimate is given."""
        with self._lock:
            trial = {"kind": "trial", "at": self.period + 1, "patients": patients}
            by_date = {old["at"]: old for old in self.view.choices.trials}
            by_date[trial["at"]] = trial | {"estimate": estimate}
            if not self.finished:
                self.choose(trials=tuple(by_date.values()))

    def withdraw(self) -> None:
        if self.view.choices.trials:
            self.choose(trials=())

    def pick(self, place: int) -> None:
        self.picked, self.problem = place, ""

    def find(self, name: str) -> None:
        run = self.view.run
        if name in run.ids:
            self.pick(run.ids.index(name))
        elif len(run.ids) < run.scenario.population.size:
            self.problem = f"None of the {len(run.ids):,} who are drawn has the id {quoted(name)}."
        else:
            self.problem = f"No physician has the id {quoted(name)}."

    def ranked(self, quantile: float) -> int:
        """The physician at this quantile of prior means: 0 is the greatest sceptic."""
        run = self.view.run
        order = np.argsort(run.prior_means[run.followed], kind="stable")
        return int(order[round(quantile * (len(order) - 1))])

    @property
    def download_name(self) -> str:
        shown = self.view.run.scenario
        return "scenario.zip" if shown.population.file or shown.network.file else "scenario.toml"

    def download(self) -> bytes:
        """The scenario on show: with the files that it names, if any, in a zip."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "scenario.toml"
            self.view.run.scenario.save(path, HEADING)
            if self.download_name == path.name:
                return path.read_bytes()
            packed = io.BytesIO()
            with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
                for file in sorted(path.parent.rglob("*.*")):
                    archive.write(file, file.relative_to(folder))
            return packed.getvalue()


def _in_words(message: str) -> str:
    """With settings named as the sliders name them, and not by their keys in a file."""
    for key in sorted(DECLARED, key=len, reverse=True):
        message = message.replace(key, setting_name(key))
    return capital(message)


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


def _view(source: Scenario, choices: Choices, last: View | None = None) -> View:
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
