"""An additive model of the outcome, multinomial for classes, on the terms that the data call for."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import solve_triangular

from mkl_core.arrays import Array
from mkl_core.lazy import cached_property
from mkl_core.studies.relevance.evidence.response import Response

PRIOR_SPREAD = 1.5
"""Of a trend's coefficient, in log-odds or in standard deviations of a quantity."""

Term = tuple[int, ...]
"""One group of columns, or a pair of groups."""


@dataclass(frozen=True)
class Residuals:
    """Residuals (rows, outputs), their ``sizes`` once the fit's pull on each is undone, and the model's variances.

    With weighted rows, all three are those of the residuals times their ``counts``, so sums of squares are sandwiches.
    """

    values: Array
    sizes: Array
    variances: Array
    counts: Array | float = 1.0

    @property
    def curvatures(self) -> Array:
        """A weight comes once into the likelihood, and twice into a variance."""
        return self.variances / self.counts

    @property
    def row_weights(self) -> Array:
        """How much each row can tell, with mean 1."""
        weights = self.curvatures.mean(axis=1) + 1e-3 * self.curvatures.mean()
        return weights / weights.mean()


@dataclass(frozen=True)
class AdditiveFit:
    """Minimises the negative log-likelihood + ½‖β‖². ``features`` are scaled by their prior spreads."""

    outcome: Response
    features: dict[Term, Array]
    coefs: dict[Term, Array]

    @classmethod
    def constant(cls, outcome: Response) -> "AdditiveFit":
        """With the outcome's covariates, under a prior so wide that it only keeps a separated class's fit finite."""
        return cls(outcome, {}, {}).with_terms({(): 10.0 * np.sqrt(len(outcome.targets)) * outcome.given})

    def with_terms(self, added: dict[Term, Array]) -> "AdditiveFit":
        return replace(self, features=self.features | added)._refitted()

    def without(self, groups: Collection[int]) -> "AdditiveFit":
        return self.keeping([term for term in self.features if not any(group in groups for group in term)])

    def keeping(self, terms: list[Term]) -> "AdditiveFit":
        kept = {term: values for term, values in self.features.items() if term in terms or not term}
        return self if len(kept) == len(self.features) else replace(self, features=kept)._refitted()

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
        counts = outcome.counts
        weights, left_out = counts * outcome.weights(means), self.predictor.copy()
        for output, weight in enumerate(weights.T):
            root = np.linalg.cholesky((design.T * weight) @ design + np.eye(design.shape[1]))
            reach = (solve_triangular(root, design.T, lower=True, check_finite=False) ** 2).sum(axis=0)
            left_out[:, output] -= (counts * (outcome.targets - means))[:, output] * reach / (1 - weight * reach)
        values, unseen = outcome.targets - means, outcome.means(left_out)
        sizes = np.sign(values) * np.sqrt(np.abs(values * (outcome.targets - unseen)))
        return Residuals(counts * values, counts * sizes, counts * weights * outcome.dispersion(sizes), counts)

    @property
    def error(self) -> float:
        """The mean squared error that is left, without the flattery of having been fitted to these rows."""
        return float((self.residuals.sizes**2 / self.outcome.counts).sum(axis=1).mean())

    @property
    def penalised_deviance(self) -> float:
        return self.outcome.deviance(self.predictor) + sum(np.vdot(coefs, coefs) for coefs in self.coefs.values())

    @property
    def marginal_deviance(self) -> float:
        """−2 log marginal likelihood, by Laplace's approximation. It charges for flexibility that goes unused."""
        design, weights = self.design, self.outcome.counts * self.outcome.weights(self.outcome.means(self.predictor))
        curvature = (design.T * weights.mean(axis=1)) @ design + np.eye(design.shape[1])
        return self.penalised_deviance + weights.shape[1] * np.linalg.slogdet(curvature)[1]

    def _refitted(self) -> "AdditiveFit":
        outputs = self.outcome.targets.shape[1]
        start = [np.zeros((values.shape[1], outputs)) for values in self.features.values()]
        for term, begun in zip(self.features, start, strict=True):
            if term in self.coefs:  # a term may have gained a step since
                begun[: len(self.coefs[term])] = self.coefs[term]
        coefs = self.outcome.fit(self.design, np.vstack(start))
        ends = np.cumsum([values.shape[1] for values in self.features.values()])
        return replace(self, coefs=dict(zip(self.features, np.split(coefs, ends[:-1]), strict=True)))
