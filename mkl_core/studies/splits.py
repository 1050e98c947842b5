"""The data of a study, and its repeated splits into training and test rows."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.dataset import Dataset, make_dataset
from mkl_core.errors import InputError
from mkl_core.models.splits import random_part
from mkl_core.studies.settings import DATA_FIELDS, Settings

TEST_SHARE = 0.25
ONE_SPLIT_ABOVE = 4_000
_MAX_TEST_ROWS = 5_000


@dataclass(frozen=True)
class Split:
    """Row numbers. The test rows are shuffled, since many files are sorted by class."""

    train: Array
    test: Array
    seed: int

    @classmethod
    def everything(cls, dataset: Dataset, seed: int = 0) -> "Split":
        return cls(np.arange(len(dataset.y)), np.arange(0), seed)


def dataset_of(frame: pd.DataFrame, settings: Settings) -> Dataset:
    """Features and target. A column that a kernel names is used even if it would be set aside."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"A study takes a DataFrame, not a {type(frame).__name__}. Pass read_table(...).frame.")
    options = {name: getattr(settings, name) for name in DATA_FIELDS}
    named = settings.kernels.named_columns if settings.kernels else []
    if clash := [name for name in named if name in (settings.target, settings.group, *settings.exclude)]:
        raise InputError(
            f"A kernel looks at “{clash[0]}”, which is the target, the group or left out. Drop that kernel."
        )
    present = set(map(str, frame.columns))
    options["include"] = (*settings.include, *(name for name in named if name in present))
    return make_dataset(frame, **options)


def claimed_columns(settings: Settings) -> list[str]:
    """The columns that a text or matrix kernel reads."""
    blocks = settings.kernels.blocks if settings.kernels else ()
    return [str(name) for block in blocks if block.kernel.reads != "number" for name in block.columns or ()]


def plain_columns(dataset: Dataset, settings: Settings) -> list[str]:
    """The numbers and categories, without the free text and ids that only the user's own kernels can read."""
    claimed = set(claimed_columns(settings))
    usual = (
        name for name in dataset.X if dataset.roles[name].kind in ("number", "category") or name in settings.include
    )
    return [name for name in usual if name not in claimed]


def splits_of(dataset: Dataset, settings: Settings) -> list[Split]:
    """Random 75/25 splits. They are not stratified, since that would make the test rows differ from new ones."""
    count = len(dataset.y)
    wanted, splits = 1 if count > ONE_SPLIT_ABOVE else settings.repeats, []
    for seed in np.random.default_rng(settings.seed).integers(2**31, size=20 * wanted).tolist():
        test = random_part(count, min(TEST_SHARE, _MAX_TEST_ROWS / count), seed, groups=dataset.groups)
        if len(set(dataset.y[~test])) > 1:
            shuffled = np.random.default_rng([seed, 1]).permutation(np.flatnonzero(test))
            splits.append(Split(np.flatnonzero(~test), shuffled, seed + 1))
        if len(splits) == wanted:
            return splits
    raise InputError("No split leaves two different outcomes among the training rows. Add rows, or clear the group.")


def groups_of(dataset: Dataset, rows: Array) -> Array | None:
    return None if dataset.groups is None else dataset.groups[rows]


def digest(frame: pd.DataFrame) -> str:
    """SHA-256 over the column names and every cell."""
    cells = pd.util.hash_pandas_object(frame, index=False).to_numpy().tobytes()
    return hashlib.sha256(repr(list(frame.columns)).encode() + cells).hexdigest()
