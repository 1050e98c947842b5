import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit, StratifiedKFold

import mkl_core as mkl
from mkl_core.conformal.blend import classifier
from mkl_core.ensemble import member_choice
from mkl_core.phrases import percent
from mkl_core.presentation import findings
from mkl_core.presentation.plots import blend
from mkl_core.studies.calibration.held_out import method_study
from tests import planted

TEXT = mkl.on_each(mkl.Text(), columns=["note"])


def noted(count, seed=0):
    """Synthetic rows whose numbers are noise, and whose note or id tells the class."""
    generator = np.random.default_rng(seed)
    y = generator.integers(2, size=count)
    words = [np.array(["dry", "wet", "sore"]), np.array(["stiff", "swollen", "sore"])]
    notes = [" ".join([*generator.choice(words[label], 3), f"w{generator.integers(40)}"]) for label in y]
    frame = pd.DataFrame(generator.normal(size=(count, 3)), columns=list("abc"))
    return frame.assign(note=notes, id=[f"p{i}" for i in generator.permutation(count)]), y


def matrix_of(frame, y):
    trait = 2.0 * y + np.random.default_rng(1).normal(size=len(y)) / 3
    return mkl.on_each(mkl.Precomputed(pd.DataFrame(np.outer(trait, trait), frame["id"], frame["id"])), columns=["id"])


@pytest.mark.parametrize("exact_rows", [1_500, 100])
@pytest.mark.parametrize("source", ["note", "id"])
def test_text_or_a_matrix_that_tells_the_class_earns_the_weight(source, exact_rows, monkeypatch, tmp_path):
    monkeypatch.setattr(classifier, "BLEND_EXACT_ROWS", exact_rows)
    frame, y = noted(300)
    extra, X = TEXT if source == "note" else matrix_of(frame, y), frame[[*"abc", source]]
    model = mkl.ConformalMKLClassifier(extra_kernels=extra).fit(X[:240], y[:240])
    assert model.weights_.index[0] == ("Your Text: note" if source == "note" else "Your Precomputed: id")
    assert "Gaussian" in model.weights_
    assert source not in model.leans_on_
    assert model.score(X[240:], y[240:]) > 0.9
    mkl.save(model, tmp_path / "m.kscope")
    again = mkl.load(tmp_path / "m.kscope")
    np.testing.assert_array_equal(again.predict_p(X[240:]), model.predict_p(X[240:]))
    assert again.weights_.equals(model.weights_)


def test_text_joins_the_blend_for_a_quantity():
    frame, y = noted(260)
    X = frame.drop(columns="id")
    model = mkl.ConformalBlendRegressor(extra_kernels=TEXT).fit(X[:200], 10.0 * y[:200] + X["a"][:200])
    assert np.abs(model.predict(X[200:]) - 10 * y[200:] - X["a"][200:]).mean() < 2
    assert model.weights_["Your Text: note"] > 0.3


def test_a_table_of_only_text_is_blended_from_it():
    frame, y = noted(260)
    model = mkl.ConformalMKLClassifier(extra_kernels=TEXT).fit(frame[["note"]][:220], y[:220])
    assert model.score(frame[["note"]][220:], y[220:]) > 0.9


@pytest.mark.parametrize("exact_rows", [1_500, 50])
def test_a_kernel_that_the_blend_has_already_changes_only_a_name(exact_rows, monkeypatch):
    monkeypatch.setattr(classifier, "BLEND_EXACT_ROWS", exact_rows)
    frame = planted.classes(130)
    X, y = frame.drop(columns="target"), frame["target"]
    plain, joined = (
        mkl.ConformalMKLClassifier(extra_kernels=extra).fit(X[:120], y[:120])
        for extra in (None, mkl.on_pairs(mkl.Linear()))
    )
    np.testing.assert_array_equal(plain.predict_p(X[120:]), joined.predict_p(X[120:]))
    assert joined.weights_.filter(like="Your Linear").tolist() == [plain.weights_["Linear"]]


def test_a_mean_over_too_many_kernels_is_left_out_and_named(monkeypatch):
    monkeypatch.setattr(member_choice, "_MOST_KERNEL_VALUES", 1_000)
    frame, y = noted(60)
    model = mkl.ConformalMKLClassifier(extra_kernels=mkl.on_pairs(mkl.Gaussian())).fit(frame[list("abc")], y)
    assert model.notes_[0].startswith("“Your Gaussian: 3 pairs” is too much work on 60 rows")
    assert model.weights_.filter(like="Your").empty


def test_a_studys_kernels_reach_the_default_predictor_and_its_bars():
    frame, y = noted(280)
    settings = mkl.Settings("y", TEXT + mkl.on_pairs(mkl.Laplace()), repeats=1)
    result = method_study(frame.assign(y=y), settings)
    assert result.cost(0.9) < 0.1
    bars = blend.charts(result)[0]
    share = result.weights.loc[["Your Text: note", "Your Laplace: 3 pairs"]].sum().item()
    assert bars.title == f"Your kernels earned {percent(share)} of the blend's weight"


def test_evidence_and_the_panel_say_that_text_is_apart_and_every_panel_keeps_it():
    frame, y = noted(280)
    frame, settings = frame.assign(y=y, a=frame["a"] + y), mkl.Settings("y", TEXT, repeats=1)
    assert "“note” was not tested" in mkl.evidence_study(frame, settings).finding
    study = mkl.panel_study(frame, settings)
    assert study.row(1)["accuracy"] > 0.9
    assert findings.panel.cautions(study)[0].startswith("Every panel also has “note”")


def test_svm_gives_risks_near_the_truth_and_saves_them(tmp_path):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(700, 2))
    risk = 1 / (1 + np.exp(1.5 - 2 * X[:, 0]))
    y = generator.random(700) < risk
    margin = mkl.MarginMKLClassifier(mkl.on_each(mkl.Linear()))
    model = mkl.CrossConformalClassifier(margin, cv=StratifiedKFold(4)).fit(X[:500], y[:500])
    assert np.abs(model.predict_proba(X[500:])[:, 1] - risk[500:]).mean() < 0.04
    mkl.save(model, tmp_path / "m.kscope")
    np.testing.assert_array_equal(mkl.load(tmp_path / "m.kscope").predict_proba(X), model.predict_proba(X))


def test_a_splitter_must_test_each_row_once_and_keep_groups_whole():
    frame, y = noted(40)
    X, groups = frame[list("abc")], np.arange(40) % 10
    assert len(mkl.CrossConformalClassifier(cv=GroupKFold(3)).fit(X, y, groups)._folds) == 3
    with pytest.raises(mkl.InputError, match="ShuffleSplit does not test every row exactly once"):
        mkl.CrossConformalClassifier(cv=ShuffleSplit(random_state=0)).fit(X, y)
    with pytest.raises(mkl.InputError, match="KFold parts rows of one group"):
        mkl.CrossConformalClassifier(cv=KFold()).fit(X, y, groups)
