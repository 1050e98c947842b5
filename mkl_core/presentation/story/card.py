"""One case, in the audience's words."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite

import pandas as pd

from mkl_core.phrases import figure, level, listing
from mkl_core.presentation.findings import class_levels
from mkl_core.presentation.findings.prediction import BLANKS, NO_RISK, interval, risk_promise
from mkl_core.presentation.story.words import Words, sentence_case
from mkl_core.studies.deployment.cases import CaseCard
from mkl_core.studies.deployment.prediction import FILLED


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


def card_for(
    case: CaseCard, case_id: str, words: Words, confidence_level: float, truth: str | float | None = None
) -> Card:
    answer, leaning = case.answer, words.name(case.leaning)
    if isinstance(case.leaning, str):
        style = {"not sure": "not-sure", "no answer": "no-answer"}.get(answer["answer"], "clear")
        said = {"clear": leaning, "not-sure": f"Not sure: {listing(map(words.name, case.labels), 'or')}"}.get(
            style, "No answer"
        )
        pushes = [f"{'towards' if effect > 0 else 'away from'} {leaning}" for effect in case.measurements["effect"]]
        figures = [(f"Risk of “{words.name(label)}”", risk) for label, risk in case.risks.items()]
        small_print = [risk_promise(case.has_ranges, case.guarantee, words.rows) if figures else NO_RISK]
    else:
        style = "clear" if isfinite(answer["upper"] - answer["lower"]) else "not-sure"
        said, figures, small_print = interval(answer["lower"], answer["upper"]), [("Best estimate", leaning)], []
        pushes = [
            f"{'up' if effect > 0 else 'down'} by {figure(abs(effect), 3)}" for effect in case.measurements["effect"]
        ]
    lines = [f"Given under a {level(confidence_level)} promise."]
    if case.class_levels:
        own = {words.name(label): promise for label, promise in case.class_levels.items()}
        lines = [f"Given under a promise of {class_levels.named(own)}.", class_levels.APPROXIMATE]
    if case.guarantee == "panel":
        lines.append("It is only approximate, since the measurements were chosen on the same past cases.")
    if case.guarantee == "groups":
        lines.append("It is only approximate, since the past cases come in groups and are not independent.")
    if case.guarantee in ("cross", "none"):
        lines.append(f"This method carries {'a weaker' if case.guarantee == 'cross' else 'no'} guarantee of that.")
    if style == "no-answer":
        lines.append(f"A borderline {words.row}." if case.risks else f"A borderline {words.row}, closest to {leaning}.")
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
    measurements = case.measurements.drop(columns="effect").set_axis(["Weighed most", "Here", "Typical"], axis=1)
    heading = f"{sentence_case(words.row)} {case_id}"
    return Card(heading, said, style, lines, similar, measurements.assign(Pushes=pushes), figures, small_print)
