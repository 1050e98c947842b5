"""How few measurements are enough, and what using only those does to the promise."""

from collections.abc import Sequence
from math import isfinite

import pandas as pd

from mkl_core.phrases import counted, figure, level, listing, percent, quote, quoted
from mkl_core.presentation.findings import population
from mkl_core.presentation.findings.few_groups import more, too_few
from mkl_core.presentation.findings.relevance import adjusted
from mkl_core.studies.dependencies import claimed_columns
from mkl_core.studies.relevance import panel_verdicts as verdicts
from mkl_core.studies.relevance.few_groups import few_groups
from mkl_core.studies.relevance.panel import PanelStudy
from mkl_core.studies.relevance.panel_order import LARGEST_PANEL, Names
from mkl_core.studies.relevance.panel_prices import USUAL_PRICE
from mkl_core.studies.wording import finding_of

PRICES = f"Any unit will do: money, minutes or discomfort. A measurement without a price counts as {USUAL_PRICE:g}."
FEES = "A source's price is paid once, for any of its columns. They then cost nothing more unless you say so."
CHOSEN = "“Chosen” is how often other rows led to the same measurement. A low share means that another may do as well."
ON_USING = "Calibration, Present and Predict will then use only these, and their promise becomes approximate."
AS_GIVEN = "The present search does not give it, so Calibration tests it as given, and may flatter it."
_SETS_NAMED = 8


@finding_of.register
def _(study: PanelStudy) -> str:
    return adjusted(_of_the_named(study), study.settings.adjust_for)


def _of_the_named(study: PanelStudy) -> str:
    named = study.named
    unsettled = named is None or (study.total > 1 and study.verdict == verdicts.INCONCLUSIVE)
    if unsettled and (few := few_groups(study.dataset.groups)):
        return too_few(study.dataset, few, "test a panel")
    if named is None:
        weak = f"A weak pattern could still show with {more(study.dataset)}."
        if study.order.needed.sets:
            weak = f"Yet the evidence points to {_sets(study.order.needed.sets)}, which another method may use better."
        return (
            f"Nothing predicts {quote(study.dataset.target)} clearly better than a guess on held-out rows, so no panel "
            f"is named. {weak}"
        )
    if study.total == 1:
        return f"There is only one measurement, {quoted(study.panel)}, so none can be dropped."
    if study.verdict == verdicts.EVERYTHING:
        tried = study.table[:-1]
        lacked = " or lacked something that the evidence needs" * bool((tried["verdict"] != verdicts.WORSE).any())
        return (
            f"Keep all {study.total:,} measurements: every panel tried, of up to {tried['size'].max()}, did clearly "
            f"worse{lacked}."
        )
    return _of_a_panel(study, named["size"])


def headline(study: PanelStudy, size: int | None) -> str:
    """For the size in view, which need not be the one that the study names."""
    if size is None or size == len(study.panel):
        return study.finding
    if size < study.total:
        return adjusted(_of_a_panel(study, size), study.settings.adjust_for)
    whole, promise = study.table.iloc[-1], study.whole.promise.name
    told = f"refers {percent(whole['referred'])} of held-out cases" if study.dataset.classes else None
    told = told or f"gives intervals of width {width(whole['width'])}"
    return f"With all {size:,} measurements, at {promise}, it {told} and is wrong for {percent(whole['wrong'])}."


def _of_a_panel(study: PanelStudy, size: int) -> str:
    panel, order = study.measurements(size), study.order
    subject, names = f"{size} of the {study.total:,} measurements", listing(map(quote, panel), most=8)
    if study.settings.prices:
        subject += f", costing {amount(order.prices.total(panel))} instead of {amount(study.table['price'].iloc[-1])},"
    verb = "is" if size == 1 else "are"
    left_out = lacks(order.needed.lacking_from(panel))
    if size not in study.trials:
        return " ".join([f"A panel of {subject} is not tested yet: {names}.", *left_out])
    row = study.row(size)
    said = {
        verdicts.ENOUGH: f"{subject} {verb} enough: {names}.",
        verdicts.WORSE: f"A panel of {subject} falls clearly short: {names}.",
        verdicts.INCONCLUSIVE: (
            f"Inconclusive: {subject} {verb} within noise of them all, but these rows cannot rule out a real loss. "
            f"The panel is {names}."
        ),
    }[row["verdict"]]
    return " ".join([said, *left_out, comparison(study, row)])


def lacks(sets: Sequence[Names]) -> list[str]:
    return [f"The panel lacks what the evidence found needed: {_sets(sets)}."] * bool(sets)


def _sets(sets: Sequence[Names]) -> str:
    named = [quote(names[0]) if len(names) == 1 else f"one of {quoted(names, 'or')}" for names in sets]
    if all(len(names) == 1 for names in sets):
        return listing(named, most=_SETS_NAMED)
    return "; ".join(named[:_SETS_NAMED]) + f"; and {len(named) - _SETS_NAMED:,} more" * (len(named) > _SETS_NAMED)


def amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 1_000 else f"{value:.4g}"


def width(value: float) -> str:
    """Rounded as on Calibration."""
    return figure(value, 3) if isfinite(value) else "infinite"


def comparison(study: PanelStudy, row: pd.Series) -> str:
    """One panel beside all the measurements."""
    whole, promise, name = study.table.iloc[-1], study.whole.promise.name, study.inefficiency
    margin = row[f"{name}_margin"]
    if study.dataset.classes:
        told = f"it refers {percent(row[name])} against {percent(whole[name])} with all (± {100 * margin:.1f} points)"
    else:
        told = f"the intervals' width is {width(row[name])} against {width(whole[name])} with all"
        told += f" (± {figure(margin, 2)})" if isfinite(margin) else ""
    return f"At {promise}, {told}, and it is wrong for {percent(row['wrong'])} against {percent(whole['wrong'])}."


