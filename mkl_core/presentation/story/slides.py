"""What a slide is made of, and how counts and cases are put into the audience's words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isfinite

import pandas as pd

from mkl_core.phrases import figure, level, listing
from mkl_core.presentation.findings import class_levels
from mkl_core.presentation.findings.prediction import BLANKS, NO_RISK, interval, risk_promise
from mkl_core.presentation.plots.chart import Chart
from mkl_core.studies.calibration.results import OUTCOMES
from mkl_core.studies.deployment.cases import CaseCard
from mkl_core.studies.deployment.prediction import FILLED

_GLYPHS = ("✓", "?", "✕", "–")
_RANGE_OUTCOMES = ("inside the range", "", "missed", "")
_IRREGULAR = {"person": "people", "child": "children", "woman": "women", "man": "men", "mouse": "mice"}


@dataclass(frozen=True)
class Words:
    """What a row and the classes are called. ``sets`` is False for regression."""

    row: str
    class_names: Mapping[str, str]
    target: str
    sets: bool

    @property
    def rows(self) -> str:
        if self.row in _IRREGULAR:
            return _IRREGULAR[self.row]
        if self.row.endswith("y") and self.row[-2:-1] not in "aeiou":
            return self.row[:-1] + "ies"
        return self.row + ("es" if self.row.endswith(("s", "x", "ch", "sh")) else "s")

    def name(self, outcome: str | float) -> str:
        return (self.class_names.get(outcome) or outcome) if isinstance(outcome, str) else figure(outcome)


@dataclass(frozen=True)
class Grid:
    """A hundred figures. ``counts`` follows `OUTCOMES`."""

    label: str
    counts: list[int]
    sets: bool

    @property
    def mistakes(self) -> int:
        return self.counts[2] + self.counts[3]

    @property
    def kinds(self) -> list[tuple[str, str, str, int]]:
        """Each outcome's style, glyph, name and count."""
        kinds = zip(OUTCOMES, _GLYPHS, OUTCOMES if self.sets else _RANGE_OUTCOMES, self.counts, strict=True)
        return [(outcome.replace(" ", "-"), glyph, name, count) for outcome, glyph, name, count in kinds if name]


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


@dataclass(frozen=True)
class Slide:
    """``details`` are for the fold-out, the only place where technical words appear."""

    title: str
    lines: list[str]
    grids: Sequence[Grid] = ()
    figures: Sequence[tuple[str, str]] = ()
    chart: Chart | None = None
    table: pd.DataFrame | None = None
    card: Card | None = None
    cautions: Sequence[str] = ()
    details: Sequence[str] = ()


def hundred_in_words(grid: Grid, words: Words) -> str:
    def told(count: int, one: str, many: str) -> str:
        return f"{count or 'none'} {one if count <= 1 else many}"

    right, unsure, wrong, silent = grid.counts
    if not words.sets:
        return (
            f"Of 100 {words.rows}, "
            f"{told(right, 'falls', 'fall')} inside their range and {told(wrong, 'is', 'are')} missed."
        )
    parts = [told(right, "gets", "get") + " a clear and right answer", told(unsure, "is", "are") + " referred"]
    parts += [told(wrong, "is", "are") + " wrong", *[told(silent, "gets", "get") + " no answer"] * bool(silent)]
    return f"Of 100 {words.rows}, {listing(parts)}."


def card_for(
    case: CaseCard, case_id: str, words: Words, confidence_level: float, truth: str | float | None = None
) -> Card:
    answer, leaning = case.answer, words.name(case.leaning)
    if words.sets:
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
        lines.append(f"The real outcome was {words.name(truth)}.")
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
    heading = f"{words.row.capitalize()} {case_id}"
    return Card(heading, said, style, lines, similar, measurements.assign(Pushes=pushes), figures, small_print)
