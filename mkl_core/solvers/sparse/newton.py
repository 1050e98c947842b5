"""Sparse MKL with squared loss, by Newton's method on the kernels' sizes.

It minimises J(t) = ½ yᵀα + ½ Σ t_j over t ≥ 0, where α = (Σ t_j K_j(g) + nI)⁻¹y and K_j(g) = Φ_j diag(g) Φ_jᵀ for the
penalty's profile g. At the solution t_j is kernel j's penalty, and β_j = t_j g ∘ Φ_jᵀα.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack
from scipy.optimize import nnls

from mkl_core.arrays import Array
from mkl_core.progress import checkpoint
from mkl_core.solvers.sparse.penalties import DoublePenalty, Penalty
from mkl_core.solvers.sparse.ridge import RidgeFit, RidgeSystem

MAX_STEPS = 200
_NEWCOMERS = 10
_FEW_FEATURES = 256


@dataclass(frozen=True)
class Weighting:
    """Each kernel's size t_j and, for the double penalty, its mix s_j."""

    sizes: Array
    mix: Array

    @classmethod
    def empty(cls, n_kernels: int) -> "Weighting":
        return cls(np.zeros(n_kernels), np.full(n_kernels, 0.5))


@dataclass(frozen=True)
class NewtonResult:
    weighting: Weighting
    coefs: Array
    objective: float
    gap: float


@dataclass(frozen=True)
class _Iterate:
    weighting: Weighting
    variances: Array
    fits: list[RidgeFit]
    alignment: float
    value: float


def minimise(systems: list[RidgeSystem], penalty: Penalty, start: Weighting, tolerance: float) -> NewtonResult:
    """Iterate until the duality gap is at most ``tolerance``. Outputs with their own row weights get a system each."""
    layout = penalty.layout
    point = _evaluate(systems, penalty, start)
    mix, steps = start.mix, 0
    while True:
        by_system = [fit.alpha @ system.basis.T for fit, system in zip(point.fits, systems, strict=True)]
        correlation = (by_system[0] if len(systems) == 1 else np.vstack(by_system))[:, layout.feature] * layout.scale
        pull = (correlation * correlation).sum(axis=0)
        norms, mix = penalty.dual_norms(pull, mix, exact=False)
        loss = systems[0].n_rows / 2 * sum(float(np.vdot(fit.alpha, fit.alpha)) for fit in point.fits)
        objective = loss + float(penalty.values(point.variances**2 * pull).sum())
        shrink = 1 / max(1.0, float(norms.max()))
        gap = objective - shrink * point.alignment + shrink**2 * loss
        if gap <= tolerance or steps == MAX_STEPS:
            break
        checkpoint()
        better = _step(systems, penalty, point, correlation, pull, norms, mix)
        if better is None:
            break
        point, steps = better, steps + 1
    settled = Weighting(point.weighting.sizes, np.where(point.weighting.sizes > 0, point.weighting.mix, mix))
    return NewtonResult(settled, point.variances * correlation, objective, max(gap, 0.0))


def working_set(sizes: Array, norms: Array) -> Array:
    """A mask of the active kernels and the worst violators of the optimality conditions."""
    working = sizes > 0
    violators = np.flatnonzero((norms > 1) & ~working)
    room = _NEWCOMERS + np.count_nonzero(working) // 4
    if len(violators) > room:
        violators = violators[np.argpartition(norms[violators], -room)[-room:]]
    working[violators] = True
    return working


def _evaluate(systems: list[RidgeSystem], penalty: Penalty, weighting: Weighting) -> _Iterate:
    layout = penalty.layout
    variances = weighting.sizes[layout.owner] * penalty.profile(weighting.mix)
    by_feature = layout.by_feature(variances * layout.scale2)
    fits = [system.fit(by_feature) for system in systems]
    alignment = sum(float(np.vdot(system.targets, fit.alpha)) for system, fit in zip(systems, fits, strict=True))
    return _Iterate(weighting, variances, fits, alignment, (alignment + float(weighting.sizes.sum())) / 2)


