"""Synthetic markets of several treatments, and single curves with harms, launches or rivals."""

from datetime import date
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from typer.testing import CliRunner

from adoption_sim import InputError, Scenario, calibrate, simulate
from adoption_sim.cli import app
from adoption_sim.findings.calibration import brief_of
from adoption_sim.inputs.observed import read_observed
from adoption_sim.plots.calibration import figures, plot_forecast
from adoption_sim.studies.calibrate import notes
from adoption_sim.studies.calibrate.error_model import Band, ErrorModel, Together, to_angle
from adoption_sim.studies.calibrate.market import within_the_whole
from adoption_sim.studies.calibrate.problem import pose

MONTHS = np.arange(1, 19)
A = 0.5 * (1 - np.exp(-MONTHS / 6))
B = 0.25 * (1 - np.exp(-(MONTHS - 6).clip(0) / 5))  # first used in month 7
HARM = {"rate": 0.06, "standard": 0.01, "weight": 4}
TRUTH = {"population.prior_mean": 0.45, "rivals.B.prior_mean": 0.55}


def market(**shares):
    dates = pd.date_range("2020-01", periods=len(MONTHS), freq="MS")
    parts = [{"date": dates, "treatment": n, "treated_share": s} for n, s in shares.items()]
    return pd.concat(map(pd.DataFrame, parts), ignore_index=True)


def named(first, *rivals):
    return {"treatment": {"name": first}, "rivals": [{"name": name} for name in rivals]}


def posed(rows, holdout=0, **settings):
    return pose(Scenario(**settings), read_observed(rows), holdout, 0)


@pytest.mark.parametrize(
    ("measure", "events"),
    [("treated_share", []), ("using", [{"kind": "trial", "at": 3, "patients": 4}])],
)
def test_known_settings_are_recovered_and_the_saved_scenarios_give_the_curves(measure, events):
    scenario = Scenario(
        periods=12, replicates=100, treatment={"name": "A"}, rivals=[{"name": "B", "launch": 5}],
        population={"size": 10, "prior_strength": 60}, decision={"rule": "mean", "habit": 0.5},
        events=events, ranges={key: {"low": 0.2, "high": 0.8} for key in TRUTH},
    )  # fmt: skip
    truth = simulate(scenario.with_settings(TRUTH | {"seed": 9, "population.size": 300}))
    rows = truth.treatments.query("period > 0")[["period", "treatment", measure]]
    found = calibrate(scenario, rows[::-1], holdout=3)
    for row in found.settings.itertuples():
        assert row.best == approx(TRUTH[row.setting], abs=0.03)
        assert row.low < TRUTH[row.setting] < row.high
        assert row.identified or events  # a trial's luck is shared, and leaves more doubt

    fit = found.fit.set_index(["treatment", "period"])
    for run, column in ((found.best, "fitted"), (found.scenario, "ensemble_mean")):
        shares = simulate(run).treatments.set_index(["treatment", "period"])[measure]
        assert list(shares[fit.index]) == approx(list(fit[column]), rel=1e-12)
    scores = found.scores.set_index(["treatment", "curve"])["rmse_held_out"]
    for name in "AB":
        held = fit.loc[name].query("held_out")
        assert list(held.index) == [10, 11, 12]
        for curve in ("forecast", "damped_trend"):
            assert scores[name, curve] == approx(np.mean((held[curve] - held.observed) ** 2) ** 0.5)
        assert scores[name, "forecast"] < 0.03
    assert [len(figure.axes) for _, figure in figures(found)] == [2, 2, 1]
    with pytest.raises(InputError, match=r"found.treatments\['A'\]"):
        plot_forecast(found)


