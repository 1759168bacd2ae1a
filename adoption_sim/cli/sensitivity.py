"""`adoption-sim sensitivity`."""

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


def sensitivity(
    file: RangedFile,
    out: Out = None,
    measure: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A column of summary.csv, such as t50; or a policy's net_benefit, "
            "extra_successes or cost. Repeat it for several.  [default: adopted_end]",
        ),
    ] = None,
    policy: Annotated[
        str | None, typer.Option(metavar="NAME", help="The policy to measure under.")
    ] = None,
    samples: Annotated[
        int, typer.Option(metavar="N", help="Run N × (settings + 2) combinations.")
    ] = 512,
    changes: Changes = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    overwrite: Overwrite = False,
) -> None:
    """Which of the settings in [ranges] matter, by Sobol indices."""
    scenario, measures = load_scenario(file, changes), measure or ["adopted_end"]
    out = out or Path(f"{file.stem}-indices")

    from adoption_sim.findings.sensitivity import brief_of
    from adoption_sim.studies.sensitivity import sensitivity

    with studying("Runs") as progress:
        found = sensitivity(
            scenario, measures, policy=policy, samples=samples, workers=workers, client=scheduler,
            progress=progress, out=out, overwrite=overwrite,
        )  # fmt: skip
    show_brief(brief_of(found), len(measures))
    say_saved(out)
