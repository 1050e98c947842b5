"""Kernel spectra, and the penalty strength ε̂ that each one sets."""

import numpy as np

from mkl_core.arrays import Array
from mkl_core.kernels.design import Design, Layout
from mkl_core.progress import track

_RADII = np.geomspace(1e-6, 1, 600)
_LEAST_FOR_DECAY = 6


def principal_axes(design: Design) -> list[tuple[Array, Array]]:
    """For each kernel, the eigenvalues μ of K_j/n, largest first, and the rotation of Φ_j that goes with them."""
    axes = []
    for kernel in track(range(design.layout.n_kernels), "Measuring the spectra"):
        factor = design.scaled(design.factor(kernel))
        values, vectors = np.linalg.eigh(factor @ factor.T / factor.shape[1])
        kept = np.flatnonzero(values > 1e-13)[::-1]
        axes.append((values[kept], vectors[:, kept]))
    return axes


def rotated(design: Design, axes: list[tuple[Array, Array]]) -> Design:
    """The same kernels with orthogonal features, so that ‖f_j‖_n² = Σ μ_k β_k²."""
    owner = np.repeat(np.arange(len(axes)), [len(values) for values, _ in axes])
    layout = Layout(owner, np.arange(len(owner)), np.ones(len(owner)), len(axes), len(owner))
    basis = np.empty((len(owner), design.basis.shape[1]))
    for kernel, (_, rotation) in enumerate(axes):
        basis[layout.entries(kernel)] = rotation.T @ design.factor(kernel)
    return Design(basis, layout, design.weights)


def adaptive_epsilon(spectrum: Array, n_rows: float, n_kernels: int, floor_constant: float = 1.0) -> float:
    """The least e ≥ √(A·log(max(N, 2))/n) with γ(δ) ≤ eδ + e² for all δ in (0, 1].

    Here γ(δ) = (Σ_k min(μ_k, δ²) / n)^½, ``spectrum`` holds the μ_k and ``floor_constant`` is A.
    """
    floor = float(np.sqrt(floor_constant * np.log(max(n_kernels, 2)) / n_rows))
    if len(spectrum) <= n_rows * floor**2:  # then γ(δ) ≤ floor·δ everywhere
        return floor
    ascending = np.sort(spectrum)
    sums, radii = np.append(0, np.cumsum(ascending)), _RADII
    for _ in range(2):  # the second pass looks closely around the first one's peak
        below = np.searchsorted(ascending, radii**2)
        gamma = np.sqrt((sums[below] + (len(ascending) - below) * radii**2) / n_rows)
        needed = (np.sqrt(radii**2 + 4 * gamma) - radii) / 2
        radii = np.minimum(radii[needed.argmax()] * np.linspace(0.95, 1.05, 2_000), 1)
    return max(floor, float(needed.max()))


def decay(spectrum: Array) -> float:
    """β in μ_k ≈ k^(−2β), by least squares on log scales. NaN where there are too few eigenvalues to say."""
    usable = spectrum[spectrum > 1e-5 * spectrum.max(initial=0)]
    if len(usable) < _LEAST_FOR_DECAY:
        return float("nan")
    ranks = np.arange(1, len(usable) + 1)
    # Weights of 1/k give each decade of ranks the same say.
    return float(-np.polyfit(np.log(ranks), np.log(usable), 1, w=ranks**-0.5)[0] / 2)
