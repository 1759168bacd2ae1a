"""Things a reader of the results should be told: settings that do less than they seem to."""

from collections.abc import Iterator
from operator import attrgetter

import numpy as np

from adoption_sim.results.information import FEWEST
from adoption_sim.results.store import Store
from adoption_sim.scenario import Scenario, Spread
from adoption_sim.settings.actions import Change, Samples
from adoption_sim.settings.sections import DECLARED, PER_GROUP
from adoption_sim.settings.spreads import mean_of

DEFAULTS = Scenario()


def cautions(scenario: Scenario) -> list[str]:
    """Those that the settings alone show, each once."""
    found: dict[str, None] = {}
    idle, moved, sizes = None, set(scenario.sweep), set()
    for cells in scenario.design.variants():
        found |= dict.fromkeys(_of_cells(cells))
        drawn = scenario.uncertainty or any(np.any(e.sd) for e in cells.drawn_effects.values())
        if cells.economics and drawn and cells.replicates < FEWEST:
            found[
                f"The value of information needs at least {FEWEST} replicates, so it is left blank."
            ] = None
        sizes.add(cells.population.size)
        here = idle_settings(cells)
        idle = here if idle is None else {key: why for key, why in idle.items() if key in here}
        moved |= {k for k in here if np.any(attrgetter(k)(cells) != attrgetter(k)(DEFAULTS))}
    notes = [
        f"{'Sweeping' if key in scenario.sweep else 'Setting'} {key} changes nothing: {why}."
        for key, why in (idle or {}).items()
        if key in moved and not (key == "population.exposure" and scenario.learns_by_trying)
    ]
    if len(sizes) > 1 and "population.size" not in scenario.sweep:
        notes.append(
            f"Cells have from {min(sizes):,} to {max(sizes):,} physicians, so their totals of "
            "successes and money are not on one footing."
        )
    return [*notes, *found]


def idle_settings(cell: Scenario) -> dict[str, str]:
    """The settings that could change nothing here, each with the reason."""
    network, decision = cell.network, cell.decision
    tries = not cell.built_in or any(
        isinstance(a, Samples) or (isinstance(a, Change) and any("trial_share" in k for k in a.set))
        for a in cell.actions
    )
    strata = (stratum for treatment in cell.treatments for stratum in treatment.strata)
    tries = tries or any(_any_has(cell, stratum.settings, "trial_share") for stratum in strata)
    tells = any(action.dates(cell.periods) for action in cell.actions)
    reasons = {
        "decision.confidence": (decision.rule == "mean", "the mean rule does not use it"),
        "decision.inertia": (not decision.reversible, "with reversible = false nobody stops"),
        "decision.give_up": (not tries, "it governs trial_share, which is 0"),
        "memory.half_life.peers": (
            network.kind == "none" or not np.any(network.weight),
            "no colleague's patient counts",
        ),
        "memory.half_life.published": (not tells, "no action publishes anything"),
        "network.rewire": (network.kind != "small_world", "only a small world is rewired"),
        "network.degree": (
            network.kind in ("complete", "wheel", "file"),
            "this network has its own",
        ),
    }
    for key in DECLARED:
        if (name := key.partition(".")[2]) in PER_GROUP and cell.given_by_file(name):
            reasons[key] = True, "the population file gives everyone their own"
    if any("prior_mean" in each.not_from_file for each in cell.treatments):
        reasons.pop("population.heterogeneity", None)  # which that rival may take
    return {key: why for key, (is_idle, why) in reasons.items() if is_idle}


def _any_has(cell: Scenario, settings: dict, name: str) -> bool:
    """Could any physician with these settings have more than 0 of this one?"""
    file = cell.population.file
    in_file = file is not None and np.any(file.settings.get(name, 0) > 0)
    return bool(in_file or (np.any(mean_of(settings[name])) and not cell.given_by_file(name)))


