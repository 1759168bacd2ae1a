"""The words around a plot: its title, legend, note and axes. Each is wrapped to its share of the
plot's width, and the figure grows to hold its lines, so that none is cut off or covers the data.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import EngFormatter, MaxNLocator

from adoption_sim.findings import words
from adoption_sim.findings.grid import spaced
from adoption_sim.plots.lettering import LARGE, MEDIUM, SMALL, height_of, width_of, wrapped
from adoption_sim.plots.style import GREY, NARROW, ElasticFigure, set_height

# Shares of a plot's width. A legend and the names of rows push the data to one side, and a title or
# a note still has to fit.
LEGEND_SHARE, ROWS_SHARE, TEXT_SHARE = 0.23, 0.27, 0.7
LONGEST_NAME = 60  # letters
LEGEND: dict = {"frameon": False, "fontsize": SMALL, "title_fontsize": SMALL, "alignment": "left"}
DATES = ["%Y", "%b\n%Y", *["%d\n%b\n%Y"] * 4]  # for ticks that are years, months or days apart


def names(levels: Iterable[Any], longest: int = LONGEST_NAME) -> dict[Any, str]:
    """A name for each value of a key. Different ones never share it."""
    full = {level: words.value(level) for level in levels}
    short = words.short_names(full.values(), longest)
    return {level: short[name].replace(" …", "\xa0…") for level, name in full.items()}


def room(ax: Axes) -> float:
    """The width in points of a plot, with its margins."""
    space, figure = ax.get_subplotspec(), ax.figure
    share = len(space.colspan) / space.get_gridspec().ncols if space else ax.get_position().width
    return 72 * share * figure.bbox.width / figure.dpi


def is_narrow(ax: Axes) -> bool:
    """On a phone the legend goes above the data, and the title and note take the whole width."""
    return isinstance(ax.figure, ElasticFigure) and ax.figure.get_figwidth() <= NARROW


def fitted(ax: Axes, text: str, share: float, size: float = SMALL, free_lines: int = 0) -> str:
    """Wrapped to a share of the plot's width, with height added for all but its `free_lines`."""
    text = wrapped(text, share * room(ax), size)
    if isinstance(ax.figure, ElasticFigure):
        ax.figure.stretch(height_of("\n".join(text.splitlines()[free_lines:]), size))
    return text


def titles(ax: Axes, title: str, x: str | None = None, y: str | None = None) -> None:
    if y is not None:
        ax.set_ylabel(y := wrapped(y, 230, MEDIUM))
        set_height(ax, max((width_of(line, MEDIUM) for line in y.splitlines()), default=0))
    if is_narrow(ax):
        ax.figure.suptitle(fitted(ax, title, 0.94, LARGE, 1), fontsize=LARGE)
    else:  # at a stated height, which spares matplotlib a slow search for one
        ax.set_title(fitted(ax, title, _text_share(ax), LARGE, 1), fontsize=LARGE, y=1)
    if x is not None:
        ax.set_xlabel(fitted(ax, x, 0.6, MEDIUM, 1))


def _text_share(ax: Axes) -> float:
    return TEXT_SHARE - height_of(ax.get_ylabel(), MEDIUM) / room(ax)


def legend_of(ax: Axes, title: str, width: float) -> tuple[dict[str, Any], float]:
    """The arguments of a legend of the plot's labelled lines, and its height in points."""
    handles, labels = ax.get_legend_handles_labels()
    labels = [wrapped(label.replace(r"\$", "$"), width) for label in labels]  # they are `plain`
    title = wrapped(title, width + 25)
    gap = 0.9 if any("\n" in label for label in labels) else 0.5  # in letters' heights
    options = {"handles": handles, "labels": labels, "title": title or None, "labelspacing": gap}
    return options | LEGEND, sum(height_of(text) + gap * SMALL for text in [title, *labels])


def legend(ax: Axes, title: str = "") -> None:
    """Beside the data, never over it."""
    options, height = legend_of(ax, title, (0.75 if is_narrow(ax) else LEGEND_SHARE) * room(ax))
    if is_narrow(ax):
        options["frameon"] = True  # or its marks could pass for data
        short = max(map(width_of, options["labels"])) < 80
        options["ncols"] = 2 if short and len(options["labels"]) > 3 else 1
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0.2, **options)
        ax.figure.stretch(height / options["ncols"])  # type: ignore[union-attr]
    else:
        ax.legend(loc="upper left", bbox_to_anchor=(1.01, 1), borderaxespad=0, **options)
        set_height(ax, height)


