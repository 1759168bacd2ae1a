"""A scenario written out in full, defaults included, so that it means the same in any release."""

import hashlib
import html
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from adoption_sim.scenario.base import BaseScenario
from adoption_sim.scenario.keys import put
from adoption_sim.scenario.sweep import VARYING, label
from adoption_sim.settings.actions import Dosed
from adoption_sim.settings.section import Section
from adoption_sim.settings.sections import EDGE_LIST_SETTINGS, IN_PLACE_OF
from adoption_sim.settings.tables import EdgeList, Panel

INPUTS = "inputs"  # the folder, beside a saved scenario, for copies of the files that it names


def resolved(
    scenario: BaseScenario, folder: str = INPUTS
) -> tuple[dict[str, Any], dict[str, Panel | EdgeList]]:
    """Every setting as plain data, and the tables to write beside it, by relative path."""
    tables: dict[str, Panel | EdgeList] = {}

    def plain(value: Any) -> Any:
        if isinstance(value, Section):
            solved = {value.dose: None} if isinstance(value, Dosed) and value.uplift else {}
            value = (
                {key: getattr(value, key) for key in type(value).model_fields}
                | value.stated()
                | solved
            )
        if isinstance(value, Mapping):
            items = {key: plain(item) for key, item in value.items() if item is not None}
            return {key: item for key, item in items.items() if item not in ({}, [])}
        if isinstance(value, list | tuple):
            return [plain(item) for item in value]
        if isinstance(value, Panel | EdgeList):
            stem = re.sub(r"[^\w-]+", "_", Path(value.name).stem) or "table"
            while not _same(tables.setdefault(f"{folder}/{stem}.csv", value), value):
                stem += "_"
            return f"{folder}/{stem}.csv"
        return value.item() if isinstance(value, np.generic) else value

    settings = plain(scenario)
    for section, keys in _defaults_that_do_not_apply(scenario).items():
        for key in keys - getattr(scenario, section).model_fields_set:
            settings[section].pop(key, None)
    return settings, tables


def _same(first: Panel | EdgeList, second: Panel | EdgeList) -> bool:
    return first is second or bool(first.frame().equals(second.frame()))


def _defaults_that_do_not_apply(scenario: BaseScenario) -> dict[str, set[str]]:
    population, network = scenario.population, scenario.network
    idle: dict[str, set[str]] = {"population": set(), "network": set()}
    idle["treatment"] = {"name", "launch", "delay"}  # which most scenarios have no use for
    for key, others in IN_PLACE_OF.items():
        if getattr(population, key) is not None:
            idle["population"] |= others
    if population.file or network.file or {"population.file", "network.file"} & set(scenario.sweep):
        idle["population"].add("size")
    if not scenario.treatment.binary:
        idle["population"] |= {"prior_mean", "heterogeneity"}
        idle["treatment"] |= {"effect", "standard"}
    if scenario.economics and (
        scenario.calendar or any(k.startswith("calendar") for k in scenario.sweep)
    ):
        idle["economics"] = {"periods_per_year"}
    if network.kind == "none":
        idle["network"] |= set(network.__dict__) - {"kind"}
    elif network.kind != "file":
        idle["network"] |= EDGE_LIST_SETTINGS
    return idle


def as_toml(scenario: BaseScenario, folder: str = INPUTS) -> str:
    return _toml(resolved(scenario, folder)[0])


def _toml(settings: dict[str, Any]) -> str:
    """The sweep's order is that of the rows, and tomli_w would put a list of tables last."""
    text = tomli_w.dumps({key: value for key, value in settings.items() if key != "sweep"})
    if "sweep" in settings:
        text += "\n[sweep]\n" + "".join(f"{_entry(*item)}\n" for item in settings["sweep"].items())
    return text


def _entry(key: str, value: Any) -> str:
    return tomli_w.dumps({key: 0}).removesuffix("0\n") + _inline(value)


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(_entry(*item) for item in value.items())} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").removesuffix("\n")


def listing(scenario: BaseScenario) -> list[tuple[str, str]]:
    """Each setting's dotted key and value, for people to read."""
    rows: list[tuple[str, str]] = []
    settings = resolved(scenario)[0]
    for table in VARYING:  # a value that is overridden in every run is not shown
        for key in sorted(getattr(scenario, table), key=len):
            settings = put(settings, key, f"see {table}")

    def add(key: str, value: Any) -> None:
        if key in scenario.sweep:
            return
        if isinstance(value, dict) and not value.keys() & {"mean", "low", "alpha", "at"}:
            for inner, item in value.items():
                if inner not in ("name", "format"):
                    add(f"{key}.{inner}".lstrip("."), item)
        elif (
            key.split(".")[0] != "sweep" and isinstance(value, list) and isinstance(value[0], dict)
        ):
            for place, item in enumerate(value):
                add(f"{key}.{item.get('name', place)}", item)
        else:
            rows.append((key, str(label(value))))

    add("", settings)
    return rows


def as_html(scenario: BaseScenario, runs: int) -> str:
    cell = '<td style="text-align: left">{}</td>'.format
    rows = ("".join(cell(html.escape(text)) for text in row) for row in listing(scenario))
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    caption = f"Scenario of {runs:,} runs"
    return (
        f'<table class="tex2jax_ignore mathjax_ignore"><caption>{caption}</caption>{body}</table>'
    )


def fingerprint(scenario: BaseScenario) -> str:
    settings, tables = resolved(scenario)
    digest = hashlib.sha256(_toml(settings).encode())
    for table in tables.values():
        import pandas as pd

        frame = table.frame()
        digest.update(" ".join(frame.columns).encode())
        digest.update(pd.util.hash_pandas_object(frame).to_numpy().tobytes())
    return digest.hexdigest()
