"""Rows that belong together, identical rows, and too few rows."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from typer.testing import CliRunner

import mkl_core as mkl
from mkl_core.cli.commands import app
from mkl_core.conformal.guarantee import too_few_groups
from tests import planted

CLASSIFIERS = [mkl.ConformalMKLClassifier(), mkl.ConformalKNNClassifier(), mkl.CrossConformalClassifier()]
ESTIMATORS = [
    *CLASSIFIERS,
    mkl.ConformalBlendRegressor(),
    mkl.ConformalMKLRegressor(mkl.on_all(mkl.Linear()), epsilon=0.01),
]
X, y = np.random.default_rng(0).normal(size=(24, 2)), np.arange(24) % 2


@pytest.mark.parametrize("model", ESTIMATORS, ids=lambda model: type(model).__name__)
def test_groups_make_the_promise_approximate_and_the_file_remembers(model, tmp_path):
    mkl.save(clone(model).fit(X, y, np.arange(24) // 3), tmp_path / "model.kscope")
    loaded = mkl.load(tmp_path / "model.kscope")
    assert loaded.guarantee_ == "groups"
    assert loaded.group_size_ == 3
    assert np.max(loaded.n_ranked_) == loaded.n_groups_ * (1 if is_classifier(model) else 3)
    assert clone(model).fit(X, y, np.arange(24.0)).guarantee_ == clone(model).fit(X, y).guarantee_ != "groups"


@pytest.mark.parametrize("model", ESTIMATORS, ids=lambda model: type(model).__name__)
def test_a_new_patient_is_not_far_just_because_each_past_one_came_back_much_the_same(model, tmp_path):
    rng, patient = np.random.default_rng(0), np.arange(120) // 3
    visits = rng.normal(size=(40, 4))[patient] + rng.normal(scale=0.05, size=(120, 4))
    mkl.save(clone(model).fit(visits, patient % 2, patient), tmp_path / "model.kscope")
    new = rng.normal(size=(50, 4))
    new[0] = 4.5
    far = mkl.predict(mkl.load(tmp_path / "model.kscope"), pd.DataFrame(new).add_prefix("x"))["flags"].str.contains(
        "far from"
    )
    assert far[0]
    assert far[1:].mean() < 0.1


@pytest.mark.parametrize("model", ESTIMATORS, ids=lambda model: type(model).__name__)
@pytest.mark.parametrize(("groups", "cause"), [(["a"] * 24, "one group"), (np.linspace(1, 2, 24), "not for weights")])
def test_a_single_group_and_weights_are_refused(model, groups, cause):
    with pytest.raises(mkl.InputError, match=cause):
        clone(model).fit(X, y, groups)


@pytest.mark.parametrize("model", ESTIMATORS, ids=lambda model: type(model).__name__)
def test_copies_are_found_stated_and_ranked_once_unless_that_is_undone(model, tmp_path):
    once = np.random.default_rng(0).normal(size=(60, 3))
    twice, outcome = np.tile(once, (2, 1)), np.tile(once[:, 0] > 0 if is_classifier(model) else once[:, 0], 2)
    plain = clone(model).fit(once, outcome[:60])
    mkl.save(clone(model).fit(twice, outcome), tmp_path / "model.kscope")
    found, undone = mkl.load(tmp_path / "model.kscope"), clone(model).set_params(find_groups=False).fit(twice, outcome)
    assert (found.n_copies_, found.guarantee_) == (60, "groups")
    assert "60 rows are copies of others" in found.notes_[0]
    np.testing.assert_array_equal(found.n_ranked_, plain.n_ranked_)
    assert (undone.n_copies_, undone.guarantee_) == (plain.n_copies_, plain.guarantee_)
    assert np.all(undone.n_ranked_ > plain.n_ranked_)


def test_a_level_of_eighty_takes_an():
    assert "an 80% promise" in too_few_groups(2, 0.8)


def test_identical_rows_get_draws_of_their_own():
    values, labels = np.tile([[0.0], [1.0]], (1_100, 1)), np.tile([0, 1], 1_100)
    model = mkl.ConformalKNNClassifier(smooth=True).fit(values[:200], labels[:200])
    p = model.predict_p(values[200:])
    assert (p[np.arange(2_000), labels[200:]] <= 0.1).mean() == pytest.approx(0.1, abs=0.02)
    np.testing.assert_array_equal(p[1], model.predict_p(values[1:2])[0])


@pytest.mark.filterwarnings("error")
def test_too_few_rows_for_the_level_warn():
    model = mkl.ConformalKNNClassifier(per_class=True).fit(X, np.arange(24) < 5)
    assert not model.predict_set(X + 0.1, 0.8).all()
    with pytest.warns(UserWarning, match="at least 9 rows .* as few as 5. So “True” can be ruled out for no row"):
        assert model.predict_set(X, 0.9)[:, 1].all()


@pytest.mark.filterwarnings("error")
def test_too_few_groups_for_the_level_warn():
    model = mkl.ConformalKNNClassifier().fit(X, y, np.arange(24) // 6)
    model.predict_set(X, 0.8)
    with pytest.warns(UserWarning, match="at least 9 groups to rank against, .* as few as 4"):
        model.predict_set(X, 0.9)


@pytest.mark.simulation
@pytest.mark.parametrize("table", [planted.classes, planted.quantity])
def test_every_command_says_that_the_promise_is_approximate_and_the_groups_too_few(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table(120)[["a", "b", "target"]].assign(ward=np.arange(120) % 8).to_csv("t.csv", index=False)
    study = "t.csv --target target --group ward --confidence 0.9"
    tested = f"{study} --repeats 1"
    for line in (f"fit {study} -o m.kscope", "predict m.kscope t.csv", f"calibrate {tested}", f"report {tested} -o r"):
        ran = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        said = (tmp_path / "r").read_text(encoding="utf-8") if line.startswith("report") else ran.output
        assert "only approximate" in said, line
        assert re.search(r"Too few groups|too few \w+ for 90%, so each gets", said), line
        assert "Guaranteed" not in said, line
