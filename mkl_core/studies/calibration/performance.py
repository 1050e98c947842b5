"""The chosen method's figures, beside those of logistic or ridge regression on the same held-out rows."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.pvalues import leads
from mkl_core.data.dataset import Dataset
from mkl_core.data.scores import RISK_UNITS
from mkl_core.errors import InputError
from mkl_core.resources import one_thread
from mkl_core.stats import metrics
from mkl_core.stats.bootstrap import Resampling
from mkl_core.stats.calibration_line import of_estimates
from mkl_core.stats.metrics import Estimate
from mkl_core.stats.reliability import reliability
from mkl_core.stats.weights import of_rows
from mkl_core.studies.calibration.baselines import ordinary_predictions
from mkl_core.studies.calibration.held_out import CalibrationStudy, method_study
from mkl_core.studies.calibration.intervals import IntervalResult
from mkl_core.studies.calibration.results import MethodResult, SetResult
from mkl_core.studies.dataset import dataset_of, plain_columns
from mkl_core.studies.dependencies import study
from mkl_core.studies.methods import colour_of, method_of, on_measurements
from mkl_core.studies.methods.classifiers import LOGISTIC
from mkl_core.studies.methods.regressors import LINE
from mkl_core.studies.promise import Promise
from mkl_core.studies.settings import Settings

Figures = dict[str, Estimate]


@dataclass(frozen=True)
class Scored:
    """One predictor over all splits. ``scores`` are its risks (rows, classes), or leads in p-value, or estimates."""

    label: str
    colour: int
    scores: Array
    gives_risks: bool
    overall: Figures
    by_class: dict[str, Figures]

    def figures(self, name: str | None) -> Figures:
        """For one class against the rest or, with None, the mean over classes."""
        each = list(self.by_class.values())
        if name is not None or not each:
            return self.by_class.get(name or "", {}) | self.overall
        return {key: metrics.mean_figure([own[key] for own in each]) for key in each[0]} | self.overall


@dataclass(frozen=True)
class Performance:
    """``rows``, ``fits`` and ``truth`` give each held-out prediction's row number, split and true code or value."""

    dataset: Dataset
    promise: Promise
    rows: Array
    fits: Array
    truth: Array
    chosen: Scored
    rival: Scored | None
    log_scale: bool = False
    given: bool = False

    @property
    def predictors(self) -> list[Scored]:
        return [self.chosen, self.rival] if self.rival else [self.chosen]

    @property
    def usual_class(self) -> str | None:
        """The positive one of two classes. With more, None, which stands for the mean over them."""
        return self.dataset.positive if len(self.chosen.by_class) == 2 else None

    @property
    def weights(self) -> Array | None:
        """Each prediction's."""
        return of_rows(self.dataset.weights, self.rows)

    @property
    def shortfall(self) -> Estimate:
        """Of a quantity: the mean of the truth less the chosen estimates. A row counts once."""
        rows, first = np.unique(self.rows, return_index=True)
        weights = np.ones(len(rows)) if self.dataset.weights is None else self.dataset.weights[rows]
        units = np.unique(self.dataset.units[rows], return_inverse=True)[1]
        return of_estimates(self.truth[first], self.chosen.scores[first], units, weights)["intercept"]

    def table(self, name: str | None) -> pd.DataFrame:
        records = [
            (scored.label, key, figure.value, figure.low, figure.high)
            for scored in self.predictors
            for key, figure in scored.figures(name).items()
        ]
        return pd.DataFrame(records, columns=["method", "figure", "value", "low", "high"])

    def roc_curve(self, scored: Scored, name: str | None) -> tuple[Array, Array]:
        codes = [code for code, own in enumerate(self.dataset.classes) if name in (own, None)]
        sides = [(self.truth == code, scored.scores[:, code]) for code in codes]
        curves = np.array([metrics.roc_curve(*own, self.fits, self.weights) for own in sides])
        defined = curves[np.isfinite(curves).all(axis=(1, 2))]
        rates, sensitivities = defined.mean(axis=0) if len(defined) else curves[0]
        return rates, sensitivities

    def reliability(self, scored: Scored, name: str | None) -> pd.DataFrame:
        """Of one class's risk or, with None, of the likeliest label's. A row counts once, when first held out."""
        rows, first = np.unique(self.rows, return_index=True)
        risks, tested = scored.scores[first], self.dataset.on(rows, [])
        codes = risks.argmax(axis=1) if name is None else self.dataset.classes.index(name)
        given = risks[np.arange(len(rows)), codes]
        return reliability(self.truth[first] == codes, given, tested.groups, tested.weights)


