import os

import pytest

from tests.browser import driver


@pytest.fixture(scope="module")
def browser():
    if driver.CHROMIUM is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium on PATH")
    with driver.chromium() as running:
        yield running


@pytest.fixture(scope="session")
def address():
    with driver.server() as (own, _):
        yield own


@pytest.fixture
def visit(browser, address):
    own = driver.Visit(browser, address)
    yield own
    own.context.close()