def test_one_command_chooses_the_treatments_and_forecasts_shares_that_add_to_one(tmp_path):
    file, out = tmp_path / "items.csv", tmp_path / "fit"
    rows = market(**{"Old": 1 - A - B, "St. B": B, "A": A})
    rows.rename(columns={"treatment": "Drug"}).to_csv(file, index=False)
    command = ["calibrate", "--observed", file, "--column", "treatment=Drug", "--out", out]
    command += ["--holdout", 3, "--horizon", 2, "--set", "replicates=1"]
    done = CliRunner().invoke(app, [*map(str, command), "--set", "population.size=200"])
    said = " ".join(done.output.split())
    assert "Old is taken for standard care" in said and "St. B in July 2020" in said

    fit = pd.read_csv(out / "fit.csv")
    ahead = fit.pivot(index="period", columns="treatment", values="forecast").dropna()
    assert list(ahead.sum(axis=1)) == approx([1] * 5)
    assert list(fit.groupby("period")["fitted"].sum()) == approx([1] * 20)
    assert list(ahead["A"][:3]) == approx(A[-3:], abs=0.03)
    assert list(ahead["St. B"][:3]) == approx(B[-3:], abs=0.03)
    assert set(pd.read_csv(out / "scores.csv")["treatment"]) == {"A", "St. B", "Old"}
    assert f"{ahead['Old'][20]:.1%} for Old" in (out / "report.html").read_text(encoding="utf-8")
    shares = simulate(Scenario.load(out / "best-fit.toml")).treatments.query("period == 20")
    assert list(shares["treated_share"]) == approx(list(fit.query("period == 20")["fitted"][:2]))


@pytest.mark.parametrize(
    ("shares", "settings", "numbers", "closed"),
    [
        ({"B": B, "A": A}, {}, {"A": 0, "B": 1}, False),
        ({"B": B, "A": A}, named("B"), {"B": 0, "A": 1}, False),
        ({"W": 1 - A - B, "B": B, "A": A}, {}, {"A": 0, "B": 1, "W": None}, True),
        ({"W": 1 - A - B, "B": B, "A": A}, named("W", "B"), {"W": 0, "B": 1, "A": None}, True),
        ({"Standard care": A, "W": 1 - A}, {}, {"W": 0, "Standard care": None}, True),
        # It fills up, but began with room to spare.
        ({"A": np.minimum(3 * A, 1 - B), "B": B}, {}, {"A": 0, "B": 1}, False),
        ({"A": np.where(MONTHS == 4, np.nan, A), "W": 1 - A}, {}, {"A": 0, "W": None}, True),
    ],
)
def test_the_files_names_are_matched_to_treatments(shares, settings, numbers, closed):
    assert posed(market(**shares), **settings).series.market == (numbers, closed)


def test_if_nobody_has_standard_care_in_the_data_nobody_does_in_the_model():
    problem = posed(market(A=1 - B, B=B), replicates=1, **named("A", "B"))
    shares = simulate(problem.scenario).treatments.query("period > 0").groupby("period")
    assert (shares["treated_share"].sum() > 1 - 1e-9).all()


def test_launches_are_first_uses_in_the_rows_fitted_unless_stated():
    def launches(holdout=0, **settings):
        problem = posed(market(A=A, B=B), holdout, **settings)
        return problem.scenario.rivals[0].launch, " ".join(notes.on_the_market(problem))

    assert launches()[0] == 7
    late, said = launches(treatment={"name": "A"}, rivals=[{"name": "B", "launch": 9}])
    assert late == 9 and "B is in use in July 2020, before its launch" in said
    never, said = launches(holdout=12)
    assert never > 1000 and "never launches" in said


