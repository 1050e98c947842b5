"""Cells of new rows, spelled as the training table spelled them."""

from collections.abc import Callable, Collection, Hashable, Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mkl_core.data.gap_codes import without_codes
from mkl_core.data.labels import as_labels
from mkl_core.models.inputs import schema_of
from mkl_core.phrases import counted, listing, quote
from mkl_core.reading.categories import spelling_key
from mkl_core.reading.numerals import GAPS_AMONG_NUMBERS, NumberStyle
from mkl_core.studies.deployment.remembered import options_used, origin_of


def number_style_of(model: Any) -> NumberStyle:
    used = options_used(model)
    return NumberStyle(used.get("decimal", "," if used.get("thousands") == "." else "."), used.get("thousands", ""))


def number_columns(model: Any) -> list[str]:
    dates = dict(origin_of(model).dates)
    return [name for name, kind in schema_of(model).kinds.items() if kind == "number" and name not in dates]


def known_labels(model: Any) -> dict[str, Collection[str]]:
    """The values that each category column had in training, and the outcome if it is one."""
    known = dict(model.reference_.categories) if hasattr(model, "reference_") else {}
    if hasattr(model, "classes_") and (target := origin_of(model).target):
        known[target] = list(map(str, model.classes_))
    return known


def as_trained(
    model: Any, frame: pd.DataFrame, style: NumberStyle, gaps: Collection[str] = ()
) -> tuple[pd.DataFrame, list[str]]:
    """The rows with numbers as numbers and each label in its known spelling, and notes on what that changed.

    A label among ``gaps`` that training never saw is a gap. A cell that fits nothing stays as it is.
    """
    changed, notes = {}, []
    for name in number_columns(model):
        if name in frame and not pd.api.types.is_numeric_dtype(frame[name]):
            changed[name] = as_numbers(frame[name], style, gaps)
    for name, codes in origin_of(model).gap_codes:
        if name in frame:
            column = changed.get(name, frame[name])
            changed[name] = without_codes(column.to_frame(name), [(name, codes)])[name]
            if count := column.count() - changed[name].count():
                named = listing((f"{code:.10g}" for code in codes), "or")
                notes.append(f"Read {named} as a gap in {counted(count, 'cell')} of {quote(name)}, as in training.")
    labels = known_labels(model)
    if (within := getattr(model, "within_", None)) and within.subgroups.levels and not within.subgroups.others:
        labels.setdefault(within.subgroups.column, within.subgroups.levels)
        labels = {name: known for name, known in labels.items() if name not in number_columns(model)}
    for name, known in labels.items():
        if name in frame and not pd.api.types.is_numeric_dtype(frame[name]):
            cells = as_labels(changed.get(name, frame[name]))
            unseen = set(cells.dropna()) - set(known)
            respelt = spellings(unseen - set(gaps), known, partial(_folded, style=style))
            changed[name] = cells.mask(cells.isin(unseen & set(gaps))).replace(respelt)
            if respelt:
                pairs = listing(f"{quote(new)} as {quote(old)}" for new, old in respelt.items())
                notes.append(f"In {quote(name)}, read {pairs}, as in training.")
    return pd.DataFrame(dict(frame.items()) | changed) if changed else frame, notes


def as_numbers(column: pd.Series, style: NumberStyle, gaps: Collection[str]) -> pd.Series:
    """A few rows may not show that a column holds numbers."""
    cells = as_labels(column).str.strip()
    cells = cells.mask(cells.str.lower().isin(GAPS_AMONG_NUMBERS) | cells.isin(gaps))
    values = pd.Series(style.parse(pa.array(cells.tolist(), pa.string(), from_pandas=True)), cells.index)
    values = values.fillna(pd.to_numeric(cells, errors="coerce"))
    unread = values.isna() & cells.notna()
    return values.astype(object).mask(unread, cells) if unread.any() else values


def spellings(unseen: Iterable[str], known: Iterable[str], key: Callable[[str], Hashable]) -> dict[str, str]:
    """For each unseen text, the known one with the same ``key``, if there is just one."""
    alike: dict[Hashable, list[str]] = {}
    for text in known:
        alike.setdefault(key(text), []).append(text)
    found = {text: alike.get(key(text), []) for text in sorted(unseen)}
    return {text: matches[0] for text, matches in found.items() if len(matches) == 1}


def label_spellings(model: Any, unseen: Collection[str], known: Collection[str]) -> dict[str, str]:
    """As `spellings`, for outcomes, whose spaces training ignored."""
    style = number_style_of(model)
    unspaced = spellings(unseen, known, lambda label: _folded("".join(label.split()), style))
    return unspaced | spellings(unseen, known, partial(_folded, style=style))


def _folded(label: str, style: NumberStyle) -> str | float:
    text = spelling_key(label)
    # “3.0” is “3”, and a spreadsheet makes “7” of “007”. But the codes “1.1” and “1.10” are two.
    whole = text.removesuffix(f"{style.decimal}0")
    return float(whole) if whole.isascii() and whole.isdigit() and len(whole) <= np.finfo(float).precision else text
