"""Checks of a parameter's value, each refusing with what to use instead."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from mkl_core.errors import InputError
from mkl_core.phrases import listing, quote


def check_choice(name: str, value: object, allowed: Collection[str]) -> None:
    if not isinstance(value, str) or value not in allowed:
        raise InputError(f"{name} is “{value}”. Use {listing(map(quote, allowed), 'or', most=20)}.")


def check_number(name: str, value: Any, least: float, *, above: bool = False, whole: bool = False) -> None:
    fits = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not fits or not np.isfinite(value) or value < least or (above and value == least):
        kind = "a whole number" if whole else "a number"
        bound = f" {'above' if above else 'of at least'} {least:g}" if np.isfinite(least) else ""
        raise InputError(f"{name} is “{value}”. Use {kind}{bound}.")
