"""`Physician`: a Mesa agent whose state is its own place in the model's arrays."""

import math
from typing import Any

import mesa

from adoption_sim.belief import Belief
from adoption_sim.engine.single import SingleRun
from adoption_sim.kernel import formulas

HEEDED = "heeded_conviction", "heeded_mandate"


def _reading(column: str, doc: str, kind: type = float) -> Any:
    return property(lambda self: kind(self._run.columns[column][self.index]), doc=doc)


def _checked(value: Any, doc: str, low: float, high: float, kind: type) -> float:
    if not low <= value <= high or kind(value) != value:
        raise ValueError(
            f"{doc} It must be {kind.__name__} from {low:g} to {high:g}, not {value!r}."
        )
    return float(value)


def _prior(column: str, doc: str, low: float, high: float) -> Any:
    def write(self: "Physician", value: Any) -> None:
        if column == "prior_mean" and self._run.binary:
            _checked(value, doc, 0, 1, float)
        self._run.columns[column][self.index] = _checked(value, doc, low, high, float)
        if kept := self._run.columns.get("last_prior_threshold"):
            kept[self.index] = math.nan  # it is out of date
        self._run.run_one("believe", self.index)

    return _reading(column, doc).setter(write)


def _lever(name: str, doc: str, low: float, high: float, kind: type = float) -> tuple[Any, Any]:
    """The value in force, and the physician's own, on top of which actions work."""

    def own(self: "Physician") -> Any:
        return kind(self._run.own(name, self.index))

    def write_own(self: "Physician", value: Any) -> None:
        self._run.set_own(name, self.index, _checked(value, doc, low, high, kind))

    def write(self: "Physician", value: Any) -> None:
        if (now := getattr(self, name)) == own(self):
            write_own(self, value)
        elif value != now:
            raise ValueError(
                f"An action has moved this physician's {name}, so setting it could undo the action "
                f"or make it permanent. Set own_{name}, on top of which actions work."
            )

    return _reading(name, doc, kind).setter(write), property(own, write_own, doc=doc)


