"""The address. It holds a sample and every choice made for it, and the key under which the server keeps an upload.

A tab writes only under a key of its own. One that opens a link takes a copy, so two tabs never change each other.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import streamlit as st

from mkl_core import InputError
from pages.common import choices, keeping, notices
from pages.common.declared import DECLARED, Uploaded
from pages.common.samples import SAMPLES

_LONGEST_VALUE = 4_000  # servers and browsers refuse very long addresses
_PARTIAL, _KEY = "partial", "visit"
_KEPT = (choices.UPLOAD, choices.PREVIOUS, "choices")


def follow() -> None:
    """Read the URL when a visit begins, and keep it up to date from then on."""
    if "source" not in st.session_state:
        _begin()
    wanted = {"sample": choices.source()}
    if choices.source() in SAMPLES:
        changed = {name: value for name, value in choices.made().items() if value != choices.default(name)}
        wanted |= as_query(changed)
        if changed.keys() - wanted.keys():
            wanted[_PARTIAL] = "True"
    keeping.VISITS.expire()
    if choices.UPLOAD in st.session_state:
        wanted[_KEY] = st.session_state.setdefault("link", keeping.new_key())
        keeping.VISITS.put(wanted[_KEY], {name: st.session_state[name] for name in _KEPT if name in st.session_state})
    if wanted != st.query_params.to_dict():
        st.query_params.from_dict(wanted)


def retire_link() -> None:
    """A link that was copied earlier must not open a table that is uploaded later."""
    keeping.VISITS.drop(st.session_state.pop("link", ""))


def link_terms() -> None:
    """Says on every page what the address gives away, once it gives away anything."""
    if choices.UPLOAD in st.session_state:
        with st.popover("This link opens your data", icon=":material/key:", type="tertiary"):
            st.write(
                "Anyone who has this page's address, and can reach this server, can see and download your upload, "
                "the one before it, any files added to them, and your choices. They get a copy of their own."
            )
            st.write(
                f"So a reload loses nothing. All this stays in the server's memory for {keeping.HOURS} hours after you "
                f"last use it, or less if the server restarts or all its uploads pass {keeping.MOST_BYTES // 10**9} "
                "GB. When you upload another table, the address changes."
            )


def _begin() -> None:
    query = st.query_params.to_dict()
    sample, kept = query.get("sample", ""), keeping.VISITS.copy_of(query.get(_KEY, ""))
    st.session_state.update(kept or {})
    source = sample if sample in SAMPLES else choices.UPLOAD if kept else choices.source()
    if not kept and (sample == choices.UPLOAD or _KEY in query):
        lost = (
            f"The upload behind this address is no longer kept. One lasts {keeping.HOURS} hours after its last use, "
            "unless it is replaced, or the server restarts or runs short of room. Upload it again on the Data page."
        )
        notices.tell([lost], "warning")
    if not kept and _PARTIAL in query:
        lost = "This address could not hold an uploaded file or a very long choice, so results may differ."
        notices.tell([f"{lost} Load the file, or make the choice, again."], "warning")
    if source in SAMPLES:
        # The address says what it can, since the tab that it was copied from may have moved on.
        every = st.session_state.setdefault("choices", {})
        said = as_query(made := every.get(source, {}))
        every[source] = {name: value for name, value in made.items() if name not in said} | from_query(query)
    choices.open_source(source)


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
