"""The protocol of a kind of outcome."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator

from mkl_core.arrays import Array


@dataclass(frozen=True, eq=False)
class Outcome(ABC):
    """The values ``y`` to learn. ``classes`` are sorted, and a quantity has none.

    ``inefficiency`` and ``accuracy`` name the measures of a conformal prediction's size, and of a point prediction.
    """

    task: ClassVar[str]
    inefficiency: ClassVar[str]
    accuracy: ClassVar[str]

    y: Array
    classes: tuple[str, ...] = ()
    positive: str | None = None

    def on(self, rows: Array) -> Self:
        return replace(self, y=self.y[rows])

    @property
    @abstractmethod
    def strata(self) -> Array | None:
        """A code for each row, whose shares a split or a sample is to keep."""

    @property
    @abstractmethod
    def targets(self) -> Array:
        """What a squared error is taken against, of shape (rows, outputs)."""

    @abstractmethod
    def as_numbers(self, name: str) -> dict[str, Array]:
        """The values under ``name``, if they are to be read and checked as any column of numbers is."""

    @abstractmethod
    def linear_baseline(self) -> tuple[str, BaseEstimator]:
        """The textbook model, and its name in a sentence."""

    @abstractmethod
    def forest(self, **options: Any) -> BaseEstimator: ...

    @abstractmethod
    def contrast(self, towards: str | None) -> tuple[str | None, int, float]:
        """The class that a positive effect favours, a fit's output for it, and the factor for its sign or its unit."""

    @abstractmethod
    def unexplained(self, levels: Array | None, numbers: Array | None) -> float:
        """The share of the variation that one column leaves, given as a few ``levels``, as ``numbers`` or as both."""
