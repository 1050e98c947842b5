"""From the choices on the Kernels and Data pages to a dictionary."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import product
from typing import Any

import mkl_core as mkl
from mkl_core import Dictionary, Kernel
from mkl_core.data.sources import among, suggest_sources
from mkl_core.extending import FAMILIES, Control
from mkl_core.phrases import quoted
from mkl_core.studies.presets import PRESETS
from mkl_core.studies.relevance.experiments import PAIR_PANELS, THIRTY_PANELS
from pages.common import choices, loading
from pages.common.declared import DECLARED
from pages.common.loading import Loaded

BY_HAND = "\0by hand"
STANDARD = "standard"
SCOPES = ("each", "pairs", "sources", "all together")


def offered() -> dict[str, tuple[str, str]]:
    """Each preset's title and summary."""
    presets = {key: (preset.title, preset.summary) for key, preset in PRESETS.items()}
    if not _has_special_sources():
        summary = "A line and a curve for each measurement. Class tightening uses shapes."
        presets = {STANDARD: ("Standard", summary)} | presets
    if choices.source() == "wdbc":
        summary = "Straight-line pairs, with panels at the values of ε in his slides."
        presets = {"slide_pairs": ("Koltchinskii's pair experiment", summary)} | presets
    presets["hand"] = ("By hand", "Any families, scopes and parameters.")
    if choices.get("kernels") or choices.get("preset") == "file":
        presets["file"] = ("From the settings file", "The kernels that came with the settings you loaded.")
    return presets


def preset() -> str:
    chosen = choices.get("preset") or ("sources" if loading.loaded().table.joined else None)
    return next(key for key in (chosen, choices.default("preset"), STANDARD, "each") if key in offered())


def _has_special_sources() -> bool:
    return bool(text_sources() or matrices())


def text_sources() -> list[str]:
    """One that is left out for now stays chosen, for when it is brought back."""
    return [name for name in choices.get("text_sources") if _is_free(name)]


def matrices() -> dict[str, tuple[str, Kernel]]:
    return {name: source for name, source in choices.get("matrices").items() if _is_free(source[0])}


def _is_free(column: str) -> bool:
    return column not in (choices.get("target"), choices.get("group"), *choices.get("exclude"))


def sources(columns: Sequence[str]) -> dict[str, list[str]]:
    """The named sources, or else those that the columns' names suggest, cut to the columns in use."""
    return among(columns, suggest_sources(columns) if (named := named_sources()) is None else named)


def named_sources(data: Loaded | None = None) -> Mapping[str, Sequence[str]] | None:
    """The visitor's, or else the files that were joined."""
    if (named := choices.get("sources")) is not None:
        return named
    return (data or loading.loaded()).table.sources


def source_names(data: Loaded) -> set[str]:
    """Those that a price may name, beside the columns."""
    if set(choices.get("prices")) <= set(data.table.frame):
        return set()
    return set(named_sources(data) or suggest_sources([name for name in data.table.frame if _is_free(name)]))


def dictionary(columns: Sequence[str], usable: Collection[str]) -> Dictionary | None:
    """None leaves each estimator its own kernels. A settings file's kernels lose the columns not among ``usable``."""
    key, named = preset(), sources(columns)
    if key == STANDARD or (key == "file" and choices.get("kernels") is None and not _has_special_sources()):
        return None
    looked_at = None if key in ("file", "sources") else _looked_at(columns)
    kernels = Dictionary()
    if key == "file":
        kernels = (choices.get("kernels") or kernels).without(lost_columns(usable))
    elif key == "hand":
        kernels = _by_hand(looked_at, named)
    elif columns:
        kernels = PRESETS["pairs" if key == "slide_pairs" else key].build(looked_at, named)
    for column in text_sources():
        kernels += mkl.on_each(mkl.Text(), columns=[column])
    for name, (id_column, matrix) in matrices().items():
        kernels += mkl.on_sources(matrix, sources={name: [id_column]})
    if not kernels.blocks:
        raise mkl.InputError("No kernel is chosen. Pick a preset, or give a family at least one scope.")
    return kernels


