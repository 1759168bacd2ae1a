"""`AdoptionModel`: one replicate as a Mesa model, with the compiled engine's numbers."""

import secrets
from collections.abc import Callable
from functools import partial
from typing import Any

import mesa
import numpy as np

from adoption_sim import batch_run
from adoption_sim.agents import Physician
from adoption_sim.batch_run import UNSET
from adoption_sim.engine.doses import solved_here
from adoption_sim.engine.roster import physician_ids
from adoption_sim.engine.single import SingleRun
from adoption_sim.engine.task import TRACED, Task, TaskResult, result_of
from adoption_sim.errors import InputError, suggest
from adoption_sim.kernel import state
from adoption_sim.kernel.fold import mean_and_sd
from adoption_sim.reporters import AGENT_REPORTS, DataCollector, Report
from adoption_sim.scenario import NO_POLICY, Scenario
from adoption_sim.scenario.keys import applicable
from adoption_sim.settings import limits
from adoption_sim.settings.section import SECTIONS

# A flat keyword is a setting's own name. `file` is in two tables, so it needs its dotted key.
KEYWORDS = {
    key: f"{home}.{key}".lstrip(".") for home, s in SECTIONS.items() for key in s.model_fields
}
del KEYWORDS["file"]
MODEL_REPORTS = ("period", "adopted", "using", "tried", "treated_share", "belief_mean", "belief_sd")
BUILT_IN = {name: getattr(Physician, name) for name in ("treat", "learn", "decide", "step")}


class AdoptionModel(mesa.Model):
    """Period 0 has been run when the model is made, and each `step` runs one more.

    `scenario` gives the settings (of its first cell, if it has a sweep), and flat keywords such as
    `prior_strength=5` change them. `rng` replaces the scenario's seed; as anywhere in Mesa, None
    draws a fresh one, and so does having no scenario. `agent` is a subclass of `Physician`, or a
    function of (model, index) that makes one. In `mesa.batch_run`, iteration i is replicate i.
    """

    __signature__ = batch_run.KeepsRng()

    def __init__(
        self,
        scenario: Scenario | None = None,
        *,
        agent: Callable[["AdoptionModel", int], Physician] = Physician,
        policy: str = NO_POLICY,
        replicate: int = 0,
        collect_agents: bool = True,
        rng: Any = UNSET,
        **kwargs: Any,  # Mesa 3.3's SolaraViz looks for this very name
    ) -> None:
        if type(scenario).__module__.startswith("mesa."):
            scenario = None  # on Reset, Mesa 3.5's SolaraViz passes an empty one of its own
        if not isinstance(scenario, Scenario | None):
            raise InputError(
                "scenario: must be a Scenario. Among batch_run's parameters, put it in a list."
            )
        seed, agent_columns = kwargs.pop("seed", UNSET), {name: name for name in AGENT_REPORTS}
        if batch_run.is_making_a_model():
            rng, seed, replicate = batch_run.luck_of_run(rng, seed, replicate)
            # Its rows hold the model's columns and an agent's together.
            agent_columns |= {
                name: f"agent_{name}" for name in AGENT_REPORTS if name in MODEL_REPORTS
            }
        # Mesa keeps the name `scenario` for itself.
        self.settings = settings = _settings(scenario, policy, replicate, rng, seed, kwargs)
        if policy not in settings.arms:
            raise InputError(f"No policy is called {policy!r}. {suggest(policy, settings.arms)}")
        super().__init__(rng=settings.seed + (replicate << 129))  # for subclasses' own draws
        self._registered = 0
        self.batch = SingleRun(settings, settings.arms[policy], replicate, TRACED)
        self.period = 0
        self.physicians = tuple(agent(self, i) for i in range(settings.population.size))
        self.datacollector = DataCollector(
            model_reporters={name: name for name in MODEL_REPORTS},
            agent_reporters={
                agent_columns[name]: Report(name) for name in AGENT_REPORTS if collect_agents
            },
        )
        self._run_period()

    def step(self) -> None:
        """Run the next period. After the last one, `running` is false and nothing happens."""
        if self.period < self.settings.periods:
            self.period += 1
            self._run_period()

    def _run_period(self) -> None:
        # Where no agent overrides a method, one compiled call does it for them all.
        methods = self._overridden() - (set() if self.period else {"treat", "step"})
        self.batch.run_period({method: partial(self._one_by_one, method) for method in methods})
        self.datacollector.collect(self)
        if self.period == self.settings.periods:
            self.running = False
            if not hasattr(self.datacollector, "_collection_steps"):
                self.steps += 1  # Mesa 3.3's batch_run reports the rows before `steps` only

    def _overridden(self) -> set[str]:
        """By a subclass, or on a single agent."""
        kinds = [kind for kind in self.agent_types if issubclass(kind, Physician)]
        found = {
            name for kind in kinds for name in BUILT_IN if getattr(kind, name) is not BUILT_IN[name]
        }
        return found | (BUILT_IN.keys() & set().union(*map(vars, self.physicians)))

    def _one_by_one(self, method: str) -> None:
        for physician in self.physicians:
            if getattr(physician, method)() is not None:
                raise TypeError(
                    f"{type(physician).__name__}.{method} returned a value, which would be "
                    "ignored. Change the physician instead, as in `self.using = ...`."
                )

    def register_agent(self, agent: mesa.Agent) -> None:
        super().register_agent(agent)
        # Mesa 3.3 numbers agents from a global table, which would keep every model alive.
        getattr(mesa.Agent, "_ids", {}).pop(self, None)
        agent.unique_id = self._registered = self._registered + 1

    @property
    def ids(self) -> list[Any]:
        """The physicians' ids in the population file or edge list, in the order of `physicians`."""
        return physician_ids(self.settings, np.arange(len(self.physicians))).tolist()

    @property
    def effect(self) -> float:
        """The true effect in this period."""
        return float(self.batch.truth.effect[0, self.period])

    def _share(self, tally: int, of: int | None = None) -> float:
        found = self.batch.cohort.state.records.totals[0, self.period]
        return float(found[tally] / (len(self.physicians) if of is None else max(found[of], 1)))

    @property
    def adopted(self) -> float:
        return self._share(state.N_ADOPTED)

    @property
    def using(self) -> float:
        return self._share(state.N_USING)

    @property
    def tried(self) -> float:
        return self._share(state.N_TRIED)

    @property
    def treated_share(self) -> float:
        return self._share(state.N_TREATED, state.N_PATIENTS)

    @property
    def treated_shares(self) -> dict[str, float]:
        """Of this period's patients, by treatment."""
        found = (cohort.state.records.totals[0, self.period] for cohort in self.batch.cohorts)
        return {
            name: float(totals[state.N_TREATED] / max(totals[state.N_PATIENTS], 1))
            for name, totals in zip(self.settings.treatment_names, found, strict=True)
        }

    @property
    def belief_mean(self) -> float:
        return self._beliefs()[0]

    @property
    def belief_sd(self) -> float:
        return self._beliefs()[1]

    def _beliefs(self) -> tuple[float, float]:
        sums = self.batch.cohort.state.records.totals[0, self.period]
        return mean_and_sd(sums, len(self.physicians), self.settings.treatment.standard)


