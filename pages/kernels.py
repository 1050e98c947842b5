from pathlib import Path

import streamlit as st

from mkl_core import InputError
from mkl_core.phrases import quoted
from mkl_core.presentation import findings
from mkl_core.presentation.plots.dictionary import spectra
from mkl_core.studies.relevance.likeness import cost_study, likeness_study
from pages.common import choices, kernel_choice, shell, show, workspace
from pages.sections import by_hand, sources, sparsity, tightening

shell.heading("What may the model look at?")
shell.require_measurements(bare := workspace.without_kernels())
answer = st.container()
presets, details = st.columns([2, 3], gap="large")

with presets:
    offered, now = kernel_choice.offered(), kernel_choice.preset()
    look: dict = {"format_func": lambda key: offered[key][0], "captions": [summary for _, summary in offered.values()]}
    choices.kept(st.radio, "Preset", "preset", list(offered), showing=now, label_visibility="collapsed", **look)
with details, st.container():
    if now not in ("sources", "file", kernel_choice.STANDARD):
        named = kernel_choice.sources([*bare.columns, *choices.get("exclude")])
        subsets = {"": f"All {len(bare.columns):,}"} | {
            name: f"The “{name}” group ({len(set(members) & set(bare.columns))} columns)"
            for name, members in named.items()
        }
        subsets[kernel_choice.BY_HAND] = "Those I choose"
        if (
            choices.kept(st.selectbox, "Measurements", "subset", list(subsets), format_func=subsets.get)
            == kernel_choice.BY_HAND
        ):
            choices.kept(
                st.multiselect, "Chosen measurements", "columns", bare.columns, placeholder="All, until you choose"
            )
    if now == "file" and (lost := kernel_choice.lost_columns(bare.usable)):
        show.notes([f"These kernels now do without {quoted(lost)}, no longer in use on the Data page."])
    if now == "hand":
        by_hand.families()
    if now == "sources":
        sources.editor(bare.columns)
    tip = "Give every column mean 0 and spread 1, so that units do not decide. Turn it off only if they share a scale."
    choices.kept(st.toggle, "Standardise the columns", "standardize", help=tip)

try:
    ws = workspace.current()
    cost = ws.run(cost_study)
except InputError as error:
    with answer:
        show.problem(error)
    raise shell.Halt from None

with answer:
    show.lead(findings.kernels.cost(cost))
    show.aside(findings.kernels.explanation(cost), findings.kernels.used_by(ws.dataset.task, ws.settings.method))

with details, shell.guarded():
    if (
        likeness := ws.run(likeness_study)
        if cost.quick
        else ws.on_request("Show the spectra and look-alikes", likeness_study)
    ):
        alike, spectrum, listed = choices.tabs("kernel_tab", ["Look-alikes", "Spectra", "All kernels"])
        if alike.open:
            with alike:
                show.aside(findings.kernels.look_alikes(likeness))
                if likeness.look_alikes:
                    show.text_table(findings.kernels.group_table(likeness), "look-alikes", 290)
        if spectrum.open:
            with spectrum:
                show.chart(spectra(likeness), "spectra")
        if listed.open:
            with listed:
                show.table(likeness.table, "kernels", height=320, column_config=show.percents("negative share"))
        show.notes(likeness.notes)
with st.container(key="next-step", horizontal_alignment="right"):
    # A link would open Relevance on a tab that ignores the kernels.
    if st.button("Next: see which kernels matter", icon=":material/arrow_forward:"):
        if choices.get("tab") != tightening.TITLE or not ws.classifying:
            choices.put("tab", sparsity.TITLE)
        st.switch_page(Path(__file__).with_name("relevance.py"))
