"""Sentences about the choice of policy."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
import pandas as pd

from adoption_sim.findings import words
from adoption_sim.findings.choice import Choice
from adoption_sim.findings.grid import rows, truth_changes
from adoption_sim.findings.words import listed, number, percent, quoted
from adoption_sim.scenario import NO_POLICY

MOST_KEYS = 4


def overview(choice: Choice) -> Iterator[tuple[str, str]]:
    grid = choice.grid
    lucky = " With one replicate, this may be luck." * (choice.cell.replicates == 1)
    if not grid.free_settings:
        yield "Best policy", _verdict(choice) + lucky
        return
    yield "Best policy", _across_cells(choice) + lucky
    for key in choice.deciding[:MOST_KEYS]:
        yield "What changes the choice", _turn(choice, key)
    where = words.place(grid.telling(choice.at))
    yield "In one cell", f"What follows is for {where}. {_verdict(choice)}"


def _criterion(choice: Choice) -> str:
    return "net benefit" if choice.measure == "net_benefit" else words.gains(choice.cell)


def _amount(choice: Choice, amount: float) -> str:
    unit = "in net benefit" if choice.measure == "net_benefit" else words.gains(choice.cell)
    return f"{number(amount)} {unit}"


def _verdict(choice: Choice) -> str:
    names, best = choice.contenders(choice.here), choice.table.loc[choice.leader]
    several, affordable = listed(map(quoted, names)), choice.table["within_budget"]
    among = "" if affordable.all() else " within budget"
    if affordable.sum() == 1:
        return "Every policy is over budget, so doing nothing is the only choice."
    if choice.tied(choice.here):
        said = f"It is a tie: {several} give the same {_criterion(choice)} in every replicate."
    elif names[1:]:
        said = f"It is too close to call between {several}."
    elif choice.leader == NO_POLICY:
        return f"Doing nothing is best: every policy{among} does worse, by {_criterion(choice)}."
    else:
        said = f"The best policy{among} is {several}, by {_criterion(choice)}."
    if choice.leader == NO_POLICY:
        return said
    extra, name = best["extra_successes"], quoted(choice.leader) if names[1:] else "it"
    gives = f"{number(abs(extra))} {'fewer' if extra < 0 else 'more'} {words.gains(choice.cell)}"
    if choice.measure == "net_benefit":
        gives += f" and a net benefit of {number(best['net_benefit'])}"
    elif best["cost"]:
        gives += f", for a cost of {number(best['cost'])} that only [economics] would weigh"
    return f"{said} Against no policy, {name} gives {gives}."


def _across_cells(choice: Choice) -> str:
    contends = choice.contends.reshape(-1, len(choice.names))
    cells = f"{'both' if len(contends) == 2 else f'all {len(contends):,}'} cells of the sweep"
    by = f"by {_criterion(choice)}"
    always = choice.names[contends.all(axis=0)].tolist()
    level = np.count_nonzero(contends.sum(axis=1) > 1)
    if not always:
        keys = listed(map(words.setting, choice.deciding)) or "the swept settings taken together"
        idle = [words.setting(k) for k in choice.grid.free_settings if k not in choice.deciding]
        rest = f" It does not clearly depend on {listed(idle, joiner='or')}."
        return f"The best policy, {by}, depends on {keys}." + rest * bool(idle and choice.deciding)
    names = listed(map(quoted, always))
    if always[1:] and all(map(choice.tied, np.ndindex(choice.best.shape))):
        return f"It is a tie between {names}, {by}, in {cells}."
    if always[1:]:
        return f"It is too close to call between {names}, {by}, in {cells}."
    if level:
        return (
            f"Nothing clearly beats {names}, {by}, in any of the {len(contends):,} cells of the "
            f"sweep. It is too close to call in {level:,} of them."
        )
    said = "Doing nothing is best" if always == [NO_POLICY] else f"The best policy is {names}"
    return f"{said}, {by}, in {cells}: no swept setting changes the choice."


def _turn(choice: Choice, key: str) -> str:
    grid, at, said = choice.grid, choice.turning(key) or {}, []
    for verdict, run in groupby(
        grid.levels[key], lambda level: choice.verdict(choice.index(at | {key: level}))
    ):
        values = [words.value(level) for level in run]
        span = (
            f"{values[0]} to {values[-1]}" if grid.numeric(key) and values[2:] else listed(values)
        )
        said.append(f"at {span}, {verdict}")
    if len(said) > 7:
        said = [*said[:4], f"{len(said) - 5:,} more changes", said[-1]]
    held = f", with {words.place(others)}" if (others := grid.telling(at)) else ""
    return f"By {words.setting(key)}{held}: {'; '.join(said)}."


def sureness(choice: Choice) -> str:
    """Monte Carlo error, which more replicates remove, is kept apart from risk, which stays."""
    count, rank = choice.cell.replicates, choice.rank[choice.here]
    if count == 1:
        return "One replicate cannot tell the better policy from the luckier. Run more."
    # The runner-up, unless that is clearly beaten and a noisier policy is not.
    second = np.lexsort((rank, ~choice.contends[choice.here]))[1]
    if np.isinf(rank[second]) or choice.tied(choice.here):
        return ""
    name = quoted(choice.leader)
    lead, error = choice.lead[choice.here][second], choice.error[choice.here][second]
    said = [
        f"{name} leads {quoted(choice.names[second])} by {_amount(choice, lead)} (95% Monte "
        f"Carlo interval {words.interval(lead, error)}, from {count:,} paired replicates)."
    ]
    if choice.contends[choice.here][second]:
        said.append("More replicates may settle it.")
    best = choice.table.loc[choice.leader]
    worse = f" and worse than no policy in {percent(best['p_worse'])}" * (name != quoted(NO_POLICY))
    sources = ["luck", *["the uncertain effect"] * choice.grid.uncertain]
    sources += ["the ensemble's settings"] * bool(choice.grid.tables.scenario.ensemble)
    said.append(
        f"{name} turns out best in {percent(best['p_best'])} of replicates{worse}: those chances "
        f"come from {listed(sources)}, and more replicates would only measure them better."
    )
    return " ".join(said)


def budget(choice: Choice) -> str:
    over, economics = choice.table[~choice.table["within_budget"]], choice.cell.economics
    if over.empty or not economics:
        return ""
    costs = (f"{quoted(name)} ({words.value(round(c, 2))})" for name, c in over.action_cost.items())
    said = f"Over the budget of {words.value(economics.budget)}, so not chosen: {listed(costs)}."
    richest = over[choice.measure].idxmax()
    if (amount := over[choice.measure].max()) > choice.table.loc[choice.leader, choice.measure]:
        said += f" {quoted(richest)} would have had the highest net benefit, {number(amount)}."
    return said


def harm(choice: Choice) -> str:
    """How the leading policies fare where the true effect is below standard care's."""
    grid, cell = choice.grid, choice.cell
    names = [name for name in choice.contenders(choice.here) if name != NO_POLICY][:3]
    if (
        not names
        or truth_changes(cell, by=1)
        or "treatment.standard" in grid.tables.scenario.ensemble
        or "treatment" in grid.tables.swept
    ):
        return ""  # the runs' effects do not say which of them were harmful

    def outcomes(runs: pd.DataFrame) -> str:
        means = runs.groupby("policy")[choice.measure].mean()
        return listed(
            f"{quoted(name)} {'loses' if means[name] < 0 else 'gains'} "
            + _amount(choice, abs(means[name]))
            for name in names
        )

    said = []
    for key in (k for k in (*words.EFFECT_KEYS, "treatment.standard") if k in grid.free):
        runs = rows(grid.tables.runs, grid.held(key, "policy") | {"policy": names})
        gap = runs["effect"] - runs.get("treatment.standard", cell.treatment.standard)
        gaps = gap.groupby(runs[key]).mean()
        runs = runs[runs[key].isin(gaps.index[gaps < -1e-12])]
        if len(runs):
            # A slight harm can cost more than a plain one, which physicians soon notice.
            worst = runs[runs["policy"] == names[0]].groupby(key)[choice.measure].mean().idxmin()
            found = (
                f"with {words.place({key: level})}, {outcomes(rows(runs, {key: level}))}"
                for level in dict.fromkeys([gaps.idxmin(), worst])
            )
            said.append(f"Against no policy, {'; '.join(found)}.")
    standard = f"standard care's {words.value(cell.treatment.standard)}"
    runs = rows(grid.tables.runs, choice.at | {"policy": names})
    harmful = runs[runs["effect"] < cell.treatment.standard]
    if grid.uncertain and len(harmful):
        said.append(
            f"The true effect is below {standard} in {len(harmful) // len(names):,} of the "
            f"{cell.replicates:,} replicates. In those, on average, {outcomes(harmful)} against no "
            "policy."
        )
    if said:
        return " ".join(said)
    if len(harmful):
        return f"It is harmful here: the true effect is below {standard}."
    runs = rows(grid.tables.runs, {"policy": names})
    gap = runs["effect"] - runs.get("treatment.standard", cell.treatment.standard)
    if gap.min() < -1e-12:  # only where several swept keys differ from the cell on show
        at = grid.telling({key: runs.loc[gap.idxmin(), key] for key in grid.tables.swept})
        harmful = rows(runs[gap < -1e-12], at)
        return f"With {words.place(at)}, in harmful runs, {outcomes(harmful)} against no policy."
    start = " from the start" * truth_changes(cell)
    return (
        f"A treatment that is harmful{start} was not run. Sweep treatment.effect below {standard}."
    )


def designs(choice: Choice) -> Iterator[str]:
    """A policy's own swept number, such as a trial's size, is there to be chosen."""
    grid = choice.grid
    for key in grid.free_settings:
        owners = [name for name in choice.names if key.startswith(f"policies.{name}.")]
        if not owners:
            continue
        table = rows(grid.tables.comparison, grid.held(key) | {"policy": max(owners, key=len)})
        if len(within := table[table["within_budget"]]):
            best = within.loc[within[choice.measure].idxmax()]
            among = "run" if len(within) == len(table) else "within budget"
            yield (
                f"Of the values of {key} {among}, {words.value(best[key])} has the highest mean: "
                f"{_amount(choice, best[choice.measure])} against no policy."
            )
