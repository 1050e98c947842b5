"""What the tests of each measurement allow us to say."""

import pandas as pd

from mkl_core.kernels.alignment import STAND_IN_CORRELATION
from mkl_core.phrases import counted, level, listing, percent, quote
from mkl_core.presentation.findings.few_groups import more, too_few
from mkl_core.studies.relevance.evidence.bases import BEND, GAP, LEVEL, TREND
from mkl_core.studies.relevance.evidence.shapes import Shape, Together
from mkl_core.studies.relevance.evidence.study import (
    NEEDED,
    RELATED,
    TOO_FEW_GROUPS,
    VERDICTS,
    EvidenceStudy,
    only_copies,
)
from mkl_core.studies.wording import finding_of

MEANINGS = {
    "needed": "It, or its group of stand-ins, tells something that all the others together do not.",
    "related": "It goes with the outcome, but is not shown to add to the others.",
    "no evidence": "These rows show no link. That is no proof that there is none.",
}
ASSUMED = (
    "The tests assume that rows are independent, apart from those kept together. They show what predicts, not "
    "what causes. The rate for “needed” is approximate: it relies on the other measurements acting singly or in pairs, "
    "and can run over where they are tightly linked."
)
COLUMNS = (
    "“Share” is a measurement's part in one fit of them all, split evenly among stand-ins. “Alone” is how much of the "
    "outcome's variation it accounts for by itself. A smaller p is stronger evidence. The verdicts allow for the "
    "number of measurements tested."
)
_LITTLE_INFORMATION = 100
_NAMED = 5
_NAMED_RELATED = 3


def meanings(study: EvidenceStudy) -> dict[str, str]:
    """The verdicts that this study can give."""
    if not study.few_groups:
        return MEANINGS
    found = {verdict: MEANINGS[verdict] for verdict in (NEEDED, RELATED)}
    return found | {TOO_FEW_GROUPS: "With so few groups, even a strong link may not show."}


def calibration_sizes(study: EvidenceStudy, verdict: str) -> list[list[str]]:
    """The groups with a verdict, in the order of their bars: by share if any is needed, and otherwise each alone."""
    groups = study.groups(verdict)
    if verdict in (NEEDED, RELATED) and (study.tests["verdict"] == NEEDED).any():
        return groups
    alone = study.strengths.to_dict()
    groups = [sorted(names, key=lambda name: -alone[name]) for names in groups]
    return sorted(groups, key=lambda names: -alone[names[0]])


@finding_of.register
def _(study: EvidenceStudy) -> str:
    needed, related = calibration_sizes(study, NEEDED), calibration_sizes(study, RELATED)
    target, n_related = quote(study.dataset.target), sum(map(len, related))
    if not needed and not related and study.few_groups:
        return too_few(study.dataset, study.few_groups, "test any measurement")
    if not needed and not related:
        rows = f"{study.n_rows:,} {'different ' * only_copies(study.dataset)}rows"
        return (
            f"Inconclusive: these {rows} give no evidence that any measurement goes with {target}. "
            f"A weak link could show with {more(study.dataset)}."
        )
    if study.few_groups:
        said = [f"Related to {target}: {_named(needed + related, _NAMED_RELATED)}."]
        said.append(too_few(study.dataset, study.few_groups, "say more"))
    elif needed:
        said = [f"Needed to predict {target}: {_named(needed)}."]
        if related:
            verbs = ("goes", "is") if n_related == 1 else ("go", "are")
            others = counted(n_related, "other")
            said.append(f"{others} {verbs[0]} with {target}, but {verbs[1]} not shown to add anything.")
    else:
        said = [f"Related to {target}: {_named(related, _NAMED_RELATED)}."]
        said.append(
            "No single one is shown to be needed, given all the others."
            if study.conditional
            else "There are too many measurements for these rows to tell which are needed."
        )
    if len(study.pairs):
        pairs = [
            f"{first} with {second}" for first, second in zip(study.pairs["first"], study.pairs["second"], strict=True)
        ]
        said.insert(1, f"Acting together, beyond what each does alone: {listing(pairs, most=3)}.")
    return " ".join(said)


