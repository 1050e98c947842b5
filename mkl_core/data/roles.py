"""Suggest what each column is for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mkl_core.data.column_types import holds_numbers, numbers_or_labels
from mkl_core.data.dates import DATE
from mkl_core.data.frames import as_pandas
from mkl_core.data.identifiers import FEW_VALUES, number_id, private_text, text_id
from mkl_core.data.labels import as_labels
from mkl_core.errors import InputError
from mkl_core.limits import MAX_CATEGORIES, MAX_CLASSES
from mkl_core.phrases import choices_for, counted, quote
from mkl_core.reading.names import name_words, unique_names
from mkl_core.reading.numerals import looks_numeric

FEATURE_KINDS = ("number", "category")
_DATE_REMEDY = "Set its type to date to use it."
# In order of how surely each names a target.
_TARGET_NAMES = (
    *("target", "label", "outcome", "diagnosis", "survived", "churn", "class", "response", "y"),
    *("y true", "y test", "truth", "ground truth", "actual"),
)
MODEL_OUTPUT = re.compile(r"\b(pred|preds|predicted|predictions?|probs?|proba|probability|logit|y ?hat|forecast)\b")
# A plain "weight" or "wt" is more often a body's.
_WEIGHTS = re.compile(
    r"(sampl(e|ing)|survey|design|case|person|household|final|probability|selection|expansion|freq(uency)?|ipt?w?|"
    r"post ?strat\w*|non ?response|analysis|population) ?(weights?|wgts?|wts?)|"
    r"weights|fnlwgt|finalwt|[pf]weights?|ip[tc]?w|(per|hh|samp)wt|wt(mec|int|saf) ?\d ?yr|llcpwt"
)
_LIKELY_TARGET_NAMES = ("labels", "classification", "status", "result", "species")
_SELDOM_A_TARGET = re.compile(r"sex|gender|age|site|cent(re|er)|hospital|race|ethnicity|region|country")
_AN_EVENT = re.compile(r"(\w+ )?(status|event|relapse|recurrence|death|died|dead|disease|default|fraud)")
# SPSS adds this column to mark the selected rows. R and others respell its last character.
_FILTER = re.compile(r"filter_[$._]?", re.IGNORECASE)


@dataclass(frozen=True)
class Role:
    """What a column is for, and why.

    `kind` is "target", a feature ("number", "category") or a reason to set the column aside ("id", "date",
    "text", "filter", "constant", "empty"). `make_dataset` adds "group", "follow-up", "score", "weight" and "excluded".
    """

    kind: str
    reason: str


TARGET_ROLE = Role("target", "It is the column to predict.")
NUMBERS_AS_TEXT = Role("text", "It holds numbers stored as text. Set its type to number to use it.")


def with_text_names(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with unique text names and a RangeIndex."""
    if not isinstance(frame := as_pandas(frame), pd.DataFrame):
        raise InputError(f"The table is a {type(frame).__name__}. Pass a pandas DataFrame.")
    return frame.set_axis(unique_names([str(name) for name in frame.columns]), axis=1).reset_index(drop=True)


def plain_name(name: str) -> str:
    """A column's name as words in lower case."""
    return " ".join(name_words(name)).lower()


def require_column(frame: pd.DataFrame, name: str, purpose: str) -> None:
    """Refuse a name that is not among the columns, offering the closest ones."""
    if name not in frame.columns:
        raise InputError(f"There is no column {quote(name)} {purpose}. {choices_for(name, list(frame.columns))}")


def suggest_roles(frame: pd.DataFrame, target: str) -> dict[str, Role]:
    """Suggest a role for every column.

    Parameters
    ----------
    frame : DataFrame
    target : str
        The column to predict.

    Returns
    -------
    dict of str to Role
        In table order.
    """
    frame, target = with_text_names(frame), str(target)
    require_column(frame, target, "to predict")
    return _roles(frame) | {target: TARGET_ROLE}


