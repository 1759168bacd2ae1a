"""What the commands share: options, loading a scenario, progress and printed tables."""

import subprocess
import sys
import textwrap
import tomllib
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console

from adoption_sim.errors import InputError, ScenarioWarning

if TYPE_CHECKING:
    from adoption_sim.findings.brief import Brief
    from adoption_sim.scenario import Scenario

Changes = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, as in population.size=500."),
]
Workers = Annotated[int | None, typer.Option(help="Threads to use.  [default: one for each core]")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace adoption-sim's own earlier files.")
]


def console(stderr: bool = False) -> Console:
    """Markup is off, so that a user's `[red]` or `:smile:` is printed as typed."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def say(text: str = "") -> None:
    console().print(text, soft_wrap=not console().is_terminal)


def say_saved(out: Path, page: Path | None = None) -> None:
    say(f"\nResults are in {out}. Start with {page or out / 'report.html'}")


def show_brief(brief: "Brief", tables: int = 1) -> None:
    """The short form. Its tables come first, so that the answer is what is left on the screen."""
    say(brief.about)
    for digest in brief.tables[:tables]:
        # One long name must not push every number off the screen.
        cells = [[textwrap.fill(text, 32) for text in row] for row in digest.rows]
        headings = [textwrap.fill(text, 10, break_long_words=False) for text in digest.headings]
        say(f"\n{digest.title}\n")
        show_table(headings, cells, digest.labels)
        if digest.note:
            say(digest.note)
    for finding in brief.findings:
        if finding in brief.answer or finding.topic in ("Note", "Reversal", "Learning"):
            say(f"\n{finding.topic}: {finding.text}")


def show_table(headings: Sequence[str], rows: Iterable[Sequence[str]], labels: int = 0) -> None:
    """Numbers are never cut short: a table too wide for the terminal runs past its edge."""
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for place, heading in enumerate(headings):
        table.add_column(heading, justify="left" if place < labels else "right", no_wrap=True)
    for row in rows:
        table.add_row(*row)
    wide = console()
    wide.width = 10_000
    wide.print(table)


def load_scenario(file: Path, changes: Iterable[str] | None) -> "Scenario":
    from adoption_sim.scenario import Scenario

    return Scenario.load(file, dict(map(read_change, changes or ())))


def read_change(text: str) -> tuple[str, Any]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not key:
        raise InputError(f"--set {text}: needs a key and a value, as in --set population.size=500.")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        pass
    try:
        return key, float(value)  # such as .5
    except ValueError:
        return key, value  # a bare word, such as mean


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float, int], None]]:
    """Yields a function of (done, total). If Numba has to compile first, says so and helps."""
    from numba.core import event
    from rich import progress

    class Announcer(event.Listener):
        said = False

        def on_start(self, _: Any) -> None:
            if not self.said:
                self.said = True
                bar.console.print(
                    "Compiling the simulator. Each part does so on first use, and takes seconds."
                )
                command = [sys.executable, "-P", "-m", "adoption_sim.kernel.ahead"]
                ahead = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
                stack.callback(ahead.terminate)

        def on_end(self, _: Any) -> None:
            pass

    columns = (
        progress.TextColumn(label, markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
    )
    bar = progress.Progress(*columns, console=console(stderr=True))
    task = bar.add_task(label, total=None)

    def report(done: float, total: int) -> None:
        bar.start()  # only now, so that a refusal is not preceded by an empty bar
        bar.update(task, completed=done, total=total)

    try:
        with (
            ExitStack() as stack,
            event.install_listener("numba:compile", Announcer()),
            warnings.catch_warnings(),
        ):
            # The commands print the notes themselves.
            warnings.simplefilter("ignore", ScenarioWarning)
            yield report
    finally:
        if bar.live.is_started:
            bar.stop()
