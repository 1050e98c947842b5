"""Results for a sample, worked out before a visit asks for them. Samples are public, so visitors share these."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")
_MOST_RESULTS = 40
_results: dict[Hashable, Future] = {}
working = ContextVar("working ahead", default=False)


def keep(key: Hashable, work: Callable[[], T]) -> T:
    """For the one thread that works ahead. Work that fails is left for the visit to repeat, and to explain."""
    if (held := _results.get(key)) is not None:
        return held.result()
    future = _results[key] = Future[Any]()
    try:
        future.set_result(work())
    except Exception as error:
        _results.pop(key, None)
        future.set_exception(error)
        raise
    for oldest in list(_results)[:-_MOST_RESULTS]:
        del _results[oldest]
    return future.result()


def or_else(key: Hashable, work: Callable[[], T]) -> T:
    """Waits for a result that is under way."""
    held = _results.get(key)
    return work() if held is None or held.exception() else held.result()
