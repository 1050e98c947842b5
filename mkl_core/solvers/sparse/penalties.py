"""The two penalties, in the form that the Newton solver needs.

Each is a sum of norms Ω_j(β_j), and Ω_j(β) is the least of ½(Σ_k β_k² / (t·g_k) + t) over a size t ≥ 0 and a profile
g. The lasso has one profile. The double penalty has a family of them, set by a mix s in (0, 1): the share of Ω_j
that is due to ‖f_j‖_n. ``pull`` is always (Φ_jᵀα)² for each entry, summed over outputs.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import brentq

from mkl_core.arrays import Array
from mkl_core.kernels.design import Layout

PENALTIES = ("lasso", "double")
_TINY = 1e-300


@dataclass(frozen=True)
class Lasso:
    """ε Σ ‖f_j‖_H."""

    layout: Layout
    epsilon: float = 1.0

    def at(self, epsilon: float) -> "Lasso":
        return Lasso(self.layout, epsilon)

    def on(self, layout: Layout, entries: Array) -> "Lasso":
        return Lasso(layout, self.epsilon)

    @property
    def cones(self) -> list[Array]:
        """Entry weights w, one array for each term Σ_j ‖w ∘ β_j‖."""
        return [np.full(len(self.layout.owner), self.epsilon)]

    def values(self, squares: Array) -> Array:
        return self.epsilon * np.sqrt(self.layout.by_kernel(squares))

    def profile(self, mix: Array) -> Array | float:
        return self.epsilon**-2

    def dual_norms(self, pull: Array, mix: Array, exact: bool = True) -> tuple[Array, Array]:
        """Ω_j*(Φ_jᵀα), which is at most 1 at a solution, and the mix that attains it."""
        return np.sqrt(self.layout.by_kernel(pull)) / self.epsilon, mix

    def least_empty_epsilon(self, pull: Array) -> float:
        return float(np.sqrt(self.layout.by_kernel(pull).max()))


@dataclass(frozen=True)
class DoublePenalty:
    """Σ (ε_j ‖f_j‖_n + ε_j² ‖f_j‖_H) with ε_j = ε·ε̂_j, on features rotated to each kernel's principal axes.

    ``spectrum`` holds each entry's eigenvalue, and ``adaptive`` its kernel's ε̂.
    """

    layout: Layout
    spectrum: Array
    adaptive: Array
    epsilon: float = 1.0

    def at(self, epsilon: float) -> "DoublePenalty":
        return replace(self, epsilon=epsilon)

    def on(self, layout: Layout, entries: Array) -> "DoublePenalty":
        return DoublePenalty(layout, self.spectrum[entries], self.adaptive[entries], self.epsilon)

    @cached_property
    def _squared_weights(self) -> tuple[Array, Array]:
        strength2 = (self.epsilon * self.adaptive) ** 2
        return strength2 * self.spectrum, strength2**2

    @property
    def cones(self) -> list[Array]:
        return [np.sqrt(weights) for weights in self._squared_weights]

    def values(self, squares: Array) -> Array:
        empirical, smooth = self._squared_weights
        return np.sqrt(self.layout.by_kernel(empirical * squares)) + np.sqrt(self.layout.by_kernel(smooth * squares))

    def profile(self, mix: Array) -> Array:
        (empirical, smooth), s = self._squared_weights, mix[self.layout.owner]
        return 1 / (empirical / s + smooth / (1 - s))

    def profile_derivatives(self, mix: Array) -> tuple[Array, Array]:
        """dg/ds and d²g/ds²."""
        (empirical, smooth), s = self._squared_weights, mix[self.layout.owner]
        rest = 1 - s
        blend = empirical * rest + smooth * s
        return (empirical * rest**2 - smooth * s**2) / blend**2, -2 * empirical * smooth / blend**3

    def dual_norms(self, pull: Array, mix: Array, exact: bool = True) -> tuple[Array, Array]:
        """Upper bounds on Ω_j*(Φ_jᵀα), and the mix that attains them.

        Any split of Φ_jᵀα between the two norms bounds Ω_j*, and the best split makes their two bounds equal. Newton's
        method finds it, from ``mix``. Without ``exact``, it stops once the kernels that reach 1 are settled.
        """
        (empirical, smooth), total, owner = self._squared_weights, self.layout.by_kernel, self.layout.owner
        odds = mix / (1 - mix)
        for _ in range(60):
            tilted = smooth * odds[owner]
            inverse = 1 / (empirical + tilted)
            weighted = pull * inverse**2
            first, second = total(empirical * weighted) + _TINY, total(smooth * weighted) * odds**2 + _TINY
            bound, imbalance = np.maximum(first, second), 0.5 * np.log(second / first)
            if np.abs(imbalance if exact else imbalance * (bound > 1)).max(initial=0) < 1e-8:
                break
            weighted *= tilted * inverse
            slope = 1 - total(smooth * weighted) * odds**2 / second + total(empirical * weighted) / first
            odds = odds * np.exp(-np.clip(imbalance / np.maximum(slope, 1e-3), -1.5, 1.5))
        return np.sqrt(bound), np.clip(odds / (1 + odds), 1e-12, 1 - 1e-12)

    def least_empty_epsilon(self, pull: Array) -> float:
        smooth_only = np.sqrt(self.layout.by_kernel(pull / self.adaptive**4).max())
        if smooth_only == 0:
            return 0.0
        mix = np.full(self.layout.n_kernels, 0.5)

        def excess(log_epsilon: float) -> float:
            nonlocal mix
            norms, mix = self.at(np.exp(log_epsilon)).dual_norms(pull, mix)
            return float(np.log(norms.max()))

        # Either norm alone would empty the model at its own threshold.
        empirical_only = np.sqrt(self.layout.by_kernel(pull / self.adaptive**2 / self.spectrum).max())
        high = np.log(min(np.sqrt(smooth_only), empirical_only)) + 0.01
        low = high - 1
        while excess(low) < 0:
            low -= 2
        return float(np.exp(brentq(excess, low, high, xtol=1e-10)))


Penalty = Lasso | DoublePenalty
