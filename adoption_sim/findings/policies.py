"""Sentences about the choice of policy."""

from typing import Any

import numpy as np

from adoption_sim.findings import market, words
from adoption_sim.findings.choice import Choice
from adoption_sim.findings.grid import rows
from adoption_sim.findings.patients import doubtful_rows, when_harmful
from adoption_sim.findings.words import listed, more, number, percent, quoted
from adoption_sim.results.choice import criterion, worths
from adoption_sim.results.harmfulness import harmed, treated_at_end
from adoption_sim.scenario import NO_POLICY

FEW = 30  # replicates, whose mean needs a caution


def verdict(choice: Choice) -> str:
    grid, affordable, name = choice.grid, choice.table["within_budget"], quoted(choice.subject)
    among = "" if affordable.all() else " within budget"
    gives = _amount(choice, choice.table[choice.measure][choice.subject])
    gives = f"a net benefit of {gives}" if choice.ledger else f"a gain of {gives}"
    if affordable.sum() == 1:
        said = f"every policy is over budget. The best of them, {name}, would have {gives}."
    elif choice.ranking.tied(choice.place):
        said = f"it is a tie: {listed(map(quoted, choice.contenders), 3)} each have {gives}."
    elif choice.leader == NO_POLICY:
        best = "leads, but it is too close to call" if choice.contenders[1:] else "is best"
        said = f"doing nothing {best}. Of the policies{among}, {name} is best, with {gives}."
    elif choice.contenders[1:]:
        said = f"it is too close to call. {name} leads{among}, with {gives} over doing nothing."
    else:
        said = f"the best policy{among} is {name}, with {gives} over doing nothing."
    said = words.capital(grid.scope({key: choice.at[key] for key in choice.deciding}) + said)
    if (harm := grid.harmfulness(choice.at)).replicates.any():
        which = words.capital(words.treatment(choice.cell))
        said += f" {which} is harmful {when_harmful(harm, grid.clock)}."
    return said


def _amount(choice: Choice, size: float) -> str:
    """In what the policies are judged by, and as the table has it."""
    return (
        choice.ledger.text(size)
        if choice.ledger
        else f"{number(size)} {words.net_gains(choice.cell)}"
    )


def costs(choice: Choice) -> str:
    if choice.ledger and choice.cell.economics:
        return choice.ledger.spent(choice.cell.economics.budget)
    row = choice.table.loc[choice.subject]
    cost = words.price(row["action_cost"])
    return f"{cost}, which is not weighed: there is no [economics]." if row["cost"] else ""


def buys(choice: Choice) -> str:
    grid, name, row = choice.grid, choice.subject, choice.table.loc[choice.subject]
    said = more(number(row[choice.measure]), words.net_gains(choice.cell))
    if choice.ledger:
        said = choice.ledger.bought()
    if choice.cell.has_harm:
        economics = choice.cell.economics
        successes = more(number(row["extra_successes"]), words.gains(choice.cell))
        said += f", from {successes} and {more(number(row['extra_harms']), 'harms')}"
        said += " before discounting" if economics and economics.discount_rate else ""
    if choice.cell.rivals:
        return f"{said}. {market.shift(grid, name)}"
    treated = treated_at_end(grid.tables)[rows(grid.tables.summary, choice.at).index]
    ends = treated.set_axis(choice.table.index).map(percent)
    share = "the share of patients treated"
    if peak := row.get("peak_uplift"):
        moves = "raises" if peak > 0 else "lowers"
        said += f". It {moves} {share} by up to {number(abs(peak), 2)} points"
        share = "that share"
    return (
        f"{said}. In {grid.clock.name(choice.cell.periods)} {share} is {ends[name]}, against "
        f"{ends[NO_POLICY]} with no policy."
    )


def how_sure(choice: Choice) -> str:
    """Risk, which stays, is kept apart from Monte Carlo error, which more replicates remove."""
    count, ranking, place = choice.cell.replicates, choice.ranking, choice.place
    if count == 1:
        return "One replicate cannot tell the better policy from the luckier. Run more."
    row, unknown = choice.table.loc[choice.subject], choice.grid.unknowns(choice.at)
    best = f"best in {percent(row['p_best'])} and " if row["within_budget"] else ""
    sources = f"luck, and for not knowing {unknown}" if unknown else "luck alone"
    said = (
        f"Of {count:,} replicates, it is {best}worse than doing nothing in "
        f"{percent(row['p_worse'])}. That allows for {sources}."
    )
    # The runner-up, unless that is clearly beaten and a noisier policy is not.
    second = np.lexsort((ranking.rank[place], ~ranking.contends[place]))[1]
    if np.isinf(ranking.rank[place, second]) or ranking.tied(place):
        return said
    other = ranking.names[second] if choice.leader != NO_POLICY else NO_POLICY
    if choice.subject not in (choice.leader, ranking.names[second]):
        return said
    lead = words.amount(ranking.lead[place, second], 3 if other == NO_POLICY else 2)
    error = words.amount(ranking.error[place, second], 2)
    gap = f"{'trails' if choice.leader == NO_POLICY else 'leads'} {_name(other)}"
    settle = "which more replicates may settle" if choice.contenders[1:] else "a clear gap"
    return f"{said} It {gap} by about {lead} ± {error}, {settle}."


def _name(policy: str) -> str:
    return "doing nothing" if policy == NO_POLICY else quoted(policy)


