"""A table that has just been uploaded. It takes over only once it can be analysed, and the one before is kept."""

import gc
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from mkl_core import InputError, ReadOptions
from mkl_core.phrases import quote
from pages.common import bookmark, cache, choices, loading, notices, stale, stopping, workspace
from pages.common.choices import PREVIOUS, UPLOAD
from pages.common.loading import Loaded, Upload


@dataclass(frozen=True)
class Attempt:
    """A file, what the visitor has ``asked`` for it, and how far it got."""

    upload: Upload
    asked: dict[str, Any] = field(default_factory=dict)
    insist: bool = False
    data: Loaded | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)
    target: str | None = None
    reason: str = ""


def accept() -> None:
    if (arrived := st.session_state.get("arrived:table")) is None:
        return
    with st.spinner("Reading the file…"):
        _try(arrived if isinstance(arrived, Attempt) else Attempt(arrived))
    del st.session_state["arrived:table"]
    gc.collect()


def refused() -> Attempt | None:
    return st.session_state.get("refused")


def retry(insist: bool = False, **asked: Any) -> None:
    """Try the refused file again. ``insist`` opens one that can be read, even if it cannot be analysed yet."""
    if last := refused():
        stopping.resume()
        st.session_state["arrived:table"] = Attempt(last.upload, last.asked | asked, insist)


def dismiss() -> None:
    if last := st.session_state.pop("refused", None):
        cache.forget(last.upload.digest)


def open_table(key: str) -> None:
    """Switch to a sample or an upload. The previous upload changes places with the present one."""
    notices.clear()
    stopping.resume()
    if key == PREVIOUS:
        _install(st.session_state[PREVIOUS], st.session_state["choices"][PREVIOUS])
    else:
        choices.open_source(key)


def _try(attempt: Attempt) -> None:
    asked = attempt.asked
    attempt = replace(attempt, reading=asked.get("reading", ReadOptions()))
    try:
        data, carried, told = _read_with_choices(attempt)
        attempt = replace(attempt, data=data, reading=carried["reading"])
        with choices.trying(carried, UPLOAD) as made:
            if "target" in asked and asked["target"] in data.table.frame and asked["target"] != made.get("target"):
                choices.put("target", asked["target"])
            dropped = stale.drop(data)
            attempt = replace(attempt, target=workspace.data_settings(data).target)
            if not attempt.insist:
                workspace.of(data)
    except InputError as error:
        st.session_state["refused"] = replace(attempt, reason=str(error))
        return
    _install(attempt.upload, made)
    st.session_state.pop("refused", None)
    notices.clear()
    notices.tell(told)
    notices.tell(dropped, "warning")


def _read_with_choices(attempt: Attempt) -> tuple[Loaded, dict[str, Any], list[str]]:
    """The table, and the choices that it starts with: those of the present upload, if it is a copy of that."""
    upload, (old, made) = attempt.upload, _present()
    if old:
        theirs: ReadOptions = made.get("reading", ReadOptions())
        own = [theirs, ReadOptions(missing=theirs.missing, not_missing=theirs.not_missing), ReadOptions()]
        for reading in [attempt.reading] if "reading" in attempt.asked else dict.fromkeys(own):
            with suppress(InputError):
                if _alike(old, data := loading.read(upload, reading)):
                    told = [_carried(old, upload, theirs, reading)]
                    if made.pop("typed", None):
                        told.append("The case typed on Predict starts afresh.")
                    return data, made | {"reading": reading}, told
    told = [f"{quote(upload.name)} has other columns than {quote(old.file_name)}, so it starts afresh."] if old else []
    return loading.read(upload, attempt.reading), {"reading": attempt.reading}, told


def _present() -> tuple[Loaded | None, dict[str, Any]]:
    """The upload in use and its choices, among them the target even if that was guessed."""
    if UPLOAD in st.session_state:
        with suppress(InputError), choices.trying(dict(st.session_state["choices"][UPLOAD]), UPLOAD) as made:
            data = loading.loaded()
            return data, made | {"target": workspace.data_settings(data).target}
    return None, {}


def _alike(old: Loaded, new: Loaded) -> bool:
    """Most columns of the narrower table are in the other too."""
    before, now = set(old.table.frame.columns), set(new.table.frame.columns)
    return len(before & now) > max(1, min(len(before), len(now)) / 2)


def _carried(old: Loaded, upload: Upload, theirs: ReadOptions, reading: ReadOptions) -> str:
    kept = f"{quote(upload.name)} keeps the choices made for {quote(old.file_name)}"
    if reading != theirs:
        return f"{kept}, but is not read in the same way. “How it was read”, on Data, has the details."
    return f"{kept}." if reading == ReadOptions() else f"{kept}, including those under “How it was read”, on Data."


def _install(upload: Upload, made: dict[str, Any]) -> None:
    state = st.session_state
    every, leaving = dict(state.get("choices", {})), state.get(UPLOAD)
    changes: dict[str, Any] = {UPLOAD: upload, "source": UPLOAD, "settled": {}}
    if leaving and leaving.content != upload.content:
        changes[PREVIOUS], every[PREVIOUS] = leaving, every[UPLOAD]
        cache.forget(leaving.digest)
        if settled := state.get("settled", {}).get(UPLOAD):
            cache.forget(settled.digest)
        state.pop("finished_view", None)  # its choices are not this table's to go back to
        bookmark.retire_link()
    state.update(changes | {"choices": every | {UPLOAD: made}})
