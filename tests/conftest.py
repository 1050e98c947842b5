import sys
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

from mkl_core import registry
from mkl_core.cli import main
from mkl_core.resources import one_thread
from tests import planted

ROOT = Path(__file__).parents[1]
BROWSER_TESTS = (ROOT / "tests" / "browser", ROOT / "tests" / "pages")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_itemcollected(item):
    if any(item.path.is_relative_to(path) for path in BROWSER_TESTS):
        item.add_marker("browser")


@pytest.fixture(scope="session", autouse=True)
def quiet_blas():
    """Two test workers with two spinning BLAS pools each would only slow one another."""
    with one_thread():
        yield


@pytest.fixture(scope="session")
def public_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not beside the checkout, in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def wdbc():
    return pd.read_csv(ROOT / "sample_data" / "wdbc.csv")


@pytest.fixture
def registries_restored():
    before = registry.additions()
    yield
    registry.adopt(before)


@pytest.fixture
def kernelscope(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    planted.messy().to_csv("t.csv", index=False)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["kernelscope", *line.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run