def suggest_target(frame: pd.DataFrame, sources: Mapping[str, Sequence[str]] | None = None) -> str:
    """Suggest the column to predict, from the names or else from the layout.

    Parameters
    ----------
    frame : DataFrame
    sources : mapping of str to sequence of str, optional
        The files that were joined. Each has a layout of its own, and a label in any beats a number.

    Returns
    -------
    str
        A column with a name such as "target" or "diagnosis"; else a label that stands before columns of
        like measurements; else the last usable column.
    """
    frame = with_text_names(frame)
    if frame.columns.empty:
        raise InputError("The table has no columns. Choose a table with a target and at least one feature.")
    roles = _roles(frame)
    usable = [name for name, role in roles.items() if role.kind in FEATURE_KINDS] or list(frame.columns)
    usable = [name for name in usable if not MODEL_OUTPUT.search(plain_name(name))] or usable
    usable = [name for name in usable if not looks_like_weights(name, frame[name])] or usable
    # A label with one value is still the target. Saying so beats predicting some measurement in its place.
    constant = [name for name, role in roles.items() if role.kind == "constant"]
    by_name = {plain_name(name): name for name in (*constant, *usable)}
    if "x" in by_name and by_name.get("y") != usable[-1]:  # a coordinate
        by_name.pop("y", None)
    named = [by_name[name] for name in _TARGET_NAMES if name in by_name]
    named += [name for words, name in by_name.items() if {"target", "label", "outcome"} & {*words.split()[-1:]}]
    if named:
        return usable[-1] if usable[-1] in named else min(named, key=lambda name: name in constant)
    columns = {name: numbers_or_labels(frame[name]) for name in usable}
    if sources and (
        own := [name for held in sources.values() if (name := suggest_target(frame[list(held)])) in columns]
    ):
        return min(own, key=lambda name: (not _could_be_classes(columns[name]), holds_numbers(columns[name])))
    few_valued = [name for name, column in columns.items() if _could_be_classes(column)]
    if _SELDOM_A_TARGET.fullmatch(plain_name(usable[-1])) and (
        events := [n for n in few_valued if _AN_EVENT.fullmatch(plain_name(n))]
    ):
        return events[0]
    last = columns[usable[-1]]
    if usable[-1] in few_valued and not holds_numbers(last):
        return usable[-1]
    if not few_valued and frame.columns[-1] in constant and not holds_numbers(frame.iloc[:, -1]):
        return frame.columns[-1]
    if len(usable) == 2 and len(few_valued) == 1:  # such as an outcome beside a score
        return few_valued[0]
    if likely := [by_name[name] for name in _LIKELY_TARGET_NAMES if by_name.get(name) in few_valued]:
        return likely[0]
    if few_valued == usable[:1] and len(usable) > 2 and _is_whole(last) == _is_whole(columns[usable[-2]]):
        return usable[0]
    return usable[-1]


def looks_like_weights(name: str, column: pd.Series) -> bool:
    return bool(_WEIGHTS.fullmatch(plain_name(name)) and holds_numbers(column) and column.min() >= 0)


def _could_be_classes(column: pd.Series) -> bool:
    if holds_numbers(column):
        return _is_whole(column) and column.nunique() <= min(10, len(column) / 2)
    return column.nunique() <= MAX_CLASSES


def _is_whole(column: pd.Series) -> bool:
    return holds_numbers(column) and bool((column.dropna() % 1 == 0).all())


def _roles(frame: pd.DataFrame) -> dict[str, Role]:
    return {
        name: role_of(name, column, numbers_or_labels(column), is_first=place == 0)
        for place, (name, column) in enumerate(frame.items())
    }


def role_of(name: str, original: pd.Series, column: pd.Series, *, is_first: bool) -> Role:
    """The role of a column other than the target, given as it came and as `numbers_or_labels` makes it."""
    values = column.to_numpy()
    values = values[~pd.isna(values)]
    if not len(values):
        return Role("empty", "It has no values.")
    if _FILTER.fullmatch(name):
        return Role("filter", "SPSS adds it to mark the rows that were selected.")
    if (values == values[0]).all():
        return Role("constant", f"Its only value is {quote(as_labels(pd.Series(values[:1])).iloc[0])}.")
    if original.dtype.kind in "mM" or isinstance(original.dtype, pd.PeriodDtype):
        return Role("date", f"It holds dates or times. {_DATE_REMEDY}")
    plain = plain_name(name)
    return _number_role(plain, values, is_first) if holds_numbers(column) else _text_role(plain, values)


def _number_role(name: str, values: np.ndarray, is_first: bool) -> Role:
    if values.dtype.kind == "f" and (values != np.rint(values)).any():
        return Role("number", "It holds numbers.")
    distinct = len(pd.unique(values))
    if reason := number_id(name, values, distinct, is_first):
        return Role("id", reason)
    if "date" in name.split() and 1900_00_00 < values.min() <= values.max() < 2100_00_00:
        return Role("date", "Its name and its eight-digit values suggest dates.")
    return Role("number", f"It holds {counted(distinct, 'different whole number')}.")


def _text_role(name: str, values: np.ndarray) -> Role:
    different = pd.unique(values)
    distinct, count = len(different), len(values)
    sample = [value.strip() for value in different[:200]]
    if sum(DATE.fullmatch(value) is not None for value in sample) >= 0.9 * len(sample):
        return Role("date", f"It holds dates or times. {_DATE_REMEDY}")
    if reason := text_id(name, sample, distinct, count):
        return Role("id", reason)
    mostly_distinct = distinct > count / 2
    if mostly_distinct and np.mean([len(value.split()) for value in sample]) > 3:
        return Role("text", "It holds free text, several words to a cell.")
    many = distinct > MAX_CATEGORIES or (mostly_distinct and distinct > FEW_VALUES)
    if many and sum(looks_numeric(value) and not value.isdigit() for value in sample) > len(sample) / 2:
        return NUMBERS_AS_TEXT
    if distinct >= 0.95 * count and count >= 8:
        return Role("id", "Nearly every row has a value of its own.")
    if reason := private_text(name, values, distinct):
        return Role("text", reason)
    if many:
        return Role("text", f"Its {distinct:,} different values are too many for categories.")
    return Role("category", f"It holds {distinct:,} different labels.")
