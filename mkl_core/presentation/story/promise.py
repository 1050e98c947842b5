"""The first half of the story: the problem, the promise, its price, and how well it was kept."""

from dataclasses import replace

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.learn_then_test import ASSURANCE
from mkl_core.phrases import counted, figure, level, listing
from mkl_core.presentation.findings.panel import lacks
from mkl_core.presentation.story import clear_answers as selective
from mkl_core.presentation.story.facts import Facts, Group
from mkl_core.presentation.story.rates import Base, rate
from mkl_core.presentation.story.slides import Bar, Bars, Grid, Rules, Segment, Slide
from mkl_core.presentation.story.words import sentence_case
from mkl_core.stats.proportions import share_interval
from mkl_core.stats.weights import weighted_quantile
from mkl_core.studies.audience.standing import Match, estimates_of
from mkl_core.studies.calibration.subgroups import KEPT, SHORT, TOO_FEW
from mkl_core.studies.dataset import calibrates_apart

_FEW_ANSWERS = 20
_MOST_BARS = 8
_CHOSEN = "the stronger here of a linear model and a random forest, by squared error on the same held-out rows"


def problem(facts: Facts) -> Slide:
    w, rival = facts.words, facts.rival
    asked = f"We want to tell from {counted(facts.dataset.X.shape[1], 'measurement')}."
    if facts.dataset.only_scores:
        lines = [f"We have a model that scores each {w.row}.", f"It gives no warning of which {w.rows} it gets wrong."]
        return Slide(facts.question, lines, details=["No rival is tested: the table has only the model's scores."])
    if rival is None:
        lines = [asked, f"An ordinary model always answers, and gives no warning of which {w.rows} it gets wrong."]
        return Slide(facts.question, lines, details=["No rival is tested: one needs numbers or categories."])
    named, details = f"The strongest ordinary model we tried is {rival.name}.", [f"The ordinary model is {_CHOSEN}."]
    if not facts.classes:
        typical, bad = weighted_quantile(
            np.abs(rival.predictions - facts.trial.truth), [0.5, 0.9], facts.trial.result.sampling
        )
        bars = [
            Bar(f"For half of the {w.rows}, more than", typical, figure(typical, 3), "no-answer"),
            Bar("For one in ten, more than", bad, figure(bad, 3), "wrong"),
        ]
        lines = [asked, f"{named} It gives one number, and does not say how far off that may be."]
        return Slide(facts.question, lines, Bars("How far off the ordinary model is", bars), details=details)
    wrong = _rival_error(facts)
    told = f"it is wrong for {rate(wrong)} {w.rows}" if wrong else "in our test it was never wrong"
    lines = [asked, f"{named} It always answers, even when it is guessing, and {told}.", *_rival_blind_spot(facts)]
    grid = Grid([Segment("right", "right", 1 - wrong), Segment("wrong", "wrong", wrong)], w.people)
    return Slide(facts.question, [*lines, "It promises nothing."], grid, details=details)


def _rival_blind_spot(facts: Facts) -> list[str]:
    """An average can look good while the class of interest is overlooked."""
    if (positive := facts.dataset.positive) is None:
        return []
    members = facts.trial.truth == facts.dataset.classes.index(positive)
    if facts.trial.count(members) < _FEW_ANSWERS or (wrong := _rival_error(facts, members)) <= _rival_error(facts):
        return []
    return [f"Of the {facts.words.those(positive)}, it misses {rate(wrong)}."]


