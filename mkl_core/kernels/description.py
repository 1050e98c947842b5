"""A dictionary as plain JSON values, and back."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from mkl_core.errors import InputError
from mkl_core.kernels.dictionary import Block, Dictionary
from mkl_core.kernels.families import Gaussian, Kernel, Laplace, Linear, Polynomial, Sigmoid, Text
from mkl_core.kernels.precomputed import Precomputed
from mkl_core.phrases import quoted

FAMILIES: dict[str, type[Kernel]] = {
    family.__name__: family for family in (Linear, Gaussian, Laplace, Polynomial, Sigmoid, Text, Precomputed)
}


def describe_dictionary(dictionary: Dictionary) -> list[dict[str, Any]]:
    return [
        {"family": b.kernel.family, **parameters(b.kernel), "scope": b.scope, "columns": b.columns, "source": b.source}
        for b in dictionary.blocks
    ]


def dictionary_from(described: list[dict[str, Any]]) -> Dictionary:
    blocks = []
    for entry in map(dict, described):
        family, scope = entry.pop("family", None), entry.pop("scope", "all")
        columns, source = entry.pop("columns", None), entry.pop("source", None)
        if family not in FAMILIES:
            raise InputError(f"The kernel family is “{family}”. Use {', '.join(FAMILIES)}.")
        if family == "Precomputed":
            entry = {"matrix": pd.DataFrame(entry.get("values"), index=entry.get("ids"), columns=entry.get("ids"))}
        try:
            kernel = FAMILIES[family](**entry)
        except TypeError:
            raise InputError(f"A {family} kernel does not take {quoted(entry)}.") from None
        blocks.append(Block(kernel, scope, None if columns is None else tuple(columns), source))
    return Dictionary(tuple(blocks))


def parameters(kernel: Kernel) -> dict[str, Any]:
    if isinstance(kernel, Precomputed):
        return {"ids": kernel.ids, "values": kernel.values.tolist()}
    return {name: value for name, value in asdict(kernel).items() if (name, value) != ("stretch", 1)}
