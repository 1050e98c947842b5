"""The sources that a study judges, however they were named, and the rows that have each."""

from collections.abc import Mapping, Sequence

import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.dataset import Dataset
from mkl_core.data.sources import among
from mkl_core.studies.dataset import dataset_of, plain_columns
from mkl_core.studies.dependencies import Varying
from mkl_core.studies.settings import Settings


def named_sources(frame: pd.DataFrame, settings: Settings) -> Mapping[str, Sequence[str]] | None:
    """``settings.sources``, or else those that the kernels are on."""
    blocks = [block for block in (settings.kernels.blocks if settings.kernels else ()) if block.source]
    if settings.sources or not blocks:
        return settings.sources or None
    by_place = dict(enumerate(dataset_of(frame, settings).X))
    return {str(b.source): [by_place.get(c, "") if isinstance(c, int) else c for c in b.columns or ()] for b in blocks}


NAMED_SOURCES = Varying(lambda frame, settings: {"sources": named_sources(frame, settings)}, lambda: ["sources"])
"""A study with this need finds them in ``settings.sources``."""


def sources_in(dataset: Dataset, settings: Settings) -> dict[str, list[str]]:
    """Cut to the measurements in use."""
    return among(plain_columns(dataset, settings), settings.sources or {})


def rows_having(dataset: Dataset, settings: Settings) -> dict[str, Array]:
    """A mask for each source. A row lacks one if all of its columns are blank."""
    return {name: dataset.X[own].notna().to_numpy().any(axis=1) for name, own in sources_in(dataset, settings).items()}
