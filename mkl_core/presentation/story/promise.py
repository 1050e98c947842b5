"""The first half of the story: the problem, the promise, its price, and how well it was kept."""

from dataclasses import replace

import numpy as np

from mkl_core.phrases import counted, figure, listing
from mkl_core.presentation.story.facts import Facts, Group
from mkl_core.presentation.story.slides import Bar, Bars, Grid, Kind, Rules, Slide
from mkl_core.presentation.story.words import allowance, per_100, sentence_case
from mkl_core.studies.audience.hundred import in_100
from mkl_core.studies.audience.trial import NOT_SURE, RIGHT, SILENT, WRONG, Match
from mkl_core.studies.calibration.subgroups import KEPT, SHORT, TOO_FEW, share_interval

_FEW_ANSWERS = 20
_MOST_BARS = 8
_CHOSEN = "the stronger here of a linear model and a random forest, by squared error on the same held-out rows"
_OUTCOMES = (
    ("right", "clear and right"),
    ("not-sure", "not sure: referred"),
    ("not-sure-missed", "not sure, truth left out: referred"),
    ("wrong", "clear and wrong"),
    ("no-answer", "no answer: referred"),
)


def problem(facts: Facts) -> Slide:
    w, rival = facts.words, facts.rival
    asked = f"We want to tell from {counted(facts.dataset.X.shape[1], 'measurement')}."
    if rival is None:
        lines = [asked, f"An ordinary model always answers, and gives no warning of which {w.rows} it gets wrong."]
        return Slide(facts.question, lines, details=["No rival is tested: one needs numbers or categories."])
    named, details = f"The strongest ordinary model we tried is {rival.name}.", [f"The ordinary model is {_CHOSEN}."]
    if not facts.classes:
        typical, bad = np.quantile(np.abs(rival.predictions - facts.trial.truth), [0.5, 0.9])
        bars = [
            Bar(f"For half of the {w.rows}, more than", typical, figure(typical, 3), "no-answer"),
            Bar("For one in ten, more than", bad, figure(bad, 3), "wrong"),
        ]
        lines = [asked, f"{named} It gives one number, and does not say how far off that may be."]
        return Slide(facts.question, lines, Bars("How far off the ordinary model is", bars), details=details)
    wrong = in_100(_rival_error(facts))
    told = f"it is wrong for {wrong} in 100 {w.rows}" if wrong else "in our test it was never wrong"
    lines = [asked, f"{named} It always answers, even when it is guessing, and {told}."]
    grid = Grid([Kind("right", "right", 100 - wrong), Kind("wrong", "wrong", wrong)], w.people)
    return Slide(facts.question, [*lines, "It promises nothing."], grid, details=details)


def promise(facts: Facts) -> Slide:
    w, settings = facts.words, facts.settings
    apart = [f"each {w.target}"] * bool(facts.classes and settings.per_class)
    apart += [f"each {settings.by} group"] * settings.per_subgroup
    scope = f" It is made for {listing(apart)} separately." if apart else ""
    called = f"We call this {facts.promise_name}. " * (facts.trial.one_level is not None)
    lines = [f"{called}It holds on average, for {w.rows} like the past ones.{scope}"]
    if facts.classes:
        several = len(facts.classes) > 2
        offers = "a short list, with the truth on it" if several else "both outcomes, so the truth is among them"
        keeps = [
            Kind("right", "A clear answer that is right"),
            Kind("not-sure", f"“Not sure”. It offers {offers}. The {w.row} is referred for a closer look"),
        ]
        silent = f"No answer. It offers no outcome at all, so it missed the truth. This {w.row} is referred too"
        breaks = [
            Kind("wrong", "A clear answer that is wrong"),
            *[Kind("not-sure-missed", "“Not sure”, with the truth left off its list")] * several,
            *[Kind("no-answer", silent)] * bool(facts.trial.hundred[SILENT]),
        ]
        lines.append(f"Our model learns from past {w.rows} too, but it does not have to guess.")
    else:
        keeps = [Kind("right", f"The real {w.target} is inside the range")]
        breaks = [Kind("wrong", f"The real {w.target} is outside the range")]
        lines.append(f"Our model learns from past {w.rows} too, but it answers with a range.")
    if settings.panel:
        lines.append(f"It uses only {counted(len(set(settings.panel)), 'measurement')}.")
    return Slide(f"Our model promises {facts.promise}", lines, Rules(keeps, breaks))