def promise(facts: Facts) -> Slide:
    w, settings = facts.words, facts.settings
    scope = f" It is made for each {facts.subgroups_by} group separately." * calibrates_apart(facts.dataset, settings)
    called = f"We call this {facts.promise_name}. " * (facts.trial.promise.one_level is not None)
    holds = f"We are {level(ASSURANCE)} sure of it" if facts.trial.promise.selective else "It holds on average"
    lines = [f"{called}{holds}, for {w.rows} like the past ones.{scope}"]
    ours = "We leave our model as it is, and add a rule" if facts.given else f"Our model learns from past {w.rows} too"
    but = ":" if facts.given else ", but"
    if facts.classes:
        lists = " So does a short list that leaves out the truth." * (len(facts.classes) > 2)
        lists *= not facts.trial.promise.selective
        kinds = [
            Segment("right", "Right", meaning="It gives a clear answer, and the answer is true."),
            Segment("not-sure", "Referred", meaning=f"It cannot tell, and says so. The {w.row} gets a closer look."),
            Segment(
                "wrong", "Wrong", meaning=f"It gives a clear answer that is false. That counts as a mistake.{lists}"
            ),
        ]
        lines.append(f"{ours}{but} it does not have to guess.")
    else:
        kinds = [
            Segment("right", "Right", meaning=f"The real {w.target} is inside the range."),
            Segment("wrong", "Wrong", meaning=f"The real {w.target} is outside the range. That counts as a mistake."),
        ]
        lines.append(f"{ours}{but} it answers with a range.")
    if settings.panel and not facts.given:
        lines.append(f"It uses only {counted(len(set(settings.panel)), 'measurement')}.")
        lines += lacks(facts.trial.result.lacks)
    return Slide(f"Our model promises {facts.promise}", lines, Rules(kinds))


def price(facts: Facts) -> Slide:
    w, trial, match = facts.words, facts.trial, facts.match
    if facts.classes:
        title = f"It refers {rate(facts.referred)} {w.rows} for a closer look"
        lines = ["These are the least clear-cut. The others get a clear answer."]
        if not facts.referred:
            title, lines = f"It refers no {w.row} for a closer look", ["Each gets a clear answer."]
        elif facts.referred == 1:
            title, lines = f"It refers every {w.row} for a closer look", ["None gets a clear answer."]
        both = trial.mean(trial.wrong & trial.referred)
        kinds = [
            Segment("right", "right", trial.mean(trial.right)),
            Segment("not-sure", "referred", trial.mean(trial.referred & ~trial.wrong)),
            Segment("not-sure-missed", "referred, with a short list that lacks the truth", both),
            Segment("wrong", "wrong", trial.mean(trial.wrong & ~trial.referred)),
        ]
        theirs = f"refers {rate(match.price)} and is wrong for {rate(match.wrong)}" if match else ""
    else:
        if facts.endless:
            title = f"For {rate(facts.endless)} {w.rows}, its range has no end"
            lines = [f"Such a range keeps the promise, but says nothing. Too few past {w.rows} stand behind it."]
        else:
            title = f"Its ranges are about {figure(trial.price, 3)} wide"
            lines = ["A stricter promise makes them wider."]
        kinds = [Segment("right", "inside the range", 1 - facts.wrong), Segment("wrong", "outside it", facts.wrong)]
        theirs = f"needs ranges {figure(match.price, 3)} wide" if match else ""
    details = []
    if match:
        allowed = "may refer too" if facts.classes else "gives a range too"
        held = f"If the ordinary model {allowed}, and must keep the same promise"
        lines.append(f"{held}, it {theirs}. {sentence_case(standing(match))}.")
        if facts.rival_spared:
            lines.append(f"Unlike ours, the ordinary model {facts.rival_spared}.")
        details = ["The ordinary model is given the promise on the same rows, and the two prices are compared."]
    return Slide(title, lines, Grid(kinds, w.people), details=details)


def standing(match: Match) -> str:
    return {
        "worse": "ours does better",
        "as good": "it may be as good as ours: luck could explain any gap",
        "better": "it does better than ours",
    }[match.verdict]


