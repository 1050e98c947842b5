"""The story for people with no statistics. Every number and sentence is computed."""

from collections.abc import Callable
from dataclasses import replace

from mkl_core.phrases import counted, level, listing
from mkl_core.presentation import findings
from mkl_core.presentation.story import clear_answers, in_use, promise
from mkl_core.presentation.story.facts import Facts
from mkl_core.presentation.story.proposal import proposal
from mkl_core.presentation.story.rates import rate
from mkl_core.presentation.story.slides import Slide
from mkl_core.progress import track
from mkl_core.studies.calibration.held_out import CalibrationStudy

_TELLERS: dict[str, Callable[[Facts], Slide]] = {
    "The problem": promise.problem,
    "The promise": promise.promise,
    "Its price": promise.price,
    "Was it kept?": promise.kept,
    "How far off?": promise.clear_answers,
    "For whom?": promise.for_whom,
    "What matters": in_use.measurements,
    "One case": in_use.one_case,
    "What it saves": in_use.savings,
    "When it fails": in_use.limits,
    "The decision": proposal,
}
STEPS = tuple(_TELLERS)
PRICE, FOR_WHOM, ONE_CASE, SAVINGS = (
    list(_TELLERS.values()).index(teller) + 1
    for teller in (promise.price, promise.for_whom, in_use.one_case, in_use.savings)
)
_WEAKER = {
    "cross": "This method’s promise is weaker: it usually holds, but up to twice the mistakes cannot be ruled out.",
    "groups": "The promise is only approximate, since the past {rows} come in groups.",
    "panel": "The promise is only approximate, since the measurements were chosen on the same past {rows}.",
    "weighted": "The promise is only approximate, since some past {rows} count for more than others.",
    "none": "This method carries no guarantee.",
}


def slide(facts: Facts, step: int) -> Slide:
    """Slide number ``step``, counted from 1. Tell them inside `remembering`, so that they share their fits."""
    trial, w, told = facts.trial, facts.words, _TELLERS[STEPS[step - 1]](facts)
    result, guarantee = trial.result, findings.calibration.guarantee(trial.result.guarantee, trial.promise)
    tested = findings.calibration.how_tested(CalibrationStudy(facts.settings, facts.dataset, {result.key: result}))
    method = (
        f"Method: {result.label}. {guarantee} The figures are Calibration's: "
        f"{len(trial.truth):,} held-out answers from {counted(len(result.splits), 'split')} of "
        f"{len(facts.dataset.y):,} rows."
    )
    past = counted(trial.count(), f"past {w.row}", f"past {w.rows}")
    return replace(
        told,
        cautions=[*told.cautions, *(_cautions(facts, step) if step > 1 else [])],
        details=[*told.details, method, *tested],
        heading=facts.subject,
        footer=f"Tested on {past}, without showing it their outcomes{_weighted(facts)}",
    )


def every_slide(facts: Facts) -> list[Slide]:
    return [slide(facts, step) for step in track(range(1, len(STEPS) + 1), "Telling the story")]


def _weighted(facts: Facts) -> str:
    w, own = facts.words, facts.trial.result.population
    if own.prevalence and own.positive:
        return f". Figures are for a population in which {rate(own.prevalence)} are {w.quoted(own.positive)}"
    if own.n_left and not own.weight_column:
        return ". They are weighted to stand in for those who left early"
    return ". Figures are weighted to stand for the whole population" * (facts.dataset.weights is not None)


def _cautions(facts: Facts, step: int) -> list[str]:
    rows, trial = facts.words.rows, facts.trial
    said = findings.population.assumed(trial.result.population, facts.words.row, rows)
    if (kind := trial.result.guarantee) in _WEAKER and not (said and kind == "weighted"):
        said.append(_WEAKER[kind].format(rows=rows))
    if lowered := trial.promise.lowered:
        small = listing(map(facts.words.quoted, lowered), most=3)
        said.append(
            f"There are too few past {small} {rows} for {level(trial.promise.level)}, so their promise is looser."
        )
    if facts.settings.class_levels:
        said.append(f"The promise is only approximate if its levels were chosen on these same {rows}.")
    terms = step <= PRICE or step == len(STEPS)  # the other slides have no room for them
    if facts.given and terms:
        said.append(f"This holds only if the model did not learn from these {rows}.")
    if trial.promise.selective:
        return said + clear_answers.never_said(facts) * terms
    return said + [f"There are too few past {rows} for so strict a promise."] * (not trial.supported)
