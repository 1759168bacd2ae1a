"""A scenario over a table of settings: a row for each cell, and within it the replicates' draws.

Cells that differ only in numbers that a batch can hold for each run form a block. It is checked
and run as one scenario, whose settings are columns, so no scenario is built for each row.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from adoption_sim.errors import InputError
from adoption_sim.scenario.base import REPLICATES, BaseScenario
from adoption_sim.scenario.draws import Draws, draw
from adoption_sim.scenario.keys import canonical, changed, declaration
from adoption_sim.scenario.sweep import VARYING, label
from adoption_sim.settings.mistakes import ImpossibleRuns, PerRun
from adoption_sim.settings.section import with_values

S = TypeVar("S", bound=BaseScenario)
CHECKED_AT_ONCE = 200_000  # combinations of a cell and a draw
EFFECT, ENSEMBLE = "treatment.effect", "ensemble"
MOST_TOLD_APART = 30  # of an ensemble's settings; among more, some would matter by chance alone
WILLINGNESS = np.linspace(0, 2, 41)  # the acceptability curve's multiples of a success's value


class Rows:
    """Values of dotted keys, a row each. `kinds` is equal for rows that can share a batch."""

    def __init__(self, scenario: BaseScenario, columns: Mapping[str, Any]) -> None:
        self.columns, self.per_run = columns, {}
        marks = [np.zeros(len(next(iter(columns.values()), [0])), int)]
        spelt = {key: canonical(scenario.stated(), key) for key in columns}
        whole_keys = tuple(f"{key}." for key in spelt.values())
        for key, values in columns.items():
            setting = declaration(scenario, key)
            inside_another = spelt[key].startswith(whole_keys)
            if setting and setting.per_run and not inside_another and _are_floats(values):
                self.per_run[key] = np.asarray(values, float)
                marks.append(self.per_run[key] == setting.off)
            else:
                seen: dict[Any, int] = {}
                marks.append(np.array([seen.setdefault(label(v), len(seen)) for v in values]))
        self.kinds = marks[0]
        for mark in (mark for mark in marks if mark.any()):
            self.kinds = np.unique(self.kinds * len(mark) + mark, return_inverse=True)[1]

    def __len__(self) -> int:
        return len(self.kinds)

    def row(self, place: int) -> dict[str, Any]:
        values = {key: column[place] for key, column in self.columns.items()}
        return {key: v.item() if isinstance(v, np.generic) else v for key, v in values.items()}

    def rows(self, places: np.ndarray) -> dict[str, Any]:
        """Of one kind. A key is a column only where its values differ."""
        found = self.row(places[0])
        for key, values in self.per_run.items():
            if ((column := values[places]) != column[0]).any():
                found[key] = column[:, None].view(PerRun)
        return found


def _are_floats(values: Sequence[Any]) -> bool:
    if isinstance(values, np.ndarray) and values.dtype.kind in "if":
        return True
    return all(type(v) is float or (type(v) is int and abs(v) < 2**53) for v in values)


@dataclass(frozen=True)
class Block(Generic[S]):
    cells: np.ndarray  # rows of the design's table
    first: S  # the first run's settings, which have the shape of every run's
    draws: Rows  # see draws.py
    member_of_draw: np.ndarray
    of_ensemble: Collection[str]  # keys

    def rows(self, replicates: range) -> np.ndarray:
        """Of `draws`."""
        numbers = np.arange(replicates.start, replicates.stop)
        return numbers * len(self.draws) // self.first.replicates

    def members(self, replicates: range) -> np.ndarray:
        return self.member_of_draw[self.rows(replicates)]

    def drawn(self, replicates: range) -> dict[str, np.ndarray]:
        """Each drawn key's value in these replicates."""
        rows, draws = self.rows(replicates), self.draws
        return {k: np.asarray(draws.per_run.get(k, v))[rows] for k, v in draws.columns.items()}

    @cached_property
    def uncertain(self) -> list[str]:
        """The keys that differ between replicates. A seed is luck, and not a doubt."""
        keys = [key for key, v in self.draws.columns.items() if key != "seed" and min(v) < max(v)]
        effects = dict.fromkeys(each.effect_key for each in self.first.treatments)
        others = [key for key in keys if not key.startswith(tuple(effects))]
        if len(self.of_ensemble) > MOST_TOLD_APART:
            others = [ENSEMBLE, *(key for key in others if key not in self.of_ensemble)]
        varied = [*keys, *self.first.drawn_effects]
        return [*others, *(key for key in effects if any(k.startswith(key) for k in varied))]

    @property
    def extent(self) -> "Extent":
        """Of one of its arms."""
        valued = self.first.economics is not None
        extent = Extent.of_one_arm(self.first)
        return extent._replace(partial_information=len(self.uncertain)) if valued else extent

    @cached_property
    def stretches(self) -> list[range]:
        """Consecutive replicates whose draws can share a batch."""
        replicates = range(self.first.replicates)
        if not self.draws.kinds.any():
            return [replicates]
        breaks = np.flatnonzero(np.diff(self.draws.kinds[self.rows(replicates)])) + 1
        return [range(*ends) for ends in pairwise([0, *breaks, len(replicates)])]


