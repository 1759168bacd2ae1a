"""Serving the dashboard to this machine alone, with no use of the internet."""

import os
import socket
import warnings
from typing import Any

import solara
import solara.server.settings
import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from adoption_sim.scenario import Scenario

_served: dict[str, Any] = {}  # Solara finds `Page` by name, so what it shows waits here


@solara.component
def Page() -> None:
    _served["page"]()


@solara.component
def Layout(children: list) -> None:
    """In place of Solara's own, whose sidebar covers the page on a narrow screen."""
    solara.Div(children=children)


def server(scenario: Scenario, title: str, listener: socket.socket) -> uvicorn.Server:
    """Ready to `run([listener])`. Solara's settings are global, so a process has only one."""
    os.environ["SOLARA_APP"] = __name__
    settings = solara.server.settings
    settings.main.mode = "production"
    settings.telemetry.mixpanel_enable = False  # by default Solara reports its use
    settings.theme.show_banner, settings.theme.loader = False, "plain"
    settings.theme.title = "adoption-sim"
    settings.kernel.cull_timeout = "3h"
    # Scripts come from the installed solara-assets, and a missing one is not fetched.
    solara.settings.assets.proxy, solara.settings.assets.cdn = True, ""

    warnings.filterwarnings("ignore", "Cookies with samesite")  # about embedding in other sites
    solara.settings.main.check_hooks = "off"  # advice for authors, which Mesa 3.3 sets off

    # Both read the settings as they load.
    from solara.server.starlette import lifespan, routes

    from adoption_sim.app.page import Dashboard

    _served["page"] = lambda: Dashboard(scenario, title)
    # Not Solara's own app, which spends seconds compressing scripts that never leave the machine.
    app = Starlette(routes=routes, lifespan=lifespan)
    guarded = _own_pages_only(app, listener.getsockname()[1])
    return uvicorn.Server(uvicorn.Config(guarded, log_level="error", timeout_graceful_shutdown=2))


def _own_pages_only(app: ASGIApp, port: int) -> ASGIApp:
    """A web page from elsewhere could otherwise use the browser to read the user's physicians."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            headers = Headers(scope=scope)
            host = headers.get("host", "")
            local = host.partition(":")[0] in ("localhost", "127.0.0.1")
            if not local or headers.get("origin", f"http://{host}") != f"http://{host}":
                refusal = PlainTextResponse(f"Open http://127.0.0.1:{port} instead.", 403)
                return await refusal(scope, receive, send)
        await app(scope, receive, send)

    return guarded
