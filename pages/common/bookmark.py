"""The sample and the main settings, kept in the URL so that a demonstration can be bookmarked."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import streamlit as st

from mkl_core import Settings
from mkl_core.presentation.story.telling import STEPS
from pages.common import choices, show
from pages.common.samples import SAMPLES


def _within(kind: Callable[[str], float], low: float, high: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        if not low <= (value := kind(text)) <= high:
            raise ValueError(text)
        return value

    return parse


_PARSERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(
        ("preset", "subset", "loss", "penalty", "method", "protocol", "row", "tab"), lambda text: text[:60]
    ),
    **dict.fromkeys(("confidence_level", "promise"), _within(float, 0.5, 0.999)),
    **dict.fromkeys(("seed", "made_seed"), _within(int, 0, 10**9)),
    "epsilon": lambda text: text if text == "cv" else float(text),
    "lam": float,
    "k": _within(int, 1, 100),
    "per_class": lambda text: text == "True",
    "step": _within(int, 1, len(STEPS)),
    "made_rows": _within(int, 50, 2_500),
    "made_noise": _within(float, 0, 10),
}


def follow() -> None:
    """Read the URL when a visit begins, and keep it up to date from then on. A value that makes no sense is dropped."""
    if "source" not in st.session_state:
        sample = st.query_params.get("sample", "")
        choices.open_source(sample if sample in SAMPLES else choices.source())
        if sample == choices.UPLOAD:
            show.notes(
                ["An uploaded table is not kept once its tab is reloaded. Upload it again on the Data page."], "warning"
            )
        for name in _PARSERS.keys() & st.query_params.keys():
            with suppress(ValueError):
                value = _PARSERS[name](st.query_params[name])
                if name in choices.SETTING_NAMES:
                    Settings("", **{name: value})
                choices.made()[name] = value
    wanted = {"sample": choices.UPLOAD}
    if choices.source() in SAMPLES:
        changed = {
            name: choices.get(name) for name in _PARSERS if choices.get(name) not in (choices.default(name), None)
        }
        wanted = {"sample": choices.source()} | {
            n: f"{v:.7g}" if isinstance(v, float) else str(v) for n, v in changed.items()
        }
    if wanted != st.query_params.to_dict():
        st.query_params.from_dict(wanted)
