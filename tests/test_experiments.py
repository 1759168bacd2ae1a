"""The bundled examples run, and the experiments, run small, show what their texts say."""

import ast
from functools import cache, partial
from importlib import import_module
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import special, stats

import adoption_sim
from adoption_sim import Scenario, calibrate, plots, simulate

ROOT = Path(__file__).parents[1]
EXAMPLES = Path(str(files("adoption_sim") / "examples"))
STRENGTH, SPREAD = "population.prior_strength", "population.heterogeneity"


REPLICATES = {
    "lecture": 4,
    "prior_strength": 5,
    "heterogeneity": 5,
    "strength_and_heterogeneity": 5,
    "rules": 8,
    "regression_to_baseline": 20,
    "de_adoption": 8,
    "policies": 12,
    "network_shape": 120,
    "trial_value": 200,
    "synthetic_panel": 20,
}


@pytest.fixture(scope="module")
def load():
    """Imports an experiment. Its figures are made but not saved, which is most of the time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT)

        def imported(name):
            module = import_module(f"experiments.{name}")
            patch.setattr(module, "save_figure", lambda figure, stem: None)
            return module

        yield imported


@pytest.fixture(scope="module")
def table(load, tmp_path_factory):
    """Runs an experiment once, and reads a table that it wrote."""

    @cache
    def run(name):
        size = [REPLICATES[name]] if name in REPLICATES else []
        load(name).main(out := tmp_path_factory.mktemp(name), *size)
        return out

    def read(path, *index):
        name, file = path.split("/")
        found = pd.read_csv(run(name) / f"{file}.csv")
        return found.set_index(list(index)).sort_index() if index else found

    return read


def rises(values):
    return all(a < b for a, b in pairwise(values))


def falls(values):
    return rises(-np.asarray(values))


def plain_run(hears, runs, effects, prior, seen, conformity=0.0, retention=1.0):
    """Who uses it, and the share treated, by [period, run]: the model with none of its code."""
    rng, (mean, sd, strength) = np.random.default_rng(0), prior
    spread = mean * (1 - mean) / sd**2 - 1
    means = rng.beta(mean * spread, (1 - mean) * spread, (runs, len(hears)))
    n, won, using = np.zeros((3, *means.shape))
    everyone, history = hears + np.eye(len(hears)), []
    for effect in [None, *effects]:
        treated = np.zeros_like(n)
        if effect:
            treated = 10 * using
            n = retention * n + (treated + seen) @ everyone
            won = retention * won + rng.binomial(treated + seen, effect) @ everyone
        bar = 0.55 - conformity * (using @ hears) / max(hears[0].sum(), 1)
        a, b = strength * means + won, strength * (1 - means) + n - won
        using = special.betainc(a, b, bar) < 0.2
        history.append((using.mean(axis=1), treated.mean(axis=1) / 10))
    return np.moveaxis(history, 1, 0)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.stem)
def test_an_example_describes_itself_and_runs(path):
    assert path.read_text(encoding="utf-8").startswith("# ")
    # Its uplifts are for the fitted physicians, with whom docs/decision.md runs them.
    unfitted = {"policies": None, "uncertainty": None} if path.stem == "prescribing" else {}
    scenario = Scenario.load(path, {"replicates": 2} | unfitted)
    result = simulate(scenario)
    assert len(result.runs) == scenario.extent.runs
    assert result.curves.groupby([*result.swept, "policy"])["using"].std().max() > 0.01


@pytest.mark.parametrize(("year", "size"), [(2010, 10), (2010, 6), (2007, 10)])
def test_zollmans_results_are_reproduced(load, year, size):
    """With a fifth of the experiment's runs."""
    zollman = load("zollman")
    for network, rerun in zollman.RERUNS[year, size].items():
        scenario = zollman.community(year, size, network, 0.001, 0, 10_000)
        found = simulate(scenario.with_settings({"replicates": 200})).summary["consensus"][0]
        assert found == approx(rerun, abs=3 * np.sqrt(rerun * (1 - rerun) * (1 / 200 + 1 / 1000)))


