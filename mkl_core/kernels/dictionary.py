"""Dictionaries: which kernels look at which columns."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from mkl_core.data.schema import Schema
from mkl_core.errors import InputError
from mkl_core.kernels.blocks import Block, Column, KernelSpec, resolve_blocks
from mkl_core.kernels.families import Gaussian, Kernel, Linear, Polynomial
from mkl_core.kernels.notation import blocks_as_code
from mkl_core.parameters import by_owner
from mkl_core.phrases import quoted


@dataclass(frozen=True, repr=False)
class Dictionary:
    """Base kernels in order. Make one with `on_all`, `on_each`, `on_pairs` or `on_sources`, and add them with +.

    For tuning, each kernel goes by its family in lower case, as in ``gaussian__sigma2``. A family that comes more than
    once is numbered in order: ``gaussian_1``, ``gaussian_2``. `on_sources` makes a kernel for each source.

    Parameters
    ----------
    blocks : tuple of Block, default ()
        Each is a ``kernel`` with its ``scope``, ``columns`` and ``source``. The four functions fill this in.

    Attributes
    ----------
    named_columns : list of str
        The columns that its kernels ask for by name or position.

    Examples
    --------
    >>> import mkl_core as mkl
    >>> kernels = mkl.on_each(mkl.Linear(), mkl.Laplace()) + mkl.on_pairs(mkl.Laplace(), columns=["a", "b"])
    >>> [name for name in kernels.get_params() if name.endswith("scale")]
    ['laplace_1__scale', 'laplace_2__scale']
    >>> model = mkl.SparseMKLClassifier(kernels).set_params(kernels__laplace_2__scale=3.0)
    >>> model.get_params()["kernels__laplace_2"], kernels.get_params()["laplace_2"]
    (Laplace(scale=3.0, stretch=1.0), Laplace(scale=None, stretch=1.0))
    """

    blocks: tuple[Block, ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.blocks, Sequence) or not all(isinstance(block, Block) for block in self.blocks):
            raise InputError("Make a Dictionary with on_all, on_each, on_pairs or on_sources, and add them with +.")
        object.__setattr__(self, "blocks", tuple(self.blocks))

    def __repr__(self) -> str:
        return blocks_as_code(self.blocks)

    def __sklearn_clone__(self) -> "Dictionary":
        return copy(self)

    def __add__(self, other: "Dictionary") -> "Dictionary":
        return Dictionary(self.blocks + other.blocks) if isinstance(other, Dictionary) else NotImplemented

    @property
    def named_columns(self) -> list[str]:
        return list(dict.fromkeys(str(column) for block in self.blocks for column in block.columns or ()))

    def on(self, columns: Iterable[Column] | None) -> "Dictionary":
        """The same kernels and scopes on other columns."""
        chosen = None if columns is None else _as_tuple(columns)
        return Dictionary(tuple(replace(block, columns=chosen) for block in self.blocks))

    def without(self, columns: Collection[str]) -> "Dictionary":
        """The dictionary for a table that lacks ``columns``."""
        blocks = []
        for block in self.blocks:
            if block.columns is None:
                blocks.append(block)
            elif kept := tuple(column for column in block.columns if column not in columns):
                alone = block.scope == "pairs" and len(kept) == 1
                blocks.append(replace(block, columns=kept, scope="each" if alone else block.scope))
        return Dictionary(tuple(blocks))

    def sources_without(self, columns: Collection[object]) -> "Dictionary":
        """`without`, but only for the sources of measurements, and unless it would leave nothing."""
        kept: list[Block] = []
        for block in self.blocks:
            cut = block.source is not None and block.kernel.reads == "number"
            kept += Dictionary((block,)).without(set(map(str, columns))).blocks if cut else [block]
        return Dictionary(tuple(kept)) if kept else self

    def resolve(self, frame: pd.DataFrame) -> tuple[list[KernelSpec], Schema]:
        """List the base kernels for a table, under unique names, and the columns that they read."""
        return resolve_blocks(self.blocks, frame)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """``blocks`` and, if ``deep``, each kernel and its parameters under their names for tuning."""
        params: dict[str, Any] = {"blocks": self.blocks}
        if deep:
            for name, block in zip(_tuning_names(self.blocks), self.blocks, strict=True):
                params[name] = copy(block.kernel)
                params |= {f"{name}__{inner}": value for inner, value in block.kernel.get_params().items()}
        return params

    def with_params(self, **params: Any) -> "Dictionary":
        """A copy with some kernels, or some of their parameters, changed."""
        blocks = Dictionary(params.pop("blocks", self.blocks)).blocks
        named = dict(zip(_tuning_names(blocks), blocks, strict=True))
        for name, changes in by_owner(params).items():
            if name not in named:
                raise InputError(f"The dictionary has no kernel called “{name}”. Use {quoted(named, 'or')}.")
            block = replace(named[name], kernel=copy(params.get(name, named[name].kernel)))
            named[name] = replace(block, kernel=block.kernel.with_params(**changes)) if changes else block
        return Dictionary(tuple(named.values()))

    def set_params(self, **params: Any) -> "Dictionary":
        """Change this dictionary, and return it. Its kernels' originals, settings and fitted models stay."""
        object.__setattr__(self, "blocks", self.with_params(**params).blocks)
        return self


