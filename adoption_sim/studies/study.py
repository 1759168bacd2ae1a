"""What the studies that take many runs share: how they are run, resumed and saved."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, TypedDict

from adoption_sim.engine.versions import versions
from adoption_sim.files import write_text
from adoption_sim.findings.brief import Brief
from adoption_sim.results.folder import Folder, claimed
from adoption_sim.run.runner import Progress, Runner
from adoption_sim.scenario import Scenario
from adoption_sim.scenario.saving import sources


class Options(TypedDict, total=False):
    """Each is as for `simulate`."""

    workers: int | None
    client: Any
    agent: Any
    model: Any
    progress: Progress | None
    out: str | PathLike[str] | None
    overwrite: bool


@dataclass(frozen=True)
class Identity:
    """What tells one study's folder from another's, and the files that it must leave alone."""

    question: dict[str, Any]
    inputs: list[Path]


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    identity: Identity
    FILES: ClassVar[tuple[str, ...]]

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the folder that the command writes."""
        question, inputs = self.identity.question, self.identity.inputs
        with claimed(Path(path), question, overwrite, self.FILES, inputs) as folder:
            self.write(folder)

    def write(self, folder: Folder) -> None:
        raise NotImplementedError

    def write_report(
        self, folder: Folder, brief: Brief, figures: Iterable[tuple[str, Any, str]]
    ) -> None:
        """Each figure comes with its name before it and its caption after."""
        from adoption_sim.report.figures import picture
        from adoption_sim.report.page import page

        drawn = [picture(figure, folder.draft(name), caption) for name, figure, caption in figures]
        made_with = versions() | {"engine": self.identity.question["engine"]}
        write_text(page(brief, drawn, made_with), folder.draft("report.html"))


@dataclass
class Running:
    runner: Runner
    identity: Identity
    folder: Folder | None = None

    def finish(self, study: Study) -> None:
        if self.folder:
            study.write(self.folder)


@contextmanager
def running(
    kind: type[Study], scenario: Scenario, question: dict[str, Any], options: Options, *inputs: Path
) -> Iterator[Running]:
    """A runner that keeps its work in the folder `out`, if there is one, and goes on from it."""
    how: dict[str, Any] = dict(options)
    out, overwrite = how.pop("out", None), how.pop("overwrite", False)
    with Runner(**how) as runner, ExitStack() as stack:
        question = question | {"engine": runner.engine, "version": versions()}
        found = Running(runner, Identity(question, [*inputs, *sources(scenario)]))
        if out is not None:
            claim = claimed(Path(out), question, overwrite, kind.FILES, found.identity.inputs)
            found.folder = stack.enter_context(claim)
            if runner.can_resume(scenario):
                runner.checkpoint = found.folder.checkpoint()
        yield found
