"""Sparse MKL with squared loss, by Newton's method on the kernels' sizes.

It minimises J(t) = ½ yᵀα + ½ Σ t_j over t ≥ 0, where α = (K + nI)⁻¹y and K = Σ Φ_j diag(v_j) Φ_jᵀ for the penalty's
prior variances v_j(t_j). With the correlations c_j = Φ_jᵀα, the coefficients are β_j = v_j ∘ c_j, and

    ∂J/∂t_j = ½ − ½ Σ v′_j c_j²
    ∂²J/∂t_i∂t_j = u_iᵀ(K + nI)⁻¹u_j − [i = j] ½ Σ v″_j c_j²,  with directions u_j = Φ_j(v′_j ∘ c_j).
"""

from dataclasses import dataclass

import numpy as np

from mkl_core.arrays import Array
from mkl_core.kernels.design import Layout
from mkl_core.progress import checkpoint
from mkl_core.solvers.sparse.bounded_step import bounded_step, low_rank_step
from mkl_core.solvers.sparse.penalties import Penalty
from mkl_core.solvers.sparse.ridge import RidgeFit, RidgeSystem

MAX_STEPS = 200
_NEWCOMERS = 10
_FEW_FEATURES = 256


@dataclass(frozen=True)
class Weighting:
    """Each kernel's size t_j and, for a penalty with many profiles, its mix s_j."""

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
    """Iterate until the duality gap is at most ``tolerance``. Outputs whose row weights differ get a system each."""
    layout = penalty.layout
    point = _evaluate(systems, penalty, start)
    mix, steps = start.mix, 0
    while True:
        by_system = [fit.alpha @ system.basis.T for fit, system in zip(point.fits, systems, strict=True)]
        correlation = (by_system[0] if len(systems) == 1 else np.vstack(by_system))[:, layout.feature] * layout.scale
        squared_correlations = (correlation * correlation).sum(axis=0)
        norms, mix = penalty.dual_norms(squared_correlations, mix, exact=False)
        loss = systems[0].n_rows / 2 * sum(float(np.vdot(fit.alpha, fit.alpha)) for fit in point.fits)
        objective = loss + float(penalty.values(point.variances**2 * squared_correlations).sum())
        # The residuals are nα, so L_n = ½n‖α‖², and the dual is yᵀα − ½n‖α‖² − Σ Ω_j*(c_j). It is tried at α itself,
        # and at α shrunk into the dual ball, where the sum is 0.
        shrink = 1 / max(1.0, float(norms.max()))
        gap = objective - max(
            shrink * point.alignment - shrink**2 * loss, point.alignment - loss - penalty.conjugate(norms)
        )
        if gap <= tolerance or steps == MAX_STEPS:
            break
        checkpoint()
        better = _step(systems, penalty, point, correlation, squared_correlations, norms, mix)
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
    variances = penalty.variances(weighting.sizes, weighting.mix)
    by_feature = layout.by_feature(variances * layout.scale2)
    fits = [system.fit(by_feature) for system in systems]
    alignment = sum(float(np.vdot(system.targets, fit.alpha)) for system, fit in zip(systems, fits, strict=True))
    return _Iterate(weighting, variances, fits, alignment, (alignment + float(weighting.sizes.sum())) / 2)


