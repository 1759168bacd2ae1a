"""Dotted keys, such as `population.prior_strength` or `policies.Fund a trial.trial.patients`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from typing import Any, get_args

from adoption_sim.errors import suggest
from adoption_sim.scenario.sweep import OWN_TABLES, VARYING, flat
from adoption_sim.settings.actions import CHANGEABLE, DOSES, Action, Change, split_change
from adoption_sim.settings.fields import Setting, declared
from adoption_sim.settings.mistakes import Mistake
from adoption_sim.settings.section import SECTIONS, Section, as_table
from adoption_sim.settings.sections import (
    EDGE_LIST_SETTINGS,
    IN_PLACE_OF,
    IN_QALYS,
    SIDE_BY_SIDE,
    BetaPrior,
    Network,
)
from adoption_sim.settings.spreads import PARTS
from adoption_sim.settings.tables import Panel

# Stating a thing one way replaces the other ways of stating it.
REPLACED = IN_PLACE_OF | {
    "prior_strength": {"prior_sd"},
    "successes": {"estimate"},
    "estimate": {"successes"},
    "uplift": DOSES,
    **{dose: {"uplift"} for dose in DOSES},
    "value_per_success": IN_QALYS,
    **{name: {"value_per_success"} for name in IN_QALYS},
}
LISTS = ("policies", "events", "groups", "actions", "rivals")


def changed(settings: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A copy with these keys set. Parts that are untouched are shared, and not checked again."""
    spelt = {key: canonical(settings, key) for key in changes}
    stated: dict[str, str] = {}  # each key that is set, and each table that it lies in
    for key in (key for key, value in changes.items() if value is not None):
        stated |= dict.fromkeys(_tables_of(spelt[key]) - stated.keys(), key)
    whole: dict[str, str] = {}
    for key in (key for key, value in changes.items() if value is not None):
        home, _, name = spelt[key].rpartition(".")
        others = [stated.get(f"{home}.{other}".lstrip(".")) for other in REPLACED.get(name, ())]
        for other in filter(None, (whole.setdefault(spelt[key], key), *others)):
            if other != key:
                raise Mistake(key, f"states the same thing as {other}. Keep one of them.")
    edges = getattr(as_table(settings.get("network")).get("file"), "ids", None)
    every_key = set(spelt.values())
    # A whole setting goes before its parts, so that it cannot wipe them out.
    for key in sorted(changes, key=lambda key: len(_tables_of(spelt[key]) & every_key)):
        try:
            settings = put(_with_mean(_unswept(settings, key), key), key, changes[key])
        except ValueError as error:
            raise Mistake(key, str(error)) from None
    if "network.kind" in changes:
        # So that kinds can be compared, a new kind drops earlier settings that it cannot have.
        idle = idle_keys(changes["network.kind"]) - changes.keys()
        kept = {k: v for k, v in settings["network"].items() if f"network.{k}" not in idle}
        settings["network"] = kept
    if edges and as_table(settings.get("network")).get("file") is None:
        population = as_table(settings.get("population"))
        if population.get("file") is None and population.get("size") is None:
            settings = put(settings, "population.size", len(edges))  # the physicians stay
    return settings


def idle_keys(kind: Any) -> set[str]:
    """The settings that this kind of network cannot have."""
    idle = set() if kind == "file" else set(EDGE_LIST_SETTINGS)
    if kind in ("none", None):
        idle = Network.model_fields.keys() - {"kind"}
    elif kind not in SIDE_BY_SIDE:
        idle.add("by_group")
    return {f"network.{key}" for key in idle}


def applicable(changes: Mapping[str, Any]) -> dict[str, Any]:
    """One point of a grid, less the settings that its kind of network cannot have."""
    idle = idle_keys(changes["network.kind"]) if "network.kind" in changes else ()
    return {key: value for key, value in changes.items() if key not in idle}


def states(given: Any, name: str) -> bool:
    """Is a setting of this name stated anywhere in these tables, lists, keys or files?"""
    if isinstance(given, list | tuple):
        return any(states(item, name) for item in given if not isinstance(item, int | float))
    table = given.settings if isinstance(given, Panel) else as_table(given)
    return any(name in key.split(".")[-2:] or states(item, name) for key, item in table.items())


def canonical(settings: Mapping[str, Any], key: str) -> str:
    """One spelling for each setting: policies, actions, groups and rivals go by their places."""
    node: Any = settings
    parts = []
    with suppress(ValueError):  # what names nothing is refused when it is set
        while key and node is not None:
            if isinstance(node, list | tuple):
                index, key = _find(node, key)
                node, part = node[index], str(index)
            else:
                table = as_table(node)
                part, _, rest = key.partition(".")
                if "actions" in table and part not in ("name", "actions"):
                    part, rest = "actions", key
                node, key = table.get(part) if part in (*LISTS, "population") else None, rest
            parts.append(part)
    return ".".join([*parts, key]).strip(".").replace('"', "")


