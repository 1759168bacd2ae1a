"""`simulate`, the front door, and the `Result` that it gives."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from adoption_sim.engine.versions import versions
from adoption_sim.errors import ScenarioWarning
from adoption_sim.findings import Finding, findings
from adoption_sim.findings.grid import Where
from adoption_sim.results import notes, stored
from adoption_sim.results.collector import Collector
from adoption_sim.results.folder import Folder, claimed
from adoption_sim.results.tables import TABLES, Tables, frame
from adoption_sim.run import room
from adoption_sim.run.appraisal import appraise_cells
from adoption_sim.run.runner import Runner
from adoption_sim.scenario import Scenario
from adoption_sim.scenario.saving import sources

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Result(Tables):
    """`.curves`, `.summary`, `.runs` and `.comparison` are DataFrames; see docs/outputs.md."""

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Open results that `save` or `adoption-sim run` wrote."""
        return cls(**vars(stored.read_tables(Path(path))))

    @property
    def findings(self) -> list[Finding]:
        """What the run found, as (topic, text), the main finding first. `print` shows them."""
        return findings(self)

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        measure: str = "adopted",
        where: Where = None,
        bands: str = "auto",
    ) -> "Axes":
        """The adoption curves, with their bands. `adoption_sim.plots` has every other figure."""
        from adoption_sim.plots.curves import plot_curves

        return plot_curves(self, measure, ax, where, bands=bands)

    def save(
        self, path: str | PathLike[str], *, overwrite: bool = False, figures: bool = True
    ) -> None:
        """Write the tables and the scenario, with the figures and the report, to a folder."""
        with run_folder(
            Path(path), self.scenario, self.engine, self.versions,
            physicians=not self.physicians.empty, figures=figures, overwrite=overwrite,
        ) as out:  # fmt: skip
            self.write(out, figures)

    def write(self, out: Folder, figures: bool = True) -> None:
        """The tables go first, so that a figure that fails loses nothing."""
        stored.write_tables(out, self)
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


def simulate(
    scenario: Scenario,
    workers: int | None = None,
    *,
    engine: str = "compiled",
    agent: Any = None,
    model: Any = None,
    physicians: bool = False,
    client: Any = None,
    out: str | PathLike[str] | None = None,
    overwrite: bool = False,
    figures: bool = True,
    progress: Callable[[float, int], None] | None = None,
) -> Result:
    """Run every cell, policy and replicate. No argument but `agent` or `model` changes a digit.

    workers: threads; by default, one for each core.
    engine: "compiled" or "mesa". A subclass of `Physician` as `agent`, or of `AdoptionModel` as
        `model`, implies Mesa.
    physicians: also keep a row for each physician in each replicate.
    client: a Dask client, or a scheduler's address, to run on a cluster.
    out: a folder to save to, as by `Result.save`. Finished work is kept there as the run goes,
        and the same call goes on from it after an interruption.
    progress: called with the runs done and the runs in all.
    """
    if not isinstance(scenario, Scenario):
        raise TypeError(f"Expected a Scenario, not {scenario!r}. Read a file with Scenario.load.")
    runner = Runner(workers, client, engine, agent, model, progress)
    room.check(scenario.design, runner, physicians)
    with runner, ExitStack() as stack:
        if out is not None:
            folder = stack.enter_context(run_folder(
                Path(out), scenario, runner.engine, versions(),
                physicians=physicians, figures=figures, overwrite=overwrite,
            ))  # fmt: skip
            if runner.can_resume(scenario):
                runner.checkpoint = folder.checkpoint(physicians=physicians)
        for note in (said := notes.cautions(scenario)):
            warnings.warn(note, ScenarioWarning, stacklevel=2)
        wanted = [table for table in TABLES if physicians or table != "physicians"]
        store = runner.gather(collector := Collector(scenario.design, wanted))
        appraise_cells(runner, collector.design, store)
        said += [
            *collector.design.notes,
            *notes.flat_curves(store),
            *notes.no_effects(scenario, store),
        ]
        result = Result(
            scenario, partial(frame, scenario, store), tuple(said), runner.engine, versions()
        )
        if out is not None:
            result.write(folder, figures)
    return result


@contextmanager
def run_folder(
    path: Path,
    scenario: Scenario,
    engine: str,
    versions: dict[str, str],
    *,
    physicians: bool,
    figures: bool,
    overwrite: bool,
) -> Iterator[Folder]:
    """A folder for `Result.write`. Whatever would be in its way is refused now, before the run."""
    names = stored.table_files(scenario, physicians)
    if figures:
        from adoption_sim.report.folder import FILES

        names += FILES
    study = stored.identity(scenario, engine, versions)
    with claimed(path, study, overwrite, names, sources(scenario)) as folder:
        stored.draft_scenario(folder, scenario, stored.heading(versions))
        yield folder
