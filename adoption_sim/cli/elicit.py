"""`adoption-sim elicit`."""

from pathlib import Path
from typing import Annotated

import typer

from adoption_sim.cli.terminal import Overwrite, say_saved, show_brief


def elicit(
    file: Annotated[
        Path, typer.Argument(help="A row a clinician: id, min, q25, median, q75, max or any qNN.")
    ],
    outcome: Annotated[
        str, typer.Option(metavar="binary|continuous", help="Fit Beta or Normal priors.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="CSV", help="The population file. A page goes beside it.")
    ],
    overwrite: Overwrite = False,
) -> None:
    """Fit each clinician's prior to the quantiles that they gave."""
    from adoption_sim.studies.elicit import elicit
    from adoption_sim.studies.elicit.answer import brief_of

    panel = elicit(file, outcome)
    panel.save(out, overwrite=overwrite)
    show_brief(brief_of(panel), 2)
    say_saved(out, out.with_suffix(".html"))
