"""What the tests of each measurement allow us to say."""

import pandas as pd

from mkl_core.kernels.alignment import STAND_IN_CORRELATION
from mkl_core.phrases import counted, level, listing, percent, quote, quoted
from mkl_core.presentation.findings import sources
from mkl_core.presentation.findings.clusters import ClusterNames
from mkl_core.presentation.findings.few_groups import more, too_few
from mkl_core.presentation.findings.p_values import p_text
from mkl_core.presentation.findings.relevance import adjusted
from mkl_core.studies.relevance.evidence.bases import BEND, GAP, LEVEL, TREND
from mkl_core.studies.relevance.evidence.shapes import Shape, Together
from mkl_core.studies.relevance.evidence.study import (
    FIRM,
    EvidenceStudy,
    only_copies,
)
from mkl_core.studies.relevance.evidence.verdicts import NEEDED, RELATED, TOO_FEW_GROUPS
from mkl_core.studies.wording import finding_of

MEANINGS = {
    "needed": "It tells something that all the others together do not. Of a cluster, at least one does.",
    "related": "It goes with the outcome, but is not shown to add to the others.",
    "no evidence": "These rows show no link. That is no proof that there is none.",
}
ASSUMED = (
    "The tests assume that rows are independent, apart from those kept together. They show what predicts, not "
    "what causes. The rate for “needed” is approximate: it relies on the other measurements acting singly or in pairs, "
    "and can run over where they are tightly linked."
)
COLUMNS = (
    "“Share” is what it costs to leave out a needed measurement, or its whole cluster, as a share of all such costs. "
    "A smaller p is stronger evidence. The verdicts allow for the number of tests."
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


def measure(study: EvidenceStudy) -> str:
    """What `EvidenceStudy.importance` is."""
    if study.needed_sets:
        return "accuracy lost without it, as a share of all such losses"
    return "share of the outcome’s variation that it accounts for alone"


def verdict_of(study: EvidenceStudy, name: str) -> str:
    return study.tests.at[name, "verdict"] + ", borderline" * (name in study.borderline)


@finding_of.register
def _(study: EvidenceStudy) -> str:
    return " ".join([lead(study), *within_sources(study)])


def within_sources(study: EvidenceStudy) -> list[str]:
    """What there is to add of single measurements, where the sources lead."""
    more_to_say = sources.several(study) and (study.groups(NEEDED) or study.groups(RELATED))
    return [of_measurements(study)] if more_to_say else []


def lead(study: EvidenceStudy) -> str:
    """Of the sources if there are several, or else of the measurements."""
    said = sources.headline(study) if sources.several(study) else of_measurements(study)
    return adjusted(" ".join([said, *_untested(study), *confounding(study)]), study.settings.adjust_for)


def _untested(study: EvidenceStudy) -> list[str]:
    if not (names := study.untested):
        return []
    return [f"{quoted(names)} {'was' if len(names) == 1 else 'were'} not tested: only a kernel can read text or ids."]


def confounding(study: EvidenceStudy) -> list[str]:
    if not (found := study.confounder):
        return []
    some = "all" if len(found.explained) == found.n_findings else f"{len(found.explained):,} of the"
    return [
        f"Caution: {some} {found.n_findings:,} measurements that go with "
        f"{quote(study.dataset.target)} differ by {quote(found.column)}, and show no link once it is allowed for. "
        "If it is a site, a batch or the like, adjust for it."
    ]


def of_measurements(study: EvidenceStudy) -> str:
    needed, related = study.groups(NEEDED), study.groups(RELATED)
    asked = study.dataset.follow_up
    target = asked.event_by if asked else quote(study.dataset.target)
    n_related = sum(map(len, related))
    if not needed and not related and study.few_groups:
        return too_few(study.dataset, study.few_groups, "test any measurement")
    if not needed and not related:
        rows = f"{study.n_rows:,} {'different ' * only_copies(study.dataset)}rows"
        return (
            f"Inconclusive: these {rows} give no evidence that any measurement goes with {target}. "
            f"A weak link could show with {more(study.dataset)}."
        )
    if study.few_groups:
        said = _claims(study, f"related to {target}", needed + related, _NAMED_RELATED)
        said.append(too_few(study.dataset, study.few_groups, "say more"))
    elif needed:
        said = _claims(study, f"needed to predict {target}", needed, _NAMED)
        if related and len(said) == 1:  # a third sentence would only repeat the chart's title
            verbs = ("goes", "is") if n_related == 1 else ("go", "are")
            others = counted(n_related, "other")
            said.append(f"{others} {verbs[0]} with {target}, but {verbs[1]} not shown to add anything.")
    else:
        said = _claims(study, f"related to {target}", related, _NAMED_RELATED)
        said.append(
            "None is shown to be needed, given all the others."
            if study.conditional
            else "There are too many measurements for these rows to tell which are needed."
        )
    if len(study.pairs):
        bar = FIRM * study.settings.false_discovery_rate
        pairs = [f"{a} with {b}{' (borderline)' * (p > bar)}" for a, b, p in study.pairs.itertuples(index=False)]
        said.insert(1, f"Acting together, beyond what each does alone: {listing(pairs, most=3)}.")
    return " ".join(said)


def _claims(study: EvidenceStudy, claim: str, groups: list[list[str]], most: int) -> list[str]:
    """A sentence for the firm findings, and one for the borderline."""
    firm, borderline = list[list[str]](), list[list[str]]()
    for names in groups:
        (borderline if study.borderline.issuperset(names) else firm).append(names)
    said = [f"{claim[0].upper()}{claim[1:]}: {_named(study, firm, most)}."] if firm else []
    if borderline and len(firm) <= most:
        opening = "Perhaps also" if firm else f"Perhaps {claim}"
        said.append(f"{opening}, on borderline evidence: {_named(study, borderline, _NAMED_RELATED)}.")
    return said


def _named(study: EvidenceStudy, groups: list[list[str]], most: int) -> str:
    phrases = list(map(ClusterNames(study.tests.index).phrase, groups[:most]))
    phrases += [f"{rest:,} more"] if (rest := sum(map(len, groups[most:]))) else []
    if len(phrases) > 1 and any(len(names) > 1 for names in groups[:most]):  # which have commas and "or" of their own
        return f"{'; '.join(phrases[:-1])}; and {phrases[-1]}"
    return listing(phrases, most=most + 1)


@finding_of.register
def _(shape: Shape) -> str:
    more = quote(shape.outcome) + (" more likely" if shape.rising else " less likely")
    effect = more if shape.classifying else f"{'higher' if shape.rising else 'lower'} {quote(shape.outcome)}"
    causes = {TREND: "higher values", BEND: "high and low values", GAP: "a blank", LEVEL: quote(shape.level)}
    said = f"{causes[shape.kind]} → {effect}" if shape.kind in causes else "no single direction"
    if shape.lowest is not None:
        said = f"many categories differ; most clearly, {said}, and {quote(shape.lowest)} the reverse"
    return said + (", once the others are allowed for" if shape.adjusted else "")


@finding_of.register
def _(together: Together) -> str:
    return f"depends on {listing(together.partners)}"


def promise(study: EvidenceStudy) -> str:
    rate = level(study.settings.false_discovery_rate)
    said = f"Of the findings called “needed” or “related”, up to about {rate} are expected to be there by chance."
    strict = level(FIRM * study.settings.false_discovery_rate)
    return said + f" A borderline one would not be made at {strict}." * bool(study.borderline)


def notes(study: EvidenceStudy) -> list[str]:
    dataset, said = study.dataset, sources.notes(study)
    count = len(dataset.y)
    if only_copies(dataset):
        count = len(pd.Series(dataset.groups).unique())
        said.append(f"A row and its copies count once, which leaves {count:,} rows.")
    if study.n_rows < count:
        said.append(f"Tested on a random {study.n_rows:,} of the {count:,} rows.")
    if study.information < _LITTLE_INFORMATION and not study.few_groups:
        few = "rows outside the commonest class" if dataset.classes and study.information < study.n_rows else "rows"
        if dataset.weights is not None and (dataset.weight_column or dataset.follow_up):
            few += ", once their weights are allowed for"
        said.append(f"There are few {few}, so only a strong link can show.")
    if dataset.prevalence is not None:
        said.append("The prevalence plays no part here, since it has no bearing on which measurements matter.")
    if study.n_unpaired:
        said.append(f"Pairs were not sought among the {study.n_unpaired:,} measurements with the weakest links.")
    if any(len(names) > 1 for names in study.stand_ins):
        said.append(
            f"Measurements with a rank correlation of {STAND_IN_CORRELATION} or more stand in for each other. They are "
            "tested as one group, so any one of them may be enough."
        )
    if study.conditional and len(study.tree) > len(study.stand_ins):
        said.append("Alike measurements are also tested as clusters. The smallest that are needed are reported.")
    return said


def readable_table(study: EvidenceStudy) -> pd.DataFrame:
    """The table with its numbers as text, and without the columns that would be blank. A cluster has one share."""
    table, shares = study.table, {}
    for names, size in study.importance.items() if study.needed_sets else ():
        shares[names[0]] = percent(size) + " together" * (len(names) > 1)
    grouped = table["group"].duplicated(keep=False)
    numbers = {group: str(number) for number, group in enumerate(table["group"][grouped].unique(), 1)}
    shown = pd.DataFrame(
        {
            "Measurement": table.index,
            "Verdict": [_verdict_in_table(study, name, shared) for name, shared in grouped.items()],
            "Direction": [_direction(study, name, alone) for name, alone in table["direction"].items()],
            "Share": [shares.get(name, "") for name in table.index],
            "Cluster": [numbers.get(group, "") for group in table["group"]],
            "p (related)": table["p_related"].map(p_text),
            "p (needed)": table["p_needed"].map(p_text),
        }
    ).reset_index(drop=True)
    return shown.loc[:, (shown != "").any()]


def _verdict_in_table(study: EvidenceStudy, name: str, grouped: bool) -> str:
    said = verdict_of(study, name)
    return said.replace(NEEDED, f"in a {NEEDED} cluster") if grouped else said


def _direction(study: EvidenceStudy, name: str, alone: str) -> str:
    """One of a pair may also show a pattern alone, which is only half of its story."""
    if study.pairs.empty or not isinstance(study.shapes.get(name), Shape):
        return alone
    pairs = zip(study.pairs["first"], study.pairs["second"], strict=True)
    partners = tuple(second if first == name else first for first, second in pairs if name in (first, second))
    return f"{Together(partners).finding}; alone, {alone}" if partners else alone
