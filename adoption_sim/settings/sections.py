"""The tables of the scenario file, with their defaults."""

import math
from dataclasses import replace
from itertools import pairwise
from typing import Annotated, Any, Self

import numpy as np
from pydantic import InstanceOf, PlainValidator, model_validator

from adoption_sim.settings import limits
from adoption_sim.settings.calendar import Calendar
from adoption_sim.settings.fields import Setting, declared
from adoption_sim.settings.mistakes import Mistake
from adoption_sim.settings.section import SECTIONS, Section
from adoption_sim.settings.spreads import Spread, mean_of
from adoption_sim.settings.tables import EdgeList, Panel
from adoption_sim.settings.values import (
    AMOUNT,
    INNER_SHARE,
    PERIOD,
    POSITIVE,
    SHARE,
    SHIFT,
    STRENGTH,
    Bounds,
    Flag,
    Name,
    choice,
)

Varying = float | Spread
CASELOAD = Bounds(0, limits.PATIENTS, whole=True)
SIZE = Bounds(1, limits.PHYSICIANS, whole=True)


Delay = Annotated[int, Setting("delay before an outcome is seen", PERIOD, "periods", per_run=False)]
Launch = Annotated[int, Setting("launch", PERIOD, "period", per_run=False, dated=True)]
Effect = Annotated[Varying, Setting("true effect", if_binary=SHARE, varies=True, changes=True)]
Adherence = Annotated[float, Setting("adherence", SHARE, changes=True)]
TrialShare = Annotated[Varying, Setting("trial share", SHARE, varies=True, changes=True)]
Exposure = Annotated[
    Varying, Setting("exposure", Bounds(0, limits.EXPOSURE), varies=True, changes=True)
]
Threshold = Annotated[
    Varying | None, Setting("threshold", if_binary=SHARE, varies=True, changes=True)
]
TreatmentCost = Annotated[float, Setting("treatment cost", changes=True)]


class Harm(Section):
    """A second, binary outcome of a treatment, independent of the first."""

    rate: Annotated[float, Setting("true rate of harm", SHARE, changes=True)]
    standard: Annotated[float, Setting("standard care's rate of harm", SHARE)]
    weight: Annotated[float, Setting("weight of a harm", AMOUNT, "successes")] = 1.0
    prior_mean: Annotated[
        Varying | None, Setting("prior mean of the harm", INNER_SHARE, varies=True)
    ] = None  # or else `standard`
    prior_strength: Annotated[
        Varying, Setting("prior strength of the harm", STRENGTH, "patients", varies=True)
    ] = 200.0
    delay: Annotated[
        int, Setting("delay before a harm is seen", PERIOD, "periods", per_run=False)
    ] = 0


class Treatment(Section):
    name: Name = "new treatment"
    outcome: Annotated[str, choice("binary", "continuous")] = "binary"
    effect: Effect = 0.7
    standard: Annotated[float, Setting("standard care", if_binary=INNER_SHARE, changes=True)] = 0.55
    outcome_sd: Annotated[float | None, Setting("SD of outcomes", POSITIVE)] = None
    adherence: Adherence = 1.0
    launch: Launch = 0
    delay: Delay = 0
    harm: Harm | None = None

    @property
    def binary(self) -> bool:
        return self.outcome == "binary"


class BetaPrior(Section):
    alpha: Annotated[Varying, Setting("prior's α", STRENGTH, varies=True)]
    beta: Annotated[Varying, Setting("prior's β", STRENGTH, varies=True)]

    @property
    def varies(self) -> bool:
        return isinstance(self.alpha, Spread) or isinstance(self.beta, Spread)

    def as_settings(self) -> dict[str, float]:
        """At the means of its parts, if they vary."""
        alpha, beta = mean_of(self.alpha), mean_of(self.beta)
        strength = alpha + beta
        return {"prior_mean": alpha / strength, "heterogeneity": 0, "prior_strength": strength}


# Ways to state a prior, each with the settings that it takes the place of.
IN_PLACE_OF = {
    "prior": {"prior_mean", "heterogeneity", "prior_strength", "prior_sd"},
    "prior_sd": {"prior_strength"},
}


