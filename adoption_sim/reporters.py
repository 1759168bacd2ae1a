"""Mesa's `DataCollector`, reading the built-in reports of all physicians at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import mesa
import numpy as np

from adoption_sim.agents import HEEDED, Physician
from adoption_sim.engine.single import SingleRun
from adoption_sim.kernel import formulas

AGENT_REPORTS = ("alpha", "beta", "belief_mean", "adopted", "using")
# If a class has its own of any of these, or is no physician, its agents have to be asked.
BUILT_IN = {name: getattr(Physician, name) for name in (*AGENT_REPORTS, "convinced")}


@dataclass(frozen=True)
class Report:
    """An agent reporter for one of AGENT_REPORTS."""

    name: str

    def __call__(self, agent: Any) -> Any:
        return getattr(agent, self.name)


class DataCollector(mesa.DataCollector):
    """Its rows are the same as Mesa's own would be."""

    def _record_agents(self, model: Any) -> Iterator[tuple[Any, ...]]:
        kinds, agents = model.agent_types, list(model.agents)
        if any(getattr(kind, n, None) is not own for kind in kinds for n, own in BUILT_IN.items()):
            return super()._record_agents(model)
        reporters, everyone = self.agent_reporters, _reports(model.batch, model.period)
        others = {name: each for name, each in reporters.items() if not isinstance(each, Report)}
        rows = mesa.DataCollector(agent_reporters=others)._record_agents(model)
        if others:
            steps, ids, *asked = zip(*rows, strict=True)
        else:  # Mesa's versions count steps differently, so its first row says which this is
            steps, asked = next(rows)[:1] * len(agents), []
            ids = tuple(agent.unique_id for agent in agents)
        columns, order = dict(zip(others, asked, strict=True)), np.array([a.index for a in agents])
        found = (
            columns[name] if name in others else everyone[each.name][order].tolist()
            for name, each in reporters.items()
        )
        return zip(steps, ids, *found, strict=True)


def _reports(run: SingleRun, period: int) -> dict[str, np.ndarray]:
    """What the properties of `Physician` give, for every physician."""
    c, launched = run.cohort, period >= run.scenario.treatment.launch
    shapes = formulas.posterior_shapes(c.prior_mean, c.prior_strength, c.count, c.total)
    alpha, beta = shapes if run.binary else np.full((2, *c.shape), np.nan)
    heeded = (getattr(c, name) for name in (HEEDED if run.has_habit else ("convinced", "mandate")))
    using = c.chosen > 0 if run.scenario.rivals else formulas.is_using(*heeded)
    adopted = (c.adopted_at < np.inf) | ((c.convinced > 0) & launched)
    found = alpha, beta, c.belief_mean, adopted, using
    return {name: values[0] for name, values in zip(AGENT_REPORTS, found, strict=True)}
