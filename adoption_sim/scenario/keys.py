"""Dotted keys, such as `population.prior_strength` or `policies.Fund a trial.trial.patients`."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import permutations
from typing import Any

from adoption_sim.errors import suggest
from adoption_sim.scenario.fields import Mistake, Section
from adoption_sim.scenario.sections import EDGE_LIST_SETTINGS, RIVALS, BetaPrior
from adoption_sim.scenario.sweep import OWN_TABLES, flat

# Stating a thing one way replaces the other ways of stating it.
REPLACED = RIVALS | {
    "prior_strength": {"prior_sd"},
    "successes": {"estimate"},
    "estimate": {"successes"},
}


def changed(settings: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A copy with these keys set. Parts that are untouched are shared, and not checked again."""
    for key, other in permutations([k for k, value in changes.items() if value is not None], 2):
        if replaces(key, other) and not other.startswith(f"{key}."):
            raise Mistake(key, f"states the same thing as {other}. Keep one of them.")
    # A whole setting goes before its parts, so that it cannot wipe them out.
    for key, value in sorted(changes.items(), key=lambda change: _depth(change[0], changes)):
        try:
            settings = put(_unswept(settings, key), key, value)
        except ValueError as error:
            raise Mistake(key, str(error)) from None
    if "network.kind" in changes:
        # So that kinds can be swept, a new kind drops the settings that it has no use for.
        network = settings["network"]
        if network["kind"] == "none":
            settings["network"] = {"kind": "none"}
        elif network["kind"] != "file":
            settings["network"] = {k: v for k, v in network.items() if k not in EDGE_LIST_SETTINGS}
    return settings


def _depth(key: str, keys: Iterable[str]) -> int:
    return sum(key.startswith(f"{other}.") for other in keys)


def replaces(key: str, other: str) -> bool:
    """Does setting `key` undo a setting of `other`?"""
    home, _, name = key.rpartition(".")
    names = {name, *REPLACED.get(name, ())}
    return any(f"{other}.".startswith(f"{home}.{each}.".lstrip(".")) for each in names)


def _unswept(settings: dict[str, Any], key: str) -> dict[str, Any]:
    """Left in the sweep, a key's new value would be overridden in every cell."""
    for table in ("sweep", "ensemble"):
        if settings.get(table):
            kept = {k: v for k, v in flat(settings[table]).items() if not replaces(key, k)}
            if whole := [k for k in kept if key.startswith(f"{k}.")]:
                raise ValueError(f"[{table}] sets all of {whole[0]}. Set all of it here too.")
            settings = {**settings, table: kept}
    return settings


def put(node: Any, key: str, value: Any) -> Any:
    if isinstance(node, list | tuple):
        index, rest = _find(node, key)
        return [
            *node[:index],
            put(node[index], rest, value) if rest else value,
            *node[index + 1 :],
        ]
    if isinstance(node, Section):
        node = node.stated()
    elif not isinstance(node, Mapping):  # a number that gains an SD, or a table not yet there
        node = {"mean": node, "sd": 0} if node is not None and key in ("mean", "sd") else {}
    head, _, rest = key.partition(".")
    if "actions" in node and head not in ("name", "actions"):
        head, rest = "actions", key
    if head in ("set", *OWN_TABLES) and rest:  # whose own keys have dots
        return {**node, head: {**flat(node.get(head) or {}), rest.strip('"'): value}}
    if head in ("policies", "events", "groups", "actions") and rest:
        return {**node, head: put(node.get(head, ()), rest, value)}
    return {
        **_without_rivals(node, head),
        head: put(node.get(head), rest, value) if rest else value,
    }


def _without_rivals(node: Mapping[str, Any], key: str) -> dict[str, Any]:
    node = dict(node)
    if key in RIVALS["prior"] and node.get("prior") is not None:
        node |= BetaPrior.model_validate(node.pop("prior")).as_settings()
    return {k: v for k, v in node.items() if k not in REPLACED.get(key, ())}


def _find(items: Sequence[Any], key: str) -> tuple[int, str]:
    """The item that the key starts with, by its name, its kind or its place from 0."""
    tables = [item.stated() if isinstance(item, Section) else item for item in items]
    labels = [str(table.get("name", table.get("kind"))) for table in tables]
    for label in sorted(labels, key=len, reverse=True):  # a name may itself hold a dot
        if f"{key}.".startswith(f"{label}."):
            if labels.count(label) > 1:
                raise ValueError(f"there are several of kind {label}. Give a place: 0, 1, ...")
            return labels.index(label), key[len(label) + 1 :]
    head, _, rest = key.partition(".")
    if head.isdecimal() and int(head) < len(items):
        return int(head), rest
    raise ValueError(f"nothing here is called {head!r}. {suggest(head, labels)}")
