"""Finished work, kept on disk as a run goes, so that it can go on after any kind of stop.

SQLite makes each save all or nothing, through a kill or a full disk. A save adds only what has
changed since the last: the rows that were written, and the running sums that moved.
"""

import io
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from adoption_sim.errors import InputError
from adoption_sim.results.store import Store

EVERY = 1.0  # seconds
ROWS_AT_ONCE = 20_000
ROWS, SUMS, PROGRESS = range(3)  # kinds of piece
Piece = tuple[int, str, dict[str, np.ndarray]]


class Checkpoint:
    """Keeps one store. A study that evaluates several designs has a `stage` for each."""

    def __init__(self, path: Path, stage: int, store: Store, task_size: int) -> None:
        """Restores the store, and the `task_size` that its work was cut up by."""
        self.path, self.stage, self.store, self.task_size = path, stage, store, task_size
        self.lock = threading.Lock()
        self.torn = False  # a result was only partly added, as when Ctrl-C fell in the middle
        self.failure: Exception | None = None
        with self._transaction() as database:
            query = "SELECT kind, name, arrays FROM pieces WHERE stage = ? ORDER BY rowid"
            for kind, name, blob in database.execute(query, [stage]):
                self._restore(kind, name, dict(np.load(io.BytesIO(blob))))
        store.take_unsaved()
        self.saved_runs = store.runs_done
        self.saved_sums: dict[str, np.ndarray] = {}
        self.sums_of, self.changes_saved = None, 0

    def _restore(self, kind: int, name: str, arrays: dict[str, np.ndarray]) -> None:
        if kind == ROWS:
            self.store.put(name, arrays.pop("places"), arrays)
        elif kind == SUMS:
            if name not in self.store.sums:
                self.store.sums[name] = np.zeros(arrays["shape"], arrays["values"].dtype)
            self.store.sums[name].flat[arrays["places"]] = arrays["values"]
        else:
            self.store.runs_done, self.task_size = arrays["numbers"].tolist()

    @contextmanager
    def adding(self) -> Iterator[None]:
        """Nothing is saved while the store changes."""
        with self.lock:
            self.torn = True
            yield
            self.torn = False
        if self.failure:
            raise self.failure

    @contextmanager
    def following(self) -> Iterator[None]:
        """Save every second, however long the next task takes, and once more at the end."""
        finished = threading.Event()

        def keep_saving() -> None:
            try:
                while not finished.wait(EVERY):
                    self.save()
            except Exception as error:  # whatever it is, a later save would lack this one's rows
                self.failure = error

        saver = threading.Thread(target=keep_saving)
        saver.start()
        try:
            yield
        finally:
            finished.set()
            saver.join()
            if not self.failure:  # the rows of a failed save are not offered again
                self.save()
        if self.failure:
            raise self.failure

    def save(self) -> None:
        with self.lock:
            if self.torn or self.store.runs_done == self.saved_runs:
                return
            # The sums start afresh for new arms, or once their changes outweigh them.
            sums = self.store.sums
            new = sums is not self.sums_of or sums.keys() != self.saved_sums.keys()
            if afresh := new or self.changes_saved > sum(each.size for each in sums.values()):
                self.saved_sums = {name: np.zeros_like(values) for name, values in sums.items()}
                self.sums_of, self.changes_saved = sums, 0  # type: ignore[assignment]
            self.saved_runs = self.store.runs_done
            progress = PROGRESS, "", {"numbers": np.array([self.saved_runs, self.task_size])}
            pieces = [*self._new_rows(), *self._moved_sums(), progress]
        with self._transaction() as database:
            stale = [(self.stage, PROGRESS), *([(self.stage, SUMS)] if afresh else [])]
            database.executemany("DELETE FROM pieces WHERE stage = ? AND kind = ?", stale)
            for kind, name, arrays in pieces:
                np.savez(blob := io.BytesIO(), **arrays)  # type: ignore[arg-type]
                row = self.stage, kind, name, blob.getvalue()
                database.execute("INSERT INTO pieces VALUES (?, ?, ?, ?)", row)

    def _new_rows(self) -> Iterator[Piece]:
        for table, places in self.store.take_unsaved().items():
            for some in _in_pieces(places):
                columns = {name: values[some] for name, values in self.store.columns[table].items()}
                yield ROWS, table, columns | {"places": some}

    def _moved_sums(self) -> Iterator[Piece]:
        for name, now in self.store.sums.items():
            moved = np.flatnonzero(now != self.saved_sums[name]).astype(
                np.min_scalar_type(now.size)
            )
            self.saved_sums[name][...] = now
            self.changes_saved += len(moved)
            for some in _in_pieces(moved):
                yield (
                    SUMS,
                    name,
                    {"shape": np.array(now.shape), "places": some, "values": now.flat[some]},
                )

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS pieces (stage, kind, name, arrays)")
                database.execute("CREATE INDEX IF NOT EXISTS stages ON pieces (stage, kind)")
                yield database
        except sqlite3.OperationalError as error:  # such as a full disk
            raise OSError(None, str(error), str(self.path)) from None
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"{self.path}: is damaged ({error}). Delete it to start again."
            ) from None


def _in_pieces(places: np.ndarray) -> list[np.ndarray]:
    """Each is far below SQLite's limit for a value, and small, as saving copies it thrice."""
    return np.split(places, range(ROWS_AT_ONCE, len(places), ROWS_AT_ONCE))
