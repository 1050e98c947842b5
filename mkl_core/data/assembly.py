"""From a table and the user's choices to the features, target and groups of a study."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from mkl_core.checks import check_choice
from mkl_core.data.column_types import holds_numbers, numbers_or_labels
from mkl_core.data.copies import copy_groups
from mkl_core.data.dataset import MIN_ROWS, MOST_NOTED, Dataset
from mkl_core.data.decisions import Decision, read_as_gaps
from mkl_core.data.features import Asked, Features, Reserved
from mkl_core.data.follow_up import follow_up_time
from mkl_core.data.gap_codes import evident_codes
from mkl_core.data.groups import Grouping, codes_of_groups, grouping, repeating_id
from mkl_core.data.labels import as_labels
from mkl_core.data.leaks import giveaway_columns
from mkl_core.data.pitfalls import Pitfall, follow_up_offer, model_output, pitfalls, weights_offer
from mkl_core.data.roles import Role, require_column, with_text_names
from mkl_core.data.scores import SCORE_ROLE, likely_scores, read_scores, score_columns, score_values
from mkl_core.data.set_types import TYPES
from mkl_core.data.target import guess_task, read_target
from mkl_core.errors import InputError
from mkl_core.outcomes import Outcome
from mkl_core.phrases import counted, listing, quote
from mkl_core.stats.wild import wild_warnings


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
    score: Sequence[str] = (),
    reserved: Mapping[str, Reserved] | None = None,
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
    find_groups : bool
        Group by an id that repeats, unless `group` is given, and keep copies of a row together.
    types : mapping of str to str, optional
        One of `TYPES` for any column, in place of the guess. An id or text is set aside, and the others are used.
        Numbers whose type is set keep their codes for gaps, such as -999.
    id_column : str, optional
        The column that names the rows. By default, the first id.
    order : str, optional
        The column that puts the rows in order of time. It is set aside unless it is included.
    score : sequence of str
        The columns of an existing model's output. Rows without it are set aside.
    reserved : mapping of str to Reserved, optional
        Other columns that are no measurements.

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

    labels, target_codes, target_decisions = _labels(frame[target], target in types, task, positive)
    given = score_columns(frame, score, target)
    outputs, notes = score_values(frame, given), list[str]()
    scored = Reserved(SCORE_ROLE, "a score", outputs.notna().to_numpy(dtype=bool).all(axis=1))
    reserved = dict.fromkeys(given, scored) | dict(reserved or {})
    labelled = _complete(labels.notna().to_numpy(), reserved.values(), notes)
    warnings: list[str] = []
    if target in types and task is None:
        task = "classification" if types[target] == "category" else "regression"
    outcome = read_target(labels[labelled], task, positive, against_rest, notes, warnings)
    rows = frame if labelled.all() else frame[labelled].reset_index(drop=True)
    if blank := int(labels.isna().sum()):
        notes.append(f"Set aside {counted(blank, 'row')} without a value of {quote(target)}.")
    scores = read_scores(outputs[labelled].reset_index(drop=True), given, outcome) if given else None
    notes += [scores.note] if scores else []

    row_numbers = np.flatnonzero(labelled) + 1
    features = Features.of(rows, Asked(target, exclude, include, types, group, order, reserved), row_numbers)
    gap_codes, gap_decisions = features.read_gap_codes()
    features.set_aside_twins_of_target()
    features.set_aside_follow_up(outcome)
    features.set_aside_weights()
    declared = [name for name in types if types[name] == "id"]
    groups = _groups(features, [*declared, *(name for name in features.ids if name not in types)], outcome, find_groups)
    if not (features.values or scores):
        raise InputError(_no_feature_message(features.roles, target))
    guessed = [name for name in features.ids if name not in types or name in categorical]
    id_column = next(filter(None, [id_column, *declared, *guessed]), None)

    # Ids come last, since they surprise least.
    aside = sorted(features.decided.items(), key=lambda entry: features.roles[entry[0]].kind in ("id", "text"))
    decisions = [*filter(None, [groups.decision]), *target_decisions, *gap_decisions, *(made for _, made in aside)]
    doubts, found_pitfalls = _doubts(features, outcome, decisions, row_numbers)
    noted = [made.note for made in decisions if not (made.undone and made.undo == "include")]
    X = pd.DataFrame(features.values) if features.values or not scores else scores.values
    gaps = dict(zip(X.columns, X.isna().to_numpy().sum(axis=0).tolist(), strict=True))
    return Dataset(
        X=X,
        outcome=outcome,
        target=target,
        groups=groups.codes,
        ids=_ids(None if id_column is None else rows[id_column], row_numbers),
        id_column=id_column,
        roles=features.roles,
        unlabelled=(frame.assign(**{target: labels}) if target_codes else frame)[labels.isna()],
        missing={name: count for name, count in gaps.items() if count},
        notes=(*notes, *features.notes, *noted[:MOST_NOTED]),
        warnings=(*warnings, *features.warnings, *groups.warnings, *doubts),
        dates=features.dates,
        pitfalls=tuple(found_pitfalls),
        aside=rows[[name for name in rows if name != target and name not in X]],
        group_column=groups.column,
        gap_codes=target_codes | {name: codes for name, codes in gap_codes.items() if name in X},
        decisions=tuple(decisions),
        scores=scores,
        places=row_numbers - 1,
    )


def _complete(labelled: np.ndarray, reserved: Iterable[Reserved], notes: list[str]) -> np.ndarray:
    for own in dict.fromkeys(reserved):
        if (kept := labelled & own.filled).sum() < MIN_ROWS:
            raise InputError(
                f"Only {kept.sum()} of the rows with an outcome have {own.what}. At least {MIN_ROWS} must."
            )
        if blank := labelled.sum() - kept.sum():
            notes.append(f"Set aside {counted(blank, 'row')} without {own.what}.")
        labelled = kept
    return labelled


def _labels(
    column: pd.Series, is_typed: bool, task: str | None, positive: str | None
) -> tuple[pd.Series, dict[str, tuple[float, ...]], list[Decision]]:
    """The target with a gap for each row that has no label, and any codes that were read as gaps."""
    name, labels, decisions = str(column.name), numbers_or_labels(column), []
    if len(labels) < MIN_ROWS:
        raise InputError(
            f"The table has {counted(len(labels), 'row')} and at least {MIN_ROWS} are needed. "
            "Check that it is the right file, with one row for each case."
        )
    codes = evident_codes({name: labels.to_numpy(dtype=float)}) if holds_numbers(labels) else {}
    if any(f"{code:.10g}" == str(positive) for code in codes.get(name, ())):
        codes = {}
    if codes:
        coded = labels.isin(codes[name])
        kind = "category" if (task or guess_task(labels.dropna())) == "classification" else "number"
        decisions.append(read_as_gaps(codes, coded.sum(), kind, is_typed))
        labels, codes = (labels, {}) if is_typed else (labels.mask(coded), codes)
    if labels.count() < MIN_ROWS:
        raise InputError(
            f"{quote(name)} has a value in {counted(labels.count(), 'row')} and at least {MIN_ROWS} are needed. "
            "Add labelled rows, or choose another target."
        )
    return labels, codes, decisions


def _groups(features: Features, ids: list[str], outcome: Outcome, find: bool) -> Grouping:
    """Group the rows, and set aside the details that repeat with them, whether or not they are to be kept together."""
    rows, named = features.rows, features.asked.group
    found = repeating_id({name: rows[name] for name in ids})
    if not (found or named) and (owner := features.find_owner(outcome)):
        found = repeating_id({owner: rows[owner]})
    if found:
        features.set_aside_details_of(found[1])
    if named and not (found and found[0] == named):
        features.set_aside_details_of(codes_of_groups(rows[named]))
    copies = copy_groups(pd.DataFrame(features.values), outcome.y) if features.values else None
    if copies is not None:
        features.set_aside_details_of(copies)
    groups = grouping(rows[named] if named else None, found, copies, find)
    if (name := groups.column) and name not in features.values and features.roles[name].kind == "id":
        features.roles[name] = Role("group", "It is an id that repeats, so rows that share its value stay together.")
        features.decided.pop(name, None)
    return groups


def _doubts(
    features: Features, outcome: Outcome, decisions: list[Decision], row_numbers: np.ndarray
) -> tuple[list[str], list[Pitfall]]:
    """Warnings of what only the user can judge, and those among them that a choice would settle."""
    target, usable, warnings = features.asked.target, features.usable, []
    if giveaways := giveaway_columns(usable, outcome):
        warnings.append(
            f"{quote(target)} can be told almost exactly from {'each of ' * (len(giveaways) > 1)}"
            f"{listing(map(quote, giveaways))} alone. Leave out any column that is known only once the outcome is."
        )
    numbers = {name: pd.Series(values) for name, values in outcome.as_numbers(target).items()}
    if numbers and any(role.kind == "follow-up" for role in features.roles.values()):
        warnings.append(
            f"{quote(target)} looks like follow-up time. It is cut short wherever the event had not yet come, so a "
            "prediction of it is too low."
        )
    kept = {name for made in decisions if made.undone for name in made.columns}
    found = pitfalls(usable, {*features.asked.types, *features.dates, *kept}, kept, target, outcome)
    reserved = {own.role.kind for own in features.asked.reserved.values()}
    time = follow_up_time(features.rows, features.roles, target, outcome)
    if time and "follow-up" not in reserved and kept.isdisjoint(time):
        found = [
            follow_up_offer(time, target, time[0] in usable),
            *(own for own in found if ("exclude", time[0]) not in own.remedies),
        ]
    if "weight" not in reserved:
        found += [
            weights_offer(name) for name, role in features.roles.items() if role.kind == "weight" and name not in kept
        ][:1]
    if "score" not in reserved and (likely := likely_scores(_unsettled(usable, features.asked), outcome)):
        found.insert(0, model_output(likely))
    numbers |= {name: column for name, column in usable.items() if features.roles[name].kind == "number"}
    if codes := [float(marker) for pitfall in found for kind, marker in pitfall.remedies if kind == "missing"]:
        numbers = {name: column.mask(column.isin(codes)) for name, column in numbers.items()}
    return [*warnings, *wild_warnings(numbers, row_numbers), *(pitfall.warning for pitfall in found)], found


def _unsettled(features: dict[str, pd.Series], asked: Asked) -> dict[str, pd.Series]:
    return {name: column for name, column in features.items() if name not in asked.types}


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


def _ids(column: pd.Series | None, row_numbers: np.ndarray) -> np.ndarray:
    ids = row_numbers.astype(str).astype(object)
    if column is None:
        return ids
    labels = as_labels(column)
    return np.where(labels.isna(), ids, labels.to_numpy(dtype=object))