def test_zollmans_effect_fades_and_exploration_reverses_it(load, tmp_path):
    load("zollman").main(tmp_path, 60, 2000)
    found = pd.read_csv(tmp_path / "zollman.csv").query("size == 10")
    shares = found.pivot(
        index=["year", "gap", "exploration", "rounds"], columns="network", values="consensus"
    )
    lead = shares["Cycle"] - shares["Complete"]
    assert lead[2010, 0.025, 0, 2000] == lead[2007, 0.025, 0, 2000] == 0
    assert lead[2010, 0.001, 0.1, 200] < -0.3


@pytest.mark.parametrize("path", sorted(ROOT.glob("experiments/*.py")), ids=lambda path: path.stem)
def test_an_experiment_imports_only_what_the_docs_offer(path):
    offered = {"adoption_sim": adoption_sim.__all__, "adoption_sim.plots": plots.__all__}
    docs = " ".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md"))
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("adoption_sim"):
            if node.module in offered:
                assert {alias.name for alias in node.names} <= set(offered[node.module])
            else:
                assert f"`{node.module}`" in docs


def test_the_observed_curve_is_the_run_that_its_example_names():
    truth = {"prior_mean": 0.35, "prior_strength": 12, "exposure": 0.25}
    changes = {f"population.{key}": value for key, value in truth.items()}
    changes |= {"seed": 2024, "replicates": 1, "periods": 24, "policies": None}
    curves = simulate(Scenario.load(EXAMPLES / "calibration.toml", changes)).curves
    observed = pd.read_csv(EXAMPLES / "calibration-observed.csv")
    assert list(400 * curves.adopted[1:]) == approx(list(observed.cumulative_adopters))


def test_the_basic_example_states_the_defaults():
    assert Scenario.load(EXAMPLES / "basic.toml") == Scenario()


@pytest.mark.parametrize(
    ("name", "alpha", "beta"),
    [("Diffuse", 1, 1), ("Strong", 1, 20), ("Highly sceptical", 0.01, 100)],
)
@pytest.mark.parametrize("threshold", [0.5, 0.6])
def test_the_lectures_physicians_adopt_when_the_exact_recursion_says(
    table, name, alpha, beta, threshold
):
    row = table("lecture/physicians", "group", "decision.threshold").loc[name, threshold]
    assert row.posterior_mean == approx((alpha + 70) / (alpha + beta + 100), abs=1e-6)
    waiting, adopted = np.ones(1), [0.0]
    for n in range(1, 1001):
        waiting = np.convolve(waiting, [0.3, 0.7])
        waiting[(alpha + np.arange(n + 1)) / (alpha + beta + n) > threshold + 1e-9] = 0
        adopted.append(1 - waiting.sum())
    for percent in (10, 50, 90):
        patients = int(row[f"patients_{percent}"])
        assert adopted[patients - 1] - 0.035 < percent / 100 < adopted[patients] + 0.035


def test_strength_delays_a_sceptic_in_step_and_hastens_an_optimist(table):
    summary = table("prior_strength/summary", "population.prior_mean", STRENGTH)
    sceptical, hopeful = summary.loc[0.4], summary.loc[0.6]
    assert rises(sceptical.restricted_mean_time)
    reached = sceptical.t50.dropna()
    assert list(reached.index) == [2, 10, 20, 50]
    assert stats.linregress(reached.index, reached).rvalue > 0.99
    assert falls(hopeful.restricted_mean_time[[2, 50, 100]])
    assert hopeful.adopted_start[100] == 1


def test_heterogeneity_flattens_the_curve_about_its_middle(table):
    summary = table("heterogeneity/summary", SPREAD)
    assert falls(summary.t10) and rises(summary.t90)
    assert np.ptp(summary.t50) <= 2


def test_heterogeneity_matters_only_with_strong_priors_and_cuts_both_ways(table):
    end = table("strength_and_heterogeneity/summary", STRENGTH, SPREAD).adopted_end
    assert np.ptp(end[2]) < 0.01 and np.ptp(end[10]) < 0.01
    assert falls(end[30]) and end[30].min() > 0.5
    assert rises(end[100]) and end[100].max() < 0.5


