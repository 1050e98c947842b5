"""-o replaces Kernelscope's earlier output of the same kind, and no other file."""

import os
import zipfile
from pathlib import Path

import pytest

import mkl_core as mkl
from mkl_core.cli.own_output import KINDS
from mkl_core.cli.terminal import check_output
from mkl_core.presentation.markup import templates
from mkl_core.presentation.spreadsheet import csv_bytes
from mkl_core.studies.deployment.prediction import fit_predictor, predict_cases
from tests import planted


def replaced_by(path):
    def allowed(kind):
        try:
            check_output(path, kind=kind)
        except mkl.InputError:
            return False
        return True

    return list(filter(allowed, KINDS))


@pytest.mark.parametrize(
    "content", [b"id,age,outcome\n1,40,yes\n", b"id,prediction,age\n", b"<!doctype html><title>Mine", b"\0\xff", b"\n"]
)
def test_an_unrelated_file_is_refused(tmp_path, content):
    (path := tmp_path / "mine").write_bytes(content)
    assert replaced_by(path) == []
    with pytest.raises(mkl.InputError, match="left as it is"):
        check_output(path)


def test_another_programs_archive_is_refused(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "m.kscope", "w") as archive:
        archive.writestr("manifest.json", '{"format": "other"}')
    assert replaced_by(path) == []


def test_nothing_is_lost_with_an_empty_file_a_pipe_or_a_device(tmp_path):
    (tmp_path / "empty").touch()
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path / "empty", tmp_path / "pipe", tmp_path / "new", Path(os.devnull)):
        assert replaced_by(path) == list(KINDS)


@pytest.mark.simulation
@pytest.mark.parametrize(
    ("make", "method"), [(planted.classes, "knn"), (planted.quantity, "line")], ids=["classes", "quantity"]
)
def test_a_model_and_its_answers_are_replaced_only_by_their_like(tmp_path, make, method):
    model = fit_predictor(frame := make(100), mkl.Settings("target", method=method))
    mkl.save(model, path := tmp_path / "out")
    assert replaced_by(path) == ["model"]
    answers = predict_cases(model, frame).at()
    for table in (answers.table, answers.with_inputs(frame.assign(é=1))):
        path.write_bytes(csv_bytes(table))
        assert replaced_by(path) == ["table of answers"]


@pytest.mark.parametrize(("title", "kind"), [("report", "report"), ("check", "check report")])
def test_a_report_is_known_by_its_title(tmp_path, title, kind):
    page = templates().get_template("report.html").render(title=f"Kernelscope {title}: t.csv", settings={})
    (path := tmp_path / "out").write_text(page, encoding="utf-8")
    assert replaced_by(path) == [kind]
