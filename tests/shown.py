"""Small synthetic runs, and ways to read what a figure or a finding shows."""

import warnings

from matplotlib.figure import Figure
from matplotlib.text import Text

from adoption_sim import Scenario, simulate

HOSTILE = ["=1+1", "<b>", "$x$", "../a", "_x", "試験 [red]"]


def small(**settings):
    population = {"size": 20} | settings.pop("population", {})
    with warnings.catch_warnings(action="ignore"):
        return simulate(
            Scenario(**{"periods": 8, "replicates": 4, "population": population} | settings), 1
        )


def policy(name, kind="trial", **settings):
    defaults = {"trial": {"patients": 200}, "guideline": {"use": True}}.get(kind, {})
    return {"name": name, "actions": [{"kind": kind} | defaults | settings]}


def blank():
    return Figure(layout="constrained").subplots()


def text_of(artist):
    return " ".join(" ".join(text.get_text() for text in artist.findobj(Text)).split())


def lines_of(ax):
    return {line.get_label(): line for line in ax.lines if not line.get_label().startswith("_")}
