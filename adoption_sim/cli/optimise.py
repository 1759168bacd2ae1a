"""`adoption-sim optimise`."""

from pathlib import Path
from typing import Annotated

import typer

from adoption_sim.cli.studies import Out, RangedFile, studying
from adoption_sim.cli.terminal import (
    Changes,
    Overwrite,
    Scheduler,
    Workers,
    load_scenario,
    say_saved,
    show_brief,
)


def optimise(
    file: RangedFile,
    policy: Annotated[
        str | None, typer.Option(metavar="NAME", help="The policy whose settings to search.")
    ] = None,
    out: Out = None,
    candidates: Annotated[
        int | None,
        typer.Option(metavar="N", help="Mixes to run.  [default: 10 + 10 × settings²]"),
    ] = None,
    search_replicates: Annotated[
        int | None,
        typer.Option(metavar="N", help="Replicates for each of them.  [default: as time allows]"),
    ] = None,
    changes: Changes = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """The settings of a policy in [ranges] that give the most net benefit within the budget."""
    scenario, out = load_scenario(file, changes), out or Path(f"{file.stem}-best")

    from adoption_sim.studies.optimise import optimise

    with studying("Runs") as progress:
        found = optimise(
            scenario, policy, candidates=candidates, search_replicates=search_replicates,
            workers=workers, client=scheduler, progress=progress, out=out, overwrite=overwrite,
        )  # fmt: skip
    show_brief(found.brief)
    say_saved(out)
