"""Keeping play in step with the browser, so that Pause and a trial land where they seem to."""

import threading
from collections.abc import Callable
from typing import Any

import solara

PATIENCE = 2.0  # seconds


@solara.component_vue("pace.vue")
def Receipt(period: int, event_drawn: Callable[[Any], None]) -> None:
    """Calls back when the browser has been given a new period."""


class Pace:
    """Made on the thread that hears from the browser, which must therefore never wait."""

    def __init__(self) -> None:
        self._listener = threading.current_thread()
        self._caught_up = threading.Event()
        self._caught_up.set()

    def drawn(self, _: Any) -> None:
        self._listener = threading.current_thread()
        self._caught_up.set()

    def wait(self) -> None:
        if threading.current_thread() is not self._listener:
            self._caught_up.wait(PATIENCE)
        self._caught_up.clear()
