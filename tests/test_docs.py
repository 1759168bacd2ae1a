"""Every block of every page is run, in order, in a folder of the page's own."""

import os
import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
import typer.main
from hatchling.builders.wheel import WheelBuilder

from adoption_sim import Scenario, elicit, simulate
from adoption_sim.cli import app
from adoption_sim.inputs.observed import read_observed
from adoption_sim.inputs.physicians import read_physicians
from adoption_sim.inputs.ties import read_ties
from adoption_sim.kernel.period import PERIOD
from adoption_sim.settings.section import SECTIONS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)(.*?)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
READERS = {
    "physicians.csv": lambda path: read_physicians(path, True),
    "quantiles.csv": lambda path: elicit(path, "continuous"),
    "ties.csv": lambda path: read_ties(path, None),
    "observed.csv": read_observed,
}


def text(page):
    return page.read_text(encoding="utf-8")


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "MPLBACKEND": "Agg"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}\n{done.stderr}"


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(text(p))], ids=lambda p: p.stem)
def test_the_blocks_run(page, tmp_path):
    program = []
    for language, remark, body in BLOCK.findall(text(page)):
        if language == "r":  # its page says that it is not run
            continue
        if title := re.search(r'title="(.+)"', remark):
            (file := tmp_path / title[1]).write_text(body, encoding="utf-8")
        if language == "python":
            program.append(body)
        elif language == "toml":
            Scenario(**tomllib.loads(body))
        elif language == "csv":
            READERS[file.name](file)
        elif remark.strip() == "untested" or "pytest" in body:
            run(["bash", "-nc", body], tmp_path)  # a queue's script, or these tests: syntax alone
        else:
            installed = re.sub(r".*pip install .* && \.venv/bin/", "", body)
            run(["bash", "-ec", installed], tmp_path)
    (tmp_path / "blocks.py").write_text("\n".join(program), encoding="utf-8")
    run([sys.executable, "blocks.py"], tmp_path)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "results" / "README.md"], ids=lambda p: p.stem)
def test_links_and_commands_exist(page):
    for target in re.findall(r"\]\((?!https:)(.+?)\)", text(page)):
        name, _, anchor = target.partition("#")
        file = page.parent / name if name else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(file).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], target
    commands = typer.main.get_command(app).commands
    for name, rest in re.findall(r"`adoption-sim (\w[\w-]*)([^`]*)`", text(page)):
        options = {option for p in commands[name].params for option in p.opts + p.secondary_opts}
        assert set(re.findall(r"--[\w-]+", rest)) <= options


def test_the_readmes_way_to_a_decision_is_the_one_that_is_run():
    assert BLOCK.search(text(ROOT / "docs" / "decision.md"))[3] in text(ROOT / "README.md")


def test_the_readme_leads_to_every_page():
    index = text(ROOT / "README.md").split("## Documentation")[1]
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in index] == []


def test_every_setting_is_in_the_reference():
    reference = text(ROOT / "docs" / "scenario.md") + text(ROOT / "docs" / "appraisal.md")
    keys = [f"{home}.{key}" for home, s in SECTIONS.items() if home for key in s.model_fields]
    assert [key for key in keys if key not in reference] == []


def test_the_row_worked_by_hand_is_the_programs():
    section = text(ROOT / "docs" / "appraisal.md").split("### A row by hand")[1].split("\n## ")[0]
    row = simulate(Scenario(**tomllib.loads(BLOCK.search(section)[3]))).comparison.iloc[1]
    worked = re.findall(r"^\| `(\w+)` \|.*\| ([\d,.]+) \|$", section, re.MULTILINE)
    assert len(worked) == 8
    for column, value in worked:
        assert f"{row[column]:,.{len(value.partition('.')[2])}f}" == value


def test_the_manuals_period_is_the_kernels():
    steps = re.findall(r"^\d\. \*\*(\w+)\.\*\*", text(ROOT / "docs" / "model.md"), re.MULTILINE)
    assert [step.lower() for step in steps] == list(PERIOD)


def test_the_wheel_has_the_examples_and_templates(tmp_path):
    wheel = zipfile.ZipFile(next(WheelBuilder(str(ROOT)).build(directory=str(tmp_path))))
    files = [
        path for path in (ROOT / "adoption_sim").rglob("*.*") if "__pycache__" not in path.parts
    ]
    assert {path.relative_to(ROOT).as_posix() for path in files} <= set(wheel.namelist())
