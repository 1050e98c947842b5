"""New rows against the training rows, without outcomes: each column, and the mix of answers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.protocols import Calibrated, is_calibrated
from mkl_core.data.schema import Rows
from mkl_core.stats.weights import fair_sample
from mkl_core.studies.check import drift_columns
from mkl_core.studies.check.drift_answers import AnswerMix, answer_mix
from mkl_core.studies.check.drift_columns import GAPS, UNSEEN, VALUES, VERY_LARGE, ColumnDrift
from mkl_core.studies.check.drift_sources import Lacking, SourceRows, rows_by_column
from mkl_core.studies.check.drift_tests import GROSS_RATIO, run_chance
from mkl_core.studies.check.groups import Groups, groups_of, rows_as_one, training_copies, training_rows
from mkl_core.studies.check.prevalence import Prevalence, in_training_mix
from mkl_core.studies.check.truth import Truth
from mkl_core.studies.deployment.prediction import Answers
from mkl_core.studies.deployment.remembered import origin_of
from mkl_core.studies.wording import Worded

FALSE_ALARMS = 0.05
_ANSWERS_SHARE = 0.1


@dataclass(frozen=True)
class Drift(Worded):
    """``columns`` come worst first. ``n_training`` rows were the yardstick, and ``together`` rows counted as one.

    ``mix`` is None where the model holds no answers for rows that it had not seen, or has found no pattern. The
    ``covered`` sources are lacked by some rows, under a promise for each pattern, and compared on the others.
    """

    n_rows: int
    n_training: int
    together: float
    budget: float
    columns: tuple[ColumnDrift, ...]
    mix: AnswerMix | None
    covered: tuple[Lacking, ...] = ()

    @property
    def severity(self) -> int:
        return max([self.mix.severity if self.mix else 0, *(column.severity for column in self.columns)])

    @property
    def drifted(self) -> list[str]:
        return [column.name for column in self.columns if column.severity]

    @property
    def case_mix(self) -> list[str]:
        """The columns that differ much, and raise no alarm since the outcomes decide."""
        return [column.name for column in self.columns if column.case_mix]

    def column(self, name: str) -> ColumnDrift:
        return {column.name: column for column in self.columns}[name]

    @property
    def table(self) -> pd.DataFrame:
        rows = [
            (
                column.name,
                column.kind,
                status_of(column),
                ", ".join(column.large or column.certain),
                column.size,
                min(1.0, column.p_value * self.budget / column.threshold),
                column.numbers.moved if column.numbers else np.nan,
                (column.numbers and VALUES in column.large and not column.moves_on and column.numbers.ratio) or np.nan,
                *column.gaps,
                column.used,
            )
            for column in self.columns
        ]
        names = "column kind status changed size p_value moved_sd ratio gaps_training gaps_new used"
        return pd.DataFrame(rows, columns=names.split())


def status_of(column: ColumnDrift) -> str:
    if column.severity:
        return "shifted" if column.severity == 1 else "badly shifted"
    if column.case_mix:
        return "another mix of cases"
    if column.follows_classes:
        return "follows the classes"
    if column.moves_on:
        return "moves on"
    return "shifted, not used" if column.large else "small shift" if column.certain else "no clear shift"


def check_drift(
    answers: Answers,
    confidence_level: float | None = None,
    budget: float = FALSE_ALARMS,
    groups: Groups | None = None,
    weights: Array | None = None,
    *,
    only_alarms: bool = False,
) -> Drift:
    """On rows like the training rows, the chance of any alarm is at most ``budget``. Copies count once.

    Where either side has ``weights``, a fair sample of it is compared. With ``only_alarms``, the columns are left out
    if the new rows are too few for any of them to raise one.
    """
    model, n_rows = answers.model, len(answers.X)
    if not is_calibrated(model):
        return Drift(n_rows, 0, 1.0, budget, (), None)
    groups, old_copies = groups or groups_of(model, answers.X, answers.X, None), training_copies(model.reference_)
    together = rows_as_one(model, groups, old_copies)
    if not (new := _fair(~groups.copies, weights)).all():
        answers = _only(answers, new)
    kept, mix = _fair(~old_copies, model.reference_.weights), None
    if model.reference_.weights is None:
        # The past answers may be those of copies, which cannot be told apart.
        mix = answer_mix(answers, confidence_level, together / (1 - old_copies.mean()), _ANSWERS_SHARE * budget)
    old = _by_name(model, model.reference_.rows if kept.all() else model.reference_.rows[kept])
    sources = rows_by_column(model, old, answers.X)
    used, n_new = set(model.used_columns_), len(answers.X)
    # No test gives a p-value under the chance that the new rows are the most extreme of all.
    least_p, tested = run_chance(len(old_copies), n_new, n_new), used - {*sources, *model.reference_.schema.ids}
    found = [] if only_alarms and least_p * len(tested) > budget else list(_compared(answers, together, old, sources))
    # A column that the model ignores can raise no alarm, so it takes nothing from the budget of those it uses.
    n_used = sum(column.name in used for column in found)
    share, leans = budget * (1 - _ANSWERS_SHARE * bool(mix)), getattr(model, "leans_on_", ())
    columns = [
        replace(
            column,
            used=column.name in used,
            leaned_on=column.name in leans if len(leans) else None,
            threshold=share / (n_used if column.name in used else len(found)),
        )
        for column in found
    ]
    columns = [replace(column, moves_on=column.moves_on and VALUES in column.certain) for column in columns]
    covered = tuple(dict.fromkeys(own.lacking for own in sources.values() if own.lacking.promised))
    return Drift(n_rows, len(model.reference_.rows), together, budget, _worst_first(columns), mix, covered)


def allowing_for_classes(drift: Drift, answers: Answers, groups: Groups, shares: Prevalence, truth: Truth) -> Drift:
    """A shift is put down to a changed mix of classes, unless rows drawn in training's mix still show it."""
    if not shares.changed.any():
        return drift
    still, rows = set[str](), in_training_mix(shares, truth)
    if len(rows) and drift.drifted:
        theirs = Groups(None if groups.codes is None else groups.codes[rows], groups.copies[rows])
        still = set(check_drift(_only(answers, rows), None, drift.budget, theirs).drifted)
    columns = [
        replace(own, follows_classes=bool(own.severity) and not (own.name in still or _has_own_fault(own)))
        for own in drift.columns
    ]
    return replace(drift, columns=_worst_first(columns), mix=drift.mix and replace(drift.mix, excused=True))


