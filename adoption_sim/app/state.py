"""What one browser tab shows, and all that its controls can do."""

import io
import tempfile
import threading
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from adoption_sim.app.view import Choices, Moment, view_of
from adoption_sim.errors import InputError
from adoption_sim.findings.words import capital, quoted, setting_name
from adoption_sim.scenario import Scenario
from adoption_sim.scenario.keys import declaration

HEADING = """The dashboard's run. To get its curve again: adoption-sim run scenario.toml
It is one replicate; raise `replicates` for the average and its band.
Any policy is the one that was on show. The trials that were published are the last events."""


class DashboardState:
    """Runs are deterministic, so each change replays the run from period 0."""

    def __init__(self, source: Scenario) -> None:
        self.source = source
        self.view = view_of(source, Choices({key: cells[0] for key, cells in source.sweep.items()}))
        self.problem = ""  # why the last thing that was asked for was not done
        self.period, self.picked, self.topic, self.closed = 0, 0, 0, False
        self.picked = self.ranked(0.5)
        self._lock = threading.RLock()  # playing has a thread of its own

    @property
    def finished(self) -> bool:
        return self.period == self.view.base.periods

    def moment(self) -> Moment:
        """Read at once, since playing goes on in another thread."""
        view = self.view
        last = view.base.periods, len(view.run.followed) - 1, len(view.run.estimands) - 1
        return Moment(view, *map(min, (self.period, self.picked, self.topic), last))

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
                view = view_of(self.source, replace(self.view.choices, **changes), self.view)
            except InputError as error:
                self.problem = f"{refusal}. {self._in_words(error, key)}"
                return
            self.view, self.problem = view, ""
            now = self.moment()
            self.period, self.picked, self.topic = now.period, now.picked, now.topic

    def _in_words(self, error: InputError, moved: str) -> str:
        """With its setting named as a slider would be, and not by its key in a file."""
        key, _, reason = str(error).partition(": ")
        if key == moved:
            return capital(reason)
        return f"{setting_name(key)}: {reason}" if declaration(self.view.base, key) else str(error)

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
        """The next period's one trial of the topic, drawn from the truth unless it is dictated."""
        with self._lock:
            about = self.moment().about
            which = {"kind": "trial", "at": self.period + 1}
            which["treatment"] = about.treatment.name if about.number else None
            which["outcome"] = "harm" if about.is_harm else None
            others = [old for old in self.view.choices.trials if not which.items() <= old.items()]
            if not self.finished:
                self.choose(trials=(*others, which | {"patients": patients, "estimate": estimate}))

    def withdraw(self) -> None:
        if self.view.choices.trials:
            self.choose(trials=())

    def pick(self, place: int) -> None:
        self.picked, self.problem = place, ""

    def turn_to(self, topic: int) -> None:
        self.topic, self.problem = topic, ""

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
        about = self.moment().about
        means = about.prior_means[about.followed]
        order = np.argsort(-means if about.is_harm else means, kind="stable")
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
