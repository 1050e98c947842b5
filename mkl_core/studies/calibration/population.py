"""Whom a study's figures describe, and what they ask."""

from dataclasses import dataclass

from mkl_core.data.dataset import Dataset
from mkl_core.data.horizon import FollowUp


@dataclass(frozen=True)
class Population:
    """Where a dataset's weights come from. Of the rows that were followed, ``n_left`` left before the horizon."""

    weight_column: str | None = None
    prevalence: float | None = None
    positive: str | None = None
    follow_up: FollowUp | None = None
    n_left: int = 0
    allowed_for: tuple[str, ...] = ()

    @classmethod
    def of(cls, dataset: Dataset) -> "Population":
        own = dataset.censoring
        left = (int((~own.known).sum()), own.allowed_for) if own else (0, ())
        return cls(dataset.weight_column, dataset.prevalence, dataset.positive, dataset.follow_up, *left)

    @property
    def weighted(self) -> bool:
        return bool(self.weight_column or self.prevalence or self.n_left)
