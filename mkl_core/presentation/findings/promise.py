"""How the promise in use fared on held-out rows: right, wrong and referred, and whether it was kept."""

from collections.abc import Mapping, Sequence

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.guarantee import too_few_groups
from mkl_core.data.origin import ClassRecord
from mkl_core.data.subgroups import Subgroups
from mkl_core.phrases import counted, figure, level, listing, percent, quote, quoted
from mkl_core.presentation.findings import clear_answers, population
from mkl_core.stats.coverage import rows_needed
from mkl_core.studies.calibration.intervals import IntervalResult
from mkl_core.studies.calibration.trial import Trial
from mkl_core.studies.promise import Promise, named_levels
from mkl_core.studies.wording import finding_of

APPROXIMATE = "Levels that were chosen from the training rows' own outcomes make the promise approximate."
AVERAGE_ONLY = "This promise is an average over all cases, so one class can get far less of it."
_CLASSES_NAMED = 3


@finding_of.register
def headline(trial: Trial) -> str:
    return population.opened(_how_it_fared(trial), trial.result.population)


def _how_it_fared(trial: Trial) -> str:
    if not trial.classifying:
        return " ".join(filter(None, [_of_intervals(trial), _short_fifths(trial), _widths(trial)]))
    if trial.promise.selective:
        return clear_answers.headline(trial)
    return " ".join(filter(None, [results(trial), verdict(trial), trial.promise.note]))


def results(trial: Trial) -> str:
    right, wrong, referred = map(percent, trial.shares.values())
    both = trial.mean(trial.wrong & trial.referred)
    overlap = f" ({percent(both)} were both wrong and referred)" * bool(both)
    return (
        f"At {trial.promise.name}, it was right for {right} of held-out cases, wrong for {wrong} "
        f"and referred {referred}{overlap}."
    )


def verdict(trial: Trial) -> str:
    promise, table = trial.promise, trial.by_class.sort_values("wrong", ascending=False, kind="stable")
    allowed, hidden = trial.result.allowed(promise), hidden_class(trial)
    if not trial.result.kept_promise(promise) and not (promise.per_class and hidden):
        silent = f"Counting the {percent(trial.mean(trial.missed & ~trial.wrong))} with no answer, that"
        broken = f"is more than luck explains, with {level(round(allowed, 4))} allowed."
        return f"{silent if (trial.missed != trial.wrong).any() else 'That'} {broken} {hidden}".strip()
    if promise.per_class and hidden:
        return hidden
    if too_few_groups(trial.result.n_groups, 1 - allowed):
        return f"There are too few groups to tell whether the promise holds. {hidden}".strip()
    if not promise.per_class:
        kept = "inside the promise" if trial.mean(trial.wrong) <= allowed else "a gap that luck explains"
        return f"With {level(allowed)} allowed, that is {kept}. {hidden}".strip()
    if not trial.wrong.any():
        return "The promise held."
    over = table[table["wrong"] > 1 - table["confidence"] + 1e-9]
    if over.empty:
        return f"The promise held: it was wrong for at most {percent(table['wrong'].max())} of any class."
    named = (f"{percent(wrong)} of {quote(name)}" for name, wrong in over[["class", "wrong"]].to_numpy())
    limit = f", with {level(allowed)} allowed" * bool(promise.one_level)
    return f"The promise held, within luck: it was wrong for {listing(named, most=_CLASSES_NAMED)}{limit}."


def hidden_class(trial: Trial) -> str:
    """The classes that get clearly less than the level, the worst first. Empty if there is none."""
    if not trial.classifying or trial.promise.selective:
        return ""
    short = trial.by_class.query("short").sort_values("error", ascending=False, kind="stable")
    named = [
        misses(error, wrong, f"{quote(name)} ({counted(rows, 'row')} tested)")
        for name, rows, error, wrong in short[["class", "rows tested", "error", "wrong"]].to_numpy()
    ]
    who = "One class gets" if len(named) == 1 else f"{len(named)} classes get"
    return f"{who} less than the promise: it {'; it '.join(named[:_CLASSES_NAMED])}." if named else ""


def misses(missed: float, wrong: float, whom: str) -> str:
    """What a model did to break a promise, in the past tense. An empty set breaks it too, but is no mistake."""
    silent = f" and had no answer for {percent(missed - wrong)}" if missed - wrong > 1e-9 else ""
    return f"was wrong for {percent(wrong)} of {whom}{silent}"