def other_cells(choice: Choice) -> str:
    """Which cell the rest is about, and whether the choice holds. A table has the detail."""
    grid, ranking = choice.grid, choice.ranking
    if not grid.free_settings:
        return ""
    said, count = f"All this is for {words.place(grid.varying(choice.at))}.", len(ranking.best)
    if always := ranking.names[ranking.contends.all(axis=0)].tolist():
        close = np.count_nonzero(ranking.contends.sum(axis=1) > 1)
        if not close:
            return f"{said} The choice is the same in each of the sweep's {count:,} cells."
        steady = _name(choice.leader if choice.leader in always else always[0])
        return (
            f"{said} Nothing clearly beats {steady} in any of the sweep's {count:,} cells, but it "
            f"is too close to call in {close:,}."
        )
    keys = listed(map(words.setting, choice.deciding)) or "the swept settings taken together"
    if len(choice.deciding) != 1:
        return f"{said} The choice depends on {keys}."
    key, others = choice.deciding[0], dict[str, list[Any]]()
    for row, level in rows(grid.tables.summary, grid.held(key))[key].items():
        if choice.leader not in (best := ranking.contenders(row // len(choice.table))):
            others.setdefault(best[0], []).append(level)

    def told(level: Any) -> str:
        return words.value(level) + (
            " (harmful)" if grid.harmfulness({key: level}).replicates.all() else ""
        )

    each = "; ".join(
        f"{_name(best)} at " + (listed(map(told, at)) if len(at) <= 3 else f"{len(at):,} values")
        for best, at in others.items()
    )
    if not others:
        return f"{said} The choice depends on {keys}, but only if another swept setting changes."
    return f"{said} The choice depends on {keys}{f': {each}' if len(others) <= 3 else ''}."


def budget(choice: Choice) -> str:
    over, economics = choice.table[~choice.table["within_budget"]], choice.cell.economics
    if over.empty or not economics:
        return ""
    costs = (f"{quoted(name)} ({words.value(round(c, 2))})" for name, c in over.action_cost.items())
    runs = rows(choice.grid.tables.runs, choice.at | {"policy": list(over.index)})
    average = " on average" if runs["action_cost"].nunique() > over.action_cost.nunique() else ""
    limit = words.value(economics.budget)
    said = f"Over the budget of {limit}{average}, so not chosen: {listed(costs)}."
    best = over[choice.measure].idxmax()
    if (amount := over[choice.measure].max()) > choice.table.loc[choice.leader, choice.measure]:
        said += (
            f" {quoted(best)} would have had the highest net benefit, {_amount(choice, amount)}."
        )
    return said


def if_harmful(choice: Choice) -> str:
    """How the leading policies fare in the harmful replicates of this cell and of the costliest."""
    grid, summary = choice.grid, choice.grid.tables.summary
    if not (names := [name for name in choice.contenders if name != NO_POLICY][:3]):
        return ""
    places, count = [choice.at], len(choice.table)
    cells = np.unique(summary.index[harmed(summary)] // count)
    if not cells.size:
        cells = np.unique(summary.index[doubtful_rows(grid)] // count)
    if cells.size:
        own = grid.tables.comparison.iloc[cells * count + choice.table.index.get_loc(names[0])]
        places.append(grid.at_row(worths(own).idxmin()))
    said, it = [], words.treatment(choice.cell) if choice.cell.rivals else "it"
    for at in places[:1] if places[-1] == choice.at else places:
        harmful = np.flatnonzero(grid.harmfulness(at).replicates).tolist()
        if not harmful:
            continue
        runs = rows(grid.tables.runs, at | {"policy": names, "replicate": harmful})
        means = worths(runs).groupby(runs["policy"]).mean()
        outcomes = listed(
            f"{quoted(name)} {'loses' if means[name] < 0 else 'gains'} "
            + words.amount(abs(means[name]), 2 if len(harmful) < FEW else 3)
            for name in names
        )
        some = len(harmful) < grid.cell(at).replicates
        which = f"in the {words.counted(len(harmful), 'replicate')} where" if some else "where"
        unit = (
            "in net benefit" if criterion(runs) == "net_benefit" else words.net_gains(choice.cell)
        )
        said.append(
            f"{grid.scope(at)}{which} {it} is harmful, {outcomes} {unit} against no policy."
        )
        if len(harmful) < FEW:
            said.append(f"With only {words.counted(len(harmful), 'replicate')}, that may be luck.")
    if said or harmed(summary).any():
        return " ".join(map(words.capital, said))
    known = "treatment.standard" not in grid.drawn()
    standard = f"'s {words.value(choice.cell.treatment.standard)}" if known else ""
    # An ensemble's physicians may have been fitted to one effect, and would not fit another.
    mend = "Fit again with" if grid.tables.scenario.ensemble else "Sweep"
    return (
        f"That was not tested: no run gives the treatment while it is harmful. {mend} the true "
        f"effect (treatment.effect) below standard care{standard}."
    )


def designs(choice: Choice) -> str:
    """A policy's own swept number, such as a trial's size, is there to be chosen."""
    grid, said = choice.grid, []
    for key in grid.free_settings:
        owners = [name for name in choice.table.index if key.startswith(f"policies.{name}.")]
        if not owners:
            continue
        table = rows(grid.tables.comparison, grid.held(key) | {"policy": max(owners, key=len)})
        if len(within := table[table["within_budget"]]):
            best = within.loc[within[choice.measure].idxmax()]
            among = "" if len(within) == len(table) else " within budget"
            gain = _amount(choice, best[choice.measure])
            said.append(f"{words.place({key: best[key]})}{among}, for {gain}")
    return f"Varied one at a time, the highest means are at {'; '.join(said)}." if said else ""
