"""Who is in the population: each group's size and its per-physician settings."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from adoption_sim.errors import suggest
from adoption_sim.settings.mistakes import Mistake
from adoption_sim.settings.sections import IN_PLACE_OF, PER_GROUP, BetaPrior, Decision, Population
from adoption_sim.settings.tables import Panel

OTHER = "other"  # whoever is in no named group


@dataclass(frozen=True)
class Stratum:
    """A group, or the whole population if there are none. A population file overrides it."""

    name: str
    size: int
    settings: dict[str, Any]  # None for a threshold that follows standard care
    homes: dict[str, str]  # the key that stated each setting, for those that were stated
    prior: BetaPrior | None = None  # if its parts vary; `settings` then has it at their means


def strata(population: Population, decision: Decision) -> tuple[Stratum, ...]:
    base = {key: getattr(population, key, getattr(decision, key, None)) for key in PER_GROUP}
    everyone = Stratum("", population.size, base, {})
    everyone = overridden(overridden(everyone, decision, "decision"), population, "population")
    groups = {group.name: group for group in population.groups}
    if len(groups) < len(population.groups):
        raise Mistake("population.groups", "two groups have the same name. Rename one.")
    shares = _shares(population)
    found = []
    for name, size in zip(shares, _apportion(list(shares.values()), population.size), strict=True):
        if not size:
            raise Mistake(
                "population.size",
                f"{population.size:,} physicians leave group {name!r} empty. "
                "Raise the size or the group's share, or remove the group.",
            )
        stratum = replace(everyone, name=name, size=size)
        if name in groups:
            stratum = overridden(stratum, groups[name], f"population.groups.{name}")
        found.append(stratum)
    return tuple(found) or (everyone,)


def overridden(stratum: Stratum, section: Any, home: str) -> Stratum:
    """With the per-physician settings that a table states."""
    stated, prior = section.stated(), stratum.prior
    if "prior" in stated:
        stated |= stated["prior"].as_settings()
        prior = stated["prior"] if stated["prior"].varies else None
    elif prior and (given := stated.keys() & IN_PLACE_OF["prior"]):
        if "prior_mean" not in given or given.isdisjoint({"prior_strength", "prior_sd"}):
            raise Mistake(
                f"{home}.{min(given)}",
                "is only part of a prior, and the rest cannot come from an α and a β that vary. "
                "Give prior, or both prior_mean and prior_strength.",
            )
        prior = None
    stated = {key: value for key, value in stated.items() if key in PER_GROUP}
    settings = (
        stratum.settings | ({"prior_sd": None} if "prior_strength" in stated else {}) | stated
    )
    homes = stratum.homes | {key: f"{home}.{key}" for key in stated}
    return Stratum(stratum.name, stratum.size, settings, homes, prior)


@lru_cache(maxsize=8)
def _panel_shares(panel: Panel) -> dict[str, float]:
    counts = Counter(name or OTHER for name in panel.groups or ())
    return {name: counts[name] / len(panel.ids) for name in sorted(counts)}


def _shares(population: Population) -> dict[str, float]:
    in_file = _panel_shares(population.file) if population.file else {}
    shares = {}
    for group in population.groups:
        key = f"population.groups.{group.name}"
        if in_file and group.name not in in_file:
            raise Mistake(key, f"nobody in the file is in it. {suggest(group.name, in_file)}")
        if in_file and group.share is not None:
            raise Mistake(f"{key}.share", "the file's group column sets this. Remove it.")
        if not in_file and group.share is None:
            raise Mistake(f"{key}.share", "is missing. Give the group's share of physicians.")
        shares[group.name] = group.share or 0.0
    if in_file or not shares:
        return in_file
    left = 1 - math.fsum(shares.values())
    if left < -1e-9:
        raise Mistake(
            "population.groups", f"the shares add up to {1 - left:g}. Keep them within 1."
        )
    if left > 1e-9 and OTHER in shares:
        raise Mistake(
            "population.groups", f"with a group named {OTHER!r}, shares must add up to 1."
        )
    return shares | ({OTHER: left} if left > 1e-9 else {})


def _apportion(shares: list[float], size: int) -> list[int]:
    """Whole numbers that add up to `size`, by largest remainder."""
    if not shares:
        return []
    exact = np.array(shares) * size
    counts = np.floor(exact + 1e-6).astype(int)
    counts[np.argsort(counts - exact, kind="stable")[: size - counts.sum()]] += 1
    return counts.tolist()
