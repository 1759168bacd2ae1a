"""The sizes of trial that a panel needs, in a few sentences and tables."""

from collections.abc import Iterable

from adoption_sim.findings import words
from adoption_sim.findings.brief import Brief, Digest, digest, noted, said
from adoption_sim.results.studies import GOALS, TrialCurve

SHOWN = (0, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000)


def brief_of(sizes: TrialCurve, notes: Iterable[str]) -> Brief:
    finds, chance = f"{sizes.estimate:g}", f"{100 * sizes.chance:g}%"
    lead = (
        f"To convince {100 * sizes.share:g}% of clinicians, if the trial finds {finds}: "
        f"{sizes.answer('stated', 'share')}."
    )
    unknown = (
        f"For a chance of {chance} of that, with a true effect of {sizes.truth}: "
        f"{sizes.answer('unknown', 'share')}."
    )
    count = sizes.clinicians - sizes.within_reach
    beyond = f"{count:,} of the {sizes.clinicians:,}, since they demand at least {finds}."
    goals = (*GOALS, "agreement")
    columns = {
        "Goal": map(sizes.describe, goals),
        f"If it finds {finds}": (sizes.answer("stated", goal) for goal in goals),
        f"For a chance of {chance}": [*(sizes.answer("unknown", goal) for goal in GOALS), ""],
    }
    tried = (
        f"Every size up to {sizes.curve['size'].iloc[-1]:,} was tried. A larger trial does not "
        "always convince more, so plan for the size from which a goal is always met."
    )
    arms = "two equal arms, counted together" if sizes.two_arm else "one arm"
    median = sizes.median_demand
    judged = "their own thresholds" if median is None else f"their median threshold, {median:g}"
    return Brief(
        "How large a trial?",
        f"A panel of {sizes.clinicians:,}, judged by {judged}. Trials have {arms}.",
        said(
            ("Answer", lead),
            ("If its result is unknown", unknown),
            ("Beyond any large trial", beyond if count else ""),
        ),
        [digest("The trial that each goal needs", columns, tried, labels=3), _by_size(sizes)],
        noted(notes),
        [],
    )


def _by_size(sizes: TrialCurve) -> Digest:
    headings = {
        "share_convinced": f"Convinced by {sizes.estimate:g}",
        "expected_share": "Convinced on average",
        "chance_sceptic": "Chance of the sceptic",
        "chance_share": f"Chance of {100 * sizes.share:g}%",
        "chance_everyone": "Chance of everyone",
    }
    rows = sizes.curve[sizes.curve["size"].isin(SHOWN)]
    columns = {"Patients": rows["size"].map(words.value)}
    columns |= {heading: rows[name].map(words.percent) for name, heading in headings.items()}
    return digest("What each size of trial does", columns)
