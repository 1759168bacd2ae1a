"""Checks that span the scenario's tables, made on every cell before any runs."""

from itertools import product

from adoption_sim.errors import suggest
from adoption_sim.scenario.base import NO_POLICY, STANDARD_CARE, BaseScenario
from adoption_sim.scenario.groups import Stratum
from adoption_sim.scenario.treatments import Alternative
from adoption_sim.settings import limits
from adoption_sim.settings.actions import HARM_RATE, Action, Change, Registry
from adoption_sim.settings.fields import check_as_binary, check_share_spread
from adoption_sim.settings.mistakes import Mistake, within
from adoption_sim.settings.sections import EVEN_DEGREE, Rival
from adoption_sim.settings.spreads import mean_of
from adoption_sim.settings.values import SHARE

SPREADS_OF_A_PRIOR = ("heterogeneity", "prior_sd")
NEEDED = "has no default with a continuous outcome. Give it on the outcome's scale."
NO_ECONOMICS = "a price needs an [economics] table. Add one."


def check(cell: BaseScenario) -> None:
    _check_treatments(cell)
    (_check_binary if cell.treatment.binary else _check_continuous)(cell)
    if cell.population.file and cell.population.file.binary != cell.treatment.binary:
        raise Mistake("treatment.outcome", "the population file was read for the other outcome.")
    if cell.decision.rule == "exceedance":
        within("decision.inertia", SHARE, cell.decision.inertia)
    if len(cell.strata) > limits.GROUPS:
        raise Mistake("population.groups", f"there can be at most {limits.GROUPS:,} groups.")
    _check_network(cell)
    _check_policies(cell)
    if cell.population.size > limits.HELD_PHYSICIANS and not cell.separable:
        raise Mistake(
            "population.size",
            f"the limit is {limits.HELD_PHYSICIANS:,} with a network, a registry, feedback with no "
            "benchmark, or a reach or compliance below 1. Use fewer physicians.",
        )


def _check_treatments(cell: BaseScenario) -> None:
    if len(cell.rivals) >= limits.TREATMENTS:
        raise Mistake(
            "rivals",
            f"with the first there are {len(cell.rivals) + 1:,} treatments, past the limit of "
            f"{limits.TREATMENTS}. List the smaller ones together as one.",
        )
    names, waits = {STANDARD_CARE}, 0
    for each in cell.treatments:
        if (name := each.name.strip().casefold()) in names:
            raise Mistake(f"{each.key}.name", f"{each.name!r} is taken. Give it another name.")
        names.add(name)
        waits += sum(min(part.delay, cell.periods) for part in (each, each.harm) if part)
    for rival in cell.rivals:
        spreads_a_file = rival.heterogeneity is not None and rival.prior_mean is None
        if spreads_a_file and cell.given_by_file("prior_mean"):
            mend = "Give the rival a prior_mean too, or remove this."
            raise Mistake(f"rivals.{rival.name}.heterogeneity", f"the file sets the means. {mend}")
        if rival.treatment_cost is not None and not cell.economics:
            raise Mistake(f"rivals.{rival.name}.treatment_cost", NO_ECONOMICS)
    if not cell.separable and waits * cell.population.size > limits.DELAYED_OUTCOMES:
        raise Mistake(
            "treatment.delay",
            f"physicians × the sum of all delays is past the limit of {limits.DELAYED_OUTCOMES:,}.",
        )


def _check_binary(cell: BaseScenario) -> None:
    if cell.treatment.outcome_sd is not None:
        raise Mistake(
            "treatment.outcome_sd", 'is for outcome = "continuous". Set that, or remove it.'
        )
    for home in ("treatment", "population", "decision", "network"):
        within(home, check_as_binary, getattr(cell, home))
    for group in cell.population.groups:
        within(f"population.groups.{group.name}", check_as_binary, group)
    for rival in cell.rivals:
        within(f"rivals.{rival.name}", check_as_binary, rival)
    for each in cell.treatments:
        for stratum, name in product(_not_from_file(cell, each), SPREADS_OF_A_PRIOR):
            if (sd := stratum.settings[name]) is not None:
                key = f"{each.key}.{name}"
                if each is cell.treatments[0]:
                    key = stratum.homes.get(name, f"population.{name}")
                within(key, check_share_spread, stratum.settings["prior_mean"], mean_of(sd))


def _check_continuous(cell: BaseScenario) -> None:
    for key in ("outcome_sd", "effect", "standard"):
        if key not in cell.treatment.model_fields_set:
            raise Mistake(f"treatment.{key}", NEEDED)
    for section in (cell.population, *cell.population.groups, *cell.rivals):
        if section.prior:
            home = f"rivals.{section.name}" if isinstance(section, Rival) else "population"
            raise Mistake(f"{home}.prior", "is a Beta. Give prior_mean and prior_sd instead.")
    for each in cell.treatments:
        home = each.key if each.stream else "population"
        for stratum, key in product(_not_from_file(cell, each), ("prior_mean", "heterogeneity")):
            if key not in stratum.homes:
                raise Mistake(f"{home}.{key}", NEEDED)


