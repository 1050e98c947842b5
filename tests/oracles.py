"""The definitions written out again, slowly and from whole matrices. Nothing here calls mkl_core."""

from functools import partial

import cvxpy as cp
import numpy as np
from scipy.optimize import brentq, nnls
from scipy.stats import rankdata


def standardised(X, teachers=None):
    teachers = X if teachers is None else teachers
    spread = teachers.std(axis=0)
    return np.where(spread > 1e-12, (X - teachers.mean(axis=0)) / np.maximum(spread, 1e-12), 0)


def distances(X, power):
    return (np.abs(X[:, None] - X[None]) ** power).sum(axis=2)


def median_distance(X, power):
    distinct = np.unique(X, axis=0)
    return np.median(distances(distinct, power)[np.triu_indices(len(distinct), 1)])


def prepared(K, teachers=slice(None)):
    means = K[:, teachers].mean(axis=1)
    K = K - means - means[:, None] + means[teachers].mean()
    return K / K.diagonal()[teachers].mean()


def root(K):
    """Φ for the positive part of the centred kernel, at mean diagonal 1."""
    centring = np.eye(len(K)) - 1 / len(K)
    values, vectors = np.linalg.eigh(centring @ K @ centring)
    kept = values > 1e-10 * values.max()
    return vectors[:, kept] * np.sqrt(values[kept] * len(K) / values[kept].sum())


def adaptive_epsilon(spectrum, n, floor):
    radii = np.append(np.geomspace(1e-4, 1, 20_000), np.sqrt(spectrum))
    gamma = np.sqrt(np.minimum(spectrum, radii[:, None] ** 2).sum(axis=1) / n)

    def excess(e):
        return (gamma - e * radii - e**2).max()

    return floor if excess(floor) <= 0 else brentq(excess, floor, 10)


def sparse_objective(roots, Y, epsilon, loss, penalty, l1_ratio=0.5, weights=None):
    """The optimum for targets Y of shape (rows, outputs). ``loss`` is a name, or a function of Y and f."""
    n, betas = len(Y), [cp.Variable((factor.shape[1], Y.shape[1])) for factor in roots]
    parts = [factor @ beta for factor, beta in zip(roots, betas, strict=True)]
    f = sum(parts) + np.ones((n, 1)) @ cp.Variable((1, Y.shape[1]))
    losses = {
        "squared": cp.square(Y - f) / 2,
        "logistic": cp.logistic(-cp.multiply(Y, f)),
        "hinge": cp.pos(1 - cp.multiply(Y, f)),
    }
    total = cp.sum(loss(Y, f) if callable(loss) else losses[loss]) / n
    for factor, beta, part, weight in zip(roots, betas, parts, weights or [1] * len(roots), strict=True):
        if epsilon == 0:
            total += len(roots) * cp.sum_squares(beta) / (2 * n)
        elif penalty == "lasso":
            total += epsilon * weight * cp.norm(beta, "fro")
        elif penalty == "elastic":
            total += epsilon * (l1_ratio * cp.norm(beta, "fro") + (1 - l1_ratio) / 2 * cp.sum_squares(beta))
        else:
            e = epsilon * adaptive_epsilon((factor**2).sum(axis=0) / n, n, np.sqrt(np.log(max(len(roots), 2)) / n))
            total += e * cp.norm(part, "fro") / np.sqrt(n) + e**2 * cp.norm(beta, "fro")
    return cp.Problem(cp.Minimize(total)).solve("CLARABEL")


def margin_objective(roots, Y, C):
    """Margin MKL as Lanckriet's quadratically constrained programme."""
    alpha, worst = cp.Variable(Y.shape), cp.Variable()
    signed = cp.multiply(Y, alpha)
    constraints = [alpha >= 0, alpha <= C, cp.sum(signed, axis=0) == 0]
    constraints += [cp.sum_squares(factor.T @ signed) <= worst for factor in roots]
    return cp.Problem(cp.Maximize(cp.sum(alpha) - worst / 2), constraints).solve("CLARABEL")


def knn_scores(D, labels, k, groups=None):
    groups, scores = np.arange(len(D)) if groups is None else groups, []
    for i in range(len(D)):
        sides = [np.sort(D[i, (groups != groups[i]) & side])[:k] for side in (labels == labels[i], labels != labels[i])]
        same, other = (side.mean() if len(side) else np.inf for side in sides)
        scores.append(1.0 if same == other else np.inf if other == 0 else same / other)
    return np.array(scores)


