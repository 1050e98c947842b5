"""Kernels, as they were asked for and as they were fitted."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mkl_core.arrays import Array
from mkl_core.errors import InputError
from mkl_core.kernels.blocks import SCOPES, Block, KernelSpec
from mkl_core.kernels.description import describe_kernel, kernel_from
from mkl_core.kernels.dictionary import Dictionary
from mkl_core.kernels.encoding import Encoder
from mkl_core.kernels.factors import FeatureMap
from mkl_core.kernels.families import FAMILIES, Additive, Kernel, Precomputed
from mkl_core.kernels.families.decay import DecayKernel
from mkl_core.kernels.metric import KernelMetric, WeightedKernel
from mkl_core.kernels.prepared import ExplicitKernel, ImplicitKernel
from mkl_core.kernels.scope_mean import ScopeMean
from mkl_core.saving import codecs as c
from mkl_core.saving.archive import ArchiveWriter, PartError
from mkl_core.saving.records import Key, record, variants
from mkl_core.saving.state.tables import ENCODER_KEY, MAX_HELD_ROWS

_KERNEL_BYTES = 300


def _stretch(kernel: Kernel) -> dict[str, float]:
    """A description leaves out a stretch of 1. The file has it always, so that a lost one is noticed."""
    return {"stretch": float(kernel.stretch)} if isinstance(kernel, DecayKernel) else {}


def _write_kernel(kernel: Kernel, archive: ArchiveWriter) -> dict[str, Any]:
    for family, (made, codec) in _SPECIAL.items():
        if type(kernel) is made:
            return {"family": family, **codec.write(kernel, archive)}
    try:
        return describe_kernel(kernel) | _stretch(kernel)
    except InputError as error:
        raise TypeError(str(error)) from None


def _read_kernel(state: Any, place: c.Place) -> Kernel:
    place.require(isinstance(state, dict), "is not a kernel")
    place.at("family").require("family" in state, "is missing")
    family = c.TEXT.read(state["family"], place.at("family"))
    if family in _SPECIAL:
        return _SPECIAL[family][1].read({name: item for name, item in state.items() if name != "family"}, place)
    if family not in FAMILIES:
        remedy = "Pass its class to mkl_core.extending.FAMILIES.add, and then load the file."
        raise PartError(place.path, f"is of the kernel family “{family[:60]}”, which is not registered here", remedy)
    place.archive.spend(_KERNEL_BYTES)
    try:
        kernel = kernel_from(state)
    except (ValueError, ArithmeticError):
        raise PartError(place.path, f"has parameters that a {family} kernel does not take") from None
    for name in kernel.described() | _stretch(kernel):
        place.at(name).require(name in state, "is missing")
    return kernel


def _read_fitted_kernel(state: Any, place: c.Place) -> Kernel:
    kernel = _read_kernel(state, place)
    place.require(not isinstance(kernel, DecayKernel) or kernel.resolved(np.zeros((1, 1))) is kernel, "has no width")
    return kernel


KERNEL = c.Codec(_write_kernel, _read_kernel)
FITTED_KERNEL = c.Codec(_write_kernel, _read_fitted_kernel)
POSITIONS = c.list_of(c.index(below="width"), "positions", distinct=True)


def _matrix_kernel(ids: tuple[str, ...], values: Array) -> Precomputed:
    kernel = object.__new__(Precomputed)  # the constructor would copy the matrix for each part that uses it
    kernel.ids, kernel.values = ids, values
    return kernel


_MATRIX = record(
    _matrix_kernel, Key("ids", c.list_of(c.TEXT, "ids", tuple, distinct=True)), Key("values", c.floats("ids", "ids"))
)
_SCOPE_MEAN = record(
    ScopeMean,
    Key("parts", c.list_of(FITTED_KERNEL, "terms")),
    Key("positions", c.list_of(c.list_of(c.WHOLE), "terms")),
    Key("gains", c.list_of(c.NUMBER, "terms", tuple)),
)
# A space keeps a name apart from that of any class that a user may register.
_SPECIAL: dict[str, tuple[type, c.Codec]] = {
    "Precomputed": (Precomputed, _MATRIX),
    "additive on ranks": (Additive, record(Additive)),
    "mean over scope": (ScopeMean, _SCOPE_MEAN),
}


def check_input(kernel: Kernel, encoder: Encoder, positions: Sequence[int], place: c.Place) -> None:
    """That the kernel can read these positions of the encoded rows."""
    if isinstance(kernel, ScopeMean):
        for part, local in zip(kernel.parts, kernel.positions, strict=True):
            place.require(local and max(local) < len(positions), "has a position out of range")
            check_input(part, encoder, [positions[position] for position in local], place)
    elif isinstance(kernel, Precomputed):
        columns = [name for name, ids in encoder.schema.ids.items() if ids == kernel.ids]
        place.require(
            any(list(encoder.slots[name]) == list(positions) for name in columns), "does not fit an id column"
        )
        place.require(
            encoder.centre[positions[0]] == 0 and encoder.gain[positions[0]] == 1, "reads ids that are scaled"
        )


def check_columns(kernel: Kernel, columns: Sequence[str], place: c.Place) -> None:
    """That a kernel which is yet to be fitted can read these columns."""
    schema = place.known["schema"]
    place.require(columns and all(name in schema.kinds for name in columns), "does not fit the columns")
    place.require(not isinstance(kernel, ScopeMean), "is fitted already")
    if isinstance(kernel, Precomputed):
        place.require(len(columns) == 1 and schema.ids.get(columns[0]) == kernel.ids, "does not fit an id column")


def check_points(kernel: Kernel, points: Array, encoder: Encoder, positions: Sequence[int], place: c.Place) -> None:
    """That the kernel can compare these stored points with those positions of the encoded rows."""
    place.require(points.shape[1] == len(positions), "has the wrong shape for its columns")
    check_input(kernel, encoder, positions, place)
    if isinstance(kernel, Precomputed):
        place.require(np.all((points >= 0) & (points < len(kernel.ids))), "holds an id out of range")


_BLOCK = record(
    Block,
    Key("kernel", KERNEL),
    Key("scope", c.one_of(*SCOPES)),
    Key("columns", c.or_null(c.list_of(c.SCALAR, into=tuple))),
    Key("source", c.or_null(c.TEXT)),
)
DICTIONARY = c.converted(c.list_of(_BLOCK, into=tuple), lambda dictionary: dictionary.blocks, Dictionary)

BASE_KERNEL = record(
    KernelSpec,
    Key("name", c.TEXT),
    Key("subject", c.TEXT),
    Key("kernel", KERNEL),
    Key("columns", c.list_of(c.TEXT, into=tuple, distinct=True)),
    Key("block", c.WHOLE),
    Key("source", c.or_null(c.TEXT)),
)

FEATURE_MAP = record(
    FeatureMap,
    Key("kernel", FITTED_KERNEL),
    Key("landmarks", c.floats("landmarks?", "positions")),
    Key("projection", c.floats("landmarks?", "rank?")),
    Key("centre", c.floats("rank?")),
    Key("negative_share", c.NUMBER),
    Key("unexplained", c.NUMBER),
    Key("intercept", c.or_null(c.floats("rank?")), default=None),
)

_EXPLICIT = record(
    ExplicitKernel,
    Key("feature_map", c.or_null(FEATURE_MAP)),
    Key("centre", c.floats("features?")),
    Key("gain", c.NUMBER),
    Key("anchors", c.floats("anchors", "positions", finite=False)),
)
_IMPLICIT = record(
    ImplicitKernel,
    Key("kernel", FITTED_KERNEL),
    Key("anchors", c.floats("anchors", "positions", finite=False)),
    Key("averaging", c.floats("anchors")),
    Key("anchor_means", c.floats("anchors")),
    Key("gain", c.NUMBER),
)


def _check_weighted(part: WeightedKernel, place: c.Place) -> None:
    prepared, encoder, here = part.prepared, place.known["encoder"], place.at("prepared")
    here.at("anchors").require(len(prepared.anchors) <= MAX_HELD_ROWS, f"has over {MAX_HELD_ROWS:,} rows")
    lacking = np.isnan(prepared.anchors).all(axis=1) & (part.source in encoder.schema.sources)
    here.at("anchors").require(np.isfinite(prepared.anchors[~lacking]).all(), "holds a number that is not finite")
    kernel, features = None, len(part.positions)
    if isinstance(prepared, ImplicitKernel):
        kernel = prepared.kernel
    else:
        if feature_map := prepared.feature_map:
            kernel, features = feature_map.kernel, feature_map.rank
            check_points(kernel, feature_map.landmarks, encoder, part.positions, here.at("feature_map"))
            here.at("feature_map").require(features <= len(prepared.anchors), "has more features than anchors")
        here.at("centre").require(len(prepared.centre) == features, "has the wrong shape for the features")
    if kernel:
        check_points(kernel, prepared.anchors, encoder, part.positions, here)
        place.at("axes").require(kernel.reads != "id" or not len(part.axes), "would alter the ids")


_WEIGHTED = record(
    WeightedKernel,
    Key("weight", c.NUMBER),
    Key("positions", POSITIONS),
    Key("axes", c.floats("axes?", "positions")),
    Key("shrink", c.floats("axes?")),
    Key("prepared", variants({"explicit": (ExplicitKernel, _EXPLICIT), "implicit": (ImplicitKernel, _IMPLICIT)})),
    Key("source", c.or_null(c.TEXT), default=None),
    check=_check_weighted,
)
METRIC = record(KernelMetric, ENCODER_KEY, Key("parts", c.list_of(_WEIGHTED, "parts")))
