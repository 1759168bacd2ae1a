"""Every kind of page, with long names, in Chromium: on a laptop, on a phone and on A4."""

import os
import shutil

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from shown import HOSTILE, policy, small

from adoption_sim import Scenario, calibrate, elicit, optimise, sensitivity, trial_size

LONG = [
    f"Send a clinical pharmacist to every practice in {place} once a quarter for two whole years"
    for place in ("the north", "the south")
]
UNBROKEN = "Arzneimittelverordnungsberatungsprogramm_für_niedergelassene_Allgemeinmediziner"
MONEY = {"qalys_per_success": 0.9, "value_per_qaly": 30_000, "treatment_cost": 900, "budget": 5e5}
KINDS = (
    "policies",
    "names",
    "rivals",
    "sweep",
    "calibrate",
    "optimise",
    "sensitivity",
    "elicit",
    "sizes",
)
# A4 is 210 mm wide, less the page's two margins of 16 mm.
VIEWS = {"laptop": (1366, "screen"), "phone": (390, "screen"), "A4": (673, "print")}
# Each piece of text that is too small, or that runs off the page or out of its table's cell.
FAULTS = """() => {
  const faults = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let text; (text = walker.nextNode()); ) {
    const range = document.createRange(), parent = text.parentElement;
    range.selectNode(text);
    const box = range.getBoundingClientRect();
    if (!box.width || !text.data.trim()) continue;
    const frames = [document.documentElement, parent.closest("td, th"), parent.closest(".table")];
    if (frames.some(frame => frame && box.right > frame.getBoundingClientRect().right + 1))
      faults.push(`cut off: ${text.data}`);
    if (parseFloat(getComputedStyle(parent).fontSize) < 11) faults.push(`small: ${text.data}`);
  }
  return faults;
}"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no chromium on PATH.")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


def write(kind, out):
    """One kind of study, as small as it can be."""
    few = {"periods": 6, "replicates": 2, "population": {"size": 20}}
    offers = [policy(name, at=n, cost=123_456 * n) for n, name in enumerate(LONG, 1)]
    size = f"policies.{LONG[0]}.trial.patients"
    panel = pd.DataFrame({"id": [*LONG, UNBROKEN], "q25": [0.2, 0.3, 0.1]})
    panel = panel.assign(median=[0.3, 0.5, 0.15], q75=[0.4, 0.6, 0.7])
    if kind == "policies":
        sweep = {"treatment.effect": [0.7, 0.4]}
        small(policies=offers, economics=MONEY | {"discount_rate": 0.03}, sweep=sweep).save(out)
    elif kind == "names":
        offers += [policy(name, patients=20, cost=1e6) for name in (UNBROKEN, *HOSTILE)]
        small(policies=offers, economics=MONEY, sweep={size: [10, 200]}).save(out)
    elif kind == "rivals":
        harm = {"rate": 0.03, "standard": 0.01}
        rivals = [{"name": name, "harm": harm} for name in (*LONG, UNBROKEN)]
        small(rivals=rivals, policies=offers, replicates=2).save(out)
    elif kind == "sweep":
        groups = [{"name": name, "share": 0.3} for name in (*LONG, UNBROKEN)]
        sweep = {f"population.groups.{group['name']}.prior_strength": [2, 9] for group in groups}
        small(population={"groups": groups}, sweep=sweep, replicates=2).save(out)
    elif kind == "calibrate":
        observed = pd.DataFrame({"period": range(1, 7), "adopted": [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]})
        ranges = {"population.prior_strength": {"low": 1, "high": 30}}
        calibrate(Scenario(**few, ranges=ranges), observed, horizon=3, out=out)
    elif kind in ("optimise", "sensitivity"):
        ranges = {size: {"low": 10, "high": 500}}
        offers = [policy(LONG[0], cost=10)]
        scenario = Scenario(**few, policies=offers, economics=MONEY, ranges=ranges)
        if kind == "optimise":
            optimise(scenario, candidates=10, out=out)
        else:
            sensitivity(scenario, "net_benefit", samples=16, out=out)
    elif kind == "elicit":
        elicit(panel, "binary").save(out / "report.csv")
    else:
        scenario = Scenario(population={"file": elicit(panel, "binary").priors})
        trial_size(scenario, largest=100).save(out / "report.csv")


@pytest.fixture(scope="module")
def opened(browser, tmp_path_factory):
    """Gives a tab with one kind of page, which must fetch nothing."""
    tab, folder, asked = browser.new_page(), tmp_path_factory.mktemp("pages"), []
    tab.on("request", lambda request: asked.append(request.url))

    def visit(kind, view="laptop"):
        if not (folder / kind).exists():
            write(kind, folder / kind)
        width, media = VIEWS[view]
        tab.set_viewport_size({"width": width, "height": 768})
        tab.emulate_media(media=media)
        asked.clear()
        tab.goto(address := (folder / kind / "report.html").as_uri())
        assert [url for url in asked if not url.startswith("data:")] == [address]
        return tab

    return visit


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_is_cut_off_or_too_small(opened, kind):
    for view, (width, _) in VIEWS.items():
        tab = opened(kind, view)
        assert tab.evaluate(FAULTS) == [], view
        assert tab.evaluate("document.documentElement.scrollWidth") == width, view
        assert tab.evaluate("[...document.images].every(image => image.naturalWidth)")
    links = tab.eval_on_selector_all("nav a", "links => links.map(link => link.hash)")
    assert links == tab.eval_on_selector_all("#answer ~ section", "all => all.map(s => '#' + s.id)")
    assert tab.locator("#answer table").count() == tab.locator("#answer img").count() == 1
    if kind == "rivals":
        assert tab.locator("#answer #figure-comparison").is_visible()
    if kind == "policies":
        assert tab.locator("#answer thead").is_visible()  # on paper it is still a table


def test_the_answer_is_on_a_laptops_first_screen(opened):
    tab = opened("policies")
    topics = ["What it costs", "What it buys", "How sure", "With other settings"]
    assert tab.locator("#answer dt").all_inner_texts() == topics
    assert tab.locator("#answer thead").is_visible()
    for part in ("#answer table", "#answer img", "nav"):
        box = tab.locator(part).bounding_box()
        assert box["y"] + box["height"] <= 768, part


def test_names_stay_whole_and_stay_text(opened):
    tab = opened("names", "phone")
    assert tab.locator("b, script").count() == 0
    shown = tab.locator("#answer td:first-child").all_text_contents()
    assert sorted(shown) == sorted([*LONG, UNBROKEN, *HOSTILE, "no policy"])
