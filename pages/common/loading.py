"""The table in use: a sample, or the visitor's upload."""

import hashlib
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from mkl_core import ReadOptions, read_table
from mkl_core.conformal.protocols import Predictor
from mkl_core.reading.files import read_files
from mkl_core.reading.table import Table
from mkl_core.studies.dataset import digest
from mkl_core.studies.dependencies import remembering
from mkl_core.studies.deployment.remembered import origin_of
from mkl_core.studies.relevance.experiments import thirty_kernel_table
from pages.common import cache, choices, stopping
from pages.common.samples import FOLDER, SAMPLES


@dataclass(frozen=True)
class Upload:
    """A file, with any ``more`` that are joined to it. The ``digest`` covers them all."""

    name: str
    content: bytes
    digest: str
    more: tuple[tuple[str, bytes], ...] = ()

    @classmethod
    def of(cls, files: Sequence[tuple[str, bytes]]) -> "Upload":
        """A later file takes the place of an earlier one of the same name."""
        (name, content), *more = dict(files).items()
        digest = hashlib.sha256(content)
        for other, held in more:
            digest.update(other.encode(errors="replace") + hashlib.sha256(held).digest())
        return cls(name, content, digest.hexdigest(), tuple(more))

    @property
    def files(self) -> list[tuple[str, bytes]]:
        return [(self.name, self.content), *self.more]

    @property
    def title(self) -> str:
        return " + ".join(name for name, _ in self.files)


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
    first, *more = [FOLDER / key / name for name in SAMPLES[key].files] or [FOLDER / f"{key}.csv"]
    return cache.compute(
        key, "sample", reading, lambda: _digested(f"{key}.csv", read_table(first, join=more, **reading.given()))
    )


def file_box(label: str, name: str, several: bool = False, **options: Any) -> None:
    """An uploader that hands its file to `taken` once, and then empties itself, which frees Streamlit's copy.

    It takes any name, since a file's contents tell its kind, and a refusal then has a sentence.
    """
    turn = st.session_state.get(f"turn:{name}", 0)
    key = f"file:{name}:{turn}"

    def take() -> None:
        if files := st.session_state[key] if several else list(filter(None, [st.session_state[key]])):
            st.session_state[f"arrived:{name}"] = Upload.of([(file.name, file.getvalue()) for file in files])
            st.session_state[f"turn:{name}"] = turn + 1
            for file in files:
                _release(file.file_id)
            stopping.resume()

    st.file_uploader(label, key=key, on_change=take, accept_multiple_files=several, **options)


def added_to(earlier: Upload | None, arrived: Upload, model: Predictor) -> Upload:
    """A model of several files takes them one by one, too. For any other, a new upload replaces the last."""
    return Upload.of([*earlier.files, *arrived.files]) if earlier and origin_of(model).joined_files else arrived


def taken(name: str) -> Upload | None:
    return st.session_state.pop(f"arrived:{name}", None)


def titles() -> dict[str, str]:
    forms = {choices.UPLOAD: "{}", choices.PREVIOUS: "Previous: {}"}
    uploaded = {key: form.format(st.session_state[key].title) for key, form in forms.items() if key in st.session_state}
    return uploaded | {key: sample.title for key, sample in SAMPLES.items()}


def read(upload: Upload, reading: ReadOptions) -> Loaded:
    def work() -> Loaded:
        return _digested(upload.name, read_files(upload.files, reading))

    return cache.compute(upload.digest, "upload", (upload.name, reading), work)


def _digested(file_name: str, table: Table) -> Loaded:
    return Loaded(file_name, table, digest(table.frame))


def _release(file_id: str) -> None:
    """Streamlit keeps every upload until the visit ends, unless the browser asks it not to."""
    from streamlit.runtime.scriptrunner import get_script_run_ctx

    if (context := get_script_run_ctx()) and hasattr(context.uploaded_file_mgr, "remove_file"):
        context.uploaded_file_mgr.remove_file(context.session_id, file_id)
