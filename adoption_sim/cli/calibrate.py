"""`adoption-sim calibrate`."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from adoption_sim.cli.studies import studying
from adoption_sim.cli.terminal import (
    Changes,
    Overwrite,
    Scheduler,
    Workers,
    load_scenario,
    read_change,
    say,
    say_saved,
    show_brief,
)
from adoption_sim.errors import InputError


def calibrate(
    observed: Annotated[Path, typer.Option(metavar="CSV", help="The observed curve.")],
    file: Annotated[
        Path | None, typer.Argument(help="A scenario. Without [ranges], defaults are fitted.")
    ] = None,
    horizon: Annotated[
        int, typer.Option(metavar="N", help="Forecast N periods past the last row.")
    ] = 0,
    holdout: Annotated[
        int, typer.Option(metavar="K", help="Keep the last K rows out of the fit, and score them.")
    ] = 0,
    by: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Fit each value of this column, such as a region."),
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(
            "--column", metavar="NAME=THEIRS", help="Name a column, as in numerator=items."
        ),
    ] = None,
    measure: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="What the curve is: treated_share, adopted, using or tried."
        ),
    ] = None,
    dates: Annotated[
        str | None,
        typer.Option(metavar="day-first|month-first", help="How to read a date like 01/02/2024."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The folder for results.  [default: after FILE or CSV]"),
    ] = None,
    changes: Changes = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Fit the physicians to an observed curve, and forecast it."""
    # The matrices are small, and BLAS's threads would spin on the cores that the simulator needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from adoption_sim.scenario import Scenario

    if file:
        scenario = load_scenario(file, changes)
    else:
        scenario = Scenario().with_settings(dict(map(read_change, changes or ())))
    out = out or Path(f"{(file or observed).stem}-fit")
    names = _names(columns or [])

    from adoption_sim.findings.calibration import brief_of
    from adoption_sim.studies.calibrate import calibrate
    from adoption_sim.studies.calibrate.calibration import BEST, FITTED

    with studying("Runs") as progress:
        found = calibrate(
            scenario, observed, holdout=holdout, horizon=horizon, by=by, columns=names,
            measure=measure, dates=dates, workers=workers, client=scheduler, progress=progress,
            out=out, overwrite=overwrite,
        )  # fmt: skip
    show_brief(brief_of(found))
    fitted, best = (shlex.quote(str(out / name)) for name in (FITTED, BEST))
    say_saved(out)
    say(f"Compare policies, with the fit's uncertainty: adoption-sim run {fitted}")
    say(f"Run the best fit alone: adoption-sim run {best}")


def _names(columns: list[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in columns:
        ours, _, theirs = (part.strip() for part in text.partition("="))
        if not ours or not theirs:
            raise InputError(f"--column {text}: needs two names, as in --column numerator=items.")
        if found.setdefault(ours, theirs) != theirs:
            raise InputError(f"--column {text}: {ours} is already {found[ours]}. Keep one.")
    return found