class Priors(Section):
    """What physicians believe of a treatment at the start."""

    prior: BetaPrior | None = None
    prior_mean: Annotated[float, Setting("prior mean", if_binary=INNER_SHARE)] = 0.4
    heterogeneity: Annotated[float, Setting("heterogeneity", AMOUNT, "SD of prior means")] = 0.1
    prior_strength: Annotated[
        Varying, Setting("prior strength", STRENGTH, "patients", varies=True)
    ] = 20.0
    prior_sd: Annotated[Varying | None, Setting("prior SD", POSITIVE, varies=True)] = None

    @model_validator(mode="after")
    def _prior_stated_once(self) -> Self:
        for key, others in IN_PLACE_OF.items():
            if key in self.model_fields_set and (clash := self.model_fields_set & others):
                raise Mistake(key, f"states the prior, and so does {min(clash)}. Keep one of them.")
        return self


class PhysicianSettings(Priors):
    """Those of [population] that a group, or a row of a population file, can have for itself."""

    patients: Annotated[
        Varying, Setting("caseload", CASELOAD, "patients a period", varies=True, changes=True)
    ] = 10
    trial_share: TrialShare = 0.0
    exposure: Exposure = 0.2  # but 0 where the scenario states trial_share instead


class DecisionSettings(Section):
    """The same, of [decision]."""

    threshold: Threshold = None
    confidence: Annotated[
        Varying, Setting("confidence", INNER_SHARE, varies=True, changes=True)
    ] = 0.8
    habit: Annotated[
        Varying, Setting("habit", Bounds(0, 1, below=True), varies=True, changes=True)
    ] = 0.0


class Group(DecisionSettings, PhysicianSettings):
    """Physicians who share a training, a place or an owner. What is left out is the scenario's."""

    name: Name
    share: Annotated[float | None, Setting("share", SHARE, per_run=False)] = None


PER_GROUP = declared(PhysicianSettings) | declared(DecisionSettings)
PER_PHYSICIAN = {name: setting for name, setting in PER_GROUP.items() if name != "heterogeneity"}
LEVERS = tuple(name for name, setting in PER_PHYSICIAN.items() if setting.changes)


class Rival(Priors):
    """A further treatment. What is left out is as for the first, except its launch and its harm."""

    name: Name
    effect: Effect
    adherence: Adherence
    launch: Launch = 0
    delay: Delay
    treatment_cost: TreatmentCost
    threshold: Threshold
    trial_share: TrialShare
    exposure: Exposure
    harm: Harm | None = None


# Those that a physician has for each treatment.
PER_TREATMENT = {name: s for name, s in PER_PHYSICIAN.items() if name in Rival.model_fields}
for _section, _names in ((Group, PER_GROUP), (Rival, declared(Rival).keys() - {"launch"})):
    for _name in _names:
        _section.model_fields[_name].default = None


class Population(PhysicianSettings):
    size: Annotated[int, Setting("population size", SIZE, "physicians", per_run=False)] = 1000
    file: InstanceOf[Panel] | None = None
    groups: tuple[Group, ...] = ()


class Decision(DecisionSettings):
    rule: Annotated[str, choice("exceedance", "mean")] = "exceedance"
    inertia: Annotated[float, Setting("inertia", AMOUNT, if_binary=SHARE)] = 0.0
    give_up: Annotated[float, Setting("giving up", Bounds(0, math.inf), "standard errors")] = 2.0
    reversible: Flag = True


def _half_life(source: str) -> Setting:
    return Setting(f"half-life of {source}", Bounds(1e-6, math.inf), "periods", off=math.inf)


class HalfLife(Section):
    own: Annotated[float, _half_life("own evidence")] = math.inf
    peers: Annotated[float, _half_life("colleagues' evidence")] = math.inf
    published: Annotated[float, _half_life("published evidence")] = math.inf


def _familiarity(rows: Any) -> tuple[tuple[float, float], ...]:
    try:
        table = tuple((AMOUNT(count), SHARE(weight)) for count, weight in rows)
    except (TypeError, ValueError) as error:
        shape = "must be pairs of remembered patients and a weight, such as [[1, 0.6], [9, 1.0]]"
        raise ValueError(f"{shape}: {error}") from None
    if any(earlier[0] >= later[0] for earlier, later in pairwise(table)):
        raise ValueError("the numbers of patients must rise from each pair to the next.")
    return table


class Memory(Section):
    half_life: HalfLife = HalfLife()
    lag: Annotated[float, Setting("lag", AMOUNT, "patients", off=0)] = 0.0
    familiarity: Annotated[tuple[tuple[float, float], ...], PlainValidator(_familiarity)] = ()

    @property
    def mixes(self) -> bool:
        return any(weight < 1 for _, weight in self.familiarity)

    def familiarity_at(self, remembered: Any) -> Any:
        """χ, the weight on the updated belief, for one or more counts of remembered patients."""
        return np.interp(remembered, *np.transpose(self.familiarity or [(0.0, 1.0)]))


