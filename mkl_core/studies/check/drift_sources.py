"""Whole sources that new rows lack, against those that the training rows lacked."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.mondrian import mondrian_of
from mkl_core.conformal.protocols import Calibrated
from mkl_core.conformal.reference import unseen_patterns
from mkl_core.data.sources import lacking_sources
from mkl_core.data.subgroups import UNSEEN


@dataclass(frozen=True)
class Lacking:
    """The ``shares`` of training and new rows that lack a source. If ``promised``, each pattern has a promise."""

    source: str
    shares: tuple[float, float]
    promised: bool


@dataclass(frozen=True, eq=False)
class SourceRows:
    """``old`` and ``new`` mark the rows on which the source's columns are compared. ``absent`` new rows lack it."""

    lacking: Lacking
    old: Array
    new: Array
    absent: Array


def rows_by_column(model: Calibrated, past: dict[str, Array], X: pd.DataFrame) -> dict[str, SourceRows]:
    """For the columns of each source that some row lacks. A promise for each pattern holds whatever their mix."""
    sources, covered, promised = model.reference_.schema.sources, np.zeros(len(X), dtype=bool), False
    if (mondrian := mondrian_of(model)) and mondrian.subgroups.sources:
        sources, promised = dict(mondrian.subgroups.sources), True
        covered = (mondrian.codes_of(X) != UNSEEN) & ~unseen_patterns(model, X)
    if not sources:
        return {}
    found: dict[str, SourceRows] = {}
    old, new = lacking_sources(pd.DataFrame(past), sources), lacking_sources(X, sources)
    for source, columns in sources.items():
        before, after = old[source].to_numpy(), new[source].to_numpy()
        if before.any() or after.any():
            lacking = Lacking(source, (before.mean(), after.mean()), promised and bool(covered[after].all()))
            found |= dict.fromkeys(columns, SourceRows(lacking, ~(before & promised), ~(after & covered), after))
    return found
