"""What a table of later rows offers a check."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.protocols import Predictor, is_calibrated
from mkl_core.conformal.reference import Reference
from mkl_core.data.schema import Rows
from mkl_core.studies.check.groups import training_copies, training_rows
from mkl_core.studies.check.population import Design
from mkl_core.studies.check.truth import Truth, truth_of
from mkl_core.studies.deployment.prediction import Answers
from mkl_core.studies.deployment.remembered import origin_of

_TIMES_CHANCE = 3
_MOST_UNKNOWN = 0.1


@dataclass(frozen=True)
class Seen:
    """``rows`` masks those that repeat a row which the model was made from. With ``spoil``, leaving them out is no
    cure: they are most of the table, or the model keeps too few of its rows to know the others.
    """

    rows: Array
    spoil: bool = False

    @property
    def left_out(self) -> Array:
        return self.rows & (not self.spoil)


def outcome_column(model: Predictor, frame: pd.DataFrame) -> str | None:
    """The column that the model was trained to predict, if it is there and not wholly blank."""
    target = origin_of(model).target
    return target if target in frame and frame[target].notna().any() else None


def fresh_truth(
    answers: Answers, frame: pd.DataFrame, target: str, copies: Array, models: list[Any], design: Design
) -> tuple[Truth, Seen]:
    """The weighted outcomes, without the ``copies`` and the rows that made the ``models``."""
    every = truth_of(answers.model, frame, target).without(copies)
    seen = seen_rows(answers.X, models, (truth := design.weighed(every, answers, frame, target)).rows)
    return design.weighed(every.without(seen.left_out), answers, frame, target) if seen.left_out.any() else truth, seen


def seen_rows(X: pd.DataFrame, models: list[Any], used: Array | slice = slice(None)) -> Seen:
    """``used`` are the rows that would be tested or ranked."""
    rows, unknown = np.zeros(len(X), dtype=bool), 0.0
    for reference in (model.reference_ for model in models if is_calibrated(model)):
        rows |= (own := _matches(reference, X))
        unknown += own.sum() * (training_rows(reference) / len(reference.rows) - 1)
    return Seen(rows, bool(rows[used].mean() >= 0.5 or unknown > _MOST_UNKNOWN * (~rows).sum()))


def _matches(reference: Reference, X: pd.DataFrame) -> Array:
    """None, where so few values are possible that fresh rows would match about as often."""
    known, new = _hashes(reference.rows), _hashes(reference.schema.read(X))
    if not (matched := new.isin(known).to_numpy()).any():
        return matched
    chance = known[~training_copies(reference)].duplicated(keep=False).mean()
    same_table = len(new) >= training_rows(reference) and np.array_equal(new.iloc[reference.places], known)
    if same_table or np.array_equal(np.sort(new), np.sort(known)):
        return matched & (np.arange(len(new)) < training_rows(reference))
    return matched & (matched.mean() > _TIMES_CHANCE * chance)


def _hashes(rows: Rows) -> pd.Series:
    columns = pd.concat([pd.DataFrame(rows.numbers), pd.DataFrame(rows.words)], axis=1, ignore_index=True)
    return pd.util.hash_pandas_object(columns, index=False)
