import pytest
from shown import blank, lines_of, policy, small, text_of

from adoption_sim import InputError, plots
from adoption_sim.plots.gallery import exhibits

# Nobody is ever convinced, and each treatment is tried on its stated share of patients.
UNMOVED = {"prior_mean": 0.1, "heterogeneity": 0, "prior_strength": 1e9, "size": 500}
TRIED = {
    "treatment": {"name": "Alfa"},
    "population": UNMOVED | {"trial_share": 0.2},
    "rivals": [{"name": "low", "trial_share": 0.5, "launch": 4}, {"name": "late", "launch": 99}],
}


def test_shares_follow_launches_and_standard_care_has_the_rest():
    ax = plots.plot_market_shares(small(**TRIED), ax=blank())
    shares = {name: line.get_ydata() for name, line in lines_of(ax).items()}
    assert list(shares) == ["Alfa", "low", "late", "standard care"]
    assert shares["Alfa"] == pytest.approx([0.2] * 8, abs=0.02)
    assert shares["low"] == pytest.approx([0] * 3 + [0.5] * 5, abs=0.02)
    assert shares["standard care"] == pytest.approx([0.8] * 3 + [0.3] * 5, abs=0.02)
    (mark,) = (line for line in ax.lines if line.get_marker() == "^")
    assert list(mark.get_xdata()) == [4] and mark.get_color() == lines_of(ax)["low"].get_color()


def test_rivals_lead_and_figures_of_the_first_treatment_name_it():
    sweep = {"rivals.low.launch": [2, 4]}
    result = small(**TRIED, policies=[policy("trial")], sweep=sweep)
    lead, *others = exhibits(result)
    assert lead.name == "market-shares" and "consensus" in [exhibit.name for exhibit in others]
    of_all = {"comparison", "benefit-by-setting", "consensus"}
    for exhibit in (exhibit for exhibit in others if exhibit.name not in of_all):
        assert "Alfa: " in text_of(exhibit.draw(result)), exhibit.name


def test_without_rivals_there_is_no_market():
    assert "market-shares" not in [exhibit.name for exhibit in exhibits(small())]
    with pytest.raises(InputError, match=r"\[\[rivals\]\]"):
        plots.plot_market_shares(small(), ax=blank())
