"""How long a step of the dashboard takes, from the click until the browser has painted it.

    python benchmarks/dashboard.py [FILE] [--set KEY=VALUE]...

Needs the `test` extra and `chromium` on PATH. A trial is published first, so every line is drawn.
For comparison it times the server's part alone of drawing the same charts with matplotlib.
"""

import io
import shutil
import signal
import statistics
import subprocess
import sys
import time
from typing import Any

from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from playwright.sync_api import sync_playwright

from adoption_sim import Scenario
from adoption_sim.app import charts
from adoption_sim.app.lesson import Lesson
from adoption_sim.app.network import picture
from adoption_sim.cli.app import LECTURE

STEPS = 30
# Clicks Step, and waits for the frame after the one in which the charts have been redrawn.
TIMED_STEP = """async () => {
    const echarts = requirejs(`${solara.cdn}/echarts@5.4.0/dist/echarts.js`);
    const drawn = [...document.querySelectorAll(".chart")].map(chart => new Promise(done =>
        echarts.getInstanceByDom(chart).on("rendered", done)));
    const start = performance.now();
    [...document.querySelectorAll("button")].find(b => b.innerText == "Step").click();
    // The network is redrawn only if somebody has changed, and then before the last chart.
    await Promise.all([drawn[0], drawn[1], drawn[3]]);
    await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
    return (performance.now() - start) / 1000;
}"""


def in_browser(arguments: list[str]) -> list[float]:
    command = [sys.executable, "-m", "adoption_sim", "app", "--port", "0", "--no-browser"]
    with subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            address = server.stdout.readline().split()[-1]
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(
                    executable_path=shutil.which("chromium"), args=["--disable-gpu"]
                )
                page = browser.new_page(viewport={"width": 1366, "height": 768})
                page.goto(address)
                page.wait_for_selector(".physician canvas")
                page.get_by_role("button", name="Publish a trial").click()
                page.get_by_text("A trial reports").wait_for()
                page.wait_for_timeout(1000)
                return [page.evaluate(TIMED_STEP) for _ in range(STEPS)]
        finally:
            server.send_signal(signal.SIGINT)


def with_matplotlib() -> list[float]:
    """A PNG for each panel at each step, which is how Mesa's own components draw."""
    view = Lesson(Scenario.load(LECTURE)).view
    drawn, seconds = picture(view.run), []
    for period in range(1, 11):
        start = time.perf_counter()
        network = charts.network(view.run, drawn, period, 0)
        for option in (
            charts.adoption(view, period),
            charts.beliefs(view.run, period),
            network,
            charts.physician(view, period, 0),
        ):
            figure = Figure(figsize=(5.1, 2.6))
            ax: Any = figure.subplots()
            if option is network:
                ax.add_collection(LineCollection(list(drawn.places[drawn.ties]), linewidths=0.4))
            for series in option["series"]:
                x, y = ([point[axis] for point in series["data"]] for axis in (0, 1))
                ax.plot(x, y, "." if option is network else "-")
            figure.savefig(io.BytesIO(), format="png", bbox_inches="tight")
        seconds.append(time.perf_counter() - start)
    return seconds


def main() -> None:
    timings = {
        "Click to paint": in_browser(sys.argv[1:]),
        "matplotlib, 1,000 physicians, server only": with_matplotlib(),
    }
    for name, seconds in timings.items():
        print(f"{name}: median {statistics.median(seconds):.3f} s, slowest {max(seconds):.3f} s")


if __name__ == "__main__":
    main()
