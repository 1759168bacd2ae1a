"""For the commands that study a scenario's `[ranges]`, and write a folder."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from adoption_sim.cli.terminal import progress_bar, say
from adoption_sim.errors import InputError

if TYPE_CHECKING:
    from adoption_sim.results.folder import Folder

RangedFile = Annotated[Path, typer.Argument(help="A scenario with [ranges].")]
Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The folder for results.  [default: named after FILE]"),
]


def spare_inputs(out: Path, written: Iterable[str], *inputs: Path) -> None:
    targets = {(out / name).resolve() for name in written}
    for path in inputs:
        if path.resolve() in targets:
            raise InputError(f"{path}: would be replaced by the results. Choose another --out.")


@contextmanager
def studying(
    label: str, file: Path, out: Path, study: dict[str, Any], overwrite: bool
) -> Iterator[tuple[Callable[[float, int], None], Callable[[], "Folder"]]]:
    """Yields a function to report progress, and one that gives the folder.

    The folder is claimed at the first report: after the study has checked its input, so that a
    mistake replaces nothing, but before the long wait.
    """
    from adoption_sim.results.folder import claimed

    with ExitStack() as stack:
        folder = cache(lambda: stack.enter_context(claimed(out, study, overwrite)))
        show = stack.enter_context(progress_bar(label))

        def report(done: float, total: int) -> None:
            folder()
            show(done, total)

        try:
            yield report, folder
        except KeyboardInterrupt:
            print("Stopped. The same command starts again.", file=sys.stderr)
            raise typer.Exit(130) from None
        except InputError as error:
            if str(error).startswith(("ranges", "sweep", "ensemble", "measure", "policy")):
                raise InputError(f"{file}: {error}") from None
            raise


def show_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say(f"\nNote: {note}")
