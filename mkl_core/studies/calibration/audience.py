"""The numbers behind the story for an audience: a hundred cases, an overconfident model, and a world that shifts."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.pvalues import prediction_sets
from mkl_core.progress import track
from mkl_core.studies.calibration.held_out import all_p_values
from mkl_core.studies.calibration.intervals import intervals_at, outside
from mkl_core.studies.calibration.ordinary import ordinary_predictions
from mkl_core.studies.calibration.results import MethodResult
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.dependencies import study
from mkl_core.studies.deployment.cases import first_split_study
from mkl_core.studies.settings import Settings
from mkl_core.studies.splits import splits_of

SURE = 0.9
SHIFTS = (0.0, 0.25, 0.5, 0.75, 1.0)
_SHIFTED_ROWS = 1_000


def of_a_hundred(counts: Array) -> Array:
    """Whole numbers that add up to 100, in which nothing that happened is rounded down to none."""
    exact = 100 * counts / counts.sum()
    whole = np.maximum(np.floor(exact), counts > 0).astype(int)
    while whole.sum() < 100:
        whole[np.argmax(exact - whole)] += 1
    while whole.sum() > 100:
        whole[np.argmax(np.where(whole > 1, whole - exact, -np.inf))] -= 1
    return whole


def opening_level(result: MethodResult) -> float:
    """The lowest usual promise at which "not sure" is plain to see, and that the rows can support."""
    supported = [level for level in (0.9, 0.95, 0.99) if result.supports(level)] or [0.8]
    if not hasattr(result, "p"):
        return supported[0]
    return next((level for level in supported if of_a_hundred(result.outcomes(level))[1] >= 5), supported[-1])


@dataclass(frozen=True)
class OrdinaryModel:
    """A model that always answers, on held-out rows. ``blunders`` are its sure mistakes, or its largest misses."""

    n_cases: int
    typical_miss: float
    blunders: pd.DataFrame


@study(ordinary_predictions)
def ordinary_study(frame: pd.DataFrame, settings: Settings) -> OrdinaryModel:
    """Logistic or ridge regression on the calibration splits. A row counts once, the first time it is held out."""
    dataset, tables = dataset_of(frame, settings), []
    splits = splits_of(dataset, settings.repeats, settings.seed)
    for split, said in zip(splits, ordinary_predictions(frame, settings), strict=True):
        table = pd.DataFrame({"id": dataset.ids[split.test], "said": 0.0, "truth": dataset.y[split.test]})
        if dataset.task == "classification":
            table["said"], table["sure"] = np.array(dataset.classes)[said.argmax(axis=1)], said.max(axis=1)
        else:
            table["said"] = said
        tables.append(table.set_axis(split.test))
    cases = pd.concat(tables)
    cases = cases[~cases.index.duplicated()]
    if dataset.task == "regression":
        cases["miss"] = (cases["said"] - cases["truth"]).abs()
        return OrdinaryModel(len(cases), float(cases["miss"].median()), cases.nlargest(5, "miss"))
    wrong = cases[cases["said"] != cases["truth"]]
    blunders = wrong[wrong["sure"] >= SURE].sort_values("sure", ascending=False)
    return OrdinaryModel(len(cases), len(wrong) / len(cases), blunders)


@dataclass(frozen=True)
class ShiftStudy:
    """``errors(level)`` has the error for each of `SHIFTS`, on shifted copies of the test rows."""

    errors: Callable[[float], Array]


@study(first_split_study)
def shift_study(frame: pd.DataFrame, settings: Settings) -> ShiftStudy:
    """Move each test row part of the way towards a training row with another outcome, and keep its own outcome.

    A column that is not a number is swapped outright, in that share of the rows.
    """
    fitted = first_split_study(frame, settings)
    dataset, X = fitted.dataset, fitted.X_test.iloc[:_SHIFTED_ROWS].reset_index(drop=True)
    truth, train = dataset.y[fitted.split.test[:_SHIFTED_ROWS]], fitted.split.train
    sides, test_sides = dataset.y[train], truth
    if dataset.task == "regression":
        sides, test_sides = (values >= np.mean(dataset.y[train]) for values in (sides, truth))
    generator, others = np.random.default_rng(settings.seed), {side: train[sides != side] for side in set(test_sides)}
    partners = dataset.X.iloc[[generator.choice(others[side]) for side in test_sides]].reset_index(drop=True)
    kinds, copies = fitted.model.reference_.schema.kinds, []
    for size in track(SHIFTS, "Shifting the data"):
        swapped, columns = np.arange(len(X)) < size * len(X), {}
        for name, kind in kinds.items():
            values, goals = X[name], partners[name]
            columns[name] = (
                values + size * (goals - values).fillna(0) if kind == "number" else values.mask(swapped, goals)
            )
        copies.append(pd.DataFrame(dict(X.items()) | columns))
    if dataset.task == "regression":
        return ShiftStudy(
            lambda level: np.array([outside(truth, intervals_at(fitted.model, X, [level])[0]).mean() for X in copies])
        )
    true = np.arange(len(X)), pd.Index(dataset.classes).get_indexer(truth)
    p = np.array([all_p_values(fitted.model, shifted, dataset.classes)[true] for shifted in copies])
    return ShiftStudy(lambda level: 1 - prediction_sets(p, level).mean(axis=1))
