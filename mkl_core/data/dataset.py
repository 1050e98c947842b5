"""From a table and the user's choices to the features, target and groups of a study."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mkl_core.data.column_types import numbers_or_labels
from mkl_core.data.labels import as_labels
from mkl_core.data.leaks import giveaway_columns
from mkl_core.data.roles import FEATURE_KINDS, TARGET_ROLE, Role, require_column, role_of, with_text_names
from mkl_core.data.target import read_target
from mkl_core.data.wild import wild_warnings
from mkl_core.errors import InputError
from mkl_core.phrases import counted, listing, quote

MIN_ROWS = 8


@dataclass(frozen=True, eq=False)
class Dataset:
    """The labelled rows of a table, ready for a study.

    Attributes
    ----------
    X : DataFrame of shape (rows, features)
        Numbers and text, with gaps left as NaN.
    y : ndarray of shape (rows,)
        Text labels in an object array, or floats for regression.
    task : {"classification", "regression"}
    target : str
    classes : tuple of str
        Sorted; empty for regression.
    positive : str or None
    groups : ndarray of shape (rows,) or None
        Whole-number codes. A row with a blank group has a code of its own.
    ids : ndarray of shape (rows,)
        Text from `id_column`, or else row numbers in the table, counted from 1.
    id_column : str or None
    roles : dict of str to Role
        For every column of the table.
    unlabelled : DataFrame
        The rows without a label, with all their columns, indexed by their place in the table from 0.
    missing : dict of str to int
        The number of gaps in each feature that has any.
    notes, warnings : tuple of str
    """

    X: pd.DataFrame
    y: np.ndarray
    task: str
    target: str
    classes: tuple[str, ...]
    positive: str | None
    groups: np.ndarray | None
    ids: np.ndarray
    id_column: str | None
    roles: dict[str, Role]
    unlabelled: pd.DataFrame
    missing: dict[str, int]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def make_dataset(
    frame: pd.DataFrame,
    *,
    target: str,
    task: str | None = None,
    positive: str | None = None,
    against_rest: bool = False,
    exclude: Sequence[str] = (),
    include: Sequence[str] = (),
    categorical: Sequence[str] = (),
    group: str | None = None,
) -> Dataset:
    """Split a table into features, target, groups and ids. Nothing is filled in or scaled.

    Parameters
    ----------
    frame : DataFrame
    target : str
        The column to predict.
    task : {"classification", "regression"}, optional
        Guessed from the target when not given.
    positive : str, optional
        The class of interest.
    against_rest : bool
        Merge all other classes into "not <positive>".
    exclude : sequence of str
        Columns to leave out. This wins over `include` and `categorical`.
    include : sequence of str
        Columns to use as they are, although they would be set aside.
    categorical : sequence of str
        Columns whose values are codes for categories.
    group : str, optional
        The column that says which rows belong together, such as a patient id.

    Returns
    -------
    Dataset

    Raises
    ------
    InputError
        If a named column is absent, the target cannot be learned, or no feature is usable.
    """
    frame, target = with_text_names(frame), str(target)
    require_column(frame, target, "to predict")
    exclude = _known_names(frame, exclude, "to leave out")
    include = _known_names(frame, include, "to include")
    categorical = _known_names(frame, categorical, "to treat as categories")
    if group is not None:
        (group,) = _known_names(frame, [group], "to group by")
    if group == target:
        raise InputError(f"{quote(target)} cannot be both the target and the group. Group by another column.")

    labels = numbers_or_labels(frame[target])
    labelled = labels.notna().to_numpy()
    if labelled.sum() < MIN_ROWS:
        raise InputError(
            f"{quote(target)} has a value in {counted(labelled.sum(), 'row')} and at least {MIN_ROWS} are needed. "
            "Add labelled rows, or choose another target."
        )
    notes: list[str] = []
    warnings: list[str] = []
    if target in categorical and task is None:
        task = "classification"
    outcome = read_target(labels[labelled], task, positive, against_rest, notes, warnings)
    rows = frame if labelled.all() else frame[labelled].reset_index(drop=True)
    if len(rows) < len(frame):
        notes.append(f"Set aside {counted(len(frame) - len(rows), 'row')} without a value of {quote(target)}.")

    roles, features, id_column = {}, {}, None
    for place, (name, original) in enumerate(rows.items()):
        if name == target:
            roles[name] = TARGET_ROLE
            continue
        column = numbers_or_labels(original)
        role = role_of(name, original, column, is_first=place == 0)
        if role.kind == "id" and id_column is None:
            id_column = name
        if name == group:
            role = Role("group", "Rows that share its value stay together.")
        elif name in exclude:
            role = Role("excluded", "It was left out on request.")
        elif name in categorical and role.kind not in ("empty", "constant"):
            role, features[name] = Role("category", "Its values are taken as categories on request."), as_labels(column)
        elif role.kind in FEATURE_KINDS:
            features[name] = column
        elif name in include:
            role, features[name] = Role(role.kind, f"{role.reason} It is used on request."), original
        roles[name] = role
        if name in features and original.dtype.kind == "f" and (infinite := int(np.isinf(original).sum())):
            warnings.append(f"{quote(name)} is infinite in {counted(infinite, 'row')}, which counts as missing.")
    if not features:
        raise InputError(_no_feature_message(roles, target))

    usable = {name: column for name, column in features.items() if roles[name].kind in FEATURE_KINDS}
    if giveaways := giveaway_columns(usable, outcome.y, outcome.task):
        warnings.append(
            f"{quote(target)} can be told almost exactly from {'each of ' * (len(giveaways) > 1)}"
            f"{listing(map(quote, giveaways))} alone. Leave out any column that is known only once the outcome is."
        )
    numbers = {name: column for name, column in usable.items() if roles[name].kind == "number"}
    quantity = {target: pd.Series(outcome.y)} if outcome.task == "regression" else {}
    warnings += wild_warnings(quantity | numbers, np.flatnonzero(labelled) + 1)
    X = pd.DataFrame(features)
    return Dataset(
        X=X,
        y=outcome.y,
        task=outcome.task,
        target=target,
        classes=outcome.classes,
        positive=outcome.positive,
        groups=None if group is None else codes_of_groups(rows[group]),
        ids=_ids(None if id_column is None else rows[id_column], np.flatnonzero(labelled) + 1),
        id_column=id_column,
        roles=roles,
        unlabelled=frame[~labelled],
        missing={
            name: int(gaps) for name, gaps in zip(X.columns, X.isna().to_numpy().sum(axis=0), strict=True) if gaps
        },
        notes=tuple(notes),
        warnings=tuple(warnings),
    )


def _known_names(frame: pd.DataFrame, names: Sequence[str], purpose: str) -> list[str]:
    wanted = [names] if isinstance(names, str) else [str(name) for name in names]
    for name in wanted:
        require_column(frame, name, purpose)
    return wanted


def _no_feature_message(roles: dict[str, Role], target: str) -> str:
    others = [f"{quote(name)} ({role.kind})" for name, role in roles.items() if name != target]
    if not others:
        return f"The table has no column besides {quote(target)}. Add features, or check the separator."
    return f"No column is left to predict from, having set aside {listing(others)}. Include one, or add features."


def codes_of_groups(column: pd.Series) -> np.ndarray:
    codes = pd.factorize(as_labels(column).str.strip())[0].astype(np.int64)
    blank = codes < 0
    codes[blank] = codes.max() + 1 + np.arange(blank.sum())
    return codes


def _ids(column: pd.Series | None, row_numbers: np.ndarray) -> np.ndarray:
    ids = row_numbers.astype(str).astype(object)
    if column is None:
        return ids
    labels = as_labels(column)
    return np.where(labels.isna(), ids, labels.to_numpy(dtype=object))
