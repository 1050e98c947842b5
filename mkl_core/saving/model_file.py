"""The model file: a versioned zip of JSON and arrays, with no pickle. docs/model-file.md describes it."""

import os
import zipfile
import zlib
from collections import ChainMap
from importlib.metadata import PackageNotFoundError, version
from tokenize import TokenError
from typing import Any

from sklearn.utils.validation import check_is_fitted

from mkl_core.errors import InputError
from mkl_core.saving.archive import ArchiveReader, ArchiveWriter, PartError, TooLargeError
from mkl_core.saving.codecs import COUNT, Place
from mkl_core.saving.files import read_limited, write_atomically
from mkl_core.saving.state.estimators import MODEL, STATES, TRAINED
from mkl_core.saving.version_1 import read_version_1
from mkl_core.saving.version_2 import from_version_2

FORMAT = "kernelscope-model"
FORMAT_VERSION = 3
ESTIMATORS: tuple[type, ...] = tuple(made for made, _ in TRAINED.values())
HOLDS_ROWS = "The model file holds training rows. Share it only with people who may see the data."
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError, OverflowError, TokenError)


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted Kernelscope estimator, with its preprocessing, to a file.

    The file holds training rows, so share it only with people who may see the data.

    Parameters
    ----------
    model : estimator
        Any of Kernelscope's estimators, fitted.
    path : str or path
        Where to write. The name usually ends in ``.kscope``. A file that is there is replaced only once the new one
        is whole.

    Raises
    ------
    TypeError
        If the model is or contains another library's estimator, other than the logistic regression of a
        `CrossConformalClassifier`, or a kernel, loss or penalty whose class is not registered.
    InputError
        If the path cannot be written, or the model is too large: over 200 MB unpacked, or too large to load.

    See Also
    --------
    load : Read the file.

    Examples
    --------
    >>> from pathlib import Path
    >>> from sklearn.datasets import load_iris
    >>> import mkl_core as mkl
    >>> X, y = load_iris(return_X_y=True)
    >>> mkl.save(mkl.ConformalKNNClassifier(k=5).fit(X, y), "iris.kscope")
    >>> Path("iris.kscope").exists()
    True
    """
    write_atomically(path, model_bytes(model))


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` or ``kernelscope fit`` wrote, in this or any earlier version.

    The file is checked as it is read, and no code in it is run.

    Parameters
    ----------
    path : str or path
        The model file.

    Returns
    -------
    estimator
        It has the parameters and fitted attributes that it was saved with, and predicts exactly as it did. A
        ``random_state`` that was a generator comes back as None.

    Raises
    ------
    InputError
        If the file is damaged, too large or of a newer format, or needs a kernel family that is not registered.

    See Also
    --------
    save : Write the file.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> import mkl_core as mkl
    >>> X, y = load_iris(return_X_y=True)
    >>> model = mkl.ConformalKNNClassifier(k=5).fit(X, y)
    >>> mkl.save(model, "iris.kscope")
    >>> loaded = mkl.load("iris.kscope")
    >>> loaded
    ConformalKNNClassifier(k=5)
    >>> bool((loaded.predict_p(X[:3]) == model.predict_p(X[:3])).all())
    True
    """
    return model_from(read_limited(path), str(path))


def model_bytes(model: Any) -> bytes:
    if type(model) not in (made for made, _ in STATES.values()):
        raise TypeError(f"A model file holds only Kernelscope's own estimators, not a {type(model).__name__}.")
    check_is_fitted(model)
    archive, manifest = ArchiveWriter(), {"format": FORMAT, "version": FORMAT_VERSION, "written_by": _release()}
    try:
        content = archive.content(manifest, MODEL.write(model, archive))
        _read(content, "The model")  # a file that would not open is never written
    except TooLargeError as error:
        raise InputError(f"The model {error} Fit it on fewer rows or kernels.") from None
    except PartError as error:
        raise InputError(f"The model cannot be saved: its part “{error.part}” {error.problem}. Fit it again.") from None
    return content


def model_from(content: bytes, name: str) -> Any:
    try:
        return _read(content, name)
    except InputError:
        raise
    except TooLargeError as error:
        raise InputError(f"“{name}” {error} Kernelscope writes none so large.") from None
    except PartError as error:
        raise InputError(f"“{name}” {error.verdict}: its part “{error.part}” {error.problem}. {error.remedy}") from None
    except _DAMAGE as error:
        raise InputError(
            f"“{name}” is damaged, or is not a Kernelscope model file. Save or download it again."
        ) from error


def _read(content: bytes, name: str) -> Any:
    archive = ArchiveReader(content)
    manifest = archive.json("manifest.json")
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise ValueError("Not a model file")
    written_as = COUNT.read(manifest.get("version"), Place(archive, "manifest.version", ChainMap()))
    if written_as > FORMAT_VERSION:
        raise InputError(
            f"“{name}” has model format version {written_as}, which is newer than this Kernelscope "
            f"reads ({FORMAT_VERSION}). Upgrade Kernelscope."
        )
    state = read_version_1(archive) if written_as == 1 else archive.json("model.json")
    if written_as <= 2:
        state = from_version_2(state)
    return MODEL.read(state, Place(archive, "model", ChainMap()))


def _release() -> str | None:
    try:
        return version("kernelscope")
    except PackageNotFoundError:  # a checkout that was never installed
        return None
