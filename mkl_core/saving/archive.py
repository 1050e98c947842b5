"""The model file's container: a zip of JSON and arrays, read within a limit on the memory that it may take."""

import hashlib
import io
import json
import zipfile
from math import prod
from typing import IO, Any

import numpy as np

from mkl_core.arrays import Array
from mkl_core.reading.limits import MAX_BYTES, MEGABYTE
from mkl_core.resources import memory_budget

# A dictionary of 40,000 kernels in each of five folds packs into 12 MB, and passes 200 MB once it is built.
_GROWTH = 150
_ARRAY_BYTES = 256
# What Python allocates for the list, dict, entry, item or text that each of these marks stands for.
_JSON_BYTES = {b"[": 90, b"{": 190, b":": 30, b",": 40, b'"': 25}
_NPY_HEADERS = {(1, 0): np.lib.format.read_array_header_1_0, (2, 0): np.lib.format.read_array_header_2_0}


class PartError(Exception):
    """A part of a file is at fault. ``problem`` follows its name in a sentence."""

    def __init__(self, part: str, problem: str, remedy: str | None = None) -> None:
        """Give a ``remedy`` if the file may well be sound."""
        super().__init__(f"{part} {problem}")
        self.part, self.problem, self.remedy = part, problem, remedy or "Save or download it again."
        self.verdict = "cannot be opened" if remedy else "is damaged"


class TooLargeError(Exception):
    """Going on would pass a limit, in bytes."""

    def __init__(self, limit: float = MAX_BYTES) -> None:
        super().__init__(f"would take too much memory once loaded: its limit is {limit / MEGABYTE:,.0f} MB.")


class ArchiveWriter:
    """Collects arrays. Equal ones are stored once."""

    def __init__(self) -> None:
        self._arrays: list[Array] = []
        self._positions: dict[tuple, int] = {}

    def add(self, array: Array) -> int:
        """The array's number in the file."""
        key = (array.dtype.str, array.shape, array.flags.f_contiguous, hashlib.sha256(array.tobytes("A")).digest())
        if key not in self._positions:
            self._positions[key] = len(self._arrays)
            self._arrays.append(array)
        return self._positions[key]

    def content(self, manifest: dict[str, Any], state: Any) -> bytes:
        if sum(array.nbytes for array in self._arrays) > MAX_BYTES:
            raise TooLargeError
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("manifest.json", json.dumps(manifest))
            archive.writestr("model.json", json.dumps(state))
            for position, array in enumerate(self._arrays):
                with archive.open(f"arrays/{position}.npy", "w") as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)
        return buffer.getvalue()


class ArchiveReader:
    """Reads members on demand. Whatever is built from them is paid for with `spend` first."""

    def __init__(self, content: bytes) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(content))
        self._arrays: dict[int, Array] = {}
        self._finite: dict[int, bool] = {}
        self.limit, self._spent = max(MAX_BYTES, min(_GROWTH * len(content), memory_budget())), 0.0
        if sum(member.file_size for member in self._zip.infolist()) > MAX_BYTES:
            raise TooLargeError

    def spend(self, size: float) -> None:
        self._spent += size
        if self._spent > self.limit:
            raise TooLargeError(self.limit)

    def json(self, name: str) -> Any:
        member, size = self._open(name)
        self.spend(3 * size)  # as bytes, as text, and as the strings cut from it
        text = member.read(size)
        widened = 0 if text.isascii() else 6 * size
        self.spend(widened + sum(cost * text.count(mark) for mark, cost in _JSON_BYTES.items()))
        try:
            return json.loads(text)
        except ValueError:
            raise PartError(name, "is not JSON") from None

    def array(self, position: int) -> Array:
        if position not in self._arrays:
            name = f"arrays/{position}.npy"
            member, size = self._open(name)
            try:
                shape, _, dtype = _NPY_HEADERS[np.lib.format.read_magic(member)](member)
                # An empty array holds no bytes, however many rows it claims.
                self.spend(_ARRAY_BYTES + prod(max(length, 1) for length in shape) * max(dtype.itemsize, 1))
                if prod(shape) * dtype.itemsize != size - member.tell():
                    raise PartError(name, "does not hold the array that its header describes")
                member.seek(0)
                self._arrays[position] = np.lib.format.read_array(member, allow_pickle=False)
            except (KeyError, ValueError):
                raise PartError(name, "is not a plain NumPy array") from None
        return self._arrays[position]

    def holds_array(self, position: int) -> bool:
        return f"arrays/{position}.npy" in self._zip.NameToInfo

    def is_finite(self, position: int) -> bool:
        if position not in self._finite:
            self._finite[position] = bool(np.isfinite(self.array(position)).all())
        return self._finite[position]

    def _open(self, name: str) -> tuple[IO[bytes], int]:
        if (member := self._zip.NameToInfo.get(name)) is None:
            raise PartError(name, "is missing")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # zipfile cannot bound the others
            raise PartError(name, "is not compressed with deflate")
        return self._zip.open(member), member.file_size
