"""A kernel that the user brings as a matrix labelled by row ids."""

import hashlib
from collections.abc import Iterable
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.schema import as_words
from mkl_core.errors import InputError
from mkl_core.kernels.families.base import Kernel
from mkl_core.lazy import cached_property
from mkl_core.phrases import quoted


class Precomputed(Kernel):
    """Similarities looked up by id. Apply it to the id column: ``on_each(Precomputed(matrix), columns=["id"])``.

    Parameters
    ----------
    matrix : DataFrame of shape (ids, ids)
        Symmetric, with the same ids as its index and its columns, in any order. It must hold every row that will be
        fitted or predicted, and must not have been made from the labels.

    Attributes
    ----------
    ids : tuple of str
        The ids as text, sorted.
    values : ndarray of shape (ids, ids)
        The similarities, in that order.
    matrix : DataFrame of shape (ids, ids)
        Both together.

    Examples
    --------
    >>> import pandas as pd
    >>> import mkl_core as mkl
    >>> kinship = mkl.Precomputed(pd.DataFrame([[1, 0.5], [0.5, 1]], index=["bo", "al"], columns=["bo", "al"]))
    >>> kinship.ids
    ('al', 'bo')
    >>> mkl.on_each(kinship, columns=["name"])
    on_each(Precomputed(<2 ids>), columns=['name'])
    """

    reads: ClassVar[str] = "id"
    ids: tuple[str, ...]
    values: Array

    def __init__(self, matrix: pd.DataFrame) -> None:
        if not isinstance(matrix, pd.DataFrame):
            raise InputError("A kernel matrix must be a DataFrame whose index and columns are the row ids.")
        if matrix.shape[0] != matrix.shape[1] or matrix.empty:
            raise InputError(
                f"The kernel matrix has {matrix.shape[0]:,} rows and {matrix.shape[1]:,} columns. It must be square."
            )
        rows, columns = (pd.Index(as_words(axis.to_series())) for axis in (matrix.index, matrix.columns))
        if repeated := [*rows[rows.duplicated()], *columns[columns.duplicated()]]:
            raise InputError(f"The kernel matrix repeats the ids {quoted(dict.fromkeys(repeated))}. Give each once.")
        if unmatched := list(rows.symmetric_difference(columns)):
            raise InputError(f"The ids {quoted(unmatched)} label a row or a column of the kernel matrix, but not both.")
        ids = sorted(rows)
        values = matrix.apply(pd.to_numeric, errors="coerce").to_numpy(dtype=float)
        values = values[np.ix_(rows.get_indexer(ids), columns.get_indexer(ids))]
        if not np.isfinite(values).all():
            i, j = np.argwhere(~np.isfinite(values))[0]
            raise InputError(f"The kernel matrix has no number for “{ids[i]}” with “{ids[j]}”. Fill every cell.")
        lopsided = np.abs(values - values.T)
        if lopsided.max() > 1e-6 * np.abs(values).max():
            i, j = np.unravel_index(lopsided.argmax(), lopsided.shape)
            raise InputError(
                f"The kernel matrix is not symmetric: “{ids[i]}” with “{ids[j]}” is {values[i, j]:g}, "
                f"but {values[j, i]:g} the other way round."
            )
        self.ids, self.values = tuple(ids), (values + values.T) / 2

    @property
    def matrix(self) -> pd.DataFrame:
        return pd.DataFrame(self.values, index=self.ids, columns=self.ids)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(repr(self.ids).encode() + self.values.tobytes()).hexdigest()

    @cached_property
    def definite(self) -> bool:
        spectrum = np.linalg.eigvalsh(self.values)
        return bool(spectrum[0] >= -1e-10 * abs(spectrum[-1]))

    def set_params(self, **params: Any) -> Self:
        if params:
            raise InputError("A kernel matrix cannot be changed in place. Make another with Precomputed(matrix).")
        return self

    def __copy__(self) -> Self:
        return self  # it never changes, and its digest and spectrum are slow to work out again

    def described(self) -> dict[str, Any]:
        return {"ids": list(self.ids), "values": self.values.tolist()}

    @classmethod
    def from_described(cls, described: dict[str, Any]) -> Self:
        return cls(pd.DataFrame(described.get("values"), index=described.get("ids"), columns=described.get("ids")))

    def restricted_to(self, ids: Iterable[str]) -> "Precomputed":
        kept = sorted(ids)
        return self if tuple(kept) == self.ids else Precomputed(self.matrix.loc[kept, kept])

    def __call__(self, left: Array, right: Array) -> Array:
        return self.values[np.ix_(left[:, 0].astype(int), right[:, 0].astype(int))]

    def diagonal(self, points: Array) -> Array:
        return self.values.diagonal()[points[:, 0].astype(int)]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Precomputed) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"Precomputed(<{len(self.ids)} ids>)"
