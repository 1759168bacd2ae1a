"""The dashboard as a lecturer uses it: by clicking, in Chromium."""

import csv
import http.client
import itertools
import re
import zipfile
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from typer.testing import CliRunner

from adoption_sim import Scenario
from adoption_sim.cli import app

CHART = """requirejs(`${solara.cdn}/echarts@5.4.0/dist/echarts.js`)
    .getInstanceByDom(document.querySelector(`.${panel} .chart`))"""

HOLD_ANSWERS = """
    let holding = false, cue = null;
    window.held = [];
    window.hold = () => (holding = true);
    window.holdFrom = (words) => (cue = words);
    window.release = () => ((holding = false), (cue = null), held.splice(0).map(([go]) => go()));
    const { set } = Object.getOwnPropertyDescriptor(WebSocket.prototype, "onmessage");
    Object.defineProperty(WebSocket.prototype, "onmessage", { set(hear) {
        set.call(this, (message) => {
            const text = typeof message.data == "string" ? message.data : "";
            holding ||= cue != null && text.includes(cue);
            holding ? held.push([() => hear(message), text]) : hear(message);
        });
    } });
"""
# Visible text that spills out of its own box, or out of its panel's side.
CUT_OFF = """[...document.querySelectorAll("h1, .finding, .remark, .key, .name, .value, button")]
    .filter(part => part.checkVisibility())
    .filter(part => part.scrollWidth > part.clientWidth + 1 && part.clientWidth
        || part.getBoundingClientRect().right > (part.closest(".panel, .controls") ?? document.body)
            .getBoundingClientRect().right + 1)
    .map(part => part.innerText)"""
LONG = "Community pharmacists and nurse prescribers of the north-western coastal area"
RIVAL = "<b>Novex</b> prolonged-release tablets, 2.5 mg twice a day"


@pytest.fixture(scope="module")
def address(serving, browser):
    with serving("--set", "periods=16") as address:
        yield address


