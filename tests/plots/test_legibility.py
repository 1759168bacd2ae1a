"""Whatever things are called, every word is whole, inside its figure and clear of the data."""

import itertools
import shutil
import warnings
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.textpath import TextPath
from shown import lines_of, policy, small, text_of

from adoption_sim import plots
from adoption_sim.plots.gallery import exhibits
from adoption_sim.plots.lettering import wrapped
from adoption_sim.plots.style import NARROW, WIDTH, lay_out, stacked, write_figure
from adoption_sim.report.figures import picture
from adoption_sim.report.page import templates

ALIKE = [
    f"Send a pharmacist to every surgery in the county of {county} twice a year, for $40 or $60"
    for county in ("Kent", "Essex", "Devon", "Dorset", "Surrey", "Fife", "Powys", "Antrim")
]
WIDE = ["W" * 90, "W" * 89 + "M", "試験" * 30]


def drawn_text(figure):
    """Each text that is really drawn, with its box."""
    found, draw = [], Text.draw

    def noting(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            found.append((text, Text.get_window_extent(text, renderer)))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", noting)
        write_figure(figure, BytesIO(), "png")
    return found


def assert_legible(figure):
    with warnings.catch_warnings(action="error"):
        texts = drawn_text(figure)
    assert figure.get_figwidth() in (WIDTH, NARROW)
    for text, box in texts:
        assert text.get_fontsize() >= 9, text
        assert all(figure.bbox.padded(1).contains(*corner) for corner in box.corners()), text
    for (one, box), (other, beside) in itertools.combinations(texts, 2):
        assert not box.padded(-1).overlaps(beside.padded(-1)), (one, other)
    for legend in figure.findobj(Legend):
        names = [text_of(name) for name in legend.get_texts()]
        assert len(set(names)) == len(names)
        boxes = [box for text, box in texts if text in legend.get_texts()]
        assert not any(ax.bbox.count_overlaps(boxes) for ax in figure.axes), names
    for ax in figure.axes:
        rows = [text_of(label) for label in ax.get_yticklabels()]
        assert len(set(rows)) == len(rows)


def study(names):
    groups = [{"name": name, "share": 0.25} for name in names[:3]]
    sweep = {
        f"policies.{names[0]}.trial.patients": [10, 100, 1000],
        f"population.groups.{names[1]}.prior_strength": [2, 20, 200],
    }
    return small(
        population={"groups": groups},
        calendar={"start": "2020-01-01"},
        economics={"value_per_success": 1000, "budget": 5},
        policies=[policy(name, at=2, cost=cost) for cost, name in enumerate(names)],
        sweep=sweep,
    )


@pytest.mark.parametrize("names", [ALIKE, WIDE], ids=["alike", "wide"])
def test_every_figure_of_a_study_with_long_names(names):
    result = study(names)
    for exhibit in (found := exhibits(result)):
        assert_legible(exhibit.draw(result))
    assert_legible(found[0].draw(result, NARROW))


def test_twenty_treatments_each_have_a_line_of_their_own():
    rivals = [{"name": f"{ALIKE[0]} {n}", "launch": n // 2} for n in range(19)]
    result = small(rivals=rivals, calendar={"start": "2020-01-01"})
    for width in (WIDTH, NARROW):
        assert_legible(figure := exhibits(result)[0].draw(result, width))
    looks = {(line.get_color(), line.get_linestyle()) for line in lines_of(figure.axes[0]).values()}
    assert len(looks) == 21


def test_a_large_map_and_values_that_are_names():
    sweep = {"network.kind": ["none", "small_world", "scale_free", "practices", "complete"]}
    result = small(replicates=1, sweep=sweep | {"population.prior_strength": range(1, 80, 4)})
    for exhibit in exhibits(result):
        assert_legible(exhibit.draw(result))


@settings(max_examples=100, deadline=None, derandomize=True)
@given(
    st.lists(st.text("Wiméa(.", min_size=1, max_size=10), min_size=1, max_size=30),
    st.integers(110, 400),
)
def test_wrapping_keeps_every_word_whole_and_within_the_width(words, width):
    lines = wrapped(" ".join(words), width, 9).splitlines()
    assert " ".join(lines).split() == words
    assert all(TextPath((0, 0), line, size=9).get_extents().width <= width + 2 for line in lines)


def test_a_letter_that_the_font_lacks_comes_from_another():
    result = small(policies=[policy("plan \N{SCRIPT SMALL G}")])  # in matplotlib's own STIX
    figure = stacked((WIDTH, 4), lambda ax: plots.plot_curves(result, ax=ax))
    lay_out(figure)
    with warnings.catch_warnings(action="error"):
        figure.savefig(BytesIO(), format="png")  # which warns of a missing letter


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_text_is_11_px_on_a_phone_a_laptop_and_a4(tmp_path):
    sync_api = pytest.importorskip("playwright.sync_api")
    result = small(policies=[policy("trial")])
    lead = exhibits(result)[0]
    wide = picture(lead.draw(result), tmp_path / "wide", "<b>")
    write_figure(lead.draw(result, NARROW), svg := BytesIO(), "svg")
    html = templates().from_string(
        '{% from "figure.html" import figure, figure_style %}'
        "<style>body { margin: 0 16px } @media print { body { margin: 0 } }"
        "{{ figure_style() }}</style>{% for each in pictures %}{{ figure(each) }}{% endfor %}"
    )
    smallest = "[...document.images].map(i => 9 * i.width / (i.naturalWidth * 72 / 96))"
    with sync_api.sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for media, width, cues in (("screen", 390, 1), ("screen", 1280, 0), ("print", 672, 0)):
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(media=media)
            page.set_content(html.render(pictures=[wide._replace(narrow=svg.getvalue()), wide]))
            assert min(page.evaluate(smallest)) >= 11
            assert page.evaluate("document.documentElement.scrollWidth") == width
            scrolling = "frames => frames.filter(f => f.scrollWidth > f.clientWidth).length"
            assert page.locator(".frame").evaluate_all(scrolling) == cues
            assert page.locator(".cue:visible").count() == cues and not page.locator("b").count()
