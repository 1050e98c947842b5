"""Does 95% mean 95%, and how often is the answer useful? Measured on repeated held-out splits."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.dataset import Dataset
from mkl_core.models.parallel import run_each
from mkl_core.phrases import level, percent
from mkl_core.progress import track
from mkl_core.resources import one_thread
from mkl_core.studies.calibration.results import LEVELS, IntervalResult, MethodResult, SetResult
from mkl_core.studies.methods import STANDARD, method_of
from mkl_core.studies.settings import Settings
from mkl_core.studies.splits import ONE_SPLIT_ABOVE, Split, claimed_columns, dataset_of, splits_of

GROUP_NOTE = (
    "Each group stays on one side of every split, so the errors are those for groups never seen. Rows of one group are "
    "not independent, so the promise is only approximate, luck's range is wider than drawn, and no single group is "
    "promised anything."
)


@dataclass(frozen=True)
class CalibrationStudy:
    """``results`` maps each method's key to its held-out predictions, all on the same splits."""

    settings: Settings
    dataset: Dataset
    results: dict[str, MethodResult]

    @property
    def levels(self) -> tuple[float, ...]:
        return tuple(sorted({*LEVELS, self.settings.confidence_level}))

    @property
    def table(self) -> pd.DataFrame:
        """A row for each method and confidence level."""
        tables = {result.label: result.counts(self.levels) for result in self.results.values()}
        return pd.concat(tables, names=["method"]).reset_index(level=0).reset_index(drop=True)

    @property
    def readable_table(self) -> pd.DataFrame:
        table = self.table.round(dict.fromkeys(["empty", "single", "multiple"], 1))
        luck = table.pop("low").map(percent) + " to " + table.pop("high").map(percent)
        shares = {"confidence": table["confidence"].map(level), "error": table["error"].map(percent)}
        return table.assign(**shares, **{"luck explains": luck})

    @property
    def notes(self) -> list[str]:
        promise = self.settings.confidence_level
        notes = [note for result in self.results.values() for note in (*result.notes, result.too_few(promise)) if note]
        weaker = [result.weakness for result in self.results.values() if result.weakness]
        return list(dict.fromkeys([*weaker, *notes]))


def calibration_study(frame: pd.DataFrame, settings: Settings) -> CalibrationStudy:
    """Fit each method on random 75% parts of the rows, and keep its predictions for the other 25%."""
    dataset = dataset_of(frame, settings)
    keys = track(compared_methods(settings, dataset.task))
    return CalibrationStudy(settings, dataset, {key: held_out(dataset, settings, key) for key in keys})


def compared_methods(settings: Settings, task: str) -> list[str]:
    """The settings' own list, or the standard three. The chosen method is always among them."""
    return list(dict.fromkeys([*(settings.methods or STANDARD[task]), *filter(None, [settings.method])]))


def method_study(frame: pd.DataFrame, settings: Settings) -> MethodResult:
    """The held-out predictions of ``settings.method`` alone."""
    return held_out(dataset_of(frame, settings), settings, settings.method)


def method_settings(settings: Settings, key: str | None, task: str) -> Settings:
    """Only what one method's `method_study` depends on, so that other changes need no refit."""
    method = method_of(key, task)
    own = replace(settings.only(*method.fields, "repeats", "per_class"), method=method.key)
    return own if "kernels" in method.fields else replace(own, exclude=(*own.exclude, *claimed_columns(settings)))


def held_out(dataset: Dataset, settings: Settings, key: str | None, splits: list[Split] | None = None) -> MethodResult:
    method, splits = method_of(key, dataset.task), splits or splits_of(dataset, settings)
    fits = run_each(_predict_split, [(dataset, settings, key, split) for split in splits], f"Testing: {method.label}")
    predictions, ranked, facts = (list(column) for column in zip(*fits, strict=True))
    notes = list(facts[0].notes_)
    if len(dataset.y) > ONE_SPLIT_ABOVE:
        notes.append(f"With {len(dataset.y):,} rows, one split with {len(splits[0].test):,} test rows is enough.")
    if dataset.groups is not None:
        notes.append(GROUP_NOTE)
    if "epsilon" in method.fields and settings.epsilon != "cv":
        notes.append("ε was set by hand. If it was chosen by looking at these rows, the result flatters it a little.")
    shared = (method.key, method.label, facts[0].guarantee_, notes, splits)
    if dataset.task == "regression":
        truth, cuts = [dataset.y[split.test] for split in splits], np.quantile(dataset.y, [1 / 3, 2 / 3])
        thirds = [np.searchsorted(cuts, values) for values in truth]
        names = ("lowest third", "middle third", "highest third")
        return IntervalResult(*shared, int(np.min(ranked)), truth, thirds, names, predictions, facts)
    codes = pd.Index(dataset.classes).get_indexer(dataset.y)
    truth, by_class = [codes[split.test] for split in splits], np.min(ranked, axis=0)
    n_ranked = int(by_class.sum() if settings.per_class else by_class.max())
    return SetResult(*shared, n_ranked, truth, truth, dataset.classes, predictions, by_class, settings.per_class)


@dataclass(frozen=True)
class _Facts:
    """What outlives a fitted classifier, which can be large."""

    guarantee_: str
    notes_: list[str]


@one_thread()
def _predict_split(dataset: Dataset, settings: Settings, key: str | None, split: Split) -> tuple[Array, Array, Any]:
    model, X_test = method_of(key, dataset.task).fit(dataset, settings, split)
    if dataset.task == "regression":
        return model.predict(X_test), model.n_ranked_, model
    ranked = np.full(len(dataset.classes), 0 if settings.per_class else model.n_ranked_.max())
    ranked[pd.Index(dataset.classes).get_indexer(model.classes_)] = model.n_ranked_
    return all_p_values(model, X_test, dataset.classes), ranked, _Facts(model.guarantee_, model.notes_)


def all_p_values(model: Any, X: pd.DataFrame, classes: tuple[str, ...]) -> Array:
    """p-values for every class. One that the training rows lacked is never offered, so it counts as missed."""
    p = np.zeros((len(X), len(classes)))
    p[:, pd.Index(classes).get_indexer(model.classes_)] = model.predict_p(X)
    return p
