"""`Scenario`: checked as it is made, and read from and saved to files."""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from adoption_sim.errors import InputError
from adoption_sim.scenario import draws, record
from adoption_sim.scenario.base import BaseScenario
from adoption_sim.scenario.checks import check
from adoption_sim.scenario.dates import on_calendar
from adoption_sim.scenario.design import Design, Extent
from adoption_sim.scenario.keys import canonical, changed
from adoption_sim.scenario.sources import read_toml, with_files_read
from adoption_sim.scenario.sweep import VARYING, grid, label
from adoption_sim.settings import limits
from adoption_sim.settings.fields import dates_in
from adoption_sim.settings.mistakes import Mistake, as_mistake
from adoption_sim.settings.sections import Population, Rival


class Cell(NamedTuple):
    values: dict[str, Any]  # the swept keys, with their values as the tables show them
    scenario: "Scenario"  # with those values set, and no sweep


class Scenario(BaseScenario):
    """Every setting of a study. The keywords are the tables of the scenario file:

    >>> Scenario(periods=24, population={"size": 500}, sweep={"treatment.effect": [0.6, 0.7]})

    A mistake in any cell raises `InputError`.
    """

    def __init__(self, /, **settings: Any) -> None:
        try:
            super().__init__(**with_files_read(settings, Path()))
            self._complete_population()
            self._complete_rivals()
            dated = self.economics or self.actions or self.rivals or dates_in(self.treatment)
            if self.calendar or dated:
                vars(self).update(on_calendar(self))
            self._check()
        except ValueError as error:
            raise InputError(str(as_mistake(error))) from None

    @classmethod
    def load(cls, path: str | PathLike[str], changes: Mapping[str, Any] | None = None) -> Self:
        """Read a scenario file, with any dotted keys changed as by `with_settings`."""
        typed = {  # a path in `changes` starts from here, and one in the file from its folder
            key: Path(value).absolute()
            if key.endswith(".file") and isinstance(value, str | Path)
            else value
            for key, value in (changes or {}).items()
        }
        try:
            settings, folder = read_toml(Path(path)), Path(path).parent
            if typed.keys() & {"network", "network.kind"} and "network.file" not in typed:
                # An edge list that is to be dropped still says how many physicians there are.
                settings |= with_files_read({"network": settings.get("network", {})}, folder)
            scenario = cls(**with_files_read(changed(settings, typed), folder))
        except ValueError as error:
            raise InputError(f"{path}: {as_mistake(error)}") from None
        vars(scenario)["_path"] = Path(path).absolute()
        return scenario

    def save(self, path: str | PathLike[str], heading: str = "") -> None:
        """Write every setting, and copies of any files it names to `inputs/` beside it."""
        from adoption_sim.scenario.saving import save  # which needs pandas

        save(self, Path(path), heading)

    def to_toml(self) -> str:
        return record.as_toml(self)

    @cached_property
    def design(self) -> Design[Self]:
        """The full grid of the sweep, the last key fastest. With no sweep there is one cell."""
        return Design(self, grid(self.sweep))

    @cached_property
    def extent(self) -> Extent:
        return self.design.extent

    def cells(self) -> Iterator[Cell]:
        return map(self.cell, range(math.prod(map(len, self.sweep.values()))))

    def cell(self, place: int) -> Cell:
        values = self.design.table.row(place)
        return Cell({key: label(value) for key, value in values.items()}, self.at(values))

    def members(self) -> list[tuple[range, Self]]:
        """A cell's replicates, with the member of its ensemble that they belong to."""
        members = self.design.blocks[0].members(range(self.replicates))
        places, starts, counts = np.unique(members, return_index=True, return_counts=True)
        shares = zip(places, starts, starts + counts, strict=True)
        return [(range(start, stop), self.member(place)) for place, start, stop in shares]

    def at_means(self) -> Self:
        """With each uncertain setting fixed at its mean."""
        return self.with_settings(draws.means(self)) if self.uncertainty else self

    def first(self) -> Self:
        """The settings of the first run: the first cell, with the first member and draw."""
        return self.design.blocks[0].first if self.varies else self

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two scenarios exactly when their settings and their files' data are."""
        return record.fingerprint(self)

    def _complete_population(self) -> None:
        """With the defaults that follow from the rest of the scenario."""
        defaults: dict[str, Any] = {"exposure": 0.0} if self.learns_by_trying else {}
        if (file := self.population.file or self.network.file) is not None:
            defaults["size"] = len(file.ids)
        if defaults:
            stated = self.population.stated()
            vars(self)["population"] = Population.model_construct(set(stated), **defaults | stated)

    def _complete_rivals(self) -> None:
        """Trying and seeing are alternatives for each rival, as they are for the population."""
        varied = (*self.sweep, *self.ranges, *self.ensemble, *self.uncertainty)
        spelt = {canonical(self.stated(), key): key for key in varied if key.startswith("rivals")}
        for key in (key for own, key in spelt.items() if own.count(".") < 2):
            raise Mistake(
                key, "vary a rival's own settings, such as its launch, and not its table."
            )
        rivals = []
        for place, rival in enumerate(self.rivals):
            stated, home = rival.stated(), f"rivals.{place}."
            own = {*stated, *(key.split(".")[2] for key in spelt if key.startswith(home))}
            tries = "trial_share" in own and "exposure" not in own and not self.states("exposure")
            defaults: dict[str, Any] = {"exposure": 0.0} if tries else {}
            rivals.append(Rival.model_construct(set(stated), **defaults | stated))
        vars(self)["rivals"] = tuple(rivals)

    def _check(self) -> None:
        tables: dict[str, str] = {}
        for table in VARYING:
            for key in getattr(self, table):
                if (other := tables.setdefault(canonical(self.stated(), key), table)) != table:
                    raise Mistake(f"{other}.{key}", f"is in [{table}] too. Keep it in one of them.")
        draws.check(self)
        for key in self.ensemble:
            # Members' runs are pooled, so they must be on one footing.
            if key.startswith(
                ("periods", "replicates", "population.size", "economics")
            ) or key.endswith(".share"):
                raise Mistake("ensemble", f"its members must not differ in {key}. Sweep that.")
        if self.varies:
            extent = self.extent
        else:
            check(self)
            extent = Extent(*(len(self.arms) * rows for rows in Extent.of_one_arm(self)))
        for table in ("runs", "curves", "treatments", "groups", "acceptability"):
            if (rows := getattr(extent, table)) > limits.ROWS:
                raise ValueError(
                    f"{table}.csv would have {rows:,} rows, past the limit of {limits.ROWS:,}. "
                    "Use fewer cells, policies, replicates or periods."
                )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scenario) and self.fingerprint == other.fingerprint

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __repr__(self) -> str:
        return f"Scenario({', '.join(f'{k}={label(v)}' for k, v in self.stated().items())})"

    def _repr_html_(self) -> str:
        return record.as_html(self, self.extent.runs)
