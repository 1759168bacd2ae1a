"""What `adoption-sim app` refuses."""

import socket
import sys

import pytest

from adoption_sim.cli import main


@pytest.fixture
def refusal(monkeypatch, capsys):
    def refuse(*arguments):
        monkeypatch.setattr(sys, "argv", ["adoption-sim", "app", "--no-browser", *arguments])
        with pytest.raises(SystemExit) as stopped:
            main()
        assert stopped.value.code == 2
        return capsys.readouterr().err

    return refuse


def test_a_busy_port(refusal):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        message = refusal("--port", str(port))
    assert f"--port {port}:" in message and "Give another port" in message


def test_a_bad_file(refusal, tmp_path):
    path = tmp_path / "study.toml"
    assert "study.toml: cannot be read" in refusal(str(path))
    path.write_text("period = 3")
    assert "Did you mean periods?" in refusal(str(path))
    path.write_text("periods = 5000")
    assert "study.toml: periods: the dashboard's limit" in refusal(str(path), "--port", "0")


def test_a_missing_extra(refusal, monkeypatch):
    monkeypatch.setattr(sys, "path", [])  # so that no installed package is found
    assert 'pip install "adoption-sim[app]"' in refusal()