def _settings(
    scenario: Scenario | None,
    policy: str,
    replicate: int,
    rng: Any,
    seed: Any,
    keywords: dict[str, Any],
) -> Scenario:
    changes = {} if seed is UNSET else {"seed": seed}
    for keyword, value in keywords.items():
        if keyword not in KEYWORDS and "." not in keyword:
            raise InputError(f"{keyword}: unknown setting. {suggest(keyword, KEYWORDS)}")
        key = "network.kind" if keyword == "network" and isinstance(value, str) else keyword
        changes[KEYWORDS.get(key, key)] = value
    if rng is None or (rng is UNSET and scenario is None):
        changes.setdefault("seed", secrets.randbits(53))
    elif rng is not UNSET:
        whole = isinstance(rng, int | np.integer)
        changes["seed"] = rng if whole else np.random.default_rng(rng).integers(2**53)
    scenario = scenario or Scenario()
    scenario = scenario.with_settings(applicable(changes)) if changes else scenario
    to_solve = any(getattr(action, "uplift", None) for action in scenario.arms.get(policy, ()))
    if scenario.varies or to_solve:
        design = solved_here(scenario, policy) if to_solve else scenario.design
        # Replicates past the scenario's last go through the members of its ensemble again.
        block = design.blocks[0]
        number = replicate % block.first.replicates
        scenario = design.runs(block, block.cells[:1], range(number, number + 1))
    if scenario.population.size > limits.MESA_PHYSICIANS:
        raise InputError(limits.TOO_MANY_AGENTS)
    return scenario


def through_mesa(agent: Any, model: type[AdoptionModel] | None) -> Callable[[Task], TaskResult]:
    """Runs a task's one replicate with agents. It can be sent to a cluster."""
    return partial(_run, agent or Physician, model or AdoptionModel)


def _run(agent: Any, model_class: type[AdoptionModel], task: Task) -> TaskResult:
    model = model_class(
        task.scenario,
        agent=agent,
        policy=task.policy,
        replicate=task.replicates[0],
        collect_agents=False,
    )
    for _ in range(last := task.followed_until or task.scenario.periods):
        model.step()
    if model.period != last:
        raise TypeError(f"{model_class.__name__}.step must call super().step() once.")
    return result_of(model.batch, task)
