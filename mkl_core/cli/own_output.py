"""Tells Kernelscope's earlier output, which a command may replace, from any other file."""

import csv
import re
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

_OPENING_BYTES = 65_536
_ANSWER_COLUMNS = (["answer", "set", "prediction"], ["prediction", "lower", "upper"], ["prediction", "flags"])


def _opening(path: Path) -> str:
    with path.open("rb") as stream:
        return stream.read(_OPENING_BYTES).decode("utf-8-sig", "replace")


def _is_model(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive, archive.open("manifest.json") as manifest:
        return b'"kernelscope-model"' in manifest.read(_OPENING_BYTES)


def _is_page(title: str, path: Path) -> bool:
    text = _opening(path)
    return text.startswith("<!doctype html>") and text.partition("<title>")[2].startswith(title)


def _is_answers(path: Path) -> bool:
    """By the columns that follow the id."""
    if (text := _opening(path)).startswith('{\n  "cases": [\n'):
        names = re.findall(r'^ {6}"(.*?)": ', text.partition("\n    }")[0], re.MULTILINE)[1:]
    else:
        names = next(csv.reader(text.splitlines(keepends=True)), [])[1:]
    return names == ["prediction"] or any(names[: len(own)] == own for own in _ANSWER_COLUMNS)


KINDS: dict[str, Callable[[Path], bool]] = {
    "model": _is_model,
    "report": partial(_is_page, "Kernelscope report: "),
    "check report": partial(_is_page, "Kernelscope check: "),
    "table of answers": _is_answers,
}


def kind_of(path: Path) -> str | None:
    """One of `KINDS`. None for any other file, and for one that cannot be read."""
    for kind, recognises in KINDS.items():
        with suppress(OSError, KeyError, RuntimeError, EOFError, zipfile.BadZipFile, zlib.error, csv.Error):
            if recognises(path):
                return kind
    return None
