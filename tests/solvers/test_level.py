import numpy as np
import pytest
from scipy.linalg import fractional_matrix_power
from sklearn.svm import SVC

import mkl_core as mkl
from tests import oracles, planted

KERNELS = mkl.on_all(mkl.Gaussian(1.0), mkl.Gaussian(8.0), mkl.Polynomial(2, 1)) + mkl.on_sources(
    mkl.Linear(), sources={"ab": ["a", "b"]}
)


def tightened(Z, y, lam):
    scatter = sum(np.cov(Z[y == label].T, ddof=0) * (y == label).sum() for label in set(y))
    return Z @ fractional_matrix_power(np.eye(Z.shape[1]) + lam * scatter / len(Z), -0.5).real


@pytest.mark.parametrize(("labels", "lam", "C"), [(("n", "y"), 0, 1), (("n", "y"), 5, 30), (("p", "q", "r"), 1, 1)])
def test_the_bounds_enclose_cvxpys_optimum(labels, lam, C):
    X, y = planted.split(planted.classes(50, labels=labels))
    Z, y = oracles.standardised(X.to_numpy()), y.to_numpy()
    whole, pair = tightened(Z, y, lam), tightened(Z[:, :2], y, lam)
    grams = [
        *(np.exp(-oracles.distances(whole, 2) / width) for width in (1, 8)),
        (whole @ whole.T + 1) ** 2,
        pair @ pair.T,
    ]
    Y = np.where(y[:, None] == np.array(labels[1:] if len(labels) == 2 else labels), 1.0, -1.0)
    optimum = oracles.margin_objective([oracles.root(K) for K in grams], Y, C)
    model = mkl.MarginMKLClassifier(KERNELS, lam=lam, C=C).fit(X, y)
    lower, upper = model.bounds_.T
    assert (lower <= optimum * (1 + 1e-7)).all()
    assert (upper >= optimum * (1 - 1e-7)).all()
    assert model.objective_ == pytest.approx(optimum, rel=1.1e-3)
    assert model.dual_gap_ <= 1e-3
    assert model.weights_.sum() == pytest.approx(1)
    assert not model.weights_.between(0, 1e-4, "neither").any()


def test_one_kernel_is_a_plain_svm():
    X, y = planted.split(planted.classes(100))
    Z = oracles.standardised(X.to_numpy(), X.to_numpy()[:70])
    model = mkl.MarginMKLClassifier(mkl.on_all(mkl.Gaussian(4.0)), lam=0, C=140, normalize="trace").fit(X[:70], y[:70])
    peer = SVC(C=2, gamma=0.25, tol=1e-8).fit(Z[:70], y[:70])
    np.testing.assert_allclose(model.decision_function(X[70:]), peer.decision_function(Z[70:]), atol=1e-4)


def test_tightening_leaves_single_columns_alone_and_constants_weightless():
    X, y = planted.split(planted.classes(60))
    fits = [mkl.MarginMKLClassifier(mkl.on_each(mkl.Gaussian(1.0)), lam=lam).fit(X.assign(e=3.3), y) for lam in (0, 50)]
    assert fits[0].weights_.equals(fits[1].weights_)
    assert fits[0].weights_["Gaussian(σ²=1): e"] == 0