def price(facts: Facts) -> Slide:
    w, hundred, match = facts.words, facts.trial.hundred.tolist(), facts.match
    if facts.classes:
        title = f"It refers {facts.referred} in 100 {w.rows} for a closer look"
        unsure, silent = sum(hundred[kind] for kind in NOT_SURE), hundred[SILENT]
        why = f"It is not sure of {unsure}, and has no answer for {silent}. " * bool(silent)
        if silent and not unsure:
            why = "These are the least clear-cut, and get no answer. At this promise it never needs “not sure”. "
        lines = [f"{why}{'The other ' * bool(facts.referred)}{100 - facts.referred} get a clear answer."]
        kinds = [Kind(*outcome, count) for outcome, count in zip(_OUTCOMES, hundred, strict=True) if count]
        theirs = f"refers {in_100(match.price)}" if match else ""
    else:
        if facts.endless:
            title = f"For {per_100(facts.endless)} {w.rows}, its range has no end"
            lines = [f"Such a range keeps the promise, but says nothing. Too few past {w.rows} stand behind it."]
        else:
            title = f"Its ranges are about {figure(facts.trial.prices.mean(), 3)} wide"
            lines = ["A stricter promise makes them wider."]
        kinds = [Kind("right", "inside the range", hundred[RIGHT]), Kind("wrong", "outside it", hundred[WRONG])]
        theirs = f"needs ranges {figure(match.price, 3)} wide" if match else ""
    details = []
    if match:
        allowed = "may refer too" if facts.classes else "gives a range too"
        held = f"If the ordinary model {allowed}, and is held to our number of mistakes"
        lines.append(f"{held}, it {theirs}. {sentence_case(standing(match))}.")
        if facts.rival_spared:
            lines.append(f"Unlike ours, the ordinary model {facts.rival_spared}.")
        details = ["The ordinary model's threshold is set with hindsight, to make no more mistakes on the same rows."]
    return Slide(title, lines, Grid(kinds, w.people), details=details)


def standing(match: Match) -> str:
    return {
        "worse": "ours does better",
        "as good": "it may be as good as ours: luck could explain any gap",
        "better": "it does better than ours",
    }[match.verdict]


def kept(facts: Facts) -> Slide:
    w, allowed, one = facts.words, facts.allowed, facts.trial.one_level
    most = allowance(one) if one else str(in_100(allowed))
    made = f"It made {counted(facts.mistakes, 'mistake')} in 100 {w.rows}. The promise allows {most}"
    lines, answer = [made + "." * bool(one) + " for this mix of them." * (not one)], "Yes"
    if silent := facts.trial.hundred[SILENT]:
        lines.append(f"Of those mistakes, {silent} got no answer, and so {'was' if silent == 1 else 'were'} referred.")
    bars = [
        Bar("Allowed by the promise", float(most), most, "no-answer"),
        Bar("Made in the test", facts.mistakes, str(facts.mistakes), "wrong" if facts.kept == SHORT else "clear"),
    ]
    if facts.kept == SHORT:
        answer = "No"
        which = f" for {listing(facts.let_down)}" if facts.let_down else ""
        lines.append(f"Bad luck does not explain so many mistakes{which}.")
    elif facts.kept == TOO_FEW:
        answer = "Too few to tell"
    elif facts.mistakes > float(most):
        answer = "Yes, within luck"
        lines.append("It is an average, so one test lands above or below it, as 100 coins seldom give 50 heads.")
        if one:
            limit = max(in_100(facts.trial.result.band(one)[1]), facts.mistakes)
            bars.append(Bar("We would call it broken above", limit, str(limit), "wrong"))
    return Slide(f"Was the promise kept? {answer}", lines, Bars(f"Mistakes in 100 {w.rows}", bars))


def clear_answers(facts: Facts) -> Slide:
    if not facts.classes:
        return _best_estimate(facts)
    w, trial = facts.words, facts.trial
    clear = np.isin(trial.kinds, (RIGHT, WRONG))
    if trial.count(clear) < _FEW_ANSWERS:
        few = f"It gave a clear answer for fewer than {_FEW_ANSWERS} of the {w.rows} tested."
        return Slide("How often is a clear answer wrong? Too few to tell", [few])
    error, said = float(trial.missed[clear].mean()), trial.sets.argmax(axis=1)
    bars = [Bar("All its clear answers", in_100(error), per_100(error))]
    for name in facts.classes[: _MOST_BARS - 3]:
        own, label = clear & (said == facts.dataset.classes.index(name)), f"When it says {w.quoted(name)}"
        share = float(trial.missed[own].mean()) if trial.count(own) >= _FEW_ANSWERS else None
        bars.append(Bar(label, in_100(share or 0), "too few to tell" if share is None else per_100(share), "pale"))
    if facts.rival:
        theirs = _rival_error(facts)
        bars.append(Bar("The ordinary model, which always answers", in_100(theirs), per_100(theirs), "no-answer"))
    lines = [f"This leaves out the {w.rows} that it refers, and counts only the answers that would be acted on."]
    if in_100(error) > facts.mistakes:
        lines.append("The same mistakes fall on fewer answers, so the figure is higher. The promise does not cap it.")
    else:
        lines.append("This figure is measured, not promised.")
    low, high = share_interval(error, trial.count(clear), 0.025)
    title = f"Of its clear answers, {per_100(error)} {'is' if in_100(error) == 1 else 'are'} wrong"
    return Slide(
        title, lines, Bars("Wrong, of 100 such answers", bars), details=[f"Its 95% interval: {low:.1%} to {high:.1%}."]
    )


