"""What a slide is made of. The pictures are plain HTML, so they scale with the text, print and need no script."""

from collections.abc import Sequence
from dataclasses import dataclass

from mkl_core.presentation.story.card import Card
from mkl_core.presentation.story.rates import HUNDRED, SMALL, rate

GLYPHS = {"right": "✓", "not-sure": "?", "not-sure-missed": "✕", "wrong": "✕"}


@dataclass(frozen=True)
class Segment:
    """One result. ``style`` is a key of `GLYPHS`."""

    style: str
    name: str
    share: float = 0
    meaning: str = ""

    @property
    def glyph(self) -> str:
        return GLYPHS[self.style]


@dataclass(frozen=True)
class Grid:
    """A hundred figures. A kind that is too rare for a whole one fills only its part of one."""

    kinds: Sequence[Segment]
    people: bool

    @property
    def rare(self) -> list[Segment]:
        return [kind for kind in self.kinds if 0 < kind.share < SMALL]

    @property
    def counts(self) -> dict[Segment, int]:
        """Whole figures. The first kind takes what rounding leaves, so that the others are as their slides say."""
        counts = {kind: HUNDRED.count(kind.share) for kind in self.kinds if kind.share >= SMALL}
        spare = 100 - len(self.rare) - sum(counts.values())
        counts[next(kind for kind, count in counts.items() if count + spare > 0)] += spare
        return counts

    @property
    def key(self) -> list[tuple[Segment, str]]:
        whole = {kind: HUNDRED.count(kind.share) if self.rare else count for kind, count in self.counts.items()}
        return [(kind, str(whole.get(kind) or rate(kind.share))) for kind in self.kinds if kind.share]

    @property
    def figures(self) -> list[tuple[Segment, Segment | None]]:
        """Each figure's kind, with any rare kind that fills a part of it."""
        whole: list[tuple[Segment, Segment | None]] = [
            (k, None) for k, count in self.counts.items() for _ in range(count)
        ]
        return whole + [(whole[0][0], kind) for kind in self.rare]


@dataclass(frozen=True)
class Rules:
    """The results that a case can have, each with its meaning."""

    kinds: Sequence[Segment]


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
