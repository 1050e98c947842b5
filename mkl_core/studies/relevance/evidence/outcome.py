"""An additive model of the outcome, multinomial for classes, on the terms that the data call for."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from mkl_core.arrays import Array

PRIOR_SPREAD = 1.5
"""Of a trend's coefficient, in log-odds or in standard deviations of a quantity."""

Term = tuple[int, ...]
"""One group of columns, or a pair of groups."""


@dataclass(frozen=True)
class Outcome:
    """``targets`` is (rows, outputs): a standardised quantity, the second of two classes, or each of several."""

    targets: Array
    classifying: bool
    clusters: Array | None

    @property
    def information(self) -> float:
        """About how many rows' worth there is to learn from. Only the rarer outcomes count."""
        count = len(self.targets)
        if not self.classifying:
            return count
        commonest = max(self.targets.sum(axis=0).max(), count - self.targets.sum())
        return min(count, 2 * (count - commonest))

    def means(self, predictor: Array) -> Array:
        if not self.classifying:
            return predictor
        return softmax(self.logits(predictor), axis=1)[:, -predictor.shape[1] :]

    def logits(self, predictor: Array) -> Array:
        return np.pad(predictor, ((0, 0), (1, 0))) if predictor.shape[1] == 1 else predictor


@dataclass(frozen=True)
class Residuals:
    """Residuals (rows, outputs), their ``sizes`` once the fit's pull on each is undone, and the model's variances."""

    values: Array
    sizes: Array
    variances: Array

    @property
    def row_weights(self) -> Array:
        """How much each row can tell, with mean 1."""
        weights = self.variances.mean(axis=1) + 1e-3 * self.variances.mean()
        return weights / weights.mean()


@dataclass(frozen=True)
class AdditiveFit:
    """Minimises the negative log-likelihood + ½‖β‖². ``features`` are scaled by their prior spreads."""

    outcome: Outcome
    features: dict[Term, Array]
    coefs: dict[Term, Array]

    @classmethod
    def constant(cls, outcome: Outcome) -> "AdditiveFit":
        return cls(outcome, {}, {}).with_terms({(): np.full((len(outcome.targets), 1), 10.0)})

    def with_terms(self, added: dict[Term, Array]) -> "AdditiveFit":
        return replace(self, features=self.features | added)._refitted()

    def without(self, group: int) -> "AdditiveFit":
        return self.keeping([term for term in self.features if group not in term])

    def keeping(self, terms: list[Term]) -> "AdditiveFit":
        kept = {term: values for term, values in self.features.items() if term in terms or not term}
        return self if len(kept) == len(self.features) else replace(self, features=kept)._refitted()

    def part(self, term: Term) -> Array:
        return self.features[term] @ self.coefs[term]

    @cached_property
    def design(self) -> Array:
        return np.hstack(list(self.features.values()))

    @cached_property
    def predictor(self) -> Array:
        return self.design @ np.vstack([self.coefs[term] for term in self.features])

    @cached_property
    def residuals(self) -> Residuals:
        """Leaving row i out moves its predictor by −r_i·q_i/(1 − w_i·q_i), with q_i = x_iᵀ(XᵀWX + I)⁻¹x_i."""
        outcome, design, means = self.outcome, self.design, self.outcome.means(self.predictor)
        weights, left_out = means * (1 - means) if outcome.classifying else np.ones_like(means), self.predictor.copy()
        for output, weight in enumerate(weights.T):
            root = np.linalg.cholesky((design.T * weight) @ design + np.eye(design.shape[1]))
            reach = (solve_triangular(root, design.T, lower=True, check_finite=False) ** 2).sum(axis=0)
            left_out[:, output] -= (outcome.targets - means)[:, output] * reach / (1 - weight * reach)
        values, unseen = outcome.targets - means, outcome.means(left_out)
        sizes = np.sign(values) * np.sqrt(np.abs(values * (outcome.targets - unseen)))
        return Residuals(values, sizes, weights if outcome.classifying else np.full_like(values, (sizes**2).mean()))

    def _refitted(self) -> "AdditiveFit":
        outcome, design, targets = self.outcome, self.design, self.outcome.targets
        if outcome.classifying:
            empty = {term: np.zeros((values.shape[1], targets.shape[1])) for term, values in self.features.items()}
            coefs = _multinomial(outcome, design, np.vstack([self.coefs.get(term, empty[term]) for term in empty]))
        else:
            coefs = cho_solve(cho_factor(design.T @ design + np.eye(design.shape[1])), design.T @ targets)
        ends = np.cumsum([values.shape[1] for values in self.features.values()])
        return replace(self, coefs=dict(zip(self.features, np.split(coefs, ends[:-1]), strict=True)))


def _multinomial(outcome: Outcome, design: Array, start: Array) -> Array:
    """L-BFGS, in coordinates whitened by the curvature at the start."""
    targets, means = outcome.targets, outcome.means(design @ start)
    chosen = np.hstack([1 - targets, targets]) if targets.shape[1] == 1 else targets
    root = np.linalg.cholesky((design.T * (means * (1 - means)).mean(axis=1)) @ design + np.eye(len(start)))
    back = solve_triangular(root, np.eye(len(start)), lower=True).T

    def objective(flat: Array) -> tuple[float, Array]:
        coefs = start + back @ flat.reshape(start.shape)
        logs = log_softmax(outcome.logits(design @ coefs), axis=1)
        gradient = design.T @ (np.exp(logs[:, -targets.shape[1] :]) - targets) + coefs
        return float(np.vdot(coefs, coefs) / 2 - np.vdot(chosen, logs)), (back.T @ gradient).ravel()

    found = minimize(objective, np.zeros(start.size), jac=True, method="L-BFGS-B", options={"gtol": 2e-3})
    return start + back @ found.x.reshape(start.shape)