@pytest.mark.parametrize("priors", ["Sceptical", "Weak"])
def test_the_rules_trade_speed_against_error(table, priors):
    both = table("rules/trade_off", "priors", "rule", "bar")
    both = both.loc[next(name for name in both.index.levels[0] if name.startswith(priors))]
    mean, sure = both.loc["mean"], both.loc["exceedance"]
    time = "restricted_mean_time"
    assert mean[time][0.55] < 0.6 * sure[time][0.8]
    assert mean.false_adopted_end[0.55] > sure.false_adopted_end[0.8] + 0.25
    assert mean.false_adopted_end[0.55] == approx(sure.false_adopted_end[0.5], abs=0.02)
    ever, still = (
        mean[error] - np.interp(mean[time], sure[time], sure[error])
        for error in ("false_adopted_end", "false_using_end")
    )
    assert ever.abs().max() < 0.08 and ever[0.59] < 0 < ever[0.68]
    assert (still[[0.57, 0.59, 0.61]] < -0.02).all()
    if priors == "Weak":
        assert sure.false_adopted_end[0.95] == approx(0.25, abs=0.03)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    st.dictionaries(st.integers(0, 50), st.floats(0, 1), max_size=5),
    st.lists(st.floats(0, 60), max_size=5),
)
def test_familiarity_is_interpolated_and_flat_beyond_its_table(points, counts):
    memory = Scenario(memory={"familiarity": sorted(points.items())}).memory
    expected = np.interp(counts, *np.transpose(sorted(points.items()) or [(0, 1)]))
    assert memory.familiarity_at(counts) == approx(expected)
    assert [memory.familiarity_at(count) for count in counts] == approx(list(expected))


def test_recall_follows_equation_2(table):
    rows = table("recall/recall")
    mean = np.where(rows.radius == 0, 0.35, 0.5)
    variance = np.where(rows.radius == 0, 0.01, 0.0976 + 0.11 / 3)
    w = (1 / variance) / (1 / variance + 1 / rows.memory_sd**2)
    unfamiliar = 1 - rows.dots.map({1: 0.6, 3: 0.7, 6: 0.8, 9: 1})
    assert len(rows) == 60
    assert list(rows.bias) == approx(list(unfamiliar * w * (mean - rows.radius)), abs=1e-5)


def test_far_predictions_lean_on_the_overall_mean_but_less_than_was_published(table):
    bias = table("recall/predictions", "radius", "ahead").bias
    assert falls(bias[0.9]) and rises(bias[0.3]) and bias[0.9, 1] == 0
    remembered = 12 * 0.5 ** (10 / 4)
    assert bias[0.9, 10] == approx(-0.4 * (0.4 - 0.05 * (remembered - 1)), abs=1e-5)
    assert bias[0.9, 10] > -0.25 * 0.9


def test_news_fades_as_a_direct_calculation_says_and_reminders_restore_it(table):
    using = table("regression_to_baseline/adherence", "policy", "period").using
    rng, variance = np.random.default_rng(0), np.log(1.25)
    prior = rng.beta(6, 14, 100_000)
    strength = rng.lognormal(np.log(20) - variance / 2, variance**0.5, prior.size)
    told = {"no policy": [3], "One reminder": [3, 18], "Every six months": range(3, 48, 6)}
    for policy, dates in told.items():
        for month, share in using[policy].items():
            n = sum(30 * 0.5 ** ((month - date) / 6) for date in dates if date <= month)
            weight = np.interp(n, [1, 3, 6, 9], [0.6, 0.7, 0.8, 1])
            belief = prior + weight * n / (strength + n) * (0.9 - prior)
            assert share == approx(np.mean(belief > 0.5), abs=0.015)
    assert using["no policy", 48] == approx(using["no policy", 0], abs=0.01)
    assert using["One reminder", 18] > 0.95 and using["One reminder", 48] < 0.1
    assert min(using["Every six months"].iloc[1:].min(), using["Never forgets", 48]) > 0.9


def test_forgetting_speeds_de_adoption_and_slows_adoption(table):
    summary = table("de_adoption/summary", "memory.half_life.own")
    assert all(
        rises(summary[name]) for name in ("use_halved_after", "excess_failures", "using_before")
    )
    assert summary.regret.idxmin() in (12, 24, 48)
    assert list(summary.treated_halved_after) == approx(list(summary.use_halved_after + 1), abs=1)
    assert list(summary.treated_share_end) == approx([0, 0, 0, 0, 0.02], abs=0.006)


