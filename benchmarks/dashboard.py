"""How long a step of the dashboard takes, from the click until the browser has painted it.

    python -m benchmarks.dashboard [FILE] [--set KEY=VALUE]...

Needs the `test` extra and `chromium` on PATH. A trial is published first, so every line is drawn.
"""

import shutil
import signal
import statistics
import subprocess
import sys

from playwright.sync_api import sync_playwright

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
                    executable_path=shutil.which("chromium"),
                    args=["--disable-gpu", "--disable-background-networking"],
                )
                page = browser.new_page(viewport={"width": 1366, "height": 768})
                page.goto(address)
                page.wait_for_selector(".physician canvas")
                page.get_by_role("button", name="Publish a trial").click()
                page.get_by_text("reports in").wait_for()
                page.wait_for_timeout(1000)
                return [page.evaluate(TIMED_STEP) for _ in range(STEPS)]
        finally:
            server.send_signal(signal.SIGINT)


def main() -> None:
    seconds = in_browser(sys.argv[1:])
    print(f"median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s")


if __name__ == "__main__":
    main()