def allowing_for_outcomes(drift: Drift, harmless: bool) -> Drift:
    """Where the outcomes decide, only a fault in the data still counts, and for less if they show it ``harmless``."""
    columns = [
        replace(own, survived=harmless) if _is_fault(own) else replace(own, case_mix=bool(own.severity))
        for own in drift.columns
    ]
    return replace(drift, columns=_worst_first(columns), mix=drift.mix and replace(drift.mix, excused=True))


def _is_fault(column: ColumnDrift) -> bool:
    """Another unit, stray values, a column that is lost to blanks or unknown words, or one that has moved on."""
    lost = any(own in column.large and column.differences[own].size >= VERY_LARGE for own in (GAPS, UNSEEN))
    return lost or column.moves_on or (VALUES in column.large and column.odd)


def _fair(rows: Array, weights: Array | None) -> Array:
    return rows if weights is None else fair_sample(weights * rows)


def _has_own_fault(column: ColumnDrift) -> bool:
    emptied = GAPS in column.large and column.differences[GAPS].size >= VERY_LARGE
    far = column.numbers is not None and (column.numbers.far_share > 0 and column.odd)
    return far or emptied or column.moves_on or UNSEEN in column.large or _gross_ratio(column)


def _gross_ratio(column: ColumnDrift) -> bool:
    """One class can read twice or thrice as high as another, which a unit seldom does."""
    numbers = column.numbers
    return numbers is not None and bool(
        numbers.degrees or (numbers.ratio and not 1 / GROSS_RATIO < numbers.ratio < GROSS_RATIO)
    )


def _only(answers: Answers, rows: Array) -> Answers:
    """As much of the answers as a comparison reads."""
    return replace(answers, X=answers.X.iloc[rows], values=answers.values[rows], _intervals={})


def _worst_first(columns: list[ColumnDrift]) -> tuple[ColumnDrift, ...]:
    return tuple(
        sorted(columns, key=lambda own: (-own.severity, not own.case_mix, not own.large, not own.certain, -own.size))
    )


def _by_name(model: Calibrated, rows: Rows) -> dict[str, Array]:
    schema = model.reference_.schema
    numbers = dict(zip(schema.number_columns, rows.numbers.T, strict=True))
    return numbers | dict(zip(schema.word_columns, rows.words.T, strict=True))


def _compared(
    answers: Answers, together: float, old: dict[str, Array], sources: dict[str, SourceRows]
) -> Iterator[ColumnDrift]:
    """A column at a time, so that no second copy of the batch is held."""
    model, X = answers.calibrated, answers.X
    whole, used = model.reference_, set(model.used_columns_)
    ranges = {} if whole.ranges is None else dict(zip(whole.schema.number_columns, whole.ranges, strict=True))
    for name, kind in whole.schema.kinds.items():
        if kind == "id" or (name not in used and X[name].isna().all()):
            continue
        if (own := sources.get(name)) is None:
            yield _column(model, old[name], X[name], ranges.get(name), together)
        elif own.new.any() and own.old.any():
            column = _column(model, old[name][own.old], X[name][own.new], ranges.get(name), together)
            explained = not own.lacking.promised and np.isclose(column.gaps[1], own.absent[own.new].mean())
            yield replace(column, lacking=own.lacking if explained else None)


def _column(model: Calibrated, old: Array, given: pd.Series, ends: Array | None, together: float) -> ColumnDrift:
    whole, name = model.reference_, str(given.name)
    kind = whole.schema.kinds[name]
    schema = replace(whole.schema, kinds={name: kind}, ids={})
    if kind == "number" and given.dtype in (np.float64, np.int64):  # a wide table has thousands
        rows = Rows(given.to_numpy(dtype=float)[:, None], np.empty((len(given), 0), dtype=object))
    else:
        rows = schema.read(given.to_frame())
    if kind == "text":
        return drift_columns.of_text(name, old, rows.words[:, 0], together)
    if kind == "category":
        return drift_columns.of_categories(name, old, rows.words[:, 0], whole.categories[name], together)
    ranges, new = np.array([[np.fmin.reduce(old), np.fmax.reduce(old)] if ends is None else ends]), rows.numbers[:, 0]
    far = replace(whole, schema=schema, ranges=ranges).out_of_range(rows)[:, 0]
    column = drift_columns.of_numbers(name, old, new, far, together)
    form = dict(origin_of(model).dates).get(name, "%Y-%m-%d" if given.dtype.kind == "M" else None)
    if form and column.numbers:
        later = bool(column.numbers.after.mean() > column.numbers.before.mean())
        numbers = replace(column.numbers, ratio=None, degrees=None)
        return replace(column, moves_on=later, date_form=form, numbers=numbers)
    return replace(column, moves_on=drift_columns.counts_on(old, new, training_rows(whole)))