@study(method_study, ordinary_predictions, "confidence_level", "class_levels")
@one_thread()
def performance_study(frame: pd.DataFrame, settings: Settings) -> Performance:
    dataset, result = dataset_of(frame, settings), method_study(frame, settings)
    if method_of(settings.method, dataset.task).reads_scores:
        ours = None if dataset.only_scores else method_study(frame, on_measurements(settings))
        return _given(dataset, settings, result, ours)
    promise, rows, truth = result.promise(Promise.asked(settings)), result.rows, np.concatenate(result.truth)
    fits = np.repeat(np.arange(len(result.splits)), [len(split.test) for split in result.splits])
    resampling = result.resampling(len(result.splits) > 1)
    plain = np.concatenate(ordinary_predictions(frame, settings)) if plain_columns(dataset, settings) else None
    rival = None
    if isinstance(result, IntervalResult):
        chosen = _quantity(result.label, result.colour, np.concatenate(result.predictions), truth, resampling)
        if plain is not None:
            rival = _quantity("Ridge regression", colour_of(LINE, dataset.task), plain, truth, resampling)
        return Performance(dataset, promise, rows, fits, truth, chosen, rival, settings.log_scale)
    assert isinstance(result, SetResult)
    risks = None if result.risks is None else np.concatenate(result.risks)
    if result.key == LOGISTIC.key and not settings.panel:
        risks, plain = plain, None
    if plain is not None:
        with suppress(InputError):  # rows that suit the chosen method can be too few for the rival's folds
            ordinary = method_study(frame, replace(settings, method=LOGISTIC.key, panel=()))
            assert isinstance(ordinary, SetResult)
            label = f"{ordinary.label}, all measurements" if settings.panel else ordinary.label
            rival = _classes(replace(ordinary, label=label), plain, promise, fits, resampling)
    return Performance(dataset, promise, rows, fits, truth, _classes(result, risks, promise, fits, resampling), rival)


def audit_of(tested: CalibrationStudy, result: MethodResult) -> Performance | None:
    """The figures of one of a study's methods, if that is a given model."""
    if not method_of(result.key, task := tested.dataset.task).reads_scores:
        return None
    return _given(tested.dataset, tested.settings, result, tested.results.get(method_of(None, task).key))


def _given(dataset: Dataset, settings: Settings, given: MethodResult, ours: MethodResult | None) -> Performance:
    """A given model's scores are the same in every split, so they are ranked together."""
    truth = np.concatenate(given.truth)
    resampling, scored = given.resampling(ours is not None), []
    for result in filter(None, (given, ours)):
        if isinstance(result, IntervalResult):
            scored.append(_quantity(result.label, result.colour, np.concatenate(result.predictions), truth, resampling))
            continue
        assert isinstance(result, SetResult)
        assert result.risks
        own = _classes(result, np.concatenate(result.risks), Promise.asked(settings), None, resampling)
        if result is given and dataset.scores and dataset.scores.scale not in RISK_UNITS:
            own = _without_risks(own, dataset.scores.of_classes(dataset.classes)[given.rows], truth, resampling)
        scored.append(own)
    promise, rows = given.promise(Promise.asked(settings)), given.rows
    return Performance(dataset, promise, rows, 0 * rows, truth, scored[0], scored[1] if ours else None, given=True)


def _without_risks(linked: Scored, scores: Array, truth: Array, resampling: Resampling) -> Scored:
    """The link that turned scores into risks is ours, so the model gets no Brier score for it."""
    by_class = {
        name: {key: figure for key, figure in own.items() if key != "brier"}
        | {"auc": metrics.auc(truth == code, scores[:, code], resampling)}
        for code, (name, own) in enumerate(linked.by_class.items())
    }
    return replace(linked, scores=scores, gives_risks=False, by_class=by_class)


def _quantity(label: str, colour: int, estimates: Array, truth: Array, resampling: Resampling) -> Scored:
    return Scored(label, colour, estimates, False, metrics.quantity_figures(truth, estimates, resampling), {})


def _classes(
    result: SetResult, risks: Array | None, promise: Promise, fits: Array | None, resampling: Resampling
) -> Scored:
    truth, sets = np.concatenate(result.truth), np.concatenate(result.sets(promise))
    scores = leads(np.concatenate(result.p)) if risks is None else risks
    found = class_figures(result.stratum_names, truth, sets, scores, risks is not None, resampling, fits)
    return Scored(result.label, result.colour, scores, risks is not None, *found)


def class_figures(
    names: Sequence[str],
    truth: Array,
    sets: Array,
    scores: Array,
    are_risks: bool,
    resampling: Resampling,
    fits: Array | None = None,
    most_ranked: int | None = None,
) -> tuple[Figures, dict[str, Figures]]:
    """Overall, and for each class. With ``most_ranked``, an AUC draws at most so many cases and so many others."""
    likeliest, clear, by_class = scores.argmax(axis=1), sets.sum(axis=1) == 1, {}
    for code, name in enumerate(names):
        actual = truth == code
        rows = np.arange(len(truth)) if most_ranked is None else _some_of_each(actual, most_ranked)
        drawn = resampling.on(rows)
        own = {"auc": metrics.auc(actual[rows], scores[rows, code], drawn, None if fits is None else fits[rows])}
        if are_risks:
            own["brier"] = metrics.brier(actual, scores[:, code], resampling)
        own |= metrics.diagnostic_figures(actual, likeliest == code, np.ones_like(clear), resampling)
        when_clear = metrics.diagnostic_figures(actual, sets[:, code], clear, resampling)
        by_class[name] = own | {f"{key}_when_clear": figure for key, figure in when_clear.items()}
    return metrics.clear_figures(truth, sets, resampling), by_class


def _some_of_each(actual: Array, most: int) -> Array:
    rows = np.random.default_rng(0).permutation(len(actual))
    return np.append(rows[actual[rows]][:most], rows[~actual[rows]][:most])
