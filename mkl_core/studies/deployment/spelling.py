"""Cells of new rows, spelled as the training table spelled them."""

from collections.abc import Callable, Collection, Hashable, Iterable
from functools import cache, partial

import numpy as np
import pandas as pd

from mkl_core.conformal.mondrian import mondrian_of, subgroup_column
from mkl_core.conformal.protocols import Predictor, is_calibrated, is_classifier
from mkl_core.data.gap_codes import without_codes
from mkl_core.data.labels import as_labels
from mkl_core.phrases import counted, listing, quote
from mkl_core.reading.categories import spelling_key
from mkl_core.reading.cells import ColumnForm
from mkl_core.reading.numerals import NumberStyle
from mkl_core.studies.deployment.later_numbers import (
    TRUTH_VALUES,
    LaterNumbers,
    number_columns,
    number_style_of,
    written_numbers,
)
from mkl_core.studies.deployment.remembered import forms_of, origin_of


def known_labels(model: Predictor) -> dict[str, Collection[str]]:
    """The values that each category column had in training, and the outcome if it is one."""
    known: dict[str, Collection[str]] = dict(model.reference_.categories) if is_calibrated(model) else {}
    if is_classifier(model) and (target := origin_of(model).target):
        known[target] = list(map(str, model.classes_))
    return known


def as_trained(frame: pd.DataFrame, later: LaterNumbers) -> pd.DataFrame:
    """The rows with numbers as numbers and each label in its known spelling. ``later`` gets notes on what that changed.

    A label among its gaps that training never saw is a gap. A cell that fits nothing stays as it is.
    """
    model, notes, gaps, changed = later.model, later.notes, set(later.gaps), {}
    written, is_number = written_numbers(model), frame.dtypes.map(cache(pd.api.types.is_numeric_dtype)).to_dict()
    quantity = [origin_of(model).target] * (not is_classifier(model))
    for name in dict.fromkeys([*number_columns(model), *quantity, *written]):
        if name in frame and (not is_number[name] or name in later.forms):
            changed[name] = later.read(name, frame[name])
    for name, codes in origin_of(model).gap_codes:
        if name in frame:
            column = changed.get(name, frame[name])
            changed[name] = without_codes(column.to_frame(name), [(name, codes)])[name]
            if count := column.count() - changed[name].count():
                named = listing((f"{code:.10g}" for code in codes), "or")
                notes.append(f"Read {named} as a gap in {counted(count, 'cell')} of {quote(name)}, as in training.")
    labels = known_labels(model)
    if (
        (mondrian := mondrian_of(model))
        and subgroup_column(model)
        and mondrian.subgroups.levels
        and not mondrian.subgroups.others
    ):
        labels.setdefault(mondrian.subgroups.column, mondrian.subgroups.levels)
        labels = {name: known for name, known in labels.items() if name not in number_columns(model)}
    forms = forms_of(model)
    for name, known in labels.items():
        if name in frame:
            cells = as_labels(changed.get(name, frame[name]))
            unseen = set(cells.dropna()) - set(known)
            declared = [pair for own in (forms, later.forms) for pair in own.get(name, ColumnForm()).labels]
            # One file may have a category's codes where the other has its labels.
            recoded = {a: b for pair in declared for a, b in (pair, pair[::-1]) if a in unseen and b in known}
            respelt = spellings(unseen - gaps, known, partial(_folded, style=later.style)) | recoded
            if respelt or not is_number[name]:
                changed[name] = cells.mask(cells.isin(unseen & gaps)).replace(respelt)
            if respelt:
                pairs = listing(f"{quote(new)} as {quote(old)}" for new, old in respelt.items())
                notes.append(f"In {quote(name)}, read {pairs}, as in training.")
    return (
        pd.concat([frame.drop(columns=list(changed)), pd.DataFrame(changed)], axis=1)[frame.columns]
        if changed
        else frame
    )


def spellings(unseen: Iterable[str], known: Iterable[str], key: Callable[[str], Hashable]) -> dict[str, str]:
    """For each unseen text, the known one with the same ``key``, if there is just one."""
    alike: dict[Hashable, list[str]] = {}
    for text in known:
        alike.setdefault(key(text), []).append(text)
    found = {text: alike.get(key(text), []) for text in sorted(unseen)}
    return {text: matches[0] for text, matches in found.items() if len(matches) == 1}


def label_spellings(model: Predictor, unseen: Collection[str], known: Collection[str]) -> dict[str, str]:
    """As `spellings`, for outcomes, whose spaces training ignored."""
    style = number_style_of(model)
    unspaced = spellings(unseen, known, lambda label: _folded("".join(label.split()), style))
    return unspaced | spellings(unseen, known, partial(_folded, style=style))


def _folded(label: str, style: NumberStyle) -> str | float:
    text = spelling_key(label)
    text = TRUTH_VALUES.get(text, text)
    # “3.0” is “3”, and a spreadsheet makes “7” of “007”. But the codes “1.1” and “1.10” are two.
    whole = text.removesuffix(f"{style.decimal}0")
    return float(whole) if whole.isascii() and whole.isdigit() and len(whole) <= np.finfo(float).precision else text
