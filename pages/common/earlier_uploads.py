"""The choices made for earlier uploads, kept by their columns, so that a like file gets them back."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
import streamlit as st

from mkl_core import InputError, ReadOptions
from mkl_core.reading.encoding import first_word_beyond_ascii
from pages.common import loading
from pages.common.loading import Loaded, Upload

KEY = "earlier uploads"
_MOST = 10
_MADE_UP_NAME = re.compile(r"(column|feature) \d+")
_MARKS = ("decimal", "thousands")


@dataclass(frozen=True)
class Earlier:
    """``marks`` are those that the file would have been read with unaided, if the visitor set others.

    ``word`` is its first beyond ASCII, which shows whether another file is in the same encoding.
    """

    file_name: str
    columns: frozenset[Any]
    choices: dict[str, Any]
    marks: tuple[Any, ...]
    word: bytes

    @classmethod
    def of(cls, upload: Upload, data: Loaded, choices: dict[str, Any]) -> "Earlier":
        marks = _guessed_marks(upload, choices.get("reading", ReadOptions()))
        return cls(upload.name, _columns(data.table.frame), choices, marks, first_word_beyond_ascii(upload.content))

    def read_alike(self, upload: Upload) -> tuple[Loaded, ReadOptions] | None:
        """The upload with as many of this file's overrides as suit it, if it then has most of the same columns."""
        theirs: ReadOptions = self.choices.get("reading", ReadOptions())
        if self.word not in upload.content:
            theirs = replace(theirs, encoding=None)
        # Marks that were set put a wrong guess right. A file that is guessed otherwise is written otherwise.
        if _guessed_marks(upload, theirs) != self.marks:
            theirs = replace(theirs, decimal=None, thousands=None)
        gaps = ReadOptions(missing=theirs.missing, not_missing=theirs.not_missing)
        for reading in dict.fromkeys([theirs, gaps, ReadOptions()]):
            with suppress(InputError):
                if self.is_like(data := loading.read(upload, reading)):
                    return data, reading
        return None

    def is_like(self, data: Loaded) -> bool:
        """Most columns of the narrower table are in the other too."""
        now = _columns(data.table.frame)
        return len(self.columns & now) > max(1, min(len(self.columns), len(now)) / 2)

    def is_nested_with(self, data: Loaded) -> bool:
        """One table has all of the other's columns, which is surer."""
        now = _columns(data.table.frame)
        return now <= self.columns or now >= self.columns


def latest_first() -> tuple[Earlier, ...]:
    return st.session_state.get(KEY, ())


def with_latest(latest: Earlier) -> tuple[Earlier, ...]:
    return (latest, *(own for own in latest_first() if own.columns != latest.columns))[:_MOST]


def _columns(frame: pd.DataFrame) -> frozenset[Any]:
    """A name that the reader made up says nothing, so such a column is known by its place and by what it holds."""

    def identity(name: str) -> Any:
        if not _MADE_UP_NAME.fullmatch(name):
            return name
        held = frame[name].head(1_000).dropna()
        is_text = held.empty or not pd.api.types.is_numeric_dtype(held)
        return name, frame.shape[1], is_text or f"{held.abs().mean():.0e}"[-3:]

    return frozenset(map(identity, frame))


def _guessed_marks(upload: Upload, reading: ReadOptions) -> tuple[Any, ...]:
    if reading.decimal is not None or reading.thousands is not None:
        with suppress(InputError):
            guesses = loading.read(upload, replace(reading, decimal=None, thousands=None)).table.guesses
            return tuple(guess.value for guess in guesses if guess.option in _MARKS)
    return ()
