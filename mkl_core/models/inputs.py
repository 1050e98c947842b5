"""What every estimator does first: take a DataFrame or an array, labels and groups, and check them."""

from collections.abc import Iterable
from copy import copy
from numbers import Integral
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from mkl_core.arrays import Array
from mkl_core.checks import check_number
from mkl_core.data.dates import with_days
from mkl_core.data.frames import as_pandas
from mkl_core.data.gap_codes import without_codes
from mkl_core.data.groups import codes_of_groups
from mkl_core.data.origin import Origin
from mkl_core.data.schema import Schema
from mkl_core.errors import InputError
from mkl_core.kernels.dictionary import Dictionary
from mkl_core.parameters import Parameterised, by_owner
from mkl_core.phrases import quoted


class HasSchema(Protocol):
    def _fitted_schema(self) -> Schema: ...


class TableEstimator(BaseEstimator):
    """An estimator that reads tables with gaps and categories, and finds its columns again by name."""

    origin_: Origin | None = None

    def with_origin(self, origin: Origin) -> Self:
        """A copy that remembers the study it came from. The fitted parts are shared, not copied."""
        remembering = copy(self)
        remembering.origin_ = origin
        return remembering

    @property
    def columns_(self) -> list[str]:
        """The training columns, in order. An array's are x0, x1 and so on."""
        return self._columns

    @property
    def used_columns_(self) -> list[str]:
        """The training columns that predictions depend on. A DataFrame of new rows needs no others."""
        check_is_fitted(self)
        used = set(self._weighted_columns())
        return [name for name in self._columns if name in used]

    def _fitted_schema(self) -> Schema:
        raise NotImplementedError

    def _weighted_columns(self) -> Iterable[str]:
        return self._fitted_schema().kinds

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn, but a kernel, dictionary, loss or penalty gives way to a copy: others may hold it."""
        current = self.get_params(deep=False)
        for name, changes in by_owner(params).items():
            owner = params.get(name, current.get(name))
            if changes and isinstance(owner, Parameterised | Dictionary):
                params = {key: value for key, value in params.items() if not key.startswith(f"{name}__")}
                params[name] = owner.with_params(**changes)
            elif changes and owner is None and name in current:
                raise InputError(f"{name} is None, so it has no {quoted(changes, 'or')} to set. Give {name} as well.")
            elif changes and isinstance(owner, str):
                raise InputError(f"{name} is only the name “{owner}”. To set {quoted(changes)}, give it as an object.")
        return super().set_params(**params)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _training_frame(self, X: Any) -> pd.DataFrame:
        frame = as_frame(X := as_pandas(X))
        named = isinstance(X, pd.DataFrame) and any(isinstance(name, str) for name in X.columns)
        validate_data(self, frame if named else np.empty((0, frame.shape[1])), skip_check_array=True)
        self._columns = list(frame.columns)
        self.__dict__.pop("origin_", None)
        return frame

    def matched(self, X: Any) -> pd.DataFrame:
        """New rows as a DataFrame under the training columns' names. An absent column with no weight is made up.

        So are those of a source that is absent as a whole, which the rows then lack.
        """
        check_is_fitted(self)
        frame = as_frame(X := as_pandas(X))
        dates, codes = (self.origin_.dates, self.origin_.gap_codes) if self.origin_ else ((), ())
        by_name = self._columns != _array_names(self.n_features_in_) or frame.columns.isin(self._columns).any()
        if isinstance(X, pd.DataFrame) and by_name:
            return self._completed(without_codes(with_days(frame, dates), codes))
        if frame.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting {self.n_features_in_} "
                "features as input."
            )
        return without_codes(frame.set_axis(self._columns, axis=1), codes)

    def _completed(self, frame: pd.DataFrame) -> pd.DataFrame:
        if not (absent := set(self._columns) - set(frame.columns)):
            return frame
        schema, spare = self._fitted_schema(), absent - set(self._weighted_columns())
        if not absent.issuperset(schema.kinds):
            spare = spare.union(*(columns for columns in schema.sources.values() if absent.issuperset(columns)))
        blanks = {name: schema.ids[name][0] if name in schema.ids else np.nan for name in schema.kinds if name in spare}
        return pd.concat([frame, pd.DataFrame(blanks, frame.index)], axis=1)


def schema_of(model: HasSchema) -> Schema:
    """The kind of each column that a fitted estimator reads."""
    return model._fitted_schema()


def as_frame(X: Any) -> pd.DataFrame:
    """A DataFrame with text column names. An array's columns are called x0, x1 and so on."""
    if not isinstance(X := as_pandas(X), pd.DataFrame):
        values = check_array(X, dtype=np.float64, ensure_all_finite="allow-nan")
        return pd.DataFrame(values, columns=_array_names(values.shape[1]))
    if X.empty:
        raise InputError(f"The table has {X.shape[0]} rows and {X.shape[1]} columns. It needs at least one of each.")
    frame = X.set_axis([str(name) for name in X.columns], axis=1)
    if frame.columns.has_duplicates:
        raise InputError(f"Column names repeat: {quoted(frame.columns[frame.columns.duplicated()])}. Rename them.")
    return frame


