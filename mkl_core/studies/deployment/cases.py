"""One held-out case at a time: its neighbours, and what its answer rests on."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.knn import ConformalKNNClassifier
from mkl_core.conformal.mondrian import mondrian_of, subgroup_column
from mkl_core.conformal.neighbours import Nearest
from mkl_core.conformal.protocols import Calibrated, Predictor, gives_sets
from mkl_core.conformal.pvalues import p_values, rank_counts
from mkl_core.conformal.weighting import on_all_rows
from mkl_core.data.dataset import Dataset
from mkl_core.data.horizon import FollowUp
from mkl_core.data.origin import ClassRecord
from mkl_core.data.subgroups import Subgroups
from mkl_core.reading.numerals import MISSING
from mkl_core.resources import one_thread
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.dependencies import study
from mkl_core.studies.deployment.later_numbers import LaterNumbers, number_columns, number_style_of
from mkl_core.studies.deployment.prediction import predict_cases
from mkl_core.studies.deployment.reasons import Reason
from mkl_core.studies.deployment.remembered import origin_of, positive_of
from mkl_core.studies.deployment.risks import Risks
from mkl_core.studies.deployment.spelling import as_trained
from mkl_core.studies.deployment.typical import commonest, shown, typical_numbers, typical_row
from mkl_core.studies.methods import CHOSEN_METHOD, method_of
from mkl_core.studies.promise import Promise
from mkl_core.studies.settings import Settings
from mkl_core.studies.splits import Split, splits_of

_SIMILAR = 5
_FEWEST_FOR_A_COMPOSITE = 10
_RISKS_SHOWN = 3
_REASONS_SHOWN = 5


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
    method = method_of(settings.method, dataset.task)
    return FittedSplit(method.as_it_sees(dataset), split, *method.fit(dataset, settings, split))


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
        counts = rank_counts(scores, score, in_calibration, on_all_rows(model._rank_weights, known.in_calibration))[0]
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

    ``risks`` are in words: the positive class's if there are two, and otherwise the likeliest few. ``record`` is that
    of a clear answer's class. It is ``outranked`` if another class has a higher risk. Only where the training table is
    at hand are there ``similar`` rows, and each class's ``usual`` share, which is ``weighted`` if its rows are.
    """

    answer: pd.Series
    labels: list[str]
    leaning: str | float
    reasons: list[Reason]
    guarantee: str
    unusual: bool
    risks: dict[str, str]
    has_ranges: bool
    promise: Promise
    record: ClassRecord | None
    outranked: bool
    similar: pd.DataFrame = field(default_factory=lambda: pd.DataFrame({"id": [], "outcome": []}, dtype="str"))
    usual: dict[str, float] = field(default_factory=dict)
    follow_up: FollowUp | None = None
    weighted: bool = False


def card_from_model(model: Calibrated, case: pd.DataFrame, confidence_level: float | None = None) -> CaseCard:
    """Explain a one-row table, from the model alone."""
    predictions = (answers := predict_cases(model, case, reasons=_REASONS_SHOWN)).at(confidence_level)
    answer, risks, origin = predictions.table.iloc[0], predictions.risks, origin_of(model)
    labels = list(map(str, answers.classes[predictions.promise.sets(answers.values[0])])) if gives_sets(model) else []
    leaning = str(answer["prediction"]) if gives_sets(model) else float(answer["prediction"])
    return CaseCard(
        answer,
        labels,
        leaning,
        predictions.reasons[0],
        model.guarantee_,
        bool(predictions.n_unusual),
        _risks_shown(risks, positive_of(model)) if risks else {},
        risks is not None and risks.ranges is not None,
        predictions.promise,
        next((own for own in origin.tested if labels == [own.label] and confidence_level is None), None),
        risks is not None and risks.labels[risks.figures[0].argmax()] != leaning,
        follow_up=origin.follow_up,
    )


@one_thread()
def case_card(fitted: FittedSplit, case: pd.DataFrame, confidence_level: float | None) -> CaseCard:
    """`card_from_model`, with what the training table adds."""
    model, reference, dataset = fitted.model, fitted.model.reference_.on(case.columns), fitted.dataset
    card = card_from_model(model, case, confidence_level)
    similar = fitted.split.train[reference.nearest(reference.schema.read(model.matched(case)), _SIMILAR)]
    usual = dataset.on(fitted.split.train, []).class_shares.to_dict() if dataset.classes else {}
    alike = pd.DataFrame({"id": dataset.ids[similar], "outcome": dataset.y[similar]})
    return replace(card, similar=alike, usual=usual, follow_up=dataset.follow_up, weighted=dataset.weights is not None)


def _risks_shown(risks: Risks, positive: str | None) -> dict[str, str]:
    codes = np.argsort(-risks.figures[0], kind="stable")[:_RISKS_SHOWN].tolist()
    if len(risks.labels) == 2 and positive in risks.labels:
        codes = [risks.labels.index(positive)]
    return {risks.labels[code]: risks.in_words(0, code) for code in codes}


def typical_case(model: Calibrated) -> pd.Series:
    """`typical_row` for the columns that the model needs, as a user would type it."""
    reference, dates = model.reference_.on(set(model.used_columns_)), dict(origin_of(model).dates)
    row, mark = reference.schema.frame(typical_row(reference)).iloc[0], number_style_of(model).decimal
    numbers, texts = set(number_columns(model)), {}
    for name in reference.schema.kinds:
        text = "" if pd.isna(value := row[name]) else value if isinstance(value, str) else shown(value, dates.get(name))
        texts[name] = text.replace(".", mark) if name in numbers else text
    if subgroups := _subgroups_apart(model):
        edges = [shown(edge, subgroups.date_form).replace(".", mark) for edge in subgroups.edges]
        texts[subgroups.column] = (edges[len(edges) // 2 :] or subgroups.levels or [""])[0]
    return pd.Series(texts, dtype=object)


def categories_offered(model: Calibrated) -> dict[str, list[str]]:
    """The values that training saw in each column of categories."""
    offered, subgroups = dict(model.reference_.categories), _subgroups_apart(model)
    if subgroups and subgroups.levels and not subgroups.others:
        offered[subgroups.column] = list(subgroups.levels)
    return offered


def _subgroups_apart(model: Calibrated) -> Subgroups | None:
    """Those of a column that the model needs for its promise, and is no measurement."""
    mondrian = mondrian_of(model)
    return mondrian.subgroups if mondrian and set(subgroup_column(model)) - set(model.used_columns_) else None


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
    if pd.api.types.is_numeric_dtype(column):
        return typical_numbers(column.to_numpy(dtype=float, na_value=np.nan)[:, None])[0]
    return commonest(column)
