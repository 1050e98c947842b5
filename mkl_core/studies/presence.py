"""Whether merely having a source goes with the outcome."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.stats import hypergeom, mannwhitneyu

from mkl_core.arrays import Array
from mkl_core.data.dataset import Dataset
from mkl_core.data.sources import lacking_sources

PRESENCE_LEVEL = 0.01


def telling_presence(dataset: Dataset, sources: Mapping[str, Sequence[str]]) -> list[str]:
    """The sources for which it does. Where it does for none, one is named at most once in 100 tables."""
    rows = np.arange(len(dataset.y)) if dataset.groups is None else np.unique(dataset.groups, return_index=True)[1]
    lacking = lacking_sources(dataset.X, sources).iloc[rows]
    tested = {str(name): lacks.to_numpy() for name, lacks in lacking.items() if lacks.nunique() > 1}
    outcome, test = np.asarray(dataset.y)[rows], _of_classes if dataset.classes else _of_a_quantity
    return [name for name, lacks in tested.items() if test(outcome, lacks) * len(tested) <= PRESENCE_LEVEL]


def _of_classes(labels: Array, lacks: Array) -> float:
    """Fisher's exact test of each class against the rest, since a class may be rare."""
    codes = np.unique(labels, return_inverse=True)[1]
    counts, chance = np.bincount(codes, lacks), hypergeom(len(codes), np.bincount(codes), lacks.sum())
    tails = np.minimum(chance.cdf(counts), chance.sf(counts - 1))
    return float(2 * tails.min() * (len(counts) if len(counts) > 2 else 1))


def _of_a_quantity(values: Array, lacks: Array) -> float:
    return float(mannwhitneyu(values[lacks], values[~lacks]).pvalue)
