"""How each type of value is written as JSON, and checked as it is read back.

Sizes have names. The first array or list of a record to use a name sets it, and later ones, in that record or below it,
must agree. A size must be above 0 unless its name ends in “?”.
"""

from collections import ChainMap
from collections.abc import Callable
from dataclasses import dataclass
from sys import float_info
from typing import Any

import numpy as np

from mkl_core.arrays import Array
from mkl_core.saving.archive import ArchiveReader, ArchiveWriter, PartError

_ITEM_BYTES = 64
_TEXT_ITEM_BYTES = 16


@dataclass(frozen=True)
class Place:
    """Where in the file a value lies, and what the parts read before it have settled."""

    archive: ArchiveReader
    path: str
    known: ChainMap[str, Any]

    def at(self, step: str | int) -> "Place":
        path = f"{self.path}[{step}]" if isinstance(step, int) else f"{self.path}.{step[:60]}"
        return Place(self.archive, path, self.known)

    def require(self, holds: Any, problem: str) -> None:
        if not holds:
            raise PartError(self.path, problem)

    def settle(self, size: str, found: int) -> None:
        name = size.rstrip("?")
        self.require(found or name in self.known or size != name, "is empty")
        expected = self.known.setdefault(name, found)
        self.require(found == expected, f"has the wrong shape, with a size of {found:,} in place of {expected:,}")


@dataclass(frozen=True)
class Codec:
    """``write`` gives JSON values. ``read`` gives the value back, or raises a `PartError`."""

    write: Callable[[Any, ArchiveWriter], Any]
    read: Callable[[Any, Place], Any]


def scalar(what: str, accepts: Callable[[Any], Any], plain: Callable[[Any], Any]) -> Codec:
    def read(value: Any, place: Place) -> Any:
        place.require(accepts(value), f"is not {what}")
        return value

    return Codec(lambda value, _: plain(value), read)


def _is_finite(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= float_info.max


TEXT = scalar("text", lambda value: type(value) is str, str)
FLAG = scalar("true or false", lambda value: type(value) is bool, bool)
NUMBER = scalar("a finite number", _is_finite, float)
ANY_NUMBER = scalar("a number", lambda value: type(value) is float or _is_finite(value), float)
POSITIVE = scalar("a number above 0", lambda value: _is_finite(value) and value > 0, float)
SHARE = scalar("a number from 0 to 1", lambda value: _is_finite(value) and 0 <= value <= 1, float)
WHOLE = scalar("a whole number from 0 up", lambda value: type(value) is int and value >= 0, int)
COUNT = scalar("a whole number from 1 up", lambda value: type(value) is int and value >= 1, int)
SCALAR = scalar(
    "text or a number",
    lambda value: isinstance(value, str | int | float),
    lambda value: value.item() if isinstance(value, np.generic) else value,
)


def one_of(*choices: str) -> Codec:
    return scalar(f"one of {', '.join(choices)}", lambda value: value in choices, str)


def index(below: str) -> Codec:
    def read(value: Any, place: Place) -> int:
        place.require(WHOLE.read(value, place) < place.known[below], "is out of range")
        return value

    return Codec(WHOLE.write, read)


def or_null(codec: Codec) -> Codec:
    return Codec(
        lambda value, archive: None if value is None else codec.write(value, archive),
        lambda value, place: None if value is None else codec.read(value, place),
    )


def converted(codec: Codec, to_file: Callable[[Any], Any], from_file: Callable[[Any], Any]) -> Codec:
    """For a value that the file holds in a simpler form."""
    return Codec(
        lambda value, archive: codec.write(to_file(value), archive),
        lambda value, place: from_file(codec.read(value, place)),
    )


def list_of(item: Codec, size: str | None = None, into: Callable[[Any], Any] = list, distinct: bool = False) -> Codec:
    def read(value: Any, place: Place) -> Any:
        place.require(type(value) is list, "is not a list")
        place.archive.spend(
            _ITEM_BYTES + len(value) * (_TEXT_ITEM_BYTES if item is TEXT and not distinct else _ITEM_BYTES)
        )
        if size:
            place.settle(size, len(value))
        if item is not TEXT or not set(map(type, value)) <= {str}:  # long lists of text are checked at one go
            value = [item.read(entry, place.at(position)) for position, entry in enumerate(value)]
        place.require(not distinct or len(set(value)) == len(value), "repeats an item")
        return into(value)

    return Codec(lambda value, archive: [item.write(entry, archive) for entry in value], read)


def pairs_of(key: Codec, item: Codec) -> Codec:
    """A dict, as a list of pairs, since JSON's objects have no order and only text keys."""

    def read_pair(value: Any, place: Place) -> tuple[Any, Any]:
        place.require(type(value) is list and len(value) == 2, "is not a pair")
        return key.read(value[0], place.at(0)), item.read(value[1], place.at(1))

    pair = Codec(lambda value, archive: [key.write(value[0], archive), item.write(value[1], archive)], read_pair)
    return converted(list_of(pair), dict.items, dict)


def array(what: str, dtypes: Callable[[np.dtype], bool], sizes: tuple[str, ...]) -> Codec:
    def read(value: Any, place: Place) -> Array:
        is_reference = isinstance(value, dict) and list(value) == ["array"] and type(value["array"]) is int
        place.require(is_reference, "is not an array")
        place.require(place.archive.holds_array(value["array"]), "names an array that is missing")
        found = place.archive.array(value["array"])
        place.require(dtypes(found.dtype), f"is not an array of {what}")
        place.require(found.ndim == len(sizes), f"has {found.ndim} dimensions in place of {len(sizes)}")
        for size, length in zip(sizes, found.shape, strict=True):
            place.settle(size, length)
        return found

    return Codec(lambda value, archive: {"array": archive.add(np.asarray(value))}, read)


def floats(*sizes: str, finite: bool = True) -> Codec:
    codec = array("64-bit floats", lambda dtype: dtype == np.float64, sizes)

    def read(value: Any, place: Place) -> Array:
        found = codec.read(value, place)
        place.require(not finite or place.archive.is_finite(value["array"]), "holds a number that is not finite")
        return found

    return Codec(codec.write, read)


def mask(*sizes: str) -> Codec:
    return array("Booleans", lambda dtype: dtype.kind == "b", sizes)


def weights(size: str) -> Codec:
    codec = floats(size)

    def read(value: Any, place: Place) -> Array:
        found = codec.read(value, place)
        place.archive.spend(found.size)
        place.require(found.min() >= 0 and found.max() < 1e12, "holds a weight out of range")
        return found

    return Codec(codec.write, read)


def integers(size: str, below: str | None = None) -> Codec:
    codec = array("whole numbers", lambda dtype: dtype.kind == "i", (size,))

    def read(value: Any, place: Place) -> Array:
        found = codec.read(value, place)
        place.archive.spend(found.size)  # so that checking one array over and over comes to an end
        within = found.min(initial=0) >= 0 and (not below or found.max(initial=-1) < place.known[below])
        place.require(within, "holds a number out of range")
        return found

    return Codec(codec.write, read)
