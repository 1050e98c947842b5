"""`kernelscope check` and `kernelscope recalibrate`."""

import json

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import mkl_core as mkl
from mkl_core.studies.deployment.prediction import fit_predictor
from tests import planted
from tests.saving import models


@pytest.fixture(scope="module")
def model():
    return fit_predictor(_dosed(planted.classes(150)), mkl.Settings("target", method="knn"))


def _dosed(frame):
    return frame.assign(c=100 + 10 * frame["c"])


@pytest.fixture
def given(kernelscope, model):
    def run(frame, line="check m.kscope later.csv"):
        frame.to_csv("later.csv", index=False)
        return kernelscope(line)

    mkl.save(model, "m.kscope")
    return run


LIKE, TURNED = _dosed(planted.classes(200, seed=1)), _dosed(planted.turned())


@pytest.mark.parametrize(
    ("frame", "status", "words"),
    [
        (LIKE, 0, "Fine. No column"),
        (LIKE.drop(columns="target").assign(d=LIKE["d"] + 0.6), 3, "Look into it. “d” is on average"),
        (LIKE.drop(columns="target").assign(c=LIKE["c"] / 18), 4, "Do not rely on it. “c” is 18 times lower"),
        (TURNED, 4, "Do not rely on it. The promise is broken"),
    ],
)
def test_the_exit_status_is_the_verdict(given, frame, status, words):
    code, out, _ = given(frame)
    assert (code, out[: len(words)]) == (status, words)


@pytest.mark.simulation
def test_the_training_rows_are_no_test(given):
    assert "150 of these rows match rows that the model was made from" in given(_dosed(planted.classes(150)))[1]
    assert "match rows" not in given(LIKE)[1]


@pytest.mark.simulation
def test_json_counts_the_misses_and_dates_the_alarm(given, model):
    found = json.loads(given(TURNED, "check m.kscope later.csv --order seen --confidence 0.9 --json")[1])["outcomes"]
    covered = model.predict_set(TURNED, 0.9)[range(len(TURNED)), (TURNED["target"] == "yes").astype(int)]
    assert found["overall"]["misses"] == (~covered).sum()
    assert 120 < found["in_time"]["alarm_at"] < 170
    assert found["in_time"]["alarm_when"] == sorted(TURNED["seen"])[found["in_time"]["alarm_at"] - 1]
    assert given(TURNED, "check m.kscope later.csv --no-outcome")[0] == 0


@pytest.mark.simulation
@pytest.mark.parametrize("promised", [False, True])
def test_a_subgroup_is_named_and_counts_only_where_it_was_promised(given, model, promised):
    def warded(frame):
        return _dosed(frame).assign(ward=np.where(frame.index % 20, "big", "small"))

    if promised:
        model = fit_predictor(warded(planted.classes(600)), mkl.Settings("target", by="ward", per_subgroup=True))
        mkl.save(model, "m.kscope")
    later, line = warded(planted.classes(400, seed=1)), "check m.kscope later.csv --by ward --confidence 0.8 --json"
    assert given(later, line)[0] == 0
    small = later["ward"] == "small"
    later.loc[small, "target"] = np.where(later["a"] + later["b"] > 0, "no", "yes")[small]
    code, out, _ = given(later, line)
    found = json.loads(out)
    covered = model.predict_set(later, 0.8)[range(400), (later["target"] == "yes").astype(int)]
    cell = next(own for own in found["outcomes"]["subgroups"] if own["subgroup"] == "small")
    assert (cell["verdict"], cell["error"]) == ("short-changed", pytest.approx(1 - covered[small].mean()))
    assert "“small” gets less than the promise" in found["finding"]
    assert code == (3 if promised else 0)


@pytest.mark.parametrize("command", ["check m.kscope later.csv", "recalibrate m.kscope later.csv -o new.kscope"])
@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (LIKE.drop(columns="b"), "“b”"),
        (LIKE.replace({"yes": "perhaps"}), "“perhaps”, which the model does not know"),
        (LIKE[:0], "no rows"),
    ],
)
def test_a_bad_file_gets_a_sentence(given, command, frame, words, tmp_path):
    code, out, err = given(frame, command)
    assert (code, out) == (2, "")
    assert words in err.splitlines()[-1]
    assert not (tmp_path / "new.kscope").exists()


@pytest.mark.simulation
def test_recalibrating_restores_the_promise_and_says_when_it_cannot(given):
    line = "recalibrate m.kscope later.csv -o new.kscope"
    code, _, err = given(TURNED, line)
    assert code == 0
    assert "needs at least 19 rows" in err
    assert given(_dosed(planted.turned(seed=2)), "check new.kscope later.csv")[0] == 0
    assert given(TURNED[:10], line)[0] == 3
    assert given(_dosed(planted.classes(150)), line)[0] == 4
    assert "would be overwritten" in given(TURNED, "recalibrate m.kscope later.csv -o m.kscope")[2]


