"""A table that has just been uploaded. It takes over only once it can be analysed, and the one before is kept."""

import gc
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from mkl_core import InputError, ReadOptions
from mkl_core.phrases import quote
from mkl_core.reading.files import source_name
from pages.common import bookmark, cache, choices, earlier_uploads, loading, notices, stale_choices, stopping, workspace
from pages.common.choices import PREVIOUS, UPLOAD
from pages.common.declared import DECLARED
from pages.common.earlier_uploads import Earlier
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
    if (more := loading.taken("joined")) and UPLOAD in st.session_state:
        change_files([*st.session_state[UPLOAD].files, *more.files])
    if (arrived := st.session_state.get("arrived:table")) is None:
        return
    with st.spinner("Reading the file…"):
        _try(arrived if isinstance(arrived, Attempt) else Attempt(arrived))
    del st.session_state["arrived:table"]
    gc.collect()


def change_files(files: list[tuple[str, bytes]]) -> None:
    """Join more files to the upload, or take some away. Each keeps its way of being read, and the choices stay."""
    stopping.resume()
    upload, reading = st.session_state[UPLOAD], st.session_state["choices"][UPLOAD].get("reading", ReadOptions())
    first, kept = source_name(upload.name), [source_name(name) for name, _ in files]
    if not reading.join_sheets:
        own = {source: options for source, options in reading.files if source in kept}
        own |= {first: reading.of_file(first, is_first=True)} if first in kept else {}
        together = ReadOptions(files=tuple((source, options) for source, options in own.items() if options.given()))
        reading = together if len(files) > 1 else own.get(kept[0], ReadOptions())
    st.session_state["arrived:table"] = Attempt(Upload.of(files), {"reading": reading, "same_study": True})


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
        state = st.session_state
        _install(state[PREVIOUS], state["choices"][PREVIOUS], _known(), state["settled"].get(PREVIOUS))
    else:
        choices.open_source(key)


def _try(attempt: Attempt) -> None:
    asked, known = attempt.asked, _known()
    attempt = replace(attempt, reading=asked.get("reading", ReadOptions()))
    try:
        data, wanted, told = _read_with_choices(attempt, known)
        attempt = replace(attempt, data=data, reading=wanted["reading"])
        with choices.trying(dict(wanted), UPLOAD) as made:
            if asked.get("target") in data.table.frame and asked["target"] != made.get("target"):
                choices.put("target", asked["target"])
            elif (target := made.get("target")) and target not in data.table.frame and not attempt.insist:
                raise InputError(
                    f"It has no column {quote(target)}, which you were predicting. New cases go on Predict, and "
                    "another source of the same cases under “Join another file”, on Data."
                )
            dropped = stale_choices.drop(data)
            attempt = replace(attempt, target=workspace.data_settings(data).target)
            if not attempt.insist:
                workspace.of(data)
    except InputError as error:
        st.session_state["refused"] = replace(attempt, reason=str(error))
        return
    if asked.get("same_study"):
        told.append(f"The table is now {quote(attempt.upload.title)}, predicting {quote(attempt.target)}.")
    elif known and "target" not in wanted:
        told.append(
            f"{quote(data.file_name)} has other columns, so it starts afresh, predicting {quote(attempt.target)}."
        )
    # A target that the visitor chose in place of one that is there stands. What the table only lacks may come back.
    is_chosen = wanted.get("target") in data.table.frame and wanted["target"] != made["target"]
    _install(attempt.upload, made, known, stale_choices.Settled.of(data, made if is_chosen else wanted, made))
    st.session_state.pop("refused", None)
    notices.clear()
    notices.tell(told)
    notices.tell(dropped, "warning")


def _read_with_choices(attempt: Attempt, known: tuple[Earlier, ...]) -> tuple[Loaded, dict[str, Any], list[str]]:
    """The table, and the choices that it starts with: those of the latest upload that it is a copy of."""
    upload, reading = attempt.upload, attempt.reading
    if attempt.asked.get("same_study"):
        made = {name: value for name, value in st.session_state["choices"][UPLOAD].items() if name != "sources"}
        return loading.read(upload, reading), made | {"reading": reading}, []
    if "reading" in attempt.asked:
        data = loading.read(upload, reading)
        alike = [(earlier, data, reading) for earlier in known if earlier.is_like(data)]
    else:
        alike = [(earlier, *found) for earlier in known if (found := earlier.read_alike(upload))]
    if alike:
        earlier, data, reading = max(alike, key=lambda found: found[0].is_nested_with(found[1]))
        made = earlier.choices | {"reading": reading}
        typed = ["The case typed on Predict starts afresh."] * bool(made.pop("typed", None))
        return data, made, [_carried(earlier, upload, reading), *typed]
    return loading.read(upload, reading), {"reading": reading}, []


def _known() -> tuple[Earlier, ...]:
    """The upload in use, with its target even if that was guessed, and then those before it."""
    if UPLOAD in st.session_state:
        with suppress(InputError), choices.trying(dict(st.session_state["choices"][UPLOAD]), UPLOAD):
            data = loading.loaded()
            wanted = stale_choices.wanted()
            wanted["target"] = wanted.get("target") or workspace.data_settings(data).target
            return earlier_uploads.with_latest(Earlier.of(st.session_state[UPLOAD], data, wanted))
    return earlier_uploads.latest_first()


def _carried(earlier: Earlier, upload: Upload, reading: ReadOptions) -> str:
    kept = f"{quote(upload.name)} keeps the choices made for {quote(earlier.file_name)}"
    if reading != earlier.choices.get("reading", ReadOptions()):
        return f"{kept}, but is not read in the same way. “How it was read”, on Data, has the details."
    return f"{kept}." if reading == ReadOptions() else f"{kept}, including those under “How it was read”, on Data."


def _install(
    upload: Upload, made: dict[str, Any], known: tuple[Earlier, ...], settled: stale_choices.Settled | None
) -> None:
    state = st.session_state
    every, leaving, fitted = dict(state.get("choices", {})), state.get(UPLOAD), state.get("settled", {})
    kept = {UPLOAD: settled, PREVIOUS: fitted.get(PREVIOUS)}
    changes: dict[str, Any] = {UPLOAD: upload, "source": UPLOAD, earlier_uploads.KEY: known}
    if leaving and leaving.digest != upload.digest:
        # A stray file, for which nothing was chosen, does not push out one that was worked on.
        if state.get(PREVIOUS) == upload or _is_worked_on(every[UPLOAD]) or not _is_worked_on(every.get(PREVIOUS, {})):
            changes[PREVIOUS], every[PREVIOUS], kept[PREVIOUS] = leaving, every[UPLOAD], fitted.get(UPLOAD)
        cache.forget(leaving.digest)
        if before := fitted.get(UPLOAD):
            cache.forget(before.digest)
        state.pop("finished_view", None)  # its choices are not this table's to go back to
        bookmark.retire_link()
    state.update(changes | {"choices": every | {UPLOAD: made}, "settled": kept})


def _is_worked_on(made: dict[str, Any]) -> bool:
    return any(value != DECLARED[name].default for name, value in made.items() if DECLARED[name].topic)
