import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from typer.testing import CliRunner

from adoption_sim import InputError, Scenario, sensitivity, simulate
from adoption_sim.cli import app
from adoption_sim.cli.init import EXAMPLES
from adoption_sim.plots import plot_sensitivity
from adoption_sim.results.measures import MEASURES

EFFECT, SHARE, MEAN = "treatment.effect", "population.trial_share", "population.prior_mean"
MONEY = {"value_per_success": 100}
POLICIES = [
    {"name": "Trial", "actions": [{"kind": "trial", "at": 1, "patients": 80, "cost": 50}]},
    {"name": "$a$ mandate", "actions": [{"kind": "guideline"}]},
]


def ranged(ends, **settings):
    stated = {key: {"low": low, "high": high} for key, (low, high) in ends.items()}
    usual = {"periods": 8, "replicates": 2, "population": {"size": 30}, "ranges": stated}
    return Scenario(**usual | settings)


def test_indices_of_net_benefit_match_the_closed_form():
    """Without the mandate nobody is treated, so its benefit is value × (effect − standard)."""
    scenario = ranged(
        {EFFECT: (0.55, 0.75), "economics.value_per_success": (100, 300), "memory.lag": (0, 5)},
        periods=2, replicates=1, economics=MONEY, policies=POLICIES[1:],
        population={"size": 5, "trial_share": 0, "heterogeneity": 0},
    )  # fmt: skip
    found = sensitivity(scenario, "net_benefit", samples=256).indices.set_index("setting")
    of_effect, of_value = 0.2**2 / 12 * 200**2, 200**2 / 12 * 0.1**2
    of_both = 0.2**2 / 12 * 200**2 / 12
    first = np.array([of_effect, of_value]) / (whole := of_effect + of_value + of_both)
    for name, exact in (("first_order", first), ("total", first + of_both / whole)):
        np.testing.assert_allclose(found[name][:2], exact, atol=0.02)
        assert (found[f"{name}_low"][:2] < exact).all()
        assert (exact < found[f"{name}_high"][:2]).all()
    assert (found.drop(columns="measure").loc["memory.lag"] == 0).all()


@pytest.fixture(scope="module")
def study():
    ends = {
        MEAN: (0.2, 0.6),
        "population.patients": (1, 9),
        "policies.Trial.trial.patients": (0, 9),
    }
    scenario = ranged(ends, economics=MONEY, policies=POLICIES)
    measures = [*(m for m in MEASURES if "halved" not in m), "net_benefit", "cost"]
    return sensitivity(scenario, measures, policy="Trial", samples=16, workers=2)


def test_each_sample_is_what_a_run_reports(study):
    for row in study.samples.iloc[::16].to_dict("records"):
        run = simulate(study.scenario.with_settings({k: row[k] for k in study.scenario.ranges}))
        reported = run.summary.iloc[1].to_dict() | run.comparison.iloc[1].to_dict()
        for name in study.measures:
            assert row[name] == (8 if np.isnan(reported[name]) else reported[name]), name


def test_runs_that_never_reach_half_are_kept_at_the_horizon(study):
    never = study.samples["t50_censored"]
    assert len(never) == 16 * 5
    assert 0 < never.mean() < 1
    assert (never == (study.samples["adopted_end"] < 0.5)).all()
    assert (study.samples["t50"][never] == 8).all()
    assert any(f"adoption” is not reached in {never.mean():.1%}" in note for note in study.notes)
    assert study.indices.query("measure == 't50'")["total"].max() > 0.2


def test_a_measure_that_never_varies_has_blank_indices(study):
    assert study.indices.query("measure == 'excess_failures'")["total"].isna().all()
    assert any("“Excess failures” is 0 in every combination" in note for note in study.notes)
    texts = [text.get_text() for text in plot_sensitivity(study, measure="excess_failures").texts]
    assert "The same in every combination" in texts


def test_workers_change_nothing_even_with_a_seed_of_zero():
    scenario = ranged({MEAN: (0.2, 0.6), SHARE: (0.1, 0.9)}, seed=0)
    one, two = (sensitivity(scenario, samples=17, workers=workers) for workers in (1, 2))
    pd.testing.assert_frame_equal(one.indices, two.indices, check_exact=True)
    assert one.runs == 32 * 4 * 2


def test_use_that_never_halves_counts_from_the_reversal_to_the_horizon():
    event = {"kind": "change", "at": 3, "set": {EFFECT: 0.3}}
    scenario = ranged(
        {"population.prior_strength": (2, 200)}, events=[event],
        population={"size": 30, "prior_mean": 0.7},
    )  # fmt: skip
    samples = sensitivity(scenario, "use_halved_after", samples=16).samples
    assert set(samples["use_halved_after"][samples["use_halved_after_censored"]]) == {5}


