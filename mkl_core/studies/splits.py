"""A study's splits into training and test rows."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from mkl_core.arrays import Array
from mkl_core.data.dataset import Dataset
from mkl_core.errors import InputError
from mkl_core.models.splits import fold_numbers

TEST_SHARE = 0.25
MAX_TEST_ROWS = 5_000
_FOLDS = (4, 5)
_SPARE_DEALS = 20
_ENOUGH_ROWS, _ENOUGH_OF_A_CLASS = 3_500, 100


@dataclass(frozen=True)
class Split:
    """Row numbers. The test rows are shuffled, since many files are sorted by class."""

    train: Array
    test: Array
    seed: int

    @classmethod
    def everything(cls, dataset: Dataset, seed: int = 0) -> "Split":
        return cls(np.arange(len(dataset.y)), np.arange(0), seed)


def splits_of(dataset: Dataset, repeats: int, first_seed: int) -> list[Split]:
    """Five folds, dealt class by class, so that every row is tested. More ``repeats`` deal the rows again.

    Four make four folds, and fewer test only as many quarters. A long table stops once enough rows are tested,
    unless it has a given model's scores, whose figures are to be those of the whole table.
    """
    count, splits = len(dataset.y), list[Split]()
    codes = dataset.outcome.strata
    n_folds = max(int(np.clip(repeats, *_FOLDS)), 0 if dataset.scores else ceil(count / MAX_TEST_ROWS))
    for seed in np.random.default_rng(first_seed).integers(2**31, size=repeats + _SPARE_DEALS).tolist():
        folds = fold_numbers(count, n_folds, seed, codes, dataset.groups)
        for fold in np.unique(folds).tolist():
            if len(set(dataset.y[folds != fold])) > 1:
                test = np.random.default_rng([seed, fold]).permutation(np.flatnonzero(folds == fold))
                splits.append(Split(np.flatnonzero(folds != fold), test, seed + 1 + fold))
            if len(splits) == repeats or (not dataset.scores and _enough_tested(splits, codes)):
                return splits
    if splits:
        return splits
    raise InputError("No split leaves two different outcomes among the training rows. Add rows, or clear the group.")


def _enough_tested(splits: list[Split], codes: Array | None) -> bool:
    """Only of a table that is too long for every row to be needed."""
    if not splits or (count := len(splits[0].train) + len(splits[0].test)) <= MAX_TEST_ROWS:
        return False
    tested = np.concatenate([split.test for split in splits])
    fewest = len(tested) if codes is None else np.bincount(codes[tested], minlength=codes.max() + 1).min()
    return len(tested) >= count or (len(tested) >= _ENOUGH_ROWS and fewest >= _ENOUGH_OF_A_CLASS)
