"""The address. It holds a sample and every choice made for it, and the key under which the server keeps an upload.

A tab writes only under a key of its own. One that opens a link takes a copy, so two tabs never change each other.
The key opens nothing without the mark of the browser that made it.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import streamlit as st

from mkl_core import InputError
from mkl_core.studies.kinds import String
from pages.common import browser, choices, earlier_uploads, kept_visits, notices
from pages.common.declared import DECLARED, Uploaded
from pages.common.samples import SAMPLES

_LONGEST_VALUE = 4_000  # servers and browsers refuse very long addresses
_PARTIAL, _KEY = "partial", "visit"
_ABOUT_FILES = ("cases_", "check_")
_KEPT = (choices.UPLOAD, choices.PREVIOUS, "choices", "settled", earlier_uploads.KEY)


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
    kept_visits.VISITS.expire()
    if _has_files() and _mark():
        wanted[_KEY] = st.session_state.setdefault("link", kept_visits.new_key())
        kept = {name: st.session_state[name] for name in _KEPT if name in st.session_state}
        kept_visits.VISITS.put(_own(wanted[_KEY]), kept)
    if wanted != st.query_params.to_dict():
        st.query_params.from_dict(wanted)


def retire_link() -> None:
    """A link that was copied earlier must not open a table that is uploaded later."""
    kept_visits.VISITS.drop(_own(st.session_state.pop("link", "")))


def link_terms() -> None:
    """Says on every page where an upload is kept, and who can open it."""
    if not _has_files():
        return
    if not _mark():
        with st.popover("A reload loses your upload", icon=":material/warning:", type="tertiary"):
            st.write("This browser sent no cookie, so your upload lasts only as long as this tab stays connected.")
        return
    with st.popover("Kept for this browser", icon=":material/lock:", type="tertiary"):
        st.write(
            "This page's address opens your upload and your choices only in this browser, which a cookie marks. "
            "In any other, it opens a sample."
        )
        st.write(
            f"A reload loses nothing. Your files stay in the server's memory for {kept_visits.HOURS} hours after you "
            f"last use them, or less if the server restarts or its uploads pass {kept_visits.MOST_BYTES // 10**9} GB."
        )


def _has_files() -> bool:
    """A model that was brought to a sample counts too, or a reload would answer with another."""
    every = st.session_state.get("choices", {}).values()
    return choices.UPLOAD in st.session_state or any(made.get("model_file") for made in every)


def _mark() -> str | None:
    """Remembered, since a run that outlasts its connection sees no cookies."""
    st.session_state["browser"] = mark = st.session_state.get("browser") or browser.mark()
    return mark


def _own(link: str) -> str:
    """The key in the store. Nothing is ever put under that of an unmarked browser."""
    return f"{_mark()}:{link}"


def _begin() -> None:
    query = st.query_params.to_dict()
    sample, kept = query.get("sample", ""), kept_visits.VISITS.copy_of(_own(query.get(_KEY, "")))
    st.session_state.update(kept or {})
    source = sample if sample in SAMPLES else choices.UPLOAD if kept else choices.source()
    if not kept and (sample == choices.UPLOAD or _KEY in query):
        lost = (
            "The upload behind this address was made in another browser, or is no longer kept, so this is a sample. "
            "Upload your table on the Data page."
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
    """Without files, and without the choices that may quote one: its columns, its classes or a kernel's ids."""
    private = {name for name in made if isinstance(DECLARED[name].kind, Uploaded)}
    if any(made[name] != DECLARED[name].default for name in private):
        private |= {name for name in made if name.startswith(_ABOUT_FILES) and isinstance(DECLARED[name].kind, String)}
    if (kernels := made.get("kernels")) and any(block.kernel.reads == "id" for block in kernels.blocks):
        private.add("kernels")
    texts = {name: DECLARED[name].to_text(value) for name, value in made.items() if name not in private}
    return {name: text for name, text in texts.items() if len(text) <= _LONGEST_VALUE}


def from_query(query: Mapping[str, str]) -> dict[str, Any]:
    """A value that makes no sense is dropped."""
    made = {}
    for name in DECLARED.keys() & query.keys():
        with suppress(InputError):
            made[name] = DECLARED[name].from_text(name, query[name])
    return made
