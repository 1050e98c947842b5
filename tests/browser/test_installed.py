"""The commands work outside the checkout, from a wheel and from a git URL."""

import json
import subprocess
import sys

import psutil
import pytest

from tests import planted
from tests.browser import driver


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_installed_commands_work(origin, browser, tmp_path, monkeypatch):
    pip, offline = [sys.executable, "-m", "pip", "--quiet"], ["--no-deps", "--no-build-isolation", "--no-index"]
    if origin == "wheel":
        subprocess.run([*pip, "wheel", *offline, "--wheel-dir", tmp_path, driver.ROOT], check=True)
        source = next(tmp_path.glob("*.whl"))
    elif (driver.ROOT / ".git").exists():
        source = f"git+{driver.ROOT.as_uri()}"
    else:
        pytest.skip("this is not a git checkout")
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
