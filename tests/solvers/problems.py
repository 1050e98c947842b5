"""One small dictionary, stated both for mkl_core and for the oracle."""

from itertools import combinations

import numpy as np

import mkl_core as mkl
from tests import oracles, planted

KERNELS = mkl.on_pairs(mkl.Linear(), columns=list("abcd")) + mkl.on_all(mkl.Gaussian(4.0), mkl.Sigmoid(1))
KERNELS += mkl.on_each(mkl.Laplace(1.0), columns=["b"])


def roots_of(X):
    Z = oracles.standardised(X.to_numpy())
    grams = [Z[:, pair] @ Z[:, pair].T for pair in combinations(range(4), 2)]
    grams += [np.exp(-oracles.distances(Z, 2) / 4), np.tanh(Z @ Z.T), np.exp(-oracles.distances(Z[:, [1]], 1))]
    return [oracles.root(K) for K in grams]


def stated(labels):
    X, y = planted.split(planted.classes(45, labels=labels))
    Y = np.where(y.to_numpy()[:, None] == np.array(labels[1:] if len(labels) == 2 else labels), 1.0, -1.0)
    return X, y, roots_of(X), Y


def stated_quantity():
    X, y = planted.split(planted.quantity(45))
    return X, y, roots_of(X), oracles.standardised(y.to_numpy()[:, None])
