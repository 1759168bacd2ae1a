"""Regenerate results/, or only the experiments named, and its README."""

import argparse
import inspect
from importlib import import_module
from pathlib import Path

import matplotlib

ORDER = (
    *("lecture", "prior_strength", "heterogeneity", "strength_and_heterogeneity", "rules"),
    *("higgins_trials", "synthetic_panel", "recall", "regression_to_baseline", "de_adoption"),
    *("policies", "network_shape", "zollman", "trial_value", "tetracycline", "forecasts"),
    *("inhalers", "anticoagulants"),
)
NEED_DATA = ("tetracycline", "forecasts", "anticoagulants", "inhalers")
INTRODUCTION = """# Results

`python -m experiments [NAME ...]` regenerates this folder and this page from the scripts in
[experiments/](../experiments). Each figure is also there as an SVG, beside a table of its numbers.
Four need data that is not included: add `--tetracycline`, `--forecasts`, `--anticoagulants` or
`--inhalers`, and its folder.
"""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m experiments", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(ORDER)}")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "results")
    for name in NEED_DATA:
        parser.add_argument(f"--{name}", type=Path, metavar="FOLDER", help="that experiment's data")
    options = parser.parse_args()
    if unknown := set(options.names) - set(ORDER):
        parser.error(f"no experiment is called {min(unknown)}. Choose from: {', '.join(ORDER)}")
    matplotlib.use("Agg")
    for name in options.names or ORDER:
        data = [getattr(options, name)] if name in NEED_DATA else []
        if None in data:
            print(f"{name}: left as it is, since --{name} FOLDER was not given")
            continue
        print(name)
        (options.out / name).mkdir(parents=True, exist_ok=True)
        import_module(f"experiments.{name}").main(options.out / name, *data)
        import_module("matplotlib.pyplot").close("all")
    sections = [section(name, options.out) for name in ORDER if (options.out / name).exists()]
    (options.out / "README.md").write_text("\n".join([INTRODUCTION, *sections]), encoding="utf-8")


def section(name: str, out: Path) -> str:
    title, _, text = (inspect.getdoc(import_module(f"experiments.{name}")) or "").partition("\n")
    figures = [f"![{png.stem}]({name}/{png.name})\n" for png in sorted((out / name).glob("*.png"))]
    heading = f"## {title.rstrip('.')}\n\nFolder: [{name}/]({name})\n"
    return "\n".join([heading, f"{text.strip()}\n", *figures])


if __name__ == "__main__":
    main()
