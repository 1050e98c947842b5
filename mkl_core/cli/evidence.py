"""What the `evidence` command prints."""

import shlex

from mkl_core.cli.terminal import records, say_json, say_table, tell
from mkl_core.presentation import findings
from mkl_core.studies.relevance.evidence.study import EvidenceStudy
from mkl_core.studies.relevance.source_trials import SourceTrials


def say_evidence(study: EvidenceStudy, trials: SourceTrials | None, as_json: bool) -> None:
    words, sources = findings.evidence, findings.sources
    tell([*words.notes(study), words.promise(study), words.ASSUMED])
    if sources.several(study):
        unasked = ["Add --referrals to test the predictor with each source alone, and without it."]
        tell([sources.promise(study), *sources.taken_as_given(study)])
        tell(sources.how_tried(study, trials) if trials else unasked)
    if study.confounder:
        tell([f"To adjust for it, add {shlex.join(['--adjust-for', study.confounder.column])}"])
    if as_json:
        say_json(_as_json(study, trials))
    elif sources.several(study):
        say_table(words.lead(study), sources.readable_table(study, trials))
        say_table(f"\n{words.of_measurements(study)}", words.readable_table(study))
    else:
        say_table(study.finding, words.readable_table(study))


def _as_json(study: EvidenceStudy, trials: SourceTrials | None) -> dict[str, object]:
    return {
        "finding": study.finding,
        "rows": study.n_rows,
        "false_discovery_rate": study.settings.false_discovery_rate,
        "adjusted_for": study.settings.adjust_for,
        "confounder": study.confounder and study.confounder.column,
        "sources": records((study.sources.join(trials.table) if trials else study.sources).reset_index(names="source")),
        "measurements": records(study.table.reset_index()),
        "pairs": records(study.pairs),
        "needed_sets": study.needed_sets,
        "borderline": sorted(study.borderline),
    }
