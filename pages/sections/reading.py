"""Data: every guess of the file reader, with its override."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from mkl_core import InputError, ReadOptions
from mkl_core.reading.table import Table
from pages.common import choices, show

_OPTIONS: dict[str, tuple[str, dict[Any, str]]] = {
    "encoding": (
        "Encoding",
        {name: name for name in ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "mac-roman", "shift-jis", "gbk")},
    ),
    "separator": ("Separator", {",": "comma", ";": "semicolon", "\t": "tab", " ": "spaces", "|": "bar"}),
    "decimal": ("Decimal mark", {".": "point", ",": "comma"}),
    "thousands": ("Thousands separator", {"": "none", ",": "comma", ".": "point", " ": "space", "'": "apostrophe"}),
    "header": ("First row", {True: "column names", False: "data"}),
    "skip_rows": ("Rows above the table", {count: str(count) for count in range(101)}),
}
_GUESS = "\0guess"


def overrides(table: Table | None) -> None:
    """``table`` is None when the present overrides make the file unreadable."""
    now: ReadOptions = choices.get("reading")
    guesses = {guess.option: guess for guess in table.guesses} if table else {}
    options = {"sheet": ("Sheet", {sheet: sheet for sheet in table.sheets})} | _OPTIONS if table else _OPTIONS
    if refused := st.session_state.pop("override_refused", None):
        show.problem(refused)
    shown = [name for name in options if name in guesses or getattr(now, name) is not None]
    cells = st.columns(3)
    for position, name in enumerate(shown):
        (label, names), value = options[name], getattr(now, name)
        names = {_GUESS: f"Guess: {guesses[name].shown}" if name in guesses else "Guess"} | names
        names |= {} if value is None or value in names else {value: str(value)}
        with cells[position % 3].container(gap="xsmall"):
            picked: dict = {"showing": _GUESS if value is None else value, "on_pick": partial(_override, name)}
            choices.kept(st.selectbox, label, f"read_{name}", list(names), format_func=names.get, **picked)
            show.aside(guesses[name].reason if name in guesses else "Set by you.")
    if shown:
        tip = "Blank, ? and NA already count as missing. Add others, such as -999, with semicolons between them."
        typed: dict = {
            "showing": "; ".join(now.missing),
            "on_pick": lambda text: _override("missing", [m.strip() for m in text.split(";") if m.strip()]),
        }
        choices.kept(st.text_input, "Other markers for a missing value", "read_missing", help=tip, width=360, **typed)
    elif table:
        show.aside("This table states its own columns and types, so nothing had to be guessed.")
    if now != ReadOptions():
        st.button("Go back to the guesses", on_click=choices.put, args=("reading", ReadOptions()))


def _override(name: str, value: Any) -> None:
    try:
        change: dict[str, Any] = {name: None if value == _GUESS else value}
        choices.put("reading", replace(choices.get("reading"), **change))
    except InputError as error:
        st.session_state["override_refused"] = str(error)