def footnote(ax: Axes, *sentences: str) -> None:
    """Under the x label, so that it survives a change of title."""
    text, look = " ".join(filter(None, sentences)), {"fontsize": SMALL, "color": GREY}
    if is_narrow(ax):
        ax.figure.supxlabel(fitted(ax, text, 0.94), x=0.02, ha="left", **look)
    else:
        ax.annotate(
            fitted(ax, text, _text_share(ax)), (0, 0), (0, -6), ("axes fraction", ax.xaxis.label),
            "offset points", va="top", annotation_clip=False, **look,  # type: ignore[arg-type]
        )  # fmt: skip


def name_rows(ax: Axes, labels: Iterable[str], pitch: float = 17) -> None:
    """For rows drawn at 0, 1, 2 and so on downwards, at least `pitch` points apart."""
    labels = [wrapped(text, (0.4 if is_narrow(ax) else ROWS_SHARE) * room(ax)) for text in labels]
    ax.set_yticks(range(len(labels)), labels, fontsize=SMALL)
    ax.set_ylim(len(labels) - 0.5, -0.5)
    ax.grid(False, axis="y")
    pitch = max([pitch, *(height_of(label) + 5 for label in labels)])
    set_height(ax, max(pitch * len(labels), 80), shrink=True)


def name_ticks(axis: Any, levels: Sequence[Any]) -> None:
    """For values drawn at 0, 1, 2 and so on."""
    across, named = axis.axis_name == "x", names(levels)
    ticks = spaced(range(len(levels)), 9 if across else 14)
    labels = [wrapped(named[levels[tick]], 0.22 * room(axis.axes)) for tick in ticks]
    widest = max((width_of(line) for text in labels for line in text.splitlines()), default=0)
    tallest, style = max(map(height_of, labels), default=0), {}
    if across and (widest + 6) * len(ticks) > 0.55 * room(axis.axes):
        style = {"rotation": 90, "ha": "right", "va": "center", "rotation_mode": "anchor"}
    axis.set_ticks(ticks, labels, fontsize=SMALL, **style)
    if not across:
        set_height(axis.axes, (tallest + 5) * len(ticks))
    elif isinstance(axis.figure, ElasticFigure):
        axis.figure.stretch((widest if style else tallest) - MEDIUM)


def in_percent(axis: Any) -> None:
    axis.set_major_formatter(lambda share, _: f"{round(100 * share, 8):g}%")


def in_thousands(axis: Any) -> None:
    """As 250k or 1.5M, where a multiplier in the corner would be missed."""
    if np.abs(axis.get_view_interval()).max() >= 10_000:
        axis.set_major_formatter(EngFormatter(sep=""))


def top_share(highest: float) -> float:
    """A scale of shares runs to 100%, unless that would flatten them all."""
    return 0.2 if 0 < highest <= 0.2 else 1


def shares_on_y(ax: Axes, highest: float = 1) -> None:
    top = top_share(highest)
    ax.set(ylim=(-0.02 * top, 1.02 * top), yticks=np.linspace(0, top, 5))
    in_percent(ax.yaxis)


def periods_on_x(ax: Axes) -> None:
    """By their dates, if dates are what has been drawn."""
    most = 6 if room(ax) > 200 else 3
    if isinstance(ax.xaxis.get_major_locator(), AutoDateLocator):
        ax.set_xlabel("Date")
        ax.xaxis.set_major_locator(ticks := AutoDateLocator(minticks=most // 3, maxticks=most))
        dates = ConciseDateFormatter(ticks, formats=DATES, zero_formats=DATES, show_offset=False)
        ax.xaxis.set_major_formatter(dates)
    else:
        ax.set_xlabel("Period")
        ticks = MaxNLocator(max(most, 4), integer=True, min_n_ticks=1, steps=[1, 2, 5, 10])  # type: ignore
        ax.xaxis.set_major_locator(ticks)
    ax.margins(x=0.01)
