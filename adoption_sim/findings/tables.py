"""The few tables that people read, with their numbers rounded and put into text."""

from typing import Any

import numpy as np
import pandas as pd

from adoption_sim.findings import market, patients, words
from adoption_sim.findings.brief import Digest, digest
from adoption_sim.findings.choice import Choice
from adoption_sim.findings.grid import Grid, rows, spaced
from adoption_sim.findings.ledger import in_column, places_for
from adoption_sim.findings.words import number, percent
from adoption_sim.results.choice import margin, worths
from adoption_sim.results.harmfulness import treated_at_end

FIRST_ROWS, MOST_ROWS, DATES_SHOWN = 16, 60, 7
TREATED = "Patients treated at end"
NET = "Net: the extra successes less the extra harms at their weight, rounded to add up."


def of_adoption(grid: Grid) -> list[Digest]:
    """A large sweep's first table is cut to fit a screen, and a longer one follows."""
    if not grid.free:
        return [*([market.by_treatment(grid)] if grid.cell().rivals else []), _over_time(grid)]
    found = [_adoption(grid, _cells(grid, most)) for most in (FIRST_ROWS, MOST_ROWS)]
    return found[:1] if found[0] == found[1] else [found[0], found[1]._replace(title="More cells")]


def of_policies(choice: Choice) -> list[Digest]:
    at = choice.grid.varying(choice.at)
    where = f"For {words.place(at)}." if at else ""
    found = [_comparison(choice)]
    if choice.cell.has_harm and choice.ledger:
        columns = {"Policy": choice.ranked.index} | _outcomes(choice)
        found.append(digest("Successes and harms, before discounting", columns, where, NET))
    if choice.grid.free_settings:
        found.append(_choices(choice))
    return [*found, _risk(choice, where), _uptake(choice, where)]


def _keys(table: pd.DataFrame, keys: list[str]) -> dict[str, Any]:
    return {words.setting_name(key): map(words.value, table[key]) for key in keys}


def _cut(shown: int, cells: int, file: str) -> str:
    return f"Shows {shown} of the {cells:,} cells; {file} has them all." if shown < cells else ""


def _harmful(grid: Grid, table: pd.DataFrame) -> dict[str, Any]:
    """A column on when the treatment is harmful, if it is in any of these rows of a table."""
    found = [
        grid.harmfulness(grid.at_row(row) | {"policy": name}) for row, name in table.policy.items()
    ]
    column = [patients.when_harmful(h, grid.clock) if h.replicates.any() else "no" for h in found]
    return {"Harmful": column} if any(harm.replicates.any() for harm in found) else {}


def _cells(grid: Grid, most: int) -> list[int]:
    """Whole rows of the sweep, so that neighbours can be compared, with the user's own cell."""
    keys = grid.tables.swept
    shape = [len(grid.order[key]) for key in keys]
    kept = list(shape)
    while np.prod(kept) > most:
        kept[np.argmax(kept)] = min(max(kept) - 1, most)
    chosen = [
        sorted(map(grid.order[key].index, grid.thinned(key, few)))
        for key, few in zip(keys, kept, strict=True)
    ]
    return np.arange(np.prod(shape)).reshape(shape)[np.ix_(*chosen)].ravel().tolist()


def _over_time(grid: Grid) -> Digest:
    curve = grid.curves(grid.reference)
    curve = curve.iloc[spaced(range(len(curve)), DATES_SHOWN)]
    bands = zip(curve["adopted_low"], curve["adopted_high"], strict=True)
    columns = {
        "When": (words.capital(grid.clock.name(period)) for period in curve["period"]),
        "Adopted": map(percent, curve["adopted"]),
        "90% range": (_range(percent(low), percent(high)) for low, high in bands),
        "Using": map(percent, curve["using"]),
        "Patients treated": curve["treated_share"].map(percent).where(curve["period"] > 0, ""),
    }
    title = f"The uptake of {words.treatment(grid.cell())}"
    return digest(title, columns, "Adopted: convinced at some time.")


def _range(low: str, high: str) -> str:
    return "" if low == high else f"{low} to {high}"


def _time(periods: float) -> str:
    return "not reached" if np.isnan(periods) else f"{periods:,.0f}"


def _shares(grid: Grid, table: pd.DataFrame) -> dict[str, Any]:
    """For these rows of the summary."""
    if grid.cell().rivals:
        return market.by_row(grid, table)
    columns: dict[str, Any] = {
        "Adopted at start": map(percent, table["adopted_start"]),
        "Adopted at end": map(percent, table["adopted_end"]),
        f"{words.capital(grid.clock.unit)}s to 50%": map(_time, table["t50"]),
        "Using at end": map(percent, table["using_end"]),
    }
    if patients.matter(grid):
        columns[TREATED] = map(percent, treated_at_end(grid.tables)[table.index])
    return columns


def _adoption(grid: Grid, cells: list[int]) -> Digest:
    table = grid.tables.summary.iloc[cells]
    labels = _keys(table, grid.free) | (_harmful(grid, table) if patients.matter(grid) else {})
    cut = _cut(len(cells), len(grid.tables.summary), "summary.csv")
    title, note = ("Use", market.NOTE) if grid.cell().rivals else ("Adoption", "")
    columns = labels | _shares(grid, table)
    return digest(f"{title} in each cell", columns, note, cut, labels=len(labels))


