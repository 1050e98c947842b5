"""Visits with an upload, kept in the server's memory so that a reload or a lost connection comes back to them."""

import secrets
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

HOURS = 24
MOST_BYTES = 10**9
_BYTES_PER_VISIT = 100_000  # charged for the choices, so that the number of visits is bounded too


@dataclass(frozen=True)
class _Entry:
    state: Mapping[str, Any]
    sizes: dict[int, int]
    used: float


class VisitStore:
    """States under secret keys. Those left unused expire, and the longest unused go first when room is short."""

    def __init__(self, most_bytes: int = MOST_BYTES, clock: Callable[[], float] = time.time) -> None:
        self._most_bytes, self._clock = most_bytes, clock
        self._entries: dict[str, _Entry] = {}
        self._lock = threading.Lock()

    def put(self, key: str, state: Mapping[str, Any]) -> None:
        entry = _Entry(state, _sizes(state), self._clock())
        with self._lock:
            self._entries.pop(key, None)
            self._entries[key] = entry
            while self._bytes() > self._most_bytes:
                del self._entries[next(iter(self._entries))]

    def copy_of(self, key: str) -> dict[str, Any] | None:
        """A state that can be changed without changing the kept one."""
        self.expire()
        entry = self._entries.get(key)
        return None if entry is None else _copied(entry.state)

    def drop(self, key: str) -> None:
        with self._lock:
            self._entries.pop(key, None)

    def expire(self) -> None:
        with self._lock:
            oldest = self._clock() - HOURS * 3600
            self._entries = {key: entry for key, entry in self._entries.items() if entry.used > oldest}

    def _bytes(self) -> int:
        """A file that several visits share is held, and counted, once."""
        held = {place: size for entry in self._entries.values() for place, size in entry.sizes.items()}
        return sum(held.values()) + _BYTES_PER_VISIT * len(self._entries)


def new_key() -> str:
    return secrets.token_urlsafe(24)


def _copied(value: Any) -> Any:
    """Only plain dicts are ever changed in place. Their owner may be doing so now, and `copy` is atomic."""
    return {name: _copied(item) for name, item in value.copy().items()} if type(value) is dict else value


def _sizes(value: Any) -> dict[int, int]:
    """The bytes of every file and array within, by its identity."""
    if isinstance(value, bytes) or hasattr(value, "nbytes"):
        return {id(value): len(value) if isinstance(value, bytes) else value.nbytes}
    named = value if isinstance(value, Mapping) else getattr(value, "__dict__", {})
    parts = value if isinstance(value, tuple | list) else named.values()
    return {place: size for part in parts for place, size in _sizes(part).items()}


VISITS = VisitStore()