def cautions(study: PanelStudy, size: int | None = None) -> list[str]:
    """For the panel of ``size``, or else the one that is named."""
    said, cheaper, size = [], study.cheapest(verdicts.INCONCLUSIVE), size or len(study.panel)
    if kept := list(dict.fromkeys(claimed_columns(study.settings))):
        said.append(f"Every panel also has {quoted(kept)}, since text and matrices are not among those to choose from.")
    if size != len(study.panel) and study.verdict == verdicts.ENOUGH:
        said.append(f"The smallest panel shown to be enough has {counted(len(study.panel), 'measurement')}.")
    elif study.verdict == verdicts.ENOUGH and cheaper is not None and cheaper["size"] < size:
        price = f", costing {amount(cheaper['price'])}" * bool(study.settings.prices)
        said.append(
            f"The cheapest panel within noise has {counted(cheaper['size'], 'measurement')}{price}. "
            "That one is inconclusive: a real loss cannot be ruled out."
        )
    if size in study.trials and study.whole.kept and not study.trials[size].kept:
        said.append("With this panel the promise was broken on held-out rows, though all the measurements kept it.")
    if not study.supported:
        said.append(
            f"There are too few rows{' of some class' * study.whole.promise.per_class} for a "
            f"{level(study.settings.confidence_level)} promise, so no panel can be called enough. Lower the level."
        )
    if study.dataset.classes:
        shares = study.dataset.class_shares
        if study.named is not None and study.table["accuracy"].iloc[-1] < shares.iloc[0] + verdicts.POINTS_ALLOWED:
            said.append(
                f"Accuracy says little here: always answering {quote(shares.index[0])} would score "
                f"{percent(shares.iloc[0])}."
            )
    if given := study.order.names[: study.order.n_given]:
        said.append(f"Every panel takes {quoted(given)} as given.")
    if aside := [name for name in study.settings.adjust_for if name not in given]:
        said.append(f"The predictor does not see {quoted(aside, 'or')}, so columns that echo it may still help it.")
    prices = study.order.prices
    if paid := sorted(prices.sources_of(study.measurements(size))):
        said.append(
            f"The price includes {quoted(paid)}, paid once for any of {'its' if len(paid) == 1 else 'their'} columns."
        )
    unpriced = [name for name, price in prices.each.items() if price and name not in study.settings.prices]
    if study.settings.prices and unpriced:
        said.append(f"Without a price, and so counted as {USUAL_PRICE:g}: {quoted(unpriced)}.")
    return said


def how_tested(study: PanelStudy) -> list[str]:
    whole, share = study.whole, percent(verdicts.SHARE_ALLOWED)
    limit = f"{share} on the width and on the mean error"
    if study.dataset.classes:
        limit = f"{100 * verdicts.POINTS_ALLOWED:g} points of multiple predictions or of accuracy"
    said = [
        "A panel starts with one of each set that the evidence found needed. The search then adds the best buy at each "
        "step, and may miss a cheaper mix. Only a few sizes are tested, so a smaller one may also be enough.",
        f"The figures are Calibration's own, for {quote(whole.result.label)}. Each split weighs the evidence and "
        "chooses its panel without its test rows, so they include the cost of choosing.",
        f"“Enough” means no worse than all the measurements, beyond noise. Against them and the best panel, a loss "
        f"of more than {limit}, or of {share} of what is explained, is also ruled out. "
        "A measurement that is left out may still matter.",
    ]
    if study.dataset.groups is not None:
        said.append("Each group stays on one side of every split, and the margins count groups rather than rows.")
    said += population.described(whole.result)
    if whole.count() < len(study.dataset.y):
        said.append(f"{whole.count():,} of the {len(study.dataset.y):,} rows were tested.")
    if study.total > LARGEST_PANEL + 1:
        said.append(f"Panels of more than {LARGEST_PANEL} were not tried.")
    return said


def in_use(names: Sequence[str], lacking: Sequence[Names] = (), as_given: bool = False) -> str:
    using = f"Using a panel of {counted(len(names), 'measurement')}: {quoted(names)}."
    approximate = "The promise is approximate, since a panel chosen on these rows flatters them."
    return " ".join([using, *lacks(lacking), approximate, *[AS_GIVEN] * as_given])


def readable_table(study: PanelStudy) -> pd.DataFrame:
    table, panels = study.table, study.table["measurements"].tolist()
    shown = table[["size", *["price"] * bool(study.settings.prices), "verdict"]].copy()
    for name in (study.inefficiency, study.quality, "explained"):
        written = percent if study.dataset.classes or name == "explained" else width
        pairs = zip(table[name], table[f"{name}_margin"], strict=True)
        shown[name.replace("_", " ")] = [
            written(value) + f" ± {written(margin)}" * (margin > 0) for value, margin in pairs
        ]
    shown.insert(shown.columns.get_loc(study.inefficiency) + 1, "wrong", table["wrong"].map(percent))
    added = [[name for name in now if name not in before] for before, now in zip([(), *panels], panels, strict=False)]
    shown["adds"] = [listing(names, most=3) for names in added]
    return shown.assign(lacks=table["lacks"].map(_sets)) if table["lacks"].map(len).any() else shown