def declaration(scenario: Section, key: str) -> Setting | None:
    """How the numeric setting that a key names is declared, if it is one."""
    node: Any = scenario
    section: Any = type(scenario)
    parts = canonical(scenario.stated(), key).split(".")
    while parts:
        part, *parts = parts
        if isinstance(node, tuple) and part.isdecimal() and int(part) < len(node):
            node = node[int(part)]
            section = type(node)
        elif section is Change and part == "set":
            with suppress(Mistake):
                return CHANGEABLE[split_change(".".join(parts))[1]]
            return None
        elif section is None or part not in section.model_fields:
            return None
        elif setting := declared(section).get(part):
            if len(parts) == 1 and parts[0] in PARTS:
                return setting.part(parts[0])
            # A user's own action expects plain numbers, except where it declares a setting itself.
            own = issubclass(section, Action) and section.__module__ != Action.__module__
            if own and part not in section.__annotations__:
                setting = replace(setting, per_run=False)
            return None if parts else setting
        else:
            kind = section.model_fields[part].annotation
            inner = [k for k in (kind, *get_args(kind)) if isinstance(k, type(Section))]
            node, section = getattr(node, part, None), next(iter(inner), None)
    return None


def _with_mean(settings: dict[str, Any], key: str) -> dict[str, Any]:
    """A setting that is given an SD keeps its default as the mean."""
    home, name, part = [*key.split("."), "", ""][:3]
    if part in ("mean", "sd") and home in SECTIONS and name in SECTIONS[home].model_fields:
        table, default = as_table(settings.get(home)), SECTIONS[home].model_fields[name].default
        ways = {name, "prior", "prior_sd"} if name == "prior_strength" else {name}
        if not ways & table.keys() and table.get("outcome") != "continuous":
            return put(settings, f"{home}.{name}", default)
    return settings


def _tables_of(key: str) -> set[str]:
    """For a.b.c: a, a.b and a.b.c."""
    return set(accumulate(key.split("."), "{}.{}".format))


def replaces(key: str, other: str) -> bool:
    """Does setting `key` undo a setting of `other`?"""
    home, _, name = key.rpartition(".")
    names = {name, *REPLACED.get(name, ())}
    return any(f"{other}.".startswith(f"{home}.{each}.".lstrip(".")) for each in names)


def _unswept(settings: dict[str, Any], key: str) -> dict[str, Any]:
    """Left in the sweep, a key's new value would be overridden in every cell."""
    for table in VARYING:
        if settings.get(table):
            own, swept = canonical(settings, key), flat(settings[table])
            spelt = {k: canonical(settings, k) for k in swept}
            kept = {k: v for k, v in swept.items() if not replaces(own, spelt[k])}
            if whole := [k for k in kept if own.startswith(f"{spelt[k]}.")]:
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
    if head in LISTS and rest:
        return {**node, head: put(node.get(head, ()), rest, value)}
    return {
        **(node if value is None and not rest else _without_other_ways(node, head)),
        head: put(node.get(head), rest, value) if rest else value,
    }


def _without_other_ways(node: Mapping[str, Any], key: str) -> dict[str, Any]:
    node = dict(node)
    if key in IN_PLACE_OF["prior"] and node.get("prior") is not None:
        prior = BetaPrior.model_validate(node.pop("prior"))
        if prior.varies:
            raise ValueError("the prior is given as an α and a β that vary. Set those instead.")
        node |= prior.as_settings()
    return {k: v for k, v in node.items() if k not in REPLACED.get(key, ())}


def _find(items: Sequence[Any], key: str) -> tuple[int, str]:
    """The item that the key starts with, by its name, its kind or its place from 0."""
    # A fit by region asks this of every group for every key, and isinstance(Section) is slow.
    tables = [t if isinstance(t, dict) else getattr(t, "__dict__", t) for t in items]
    labels = [str(t.get("name") or t.get("kind")) if isinstance(t, dict) else "" for t in tables]
    starts = _tables_of(key)
    if found := [label for label in labels if label in starts]:
        label = max(found, key=len)  # a name may itself hold a dot
        if found.count(label) > 1:
            raise ValueError(f"there are several of kind {label}. Give a place: 0, 1, ...")
        return labels.index(label), key[len(label) + 1 :]
    head, _, rest = key.partition(".")
    if head.isdecimal() and int(head) < len(items):
        return int(head), rest
    raise ValueError(f"nothing here is called {head!r}. {suggest(head, labels)}")
