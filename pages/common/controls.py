"""Controls that appear on more than one page."""

from contextlib import suppress
from typing import Any

import streamlit as st

from mkl_core import InputError
from mkl_core.phrases import level
from mkl_core.presentation import findings
from mkl_core.studies.kinds import Number
from mkl_core.studies.presets import PAIR_COLUMNS, PRESETS
from mkl_core.studies.relevance.panel_search import lacking, search_behind
from mkl_core.studies.relevance.tightening import LAMBDAS
from pages.common import choices, kernel_choice, show
from pages.common.declared import DECLARED
from pages.common.workspace import Workspace

_LEVELS = [*(step / 100 for step in range(70, 100)), 0.995]
_LARGEST_NUMBER = 10**9


def confidence(
    name: str = "confidence_level", label: str = "Confidence promised", showing: float = 0.95, **options: Any
) -> float:
    levels = sorted({*_LEVELS, choices.get(name, showing), showing})
    return choices.kept(st.select_slider, label, name, levels, showing=showing, format_func=level, **options)


def dial(ws: Workspace, label: str = "Confidence promised") -> None:
    """The one level or, so that no touch drops them unseen, the classes' own with the way back."""
    if ws.settings.max_error:
        label = label.replace("Confidence promised", "Clear answers that must be right")
        confidence(label=label, showing=ws.settings.confidence_level, on_pick=_promise_clear_answers)
        return
    if not ws.settings.class_levels:
        confidence(label=label)
        return
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        show.aside(findings.promise.own_levels(ws.settings.class_levels))
        back = f"Back to {level(ws.settings.confidence_level)}"
        st.button(back, icon=":material/undo:", on_click=choices.put, args=("class_levels", {}))


def _promise_clear_answers(confidence_level: float) -> None:
    choices.put("confidence_level", confidence_level)
    choices.put("max_error", round(1 - confidence_level, 12))


def look_at_pairs(ws: Workspace) -> None:
    """One click from single measurements to pairs, and one back."""
    now = kernel_choice.preset()
    if now in (kernel_choice.STANDARD, "each") and len(ws.columns) in PAIR_COLUMNS:
        tip = PRESETS["pairs"].summary
        st.button("Look at pairs", icon=":material/grid_on:", on_click=choices.put, args=("preset", "pairs"), help=tip)
    elif now == "pairs":
        back = ("preset", "each" if choices.get("subset") else kernel_choice.STANDARD)
        st.button("Look at single measurements", icon=":material/bar_chart:", on_click=choices.put, args=back)


def panel_in_use(ws: Workspace) -> None:
    """Says that the predictor is held to a panel, and offers the way back."""
    if ws.settings.panel:
        said = findings.panel.in_use(ws.settings.panel)
        with suppress(InputError):  # the way back must stay in sight, also after Stop
            said = findings.panel.in_use(ws.settings.panel, ws.run(lacking), ws.run(search_behind) is None)
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            show.notes([said])
            st.button("Use all measurements", icon=":material/undo:", on_click=choices.put, args=("panel", ()))


def tightening() -> None:
    tip = "Shrinks the directions in which each class is spread out, before the kernels see the rows."
    values = sorted({*LAMBDAS, choices.get("lam")})
    choices.kept(st.select_slider, "Class tightening (λ)", "lam", values, format_func="{:g}".format, help=tip)


def number(label: str, name: str, **options: Any) -> None:
    """A box with the range that the choice declares."""
    kind = DECLARED[name].kind
    assert isinstance(kind, Number)
    typed = int if kind.whole else float
    least, most = typed(kind.least + kind.above * options.get("step", 1)), typed(min(kind.most, _LARGEST_NUMBER))
    now = choices.get(name)
    choices.kept(st.number_input, label, name, min_value=min(least, now), max_value=max(most, now), **options)


def experiment() -> None:
    """The knobs of the synthetic sample."""
    if choices.source() == "thirty":
        with st.container(horizontal=True):
            number("Rows", "made_rows", step=100)
            number("Noise", "made_noise", step=0.05)
            number("Seed of the synthetic data", "made_seed")
