"""The table in use: a sample, or the visitor's upload."""

import hashlib
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import streamlit as st

from mkl_core import ReadOptions, read_table
from mkl_core.reading.table import Table
from mkl_core.studies.dataset import digest
from mkl_core.studies.dependencies import remembering
from mkl_core.studies.relevance.experiments import thirty_kernel_table
from pages.common import cache, choices, stopping
from pages.common.samples import FOLDER, SAMPLES


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes
    digest: str


@dataclass(frozen=True)
class Loaded:
    file_name: str
    table: Table
    digest: str

    def remembering(self) -> AbstractContextManager:
        """Inside the block, studies of this table are computed at most once."""
        return remembering(self.table.frame, partial(cache.compute, self.digest))


def loaded() -> Loaded:
    key, reading = choices.source(), choices.get("reading")
    if key == choices.UPLOAD:
        return read(st.session_state["upload"], reading)
    if key == "thirty":
        made = tuple(choices.get(name) for name in ("made_rows", "made_noise", "made_seed"))
        return cache.compute(key, "sample", made, lambda: _digested("thirty.csv", Table(thirty_kernel_table(*made))))
    return cache.compute(
        key, "sample", reading, lambda: _digested(f"{key}.csv", read_table(FOLDER / f"{key}.csv", **asdict(reading)))
    )


def file_box(label: str, name: str, **options: Any) -> None:
    """An uploader that hands its file to `taken` once, and then empties itself, which frees Streamlit's copy.

    It takes any name, since a file's contents tell its kind, and a refusal then has a sentence.
    """
    turn = st.session_state.get(f"turn:{name}", 0)
    key = f"file:{name}:{turn}"

    def take() -> None:
        if (file := st.session_state[key]) is not None:
            content = file.getvalue()
            st.session_state[f"arrived:{name}"] = Upload(file.name, content, hashlib.sha256(content).hexdigest())
            st.session_state[f"turn:{name}"] = turn + 1
            _release(file.file_id)
            stopping.resume()

    st.file_uploader(label, key=key, on_change=take, **options)


def taken(name: str) -> Upload | None:
    return st.session_state.pop(f"arrived:{name}", None)


def titles() -> dict[str, str]:
    forms = {choices.UPLOAD: "{}", choices.PREVIOUS: "Previous: {}"}
    uploaded = {key: form.format(st.session_state[key].name) for key, form in forms.items() if key in st.session_state}
    return uploaded | {key: sample.title for key, sample in SAMPLES.items()}


def read(upload: Upload, reading: ReadOptions) -> Loaded:
    def work() -> Loaded:
        return _digested(upload.name, read_table(upload.content, name=upload.name, **asdict(reading)))

    return cache.compute(upload.digest, "upload", (upload.name, reading), work)


def _digested(file_name: str, table: Table) -> Loaded:
    return Loaded(file_name, table, digest(table.frame))


def _release(file_id: str) -> None:
    """Streamlit keeps every upload until the visit ends, unless the browser asks it not to."""
    from streamlit.runtime.scriptrunner import get_script_run_ctx

    if (context := get_script_run_ctx()) and hasattr(context.uploaded_file_mgr, "remove_file"):
        context.uploaded_file_mgr.remove_file(context.session_id, file_id)
