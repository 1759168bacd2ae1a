"""A batch's empty states: one for each treatment's benefit, and then one for each harm."""

from typing import Any

import numpy as np

from adoption_sim.engine.network import build_ties
from adoption_sim.engine.population import Physicians
from adoption_sim.kernel import state
from adoption_sim.kernel.numerics import families
from adoption_sim.kernel.numerics.random import stream_id
from adoption_sim.scenario import Scenario


def blank_states(
    scenario: Scenario, run_keys: np.ndarray, drawn: Physicians, sliced: bool, traced: int
) -> tuple[list[state.State], bool]:
    """The states, and whether all the runs have the same settings.

    A slice keeps each tile's totals apart, to be added in order with the other slices'.
    """
    ties, alike, states = build_ties(scenario, run_keys), True, list[state.State]()
    familiarity = np.array(scenario.memory.familiarity).reshape(-1, 2)
    shared = _settings(scenario)
    benefits = [(number, None) for number in range(len(scenario.treatments))]
    harms = [(number, each.harm) for number, each in enumerate(scenario.treatments) if each.harm]
    for number, harm in (*benefits, *harms):
        features, settings = np.zeros(1, state.FEATURES), dict(shared)
        own = _features(scenario, number, bool(harm), drawn.keys.shape[1])
        if not states:
            own |= {"practices": scenario.network.kind == "practices", "traced": traced > 0}
        for name, value in own.items():
            features[name] = value
        whole = state.blank_state(
            drawn.keys, scenario.periods, ties, features, 0 if harm else len(scenario.group_names),
            0 if states else traced, sliced, (harm or scenario.treatments[number]).delay,
            states[0].physician if states else None, states[number].use if harm else None,
        )._replace(familiarity=familiarity)  # fmt: skip
        if states:
            whole = whole._replace(group=states[0].group)
        elif drawn.group is not None:
            whole.group[:] = drawn.group.reshape(-1)
        if harm:
            settings |= {"harm_weight": harm.weight, "centre": harm.standard}
        for name, value in settings.items():
            whole.settings[name][:, None] = value
        alike &= not any(map(np.ndim, settings.values()))
        states.append(whole)
    return states, alike


def _features(scenario: Scenario, number: int, harm: bool, size: int) -> dict[str, Any]:
    network, memory, treatment = scenario.network, scenario.memory, scenario.treatments[number]
    stream = f"harm{treatment.stream}" if harm else treatment.stream
    return {
        "replicate_size": size,
        "practice_size": network.degree + 1,
        "treatment": number,
        "launch": treatment.launch,
        "stream": stream_id(stream) if stream else 0,
        "harm": harm,
        "delay": vars(treatment.harm if harm else treatment)["delay"] > 0,
        "rivals": bool(scenario.rivals),
        "binary": harm or scenario.treatment.binary,
        "mean_rule": scenario.decision.rule == "mean",
        "reversible": scenario.decision.reversible,
        "network": network.kind != "none",
        "memory": np.any(memory.lag) or any(np.min(h) < np.inf for _, h in memory.half_life),
        "familiarity": memory.mixes,
        "groups": bool(scenario.group_names) and not harm,
        "packed": harm or scenario.treatment.binary,
    }


def _settings(scenario: Scenario) -> dict[str, Any]:
    """For state.SETTINGS: those with a setting's own name, and those that follow from one."""
    sections = (scenario.treatment, scenario.decision, scenario.memory, scenario.network)
    named = {name: value for section in sections for name, value in section if value is not None}
    found = {name: named[name] for name in state.SETTINGS.names or () if name in named}
    for source, half_life in scenario.memory.half_life:
        found[f"keep_{source}"] = families.each_value(lambda life: 0.5 ** (1 / life), half_life)
    return found | {"centre": scenario.treatment.standard}
