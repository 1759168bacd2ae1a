"""`adoption-sim app`."""

import socket
import threading
import webbrowser
from contextlib import suppress
from importlib import metadata
from os import strerror
from pathlib import Path
from typing import Annotated

import typer

from adoption_sim.cli.terminal import Changes, load_scenario, progress_bar, say
from adoption_sim.errors import InputError

LECTURE = Path(__file__).parents[1] / "app" / "lecture.toml"
HOST = "127.0.0.1"


def dashboard(
    file: Annotated[
        Path | None,
        typer.Argument(help="A scenario.  [default: 1,000 physicians in a small world]"),
    ] = None,
    changes: Changes = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    browser: Annotated[bool, typer.Option(help="Open the page in a web browser.")] = True,
) -> None:
    """Play a scenario in a dashboard, which only this machine can open."""
    _check_extra()
    with suppress(KeyboardInterrupt):
        scenario = load_scenario(file or LECTURE, changes)
        with _listening(port) as listener:
            from adoption_sim.app.network import layout_of
            from adoption_sim.app.state import DashboardState

            # Once now, so that a mistake shows here and the first page need not wait.
            with progress_bar("Starting"):
                try:
                    layout_of(DashboardState(scenario).view.run)
                except InputError as error:
                    raise InputError(f"{file}: {error}" if file else str(error)) from None

            from adoption_sim.app.server import server

            title = "How physicians adopt a treatment" + (f": {file.name}" if file else "")
            ready = server(scenario, title, listener)
            address = f"http://{HOST}:{listener.getsockname()[1]}"
            say(f"The dashboard is at {address}\nPress Ctrl-C to stop it.")
            if browser:  # its request waits at the listener until the server runs
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
            ready.run([listener])


def _check_extra() -> None:
    try:
        for package in ("solara", "solara-assets", "altair"):
            metadata.version(package)
    except metadata.PackageNotFoundError:
        raise InputError(
            f'The dashboard needs {package}. Install it with: pip install "adoption-sim[app]"'
        ) from None


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(
            f"--port {port}: {strerror(error.errno or 0)}. Give another port, or 0 for a free one."
        ) from None
