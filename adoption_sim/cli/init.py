"""`adoption-sim init`."""

from pathlib import Path
from typing import Annotated

import typer

from adoption_sim.cli.terminal import Overwrite, say
from adoption_sim.errors import InputError, suggest

EXAMPLES = Path(__file__).parents[1] / "examples"


def init(
    example: Annotated[str, typer.Argument(help="Which example to start from.")] = "sweep",
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write it in.")] = Path(),
    overwrite: Overwrite = False,
) -> None:
    """Write a commented scenario to edit, and list the examples."""
    from adoption_sim.files import write_text

    examples = {path.stem: path for path in sorted(EXAMPLES.glob("*.toml"))}
    if example not in examples:
        raise InputError(f"There is no example called {example!r}. {suggest(example, examples)}")
    files = {
        out / path.name: path.read_text(encoding="utf-8")
        for path in (examples[example], *sorted(EXAMPLES.glob(f"{example}-*.csv")))
    }
    for path, text in files.items():
        if (
            path.exists()
            and not overwrite
            and path.read_bytes().splitlines() != text.encode().splitlines()
        ):
            raise InputError(f"{path}: already exists. Rename it, or give --out or --overwrite.")
    out.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        write_text(text, path)
    say(f"Wrote {', '.join(map(str, files))}. Its first lines say how to run it.")
    say("\nThe examples, for adoption-sim init EXAMPLE:")
    for name, path in examples.items():
        say(f"  {name:12}{path.read_text(encoding='utf-8').splitlines()[0].lstrip('# ')}")
