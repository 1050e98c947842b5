"""The story for people with no statistics, as nine slides. Every number and sentence is computed."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from mkl_core.conformal.pvalues import rows_needed
from mkl_core.data.dataset import Dataset
from mkl_core.phrases import counted, level, listing, percent
from mkl_core.presentation import findings
from mkl_core.presentation.plots.audience import playback, shifted_errors
from mkl_core.presentation.story.slides import Grid, Slide, Words, card_for, hundred_in_words
from mkl_core.studies.calibration.audience import SHIFTS, SURE, of_a_hundred, ordinary_study, shift_study
from mkl_core.studies.calibration.comparison import difference
from mkl_core.studies.calibration.held_out import CalibrationStudy, method_study
from mkl_core.studies.calibration.results import MethodResult
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.deployment.cases import FittedSplit, case_card, first_split_study
from mkl_core.studies.methods import STANDARD, method_of
from mkl_core.studies.settings import Settings

STEPS = (
    "The question",
    "An ordinary model",
    "“Not sure”",
    "The dial",
    "Was it kept?",
    "For everyone?",
    "What it buys",
    "One case",
    "The limits",
)
_GRIDS_SHOWN = 3


@dataclass(frozen=True)
class Story:
    """``case`` is the held-out row on the card. Tell it inside `remembering`, so that its slides share their fits."""

    frame: pd.DataFrame
    settings: Settings
    row: str = "case"
    class_names: Mapping[str, str] = field(default_factory=dict)
    case: int = 0

    @cached_property
    def dataset(self) -> Dataset:
        return dataset_of(self.frame, self.settings)

    def slide(self, step: int) -> Slide:
        """Slide number ``step``, counted from 1."""
        tellers = (self._question, self._ordinary, self._hundred, self._dial, self._kept)
        slide = (*tellers, self._by_class, self._gain, self._one_case, self._limits)[step - 1]()
        if step < 3:
            return slide
        result, cautions = self.result(), list(slide.cautions)
        if result.guarantee in ("groups", "panel"):
            cautions.append(findings.calibration.GUARANTEES[result.guarantee])
        elif result.guarantee != "full":
            weaker = "only a weaker promise: it usually holds, but up to twice the mistakes cannot be ruled out"
            cautions.append(f"This method carries {weaker if result.guarantee == 'cross' else 'no guarantee'}.")
        if result.n_ranked < rows_needed(self._level):
            cautions.append(
                f"There are too few past {self._words.rows} for so strict a promise, so nothing is ruled out."
            )
        tested = findings.calibration.how_tested(CalibrationStudy(self.settings, self.dataset, {result.key: result}))
        method = f"Method: {result.label}. {findings.calibration.GUARANTEES[result.guarantee]}"
        return replace(slide, cautions=cautions, details=[method, *slide.details, *tested])

    def result(self, **changes: Any) -> MethodResult:
        return method_study(self.frame, replace(self.settings, **changes))

    def fitted(self) -> FittedSplit:
        return first_split_study(self.frame, self.settings)

    @property
    def _words(self) -> Words:
        return Words(self.row, self.class_names, self.dataset.target, self.dataset.task == "classification")

    @property
    def _level(self) -> float:
        return self.settings.confidence_level

    def _grid(self, result: MethodResult, label: str = "", stratum: int | None = None) -> Grid:
        return Grid(label, of_a_hundred(result.outcomes(self._level, stratum)).tolist(), self._words.sets)

    def _question(self) -> Slide:
        data, w = self.dataset, self._words
        lines = [
            f"We have {len(data.y):,} past {w.rows}, "
            f"with {counted(data.X.shape[1], 'measurement')} each and a known outcome."
        ]
        closing = "We want an answer, and we want to know how far to trust it."
        if not w.sets:
            spread = f"Their {data.target} ran from {data.y.min():.4g} to {data.y.max():.4g}."
            return Slide(f"What will this {w.row}'s {data.target} be?", [*lines, spread, closing])
        sizes = pd.Series(data.y).value_counts()
        order = sorted(sizes.index, key=lambda name: name != data.positive)
        title = f"A new {w.row}: {listing(map(w.name, order), 'or')}?"
        figures = [(f"{sizes[name]:,}", w.name(name)) for name in order[:6]]
        return Slide(
            title if len(order) <= 4 else f"Which {data.target} is this {w.row}?", [*lines, closing], figures=figures
        )

    def _ordinary(self) -> Slide:
        study, w = ordinary_study(self.frame, self.settings), self._words
        shown, tried = (
            study.blunders.head(4),
            f"We tried a standard model on {study.n_cases:,} {w.rows} that it had never seen.",
        )
        title, name = "An ordinary model always answers, even when it is guessing", w.row.capitalize()
        if not w.sets:
            table = pd.DataFrame(
                {
                    name: shown["id"],
                    "It said": shown["said"].map("{:.4g}".format),
                    "The truth": shown["truth"].map("{:.4g}".format),
                }
            )
            lines = [
                tried,
                f"It is typically off by {study.typical_miss:.3g}. These were its worst misses, "
                "and it gave no warning.",
            ]
            return Slide(title, lines, table=table, details=["The ordinary model is ridge regression."])
        lines, details = [tried], ["The ordinary model is logistic regression, and “sure” is its own probability."]
        if shown.empty:
            lines.append(
                f"It got {percent(study.typical_miss)} wrong, and was never wrong when at least {percent(SURE)} sure."
            )
            return Slide(
                title,
                [*lines, "So on this data it was not caught out. But it makes no promise about that."],
                details=details,
            )
        lines.append(f"For {len(study.blunders):,} of them it was at least {percent(SURE)} sure, and wrong.")
        columns = {name: shown["id"], "It said": shown["said"].map(w.name), "How sure": shown["sure"].map(percent)}
        return Slide(
            title, lines, table=pd.DataFrame(columns | {"The truth": shown["truth"].map(w.name)}), details=details
        )

    def _hundred(self) -> Slide:
        result, w = self.result(), self._words
        grid = self._grid(result)
        promise = f"Its promise: the truth is in its answer for {100 * self._level:.4g} of every 100 {w.rows}."
        counted_from = (
            f"Counted from {result.outcomes(self._level).sum():,} answers for held-out rows, "
            f"over {counted(len(result.splits), 'split')}."
        )
        if not w.sets:
            lines = [promise, hundred_in_words(grid, w), f"Each range is about {result.cost(self._level):.3g} wide."]
            return Slide("This one answers with a range", lines, [grid], details=[counted_from])
        lines = [
            promise,
            f"When more than one outcome is plausible it says so, and the {w.row} is referred for a closer look.",
        ]
        lines.append("A wrong answer counts against the promise, and so does no answer at all.")
        return Slide("This one may say “not sure”", lines, [grid], details=[counted_from])

    def _dial(self) -> Slide:
        result, w = self.result(), self._words
        grid = self._grid(result)
        price = "A stricter promise means fewer mistakes, and more referrals."
        if not w.sets:
            price = f"Each range is about {result.cost(self._level):.3g} wide. A stricter promise makes it wider."
        return Slide(f"You choose the promise: {level(self._level)}", [hundred_in_words(grid, w), price], [grid])

    def _kept(self) -> Slide:
        result, w = self.result(), self._words
        errors, _, high = result.run(self._level)
        kept, allowed = not (errors > high).any(), (1 - self._level) * len(errors)
        lines = [
            f"In one trial on {len(errors):,} new {w.rows} it made {counted(int(errors[-1]), 'mistake')}. "
            f"The promise allows about {allowed:.1f}.",
            "The count never climbs above the grey range that luck explains."
            if kept
            else "The count climbs above the grey range that luck explains.",
        ]
        details = [
            "These are the first split's held-out rows, shuffled. The range holds along the whole run, 95 times in 100."
        ]
        title = "Was the promise kept? " + (
            ("Yes" if errors[-1] <= allowed else "Yes, within luck") if kept else "Not in this run"
        )
        return Slide(title, lines, chart=playback(result, self._level, w.rows), details=details)

    def _by_class(self) -> Slide:
        w, overall = self._words, self.result(per_class=False)
        table = overall.by_stratum(self._level).sort_values("error", ascending=False)
        short = list(table.loc[table["short"], "class"])
        doubtful = table["error"].max() > 1.5 * (1 - self._level)
        verdict = "Too few to tell" if doubtful else "Yes, within luck"
        if short:
            verdict = f"Not for {'' if w.sets else 'the '}{listing(map(w.name, short))}"
        names = sorted(table["class"], key=lambda name: name != self.dataset.positive)[:_GRIDS_SHOWN]
        codes = {name: overall.stratum_names.index(name) for name in names}
        before = {name: self._grid(overall, w.name(name), code) for name, code in codes.items()}
        if not w.sets:
            worst = f"It misses most in the {names[0]} of outcomes: {before[names[0]].mistakes} of 100."
            grids = [before[name] for name in sorted(names, key=codes.__getitem__)]
            title = f"Is it kept for low and high values alike? {verdict}"
            return Slide(title, [f"The promise is an average. {worst}"], grids)
        each = self.result(per_class=True)
        after = {name: self._grid(each, f"{w.name(name)}, kept apart", code) for name, code in codes.items()}
        changes = [
            f"from {before[name].mistakes} to {after[name].mistakes} in 100 for {w.name(name)}"
            for name in names
            if name == names[0] or name in short
        ]
        lines = [
            f"We can keep the promise for each outcome apart. Mistakes then go {listing(changes)}.",
            f"Referrals go from {self._grid(overall).counts[1]} to {self._grid(each).counts[1]} in 100.",
        ]
        scarce = "Some outcomes have too few past examples for so strict a promise. Turn the dial down."
        return Slide(
            f"Is it kept for every outcome? {verdict}",
            lines,
            [*before.values(), *after.values()],
            cautions=[] if each.supports(self._level) else [scarce],
            details=["“Kept apart” is per-class calibration: a label is ranked only among rows that have it."],
        )

    def _gain(self) -> Slide:
        w, (recommended, *_, plainest) = self._words, STANDARD[self.dataset.task]
        chosen = method_of(self.settings.method, self.dataset.task)
        learned, plain = (
            self.result(method=m.key, per_subgroup=False)
            for m in (recommended if chosen is plainest else chosen, plainest)
        )
        gap, margin = difference(learned, plain, self._level)
        grids = [self._grid(plain, "A plain method"), self._grid(learned, "Learning what matters")]
        amounts = (
            [f"{grid.counts[1]} of 100" for grid in grids]
            if w.sets
            else [f"{r.cost(self._level):.3g}" for r in (plain, learned)]
        )
        first = (
            f"a plain method refers {amounts[0]} {w.rows}"
            if w.sets
            else f"a plain method's ranges are {amounts[0]} wide"
        )
        lines = [f"At the same {level(self._level)} promise, {first}. With learning it is {amounts[1]}."]
        if gap < -margin:
            title = "Learning what matters buys " + ("fewer referrals" if w.sets else "narrower ranges")
        elif gap < 0:
            title, lines = (
                "Learning what matters may help here",
                [*lines, f"With this many {w.rows}, luck could explain the difference."],
            )
        else:
            title = "Learning what matters buys nothing on this data"
        details = [
            f"“{learned.label}”, which learns kernel weights, against “{plain.label}”, on the same held-out rows."
        ]
        return Slide(title, lines, grids, details=details)

    def _one_case(self) -> Slide:
        fitted, case = self.fitted(), self.case
        card = case_card(fitted, fitted.X_test.iloc[[case]], self._level)
        truth = self.dataset.y[fitted.split.test[case]]
        return Slide(
            f"One {self.row}, explained",
            [],
            card=card_for(card, fitted.test_ids[case], self._words, self._level, truth),
        )

    def _limits(self) -> Slide:
        w, errors = self._words, shift_study(self.frame, self.settings).errors(self._level)
        luck = max(self.result().band(self._level)[1], 1 - self._level)
        lines = [
            f"The promise is an average over {w.rows} like the past ones. "
            "It says nothing certain about any one of them."
        ]
        drift = (
            f"We repeated that trial on a copy in which {w.rows} drift towards looking like those with other outcomes"
        )
        if errors[1:].max() > luck:
            lines.append(
                f"{drift}. Mistakes rise from {percent(errors[0])} to as much as {percent(errors[1:].max())}: "
                "the promise breaks."
            )
        else:
            lines.append(f"{drift}. Here the mistakes did not rise beyond luck, but nothing guarantees that.")
        steps = listing(map(percent, SHIFTS[1:]))
        details = [f"The copy is synthetic: each row moves {steps} of the way to a training row with another outcome."]
        return Slide(
            "What the promise does not cover", lines, chart=shifted_errors(errors, self._level, luck), details=details
        )
