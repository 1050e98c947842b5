from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

import mkl_core as mkl
from mkl_core.progress import reporting
from mkl_core.saving import model_file
from tests import planted

ESTIMATORS = [kind for kind in model_file.ESTIMATORS if kind.__name__ in mkl.__all__]
CLASSIFIERS = [kind for kind in ESTIMATORS if "Classifier" in kind.__name__]


@pytest.mark.simulation
@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_scikit_learns_checks_pass(kind):
    # Choosing ε in each of a hundred fits is slow, and is the same code for all, so one estimator does it.
    fixed = {"epsilon": 0.01} if kind in (mkl.SparseMKLClassifier, mkl.ConformalMKLRegressor) else {}
    outcomes = check_estimator(kind(**fixed), on_fail=None, on_skip=None)
    failed = {outcome["check_name"] for outcome in outcomes if outcome["status"] == "failed"}
    # This one asks for seven digits, which is past the solvers' tolerance, and for repeats to share a fold.
    # test_row_weights.py makes the same comparison at a given ε.
    assert failed <= {"check_sample_weight_equivalence_on_dense_data"}


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "model",
    [
        mkl.ConformalMKLClassifier(),
        mkl.CrossConformalClassifier(),
        mkl.SparseMKLClassifier(epsilon=0.02, loss="logistic"),
    ],
    ids=["blend", "cross", "sparse"],
)
def test_the_prediction_is_the_label_with_the_largest_risk(model, n_classes):
    X = np.random.default_rng(0).normal(size=(130, 3))
    y = np.digitize(X[:, 0] + X[:, 2], [1.0, 1.8][: n_classes - 1])
    model, new = clone(model).fit(X[:100, :2], y[:100]), X[100:, :2]
    np.testing.assert_array_equal(model.predict(new), model.predict_proba(new).argmax(axis=1))


def test_a_pipeline_can_be_searched():
    X, y = planted.split(planted.messy())
    pipeline = make_pipeline(FunctionTransformer(), mkl.SparseMKLClassifier(mkl.on_pairs(mkl.Linear())))
    search = GridSearchCV(pipeline, {"sparsemklclassifier__epsilon": [5.0, 0.05]}, cv=3).fit(X, y)
    assert search.best_params_ == {"sparsemklclassifier__epsilon": 0.05}


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_tables_with_gaps_and_categories_are_matched_by_name(kind):
    X, y = planted.split(planted.messy())
    model = kind().fit(X[:70], y[:70])
    assert model.score(X[70:], y[70:]) >= 0.7
    np.testing.assert_array_equal(model.predict(X[70:]), model.predict(X.iloc[70:, ::-1].assign(extra=1)))
    with pytest.raises(mkl.InputError, match="lack 1 column that the model uses: “b”"):
        model.predict(X.drop(columns="b"))
    with pytest.raises(mkl.InputError, match="only one class"):
        kind().fit(X, ["same"] * len(X))


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_nothing_but_constants_still_fits(kind):
    assert set(kind().fit(np.ones((12, 2)), np.arange(12) % 2).predict(np.zeros((2, 2)))) <= {0, 1}


@pytest.mark.parametrize(
    "kind", [mkl.SparseMKLClassifier, mkl.MarginMKLClassifier, mkl.ConformalKNNClassifier, mkl.ConformalMKLClassifier]
)
def test_a_progress_callback_can_stop_the_work(kind):
    def stop(done, label):
        raise KeyboardInterrupt

    X, y = planted.split(planted.classes())
    with pytest.raises(KeyboardInterrupt), reporting(stop):
        kind().fit(X, y).predict(X)


@pytest.mark.parametrize("rows", [60, 260])
@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_a_wild_cell_spoils_no_other_row(kind, rows):
    X, y = planted.split(planted.classes(rows))
    model, new = kind().fit(X, y), X[:4].assign(e=[0.0, 99_999_999, -1e15, 1e60])
    outputs = getattr(model, "predict_p", None) or model.decision_function
    if kind is mkl.MarginMKLClassifier:
        new = new[:3]  # its cubic kernel refuses what would overflow
    assert np.isfinite(outputs(new)).all()
    np.testing.assert_allclose(outputs(new)[0], outputs(new[:1])[0])


@pytest.mark.parametrize(
    "stored",
    [
        lambda a: a.astype(object).fillna(pd.NA),
        lambda a: a.astype("Float64"),
        lambda a: a.map(Decimal, na_action="ignore"),
        lambda a: pd.Timestamp("2020-01-01", tz="UTC") + pd.to_timedelta(a, "D"),
        lambda a: pd.to_timedelta(a, "h"),
    ],
)
def test_a_number_is_a_number_however_it_is_stored(stored):
    X, y = planted.split(planted.messy())
    model, other = mkl.SparseMKLClassifier(epsilon=0.05), X.assign(b=stored(X["b"]))
    np.testing.assert_allclose(
        model.fit(other, y).decision_function(other), model.fit(X, y).decision_function(X), atol=1e-6
    )


def test_integer_column_names_are_names_and_not_positions():
    frame = planted.classes().set_axis([1, 2, 3, 4, 5, 0], axis=1)
    study = mkl.relevance_study(
        frame, mkl.Settings(0, mkl.on_each(mkl.Linear(), columns=[2, 3]), exclude=frame.columns[:1])
    )
    assert list(study.weights.index) == ["Linear: 2", "Linear: 3"]
    with pytest.raises(mkl.InputError, match="looks at “1”"):
        mkl.relevance_study(frame, mkl.Settings(0, mkl.on_each(mkl.Linear(), columns=[1, 2]), exclude=[1]))
    model = mkl.ConformalKNNClassifier().fit(frame[[1, 2]], pd.cut(frame[3], 2))
    with pytest.raises(mkl.InputError, match="lack 1 column"):
        model.predict(frame[[2, 4]])
