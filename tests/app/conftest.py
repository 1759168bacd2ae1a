"""Real servers, and a headless Chromium that can reach nothing but them."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture(scope="session")
def serving():
    """Starts `adoption-sim app`. On leaving, Ctrl-C must end it with no complaint."""

    @contextmanager
    def serve(*arguments):
        command = [sys.executable, "-m", "adoption_sim", "app", "--port", "0", "--no-browser"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([*command, *map(str, arguments)], **pipes) as server:
            try:
                announced = server.stdout.readline()
                assert announced, server.stderr.read()
                yield announced.split()[-1]
                server.send_signal(signal.SIGINT)
                complaints = server.communicate(timeout=30)[1].splitlines()
            finally:
                server.kill()
        assert server.returncode == 0
        assert [line for line in complaints if not line.startswith("Compiling")] == []

    return serve


@pytest.fixture
def study(tmp_path):
    """A synthetic scenario with a population file, an edge list, a sweep and a policy."""
    ids = ["<b>Zoë</b>", "007", "=1+1", *(f"dr{n}" for n in range(37))]
    rows = [f"{name},{0.2 + n / 97},{'' if n % 4 else 7.123456789}" for n, name in enumerate(ids)]
    ties = [f"{a},{b}" for step in (1, 5) for a, b in zip(ids, ids[step:-2], strict=False)]
    files = {
        "people.csv": ["id,prior_mean,prior_strength", *rows],
        "ties.csv": ["source,target", *ties],
        "study.toml": [
            "periods = 12",
            "treatment.effect = { mean = 0.7123456, sd = 0.03 }",
            'population = { file = "people.csv", prior_strength = 23.456 }',
            'network = { file = "ties.csv" }',
            'sweep = { "population.trial_share" = [0.1, 0.3] }',
            "[[policies]]",
            'name = "<i>Small</i> trial"',
            'actions = [{ kind = "trial", at = 3, patients = 20, reach = 0.5 }]',
        ],
    }
    for name, lines in files.items():
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")
    return tmp_path / "study.toml"
