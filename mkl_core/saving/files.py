"""Writing a file so that it is whole or not there."""

import os
import secrets
import shutil
from pathlib import Path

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
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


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
