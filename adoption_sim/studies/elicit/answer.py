"""A panel's priors in a few sentences and tables."""

from adoption_sim.findings import words
from adoption_sim.findings.brief import Brief, Digest, digest, said
from adoption_sim.findings.words import number
from adoption_sim.results.studies import FittedPanel

LISTED = 10  # poor fits


def brief_of(panel: FittedPanel) -> Brief:
    priors, marks, stated = panel.priors, panel.landmarks, panel.judgements
    low, high, average = (
        number(marks["median"][n]) for n in ("pessimist", "enthusiast", "average")
    )
    lead = f"The average clinician expects {average}."
    apart = ""
    if panel.pairs:
        lead += f" The clinicians' own medians run from {low} to {high}."
        apart = (
            f"{panel.disagreeing_pairs:,} of {panel.pairs:,} pairs "
            f"({panel.disagreeing_pairs / panel.pairs:.1%}) have 95% intervals that do not overlap."
        )
    fits = f"No fit is poor: the largest miss is {priors.fit_error.max():.3f} in probability."
    if poor := priors.poor_fit.sum():
        fits = f"Poor fits: {poor:,}. Check these priors with the clinicians who gave them."
    columns = {
        "Clinician": marks.index.map(words.capital),
        "Id": marks["id"],
        "Median": map(number, marks["median"]),
        "Prior mean": map(number, marks["prior_mean"]),
        "95% interval": (f"{number(row.low)} to {number(row.high)}" for row in marks.itertuples()),
    }
    table = digest("Four of the priors", columns, "The ambivalent has the widest range.", labels=2)
    return Brief(
        "What the clinicians believe",
        f"{words.counted(len(priors), 'Beta prior' if stated.binary else 'Normal prior')}, fitted "
        f"to {', '.join(stated.columns)}.",
        said(("Beliefs", lead), ("Disagreement", apart), ("How well they fit", fits)),
        [table, _poor_fits(panel)] if poor else [table],
        [],
        [],
    )


def _poor_fits(panel: FittedPanel) -> Digest:
    priors, stated = panel.priors, panel.judgements
    poor = priors[priors.poor_fit].nlargest(LISTED, "fit_error")
    columns = {"Id": list(poor["id"]), "Miss": [f"{miss:.3f}" for miss in poor["fit_error"]]}
    for place, name in enumerate(stated.columns):
        if f"fitted_{name}" in priors:
            pairs = zip(stated.values[poor.index, place], poor[f"fitted_{name}"], strict=True)
            columns[f"{name} (fitted)"] = [f"{given:.4g} ({fit:.3g})" for given, fit in pairs]
    return digest("The poorest fits", columns, "Miss: the largest gap in probability.")
