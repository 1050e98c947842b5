"""The target column: its task, its class labels and the positive class."""

import re

import numpy as np
import pandas as pd

from mkl_core.data.column_types import holds_numbers
from mkl_core.data.labels import as_labels
from mkl_core.errors import InputError
from mkl_core.limits import MAX_CLASSES
from mkl_core.outcomes import Classes, Outcome, Quantity
from mkl_core.phrases import choices_for, counted, listing, quote

TINY_CLASS = 10
_OPPOSITES = {
    "1": ("0", "-1"),
    "+1": ("0", "-1"),
    "yes": ("no",),
    "y": ("n",),
    "true": ("false",),
    "t": ("f",),
    "positive": ("negative",),
    "pos": ("neg",),
    "+": ("-",),
    "present": ("absent",),
    "presence": ("absence",),
    "malignant": ("benign",),
    "m": ("b",),
}
_REFERENCE_LABELS = ("control", "healthy", "normal", "negative", "none", "no")


def read_target(
    column: pd.Series, task: str | None, positive: str | None, against_rest: bool, notes: list[str], warnings: list[str]
) -> Outcome:
    """Make the target from a named column without gaps, adding to `notes` and `warnings`."""
    if task not in (None, "classification", "regression"):
        raise InputError(f"There is no task {quote(task)}. Choose “classification” or “regression”.")
    name = str(column.name)
    if task is None:
        task = "classification" if against_rest or positive is not None else guess_task(column)
        if holds_numbers(column) and 2 < (distinct := column.nunique()) <= 20 and positive is None:
            taken_for = "classes" if task == "classification" else "a quantity"
            remedy = "If that is wrong, set the task: on the Data page, under “It holds”."
            notes.append(f"The {distinct} values of {quote(name)} were taken for {taken_for}. {remedy}")
    if task == "regression":
        return Quantity(_quantities(column))

    labels = _merge_spellings(as_labels(column), notes)
    if positive is not None:
        positive = _find_label(positive, sorted(labels.unique()), name)
    if against_rest and positive is None:
        raise InputError(f"Setting one class against the rest needs a positive class. Name a label of {quote(name)}.")
    if against_rest:
        labels = labels.where(labels == positive, f"not {positive}")
    counts = dict(sorted(labels.value_counts().items()))
    _check_classes(name, counts, warnings)
    if positive is None and len(counts) == 2:
        positive = _guess_positive(counts)
    return Classes(labels.to_numpy(dtype=object), tuple(counts), positive)


def _quantities(column: pd.Series) -> np.ndarray:
    y = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, copy=True)
    if not np.isfinite(y).all():
        raise InputError(
            f"Regression needs numbers, and {quote(column.name)} holds {quote(column[~np.isfinite(y)].iloc[0])}. "
            "Choose classification or another target."
        )
    if y.min() == y.max():
        raise InputError(f"{quote(column.name)} is {y[0]:g} in every row. Choose a target that varies.")
    return y


def _check_classes(name: str, counts: dict[str, int], warnings: list[str]) -> None:
    if len(counts) == 1:
        raise InputError(
            f"{quote(name)} has only one class, {quote(next(iter(counts)))}, and at least two are needed. "
            "Add rows of another class, or choose another target."
        )
    if len(counts) > MAX_CLASSES:
        raise InputError(
            f"{quote(name)} has {len(counts):,} classes and the limit is {MAX_CLASSES}. "
            "Choose regression for a quantity, set one class against the rest, or choose another target."
        )
    if tiny := [f"{quote(label)} ({counted(size, 'row')})" for label, size in counts.items() if size < TINY_CLASS]:
        warnings.append(
            f"Results are unreliable for a class with fewer than {TINY_CLASS} rows: {listing(tiny)}. "
            f"Add rows{', or set one class against the rest' * (len(counts) > 2)}."
        )


def guess_task(target: pd.Series) -> str:
    """Classification for text, two values or a few whole-number codes; otherwise regression."""
    if not holds_numbers(target):
        return "classification"
    values = np.unique(target.to_numpy(dtype=float))
    whole = (values == np.rint(values)).all() and 2 * len(values) <= len(target)
    # Class codes count up from 0 or 1; a score or a count may start anywhere.
    most = 12 if values[0] in (0, 1) else 5
    return "classification" if len(values) == 2 or (whole and 1 < len(values) <= most) else "regression"


def _folded(label: str) -> str:
    return "".join(label.split()).casefold()


def _merge_spellings(labels: pd.Series, notes: list[str]) -> pd.Series:
    """Give labels that differ only in case or spaces their commonest spelling."""
    spellings: dict[str, list[str]] = {}
    for label in labels.value_counts(sort=False).sort_values(ascending=False, kind="stable").index:
        spellings.setdefault(_folded(label), []).append(label)
    merged = {}
    for variants in spellings.values():
        kept = " ".join(variants[0].split())
        merged.update(dict.fromkeys(variants, kept))
        if len(variants) > 1:
            notes.append(f"Merged the labels {listing(map(quote, variants))} into {quote(kept)}.")
    return labels.map(merged)


def _find_label(wanted: object, classes: list[str], target: str) -> str:
    """The class that the user means, whatever the case and spacing, and with "1.0" for "1"."""
    by_folded = {_folded(label): label for label in classes}
    folded = _folded(str(wanted))
    for key in (folded, re.sub(r"^\+(?=\d)|(?<=\d)\.0+$", "", folded)):
        if key in by_folded:
            return by_folded[key]
    raise InputError(f"{quote(target)} has no label {quote(wanted)}. {choices_for(str(wanted), classes)}")


def _guess_positive(counts: dict[str, int]) -> str:
    """Of two classes, the conventionally positive one, or else the rarer."""
    first, second = sorted(counts)
    for label, other in ((first, second), (second, first)):
        name, opposite = _folded(label), _folded(other)
        negated = re.fullmatch(rf"no[nt]?[-_]?{re.escape(name)}", opposite)
        if opposite in _OPPOSITES.get(name, ()) or negated:
            return label
    references = [label for label in (first, second) if _folded(label) in _REFERENCE_LABELS]
    if len(references) == 1:
        return first if references == [second] else second
    return first if counts[first] < counts[second] else second
