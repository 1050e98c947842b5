"""A true online run: each case is predicted, and then joins the training rows."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.pvalues import prediction_sets
from mkl_core.data.dataset import Dataset
from mkl_core.errors import InputError
from mkl_core.parallel import run_each
from mkl_core.resources import one_thread
from mkl_core.stats.coverage import running_errors
from mkl_core.studies.calibration.held_out import all_p_values
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.dependencies import study
from mkl_core.studies.methods import CHOSEN_METHOD, method_of
from mkl_core.studies.settings import Settings
from mkl_core.studies.splits import Split

MAX_CASES = 400
_HEAD_START = 10


@dataclass(frozen=True)
class OnlineRun:
    """The p-value of each case's true label, in the order of arrival, with its ``sample_weight``."""

    label: str
    guarantee: str
    true_p: Array
    sample_weight: Array | None = None

    def run(self, confidence_level: float) -> tuple[Array, Array, Array]:
        """Errors so far, and the band that holds along the whole run."""
        missed = ~prediction_sets(self.true_p, confidence_level)
        return running_errors(missed, self.sample_weight, None, confidence_level)


@study(CHOSEN_METHOD)
def online_study(frame: pd.DataFrame, settings: Settings) -> OnlineRun:
    """Refit ``settings.method`` for each of up to 400 shuffled cases. A group arrives all at once."""
    dataset = dataset_of(frame, settings)
    units = np.arange(len(dataset.y)) if dataset.groups is None else dataset.groups
    arrival = np.random.default_rng(settings.seed).permutation(units.max() + 1)[units]
    order = np.argsort(arrival, kind="stable")[:MAX_CASES]
    starts = [*(np.flatnonzero(np.diff(arrival[order])) + 1).tolist(), len(order)]
    splits = [
        Split(order[:start], order[start:stop], settings.seed + start)
        for start, stop in pairwise(starts)
        if start >= _HEAD_START and len(set(dataset.y[order[:start]])) > 1 and np.ptp(units[order[:start]])
    ]
    if not splits:
        raise InputError(
            f"An online run starts from {_HEAD_START} rows of two classes, and no case is left after that."
        )
    steps = run_each(_true_p, [(dataset, settings, split) for split in splits], "Playing the cases in")
    label = method_of(settings.method, dataset.task).label
    weights = dataset.on(np.concatenate([split.test for split in splits])).weights
    return OnlineRun(label, steps[-1][1], np.concatenate([p for p, _ in steps]), weights)


@one_thread()
def _true_p(dataset: Dataset, settings: Settings, split: Split) -> tuple[Array, str]:
    model, X_new = method_of(settings.method, dataset.task).fit(dataset, settings, split)
    codes = pd.Index(dataset.classes).get_indexer(dataset.y[split.test])
    return all_p_values(model, X_new, dataset.classes)[np.arange(len(codes)), codes], model.guarantee_
