"""Writes a run's figures, and the report that holds them."""

from adoption_sim.files import write_text
from adoption_sim.findings import brief_of
from adoption_sim.plots.gallery import FIGURES
from adoption_sim.report.figures import pictures
from adoption_sim.report.page import page
from adoption_sim.results.folder import Folder
from adoption_sim.results.tables import Tables

# Which figures a run draws depends on its results, and a file of the user's that is in the way has
# to be found before it starts.
FILES = ("report.html", *(f"{name}.{kind}" for name in FIGURES for kind in ("png", "svg")))


def write_report(out: Folder, tables: Tables) -> None:
    made_with = tables.versions | {"engine": tables.engine}
    write_text(page(brief_of(tables), pictures(out, tables), made_with), out.draft("report.html"))
    out.publish()
