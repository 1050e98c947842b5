"""The second half of the story: what matters, one case, what it saves, and when it fails."""

from dataclasses import replace

import numpy as np

from mkl_core.phrases import counted, figure, listing, percent, quote, quoted
from mkl_core.presentation.findings import evidence, sources
from mkl_core.presentation.findings.clusters import ClusterNames
from mkl_core.presentation.findings.decision import EXAMPLE_COSTS, RIVALS, money
from mkl_core.presentation.story.card import card_for
from mkl_core.presentation.story.facts import Facts
from mkl_core.presentation.story.rates import rate
from mkl_core.presentation.story.slides import Bar, Bars, Drill, Panel, Slide, Summary
from mkl_core.presentation.story.words import sentence_case
from mkl_core.studies.audience.rehearsal import SLIP, Batch, Rehearsal, promised_model, rehearsal_study
from mkl_core.studies.decision.worth import BLIND, CURRENT, ORDINARY, ORDINARY_REFERRING, Saving
from mkl_core.studies.deployment.cases import case_card, composite_case
from mkl_core.studies.relevance.evidence.study import EvidenceStudy
from mkl_core.studies.relevance.evidence.verdicts import NEEDED, RELATED

_MEASUREMENTS_SHOWN = 6
_HEIGHTS = 20
_RIVALS = RIVALS | {ORDINARY: "always trusting the ordinary model"}


def measurements(facts: Facts) -> Slide:
    untested, given = ["Text and given similarities cannot be tested in this way."], facts.settings.adjust_for
    if facts.dataset.only_scores:
        return Slide("Which measurements matter? Not tested", ["We have only the model's scores, not what it reads."])
    if (study := facts.evidence) is None:
        return Slide("Which measurements matter? Not tested", ["None is left to test."] if given else untested)
    told = _sources(facts, study) if sources.several(study) else _measurements(facts, study)
    lines = [f"We asked what each adds beyond {quoted(given)}."] * bool(given)
    cautions = [f"Many of these links may only reflect {quote(study.confounder.column)}."] if study.confounder else []
    details = [study.finding, evidence.promise(study), *evidence.notes(study), "The figures are those of Relevance."]
    return replace(
        told, lines=[*lines, *told.lines, *untested * bool(study.untested)], cautions=cautions, details=details
    )


def _sources(facts: Facts, study: EvidenceStudy) -> Slide:
    w, shown = facts.words, study.sources["verdict"].head(_MEASUREMENTS_SHOWN)
    title, lines = "Which sources are worth collecting? Inconclusive", []
    if needed := sources.named(study, NEEDED):
        title = f"Worth collecting: {listing(map(quote, needed), most=3)}"
    elif related := sources.named(study, RELATED):
        title = f"Linked to the {w.target}: {listing(map(quote, related), most=3)}"
    lines.append(f"We judged each source on the past {w.rows} that have it.")
    if rest := len(study.sources) - len(shown):
        lines[0] += f" {rest:,} more {'is' if rest == 1 else 'are'} not listed."
    lines += sources.taken_as_given(study)[:1]
    if panel := facts.settings.panel:
        lines.append(f"Our model uses only {listing(map(quote, panel), most=3)}.")
    return Slide(title, lines, Summary([(name, sources.IN_PLAIN_WORDS[verdict]) for name, verdict in shown.items()]))


def _measurements(facts: Facts, study: EvidenceStudy) -> Slide:
    target, lines = facts.words.target, list[str]()
    if study.importance.empty:
        lines.insert(0, f"These past {facts.words.rows} do not show that any one of them goes with the {target}.")
        return Slide("Which measurements matter? Inconclusive", lines)
    naming, shown = ClusterNames(study.tests.index), study.importance.head(_MEASUREMENTS_SHOWN)
    bars = []
    for names, size in shown.items():
        firm = not study.borderline.issuperset(names)
        text = percent(size) + ("" if firm else ", borderline")
        bars.append(Bar(naming.phrase(names), size, text, "clear" if firm else "pale"))
    first = shown.index[0]
    leader, perhaps = quote(first[0]) if len(first) == 1 else naming.phrase(first), bars[0].style == "pale"
    if study.needed_sets:
        title = f"{'Perhaps hardest' if perhaps else 'Hardest'} to do without: {leader}"
        lines.insert(0, "We left each out in turn, and let the others take its place.")
        if related := sum(map(len, study.groups(RELATED))):
            lines.insert(1, f"{counted(related, 'other')} also went with the {target}, but added nothing clear.")
    else:
        title = f"{'Perhaps linked' if perhaps else 'Most closely linked'} to the {target}: {leader}"
        lines.insert(0, "None is shown to tell us something that the others do not.")
    if any(len(names) > 1 for names in shown.index):
        lines[0] += " Look-alikes share a bar."
    if rest := len(study.importance) - len(shown):
        lines[0] += f" {rest:,} more {'is' if rest == 1 else 'are'} not drawn."
    if panel := facts.settings.panel:
        lines.append(f"Our model uses only {listing(map(quote, panel), most=3)}.")
    lines.append(f"These {'may ' * perhaps}help to predict the {target}. That does not show that they cause it.")
    return Slide(title, lines, Bars(sentence_case(evidence.measure(study)), bars))


