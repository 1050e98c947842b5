"""The outcomes of later rows, matched to what a model was trained on."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.protocols import Classifier, Predictor, is_classifier
from mkl_core.data.frames import as_pandas
from mkl_core.data.horizon import FollowUp
from mkl_core.data.labels import as_labels
from mkl_core.data.roles import require_column, with_text_names
from mkl_core.errors import InputError
from mkl_core.phrases import counted, quote, quoted
from mkl_core.stats.weights import of_rows
from mkl_core.studies.deployment.later_numbers import LaterNumbers, number_style_of
from mkl_core.studies.deployment.remembered import origin_of
from mkl_core.studies.deployment.spelling import label_spellings


@dataclass(frozen=True)
class Truth:
    """``rows`` are the positions of the rows with an outcome, and ``values`` their class codes or quantities.

    Their ``weights`` allow for sampling, for any ``follow_up`` that ended early, and for a given ``prevalence``.
    """

    rows: Array
    values: Array
    n_blank: int
    notes: tuple[str, ...]
    weights: Array | None = None
    follow_up: FollowUp | None = None
    prevalence: float | None = None

    def noting(self, note: str) -> "Truth":
        return replace(self, notes=(*self.notes, note))

    def without(self, left_out: Array) -> "Truth":
        """``left_out`` masks rows of the whole table."""
        if not (kept := ~left_out[self.rows]).any():
            raise InputError("Every row with an outcome repeats another, or a training row. Give fresh rows.")
        weights = of_rows(self.weights, kept)
        return replace(self, rows=self.rows[kept], values=self.values[kept], weights=weights)


def truth_of(model: Predictor, frame: pd.DataFrame, target: str) -> Truth:
    frame = with_text_names(as_pandas(frame))
    require_column(frame, target := str(target), "to take the outcomes from")
    if not len(frame):
        raise InputError("The table has no rows. Give rows whose outcome is known.")
    column, notes = frame[target].reset_index(drop=True), list[str]()
    values = (_codes(model, column, notes) if is_classifier(model) else _quantities(model, column)).dropna()
    if values.empty:
        raise InputError(f"{quote(target)} is blank in every row. Give rows whose outcome is known.")
    if n_blank := len(frame) - len(values):
        notes.append(f"Left out {counted(n_blank, 'row')} with a blank {quote(target)}.")
    return Truth(values.index.to_numpy(), values.to_numpy(), n_blank, tuple(notes))


def _codes(model: Classifier, column: pd.Series, notes: list[str]) -> pd.Series:
    classes, labels = as_labels(pd.Series(model.classes_)).tolist(), as_labels(column).dropna()
    given = set(labels.unique())
    read = {label: label for label in given & set(classes)} | label_spellings(model, given - set(classes), classes)
    unknown = sorted(given - set(read))
    rest = next((label for label in classes if len(classes) == 2 and label.removeprefix("not ") != label), None)
    # One class was set against the rest. A file that itself says “not …” has no rest to merge.
    if unknown and rest and rest.removeprefix("not ") in classes and rest not in read.values():
        notes.append(f"Counted {quoted(unknown)} as {quote(rest)}.")
        read |= dict.fromkeys(unknown, rest)
    elif unknown:
        raise InputError(
            f"{quote(column.name)} holds {quoted(unknown)}, which the model does not know. Its labels are "
            f"{quoted(classes)}. Correct those cells, or leave them blank."
        )
    return labels.map({label: classes.index(known) for label, known in read.items()}).astype(int)


def _quantities(model: Predictor, column: pd.Series) -> pd.Series:
    later = LaterNumbers(model, number_style_of(model))
    cells = column if pd.api.types.is_numeric_dtype(column) else later.read(origin_of(model).target, column)
    values = pd.to_numeric(cells, errors="coerce").astype(float)
    if (strays := np.flatnonzero(cells.notna() & ~np.isfinite(values))).size:
        raise InputError(
            f"The model predicts a quantity, but {quote(column.name)} holds {quote(column[strays[0]])} in row "
            f"{strays[0] + 1}. Correct the cell or leave it blank."
        )
    return values
