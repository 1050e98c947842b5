"""Does 95% mean 95%, and how often is the answer useful? Measured on held-out folds."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.protocols import SetPredictor, gives_risks, gives_sets, is_selective
from mkl_core.data.dataset import Dataset
from mkl_core.parallel import run_each
from mkl_core.progress import track
from mkl_core.resources import one_thread
from mkl_core.stats.weights import weighted_quantile
from mkl_core.studies.calibration.intervals import IntervalResult
from mkl_core.studies.calibration.population import Population
from mkl_core.studies.calibration.results import LEVELS, MethodResult, SetResult
from mkl_core.studies.dataset import dataset_of, subgroups_of
from mkl_core.studies.dependencies import study
from mkl_core.studies.methods import CHOSEN_METHOD, EVERY_METHOD, STANDARD, colour_of, method_of
from mkl_core.studies.methods.method import Method
from mkl_core.studies.relevance.panel_search import chosen_afresh, lacking
from mkl_core.studies.settings import Settings
from mkl_core.studies.splits import Split, splits_of
from mkl_core.studies.wording import Worded


@dataclass(frozen=True)
class CalibrationStudy(Worded):
    """What `calibration_study` returns, and describes."""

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
    def chosen(self) -> MethodResult:
        return self.results.get(self.settings.method or "") or next(iter(self.results.values()))


@study(CHOSEN_METHOD, "repeats", keep=32)
def method_study(frame: pd.DataFrame, settings: Settings) -> MethodResult:
    """The held-out predictions of ``settings.method`` alone."""
    return held_out(frame, settings, settings.method)


@study(method_study, EVERY_METHOD, "methods", "max_error", "confidence_level", "class_levels", keep=0)
def calibration_study(frame: pd.DataFrame, settings: Settings) -> CalibrationStudy:
    """Test the promise: deal the rows into folds, and predict each fold from the others.

    Parameters
    ----------
    frame : DataFrame
        A row for each case, with the target among the columns.
    settings : Settings
        ``methods`` are compared, over ``repeats`` splits.

    Returns
    -------
    CalibrationStudy
        ``finding``
            How often the chosen method was right, was wrong and referred, and whether it kept the promise.
        ``table``
            A row for each method and level: the mean count of ``empty``, ``single`` and ``multiple`` sets in a
            split, or the ``width``; the ``error``; and ``low`` and ``high``, the range that sampling error explains.
        ``results``, ``chosen``
            Each method's held-out predictions by its key, all on the same splits, and those of ``settings.method``.
            They give ``error(level)``, ``cost(level)`` and ``by_stratum(level)``, the error in each class.
        ``levels``, ``settings``, ``dataset``
            The confidence levels in the table, and what was studied.

    Examples
    --------
    >>> import mkl_core as mkl
    >>> from sklearn.datasets import load_breast_cancer
    >>> frame = load_breast_cancer(as_frame=True).frame
    >>> study = mkl.calibration_study(frame, mkl.Settings("target", methods=["knn"], repeats=2))
    >>> list(study.table.columns)
    ['method', 'confidence', 'empty', 'single', 'multiple', 'error', 'low', 'high']
    >>> study.results["knn"].error(0.9) < 0.15
    True
    """
    dataset = dataset_of(frame, settings)
    keys = track(compared_methods(settings, dataset))
    return CalibrationStudy(
        settings, dataset, {key: method_study(frame, replace(settings, method=key)) for key in keys}
    )


def compared_methods(settings: Settings, dataset: Dataset) -> list[str]:
    """The settings' own list, the standard three, or a given model and ours. The chosen one is always among them."""
    usual = [method_of(key, dataset.task) for key in ("score", None)] if dataset.scores else STANDARD[dataset.task]
    able = [m.key for m in usual if m.suits(dataset) and (not settings.per_subgroup or m.promises_subgroups(settings))]
    listed = settings.methods or able
    return list(dict.fromkeys([*listed, *filter(None, [settings.method])]))