def _looked_at(columns: Sequence[str]) -> list[str] | None:
    """None for all of them."""
    subset = choices.get("subset")
    chosen = (
        choices.get("columns") if subset == BY_HAND else sources([*columns, *choices.get("exclude")]).get(subset, ())
    )
    if chosen and set(chosen).isdisjoint(columns):
        raise mkl.InputError(
            f"None of the measurements chosen for the kernels is in use any more: {quoted(chosen)}. "
            "Choose others, or bring them back on the Data page."
        )
    return [name for name in chosen if name in columns] or None


def lost_columns(usable: Collection[str]) -> list[str]:
    """The columns that a settings file's kernels name, and that are no longer there to look at."""
    return [name for name in (choices.get("kernels") or Dictionary()).named_columns if name not in usable]


def choices_for(settings: mkl.Settings) -> dict[str, Any]:
    """The reverse of `dictionary`: sources, and text and matrices at the end, go back to where they are edited."""
    blocks, texts, matrices = list(settings.kernels.blocks if settings.kernels else ()), list[str](), dict[str, Any]()
    while blocks and isinstance(blocks[-1].kernel, mkl.Precomputed) and blocks[-1].source and blocks[-1].columns:
        if blocks[-1].source in matrices or len(blocks[-1].columns) > 1:
            break
        last = blocks.pop()
        matrices = {str(last.source): (next(iter(last.columns or ())), last.kernel)} | matrices
    while blocks and (blocks[-1].kernel, blocks[-1].scope) == (mkl.Text(), "each") and blocks[-1].columns:
        texts[:0] = map(str, blocks.pop().columns or ())
    kernels = settings.kernels and Dictionary(tuple(blocks))
    named = {block.source: tuple(map(str, block.columns)) for block in blocks if block.source and block.columns}
    editable = named and not settings.panels and kernels == PRESETS["sources"].build(None, named)
    made = {
        "kernels": kernels,
        "sources": settings.sources or named or None,
        "text_sources": tuple(texts),
        "matrices": matrices,
    }
    return made | {"preset": "sources" if editable else "file"}


def panels() -> tuple[float, ...]:
    """The slides' values of ε, which mean something only with their loss and penalty."""
    if preset() == "file":
        return choices.get("panels")
    if any(choices.get(name) != DECLARED[name].default for name in ("loss", "penalty")):
        return ()
    return {"slide_pairs": PAIR_PANELS, "thirty": THIRTY_PANELS}.get(preset(), ())


def hand_families() -> dict[str, type[Kernel]]:
    return {name: family for name, family in FAMILIES.items() if family.reads == "number"}


def _by_hand(columns: Sequence[str] | None, named: dict[str, list[str]]) -> Dictionary:
    kernels = Dictionary()
    for family in hand_families():
        for scope in choices.get("hand_scopes").get(family, ()):
            if scope == "sources":
                PRESETS["sources"].build(None, named)  # refuses when there are none
                kernels += mkl.on_sources(*_members(family), sources=named)
            else:
                on = {"each": mkl.on_each, "pairs": mkl.on_pairs}.get(scope, mkl.on_all)
                kernels += on(*_members(family), columns=columns)
    return kernels


def _members(family: str) -> list[Kernel]:
    """A kernel for every combination of the values typed. A blank leaves its parameter at the default."""
    typed = {control.parameter: _numbers(family, control) for control in FAMILIES[family].controls}
    given = {parameter: values for parameter, values in typed.items() if values}
    return [FAMILIES[family](**dict(zip(given, values, strict=True))) for values in product(*given.values())]


def _numbers(family: str, control: Control) -> list[float]:
    typed = choices.get("hand_values").get(f"{family}.{control.parameter}", "")
    try:
        values = [float(word) for word in re.split(r"[;\s]+|,\s+", typed.strip(" ,;")) if word]
    except ValueError:
        raise mkl.InputError(
            f"The {family} {control.symbol} is “{typed}”. Write numbers with spaces between, as in 0.5 2."
        ) from None
    return [int(value) if value.is_integer() else value for value in values]