def _not_from_file(cell: BaseScenario, treatment: Alternative) -> tuple[Stratum, ...]:
    """The strata whose prior means for this treatment are drawn."""
    from_file = cell.given_by_file("prior_mean") and "prior_mean" not in treatment.not_from_file
    return () if from_file else treatment.strata


def _check_network(cell: BaseScenario) -> None:
    network, size, panel = cell.network, cell.population.size, cell.population.file
    if network.kind in ("practices", *EVEN_DEGREE) and network.degree >= size:
        raise Mistake("network.degree", f"must be below population.size ({size:,}).")
    if network.kind in EVEN_DEGREE and size * network.degree > limits.TIES:
        raise Mistake(
            "network.degree",
            f"physicians × degree is past the limit of {limits.TIES:,}. Lower either, "
            "or use practices or a complete network, which have no such limit.",
        )
    if network.by_group and not cell.group_names:
        raise Mistake("network.by_group", "there are no groups. Add some, or remove it.")
    if network.file is None:
        return
    if panel and size != len(panel.ids):
        raise Mistake(
            "population.size",
            f"an edge list ties the file's own {len(panel.ids):,} physicians, so they cannot be "
            "resampled. Remove size.",
        )
    if panel and (strangers := set(network.file.ids).difference(panel.ids)):
        raise Mistake("network.file", f"{min(strangers)!r} is not an id in {panel.name}.")
    if size < len(network.file.ids):
        raise Mistake(
            "population.size", f"the edge list names {len(network.file.ids):,}. Remove size."
        )


def _check_policies(cell: BaseScenario) -> None:
    names: set[str] = set()
    for place, event in enumerate(cell.events):
        within(f"events.{place}", _check_action, event, cell)
        if getattr(event, "uplift", None):
            raise Mistake(f"events.{place}.uplift", "is for policies. Give an event its dose.")
    if cell.economics and isinstance(start := cell.economics.start, int) and start > cell.periods:
        mend = f"Raise periods to {start} or more."
        raise Mistake("economics.start", f"is after the last period ({cell.periods}). {mend}")
    for policy in cell.policies:
        if policy.name in names or policy.name.strip().lower() == NO_POLICY:
            raise Mistake(f"policies.{policy.name}", "this name is taken. Give the policy another.")
        names.add(policy.name)
        for place, action in enumerate(policy.actions):
            within(f"policies.{policy.name}.actions.{place}", _check_action, action, cell)
            within(f"policies.{policy.name}.actions.{place}", _check_start, action, cell)


def _check_start(action: Action, cell: BaseScenario) -> None:
    """Dates that wait for a calendar are compared once they have one."""
    start = cell.economics.start if cell.economics else 0
    if type(start) is type(action.at) and action.at < start:
        stated = cell.economics.stated()["start"]  # type: ignore[union-attr]
        raise Mistake(
            "at",
            f"is before the decision (economics.start = {stated}), and a policy cannot act before "
            "it is chosen. Make it later, or list it under [[events]] if it has happened.",
        )


def _check_action(action: Action, cell: BaseScenario) -> None:
    aim = cell.treatments[within("treatment", cell.treatment_number, action.treatment)]
    if action.of_harm and not aim.harm:
        raise Mistake("outcome", f"{aim.name!r} has no harm. Add one, as {aim.key}.harm.")
    if binary := cell.treatment.binary or action.of_harm:
        check_as_binary(action)
    action.check(binary)
    start, end = action.stated().get("at", 0), action.until
    if type(end) is type(action.at) and end < action.at:  # type: ignore[operator]
        raise Mistake("until", f"is before at ({start}). Make it {start} or later.")
    if isinstance(action.at, int) and action.at > cell.periods:
        raise Mistake(
            "at",
            f"is after the last period ({cell.periods}). Raise periods to {action.at}.",
        )
    if action.group is not None and action.group not in cell.group_names:
        mend = suggest(action.group, cell.group_names)
        raise Mistake("group", f"no group is called {action.group!r}. {mend}")
    for name, key, _ in action.changes() if isinstance(action, Change) else ():
        changed = cell.treatments[within("set", cell.treatment_number, name)]
        if key == "economics.treatment_cost" and not cell.economics:
            raise Mistake("set", f"{key} needs an [economics] table. Add one.")
        if key == HARM_RATE and not changed.harm:
            raise Mistake("set", f"{changed.name!r} has no harm. Add one, as {changed.key}.harm.")
    if action.target == "most_connected" and cell.network.kind == "none":
        raise Mistake("target", "most_connected needs a network. Set network.kind.")
    waits = min(action.delay, cell.periods) if isinstance(action, Registry) else 0
    if waits * cell.population.size > limits.DELAYED_OUTCOMES:
        raise Mistake(
            "delay", f"physicians × delay is past the limit of {limits.DELAYED_OUTCOMES:,}."
        )