def one_case(facts: Facts) -> Slide:
    """It names no one, and shows a real case's values only if one is asked for."""
    fitted, w = promised_model(facts.frame, facts.settings), facts.words
    row, heading, truth = composite_case(fitted, facts.dataset.positive), f"A made-up {w.row}", None
    if facts.case is not None and facts.case < len(fitted.X_test):
        row, heading = fitted.X_test.iloc[[facts.case]], f"A real {w.row}, whose outcome it was not shown"
        truth = facts.dataset.y[fitted.split.test[facts.case]]
    case = replace(case_card(fitted, row, None), promise=facts.trial.promise)
    card = card_for(case, heading, w, truth).naming_no_other
    title, lines = f"Each {w.row} gets an answer, with its reasons", []
    if case.risks:
        label, risk = next(iter(case.risks.items()))
        chance = "risk" if label == facts.dataset.positive else "chance"
        by = f" {case.follow_up.by}" if case.follow_up else ""
        estimate, _, between = risk.removesuffix(")").partition(" (")
        told = f"uncertain: {between}" if estimate == "inconclusive" else estimate
        title = f"This {w.row}’s {chance} of {w.quoted(label)}{by} is {told}"
        usual = f"Among all {w.rows} it is {rate(case.usual[label])}."
        lines = [f"That is an estimate for {w.rows} with such measurements, and no part of the promise. {usual}"]
    elif facts.classes:
        lines = [f"This method does not estimate one {w.row}’s risk."]
    details = [*(f"{name}: {risk}." for name, risk in card.figures), *card.small_print]
    if truth is None:
        details.append("The case is synthetic: it has the median or the commonest value of each measurement.")
    plain = replace(card, figures=() if facts.classes else card.figures, small_print=())
    return Slide(title, [" ".join(lines)], plain, details=details)


def savings(facts: Facts) -> Slide:
    if (worth := facts.worth) is None:
        return _unpriced(facts)
    w, costs = facts.words, facts.settings.costs or EXAMPLE_COSTS
    shown = {key: own for key, own in worth.to_beat.items() if key != BLIND or own.verdict != "saves"}
    bars = [Bar("Our model", worth.bill.cost, money(worth.bill.cost))]
    bars += [Bar(sentence_case(_RIVALS[k]), s.rival.cost, money(s.rival.cost), "no-answer") for k, s in shown.items()]
    lines = [f"Against {_RIVALS[key]}, {_saving(shown[key])}." for key in sorted(shown, key=ORDINARY.__eq__)]
    if referring := worth.savings.get(ORDINARY_REFERRING):
        standing = {"saves": "costs more than", "costs more": "is cheaper than", "inconclusive": "may be as cheap as"}
        said = f"{standing[referring.verdict]} ours"
        if referring.verdict == "inconclusive" and referring.amount < 0:
            said = "looks cheaper than ours, though that may be luck"
        lines.append(f"If the ordinary model may refer too, with no promise, it {said}.")
        bars.append(
            Bar("The ordinary model, if it may refer", referring.rival.cost, money(referring.rival.cost), "pale")
        )
    if CURRENT not in shown:
        lines.append("Current practice was not compared.")
    missed = (
        f"a missed {w.quoted(facts.classes[0])}" if facts.dataset.positive and len(facts.classes) == 2 else "a miss"
    )
    prices = [f"{figure(costs['miss'], 12)} for {missed}", f"{figure(costs['referral'], 12)} for a referral"]
    prices[1:1] = [f"{figure(costs['false_alarm'], 12)} for a false alarm"] * bool(facts.dataset.positive)
    key = f"Costs: {listing(prices)}, which is taken to end in the right answer."
    if ORDINARY in shown:
        key += " Here the ordinary model gives the answer that it expects to cost least, and not the likeliest."
    example = ["The costs are made up, and in no currency. Real ones may give another answer."] * (
        not facts.settings.costs
    )
    details = ["Ranges are 95% intervals."]
    picture = Bars(f"Cost {_period(facts)}", bars, key)
    return Slide(saving_in_short(facts), lines, picture, example, details)


def saving_in_short(facts: Facts) -> str:
    return sentence_case("at example costs, " * (not facts.settings.costs) + _surest_saving(facts))


