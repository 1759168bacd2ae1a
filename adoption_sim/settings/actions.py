"""The settings of events and policies. What each kind does is in engine/actions.py."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import BeforeValidator, PlainValidator

from adoption_sim.errors import suggest
from adoption_sim.settings import limits
from adoption_sim.settings.fields import Setting, declared
from adoption_sim.settings.mistakes import Mistake, fails, within
from adoption_sim.settings.section import Frozen, Section, flatten
from adoption_sim.settings.sections import DECLARED, Harm, Rival
from adoption_sim.settings.values import AMOUNT, PERIOD, SHARE, SHIFT, Bounds, Flag, Name, choice

Credibility = Annotated[float, Setting("credibility", SHARE)]
HARM_RATE = "treatment.harm.rate"
CHANGEABLE = {key: replace(s, varies=False) for key, s in DECLARED.items() if s.changes}
CHANGEABLE[HARM_RATE] = declared(Harm)["rate"]
# Those that each treatment has for itself, by their names in a rival's table.
OF_RIVALS = {
    name: key
    for key in CHANGEABLE
    if (name := key.partition(".")[2]).partition(".")[0] in Rival.model_fields
}
# These are the same for everyone.
TRUTHS = {key for key in CHANGEABLE if key.startswith(("treatment.", "economics."))}
TARGETS = ("random", "sceptics", "undecided", "most_connected", "users", "non_users")
KINDS: dict[str, type["Action"]] = {}


class Action(Section):
    """When an action is in force, whom it reaches and what it costs."""

    kind: str
    at: Annotated[int, Setting("start", PERIOD, "period", per_run=False, dated=True)] = 0
    until: Annotated[int | None, Setting("end", PERIOD, "period", per_run=False, dated=True)] = None
    cost: Annotated[float, Setting("cost", AMOUNT)] = 0.0
    cost_per_physician: Annotated[float, Setting("cost for each physician", AMOUNT)] = 0.0
    reach: Annotated[float, Setting("reach", SHARE, per_run=False)] = 1.0
    group: Name | None = None
    target: Annotated[str, choice(*TARGETS)] = "random"
    treatment: Name | None = None  # or else the first

    # True if it treats each physician alone, so that a vast population can run in slices.
    separable: ClassVar[bool] = False

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        if isinstance(kind := cls.model_fields["kind"].default, str):
            if kind in KINDS and KINDS[kind].__module__ == __name__:
                raise TypeError(
                    f'{cls.__name__} needs a kind of its own, as in kind: str = "audit".'
                )
            KINDS[kind] = cls

    @classmethod
    def mend_unknown(cls, key: str) -> str:
        if key == "uplift":
            dosed = ", ".join(kind for kind, each in KINDS.items() if issubclass(each, Dosed))
            return f"The effect of this kind follows from its other settings. It is for: {dosed}."
        return super().mend_unknown(key)

    def stated(self) -> dict[str, Any]:
        return {"kind": self.kind} | super().stated()

    @property
    def of_harm(self) -> bool:
        """Does it speak of the treatment's harm, and not of its benefit?"""
        return isinstance(self, Evidence) and self.outcome == "harm"

    def check(self, binary: bool) -> None:
        """Refuse settings that do not go together, or with the kind of outcome."""

    def in_force(self, horizon: int) -> range:
        return range(self.at, 1 + (horizon if self.until is None else min(self.until, horizon)))

    def dates(self, horizon: int) -> range:
        """The periods in which `deliver` is called."""
        return self.in_force(horizon) if type(self).deliver is not Action.deliver else range(0)

    def paid_dates(self, horizon: int) -> range:
        """The periods in which `cost_per_physician` is paid."""
        return range(self.at, self.at + 1)

    def set_levers(self, cohort: Any, reached: Any) -> None:
        """For a kind of your own: edit levers while in force. They are restored afterwards."""

    def deliver(self, cohort: Any, reached: Any, luck: Any) -> None:
        """For a kind of your own: queue this period's evidence, with `cohort.tell`."""


