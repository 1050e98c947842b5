"""Numbers in new rows, read as the training table's were, however few the rows and whatever their format."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

from mkl_core.arrays import Array
from mkl_core.conformal.protocols import Predictor
from mkl_core.data.labels import as_labels
from mkl_core.errors import InputError
from mkl_core.models.inputs import schema_of
from mkl_core.phrases import counted, quote
from mkl_core.reading.cells import ColumnForm
from mkl_core.reading.columns import bound_notes
from mkl_core.reading.numerals import GAPS_AMONG_NUMBERS, NumberStyle
from mkl_core.reading.quantities import DAYS, read_quantities, same_unit, shifted
from mkl_core.studies.deployment.remembered import forms_of, options_used, origin_of

TRUTH_VALUES = {"true": "1", "false": "0"}
_STEPS_IN_A_DAY = {DAYS: 1, "hours": 24, "minutes": 1_440, "seconds": 86_400}
_LARGEST_RATIO = 5


def number_style_of(model: Predictor) -> NumberStyle:
    used = options_used(model)
    return NumberStyle(used.get("decimal", "," if used.get("thousands") == "." else "."), used.get("thousands", ""))


def number_columns(model: Predictor) -> list[str]:
    dates = dict(origin_of(model).dates)
    return [name for name, kind in schema_of(model).kinds.items() if kind == "number" and name not in dates]


def written_numbers(model: Predictor) -> list[str]:
    """The columns whose numbers had a unit, words or marks of their own. A few rows may not show how to read those."""
    forms = forms_of(model)
    return [name for name, form in forms.items() if form.unit or form.marks or form.has_words]


@dataclass
class LaterNumbers:
    """Reads one later table. ``style`` and ``forms`` are its own, and with ``is_text`` it declares no types."""

    model: Predictor
    style: NumberStyle
    gaps: Collection[str] = ()
    forms: Mapping[str, ColumnForm] = field(default_factory=dict)
    is_text: bool = True
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._trained = forms_of(self.model)

    def read(self, name: str, column: pd.Series) -> pd.Series:
        """A cell that fits nothing stays as it is, for the model to refuse."""
        trained, own = self._trained.get(name, ColumnForm()), self.forms.get(name, ColumnForm())
        if pd.api.types.is_numeric_dtype(column):
            return self._in_trained_unit(name, column, own.unit, trained.unit)
        cells = as_labels(column).str.strip()
        codes = {label: code for code, label in (*trained.labels, *own.labels)}
        cells = cells.replace(codes).mask(lambda held: held.str.lower().isin(GAPS_AMONG_NUMBERS) | held.isin(self.gaps))
        cells = cells.str.lower().map(TRUTH_VALUES).astype("str").fillna(cells)
        marks = [trained.marks, self.style] if self.is_text else [self.style, trained.marks]
        written = pa.array(cells.tolist(), pa.string(), from_pandas=True)
        found = read_quantities(written, [*filter(None, marks), NumberStyle()])
        units = [unit for unit, _ in found.unit_counts()]
        unit = next((unit for unit in units if same_unit(unit, trained.unit)), units[0] if units else trained.unit)
        # Beside bare numbers, an odd unit was one more word in training.
        unit = "" if trained.has_words and not trained.unit and unit != "%" else unit
        values = pd.Series(found.in_unit(unit), cells.index).fillna(pd.to_numeric(cells, errors="coerce"))
        if not trained.has_words and len(units) > 1:
            raise InputError(f"{quote(name)} mixes {quote(units[0])} and {quote(units[1])}. Convert it to one unit.")
        bare = found.units == ""
        for part, shown in ((bare, ""), (~bare, unit)):
            values[part] = self._in_trained_unit(name, values[part], shown, trained.unit)
        self.notes += bound_notes(name, written, found.sides)
        if not (unread := values.isna() & cells.notna()).any():
            return values
        if not trained.has_words:
            return values.astype(object).mask(unread, cells)
        self.warnings.append(
            f"{quote(name)} holds no number{f' in {quote(unit)}' * bool(unit)} for {counted(unread.sum(), 'case')}, "
            f"such as {quote(cells[unread].iloc[0])} in case {unread.argmax() + 1}. That is a gap, as in training."
        )
        return values

    def _in_trained_unit(self, name: str, values: pd.Series, unit: str, trained: str) -> pd.Series:
        if not values.count() or same_unit(unit, trained):
            return values
        if unit and trained:
            raise InputError(
                f"{quote(name)} is in {quote(unit)}, and was in {quote(trained)} in training. Convert it to that unit."
            )
        if not len(known := _training_values(self.model, name)):
            return values
        if "%" in (unit, trained):
            return self._on_trained_scale(name, values, known, unit == "%")
        return self._in_trained_steps(name, values, known) if unit == DAYS else values

    def _in_trained_steps(self, name: str, days: pd.Series, known: Array) -> pd.Series:
        """Durations, where training had bare numbers."""
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = np.abs(known).mean() / days.abs().mean()
            step = min(_STEPS_IN_A_DAY, key=lambda own: abs(np.log(ratio / _STEPS_IN_A_DAY[own])))
        self.warnings.append(
            f"{quote(name)} had no unit in training. To fit its range there, its durations were read as {step}. "
            "Write it as in training if that is wrong."
        )
        return days * _STEPS_IN_A_DAY[step]

    def _on_trained_scale(self, name: str, values: pd.Series, known: Array, has_sign: bool) -> pd.Series:
        """Without its sign, 46% may be written 46 or 0.46. The training range tells which."""
        other = pd.Series(shifted(values.to_numpy(dtype=float), -2 if has_sign else 2), values.index)
        as_it_is, moved = (own.between(known.min(), known.max()).sum() for own in (values, other))
        # A workbook's bare numbers are more often ratios, since it stores its per cents so.
        largest = _LARGEST_RATIO if "sheet" in options_used(self.model) else 1
        were_fractions, are_fractions = (
            has_sign and np.abs(known).max() <= largest,
            not has_sign and values.abs().max() <= 1,
        )
        chosen = other if moved > as_it_is or were_fractions else values
        if chosen is other or are_fractions or (has_sign and np.abs(known).max() <= _LARGEST_RATIO):
            row = values.first_valid_index()
            one, two = (f"{own[row]:.15g}{'%' * sign}" for own, sign in ((values, has_sign), (chosen, not has_sign)))
            self.warnings.append(
                f"{quote(name)} {'had no' if has_sign else 'had a'} per cent sign in training. To fit its range there, "
                f"{one} was read as {two}. Write it as in training if that is wrong."
            )
        return chosen


def _training_values(model: Predictor, name: str) -> Array:
    """The ends of the column's range, or failing that the rows that the model keeps."""
    reference = getattr(model, "reference_", None)
    if reference is None or name not in (names := reference.schema.number_columns):
        return np.zeros(0)
    values = (reference.rows.numbers.T if reference.ranges is None else reference.ranges)[names.index(name)]
    return values[np.isfinite(values)]
