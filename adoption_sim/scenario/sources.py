"""The files that a scenario names. They are read once, and the scenario then holds their data."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from adoption_sim.inputs.physicians import Panel, read_physicians
from adoption_sim.inputs.ties import EdgeList, from_graph, read_ties
from adoption_sim.scenario.fields import Mistake, as_table
from adoption_sim.scenario.sweep import flat


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ValueError(f"cannot be read: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise ValueError("is not UTF-8 text. Save it again with the encoding UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise ValueError(
            f"is not valid TOML: {error}. Write numbers as 0.7, without % or commas; put text in "
            'straight quotes ("mean"); use / in paths; and give each key once.'
        ) from None


def with_files_read(settings: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Replace paths, DataFrames and graphs by what they hold, and let them set the size."""
    settings = dict(settings)
    binary = as_table(settings.get("treatment")).get("outcome") != "continuous"
    population, network = as_table(settings.get("population")), as_table(settings.get("network"))
    if (graph := network.pop("graph", None)) is not None:
        if not hasattr(graph, "is_directed") or network.get("file") is not None:
            raise Mistake("network.graph", "must be a networkx graph, given in place of file.")
        network = {"directed": graph.is_directed(), **network, "file": from_graph(graph)}
    if population.get("file") is not None:
        population["file"] = _panel(population["file"], folder, binary)
        settings["population"] = population
    panel = population.get("file")
    if network.get("file") is not None:
        settings["network"] = {
            "kind": "file",
            **network,
            "file": _ties(network["file"], folder, panel),
        }
    if isinstance(settings.get("sweep"), Mapping):
        sweep = settings["sweep"] = dict(flat(settings["sweep"]))
        if isinstance(files := sweep.get("population.file"), list | tuple):
            sweep["population.file"] = [_panel(file, folder, binary) for file in files]
        if isinstance(files := sweep.get("network.file"), list | tuple):
            sweep["network.file"] = [_ties(file, folder, panel) for file in files]
    return settings


def _source(key: str, given: Any, folder: Path) -> Any:
    if isinstance(given, str | Path):
        return folder / Path(given).expanduser()
    if hasattr(given, "columns"):
        return given
    raise Mistake(key, f"must be a file's path in quotes, not {given!r}.")


def _panel(given: Any, folder: Path, binary: bool) -> Panel:
    if isinstance(given, Panel):
        return given
    return read_physicians(_source("population.file", given, folder), binary)


def _ties(given: Any, folder: Path, panel: Panel | None) -> EdgeList:
    if isinstance(given, EdgeList):
        return given
    return read_ties(_source("network.file", given, folder), panel.ids if panel else None)
