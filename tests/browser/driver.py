"""Starts the real dashboard on loopback and drives it with Chromium. The benchmarks and screenshots use it too."""

import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
QUIET_FLAGS = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
NO_GPU_FLAGS = ["--disable-gpu", "--disable-software-rasterizer"]  # emulating one slows every page load
PATIENCE = 60_000
expect.set_options(timeout=PATIENCE / 2)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def server(command=None, cwd=ROOT):
    """Yields the address and the process. `command` is given the port as its last argument."""
    port = free_port()
    command = command or [
        sys.executable,
        "-m",
        "streamlit",
        "run",
        "app.py",
        "--server.headless",
        "true",
        "--server.port",
    ]
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen([*command, str(port)], cwd=cwd, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + 90
            while process.poll() is None and time.monotonic() < deadline:
                with suppress(OSError), closing(HTTPConnection("127.0.0.1", port, timeout=30)) as probe:
                    probe.request("GET", "/_stcore/health")
                    if probe.getresponse().status == 200:
                        break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}", process
        finally:
            process.kill()
            process.wait()
            log.seek(0)
            if "Traceback" in (logged := log.read()):
                print(logged, file=sys.stderr)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET_FLAGS + NO_GPU_FLAGS)
        yield browser
        browser.close()


class Visit:
    """One visitor's tab. Each action waits for the page to be redrawn."""

    def __init__(self, browser, address, size=(1366, 768), theme="light"):
        self.context = browser.new_context(viewport={"width": size[0], "height": size[1]}, color_scheme=theme)
        self.page, self.address, self.requests = self.context.new_page(), address, []
        self.page.set_default_timeout(PATIENCE)
        self.page.on("request", lambda request: self.requests.append(request.url))

    def open(self, path=""):
        self.page.goto(f"{self.address}/{path}")
        self.wait_for_run_after(None)
        return self

    def wait_for_run_after(self, run):
        self.page.wait_for_function(
            """run => {
                const done = [...document.querySelectorAll('.ks-done')].map(mark => mark.dataset.run);
                const state = document.querySelector('[data-testid=stApp]')?.dataset.testScriptState;
                const drawn = [...document.querySelectorAll('[data-testid=stPlotlyChart]')]
                    .every(chart => !chart.offsetParent || chart.querySelector('.main-svg'));
                const loading = document.querySelector('[data-testid=stSkeleton]');
                return done.length == 1 && done[0] != run && state == 'notRunning' && drawn && !loading;
            }""",
            arg=run,
        )
        assert "Kernelscope failed" not in self.text()
        assert self.page.get_by_test_id("stException").count() == 0

    @contextmanager
    def redrawn(self):
        run = self.page.locator(".ks-done").get_attribute("data-run")
        yield
        self.wait_for_run_after(run)

    def press(self, locator):
        with self.redrawn():
            locator.click()

    def point_at(self, mark):
        """Click a mark in a chart, which lies under Plotly's own layer for the mouse."""
        mark.evaluate("mark => mark.scrollIntoView({block: 'center'})")
        with self.redrawn():
            mark.click(force=True, delay=100)

    def go(self, title):
        self.press(self.page.get_by_test_id("stTopNavLink").filter(has_text=title))

    def click(self, label):
        self.press(self.page.get_by_role("button", name=label).locator("visible=true").first)

    def tab(self, label):
        """Open a tab, or a view under "Look closer"."""
        closer = self.page.locator(".st-key-look-closer button").filter(has_text=label)
        self.press(self.page.get_by_role("tab", name=label).or_(closer))

    def unfold(self, label):
        self.press(self.page.locator("summary").filter(has_text=label))

    def tick(self, label):
        self.press(self.page.locator("label").filter(has_text=label).locator("visible=true").first)

    def choose(self, label, option):
        box = self.page.get_by_role("combobox", name=label, exact=True)
        box.click()
        box.fill(option)
        self.press(self.page.get_by_role("option").filter(has_text=option).first)

    def slider(self, label):
        return self.page.get_by_role("slider", name=label).first

    def slide(self, label, steps):
        for _ in range(abs(steps)):
            with self.redrawn():
                self.slider(label).press("ArrowRight" if steps > 0 else "ArrowLeft")

    def upload(self, path, box=0):
        with self.redrawn():
            self.page.locator("input[type=file]").nth(box).set_input_files(path)

    def download(self, button):
        with self.page.expect_download() as started:
            (self.page.get_by_role("button", name=button) if isinstance(button, str) else button).click()
        return Path(started.value.path())

    def chart(self, key):
        return self.page.locator(f".st-key-chart-{key}")

    def bars(self, key):
        """Each bar's label and length, as drawn."""
        read = (
            "plot => plot.layout.yaxis.ticktext.slice(0, plot.data[0].x.length).map((t, i) => [t, plot.data[0].x[i]])"
        )
        plot = self.chart(key).locator(".js-plotly-plot")
        expect(plot).to_have_count(1, timeout=PATIENCE)  # a chart under a new key overlaps the old one for a moment
        return dict(plot.evaluate(read))

    def resize(self, width):
        """Streamlit puts a chart's old height back for a moment, so the new one must hold for several frames."""
        self.page.locator(".js-plotly-plot").evaluate_all("plots => plots.forEach(plot => plot.steadyFrames = 0)")
        self.page.set_viewport_size({"width": width, "height": self.page.viewport_size["height"]})
        self.page.wait_for_function(
            """() => [...document.querySelectorAll('.js-plotly-plot')].filter(plot => plot.offsetParent).every(plot => {
                const { width, height, meta } = plot._fullLayout;
                const place = plot.closest('[data-testid=stElementContainer]') ?? plot.parentElement;
                const form = width < meta.below ? 'narrow' : 'wide';
                const fits = Math.abs(width - place.offsetWidth) < 2 && form == (plot.layout.meta.showing ?? 'wide')
                    && Math.abs(height - meta[form].layout.height) < 2;
                plot.steadyFrames = fits ? (plot.steadyFrames ?? 0) + 1 : 0;
                return fits;
            }) && [...document.querySelectorAll('.js-plotly-plot')]
                .every(plot => !plot.offsetParent || plot.steadyFrames > 20)"""
        )

    def illegible(self):
        """What is overprinted, cut off or squeezed in the charts on the page."""
        return self.page.evaluate(Path(__file__).with_name("legibility.js").read_text(encoding="utf-8"))

    def text(self):
        return self.page.get_by_test_id("stMain").inner_text()

    def screenshot(self, path, whole=False):
        size = self.page.viewport_size
        if whole:
            height = self.page.get_by_test_id("stMainBlockContainer").evaluate("main => main.scrollHeight")
            self.page.set_viewport_size({"width": size["width"], "height": max(height, size["height"])})
        self.page.mouse.move(0, 0)
        self.page.wait_for_timeout(700)
        self.page.screenshot(path=path)
        self.page.set_viewport_size(size)
