"""Playing keeps pace with the browser, so that Pause stops at the period on show."""

import threading
import time
from collections.abc import Callable
from typing import Any

import solara

LONGEST_WAIT = 2.0  # seconds


@solara.component_vue("pace.vue")
def Receipt(
    period: int, event_drawn: Callable[[Any], None], event_pressed: Callable[[Any], None]
) -> None:
    """Calls back when the browser has been given a period, and just before a play button acts."""


class Pace:
    """SolaraViz plays in a new thread each time. The one that hears the browser never waits."""

    def __init__(self, go_to: Callable[[int], None]) -> None:
        self._go_to, self.interval = go_to, 0.2  # seconds
        self._listener = threading.current_thread()
        self._stopped: list[threading.Thread] = []
        self._lock, self._caught_up = threading.Lock(), threading.Event()
        self._caught_up.set()

    def drawn(self, _: Any) -> None:
        self._caught_up.set()

    def pressed(self, paused_at: int | None) -> None:
        """Any button ends the playing so far. Pause takes back a step that was on its way."""
        with self._lock:
            self._listener, self._stopped = threading.current_thread(), threading.enumerate()
        self._caught_up.set()
        if paused_at is not None:
            self._go_to(paused_at)

    def step(self, advance: Callable[[], None]) -> None:
        thread = threading.current_thread()
        if thread is not self._listener:
            time.sleep(self.interval)
            self._caught_up.wait(LONGEST_WAIT)
        with self._lock:
            if thread is self._listener or thread not in self._stopped:
                self._caught_up.clear()
                advance()
