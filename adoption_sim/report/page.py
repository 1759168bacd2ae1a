"""Fills the templates. Everything in them is escaped, and nothing is fetched."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined

from adoption_sim.engine.versions import versions
from adoption_sim.findings import brief_of, words
from adoption_sim.findings.brief import Brief, Digest
from adoption_sim.results.tables import Tables

if TYPE_CHECKING:
    from adoption_sim.report.figures import Picture

NAME_WIDTH = 14  # letters, below which a column of names is hard to read


@cache
def templates() -> Environment:
    found = Environment(
        loader=PackageLoader("adoption_sim.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    found.filters["least_width"] = least_width
    found.filters["address"] = address
    return found


def address(svg: bytes) -> str:
    """As an image, an SVG can run no script and shares no ids with the others."""
    return f"data:image/svg+xml;base64,{b64encode(svg).decode()}"


def least_width(table: Digest) -> int:
    """In letters. With less room than this, the page lays out each row as a block of its own."""
    width = 0
    for place, heading in enumerate(table.headings):
        cells = [row[place] for row in table.rows]
        longest = max(map(len, " ".join([heading, *cells]).split()), default=0)
        whole = max(map(len, cells), default=0)  # a number stays on one line
        width += max(longest, min(whole, NAME_WIDTH) if place < table.labels else whole) + 1
    return width


def page(brief: Brief, pictures: Sequence["Picture"], made_with: Mapping[str, str] = {}) -> str:
    """The one page that every study writes."""
    pictures = sorted(pictures, key=lambda picture: picture.name != brief.figure)
    template = templates().get_template("report.html")
    return template.render(brief=brief, pictures=pictures, made_with=made_with or versions())


def extent(tables: Tables) -> str:
    count = len(tables.policies)
    parts = [words.counted(len(tables.summary) // count, "cell")] if tables.swept else []
    if count > 1:
        parts.append(f"{count - 1:,} {'policy' if count == 2 else 'policies'}")
    return ", ".join([*parts, words.counted(len(tables.runs), "run")])


def notebook(tables: Tables) -> str:
    template = templates().get_template("notebook.html")
    return template.render(extent=extent(tables), brief=brief_of(tables))
