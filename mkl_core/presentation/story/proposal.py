"""The last slide: what the audience is asked to decide. It stands alone, on one printed page."""

from mkl_core.phrases import figure, listing
from mkl_core.presentation.story import in_use
from mkl_core.presentation.story import promise as first_half
from mkl_core.presentation.story.facts import Facts
from mkl_core.presentation.story.slides import Slide, Summary
from mkl_core.presentation.story.words import per_100, sentence_case
from mkl_core.studies.audience.trial import SILENT
from mkl_core.studies.calibration.chance import error_band
from mkl_core.studies.calibration.subgroups import SHORT, TOO_FEW
from mkl_core.studies.decision.worth import ORDINARY_REFERRING

_EXPECTED_MISTAKES = 10
_MOST = 0.5


def proposal(facts: Facts) -> Slide:
    w, obstacle, conditions = facts.words, _obstacle(facts), _conditions(facts)
    title, lines = "We ask you to approve a monitored trial of our model", [_terms(facts)]
    if obstacle:
        title, lines = "We ask you not to adopt this model as it stands", [obstacle]
    elif conditions:
        lines = [f"{lines[0]} Before it starts, we must {listing(conditions)}."]
    silent = facts.trial.hundred[SILENT]
    counted_so = " “Not sure” keeps it" + "; giving no answer does not" * bool(silent) + "."
    unanswered = f", of which {silent} got no answer" if silent else ""
    worst = max((*facts.by_outcome, *facts.by_subgroup), key=lambda group: (group.verdict == SHORT, group.error))
    entries = [
        ("The promise", f"{sentence_case(facts.promise)}.{counted_so * _two(facts)}"),
        ("The price", f"{first_half.price(facts).title}."),
        ("Kept?", f"{_answer(first_half.kept(facts))}: {facts.mistakes} in 100{unanswered}."),
        ("Clear answers" if facts.classes else "Accuracy", f"{_answer(first_half.clear_answers(facts))}."),
        ("For each group?", f"{_answer(first_half.for_whom(facts))}. The worst shown has {per_100(worst.error)}."),
    ]
    if facts.worth:
        entries.append(("The saving", f"{in_use.saving_in_short(facts)}."))
    if facts.rival and (match := facts.match):
        standing = {"worse": "does worse", "as good": "may be as good", "better": "does better"}[match.verdict]
        spared = f"It {facts.rival_spared}. " if facts.rival_spared else ""
        said = f"{sentence_case(facts.rival.name)} {standing}. {spared}As it is, it promises nothing."
        entries.append(("The rival", said))
    else:
        entries.append(("The rival", "No ordinary model could be compared on equal terms."))
    entries.append(("The safeguard", f"Check every batch of new {w.rows}. At an alarm, stop and find the cause."))
    return Slide(title, lines, Summary(entries))


def _obstacle(facts: Facts) -> str | None:
    trial = facts.trial
    if not trial.supported:
        return f"There are too few past {facts.words.rows} for this promise. Gather more, or loosen it."
    if not trial.beats_guessing():
        return "It is not shown to do better than guessing."
    if facts.kept == SHORT:
        return "It did not keep its promise in the test."
    if trial.result.guarantee == "none":
        return "This method cannot guarantee its promise."
    if failed := [group.name for group in facts.by_outcome if group.verdict == SHORT and group.error > _MOST]:
        return f"It makes a mistake for most {'of ' * (not facts.classes)}{listing(failed, most=2)}."
    if facts.match and facts.match.verdict == "better" and not facts.rival_spared:
        return "The ordinary model does better."
    if facts.worth and facts.settings.costs and any(s.verdict == "costs more" for s in facts.worth.to_beat.values()):
        return "At this promise, another way of working is cheaper."
    return None


def _conditions(facts: Facts) -> list[str]:
    conditions, worth = [], facts.worth
    if short := facts.named(SHORT):
        conditions.append(f"make the promise hold for {listing(short, most=2)}")
    if facts.endless:
        conditions.append(f"gather enough past {facts.words.rows} for every range to have an end")
    if facts.match and facts.match.verdict == "better":
        conditions.append("agree to prefer it although the rival does better")
    if facts.kept == TOO_FEW:
        conditions.append(f"test it on more {facts.words.rows}")
    if worth and not facts.settings.costs:
        conditions.append("put in our real costs")
    elif worth and ORDINARY_REFERRING in worth.savings and worth.savings[ORDINARY_REFERRING].verdict == "costs more":
        extra = figure(-worth.savings[ORDINARY_REFERRING].amount, 3)
        conditions.append(f"agree that a promise is worth {extra} more than an ordinary model that may refer")
    return conditions


def _answer(slide: Slide) -> str:
    """The title, less its question if it opens with one."""
    return slide.title.split("? ", 1)[-1]


def _terms(facts: Facts) -> str:
    """Enough cases for ten mistakes to be expected, and the most that luck would then explain."""
    cases = int(float(f"{_EXPECTED_MISTAKES / facts.allowed:.2g}"))
    most = max(round(cases * error_band(facts.trial.result.n_ranked, cases, 1 - facts.allowed)[1]), _EXPECTED_MISTAKES)
    return (
        f"It runs beside current practice on the next {cases:,} {facts.words.rows}, and decides nothing yet. "
        f"It passes with at most {most} mistakes, which allows for luck."
    )


def _two(facts: Facts) -> bool:
    """With more classes, "not sure" can leave the truth out."""
    return len(facts.classes) == 2
