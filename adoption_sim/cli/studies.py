"""For the commands that take many runs, and write a folder."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from adoption_sim.cli.terminal import progress_bar

RangedFile = Annotated[Path, typer.Argument(help="A scenario with [ranges].")]
Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The folder for results.  [default: named after FILE]"),
]


@contextmanager
def studying(label: str) -> Iterator[Callable[[float, int], None]]:
    """Yields a function to report progress."""
    try:
        with progress_bar(label) as report:
            yield report
    except KeyboardInterrupt:
        print("Stopped. Finished work is kept: the same command goes on from it.", file=sys.stderr)
        raise typer.Exit(130) from None
