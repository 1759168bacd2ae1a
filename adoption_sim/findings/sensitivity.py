"""Sobol indices in a few sentences and tables."""

import pandas as pd

from adoption_sim.findings import words
from adoption_sim.findings.brief import Brief, Digest, digest, noted, said
from adoption_sim.findings.settings import settings_tables, spread
from adoption_sim.results.studies import SobolIndices

SLIGHT = 0.02  # of the variance


def brief_of(study: SobolIndices) -> Brief:
    measures = dict(list(study.indices.groupby("measure", sort=False)))
    names = {measure: words.measure_label(measure, study.scenario)[0] for measure in measures}
    leads = [(names[measure], _lead(names[measure], table)) for measure, table in measures.items()]
    first = measures[study.measures[0]]
    slight = first["setting"][first["total_high"] < SLIGHT].map(words.setting)
    error = (first["total_high"] - first["total"]).max()
    sure = (
        f"Each share with others is within {100 * error:.0f} points (95% interval). A setting "
        "matters more if its range is wider, so all this holds only for these ranges."
    )
    little = f"Under {SLIGHT:.0%} each: {words.listed(slight)}." if len(slight) else ""
    under = f" With {words.place({'policy': study.policy})}." if study.scenario.policies else ""
    return Brief(
        "Which settings matter?",
        f"{study.runs:,} runs: {len(study.samples):,} combinations of settings, with "
        f"{words.counted(study.scenario.replicates, 'replicate')} each.{under}",
        said(
            leads[0],
            ("What matters little", little),
            ("How sure", sure if error > 0 else ""),
            *leads[1:3],
        ),
        [_table(study, names[measure], table) for measure, table in measures.items()],
        noted(study.notes),
        settings_tables(study.scenario, ranged=True),
    )


def _lead(name: str, table: pd.DataFrame) -> str:
    if table["total"].isna().all():
        return f"{words.quoted(name)} is the same in every combination, so no setting matters."
    top = table.iloc[0]
    close = table["setting"][table["total_high"] >= top["total_low"]].iloc[1:]
    doubt = f" It cannot be told from {words.listed(map(words.setting, close), 3, 'or')}."
    return (
        f"{words.setting_name(top['setting'])} matters most for {words.quoted(name)}: it accounts "
        f"for {top['first_order']:z.0%} of the variance alone, and {top['total']:z.0%} with the "
        f"other settings.{doubt if len(close) else ''}"
    )


def _table(study: SobolIndices, name: str, table: pd.DataFrame) -> Digest:
    def shares(index: str) -> list[str]:
        pairs = zip(table[index], table[f"{index}_high"] - table[index], strict=True)
        return ["" if pd.isna(x) else f"{x:z.0%} ± {100 * error:.0f}" for x, error in pairs]

    columns = {
        "Setting": table["setting"].map(words.setting_name),
        "Range": [spread(study.scenario.ranges[key]) for key in table["setting"]],
        "Alone": shares("first_order"),
        "With others": shares("total"),
    }
    note = "Sobol indices, ± 95% intervals. Settings act together, so neither column adds to 100%."
    if (table["first_order"].round(2) > table["total"].round(2)).any():
        note += " A share alone that exceeds the one with others is sampling error."
    found = digest(f"Shares of the variance of {words.quoted(name)}", columns, note)
    return found._replace(keys=list(table["setting"]))