def for_whom(facts: Facts) -> Slide:
    w, settings, short, few = facts.words, facts.settings, facts.named(SHORT), facts.named(TOO_FEW)
    groups = [*facts.by_outcome, *facts.by_subgroup]
    answer = "Yes, within luck" if any(in_100(g.error) > 100 * g.allowed + 1e-9 for g in groups) else "Yes"
    lines = ["An average can hide a group that gets more mistakes than were promised."]
    if short:
        answer = f"Not for {listing(short, most=2)}"
        lines.append("A red bar is more than bad luck explains.")
        if any(group.verdict == SHORT for group in facts.by_outcome) and facts.classes and not settings.per_class:
            lines.append(_remedy(facts))
    elif few:
        answer = "Too few to tell" + " for some" * (len(few) < len(groups))
        lines.append("No group is shown to do so, but a grey bar rests on too few to be sure.")
    else:
        lines.append("Here none does" + (": a bar past the line is within luck." if "luck" in answer else "."))
    unshown = bool(settings.by and facts.classes and facts.trial.one_level)
    within = f"Each outcome was also checked within each {settings.by} group, and is shown if it stands out. "
    lines.append(f"{within * unshown}No other groups of {w.rows} were checked.")
    worst = sorted(groups, key=lambda group: (group.verdict != SHORT, group.allowed - group.error))[:_MOST_BARS]
    heading = "Mistakes in 100 of the group" + f", in the {_MOST_BARS} worst groups" * (len(groups) > _MOST_BARS)
    allowed = f": {allowance(one)} in 100" if (one := facts.trial.one_level) else ""
    key = f"The upright line is what the promise allows{allowed}."
    bars = Bars(heading, [_group_bar(group) for group in groups if group in worst], key)
    return Slide(f"Does it hold for each group checked? {answer}", lines, bars)


def _remedy(facts: Facts) -> str:
    each = Facts(facts.frame, replace(facts.settings, per_class=True), facts.wording)
    separately = f"a separate promise for each {facts.words.target}"
    if not each.trial.supported:
        return f"The cure is {separately}, but that needs more past {facts.words.rows} or a looser promise."
    worst = max(each.by_outcome, key=lambda group: group.error)
    return (
        f"The cure is {separately}. In the same test, none then gets over {in_100(worst.error)} mistakes in 100, "
        f"and it refers {each.referred} in 100."
    )


def _group_bar(group: Group) -> Bar:
    style = {SHORT: "wrong", TOO_FEW: "no-answer", KEPT: "clear"}[group.verdict]
    text = per_100(group.error) + ", too few to tell" * (group.verdict == TOO_FEW)
    if group.silent and group.verdict == SHORT:
        text += f", of which {in_100(group.silent)} got no answer"
    return Bar(sentence_case(group.name), in_100(group.error) / 100, text, style, group.allowed)


def _best_estimate(facts: Facts) -> Slide:
    truth = facts.trial.truth
    estimates = {"Our model": facts.trial.estimates, "Always guessing the usual value": np.median(truth)}
    if facts.rival:
        estimates["The ordinary model"] = facts.rival.predictions
    misses = {name: float(np.median(np.abs(own - truth))) for name, own in estimates.items()}
    bars = [
        Bar(name, miss, figure(miss, 3), "clear" if name == "Our model" else "no-answer")
        for name, miss in misses.items()
    ]
    lines = ["With each range comes one best estimate. Half are closer than this, and half are further off."]
    title = f"Its best estimate is typically off by {figure(misses['Our model'], 3)}"
    return Slide(title, [*lines, "This figure is measured, not promised."], Bars("The typical miss", bars))


def _rival_error(facts: Facts) -> float:
    assert facts.rival
    return float((facts.rival.predictions.argmax(axis=1) != facts.trial.truth).mean())
