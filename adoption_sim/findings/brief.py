"""What any study has to say, in the order of its page. The terminal prints the start of it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple


class Finding(NamedTuple):
    topic: str
    text: str


class Digest(NamedTuple):
    """A table for people to read, with its numbers rounded and put into text."""

    title: str
    headings: list[str]
    rows: list[list[str]]
    labels: int  # how many of the first columns are words, not numbers
    note: str
    keys: Sequence[str] = ()  # where each row is a setting, what a user types for it


class Brief(NamedTuple):
    title: str
    about: str  # what was run
    answer: list[Finding]  # a lead, and then up to four short ones
    tables: list[Digest]  # the first supports the answer
    doubts: list[Finding]
    settings: list[Digest]
    details: Sequence[Finding] = ()
    figure: str = ""  # the name of the one that supports the answer; by default the first

    @property
    def findings(self) -> list[Finding]:
        return [*self.answer, *self.doubts, *self.details]


def said(*found: tuple[str, str]) -> list[Finding]:
    """A topic with no text does not apply, and is left out."""
    return [Finding(topic, text) for topic, text in found if text]


def noted(notes: Iterable[str]) -> list[Finding]:
    return [Finding("Note", note) for note in notes]


def digest(
    title: str, columns: Mapping[str, Iterable[str]], *notes: str, labels: int = 1
) -> Digest:
    """A column of numbers that is all blank is left out."""
    filled = {heading: list(cells) for heading, cells in columns.items()}
    filled = {h: cells for n, (h, cells) in enumerate(filled.items()) if n < labels or any(cells)}
    rows = [list(row) for row in zip(*filled.values(), strict=True)]
    return Digest(title, list(filled), rows, labels, " ".join(filter(None, notes)))