def kept(facts: Facts) -> Slide:
    if facts.trial.promise.selective:
        return selective.kept(facts)
    w, trial, base = facts.words, facts.trial, Base.of(facts.wrong, facts.allowed)
    one = trial.promise.one_level is not None
    most = base.allowance(facts.allowed) if one else base.number(facts.allowed)
    made = f"It was wrong for {base.rate(facts.wrong)} {w.rows}. The promise allows {most} in {base}"
    lines, answer = [made + ("." if one else " for this mix of them.")], "Yes"
    bars = [
        Bar("Allowed by the promise", facts.allowed, most, "no-answer"),
        Bar("Made in the test", facts.wrong, base.number(facts.wrong), "wrong" if facts.kept == SHORT else "clear"),
    ]
    if facts.kept == SHORT:
        answer = "No"
        which = f" for {listing(facts.let_down)}" if facts.let_down else ""
        silent = ", counting those for whom no outcome fitted" * bool((trial.missed != trial.wrong).any())
        lines.append(f"It left out the truth more often than bad luck explains{which}{silent}.")
    elif facts.kept == TOO_FEW:
        answer = "Too few to tell"
    elif base.count(facts.wrong) > float(most):
        answer = "Yes, within luck"
        lines.append("It is an average, so one test lands above or below it, as 100 coins seldom give 50 heads.")
        limit = max(trial.result.band(trial.promise)[1], facts.wrong)
        bars.append(Bar("We would call it broken above", limit, base.number(limit), "wrong"))
    details = [
        f"The promise bounds the sets that lack the truth, which were {trial.mean(trial.missed):.1%}. Those that "
        "are empty are referred, so the slides count them as referrals and not as mistakes."
    ] * bool(facts.classes)
    return Slide(f"Was the promise kept? {answer}", lines, Bars(f"Mistakes in {base} {w.rows}", bars), details=details)


def clear_answers(facts: Facts) -> Slide:
    if not facts.classes:
        return _best_estimate(facts)
    if facts.trial.promise.selective:
        return selective.each_outcome(facts)
    w, trial, clear = facts.words, facts.trial, ~facts.trial.referred
    if trial.count(clear) < _FEW_ANSWERS:
        few = f"It gave a clear answer for fewer than {_FEW_ANSWERS} of the {w.rows} tested."
        return Slide("How often is a clear answer wrong? Too few to tell", [few])
    error, records = trial.mean(trial.wrong, clear), {record.label: record for record in trial.records()}
    shares: list[tuple[str, float | None, str]] = [("All its clear answers", error, "clear")]
    for name in facts.classes[: _MOST_BARS - 3]:
        enough = name in records and records[name].answered >= _FEW_ANSWERS
        shares.append((f"When it says {w.quoted(name)}", 1 - records[name].right if enough else None, "pale"))
    if facts.rival:
        shares.append(("The ordinary model, which always answers", _rival_error(facts), "no-answer"))
    base = Base.of(*(share or 0 for _, share, _ in shares))
    bars = [Bar(n, s or 0, "too few to tell" if s is None else base.rate(s), style) for n, s, style in shares]
    lines = [f"This leaves out the {w.rows} that it refers, and counts only the answers that would be acted on."]
    if base.count(error) > base.count(facts.wrong):
        lines.append("The same mistakes fall on fewer answers, so the figure is higher. The promise does not cap it.")
    else:
        lines.append("This figure is measured, not promised.")
    low, high = share_interval(error, trial.result.effective_size(clear), 0.025)
    title = f"Of its clear answers, {base.rate(error)} {'is' if base.count(error) <= 1 and error else 'are'} wrong"
    details = [f"Its 95% interval: {low:.1%} to {high:.1%}."]
    return Slide(title, lines, Bars(f"Wrong, of {base} such answers", bars), details=details)


