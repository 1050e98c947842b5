"""What each source does for the real predictor: Calibration's own test, with the source alone and without it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.dataset import Dataset
from mkl_core.progress import track
from mkl_core.studies.calibration.held_out import held_out, method_study
from mkl_core.studies.calibration.results import MethodResult
from mkl_core.studies.calibration.trial import Trial, trial_of
from mkl_core.studies.dataset import dataset_of, plain_columns
from mkl_core.studies.dependencies import study
from mkl_core.studies.methods import method_of, on_measurements
from mkl_core.studies.methods.method import Method
from mkl_core.studies.named_sources import NAMED_SOURCES, rows_having, sources_in
from mkl_core.studies.settings import Settings
from mkl_core.studies.splits import Split

_QUICK_SOURCES, _QUICK_CELLS = 5, 50_000


@dataclass(frozen=True)
class SourceTrials:
    """``table`` has each source's share referred, or mean width: ``alone``, ``without`` it and with ``all``.

    Each is over the held-out rows that have the source, and NaN where no column or row is left. The promise is not made
    for those rows apart, so ``alone_wrong`` and its like give the share of them whose answer left out the truth.
    """

    whole: Trial
    table: pd.DataFrame


@dataclass(frozen=True)
class _Held(Method):
    """Held to columns that no label chose, so unlike a panel they are not chosen again in each split."""

    only: tuple[str, ...] = ()

    def fit(self, dataset: Dataset, settings: Settings, split: Split) -> tuple[Any, pd.DataFrame]:
        return super().fit(dataset, replace(settings, panel=self.only), split)


def quick(dataset: Dataset, n_sources: int) -> bool:
    """Whether two tests for each source are worth running unasked."""
    return n_sources <= _QUICK_SOURCES and dataset.X.size <= _QUICK_CELLS


@study(method_study, keep=32)
def _held_to(frame: pd.DataFrame, settings: Settings, columns: tuple[str, ...] = ()) -> MethodResult:
    method = method_of(settings.method, dataset_of(frame, settings).task)
    return held_out(frame, settings, _Held(**vars(method), only=columns))


@study(trial_of, NAMED_SOURCES, keep=0)
def source_trials(frame: pd.DataFrame, settings: Settings) -> SourceTrials:
    dataset, settings = dataset_of(frame, settings), replace(on_measurements(settings), panel=())
    named = replace(settings, **NAMED_SOURCES.pick(frame, settings))
    whole, having, figures = trial_of(frame, settings), rows_having(dataset, named), {}

    def on(columns: list[str]) -> Trial | None:
        return Trial.of(_held_to(frame, settings, tuple(columns)), settings) if columns else None

    sources = sources_in(dataset, named)
    for name, own in track(list(sources.items()), "Testing each source alone, and without it"):
        inside = set(own).difference(*(columns for other, columns in sources.items() if other != name))
        counted = having[name][whole.result.rows]
        trials = on(own), on([column for column in plain_columns(dataset, settings) if column not in inside]), whole
        figures[name] = [figure for trial in trials for figure in _figures(trial, counted)]
    columns = [f"{name}{end}" for name in ("alone", "without", "all") for end in ("", "_wrong")]
    return SourceTrials(whole, pd.DataFrame.from_dict(figures, "index", columns=columns))


def _figures(trial: Trial | None, counted: Array) -> tuple[float, float]:
    if not (trial and counted.any()):
        return np.nan, np.nan
    return trial.mean(trial.prices, counted), trial.mean(trial.wrong, counted)