def test_replicates_are_few_unless_stated_or_luck_is_shared():
    for settings, expected in (({}, 4), ({"treatment": {"effect": {"mean": 0.7, "sd": 0.1}}}, 50)):
        scenario = ranged({MEAN: (0.2, 0.6)}, periods=1, population={"size": 500}, **settings)
        found = sensitivity(scenario.with_settings({"replicates": None}), samples=16)
        assert found.scenario.replicates == expected


@pytest.mark.parametrize(
    ("settings", "options", "message"),
    [
        ({"ranges": {"population.heterogeneity": {"low": 0, "high": 0.6}}}, {}, "would bias"),
        ({"ranges": {"decision.confidense": {"low": 0.5, "high": 0.9}}}, {}, "mean confidence"),
        ({"ranges": {"replicates": {"low": 1, "high": 9}}}, {}, "cannot be varied"),
        ({"sweep": {EFFECT: [0.6, 0.7]}}, {}, "needs one value"),
        ({}, {"measure": "adopted"}, "Did you mean adopted_end"),
        ({}, {"measure": "net_benefit"}, r"\[\[policies\]\]"),
        ({}, {"measure": "use_halved_after", "samples": 16}, "becomes no better"),
        ({"policies": POLICIES[:1]}, {"measure": "net_benefit"}, r"needs \[economics\]"),
        ({"policies": POLICIES}, {"measure": "cost"}, "say whose"),
        ({"policies": POLICIES}, {"policy": "Trail"}, "Did you mean Trial"),
        ({}, {"samples": 10**9}, "from 16 to 65,536"),
        ({}, {"workers": 0}, "workers"),
    ],
)
def test_mistakes_are_refused(settings, options, message):
    with pytest.raises(InputError, match=message):
        sensitivity(ranged({MEAN: (0.2, 0.6)}, **settings), **options)


def test_without_salib_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "SALib.analyze", None)
    with pytest.raises(InputError, match="pip install"):
        sensitivity(ranged({MEAN: (0.2, 0.6)}))


def test_each_measure_has_a_figure_that_fits_a4(tmp_path):
    small = {"population.size": 20, "periods": 15, "replicates": 1}
    scenario = Scenario.load(EXAMPLES / "sensitivity.toml", small)
    sensitivity(scenario, ["adopted_end", "t50", "using_end"], samples=16, out=tmp_path)
    shapes = {file.stem: imread(file).shape for file in tmp_path.glob("*.png")}
    assert shapes.keys() == {"sensitivity", "sensitivity-t50", "sensitivity-using_end"}
    assert all(height / width < 250 / 176 for height, width, _ in shapes.values())


def test_the_command_runs_the_example(tmp_path):
    quick = ["--samples", "16", "--set", "population.size=20", "--set", "periods=15"]
    arguments = ["sensitivity", str(EXAMPLES / "sensitivity.toml"), "--out", str(tmp_path), *quick]
    said = CliRunner().invoke(app, arguments, catch_exceptions=False).output
    assert "256 runs: 128 combinations" in said
    indices = pd.read_csv(tmp_path / "indices.csv").set_index("setting")
    lead = f"and {indices['total'].max():.0%} with the other settings"
    assert lead in said and lead in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert indices.loc["economics.treatment_cost", "total"] == 0 < indices["total"].iloc[0]
    strengths = pd.read_csv(tmp_path / "samples.csv")["population.prior_strength"]
    assert strengths.median() == pytest.approx(200**0.5, rel=0.2)
    assert Scenario.load(tmp_path / "scenario.toml").population.size == 20
    assert (tmp_path / "sensitivity.png").stat().st_size > 10_000
    with pytest.raises(InputError, match="different measure"):
        CliRunner().invoke(app, [*arguments, "--measure", "t50"], catch_exceptions=False)


def test_harms_turn_on_their_rate_alone_if_everyone_is_treated():
    ranges = {"treatment.harm.rate": (0.01, 0.2), "treatment.effect": (0.6, 0.8)}
    scenario = Scenario(
        periods=3,
        replicates=1,
        treatment={"harm": {"rate": 0.1, "standard": 0}},
        events=[{"kind": "guideline"}],
        ranges={key: {"low": low, "high": high} for key, (low, high) in ranges.items()},
    )
    totals = sensitivity(scenario, measure="harms", samples=64).indices["total"]
    assert sorted(totals) == pytest.approx([0, 1], abs=0.06)