def _step(
    systems: list[RidgeSystem],
    penalty: Penalty,
    point: _Iterate,
    correlation: Array,
    pull: Array,
    norms: Array,
    best_mix: Array,
) -> _Iterate | None:
    """One damped Newton step, or None if rounding hides any further descent."""
    layout, sizes = penalty.layout, point.weighting.sizes
    working = working_set(sizes, norms)
    if not working.any():
        return None
    mix = np.where(sizes > 0, point.weighting.mix, best_mix)
    profile = penalty.profile(mix)
    gradient = 0.5 - 0.5 * layout.by_kernel(profile * pull)[working]
    current, mix_change = sizes[working], np.zeros(len(sizes))
    moves = [(working, profile * correlation)]

    if isinstance(penalty, DoublePenalty) and (active := sizes > 0).any():
        # The active mixes are free variables, δ_j = t_j·Δs_j. Eliminate them, and the step in t is as for the lasso.
        first, second = penalty.profile_derivatives(mix)
        hessian = _hessian(systems, penalty, point.fits, [*moves, (active, first * correlation)])
        count, mix_gradient = len(current), -0.5 * layout.by_kernel(first * pull)[active]
        bending = -0.5 * layout.by_kernel(second * pull)[active] / sizes[active]
        coupling = hessian[count:, :count]
        eliminated = np.linalg.solve(
            hessian[count:, count:] + np.diag(bending + 1e-300), np.column_stack([coupling, mix_gradient])
        )
        reduced = hessian[:count, :count] - coupling.T @ eliminated[:, :-1]
        change = _bounded_step(reduced, gradient - coupling.T @ eliminated[:, -1], current)
        delta = -eliminated[:, -1] - eliminated[:, :-1] @ change
        mix_change[active] = delta / sizes[active]
        slope = float(gradient @ change + mix_gradient @ delta)
    else:
        change = _bounded_step(_hessian(systems, penalty, point.fits, moves), gradient, current)
        slope = float(gradient @ change)

    length = 1.0
    while length > 1e-9:
        trial_sizes = sizes.copy()
        trial_sizes[working] = np.maximum(current + length * change, 0)
        trial_mix = np.minimum(np.maximum(mix + length * mix_change, mix / 4), 1 - (1 - mix) / 4)
        trial = _evaluate(systems, penalty, Weighting(trial_sizes, trial_mix))
        if trial.value <= point.value * (1 + 1e-13) + 1e-4 * length * slope:
            return trial
        length /= 2
    return None


def _hessian(
    systems: list[RidgeSystem], penalty: Penalty, fits: list[RidgeFit], moves: list[tuple[Array, Array]]
) -> Array:
    """(K_iα)ᵀ(K + nI)⁻¹(K_jα) over the moves, each a mask of kernels and their coefficients (outputs, entries)."""
    layout = penalty.layout
    count, n_outputs = sum(np.count_nonzero(kernels) for kernels, _ in moves), len(moves[0][1])
    own_outputs = [slice(None)] if len(systems) == 1 else [slice(output, output + 1) for output in range(n_outputs)]
    if layout.n_features <= _FEW_FEATURES:
        slopes, offset = np.zeros((count, n_outputs, layout.n_features)), -1
        for kernels, coefs in moves:
            entries, positions = np.flatnonzero(kernels[layout.owner]), kernels.cumsum() + offset
            slopes[positions[layout.owner[entries]], :, layout.feature[entries]] = (coefs * layout.scale).T[entries]
            offset = positions[-1]
        directions = [
            (slopes[:, outputs].reshape(-1, layout.n_features) @ system.basis).reshape(count, -1, system.basis.shape[1])
            for system, outputs in zip(systems, own_outputs, strict=True)
        ]
    else:
        parts = [(layout.entries(j), coefs) for kernels, coefs in moves for j in np.flatnonzero(kernels).tolist()]
        directions = [
            np.array([(c[outputs, e] * layout.scale[e]) @ _rows(system.basis, layout.feature[e]) for e, c in parts])
            for system, outputs in zip(systems, own_outputs, strict=True)
        ]
    curvatures = [fit.curvature(own) for fit, own in zip(fits, directions, strict=True)]
    return sum(curvatures[1:], curvatures[0])


def _rows(basis: Array, features: Array) -> Array:
    """``basis[features]``, without a copy when they are adjacent."""
    return basis[features[0] : features[-1] + 1] if (np.diff(features) == 1).all() else basis[features]


def _bounded_step(hessian: Array, gradient: Array, current: Array) -> Array:
    """The step that minimises the quadratic model and keeps every size at or above 0, as non-negative least squares."""
    scale = np.sqrt(np.maximum(hessian.diagonal(), 1e-14 * hessian.diagonal().max() + 1e-300))
    unit = hessian / scale / scale[:, None]
    # Linear pairs make the Hessian singular, so the diagonal is damped: by more if rounding has made it indefinite.
    for damping in (1e-10, 1e-7, 1e-4, 1e-1, 1e2):
        upper, failed = lapack.dpotrf(unit + damping * np.eye(len(unit)))
        if not failed:
            break
    target = upper @ (current * scale) - blas.dtrsv(upper, gradient / scale, trans=1)
    return nnls(upper, target, maxiter=50 * len(unit))[0] / scale - current
