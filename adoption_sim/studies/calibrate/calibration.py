"""What `calibrate` returns, and the folder that it writes."""

from dataclasses import dataclass

from adoption_sim.files import write_csv
from adoption_sim.findings.calibration import brief_of
from adoption_sim.results.fit import Fit
from adoption_sim.results.folder import Folder
from adoption_sim.results.stored import draft_scenario
from adoption_sim.studies.study import Study

TABLES = ("fit", "settings", "ensemble", "scores", "total", "lag")
FIGURES = {
    "forecast": "The forecast and its 90% band, beside what two standard methods give.",
    "lag": "Each group's observed curve, and how far it is behind the total.",
    "fit": "What the simulated physicians do, with no correction. The best fit follows the whole "
    "history. The ensemble, which policy runs use, is held to where the data begins and ends.",
    "settings": "Where each setting lies within its range.",
}
FITTED, BEST = "scenario.toml", "best-fit.toml"
HEADINGS = {
    FITTED: "A calibrated scenario, for policy runs. [ensemble] is a sample of the posterior. Its\n"
    "members share the replicates, and override the same keys' plain values, which are\n"
    f"the best fit. To run the best fit alone, use {BEST}.",
    BEST: "The best fit alone. Its mean curve under no policy is the column `fitted` of fit.csv.\n"
    f"Comparisons of policies from it leave out the fit's uncertainty: for those, use {FITTED}.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(Fit, Study):
    FILES = (
        *(FITTED, BEST, "report.html"),
        *(f"{name}.csv" for name in TABLES),
        *(f"{name}.{kind}" for name in FIGURES for kind in ("png", "svg")),
    )

    def write(self, folder: Folder) -> None:
        from adoption_sim.plots.calibration import figures

        for name in TABLES:
            if name not in ("total", "lag") or not self.lag.empty:
                write_csv(getattr(self, name), folder.draft(f"{name}.csv"))
        for name, scenario in ((FITTED, self.scenario), (BEST, self.best)):
            draft_scenario(folder, scenario, HEADINGS[name], name)
        drawn = ((name, figure, FIGURES[name]) for name, figure in figures(self))
        self.write_report(folder, brief_of(self), drawn)
        folder.publish(notes=self.notes, bass=self.bass, rmse_limit=self.rmse_limit)
