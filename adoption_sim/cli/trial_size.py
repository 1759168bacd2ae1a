"""`adoption-sim trial-size`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from adoption_sim.cli.terminal import Changes, Overwrite, load_scenario, say_saved, show_brief
from adoption_sim.errors import InputError, suggest

if TYPE_CHECKING:
    from adoption_sim.scenario import Scenario


def _for_a_table(text: str) -> Any:
    return typer.Option(help=f"With a table: {text}")


def trial_size(
    file: Annotated[Path, typer.Argument(help="A scenario (.toml), or a table of priors.")],
    estimate: Annotated[
        float | None, typer.Option(help="The stated result.  [default: the true effect]")
    ] = None,
    share: Annotated[float, typer.Option(help="The share of clinicians to convince.")] = 0.8,
    chance: Annotated[float, typer.Option(help="How sure to be, if the result is unknown.")] = 0.8,
    demand: Annotated[
        str, typer.Option(metavar="own|median", help="Each one's threshold, or the panel's median.")
    ] = "own",
    one_arm: Annotated[
        bool, typer.Option("--one-arm", help="No control arm, as always with binary outcomes.")
    ] = False,
    largest: Annotated[
        int | None, typer.Option(help="The largest trial to try.  [default: as needed]")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Write every size, and a page beside it.")
    ] = None,
    overwrite: Overwrite = False,
    changes: Changes = None,
    outcome: Annotated[str | None, _for_a_table("binary or continuous.")] = None,
    outcome_sd: Annotated[float | None, _for_a_table("the SD of continuous outcomes.")] = None,
    effect: Annotated[float | None, _for_a_table("the true effect.  [default: --estimate]")] = None,
    effect_sd: Annotated[float | None, _for_a_table("the SD of doubt about it.")] = None,
    threshold: Annotated[float | None, _for_a_table("for rows that have none.")] = None,
    confidence: Annotated[
        float | None, _for_a_table("for rows that have none.  [default: 0.8]")
    ] = None,
) -> None:
    """How large a trial convinces how many clinicians."""
    if file.suffix.lower() == ".toml":
        if {outcome, outcome_sd, effect, effect_sd, threshold, confidence} != {None}:
            raise InputError(
                f"{file}: a scenario states its own outcome, effect, threshold and confidence. "
                "Change them with --set, as in --set decision.confidence=0.9."
            )
        scenario = load_scenario(file, changes)
    elif changes:
        raise InputError(f"{file}: --set is for a scenario file. See --help for a table's options.")
    else:
        truth = estimate if effect is None else effect
        if truth is None:
            raise InputError(f"{file}: give the trial's result, --estimate, or the true --effect.")
        doubt = truth if effect_sd is None else {"mean": truth, "sd": effect_sd}
        treatment = {"outcome": outcome, "outcome_sd": outcome_sd, "effect": doubt}
        scenario = _around(file, treatment, {"threshold": threshold, "confidence": confidence})

    from adoption_sim.scenario.saving import sources
    from adoption_sim.studies.outputs import check_out
    from adoption_sim.studies.trial_size import trial_size
    from adoption_sim.studies.trial_size.answer import brief_of

    if out:  # before a search that may be long
        check_out(out, sources(scenario), overwrite)
    sizes = trial_size(
        scenario, estimate=estimate, share=share, chance=chance, demand=demand,
        two_arm=False if one_arm else None, largest=largest,
    )  # fmt: skip
    show_brief(brief_of(sizes, sizes.notes), 1 if out else 2)
    if out:
        sizes.save(out, overwrite=overwrite)
        say_saved(out, out.with_suffix(".html"))


def _around(file: Path, treatment: dict[str, Any], decision: dict[str, Any]) -> "Scenario":
    """A scenario for a bare table, in which no prior or threshold is left to a default."""
    from adoption_sim.inputs.physicians import read_physicians
    from adoption_sim.scenario import Scenario
    from adoption_sim.studies.elicit import OUTCOMES

    if (outcome := treatment["outcome"]) not in OUTCOMES:
        raise InputError(f"{file}: a table needs --outcome. {suggest(outcome or '', OUTCOMES)}")
    panel = replace(read_physicians(file, binary=outcome == "binary"), path=file)
    if not (panel.gives("prior_mean") and panel.gives("prior_strength", "prior_sd")):
        raise InputError(
            f"{file}: every row needs prior_mean, and prior_strength or prior_sd. "
            "`adoption-sim elicit` makes these from quantiles."
        )
    if decision["threshold"] is None and not panel.gives("threshold"):
        raise InputError(f"{file}: not every row has a threshold. Give --threshold for the rest.")
    if not panel.binary and treatment["outcome_sd"] is None:
        raise InputError(f"{file}: continuous outcomes need their SD. Give --outcome-sd.")
    # Everyone has a threshold, so standard care's value is never used.
    return Scenario(
        treatment=treatment | {"standard": 0.5},
        population={"file": panel},
        decision=decision,
    )