def held_out(
    frame: pd.DataFrame, settings: Settings, key: str | Method | None, splits: list[Split] | None = None
) -> MethodResult:
    dataset = dataset_of(frame, settings)
    method = key if isinstance(key, Method) else method_of(key, dataset.task)
    splits = splits or splits_of(dataset, settings.repeats, settings.seed)
    settings = replace(settings, panel=()) if method.reads_scores else settings
    each, panel_notes = _for_each_split(frame, settings, splits)
    calls = [(dataset, own, method, split) for own, split in zip(each, splits, strict=True)]
    fits = run_each(_predict_split, calls, f"Testing: {method.label}")
    predictions, calibration_sizes, facts = (list(column) for column in zip(*fits, strict=True))
    shared = (
        method.key,
        method.label,
        colour_of(method, dataset.task),
        facts[0].guarantee_,
        [*facts[0].notes_, *panel_notes],
        splits,
    )
    n_groups = min(filter(None, (getattr(fact, "n_groups_", None) for fact in facts)), default=None)
    learned: dict[str, Any] = {
        "n_groups": n_groups,
        "groups": dataset.groups,
        "sample_weight": dataset.weights,
        "population": Population.of(dataset),
        "lacks": lacking(frame, settings),
        "weights": _side_by_side([getattr(fact, "weights_", None) for fact in facts]),
    }
    if (codes := dataset.outcome.strata) is None:
        truth = [dataset.y[split.test] for split in splits]
        cuts = weighted_quantile(dataset.y, [1 / 3, 2 / 3], dataset.weights)
        thirds = [np.searchsorted(cuts, values) for values in truth]
        names = ("lowest third", "middle third", "highest third")
        X = method.as_it_sees(dataset).X
        if settings.per_subgroup and settings.by and settings.by not in X:
            X = X.join(subgroups_of(dataset, settings)[0])
        cases = [X.iloc[split.test] for split in splits]
        for model in (fact for fact in facts if hasattr(fact, "reference_")):
            # The model in use will have seen a held-out row's sources. One endless interval would hide every width.
            model.reference_ = replace(model.reference_, patterns=None)
        return IntervalResult(
            *shared, int(np.min(calibration_sizes)), truth, thirds, names, predictions, facts, cases, **learned
        )
    # A fold that ranks no row of a class says nothing of the level that the other folds support.
    truth, by_class = (
        [codes[split.test] for split in splits],
        np.ma.masked_equal(calibration_sizes, 0).min(axis=0).filled(0),
    )
    per_class = settings.per_class and not settings.max_error
    n_calibration = int(by_class.sum() if per_class else by_class.max())
    return SetResult(
        *shared,
        n_calibration,
        truth,
        truth,
        dataset.classes,
        predictions,
        by_class,
        per_class,
        None if facts[0].risks is None else [fact.risks for fact in facts],
        np.array([fact.least_errors for fact in facts]) if settings.max_error else None,
        **learned,
    )


def _side_by_side(shares: list[pd.Series | None]) -> pd.DataFrame | None:
    return None if shares[0] is None else pd.concat(shares, axis=1, ignore_index=True).fillna(0.0)


def _for_each_split(frame: pd.DataFrame, settings: Settings, splits: list[Split]) -> tuple[list[Settings], list[str]]:
    """A panel that was chosen with the test rows' labels would flatter the test, so each split chooses its own."""
    if not settings.panel:
        return [settings] * len(splits), []
    if panels := chosen_afresh(frame, settings, splits):
        note = "Each split chose its own panel without its test rows, so the errors include the cost of choosing."
        return [replace(settings, panel=panel) for panel in panels], [note]
    note = "The panel was tested as given. If it was chosen by looking at these rows, new ones will fare worse."
    return [settings] * len(splits), [note]


@dataclass(frozen=True)
class _Facts:
    """What outlives a fitted classifier, which can be large."""

    guarantee_: str
    notes_: list[str]
    n_groups_: int | None
    risks: Array | None
    weights_: pd.Series | None
    least_errors: Array


@one_thread()
def _predict_split(dataset: Dataset, settings: Settings, method: Method, split: Split) -> tuple[Array, Array, Any]:
    model, X_test = method.fit(dataset, settings, split)
    if not gives_sets(model):
        return model.predict(X_test), model.n_ranked_, model
    calibration_sizes = np.full(len(dataset.classes), 0 if model.per_class else model.n_ranked_.max())
    calibration_sizes[seen := pd.Index(dataset.classes).get_indexer(model.classes_)] = model.n_ranked_
    p, risks = all_p_values(model, X_test, dataset.classes), None
    if gives_risks(model):
        risks = for_every_class(model.predict_proba(X_test), model.classes_, dataset.classes)
    scorer, least_errors = model, np.ones(len(dataset.classes))
    if is_selective(model):
        scorer, least_errors[seen] = model.estimator, model.least_errors_
    learned = getattr(model, "n_groups_", None), risks, getattr(scorer, "weights_", None), least_errors
    return p, calibration_sizes, _Facts(model.guarantee_, model.notes_, *learned)


def all_p_values(model: SetPredictor, X: pd.DataFrame, classes: tuple[str, ...]) -> Array:
    """p-values for every class. One that the training rows lacked is never offered, so it counts as missed."""
    p = for_every_class(own := model.predict_p(X), model.classes_, classes)
    if is_selective(model):  # where a referral rules nothing out
        p[:, ~np.isin(classes, model.classes_)] = own.min(axis=1, keepdims=True)
    return p


def for_every_class(values: Array, seen: Array, classes: tuple[str, ...]) -> Array:
    """From a column for each class ``seen`` in training to one for each of ``classes``, with 0 for the rest."""
    widened = np.zeros((len(values), len(classes), *values.shape[2:]))
    widened[:, pd.Index(classes).get_indexer(seen)] = values
    return widened
