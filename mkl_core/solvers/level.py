"""Margin MKL by the extended level method (Xu, Jin, King and Lyu, 2009).

It minimises J(p) = max_α Σα − ½ (α∘y)ᵀ(Σ p_j K_j)(α∘y) over the simplex, summed over one-against-rest outputs.
"""

import warnings
from dataclasses import dataclass

import clarabel
import numpy as np
from scipy import sparse
from scipy.optimize import linprog
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from mkl_core.arrays import Array
from mkl_core.progress import checkpoint

MAX_STEPS = 500
_LEVEL = 0.5
_LEAST_WEIGHT = 1e-4


@dataclass(frozen=True)
class KernelStack:
    """N kernels on n rows. Those listed in ``whole`` are held as matrices, the others as columns of ``features``."""

    n_kernels: int
    whole: Array
    grams: Array
    features: Array
    owner: Array

    def combined(self, weights: Array) -> Array:
        scales = weights[self.owner]
        used = self.features[:, scales > 0] * np.sqrt(scales[scales > 0])
        gram = used @ used.T
        if len(self.whole):
            gram += np.tensordot(weights[self.whole], self.grams, axes=1)
        return gram

    def quadratics(self, coefs: Array) -> Array:
        """Σ over outputs of cᵀK_jc, for c of shape (outputs, n)."""
        values = np.bincount(self.owner, ((coefs @ self.features) ** 2).sum(axis=0), self.n_kernels).astype(float)
        if len(self.whole):
            values[self.whole] = self.grams.reshape(len(self.whole), -1) @ (coefs.T @ coefs).reshape(-1)
        return values


@dataclass(frozen=True)
class Machine:
    """The SVM at one weighting. ``plane`` · p is at most J(p) everywhere, and ``primal`` is at least J(weights)."""

    weights: Array
    coefs: Array
    intercepts: Array
    plane: Array
    primal: float


@dataclass(frozen=True)
class LevelResult:
    """The final machine, its relative gap, and the lower and upper bounds after each step, of shape (steps, 2)."""

    machine: Machine
    gap: float
    bounds: Array


def level_method(
    stack: KernelStack, targets: Array, C: float, tol: float = 1e-3, counts: Array | None = None
) -> LevelResult:
    """Alternate SVM solves with projections onto the level set of the cutting planes, until the bounds meet.

    ``counts`` are the rows' weights, which multiply C.
    """
    usable = stack.quadratics(np.random.default_rng(0).normal(size=(1, targets.shape[1]))) > 0
    if not usable.any():
        machine = _fit_machine(stack, targets, C, counts, np.zeros(stack.n_kernels))
        return LevelResult(machine, 0.0, np.full((1, 2), machine.primal))
    weights = usable / usable.sum()
    best = machine = _fit_machine(stack, targets, C, counts, weights)
    planes, bounds, lower = [], [], -np.inf
    for step in range(MAX_STEPS):
        checkpoint()
        planes.append(machine.plane[usable])
        best = min(best, machine, key=lambda fitted: fitted.primal)
        model = np.array(planes) / best.primal
        floor, lowest = _lowest_point(model)
        lower = max(lower, floor * best.primal)
        bounds.append((lower, best.primal))
        if best.primal - lower <= tol * best.primal or step == MAX_STEPS - 1:
            final = _pruned(stack, targets, C, counts, best)
            gap = max(1 - lower / final.primal, 0.0)
            if gap <= tol:
                break
        level = _LEVEL + (1 - _LEVEL) * lower / best.primal
        projected = _project(weights[usable], model, level)
        weights = np.zeros(stack.n_kernels)
        weights[usable] = lowest if projected is None else projected
        machine = _fit_machine(stack, targets, C, counts, weights)
    else:
        warnings.warn(
            f"Margin MKL stopped with a relative gap of {gap:.2e}, above the tolerance of {tol:.0e}. "
            "Lower C, or use fewer kernels.",
            ConvergenceWarning,
            stacklevel=2,
        )
    return LevelResult(final, gap, np.array(bounds))


def _fit_machine(stack: KernelStack, targets: Array, C: float, counts: Array | None, weights: Array) -> Machine:
    gram = stack.combined(weights)
    coefs, intercepts = np.zeros_like(targets), np.zeros(len(targets))
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for output, signs in enumerate(targets):
            svm = SVC(C=C, kernel="precomputed", tol=1e-5 / max(C, 1)).fit(gram, signs, counts)
            coefs[output, svm.support_], intercepts[output] = svm.dual_coef_[0], svm.intercept_[0]
    quadratics = stack.quadratics(coefs)
    slack = np.maximum(0, 1 - targets * (coefs @ gram + intercepts[:, None]))
    primal = float(weights @ quadratics / 2 + C * (slack if counts is None else slack * counts).sum())
    return Machine(weights, coefs, intercepts, np.abs(coefs).sum() - quadratics / 2, primal)


def _pruned(stack: KernelStack, targets: Array, C: float, counts: Array | None, machine: Machine) -> Machine:
    kept = np.where(machine.weights < min(_LEAST_WEIGHT, machine.weights.max()), 0, machine.weights)
    return machine if (kept == machine.weights).all() else _fit_machine(stack, targets, C, counts, kept / kept.sum())


def _lowest_point(planes: Array) -> tuple[float, Array]:
    """The least, over the simplex, of the highest plane, and where it is reached."""
    count, width = planes.shape
    found = linprog(
        np.append(np.zeros(width), 1),
        A_ub=np.column_stack([planes, -np.ones(count)]),
        b_ub=np.zeros(count),
        A_eq=np.append(np.ones(width), 0)[None],
        b_eq=[1],
        bounds=np.array([(0, np.inf)] * width + [(-np.inf, np.inf)]),
        options={"presolve": False},
    )
    # Any mixture of the planes gives a true bound, whatever the solver's tolerance.
    mixture = _on_simplex(-found.ineqlin.marginals)
    return float((mixture @ planes).min()), _on_simplex(found.x[:-1])


def _project(point: Array, planes: Array, level: float) -> Array | None:
    """The nearest point of the simplex at which no plane is above ``level``, or None if none is found."""
    count, width = planes.shape
    identity = sparse.eye_array(width, format="csc")
    constraints = sparse.vstack([sparse.csc_array(np.vstack([np.ones(width), planes - level])), -identity], "csc")
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    cones = [clarabel.ZeroConeT(1), clarabel.NonnegativeConeT(count + width)]
    limits = np.append(1.0, np.zeros(count + width))
    found = clarabel.DefaultSolver(identity, -point, constraints, limits, cones, settings).solve()
    if found.status not in (clarabel.SolverStatus.Solved, clarabel.SolverStatus.AlmostSolved):
        return None
    projected = np.array(found.x)
    return _on_simplex(np.where(projected < 1e-7, 0, projected))


def _on_simplex(values: Array) -> Array:
    positive = np.maximum(values, 0)
    return positive / positive.sum()
