"""Every guess of the file reader, with its override."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from mkl_core import InputError, ReadOptions
from mkl_core.conformal.protocols import Predictor
from mkl_core.reading.encoding import CODE_PAGES
from mkl_core.reading.table import Table
from mkl_core.studies.deployment.positions import NO_OUTCOME, had_no_header
from pages.common import choices, show

TAB = "How it was read"
_PICKED: dict[str, tuple[str, dict[Any, str]]] = {
    "sheet": ("Sheet", {}),
    "encoding": ("Encoding", {"utf-8": "UTF-8", "utf-16": "UTF-16"} | CODE_PAGES),
    "separator": ("Separator", {",": "comma", ";": "semicolon", "\t": "tab", " ": "spaces", "|": "bar"}),
    "decimal": ("Decimal mark", {".": "point", ",": "comma"}),
    "thousands": ("Thousands separator", {"": "none", ",": "comma", ".": "point", " ": "space", "'": "apostrophe"}),
    "header": ("Header: the first row holds", {True: "column names", False: "data"}),
    "skip_rows": ("Rows to skip above the table", {count: str(count) for count in range(101)}),
}
_ALSO_TYPED = ("sheet", "encoding", "separator")
_MARKERS = {
    "missing": (
        "Other markers for a missing value",
        "Blank, ? and NA already count as missing. Add others, such as -999, with semicolons between them.",
    ),
    "not_missing": (
        "Markers that are not missing",
        "Such as NA for North America, which would count as missing. Put semicolons between them.",
    ),
}
_GUESS = "\0guess"

Override = Callable[[str, Any], None]


def warnings(table: Table, name: str = "reading", on_data_page: bool = False) -> None:
    """The reader's warnings, beside the way to what they name. ``name`` is the choice that holds the overrides."""
    if table.warnings:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            with st.container():
                show.notes(table.warnings, "warning")
            if table.doubtful_word:
                _encoding_by_word(table.doubtful_word, name)
            if on_data_page:
                st.button("Change how it is read", on_click=choices.put, args=("data_tab", TAB))


def _encoding_by_word(word: bytes, name: str) -> None:
    """People know their own words better than their encodings."""
    languages = CODE_PAGES | {"utf-8": "UTF-8"}
    read = {encoding: word.decode(encoding, "replace") for encoding in languages}
    offered = {None: "Choose"} | {
        key: f"{text} ({languages[key]})" for key, text in read.items() if "\ufffd" not in text
    }

    def pick(encoding: str | None) -> None:
        choices.put(name, replace(choices.get(name), encoding=encoding))

    look: dict = {"format_func": offered.get, "on_pick": pick, "width": 280}
    choices.kept(st.selectbox, "Encoding: which reads right?", f"{name}_by_word", list(offered), **look)


def overrides(table: Table | None) -> None:
    """The controls for the table in use."""
    controls(choices.get("reading"), table, "read", partial(choices.put, "reading"))


def controls(options: ReadOptions, table: Table | None, key: str, on_change: Callable[[ReadOptions], None]) -> None:
    """A control for each of the ``options``. ``table`` is None for a file that could not be read.

    The caller keeps the options: ``on_change`` is given the new ones, before the page runs again.
    """

    def override(name: str, value: Any) -> None:
        try:
            change: dict[str, Any] = {name: None if value == _GUESS else value}
            on_change(replace(options, **change))
        except InputError as error:
            st.session_state[f"{key}:refused"] = str(error)

    if refused := st.session_state.pop(f"{key}:refused", None):
        show.problem(refused)
    with st.container(horizontal=True, vertical_alignment="center"):
        tip = "For a file with one measurement to a row and one case to a column."
        found = table is not None and any(guess.option == "transpose" for guess in table.guesses)
        turned: dict = {"showing": options.transpose or found, "on_pick": partial(override, "transpose"), "help": tip}
        choices.kept(st.toggle, "Transpose: the cases are in columns", f"{key}_transpose", disabled=found, **turned)
        if options != ReadOptions():
            st.button("Go back to the guesses", f"{key}:reset", on_click=on_change, args=(ReadOptions(),))
    _guesses(options, table, key, override)
    _contents(options, table, key, override)


def _guesses(options: ReadOptions, table: Table | None, key: str, override: Override) -> None:
    guesses = {guess.option: guess for guess in table.guesses} if table else {}
    shown = [name for name in _PICKED if not table or name in guesses or getattr(options, name) is not None]
    if not shown:
        show.aside("This table states its own columns and types, so nothing had to be guessed.")
    for position, name in enumerate(shown):
        if position % 4 == 0:
            cells = st.columns(4)
        (label, names), value = _PICKED[name], getattr(options, name)
        names = {_GUESS: f"Guess: {guesses[name].shown}" if name in guesses else "Guess"} | names
        names |= {sheet: sheet for sheet in table.sheets} if table and name == "sheet" else {}
        names |= {} if value is None or value in names else {value: str(value)}
        with cells[position % 4].container(gap="xsmall"):
            choices.kept(
                st.selectbox,
                label,
                f"{key}_{name}",
                list(names),
                format_func=lambda option, names=names: names.get(option, option),
                showing=_GUESS if value is None else value,
                on_pick=partial(override, name),
                accept_new_options=name in _ALSO_TYPED,
            )
            show.aside("Set by you." if value is not None else guesses[name].reason if name in guesses else "")


def _contents(options: ReadOptions, table: Table | None, key: str, override: Override) -> None:
    *cells, last = st.columns(3)
    for cell, (name, (label, tip)) in zip(cells, _MARKERS.items(), strict=True):
        with cell:
            typed: dict = {"showing": "; ".join(getattr(options, name)), "on_pick": partial(_markers, override, name)}
            choices.kept(st.text_input, label, f"{key}_{name}", help=tip, **typed)
    with last:
        choices.kept(
            st.multiselect,
            "Columns to keep as text",
            f"{key}_text_columns",
            list(dict.fromkeys([*(table.frame.columns if table else ()), *options.text_columns])),
            showing=options.text_columns,
            on_pick=partial(override, "text_columns"),
            accept_new_options=not table,
            placeholder="None",
            help="Their cells stay exactly as written, even if they look like numbers or gaps.",
        )


def _markers(override: Override, name: str, typed: str) -> None:
    override(name, [marker.strip() for marker in typed.split(";") if marker.strip()])


def later_file(
    model: Predictor, read: Callable[[], Table], name: str, no_outcome: str, problems: Any = None
) -> Table | None:
    """A file for a fitted model, with its notes and controls. One that cannot be read keeps the controls.

    Its choices are called ``name``_reading, ``name``_controls and ``no_outcome``. What is wrong with it goes into
    the container ``problems``, if there is one.
    """
    options, table = choices.get(f"{name}_reading"), None
    with problems or nullcontext():
        try:
            table = read()
            warnings(table, f"{name}_reading")
        except InputError as error:
            show.problem(error)
            choices.put(f"{name}_controls", True)
    show.aside(*(table.notes if table else ()))
    if choices.kept(st.toggle, "Change how the file is read", f"{name}_controls", showing=False):
        with st.container(border=True):
            controls(options, table, f"{name}_read", partial(choices.put, f"{name}_reading"))
            if options.header is False or had_no_header(model):
                choices.kept(st.checkbox, NO_OUTCOME, no_outcome, showing=False)
    return table
