"""A result at a prompt or in a notebook: a short repr, its finding and table as HTML, and its figures."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd
import plotly.graph_objects as go

from mkl_core.display import Display, Displayed, display_of
from mkl_core.errors import InputError
from mkl_core.phrases import counted, listing, quote
from mkl_core.presentation.catalogue import charts_of
from mkl_core.presentation.markup import templates
from mkl_core.presentation.plots.titled import titled
from mkl_core.presentation.summaries import summary_of
from mkl_core.studies.wording import finding_of

_REPR_LETTERS, _CELL_LETTERS = 500, 200
_ROWS, _FIRST_ROWS, _COLUMNS = 20, 10, 12
_NOTES, _NAMES = 8, 16


@dataclass(frozen=True)
class _Notebook:
    result: Displayed

    def text(self) -> str:
        """On one line, and with nothing that a terminal would act on."""
        said = "".join(letter if letter.isprintable() else " " for letter in finding_of(self.result))
        return f"<{type(self.result).__name__}: {textwrap.shorten(said, _REPR_LETTERS, placeholder=' …')}>"

    def html(self) -> str:
        summary, charts = summary_of(self.result), charts_of(self.result)
        page = templates().get_template("notebook.html")
        return page.render(
            finding=finding_of(self.result),
            warnings=_first(summary.warnings),
            tables=[_corner(table) for table in summary.tables if len(table)],
            notes=_first(summary.notes),
            charts=_listed(charts, "or"),
        )

    def figure(self, name: str | None) -> go.Figure:
        if not (charts := charts_of(self.result)):
            raise InputError(f"This {type(self.result).__name__} has no chart.")
        if name is not None and not (isinstance(name, str) and name in charts):
            raise InputError(f"There is no chart called {quote(name)}. Choose from {_listed(charts, 'and')}.")
        return titled(charts[name or next(iter(charts))].draw())


@display_of.register
def _(result: Displayed) -> Display:
    return _Notebook(result)


def _listed(names: Iterable[str], joiner: str) -> str:
    return listing(map(quote, names), joiner, _NAMES)


def _first(texts: Iterable[str | None]) -> list[str]:
    said = [text for text in dict.fromkeys(texts) if text]
    return said if len(said) <= _NOTES else [*said[:_NOTES], f"And {len(said) - _NOTES:,} more."]


def _corner(table: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """As much of a table as suits a cell's output, and what that leaves out."""
    shown = table.iloc[: _ROWS if len(table) <= _ROWS else _FIRST_ROWS, :_COLUMNS]
    sizes = zip(shown.shape, table.shape, ("row", "column"), strict=True)
    cut = listing(f"{part} of {counted(whole, unit)}" for part, whole, unit in sizes if part < whole)
    return shown.astype(object).map(_cell), cut and f"The first {cut}."


def _cell(value: object) -> object:
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float) and 1e4 <= abs(value) < 1e15:
        return f"{value:.0f}"
    return f"{value[:_CELL_LETTERS]}…" if isinstance(value, str) and len(value) > _CELL_LETTERS else value
