"""One held-out case at a time: its neighbours, and what its answer rests on."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import floor, log10
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.knn import ConformalKNNClassifier
from mkl_core.conformal.mondrian import subgroup_column
from mkl_core.conformal.neighbours import Nearest
from mkl_core.conformal.protocols import Calibrated, Predictor, gives_sets
from mkl_core.conformal.pvalues import p_values, rank_counts
from mkl_core.data.dataset import Dataset
from mkl_core.data.dates import as_date
from mkl_core.data.origin import ClassRecord
from mkl_core.reading.numerals import MISSING
from mkl_core.resources import one_thread
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.dependencies import study
from mkl_core.studies.deployment.later_numbers import LaterNumbers, number_columns, number_style_of
from mkl_core.studies.deployment.prediction import predict_cases
from mkl_core.studies.deployment.remembered import origin_of
from mkl_core.studies.deployment.risks import Risks
from mkl_core.studies.deployment.spelling import as_trained
from mkl_core.studies.methods import CHOSEN_METHOD, method_of
from mkl_core.studies.promise import Promise
from mkl_core.studies.settings import Settings
from mkl_core.studies.splits import Split, splits_of

_ROUNDING = 1e-10
_SIMILAR = 5
_FEWEST_FOR_A_COMPOSITE = 10
_RISKS_SHOWN = 3
_MEASUREMENTS_TRIED = 60
_MEASUREMENTS_SHOWN = 5


@dataclass(frozen=True)
class FittedSplit:
    """A predictor fitted on ``split.train``, with the features of ``split.test``."""

    dataset: Dataset
    split: Split
    model: Calibrated
    X_test: pd.DataFrame

    @property
    def test_ids(self) -> Array:
        return self.dataset.ids[self.split.test]


@study(CHOSEN_METHOD, "repeats")
def first_split_study(frame: pd.DataFrame, settings: Settings) -> FittedSplit:
    """``settings.method`` on the first of the calibration splits."""
    dataset = dataset_of(frame, settings)
    split = splits_of(dataset, settings.repeats, settings.seed)[0]
    return FittedSplit(dataset, split, *method_of(settings.method, dataset.task).fit(dataset, settings, split))


@dataclass(frozen=True)
class NeighbourView:
    """The paper's Figure 1: a case's nearest rows of each class, and for each label the steps to its p-value."""

    case_id: str
    truth: str
    k: int
    neighbours: pd.DataFrame
    steps: pd.DataFrame
    calibration_scores: dict[str, Array]


@one_thread()
def neighbour_view(fitted: FittedSplit, case: int) -> NeighbourView:
    """Explain test row number ``case`` of a fitted k-NN predictor."""
    model = fitted.model
    assert isinstance(model, ConformalKNNClassifier)
    known = model.known_
    neighbourhood, distances = next(known.distances_to_known(known.schema.read(fitted.X_test.iloc[[case]])))
    ids, neighbours, steps, calibration_scores = fitted.dataset.ids[fitted.split.train][model.sample_], [], [], {}
    for code, label in enumerate(model.classes_):
        alike = known.codes == code
        nearest = np.flatnonzero(alike)[np.argsort(distances[0, alike], kind="stable")[: known.k]]
        neighbours += [(label, ids[row], distances[0, row]) for row in nearest]
        scores, score = neighbourhood.scores(distances, code)
        in_calibration = known.in_calibration & (alike | (not model.per_class))
        counts = rank_counts(scores, score, in_calibration)[0]
        same, other = (Nearest.among(distances, mask, known.k).mean()[0] for mask in (alike, ~alike))
        steps.append((label, same, other, score[0], counts[0] + counts[1], counts[2], p_values(counts)))
        calibration_scores[label] = scores[0, in_calibration]
    columns = ["label", "distance to own", "distance to others", "score", "at least as strange", "ranked", "p-value"]
    return NeighbourView(
        fitted.test_ids[case],
        fitted.dataset.y[fitted.split.test[case]],
        known.k,
        pd.DataFrame(neighbours, columns=["class", "id", "distance"]),
        pd.DataFrame(steps, columns=columns),
        calibration_scores,
    )


@dataclass(frozen=True)
class CaseCard:
    """``answer`` is the case's row of predictions, ``labels`` its set, ``leaning`` its best label or estimate.

    A measurement's ``effect`` is how much the support for that label, or the estimate, would fall if the measurement
    were typical. ``risks`` are in words: the positive class's if there are two, and otherwise the likeliest few.
    ``usual`` has each class's share of the training rows, and ``record`` is that of a clear answer's class.
    It is ``outranked`` if another class has a higher risk.
    """

    answer: pd.Series
    labels: list[str]
    leaning: str | float
    similar: pd.DataFrame
    measurements: pd.DataFrame
    guarantee: str
    unusual: bool
    risks: dict[str, str]
    has_ranges: bool
    promise: Promise
    usual: dict[str, float]
    record: ClassRecord | None
    outranked: bool


@one_thread()
def case_card(fitted: FittedSplit, case: pd.DataFrame, confidence_level: float | None) -> CaseCard:
    """Explain a one-row table."""
    model, reference, dataset = fitted.model, fitted.model.reference_.on(case.columns), fitted.dataset
    predictions = (answers := predict_cases(model, case)).at(confidence_level)
    answer, risks = predictions.table.iloc[0], predictions.risks
    case, origin = model.matched(case), origin_of(model)
    similar = fitted.split.train[reference.nearest(reference.schema.read(case), _SIMILAR)]
    training, names = dataset.X.iloc[fitted.split.train], _most_unusual(reference, case)
    asked = list(dict.fromkeys([*reference.schema.kinds, *subgroup_column(model)]))
    variants = case[asked].iloc[[0] * (len(names) + 1)].astype(object).reset_index(drop=True)
    typical = {name: _typical(training[name]) for name in names}
    for row, name in enumerate(names, start=1):
        variants.loc[row, name] = typical[name]
    leaning: str | float
    labels = []
    if not gives_sets(model):
        support = model.predict(variants)
        leaning = float(support[0])
    else:
        p, best = model.predict_p(variants), list(model.classes_).index(answer["prediction"])
        support = p[:, best] - np.delete(p, best, axis=1).max(axis=1)
        leaning, labels = model.classes_[best], list(model.classes_[predictions.promise.sets(answers.values[0])])
    effects = support[0] - support[1:]
    moved = np.abs(effects) > _ROUNDING * np.abs(support).max()
    strongest = [i for i in np.argsort(-np.abs(effects), kind="stable")[:_MEASUREMENTS_SHOWN] if moved[i]]
    shown = [[_shown(value, dataset.dates.get(n)) for value in (case[n].iloc[0], typical[n])] for n in names]
    records = [(names[i], *shown[i], effects[i]) for i in strongest]
    return CaseCard(
        answer,
        labels,
        leaning,
        pd.DataFrame({"id": dataset.ids[similar], "outcome": dataset.y[similar]}),
        pd.DataFrame(records, columns=["measurement", "this case", "typical", "effect"]),
        model.guarantee_,
        bool(predictions.n_unusual),
        _risks_shown(risks, dataset.positive) if risks else {},
        risks is not None and risks.ranges is not None,
        predictions.promise,
        pd.Series(dataset.y[fitted.split.train]).value_counts(normalize=True).to_dict() if dataset.classes else {},
        next((own for own in origin.tested if labels == [own.label] and confidence_level is None), None),
        risks is not None and risks.labels[risks.figures[0].argmax()] != str(leaning),
    )


def _risks_shown(risks: Risks, positive: str | None) -> dict[str, str]:
    codes = np.argsort(-risks.figures[0], kind="stable")[:_RISKS_SHOWN].tolist()
    if len(risks.labels) == 2 and positive in risks.labels:
        codes = [risks.labels.index(positive)]
    return {risks.labels[code]: risks.in_words(0, code) for code in codes}


def _most_unusual(reference: Any, case: pd.DataFrame) -> list[str]:
    """The columns worth trying: every one, or on a wide table those where the case is furthest from typical."""
    schema = reference.schema
    lacked = {name for source in schema.having(schema.read(case)) for name in schema.sources[source]}
    known = pd.DataFrame(reference.rows.numbers, columns=schema.number_columns)
    distance = ((schema.read(case).numbers[0] - known.median()) / known.std()).abs().drop(list(schema.ids))
    names = [*schema.word_columns, *distance.sort_values(ascending=False).index]
    return [name for name in names if name not in lacked][:_MEASUREMENTS_TRIED]  # one value would feign a whole source


def typical_case(X: pd.DataFrame, model: Calibrated) -> pd.Series:
    """Each used column's median or commonest value, as text. An id has neither, so it is the first that is known."""
    schema = model.reference_.on(set(model.used_columns_)).schema
    dates = dict(origin_of(model).dates)
    texts = {
        name: schema.ids[name][0] if name in schema.ids else _shown(_typical(X[name]), dates.get(name))
        for name in schema.kinds
    }
    for name in subgroup_column(model):
        texts.setdefault(name, _shown(_typical(X[name]), None) if name in X else "")
    mark, numbers = number_style_of(model).decimal, number_columns(model)
    return pd.Series({name: text.replace(".", mark) if name in numbers else text for name, text in texts.items()})


