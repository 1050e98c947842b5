"""Relevance: the checks that turn a bar chart into a finding."""

from collections.abc import Sequence

import streamlit as st

from mkl_core.presentation import findings
from mkl_core.presentation.plots.dictionary import aggregation_map
from mkl_core.presentation.plots.weights import stability_bars, validation_curve
from mkl_core.studies.relevance.likeness import cost_study, likeness_study, weightiest
from mkl_core.studies.relevance.path import RelevanceStudy, validation_study
from mkl_core.studies.relevance.stability import stability_study
from pages.common import choices, kernel_choice, show
from pages.common.workspace import Workspace


def _stability(ws: Workspace, study: RelevanceStudy, _: Sequence[int]) -> None:
    count = ws.settings.half_samples
    show.aside(
        "Would other rows give the same answer? Refit on random halves, with the true labels and with shuffled ones."
    )
    if stability := ws.on_request(f"Refit on {count} half-samples", stability_study, *study.extra):
        show.chart(stability_bars(study, stability), "stability")


def _look_alikes(ws: Workspace, study: RelevanceStudy, starred: Sequence[int]) -> None:
    show.aside(findings.relevance.stand_ins(study))
    first, named = weightiest(study.path.weights), kernel_choice.sources(ws.columns)
    quick = ws.run(cost_study).quick
    likeness = ws.run(likeness_study, *first) if quick else ws.on_request("Map the kernels", likeness_study, *first)
    if likeness is None:
        return
    if starred:
        show.lead(findings.relevance.recovery(study, likeness))
    picture, groups = st.columns([3, 2])
    with groups:
        by_source = bool(named) and choices.kept(st.toggle, "Colour by source", "map_by_source", showing=False)
        if len(table := findings.kernels.group_table(likeness, study.weights)):
            show.text_table(table, "look-alikes", 400)
        else:
            show.aside("None of the kernels kept has a look-alike.")
    with picture:
        show.chart(aggregation_map(likeness, study.weights, named if by_source else None, starred), "aggregation-map")
    show.notes(note for note in likeness.notes if note not in study.notes)


def _validation(ws: Workspace, study: RelevanceStudy, _: Sequence[int]) -> None:
    if validation := study.validation or ws.on_request("Cross-validate ε", validation_study):
        show.chart(validation_curve(validation), "cross-validation")
    show.aside(findings.relevance.precision(study))


VIEWS = {"Is it stable?": _stability, "Look-alikes": _look_alikes, "Why this ε?": _validation}
