"""Ready-made dictionaries, by the question that each one answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from mkl_core.errors import InputError
from mkl_core.kernels.dictionary import Dictionary, margin_default, on_each, on_pairs, on_sources
from mkl_core.kernels.families import Gaussian, Linear
from mkl_core.studies.relevance.experiments import THIRTY_KERNELS

Sources = Mapping[str, Sequence[str]]
PAIR_COLUMNS = range(3, 61)
"""With fewer columns there are too few pairs to choose among, and with more, too many to read."""


@dataclass(frozen=True)
class Preset:
    title: str
    summary: str
    build: Callable[[Sequence[str] | None, Sources], Dictionary]


def _by_source(_: Sequence[str] | None, sources: Sources) -> Dictionary:
    if not sources:
        raise InputError(
            "No sources are named, and the column names suggest none. Group the columns into sources first."
        )
    return on_sources(Gaussian(), sources=sources)


PRESETS = {
    "pairs": Preset(
        "Pairs, straight-line",
        "Which two measurements say most? Quick, but blind to curves and interactions.",
        lambda columns, _: on_pairs(Linear(), columns=columns),
    ),
    "curved_pairs": Preset(
        "Pairs, curved",
        "Also finds pairs that matter only together. Slower.",
        lambda columns, _: on_pairs(Gaussian(), columns=columns),
    ),
    "each": Preset(
        "Each measurement",
        "Which single measurements matter, as a line or as a curve?",
        lambda columns, _: on_each(Linear(), Gaussian(), columns=columns),
    ),
    "sources": Preset("Sources", "Which groups of columns matter? One curved kernel for each source.", _by_source),
    "shapes": Preset(
        "Shapes on all columns",
        "How smooth is the pattern? Seven Gaussian widths and three polynomials.",
        lambda columns, _: margin_default().on(columns),
    ),
    "thirty": Preset(
        "Koltchinskii's 30 kernels",
        "Gaussian σ² = 1…10, polynomial d = 1…10 and sigmoid r = 1…10.",
        lambda columns, _: THIRTY_KERNELS.on(columns),
    ),
}
