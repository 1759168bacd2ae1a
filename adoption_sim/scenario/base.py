"""A scenario's tables, what follows from them, and copies of it with other values."""

import itertools
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import PlainValidator

from adoption_sim.errors import InputError, suggest
from adoption_sim.scenario.groups import Stratum, strata
from adoption_sim.scenario.keys import applicable, canonical, changed, states
from adoption_sim.scenario.sweep import (
    label,
    read_ensemble,
    read_ranges,
    read_sweep,
    read_uncertainty,
)
from adoption_sim.scenario.treatments import Alternative, alternatives, file_columns
from adoption_sim.settings import limits
from adoption_sim.settings.actions import Action, Actions, Dosed, Policy
from adoption_sim.settings.calendar import Calendar
from adoption_sim.settings.fields import Setting, dates_in
from adoption_sim.settings.mistakes import Mistake
from adoption_sim.settings.section import SECTIONS, Frozen, Section
from adoption_sim.settings.sections import (
    Decision,
    Economics,
    Memory,
    Network,
    Population,
    Rival,
    Treatment,
)
from adoption_sim.settings.spreads import Range, Spread
from adoption_sim.settings.values import PERIOD, Bounds

FORMAT = 1  # of scenario files
NO_POLICY, STANDARD_CARE = "no policy", "standard care"
REPLICATES = Bounds(1, limits.REPLICATES, whole=True)


def _format(value: Any) -> int:
    if value != FORMAT:
        raise ValueError(
            f"this release reads format {FORMAT}, not {value!r}. Upgrade adoption-sim."
        )
    return FORMAT


