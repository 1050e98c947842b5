"""Rows that lack a kernel's source. In the kernel's view of the table they are NaN, and the kernel is 0 for them."""

import numpy as np

from mkl_core.arrays import Array


def only(view: Array, having: Array | None) -> Array:
    """The view with NaN in the rows outside the mask ``having``. With no mask, every row has the source."""
    return view if having is None else np.where(having[:, None], view, np.nan)


def present(view: Array) -> Array:
    return np.isnan(view[:, :1]).sum(axis=1) == 0


def known(view: Array) -> Array:
    """The rows that have the source. If none has, one row of ones, on which every kernel is constant."""
    if (having := present(view)).all():
        return view
    return view[having] if having.any() else np.ones((1, view.shape[1]))


def filled(view: Array) -> Array:
    """Something that a kernel can be called on. Its values for the rows that were NaN are to be set aside."""
    return view if (having := present(view)).all() else np.where(having[:, None], view, known(view)[0])


def boost(having: Array, weights: Array | None = None) -> float:
    """What a source's features are multiplied by, so that its weight is judged on the rows that have it.

    With a share π of the rows, it can lower the mean loss by only π as much, and 1/π makes up for that exactly. But
    noise fits fewer rows better, by 1/√π, so under a half the boost grows only as fast as keeps that advantage level.
    """
    share = max(float(np.average(having, weights=weights)), 1e-9)
    return min(1 / share, (2 / share) ** 0.5)
