"""Tables of numbers that are filled in as runs finish, in any order."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np


class Store:
    """An arm is one policy in one cell. In each table, each arm has its own rows, in order.

    Room for every row is set aside at once, so a finished table needs no copy. A column takes no
    memory until something is written in it.
    """

    def __init__(self, rows: Mapping[str, np.ndarray]) -> None:
        """`rows` gives each table's number of rows for each arm."""
        self.starts = {table: np.concatenate([[0], n]).cumsum() for table, n in rows.items()}
        self.columns: dict[str, dict[str, np.ndarray]] = {table: {} for table in rows}
        self.sums: dict[str, np.ndarray] = {}  # running ones, for the arms that are under way
        self.runs_done = 0
        self.unsaved: dict[str, list[np.ndarray]] | None = None  # rows, for a checkpoint

    def write(self, table: str, arms: np.ndarray, rows: range, values: Mapping[str, Any]) -> None:
        """Set these of each arm's rows, to values that broadcast to [arm, row]."""
        places = self._places(table, arms, rows)
        self.put(table, places, values)
        if self.unsaved is not None:
            self.unsaved[table].append(places.ravel())

    def put(self, table: str, places: np.ndarray, values: Mapping[str, Any]) -> None:
        columns, room = self.columns[table], self.starts[table][-1]
        for name, value in values.items():
            if name not in columns:
                whole = name in ("period", "replicate")
                columns[name] = np.zeros(room, np.int32) if whole else np.full(room, np.nan)
            columns[name][places] = value

    def read(self, table: str, arms: np.ndarray) -> dict[str, np.ndarray]:
        """Each column as [arm, row], for arms of one length. `arms` may have several axes.

        Consecutive arms are not copied, so what is read must not be edited.
        """
        starts, first = self.starts[table], arms.flat[0]
        places: Any = slice(starts[first], starts[arms.flat[-1] + 1])
        if (arms.ravel() != np.arange(first, first + arms.size)).any():
            places = self._places(table, arms, range(starts[first + 1] - starts[first]))
        return {
            n: column[places].reshape(*arms.shape, -1) for n, column in self.columns[table].items()
        }

    def take_unsaved(self) -> dict[str, np.ndarray]:
        """The rows written since the last call, by table."""
        unsaved, self.unsaved = self.unsaved or {}, defaultdict(list)
        return {table: np.unique(np.concatenate(places)) for table, places in unsaved.items()}

    def _places(self, table: str, arms: np.ndarray, rows: range) -> np.ndarray:
        return self.starts[table][arms][..., None] + np.arange(rows.start, rows.stop)
