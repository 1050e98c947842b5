"""HTML from templates, with every user's text escaped."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from mkl_core.presentation.plots.chart import TOOLBAR, Chart
from mkl_core.presentation.story.card import Card


@dataclass(frozen=True)
class Section:
    """One part of a report."""

    title: str
    findings: list[str]
    notes: list[str]
    charts: list[Chart]
    table: pd.DataFrame | None
    footnotes: tuple[str, ...] = ()


def _cell(value: Any) -> str:
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _plot(chart: Chart) -> Markup:
    figure = chart.figure.update_layout(template="plotly_white", font_family="system-ui, sans-serif")
    return Markup(figure.to_html(TOOLBAR, full_html=False, include_plotlyjs=False, auto_play=False))


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("mkl_core.presentation"), autoescape=True, trim_blocks=True, auto_reload=False
    )
    environment.filters.update(cell=_cell, plot=_plot)
    return environment


def part(name: str, *arguments: Any, template: str = "parts.html") -> str:
    """One of a template's macros, such as table, note, verdict, caption or card."""
    return str(getattr(templates().get_template(template).module, name)(*arguments))


def stylesheet() -> str:
    return "".join(templates().get_template(name).render() for name in ("parts.css", "slides.css"))


def chart_script() -> str:
    return templates().get_template("charts.js").render()


def card_page(card: Card) -> str:
    """One case as a page to print."""
    return templates().get_template("page.html").render(title=card.heading, card=card)
