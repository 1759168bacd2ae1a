"""Saves figures beside a page, as pictures for the macros of figure.html to embed."""

from base64 import b64encode
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from adoption_sim.plots.gallery import exhibits
from adoption_sim.plots.style import save_figure
from adoption_sim.results.folder import Folder
from adoption_sim.results.tables import Tables


class Picture(NamedTuple):
    name: str
    caption: str
    svg: bytes

    @property
    def address(self) -> str:
        """As an image, an SVG can run no script and shares no ids with the others."""
        return f"data:image/svg+xml;base64,{b64encode(self.svg).decode()}"


def picture(figure: Figure, stem: Path, caption: str) -> Picture:
    """Write `stem`.png and `stem`.svg."""
    save_figure(figure, stem)
    return Picture(stem.name, caption, stem.with_name(f"{stem.name}.svg").read_bytes())


def pictures(out: Folder, tables: Tables) -> list[Picture]:
    """Draw and write every figure that applies to a run, the one to lead with first."""
    return [picture(e.draw(tables), out.draft(e.name), e.caption) for e in exhibits(tables)]
