"""`fit_model`, `predict` and the command give one table, and its reasons name what was planted."""

import io
import json
import sys

import numpy as np
import pandas as pd
import pytest

import mkl_core as mkl
from mkl_core.studies.check.drift import check_drift
from mkl_core.studies.deployment.prediction import predict_cases
from tests import planted

CASE = {"id": "new", "site": "North", "a": 2.0, "b": None, "c": "0.5", "d": 0, "e": 90}


@pytest.mark.simulation
def test_python_and_the_command_give_one_table(kernelscope, monkeypatch, tmp_path):
    kernelscope("fit t.csv --target target --no-test -o m.kscope")
    model = mkl.fit_model(table := mkl.read_table("t.csv"), mkl.Settings("target"), test=False)
    assert model.origin_ == mkl.load("m.kscope").origin_
    written = kernelscope("predict m.kscope t.csv --reasons 2")[1]
    answers = mkl.predict(model, table.frame, reasons=2)
    pd.testing.assert_frame_equal(*(pd.read_csv(io.StringIO(text)) for text in (written, answers.to_csv(index=False))))
    assert mkl.predict(model, table.frame[40:42]).index.tolist() == [40, 41]

    one = mkl.predict(model, CASE, reasons=1).iloc[0]
    assert one["flags"].startswith("“e” is 90, far outside")
    assert "new category" not in one["flags"]
    for text in (json.dumps(CASE), json.dumps(CASE, indent=1), json.dumps([CASE, CASE], indent=1)):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        assert kernelscope("predict m.kscope - --json --reasons 1 -o answers.json")[0] == 0
        found = json.loads((tmp_path / "answers.json").read_text())
        assert found["cases"][-1] == pytest.approx(one.to_dict())
        assert "Unlike the training rows" in " ".join(found["warnings"])
    assert "Nothing came on standard input" in kernelscope("predict m.kscope -")[2]


def test_dicts_are_cases_and_anything_else_is_refused():
    X, y = planted.split(planted.classes(60))
    model, rows = mkl.ConformalMKLClassifier().fit(X, y), X[:2].to_dict("records")
    for cases in (rows, X[:2].to_dict("list"), X[:2].to_numpy()):
        pd.testing.assert_frame_equal(mkl.predict(model, cases), mkl.predict(model, X[:2]))
    assert (model.predict_p(rows[0]) == model.predict_p(X[:1])).all()
    for cases, cause in (([], "no cases"), ("t.csv", "read_table"), ([rows[0], 3], "Row 2"), ({"a": 1}, "lack 4")):
        with pytest.raises(mkl.InputError, match=cause):
            mkl.predict(model, cases)
    with pytest.raises(mkl.InputError, match="reasons"):
        mkl.predict(model, rows, reasons=-1)


def with_a_copy(rows, seed, rare=False):
    """Among 20 columns, m3 raises the risk and m7 lowers it. The column "twin" is m3 in another unit."""
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(generator.normal(size=(rows, 20))).add_prefix("m")
    score = 2 * frame["m3"] - 2 * frame["m7"] + generator.logistic(size=rows)
    return frame.assign(twin=10 * frame["m3"], amount=score, ill=np.where(score > 4.5 * rare, "yes", "no"))


@pytest.mark.parametrize(("target", "rare"), [("ill", False), ("ill", True), ("amount", False)])
def test_reasons_name_the_planted_causes_from_a_saved_model(target, rare, tmp_path):
    settings = mkl.Settings(target, exclude=[{"ill": "amount", "amount": "ill"}[target]], include=["twin"])
    mkl.save(mkl.fit_model(with_a_copy(400, 0, rare), settings, test=False), tmp_path / "m.kscope")
    model, new = mkl.load(tmp_path / "m.kscope"), with_a_copy(100, 1)
    answers = predict_cases(model, new, reasons=3)
    for cause, names, sign in (("m3", ("m3", "twin"), 1), ("m7", ("m7",), -1)):
        rows = np.flatnonzero(new[cause].abs() > 1)
        effects = [sum(own.effect for own in answers.reasons[row][:2] if own.names == names) for row in rows]
        raising = 1 if answers.reasons[rows[0]][0].label in ("yes", None) else -1
        assert np.mean(np.sign(effects) == raising * sign * np.sign(new[cause][rows])) > 0.9
    alone = mkl.predict(model, new.iloc[5], reasons=3).filter(like="reason")
    assert alone.iloc[0].tolist() == answers.at().table.filter(like="reason").iloc[5].tolist()


def test_noise_gives_few_reasons():
    shares = []
    for seed in range(5):
        frame, generator = planted.measurements(300, seed=seed)
        model = mkl.fit_model(frame.assign(y=generator.choice(["no", "yes"], 300)), mkl.Settings("y"), test=False)
        shares.append((mkl.predict(model, planted.measurements(50, seed=9)[0], reasons=1)["reason 1"] != "").mean())
    assert np.median(shares) < 0.1


def test_a_model_without_risks_has_reasons_and_a_category_goes_with_its_code():
    frame = planted.classes(150)[["c", "target"]]
    frame["ward"] = np.where(frame["target"] == "yes", "heart", np.resize(["bone", "skin", "skin", "skin"], 150))
    frame = frame[(frame["target"] == "no") | (frame.index % 2 == 0)]
    frame["code"] = frame["ward"].map({"bone": 3.5, "heart": 2.5, "skin": 1.5})
    model = mkl.ConformalKNNClassifier().fit(frame.drop(columns="target"), frame["target"])
    said = mkl.predict(model, {"c": 0, "ward": "heart", "code": 2.5}, reasons=1)["reason 1"][0]
    assert said == "code is 2.5, ward is heart: raises the support for yes"


@pytest.mark.parametrize(("labels", "grouped"), [("ny", False), ("ny", True), ("lmh", False)])
def test_one_pass_gives_what_the_estimators_own_methods_do(labels, grouped):
    X, y = planted.split(planted.classes(120, labels=list(labels)))
    asked = {"groups": np.arange(120) // 2, "subgroups": (X["c"] > 0).rename("side")} if grouped else {}
    new = planted.measurements(60, seed=1)[0].assign(side=np.resize([True, False], 60))
    answers = predict_cases(model := mkl.ConformalMKLClassifier().fit(X, y, **asked), new)
    np.testing.assert_array_equal(answers.values, model.predict_p(new))
    np.testing.assert_allclose(answers.risks.figures, model.predict_proba(new), rtol=1e-9)
    np.testing.assert_allclose(answers.risks.ranges, model.predict_proba_range(new), rtol=1e-9)


def test_columns_go_unchecked_only_where_none_could_raise_an_alarm():
    X, y = planted.split(planted.classes(30))
    model, unchecked, alarms = mkl.ConformalKNNClassifier().fit(X, y), [], []
    for rows in range(1, 6):
        answers = predict_cases(model, X[:rows] + 50)
        quick, whole = check_drift(answers, only_alarms=True), check_drift(answers)
        assert quick.drifted == whole.drifted
        unchecked.append(not quick.columns)
        alarms.append(bool(whole.drifted))
    assert (unchecked[0], alarms[-1]) == (True, True)


@pytest.mark.simulation
def test_a_short_wide_file_is_split_as_a_long_one_is():
    lines = [",".join(f"m{place}" for place in range(1_000)), '"a, ""b""", 2,' + ",".join(["1"] * 990)]
    short, long = (mkl.read_table("\n".join(lines[:1] + lines[1:] * rows).encode()).frame for rows in (2, 101))
    pd.testing.assert_frame_equal(short, long[:2])
    assert short.iloc[0, :2].tolist() == ['a, "b"', 2]
