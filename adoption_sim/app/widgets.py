"""The page's inputs. Each is the browser's own, and so serves a keyboard and a screen reader."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import solara


@solara.component_vue("finder.vue")
def Finder(event_entered: Callable[[str], None]) -> None:
    """A box for a physician's id."""


@solara.component_vue("menu.vue")
def _Buttons(name: str, texts: list[str], chosen: int, event_chose: Callable[[int], None]) -> None:
    """Not a drop-down list, which would cut long names short."""


def menu(name: str, options: Mapping[str, Any], chosen: str, choose: Callable[[Any], None]) -> None:
    """`options` has a value for each text. If `chosen` is not among them, none is marked."""
    texts, values = list(options), list(options.values())
    place = texts.index(chosen) if chosen in texts else -1
    _Buttons(name=name, texts=texts, chosen=place, event_chose=lambda to: choose(values[to]))


@solara.component_vue("slider.vue")
def _Range(name: str, texts: list[str], answer: dict, event_moved: Callable[[dict], None]) -> None:
    """`answer` has the place among `texts`, and the number of the last move that was heard."""


@solara.component
def Track(
    name: str,
    stops: Sequence[Any],
    value: Any,
    move: Callable[[Any], None],
    text: Callable[[Any], str] = "{:,.10g}".format,
) -> None:
    """A slider. It holds an index into `stops`, so that it never rounds a value."""
    heard, set_heard = solara.use_state(0)
    texts = solara.use_memo(lambda: [text(stop) for stop in stops], [stops, text])

    def moved(to: dict) -> None:
        move(stops[min(to["place"], len(stops) - 1)])
        set_heard(to["move"])

    answer = {"place": stops.index(value), "move": heard}
    _Range(name=name, texts=texts, answer=answer, event_moved=moved)
