"""The look that every figure shares. Nothing here changes matplotlib's global settings."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text
from matplotlib.typing import ColorType

from adoption_sim.files import whole
from adoption_sim.plots.lettering import family_with

# Okabe and Ito's colour-blind-safe palette, without the yellow that vanishes on white.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#595959"
WIDTH, HEIGHT = 7.5, 4.0  # of one plot, in inches. report/figure.html relies on the width.
NARROW = 3.9  # for a phone
MARGINS = 0.95  # the inches of a plot's height that its title, ticks and x label take


class ElasticFigure(Figure):
    """One that was made here, and so may grow taller to hold long legends, notes and lists."""

    def stretch(self, points: float) -> None:
        self.set_figheight(self.get_figheight() + points / 72)


def ordered_colours(count: int) -> Sequence[ColorType]:
    """Colours that darken with an ordered value."""
    return [mpl.colormaps["viridis"](shade) for shade in np.linspace(0.85, 0.0, count)]


def tidy(ax: Axes) -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#e6e6e6", linewidth=0.6)
    ax.set_axisbelow(True)
    return ax


def _layout() -> ConstrainedLayoutEngine:
    """With a margin for a browser's font, which may be a little wider."""
    return ConstrainedLayoutEngine(w_pad=0.07, h_pad=0.06, hspace=0.04)


def axes_or_new(ax: Axes | None) -> Axes:
    """The caller's axes, or those of a new pyplot figure, which a notebook will show."""
    if ax is None:
        import matplotlib.pyplot as plt

        figure = plt.figure(None, (WIDTH, HEIGHT), FigureClass=ElasticFigure, layout=_layout())
        ax = figure.subplots(height_ratios=[HEIGHT - MARGINS])
    return tidy(ax)


def stacked(size: tuple[float, float], *plots: Callable[..., Any]) -> Figure:
    """Each plot under the last, on a figure that pyplot never sees, so it needs no closing."""
    figure = ElasticFigure(size, dpi=150, layout=_layout())
    FigureCanvasAgg(figure)  # so that the layout and the PNG measure each text once between them
    heights = [size[1] / len(plots) - MARGINS] * len(plots)
    axes = figure.subplots(len(plots), squeeze=False, height_ratios=heights)
    for plot, ax in zip(plots, axes.flat, strict=True):
        plot(ax=ax)
    return figure


def set_height(ax: Axes, points: float, shrink: bool = False) -> None:
    """Make the data's area at least this tall or, with `shrink`, just this tall."""
    if isinstance(ax.figure, ElasticFigure) and (space := ax.get_subplotspec()):
        space = space.get_topmost_subplotspec()
        rows, row = space.get_gridspec(), space.rowspan.start
        inches = np.array(rows.get_height_ratios(), float)  # as `stacked` set them
        if shrink or points > 72 * inches[row]:
            ax.figure.stretch(points - 72 * inches[row])
            inches[row] = points / 72
            rows.set_height_ratios(inches)


@contextmanager
def _saving() -> Iterator[None]:
    # Hinting is slow, and does little at this resolution.
    settings: Any = {"svg.hashsalt": "adoption_sim", "svg.fonttype": "none", "text.hinting": "none"}
    with mpl.rc_context(settings), warnings.catch_warnings():
        # A letter that no installed font has is a box in the PNG, but stays text in the SVG.
        warnings.filterwarnings(
            "ignore", r"Glyph \d+ .* missing from|Matplotlib currently does not"
        )
        yield


def lay_out(figure: Figure) -> None:
    """Place everything once. Otherwise each format would place it again, and be drawn twice."""
    if not (engine := figure.get_layout_engine()):
        return
    for text in figure.findobj(Text):
        if not text.get_text().isascii():
            spare = sorted(filter(None, set(map(family_with, text.get_text()))))
            text.set_fontfamily([*text.get_fontfamily(), *spare])
    with _saving():
        engine.execute(figure)
    figure.set_layout_engine(None)


def write_figure(figure: Figure, file: Any, kind: str) -> None:
    """To a path or an open file, the same bytes on every run."""
    lay_out(figure)
    options: Any = {
        "png": {"pil_kwargs": {"compress_level": 2}},
        "svg": {"metadata": {"Date": None}},
    }
    with _saving():
        figure.savefig(file, format=kind, dpi=150, **options.get(kind, {}))


def save_figure(figure: Figure, stem: Path, formats: Sequence[str] = ("png", "svg")) -> None:
    """Write `stem`.png and `stem`.svg."""
    for kind in formats:
        with whole(stem.with_name(f"{stem.name}.{kind}")) as draft:
            write_figure(figure, draft, kind)
