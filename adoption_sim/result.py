"""`Result`: a study's tables, with ways to draw, save and reopen them."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self

from adoption_sim.findings import Finding, findings
from adoption_sim.findings.grid import Where
from adoption_sim.results import folder
from adoption_sim.results.tables import Tables

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Result(Tables):
    """`.curves`, `.summary`, `.runs` and `.comparison` are DataFrames; see docs/outputs.md."""

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Open results that `save` or `adoption-sim run` wrote."""
        return cls(**vars(folder.read_tables(Path(path))))

    @property
    def findings(self) -> list[Finding]:
        """What the run found, as (topic, text), the main finding first. `print` shows them."""
        return findings(self)

    def plot(
        self, ax: "Axes | None" = None, *, measure: str = "adopted", where: Where = None
    ) -> "Axes":
        """The adoption curves, with their bands. `adoption_sim.plots` has every other figure."""
        from adoption_sim.plots.curves import plot_curves

        return plot_curves(self, measure, ax, where)

    def save(
        self, path: str | PathLike[str], *, overwrite: bool = False, figures: bool = True
    ) -> None:
        """Write the tables and the scenario, with the figures and the report, to a folder."""
        study = folder.identity(self.scenario, self.engine, self.versions)
        with folder.claimed(Path(path), study, overwrite) as out:
            self.write(out, figures)

    def write(self, out: folder.Folder, figures: bool = True) -> None:
        """The tables go first, so that a figure that fails loses nothing."""
        folder.write_tables(out, self)
        if figures:
            from adoption_sim.report.folder import write_report

            write_report(out, self)

    def __str__(self) -> str:
        return "\n\n".join(f"{topic}: {text}" for topic, text in self.findings)

    def __repr__(self) -> str:
        from adoption_sim.report.page import extent

        return f"<Result: {extent(self)}>"

    def _repr_html_(self) -> str:
        from adoption_sim.report.page import notebook

        return notebook(self)