@pytest.mark.parametrize("half_life", [12, np.inf])
def test_de_adoption_agrees_with_a_plain_simulation(table, half_life):
    row = table("de_adoption/summary", "memory.half_life.own").loc[half_life]
    effects, retention = [0.7] * 47 + [0.45] * 73, 0.5 ** (1 / half_life)
    history = plain_run(np.zeros((1, 1)), 4000, effects, (0.4, 0.1, 20), 2, 0, retention)
    using, treated = history.mean(axis=2)
    assert row.using_before == approx(using[47], abs=0.025)
    assert row.use_halved_after == approx(np.argmax(using[48:] <= using[47] / 2), abs=1)
    assert row.excess_failures == approx(10_000 * 0.1 * treated[48:].sum(), rel=0.05)


def test_the_policies_cost_the_same_and_rank_as_described(table):
    rows = table("policies/comparison", "assumptions", "treatment.effect", "policy")
    rows = rows.drop("no policy", level="policy")
    assert (rows.action_cost == 500_000).all()
    trial, registry, visits = "Fund a trial", "Start a registry", "Outreach visits"
    feedback, reminders = "Audit and feedback", "On-screen reminders"
    low, high = (rows.net_benefit + z * rows.net_benefit_se for z in (-2, 2))

    base = "As in the example"
    better, harm = rows.net_benefit[base, 0.65], rows.net_benefit[base, 0.45]
    assert (low[base, 0.65] > 0).all() and set(better.nlargest(2).index) == {trial, registry}
    assert better[visits] > 2 * better[feedback]
    assert (low[base, 0.55] < 0).all() and (high[base, 0.55].drop(trial) < 0).all()
    assert list(harm[[trial, registry]]) == approx([-500_000] * 2, rel=0.2)
    assert (high[base, 0.45][[visits, feedback]] < -500_000).all()
    assert low[base, 0.45, reminders] > 0
    gamble = (rows.net_benefit_high - rows.net_benefit_low)[base].unstack()
    assert (gamble.idxmax(axis=1)[[0.55, 0.65]] == trial).all()

    trying = "Physicians try it on their own patients"
    assert (high[trying, 0.65] < low[base, 0.65]).all()
    assert (low[trying, 0.45][[trial, registry]] > 0).all()

    biased = rows.net_benefit["The registry is biased", 0.55]
    assert biased[registry] < 5 * biased.drop(registry).min()
    # Its 500 readers each give 10 patients a month a useless treatment, for four years.
    waste = 500 * 10 * 100 * (1.035 ** -(np.arange(13, 61) / 12)).sum()
    assert 0.6 < -biased[registry] / waste < 1  # habit delays their start


def test_under_harm_evidence_helps_only_because_physicians_give_up(table):
    changes = {"treatment.effect": 0.45, "replicates": 10, "decision.give_up": np.inf}
    changes |= {"population.exposure": 0, "population.trial_share": 0.2}
    scenario = Scenario.load(EXAMPLES / "policies.toml", changes)
    scenario = scenario.with_settings({"policies": scenario.policies[:2]})
    stubborn = simulate(scenario).comparison.set_index("policy")
    rows = table("policies/comparison", "assumptions", "treatment.effect", "policy")
    saved = rows.extra_successes["Physicians try it on their own patients", 0.45]
    evidence = ["Fund a trial", "Start a registry"]
    assert stubborn.extra_successes[evidence].max() < 0.05 * saved[evidence].min()


def test_the_example_delivers_the_published_uplifts():
    changes = {"treatment.effect": 0.65, "periods": 12, "replicates": 40, "seed": 2}
    curves = simulate(Scenario.load(EXAMPLES / "policies.toml", changes)).curves
    points = 100 * curves.query("period == 12").set_index("policy").treated_share
    assert list(points.iloc[3:] - points["no policy"]) == approx([4.8, 4.3, 4.2], abs=0.5)


