"""A table of numbers that is filled in from the top."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np


class Sheet:
    """Each row records its arm: the place of its cell and policy among all of them.

    Room for every row is set aside at the start, so the finished table needs no copy. A column
    takes no memory until something is written in it.
    """

    def __init__(self, names: Iterable[str], rows: int) -> None:
        self.names, self.room, self.filled = ("arm", *names), rows, 0
        self.columns: dict[str, np.ndarray] = {}

    def append(self, rows: int, values: Mapping[str, Any]) -> None:
        self.write(self.filled, rows, values)
        self.filled += rows

    def write(self, start: int, rows: int, values: Mapping[str, Any]) -> None:
        for name, column in values.items():
            if name not in self.columns:
                whole = name in ("arm", "period", "replicate")
                self.columns[name] = (
                    np.empty(self.room, np.int32) if whole else np.full(self.room, np.nan)
                )
            self.columns[name][start : start + rows] = column

    def since(self, start: int) -> dict[str, np.ndarray]:
        return {n: self.columns[n][start : self.filled] for n in self.names if n in self.columns}
