"""Columns that hold the output of a model that exists already: what they mean, and how they are recognised."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from mkl_core.arrays import Array
from mkl_core.data.column_types import holds_numbers, numbers_or_labels
from mkl_core.data.roles import MODEL_OUTPUT, Role, plain_name, require_column
from mkl_core.errors import InputError
from mkl_core.outcomes import Outcome
from mkl_core.phrases import choices_for, counted, listing, quote, quoted

RISK_UNITS = {"risk": 1, "percent": 100}
SCORE_ROLE = Role("score", "It holds an existing model's output, and is no measurement.")
_PERHAPS_OUTPUT = re.compile(r"\b(risks?|scores?|p|chance|estimated?|output|model)\b")
_PER_CENT = re.compile(r"\b(risks?(?! score)|prob\w*|chance|percent\w*|pct)\b")
_SURELY_REVERSED = 1e-4
_ROUNDING = 0.011


@dataclass(frozen=True, eq=False)
class Scores:
    """Each column of ``values`` speaks for one of ``labels``. ``scale`` is "risk", "percent", "score" or "estimate"."""

    values: pd.DataFrame
    labels: tuple[str, ...]
    scale: str
    note: str

    def of_classes(self, classes: Sequence[str]) -> Array:
        """The risks (rows, classes) or, if they are none, numbers that rank each class's cases."""
        unit = RISK_UNITS.get(self.scale)
        return by_class(self.values.to_numpy() / (unit or 1), self.labels, classes, int(bool(unit)))


def by_class(values: Array, labels: Sequence[str], classes: Iterable[str], total: int) -> Array:
    """A column for each class. Of two, the one without a column has what is left of ``total``."""
    columns = dict(zip(labels, values.T, strict=True))
    return np.column_stack([columns[name] if name in columns else total - values[:, 0] for name in classes])


def score_columns(frame: pd.DataFrame, asked: Sequence[str], target: str) -> dict[str, str | None]:
    """Each column of the setting ``score``, with its class where that is written as CLASS=COLUMN."""
    columns: dict[str, str | None] = {}
    for entry in asked:
        label, _, name = (None, "", entry) if entry in frame or "=" not in entry else entry.partition("=")
        require_column(frame, name, "to take the scores from")
        if name == target:
            raise InputError(f"{quote(name)} cannot be both the outcome and the score. Choose another of either.")
        columns[name] = label
    return columns


def score_values(frame: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """As numbers, with a gap for each that is not finite."""
    columns = {name: numbers_or_labels(frame[name]) for name in names}
    for name, column in columns.items():
        if not holds_numbers(column) and column.notna().any():
            stray = next(iter(column[pd.to_numeric(column, errors="coerce").isna()].dropna()), column.dropna().iloc[0])
            raise InputError(f"A score is a number, and {quote(name)} holds {quote(stray)}. Name the model's risks.")
    return pd.DataFrame(columns, frame.index).astype(float).replace([np.inf, -np.inf], np.nan)


def read_scores(values: pd.DataFrame, given: Mapping[str, str | None], outcome: Outcome) -> Scores:
    names, classes = list(values), outcome.classes
    if len(names) not in ((1,) if not classes else (1, 2) if len(classes) == 2 else (len(classes),)):
        needs = f"one for each of the {len(classes)} classes" if len(classes) > 2 else "one"
        raise InputError(f"score names {counted(len(names), 'column')}, and this outcome needs {needs}.")
    if not classes:
        return Scores(values, (), "estimate", f"{quote(names[0])} is taken for an existing model's estimate.")
    if unknown := [label for label in given.values() if label not in (None, *classes)]:
        raise InputError(f"score names {quote(unknown[0])}, which is no class. {choices_for(str(unknown[0]), classes)}")
    named, scale, why = [given[name] or _class_in(name, classes) for name in names], _scale(values), ""
    if len(names) > 1:
        labels = _one_each(named, given, classes)
        pairs = (f"{quote(name)} for {quote(label)}" for name, label in zip(names, labels, strict=True))
        return Scores(values, labels, scale, f"An existing model's output is taken from {listing(pairs, most=6)}.")
    label = named[0] or outcome.positive or classes[0]
    if not given[names[0]] and _reversed(values.iloc[:, 0].to_numpy(), outcome.y == label):
        why = f", since it is clearly lower for {quote(label)}. To overrule that, give {quote(f'{label}={names[0]}')}"
        label = classes[classes[0] == label]
    what = f"risk of {quote(label)}" if scale in RISK_UNITS else f"score, which rises with {quote(label)}"
    note = f"{quote(names[0])} is taken for an existing model's {what}{', in per cent' * (scale == 'percent')}{why}."
    return Scores(values, (label,), scale, note)


def likely_scores(features: Mapping[str, pd.Series], outcome: Outcome) -> tuple[str, ...]:
    """The columns whose names and values suggest a model's output. A "pain score" among measurements is none."""
    numbers = {name: own for name, own in features.items() if holds_numbers(own) and own.nunique() > 2}
    shares = [name for name, own in numbers.items() if own.min() >= 0 and own.max() <= 1]
    wanted = len(classes := outcome.classes)
    labelled = [name for name in shares if _class_in(name, classes)] if len(shares) > wanted else shares
    if 1 < len(labelled) == wanted and _scale(pd.DataFrame({name: numbers[name] for name in labelled})) == "risk":
        return tuple(labelled)
    sure = [name for name in numbers if MODEL_OUTPUT.search(plain_name(name))]
    if wanted > 2:
        return tuple(sure) * (len(sure) == wanted)
    few = numbers if len(features) == 1 else shares * bool(classes)
    found = sure or [name for name in few if _PERHAPS_OUTPUT.search(plain_name(name))]
    return tuple(found[:1]) * (len(found) <= 3)


def _class_in(name: str, classes: Sequence[str]) -> str | None:
    """The longest, so that "no disease" is not taken for "disease"."""
    words = f" {plain_name(name)} "
    return max((label for label in classes if f" {plain_name(label)} " in words), key=len, default=None)


def _one_each(named: list[str | None], given: Mapping[str, str | None], classes: Sequence[str]) -> tuple[str, ...]:
    """Columns whose names do not tell go in the order of the sorted classes, as scikit-learn's do."""
    if set(named) == set(classes):
        return tuple(map(str, named))
    if any(given.values()):
        raise InputError(f"Give each of {quoted(classes)} one column of scores, as CLASS=COLUMN.")
    numbers = pd.to_numeric(pd.Series(classes), errors="coerce")
    return tuple(classes if numbers.isna().any() else np.array(classes, dtype=object)[numbers.argsort()])


def _scale(values: pd.DataFrame) -> str:
    """Several columns are risks if they add up. One that reaches past 1 must say that it is in per cent."""
    numbers, name = values.dropna().to_numpy(), str(values.columns[0])
    several, in_per_cent = numbers.shape[1] > 1, "%" in name or _PER_CENT.search(plain_name(name))
    for scale, unit in RISK_UNITS.items():
        if numbers.size and numbers.min() >= 0 and numbers.max() <= unit:
            add_up = np.abs(numbers.sum(axis=1) / unit - 1).max() <= _ROUNDING * numbers.shape[1]
            if add_up if several else unit == 1 or in_per_cent:
                return scale
    return "score"


def _reversed(values: Array, members: Array) -> bool:
    """So sure that any like sample would say the same, and the choice owes nothing to these labels."""
    return bool(stats.mannwhitneyu(values[members], values[~members], alternative="less").pvalue < _SURELY_REVERSED)
