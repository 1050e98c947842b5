"""The dashboard in a real browser: first chart, slider moves, pages, memory over uploads, and a stop."""

import statistics
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from benchmarks.harness import header, row, timed
from benchmarks.scale import generated
from tests.browser.driver import Visit, chromium, server

# From the key press to the frame in which the run has ended and every chart is drawn, timed inside the page.
WATCH = """() => {
    const run = () => document.querySelector('.ks-done')?.dataset.run, before = run();
    const drawn = () => !document.querySelector('[class*=st-key-chart-]:not(:has(.main-svg))');
    window.redrawn = new Promise(resolve => document.addEventListener('keyup', () => {
        const start = performance.now();
        const end = () => resolve(performance.now() - start);
        const look = () => run() != before && drawn() ? end() : requestAnimationFrame(look);
        look();
    }, {once: true, capture: true}));
}"""
SEEN = """window.seen = new Promise(resolve => new MutationObserver(() => {
    if (%s) resolve(performance.now());
}).observe(document, {subtree: true, childList: true}))"""
FIRST_BAR = "document.querySelector('.st-key-chart-weights .bars .point')"
WHOLE_PAGE = """document.querySelector('.ks-done') && !document.querySelector('[data-testid=stSkeleton]')
    && [...document.querySelectorAll('[class*=st-key-chart-]')].every(chart => chart.querySelector('.main-svg'))"""


def moves(visit: Any, slider: str) -> float:
    """Median seconds until the whole page is redrawn."""
    seconds = []
    for _ in range(9):
        visit.page.wait_for_timeout(700)
        visit.page.evaluate(WATCH)
        visit.slider(slider).press("ArrowLeft")
        seconds.append(visit.page.evaluate("window.redrawn") / 1_000)
    return statistics.median(seconds)


def opened(browser: Any, address: str, until: str) -> float:
    """Timed inside the page, since polling it from outside slows it down."""
    visit = Visit(browser, address)
    visit.page.add_init_script(SEEN % until)
    visit.page.goto(address)
    seconds = visit.page.evaluate("window.seen") / 1_000
    visit.context.close()
    return seconds


def latency(browser: Any) -> None:
    header("On WDBC's defaults", "Seconds")
    firsts = []
    for _ in range(3):
        with server() as (address, _):
            firsts.append(opened(browser, address, FIRST_BAR))
    row("First chart, on each of three fresh servers", ", ".join(f"{seconds:.1f}" for seconds in firsts))
    with server() as (address, _):
        visit = Visit(browser, address).open()
        for page in ("Data", "Kernels", "Relevance", "Calibration", "Present", "Predict", "Check"):
            row(f"First visit to {page}", timed(partial(visit.go, page))[0])
        for page, slider in (("Relevance", "Sparsity"), ("Calibration", "Confidence")):
            visit.go(page)
            visit.page.locator(".st-key-meanwhile").wait_for(state="detached")
            row(f"A move of {slider}, to the whole page", moves(visit, slider))
        visit.context.close()
    header("From a bookmark, on a fresh server (s)", "WDBC", "Heart disease")
    for page in ("data", "kernels", "relevance", "calibration", "present", "predict", "check"):
        with server() as (address, _):
            links = (f"{address}/{page}?sample={key}" for key in ("wdbc", "heart"))
            row(page.capitalize(), *(opened(browser, link, WHOLE_PAGE) for link in links))


def endurance(browser: Any) -> None:
    with server() as (address, started), tempfile.TemporaryDirectory() as folder:
        process, visit = psutil.Process(started.pid), Visit(browser, address).open("data")
        header("Uploads of 4 MB, in turn", "Server memory (MB)")
        for number in range(1, 51):
            generated(7_000 + number, 30).to_csv(path := Path(folder, "table.csv"), index=False)
            visit.upload(path)
            if number in (1, 10, 25, 50):
                row(number, round(process.memory_info().rss / 1e6))
        visit.page.get_by_test_id("stTopNavLink").filter(has_text="Calibration").click()
        visit.page.get_by_test_id("stMain").get_by_role("button", name="Stop").click()
        start = time.perf_counter()
        while process.cpu_percent(0.1) > 30:
            pass
        print(f"\nThe processor was free {time.perf_counter() - start:.1f} s after Stop.")


def main() -> None:
    with chromium() as browser:
        latency(browser)
        endurance(browser)


if __name__ == "__main__":
    main()
