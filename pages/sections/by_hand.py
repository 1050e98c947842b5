"""Kernels: families × scopes × parameters."""

from functools import partial
from typing import Any

import streamlit as st

from pages.common import choices, kernel_choice


def families() -> None:
    st.caption("Choose what each family looks at. Several values, with spaces between them, make several kernels.")
    for family, kind in kernel_choice.hand_families().items():
        name, scopes, values = st.columns([2, 7, 4], vertical_alignment="center")
        name.markdown(f"**{family}**")
        with scopes:
            shown = _entry("hand_scopes", family, ())
            chosen = choices.kept(
                st.pills, f"{family} scopes", f"scopes_{family}", kernel_choice.SCOPES, selection_mode="multi", **shown
            )
        for control in kind.controls if chosen else ():
            key = f"{family}.{control.parameter}"
            with values, st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
                st.text(control.symbol, width=48, text_alignment="right")
                shown = _entry("hand_values", key, "")
                choices.kept(st.text_input, f"{family} {control.symbol}", key, placeholder=control.blank, **shown)


def _entry(choice: str, key: str, otherwise: Any) -> dict[str, Any]:
    return {
        "showing": choices.get(choice).get(key, otherwise),
        "on_pick": partial(choices.put_entry, choice, key),
        "label_visibility": "collapsed",
    }
