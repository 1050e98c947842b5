"""The features and target of a study."""

import hashlib
from dataclasses import replace

import pandas as pd

from mkl_core.data.column_types import numbers_or_labels
from mkl_core.data.dataset import Dataset
from mkl_core.data.frames import as_pandas
from mkl_core.data.population import population_dataset
from mkl_core.data.roles import role_of
from mkl_core.data.sources import among, lackable, lacking_sources
from mkl_core.data.subgroups import Subgroups, column_of
from mkl_core.errors import InputError
from mkl_core.kernels.blocks import sources_of
from mkl_core.studies.choice import DATA
from mkl_core.studies.dependencies import claimed_columns, study
from mkl_core.studies.settings import Settings, names_in


def dataset_of(frame: pd.DataFrame, settings: Settings) -> Dataset:
    """Features and target. A column that a kernel names is used even if it would be set aside."""
    if not isinstance(frame := as_pandas(frame), pd.DataFrame):
        raise InputError(f"A study takes a DataFrame, not a {type(frame).__name__}. Pass read_table(...).frame.")
    named = settings.kernels.named_columns if settings.kernels else []
    if clash := [name for name in named if name in (settings.target, settings.group, *settings.exclude)]:
        raise InputError(
            f"A kernel looks at “{clash[0]}”, which is the target, the group or left out. Drop that kernel."
        )
    present = set(map(str, frame.columns))
    include = tuple(dict.fromkeys([*settings.include, *(name for name in named if name in present)]))
    # A text or matrix kernel reads dates as they are written, and not as days.
    claimed = [name for name in claimed_columns(settings) if name in frame and _holds_dates(name, frame[name])]
    types = dict.fromkeys(claimed, "text") | dict(settings.types)
    return _dataset(frame, replace(settings, kernels=None, include=include, types=types))


def _holds_dates(name: str, column: pd.Series) -> bool:
    return role_of(name, column, numbers_or_labels(column), is_first=False).kind == "date"


@study(keep=4)
def _dataset(frame: pd.DataFrame, settings: Settings) -> Dataset:
    return population_dataset(frame, **{name: getattr(settings, name) for name in names_in(DATA)})


def measured_dataset(frame: pd.DataFrame, settings: Settings) -> Dataset:
    if (dataset := dataset_of(frame, settings)).only_scores:
        raise InputError("Relevance needs measurements, and this table has only a model's scores.")
    return dataset


def plain_columns(dataset: Dataset, settings: Settings) -> list[str]:
    """The numbers, categories and dates, without the free text and ids that only the user's own kernels can read."""
    claimed = set(claimed_columns(settings))
    kinds = ("number", "category", "date")
    usual = (name for name in dataset.X if dataset.roles[name].kind in kinds or name in settings.include)
    return [name for name in usual if name not in claimed]


def patterns_of(dataset: Dataset, settings: Settings) -> Subgroups | None:
    """The subgroups by the sources that the rows have, if they differ in that.

    A panel has only its own columns, and often just one of a source, which rows lack all the same.
    """
    sources = settings.sources or sources_of(settings.kernels.blocks if settings.kernels else ())
    whole = lackable(among(dataset.X.columns, sources))
    if not settings.panel:
        return Subgroups.of_patterns(dataset.X, whole)
    lacked, cut = lacking_sources(dataset.X, whole).any(), among(settings.panel, whole)
    return Subgroups.of_patterns(dataset.X, {name: own for name, own in cut.items() if len(own) > 1 or lacked[name]})


def has_subgroups(dataset: Dataset, settings: Settings) -> bool:
    return bool(settings.by or patterns_of(dataset, settings))


def calibrates_apart(dataset: Dataset, settings: Settings) -> bool:
    """Where a panel leaves one pattern of the table's several, the promise for all is already the one for each."""
    if not settings.per_subgroup or not settings.panel or has_subgroups(dataset, settings):
        return settings.per_subgroup
    return not has_subgroups(dataset, replace(settings, panel=()))


def subgroups_of(dataset: Dataset, settings: Settings) -> tuple[pd.Series, Subgroups]:
    """The column ``settings.by``, and how it is cut. Without one, the patterns of sources that the rows have."""
    if (name := settings.by) is None:
        if patterns := patterns_of(dataset, settings):
            return patterns.column_in(dataset.X), patterns
        raise InputError("A promise for each subgroup needs the column that makes them. Name it with by (--by).")
    kind = settings.types.get(name, "category" if name in settings.categorical else None)
    column, form = column_of(dataset, name, "to make subgroups of", kind)
    return column, Subgroups.of(column, form)


def digest(frame: pd.DataFrame) -> str:
    """SHA-256 over the column names and every cell."""
    cells = pd.util.hash_pandas_object(frame, index=False).to_numpy().tobytes()
    return hashlib.sha256(repr(list(frame.columns)).encode() + cells).hexdigest()
