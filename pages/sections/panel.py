"""Relevance: the smallest panel, its prices, and the way to carry it to the other pages."""

from typing import Any

import pandas as pd
import streamlit as st

from mkl_core.presentation import findings
from mkl_core.presentation.plots.panel import curve
from mkl_core.studies.relevance.panel import PanelStudy, panels_tested
from mkl_core.studies.relevance.panel_prices import Prices
from pages.common import choices, controls, folds, show
from pages.common.workspace import Workspace


def tab(ws: Workspace, answer: Any) -> None:
    controls.panel_in_use(ws)
    sizing, using, pricing = st.columns([5, 3, 2], vertical_alignment="center", gap="medium")
    with pricing, st.popover("Prices", icon=":material/sell:", width="stretch"):
        _prices(ws)
    with st.container():
        study = ws.run(panels_tested, choices.get("panel_sizes_asked"), panel=())
    with sizing:
        size = _size(study)
    with answer:
        show.lead(findings.panel.headline(study, size))
    with using:
        _use(ws, study, size)
    measures = {"panel-inefficiency": study.inefficiency, "panel-quality": study.quality}
    for cell, (key, measure) in zip(st.columns(2, gap="medium"), measures.items(), strict=True):
        with cell:
            show.chart(curve(study, measure, size), key)
    show.notes(findings.panel.cautions(study, size))
    if size and size < study.total:
        show.aside(findings.panel.CHOSEN)
        members = study.members(size).drop(columns=[] if ws.settings.prices else "price")
        show.table(members, "panel-members", column_config=show.percents("chosen"))
    if (sizes := folds.fold("The sizes tested, and how", "sizes")).open:
        with sizes:
            show.table(findings.panel.readable_table(study), "panel-sizes")
            show.aside(*findings.panel.how_tested(study))


def _size(study: PanelStudy) -> int | None:
    if study.named is None or study.total == 1:
        return None
    words = {study.total: "all"}
    look: dict[str, Any] = {"showing": len(study.panel), "format_func": lambda size: words.get(size, str(size))}
    return choices.kept(st.select_slider, "Measurements in the panel", "panel_size", study.sizes, **look)


def _use(ws: Workspace, study: PanelStudy, size: int | None) -> None:
    if size is None or size == study.total:
        return
    names, look = study.measurements(size), dict[str, Any](type="primary", width="stretch")
    if size not in study.trials:
        asked = (*choices.get("panel_sizes_asked"), size)
        st.button("Test this panel", on_click=choices.put, args=("panel_sizes_asked", asked), **look)
    elif set(names) == set(ws.settings.panel):
        show.link("calibration", "See it on Calibration")
    else:
        st.button("Use this panel", on_click=choices.put, args=("panel", names), help=findings.panel.ON_USING, **look)


def _prices(ws: Workspace) -> None:
    sources = [name for name in ws.settings.sources or () if name not in ws.data.table.frame]
    show.aside(findings.panel.PRICES, *[findings.panel.FEES] * bool(sources))
    names, each = [*sources, *ws.columns], Prices.of(ws.dataset, ws.settings).each
    prices = [each.get(name, ws.settings.prices.get(name)) for name in names]
    labels = [*(f"{name} (whole source)" for name in sources), *ws.columns]
    # An editor keeps its edits under its key, so the key changes with what it is given.
    key = f"prices-{hash((ws.data.digest, *names, *prices))}"

    def store() -> None:
        edits = {names[int(row)]: cells["price"] for row, cells in st.session_state[key]["edited_rows"].items()}
        given = {**ws.settings.prices, **edits}
        choices.put("prices", {name: price for name, price in given.items() if price is not None})

    with st.form("prices", border=False):
        st.data_editor(
            pd.DataFrame({"measurement": labels, "price": pd.Series(prices, dtype=float)}),
            key=key,
            hide_index=True,
            disabled=["measurement"],
            column_config={"price": st.column_config.NumberColumn(min_value=0.0, max_value=1e12)},
            height=250,
        )
        st.form_submit_button("Apply the prices", type="primary", on_click=store)
    if ws.settings.prices:
        st.button("Clear the prices", on_click=choices.put, args=("prices", {}))
