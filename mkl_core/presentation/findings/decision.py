"""What a promise is worth, and which one to make."""

import pandas as pd

from mkl_core.phrases import counted, figure, listing, quote, quoted
from mkl_core.presentation.findings import population, promise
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
    worth, when = study.recommended, period(study)
    cost = f"The cheapest promise found is {'the one in use, ' * study.followed}{worth.promise.name}"
    return f"{_judgement(worth, when)} {cost}, at about {money(worth.bill.cost)} {when}."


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


def in_use(study: DecisionStudy) -> list[str]:
    """Nothing where the finding has said it."""
    worth, when = study.in_use, period(study)
    said = f"The promise in use, {worth.promise.name}, costs about {money(worth.bill.cost)} {when}."
    return [] if study.followed else [f"{said} {_judgement(worth, when)}"]


def cautions(study: DecisionStudy) -> list[str]:
    found, costs, advised = study.recommendation, study.settings.costs, study.recommended.promise
    said = promise.never_ruled_out(advised)
    said += promise.never_ruled_out_within(advised, *found.within) if found.within and advised.per_class else []
    if few := [name for name, rows in zip(found.levels, found.tested, strict=True) if rows < _FEW_TESTED]:
        said.append(
            f"As few as {counted(min(found.tested), 'row')} of {quoted(few)} could be tested, so the levels are rough."
        )
    if costs["referral"] >= max(costs["miss"], costs["false_alarm"]):
        said.append("A referral costs no less than any mistake, so it never pays to refer.")
    rival = study.recommended.savings.get(ORDINARY_REFERRING)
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
    whom = study.recommendation.population
    mix = f"the mix of classes {population.where(whom)}" if whom.weighted else "the table's mix of classes"
    said = [
        "Assumed: “not sure” and “no answer” are both referred, a referral ends in the right answer, a right answer "
        f"costs nothing, and new cases have {mix}.",
        "Where levels were searched for, each held-out row is priced at levels chosen without it. The ranges are "
        f"approximate 95% intervals, and take your costs{' and rates' * bool(study.settings.current_practice)} as "
        f"exact. {promise.APPROXIMATE}",
    ]
    if ORDINARY not in study.recommended.savings:
        return [*said, "No ordinary model is compared, since it needs a column of numbers or categories."]
    return [
        *said,
        "The ordinary model is logistic regression or a random forest, whichever predicts these rows better. It gives "
        "the answer that it expects to cost least.",
    ]


def notes(study: DecisionStudy) -> list[str]:
    return [*cautions(study), mistakes(study.positive, len(study.recommendation.levels)), *assumptions(study)]


def readable_table(study: DecisionStudy) -> pd.DataFrame:
    def row(name: str, bill: Bill, saving: Saving | None = None) -> list[str]:
        saved = [f"{money(saving.amount)} ({_range(saving)})", saving.verdict] if saving else ["", ""]
        return [name, *map(money, (bill.cost, bill.misses, bill.false_alarms, bill.referrals)), *saved]

    rows = []
    for worth in study.promises:
        marks = ["recommended"] * (worth is study.recommended) + ["in use"] * (worth.promise == study.in_use.promise)
        rows.append(row(worth.promise.name + f" ({', '.join(marks)})" * bool(marks), worth.bill))
    rows += [row(RIVALS[key].capitalize(), own.rival, own) for key, own in study.recommended.savings.items()]
    counts = [f"Cost {period(study)}", "Misses", "False alarms", "Referrals"]
    return pd.DataFrame(rows, columns=["Way of working", *counts, "The recommended promise saves", "Verdict"])
