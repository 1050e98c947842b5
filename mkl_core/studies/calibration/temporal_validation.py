"""Does the promise last? Train on the earlier rows, and test on the later ones."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.column_types import holds_numbers
from mkl_core.data.dataset import MIN_ROWS, Dataset
from mkl_core.data.dates import as_date
from mkl_core.data.subgroups import column_of
from mkl_core.errors import InputError
from mkl_core.phrases import quote
from mkl_core.stats.coverage import TAIL
from mkl_core.stats.proportions import share_interval
from mkl_core.studies.calibration.held_out import held_out, method_study
from mkl_core.studies.calibration.results import MethodResult
from mkl_core.studies.calibration.subgroups import SHORT, judged
from mkl_core.studies.calibration.trial import Trial, trial_of
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.dependencies import study
from mkl_core.studies.settings import Settings
from mkl_core.studies.splits import MAX_TEST_ROWS, TEST_SHARE, Split
from mkl_core.studies.wording import Worded


@dataclass(frozen=True)
class LaterRows:
    """The test began at ``start``. It left out ``undated`` rows, and later ones ``returning`` from a known group."""

    column: str
    start: str
    result: MethodResult
    undated: int
    returning: int
    measured: bool


@dataclass(frozen=True)
class TimeStudy(Worded):
    """``trial`` is of the later rows. ``table`` has a row for the random splits, and then one for those."""

    later: LaterRows
    trial: Trial
    table: pd.DataFrame


@study(method_study)
def later_rows_study(frame: pd.DataFrame, settings: Settings) -> LaterRows:
    if (name := settings.order) is None:
        raise InputError("Name the column that puts the rows in order of time.")
    dataset = dataset_of(frame, settings)
    column, form = column_of(dataset, name, "to order the rows by", settings.types.get(name))
    if not holds_numbers(column):
        raise InputError(f"{quote(name)} holds neither dates nor numbers, so it cannot put the rows in order.")
    times = column.to_numpy(dtype=float, na_value=np.nan)
    split, start, returning = split_in_time(dataset, times, name, settings.seed)
    result, began = held_out(frame, settings, settings.method, [split]), f"{start:.12g}"
    undated = int(np.isnan(times).sum())
    return LaterRows(name, as_date(start, form) if form else began, result, undated, returning, name in dataset.X)


@study(later_rows_study, trial_of, keep=0)
def time_study(frame: pd.DataFrame, settings: Settings) -> TimeStudy:
    """``settings.method`` on the latest quarter by ``settings.order``, beside its random splits."""
    later, records = later_rows_study(frame, settings), []
    trials = {"Random splits": trial_of(frame, settings), "Later rows": Trial.of(later.result, settings)}
    for name, trial in trials.items():
        result, error, allowed = trial.result, trial.result.error(trial.promise), trial.result.allowed(trial.promise)
        counted = result.judged_in(trial.promise) >= 0
        count = result.effective_size(counted)
        limit, verdict = judged(error, count, result.n_groups or result.n_ranked_in_all, 1 - allowed, TAIL)
        judgement = limit, verdict if trial.kept else SHORT
        shares = trial.price, trial.mean(trial.wrong, counted), allowed
        records.append((name, trial.count(counted), error, *share_interval(error, count, TAIL), *judgement, *shares))
    columns = ["tested on", "rows", "error", "low", "high", "luck explains", "verdict", "cost", "wrong", "allowed"]
    return TimeStudy(later, trials["Later rows"], pd.DataFrame(records, columns=columns))


def split_in_time(dataset: Dataset, times: Array, name: str, seed: int) -> tuple[Split, float, int]:
    """Also the first time tested, and how many later rows were of a known group. Equal times stay on one side."""
    moments, sizes = np.unique(times[~np.isnan(times)], return_counts=True)
    if len(moments) < 2:
        raise InputError(f"{quote(name)} has fewer than two different values, so no rows are later than others.")
    start = moments[1 + np.abs(sizes.cumsum()[:-1] / sizes.sum() - (1 - TEST_SHARE)).argmin()]
    train, later = np.flatnonzero(times < start), np.flatnonzero(times >= start)
    if len(train) < MIN_ROWS // 2 or len(set(dataset.y[train])) < 2:
        raise InputError(f"The earlier rows by {quote(name)} are too few to learn from, or all have one outcome.")
    new = later if dataset.groups is None else later[~np.isin(dataset.groups[later], dataset.groups[train])]
    if not len(new):
        raise InputError(
            f"Every later row by {quote(name)} is of a group that also has earlier rows, so no new group is left to "
            "test on. Clear the group to test on later rows of known groups."
        )
    test = np.random.default_rng(seed).permutation(new)[:MAX_TEST_ROWS]
    return Split(train, test, seed), float(start), len(later) - len(new)