class Evidence(Action):
    """It speaks of one of a treatment's outcomes."""

    outcome: Annotated[str | None, choice("benefit", "harm")] = None


class Uplift(Section):
    """What a study measured: the change in the treated share of those reached, and when."""

    points: Annotated[float, Setting("uplift", Bounds(-100, 100), "percentage points")]
    after: Annotated[int, Setting("time to the uplift", PERIOD, "periods", per_run=False)]


class Dosed(Action):
    """Its strength is one setting, the `dose`, or else an `uplift`: see engine/doses.py."""

    uplift: Uplift | None = None
    dose: ClassVar[str]

    @property
    def strength(self) -> Any:
        return getattr(self, self.dose)

    def check(self, binary: bool) -> None:
        if self.uplift is None and self.strength is None:
            mend = "Add it, or a measured effect such as uplift = { points = 4.8, after = 12 }."
            raise Mistake(self.dose, f"is missing. {mend}")
        if self.uplift and self.dose in self.model_fields_set:
            raise Mistake("uplift", f"takes the place of {self.dose}. Keep one of them.")
        if self.uplift and self.at == self.uplift.after == 0:
            raise Mistake("uplift.after", "nobody is treated in period 0. Make it 1 or more.")


class Repeated(Dosed):
    """It happens, and `cost_per_physician` is paid, every so many periods."""

    every: Annotated[
        int, Setting("time between repeats", replace(PERIOD, low=1), "periods", per_run=False)
    ] = 1

    def paid_dates(self, horizon: int) -> range:
        return self.in_force(horizon)[:: self.every]


class Trial(Evidence):
    """Publishes one result, drawn from the truth unless it is given."""

    kind: str = "trial"
    patients: Annotated[
        int, Setting("patients", Bounds(0, limits.TRIAL_PATIENTS, whole=True), off=0)
    ]
    successes: Annotated[int | None, Setting("successes", Bounds(0, whole=True))] = None
    estimate: Annotated[float | None, Setting("estimate", if_binary=SHARE)] = None
    two_arm: Flag = False
    credibility: Credibility = 1.0
    separable = True

    def check(self, binary: bool) -> None:
        if self.successes is not None:
            if not binary:
                raise Mistake("successes", "is for binary outcomes. Give estimate instead.")
            if self.estimate is not None:
                raise Mistake("successes", "states the result, and so does estimate. Keep one.")
            if fails(self.successes > self.patients):
                raise Mistake("successes", f"cannot be more than patients ({self.patients}).")
        if binary and self.two_arm:
            raise Mistake("two_arm", "is for continuous outcomes. Count the treated arm alone.")

    def dates(self, horizon: int) -> range:
        return range(self.at, self.at + bool(np.any(self.patients)))

    @property
    def worth(self) -> float:
        """In patients of one arm."""
        return self.patients / 4 if self.two_arm else self.patients


class Detailing(Repeated, Evidence):
    """Persuasion: each visit counts as some patients with the claimed effect."""

    kind: str = "detailing"
    patients: Annotated[
        float | None, Setting("worth of a visit", Bounds(0, limits.TRIAL_PATIENTS), "patients")
    ] = None
    claim: Annotated[float, Setting("claim", if_binary=SHARE)]
    credibility: Credibility = 1.0
    dose = "patients"
    separable = True

    def dates(self, horizon: int) -> range:
        return self.paid_dates(horizon)


class Registry(Evidence):
    """Collects everyone's outcomes while in force, and reports each period's after a delay."""

    kind: str = "registry"
    delay: Annotated[int, Setting("delay", PERIOD, "periods", per_run=False)] = 0
    bias: Annotated[float, Setting("bias", if_binary=SHIFT, per_run=False)] = 0.0
    credibility: Annotated[float, Setting("credibility", SHARE, per_run=False)] = 1.0

    def dates(self, horizon: int) -> range:
        return self.in_force(horizon)


