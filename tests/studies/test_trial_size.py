import filecmp
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from typer.testing import CliRunner

from adoption_sim import InputError, Scenario, elicit, trial_size
from adoption_sim.cli import app

EXAMPLES = files("adoption_sim") / "examples"
VETS = pd.DataFrame(
    {"id": ["keen", "wary"], "prior_mean": [58, 10.5], "prior_sd": [40 / 3.92, 21 / 3.92]}
)


def lameness(outcome_sd=25, effect=30, panel=VETS, **decision):
    return Scenario(
        treatment={
            "outcome": "continuous",
            "effect": effect,
            "standard": 0,
            "outcome_sd": outcome_sd,
        },
        population={"file": panel},
        decision={"threshold": 20, **decision},
    )


def binary(rows, effect=0.7, **decision):
    panel = pd.DataFrame(rows, columns=["alpha", "beta", "threshold", "confidence"])
    return Scenario(treatment={"effect": effect}, population={"file": panel}, decision=decision)


@pytest.mark.parametrize(
    ("outcome_sd", "expected"), [(25, [0.113, 0.288, 0.600, 0.917]), (10, [0.719, 0.989, 1, 1])]
)
def test_higgins_table_2(outcome_sd, expected):
    curve = trial_size(lameness(outcome_sd), largest=200).curve.set_index("size")
    assert list(curve.sceptic_exceedance[[20, 50, 100, 200]]) == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize(("confidence", "farms"), [(0.8, 148), (0.9, 190), (0.95, 230)])
def test_the_smallest_trial_that_convinces_the_pessimist(confidence, farms):
    sizes = trial_size(lameness(confidence=confidence))
    assert (sizes.sceptic, sizes.enthusiast) == ("wary", "keen")
    assert list(sizes.goals.loc["stated", "sceptic"]) == [farms, farms, True, False]
    assert sizes.curve.set_index("size").enthusiast_mean[100] == pytest.approx(35.4, abs=0.05)


def test_one_arm_needs_a_quarter_of_the_patients():
    assert trial_size(lameness(), two_arm=False).goals.smallest["stated", "sceptic"] == 148 / 4


def test_agreement_is_the_first_overlap_of_the_intervals():
    farms = np.arange(0, 200, 2)[:, None]
    precision = VETS.prior_sd.to_numpy() ** -2 + farms / 4 / 25**2
    means = ((VETS.prior_mean / VETS.prior_sd**2).to_numpy() + 30 * farms / 4 / 25**2) / precision
    overlap = means[:, 0] - means[:, 1] <= stats.norm.ppf(0.975) * (precision**-0.5).sum(axis=1)
    assert trial_size(lameness()).goals.smallest["stated", "agreement"] == 2 * overlap.argmax() > 0


@pytest.mark.parametrize("rule", ["mean", "exceedance"])
def test_the_chances_match_simulated_trials(rule):
    panel = pd.DataFrame({"prior_mean": [10, 20, 25, 40], "prior_sd": [9, 3, 12, 6]})
    panel["threshold"] = [15, 24, 28, 35]
    scenario = lameness(effect={"mean": 30, "sd": 5}, panel=panel, rule=rule)
    row = trial_size(scenario, share=0.5, largest=120).curve.iloc[-1]
    rng, variance = np.random.default_rng(0), 2 * 25**2 / 60
    found = rng.normal(rng.normal(30, 5, (200_000, 1)), variance**0.5)
    mean, sd, threshold = panel.to_numpy().T
    precision = sd**-2.0 + 1 / variance
    lead = ((mean / sd**2 + found / variance) / precision - threshold) * precision**0.5
    won = lead > (0 if rule == "mean" else stats.norm.ppf(0.8))
    simulated = [
        won.mean(),
        won[:, 0].mean(),
        (won.sum(axis=1) >= 2).mean(),
        won.all(axis=1).mean(),
    ]
    ours = row[["expected_share", "chance_sceptic", "chance_share", "chance_everyone"]]
    assert list(ours) == pytest.approx(simulated, abs=0.004)


