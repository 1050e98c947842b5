"""Sparse MKL with any smooth loss: a sequence of reweighted squared problems on a working set."""

from dataclasses import dataclass

import numpy as np

from mkl_core.arrays import Array
from mkl_core.solvers.sparse.certificate import Problem, Solution
from mkl_core.solvers.sparse.losses import Loss
from mkl_core.solvers.sparse.newton import MAX_STEPS, Weighting, minimise, working_set
from mkl_core.solvers.sparse.penalties import Penalty
from mkl_core.solvers.sparse.ridge import RidgeSystem

_FARTHEST_RESPONSE = 1e4


@dataclass(frozen=True)
class Reweighted:
    """The quadratic model of the loss around a fit, with the intercept centred away."""

    systems: list[RidgeSystem]
    feature_means: Array
    target_means: Array

    @classmethod
    def around(cls, loss: Loss, basis: Array, targets: Array, fitted: Array) -> "Reweighted":
        """ℓ(y, f′) ≈ ½w(z − f′)² + a constant, with weights w = ℓ″ and working responses z = f − ℓ′/w."""
        derivative = loss.derivative(targets, fitted)
        # Where a loss is straight, ℓ″ = 0 would send z out of reach of the arithmetic.
        weights = np.maximum(loss.curvature(targets, fitted), np.maximum(np.abs(derivative) / _FARTHEST_RESPONSE, 1e-9))
        responses = fitted - derivative / weights
        averaging = weights / weights.sum(axis=1, keepdims=True)
        feature_means, target_means = averaging @ basis.T, (averaging * responses).sum(axis=1)
        systems = []
        for output, root in enumerate(np.sqrt(weights)):
            centred = basis - feature_means[output, :, None]
            centred *= root
            systems.append(RidgeSystem(centred, ((responses[output] - target_means[output]) * root)[None], len(root)))
        return cls(systems, feature_means, target_means)

    def intercepts(self, slopes: Array) -> Array:
        return self.target_means - (slopes * self.feature_means).sum(axis=1)


def minimise_reweighted(
    problem: Problem, penalty: Penalty, start: Solution, weighting: Weighting, tolerance: float
) -> tuple[Solution, Weighting]:
    """Proximal Newton from ``start``, until the duality gap is at most ``tolerance``."""
    coefs, intercepts = start.coefs, start.intercepts
    sizes, mix = weighting.sizes.copy(), weighting.mix.copy()
    fitted = problem.fitted(coefs, intercepts)
    objective = problem.objective(penalty, coefs, fitted)
    finest = 0.1 * tolerance
    for step in range(MAX_STEPS + 1):
        bound, norms = problem.lower_bound(penalty, problem.loss.dual_point(problem.targets, fitted))
        gap = objective - bound
        if gap <= tolerance or step == MAX_STEPS:
            break
        working = working_set(sizes + problem.design.layout.norms(coefs), norms)
        part, entries = problem.design.subset(working)
        model = Reweighted.around(problem.loss, part.basis, problem.targets, fitted)
        goal, accuracy = np.zeros_like(coefs), max(finest, min(1e-2 * gap, gap**2))
        if working.any():
            warm = Weighting(sizes[working], mix[working])
            inner = minimise(model.systems, penalty.on(part.layout, working), warm, accuracy)
            goal[:, entries], sizes[working], mix[working] = inner.coefs, inner.weighting.sizes, inner.weighting.mix
        slopes = part.layout.slopes(goal[:, entries])
        goal_intercepts = model.intercepts(slopes)
        goal_fitted = slopes @ part.basis + goal_intercepts[:, None]
        for _ in range(40):
            value = problem.objective(penalty, goal, goal_fitted)
            if value <= objective + accuracy:
                break
            goal, goal_intercepts = (goal + coefs) / 2, (goal_intercepts + intercepts) / 2
            goal_fitted = (goal_fitted + fitted) / 2
        if (
            value >= objective
        ):  # the model's gap was met and the loss's was not, so the model must be solved more finely
            finest = max(finest / 10, 1e-4 * tolerance)
        coefs, intercepts, fitted, objective = goal, goal_intercepts, goal_fitted, value
    return Solution(coefs, intercepts, objective, max(gap, 0.0)), Weighting(sizes, mix)