def _named(groups: list[list[str]], most: int = _NAMED) -> str:
    def one(names: list[str]) -> str:
        if len(names) <= 2:
            return names[0] if len(names) == 1 else f"{names[0]} (or {names[1]})"
        return f"{names[0]} (or one of {len(names) - 1:,} stand-ins)"

    rest = sum(map(len, groups[most:]))
    return listing([*map(one, groups[:most]), *([f"{rest:,} more"] if rest else [])], most=most + 1)


@finding_of.register
def _(shape: Shape) -> str:
    more = quote(shape.outcome) + (" more likely" if shape.rising else " less likely")
    effect = more if shape.classifying else f"{'higher' if shape.rising else 'lower'} {quote(shape.outcome)}"
    causes = {TREND: "higher values", BEND: "high and low values", GAP: "a blank", LEVEL: quote(shape.level)}
    said = f"{causes[shape.kind]} → {effect}" if shape.kind in causes else "no single direction"
    return said + (", once the others are allowed for" if shape.adjusted else "")


@finding_of.register
def _(together: Together) -> str:
    return f"depends on {listing(together.partners)}"


def promise(study: EvidenceStudy) -> str:
    rate = level(study.settings.false_discovery_rate)
    return f"Of those called “needed” or “related”, up to about {rate} are expected to be there by chance."


def notes(study: EvidenceStudy) -> list[str]:
    dataset, said = study.dataset, list[str]()
    count = len(dataset.y)
    if only_copies(dataset):
        count = len(pd.Series(dataset.groups).unique())
        said.append(f"A row and its copies count once, which leaves {count:,} rows.")
    if study.n_rows < count:
        said.append(f"Tested on a random {study.n_rows:,} of the {count:,} rows.")
    if study.information < _LITTLE_INFORMATION and not study.few_groups:
        few = "rows" if study.information == study.n_rows else "rows outside the commonest class"
        said.append(f"There are few {few}, so only a strong link can show.")
    if untested := dataset.X.shape[1] - len(study.tests):
        said.append(f"Not tested: {counted(untested, 'column')} of text or ids, which only their kernels can read.")
    if study.n_unpaired:
        said.append(f"Pairs were not sought among the {study.n_unpaired:,} measurements with the weakest links.")
    if study.tests["group"].duplicated().any():
        said.append(
            f"Measurements with a rank correlation of {STAND_IN_CORRELATION} or more stand in for each other. They are "
            "tested as one group, so any one of them may be enough."
        )
    return said


def readable_table(study: EvidenceStudy) -> pd.DataFrame:
    """The table in the chart's order, with its numbers as text, and without the columns that would be blank."""
    order = [name for verdict in VERDICTS for names in calibration_sizes(study, verdict) for name in names]
    table = study.table.loc[order]
    grouped = table["group"].duplicated(keep=False)
    numbers = {group: str(number) for number, group in enumerate(table["group"][grouped].unique(), 1)}
    shown = pd.DataFrame(
        {
            "Measurement": table.index,
            "Verdict": table["verdict"],
            "Direction": [_direction(study, name, alone) for name, alone in table["direction"].items()],
            "Share": [percent(share) if share else "" for share in table["share"]],
            "Alone": study.strengths[order].map(percent).where(table["verdict"].isin([NEEDED, RELATED]), ""),
            "Stand-in group": [numbers.get(group, "") for group in table["group"]],
            "p (related)": table["p_related"].map(p_text),
            "p (needed)": table["p_needed"].map(p_text),
        }
    ).reset_index(drop=True)
    return shown.loc[:, (shown != "").any()]


def _direction(study: EvidenceStudy, name: str, alone: str) -> str:
    """One of a pair may also show a pattern alone, which is only half of its story."""
    if study.pairs.empty or not isinstance(study.shapes.get(name), Shape):
        return alone
    pairs = zip(study.pairs["first"], study.pairs["second"], strict=True)
    partners = tuple(second if first == name else first for first, second in pairs if name in (first, second))
    return f"{Together(partners).finding}; alone, {alone}" if partners else alone


def p_text(p: float) -> str:
    """The far tail is extrapolated, so its digits mean nothing."""
    return "not tested" if pd.isna(p) else "<0.0001" if p < 1e-4 else f"{p:.2g}"
