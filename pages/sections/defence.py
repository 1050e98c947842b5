"""Relevance: the checks that turn a bar chart into a finding."""

from collections.abc import Sequence

import streamlit as st

from mkl_core.phrases import level, listing, percent
from mkl_core.presentation.plots.dictionary import aggregation_map
from mkl_core.presentation.plots.weights import stability_bars, validation_curve
from mkl_core.studies.methods import method_of
from mkl_core.studies.relevance.experiments import recovered_weight
from mkl_core.studies.relevance.interaction import RULE, interaction_study
from mkl_core.studies.relevance.likeness import cost_study, likeness_study, weightiest
from mkl_core.studies.relevance.omission import omission_study
from mkl_core.studies.relevance.path import STAND_IN_CORRELATION, RelevanceStudy
from mkl_core.studies.relevance.stability import stability_study
from mkl_core.studies.settings import SPARSE_FIELDS
from pages.common import choices, kernel_choice, shell, show
from pages.common.workspace import Workspace


def tabs(ws: Workspace, study: RelevanceStudy, starred: Sequence[int]) -> None:
    parts = {
        "Is it stable?": _stability,
        "Look-alikes": lambda ws, study: _look_alikes(ws, study, starred),
        "A real interaction?": _interaction,
        "Can we skip a measurement?": _omission,
        "Why this ε?": _validation,
    }
    for tab, draw in zip(choices.tabs("defence_tab", list(parts)), parts.values(), strict=True):
        if tab.open:
            with tab, shell.guarded():
                draw(ws, study)


def _stability(ws: Workspace, study: RelevanceStudy) -> None:
    count = ws.settings.half_samples
    show.aside(
        "Would other rows give the same answer? Refit on random halves, and count how often each kernel is chosen."
    )
    if ws.asked(f"Refit on {count} half-samples", "stability", study.settings, count):
        stability = ws.once("stability_study", (study.settings, count), lambda: stability_study(study, count))
        show.chart(stability_bars(study, stability), "stability")


def _look_alikes(ws: Workspace, study: RelevanceStudy, starred: Sequence[int]) -> None:
    families = dict.fromkeys(study.stand_ins.values())
    stand_ins = "; ".join(listing(family, "or") for family in list(families)[:8])
    show.aside(
        f"Measurements that stand in for each other, correlating at {STAND_IN_CORRELATION} or more: "
        f"{stand_ins or 'none'}."
    )
    own = study.settings.only("kernels")
    if not (
        ws.run(cost_study, study.settings.only(*SPARSE_FIELDS)).quick or ws.asked("Map the kernels", "likeness", own)
    ):
        return
    likeness, named = ws.run(likeness_study, own, weightiest(study.path.weights)), kernel_choice.sources(ws.columns)
    if starred:
        true, grouped = recovered_weight(study, likeness)
        show.lead(
            f"{percent(true)} of the weight is on the true kernels, and {percent(grouped)} on their look-alike groups."
        )
    picture, groups = st.columns([3, 2])
    with groups:
        by_source = bool(named) and choices.kept(st.toggle, "Colour by source", "map_by_source", showing=False)
        if len(table := likeness.group_table(study.weights)):
            show.text_table(
                table.assign(**{"weight together": table["weight together"].map(percent)}), "look-alikes", 400
            )
        else:
            show.aside("None of the kernels kept has a look-alike.")
    with picture:
        show.chart(aggregation_map(likeness, study.weights, named if by_source else None, starred), "aggregation-map")
    show.notes(note for note in likeness.notes if note not in study.notes)


def _interaction(ws: Workspace, study: RelevanceStudy) -> None:
    show.aside(
        "Does a leading pair do better than its two measurements added "
        "separately? The pairs are selected afresh on half "
        "the rows, so they may differ from the bars above, and tested with curved kernels on the other half."
    )
    key = (study.settings, study.point)
    if ws.asked("Test the leading pairs", "interaction", key):
        tested = ws.once("interaction_study", key, lambda: interaction_study(study))
        show.lead(tested.finding)
        show.table(tested.table, "interactions", column_config=show.percents("gain"))
        show.aside(RULE)


def _omission(ws: Workspace, study: RelevanceStudy) -> None:
    candidates: dict = {f"measurement: {name}": (name, (name,)) for name in study.totals("feature").index}
    candidates |= {f"source: {name}": (name, tuple(own)) for name, own in kernel_choice.sources(ws.columns).items()}
    name, columns = candidates[choices.kept(st.selectbox, "Leave out", "skipped", list(candidates), width=420)]
    own = ws.settings.only(
        *SPARSE_FIELDS,
        *method_of(ws.settings.method, ws.dataset.task).fields,
        "epsilon",
        "method",
        "repeats",
        "per_class",
    )
    if ws.asked("Refit without it", "omission", own, columns):
        omission, promise = ws.run(omission_study, own, name, columns), ws.settings.confidence_level
        show.lead(omission.finding(promise))
        show.table(omission.table(promise), "omission")
        show.aside(
            f"The loss is sparse MKL's. The second row is “{omission.results[0].label}” at {level(promise)}. "
            "The noise is a 95% margin."
        )


def _validation(ws: Workspace, study: RelevanceStudy) -> None:
    if study.validation or ws.asked("Cross-validate ε", "validation", study.settings):
        show.chart(validation_curve(ws.validation(study)), "cross-validation")
    show.aside(
        f"The fit shown is within {study.path.gaps[study.point]:.1e} of the best possible objective (its duality gap)."
    )
