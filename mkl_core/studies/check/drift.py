"""New rows against the training rows, without outcomes: each column, and the mix of answers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.conformal.reference import Reference
from mkl_core.studies.check import drift_columns
from mkl_core.studies.check.drift_answers import AnswerMix, answer_mix
from mkl_core.studies.check.drift_columns import VALUES, ColumnDrift
from mkl_core.studies.deployment.prediction import Answers
from mkl_core.studies.deployment.remembered import origin_of
from mkl_core.studies.wording import Worded

FALSE_ALARMS = 0.05
_ANSWERS_SHARE = 0.1


@dataclass(frozen=True)
class Drift(Worded):
    """``columns`` come worst first. ``n_training`` rows were the yardstick, and ``together`` rows counted as one.

    ``mix`` is None where the model holds no answers for rows that it had not seen, or has found no pattern.
    """

    n_rows: int
    n_training: int
    together: float
    budget: float
    columns: tuple[ColumnDrift, ...]
    mix: AnswerMix | None

    @property
    def severity(self) -> int:
        return max([self.mix.severity if self.mix else 0, *(column.severity for column in self.columns)])

    @property
    def drifted(self) -> list[str]:
        return [column.name for column in self.columns if column.severity]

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
    if column.moves_on:
        return "moves on"
    return "shifted, not used" if column.large else "small shift" if column.certain else "no clear shift"


def check_drift(answers: Answers, confidence_level: float | None = None, budget: float = FALSE_ALARMS) -> Drift:
    """On rows like the training rows, the chance of any alarm is at most ``budget``."""
    model = answers.model
    if not hasattr(model, "reference_"):
        return Drift(len(answers.X), 0, 1.0, budget, (), None)
    together = _rows_as_one(model)
    mix = answer_mix(answers, confidence_level, together, _ANSWERS_SHARE * budget)
    found, used = list(_compared(answers, together)), set(model.used_columns_)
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
    columns.sort(key=lambda column: (-column.severity, not column.large, not column.certain, -column.size))
    return Drift(len(answers.X), len(model.reference_.rows), together, budget, tuple(columns), mix)


def _compared(answers: Answers, together: float) -> Iterator[ColumnDrift]:
    """A column at a time, so that no second copy of the batch is held."""
    model, X = answers.model, answers.X
    whole: Reference = model.reference_
    used, dates = set(model.used_columns_), dict(origin_of(model).dates)
    old = dict(zip(whole.schema.number_columns, whole.rows.numbers.T, strict=True))
    old |= dict(zip(whole.schema.word_columns, whole.rows.words.T, strict=True))
    ranges = {} if whole.ranges is None else dict(zip(whole.schema.number_columns, whole.ranges, strict=True))
    for name, kind in whole.schema.kinds.items():
        if kind == "id" or (name not in used and X[name].isna().all()):
            continue
        schema = replace(whole.schema, kinds={name: kind}, ids={})
        rows = schema.read(X[[name]])
        if kind == "text":
            yield drift_columns.of_text(name, old[name], rows.words[:, 0], together)
        elif kind == "category":
            yield drift_columns.of_categories(name, old[name], rows.words[:, 0], whole.categories[name], together)
        else:
            ends, new = ranges.get(name, [np.fmin.reduce(old[name]), np.fmax.reduce(old[name])]), rows.numbers[:, 0]
            far = replace(whole, schema=schema, ranges=np.array([ends])).out_of_range(rows)[:, 0]
            column = drift_columns.of_numbers(name, old[name], new, far, together)
            form = dates.get(name, "%Y-%m-%d" if X[name].dtype.kind == "M" else None)
            if form and column.numbers:
                later = bool(column.numbers.after.mean() > column.numbers.before.mean())
                yield replace(column, moves_on=later, date_form=form, numbers=replace(column.numbers, ratio=None))
            else:
                yield replace(column, moves_on=drift_columns.counts_on(old[name], new, int(whole.places.max()) + 1))


def _rows_as_one(model: Any) -> float:
    """The worst case: a group's rows are all alike, and groups vary in size as much as a geometric count does."""
    if not getattr(model, "n_groups_", None):
        return 1.0
    ranked = np.sum(model.n_ranked_) if getattr(model, "per_class", False) else np.max(model.n_ranked_)
    return max(1.0, 2 * float(ranked) / model.n_groups_ - 1)
