import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import stats
from shown import blank, lines_of, policy, small, text_of

from adoption_sim import InputError, Result, plots

STRENGTH, RULE, FINAL = "population.prior_strength", "decision.rule", "decision.reversible"
SWEEP = {STRENGTH: [30, 2, 10], RULE: ["mean", "exceedance"], FINAL: [False, True]}


@pytest.fixture(scope="module")
def result():
    return small(sweep=SWEEP, policies=[policy("trial", at=3)])


def curve(result, *cell):
    return result.curves.set_index([*SWEEP, "policy"]).sort_index().loc[cell]


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.tuples(*map(st.sampled_from, SWEEP.values())), st.sampled_from(["adopted", "using"]))
def test_each_line_and_band_is_one_cell_of_the_table(result, cell, measure):
    ax = plots.plot_curves(
        result, measure, blank(), dict(zip(SWEEP, cell, strict=True)), bands="spread"
    )
    assert list(lines_of(ax)) == ["no policy", "trial"]
    for (name, line), band in zip(lines_of(ax).items(), ax.collections, strict=True):
        rows = curve(result, *cell, name)
        assert line.get_ydata().tolist() == rows[measure].tolist()
        edges = {*rows[f"{measure}_low"], *rows[f"{measure}_high"]}
        assert set(band.get_paths()[0].vertices[:, 1]) == edges


def test_keys_that_are_held_are_named(result):
    ax = result.plot(blank())
    held = "prior strength = 10, decision rule = exceedance, physicians can stop = true"
    assert f"Shown for {held}." in text_of(ax)
    expected = curve(result, 10, "exceedance", True, "trial")["adopted"]
    assert lines_of(ax)["trial"].get_ydata().tolist() == expected.tolist()


def test_one_policy_gives_lines_in_order_of_the_swept_value(result):
    ax = plots.plot_curves(result, ax=blank(), where={"policy": "trial"})
    assert list(lines_of(ax)) == ["2", "10", "30"]
    assert "“trial”" in text_of(ax)


def test_each_panel_is_the_cell_of_its_row_and_column(result):
    axes = plots.plot_curve_panels(result, ax=blank())
    assert axes.shape == (3, 2)
    for (row, column), ax in np.ndenumerate(axes):
        strength, rule = [2, 10, 30][row], SWEEP[RULE][column]
        assert text_of(axes[0, column].title) == f"Decision rule = {rule}"
        assert text_of(axes[row, -1].yaxis.label) == f"Prior strength = {strength}"
        expected = curve(result, strength, rule, True, "no policy")["adopted"]
        assert ax.lines[0].get_ydata().tolist() == expected.tolist()
    assert "Shown for physicians can stop = true." in text_of(ax.figure)


def test_panels_leave_the_rest_of_a_figure_alone(result):
    left, right = Figure(layout="constrained").subplots(1, 2)
    axes = plots.plot_curve_panels(result, ax=left, where={RULE: "mean", FINAL: True})
    assert axes.size == 3
    assert right in right.figure.axes and right.figure.get_suptitle() == ""
    with pytest.raises(InputError, match="there are 6 panels"):
        plots.plot_curve_panels(result, ax=Figure().subplots(2))


def test_hundreds_of_values_are_thinned_and_it_says_so():
    many = small(replicates=1, periods=1, sweep={STRENGTH: range(1, 201)})
    ax = many.plot(blank())
    assert list(lines_of(ax))[::7] == ["1", "200"]
    assert "Shows 8 of the 200 values of prior strength. One replicate" in text_of(ax)


def test_thinning_keeps_the_users_own_value():
    many = small(population={"prior_strength": 13}, periods=1, sweep={STRENGTH: range(1, 41)})
    drawn = list(lines_of(many.plot(blank())))
    assert len(drawn) == 8 and {"1", "13", "40"} <= set(drawn)