def _surest_saving(facts: Facts) -> str:
    """The smallest saving that is certain, and the rival against which none is."""
    assert facts.worth
    calibration_sizes = sorted(facts.worth.to_beat.items(), key=lambda entry: entry[1].amount)
    if dearer := [key for key, own in calibration_sizes if own.verdict == "costs more"]:
        return f"it saves nothing: {_RIVALS[dearer[0]]} is cheaper"
    won = [(key, own) for key, own in calibration_sizes if own.verdict == "saves" and key != BLIND]
    if not won:
        return "no saving is certain"
    said = f"it saves about {money(won[0][1].amount)} {_period(facts)} against {_RIVALS[won[0][0]]}"
    return said + "".join(
        [f", but nothing certain against {_RIVALS[k]}" for k, s in calibration_sizes if s.low <= 0][:1]
    )


def _saving(saving: Saving) -> str:
    if saving.verdict == "saves":
        return f"it saves about {money(saving.amount)} (between {money(saving.low)} and {money(saving.high)})"
    if saving.verdict == "costs more":
        return f"it costs about {money(-saving.amount)} more"
    return f"the test cannot tell: it may save up to {money(saving.high)}, or cost up to {money(-saving.low)} more"


def _period(facts: Facts) -> str:
    assert facts.worth
    return "a year" if facts.settings.cases_a_year else f"per {facts.worth.cases:,} {facts.words.rows}"


def _unpriced(facts: Facts) -> Slide:
    width = facts.trial.price
    if facts.classes or not facts.match:
        return Slide("What does it save? That is not worked out", ["This test gives nothing to put a price on."])
    bars = [
        Bar("Our model", width, figure(width, 3)),
        Bar("The ordinary model", facts.match.price, figure(facts.match.price, 3), "no-answer"),
    ]
    title = "It gains nothing certain on the ordinary model"
    if facts.match.verdict == "better":
        title = "Its ranges are wider than the ordinary model’s"
    elif facts.match.verdict == "worse":
        title = f"Its ranges are {percent(1 - width / facts.match.price)} narrower than the ordinary model’s"
    lines = [
        f"No money is put on this. What a narrower range is worth depends on how the {facts.words.target} is used."
    ]
    return Slide(title, lines, Bars("Width of the range, for the same promise", bars))


def limits(facts: Facts) -> Slide:
    w, drill = facts.words, rehearsal_study(facts.frame, facts.settings)
    title = f"It can fail when new {w.rows} are unlike the past ones"
    lines = [
        "Another site, a new instrument or a change of unit can break the promise. So we compare each batch with "
        "the past, and a gap sounds an alarm. Once the real outcomes are known, we also count the mistakes."
    ]
    if drill is None:
        return Slide(title, lines)
    fault = f"{SLIP} times too small" if drill.usual else "left blank"
    result = (
        "The alarm went off. A subtler fault may need a larger batch."
        if drill.faulty.check.alarm
        else "The alarm missed it in so small a batch."
    )
    if drill.faulty.check.alarm and drill.faulty.wrong.sum() <= drill.sound.wrong.sum():
        result = "The alarm went off, although this time the fault had added no mistakes."
    if drill.sound.check.alarm:
        result += " The sound batch set it off too, as happens to at most 1 in 20."
    batch = counted(len(drill.sound.values), w.row, w.rows)
    lines.append(f"As a drill, we sent a batch of {batch} again with {quote(drill.column)} {fault}. {result}")
    details = [
        "The fault is synthetic. The rows are held out from the first split, and checked without their outcomes."
    ]
    return Slide(title, lines, _drill(drill, w.row, fault), details=details)


def _drill(drill: Rehearsal, row: str, fault: str) -> Drill:
    values = np.concatenate([drill.sound.values, drill.faulty.values, drill.usual or (-1, 1)])
    low, span = np.nanmin(values), np.nanmax(values) - np.nanmin(values) or 1

    def panel(heading: str, batch: Batch) -> Panel:
        heights = np.round((batch.values - low) / span * _HEIGHTS) / _HEIGHTS  # too coarse to give a value away
        dots = [dot for dot in zip(heights, batch.wrong, strict=True) if not np.isnan(dot[0])]
        said = f"Alarm: {batch.check.verdict}" if batch.check.alarm else "No alarm"
        results = counted(int(batch.wrong.sum()), "mistake") + f", {batch.referred} referred" * (
            batch.referred is not None
        )
        return Panel(f"{heading}: {results}", dots, batch.check.alarm, said)

    panels = [panel("The batch as measured", drill.sound), panel(sentence_case(fault), drill.faulty)]
    if drill.usual is None:
        return Drill(panels, None, f"Each dot is one {row}, and ✕ is a mistake.")
    key = f"Each dot is one {row}’s {quote(drill.column)}, and ✕ is a mistake. The grey band is its usual range."
    return Drill(panels, ((drill.usual[0] - low) / span, (drill.usual[1] - low) / span), key)