def p_value(scores, ranked):
    """The last row is the new one."""
    slack = 1e-9 * max(1, abs(scores[-1])) if np.isfinite(scores[-1]) else 0
    return (1 + (scores[:-1][ranked] >= scores[-1] - slack).sum()) / (1 + ranked.sum())


def _decay(points, power, stretch, teachers):
    return np.exp(-distances(points, power) / (stretch * median_distance(points[teachers], power)))


def link(ranks, Y, worth):
    """√(χ² − degrees of freedom) from the hat matrix of a light ridge regression."""
    B = np.cos(np.pi * np.outer(ranks, [1, 2, 3]))
    B, Y = (np.sqrt(worth)[:, None] * (own - np.average(own, axis=0, weights=worth)) for own in (B, Y))
    hat = B @ np.linalg.solve(B.T @ B + 0.005 * worth.sum() * np.eye(3), B.T)
    return np.sqrt(max(np.mean([worth.sum() * y @ hat @ y / (y @ y) for y in Y.T]) - np.trace(hat), 0))


def default_blend_machines(X, teachers, Y, worth):
    """Pairs of a kernel matrix and a ridge."""
    Z = standardised(X, X[teachers])
    R = np.array([[rankdata([*column[teachers], value])[-1] - 1 for value in column] for column in Z.T]).T
    R /= len(Z[teachers])
    both, decay = (0.2, 10), partial(_decay, teachers=teachers)
    members = [(Z @ Z.T, both), (decay(Z, 2, 1), both), (decay(Z, 2, 1 / 4), [0.2]), (decay(Z, 1, 1), [0.2])]
    members += [(decay(R, 2, 1 / 4), [0.2]), (decay(R, 1, 1), both), (decay(R, 1, 1 / 3), [0.2])]
    members += [(-distances(R, 1), [1, 10])]
    scales = np.array([2 ** np.floor(np.log2(z / 2.5)) if (z := link(r, Y, worth)) >= 2.5 else 0 for r in R.T])
    if scales.any():
        Z, R = (Z * scales)[:, scales > 0], (R * scales)[:, scales > 0]
        members += [(Z @ Z.T, [10]), (decay(Z, 2, 1), [0.5]), (decay(R, 1, 1), [1])]
    return [(prepared(K, teachers), ridge) for K, ridges in members for ridge in ridges]


def blend_margins(machines, labels, n_classes, groups=None, worth=None, balanced=False):
    """Each class's lead over the best other (rows, classes). Every machine is refitted without each row, or group."""
    n, groups = len(labels), np.arange(len(labels)) if groups is None else groups
    Y = np.where(labels[:, None] == (np.arange(n_classes) if n_classes > 2 else [1]), 1.0, -1.0)
    columns, worth = [], np.ones(n) if worth is None else worth
    for K, ridge in machines(Y, worth):
        left_out = np.empty_like(Y)
        for group in np.unique(groups):
            rest = groups != group
            alpha = np.linalg.solve(K[rest][:, rest] + 1 + ridge * np.eye(rest.sum()), Y[rest])
            left_out[~rest] = (K[~rest][:, rest] + 1) @ alpha
        columns.append(left_out.ravel())
    F, M = np.array(columns).T, len(columns)
    inputs, wanted = F.reshape(*Y.shape, M), Y
    if balanced:
        even = worth / np.array([5 + worth[labels == label].sum() for label in labels])
        worth = even * worth.sum() / even.sum()
        inputs, wanted = (values - np.average(values, axis=0, weights=worth) for values in (inputs, wanted))
    roots = np.repeat(np.sqrt(worth), Y.shape[1])
    system = np.vstack([inputs.reshape(-1, M) * roots[:, None], np.sqrt(3) * np.eye(M)])
    w = nnls(system, np.append(wanted.ravel() * roots, np.full(M, np.sqrt(3) / M)))[0]
    f = (F @ w).reshape(Y.shape)
    if n_classes == 2:
        return np.hstack([-f, f])
    return np.array([[f[i, k] - np.delete(f[i], k).max() for k in range(n_classes)] for i in range(n)])
