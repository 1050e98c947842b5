"""What `kernelscope fit` and `kernelscope predict` do, for Python."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from mkl_core.data.frames import as_pandas
from mkl_core.errors import InputError
from mkl_core.models.inputs import as_frame
from mkl_core.reading.numerals import MISSING
from mkl_core.reading.table import ReadingRecord, Table
from mkl_core.studies.deployment.later_numbers import LaterNumbers, number_style_of
from mkl_core.studies.deployment.prediction import fit_and_test, fit_predictor, predict_cases
from mkl_core.studies.deployment.remembered import origin_of
from mkl_core.studies.deployment.spelling import as_trained
from mkl_core.studies.settings import Settings


def fit_model(frame: pd.DataFrame | Table, settings: Settings, *, test: bool = True) -> Any:
    """Fit ``settings.method`` on every labelled row, as ``kernelscope fit`` does.

    Parameters
    ----------
    frame : DataFrame or Table
        With the target. Given all that `read_table` returns, the model also remembers how the file was written.
    settings : Settings
        The target, the promise and the rest.
    test : bool, default=True
        Also test a classifier on held-out rows. The model keeps the result, for its cautions and later checks.

    Returns
    -------
    estimator
        For `predict`, `save`, `check_model` and `recalibrate`. It remembers its promise and its id column.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> import mkl_core as mkl
    >>> frame = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 2)), columns=["dose", "age"])
    >>> frame["outcome"] = np.where(frame["dose"] > 0, "better", "worse")
    >>> mkl.fit_model(frame, mkl.Settings("outcome"), test=False).used_columns_
    ['dose', 'age']
    """
    if not isinstance(settings, Settings):
        raise InputError(f"settings is of type {type(settings).__name__}. Give mkl.Settings(target).")
    rows, record = (frame.frame, frame.record) if isinstance(frame, Table) else (as_pandas(frame), ReadingRecord())
    if not isinstance(rows, pd.DataFrame):
        raise InputError(f"frame is of type {type(rows).__name__}. Give a DataFrame, or what read_table returns.")
    return (fit_and_test if test else fit_predictor)(rows, settings, record)


def predict(
    model: Any,
    cases: Any,
    reasons: int = 0,
    *,
    confidence_level: float | None = None,
    id_column: str | None = None,
    with_inputs: bool = False,
) -> pd.DataFrame:
    """Answer for new cases, with the table that ``kernelscope predict`` writes.

    Parameters
    ----------
    model : estimator
        From `fit_model`, `load` or `recalibrate`, or any of Kernelscope's that is fitted.
    cases : DataFrame, dict or list of dicts
        A dict is one case. Columns are matched by name, and text such as "78 kg" is read as it was in training.
    reasons : int, default=0
        Up to 10 columns, "reason 1" and so on: the measurements that moved each case's risk or estimate most, against
        typical values. A cell is empty where nothing more moved it. They describe the model, and show no cause.
    confidence_level : float, optional
        One level for all. By default, the model's own promise.
    id_column : str, optional
        The column that names the cases. By default, that of training.
    with_inputs : bool, default=False
        Add the cases' own columns.

    Returns
    -------
    DataFrame
        A row for each case, under the index of ``cases``: the id, the ``answer`` and ``set`` or else ``lower`` and
        ``upper``, the ``prediction``, the ``flags``, any reasons, and the p-values and risks.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> import mkl_core as mkl
    >>> frame = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 2)), columns=["dose", "age"])
    >>> frame["ill"] = np.where(frame["dose"] > 0, "yes", "no")
    >>> model = mkl.fit_model(frame, mkl.Settings("ill", positive="yes"), test=False)
    >>> mkl.predict(model, {"dose": 1.5, "age": 0}, reasons=1).loc[0, ["answer", "set", "reason 1"]].tolist()
    ['clear', 'yes', 'dose is 1.5: raises the risk of yes']
    """
    if not hasattr(model, "matched"):
        raise InputError(f"model is of type {type(model).__name__}. Give one from fit_model, load or recalibrate.")
    check_is_fitted(model)
    frame, file = _frame_of(model, cases), origin_of(model).file
    gaps = {*MISSING, *origin_of(model).missing} - set(file.not_missing if file else ())
    later = LaterNumbers(model, number_style_of(model), gaps, is_text=False)
    read = as_trained(frame.reset_index(drop=True), later).set_axis(frame.index)
    for warning in later.warnings:
        warnings.warn(warning, stacklevel=2)
    predictions = predict_cases(model, read, id_column, reasons).at(confidence_level)
    return (predictions.with_inputs(read) if with_inputs else predictions.table).set_axis(frame.index)


def _frame_of(model: Any, cases: Any) -> pd.DataFrame:
    if isinstance(cases, pd.Series):
        cases = cases.to_dict()
    if isinstance(cases := as_pandas(cases.frame if isinstance(cases, Table) else cases), pd.DataFrame):
        return as_frame(cases)
    if isinstance(cases, np.ndarray) and cases.ndim == 2 and cases.dtype.kind in "biuf":
        return model.matched(cases)
    if isinstance(cases, list | tuple) and not cases:
        raise InputError("There are no cases. Give at least one.")
    raise InputError(
        f"cases is of type {type(cases).__name__}. Give a DataFrame, as read_table makes, a dict or a list of dicts."
    )
