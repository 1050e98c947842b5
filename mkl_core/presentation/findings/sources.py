"""Which sources are worth collecting."""

import pandas as pd

from mkl_core.phrases import counted, level, percent, quote, quoted
from mkl_core.presentation.findings import population
from mkl_core.presentation.findings.few_groups import more
from mkl_core.presentation.findings.p_values import p_text
from mkl_core.presentation.findings.panel import width
from mkl_core.studies.presence import PRESENCE_LEVEL
from mkl_core.studies.relevance.evidence.pvalues import discoveries
from mkl_core.studies.relevance.evidence.study import EvidenceStudy
from mkl_core.studies.relevance.evidence.verdicts import NEEDED, NO_EVIDENCE, RELATED, TOO_FEW_GROUPS, TOO_FEW_ROWS
from mkl_core.studies.relevance.source_trials import SourceTrials

TITLE = "Which sources are worth collecting"
IN_PLAIN_WORDS = {
    NEEDED: "Tells us something that the others do not",
    RELATED: "Goes with the outcome, but is not shown to add to the others",
    NO_EVIDENCE: "No sign that it helps",
    TOO_FEW_GROUPS: "Too few groups to tell",
    TOO_FEW_ROWS: "Too few have it to tell",
}


def several(study: EvidenceStudy) -> bool:
    return len(study.sources) > 1


def named(study: EvidenceStudy, *verdicts: str) -> list[str]:
    return list(study.sources.index[study.sources["verdict"].isin(verdicts)])


def headline(study: EvidenceStudy) -> str:
    target, needed, related = quote(study.dataset.target), named(study, NEEDED), named(study, RELATED)
    of_all, silent, said = f"of the {len(study.sources):,} sources", named(study, NO_EVIDENCE), []
    if needed:
        said.append(
            f"O{of_all[1:]}, {quoted(needed)} {'is' if len(needed) == 1 else 'are'} needed to predict {target}."
        )
    if related:
        goes, is_not = ("goes", "is not") if len(related) == 1 else ("go", "are not")
        opening = "" if needed else f"O{of_all[1:]}, "
        said.append(f"{opening}{quoted(related)} {goes} with {target}, but {is_not} shown to add to the others.")
    if silent and said:
        said.append(f"There is no evidence for {quoted(silent, 'or')}.")
    elif silent:
        said.append(
            f"Inconclusive: there is no evidence that any {of_all}, taken whole, goes with {target}. "
            f"A weak link could show with {more(study.dataset)}."
        )
    if untested := named(study, TOO_FEW_GROUPS):
        said.append(f"There are too few groups to judge {quoted(untested, 'or')}.")
    if untested := named(study, TOO_FEW_ROWS):
        said.append(f"Too few rows have {quoted(untested, 'or')} to tell.")
    return " ".join(said)


def promise(study: EvidenceStudy) -> str:
    rate = level(study.settings.false_discovery_rate)
    return f"Of the sources called “needed” or “related”, up to about {rate} are expected to be there by chance."


def taken_as_given(study: EvidenceStudy) -> list[str]:
    """Or a source that holds the site would seem safe to drop."""
    sources, given = study.settings.sources or {}, study.settings.adjust_for
    held = {name: [column for column in given if column in sources[name]] for name in study.sources.index}
    return [
        f"The verdict on {quote(name)} leaves out its {quoted(own)}, which may still be worth collecting."
        for name, own in held.items()
        if own
    ]


def notes(study: EvidenceStudy) -> list[str]:
    table, said = study.sources, []
    if (table["rows"] < study.n_rows).any():
        said.append("A source and its measurements are judged on the rows that have it.")
    telling = table.index[discoveries(table["p_present"].to_numpy(float), PRESENCE_LEVEL)]
    if len(telling):
        said.append(
            f"Merely having {quoted(telling, 'or')} goes with {quote(study.dataset.target)}. The verdicts leave that "
            "out, but a predictor may lean on it, and fail if the reasons for collecting it change."
        )
    return said


def readable_table(study: EvidenceStudy, trials: SourceTrials | None = None, brief: bool = False) -> pd.DataFrame:
    table = study.sources
    shown = pd.DataFrame({"Source": table.index, "Verdict": table["verdict"]})
    shown["Columns"], shown["Rows"] = (table[name].map("{:,}".format) for name in ("columns", "rows"))
    if not brief:
        shown["p (related)"], shown["p (needed)"] = table["p_related"].map(p_text), table["p_needed"].map(p_text)
    if trials:
        what, written = ("Referred", percent) if trials.whole.classifying else ("Width", width)
        for name, heading in (("alone", f"{what}: it alone"), ("without", "Without it"), ("all", "With all")):
            pairs = trials.table.loc[table.index, [name, f"{name}_wrong"]].to_numpy()
            shown[heading] = [
                "" if pd.isna(own) else f"{written(own)} ({percent(wrong)} wrong)" for own, wrong in pairs
            ]
    return shown.reset_index(drop=True)


def how_tried(study: EvidenceStudy, trials: SourceTrials) -> list[str]:
    whole = trials.whole
    what = "Referrals" if whole.classifying else "Mean widths"
    said = [
        f"{what} are those of {quote(whole.result.label)} at {whole.promise.name}, on Calibration's "
        f"{counted(len(whole.result.splits), 'split')}, among the held-out rows that have the source. Small "
        "differences may be luck."
    ]
    said += population.described(whole.result)
    if study.settings.adjust_for:
        said.append(
            "The predictor is not adjusted, so a source that only echoes what was adjusted for may still help it."
        )
    if study.untested:
        said.append("Text and matrices take part only in “With all”.")
    return said
