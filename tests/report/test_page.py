import json
import warnings
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import pytest
from shown import HOSTILE, policy, small

from adoption_sim import Result
from adoption_sim.findings import brief_of
from adoption_sim.plots.gallery import exhibits
from adoption_sim.report import figures
from adoption_sim.report.page import page

CONTINUOUS = {
    "treatment": {"outcome": "continuous", "outcome_sd": 25, "effect": 30, "standard": 10},
    "population": {"prior_mean": 8, "heterogeneity": 6},
}


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    result = small(
        replicates=20,
        treatment={"effect": {"mean": 0.6, "sd": 0.1}},
        economics={"value_per_success": 100},
        policies=[policy(name, at=at) for at, name in enumerate(HOSTILE)],
    )
    out, before = tmp_path_factory.mktemp("parent") / "out", plt.get_fignums()
    with warnings.catch_warnings(action="error"):
        result.save(out)
    assert plt.get_fignums() == before
    return result, out


def test_files_have_fixed_names_and_are_all_recorded(hostile):
    _, out = hostile
    names = {"comparison", "benefit-by-effect", "acceptability", "adoption", "use", "reasons"}
    names |= {"treated-share", "cost-effectiveness"}
    for kind in ("png", "svg"):
        assert {p.stem for p in out.glob(f"*.{kind}")} == names | {"beliefs", "prior-to-posterior"}
    written = {path.name for path in out.iterdir()} - {".lock", "record.json"}
    assert written == set(json.loads((out / "record.json").read_text())["files"])
    assert list(out.parent.iterdir()) == [out]


@pytest.mark.parametrize("name", ["adoption", "comparison", "acceptability", "reasons"])
def test_names_stay_text_in_figures(hostile, name):
    drawn = ElementTree.parse(hostile[1] / f"{name}.svg").findall(".//{*}text")
    assert {text.text.strip() for text in drawn} >= set(HOSTILE)


def test_the_notebook_shows_the_findings(hostile):
    result, _ = hostile
    shown = result._repr_html_()
    assert "<b>" not in shown and "&lt;b&gt;" in shown and "Best policy" in shown
    assert repr(result) == "<Result: 6 policies, 140 runs>"
    assert str(result).startswith(f"Best policy: {result.findings[0].text}")


def test_a_reopened_result_says_the_same(hostile):
    result, out = hostile
    assert Result.load(out).findings == result.findings


def test_a_failing_figure_loses_no_table(tmp_path, monkeypatch):
    result = small()
    monkeypatch.setattr(figures, "save_figure", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        result.save(tmp_path)
    assert Result.load(tmp_path).summary.equals(result.summary)
    result.save(tmp_path, figures=False)
    assert not list(tmp_path.glob("*.png")) and not (tmp_path / "report.html").exists()


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"periods": 0, "replicates": 1, "population": {"size": 1}}, "adoption"),
        ({"memory": {"familiarity": [[1, 0.5], [9, 1]]}, "sweep": {"seed": [1]}}, "familiarity"),
        (
            {"policies": [policy("a")], "economics": {"value_per_success": 0}, **CONTINUOUS}
            | {"sweep": {"treatment.effect": [0, {"mean": 12, "sd": 10}]}},
            "benefit-by-setting",
        ),
        (
            {"sweep": {"network.kind": ["none", "practices"], "periods": [0, 3]}
             | {"decision.give_up": [1, float("inf")], "replicates": [1, 2]}},
            "practices",
        ),
    ],
)  # fmt: skip
def test_awkward_runs_are_drawn_and_described(settings, expected):
    result = small(**settings)
    with warnings.catch_warnings(action="error"):
        for exhibit in (found := exhibits(result)):
            figure = exhibit.draw(result)
            figure.get_layout_engine().execute(figure)  # warns if the data is squeezed out
        text = page(brief_of(result), [])
    assert expected in [exhibit.name for exhibit in found]
    assert " nan" not in text and ">nan" not in text


def test_a_sweep_is_reported_without_making_all_its_curves():
    result = small(replicates=1, sweep={"population.prior_strength": range(1, 40)})
    for exhibit in exhibits(result):
        exhibit.draw(result)
    page(brief_of(result), [])
    assert "curves" not in vars(result)
