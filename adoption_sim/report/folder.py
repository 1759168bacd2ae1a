"""Writes a run's figures, and the report that holds them."""

from adoption_sim.files import write_text
from adoption_sim.plots.gallery import exhibits
from adoption_sim.plots.style import save_figure
from adoption_sim.report.page import Picture, report
from adoption_sim.results.folder import Folder
from adoption_sim.results.tables import Tables


def write_report(out: Folder, tables: Tables) -> None:
    pictures = []
    for exhibit in exhibits(tables):
        _, svg = (out.file(f"{exhibit.name}.{kind}") for kind in ("png", "svg"))
        save_figure(exhibit.draw(tables), svg.with_suffix(""))
        pictures.append(Picture(exhibit.name, exhibit.caption, svg.read_bytes()))
    write_text(report(tables, pictures), out.file("report.html"))
