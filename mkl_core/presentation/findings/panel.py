"""How few measurements are enough, and what using only those does to the promise."""

from collections.abc import Sequence

import pandas as pd

from mkl_core.phrases import counted, level, listing, percent, quote, quoted
from mkl_core.presentation.findings.few_groups import more, too_few
from mkl_core.studies.relevance import panel
from mkl_core.studies.relevance.few_groups import few_groups
from mkl_core.studies.relevance.panel import PanelStudy
from mkl_core.studies.relevance.panel_search import LARGEST_PANEL, MAX_PAIRED, USUAL_PRICE
from mkl_core.studies.wording import finding_of

PRICES = f"Any unit will do: money, minutes or discomfort. A measurement without a price counts as {USUAL_PRICE:g}."
CHOSEN = "“Chosen” is how often other rows led to the same measurement. A low share means that another may do as well."
ON_USING = "Calibration, Present and Predict will then use only these, and their promise becomes approximate."


@finding_of.register
def _(study: PanelStudy) -> str:
    named, total = study.named, len(study.trials.names)
    unsettled = named is None or (total > 1 and study.verdict == panel.INCONCLUSIVE)
    if unsettled and (few := few_groups(study.dataset.groups)):
        return too_few(study.dataset, few, "test a panel")
    if named is None:
        return (
            f"Nothing predicts {quote(study.dataset.target)} clearly better than a guess on held-out rows, so no panel "
            f"is named. A weak pattern could still show with {more(study.dataset)}."
        )
    if total == 1:
        return f"There is only one measurement, {quoted(study.panel)}, so none can be dropped."
    if study.verdict == panel.EVERYTHING:
        largest = study.table["size"].iloc[-2]
        return f"Keep all {total:,} measurements: every panel tried, of up to {largest}, did clearly worse."
    subject, names = f"{named['size']} of the {total:,} measurements", listing(map(quote, study.panel), most=8)
    if study.settings.prices:
        subject += f", costing {amount(named['price'])} instead of {amount(study.table['price'].iloc[-1])},"
    verb = "is" if named["size"] == 1 else "are"
    if study.verdict == panel.ENOUGH:
        return f"{subject} {verb} enough: {names}. {comparison(study, named)}"
    return (
        f"Inconclusive: {subject} {verb} within noise of them all, but these rows cannot rule out a real loss. "
        f"The panel is {names}. {comparison(study, named)}"
    )


def amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 1_000 else f"{value:.4g}"


def comparison(study: PanelStudy, row: pd.Series) -> str:
    """One panel beside all the measurements, with the margin of each difference."""
    whole, promise = study.table.iloc[-1], level(study.settings.confidence_level)

    def beside(name: str) -> str:
        margin = row[f"{name}_margin"]
        if study.dataset.classes:
            return f"{percent(row[name])} against {percent(whole[name])} with all (± {100 * margin:.1f} points)"
        return f"{amount(row[name])} against {amount(whole[name])} with all (± {amount(float(f'{margin:.2g}'))})"

    if study.dataset.classes:
        return f"At {promise} confidence, “not sure” is {beside('multiple')}, and accuracy {beside('accuracy')}."
    return f"At {promise} confidence, the intervals' width is {beside('width')}."


def standing(row: pd.Series) -> str:
    return {
        panel.ENOUGH: "Enough: any loss is shown to be small.",
        panel.INCONCLUSIVE: "Inconclusive: within noise, but a real loss cannot be ruled out.",
        panel.WORSE: "Clearly worse than all the measurements, or than the best panel.",
    }[row["verdict"]]


def cautions(study: PanelStudy) -> list[str]:
    said, cheaper = [], study.cheapest(panel.INCONCLUSIVE)
    if study.verdict == panel.ENOUGH and cheaper is not None and cheaper["size"] < len(study.panel):
        price = f", costing {amount(cheaper['price'])}" * bool(study.settings.prices)
        said.append(
            f"The cheapest panel within noise has {counted(cheaper['size'], 'measurement')}{price}. "
            "That one is inconclusive: a real loss cannot be ruled out."
        )
    if not study.supported:
        said.append(
            f"There are too few rows{' of some class' * study.settings.per_class} for a "
            f"{level(study.settings.confidence_level)} promise, so no panel can be called enough. Lower the level."
        )
    if study.dataset.classes:
        shares = pd.Series(study.dataset.y).value_counts(normalize=True)
        if study.named is not None and study.table["accuracy"].iloc[-1] < shares.iloc[0] + panel.POINTS_ALLOWED:
            said.append(
                f"Accuracy says little here: always answering {quote(shares.index[0])} would score "
                f"{percent(shares.iloc[0])}."
            )
    unpriced = [name for name in study.trials.names if name not in study.settings.prices]
    if study.settings.prices and unpriced:
        said.append(f"Without a price, and so counted as {USUAL_PRICE:g}: {quoted(unpriced)}.")
    return said


def how_tested(study: PanelStudy) -> list[str]:
    trials, share = study.trials, percent(panel.SHARE_ALLOWED)
    limit = f"{share} on the width and on the mean error"
    if study.dataset.classes:
        limit = f"{100 * panel.POINTS_ALLOWED:g} points of “not sure” or of accuracy"
    said = [
        f"Panels were chosen afresh in each of {len(trials.fold_orders)} folds, and tested on the rows left out. So "
        "the figures are for a panel chosen in this way. The search adds the best buy at each step, and may miss a "
        "cheaper mix. One quick model scores every panel, so Calibration's figures will differ.",
        f"“Enough” means within noise of all the measurements. Against them and the best panel, a loss of more "
        f"than {limit}, or of {share} of what is explained, is also ruled out. "
        "A measurement that is left out may still matter.",
    ]
    if study.dataset.groups is not None:
        said.append("Each group stays in one fold, and the margins count groups rather than rows.")
    if len(trials.targets) < len(study.dataset.y):
        said.append(f"A random {len(trials.targets):,} of the {len(study.dataset.y):,} rows were used.")
    if len(trials.names) > LARGEST_PANEL + 1:
        said.append(f"Panels of more than {LARGEST_PANEL} were not tried.")
    if len(trials.names) > MAX_PAIRED:
        said.append(f"Among more than {MAX_PAIRED:,} measurements, pairs that matter only together are not sought.")
    return said


def in_use(names: Sequence[str]) -> str:
    return (
        f"Using a panel of {counted(len(names), 'measurement')}: {quoted(names)}. "
        "The promise is approximate, since a panel chosen on these rows flatters them."
    )


def readable_table(study: PanelStudy) -> pd.DataFrame:
    table, panels = study.table, study.table["measurements"].tolist()
    shown = table[["size", *["price"] * bool(study.settings.prices), "verdict"]].copy()
    for name in (study.inefficiency, study.quality, "explained"):
        written = "{:.1%}".format if study.dataset.classes or name == "explained" else amount
        pairs = zip(table[name], table[f"{name}_margin"], strict=True)
        label = {"multiple": "not sure", "mean_error": "mean error"}.get(name, name)
        shown[label] = [written(value) + f" ± {written(margin)}" * bool(margin) for value, margin in pairs]
    added = [[name for name in now if name not in before] for before, now in zip([(), *panels], panels, strict=False)]
    return shown.assign(adds=[listing(names, most=3) for names in added])
