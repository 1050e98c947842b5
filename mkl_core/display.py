"""How a result shows itself in a notebook, though it knows no words or charts: presentation/notebook.py has those."""

from functools import singledispatch
from typing import Protocol

import plotly.graph_objects as go


class Display(Protocol):
    def text(self) -> str: ...

    def html(self) -> str: ...

    def figure(self, name: str | None) -> go.Figure: ...


@singledispatch
def display_of(result: object) -> Display:
    raise NotImplementedError(f"No display is written for a {type(result).__name__}.")


class Displayed:
    def __init_subclass__(cls) -> None:
        # A dataclass would otherwise write its own, with every array in it.
        cls.__repr__ = Displayed.__repr__  # type: ignore[method-assign]

    def __repr__(self) -> str:
        return display_of(self).text()

    def _repr_html_(self) -> str:
        return display_of(self).html()

    def plot(self, name: str | None = None) -> go.Figure:
        """One of the dashboard's charts of this result, with its finding as the title.

        Parameters
        ----------
        name : str, optional
            By default, the chart that leads the page. A wrong name raises an `InputError` that lists the choices.

        Returns
        -------
        plotly.graph_objects.Figure
        """
        return display_of(self).figure(name)
