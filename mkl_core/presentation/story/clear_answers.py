"""The slides that differ when the promise is about the clear answers."""

from mkl_core.phrases import listing
from mkl_core.presentation.story.facts import Facts
from mkl_core.presentation.story.rates import HUNDRED, Base, rate
from mkl_core.presentation.story.slides import Bar, Bars, Slide
from mkl_core.studies.calibration.subgroups import KEPT, SHORT
from mkl_core.studies.promise import USEFUL_ERROR

_MOST_BARS = 8


def kept(facts: Facts) -> Slide:
    trial = facts.trial
    if trial.referred.all():
        return Slide("Was the promise kept? Only by never answering", ["It gave no clear answer, so none was wrong."])
    error = trial.result.error(trial.promise)
    base = Base.of(error, facts.allowed)
    most, answer = base.allowance(facts.allowed), {KEPT: "Yes", SHORT: "No"}.get(facts.kept, "Too few to tell")
    lines = [f"Of its clear answers, {base.rate(error)} were wrong. The promise allows {most} in {base}."]
    if facts.kept == SHORT:
        lines.append(f"More of {listing(facts.let_down) or 'them'} were wrong than bad luck explains.")
    elif facts.kept == KEPT and base.count(error) > float(most):
        answer = "Yes, within luck"
    bars = [
        Bar("Allowed by the promise", facts.allowed, most, "no-answer"),
        Bar("Made in the test", error, base.number(error), "wrong" if facts.kept == SHORT else "clear"),
    ]
    return Slide(f"Was the promise kept? {answer}", lines, Bars(f"Mistakes in {base} clear answers", bars))


def each_outcome(facts: Facts) -> Slide:
    """What the promise leaves open: how the cases of each class fare."""
    w, records = facts.words, {own.label: own for own in facts.trial.records()}
    shown = [records[name] for name in facts.classes if name in records][: _MOST_BARS // 2]
    bars = []
    for own in shown:
        bars.append(Bar(f"{w.those(own.label)}: wrong answer", own.wrong, rate(own.wrong), "wrong"))
        bars.append(Bar(f"{w.those(own.label)}: referred", own.referred, rate(own.referred), "no-answer"))
    worst = max(records.values(), key=lambda own: own.wrong)
    title = f"Of the {w.those(worst.label)}, {rate(worst.wrong)} get a wrong answer"
    lines = [
        f"The promise counts mistakes among the answers given. Here we count them among the {w.rows} who really have "
        f"each {w.target}.",
        "The promise does not cap these figures.",
    ]
    return Slide(title if worst.wrong else f"In the test, no {w.row} got a wrong answer", lines, Bars("", bars))


def never_said(facts: Facts) -> list[str]:
    w, beyond = facts.words, facts.trial.promise.out_of_reach
    if not beyond:
        return []
    near = max(beyond.values())
    nearest = f" It would if {HUNDRED.allowance(near)} mistakes in 100 were allowed." * (near <= USEFUL_ERROR)
    return [f"It never says {listing(map(w.quoted, beyond), 'or', most=3)}: too many might be wrong.{nearest}"]
