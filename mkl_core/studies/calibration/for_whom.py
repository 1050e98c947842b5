"""Held-out predictions by subgroup, and the price of making the promise for each."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.subgroups import Subgroups
from mkl_core.studies.calibration.results import MethodResult
from mkl_core.studies.calibration.subgroups import SubgroupErrors, subgroup_errors
from mkl_core.studies.calibration.trial import Trial, trial_of
from mkl_core.studies.dataset import dataset_of, subgroups_of
from mkl_core.studies.dependencies import study
from mkl_core.studies.presence import telling_presence
from mkl_core.studies.settings import Settings
from mkl_core.studies.wording import Worded


@dataclass(frozen=True)
class SubgroupStudy:
    """``subgroup_calibration_sizes`` estimates those of each subgroup, or each class in it, if calibrated apart.

    Merely having one of the ``telling`` sources goes with the outcome.
    """

    errors: SubgroupErrors
    trial: Trial
    apart: bool
    subgroup_calibration_sizes: Array
    telling: list[str]


@dataclass(frozen=True)
class SubgroupPrice(Worded):
    """The same splits under one promise for all, and under one for each subgroup."""

    before: SubgroupStudy
    after: SubgroupStudy


@study(trial_of, "by", "sources", "kernels", keep=4)
def subgroup_study(frame: pd.DataFrame, settings: Settings) -> SubgroupStudy:
    """The chosen method's held-out predictions, by ``settings.by`` or else by their sources. Nothing is refitted."""
    dataset = dataset_of(frame, settings)
    column, subgroups = subgroups_of(dataset, settings)
    trial, codes = trial_of(frame, settings), subgroups.codes(column)
    result, promise = trial.result, trial.promise
    labels = pd.Index(dataset.classes).get_indexer(dataset.y) if promise.per_class else np.zeros(len(codes), dtype=int)
    apart = subgroup_calibration_sizes(result, subgroups, codes, labels)
    errors = subgroup_errors(
        subgroups,
        codes[result.rows],
        trial.missed,
        trial.prices,
        promise.levels or promise.level,
        apart if settings.per_subgroup else apart.sum(axis=0),
        truth=result.judged_in(promise) if trial.classifying else None,
        classes=dataset.classes,
        wrong=trial.wrong,
        units=result.units,
        weights=result.sampling,
        selective=promise.selective,
    )
    return SubgroupStudy(
        errors, trial, settings.per_subgroup, apart, telling_presence(dataset, dict(subgroups.sources))
    )


@study(subgroup_study, keep=0)
def subgroup_price(frame: pd.DataFrame, settings: Settings) -> SubgroupPrice:
    return SubgroupPrice(*(subgroup_study(frame, replace(settings, per_subgroup=apart)) for apart in (False, True)))


def subgroup_calibration_sizes(result: MethodResult, subgroups: Subgroups, codes: Array, labels: Array) -> Array:
    """About the fewest rows of each subgroup and label that a split ranks."""
    sizes = np.zeros((len(result.splits), len(subgroups.names), labels.max() + 1))
    for size, split in zip(sizes, result.splits, strict=True):
        np.add.at(size, (codes[split.train], labels[split.train]), 1)
        size *= min(result.n_ranked / len(split.train), 1)
    return sizes.min(axis=0).astype(int)