def test_uplifts_steady_the_advice_on_synthetic_regions(load, tmp_path, monkeypatch):
    experiment, fitted_to = load("anticoagulants"), []

    def fit(scenario, rows, by=None):  # a fit takes many seconds, so two made-up ones stand in
        fitted_to.append((by, sorted(set(rows.region)), rows.date.max()))
        ensemble = {"decision.habit": [0.9, 0.95], STRENGTH: [300, 100]}
        changes = {"ensemble": ensemble, "population.size": 500, "population.exposure": 0.1}
        return SimpleNamespace(scenario=scenario.with_settings(changes | {"replicates": 20}))

    for name, value in {"calibrate": fit, "MEMBERS": 2, "REGIONS": 1}.items():
        monkeypatch.setattr(experiment, name, value)
    (tmp_path / "regions").mkdir()
    rows = [(r, f"2018-0{m}-01", m, n) for r, n in [("A", 10), ("B", 20)] for m in (2, 3, 4)]
    table = pd.DataFrame(rows, columns=["region", "date", "numerator", "denominator"])
    table.to_csv(tmp_path / "regions" / "eng_doacs.csv", index=False)
    experiment.main(tmp_path, tmp_path)

    assert fitted_to == [("region", ["B"], "2018-03-01"), (None, ["A", "B"], "2018-03-01")]
    costs = pd.read_csv(tmp_path / "comparison.csv").action_cost
    assert list(costs) == [0, 500 * 4 * 150, 500 * 4 * 50, 500 * 200]
    ranking = pd.read_csv(tmp_path / "ranking.csv")
    spread = ranking.groupby(["stated_by", "policy"]).net_benefit.std()
    assert spread["Uplifts"].sum() < spread["Fixed doses"].sum() / 2


COMPLETE, PRACTICES = "Complete (99 colleagues)", "Closed practices"
SEEING, WAITING = "Better; everyone sees some outcomes", "Better; only users gather evidence"
CONFORMING = "Worse; physicians conform"


def test_shape_matters_when_only_users_gather_evidence(table):
    rows = table("network_shape/networks", "case", "network")
    sparse = ["Scale-free", "Random", "Small world", "Ring"]
    time = rows.restricted_mean_time
    assert np.ptp(time[SEEING][sparse]) < 1 and time[SEEING, COMPLETE] < 2
    assert time[SEEING].idxmax() == PRACTICES and not rows.all_wrong[SEEING].any()
    for fastest in sparse[:2]:
        assert rises(time[WAITING][[fastest, *sparse[2:], PRACTICES]])
    assert rows.wrong[WAITING, PRACTICES] > 0.5 and rows.wrong[WAITING, "Ring"] > 0.1
    assert rows.all_wrong[WAITING, COMPLETE] == approx(0.25, abs=0.1)
    assert rows.wrong[CONFORMING].idxmax() == PRACTICES
    assert rows.wrong[CONFORMING][sparse].max() < 0.02


@pytest.mark.parametrize(
    ("case", "network", "members", "runs", "periods"),
    [
        (WAITING, COMPLETE, 100, 600, 8),
        (WAITING, PRACTICES, 5, 2000, 30),
        (CONFORMING, PRACTICES, 5, 2000, 40),
    ],
)
def test_lock_in_agrees_with_a_plain_simulation(table, case, network, members, runs, periods):
    """Practices are independent, and by these periods all but a few have settled."""
    row = table("network_shape/networks", "case", "network").loc[case, network]
    effect, *habits = (0.6, 0, 0) if case == WAITING else (0.5, 2, 0.1)
    using = plain_run(1 - np.eye(members), runs, [effect] * periods, (0.5, 0.15, 10), *habits)[
        0, -1
    ]
    wrong = 1 - using if case == WAITING else using
    assert row.wrong == approx(wrong.mean(), abs=3.5 * np.hypot(stats.sem(wrong), row.wrong_se))


def test_the_usual_value_of_a_trial_agrees_with_quadrature_and_with_the_simulator(table):
    rows = table("trial_value/net_benefit", "uptake", "patients")
    exact, simulated = (rows.loc[f"Instant, full uptake ({how})"] for how in ("exact", "simulated"))
    strength = 0.58 * 0.42 / 0.07**2 - 1
    effect = np.linspace(0, 1, 2001)
    density = stats.beta.pdf(effect, 0.58 * strength, 0.42 * strength)
    for n, worth in exact.net_benefit.items():
        convincing = stats.binom.sf(np.floor(0.6 * (strength + n) - 0.58 * strength), n, effect)
        gain = np.trapezoid(density * convincing * (2000 * (effect - 0.55) - 100), effect)
        assert worth == approx(48_000 * gain - 500 * n, abs=2)
    assert (
        (simulated.net_benefit - exact.net_benefit).abs() < 3.5 * simulated.net_benefit_se
    ).all()


