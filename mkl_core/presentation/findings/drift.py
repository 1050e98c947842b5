"""How new rows differ from the training rows."""

import numpy as np

from mkl_core.data.dates import as_date
from mkl_core.phrases import counted, figure, percent, quote, quoted
from mkl_core.studies.check.drift import Drift
from mkl_core.studies.check.drift_answers import AnswerMix
from mkl_core.studies.check.drift_columns import GAPS, LARGE, UNSEEN, VALUES, ColumnDrift, Levels, Numbers
from mkl_core.studies.check.drift_sources import Lacking
from mkl_core.studies.check.drift_tests import share_sizes
from mkl_core.studies.check.units import OtherUnit
from mkl_core.studies.wording import finding_of

FEW_ROWS = 30
_TOLD = 3
_GROUPED_FROM = 1.1
_DAYS_AS_DATES = 100_000


@finding_of.register
def finding(drift: Drift) -> str:
    if not drift.columns:
        return "The model keeps no training measurements to compare the rows with."
    if drift.severity:
        return " ".join(alarms(drift))
    rows = counted(drift.n_rows, "row")
    if names := drift.case_mix:
        others = f", and {quoted(names[1:])} {'differs' if len(names) == 2 else 'differ'} too" if names[1:] else ""
        return (
            f"The mix of cases has changed: {about(drift.column(names[0]))}{others}. That raises no alarm, since there "
            "are enough outcomes to go by."
        )
    if any(column.follows_classes for column in drift.columns):
        return "No column is shown to differ from training by more than the changed mix of classes explains."
    if drift.n_rows / drift.together < FEW_ROWS and not any(column.certain for column in drift.columns):
        return (
            f"No shift shows, but {rows}{' in groups' * (drift.together >= _GROUPED_FROM)} can show only a gross one."
        )
    if small := _small(drift):
        return f"The {rows} differ from training in {quoted(small)}, but by too little to raise an alarm."
    if any(column.certain for column in drift.columns):
        return f"The {rows} differ from training only in columns that move on with time or that the model ignores."
    apart = ", apart from the sources that they lack" * bool(drift.covered)
    return f"No column of the {rows} differs from training by more than luck{apart}."


def reasons(drift: Drift) -> dict[str, str]:
    """By name, the worst first. The blank columns of a lacking source are one reason."""
    found = {}
    for column in (column for column in drift.columns if column.severity):
        if column.lacking and column.large == [GAPS]:
            found[column.lacking.source] = _lacked(column.lacking)
        else:
            found[column.name] = about(column)
    return found


def _lacked(own: Lacking) -> str:
    before, after = map(percent, own.shares)
    return f"The source {quote(own.source)} is lacking in {after} of the rows, against {before} in training"


def alarms(drift: Drift) -> list[str]:
    """A sentence for each of the worst reasons."""
    shifted = reasons(drift)
    said = [f"{reason}." for reason in list(shifted.values())[:_TOLD]]
    if rest := list(shifted)[_TOLD:]:
        said.append(f"{quoted(rest)} {'has' if len(rest) == 1 else 'have'} shifted too.")
    if drift.mix and drift.mix.severity:
        said.append(f"{about_answers(drift.mix)}.")
    return said


def notes(drift: Drift) -> list[str]:
    """What raises no alarm but should be known, and what could not be checked."""
    quiet = [column for column in drift.columns if not column.severity]
    said = [f"{about(column)}." for column in quiet if column.moves_on]
    if drift.severity and drift.case_mix:
        said.append(f"The shift in {quoted(drift.case_mix)} is taken as another mix of cases, and raises no alarm.")
    if drift.severity and (small := _small(drift)):
        said.append(f"The shift in {quoted(small)} is beyond luck, but small.")
    if ignored := [column.name for column in quiet if column.large and not column.used and not column.moves_on]:
        said.append(f"The model does not use {quoted(ignored)}, so the shift there does no harm.")
    far = [c.name for c in quiet if c.used and not c.moves_on and c.numbers and c.numbers.far_share >= 0.5]
    if far:
        said.append(
            f"Most values of {quoted(far)} are far outside the training range, though on too few rows to be sure."
        )
    if novel := [column.name for column in quiet if column.used and column.levels and column.levels.unseen_share]:
        said.append(f"Some rows have a category that training never saw, in {quoted(novel)}.")
    said += [
        f"{_lacked(own)}. Each pattern of sources has its own promise, which holds if cases lack it for the same "
        "reasons as then."
        for own in drift.covered
    ]
    if drift.columns and drift.mix is None:
        said.append("The mix of answers is not checked: this model has no past answers that are fit to compare with.")
    if drift.together >= _GROUPED_FROM:
        said.append("These rows or the training rows come in groups, so a column's shift must be larger to show.")
    return said


