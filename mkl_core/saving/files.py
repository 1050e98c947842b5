"""Writing a file so that it is whole or not there."""

import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from mkl_core.errors import InputError
from mkl_core.reading.limits import MAX_BYTES, MEGABYTE


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """An existing file is replaced only once the new one is safely on disk, and keeps its permissions.

    A link is followed. A pipe or a device is written to as it is.
    """
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            Path(path).write_bytes(content)
        else:
            _replace(Path(os.path.realpath(path)), content)
    except OSError as error:
        raise InputError(f"“{path}” cannot be written: {error.strerror}. Choose another path.") from None


def _replace(target: Path, content: bytes) -> None:
    # A model holds training rows, so a draft that a kill leaves behind is in plain sight, and named after its file.
    draft = target.with_name(f"{target.name[:40]}.{secrets.token_hex(4)}.part")
    try:
        if not (whole := _write_unnamed(target, draft, content)):
            with (whole := draft).open("xb") as stream:
                _fill(stream, draft, target, content)
        whole.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _write_unnamed(target: Path, draft: Path, content: bytes) -> Path | None:
    """A file that has no name until it is whole, so a kill leaves nothing. None where the system has no such files.

    A link cannot replace a file, so where ``target`` exists the name is ``draft``.
    """
    if not hasattr(os, "O_TMPFILE"):
        return None
    with suppress(OSError), open(os.open(target.parent, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb") as stream:
        handle = Path(f"/proc/self/fd/{stream.fileno()}")
        _fill(stream, handle, target, content)
        name = draft if target.exists() else target
        os.link(handle, name, src_dir_fd=stream.fileno())  # only with a descriptor does Python follow the handle
        return name
    return None


def _fill(stream: BinaryIO, path: Path, target: Path, content: bytes) -> None:
    if target.exists():
        shutil.copymode(target, path)
    stream.write(content)
    stream.flush()
    os.fsync(stream.fileno())


def read_limited(path: str | os.PathLike[str]) -> bytes:
    """A file's bytes, refused unread if there are more than 200 MB."""
    try:
        if (size := Path(path).stat().st_size) > MAX_BYTES:
            raise InputError(
                f"“{path}” has {size / MEGABYTE:,.0f} MB, and the limit is {MAX_BYTES / MEGABYTE:,.0f} MB. "
                "Use a smaller file."
            )
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"“{path}” cannot be read: {error.strerror}. Check the path.") from None
