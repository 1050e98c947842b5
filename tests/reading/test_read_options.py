"""Every way of overriding the reader, from Python, the command line, a settings file and a model file."""

from dataclasses import fields
from pathlib import Path

import pytest

import mkl_core as mkl
from mkl_core.cli.options import FileOptions
from mkl_core.studies.deployment.prediction import fit_predictor


def test_the_command_line_has_every_reading_option():
    typed = {"files" if entry.name == "read" else entry.name for entry in fields(FileOptions)} - {"file", "join"}
    assert typed == {entry.name for entry in fields(mkl.ReadOptions)}


def test_a_marker_can_be_made_a_gap_or_kept():
    content = b"answer,x\nN/A,1\nyes,2\nunsure,3\n?,4\n"
    answers = mkl.read_table(content, missing=["unsure"], not_missing=["N/A"]).frame["answer"]
    assert answers.fillna("gap").tolist() == ["N/A", "yes", "gap", "gap"]
    with pytest.raises(mkl.InputError, match="both as a gap and as not a gap"):
        mkl.read_table(content, missing=["?"], not_missing=["?"])


def test_a_marker_that_is_kept_among_numbers_makes_them_text():
    assert mkl.read_table(b"x,y\n1,a\n-,b\n2,a\n3,b\n", not_missing=["-"]).frame["x"].tolist() == ["1", "-", "2", "3"]


def test_an_option_overrules_the_opposite_list_of_a_settings_file():
    reading = FileOptions(Path(), not_missing=["-9"]).reading(mkl.ReadOptions(missing=("-9", "x")))
    assert (reading.missing, reading.not_missing) == (("x",), ("-9",))


def test_a_settings_file_carries_the_options():
    settings = mkl.Settings("y", reading=mkl.ReadOptions(not_missing=["NA"], transpose=True, text_columns=["a"]))
    assert mkl.Settings.from_json(settings.to_json()) == settings


def test_a_model_file_carries_the_options(tmp_path):
    frame = mkl.read_table(b"x,y\n" + b"".join(b"%d,%d\n" % (row % 7, row % 7 > 3) for row in range(20))).frame
    reading = mkl.ReadOptions(not_missing=["NA"], transpose=True)
    mkl.save(fit_predictor(frame, mkl.Settings("y", method="knn", reading=reading)), tmp_path / "model")
    file = mkl.load(tmp_path / "model").origin_.file
    assert (file.not_missing, dict(file.used)["transpose"]) == (("NA",), True)
