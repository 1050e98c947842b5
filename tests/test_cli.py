import io
import json
import os
import sys

import numpy as np
import pandas as pd
import pytest

import mkl_core as mkl
from tests import planted


@pytest.mark.simulation
def test_a_settings_file_gives_the_librarys_results(kernelscope, tmp_path):
    settings = mkl.Settings("target", mkl.on_pairs(mkl.Linear()), epsilon=0.04, seed=3, methods=["knn"])
    (tmp_path / "s.json").write_text(settings.to_json(), encoding="utf-8")
    frame = mkl.read_table("t.csv").frame
    code, out, err = kernelscope("relevance t.csv --settings s.json --json")
    assert (code, json.loads(out)["weights"]) == (0, mkl.relevance_study(frame, settings).weights.to_dict())
    assert "Set aside “id”" in err
    assert "3 gaps" in err
    levels = json.loads(kernelscope("calibrate t.csv --settings s.json --json")[1])["methods"]["knn"]["levels"]
    assert [own["multiple"] for own in levels] == pytest.approx(
        mkl.calibration_study(frame, settings).table["multiple"].tolist()
    )


def test_sources_come_from_a_file_and_an_option_may_leave_out_a_column_that_a_kernel_names(kernelscope, tmp_path):
    (tmp_path / "s.csv").write_text("signal,a\nsignal,b\nsignal,z\nrest,c\n", encoding="utf-8")
    _, out, err = kernelscope("relevance t.csv --target target --sources s.csv --epsilon 0.1 --json")
    assert json.loads(out)["weights"] == {"Gaussian: signal": 1, "Gaussian: rest": 0}
    assert "“z”" in err
    assert kernelscope("relevance t.csv --target target --sources s.csv --preset pairs")[0] == 2
    settings = mkl.Settings("target", mkl.on_each(mkl.Linear(), columns=["a", "b"]), epsilon=0.1)
    (tmp_path / "s.json").write_text(settings.to_json(), encoding="utf-8")
    _, out, err = kernelscope("relevance t.csv --settings s.json --exclude b --json")
    assert (json.loads(out)["weights"], "without “b”" in err) == ({"Linear: a": 1}, True)


@pytest.mark.simulation
def test_calibrate_gives_the_figures_and_fit_names_a_missed_class(kernelscope):
    planted.measurements(300)[0].assign(target=["event"] * 10 + ["none"] * 290).to_csv("r.csv", index=False)
    line = "r.csv --target target --method knn --confidence 0.9 --repeats 2"
    warning = "Warning: Do not rely on it to find “event”"
    assert warning not in kernelscope(f"fit {line} -o m.kscope")[2] + kernelscope("predict m.kscope r.csv")[2]
    assert warning in kernelscope(f"fit {line} --overall -o m.kscope")[2]
    assert warning in kernelscope("predict m.kscope r.csv")[2]
    assert "held-out" not in kernelscope(f"fit {line} --overall -o m.kscope --no-test")[2]
    assert "one class can get far less" in kernelscope("predict m.kscope r.csv")[2]
    found = json.loads(kernelscope(f"calibrate {line} --methods knn --json")[1])
    assert found["figures"] == found["figures_by_class"][found["positive"]]
    areas = {own["method"]: own for own in found["figures"] if own["figure"] == "auc"}
    assert list(areas) == ["Plain k-NN", "Logistic regression"]
    assert all(own["low"] < own["value"] < own["high"] for own in areas.values())


@pytest.mark.simulation
def test_predict_warns_of_a_shifted_batch_and_still_answers(kernelscope):
    kernelscope("fit t.csv --target target --method knn --no-test -o m.kscope")
    new = planted.messy(40, seed=1)
    new.to_csv("like.csv", index=False)
    new.assign(a=new["a"] * 1000).to_csv("unit.csv", index=False)
    assert "This batch" not in kernelscope("predict m.kscope like.csv")[2]
    code, out, err = kernelscope("predict m.kscope unit.csv")
    assert (code, len(pd.read_csv(io.StringIO(out)))) == (0, 40)
    assert "do not rely on it. “a” is " in err
    assert "times higher than in training: check its unit" in err