def for_whom(facts: Facts) -> Slide:
    w, short, few = facts.words, facts.named(SHORT), facts.named(TOO_FEW)
    groups = [*facts.by_outcome, *facts.by_subgroup]
    if not groups:
        return Slide("Does it hold for each group checked? Not tested", ["It gave no clear answer to check."])
    worst = sorted(groups, key=lambda group: (group.verdict != SHORT, group.allowed - group.wrong))[:_MOST_BARS]
    base = Base.of(*(share for group in worst for share in (group.wrong, group.allowed)))
    answer = "Yes, within luck" if any(group.wrong > group.allowed + 1e-9 for group in groups) else "Yes"
    lines = ["An average can hide a group that gets more mistakes than were promised."]
    if short:
        answer = f"Not for {listing(short, most=2)}"
        lines.append("A red bar is more than bad luck explains.")
        if any(group.verdict == SHORT for group in facts.by_outcome) and facts.classes and not facts.settings.per_class:
            lines.append(_remedy(facts))
    elif few:
        answer = "Too few to tell" + " for some" * (len(few) < len(groups))
        lines.append("No group is shown to do so, but a grey bar rests on too few to be sure.")
    else:
        lines.append("Here none does" + (": a bar past the line is within luck." if "luck" in answer else "."))
    within = f"Each outcome was also checked within each {facts.subgroups_by} group, and is shown if it stands out. "
    lines.append(f"{within * bool(facts.by_subgroup and facts.classes)}No other groups of {w.rows} were checked.")
    heading = f"Mistakes in {base} {'clear answers' if facts.trial.promise.selective else 'of the group'}"
    heading += f", in the {_MOST_BARS} worst groups" * (len(groups) > _MOST_BARS)
    allowed = f": {base.allowance(1 - one)} in {base}" if (one := facts.trial.promise.one_level) else ""
    key = f"The upright line is what the promise allows{allowed}."
    bars = Bars(heading, [_group_bar(group, base) for group in groups if group in worst], key)
    return Slide(f"Does it hold for each group checked? {answer}", lines, bars)


def _remedy(facts: Facts) -> str:
    each = Facts(facts.frame, replace(facts.settings, per_class=True), facts.wording)
    separately = f"a separate promise for each {facts.words.target}"
    if not each.trial.supported:
        return f"The cure is {separately}, but that needs more past {facts.words.rows}."
    worst = max(group.wrong for group in each.by_outcome)
    return (
        f"The cure is {separately}. In the same test, the worst then has mistakes for {rate(worst)}, "
        f"and it refers {rate(each.referred)}."
    )


def _group_bar(group: Group, base: Base) -> Bar:
    style = {SHORT: "wrong", TOO_FEW: "no-answer", KEPT: "clear"}[group.verdict]
    text = base.rate(group.wrong) + ", too few to tell" * (group.verdict == TOO_FEW)
    if group.silent > 1e-9 and group.verdict == SHORT:
        text += f", and no outcome fitted {base.number(group.silent)} more"
    return Bar(sentence_case(group.name), group.wrong, text, style, group.allowed)


def _best_estimate(facts: Facts) -> Slide:
    truth, weights = facts.trial.truth, facts.trial.result.sampling
    usual = weighted_quantile(truth, 0.5, weights)
    estimates = {"Our model": estimates_of(facts.trial), "Always guessing the usual value": usual}
    if facts.rival:
        estimates["The ordinary model"] = facts.rival.predictions
    misses = {name: float(weighted_quantile(np.abs(own - truth), 0.5, weights)) for name, own in estimates.items()}
    bars = [
        Bar(name, miss, figure(miss, 3), "clear" if name == "Our model" else "no-answer")
        for name, miss in misses.items()
    ]
    lines = ["With each range comes one best estimate. Half are closer than this, and half are further off."]
    title = f"Its best estimate is typically off by {figure(misses['Our model'], 3)}"
    return Slide(title, [*lines, "This figure is measured, not promised."], Bars("The typical miss", bars))


def _rival_error(facts: Facts, among: Array | slice = slice(None)) -> float:
    assert facts.rival
    return facts.trial.mean(facts.rival.predictions.argmax(axis=1) != facts.trial.truth, among)
