"""Saves figures beside a page, as pictures for the macros of figure.html to embed."""

from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from adoption_sim.plots.gallery import exhibits
from adoption_sim.plots.style import NARROW, save_figure, write_figure
from adoption_sim.results.folder import Folder
from adoption_sim.results.tables import Tables


class Picture(NamedTuple):
    name: str
    caption: str
    svg: bytes
    narrow: bytes = b""  # the same, laid out for a phone


def picture(figure: Figure, stem: Path, caption: str) -> Picture:
    """Write `stem`.png and `stem`.svg."""
    save_figure(figure, stem)
    return Picture(stem.name, caption, stem.with_name(f"{stem.name}.svg").read_bytes())


def pictures(out: Folder, tables: Tables) -> list[Picture]:
    """Draw and write every figure that applies to a run."""
    found = []
    for place, exhibit in enumerate(exhibits(tables)):
        narrow = BytesIO()
        if place < 2 and exhibit.fits_a_phone:  # a page opens with one of the first two
            write_figure(exhibit.draw(tables, NARROW), narrow, "svg")
        wide = picture(exhibit.draw(tables), out.draft(exhibit.name), exhibit.caption)
        found.append(wide._replace(narrow=narrow.getvalue()))
    return found