class Extent(NamedTuple):
    """How many rows the tables of results will have."""

    arms: int  # cells × policies
    runs: int
    curves: int
    treatments: int
    groups: int
    practices: int
    group_comparison: int
    information: int
    partial_information: int
    acceptability: int
    physicians: int

    @classmethod
    def of_one_arm(cls, cell: BaseScenario) -> "Extent":
        periods, valued = cell.periods + 1, cell.economics is not None
        return cls(
            arms=1,
            runs=cell.replicates,
            curves=periods,
            treatments=periods * len(cell.treatments) if cell.rivals or cell.has_harm else 0,
            groups=periods * len(cell.group_names),
            practices=periods if cell.network.kind == "practices" else 0,
            group_comparison=len(cell.group_names) if cell.policies else 0,
            information=int(valued),
            partial_information=len(cell.drawn_effects) if valued else 0,
            acceptability=len(WILLINGNESS) if valued else 0,
            physicians=cell.replicates * cell.population.size,
        )


class Design(Generic[S]):
    """`columns` has a value of each dotted key for each cell, and takes the place of any sweep.

    Making one checks every cell and draw. A mistake raises `InputError`, or with `skipping`
    leaves that cell out of the blocks. `draws` takes the place of the scenario's own.
    """

    def __init__(
        self,
        scenario: S,
        columns: Mapping[str, Any],
        skipping: bool = False,
        draws: Draws | None = None,
    ) -> None:
        self.scenario, self.table = scenario, Rows(scenario, columns)
        self.policies = list(scenario.arms)  # those to run, with no policy first
        self.blocks: list[Block[S]] = []
        self.skipped: list[int] = []
        self.followed_until: int | None = None  # runs stop then, and report on those reached
        # Gives some runs, with these members of the ensemble, doses in place of their uplifts.
        self.doses: Callable[[S, np.ndarray], S] | None = None
        self.notes: list[str] = []  # on the doses
        self._given, self._draws = draws, dict[Any, tuple[Rows, np.ndarray]]()
        order = np.argsort(self.table.kinds, kind="stable")
        kinds = np.split(order, np.flatnonzero(np.diff(self.table.kinds[order])) + 1)
        for cells in sorted(kinds, key=lambda cells: cells[0]):
            while len(cells) and len(wrong := self._add_block(cells)):
                if not skipping:
                    raise InputError(self.explain(wrong[0]))
                self.skipped += wrong.tolist()
                cells = np.setdiff1d(cells, wrong)

    @property
    def extent(self) -> Extent:
        arms = len(self.policies)
        each = ([arms * len(b.cells) * n for n in b.extent] for b in self.blocks)
        return Extent(*map(sum, zip([0] * len(Extent._fields), *each, strict=True)))

    def skip(self, cells: Sequence[int]) -> None:
        """Leave out these too."""
        self.skipped += cells
        kept = (replace(block, cells=np.setdiff1d(block.cells, cells)) for block in self.blocks)
        self.blocks = [block for block in kept if len(block.cells)]
        vars(self).pop("_block_numbers", None)

    def block_of(self, cell: int) -> Block[S]:
        return self.blocks[self._block_numbers[cell]]

    @cached_property
    def _block_numbers(self) -> np.ndarray:
        numbers = np.zeros(len(self.table), int)
        for number, block in enumerate(self.blocks):
            numbers[block.cells] = number
        return numbers

    def runs(self, block: Block[S], cells: np.ndarray, replicates: range) -> S:
        """One scenario for these replicates, of one stretch, in each of these cells."""
        runs = self._variant_in(block, cells, block.rows(replicates))
        return (
            self.doses(runs, np.tile(block.members(replicates), len(cells))) if self.doses else runs
        )

    def variants(self) -> Iterator[S]:
        """A few scenarios that between them hold every cell with every draw."""
        return (variant for variant, _ in self.variants_with_members())

    def variants_with_members(self) -> Iterator[tuple[S, np.ndarray]]:
        for block in self.blocks:
            for cells, rows in _combinations(block):
                members = np.tile(block.member_of_draw[rows], len(cells))
                yield self._variant_in(block, cells, rows), members

    def explain(self, cell: int) -> str:
        """What is wrong with a cell, from checking it and its draws one at a time."""
        try:
            values, scenario = self.table.row(cell), self.scenario
            if scenario.uncertainty:
                scenario = scenario.with_settings({"uncertainty": None})
            is_sweep = values.keys() == scenario.sweep.keys()
            alone = scenario.at(values) if is_sweep else scenario.variant(values, "sweep")
            draws = self._draws_of(cell)[0]
            for row in range(len(draws)):
                alone.at(draws.row(row), "uncertainty" if self.scenario.uncertainty else "ensemble")
        except InputError as error:
            return str(error)
        raise AssertionError("A cell that fails among others must fail alone.")

    def _variant_in(self, block: Block[S], cells: np.ndarray, rows: np.ndarray) -> S:
        alone = not self.skipped and len(block.cells) == len(block.draws) == 1
        return block.first if alone else self._variant(block.draws, cells, rows)

    def _variant(self, draws: Rows, cells: np.ndarray, rows: np.ndarray) -> S:
        values = self.table.rows(cells.repeat(len(rows)))
        values |= draws.rows(np.tile(rows, len(cells)))
        return self.scenario.variant(values, *VARYING) if values else self.scenario

    def _add_block(self, cells: np.ndarray) -> np.ndarray:
        """Or else return some of its cells that are wrong."""
        some, rows = cells[:1], np.zeros(1, int)
        try:
            draws, members = self._draws_of(cells[0])
            block = Block(
                cells, self._variant(draws, some, rows), draws, members, self.scenario.ensemble
            )
            for some, rows in _combinations(block):
                if len(cells) > 1 or len(draws) > 1:
                    self._variant(draws, some, rows)
        except ImpossibleRuns as error:
            return some[error.wrong.reshape(len(some), -1).any(axis=1)]
        except ValueError:
            return some[:1]
        self.blocks.append(block)
        return cells[:0]

    def _draws_of(self, cell: int) -> tuple[Rows, np.ndarray]:
        """A swept key can take the place of some that would be drawn."""
        scenario, values = self.scenario, self.table.row(cell)
        ensemble, uncertainty = scenario.ensemble, scenario.uncertainty
        if values and (ensemble or uncertainty):
            left = changed(scenario.stated() | {"sweep": None}, values)
            ensemble, uncertainty = left.get("ensemble", {}), left.get("uncertainty", {})
        replicates = REPLICATES(values.get("replicates", scenario.replicates)) if uncertainty else 0
        if (kind := (*ensemble, *uncertainty, replicates)) not in self._draws:
            found = self._given or draw(scenario, ensemble, uncertainty, replicates)
            self._draws[kind] = Rows(scenario, found.columns), found.members
        return self._draws[kind]


def some_runs(scenario: S, runs: slice) -> S:
    """Of a scenario that holds several. One run has plain numbers."""

    def take(value: Any) -> Any:
        if not isinstance(value, PerRun):
            return value
        if len(column := value[runs]) > 1:
            return column
        return int(number) if (number := column.item()).is_integer() else number

    return with_values(scenario, take)


def _combinations(block: Block[Any]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for stretch in block.stretches:
        rows = np.unique(block.rows(stretch)) if len(block.draws) > 1 else np.zeros(1, int)
        step = max(CHECKED_AT_ONCE // len(rows), 1)
        for start in range(0, len(block.cells), step):
            yield block.cells[start : start + step], rows