class BaseScenario(Section):
    """`Scenario` adds the checks and the files, which need all of this."""

    format: Annotated[int, PlainValidator(_format)] = FORMAT
    seed: Annotated[int, Setting("seed", Bounds(0, 2**128, whole=True))] = 1
    periods: Annotated[int, Setting("periods", PERIOD, per_run=False)] = 60
    replicates: Annotated[int, Setting("replicates", REPLICATES, per_run=False)] = 200
    calendar: Calendar | None = None
    treatment: Treatment = Treatment()
    rivals: tuple[Rival, ...] = ()
    population: Population = Population()
    decision: Decision = Decision()
    memory: Memory = Memory()
    network: Network = Network()
    economics: Economics | None = None
    events: Actions = ()
    policies: tuple[Policy, ...] = ()
    sweep: Annotated[Mapping[str, tuple[Any, ...]], PlainValidator(read_sweep)] = Frozen()
    ranges: Annotated[Mapping[str, Range], PlainValidator(read_ranges)] = Frozen()
    ensemble: Annotated[Mapping[str, tuple[Any, ...]], PlainValidator(read_ensemble)] = Frozen()
    uncertainty: Annotated[Mapping[str, Spread], PlainValidator(read_uncertainty)] = Frozen()

    @property
    def path(self) -> Path | None:
        """The file that it, or the scenario that it was copied from, was loaded from."""
        return vars(self).get("_path")

    def with_settings(self, changes: Mapping[str, Any]) -> Self:
        """A copy with dotted keys changed, such as {"population.size": 50}.

        A key that was swept is fixed at its new value. None puts back the default.
        """
        try:
            copy = type(self)(**changed(self.stated(), changes))
        except Mistake as mistake:
            raise InputError(str(mistake)) from None
        vars(copy)["_path"] = self.path
        return copy

    def variant(self, values: Mapping[str, Any], *tables: str) -> Self:
        """The settings of some runs: these values, in place of the tables that they come from."""
        variant = self.with_settings(dict.fromkeys(tables) | applicable(values))
        if list(variant.arms) != list(self.arms):
            raise InputError(
                "policies: every cell must have the same ones. List them all under "
                "[[policies]], and sweep their own settings."
            )
        if variant.treatment_names != self.treatment_names:
            raise InputError(
                "rivals: every cell must have the same ones. To leave one out of some cells, sweep "
                "its launch to a period after the last."
            )
        # A table that replaces the whole population keeps to trying, at the usual rate.
        inherits = "exposure" not in variant.population.model_fields_set
        if inherits and variant.population.exposure and not self.population.exposure:
            return variant.with_settings({"population.trial_share": variant.population.exposure})
        return variant

    def at(self, swept: Mapping[str, Any], table: str = "sweep") -> Self:
        """The cell that has these values of the swept keys, or a member or a draw."""
        try:
            tables = ("ensemble", table) if table == "uncertainty" else (table,)
            return self.variant(swept, *tables) if swept else self
        except InputError as error:
            table = "draws of [uncertainty]" if table == "uncertainty" else table
            where = ", ".join(f"{key} = {label(value)}" for key, value in swept.items())
            raise InputError(f"{error} (In the {table}, where {where}.)") from None

    def member(self, place: int) -> Self:
        return self.at({key: values[place] for key, values in self.ensemble.items()}, "ensemble")

    @property
    def varies(self) -> bool:
        """Do its runs differ in their settings?"""
        return bool(self.sweep or self.ensemble or self.uncertainty)

    @property
    def uplifts(self) -> dict[str, Dosed]:
        """The actions whose doses are still to be solved, by dotted key."""
        found = {}
        for policy in self.policies:
            kinds = [action.kind for action in policy.actions]
            for place, action in enumerate(policy.actions):
                if isinstance(action, Dosed) and action.uplift:
                    name = action.kind if kinds.count(action.kind) == 1 else place
                    found[f"policies.{policy.name}.{name}"] = action
        return found

    def action_at(self, key: str) -> Any:
        """The one that a dotted key such as policies.Visits.detailing names."""
        _, policy, _, place = canonical(self.stated(), key).split(".")
        return self.policies[int(policy)].actions[int(place)]

    def states(self, name: str) -> bool:
        """Is this setting of the population stated anywhere, other than by an action?"""
        varied = {**self.sweep, **self.ranges, **self.ensemble, **self.uncertainty}
        found = {key: values for key, values in varied.items() if key.startswith("population")}
        return states([self.population, found], name)

    @property
    def learns_by_trying(self) -> bool:
        """Trying and seeing are alternatives, so stating only `trial_share` turns exposure off."""
        return self.states("trial_share") and not self.states("exposure")

    def given_by_file(self, name: str) -> bool:
        """Does the population file give everyone their own, so that this setting does nothing?"""
        return bool(self.population.file and self.population.file.gives(*file_columns(name)))

    @cached_property
    def strata(self) -> tuple[Stratum, ...]:
        return strata(self.population, self.decision)

    @cached_property
    def treatments(self) -> tuple[Alternative, ...]:
        """The first, and then its rivals."""
        return alternatives(self.treatment, self.rivals, self.economics, self.strata)

    @property
    def treatment_names(self) -> list[str]:
        return [self.treatment.name, *(rival.name for rival in self.rivals)]

    def treatment_number(self, name: str | None) -> int:
        """Its place among `treatments`. None stands for the first."""
        if name is not None and name not in (names := self.treatment_names):
            raise InputError(f"no treatment is called {name!r}. {suggest(name, names)}")
        return 0 if name is None else names.index(name)

    @property
    def has_harm(self) -> bool:
        return bool(self.treatment.harm) or any(rival.harm for rival in self.rivals)

    @property
    def drawn_effects(self) -> dict[str, Spread]:
        """The true effects that are drawn afresh in each replicate, by dotted key."""
        return {t.effect_key: t.effect for t in self.treatments if isinstance(t.effect, Spread)}

    @property
    def group_names(self) -> list[str]:
        return [stratum.name for stratum in self.strata if stratum.name]

    @property
    def arms(self) -> dict[str, tuple[Action, ...]]:
        """The actions of each policy, "no policy" first. Events come on top of these."""
        return {NO_POLICY: ()} | {policy.name: policy.actions for policy in self.policies}

    @property
    def actions(self) -> list[Action]:
        """The events, and every policy's actions."""
        return [*itertools.chain(self.events, *self.arms.values())]

    def require_calendar(self) -> None:
        """Dates may wait for `calibrate` to supply a calendar, but cannot be run without one."""
        dated = (*self.actions, self.economics, self.treatment, *self.rivals)
        for section in dated if self.calendar is None else ():
            for name, value in dates_in(section).items() if section else ():
                raise InputError(
                    f"{name} = {value}: a date needs a [calendar], with its start and step. "
                    "Add one, or give a period's number."
                )

    @property
    def built_in(self) -> bool:
        """Are all its actions of kinds that come with the package?"""
        return all(type(action).__module__ == Action.__module__ for action in self.actions)

    @property
    def separable(self) -> bool:
        """Can a replicate's physicians be run a slice at a time?"""
        alone = all(action.separable and action.reach in (0, 1) for action in self.actions)
        return alone and self.network.kind == "none"


SECTIONS[""] = BaseScenario