def test_a_rival_that_is_yet_to_launch_needs_no_rows_and_is_not_fitted():
    rivals = [{"name": "B"}, {"name": "C", "launch": date(2022, 1, 1)}]
    problem = posed(market(A=A, B=B), treatment={"name": "A"}, rivals=rivals)
    assert {axis.key.split(".")[1] for axis in problem.space} & {"B", "C"} == {"B"}


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        (market(A=A, edoxaban=B), named("A", "Edoxaban"), "'edoxaban'.*Did you mean Edoxaban"),
        (market(A=A, b=B, W=1 - A - B), named("A", "B"), "has the treatment 'b'"),
        (market(A=A, B=B, C=B / 2), named("A", "B"), r"'C'.*\[\[rivals\]\]"),
        (market(A=A, B=B), named("A", "B", "C"), "no rows for .* 'C'"),
        (market(B=B), named("A", "B"), "no rows for .* 'A'"),
        (market(A=A, B=B), {"ranges": {"decision.habit": {"low": 0, "high": 0.9}}}, "'A'"),
        (market(**{"A": A, "standard care": B}), {}, "add to 1"),
        (market(A=A, B=np.where(MONTHS > 16, B, np.nan)), {}, r"\(B\).*this has 2"),
        (market(A=A, B=A + 0.2), {}, "more than 1"),
        (market(A=A / 2, B=B / 2, Total=(A + B) / 2), {}, "'Total'.*count twice"),
        (market(A=A, a=B), {}, "Spell them alike"),
        (market(**{"A": A, "": B}), {}, "treatment is blank"),
        (pd.concat([market(A=A, B=B), market(B=B)[:1]]), {}, "row 37.*Row 19"),
    ],
)
def test_a_market_that_is_unclear_is_refused(rows, settings, message):
    with pytest.raises(InputError, match=message):
        posed(rows, **settings)


def test_each_treatments_rows_are_summed_over_organisations():
    items = {("A", "x"): (1, 10), ("A", "y"): (9, 30), ("B", "x"): (4, 10), ("B", "y"): (0, 30)}
    rows = pd.DataFrame(
        [(p, *key, p * n, d) for p in (1, 2) for key, (n, d) in items.items()],
        columns=["period", "treatment", "org", "numerator", "denominator"],
    )
    found = read_observed(rows).treatments
    assert [list(found[name].shares) for name in "AB"] == [[0.25, 0.5], [0.1, 0.2]]
    with pytest.raises(InputError, match="denominators differ"):
        read_observed(rows.query("numerator > 0"))
    with pytest.raises(InputError, match="Leave out --by"):
        read_observed(rows, by="org")
    with pytest.raises(InputError, match='--column "treatment=Drug"'):
        read_observed(rows.rename(columns={"treatment": "Drug"}))
    assert list(read_observed(rows.query("treatment == 'A'"), by="org").groups) == ["x", "y"]


@pytest.mark.parametrize("names", ["A", "", np.where(MONTHS < 9, "before", "after")])
def test_one_name_a_date_is_one_curve(names):
    series = posed(market(A=A).assign(treatment=names)).series
    assert series.market is None and list(series.observed.shares) == approx(A)


def test_a_month_that_one_drug_missed_is_left_out_for_all_whose_shares_it_inflates():
    items = {"W": 1 - A - B / 10, "A": np.where(MONTHS == 18, 0, A), "B": B / 10}
    rows = market(**{name: n / sum(items.values()) for name, n in items.items()})
    assert [list(MONTHS[~part.fitted]) for part in posed(rows).series.parts] == [[18]] * 3


def test_a_treatment_whose_rows_stop_early_has_no_held_out_score():
    ranges = {"decision.habit": {"low": 0.5, "high": 0.95}}
    small = Scenario(replicates=1, population={"size": 20}, ranges=ranges, **named("Z", "B"))
    found = calibrate(small, market(Z=A, B=np.where(MONTHS < 13, B, np.nan)), holdout=3)
    missed = found.treatments["Z"].scores.set_index("curve")["rmse_held_out"]["damped_trend"]
    first, second = brief_of(found).tables[0].rows
    assert (first[0], first[-1], second[-1]) == ("Z", f"{100 * missed:.1f}", "")


def test_physicians_may_have_tried_several():
    rows = market(A=2 * A, B=4 * B).rename(columns={"treated_share": "tried"})
    assert posed(rows).series.market == ({"A": 0, "B": 1}, False)


