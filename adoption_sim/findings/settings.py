"""Every setting of a scenario, under a readable label, with a table for each of its parts."""

import math
from collections.abc import Iterator
from typing import Any

from adoption_sim.findings import words
from adoption_sim.findings.brief import Digest, digest
from adoption_sim.findings.grid import spaced
from adoption_sim.scenario import Scenario
from adoption_sim.scenario.keys import put
from adoption_sim.scenario.record import resolved
from adoption_sim.scenario.sweep import OWN_TABLES, label
from adoption_sim.settings.spreads import MeanAndSD

MOST_GROUPS = 12
NAMED = {"population.groups": "Group", "policies": "Policy", "rivals": "Rival"}  # lists, by key


def settings_tables(scenario: Scenario, ranged: bool = False) -> list[Digest]:
    """A setting that varies shows how. If `ranged`, so do those in [ranges]."""
    settings, clock = resolved(scenario)[0], words.clock_of(scenario)
    varied = {
        key: "swept: "
        + words.listed((_text(key, value, clock) for value in spaced(values, 12)), 12)
        + (f", among {len(values):,} values" if len(values) > 12 else "")
        for key, values in scenario.sweep.items()
    }
    for key, values in scenario.ensemble.items():
        varied[key] = f"in the ensemble: {words.number(min(values))} to {words.number(max(values))}"
    varied |= {key: f"uncertain: {spread(given)}" for key, given in scenario.uncertainty.items()}
    varied |= {key: f"varied: {spread(given)}" for key, given in scenario.ranges.items() if ranged}
    for key in sorted(varied, key=len):
        settings = put(settings, key, varied[key])
    parts: dict[tuple[str, str], dict[str, Any]] = {}
    for key, value, part in _flat({k: v for k, v in settings.items() if k not in OWN_TABLES}):
        parts.setdefault(part, {})[key] = value
    left_out = [part for part in parts if part[0] == "population.groups"][MOST_GROUPS:]
    return [
        _table(home, name, rows, clock, bool(left_out))
        for (home, name), rows in parts.items()
        if (home, name) not in left_out
    ]


def _table(home: str, name: str, rows: dict[str, Any], clock: words.Clock, cut: bool) -> Digest:
    labels = (words.setting_label(key, clock).replace(f" ({name})", "") for key in rows)
    title, start = words.capital(home), f"{home}.{name}."
    if name:
        title = f"{NAMED[home]}: {name}"
    notes = [f"Each key starts with {words.quoted(start)}"] if name else []
    if cut and home == "population.groups":
        notes.append(f"Only the first {MOST_GROUPS} groups are shown.")
    values = (_text(key, value, clock) for key, value in rows.items())
    table = digest(title, {"Setting": labels, "Value": values}, *notes, labels=2)
    return table._replace(keys=[key.removeprefix(start) for key in rows])


def _flat(node: Any, key: str = "", part: tuple[str, str] = ("run", "")) -> Iterator[Any]:
    """Each value with its dotted key, and the table and name of the part that it is in."""
    if isinstance(node, dict):
        for name, item in node.items():
            if not key and isinstance(item, dict | list):
                yield from _flat(item, name, (name, ""))
            elif name != "format" and (name != "name" or not part[1]):
                yield from _flat(item, f"{key}.{name}".lstrip("."), part)
    elif isinstance(node, list) and all(isinstance(item, dict) for item in node):
        kinds = [item.get("kind") for item in node]
        for place, item in enumerate(node):
            if key in NAMED:
                yield from _flat(item, f"{key}.{item['name']}", (key, item["name"]))
            elif kinds.count(item["kind"]) == 1:
                rest = {name: value for name, value in item.items() if name != "kind"}
                yield from _flat(rest, f"{key.removesuffix('.actions')}.{item['kind']}", part)
            else:
                yield from _flat(item, f"{key}.{place}", part)
    else:
        yield key, node, part


def _text(key: str, value: Any, clock: words.Clock) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return words.value(label(value))
    if clock.calendar and words.described(key).dated:
        return clock.name(value)
    if isinstance(value, float) and math.isfinite(value):
        return words.number(value, 7)  # a fitted one has 17 digits
    return str(value) if key == "seed" else words.value(value)


def spread(given: Any) -> str:
    """A mean and SD, or a range."""
    if isinstance(given, MeanAndSD):
        return f"{words.value(given.mean)} (SD {words.value(given.sd)})"
    return f"{words.value(given.low)} to {words.value(given.high)}{' (log)' if given.log else ''}"
