import numpy as np
import pytest
from scipy import stats
from shown import blank, lines_of, policy, small, text_of

from adoption_sim import InputError, plots

# Nobody uses it unless told to, and then all 20 × 10 × 8 = 1,600 patients get it.
IDLE = {"population": {"trial_share": 0, "heterogeneity": 0}}
MANDATE = {"policies": [policy("mandate", "guideline", cost=100)], **IDLE}
MONEY = {"economics": {"value_per_success": 10, "treatment_cost": 1}}
UNCERTAIN = {"treatment": {"effect": {"mean": 0.65, "sd": 0.1}}, "replicates": 40}


def net_benefit(effect, value=10):
    return 1600 * (value * (np.asarray(effect) - 0.55) - 1) - 100


@pytest.fixture(scope="module")
def uncertain():
    return small(**MANDATE, **MONEY, **UNCERTAIN)


def test_intervals_are_students_and_the_percentiles(uncertain):
    ax = plots.plot_comparison(uncertain, ax=blank())
    row = [label.get_text() for label in ax.get_yticklabels()].index("mandate")
    spread, error = (bars.get_segments()[row][:, 0] for bars in ax.collections)
    gains = net_benefit(uncertain.runs["effect"][:40])
    assert spread == pytest.approx(np.quantile(gains, [0.05, 0.95]))
    assert error == pytest.approx(stats.ttest_1samp(gains, 0).confidence_interval())


@pytest.mark.parametrize(("bands", "count"), [("spread", 1), ("mean", 1), ("none", 0)])
def test_one_interval_can_be_chosen(uncertain, bands, count):
    ax = plots.plot_comparison(uncertain, ax=blank(), bands=bands)
    assert len(ax.collections) == count
    assert ("Monte Carlo" in text_of(ax)) == (bands == "mean")


def test_the_band_of_the_mean_is_students_for_each_cells_replicates():
    result = small(**MANDATE, **MONEY, **UNCERTAIN, sweep={"replicates": [3, 30]})
    band = plots.plot_net_benefit(result, ax=blank(), by="replicates", bands="mean").collections[1]
    for count, runs in result.runs.query("policy == 'mandate'").groupby("replicates"):
        ends = [y for x, y in band.get_paths()[0].vertices if x == count]
        expected = stats.ttest_1samp(net_benefit(runs["effect"]), 0).confidence_interval()
        assert (min(ends), max(ends)) == pytest.approx(expected)


def test_net_benefit_against_an_uncertain_effect(uncertain):
    line = lines_of(plots.plot_net_benefit(uncertain, ax=blank()))["mandate"]
    assert (np.diff(line.get_xdata()) > 0).all()
    assert line.get_ydata() == pytest.approx(net_benefit(line.get_xdata()))


def test_net_benefit_against_a_swept_effect():
    result = small(**MANDATE, **MONEY, sweep={"treatment.effect": [0.9, 0.3, 0.55]})
    line = lines_of(plots.plot_net_benefit(result, ax=blank()))["mandate"]
    assert list(line.get_xdata()) == [0.3, 0.55, 0.9]
    assert line.get_ydata() == pytest.approx(net_benefit([0.3, 0.55, 0.9]))


def test_without_economics_it_is_successes():
    result = small(**MANDATE, **UNCERTAIN)
    ax = plots.plot_net_benefit(result, ax=blank())
    line = lines_of(ax)["mandate"]
    assert ax.get_title().startswith("Extra successes")
    assert line.get_ydata() == pytest.approx(1600 * (line.get_xdata() - 0.55))
    with pytest.raises(InputError, match=r"\[economics\]"):
        plots.plot_acceptability(result, blank())


def test_acceptability_is_the_share_of_effects_at_which_it_pays(uncertain):
    line = lines_of(plots.plot_acceptability(uncertain, blank()))["mandate"]
    effects = uncertain.runs["effect"][:40]
    expected = [(net_benefit(effects, value) > 0).mean() for value in line.get_xdata()]
    assert line.get_ydata() == pytest.approx(expected)


def test_a_policy_over_budget_is_marked():
    result = small(**MANDATE, economics={"value_per_success": 10, "budget": 99})
    assert "mandate (over budget)" in text_of(plots.plot_comparison(result, ax=blank()))
    with pytest.raises(InputError, match="only one true effect"):
        plots.plot_net_benefit(result, ax=blank())