@pytest.mark.simulation
def test_the_report_keeps_a_users_text_as_text(kernelscope, tmp_path):
    frame = planted.hostile(160)
    mkl.save(fit_predictor(frame[:80], mkl.Settings("target", method="knn")), "m.kscope")
    frame[80:].assign(**{"<b>x</b>": frame["<b>x</b>"] + 5}).to_csv("later.csv", index=False)
    assert kernelscope("check m.kscope later.csv --by <b>x</b> --order e -o r.html")[0] == 4
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert all(words in page for words in ("Do not rely on it", "“&lt;b&gt;x&lt;/b&gt;”", "Was the promise kept?"))
    assert "<img src=nowhere>" not in page
    assert "<b>x</b>" not in page


@pytest.mark.simulation
@pytest.mark.parametrize("path", sorted((models.FIXTURES / "version-1").glob("*.kscope")), ids=lambda path: path.stem)
def test_a_version_1_model_is_checked_and_recalibrated(kernelscope, path, tmp_path):
    (tmp_path / "m.kscope").write_bytes(path.read_bytes())
    truth = models.Y if hasattr(mkl.load(path), "classes_") else models.AMOUNT
    models.X.assign(truth=truth, b=models.X["b"] + 0.01, a=models.X["a"] + 0.01).to_csv("later.csv", index=False)
    code, out, _ = kernelscope("check m.kscope later.csv --target truth --json -o r.html")
    assert (code, json.loads(out)["outcomes"]["rows"]) == (0, 36)
    kernelscope("recalibrate m.kscope later.csv --target truth -o new.kscope")
    assert np.sum(mkl.load("new.kscope").n_ranked_) in (36, 72)


@pytest.mark.simulation
def test_recalibrating_warns_of_rows_that_make_a_poor_model(given):
    line, like = "recalibrate m.kscope later.csv -o new.kscope", LIKE[:60]
    poor = {
        "times lower than in training: check its unit": like.assign(c=like["c"] / 18),
        "rows have no case of “yes”": like[like["target"] == "no"],
        "fitted at this site": like.assign(target=np.roll(like["target"], 1)),
    }
    plain = "".join(given(like, line)[1:])
    for words, frame in poor.items():
        assert words in "".join(given(frame, line)[1:])
        assert words not in plain


@pytest.mark.simulation
def test_a_changed_mix_of_classes_is_told_with_the_figures_as_text_and_as_json(given):
    past = _dosed(planted.classes(150))
    mkl.save(model := mkl.CrossConformalClassifier(cv=2).fit(past.drop(columns="target"), past["target"]), "m.kscope")
    later = _dosed(planted.classes(800, seed=1))
    later = later[(later["target"] == "no") | (later.index % 16 == 0)]
    code, out, _ = given(later, line := "check m.kscope later.csv --target target")
    found = json.loads(given(later, f"{line} --json")[1])
    assert (code, found["drifted"]) == (3, [])
    assert out.startswith("Look into it. The mix of classes has changed: “yes”")
    ill, risks, outcomes = later["target"] == "yes", model.predict_proba(later)[:, 1], found["outcomes"]
    assert outcomes["classes"]["yes"]["mean_risk"] == pytest.approx(risks.mean())
    assert outcomes["figures"]["auc"]["value"] == pytest.approx(roc_auc_score(ill, risks))
    assert outcomes["figures"]["brier"]["value"] == pytest.approx(np.mean((risks - ill) ** 2))


@pytest.mark.simulation
def test_groups_are_found_named_or_undone(given):
    later = LIKE[:40].assign(patient_id=101 + LIKE.index[:40] // 4, home=LIKE.index[:40] // 2)
    for options, count in (("", 10), ("--group home", 20), ("--no-find-groups", 40)):
        code, out, _ = given(later, f"check m.kscope later.csv --json {options}")
        found = json.loads(out)
        assert (code, found["groups"]["count"], found["verdict"] == "inconclusive") == (0, count, count == 10)


@pytest.mark.simulation
def test_an_output_replaces_only_a_file_of_its_own_kind(given, model, tmp_path):
    mkl.save(model, "other.kscope")
    assert "not a check report" in given(LIKE, "check m.kscope later.csv -o other.kscope")[2]
    assert given(LIKE.assign(c=LIKE["c"] / 18), "recalibrate m.kscope later.csv -o new.kscope")[0] == 4
    assert not (tmp_path / "new.kscope").exists()