def _step(
    systems: list[RidgeSystem],
    penalty: Penalty,
    point: _Iterate,
    correlation: Array,
    squared_correlations: Array,
    norms: Array,
    best_mix: Array,
) -> _Iterate | None:
    """One damped Newton step, or None if rounding hides any further descent."""
    layout, sizes = penalty.layout, point.weighting.sizes
    working = working_set(sizes, norms)
    if not working.any():
        return None
    mix = np.where(sizes > 0, point.weighting.mix, best_mix)
    rate, concavity = penalty.size_derivatives(sizes, mix)
    gradient = 0.5 - 0.5 * layout.by_kernel(rate * squared_correlations)[working]
    current, mix_change = sizes[working], np.zeros(len(sizes))
    moves = [(working, rate * correlation)]

    if (active := sizes > 0).any() and (derivatives := penalty.mix_derivatives(mix)) is not None:
        # The active mixes are free variables, δ_j = t_j·Δs_j, with gradient m. For the Hessian [[A, Bᵀ], [B, C]] in
        # (t, δ), the best δ is −C⁻¹(m + B·Δt). That leaves a step in t with Hessian A − BᵀC⁻¹B and gradient g − BᵀC⁻¹m.
        first, second = derivatives
        hessian = _hessian(point.fits, _directions(systems, layout, [*moves, (active, first * correlation)]))
        count, mix_gradient = len(current), -0.5 * layout.by_kernel(first * squared_correlations)[active]
        bending = -0.5 * layout.by_kernel(second * squared_correlations)[active] / sizes[active]
        coupling = hessian[count:, :count]
        eliminated = np.linalg.solve(
            hessian[count:, count:] + np.diag(bending + 1e-300), np.column_stack([coupling, mix_gradient])
        )
        reduced = hessian[:count, :count] - coupling.T @ eliminated[:, :-1]
        change = bounded_step(reduced, gradient - coupling.T @ eliminated[:, -1], current)
        delta = -eliminated[:, -1] - eliminated[:, :-1] @ change
        mix_change[active] = delta / sizes[active]
        slope = float(gradient @ change + mix_gradient @ delta)
    else:
        directions = _directions(systems, layout, moves)
        if concavity is None:
            change = bounded_step(_hessian(point.fits, directions), gradient, current)
        else:
            diagonal = -0.5 * layout.by_kernel(concavity * squared_correlations)[working]
            change = _step_with_diagonal(point.fits, directions, diagonal, gradient, current)
        slope = float(gradient @ change)

    # Armijo's rule: halve the step until J falls by 1e-4 of what its slope promises.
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


def _step_with_diagonal(
    fits: list[RidgeFit], directions: list[Array], diagonal: Array, gradient: Array, current: Array
) -> Array:
    """A ridge keeps many kernels active, but the Hessian's first term has no more rank than a direction has cells."""
    if len(current) <= sum(part[0].size for part in directions):
        return bounded_step(_hessian(fits, directions) + np.diag(diagonal), gradient, current)
    root = np.hstack([fit.whitened(part) for fit, part in zip(fits, directions, strict=True)])
    return low_rank_step(root, diagonal, gradient, current)


def _hessian(fits: list[RidgeFit], directions: list[Array]) -> Array:
    """u_iᵀ(K + nI)⁻¹u_j, summed over the systems."""
    curvatures = [fit.curvature(part) for fit, part in zip(fits, directions, strict=True)]
    return sum(curvatures[1:], curvatures[0])


def _directions(systems: list[RidgeSystem], layout: Layout, moves: list[tuple[Array, Array]]) -> list[Array]:
    """Each system's u_j, as (moved kernels, outputs, rows). A move is a mask of kernels and their coefficients."""
    count, n_outputs = sum(np.count_nonzero(kernels) for kernels, _ in moves), len(moves[0][1])
    system_outputs = [slice(None)] if len(systems) == 1 else [slice(output, output + 1) for output in range(n_outputs)]
    if layout.n_features <= _FEW_FEATURES:
        slopes, offset = np.zeros((count, n_outputs, layout.n_features)), -1
        for kernels, coefs in moves:
            entries, positions = np.flatnonzero(kernels[layout.owner]), kernels.cumsum() + offset
            slopes[positions[layout.owner[entries]], :, layout.feature[entries]] = (coefs * layout.scale).T[entries]
            offset = positions[-1]
        return [
            (slopes[:, outputs].reshape(-1, layout.n_features) @ system.basis).reshape(count, -1, system.basis.shape[1])
            for system, outputs in zip(systems, system_outputs, strict=True)
        ]
    parts = [(layout.entries(j), coefs) for kernels, coefs in moves for j in np.flatnonzero(kernels).tolist()]
    return [
        np.array([(c[outputs, e] * layout.scale[e]) @ _rows(system.basis, layout.feature[e]) for e, c in parts])
        for system, outputs in zip(systems, system_outputs, strict=True)
    ]


def _rows(basis: Array, features: Array) -> Array:
    """``basis[features]``, without a copy when they are adjacent."""
    return basis[features[0] : features[-1] + 1] if (np.diff(features) == 1).all() else basis[features]
