"""Imports run one way, counting those inside functions and under TYPE_CHECKING."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import adoption_sim

ROOT = Path(adoption_sim.__file__).parent
# Each may import only from those before it.
LAYERS = [
    *("version", "lazy", "errors", "files", "kernel", "settings", "inputs", "scenario", "belief"),
    *("engine", "results", "batch_run", "agents", "reporters", "model", "run", "findings"),
    *("plots", "report", "simulation", "studies", "app", "cli", "__init__", "__main__"),
]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
}


def imported_by(path):
    with_stub = "".join(p.read_text(encoding="utf-8") for p in path.parent.glob(f"{path.name}*"))
    for node in ast.walk(ast.parse(with_stub)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{path} has a relative import"
            home = node.module.split(".") if isinstance(node, ast.ImportFrom) else []
            for alias in node.names:
                package, *parts = home + alias.name.split(".")
                if package == "adoption_sim":
                    name = ".".join(parts)
                    yield name if name in MODULES else ".".join(parts[:-1]) or "__init__"


IMPORTS = {name: set(imported_by(path)) for name, path in MODULES.items()}


def layer(module):
    return LAYERS.index(module.split(".")[0])


def test_no_module_imports_from_a_layer_above_its_own():
    upwards = {(a, b) for a, others in IMPORTS.items() for b in others if layer(b) > layer(a)}
    assert upwards == set()


def test_no_modules_import_one_another_in_a_circle():
    assert set(TopologicalSorter(IMPORTS).static_order()) == set(MODULES)
