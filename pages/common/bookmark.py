"""The sample and every choice made for it, kept in the URL so that a demonstration can be bookmarked."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import streamlit as st

from mkl_core import InputError
from pages.common import choices, show
from pages.common.declared import DECLARED, Uploaded
from pages.common.samples import SAMPLES

_LONGEST_VALUE = 4_000  # servers and browsers refuse very long addresses
_PARTIAL = "partial"


def follow() -> None:
    """Read the URL when a visit begins, and keep it up to date from then on."""
    if "source" not in st.session_state:
        sample = st.query_params.get("sample", "")
        choices.open_source(sample if sample in SAMPLES else choices.source())
        if sample == choices.UPLOAD:
            show.notes(
                ["An uploaded table is not kept once its tab is reloaded. Upload it again on the Data page."], "warning"
            )
        if _PARTIAL in st.query_params:
            lost = "This address could not hold an uploaded file or a very long choice, so results may differ."
            show.notes([f"{lost} Load the file, or make the choice, again."], "warning")
        choices.made().update(from_query(st.query_params))
    wanted = {"sample": choices.source()}
    if choices.source() in SAMPLES:
        changed = {name: value for name, value in choices.made().items() if value != choices.default(name)}
        wanted |= as_query(changed)
        if changed.keys() - wanted.keys():
            wanted[_PARTIAL] = "True"
    if wanted != st.query_params.to_dict():
        st.query_params.from_dict(wanted)


def as_query(made: Mapping[str, Any]) -> dict[str, str]:
    texts = {n: DECLARED[n].to_text(v) for n, v in made.items() if not isinstance(DECLARED[n].kind, Uploaded)}
    return {name: text for name, text in texts.items() if len(text) <= _LONGEST_VALUE}


def from_query(query: Mapping[str, str]) -> dict[str, Any]:
    """A value that makes no sense is dropped."""
    made = {}
    for name in DECLARED.keys() & query.keys():
        with suppress(InputError):
            made[name] = DECLARED[name].from_text(name, query[name])
    return made