def on_record(records: Sequence[ClassRecord], promise: Promise) -> str:
    """What a saved model remembers of its held-out test."""
    rows = [record.rows for record in records]
    shares = [record.share for record in records if record.share is not None]
    wrong, referred = np.average([(own.wrong, own.referred) for own in records], axis=0, weights=shares or rows)
    worst = max(records, key=lambda record: record.wrong)
    most = f" The most wrong was {percent(worst.wrong)} of {quote(worst.label)} ({counted(worst.rows, 'row')})."
    # The test's models had fewer rows, so a level that had to be lowered was lower still.
    test = f"When it was fitted for {promise.name}, a test"
    if promise.selective:
        answered = sum(record.answered for record in records)
        error = sum(record.answered * (1 - record.right) for record in records) / max(answered, 1)
        error = wrong / (1 - referred) if shares and referred < 1 else error
        most = f" Of its clear answers, {percent(error)} were wrong." * bool(answered)
    test = "A test at the lower levels that part of its rows supported," if promise.lowered else test
    return (
        f"{test} on {counted(sum(rows), 'held-out case')}{',' * bool(promise.lowered)} found it wrong for "
        f"{percent(wrong)}, and it referred {percent(referred)}.{most * bool(wrong)}"
    )


def mostly_missed(records: Sequence[ClassRecord]) -> list[str]:
    return [
        f"Do not rely on it to find {quote(record.label)}. When it was tested, it "
        f"{misses(record.missed, record.wrong, f'the {record.rows:,} such cases')}."
        for record in records
        if record.missed > 0.5 and record.rows > 1
    ]


def prices(trials: Mapping[str, Trial]) -> str:
    """By the kind of promise, with any that are still being worked out left off."""
    each = (f"{percent(trial.price)} for {kind}" for kind, trial in trials.items())
    return f"Cases referred: {', '.join(each)}{'.' if len(trials) > 1 else ', …'}"


def own_levels(levels: Mapping[str, float]) -> str:
    return f"Levels of their own: {named_levels(levels)}."


def never_ruled_out(promise: Promise) -> list[str]:
    scarce = [] if promise.selective else promise.unsupported
    said = f"There are too few rows to rule out {quoted(scarce)} at that level, so no other answer is ever clear."
    return [said] * bool(scarce)


def never_ruled_out_within(promise: Promise, subgroups: Subgroups, calibration_sizes: Array) -> list[str]:
    """``calibration_sizes`` counts the rows of each subgroup and class, under a promise for each of both."""
    return [
        f"In {quoted(scarce)} of {quote(subgroups.column)}, too few rows of {quote(name)} are ranked to rule it out at "
        f"{level(own)}, so no other answer is ever clear there."
        for (name, own), sizes in zip(promise.levels.items(), calibration_sizes.T, strict=True)
        if sizes.sum() >= rows_needed(own) and (scarce := np.array(subgroups.names)[sizes < rows_needed(own)].tolist())
    ]


def _of_intervals(trial: Trial) -> str:
    error, allowed = trial.mean(trial.missed), 1 - trial.promise.level
    judgement = "more than luck explains"
    if trial.kept:
        judgement = "inside the promise" if error <= allowed else "a gap that luck explains"
    return (
        f"At {trial.promise.name} confidence it missed {percent(error)} of held-out cases, "
        f"with {level(allowed)} allowed: {judgement}."
    )


def _short_fifths(trial: Trial) -> str:
    """By prediction, not by outcome: even perfect intervals miss the extreme outcomes more often."""
    result = trial.result
    assert isinstance(result, IntervalResult)
    short = result.by_prediction(trial.promise.level).query("short")
    named = (f"{percent(error)} of the {fifth} fifth" for fifth, error in short[["fifth", "error"]].to_numpy())
    return f"Some predictions get less than the promise: it missed {listing(named)}." if len(short) else ""


def _widths(trial: Trial) -> str:
    if (endless := np.isinf(widths := trial.prices)).all():
        return "Its intervals are infinite."
    usual = f"about {figure(trial.mean(widths, ~endless), 3)} wide"
    if endless.any():
        some = f"{endless.sum():,} of {len(widths):,}"
        some = some if trial.result.sample_weight is None else f"{percent(trial.mean(endless))} of"
        return f"Its intervals are infinite for {some} cases, and otherwise {usual}."
    return f"Its intervals are {usual}."