SHAPE = st.sampled_from([0.01, 1, 4, 20, 100, 1e6]) | st.floats(0.05, 60)
BAR = st.sampled_from([0.5, 0.6]) | st.floats(0.01, 0.99)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(SHAPE, SHAPE, BAR | st.sampled_from([0, 1]), BAR), min_size=1, max_size=4),
    st.sampled_from(["mean", "exceedance"]),
    st.sampled_from([0, 0.1]),
)
def test_binary_trials_match_trying_every_result(rows, rule, sd):
    scenario = binary(rows, {"mean": 0.7, "sd": sd}, rule=rule)
    curve = trial_size(scenario, estimate=0.65, share=0.5, largest=90).curve
    alpha, beta, threshold, confidence = np.array(rows, float).T
    for n in (0, 1, 2, 7, 10, 30, 90):
        k = np.arange(n + 1)
        a, b = alpha + k[:, None], beta + n - k[:, None]
        lead = (
            a / (a + b) - threshold
            if rule == "mean"
            else stats.beta.sf(threshold, a, b) - confidence
        )
        won = (lead > 1e-9).mean(axis=1)
        odds = stats.betabinom.pmf(k, n, 14, 6) if sd else stats.binom.pmf(k, n, 0.7)
        assert curve.share_convinced[n] == won[(65 * n + 50) // 100]
        ours = curve.loc[n, ["expected_share", "chance_share", "chance_everyone"]]
        assert list(ours) == pytest.approx([odds @ won, odds @ (won >= 0.5), odds @ (won == 1)])


def test_rounding_makes_the_first_size_differ_from_the_lasting_one():
    sizes = trial_size(binary([(8, 12, 0.67, 0.95)]), largest=4000)
    n = np.arange(4001)
    k = (7 * n + 5) // 10
    won = stats.beta.sf(0.67, 8 + k, 12 + n - k) > 0.95 + 1e-9
    np.testing.assert_array_equal(sizes.curve.sceptic_convinced, won)
    first, lasting = won.argmax(), np.flatnonzero(~won)[-1] + 1
    assert first < lasting
    assert list(sizes.goals.loc["stated", "sceptic"]) == [first, lasting, True, False]


def test_an_enthusiast_is_talked_down_and_a_sceptic_never_won():
    sizes = trial_size(lameness(effect=19.5), share=0.5)
    assert sizes.answer("stated", "share") == "no trial needed, but a large one undoes it"
    assert (
        sizes.answer("stated", "sceptic") == sizes.answer("unknown", "sceptic") == "no size will do"
    )


def test_a_window_beyond_the_first_look_is_found():
    # The sceptic is won by some hundreds of farms, long before the enthusiast is lost.
    panel = pd.DataFrame({"prior_mean": [10, 60], "prior_sd": [2.3, 1], "threshold": [18, 35]})
    sizes = trial_size(lameness(panel=panel))
    goals = sizes.goals.smallest
    assert goals["stated", "everyone"] == goals["stated", "sceptic"] > 250
    assert goals["unknown", "everyone"] == goals["unknown", "sceptic"] > 250
    assert sizes.answer("stated", "everyone").endswith("a large one undoes it")
    short = trial_size(lameness(panel=panel), largest=50)
    assert short.answer("stated", "everyone") == "none up to 50"


def test_a_short_search_does_not_claim_that_no_size_will_do():
    assert trial_size(lameness(), largest=50).answer("stated", "sceptic") == "needs more than 50"


def test_doubt_about_the_truth_can_cap_the_chance():
    scenario = lameness(effect={"mean": 25, "sd": 8})  # P(effect > 20) = 0.73
    assert trial_size(scenario).answer("unknown", "sceptic") == "no size will do"
    assert trial_size(scenario, chance=0.6).goals.smallest["unknown", "sceptic"] > 0


def test_the_median_demand_replaces_each_clinicians_own():
    scenario = lameness(panel=VETS.assign(threshold=[5, 35]))
    assert trial_size(scenario).answer("stated", "sceptic") == "no size will do"
    assert trial_size(scenario).within_reach == 1
    assert trial_size(scenario, demand="median").goals.smallest["stated", "sceptic"] == 148


def test_a_panel_is_not_resampled():
    resampled = lameness().with_settings({"population.size": 500, "network.kind": "ring"})
    assert trial_size(resampled).clinicians == 2


@pytest.mark.parametrize(
    "options",
    [
        {"estimate": 70},
        {"share": 80},
        {"chance": 1},
        {"two_arm": True},
        {"largest": 0},
        {"demand": "x"},
    ],
)
def test_wrong_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        trial_size(Scenario(), **options)


def test_the_bundled_panel_has_the_published_summaries_and_its_own_priors():
    quantiles = pd.read_csv(EXAMPLES / "panel-quantiles.csv")
    published = [
        [5, 15, 20, 25, 40, 10, 0.75],
        [10, 24, 30, 39, 50, 20, 0.8],
        [20, 35, 40, 50, 65, 30, 0.9],
    ]
    assert len(quantiles) == 94
    np.testing.assert_allclose(quantiles.drop(columns="id").quantile([0.25, 0.5, 0.75]), published)
    bundled = Scenario.load(EXAMPLES / "panel.toml").population.file
    fitted = elicit(quantiles, "continuous").priors
    for name, values in bundled.settings.items():
        np.testing.assert_allclose(values, fitted[name], atol=1e-4)


def test_the_command_takes_a_table_or_a_scenario(tmp_path):
    VETS.to_csv(tmp_path / "vets.csv", index=False)
    table = [
        "trial-size",
        str(tmp_path / "vets.csv"),
        "--outcome",
        "continuous",
        "--outcome-sd",
        "25",
    ]
    done = CliRunner().invoke(app, [*table, "--effect", "30", "--threshold", "20"])
    assert done.exit_code == 0, done.output
    assert "148 patients" in done.output
    for wrong in (["--effect", "30"], ["--threshold", "20"]):  # neither has a safe default
        assert CliRunner().invoke(app, [*table, *wrong]).exit_code != 0

    command = ["trial-size", str(EXAMPLES / "panel.toml"), "--out", str(tmp_path / "sizes.csv")]
    assert CliRunner().invoke(app, [*command, "--largest", "100"]).exit_code == 0
    assert list(pd.read_csv(tmp_path / "sizes.csv")["size"]) == list(range(0, 101, 2))
    assert (tmp_path / "sizes.svg").exists()
    assert CliRunner().invoke(app, command).exit_code != 0


@pytest.mark.parametrize(
    ("means", "sds", "estimate", "goal"),
    [([10, 12], [0.5, 2], 20, "agreement"), ([0.8, 0.8], [0.5, 0.5], 0.01, "everyone")],
)
def test_a_goal_that_larger_trials_undo_is_not_called_lasting(means, sds, estimate, goal):
    scenario = Scenario(
        treatment={"outcome": "continuous", "outcome_sd": 25, "effect": estimate, "standard": 0},
        population={"file": pd.DataFrame({"prior_mean": means, "prior_sd": sds})},
    )
    far = trial_size(scenario, largest=50_000).curve.iloc[-1]
    assert not (far.agree if goal == "agreement" else far.convinced)
    sizes = trial_size(scenario)
    assert sizes.answer("stated", goal) == "no trial needed, but some larger ones undo it"


def test_elicitation_and_trial_size_save_what_their_commands_write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "said.csv").write_text("id,q25,median,q75\na,0.3,0.4,0.5\nb,0.5,0.6,0.7\n")
    (tmp_path / "s.toml").write_text('population.file = "priors.csv"\n')
    for command, study, name, source in (
        (
            "elicit said.csv --outcome binary",
            lambda: elicit("said.csv", "binary"),
            "priors",
            "said",
        ),
        ("trial-size s.toml", lambda: trial_size(Scenario.load("s.toml")), "sizes", "priors"),
    ):
        assert CliRunner().invoke(app, f"{command} --out by-command.csv --overwrite").exit_code == 0
        (found := study()).save(f"{name}.csv")
        for kind in ("csv", "png", "svg"):
            assert filecmp.cmp(f"{name}.{kind}", f"by-command.{kind}", shallow=False)
        page = (tmp_path / f"{name}.html").read_text(encoding="utf-8")
        assert f"{name}.png" in page and 'class="lead"' in page
        (tmp_path / "mine.html").write_text("mine")
        with pytest.raises(InputError, match=r"mine\.html: already exists"):
            found.save("mine.csv")
        assert [(p.name, p.read_text()) for p in tmp_path.glob("mine.*")] == [("mine.html", "mine")]
        with pytest.raises(InputError, match="already exists"):
            found.save(f"{name}.csv")
        with pytest.raises(InputError, match="is an input"):
            found.save(f"{source}.csv", overwrite=True)
        found.save(f"{name}.csv", overwrite=True)
