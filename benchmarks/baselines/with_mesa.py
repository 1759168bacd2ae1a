"""Ordinary Mesa agents, for binary outcomes with no giving up."""

import math
from typing import Any

import mesa
import numpy as np
from scipy.special import betainc

from adoption_sim import Scenario
from benchmarks.baselines.setup import TIE, is_plain, people, ties


class Prescriber(mesa.Agent):
    def __init__(self, model: Any, by_mean: bool, weight: float, *own: Any) -> None:
        super().__init__(model)
        mean, strength, self.patients, self.share, self.threshold, self.confidence, self.effect = (
            own
        )
        self.alpha, self.beta = mean * strength, (1 - mean) * strength
        self.by_mean, self.weight, self.binomial = by_mean, weight, model.rng.binomial
        self.colleagues: list[Prescriber] = []
        self.successes = self.failures = 0
        self.adopted = False
        self.update()

    def prescribe(self) -> None:
        n = self.patients
        if not self.using and self.share < 1:
            n = self.binomial(n, self.share)
        self.successes = self.binomial(n, self.effect)
        self.failures = n - self.successes

    def update(self) -> None:
        successes = failures = 0
        for colleague in self.colleagues:
            successes += colleague.successes
            failures += colleague.failures
        self.alpha += self.successes + self.weight * successes
        self.beta += self.failures + self.weight * failures
        if self.by_mean:
            self.using: bool = self.alpha / (self.alpha + self.beta) > self.threshold + TIE
        else:
            tail = 1 - float(betainc(self.alpha, self.beta, self.threshold))
            self.using = tail > self.confidence + TIE
        self.adopted |= self.using


def run(cell: Scenario, rng: np.random.Generator) -> np.ndarray | None:
    if not (is_plain(cell) and cell.treatment.binary and cell.decision.give_up == math.inf):
        return None
    model, shared = mesa.Model(rng=1), (cell.decision.rule == "mean", cell.network.weight)
    rows = zip(*(column.tolist() for column in people(cell, rng)), strict=True)
    agents = [Prescriber(model, *shared, *row) for row in rows]
    for listener, speaker in zip(*ties(cell, rng).nonzero(), strict=True):
        agents[listener].colleagues.append(agents[speaker])
    curve = []
    for period in range(cell.periods + 1):
        if period:
            model.agents.do("prescribe")
            model.agents.do("update")
        curve.append([sum(a.adopted for a in agents), sum(a.using for a in agents)])
    return np.array(curve) / len(agents)
