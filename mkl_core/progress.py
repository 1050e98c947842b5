"""Progress of nested loops, as one fraction. A callback that raises stops the work."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")
Callback = Callable[[float, str], None]


@dataclass
class _Span:
    """The part of the whole job that the innermost running step covers."""

    callback: Callback
    start: float = 0.0
    width: float = 1.0
    label: str = ""


_span: ContextVar[_Span | None] = ContextVar("progress", default=None)


@contextmanager
def reporting(callback: Callback) -> Iterator[None]:
    """Call ``callback(fraction, label)`` often during the work inside the block."""
    token = _span.set(_Span(callback))
    try:
        yield
    finally:
        _span.reset(token)


def checkpoint() -> None:
    """Give the callback a chance to stop a loop whose length is unknown."""
    if span := _span.get():
        span.callback(span.start, span.label)


def track(items: Collection[T], label: str = "") -> Iterator[T]:
    """Yield the items, giving each an equal part of the current step. The outermost label is shown."""
    span = _span.get()
    if span is None:
        yield from items
        return
    count = len(items)
    start, width, outer_label = span.start, span.width, span.label
    try:
        for done, item in enumerate(items):
            span.start, span.width = start + width * done / count, width / count
            span.label = outer_label or label
            checkpoint()
            yield item
    finally:
        span.start, span.width, span.label = start, width, outer_label
