import numpy as np
import pytest
from shown import blank, policy, small, text_of

from adoption_sim import plots
from adoption_sim.plots.gallery import exhibits

# With one success a period for certain, the mean of a prior of 0.25 worth n patients first passes
# 0.5 in period n / 2 + 1.
CERTAIN = {
    "treatment": {"effect": 1, "standard": 0.5},
    "population": {"prior_mean": 0.25, "heterogeneity": 0, "patients": 1, "trial_share": 1},
    "decision": {"rule": "mean"},
}


def painted(ax):
    return np.ma.filled(ax.collections[0].get_array(), np.nan)


def ticks(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def test_times_are_in_their_places_and_not_reached_is_marked():
    sweep = {"population.prior_strength": [40, 2, 8], "population.trial_share": [1, 0]}
    ax = plots.plot_heat_map(small(**CERTAIN, sweep=sweep), "t50", blank())
    assert (ticks(ax.xaxis), ticks(ax.yaxis)) == (["2", "8", "40"], ["0", "1"])
    np.testing.assert_array_equal(painted(ax), [[np.nan] * 3, [2, 5, np.nan]])
    assert text_of(ax).count("not reached") == 4 and ax.patch.get_hatch()


@pytest.mark.parametrize(("keen", "top"), [(0.1, 0.2), (0.5, 1)])
def test_small_shares_are_not_all_one_colour(keen, top):
    groups = [{"name": "keen", "share": keen, "prior_mean": 0.95}]
    population = {"exposure": 0, "heterogeneity": 0, "groups": groups}
    result = small(population=population, sweep={"population.patients": [5, 10]})
    assert plots.plot_heat_map(result, ax=blank()).collections[0].get_clim() == (0, top)


def test_a_large_map_has_a_key_for_not_reached():
    result = small(**CERTAIN, replicates=1, sweep={"population.prior_strength": range(2, 62, 2)})
    ax = plots.plot_heat_map(result, "t50", blank())
    np.testing.assert_array_equal(painted(ax), [[*range(2, 9), *[np.nan] * 23]])
    assert text_of(ax.get_legend()) == "not reached"


def test_a_third_key_is_held_and_not_averaged():
    sweep = {"seed": [1, 2], "decision.reversible": [False, True], "population.trial_share": [0, 1]}
    result = small(**CERTAIN, sweep=sweep | {"population.prior_strength": [2]})
    ax = plots.plot_heat_map(result, "adopted_end", blank())
    assert (painted(ax) == 1).all() and "Shown for trial share = 1." in text_of(ax)
    ax = plots.plot_heat_map(result, "adopted_end", blank(), y="population.trial_share")
    assert painted(ax).tolist() == [[0, 0], [1, 1]]


def maps_of(result, name):
    figure = next(exhibit for exhibit in exhibits(result) if exhibit.name == name).draw(result)
    return [ax for ax in figure.axes if ax.get_title()]


def test_each_policys_own_settings_are_mapped_under_that_policy():
    certain = {"prior_mean": 0.05, "heterogeneity": 0, "prior_strength": 1e6}
    offers = [policy("a.b", "guideline"), policy("a", "samples", trial_share=0.5)]
    sweep = {"policies.a.b.guideline.reach": [0.5, 1], "policies.1.samples.trial_share": [0, 1]}
    result = small(population=certain, policies=offers, sweep=sweep)
    first, second = maps_of(result, "final-treated-share")
    assert painted(first).tolist() == [[0.5, 1]] and "Shown for “a.b”." in text_of(first)
    assert painted(second).tolist() == [[0, 1]] and "Shown for “a”." in text_of(second)


def test_the_own_the_lowest_and_the_highest_cell_are_each_in_a_map():
    sweep = {"population.prior_strength": [2, 20], "population.patients": [5, 10]}
    sweep |= {"population.prior_mean": [0.1, 0.2, 0.3, 0.4, 0.5], "population.exposure": [0.2, 1]}
    result = small(population={"prior_mean": 0.3, "size": 200}, periods=2, sweep=sweep)
    shares = result.summary.set_index(list(sweep))["adopted_end"]
    own, *others = maps_of(result, "final-adoption")
    assert painted(own)[1, 1] == shares[20, 10, 0.3, 0.2]
    assert {shares.min(), shares.max()} <= {*np.ravel([painted(ax) for ax in (own, *others)])}


def test_gains_and_losses_lie_either_side_of_the_middle():
    result = small(policies=[policy("all", "guideline")], sweep={"treatment.effect": [0.1, 0.6]})
    norm = plots.plot_heat_map(result, "extra_successes", blank()).collections[0].norm
    assert norm(0) == 0.5


@pytest.mark.parametrize("levels", [[False, True], [True, False]])
def test_bars_follow_their_labels_when_those_are_true_and_false(levels):
    key = "events.guideline.use"
    result = small(**CERTAIN, events=[{"kind": "guideline", "use": True}], sweep={key: levels})
    ax = plots.plot_reasons(result, blank())
    widths = np.array([bars.datavalues for bars in ax.containers]).T.tolist()
    assert dict(zip(ticks(ax.yaxis), widths, strict=True)) == {
        "false": [1, 0, 0],
        "true": [0, 1, 0],
    }
