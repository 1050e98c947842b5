"""A study's repeated splits into training and test rows."""

from dataclasses import dataclass

import numpy as np

from mkl_core.arrays import Array
from mkl_core.data.dataset import Dataset
from mkl_core.errors import InputError
from mkl_core.models.splits import random_part

TEST_SHARE = 0.25
ONE_SPLIT_ABOVE = 4_000
MAX_TEST_ROWS = 5_000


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
    """Random 75/25 splits. They are not stratified, since that would make the test rows differ from new ones."""
    count = len(dataset.y)
    wanted, splits = 1 if count > ONE_SPLIT_ABOVE else repeats, []
    for seed in np.random.default_rng(first_seed).integers(2**31, size=20 * wanted).tolist():
        test = random_part(count, min(TEST_SHARE, MAX_TEST_ROWS / count), seed, groups=dataset.groups)
        if len(set(dataset.y[~test])) > 1:
            shuffled = np.random.default_rng([seed, 1]).permutation(np.flatnonzero(test))
            splits.append(Split(np.flatnonzero(~test), shuffled, seed + 1))
        if len(splits) == wanted:
            return splits
    raise InputError("No split leaves two different outcomes among the training rows. Add rows, or clear the group.")


def groups_of(dataset: Dataset, rows: Array) -> Array | None:
    return None if dataset.groups is None else dataset.groups[rows]