@contextmanager
def opened(window, address):
    """A tab that must ask only its own server for things, get them all, and raise no error."""
    page, asked, faults = window.new_page(), [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("websocket", lambda socket: asked.append(socket.url.replace("ws", "http", 1)))
    page.on("response", lambda reply: reply.status >= 400 and faults.append(reply.url))
    page.on("pageerror", lambda error: faults.append(error))
    page.goto(address)
    expect(page.locator(".chart canvas")).to_have_count(4)
    yield page
    assert asked and all(url.startswith((f"{address}/", "data:", "blob:")) for url in asked), asked
    assert not faults


@pytest.fixture
def window(browser):
    with browser.new_context(viewport={"width": 1366, "height": 768}) as window:
        yield window


def press(page, name):
    page.get_by_role("button", name=name).click()


def slider(page, name):
    return page.get_by_role("slider", name=re.compile(name))


def slide(page, name, share):
    box = (track := slider(page, name)).bounding_box()
    track.click(position={"x": 1 + share * (box["width"] - 2), "y": box["height"] / 2})


def find(page, name):
    page.get_by_placeholder("Find id").press_sequentially(f"{name}\n")


def value(page, name):
    return page.locator(".slider", has_text=re.compile(name)).locator(".value")


def heading(page, panel="adoption"):
    return page.locator(f".{panel} .finding")


def plotted(page, panel, name):
    series = page.evaluate(f"panel => {CHART}.getOption().series", panel)
    return next(part["data"] for part in series if part["name"] == name)


def assert_download_gives_the_curve(page, folder, measures=("using", "adopted")):
    with page.expect_download() as download:
        press(page, "Download scenario")
    download.value.save_as(saved := folder / download.value.suggested_filename)
    if saved.suffix == ".zip":
        zipfile.ZipFile(saved).extractall(folder)
    command = ["run", str(folder / "scenario.toml"), "--out", str(folder / "out"), "--no-figures"]
    assert CliRunner().invoke(app, command, catch_exceptions=False).exit_code == 0
    curves = list(csv.DictReader((folder / "out" / "curves.csv").read_text().splitlines()))
    curves = [row for row in curves if row["policy"] == curves[-1]["policy"]]
    for measure in measures:
        shown = [y for _, y in plotted(page, "adoption", measure)]
        assert shown == [100 * float(row[measure]) for row in curves]
    return Scenario.load(folder / "scenario.toml")


def test_a_lecture(window, address, tmp_path):
    with opened(window, address) as page:
        assert page.evaluate("document.documentElement.scrollHeight") <= 768
        for name, share, was in (("Prior strength", 0.7, "40"), ("Heterogeneity", 0.3, "0.12")):
            slide(page, name, share)
            expect(value(page, name)).not_to_have_text(was)
        slide(page, "True effect", 0.8)
        press(page, "Mean rule")
        expect(page.locator(".physician")).to_contain_text("needs over 0.5")
        for period in (1, 2):
            press(page, "Step")
            expect(heading(page)).to_contain_text(f"Period {period}:")

        *place, index = plotted(page, "network", "waiting")[5]
        x, y = page.evaluate(
            f"([panel, place]) => {CHART}.convertToPixel('grid', place)", ["network", place]
        )
        page.locator(".network .chart").click(position={"x": x, "y": y})
        expect(heading(page, "physician")).to_have_text(f"Physician {index + 1}")

        press(page, "Publish a trial")
        expect(page.get_by_text("A trial of 30 patients reports in period 3.")).to_be_visible()
        press(page, "Play")
        expect(heading(page)).to_contain_text(re.compile("Period 16: .* without the trial"))
        using, without = (plotted(page, "adoption", name) for name in ("using", "without"))
        assert using[:3] == without[:3] and using[3] > without[3]
        belief = plotted(page, "physician", "belief")
        assert len(belief) == 17 and belief[-1][1] > belief[0][1]
        assert len(plotted(page, "network", "using")) == round(10 * using[-1][1])

        saved = assert_download_gives_the_curve(page, tmp_path)
        assert saved.decision.rule == "mean" and saved.events[0].at == 3
        assert {
            "Prior strength": f"{saved.population.prior_strength:g}",
            "Heterogeneity": f"{saved.population.heterogeneity:g}",
            "True effect": f"{saved.treatment.effect:g}",
        } == {
            n: value(page, n).inner_text()
            for n in ("Prior strength", "Heterogeneity", "True effect")
        }

        slide(page, "Period", 0.5)  # back from the end, and on again
        expect(heading(page)).to_contain_text("Period 8:")
        press(page, "Step")
        expect(heading(page)).to_contain_text("Period 9:")
        press(page, "Reset")
        expect(heading(page)).to_have_text(re.compile(r"Period 0: \d+% use it$"))


def test_an_impossible_setting_is_explained_and_refused_and_another_tab_sees_none_of_it(
    window, address
):
    with opened(window, address) as page, opened(window, address) as other:
        start = heading(page).inner_text()
        slide(page, "Heterogeneity", 1)
        expect(page.locator(".problem")).to_contain_text("Heterogeneity (SD of prior means) cannot")
        expect(slider(page, "Heterogeneity")).to_have_attribute("aria-valuetext", "0.12")
        expect(slider(page, "Heterogeneity")).to_have_value("12")
        press(other, "Step")
        expect(heading(other)).to_contain_text("Period 1:")
        expect(other.locator(".problem")).to_have_text("")
        expect(value(other, "Heterogeneity")).to_have_text("0.12")
        expect(heading(page)).to_have_text(start)
        slide(page, "Heterogeneity", 0)
        expect(page.locator(".problem")).to_have_text("")
        expect(heading(page)).to_have_text("Period 0: 0% use it")


def test_hasty_hands_on_a_busy_machine(window, address):
    """The server's answers are held back, and then let through."""
    window.add_init_script(HOLD_ANSWERS)
    with opened(window, address) as page:
        names = page.get_by_role("slider").evaluate_all(
            "all => Object.fromEntries(all.map(s => [s.ariaLabel, s.ariaValueText]))"
        )
        assert names["Prior strength (patients)"] == "40" and len(names) == 7 and all(names)

        page.evaluate("hold()")
        for _ in range(3):
            slider(page, "True effect").press("ArrowRight")
        page.wait_for_function("held.some(([, text]) => text.includes('truth 0.71'))")
        page.evaluate("release(); hold()")
        expect(page.locator(".beliefs")).to_contain_text("truth 0.71")
        slider(page, "True effect").press("ArrowRight")
        page.evaluate("release()")
        expect(page.locator(".beliefs")).to_contain_text("truth 0.74")
        expect(value(page, "True effect")).to_have_text("0.74")

        find(page, "12")
        expect(heading(page, "physician")).to_have_text("Physician 12")
        find(page, "1002")
        expect(page.get_by_role("alert")).to_contain_text("No physician has the id “1002”.")
        expect(heading(page, "physician")).to_have_text("Physician 12")
        expect(page.get_by_placeholder("Find id")).to_have_value("")

        for click in (1, 2):  # a double click, between whose halves it plays on
            page.get_by_text("Publish a trial").dispatch_event("click", {"detail": click})
            press(page, "Step")
        expect(heading(page)).to_have_text(re.compile("Period 2: .* without the trial$"))

        page.evaluate("holdFrom('Period 5:')")
        press(page, "Play")
        page.wait_for_function("held.length")
        press(page, "Pause")
        page.evaluate("release()")
        expect(page.get_by_role("button", name="Play")).to_be_visible()
        find(page, "7")  # whose answer comes after all the others
        expect(heading(page, "physician")).to_have_text("Physician 7")
        expect(heading(page)).to_contain_text("Period 4:")
        press(page, "Step")
        expect(heading(page)).to_contain_text("Period 5:")


@pytest.mark.parametrize(
    ("headers", "status"),
    [({}, 200), ({"Host": "other.invalid"}, 403), ({"Origin": "http://other.invalid"}, 403)],
)
def test_only_its_own_pages_are_answered(address, headers, status):
    assert address.startswith("http://127.0.0.1:")
    connection = http.client.HTTPConnection(urlsplit(address).netloc)
    connection.request("GET", "/", headers=headers)
    assert connection.getresponse().status == status
    connection.close()


def assert_fits(page):
    assert page.evaluate(CUT_OFF) == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    boxes = [part.bounding_box() for part in page.locator(".panel, .controls").all()]
    for a, b in itertools.combinations(boxes, 2):
        assert any(
            a[start] + a[size] <= b[start] + 1 or b[start] + b[size] <= a[start] + 1
            for start, size in (("x", "width"), ("y", "height"))
        )


def test_dates_habit_rivals_and_long_names_on_every_screen_and_on_paper(window, serving, tmp_path):
    scenario = {
        "periods": 30,
        "calendar": {"start": "2018-01-01"},
        "decision": {"habit": 0.7},
        "treatment": {"harm": {"rate": 0.02, "standard": 0.01, "delay": 3}},
        "rivals": [{"name": RIVAL, "effect": 0.85, "launch": "2018-06-01"}],
        "population": {"size": 80, "groups": [{"name": LONG, "share": 1}]},
        "policies": [
            {"name": name, "actions": [{"kind": "trial", "at": 2, "patients": 9}]}
            for name in (LONG, "x" * 80)
        ],
    }
    Scenario(**scenario).save(file := tmp_path / f"{'a_long_name_' * 5}.toml")
    with serving(file) as address, opened(window, address) as page:
        expect(heading(page)).to_contain_text("December 2017:")
        press(page, LONG)
        press(page, "Publish a trial")
        slider(page, "Date").press("End")
        expect(heading(page)).to_contain_text("June 2020:")
        expect(heading(page, "physician")).to_contain_text(LONG)
        expect(slider(page, "Date")).to_have_attribute("aria-valuetext", "June 2020")
        assert_download_gives_the_curve(page, tmp_path, ["using"])
        expect(heading(page, "physician")).to_contain_text(f"uses {RIVAL}")
        press(page, "harm of new treatment")
        expect(value(page, "True rate of harm")).to_have_text("0.02")
        expect(page.locator(".beliefs")).to_contain_text("seen after 3 months")
        page.get_by_role("button", name="new treatment", exact=True).click()
        slider(page, "Heterogeneity").press("End")
        expect(page.get_by_role("alert")).to_contain_text("cannot go to 0.5")
        for width, height in ((1366, 768), (1024, 768), (820, 1180), (768, 1024), (390, 844)):
            page.set_viewport_size({"width": width, "height": height})
            page.evaluate("scrollTo(0, 0)")
            assert_fits(page)
            for control in (slider(page, "True effect"), page.get_by_text("Publish a trial")):
                control.scroll_into_view_if_needed()
                for part in (control, page.locator(".adoption .plot"), page.get_by_role("alert")):
                    expect(part).to_be_in_viewport(ratio=0.95)

        assert page.pdf(format="A4").count(b"/Type /Page\n") == 1
        page.set_viewport_size({"width": 718, "height": 1047})  # A4, less its margins
        page.emulate_media(media="print")
        assert_fits(page)
        expect(page.get_by_role("button")).to_have_text([LONG, "new treatment"])
        expect(value(page, "True effect")).to_be_visible()


def test_a_file_with_its_own_physicians_ties_sweep_and_policy(window, serving, study, tmp_path):
    with serving(study, "--set", "periods=400") as address, opened(window, address) as page:
        expect(value(page, "Prior strength")).to_have_text("23.456")
        expect(page.get_by_text("Set by the population file.", exact=True)).to_have_count(2)
        expect(page.locator(".slider", has_text="Heterogeneity")).to_have_count(0)
        find(page, "<b>Zoë</b>")
        expect(heading(page, "physician")).to_have_text("Physician <b>Zoë</b>")
        for menu, choice in (("Sweep", "0.3"), ("Policy", "<i>Small</i> trial")):
            press(group := page.get_by_role("group", name=menu), choice)
            expect(group.get_by_role("button", pressed=True)).to_have_text(choice)
        page.get_by_text("Dictate its result").click()
        slide(page, "It finds", 0)
        expect(value(page, "It finds")).to_have_text("0.01")
        press(page, "Publish a trial")
        slider(page, "Period").press("End")
        expect(heading(page)).to_contain_text("Period 400:")
        saved = assert_download_gives_the_curve(page, tmp_path / "elsewhere")
        assert (saved.population.prior_strength, saved.population.trial_share) == (23.456, 0.3)
        assert saved.treatment.effect.mean == 0.7123456
        assert [(action.at, action.estimate) for action in saved.actions] == [(1, 0.01), (3, None)]
        press(page, "Withdraw")  # a second download is not the first again
        expect(heading(page)).not_to_contain_text("without")
        assert len(assert_download_gives_the_curve(page, tmp_path / "again").actions) == 1

        press(page, "Reset")
        expect(heading(page)).to_contain_text("Period 0:")
        press(page, "Play")  # and left playing, for Ctrl-C to stop
        expect(heading(page)).not_to_contain_text("Period 0:")
        press(page, "Publish a trial")
        expect(heading(page)).to_contain_text("without the trial")
