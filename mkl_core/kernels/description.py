"""Kernels and dictionaries as plain JSON values, and back."""

from typing import Any

from mkl_core.errors import InputError
from mkl_core.kernels.blocks import Block
from mkl_core.kernels.dictionary import Dictionary
from mkl_core.kernels.families import FAMILIES, Kernel
from mkl_core.phrases import quoted

_RESERVED = ("family", "scope", "columns", "source")


def describe_kernel(kernel: Kernel) -> dict[str, Any]:
    """``{"family": name, **parameters}``. Refuses a kernel that could not be read back."""
    family, described = kernel.family, parameters(kernel)
    if FAMILIES.get(family) is not type(kernel):
        raise InputError(
            f"{family} is not a registered kernel family, so a file cannot hold it. Call "
            f"mkl_core.extending.FAMILIES.add({family}) before the file is written, and before it is read."
        )
    if taken := [name for name in described if name in _RESERVED]:
        raise InputError(f"A file uses {quoted(taken)} for itself, so {family} cannot. Rename the parameter.")
    return {"family": family, **kernel.as_json()}


def kernel_from(described: dict[str, Any]) -> Kernel:
    arguments = dict(described)
    family = FAMILIES.named(arguments.pop("family", None))
    try:
        return family.from_described(arguments)
    except TypeError:
        raise InputError(f"A {family.__name__} kernel does not take {quoted(arguments)}.") from None


def describe_dictionary(dictionary: Dictionary) -> list[dict[str, Any]]:
    return [
        {**describe_kernel(block.kernel), "scope": block.scope, "columns": block.columns, "source": block.source}
        for block in dictionary.blocks
    ]


def dictionary_from(described: list[dict[str, Any]]) -> Dictionary:
    blocks = []
    for entry in map(dict, described):
        scope, columns, source = entry.pop("scope", "all"), entry.pop("columns", None), entry.pop("source", None)
        blocks.append(Block(kernel_from(entry), scope, None if columns is None else tuple(columns), source))
    return Dictionary(tuple(blocks))


def parameters(kernel: Kernel) -> dict[str, Any]:
    return kernel.described()
