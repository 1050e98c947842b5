"""The model file: a versioned zip of JSON and arrays, with no pickle. docs/model-file.md describes it."""

import io
import json
import os
import zipfile
import zlib
from importlib.metadata import version
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from mkl_core.errors import InputError
from mkl_core.reading.limits import MAX_BYTES, MEGABYTE
from mkl_core.saving.files import read_limited, write_atomically
from mkl_core.saving.model_graph import ESTIMATORS, GraphWriter, decode

FORMAT = "kernelscope-model"
FORMAT_VERSION = 1
HOLDS_ROWS = "The model file holds training rows. Share it only with people who may see the data."
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    MemoryError,
    LookupError,
    TypeError,
    ValueError,
    AttributeError,
)


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted Kernelscope estimator, preprocessing included. The file holds training rows.

    Raises a TypeError for any other estimator.
    """
    write_atomically(path, model_bytes(model))


def load(path: str | os.PathLike[str]) -> Any:
    """Read a file that `save` wrote. The model predicts exactly as it did."""
    return model_from(read_limited(path), str(path))


def model_bytes(model: Any) -> bytes:
    if type(model) not in ESTIMATORS:
        raise TypeError(f"A model file holds only Kernelscope's own estimators, not a {type(model).__name__}.")
    check_is_fitted(model)
    graph = GraphWriter()
    described = json.dumps({"root": graph.encode(model), "objects": graph.objects}).encode()
    _check_unpacked(
        len(described) + sum(array.nbytes + 256 for array in graph.arrays), "Fit it on fewer rows or kernels."
    )
    manifest = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "written_by": version("kernelscope"),
        "arrays": len(graph.arrays),
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("manifest.json", json.dumps(manifest))
        archive.writestr("model.json", described)
        for position, array in enumerate(graph.arrays):
            with archive.open(f"arrays/{position}.npy", "w") as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
    return buffer.getvalue()


def model_from(content: bytes, name: str) -> Any:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_unpacked(sum(member.file_size for member in archive.infolist()), "Kernelscope writes none so large.")
            manifest = json.loads(archive.read("manifest.json"))
            if manifest["format"] != FORMAT:
                raise ValueError(manifest["format"])
            if manifest["version"] > FORMAT_VERSION:
                raise InputError(
                    f"“{name}” has model format version {manifest['version']}, which is newer than this Kernelscope "
                    f"reads ({FORMAT_VERSION}). Upgrade Kernelscope."
                )
            members = (io.BytesIO(archive.read(f"arrays/{position}.npy")) for position in range(manifest["arrays"]))
            arrays = [np.lib.format.read_array(member, allow_pickle=False) for member in members]
            described = json.loads(archive.read("model.json"))
        model = decode(described["root"], described["objects"], arrays)
        if type(model) not in ESTIMATORS:
            raise TypeError(type(model))
        check_is_fitted(model)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"“{name}” is damaged, or is not a Kernelscope model file. Save or download it again."
        ) from error
    return model


def _check_unpacked(size: int, remedy: str) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"The model takes {size / MEGABYTE:,.0f} MB unpacked, "
            f"and the limit is {MAX_BYTES / MEGABYTE:,.0f} MB. {remedy}"
        )