class Physician(mesa.Agent):
    """Each period everyone treats, then everyone learns, then everyone decides.

    Override `treat`, `learn` or `decide` to change one of those, or `step` to add something after
    them. The built-in methods run the compiled engine's own functions for this physician alone.
    Where there are rivals, whatever names no treatment is about the first.
    """

    prior_mean = _prior("prior_mean", "The prior's mean.", -1e15, 1e15)
    prior_strength = _prior("prior_strength", "The prior's worth in patients.", 1e-12, 1e12)
    patients, own_patients = _lever("patients", "Patients seen in a period.", 0, 1e8, int)
    trial_share, own_trial_share = _lever("trial_share", "The share treated before adoption.", 0, 1)
    exposure, own_exposure = _lever("exposure", "Outcomes seen for each own patient.", 0, 1e6)
    threshold, own_threshold = _lever("threshold", "The effect to beat.", -math.inf, math.inf)
    confidence, own_confidence = _lever("confidence", "The exceedance probability to pass.", 0, 1)
    habit, own_habit = _lever("habit", "The chance of carrying on as before.", 0, 1)
    treated = _reading("treated", "Patients given the treatment this period.", int)
    outcome = _reading("outcome", "The sum of their outcomes.")
    seen = _reading("seen", "Patients seen this period whom someone else treated.", int)
    seen_outcome = _reading("seen_outcome", "The sum of their outcomes.")
    count = _reading("count", "The remembered evidence, in weighted patients.")
    total = _reading("total", "The weighted sum of those patients' outcomes.")
    belief_mean = _reading("belief_mean", "The mean that the physician acts on.")

    def __init__(self, model: Any, index: int) -> None:
        super().__init__(model)
        self.index = index
        self._run: SingleRun = model.batch

    def treat(self) -> None:
        """Choose how many patients get the treatment, and see how they fare."""
        self._run.run_one("treat observe", self.index)

    def give(self, patients: int, treatment: str | None = None) -> None:
        """For an override of `treat`: give the first treatment, or the named one, to this many."""
        run, i = self._run, self.index
        number = run.scenario.treatment_number(treatment)
        columns, offered = run.columns_of[number], run.scenario.treatments[number]
        most = self.patients
        if run.scenario.rivals:
            most += int(columns["treated"][i]) - sum(self.treated_with.values())
        if not 0 <= patients <= most or patients != int(patients):
            raise ValueError(f"Can treat 0 to {most} whole patients, not {patients!r}.")
        if patients and run.stepper.period < offered.launch:
            raise ValueError(f"{offered.name!r} is not launched until period {offered.launch}.")
        columns["treated"][i] = float(patients)
        self._run.run_one("observe", self.index)

    def learn(self) -> None:
        """Let old evidence fade, and add this period's by Bayes' rule."""
        self._run.run_one("learn believe", self.index)

    def decide(self) -> None:
        """Set `using` by the scenario's rule. `adopted` follows once the period is over."""
        self._run.run_one("decide choose", self.index)

    def add_evidence(
        self, count: float, total: float, treatment: str | None = None, harm: bool = False
    ) -> None:
        """Take in `count` patients' worth of evidence at once, remembered as one's own.

        It is about the first treatment or the named one: its benefit, or else its harm.
        """
        run, number = self._run, self._run.scenario.treatment_number(treatment)
        if harm and number not in run.harms:
            raise ValueError(f"{run.scenario.treatment_names[number]!r} has no harm.")
        columns = run.columns_of[run.estimands.index(run.harms[number]) if harm else number]
        for part, amount in (("count", count), ("total", total)):
            columns[part][self.index] += amount
            if remembered := columns.get(f"remembered_own_{part}"):
                remembered[self.index] += amount
        self._run.run_one("believe", self.index)

    def remove(self) -> None:
        raise NotImplementedError(
            "The population is fixed. To retire a physician, set own_patients = 0."
        )

    @property
    def using(self) -> bool:
        """Gives the treatment to every patient. A guideline in force overrides what is set here."""
        columns = self._run.columns
        if self._run.scenario.rivals:
            return columns["chosen"][self.index] > 0
        conviction, mandate = HEEDED if self._run.has_habit else ("convinced", "mandate")
        return formulas.is_using(columns[conviction][self.index], columns[mandate][self.index])

    @using.setter
    def using(self, value: bool) -> None:
        if value:
            self.treatment = self._run.scenario.treatment.name
        else:
            self.convinced = False

    @property
    def convinced(self) -> bool:
        """Convinced now, whatever a guideline says."""
        return self._run.columns["convinced"][self.index] > 0

    @convinced.setter
    def convinced(self, value: bool) -> None:
        self._convince({0: value})

    @property
    def treatment(self) -> str | None:
        """The name of the one in use. Setting it leaves them convinced of that one alone."""
        names = self._run.scenario.treatment_names
        if len(names) == 1:
            return names[0] if self.using else None
        choice = int(self._run.columns["choice"][self.index])
        return names[choice] if choice >= 0 else None

    @treatment.setter
    def treatment(self, name: str | None) -> None:
        number = None if name is None else self._run.scenario.treatment_number(name)
        self._convince({each: each == number for each in range(len(self._run.cohorts))})

    def _convince(self, by_treatment: dict[int, bool]) -> None:
        for number, value in by_treatment.items():
            for column in ("convinced", "heeded_conviction"):
                self._run.columns_of[number][column][self.index] = 1.0 if value else 0.0
        if self._run.scenario.rivals:
            self._run.run_one("choose", self.index)

    @property
    def treated_with(self) -> dict[str, int]:
        """This period's patients who were given each treatment."""
        named = zip(self._run.scenario.treatment_names, self._run.columns_of, strict=False)
        return {name: int(columns["treated"][self.index]) for name, columns in named}

    @property
    def beliefs(self) -> dict[str, Belief]:
        """The posterior for each treatment's effect."""
        scenario = self._run.scenario
        sd = scenario.treatment.outcome_sd
        return {name: self._posterior(n, sd) for n, name in enumerate(scenario.treatment_names)}

    @property
    def harm_beliefs(self) -> dict[str, Belief]:
        """The posterior for the rate of harm of each treatment that has one."""
        names = self._run.scenario.treatment_names
        harms = enumerate(self._run.harms, len(names))
        return {names[number]: self._posterior(estimand, None) for estimand, number in harms}

    def _posterior(self, estimand: int, outcome_sd: float | None) -> Belief:
        c, i = self._run.columns_of[estimand], self.index
        prior = Belief(c["prior_mean"][i], c["prior_strength"][i], outcome_sd)
        return prior.update(c["count"][i], c["total"][i])

    @property
    def adopted(self) -> bool:
        """Has ever been convinced."""
        if self._run.columns["adopted_at"][self.index] < math.inf:
            return True
        return self.convinced and self.model.period >= self._run.scenario.treatment.launch

    @adopted.setter
    def adopted(self, value: bool) -> None:
        if value != self.adopted:
            if self.adopted_at is not None:
                raise ValueError("An earlier adoption cannot be undone. Set using = False instead.")
            self.using = value

    @property
    def adopted_at(self) -> int | None:
        period = self._run.columns["adopted_at"][self.index]
        return int(period) if period < math.inf else None

    @property
    def tried(self) -> bool:
        """Has ever given the treatment to a patient."""
        return self._run.columns["tried"][self.index] > 0 or self.treated > 0

    @property
    def belief_strength(self) -> float:
        return self.prior_strength + self.count

    def _shapes(self) -> tuple[float, float]:
        if not self._run.binary:
            return math.nan, math.nan
        c, i = self._run.columns, self.index
        prior_mean, prior_strength = c["prior_mean"][i], c["prior_strength"][i]
        return formulas.posterior_shapes(prior_mean, prior_strength, c["count"][i], c["total"][i])

    @property
    def alpha(self) -> float:
        """Of the posterior Beta; NaN for a continuous outcome."""
        return self._shapes()[0]

    @alpha.setter
    def alpha(self, value: float) -> None:
        self.add_evidence(value - self.alpha, value - self.alpha)

    @property
    def beta(self) -> float:
        """Of the posterior Beta; NaN for a continuous outcome."""
        return self._shapes()[1]

    @beta.setter
    def beta(self, value: float) -> None:
        self.add_evidence(value - self.beta, 0)

    @property
    def prior(self) -> Belief:
        return Belief(self.prior_mean, self.prior_strength, self._run.scenario.treatment.outcome_sd)

    @property
    def posterior(self) -> Belief:
        return self.prior.update(self.count, self.total)

    @property
    def familiarity(self) -> float:
        """The weight on the updated belief, against the prior."""
        mixes = self._run.scenario.memory.mixes
        return self._run.columns["familiarity"][self.index] if mixes else 1.0

    @property
    def demand(self) -> float:
        """The threshold, after conformity and the belief about any harm."""
        using = self._run.columns["colleagues_using"][self.index]
        harm = self._run.columns["harm_allowance"][self.index]
        conformity = self._run.scenario.network.conformity
        return formulas.effective_threshold(self.threshold, conformity, using, harm)

    @property
    def exceedance(self) -> float:
        """The probability that the physician acts on, that the effect is above `demand`."""
        return float(
            self.prior.mixed_exceedance(self.count, self.total, self.familiarity, self.demand)
        )

    @property
    def group(self) -> str | None:
        group = self._run.physicians.group
        return None if group is None else self._run.scenario.group_names[group[0, self.index]]

    @property
    def colleagues(self) -> list["Physician"]:
        """Those whose outcomes this physician hears."""
        ties, everyone = self._run.cohort.state.ties, self.model.physicians
        runs: Any = ties.runs[slice(*ties.first_run[self.index :][:2])] if len(ties.runs) else []
        return [colleague for start, stop in runs for colleague in everyone[start:stop]]