def _summary(choice: Choice) -> pd.DataFrame:
    """Its rows, in the order of the ranking."""
    found = rows(choice.grid.tables.summary, choice.at)
    return found.iloc[choice.table.index.get_indexer(choice.ranked.index)]


def _uptake(choice: Choice, where: str) -> Digest:
    table, summary = choice.ranked, _summary(choice)
    columns = {"Policy": table.index} | _shares(choice.grid, summary)
    if choice.cell.rivals:
        where += f" {market.NOTE}"
    elif "peak_uplift" in table:
        columns["Peak uplift"] = (number(points, 2) for points in table["peak_uplift"])
        where += " Peak uplift: the largest change in the share of all patients treated, in points."
    return digest("Physicians and patients", columns, where.strip())


def _comparison(choice: Choice) -> Digest:
    table, ledger = choice.ranked, choice.ledger
    columns: dict[str, Any] = {"Policy": table.index}
    if ledger:
        columns |= ledger.columns()
    else:
        columns |= _outcomes(choice) | _halving(choice)
        if table["cost"].any():
            columns["Cost"] = map(words.price, table["action_cost"])
    chances = table["p_best"].map(lambda p: percent(p) if choice.cell.replicates > 1 else "")
    columns["Chance of being best"] = chances.where(table["within_budget"], "over budget")
    title = "Gains and costs against no policy"
    if ledger:
        return digest(title + ledger.title, columns, ledger.note(choice.cell, choice.grid.drawn()))
    return digest(title, columns, NET if choice.cell.has_harm else "")


def _halving(choice: Choice) -> dict[str, Any]:
    """After a reversal: how soon half as many patients get the treatment."""
    summary, grid = _summary(choice), choice.grid
    if "treated_halved_after" not in summary or not (summary["reversal"] > 0).all():
        return {}
    heading = f"{words.capital(grid.clock.unit)}s for patients treated to halve"
    times = map(_time, summary["treated_halved_after"])
    return {heading: times} if grid.harmfulness(choice.at).one_reversal else {}


def _outcomes(choice: Choice) -> dict[str, Any]:
    """Undiscounted. With a harm: successes − harms at their weight = net successes."""
    table, gains = choice.ranked, words.gains(choice.cell)
    if not choice.cell.has_harm:
        return {f"Extra {gains}": map(number, table["extra_successes"])}
    both = table[["extra_successes", "extra_net_successes"]]
    step = places_for(both.abs().max(axis=None), 3)
    gross, net = (column.round(step) for _, column in both.items())
    return {
        f"Extra {gains}": in_column(gross, step),
        "Extra harms": map(number, table["extra_harms"]),
        "Harms at their weight": in_column(gross - net, step),
        f"Net {gains}": in_column(net, step),
    }


def _risk(choice: Choice, where: str) -> Digest:
    table, ledger, measure = choice.ranked, choice.ledger, choice.measure
    shown, notes = ledger.cell if ledger else number, [where]
    heading = "Net benefit" if ledger else f"Extra {words.net_gains(choice.cell)}"
    columns: dict[str, Any] = {"Policy": table.index, heading: map(shown, table[measure])}
    if (count := choice.cell.replicates) > 1:
        ends = (map(shown, table[f"{measure}_{end}"]) for end in ("low", "high"))
        columns["±"] = map(shown, margin(table[f"{measure}_se"], count))
        columns["90% range"] = map(_range, *ends)
        columns["Chance of being worse"] = map(percent, table["p_worse"])
        notes.append("±: the mean's 95% Monte Carlo error. Worse: than no policy.")
    if ledger:
        columns["ICER"] = (
            "over budget" if not within else "dominated" if dominated else number(ratio)
            for within, dominated, ratio in table[["within_budget", "dominated", "icer"]].values
        )
        notes.append(
            f"ICER: the extra cost of {ledger.unit.one} gained over the next cheaper undominated "
            f"option{f', not in {ledger.scale}s' if ledger.scale else ''}."
        )
    return digest(f"Risk and value{ledger.title}" if ledger else "Risk", columns, *notes)


def _choices(choice: Choice) -> Digest:
    grid, ranking, cells = choice.grid, choice.ranking, _cells(choice.grid, MOST_ROWS)
    table = grid.tables.comparison.iloc[
        np.multiply(cells, len(ranking.names)) + ranking.best[cells]
    ]
    labels = _keys(table, grid.free_settings) | _harmful(grid, table) | {"Best": table["policy"]}
    if any(close := [words.listed(ranking.contenders(cell)[1:], 3) for cell in cells]):
        labels["Too close to call"] = close
    treated = f"Patients on {choice.cell.treatment.name} at end" if choice.cell.rivals else TREATED
    columns = {
        "Net benefit" if choice.ledger else "Gain": map(words.amount, worths(table)),
        treated: map(percent, treated_at_end(grid.tables)[table.index]),
    }
    cut = _cut(len(cells), len(ranking.best), "comparison.csv")
    return digest("The best policy in each cell", labels | columns, cut, labels=len(labels))