def test_real_uptake_makes_a_trial_worth_less_and_the_best_one_larger(table):
    rows = table("trial_value/net_benefit", "uptake", "patients")
    usual = rows.net_benefit["Instant, full uptake (exact)"]
    wait, see = (
        rows.loc[f"Sceptics who {habit}"] for habit in ("wait for evidence", "see others' patients")
    )
    for real in (wait, see):
        kept = real.net_benefit / usual
        assert kept.loc[:100].max() < 0.8 and kept.idxmin() == 25
        assert real.net_benefit.idxmax() >= usual.idxmax()
    assert see.net_benefit.max() < wait.net_benefit.max()


def test_the_published_probabilities_of_the_pessimist_are_matched(table):
    rows = table("higgins_trials/table_2").dropna()
    assert list(rows.published) == [0.11, 0.92, 0.99]
    assert list(rows.pessimist_exceedance) == approx(list(rows.published), abs=0.015)


def test_the_synthetic_panel_is_the_examples_and_a_trial_convinces_more_of_it(table):
    quantiles = table("synthetic_panel/quantiles")
    assert list(quantiles["median"].quantile([0.25, 0.5, 0.75])) == [20, 30, 40]
    bundled = pd.read_csv(EXAMPLES / "panel-quantiles.csv")
    pd.testing.assert_frame_equal(quantiles, bundled, check_dtype=False)
    adoption = table("synthetic_panel/adoption", "policy")
    assert adoption.using_end["Trial of 200 farms"] > adoption.using_end["no policy"] + 0.03
    # The truth is 30, so in the end it is used by most of those who demand less.
    assert 0.8 < adoption.using_end.max() / (quantiles.threshold < 30).mean() < 1


def test_tetracycline_fits_a_synthetic_study(load, tmp_path, monkeypatch):
    ids, months = np.arange(60), np.arange(1, 18)
    files = {
        "physicians": {"id": ids, "office_visits_code": 1 + ids % 6},
        "ties": {"from": ids, "to": (ids + 1) % 60},
        "curve": {"month": months, "cumulative_adopters": np.round(60 - 60 * 0.9**months), "n": 60},
    }
    for name, columns in files.items():
        pd.DataFrame(columns).to_csv(tmp_path / f"{name}.csv", index=False)
    experiment = load("tetracycline")
    # A fit takes seconds, so one of the eight stands in for them all.
    scenario = experiment.populations(tmp_path, "tried")["unconnected"]
    fit, asked = calibrate(scenario, tmp_path / "curve.csv", measure="tried"), []
    assert fit.fit.fitted.to_numpy()[-17:] == approx(1 - 0.9**months, abs=0.04)
    monkeypatch.setattr(experiment, "calibrate", lambda one, *_, **__: asked.append(one) or fit)
    experiment.main(tmp_path, tmp_path)
    assert [one.population.exposure > 0 for one in asked] == [True, True, False, False] * 2
    assert [one.population.size for one in asked] == [125] * 4 + [60] * 4


def test_forecasts_scores_synthetic_curves(load, tmp_path, monkeypatch):
    dates = pd.date_range("2020-01", periods=20, freq="MS")
    line = pd.DataFrame({"date": dates, "numerator": 100 + 20 * np.arange(20), "denominator": 1000})
    slower = line.assign(numerator=line.numerator - 50, region="B")
    files = {"series": line, "regions": pd.concat([line.assign(region="A"), slower])}
    for folder, rows in files.items():
        (tmp_path / folder).mkdir()
        rows.to_csv(tmp_path / folder / "line.csv", index=False)
    experiment, small = load("forecasts"), Scenario(replicates=10, population={"size": 50})
    monkeypatch.setattr(experiment, "calibrate", partial(calibrate, small))
    monkeypatch.setattr(experiment, "save_figure", lambda *_: None)
    experiment.main(tmp_path, tmp_path, cuts=(0.7,))
    scores, regions = (pd.read_csv(tmp_path / f"{n}.csv").iloc[0] for n in ("scores", "regions"))
    assert (scores.fitted_rows, scores.held_out, regions.regions, regions.held_out) == (
        14,
        6,
        2,
        12,
    )
    assert max(scores.forecast, regions.forecast) < 0.03
    assert scores.damped_trend < 0.003
