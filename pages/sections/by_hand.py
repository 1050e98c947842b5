"""Kernels: families × scopes × parameters."""

import streamlit as st

from pages.common import choices, kernel_choice

_BLANK_MEANS = {"Gaussian": "median", "Laplace": "median", "Polynomial": "2", "Sigmoid": "1"}


def families() -> None:
    st.caption("Choose what each family looks at. Several values, with spaces between them, make several kernels.")
    for family, parameter in kernel_choice.PARAMETERS.items():
        name, scopes, values = st.columns([2, 8, 3], vertical_alignment="center")
        name.markdown(f"**{family}**")
        with scopes:
            look: dict = {
                "selection_mode": "multi",
                "label_visibility": "collapsed",
                "showing": kernel_choice.hand_scopes(family),
            }
            choices.kept(st.pills, f"{family} scopes", f"hand_{family}", kernel_choice.SCOPES, **look)
        if parameter and kernel_choice.hand_scopes(family):
            with values:
                look = {
                    "placeholder": f"{parameter}: {_BLANK_MEANS[family]}",
                    "label_visibility": "collapsed",
                    "showing": "",
                }
                choices.kept(st.text_input, f"{family} {parameter}", f"hand_{family}_values", **look)
    if kernel_choice.hand_scopes("Polynomial"):
        choices.kept(st.number_input, "Polynomial offset", "hand_offset", showing=0.0, step=1.0, width=200)
