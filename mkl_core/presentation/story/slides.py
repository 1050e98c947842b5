"""What a slide is made of. The pictures are plain HTML, so they scale with the text, print and need no script."""

from collections.abc import Sequence
from dataclasses import dataclass

from mkl_core.presentation.story.card import Card

GLYPHS = {"right": "✓", "not-sure": "?", "not-sure-missed": "✕", "wrong": "✕", "no-answer": "–"}


@dataclass(frozen=True)
class Kind:
    """One outcome. ``style`` is a key of `GLYPHS`."""

    style: str
    name: str
    count: int = 0

    @property
    def glyph(self) -> str:
        return GLYPHS[self.style]


@dataclass(frozen=True)
class Grid:
    """A hundred figures."""

    kinds: Sequence[Kind]
    people: bool


@dataclass(frozen=True)
class Rules:
    """What keeps the promise, and what counts against it."""

    keeps: Sequence[Kind]
    breaks: Sequence[Kind]


@dataclass(frozen=True)
class Bar:
    """``mark`` is where a line crosses it."""

    label: str
    value: float
    text: str
    style: str = "clear"
    mark: float | None = None


@dataclass(frozen=True)
class Bars:
    """``key`` says what the marks are."""

    heading: str
    bars: Sequence[Bar]
    key: str = ""

    @property
    def longest(self) -> float:
        return max(max(bar.value, 1.25 * (bar.mark or 0)) for bar in self.bars) or 1


@dataclass(frozen=True)
class Panel:
    """One batch. ``dots`` pair each case's height, from 0 to 1, with whether it was a mistake."""

    heading: str
    dots: Sequence[tuple[float, bool]]
    alarm: bool
    said: str


@dataclass(frozen=True)
class Drill:
    """``band`` has the heights between which past cases usually lay."""

    panels: Sequence[Panel]
    band: tuple[float, float] | None
    key: str


@dataclass(frozen=True)
class Summary:
    entries: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Slide:
    """``details`` are for the fold-out, the only place where technical words appear."""

    title: str
    lines: Sequence[str]
    picture: Grid | Rules | Bars | Drill | Card | Summary | None = None
    cautions: Sequence[str] = ()
    details: Sequence[str] = ()
    heading: str = ""
    footer: str = ""

    @property
    def layout(self) -> str:
        return type(self.picture).__name__.lower() if self.picture else "plain"
