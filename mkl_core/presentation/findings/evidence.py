"""What the tests of each measurement allow us to say."""

import pandas as pd

from mkl_core.phrases import counted, level, listing, percent, quote
from mkl_core.studies.relevance.evidence.bases import BEND, GAP, LEVEL, STAND_IN_CORRELATION, TREND
from mkl_core.studies.relevance.evidence.shapes import Shape, Together
from mkl_core.studies.relevance.evidence.study import NEEDED, RELATED, EvidenceStudy
from mkl_core.studies.wording import finding_of

MEANINGS = {
    "needed": "It, or its group of stand-ins, adds to all the other measurements.",
    "related": "It goes with the outcome, but is not shown to add to the others.",
    "no evidence": "These rows show no link. That is no proof that there is none.",
}
ASSUMED = (
    "The tests assume that rows are independent, apart from any group that you named. They show what predicts, not "
    "what causes. The rate for “needed” is approximate: it relies on the other measurements acting singly or in pairs, "
    "and can run over where they are tightly linked."
)
_LITTLE_INFORMATION = 100
_NAMED = 5


@finding_of.register
def _(study: EvidenceStudy) -> str:
    needed, related = study.groups(NEEDED), study.groups(RELATED)
    target, n_related = quote(study.dataset.target), sum(map(len, related))
    if not needed and not related:
        return (
            f"Inconclusive: these {study.n_rows:,} rows give no evidence that any measurement goes with {target}. "
            "A weak link could show with more rows."
        )
    if needed:
        said = [f"Needed to predict {target}: {_named(needed)}."]
        if related:
            verbs = ("goes", "is") if n_related == 1 else ("go", "are")
            said.append(f"{n_related:,} more {verbs[0]} with it, but {verbs[1]} not shown to add anything.")
    else:
        said = [f"Related to {target}: {_named(related)}."]
        said.append(
            "None is shown to add to all the others."
            if study.conditional
            else "There are too many measurements for these rows to tell which are needed."
        )
    if len(study.pairs):
        pairs = [
            f"{first} with {second}" for first, second in zip(study.pairs["first"], study.pairs["second"], strict=True)
        ]
        said.insert(1, f"Acting together, beyond what each does alone: {listing(pairs, most=3)}.")
    return " ".join(said)


def _named(groups: list[list[str]]) -> str:
    def one(names: list[str]) -> str:
        if len(names) <= 2:
            return names[0] if len(names) == 1 else f"{names[0]} (or {names[1]})"
        return f"{names[0]} (or one of {len(names) - 1:,} stand-ins)"

    rest = sum(map(len, groups[_NAMED:]))
    return listing([*map(one, groups[:_NAMED]), *([f"{rest:,} more"] if rest else [])], most=_NAMED + 1)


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
    return f"Of the measurements given either verdict, up to about {rate} are expected to have it by chance."


def notes(study: EvidenceStudy) -> list[str]:
    dataset, said = study.dataset, list[str]()
    if study.n_rows < len(dataset.y):
        said.append(f"Tested on a random {study.n_rows:,} of the {len(dataset.y):,} rows.")
    if study.information < _LITTLE_INFORMATION:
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
    """The table with its numbers as text. A group is shown only where it has several members."""
    table = study.table
    return pd.DataFrame(
        {
            "Measurement": table.index,
            "Verdict": table["verdict"],
            "Direction": table["direction"],
            "Share": [percent(share) if share else "" for share in table["share"]],
            "Stand-in group": table["group"].astype(str).where(table["group"].duplicated(keep=False), ""),
            "p (related)": table["p_related"].map(p_text),
            "p (needed)": table["p_needed"].map(p_text),
        }
    ).reset_index(drop=True)


def p_text(p: float) -> str:
    """The far tail is extrapolated, so its digits mean nothing."""
    return "not tested" if pd.isna(p) else "< 0.0001" if p < 1e-4 else f"{p:.2g}"
