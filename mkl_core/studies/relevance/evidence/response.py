"""The outcome as the evidence models it: Gaussian for a quantity, and multinomial for classes."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cho_factor, cho_solve, orth, solve_triangular
from scipy.optimize import minimize

from mkl_core.arrays import Array
from mkl_core.lazy import cached_property
from mkl_core.stats.weights import effective_size, of_rows
from mkl_core.studies.relevance.evidence.bases import normal_scores


def weights_for_tests(weights: Array | None, strata: Array | None) -> Array | None:
    """With a mean of 1 in each class, and then scaled to add up to their effective size. None if that makes them equal.

    How common a class is has no bearing on which columns go with it, so that part of a weight would only cost power.
    """
    if weights is None:
        return None
    codes = np.zeros(len(weights), dtype=int) if strata is None else np.unique(strata, return_inverse=True)[1]
    weights = weights / (np.bincount(codes, weights) / np.bincount(codes))[codes]
    return None if np.allclose(weights, 1) else weights * effective_size(weights) / len(weights)


@dataclass(frozen=True)
class Response:
    """Gaussian. ``targets`` is (rows, 1), and standardised.

    ``covariates`` are in every model of it. They are orthonormal, and span the constant. ``sampling`` holds the rows'
    weights, from `weights_for_tests`.
    """

    targets: Array
    clusters: Array | None
    covariates: Array | None = None
    sampling: Array | None = None

    def on(self, rows: Array) -> "Response":
        clusters = None if self.clusters is None else np.unique(self.clusters[rows], return_inverse=True)[1]
        covariates = None if self.covariates is None else orth(self.covariates[rows], 1e-8)
        sampling = of_rows(self.sampling, rows)
        return replace(self, targets=self.targets[rows], clusters=clusters, covariates=covariates, sampling=sampling)

    @cached_property
    def counts(self) -> Array:
        """What each row counts for in the likelihood, as a column."""
        return np.ones((len(self.targets), 1)) if self.sampling is None else self.sampling[:, None]

    @cached_property
    def roots(self) -> Array:
        """A column. Once rows are multiplied by it, their plain mean products are the population's."""
        return np.sqrt(self.counts / self.counts.mean())

    @cached_property
    def scaled_given(self) -> Array:
        """`given`, for rows that are multiplied by `roots`."""
        return self.given if self.sampling is None else orth(self.roots * self.given, 1e-8)

    @property
    def effective_rows(self) -> float:
        return len(self.targets) if self.sampling is None else effective_size(self.sampling)

    @property
    def given(self) -> Array:
        """The covariates, or else the constant alone."""
        count = len(self.targets)
        return np.full((count, 1), count**-0.5) if self.covariates is None else self.covariates

    @property
    def n_covariates(self) -> int:
        return self.given.shape[1]

    @property
    def units(self) -> Array:
        return np.arange(len(self.targets)) if self.clusters is None else self.clusters

    @property
    def strata(self) -> Array:
        """A code for each row's class."""
        return np.zeros(len(self.targets), dtype=int)

    @property
    def information(self) -> float:
        """About how many rows' worth there is to learn from."""
        return self.effective_rows

    @property
    def scores(self) -> Array:
        """What a test of independence reads. It is by ranks, so that no wild value decides."""
        return normal_scores(self.targets[:, 0])[:, None]

    def means(self, predictor: Array) -> Array:
        return predictor

    def weights(self, means: Array) -> Array:
        """The variance function."""
        return np.ones_like(means)

    def dispersion(self, residuals: Array) -> float:
        return float((self.counts * residuals**2).mean() / self.counts.mean())

    def deviance(self, predictor: Array) -> float:
        return float((self.counts * (self.targets - predictor) ** 2).sum())

    def fit(self, design: Array, start: Array) -> Array:
        """The coefficients that minimise the negative log-likelihood + ½‖β‖²."""
        weighted = design if self.sampling is None else self.counts * design
        return cho_solve(cho_factor(weighted.T @ design + np.eye(design.shape[1])), weighted.T @ self.targets)


class Multinomial(Response):
    """``targets`` marks the second of two classes, or each of several."""

    @property
    def information(self) -> float:
        """Only the rarer outcomes count."""
        count = len(self.targets)
        commonest = max(self.targets.sum(axis=0).max(), count - self.targets.sum())
        return min(count, 2 * (count - commonest)) * (self.effective_rows / count)

    @property
    def scores(self) -> Array:
        return self.targets

    @property
    def strata(self) -> Array:
        return self._chosen.argmax(axis=1)

    def means(self, predictor: Array) -> Array:
        return np.exp(_log_risks(predictor)[:, -predictor.shape[1] :])

    def weights(self, means: Array) -> Array:
        return means * (1 - means)

    def dispersion(self, residuals: Array) -> float:
        return 1.0

    def deviance(self, predictor: Array) -> float:
        return float(-2 * np.vdot(self.counts * self._chosen, _log_risks(predictor)))

    @property
    def _chosen(self) -> Array:
        return np.hstack([1 - self.targets, self.targets]) if self.targets.shape[1] == 1 else self.targets

    def fit(self, design: Array, start: Array) -> Array:
        """L-BFGS, in coordinates whitened by the curvature at the start."""
        targets, chosen, means = self.targets, self.counts * self._chosen, self.means(design @ start)
        root = np.linalg.cholesky(
            (design.T * (self.counts * self.weights(means)).mean(axis=1)) @ design + np.eye(len(start))
        )
        back = solve_triangular(root, np.eye(len(start)), lower=True).T

        def objective(flat: Array) -> tuple[float, Array]:
            coefs = start + back @ flat.reshape(start.shape)
            logs = _log_risks(design @ coefs)
            gradient = design.T @ (self.counts * (np.exp(logs[:, -targets.shape[1] :]) - targets)) + coefs
            return float(np.vdot(coefs, coefs) / 2 - np.vdot(chosen, logs)), (back.T @ gradient).ravel()

        found = minimize(objective, np.zeros(start.size), jac=True, method="L-BFGS-B", options={"gtol": 2e-3})
        return start + back @ found.x.reshape(start.shape)


def _log_risks(predictor: Array) -> Array:
    """A column for each class. SciPy's log_softmax spends longer on its checks than on a small table."""
    if predictor.shape[1] == 1:
        first = -np.logaddexp(0, predictor)
        return np.hstack([first, first + predictor])
    shifted = predictor - predictor.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
