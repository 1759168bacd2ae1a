"""Text in figures: users' words stay text, are wrapped to their measured width, and find a font."""

import re
from functools import cache

from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font

SMALL, MEDIUM, LARGE = 9, 10, 11  # sizes in points. report/figure.html relies on the smallest.


def plain(text: object) -> str:
    """A user's text as a label: `$x$` is not mathematics, and `_x` still shows in a legend."""
    label = str(text).replace("$", r"\$")
    return f" {label}" if label.startswith("_") else label


def width_of(text: str, size: float = SMALL) -> float:
    """In points."""
    return size * sum(map(_ems, text))


@cache
def _ems(letter: str) -> float:
    font = get_font(findfont(FontProperties()))
    if not font.get_char_index(ord(letter)):
        return 1.2  # as wide as a Chinese letter, or the box that stands for one
    font.set_size(72, 72)
    return font.load_char(ord(letter)).linearHoriAdvance / 2**16 / 72


def wrapped(text: object, width: float, size: float = SMALL) -> str:
    """In lines of at most `width` points. Only a word too long for a line of its own is split."""
    lines = []
    for paragraph in str(text).split("\n"):
        lines.append("")
        for word in re.findall(r"[\S\xa0]+", paragraph):  # a no-break space joins two
            if lines[-1] and width_of(f"{lines[-1]} {word}", size) > width:
                lines.append("")
            lines[-1] += " " if lines[-1] else ""
            for letter in word:
                if width_of(lines[-1] + letter, size) > max(width, 9 * size):
                    lines.append("")
                lines[-1] += letter
    return plain("\n".join(lines))


def height_of(text: str, size: float = SMALL) -> float:
    """In points."""
    return 1.25 * size * len(text.splitlines())


@cache
def family_with(letter: str) -> str | None:
    """An installed font for a letter that the usual one lacks."""
    if get_font(findfont(FontProperties())).get_char_index(ord(letter)):
        return None
    # Last Resort has every letter, as a box.
    upright = (
        f for f in fontManager.ttflist if f.style == "normal" and "Last Resort" not in f.name
    )
    ranked = sorted(upright, key=lambda font: ("Sans" not in font.name, font.name))
    return next((f.name for f in ranked if get_font(f.fname).get_char_index(ord(letter))), None)
