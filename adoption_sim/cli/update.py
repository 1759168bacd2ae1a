"""`adoption-sim update`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from adoption_sim.cli.terminal import Overwrite, say, show_table
from adoption_sim.errors import InputError


def update(
    alpha: Annotated[float, typer.Option(help="The prior's α: its successes.")],
    beta: Annotated[float, typer.Option(help="The prior's β: its failures.")],
    successes: Annotated[int, typer.Option(help="Successes seen.")],
    patients: Annotated[int, typer.Option(help="Patients seen.")],
    threshold: Annotated[float | None, typer.Option(help="Also show P(effect > this).")] = None,
    figure: Annotated[
        Path | None,
        typer.Option(metavar="NAME", help="Draw both beliefs to NAME.png and NAME.svg."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """One Beta belief, before and after some patients' outcomes."""
    from adoption_sim.belief import Belief
    from adoption_sim.settings.mistakes import Mistake, within
    from adoption_sim.settings.values import SHARE, STRENGTH, Bounds

    try:
        within("--alpha", STRENGTH, alpha)
        within("--beta", STRENGTH, beta)
        within("--patients", Bounds(0, STRENGTH.high), patients)
        within("--successes", Bounds(0), successes)
        within("--threshold", SHARE, threshold or 0)
    except Mistake as mistake:
        raise InputError(str(mistake)) from None
    if successes > patients:
        raise InputError(f"--successes: cannot be more than --patients ({patients}).")

    shapes = {"prior": (alpha, beta), "posterior": (alpha + successes, beta + patients - successes)}
    beliefs = {name: Belief.from_beta(*pair) for name, pair in shapes.items()}
    rows = [
        [name, "Beta({:.10g}, {:.10g})".format(*shapes[name]), f"{belief.mean:.6g}"]
        + ["{:.4g} to {:.4g}".format(*belief.interval())]
        + ([] if threshold is None else [f"{belief.exceedance(threshold):#.6g}"])
        for name, belief in beliefs.items()
    ]
    asked = [] if threshold is None else [f"P(effect > {threshold:g})"]
    show_table(["", "belief", "mean", "95% interval", *asked], rows)
    if figure:
        from adoption_sim.files import check_replaceable
        from adoption_sim.plots.beliefs import plot_update
        from adoption_sim.plots.style import save_figure, stacked

        stem = figure.with_suffix("") if figure.suffix in (".png", ".svg") else figure
        check_replaceable([Path(f"{stem}.png"), Path(f"{stem}.svg")], [], overwrite)
        plot = partial(plot_update, beliefs["prior"], beliefs["posterior"], threshold)
        save_figure(stacked((7.5, 4.2), plot), stem)
        say(f"Drew {stem}.png and {stem}.svg")
