"""What sparsity, or class tightening, costs."""

from math import floor, isfinite, log10

from mkl_core.phrases import counted, figure, percent, quote
from mkl_core.presentation.findings import population
from mkl_core.presentation.findings.calibration import GROUP_NOTE, too_few, weakness
from mkl_core.studies.calibration.tradeoff import NEGLIGIBLE, TradeoffStudy
from mkl_core.studies.relevance.few_groups import few_groups
from mkl_core.studies.wording import finding_of


@finding_of.register
def _(study: TradeoffStudy) -> str:
    return f"{title(study)}. {reading(study)}"


def title(study: TradeoffStudy) -> str:
    now, sets, verdict = study.table.iloc[study.point], study.trial.classifying, study.verdict
    if study.sweep.parameter == "epsilon":
        subject = f"{now['kernels kept']:,.0f} of {counted(len(study.weighed.specs), 'kernel')}"
        start, than = "No sparsity", "than with all"
    else:
        subject, start, than = f"λ = {now['lam']:g}", "No tightening", "than with no tightening"
    if verdict == "unsupported":
        return "Inconclusive: there are too few rows for this promise"
    if verdict == "unmoved":
        return "λ changes nothing: each of these kernels is on one column"
    if verdict == "start":
        cost = f"{count(now['multiple'] + now['empty'])} referred" if sets else f"a width of {figure(now['width'], 3)}"
        said = f"{start}: {cost}, for the rest to be compared with"
    elif verdict == "inconclusive":
        said = f"{subject}: inconclusive whether that {'adds referrals' if sets else 'widens the intervals'}"
    elif verdict == "no more":
        said = f"{subject}, and {'no more referrals' if sets else 'intervals no wider'} {than}"
    else:
        size, more = _rounded(abs(now["change"]), now["margin"]), verdict == "more"
        cost = f"{size} {'more' if more else 'fewer'} referrals" if sets else f"intervals {size} "
        said = f"{subject}, and {cost}{'' if sets else 'wider' if more else 'narrower'} {than}"
    return said if study.trial.kept else f"{said}. The promise is missed here"


def reading(study: TradeoffStudy) -> str:
    now, sets = study.table.iloc[study.point], study.trial.classifying
    if sets:
        cost = f"multiple predictions for {count(now['multiple'])} of {study.chosen.n_test:,} held-out cases"
    else:
        cost = f"a held-out width of {figure(now['width'], 3)}" if isfinite(now["width"]) else "infinite intervals"
    said = f"At {study.trial.promise.name}: {cost}, and {percent(now['error'])} error."
    if study.verdict in ("start", "unsupported", "unmoved") or few_groups(study.chosen.groups):
        return said
    change, margin = (_rounded(abs(now[name]), now["margin"]) for name in ("change", "margin"))
    sign = "" if change == "0" else "−" if now["change"] < 0 else "+"
    doubt = f", which allows a rise of over {percent(NEGLIGIBLE)}{' of cases' * sets}" * (
        study.verdict == "inconclusive"
    )
    return f"{said} {'Referrals change' if sets else 'The width changes'} by {sign}{change} ± {margin}{doubt}."


def count(mean: float) -> str:
    """A mean over the splits, which is never rounded to none."""
    return f"{mean:,.0f}" if mean >= 10 else figure(mean, 2)


def _rounded(value: float, margin: float) -> str:
    """To the second digit of its margin."""
    return f"{round(value, 1 - floor(log10(margin or 1))):,.12g}"


def cautions(study: TradeoffStudy) -> list[str | None]:
    few, settings = few_groups(study.chosen.groups), study.settings
    unused = ["the panel"] * bool(settings.panel) + ["the promise for each subgroup"] * settings.per_subgroup
    return [
        too_few(study.chosen, study.trial.promise),
        f"With {counted(few.count, 'group')}, no difference can be told from luck." if few else None,
        f"Like the bars, this curve does without {' and '.join(unused)}." if unused else None,
        "This curve is for the predictor, which is not adjusted, so it may keep other kernels than the bars."
        if settings.adjust_for
        else None,
    ]


def how_tested(study: TradeoffStudy) -> list[str | None]:
    result, sets = study.chosen, study.trial.classifying
    symbol = "ε" if study.sweep.parameter == "epsilon" else "λ"
    same, whole = ("No more", "the cases") if sets else ("No wider", "the width")
    return [
        f"These are the figures that Calibration gives for the method {quote(result.label)} with {symbol} set to each "
        f"value, averaged over {counted(len(result.splits), 'split')}. Each split weighs the kernels afresh.",
        "ε = 0 is another kind of fit, one machine on the mean kernel, so the curve may jump there." * (symbol == "ε"),
        "A referral is a multiple prediction or an empty set." if sets else None,
        f"The whisker is the 95% margin of the change from {symbol} = 0, on the same rows. "
        f"“{same}” means that it rules out a rise of over {percent(NEGLIGIBLE)} of {whole}.",
        "A value that is picked for its place on this curve may do a little worse on new rows.",
        *population.described(result),
        study.trial.promise.note,
        weakness(result),
        GROUP_NOTE if result.groups is not None else None,
    ]


def on_request(classifying: bool) -> str:
    shown = "the multiple predictions" if classifying else "the intervals' width"
    return f"That draws {shown} and the error along the slider. It may take minutes here, and the bars do not wait."
