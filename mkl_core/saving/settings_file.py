"""The settings file: a versioned JSON object. docs/model-file.md describes it."""

import json
from collections import Counter
from collections.abc import Collection
from typing import Any

from mkl_core.errors import InputError
from mkl_core.phrases import quoted

FORMAT_VERSION = 2
_VERSION_KEY = "kernelscope_settings"


def settings_text(values: dict[str, Any]) -> str:
    described = {_VERSION_KEY: FORMAT_VERSION, **values}
    return json.dumps(described, indent=2, ensure_ascii=False, default=lambda number: number.item())


def settings_values(text: str | bytes, known: Collection[str]) -> dict[str, Any]:
    """The file's entries as JSON values. One that is left out takes its default, so a new choice needs no version."""
    try:
        values = json.loads(text, object_pairs_hook=_each_once)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"The settings file is not JSON: {error}.") from None
    if not isinstance(values, dict) or "target" not in values:
        raise InputError("This is not a Kernelscope settings file: it names no “target”.")
    if (version := values.pop(_VERSION_KEY, FORMAT_VERSION)) not in (1, FORMAT_VERSION):
        raise InputError(f"The settings have format {version}; this Kernelscope reads {FORMAT_VERSION}. Upgrade it.")
    if unknown := sorted(values.keys() - set(known)):
        raise InputError(f"The settings file has unknown entries: {quoted(unknown)}. Check their spelling.")
    return ({"per_class": False} if version == 1 else {}) | values  # the default that version 1 had


def _each_once(entries: list[tuple[str, Any]]) -> dict[str, Any]:
    if twice := [name for name, count in Counter(name for name, _ in entries).items() if count > 1]:
        raise InputError(f"The settings file gives {quoted(twice)} more than once. Keep the entry that you mean.")
    return dict(entries)