@pytest.mark.simulation
def test_fit_then_predict(kernelscope):
    code, _, err = kernelscope("fit t.csv --target target --method knn --confidence 0.8 -o m.kscope")
    assert code == 0
    assert "holds training rows" in err
    new = planted.messy(30, seed=1).drop(columns="target").assign(id=[f"{row:04}" for row in range(30)])
    new.iloc[:, ::-1].to_csv("new.csv", index=False, sep=";", decimal=",")
    table = pd.read_csv(io.StringIO(kernelscope("predict m.kscope new.csv")[1]), dtype={"id": str})
    p = mkl.load("m.kscope").predict_p(new)
    assert table["id"].tolist() == new["id"].tolist()
    np.testing.assert_allclose(table[["p(no)", "p(yes)"]], p)
    assert (table["answer"] == "clear").tolist() == ((p > 0.2).sum(axis=1) == 1).tolist()
    new.drop(columns="a").to_csv("short.csv", index=False)
    assert kernelscope("predict m.kscope short.csv")[::2] == (
        2,
        "Error: The new rows lack 1 column that the model uses: “a”. "
        "Add what is missing, under the same name as in training.\n",
    )


@pytest.mark.simulation
def test_a_quantity_gets_intervals_and_a_report(kernelscope, tmp_path):
    planted.quantity().to_csv("q.csv", index=False)
    assert (
        kernelscope("fit q.csv --target target -o m.kscope")[0]
        == kernelscope("predict m.kscope q.csv -o out.csv")[0]
        == 0
    )
    table = pd.read_csv("out.csv")
    assert planted.quantity()["target"].between(table["lower"], table["upper"]).mean() > 0.9
    assert kernelscope("report q.csv --target target --repeats 1 -o r.html")[0] == 0
    assert "true values fall inside" in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("relevance empty.csv --target y", "empty"),
        ("relevance absent.csv --target y", "absent.csv"),
        ("calibrate one.csv --target target", "one"),
        ("relevance t.csv --target targte", "Did you mean “target”"),
        ("relevance t.csv", "--target “target”"),
        ("relevance t.csv --target target --epsilon -1", "at least 0"),
        ("relevance t.csv --target target --preset sources", "No sources"),
        ("calibrate t.csv --target target --confidence 95", "such as 0.95"),
        ("fit t.csv --target target -o t.csv", "overwritten"),
        ("fit t.csv --target target -o nowhere/m", "folder"),
        ("predict t.csv t.csv", "not a Kernelscope model"),
    ],
)
@pytest.mark.simulation
def test_bad_input_exits_2_with_the_cause(kernelscope, tmp_path, line, cause):
    (tmp_path / "empty.csv").touch()
    planted.classes().assign(target="same").to_csv("one.csv", index=False)
    code, out, err = kernelscope(line)
    assert (code, out) == (2, "")
    assert cause in err.splitlines()[-1]


def test_evidence_gives_the_librarys_table(kernelscope):
    code, out, err = kernelscope("evidence t.csv --target target --fdr 0.05 --json")
    table = mkl.evidence_study(mkl.read_table("t.csv").frame, mkl.Settings("target", false_discovery_rate=0.05)).table
    assert code == 0
    assert {row["measurement"]: row["verdict"] for row in json.loads(out)["measurements"]} == table["verdict"].to_dict()
    assert "up to about 5%" in err


def test_the_settings_file_is_not_overwritten(kernelscope, tmp_path):
    (tmp_path / "s.json").write_text(text := mkl.Settings("target").to_json())
    code, _, err = kernelscope("fit t.csv --settings s.json -o s.json")
    assert (code, (tmp_path / "s.json").read_text()) == (2, text)
    assert "also an input" in err


def test_escape_codes_do_not_reach_the_terminal(kernelscope):
    frame = planted.classes().rename(columns={"a": "a\x1b[2J"}).assign(**{"same\x1b[2J": 1})
    frame.to_parquet("t.parquet")
    code, out, err = kernelscope("evidence t.parquet --target target")
    assert code == 0
    assert "[2J" in out
    assert "\x1b" not in out + err


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_gets_a_sentence(kernelscope, monkeypatch):
    with open("/dev/full", "wb", buffering=0) as full:
        monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(full, write_through=True))
        code, _, err = kernelscope("evidence t.csv --target target")
    assert code == 2
    assert "No space left" in err


