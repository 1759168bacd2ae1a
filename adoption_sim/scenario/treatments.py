"""The first treatment and its rivals, each with all of its settings."""

from dataclasses import dataclass, replace
from typing import Any

from adoption_sim.scenario.groups import Stratum, overridden
from adoption_sim.settings.sections import IN_PLACE_OF, Economics, Harm, Rival, Treatment

AS_FOR_THE_FIRST = ("effect", "adherence", "delay", "treatment_cost")


@dataclass(frozen=True)
class Alternative:
    """One of the treatments that a physician can give in place of standard care."""

    name: str
    effect: Any
    adherence: Any
    delay: int
    treatment_cost: Any
    launch: int
    harm: Harm | None
    strata: tuple[Stratum, ...]
    key: str = "treatment"  # of its table
    effect_key: str = "treatment.effect"  # which it shares with the first, unless it states one
    # Added to the names of its random streams. It does not depend on the other rivals.
    stream: str = ""
    not_from_file: frozenset[str] = frozenset()  # columns of a population file that it overrides


def alternatives(
    treatment: Treatment,
    rivals: tuple[Rival, ...],
    economics: Economics | None,
    strata: tuple[Stratum, ...],
) -> tuple[Alternative, ...]:
    first = Alternative(
        treatment.name, treatment.effect, treatment.adherence, treatment.delay,
        economics.treatment_cost if economics else 0.0, treatment.launch, treatment.harm, strata,
    )  # fmt: skip
    return first, *(_rival(first, rival) for rival in rivals)


def _rival(first: Alternative, rival: Rival) -> Alternative:
    if rival.exposure is not None:  # count it as stated, even if its trial_share implied it
        rival = rival.model_copy(update={"exposure": rival.exposure})
    key, stated = f"rivals.{rival.name}", rival.stated()
    own = stated.keys() - {"heterogeneity"} | (IN_PLACE_OF["prior"] if rival.prior else set())
    return replace(
        first,
        **{name: stated[name] for name in AS_FOR_THE_FIRST if name in stated},
        name=rival.name,
        launch=rival.launch,
        harm=rival.harm,
        strata=tuple(overridden(stratum, rival, key) for stratum in first.strata),
        key=key,
        effect_key=f"{key}.effect" if "effect" in stated else first.effect_key,
        stream=f" of {rival.name}",
        not_from_file=frozenset(column for name in own for column in file_columns(name)),
    )


def file_columns(name: str) -> set[str]:
    """The columns of a population file that take the place of a setting."""
    firmness = {"prior_sd", *IN_PLACE_OF["prior_sd"]}
    return {"prior_mean"} if name == "heterogeneity" else firmness if name in firmness else {name}