def class_codes(y: Any, n_rows: int) -> tuple[Array, Array]:
    """The sorted classes, and each row's position among them."""
    labels = _one_per_row(y, n_rows)
    if labels.dtype == object and not isinstance(labels[0], str | pd.Interval):
        labels = pd.Series(labels).infer_objects().to_numpy()
    if not (labels.dtype == object and all(isinstance(label, str | pd.Interval) for label in labels)):
        check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"The target has only one class, “{classes[0]}”. At least two are needed.")
    return classes, codes


def numeric_target(y: Any, n_rows: int) -> Array:
    return check_array(_one_per_row(y, n_rows), dtype=np.float64, ensure_2d=False, input_name="y")


def group_codes(groups: Any, n_rows: int) -> Array | None:
    """A code for each row's group. A row with a blank group is a group of its own."""
    if groups is None:
        return None
    names = pd.Series(np.asarray(groups, dtype=object).ravel())
    if fraction := next((name for name in names if isinstance(name, float | np.floating) and name % 1 > 0), None):
        raise InputError(
            f"groups holds fractions, such as {fraction:.15g}. It names the rows that belong together, and is not for "
            "weights. Give whole numbers or text."
        )
    codes = codes_of_groups(names)
    if len(codes) != n_rows:
        raise InputError(f"There are {n_rows:,} rows but {len(codes):,} groups. Give one for each row.")
    return codes


def row_weights_of(sample_weight: Any, n_rows: int) -> Array | None:
    """A copy of the weights as given, checked: one finite number of 0 or more for each row, and not all 0."""
    if sample_weight is None:
        return None
    try:
        weights = np.array(np.asarray(sample_weight), dtype=float)
    except (TypeError, ValueError):
        raise InputError("sample_weight holds something other than numbers. Give a number for each row.") from None
    if weights.shape != (n_rows,):
        raise InputError(
            f"There are {n_rows:,} rows but sample_weight has shape {weights.shape}. Give one for each row."
        )
    if (bad := np.flatnonzero(~np.isfinite(weights) | (weights < 0))).size:
        raise InputError(f"sample_weight is {weights[bad[0]]:g} in row {bad[0] + 1}. Use finite numbers of 0 or more.")
    if not weights.any():
        raise InputError("sample_weight is zero in every row. At least one weight must be above zero.")
    return weights


def counted_rows(frame: pd.DataFrame, y: Any, sample_weight: Any) -> tuple[pd.DataFrame, Any, Array | None, Array]:
    """The table, target and weights without the rows of weight 0, and a mask of those that stay."""
    if (weights := row_weights_of(sample_weight, len(frame))) is None or (weights == 1).all():
        return frame, y, None, np.ones(len(frame), dtype=bool)
    kept = weights > 0
    return frame[kept], _one_per_row(y, len(frame))[kept], weights[kept], kept


def signs(codes: Array, n_classes: int) -> Array:
    """±1 targets of shape (outputs, rows): one output for two classes, else each class against the rest."""
    outputs = np.array([1]) if n_classes == 2 else np.arange(n_classes)
    return np.where(codes == outputs[:, None], 1.0, -1.0)


def winning_codes(decisions: Array) -> Array:
    return (decisions > 0).astype(int) if decisions.ndim == 1 else decisions.argmax(axis=1)


def seed_of(random_state: Any) -> int:
    """An integer seed from any of scikit-learn's forms, so that every split of one fit can be repeated."""
    if isinstance(random_state, Integral):
        check_number("random_state", random_state, 0, whole=True)
        return int(random_state)
    return int(np.random.default_rng(random_state).integers(2**31))


def _array_names(count: int) -> list[str]:
    return [f"x{position}" for position in range(count)]


def _one_per_row(y: Any, n_rows: int) -> Array:
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    values = column_or_1d(y.to_numpy() if isinstance(y, pd.Series) else y, warn=True)
    if len(values) != n_rows:
        raise InputError(f"There are {n_rows:,} rows but {len(values):,} labels. Give one for each row.")
    if (blank := np.flatnonzero(pd.isna(values))).size:
        raise InputError(f"The target is blank (NaN) in row {blank[0] + 1}. Set the rows without a label aside.")
    return values
