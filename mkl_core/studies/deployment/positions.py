"""Columns without names, which are matched by position only where that position is certain."""

import re

import pandas as pd

from mkl_core.conformal.protocols import Predictor
from mkl_core.errors import InputError
from mkl_core.phrases import counted, quote
from mkl_core.studies.deployment.remembered import origin_of

_UNNAMED = re.compile(r"column [1-9]\d{0,4}")
NO_OUTCOME = "The outcome's column is left out"


def training_order(model: Predictor) -> tuple[str, ...]:
    file = origin_of(model).file
    return file.columns if file else ()


def had_no_header(model: Predictor) -> bool:
    order = training_order(model)
    return bool(order) and all(_UNNAMED.fullmatch(name) for name in order)


def names_by_position(model: Predictor, width: int, no_outcome: bool) -> list[str]:
    """The training columns that ``width`` columns without names stand for."""
    origin, order = origin_of(model), list(training_order(model))
    others = [name for name in order if name != origin.target]
    expected = others if no_outcome else order
    if width == len(expected):
        return expected
    if width == len(others) and order[-1] == origin.target:
        return others
    if width > len(order) and origin.file and not (origin.file.has_all_columns or no_outcome):
        return [f"column {place}" for place in range(1, width + 1)]
    advice = "Give it the same columns, or a first row of names."
    if width == len(others):
        advice = f"If the absent one is {quote(origin.target)}, tick “{NO_OUTCOME}” or pass --no-outcome."
    raise InputError(
        f"The file has {counted(width, 'column')} without names, where the training file had {len(expected):,}"
        f"{' besides the outcome' * no_outcome}, so they cannot be matched by position. {advice}"
    )


def check_unnamed(model: Predictor, frame: pd.DataFrame) -> None:
    """Under a header, a column with a blank name is known only by those before it."""
    order, names = list(training_order(model)), list(frame.columns)
    for name in filter(_UNNAMED.fullmatch, model.used_columns_):
        if name in order and name in names and order[: order.index(name)] != names[: names.index(name)]:
            raise InputError(
                f"{quote(name)} had no name in the training file, and the columns before it have changed, so it may "
                "be another column now. Put them in the same order, or name it in both files and fit again."
            )
