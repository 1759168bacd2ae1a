import numpy as np
import pytest
from scipy import stats
from shown import blank, lines_of, small, text_of

from adoption_sim import Belief, plots

ONE = {"size": 1, "prior": {"alpha": 1, "beta": 1}, "patients": 1, "trial_share": 1}
CERTAIN = {"periods": 3, "treatment": {"effect": 1}, "population": ONE}


def test_the_exceedance_rule_also_shows_what_decides():
    upper, lower = plots.plot_beliefs(small(**CERTAIN), blank()).figure.axes
    assert lines_of(upper)["Physician 1"].get_ydata() == pytest.approx([1 / 2, 2 / 3, 3 / 4, 4 / 5])
    assert set(lines_of(upper)["Threshold"].get_ydata()) == {0.55}
    assert lower.lines[0].get_ydata() == pytest.approx(1 - 0.55 ** np.arange(1, 5))
    assert set(lines_of(lower)["Confidence"].get_ydata()) == {0.8}
    (dot,) = lower.collections[0].get_offsets().tolist()
    assert dot == pytest.approx([2, 1 - 0.55**3])


def test_the_mean_rule_needs_one_panel_and_the_truth_follows_a_change():
    change = {"kind": "change", "at": 2, "set": {"treatment.effect": 0.2}}
    result = small(**CERTAIN, decision={"rule": "mean"}, events=[change])
    (ax,) = plots.plot_beliefs(result, blank()).figure.axes
    assert lines_of(ax)["True effect"].get_ydata().tolist() == [1, 1, 0.2, 0.2]


def test_familiarity_follows_its_table():
    result = small(**CERTAIN, memory={"familiarity": [[1, 0.6], [3, 1]]})
    (line,) = plots.plot_familiarity(result, blank()).lines
    assert line.get_ydata() == pytest.approx([0.6, 0.6, 0.8, 1])


def test_learning_ends_at_the_posterior():
    posterior = plots.plot_learning(small(**CERTAIN), blank()).lines[1]
    assert posterior.get_ydata() == pytest.approx(stats.beta(4, 1).pdf(posterior.get_xdata()))


def test_a_prior_with_a_pole_does_not_flatten_the_posterior():
    prior = Belief.from_beta(0.01, 100)
    ax = plots.plot_update(prior, prior.update(100, 70), 0.6, blank())
    peak = stats.beta(70.01, 130).pdf(69.01 / 198.01)
    assert peak < ax.get_ylim()[1] < 1.2 * peak
    assert "2.79e-44" in text_of(ax) and "cut off" in text_of(ax)


@pytest.mark.parametrize("prior", [Belief(0.3, 5), Belief(0.3, 1e12), Belief(-40, 2, 25.0)])
def test_each_density_is_drawn_whole_however_narrow(prior):
    ax = plots.plot_update(prior, prior.update(100, 70), ax=blank())
    for line in ax.lines:
        assert np.trapezoid(line.get_ydata(), line.get_xdata()) == pytest.approx(1, abs=0.02)
