"""Σ (ε_j ‖f_j‖_n + ε_j² ‖f_j‖_H), with ε_j = ε·ε̂_j."""

from typing import Any, Self

import numpy as np
from scipy.optimize import brentq

from mkl_core.arrays import Array
from mkl_core.kernels.design import Design, Layout
from mkl_core.kernels.spectra import adaptive_epsilon, principal_axes, rotated
from mkl_core.lazy import cached_property
from mkl_core.resources import require_memory
from mkl_core.solvers.sparse.penalties.base import Penalty

_TINY = 1e-300


class DoublePenalty(Penalty):
    """Two norms on features rotated to each kernel's principal axes, where ‖f_j‖_n² = Σ μ_k β_k².

    ``spectrum`` holds each entry's μ, and ``adaptive`` its kernel's ε̂. The mix s is the share of Ω_j that is due to
    ‖f_j‖_n.
    """

    name = "double"
    label = "Double"
    summary = "Charges each kernel for the size of its effect, and also for its roughness."
    weights_are_shares = True

    spectrum: Array
    adaptive: Array
    rotations: list[Array]

    def prepare(self, design: Design) -> tuple[Self, Design]:
        n_rows, n_kernels = design.basis.shape[1], design.layout.n_kernels
        require_memory(
            24.0 * len(design.layout.owner) * n_rows, "The double penalty", "Use the lasso, or fewer kernels."
        )
        axes = principal_axes(design)
        turned, (spectra, rotations) = rotated(design, axes), zip(*axes, strict=True)
        adaptive = np.array([adaptive_epsilon(values, design.n_cases, n_kernels) for values in spectra])[
            turned.layout.owner
        ]
        prepared, _ = super().prepare(turned)
        return prepared.holding(spectrum=np.concatenate(spectra), adaptive=adaptive, rotations=list(rotations)), turned

    def restored(self, coefs: Array, layout: Layout) -> Array:
        plain = np.zeros((*coefs.shape[:-1], len(layout.owner)))
        for kernel in np.unique(self.layout.owner[coefs.nonzero()[-1]]):
            plain[..., layout.entries(kernel)] = coefs[..., self.layout.entries(kernel)] @ self.rotations[kernel].T
        return plain

    def on(self, layout: Layout, kernels: Array) -> Self:
        entries = kernels[self.layout.owner]
        return super().on(layout, kernels).holding(spectrum=self.spectrum[entries], adaptive=self.adaptive[entries])

    @cached_property
    def _squared_weights(self) -> tuple[Array, Array]:
        """p = ε_j²μ and q = ε_j⁴, so that Ω_j = √(Σ pβ²) + √(Σ qβ²)."""
        strength2 = (self.epsilon * self.adaptive) ** 2
        return strength2 * self.spectrum, strength2**2

    def conic(self, cp: Any, coefs: Any) -> Any:
        return sum(self._conic_norms(cp, coefs, np.sqrt(weights)) for weights in self._squared_weights)

    def values(self, squares: Array) -> Array:
        empirical, smooth = self._squared_weights
        return np.sqrt(self.layout.by_kernel(empirical * squares)) + np.sqrt(self.layout.by_kernel(smooth * squares))

    def profile(self, mix: Array) -> Array:
        """1/g = p/s + q/(1 − s)."""
        (empirical, smooth), s = self._squared_weights, mix[self.layout.owner]
        return 1 / (empirical / s + smooth / (1 - s))

    def mix_derivatives(self, mix: Array) -> tuple[Array, Array]:
        (empirical, smooth), s = self._squared_weights, mix[self.layout.owner]
        rest = 1 - s
        blend = empirical * rest + smooth * s
        return (empirical * rest**2 - smooth * s**2) / blend**2, -2 * empirical * smooth / blend**3

    def dual_norms(self, squared_correlations: Array, mix: Array, exact: bool = True) -> tuple[Array, Array]:
        """Upper bounds on Ω_j*(Φ_jᵀα), and the mix that attains them.

        Any split of Φ_jᵀα between the two norms bounds Ω_j*, and the best split makes their two bounds equal. Newton's
        method finds it, from ``mix``. Without ``exact``, it stops once the kernels that reach 1 are settled.
        """
        (empirical, smooth), total, owner = self._squared_weights, self.layout.by_kernel, self.layout.owner
        odds = mix / (1 - mix)
        for _ in range(60):
            # With c = Φ_jᵀα and odds o, the squared bounds are Σ pc²/(p + oq)² and o² Σ qc²/(p + oq)².
            tilted = smooth * odds[owner]
            inverse = 1 / (empirical + tilted)
            weighted = squared_correlations * inverse**2
            first, second = total(empirical * weighted) + _TINY, total(smooth * weighted) * odds**2 + _TINY
            bound, imbalance = np.maximum(first, second), 0.5 * np.log(second / first)
            if np.abs(imbalance if exact else imbalance * (bound > 1)).max(initial=0) < 1e-8:
                break
            # Newton on log o, for the root of the imbalance ½ log(second/first).
            weighted *= tilted * inverse
            slope = 1 - total(smooth * weighted) * odds**2 / second + total(empirical * weighted) / first
            odds = odds * np.exp(-np.clip(imbalance / np.maximum(slope, 1e-3), -1.5, 1.5))
        return np.sqrt(bound), np.clip(odds / (1 + odds), 1e-12, 1 - 1e-12)

    def least_empty_epsilon(self, squared_correlations: Array) -> float:
        smooth_only = np.sqrt(self.layout.by_kernel(squared_correlations / self.adaptive**4).max())
        if smooth_only == 0:
            return 0.0
        mix = np.full(self.layout.n_kernels, 0.5)

        def excess(log_epsilon: float) -> float:
            nonlocal mix
            norms, mix = self.at(np.exp(log_epsilon)).dual_norms(squared_correlations, mix)
            return float(np.log(norms.max()))

        # Either norm alone would empty the model at some threshold, so ε_max is below both.
        empirical_only = np.sqrt(self.layout.by_kernel(squared_correlations / self.adaptive**2 / self.spectrum).max())
        high = np.log(min(np.sqrt(smooth_only), empirical_only)) + 0.01
        low = high - 1
        while excess(low) < 0:
            low -= 2
        return float(np.exp(brentq(excess, low, high, xtol=1e-10)))
