"""What the solvers ask of a penalty.

A penalty is Σ_j Ω_j(β_j), and Newton's method sees each term as the best of a family of ridge penalties:

    Ω_j(β) = the least of ½(Σ_k β_k² / v_k + t) over a size t ≥ 0, with prior variances v_k = t·g_k.

The lasso has the one profile g = 1/ε². A penalty may have a family of profiles, set by a mix s in (0, 1), or variances
that are concave in t. Arrays run over kernels or over entries, as in `Layout`. ``squares`` is β², and
``squared_correlations`` is (Φ_jᵀα)², both for each entry and summed over outputs.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np

from mkl_core.arrays import Array
from mkl_core.errors import InputError
from mkl_core.kernels.design import Design, Layout
from mkl_core.lazy import cached_property
from mkl_core.solvers.sparse.terms import Term


class Penalty(Term, ABC):
    """A sum of norms needs only `values`, `profile` and `dual_norms`. A weighted lasso is simpler still: subclass
    `Lasso`, and override `strengths`.

    For parameters, write it as a frozen dataclass whose fields have defaults, and check their ranges in
    ``__post_init__``. The solver works on copies from `prepare`, which add the last three attributes below.

    Attributes
    ----------
    name, label, summary : str
        The value of ``penalty=``, a word or two for a control, and a sentence for a page.
    weights_are_shares : bool
        Whether a kernel's weight is ‖f_j‖_n, in place of ‖f_j‖_H.
    isotropic : bool
        Whether all the entries of a kernel have one variance, so that its matrix can be kept between steps.
    layout : Layout
        The kernels in play, which may be a part of the dictionary.
    kernels : array of int
        Their positions in the whole dictionary.
    epsilon : float
    """

    reserved = (*Term.reserved, "layout", "kernels", "epsilon")
    weights_are_shares: ClassVar[bool] = False
    isotropic: ClassVar[bool] = False

    layout: Layout
    kernels: Array
    epsilon: float

    @abstractmethod
    def values(self, squares: Array) -> Array:
        """Ω_j(β_j), for each kernel."""

    @abstractmethod
    def profile(self, mix: Array) -> Array:
        """g = ∂v/∂t at t = 0, for each entry."""

    @abstractmethod
    def dual_norms(self, squared_correlations: Array, mix: Array, exact: bool = True) -> tuple[Array, Array]:
        """The dual norm of each Φ_jᵀα, which is at most 1 where a kernel is rightly dropped, and the mix that gives it.

        Without ``exact``, an upper bound will do for those under 1.
        """

    def prepare(self, design: Design) -> tuple[Self, Design]:
        """The penalty at ε = 1, and the design to solve on. If that is a new one, `restored` leads back from it."""
        return self.holding(layout=design.layout, kernels=np.arange(design.layout.n_kernels), epsilon=1.0), design

    def holding(self, **state: Any) -> Self:
        """A copy with these attributes, whose cached properties are worked out afresh."""
        kind, changed = type(self), object.__new__(type(self))
        kept = {name: v for name, v in vars(self).items() if not isinstance(getattr(kind, name, None), cached_property)}
        vars(changed).update(kept | state)
        return changed

    def restored(self, coefs: Array, layout: Layout) -> Array:
        """Coefficients (..., entries) as those of ``layout``, the one that `prepare` was given."""
        return coefs

    def at(self, epsilon: float) -> Self:
        return self.holding(epsilon=epsilon)

    def on(self, layout: Layout, kernels: Array) -> Self:
        """The penalty on the kernels in a Boolean mask, whose layout is given."""
        return self.holding(layout=layout, kernels=self.kernels[kernels])

    def variances(self, sizes: Array, mix: Array) -> Array:
        """v, for each entry."""
        return sizes[self.layout.owner] * self.profile(mix)

    def size_derivatives(self, sizes: Array, mix: Array) -> tuple[Array, Array | None]:
        """∂v/∂t and ∂²v/∂t², or None for the second where it is 0."""
        return self.profile(mix), None

    def mix_derivatives(self, mix: Array) -> tuple[Array, Array] | None:
        """dg/ds and d²g/ds², or None where there is one profile."""
        return None

    def conjugate(self, dual_norms: Array) -> float:
        """Σ Ω_j*(Φ_jᵀα), or more. For a norm it is 0 inside the dual ball, and infinite outside."""
        return np.inf

    def near_zero(self) -> Self:
        """The norm that the penalty comes to as β shrinks. It has the same ε_max."""
        return self

    def least_empty_epsilon(self, squared_correlations: Array) -> float:
        """The ε at which the largest dual norm is 1. This form holds for a penalty that is proportional to ε."""
        return float(self.at(1.0).dual_norms(squared_correlations, np.full(self.layout.n_kernels, 0.5))[0].max())

    @property
    def reach(self) -> float:
        """How many times further below ε_max than the lasso's its path must run, to shrink as little."""
        return 1.0

    @property
    def has_ties(self) -> bool:
        """Whether all weightings of overlapping linear kernels that have the same sum cost the same."""
        return False

    def conic(self, cp: Any, coefs: Any) -> Any:
        """Σ Ω_j(β_j) as an expression of the module ``cp``, which is cvxpy, for a variable (outputs, entries)."""
        raise InputError(
            f"The penalty “{self.name}” has no `conic` method, which states it for cvxpy. Add one, or use a smooth "
            "loss, such as squared or logistic, with the solver “auto”."
        )

    def _conic_norms(self, cp: Any, coefs: Any, weights: Array) -> Any:
        """Σ_j ‖w ∘ β_j‖, for a weight on each entry."""
        parts = map(self.layout.entries, range(self.layout.n_kernels))
        return cp.sum(cp.hstack([cp.norm(cp.multiply(weights[None, part], coefs[:, part]), "fro") for part in parts]))
