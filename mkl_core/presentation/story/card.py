"""One case, in the audience's words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isfinite

import pandas as pd

from mkl_core.phrases import figure, listing
from mkl_core.presentation.findings.prediction import BLANKS, NO_RISK, interval, risk_promise
from mkl_core.presentation.findings.promise import APPROXIMATE
from mkl_core.presentation.story.rates import how_often, rate
from mkl_core.presentation.story.words import Words
from mkl_core.studies.deployment.cases import CaseCard
from mkl_core.studies.deployment.prediction import FILLED

_FEW_ANSWERS = 10
_WEAKER = {
    "panel": "It is only approximate, since the measurements were chosen on the same past cases.",
    "groups": "It is only approximate, since the past cases come in groups and are not independent.",
    "weighted": "It is only approximate, since some past cases count for more than others.",
    "cross": "This method carries a weaker guarantee of that.",
    "none": "This method carries no guarantee of that.",
}


@dataclass(frozen=True)
class Card:
    heading: str
    answer: str
    style: str
    lines: list[str]
    similar: pd.DataFrame
    measurements: pd.DataFrame
    figures: Sequence[tuple[str, str]] = ()
    small_print: Sequence[str] = ()

    @property
    def naming_no_other(self) -> "Card":
        """For a card that leaves the screen. The ids of the past cases stay behind."""
        return replace(self, similar=self.similar[:0])


def card_for(case: CaseCard, heading: str, words: Words, truth: str | float | None = None) -> Card:
    answer, leaning = case.answer, words.name(case.leaning)
    if isinstance(case.leaning, str):
        style, said = "not-sure", f"Referred: could be {listing(map(words.name, case.labels), 'or')}"
        if len(case.labels) < 2:
            style, said = ("clear", leaning) if case.labels else ("not-sure", "Referred: no outcome fits well")
        if (asked := case.follow_up) and case.labels:
            said += f" {asked.by}" if asked.event in case.labels else f" at {asked.span(asked.horizon)}"
        # With two classes a reason is about the positive one, which need not be the leaning.
        towards = [(own.effect > 0) == (own.label == case.leaning) for own in case.reasons]
        pushes = [f"{'towards' if own else 'away from'} {leaning}" for own in towards]
        figures = [
            (
                f"Risk of {words.quoted(label)}{f' {asked.by}' if asked else ''}",
                f"{risk}; the usual risk is {rate(case.usual[label])}" if case.usual else risk,
            )
            for label, risk in case.risks.items()
        ]
        small_print = [risk_promise(case.has_ranges, words.rows) if figures else NO_RISK]
    else:
        style = "clear" if isfinite(answer["upper"] - answer["lower"]) else "not-sure"
        said, figures, small_print = interval(answer["lower"], answer["upper"]), [("Best estimate", leaning)], []
        pushes = [f"{'up' if own.effect > 0 else 'down'} by {figure(abs(own.effect), 2)}" for own in case.reasons]
    lines = [*_clear_answer(case, words), *_terms(case, words)]
    if isinstance(case.leaning, str) and len(case.similar):
        alike = int((case.similar["outcome"] == case.leaning).sum())
        were = f"{alike} {'was' if alike == 1 else 'were'} {words.quoted(case.leaning)}"
        lines.append(
            f"Of the {len(case.similar)} most similar past {words.rows}, {were}{' (not weighted)' * case.weighted}."
        )
    if truth is not None:
        lines.append(f"It turned out to be {words.quoted(truth) if isinstance(truth, str) else figure(truth)}.")
    if case.unusual:
        said, style = f"{said} (but unlike any past {words.row})", "not-sure"
    if answer["flags"]:
        lines.append(f"Take care: {answer['flags']}.")
    if answer["flags"].endswith(FILLED):
        small_print.append(BLANKS)
    similar = pd.DataFrame(
        {"Most similar": "no.\u00a0" + case.similar["id"], "Outcome": case.similar["outcome"].map(words.name)}
    )
    measurements = pd.DataFrame(
        [tuple(map(own.listed, (own.names, own.values, own.typical))) for own in case.reasons],
        columns=["Weighed most", "Here", "Typical"],
    )
    return Card(heading, said, style, lines, similar, measurements.assign(Pushes=pushes), figures, small_print)


def _clear_answer(case: CaseCard, words: Words) -> list[str]:
    """How a clear answer and its risk fit together."""
    if len(case.labels) != 1:
        return []
    named, said = words.quoted(case.labels[0]), []
    if case.outranked and case.promise.per_class:
        said.append(
            f"So as not to miss {words.those(case.labels[0])}, it gives this answer even where another is likelier."
        )
    if (record := case.record) and record.answered >= _FEW_ANSWERS:
        said.append(f"In the test, an answer of {named} proved right {how_often(record.right)}.")
    elif record:
        said.append(f"The test answered {named} too seldom to tell how often that proves right.")
    return said


def _terms(case: CaseCard, words: Words) -> list[str]:
    promise = case.promise.renamed(words.name)
    said = [f"Given under a promise of {promise.name}.", promise.note, APPROXIMATE * bool(promise.own)]
    return list(filter(None, [*said, _WEAKER.get(case.guarantee)]))
