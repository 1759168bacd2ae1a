import re
import subprocess
import sys

import pandas as pd
import pytest
from support import command

from adoption_sim import Result, Scenario
from adoption_sim.cli import main
from adoption_sim.cli.init import EXAMPLES

QUICK = ["--set", "replicates=2", "--set", "population.size=30", "--set", "periods=8"]
LECTURE = ["update", "--alpha", "1", "--beta", "20", "--successes", "70", "--patients", "100"]


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["adoption-sim", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return call


def test_help_loads_nothing_heavy():
    script = "import sys, adoption_sim.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "pandas", "numba", "mesa", "matplotlib", "pydantic", "scipy"} & set(loaded)


def test_run_with_no_file_runs_the_bundled_sweep(tmp_path):
    done = command("run", *QUICK, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "32/32" in done.stderr
    out = tmp_path / "sweep-results"
    assert len(pd.read_csv(out / "summary.csv")) == 16
    assert {"curves.csv", "runs.csv", "scenario.toml", "report.html"} <= {
        p.name for p in out.iterdir()
    }
    assert len(list(out.rglob("*.png"))) == len(list(out.rglob("*.svg"))) >= 4


def test_set_takes_numbers_words_and_tables_and_fixes_a_swept_key(cli):
    changes = [
        "population.prior_strength={mean=5,sd=2}",
        "decision.rule=mean",
        "treatment.effect=.6",
    ]
    options = [word for change in changes for word in ("--set", change)]
    assert cli("run", *QUICK, *options, "--no-figures", "--physicians", "--engine", "mesa")[0] == 0
    result = Result.load("sweep-results")
    assert result.swept == ["population.heterogeneity"]
    assert (result.scenario.decision.rule, result.scenario.treatment.effect) == ("mean", 0.6)
    assert (len(result.physicians), result.engine) == (4 * 2 * 30, "mesa")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "missing.toml"], "missing.toml: cannot be read"),
        (
            ["run", "--set", "treatment.effect=70"],
            "treatment.effect: must be a share from 0 to 1, not 70. For 70%, write 0.7.",
        ),
        (["run", "--set", "size"], "needs a key and a value"),
        (["run", "--set", "size=5"], "under [population]"),
        (["run", "--workers", "0"], "workers"),
        (["run", "--engine", "messa"], "Did you mean mesa"),
        (["run", "--physicians", "--set", "population.size=1e6"], "physicians.csv would have"),
        (["init", "swep"], "Did you mean sweep"),
        ([*LECTURE, "--successes", "101"], "more than --patients"),
        ([*LECTURE, "--alpha", "nan"], "--alpha"),
        ([*LECTURE, "--threshold", "60"], "write 0.6"),
    ],
)
def test_a_mistake_exits_2_with_one_message_and_writes_nothing(cli, tmp_path, arguments, message):
    code, out, error = cli(*arguments)
    assert (code, out, error.count("\n")) == (2, "", 1)
    assert message in error
    assert not list(tmp_path.iterdir())


def test_update_shows_the_lectures_numbers(cli, tmp_path):
    code, out, _ = cli(*LECTURE, "--threshold", "0.6", "--figure", "belief")
    assert code == 0
    assert all(text in out for text in ("Beta(71, 50)", "0.586777", "0.387796"))
    assert {p.name for p in tmp_path.iterdir()} == {"belief.png", "belief.svg"}
    far = cli(*LECTURE, "--alpha", "0.01", "--beta", "100", "--threshold", "0.6")[1]
    assert re.search(r"2\.78[78]\d*e-44", far)


@pytest.mark.parametrize("example", sorted(path.stem for path in EXAMPLES.glob("*.toml")))
def test_init_writes_an_example_that_loads_and_never_replaces_an_edited_one(cli, tmp_path, example):
    code, out, _ = cli("init", example)
    assert (code, "policies" in out) == (0, True)
    assert Scenario.load(f"{example}.toml") == Scenario.load(EXAMPLES / f"{example}.toml")
    (tmp_path / f"{example}.toml").write_text("seed = 5")
    assert cli("init", example)[0] == 2
    assert (tmp_path / f"{example}.toml").read_text() == "seed = 5"


def test_a_scenario_is_never_replaced_by_its_own_results(cli, tmp_path):
    assert cli("run", *QUICK, "--no-figures", "--out", "out")[0] == 0
    saved = tmp_path / "out" / "scenario.toml"
    edited = saved.read_text().replace("seed = 1", "seed = 2 # mine")
    saved.write_text(edited)
    assert cli("run", str(saved), "--out", "out", "--overwrite")[0] == 2
    assert saved.read_text() == edited


def test_trial_size_never_writes_over_its_scenarios_table(cli, tmp_path):
    cli("init", "panel")
    before = (table := tmp_path / "panel-priors.csv").read_bytes()
    code, _, error = cli("trial-size", "panel.toml", "--out", table.name, "--overwrite")
    assert (code, "is an input" in error, table.read_bytes()) == (2, True, before)


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (["sensitivity", "sensitivity.toml"], "sensitivity.svg"),
        (["sensitivity", "sensitivity.toml"], "report.html"),
        (["calibrate", "calibration.toml", "--observed", "calibration-observed.csv"], "fit.png"),
    ],
)
def test_a_study_refuses_a_users_file_before_it_starts(cli, tmp_path, arguments, name):
    cli("init", arguments[1].removesuffix(".toml"))
    (tmp_path / name).write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    code, _, error = cli(*arguments, "--out", ".", "--overwrite")
    assert (code, error.count("\n"), name in error) == (2, 1, True)  # and no progress bar
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
