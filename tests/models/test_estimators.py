import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

import mkl_core as mkl
from mkl_core.export.model_graph import ESTIMATORS
from mkl_core.progress import reporting
from tests import planted

CLASSIFIERS = [kind for kind in ESTIMATORS if "Classifier" in kind.__name__]


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_scikit_learns_checks_pass(kind):
    outcomes = check_estimator(kind(), on_fail=None, on_skip=None)
    assert [own["check_name"] for own in outcomes if own["status"] == "failed"] == []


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
