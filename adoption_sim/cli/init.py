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
    from adoption_sim.files import check_replaceable, holds, write_bytes

    examples = {path.stem: path for path in sorted(EXAMPLES.glob("*.toml"))}
    if example not in examples:
        raise InputError(f"There is no example called {example!r}. {suggest(example, examples)}")
    files = {
        out / path.name: path.read_bytes()
        for path in (examples[example], *sorted(EXAMPLES.glob(f"{example}-*.csv")))
    }
    check_replaceable([path for path in files if not holds(path, files[path])], [], overwrite)
    for path, data in files.items():
        write_bytes(data, path)
    say(f"Wrote {', '.join(map(str, files))}. Its first lines say how to run it.")
    say("\nThe examples, for adoption-sim init EXAMPLE:")
    for name, path in examples.items():
        say(f"  {name:18}{path.read_text(encoding='utf-8').splitlines()[0].lstrip('# ')}")
