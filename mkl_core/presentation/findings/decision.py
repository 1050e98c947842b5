"""What a promise is worth, and which one to make."""

import pandas as pd

from mkl_core.phrases import counted, figure, level, listing, quote, quoted
from mkl_core.presentation.findings import class_levels
from mkl_core.presentation.findings.calibration import GUARANTEES
from mkl_core.studies.decision.study import DecisionStudy
from mkl_core.studies.decision.worth import BLIND, CURRENT, ORDINARY, ORDINARY_REFERRING, REFER, Bill, Saving, Worth
from mkl_core.studies.wording import finding_of

RIVALS = {
    REFER: "referring everyone",
    ORDINARY: "an ordinary model that always answers",
    CURRENT: "current practice",
    BLIND: "giving everyone the same answer",
    ORDINARY_REFERRING: "an ordinary model that may refer",
}
EXAMPLE_COSTS = {"miss": 5_000.0, "false_alarm": 1_000.0, "referral": 200.0}
EXAMPLE = "These costs are a made-up example. Replace them with your own: every amount below follows from them."
_FEW_TESTED = 30


def money(amount: float) -> str:
    return figure(amount + 0.0, 3).replace("-", "−")


def period(study: DecisionStudy) -> str:
    return "a year" if study.settings.cases_a_year else f"per {study.recommended.cases:,} cases"


@finding_of.register
def _(study: DecisionStudy) -> str:
    worth = study.recommended
    cost = f"The cheapest promise found is {class_levels.named(study.levels)}, at about {money(worth.bill.cost)}"
    return f"{_judgement(worth, period(study))} {cost} {period(study)}."


def _judgement(worth: Worth, when: str) -> str:
    key = min(worth.to_beat, key=lambda rival: worth.savings[rival].amount)
    saving = worth.savings[key]
    if worth.verdict == "saves":
        return f"It saves about {money(saving.amount)} {when} ({_range(saving)}) even against {RIVALS[key]}."
    won = [RIVALS[rival] for rival, own in worth.to_beat.items() if own.verdict == "saves"]
    beaten = f" It does cost less than {listing(won, 'or')}." * bool(won)
    if saving.verdict == "costs more":
        return f"Nothing is saved: {RIVALS[key]} costs about {money(-saving.amount)} less {when}.{beaten}"
    if worth.verdict == "no saving":
        return f"No saving was found against {RIVALS[key]}: it could be {_range(saving)} {when}.{beaten}"
    key = min(worth.to_beat, key=lambda rival: worth.savings[rival].low)
    saving = worth.savings[key]
    return (
        f"Inconclusive: against {RIVALS[key]} it saves about {money(saving.amount)} {when}, but that could be "
        f"{_range(saving)}.{beaten}"
    )


def _range(saving: Saving) -> str:
    return f"{money(saving.low)} to {money(saving.high)}"


def standing(study: DecisionStudy) -> str:
    worth, when = study.standing, period(study)
    return f"{_single_level(study)} costs about {money(worth.bill.cost)} {when}. {_judgement(worth, when)}"


def _single_level(study: DecisionStudy) -> str:
    within = " within each class" * study.settings.per_class
    return f"The single level of {level(study.settings.confidence_level)}{within}"


def cautions(study: DecisionStudy) -> list[str]:
    found, costs = study.recommendation, study.settings.costs
    said = class_levels.never_ruled_out(found.levels, found.ranked)
    said += class_levels.never_ruled_out_within(found.levels, *found.within) if found.within else []
    if study.standing.bill.cost <= study.recommended.bill.cost:
        said.append(f"{_single_level(study)} did at least as well as the recommended levels on held-out rows.")
    if few := [name for name, rows in zip(found.levels, found.tested, strict=True) if rows < _FEW_TESTED]:
        said.append(
            f"As few as {counted(min(found.tested), 'row')} of {quoted(few)} could be tested, so the levels are rough."
        )
    if costs["referral"] >= max(costs["miss"], costs["false_alarm"]):
        said.append("A referral costs no less than any mistake, so it never pays to refer.")
    rival = found.worth.savings.get(ORDINARY_REFERRING)
    if rival and rival.verdict == "costs more":
        said.append(f"{RIVALS[ORDINARY_REFERRING].capitalize()} is clearly cheaper here, though it promises nothing.")
    return said + [GUARANTEES[found.guarantee]] * (found.guarantee != "full")


def as_given(study: DecisionStudy) -> str:
    costs = (f"{figure(cost, 12)} for a {event.replace('_', ' ')}" for event, cost in study.settings.costs.items())
    return f"The costs given are {listing(costs)}, over {counted(study.recommended.cases, 'case')}."


def mistakes(positive: str | None, n_classes: int) -> str:
    if positive is None:
        return "No class is marked as positive, so every wrong answer is priced as a miss and none as a false alarm."
    alarm = f"A false alarm is a clear answer of {quote(positive)} that is wrong."
    if n_classes > 2:
        return f"{alarm} Any other wrong answer is priced as a miss."
    return f"A miss is a case of {quote(positive)} that gets the other answer. {alarm}"


def assumptions(study: DecisionStudy) -> list[str]:
    said = [
        "Assumed: “not sure” and “no answer” are both referred, a referral ends in the right answer, a right answer "
        "costs nothing, and new cases have the table's mix of classes.",
        "Each held-out row is priced at levels that were chosen without it. The ranges are approximate 95% "
        f"intervals, and take your costs{' and rates' * bool(study.settings.current_practice)} as exact. "
        + class_levels.APPROXIMATE,
    ]
    if ORDINARY not in study.recommended.savings:
        return [*said, "No ordinary model is compared, since it needs a column of numbers or categories."]
    return [
        *said,
        "The ordinary model is logistic regression or a random forest, whichever predicts these rows better. It gives "
        "the answer that it expects to cost least.",
    ]


def notes(study: DecisionStudy) -> list[str]:
    return [*cautions(study), mistakes(study.positive, len(study.levels)), *assumptions(study)]


def readable_table(study: DecisionStudy) -> pd.DataFrame:
    def row(name: str, bill: Bill, saving: Saving | None = None) -> list[str]:
        saved = [f"{money(saving.amount)} ({_range(saving)})", saving.verdict] if saving else ["", ""]
        return [name, *map(money, (bill.cost, bill.misses, bill.false_alarms, bill.referrals)), *saved]

    rows = [row("The recommended levels", study.recommended.bill), row(_single_level(study), study.standing.bill)]
    rows += [row(RIVALS[key].capitalize(), own.rival, own) for key, own in study.recommended.savings.items()]
    counts = [f"Cost {period(study)}", "Misses", "False alarms", "Referrals"]
    return pd.DataFrame(rows, columns=["Way of working", *counts, "The recommended levels save", "Verdict"])