class Samples(Dosed):
    """Raises use before adoption."""

    kind: str = "samples"
    trial_share: Annotated[float | None, Setting("trial share", SHARE)] = None
    dose = "trial_share"
    separable = True


class Incentive(Dosed):
    """Lowers the threshold, or raises it if negative."""

    kind: str = "incentive"
    amount: Annotated[float | None, Setting("amount", if_binary=SHIFT)] = None
    dose = "amount"
    separable = True


class Feedback(Repeated):
    """Each report moves a threshold by −amount × (benchmark − own treated share last period)."""

    kind: str = "feedback"
    amount: Annotated[float | None, Setting("amount", AMOUNT, if_binary=SHARE)] = None
    benchmark: Annotated[float | None, Setting("benchmark", SHARE)] = None  # or else everyone's
    dose = "amount"

    @property
    def separable(self) -> bool:  # type: ignore[override]
        return self.benchmark is not None


class Reminder(Dosed):
    """Multiplies habit by 1 − prompt."""

    kind: str = "reminder"
    prompt: Annotated[float | None, Setting("prompt", SHARE)] = None
    dose = "prompt"
    separable = True


class Guideline(Dosed):
    """Makes those reached use the treatment, or give it to no one, whatever they believe."""

    kind: str = "guideline"
    use: Flag = True
    compliance: Annotated[float, Setting("compliance", SHARE, off=1)] = 1.0
    binding: Flag = False  # it overrules habit
    dose = "compliance"

    @property
    def separable(self) -> bool:  # type: ignore[override]
        return not self.uplift and bool(np.all(self.compliance == 1))


def split_change(key: str) -> tuple[str | None, str]:
    """The rival that a key of `set` names, if any, and the key of CHANGEABLE that it stands for."""
    for name, own in OF_RIVALS.items():
        if found := re.fullmatch(rf"rivals\.(.+)\.{re.escape(name)}", key):
            return found[1], own
    if key not in CHANGEABLE:
        raise Mistake(key, f"cannot be changed during a run. {suggest(key, CHANGEABLE)}")
    return None, key


def _changes(table: Any) -> Frozen:
    changes = flatten(table, lambda value: bool(value.keys() & {"mean", "low"})).items()
    return Frozen({k: within(k, CHANGEABLE[split_change(k)[1]].check, v) for k, v in changes})


class Change(Action):
    """Sets the truth, or a lever of those reached."""

    kind: str = "change"
    set: Annotated[Mapping[str, float], PlainValidator(_changes)]
    separable = True

    def changes(self) -> Iterator[tuple[str | None, str, Any]]:
        """Each one's treatment (None for the first), its key of CHANGEABLE, and its value."""
        for stated, value in self.set.items():
            rival, key = split_change(stated)
            yield rival or self.treatment, key, value

    def check(self, binary: bool) -> None:
        for stated, (_, key, value) in zip(self.set, self.changes(), strict=True):
            if key in TRUTHS and (self.reach < 1 or self.group):
                wrong = "group" if self.group else "reach"
                raise Mistake(
                    wrong, "the truth and the price are the same for everyone. Remove this."
                )
            within(f"set.{stated}", CHANGEABLE[key].for_outcome(binary).check, value)


DOSES = {kind.dose for kind in KINDS.values() if issubclass(kind, Dosed)}


def _of_its_kind(given: Any) -> Any:
    if isinstance(given, Action):
        return given
    if not isinstance(given, Mapping) or "kind" not in given:
        raise ValueError(f"must be a table with a kind, one of: {', '.join(KINDS)}.")
    if (kind := str(given["kind"])) not in KINDS:
        own = "For a kind of your own, define its class in Python before loading the scenario."
        raise Mistake("kind", f"{kind!r} is not known. {suggest(kind, KINDS)} {own}")
    return KINDS[kind].model_validate(given)


Actions = tuple[Annotated[Action, BeforeValidator(_of_its_kind)], ...]


class Policy(Section):
    name: Name
    actions: Actions = ()