def composite_case(fitted: FittedSplit, label: str | None) -> pd.DataFrame:
    """A made-up row: the medians and commonest values of a class, or of all rows if it is small. It has no text."""
    dataset, case = fitted.dataset, fitted.X_test.iloc[:1].astype(object)
    members = dataset.y == label
    rows = dataset.X[members] if members.sum() >= _FEWEST_FOR_A_COMPOSITE else dataset.X
    for name, kind in fitted.model.reference_.schema.kinds.items():
        if kind != "id":
            case[name] = np.nan if kind == "text" else _typical(rows[name])
    return case


def typed_case(model: Predictor, values: Mapping[str, str]) -> pd.DataFrame:
    """A one-row table from cells that were typed as the training file would have them."""
    gaps = ("", *origin_of(model).missing)
    row = pd.DataFrame([{name: None if text.strip() in gaps else text.strip() for name, text in values.items()}])
    return as_trained(row.astype(object), LaterNumbers(model, number_style_of(model), MISSING, is_text=False))


def _typical(column: pd.Series) -> Any:
    """Rounded to a small part of the spread, so that it is no one row's value, and reads back as it is shown."""
    if pd.api.types.is_numeric_dtype(column):
        low, median, high = column.astype(float).quantile([0.25, 0.5, 0.75])
        digits = 1 - floor(log10(high - low)) if high > low else 15
        return float(f"{round(median, digits):.5g}")
    return next(iter(column.mode()), np.nan)


def _shown(value: Any, date_form: str | None) -> str:
    if date_form and pd.notna(value):
        return as_date(value, date_form)
    return "blank" if pd.isna(value) else f"{value + 0:.5g}" if pd.api.types.is_number(value) else str(value)
