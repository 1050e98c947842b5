"""From a table and the user's choices to the features, target and groups of a study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from mkl_core.checks import check_choice
from mkl_core.data.column_types import numbers_or_labels
from mkl_core.data.labels import as_labels
from mkl_core.data.leaks import giveaway_columns
from mkl_core.data.pitfalls import Pitfall, pitfalls
from mkl_core.data.roles import FEATURE_KINDS, TARGET_ROLE, Role, require_column, role_of, with_text_names
from mkl_core.data.set_types import TYPES, typed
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
    dates : dict of str to str
        The features that were dates and are now days, each with the form that it was written in.
    pitfalls : tuple of Pitfall
        Those of the warnings that a choice would settle, with that choice.
    aside : DataFrame
        The labelled rows' other columns, as the table has them.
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
    dates: dict[str, str] = field(default_factory=dict)
    pitfalls: tuple[Pitfall, ...] = ()
    aside: pd.DataFrame = field(default_factory=pd.DataFrame)
    group_column: str | None = None
    gap_codes: dict[str, tuple[float, ...]] = field(default_factory=dict)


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
    find_groups: bool = True,
    types: Mapping[str, str] | None = None,
    id_column: str | None = None,
    order: str | None = None,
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
        Columns to leave out. This wins over `include`, `categorical` and `types`.
    include : sequence of str
        Columns to use although they would be set aside. Dates become days.
    categorical : sequence of str
        Columns whose values are codes for categories.
    group : str, optional
        The column that says which rows belong together, such as a patient id.
    types : mapping of str to str, optional
        One of `TYPES` for any column, in place of the guess. An id or text is set aside, and the others are used.
    id_column : str, optional
        The column that names the rows. By default, the first id.
    order : str, optional
        The column that puts the rows in order of time. It is set aside unless it is included.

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
    if order is not None:
        (order,) = _known_names(frame, [order], "to order the rows by")
    if id_column is not None:
        (id_column,) = _known_names(frame, [id_column], "to name the rows by")
    types = dict.fromkeys(categorical, "category") | _known_types(frame, types or {}, target, id_column)

    labels = numbers_or_labels(frame[target])
    labelled = labels.notna().to_numpy()
    if len(frame) < MIN_ROWS:
        raise InputError(
            f"The table has {counted(len(frame), 'row')} and at least {MIN_ROWS} are needed. "
            "Check that it is the right file, with one row for each case."
        )
    if labelled.sum() < MIN_ROWS:
        raise InputError(
            f"{quote(target)} has a value in {counted(labelled.sum(), 'row')} and at least {MIN_ROWS} are needed. "
            "Add labelled rows, or choose another target."
        )
    notes: list[str] = []
    warnings: list[str] = []
    if target in types and task is None:
        task = "classification" if types[target] == "category" else "regression"
    outcome = read_target(labels[labelled], task, positive, against_rest, notes, warnings)
    rows = frame if labelled.all() else frame[labelled].reset_index(drop=True)
    if len(rows) < len(frame):
        notes.append(f"Set aside {counted(len(frame) - len(rows), 'row')} without a value of {quote(target)}.")

    roles, features, dates, ids = {}, {}, {}, [id_column, *(name for name in types if types[name] == "id")]
    row_numbers = np.flatnonzero(labelled) + 1
    for place, (name, original) in enumerate(rows.items()):
        if name == target:
            roles[name] = TARGET_ROLE
            continue
        column = numbers_or_labels(original)
        role, kind = role_of(name, original, column, is_first=place == 0), types.get(name)
        if role.kind == "id" and (kind is None or name in categorical):
            ids.append(name)
        if name == group:
            role = Role("group", "Rows that share its value stay together.")
        elif name in exclude:
            role = Role("excluded", "It was left out on request.")
        elif name == order and name not in include and role.kind != "id":
            role = Role("date", "It puts the rows in order of time.")
        elif role.kind not in ("empty", "constant") and (kind or (role.kind == "date" and name in include)):
            found = typed(original, kind or "date", row_numbers)
            role, original = found.role, found.values if kind == "text" else original
            warnings += found.warnings
            if role.kind not in ("id", "text"):
                features[name] = found.values
            if found.form:
                dates[name] = found.form
                notes.append(f"{quote(name)} is a date column. {role.reason}")
        elif role.kind in FEATURE_KINDS:
            features[name] = column
        if name in include and name not in features and role.kind not in ("group", "excluded"):
            role, features[name] = Role(role.kind, f"{role.reason} It is used on request."), original
        roles[name] = role
        if name in features and original.dtype.kind == "f" and (infinite := int(np.isinf(original).sum())):
            warnings.append(f"{quote(name)} is infinite in {counted(infinite, 'row')}, which counts as missing.")
    id_column = next(filter(None, ids), None)
    if not features:
        raise InputError(_no_feature_message(roles, target))

    usable = {name: column for name, column in features.items() if roles[name].kind in (*FEATURE_KINDS, "date")}
    if giveaways := giveaway_columns(usable, outcome.y, outcome.task):
        warnings.append(
            f"{quote(target)} can be told almost exactly from {'each of ' * (len(giveaways) > 1)}"
            f"{listing(map(quote, giveaways))} alone. Leave out any column that is known only once the outcome is."
        )
    numbers = {name: column for name, column in usable.items() if roles[name].kind == "number"}
    quantity = {target: pd.Series(outcome.y)} if outcome.task == "regression" else {}
    found_pitfalls = pitfalls(usable, {*types, *dates}, target, outcome)
    codes = [float(marker) for pitfall in found_pitfalls for kind, marker in pitfall.remedies if kind == "missing"]
    uncoded = (
        {name: column.mask(column.isin(codes)) for name, column in (quantity | numbers).items()} if codes else None
    )
    warnings += wild_warnings(uncoded or quantity | numbers, row_numbers) + [
        pitfall.warning for pitfall in found_pitfalls
    ]
    X = pd.DataFrame(features)
    return Dataset(
        X=X,
        y=outcome.y,
        task=outcome.task,
        target=target,
        classes=outcome.classes,
        positive=outcome.positive,
        groups=None if group is None else codes_of_groups(rows[group]),
        ids=_ids(None if id_column is None else rows[id_column], row_numbers),
        id_column=id_column,
        roles=roles,
        unlabelled=frame[~labelled],
        missing={
            name: int(gaps) for name, gaps in zip(X.columns, X.isna().to_numpy().sum(axis=0), strict=True) if gaps
        },
        notes=tuple(notes),
        warnings=tuple(warnings),
        dates=dates,
        pitfalls=tuple(found_pitfalls),
        aside=rows[[name for name in rows if name != target and name not in features]],
        group_column=group,
    )


def _known_names(frame: pd.DataFrame, names: Sequence[str], purpose: str) -> list[str]:
    wanted = [names] if isinstance(names, str) else [str(name) for name in names]
    for name in wanted:
        require_column(frame, name, purpose)
    return wanted


def _known_types(frame: pd.DataFrame, types: Mapping[str, str], target: str, id_column: str | None) -> dict[str, str]:
    known = dict(zip(_known_names(frame, list(types), "to set the type of"), types.values(), strict=True))
    for name, kind in known.items():
        check_choice(f"The type of {quote(name)}", kind, TYPES)
    if id_column == target or known.get(target, "number") not in ("number", "category"):
        raise InputError(
            f"{quote(target)} is the column to predict, so it holds numbers or categories and cannot be an id, "
            "a date or text. Undo that choice, or choose another target."
        )
    return ({id_column: "id"} if id_column else {}) | known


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
