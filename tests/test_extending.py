"""A kernel family, a penalty and a method from outside reach every part of the product, with no edit to it."""

import json
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import mkl_core as mkl
from mkl_core.extending import FAMILIES, METHODS, PENALTIES
from mkl_core.parallel import workers
from mkl_core.presentation.report import html_report
from mkl_core.presentation.script import python_script
from tests import planted
from tests.conftest import ROOT
from tests.pages.test_pages import opened, said

# The manual's own examples are the outside code, so they are known to work.
MANUAL = (ROOT / "docs" / "development.md").read_text(encoding="utf-8")
ADDITIONS = re.findall(r"^```python\n(.*?)^```", MANUAL, re.DOTALL | re.MULTILINE)[0]
FRAME = planted.classes(60)


@pytest.fixture
def outside(tmp_path, monkeypatch, registries_restored):
    (tmp_path / "additions.py").write_text(ADDITIONS, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    yield __import__("additions")
    del sys.modules["additions"]


@pytest.mark.simulation
def test_they_fit_plot_and_are_saved(outside, tmp_path):
    assert ("Cauchy" in FAMILIES, "by_rank" in PENALTIES, "wide_knn" in METHODS["classification"]) == (True,) * 3
    kernels = mkl.on_each(outside.Cauchy(2.0), mkl.Linear())
    settings = mkl.Settings("target", kernels, penalty="by_rank", epsilon=0.03, methods=["wide_knn"], repeats=1)
    assert mkl.Settings.from_json(settings.to_json()) == settings
    page = html_report(FRAME, settings, "t")
    assert all(text in page for text in ("Cauchy(width=2)", "k-NN with thrice the neighbours"))
    assert "from additions import Cauchy" in python_script(settings, "t.csv")
    X, y = planted.split(FRAME)
    model = mkl.SparseMKLClassifier(kernels, penalty="by_rank", epsilon=0.03).fit(X, y)
    mkl.save(model, tmp_path / "m")
    np.testing.assert_array_equal(mkl.load(tmp_path / "m").decision_function(X), model.decision_function(X))


def test_a_notebook_cell_can_be_run_again_but_takes_no_other_entrys_name(registries_restored):
    cell = {"__name__": "__main__"}
    for _ in range(2):
        exec(ADDITIONS, cell)
    assert (FAMILIES["Cauchy"], PENALTIES["by_rank"]) == (cell["Cauchy"], cell["ByRank"])
    with pytest.raises(mkl.InputError, match="already a kernel family called “Cauchy”"):
        exec(ADDITIONS, {"__name__": "builtins"})
    methods = METHODS["classification"]
    for rival in (replace(methods["wide_knn"], label="Another"), replace(methods["knn"])):
        with pytest.raises(mkl.InputError, match="already"):
            methods.add(rival)


@pytest.mark.simulation
def test_they_reach_the_pages(outside):
    app = opened(FRAME, preset="hand", hand_scopes={"Cauchy": ("each",)}, penalty="by_rank", method="wide_knn")
    app.switch_page(str(ROOT / "pages" / "kernels.py")).run()
    app.text_input(key="widget:Cauchy.width").set_value("1 4").run()
    assert "10 kernels on 5 measurements" in said(app)
    app.session_state["choices"]["upload"]["tab"] = "Sparsity (ε)"
    app.switch_page(str(ROOT / "pages" / "relevance.py")).run()
    assert app.radio(key="widget:penalty").options == ["Lasso", "Double", "Elastic net", "By rank"]
    assert "of 10 kernels kept" in said(app)
    assert "k-NN with thrice the neighbours" in said(app.switch_page(str(ROOT / "pages" / "calibration.py")).run())


@pytest.mark.simulation
def test_an_installed_package_reaches_the_command_line(outside, tmp_path):
    FRAME.to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "additions-1.dist-info").mkdir()
    (tmp_path / "additions-1.dist-info" / "METADATA").write_text("Name: additions\nVersion: 1\n")
    (tmp_path / "additions-1.dist-info" / "entry_points.txt").write_text("[kernelscope]\nadditions = additions\n")
    start = f"import sys; sys.path.insert(0, {str(ROOT)!r}); import mkl_core.cli; mkl_core.cli.main()"
    options = [
        "relevance",
        "t.csv",
        "--target",
        "target",
        "--penalty",
        "by_rank:power=1",
        "--epsilon",
        "0.03",
        "--json",
    ]
    printed = subprocess.check_output([sys.executable, "-c", start, *options], cwd=tmp_path)
    expected = mkl.relevance_study(FRAME, mkl.Settings("target", penalty=outside.ByRank(1), epsilon=0.03))
    assert json.loads(printed)["weights"] == pytest.approx(expected.weights.to_dict())


@pytest.mark.simulation
def test_they_reach_worker_processes(registries_restored):
    exec(ADDITIONS, cell := {"__name__": "__main__"})  # as in a notebook, where a worker has nothing to import
    settings = mkl.Settings(
        "target", penalty=cell["ByRank"](0.5), epsilon=0.03, methods=["wide_knn", "sparse"], repeats=2
    )
    with workers(2):
        table = mkl.calibration_study(FRAME, settings).table
    assert table.equals(mkl.calibration_study(FRAME, settings).table)
