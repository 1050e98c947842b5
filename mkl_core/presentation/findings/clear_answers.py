"""How a promise about the clear answers fared, on held-out rows and on later ones."""

from mkl_core.conformal.learn_then_test import ASSURANCE
from mkl_core.phrases import counted, level, listing, percent, quote, quoted
from mkl_core.studies.calibration.trial import Trial
from mkl_core.studies.check.promise import Tally

GUARANTEE = (
    f"Proven for each answer apart, over cases like these, with {level(ASSURANCE)} assurance: one sample of past rows "
    "in ten may give a model that errs more."
)
NOT_FOR_SUBGROUPS = "A promise about the clear answers cannot be made for each subgroup. One for each class can."
_ANSWERS_NAMED = 3
_MANY_OF_A_CLASS = 0.15


def headline(trial: Trial) -> str:
    promise, table = trial.promise, trial.by_class.sort_values(["short", "wrong"], ascending=False, kind="stable")
    asked = f"With at most {level(promise.error)} of each clear answer wrong, it decided"
    if table.empty:
        return f"{asked} no held-out case. {promise.note}".strip()
    named = [f"{percent(wrong)} of its answers {quote(name)}" for name, wrong in table[["class", "wrong"]].to_numpy()]
    errors = listing(named) if len(named) <= _ANSWERS_NAMED else f"at worst {named[0]}"
    verdict = "The promise held" + ", within luck" * bool((table["wrong"] > promise.error + 1e-9).any())
    if not trial.kept:
        verdict = f"The promise was broken for {quoted(table.loc[table['short'], 'class']) or 'them together'}"
    held = f"{verdict}: {f'{errors} were' if trial.wrong.any() else 'none was'} wrong."
    decided = f"{asked} {percent(1 - trial.price)} of held-out cases, and referred the rest."
    return " ".join(filter(None, [decided, held, promise.note, _overlooked(trial)]))


def _overlooked(trial: Trial) -> str:
    """A rare class's cases can be many of its own, and few of another's answers."""
    worst = max(trial.records(), key=lambda own: own.wrong)
    if worst.wrong < max(_MANY_OF_A_CLASS, 2 * trial.promise.error):
        return ""
    return f"It says nothing of each class: {percent(worst.wrong)} of {quote(worst.label)} cases got a wrong answer."


def later_title(overall: Tally, answers: tuple[Tally, ...]) -> str:
    if not overall.n_rows:
        return "No case got a clear answer, so the promise was not tested"
    worst = max((*answers, overall), key=lambda own: own.severity)
    if worst.severity:
        whom = "its clear answers" if worst.name is None else f"the answer {quote(worst.name)}"
        return f"The promise is {'broken' if worst.severity == 2 else 'missed, though not by much,'} for {whom}"
    if any(own.high >= own.large_from for own in answers):
        return "The wrong answers are within luck, though inconclusive: they are too few to rule out a broken promise"
    return "The wrong answers are within luck of the promise"


def later_finding(overall: Tally, answers: tuple[Tally, ...], n_rows: int) -> str:
    if not overall.n_rows:
        return f"{later_title(overall, answers)}."
    said = (
        f"{later_title(overall, answers)}. Of {counted(n_rows, 'case')}, {overall.n_rows:,} got a clear answer, and "
        f"{overall.wrong:,} of those {'was' if overall.wrong == 1 else 'were'} wrong ({percent(overall.rate)}), "
        f"with {level(round(overall.allowed, 4))} allowed."
    )
    if not (strayed := [own for own in answers if own.beyond_sampling_error]):
        return said
    worst = max(strayed, key=lambda own: own.rate)
    return f"{said} Of {counted(worst.n_rows, 'answer')} {quote(worst.name)}, {percent(worst.rate)} were wrong."