def test_a_policys_own_setting_is_drawn_under_that_policy():
    key = "policies.all.guideline.at"
    result = small(policies=[policy("all", "guideline")], sweep={key: [2, 5]})
    ax = plots.plot_curves(result, "treated_share", blank(), by=key)
    firsts = [line.get_xdata()[line.get_ydata() == 1][0] for line in lines_of(ax).values()]
    assert firsts == [2, 5] and "Shown for “all”." in text_of(ax)


def test_wide_spreads_are_drawn_only_on_request(tmp_path):
    few = {"population": {"size": 4}, "periods": 40, "replicates": 200}
    small(**few, sweep={STRENGTH: [5, 10, 20]}).save(tmp_path, figures=False)
    result = Result.load(tmp_path)
    assert (result.curves["adopted_high"] - result.curves["adopted_low"]).mean() > 0.4
    ax = plots.plot_curves(result, ax=blank())
    assert "percentiles" not in text_of(ax) and "would hide one another" in text_of(ax)
    assert len(plots.plot_curves(result, ax=blank(), bands="spread").collections) == 3
    assert not plots.plot_curves(result, ax=blank(), bands="none").collections
    alone = plots.plot_curves(result, ax=blank(), where={STRENGTH: 10})
    assert len(alone.collections) == 1 and "percentiles" in text_of(alone)


@pytest.mark.parametrize("replicates", [5, 60])  # fewer than the physicians, and more
def test_the_band_of_the_mean_is_students_interval(replicates):
    result = small(periods=20, replicates=replicates)
    (band,) = result.plot(blank(), measure="using", bands="mean").collections
    ends = [y for x, y in band.get_paths()[0].vertices if x == 20]
    expected = stats.ttest_1samp(result.runs["using_end"], 0).confidence_interval()
    assert (min(ends), max(ends)) == pytest.approx(expected)


def test_single_physicians_come_from_the_cell_that_the_text_describes():
    result = small(population={"prior_strength": 30}, sweep={STRENGTH: [30, 2, 10]})
    assert "Shown for prior strength = 30." in text_of(plots.plot_learning(result, blank()))


def test_no_periods_is_a_visible_point():
    (line,) = small(periods=0).plot(blank()).lines
    assert line.get_marker() == "o" and len(line.get_xdata()) == 1


@pytest.mark.parametrize(
    ("arguments", "mend"),
    [
        ({"measure": "adoptd"}, "Did you mean adopted"),
        ({"where": {"prior_strength": 2}}, "Did you mean population.prior_strength"),
        ({"where": {STRENGTH: 3}}, "3 was not run. Choose from: 30, 2 and 10"),
        ({"bands": "sprad"}, "Did you mean spread"),
        ({"bands": "spread", "measure": "tried"}, "no 'spread' band for tried. Choose 'none'"),
        ({"by": "seed"}, "seed: is not swept"),
    ],
)
def test_a_mistake_names_its_mend(result, arguments, mend):
    with pytest.raises(InputError, match=mend):
        plots.plot_curves(result, ax=blank(), **arguments)


def test_groups_and_practices_come_from_a_cell_that_has_them(result):
    groups = [{"name": "keen", "share": 0.5, "prior_mean": 0.95, "heterogeneity": 0}]
    found = small(population={"groups": groups}, sweep={"network.kind": ["none", "practices"]})
    lines = lines_of(plots.plot_groups(found, "adopted", blank()))
    assert set(lines["keen"].get_ydata()) == {1} and lines["other"].get_ydata()[0] < 0.5
    ax = plots.plot_practices(found, blank())
    assert "network = practices" in text_of(ax)
    for label, column in (("Simulated", "using_sd"), ("By chance", "using_sd_by_chance")):
        assert lines_of(ax)[label].get_ydata().tolist() == found.practices[column].tolist()
    with pytest.raises(InputError, match=r"population\.groups"):
        plots.plot_groups(result, ax=blank())
