import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import pairwise

import mkl_core as mkl
from mkl_core.kernels.factors import factorise
from mkl_core.kernels.prepared import ExplicitKernel, prepare
from tests import oracles

PEERS = [
    (mkl.Linear(), pairwise.linear_kernel, {}),
    (mkl.Gaussian(2.0), pairwise.rbf_kernel, {"gamma": 0.5}),
    (mkl.Laplace(4.0), pairwise.laplacian_kernel, {"gamma": 0.25}),
    (mkl.Polynomial(3, 1), pairwise.polynomial_kernel, {"degree": 3, "gamma": 1, "coef0": 1}),
    (mkl.Sigmoid(2), pairwise.sigmoid_kernel, {"gamma": 2, "coef0": 0}),
]
KERNELS = [kernel for kernel, _, _ in PEERS]


def points(columns, rows=60):
    return np.random.default_rng(columns).normal(size=(rows, columns))


@pytest.mark.parametrize("columns", [2, 12])
@pytest.mark.parametrize(("kernel", "peer", "options"), PEERS)
def test_values_match_scikit_learn(kernel, peer, options, columns):
    X = points(columns)
    np.testing.assert_allclose(kernel(X[:7], X), peer(X[:7], X, **options), atol=1e-10)
    np.testing.assert_allclose(kernel.diagonal(X), peer(X, **options).diagonal(), atol=1e-10)


def test_a_width_left_out_is_the_median_over_distinct_rows():
    X = np.vstack([points(3), np.zeros((200, 3))])
    assert mkl.Gaussian().resolved(X).sigma2 == pytest.approx(oracles.median_distance(X, 2))
    assert mkl.Laplace(stretch=2).resolved(X).scale == pytest.approx(2 * oracles.median_distance(X, 1))


@pytest.mark.parametrize("columns", [1, 2, 6])
@pytest.mark.parametrize("kernel", KERNELS[1:])
def test_a_factor_is_the_prepared_kernel_and_maps_its_own_rows_again(kernel, columns):
    X = points(columns)
    feature_map, features = factorise(kernel, X, len(X))
    feature_map, expected = feature_map.normalised(features), oracles.root(kernel(X, X))
    assert np.abs(features @ features.T - expected @ expected.T).max() < 1e-4
    np.testing.assert_allclose(feature_map(X), features, atol=1e-7)


@pytest.mark.parametrize("kernel", KERNELS)
def test_distances_are_those_of_the_prepared_kernel(kernel):
    X = np.vstack([points(3), points(3)[:1]])
    prepared, values = prepare(kernel, X)
    K = values @ values.T if isinstance(prepared, ExplicitKernel) else values
    cross, diagonal = prepared.against_anchors(X)
    np.testing.assert_allclose(cross, K, atol=1e-8)
    assert diagonal.mean() == pytest.approx(1)
    np.testing.assert_allclose(prepared.squared_distances(X, X), diagonal + diagonal[:, None] - 2 * K, atol=1e-8)
    assert prepared.squared_distances(X[-1:], X)[0, 0] == 0


def test_the_share_of_a_sigmoid_that_is_dropped_is_reported():
    X, centring = points(4), np.eye(60) - 1 / 60
    values = np.linalg.eigvalsh(centring @ np.tanh(3 * X @ X.T) @ centring)
    assert factorise(mkl.Sigmoid(3), X, 60)[0].negative_share == pytest.approx(
        -values[values < 0].sum() / np.abs(values).sum()
    )


@pytest.mark.parametrize(
    "make", [lambda: mkl.Gaussian(0), lambda: mkl.Laplace(-1), lambda: mkl.Polynomial(2.5), lambda: mkl.Sigmoid(np.nan)]
)
def test_a_bad_parameter_is_refused_with_a_remedy(make):
    with pytest.raises(mkl.InputError, match="Use a"):
        make()


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        (pd.DataFrame(np.ones((2, 3))), "must be square"),
        (pd.DataFrame([[1, 0.2], [0.3, 1]], index=list("pq"), columns=list("pq")), "not symmetric: “p” with “q”"),
        (pd.DataFrame(np.eye(2), index=list("pq"), columns=list("pr")), "“q” and “r”"),
        (pd.DataFrame(np.eye(2), index=list("pp"), columns=list("pq")), "repeats"),
        (pd.DataFrame([[1, None], [0, 1]]), "no number"),
    ],
)
def test_a_bad_kernel_matrix_is_refused(matrix, cause):
    with pytest.raises(mkl.InputError, match=cause):
        mkl.Precomputed(matrix)
