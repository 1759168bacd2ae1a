"""Finished work, kept on disk as a run goes, so that it can go on after any kind of stop.

SQLite makes each save all or nothing, through a kill or a full disk. A save adds the rows that
are new since the last one, and replaces the running sums of the policy that is under way.
"""

import io
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from adoption_sim.errors import InputError
from adoption_sim.results.collector import Collector
from adoption_sim.results.curves import Curves
from adoption_sim.scenario import Scenario

EVERY = 1.0  # seconds
ROWS_AT_ONCE = 500_000
SUMS = ""  # in place of a sheet's name


class Checkpoint:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.saved: dict[str, int] = {}  # rows of each sheet

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS pieces (sheet TEXT, arrays BLOB)")
                yield database
        except sqlite3.OperationalError as error:  # such as a full disk
            raise OSError(None, str(error), str(self.path)) from None
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"{self.path}: is damaged ({error}). Delete it to start again."
            ) from None

    def restore(self, collector: Collector, scenario: Scenario) -> None:
        with self._transaction() as database:
            for sheet, blob in database.execute("SELECT sheet, arrays FROM pieces ORDER BY rowid"):
                arrays = dict(np.load(io.BytesIO(blob)))
                if sheet != SUMS:
                    collector.sheets[sheet].append(len(next(iter(arrays.values()))), arrays)
                    continue
                place = collector.sheets["summary"].filled // len(scenario.arms)
                collector.curves = Curves(scenario.cell(place).scenario)
                collector.curves.sums = arrays
        self.saved = {name: sheet.filled for name, sheet in collector.sheets.items()}

    def save(self, collector: Collector) -> None:
        with collector.lock:
            if collector.torn or collector.runs_done == self.saved["runs"]:
                return
            # Filled rows never change, so they can be written after the lock is let go.
            new = {name: sheet.since(self.saved[name]) for name, sheet in collector.sheets.items()}
            filled = {name: sheet.filled for name, sheet in collector.sheets.items()}
            sums = collector.curves and _packed(collector.curves.sums)
        with self._transaction() as database:
            database.execute("DELETE FROM pieces WHERE sheet = ?", [SUMS])
            for name, columns in new.items():
                for start in range(0, filled[name] - self.saved[name], ROWS_AT_ONCE):
                    piece = {n: v[start : start + ROWS_AT_ONCE] for n, v in columns.items()}
                    database.execute("INSERT INTO pieces VALUES (?, ?)", [name, _packed(piece)])
            if sums:
                database.execute("INSERT INTO pieces VALUES (?, ?)", [SUMS, sums])
        self.saved = filled

    @contextmanager
    def following(self, collector: Collector) -> Iterator[None]:
        """Save every second, however long the next replicate takes, and once more at the end."""
        finished = threading.Event()

        def keep_saving() -> None:
            try:
                while not finished.wait(EVERY):
                    self.save(collector)
            except OSError as error:
                collector.failure = error

        saver = threading.Thread(target=keep_saving)
        saver.start()
        try:
            yield
        finally:
            finished.set()
            saver.join()
            self.save(collector)


def _packed(arrays: dict[str, np.ndarray]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)  # type: ignore[arg-type]
    return buffer.getvalue()
