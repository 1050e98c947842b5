"""The commands work outside the checkout, from the wheel that pip builds of the last commit."""

import json
import subprocess
import sys

import psutil
import pytest

from tests import planted
from tests.browser import driver


def test_the_installed_commands_work(browser, tmp_path, monkeypatch):
    pip, offline = [sys.executable, "-m", "pip", "--quiet"], ["--no-deps", "--no-build-isolation", "--no-index"]
    source = f"git+{driver.ROOT.as_uri()}" if (driver.ROOT / ".git").exists() else driver.ROOT
    site = tmp_path / "site"
    subprocess.run([*pip, "install", *offline, "--no-compile", "--target", site, source], check=True)
    assert {path.name for path in site.iterdir() if "dist-info" not in path.name} == {"bin", "mkl_core"}
    monkeypatch.setenv("PYTHONPATH", str(site))
    command = [sys.executable, str(site / "bin" / "kernelscope")]

    planted.classes().to_csv(tmp_path / "t.csv", index=False)
    printed = subprocess.check_output([*command, "relevance", "t.csv", "--target", "target", "--json"], cwd=tmp_path)
    assert sum(json.loads(printed)["weights"].values()) == pytest.approx(1)
    sample = site / "mkl_core" / "_app" / "sample_data" / "wdbc.csv"
    sample.write_text(sample.read_text().replace("mean concave points", "mean installed copy"))
    with driver.server([*command, "--no-browser", "--port"], cwd=tmp_path) as (address, process):
        assert "mean installed copy" in driver.Visit(browser, address).open("kernels").text()
        server = psutil.Process(process.pid)
        assert {own.laddr.ip for own in server.net_connections() if own.status == "LISTEN"} == {"127.0.0.1"}
