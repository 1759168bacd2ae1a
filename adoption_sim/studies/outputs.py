"""For the studies whose result is one CSV file, with a figure and a page beside it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from adoption_sim.errors import InputError
from adoption_sim.files import check_replaceable, write_csv, write_text
from adoption_sim.findings.brief import Brief


def check_out(out: Path, inputs: Sequence[Path], overwrite: bool) -> None:
    if out.suffix.lower() != ".csv":
        raise InputError(f"{out}: the result must go in a CSV file. End its name with .csv.")
    check_replaceable([out, *map(out.with_suffix, (".png", ".svg", ".html"))], inputs, overwrite)


def write_out(table: pd.DataFrame, brief: Brief, figure: Any, caption: str, out: Path) -> None:
    from adoption_sim.report.figures import picture
    from adoption_sim.report.page import page

    write_csv(table, out)
    drawn = picture(figure, out.with_suffix(""), caption)
    write_text(page(brief, [drawn]), out.with_suffix(".html"))
