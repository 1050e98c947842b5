import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from online_cp import ConformalNearestNeighboursClassifier

import mkl_core as mkl
from tests import oracles, planted


def brute_force(X, y, new, k, per_class=False, groups=None, joint=True, in_calibration=True):
    p = []
    for label in np.unique(y):
        together = np.vstack([X, new])
        D = np.sqrt(oracles.distances(oracles.standardised(together, together if joint else X), 2))
        scores = oracles.knn_scores(D, np.append(y, label), k, None if groups is None else np.append(groups, -1))
        p.append(oracles.p_value(scores, in_calibration & ((y == label) | (not per_class))))
    return p


@given(st.integers(0, 10**6), st.integers(4, 25), st.integers(1, 6), st.integers(2, 4), st.booleans(), st.booleans())
@pytest.mark.simulation
def test_p_values_match_brute_force_ties_included(seed, rows, k, n_classes, per_class, grouped):
    generator = np.random.default_rng(seed)
    X, y = (
        generator.integers(3, size=(rows + 2, 2)) / 10,
        np.append([0, 1], generator.integers(n_classes, size=rows - 2)),
    )
    groups = generator.integers(6, size=rows) if grouped else None
    model = mkl.ConformalKNNClassifier(k, per_class=per_class, find_groups=False).fit(X[:rows], y, groups)
    expected = [
        brute_force(X[:rows], y, new, k, per_class, groups, in_calibration=model.known_.in_calibration)
        for new in X[rows:]
    ]
    assert grouped or model.known_.in_calibration.all()
    np.testing.assert_allclose(model.predict_p(X[rows:]), expected)


def test_with_many_rows_the_scaling_comes_from_the_training_rows():
    X, y = (part.to_numpy() for part in planted.split(planted.classes(224)))
    p = mkl.ConformalKNNClassifier(5, per_class=False).fit(X[:220].round(), y[:220]).predict_p(X[220:].round())
    np.testing.assert_allclose(
        p, [brute_force(X[:220].round(), y[:220], new, 5, joint=False) for new in X[220:].round()]
    )


def test_p_values_match_online_cp_once_its_tie_breaking_is_set_aside():
    class NoSmoothing:
        def uniform(self, *arguments, **options):
            return 1.0

    X, y = planted.split(planted.classes(100, labels=("0", "1", "2")))
    X, y = X.to_numpy(), y.to_numpy(dtype=int)
    peer = ConformalNearestNeighboursClassifier(k=3)
    peer.learn_initial_training_set(X[:80], y[:80])
    peer.rnd_gen = NoSmoothing()
    expected = [[p[label] for label in range(3)] for p in (peer.predict(x, return_p_values=True)[1] for x in X[80:])]
    np.testing.assert_allclose(
        mkl.ConformalKNNClassifier(per_class=False, standardize=False).fit(X[:80], y[:80]).predict_p(X[80:]), expected
    )


def test_a_learned_metric_is_refitted_on_a_quarter_and_the_rest_are_ranked():
    X, y = planted.split(planted.classes(84))
    metric = mkl.MarginMKLClassifier(mkl.on_pairs(mkl.Gaussian())).fit(X, y)
    model = mkl.ConformalKNNClassifier(metric=metric, per_class=False).fit(X[:80], y[:80])
    in_calibration = model.known_.in_calibration
    assert in_calibration.sum() == 60
    alone = mkl.MarginMKLClassifier(metric.kernels).fit(X[:80][~in_calibration], y[:80][~in_calibration])
    assert model.metric_.weights_.equals(alone.weights_)
    views = alone.metric_.views(model.known_.schema.read(X[:81]))
    scores = [
        oracles.knn_scores(alone.metric_.distances(views, views), np.append(y[:80], label), 3)
        for label in model.classes_
    ]
    np.testing.assert_allclose(
        model.predict_p(X[80:])[0], [oracles.p_value(by_row, in_calibration) for by_row in scores]
    )


def test_a_p_value_equal_to_a_is_left_out():
    X = np.append(np.arange(10), 100 + np.arange(9))[:, None]
    model = mkl.ConformalKNNClassifier(per_class=False).fit(X, [0] * 10 + [1] * 9)
    assert model.predict_p([[4.5]])[0, 1] == 0.05
    assert model.predict_set([[4.5]], 0.95).tolist() == [[True, False]]
    assert model.predict_set([[4.5]], 0.96).tolist() == [[True, True]]
    with pytest.raises(mkl.InputError, match=r"such as 0\.95"):
        model.predict_set([[4.5]], 95)