def on_all(*kernels: Kernel, columns: Iterable[Column] | None = None) -> Dictionary:
    """Each kernel once, on all the columns together.

    Parameters
    ----------
    *kernels : Kernel
        One or more, such as ``Linear()`` or ``Gaussian(2.0)``.
    columns : iterable of str or int, optional
        Names, or positions in an array. By default, every column that no text or matrix kernel claims.

    Returns
    -------
    Dictionary
        One base kernel for each kernel given.

    Examples
    --------
    >>> import pandas as pd
    >>> import mkl_core as mkl
    >>> X = pd.DataFrame({"age": [31, 45, 52, 67], "dose": [2, 1, 4, 3], "pulse": [70, 64, 81, 77]})
    >>> kernels = mkl.on_all(mkl.Linear(), mkl.Gaussian(2.0))
    >>> list(mkl.SparseMKLRegressor(kernels, epsilon=0.1).fit(X, [1, 2, 3, 4]).weights_.index)
    ['Linear: all columns', 'Gaussian(σ²=2): all columns']
    """
    return _on("all", kernels, columns)


def on_each(*kernels: Kernel, columns: Iterable[Column] | None = None) -> Dictionary:
    """Each kernel on each column by itself.

    Parameters
    ----------
    *kernels : Kernel
        One or more, such as ``Linear()`` or ``Gaussian(2.0)``.
    columns : iterable of str or int, optional
        Names, or positions in an array. By default, every column that no text or matrix kernel claims.

    Returns
    -------
    Dictionary
        One base kernel for each kernel and column.

    Examples
    --------
    >>> import pandas as pd
    >>> import mkl_core as mkl
    >>> X = pd.DataFrame({"age": [31, 45, 52, 67], "dose": [2, 1, 4, 3], "pulse": [70, 64, 81, 77]})
    >>> kernels = mkl.on_each(mkl.Linear(), columns=["age", "dose"])
    >>> list(mkl.SparseMKLRegressor(kernels, epsilon=0.1).fit(X, [1, 2, 3, 4]).weights_.index)
    ['Linear: age', 'Linear: dose']
    """
    return _on("each", kernels, columns)


def on_pairs(*kernels: Kernel, columns: Iterable[Column] | None = None) -> Dictionary:
    """Each kernel on each pair of columns.

    Parameters
    ----------
    *kernels : Kernel
        One or more, such as ``Linear()`` or ``Gaussian(2.0)``.
    columns : iterable of str or int, optional
        Names, or positions in an array. By default, every column that no text or matrix kernel claims.

    Returns
    -------
    Dictionary
        For each kernel and p columns, p(p − 1)/2 base kernels.

    Examples
    --------
    >>> import pandas as pd
    >>> import mkl_core as mkl
    >>> X = pd.DataFrame({"age": [31, 45, 52, 67], "dose": [2, 1, 4, 3], "pulse": [70, 64, 81, 77]})
    >>> kernels = mkl.on_pairs(mkl.Gaussian())
    >>> list(mkl.SparseMKLRegressor(kernels, epsilon=0.1).fit(X, [1, 2, 3, 4]).weights_.index)
    ['Gaussian: age + dose', 'Gaussian: age + pulse', 'Gaussian: dose + pulse']
    """
    return _on("pairs", kernels, columns)


def on_sources(*kernels: Kernel, sources: Mapping[str, Iterable[Column]]) -> Dictionary:
    """Each kernel on each named group of columns.

    Parameters
    ----------
    *kernels : Kernel
        One or more, such as ``Linear()`` or ``Gaussian(2.0)``.
    sources : mapping of str to iterable of str or int
        Each group's name, and its columns. Groups may overlap.

    Returns
    -------
    Dictionary
        One base kernel for each kernel and group.

    Examples
    --------
    >>> import pandas as pd
    >>> import mkl_core as mkl
    >>> X = pd.DataFrame({"age": [31, 45, 52, 67], "dose": [2, 1, 4, 3], "pulse": [70, 64, 81, 77]})
    >>> kernels = mkl.on_sources(mkl.Linear(), sources={"patient": ["age", "pulse"], "treatment": ["dose"]})
    >>> list(mkl.SparseMKLRegressor(kernels, epsilon=0.1).fit(X, [1, 2, 3, 4]).weights_.index)
    ['Linear: patient', 'Linear: treatment']
    """
    named = {str(name): _as_tuple(columns) for name, columns in sources.items()}
    return Dictionary(tuple(Block(copy(k), "source", group, name) for k in kernels for name, group in named.items()))


def sparse_default() -> Dictionary:
    return on_each(Linear(), Gaussian())


def margin_default() -> Dictionary:
    gaussians = [Gaussian(stretch=stretch) for stretch in (0.125, 0.25, 0.5, 1, 2, 4, 8)]
    return on_all(*gaussians, *(Polynomial(degree, 1) for degree in (1, 2, 3)))


def as_dictionary(kernels: Dictionary | Kernel) -> Dictionary:
    """A copy that the caller's `set_params` cannot reach. A bare kernel stands for itself on all columns."""
    return copy(kernels) if isinstance(kernels, Dictionary) else on_all(kernels)


def _on(scope: str, kernels: Sequence[Kernel], columns: Iterable[Column] | None) -> Dictionary:
    return Dictionary(tuple(Block(copy(kernel), scope) for kernel in kernels)).on(columns)


def _as_tuple(columns: Iterable[Column]) -> tuple[Column, ...]:
    if isinstance(columns, str):
        return (columns,)
    return tuple(dict.fromkeys(int(c) if pd.api.types.is_integer(c) else str(c) for c in columns))


def _tuning_names(blocks: Sequence[Block]) -> list[str]:
    families = [block.kernel.family.lower().strip("_") for block in blocks]
    totals, seen, names = Counter(families), Counter[str](), []
    for family in families:
        seen[family] += 1
        names.append(family if totals[family] == 1 else f"{family}_{seen[family]}")
    return names
