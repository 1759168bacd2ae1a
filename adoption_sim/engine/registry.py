"""Pooled outcomes, in which no patient counts more than once."""

from typing import Any, NamedTuple

import numpy as np

from adoption_sim.kernel.hear import hear_registry


class Report(NamedTuple):
    due: int
    reached: np.ndarray
    credibility: float
    bias: float


class Pool:
    """One period's outcomes, and the reports of them that have yet to arrive."""

    def __init__(self) -> None:
        self.reports: list[Report] = []
        self.evidence: tuple[np.ndarray, ...] = ()

    def add(self, due: int, reached: np.ndarray, credibility: float, bias: float) -> None:
        self.reports.append(Report(due, reached, credibility, bias))
        # The most credible report speaks first, so their order in the scenario changes nothing.
        self.reports.sort(key=lambda report: (-report.credibility, report.bias))

    def report(self, cohort: Any) -> None:
        """Deliver those that are due. The first call comes in the pool's own period."""
        due = [report for report in self.reports if report.due == cohort.period]
        self.reports = [report for report in self.reports if report.due > cohort.period]
        if not self.evidence:
            own = cohort.treated, cohort.outcome
            if cohort.features["exposure"] or cohort.features["delay"]:
                own = cohort.first_hand_count, cohort.first_hand_total
            evidence = (*own, cohort.colleagues_count, cohort.colleagues_total)
            self.evidence = tuple(map(np.copy, evidence)) if self.reports else evidence
            self.counted = np.zeros(cohort.shape)
        published = cohort.published_count, cohort.published_total
        for _, reached, credibility, bias in due:
            hear_registry(
                self.evidence, self.counted, published, reached, credibility, bias,
                cohort.state.settings, cohort.features["binary"],
            )  # fmt: skip