def flat_curves(store: Store) -> list[str]:
    """Says why, where nobody treats, adopts or changes their mind."""
    summary, starts = store.columns["summary"], store.starts["curves"]
    belief, first, last = store.columns["curves"]["belief_mean"], starts[:-1], starts[1:] - 1
    flat = (summary["patients_treated"] == 0) & (summary["adopted_end"] == 0)
    flat &= (belief[first] == belief[last]) & (last > first)
    flat &= _learnt(store) == 0
    deterred = summary["evidence_against"] > 0
    causes = {
        "nobody is convinced at the start, no patient gets the treatment and no other evidence "
        "arrives. Raise population.exposure, trial_share or patients above 0, lift any ban, or "
        "publish a trial": flat & ~deterred,
        "evidence dated 0 speaks against the treatment, nobody is convinced, and no patient "
        "gets it afterwards": flat & deterred,
    }
    return [
        "Nothing can be learnt"
        + ("" if rows.all() else f" in {rows.sum():,} of the summary's {len(rows):,} rows")
        + f", so the curve is flat: {cause}."
        for cause, rows in causes.items()
        if rows.any()
    ]


def _learnt(store: Store) -> np.ndarray:
    """For each arm with rivals or a harm, how far all its mean beliefs have moved; or else 0."""
    table, starts = store.columns["treatments"], store.starts["treatments"]
    if not table:
        return np.zeros(len(starts) - 1)
    means = [table[name] for name in ("belief_mean", "harm_belief_mean") if name in table]
    steps = np.nansum(np.abs(np.diff(means, prepend=0)), axis=0) * (table["period"] > 0)
    return np.bincount(np.arange(len(starts) - 1).repeat(np.diff(starts)), steps, len(starts) - 1)


def no_effects(scenario: Scenario, store: Store) -> Iterator[str]:
    """Swept keys and policies that changed nothing, which may be because they did not apply."""
    shape = [*map(len, scenario.sweep.values()), len(scenario.arms)]
    if max(shape) == 1:
        return
    summary = store.columns["summary"]
    beliefs = np.add.reduceat(store.columns["curves"]["belief_mean"], store.starts["curves"][:-1])
    outcomes = [summary[name] for name in ("successes", "patients_treated", "restricted_mean_time")]
    outcomes += [_learnt(store), np.nan_to_num(summary.get("harms", beliefs))]
    grid = np.reshape([*outcomes, beliefs], (-1, *shape))
    costs = store.columns["comparison"]["cost"].reshape(1, *shape)
    for axis, key in enumerate(scenario.sweep, 1):
        same = not any(np.ptp(found, axis).any() for found in (grid, costs))
        known = key.startswith("economics") or key in idle_settings(scenario.first())
        if same and shape[axis - 1] > 1 and not known:
            yield f"Sweeping {key} changed no result. Check that it applies here."
    for place, policy in enumerate(scenario.policies, 1):
        if policy.actions and np.array_equal(grid[..., place], grid[..., 0]):
            yield (
                f"“{policy.name}” changed no belief and no treatment. Check its dates, its reach "
                "and its other settings."
            )


def _of_cells(cell: Scenario) -> Iterator[str]:
    file = cell.population.file
    if file and (poor := file.poor_fits):
        others = f" and {len(poor) - 10:,} more" if len(poor) > 10 else ""
        yield (
            f"In {file.name}, these priors fit their clinicians' quantiles poorly: "
            f"{', '.join(poor[:10])}{others}. Check them with those clinicians."
        )
    untried = [s for s in cell.strata if not _any_has(cell, s.settings, "trial_share")]
    blanks = file is not None and np.isnan(file.settings.get("trial_share", 0)).any()
    partly = 0 < len(untried) < len(cell.strata) or blanks
    if (
        partly
        and not cell.population.model_fields_set & {"trial_share"}
        and not np.any(mean_of(cell.population.exposure))
    ):
        yield (
            "Only some physicians are given a trial_share, and exposure is 0, so the rest see no "
            "outcomes of their own until they adopt. Set population.trial_share or exposure."
        )
    if cell.memory.mixes and cell.decision.rule == "exceedance":
        end = cell.memory.familiarity[-1][1]
        stated = (
            []
            if cell.given_by_file("confidence")
            else [s.settings["confidence"] for s in cell.strata]
        )
        needed: list = [
            1.0 if isinstance(c, Spread) and np.any(c.sd) else mean_of(c) for c in stated
        ]
        needed.append(file.settings.get("confidence", 0) if file else 0)
        if end < 1 and any(np.any(end <= confidence) for confidence in needed):
            yield (
                f"memory.familiarity ends at {end:g}, which is not above every physician's "
                "confidence, so no amount of evidence may ever convince a sceptic."
            )
    for action in cell.actions:
        if action.target != "random" and action.reach == 1:
            yield (
                f'target = "{action.target}" only sets who is reached first, and with a reach of '
                f"1 the {action.kind} reaches everyone. Give a reach below 1."
            )