def about(column: ColumnDrift) -> str:
    """One column, without a full stop, so that it can head a chart."""
    name = quote(column.name)
    if column.moves_on and column.large in ([], [VALUES]):
        leaned = "The model leans on it, and must guess beyond what it saw: fit it again without the column"
        harmless = "That alone is no alarm" + ", but a model is safer without such a column" * column.used
        what = "a date" if column.date_form else "a year or a running number"
        return f"{name} has moved on since training, as {what} does. {leaned if column.severity else harmless}"
    if column.follows_classes:
        return f"{name} differs from training, as the changed mix of classes may explain"
    if not column.certain:
        return f"{name} shows no shift beyond luck"
    aspects = [aspect for aspect in column.large or column.certain if not (column.moves_on and aspect == VALUES)]
    if UNSEEN in aspects:
        aspects = [aspect for aspect in aspects if aspect != VALUES]
    said = f"{name} {'; it also '.join(_aspect(column, aspect) for aspect in aspects)}"
    return said + ("" if column.large else ": a small shift") + ("" if column.used else ". The model does not use it")


def about_answers(mix: AnswerMix) -> str:
    if not mix.certain:
        return "The mix of answers shows no change beyond luck"
    name, before, after = _most_changed(mix.levels)
    what = f"the estimate is {name}" if mix.estimates else f"{quote(name)} is the answer"
    return (
        f"The mix of answers has changed{'' if mix.difference.size >= LARGE else ' a little'}: {what} for "
        f"{percent(after)} of the rows, against {percent(before)} of training rows that the model had not seen"
    )


def in_other_unit(own: OtherUnit) -> str:
    if own.is_outcome:
        return f"The outcome {quote(own.name)} {_unit(own.ratio, own.degrees, 'the model expects')}"
    return f"{quote(own.name)} {_unit(own.ratio, own.degrees, 'in training')}"


def _unit(ratio: float | None, degrees: str | None, against: str) -> str:
    if degrees:
        return f"seems to be in {degrees}, and was in {'°C' if degrees == '°F' else '°F'} in training: check its unit"
    if not ratio:
        return "lies outside the training range: check its unit"
    times = f"{figure(max(ratio, 1 / ratio), 2)} times {'higher' if ratio > 1 else 'lower'}"
    return f"is {times} than {against}: check its unit"


def written(column: ColumnDrift, value: float) -> str:
    dated = column.date_form and abs(value) < _DAYS_AS_DATES
    return as_date(value, str(column.date_form)) if dated else figure(value)


def _small(drift: Drift) -> list[str]:
    return [c.name for c in drift.columns if c.certain and not c.large and not c.moves_on and not c.severity]


def _aspect(column: ColumnDrift, aspect: str) -> str:
    if aspect == GAPS:
        return f"is blank in {percent(column.gaps[1])} of the rows, against {percent(column.gaps[0])} in training"
    if levels := column.levels:
        if aspect == UNSEEN:
            share = percent(levels.unseen_share)
            named = f" ({quoted(levels.unseen)})" * bool(levels.unseen)
            return f"has a category that training never saw in {share} of the rows{named}"
        name, before, after = _most_changed(levels)
        return f"is {quote(name)} in {percent(after)} of the rows that give it, against {percent(before)} in training"
    assert column.numbers
    return _values(column, column.numbers)


def _values(column: ColumnDrift, numbers: Numbers) -> str:
    before, after = numbers.before, numbers.after

    def span(percentiles: np.ndarray, low: int, high: int) -> str:
        return f"{written(column, percentiles[low])} to {written(column, percentiles[high])}"

    if numbers.other_unit:
        return _unit(numbers.ratio, numbers.degrees, "in training")
    if numbers.blurred:
        return _without_values(column, numbers)
    if column.kind == "text":
        return f"has changed in length: mostly {span(after, 10, 90)} words, against {span(before, 10, 90)} in training"
    if before[0] == before[-1]:
        return f"was always {written(column, before[0])} in training, and now runs from {span(after, 0, 100)}"
    if after[0] == after[-1]:
        return f"is {written(column, after[0])} in every row that gives it, against {span(before, 0, 100)} in training"
    if numbers.far_share >= 0.02:
        return f"has {_strays(numbers)}: it runs from {span(after, 0, 100)}, against {span(before, 0, 100)}"
    if moved := _moved(column, numbers):
        typical = [written(column, side[50]) for side in (after, before)]
        medians = f" (typically {typical[0]}, against {typical[1]})" * bool(
            (after[50] - before[50]) * numbers.moved > 0
        )
        return f"{moved}{medians}"
    return (
        f"is spread differently: nine in ten values are {span(after, 5, 95)}, against {span(before, 5, 95)} in training"
    )


def _without_values(column: ColumnDrift, numbers: Numbers) -> str:
    if column.kind == "text":
        return "has changed in length"
    if numbers.far_share >= 0.02:
        return f"has {_strays(numbers)}"
    return _moved(column, numbers) or "is spread differently than in training"


def _strays(numbers: Numbers) -> str:
    if numbers.outside_share >= 2 * numbers.far_share:
        return f"{percent(numbers.outside_share)} of its values outside the training range, some of them far"
    return f"{percent(numbers.far_share)} of its values far outside the training range"


def _moved(column: ColumnDrift, numbers: Numbers) -> str:
    if not abs(numbers.moved) >= min(LARGE, column.differences[VALUES].size / 2):
        return ""
    amount, way = figure(abs(numbers.moved), 2), "higher" if numbers.moved > 0 else "lower"
    return f"is on average {amount} standard deviation{'s' * (amount != '1')} {way} than in training"


def _most_changed(levels: Levels) -> tuple[str, float, float]:
    place = int(share_sizes(levels.before, levels.after).argmax())
    return levels.names[place], float(levels.before[place]), float(levels.after[place])
