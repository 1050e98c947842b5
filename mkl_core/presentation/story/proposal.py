"""The last slide: what the audience is asked to decide. It stands alone, on one printed page."""

from mkl_core.phrases import figure, listing
from mkl_core.presentation.story import in_use
from mkl_core.presentation.story import promise as first_half
from mkl_core.presentation.story.facts import Facts
from mkl_core.presentation.story.rates import Base, rate
from mkl_core.presentation.story.slides import Slide, Summary
from mkl_core.presentation.story.words import sentence_case
from mkl_core.stats.coverage import TAIL, error_band
from mkl_core.studies.audience.standing import beats_guessing
from mkl_core.studies.calibration.results import SetResult
from mkl_core.studies.calibration.subgroups import SHORT, TOO_FEW
from mkl_core.studies.decision.worth import ORDINARY_REFERRING

_EXPECTED_MISTAKES = 5
_MOST = 0.5


def proposal(facts: Facts) -> Slide:
    w, obstacle, conditions = facts.words, _obstacle(facts), _conditions(facts)
    title, lines = "We ask you to approve a monitored trial of our model", [_terms(facts)]
    if obstacle:
        title, lines = "We ask you not to adopt this model as it stands", [obstacle]
    elif conditions:
        lines = [f"{lines[0]} Before it starts, we must {listing(conditions)}."]
    groups = sorted((*facts.by_outcome, *facts.by_subgroup), key=lambda group: (group.verdict != SHORT, -group.wrong))
    worst = f" The worst shown has {rate(groups[0].wrong)}." if groups else ""
    selective = facts.trial.promise.selective
    wrong = facts.trial.result.error(facts.trial.promise) if selective else facts.wrong
    made = Base.of(wrong, facts.allowed).rate(wrong) + " clear answers" * selective
    record = "" if selective and facts.trial.referred.all() else f" It was wrong for {made}."
    third = "Not promised" if selective else "Clear answers" if facts.classes else "Accuracy"
    entries = [
        ("The promise", f"{sentence_case(facts.promise.replace('to be wrong', 'it is wrong', 1))}."),
        ("The price", f"{first_half.price(facts).title}."),
        ("Kept?", f"{_answer(first_half.kept(facts))}.{record}"),
        (third, f"{_answer(first_half.clear_answers(facts))}."),
        ("For each group?", f"{_answer(first_half.for_whom(facts))}.{worst}"),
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
    if not trial.supported and trial.promise.selective:
        return "It can give no clear answer under this promise. Loosen it, or gather more past cases."
    if not trial.supported:
        return f"There are too few past {facts.words.rows} for this promise. Gather more, or loosen it."
    if not beats_guessing(trial):
        return "It is not shown to do better than guessing."
    if facts.kept == SHORT:
        return "It did not keep its promise in the test."
    if trial.result.guarantee == "none":
        return "This method cannot guarantee its promise."
    if failed := [
        group.name for group in facts.by_outcome if group.verdict == SHORT and group.wrong + group.silent > _MOST
    ]:
        return f"It overlooks most {'of ' * (not facts.classes)}{listing(failed, most=2)}."
    if facts.match and facts.match.verdict == "better" and not facts.rival_spared:
        return "The ordinary model does better."
    if facts.worth and facts.settings.costs and any(s.verdict == "costs more" for s in facts.worth.to_beat.values()):
        return "At this promise, another way of working is cheaper."
    return None


def _conditions(facts: Facts) -> list[str]:
    conditions, worth = [], facts.worth
    if short := facts.named(SHORT):
        conditions.append(f"make the promise hold for {listing(short, most=2)}")
    if beyond := facts.trial.promise.out_of_reach:
        conditions.append(f"accept that it never says {listing(map(facts.words.quoted, beyond), 'or', most=2)}")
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
    """A pass mark for each class, since one for all cases would pass a model that overlooks the rarer."""
    w, result, start = facts.words, facts.trial.result, "It runs beside current practice, and decides nothing yet."
    if asked := facts.dataset.follow_up:
        start += f" Each {w.row} is followed for {asked.span(asked.horizon)}." if asked.unit else ""
    if not isinstance(result, SetResult):
        most, cases = _pass_mark(result.n_ranked, 1 - facts.allowed)
        return f"{start} {_failing([f'{most} mistakes in the next {cases:,} {w.rows}'])}"
    made, alike = facts.trial.promise, dict[float, list[str]]()
    if made.selective:
        most, cases = _pass_mark(result.n_ranked, made.level, len(facts.classes))
        return f"{start} {_failing([f'{most} mistakes in the next {cases:,} of any one answer'])}"
    for name in facts.classes:
        alike.setdefault(made.levels[name], []).append(name)
    marks = []
    for own, names in alike.items():
        most, cases = _pass_mark(min(made.calibration_sizes[name] for name in names), own, len(facts.classes))
        whom = f"{w.rows} of any one {w.target}"
        if len(alike) > 1:
            whom = (
                w.those(names[0]) if len(names) == 1 else f"{w.rows} of any of {listing(map(w.quoted, names), most=3)}"
            )
        marks.append(f"{most} mistakes in the next {cases:,} {whom}")
    return f"{start} {_failing(marks)}"


def _failing(marks: list[str]) -> str:
    return (
        f"We stop it at more than {listing(marks, 'or', most=8)}. The promise means about {_EXPECTED_MISTAKES}, but "
        "bad luck alone can bring that many."
    )


def _pass_mark(n_calibration: int, confidence_level: float, n_marks: int = 1) -> tuple[int, int]:
    """The most mistakes that luck explains, and the cases among which a few are to be expected."""
    cases = int(float(f"{_EXPECTED_MISTAKES / (1 - confidence_level):.2g}"))
    share = error_band(n_calibration, cases, confidence_level, 2 * TAIL / max(n_marks, 2))[1]
    return max(round(cases * share), _EXPECTED_MISTAKES), cases
