"""The outcome as the evidence models it: Gaussian for a quantity, and multinomial for classes."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cho_factor, cho_solve, orth, solve_triangular
from scipy.optimize import minimize

from mkl_core.arrays import Array
from mkl_core.studies.relevance.evidence.bases import normal_scores


@dataclass(frozen=True)
class Response:
    """Gaussian. ``targets`` is (rows, 1), and standardised.

    ``covariates`` are in every model of it. They are orthonormal, and span the constant.
    """

    targets: Array
    clusters: Array | None
    covariates: Array | None = None

    def on(self, rows: Array) -> "Response":
        clusters = None if self.clusters is None else np.unique(self.clusters[rows], return_inverse=True)[1]
        covariates = None if self.covariates is None else orth(self.covariates[rows], 1e-8)
        return replace(self, targets=self.targets[rows], clusters=clusters, covariates=covariates)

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
        return len(self.targets)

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
        return float((residuals**2).mean())

    def deviance(self, predictor: Array) -> float:
        return float(((self.targets - predictor) ** 2).sum())

    def fit(self, design: Array, start: Array) -> Array:
        """The coefficients that minimise the negative log-likelihood + ½‖β‖²."""
        return cho_solve(cho_factor(design.T @ design + np.eye(design.shape[1])), design.T @ self.targets)


class Multinomial(Response):
    """``targets`` marks the second of two classes, or each of several."""

    @property
    def information(self) -> float:
        """Only the rarer outcomes count."""
        count = len(self.targets)
        commonest = max(self.targets.sum(axis=0).max(), count - self.targets.sum())
        return min(count, 2 * (count - commonest))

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
        return float(-2 * np.vdot(self._chosen, _log_risks(predictor)))

    @property
    def _chosen(self) -> Array:
        return np.hstack([1 - self.targets, self.targets]) if self.targets.shape[1] == 1 else self.targets

    def fit(self, design: Array, start: Array) -> Array:
        """L-BFGS, in coordinates whitened by the curvature at the start."""
        targets, chosen, means = self.targets, self._chosen, self.means(design @ start)
        root = np.linalg.cholesky((design.T * self.weights(means).mean(axis=1)) @ design + np.eye(len(start)))
        back = solve_triangular(root, np.eye(len(start)), lower=True).T

        def objective(flat: Array) -> tuple[float, Array]:
            coefs = start + back @ flat.reshape(start.shape)
            logs = _log_risks(design @ coefs)
            gradient = design.T @ (np.exp(logs[:, -targets.shape[1] :]) - targets) + coefs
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
