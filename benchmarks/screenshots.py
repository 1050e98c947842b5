"""Remakes the README's pictures from the running dashboard."""

from pathlib import Path

from tests.browser.driver import Visit, chromium, server

FOLDER = Path(__file__).parents[1] / "docs" / "images"
VIEWS = {
    "relevance": "relevance?epsilon=0.05",
    "calibration": "calibration?sample=heart",
    "present": "present?sample=heart&step=3&presenting=True",
    "check": "check?sample=heart&second_site=True",
}


def main() -> None:
    with server() as (address, _), chromium() as browser:
        for name, path in VIEWS.items():
            visit = Visit(browser, address, size=(1366, 790)).open(path)
            visit.page.locator(".st-key-meanwhile").wait_for(state="detached")
            visit.screenshot(FOLDER / f"{name}.png")


if __name__ == "__main__":
    main()