def test_a_share_and_its_remainder_say_no_more_than_the_share():
    curves = np.outer([0.8, 1, 1.3], A)
    one, rest = (ErrorModel(MONTHS, shares, len(MONTHS)) for shares in (A, 1 - A))
    both = Together([one, rest], closed=True).log_likelihood(
        to_angle(np.hstack([curves, 1 - curves]))
    )
    assert both == approx(one.log_likelihood(to_angle(curves)))


@given(st.lists(st.floats(0.001, 1), min_size=2, max_size=5), st.booleans())
def test_forecasts_stay_within_the_whole_and_their_bands(shares, exactly):
    bands = [Band(*np.array([[s], [s / 2], [s**0.5]])) for s in shares]
    middle, low, high = np.array(within_the_whole(bands, exactly))[..., 0].T
    assert middle.sum() == approx(1 if exactly else min(sum(shares), 1))
    assert np.all((low <= middle) & (middle <= high) & (high <= 1))


def test_the_defaults_count_a_harm_against_the_effect():
    rising, falling = (market(A=shares).drop(columns="treatment") for shares in (A, 1 - A))
    assert posed(rising, treatment={"harm": HARM}).scenario.treatment.effect - 0.2 > 0.6
    # A harm that cancels the benefit explains a fall, and the threshold can stay.
    harmful = {"effect": 0.7, "harm": HARM}
    assert posed(falling, treatment=harmful).scenario.decision.threshold == 0.55
    assert posed(rising, treatment=harmful).scenario.decision.threshold < 0.5
    # So does a rival.
    displaced = posed(falling, treatment={"effect": 0.7}, rivals=[{"name": "B", "launch": 3}])
    assert displaced.scenario.decision.threshold == 0.55


@pytest.mark.parametrize(
    ("key", "low", "true", "high"),
    [("treatment.harm.weight", 0, 3, 8), ("rivals.B.effect", 0.4, 0.65, 0.9)],
)
def test_one_curve_finds_a_harms_weight_or_a_rivals_effect(key, low, true, high):
    scenario = Scenario(
        periods=14, replicates=1, decision={"rule": "mean"},
        treatment={"effect": 0.8, "launch": date(2020, 3, 1), "delay": 1, "harm": HARM},
        rivals=[{"name": "B", "launch": date(2020, 6, 1), "treatment_cost": 5}],
        population={"size": 600, "prior_mean": 0.55, "patients": {"low": 5, "high": 15}},
        economics={"value_per_success": 100},
        ranges={key: {"low": low, "high": high}, "rivals.B.treatment_cost": {"low": 1, "high": 9}},
    )  # fmt: skip
    changes = {key: true, "seed": 9, "population.size": 20_000, "economics.start": 1}
    truth = scenario.with_settings(changes | {"calendar": {"start": date(2020, 1, 1)}})
    found = calibrate(scenario, simulate(truth).curves[["date", "treated_share"]][1:])
    [row] = found.settings.itertuples()
    assert row.best == approx(true, abs=(high - low) / 10)
    assert list(found.fit["fitted"][:3] > 0) == [False, False, True]


def test_the_inhalers_experiment_cuts_a_market_by_its_dates(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    experiment = import_module("experiments.inhalers")
    ranges = {"decision.habit": {"low": 0.5, "high": 0.95}}
    small = Scenario(replicates=1, population={"size": 50}, ranges=ranges, **named("A"))
    monkeypatch.setattr(experiment, "calibrate", partial(calibrate, small))
    monkeypatch.setattr(experiment, "MARKETS", {"synthetic": "m.csv"})
    (tmp_path / "rivals").mkdir()
    line = np.where(MONTHS > 14, 0.9, 0.02 * MONTHS)  # it jumps after the 9 + 5 months used
    market(A=line, W=1 - line).to_csv(tmp_path / "rivals" / "m.csv", index=False)
    experiment.main(tmp_path, tmp_path, cuts=(0.5,))
    scores = pd.read_csv(tmp_path / "scores.csv")
    assert list(scores["treatment"]) == ["A", "W"] and scores["damped_trend"].max() < 0.005