@pytest.mark.simulation
@pytest.mark.skipif(sys.platform != "linux", reason="other systems keep file names as Unicode")
def test_a_report_on_a_file_with_a_latin_1_name(kernelscope, tmp_path):
    (tmp_path / "t.csv").rename(name := os.fsdecode(b"caf\xe9.csv"))
    assert kernelscope(f"report {name} --target target --epsilon 0.1 --methods knn --repeats 1 -o r.html")[0] == 0
    assert "report: caf\ufffd.csv" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_predict_reads_as_fit_guessed_and_can_carry_the_inputs(kernelscope, tmp_path):
    rows = [f"{20 + row}.500;{row % 7},5;{'yes' if row > 30 else 'no'}\n" for row in range(60)]
    (tmp_path / "old.csv").write_text("income;rate;granted\n" + "".join(rows))
    (tmp_path / "new.csv").write_text("ref;income;rate;granted\n01;75.000;5;yes\n02;25.000;4;\n")
    kernelscope("fit old.csv --target granted --method knn -o m.kscope")
    _, out, err = kernelscope("predict m.kscope new.csv --id ref --with-inputs")
    table = pd.read_csv(io.StringIO(out), dtype=str, keep_default_na=False)
    assert table[["ref", "set", "income", "granted"]].to_numpy().tolist() == [
        ["01", "yes", "75000", "yes"],
        ["02", "no", "25000", ""],
    ]
    assert "read as in the training file" in err
    assert "This model gives no risk" in err
    assert "“income” is 75, far outside" in kernelscope("predict m.kscope new.csv --decimal .")[1]


def test_types_and_the_id_reach_the_saved_model(kernelscope, tmp_path):
    days = pd.date_range("2022-01-01", periods=60, freq="5D").strftime("%d/%m/%Y")
    frame = pd.DataFrame({"bed": range(160, 100, -1), "visit": days, "target": ["early"] * 30 + ["late"] * 30})
    frame.to_csv("dated.csv", index=False)
    frame.iloc[[1, 56]].to_csv("new.csv", index=False)  # 06/01 and 08/10, which could be either way round
    assert kernelscope("fit dated.csv --target target --type visit=date --id bed --method knn -o m.mkl")[0] == 0
    answers = pd.read_csv(io.StringIO(kernelscope("predict m.mkl new.csv")[1]))
    assert answers[["bed", "prediction"]].to_numpy().tolist() == [[159, "early"], [104, "late"]]


@pytest.mark.simulation
def test_calibrate_adds_subgroups_later_rows_and_levels_that_fit_takes(kernelscope):
    planted.classes(120).assign(ward=list("ab") * 60, day=range(120)).to_csv("w.csv", index=False)
    study = "w.csv --target target --method knn --order day"
    costs = "--cost miss=20 --cost false_alarm=4 --cost referral=1"
    found = json.loads(kernelscope(f"calibrate {study} --methods knn --repeats 2 --by ward {costs} --json")[1])
    assert {row["subgroup"] for row in found["subgroups"]["table"]} == {"a", "b"}
    assert found["later_rows"]["table"][1]["rows"] == 30
    levels = found["worth"]["class_levels"]
    options = " ".join(f"--class-level {name}={level}" for name, level in levels.items())
    assert kernelscope(f"fit {study} {options} -o m.kscope")[0] == 0
    assert dict(mkl.load("m.kscope").origin_.class_levels) == levels


@pytest.mark.simulation
def test_calibrate_gives_the_share_caught_among_the_highest_risks(kernelscope):
    line = "calibrate t.csv --target target --methods logistic --positive yes --capacity 0.33"
    found = json.loads(kernelscope(f"{line} --json")[1])["highest_risks"]
    assert (found["event"], found["looked_at"], found["beats_chance"]) == ("yes", 0.33, True)
    assert 0.33 < found["low"] < found["caught"] <= found["perfect"]
    assert found["finding"] in kernelscope(line)[1]
