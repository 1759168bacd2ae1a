"""The command line. Each command imports what it needs when it runs, so `--help` is instant."""

import atexit
import gc
import io
import sys

import typer

from adoption_sim.cli.app import dashboard
from adoption_sim.cli.calibrate import calibrate
from adoption_sim.cli.elicit import elicit
from adoption_sim.cli.init import init
from adoption_sim.cli.optimise import optimise
from adoption_sim.cli.run import run
from adoption_sim.cli.sensitivity import sensitivity
from adoption_sim.cli.trial_size import trial_size
from adoption_sim.cli.update import update
from adoption_sim.errors import InputError
from adoption_sim.version import __version__

app = typer.Typer(
    help="Simulate how physicians learn about a treatment and come to adopt it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (run, init, update, elicit, trial_size, calibrate, sensitivity, optimise):
    app.command()(command)
app.command("app")(dashboard)


def _show_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, help="Show the version."
    ),
) -> None:
    pass


def main() -> None:
    """A user's mistake exits with 2, and a failure of the machine with 1: each with one message."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # for a terminal that lacks a letter
    gc.set_threshold(100_000)  # importing and compiling make many objects, and little garbage
    atexit.register(gc.freeze)  # or a last collection of garbage takes a third of a second
    try:
        app(prog_name="adoption-sim")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(
            f"Error: {place}{error.strerror or error}. Mend that and run it again.", file=sys.stderr
        )
        wrong_path = FileNotFoundError | NotADirectoryError | IsADirectoryError | PermissionError
        sys.exit(2 if isinstance(error, wrong_path) else 1)
    except MemoryError:
        sys.exit("Error: out of memory. Use fewer physicians, ties or workers, and run it again.")
