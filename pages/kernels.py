import streamlit as st

from mkl_core import InputError
from mkl_core.phrases import counted
from mkl_core.presentation.plots.dictionary import spectra
from mkl_core.studies.relevance.likeness import LOOK_ALIKE_ALIGNMENT, cost_study, likeness_study
from mkl_core.studies.settings import SPARSE_FIELDS
from pages.common import choices, kernel_choice, shell, show, workspace
from pages.sections import by_hand, sources

shell.heading("What may the model look at?")
bare = workspace.without_kernels()
answer = st.container()
presets, details = st.columns([2, 3], gap="large")

with presets:
    offered, now = kernel_choice.offered(), kernel_choice.preset(bare.columns)
    look: dict = {"format_func": lambda key: offered[key][0], "captions": [summary for _, summary in offered.values()]}
    choices.kept(st.radio, "Preset", "preset", list(offered), showing=now, label_visibility="collapsed", **look)
with details, st.container():
    if now not in ("sources", "file"):
        named = kernel_choice.sources(bare.columns)
        subsets = {"": f"All {len(bare.columns):,}"} | {
            name: f"The “{name}” group ({len(own)} columns)" for name, own in named.items()
        }
        subsets[kernel_choice.BY_HAND] = "Those I choose"
        if (
            choices.kept(st.selectbox, "Measurements", "subset", list(subsets), format_func=subsets.get)
            == kernel_choice.BY_HAND
        ):
            choices.kept(
                st.multiselect, "Chosen measurements", "columns", bare.columns, placeholder="All, until you choose"
            )
    if now == "hand":
        by_hand.families()
    if now == "sources":
        sources.editor(bare.columns)
    tip = "Give every column mean 0 and spread 1, so that units do not decide. Turn it off only if they share a scale."
    choices.kept(st.toggle, "Standardise the columns", "standardize", help=tip)

try:
    ws = workspace.current()
    cost = ws.run(cost_study, ws.settings.only(*SPARSE_FIELDS))
except InputError as error:
    with answer:
        show.problem(error)
    raise shell.Halt from None

with answer:
    measurements = counted(len({name for spec in cost.specs for name in spec.columns}), "measurement")
    show.lead(
        f"{counted(len(cost.specs), 'kernel')} on {measurements}. Weighing them should take {cost.pace}, "
        f"and about {max(cost.megabytes, 1):,.0f} MB."
    )
    low_rank = " On a table this big, the curved ones are low-rank approximations." * cost.approximate
    show.aside(
        "A kernel is one way of saying how alike two rows are. The model weighs them, "
        f"and drops those that it does not need.{low_rank}"
    )

with details, shell.guarded():
    own = ws.settings.only("kernels")
    if cost.quick or ws.asked("Show the spectra and look-alikes", "likeness", own):
        likeness = ws.run(likeness_study, own, ())
        alike, spectrum, listed = choices.tabs("kernel_tab", ["Look-alikes", "Spectra", "All kernels"])
        if alike.open:
            with alike:
                groups = likeness.look_alikes
                found = (
                    f"{sum(map(len, groups)):,} kernels fall into {counted(len(groups), 'group')} of look-alikes."
                    if groups
                    else "No two kernels are look-alikes."
                )
                show.aside(
                    f"{found} Within a group, kernels are at least {LOOK_ALIKE_ALIGNMENT:.0%} aligned, "
                    "and weight can move freely between them."
                )
                if groups:
                    show.text_table(likeness.group_table(), "look-alikes", 290)
        if spectrum.open:
            with spectrum:
                show.chart(spectra(likeness), "spectra")
        if listed.open:
            with listed:
                show.table(likeness.table, "kernels", height=320, column_config=show.percents("negative share"))
        show.notes(likeness.notes)
show.next_step("relevance", "see which kernels matter")