NETWORKS = ("none", "complete", "practices", "ring", "wheel", "small_world", "scale_free", "file")
SIDE_BY_SIDE = ("practices", "ring", "small_world")  # where colleagues have neighbouring indexes
EVEN_DEGREE = ("ring", "small_world", "scale_free")
EDGE_LIST_SETTINGS = {"file", "directed", "reverse"}


class Network(Section):
    kind: Annotated[str, choice(*NETWORKS)] = "none"
    degree: Annotated[int, Setting("colleagues", replace(SIZE, low=0), per_run=False)] = 10
    rewire: Annotated[float, Setting("rewiring", SHARE)] = 0.1
    weight: Annotated[float, Setting("weight of colleagues' patients", SHARE)] = 0.25
    conformity: Annotated[float, Setting("conformity", if_binary=SHIFT)] = 0.0
    by_group: Flag = False
    file: InstanceOf[EdgeList] | None = None
    directed: Flag | None = None  # left out, as the file says, or else mutual
    reverse: Flag = False

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        given = self.model_fields_set - {"kind"}
        if self.kind == "none" and given:
            kinds = ", ".join(NETWORKS[1:])
            raise Mistake(min(given), f"there is no network. Set network.kind to one of: {kinds}.")
        if self.kind != "file" and (stray := given & EDGE_LIST_SETTINGS):
            raise Mistake(min(stray), 'is for an edge list. Remove it, or set kind = "file".')
        if self.kind == "file" and self.file is None:
            raise Mistake("file", 'is missing. Name the edge list, as in file = "ties.csv".')
        if self.file and self.directed and self.file.directed is False:
            raise Mistake("directed", f"{self.file.name} calls its ties undirected. Remove this.")
        if self.file and self.reverse and not self.file.one_way(self.directed):
            raise Mistake("reverse", "turns directed ties round. Set directed = true as well.")
        if self.by_group and self.kind not in SIDE_BY_SIDE:
            raise Mistake("by_group", "needs a network of practices, a ring or a small world.")
        if self.kind in EVEN_DEGREE and self.degree % 2:
            nearest = f"{self.degree - 1} or {self.degree + 1}"
            raise Mistake("degree", f"must be even in a {self.kind} network. Use {nearest}.")
        return self


IN_QALYS = {"qalys_per_success", "value_per_qaly"}


class Economics(Section):
    value_per_success: Annotated[float | None, Setting("value of a success", AMOUNT)] = None
    qalys_per_success: Annotated[float | None, Setting("QALYs for a success", POSITIVE)] = None
    value_per_qaly: Annotated[float | None, Setting("value of a QALY", AMOUNT)] = None
    treatment_cost: TreatmentCost = 0.0
    start: Annotated[
        int | None, Setting("decision", PERIOD, "period", per_run=False, dated=True)
    ] = None
    discount_rate: Annotated[float, Setting("discount rate", SHARE)] = 0.0
    periods_per_year: Annotated[float, Setting("periods a year", POSITIVE)] = 12.0
    budget: Annotated[float | None, Setting("budget", AMOUNT)] = None

    @model_validator(mode="after")
    def _valued_once(self) -> Self:
        in_qalys = self.model_fields_set & IN_QALYS
        if self.value_per_success is not None and in_qalys:
            raise Mistake(min(in_qalys), "takes the place of value_per_success. Keep one of them.")
        if self.value_per_success is None and not in_qalys:
            mend = "Add it, or else qalys_per_success and value_per_qaly."
            raise Mistake("value_per_success", f"is missing. {mend}")
        if len(in_qalys) == 1:
            raise Mistake(min(IN_QALYS - in_qalys), f"is missing. It goes with {min(in_qalys)}.")
        return self

    @property
    def worth_of_success(self) -> Any:
        """In money, however it is stated."""
        if self.qalys_per_success is None or self.value_per_qaly is None:
            return self.value_per_success
        return self.qalys_per_success * self.value_per_qaly


SECTIONS.update(
    treatment=Treatment,
    population=Population,
    decision=Decision,
    memory=Memory,
    network=Network,
    economics=Economics,
    calendar=Calendar,
)
# By dotted key.
DECLARED = {
    f"{home}.{name}": setting
    for home, section in SECTIONS.items()
    for name, setting in declared(section).items()
}
