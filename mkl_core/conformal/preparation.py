"""Which rows may set the scaling, the widths and the ranks.

Preparation uses no labels, yet it can break the guarantee: rows that set the scale look more ordinary than a new row
does. benchmarks/preparation_leak.py measures where that matters, and the limits below come from it.
"""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from mkl_core.arrays import Array
from mkl_core.data.schema import Rows, Schema
from mkl_core.kernels.encoding import Encoder
from mkl_core.kernels.families import Kernel

Preparation = Literal["joint", "training", "part"]

JOINT_BELOW = 200
BLEND_SHORTCUT_FROM = 50
MAX_INFLUENCE = 0.02
PREPARING_SHARE = 0.25
_JOINT_WIDTH = 1_200  # past this, preparing for each new row takes too long

PART_NOTE = (
    "A quarter of the rows set the scaling, and the others are ranked. So the scaling cannot leak, even with many "
    "columns, heavy tails, free text or an indefinite kernel."
)


def choose_preparation(
    schema: Schema, rows: Rows, kernels: Iterable[Kernel], scaled: bool = True, shortcut_from: int | None = None
) -> Preparation:
    """Two ways are exact: "joint" prepares anew with each new row, and "part" on rows that are not ranked.

    "training" prepares once on all training rows. It is a shortcut, taken only where its effect is lost in noise.
    ``scaled`` is False if the predictor does not depend on the columns' means and spreads.
    """
    encoder = Encoder.fit(schema, rows)
    learned = scaled or bool(schema.word_columns)  # categories are learned even where nothing is scaled
    delicate = any(kernel.reads == "text" or not kernel.definite for kernel in kernels)
    enough = len(rows) >= min(shortcut_from or JOINT_BELOW, JOINT_BELOW)
    if enough and not delicate and not (learned and _most_influence(encoder, rows) > MAX_INFLUENCE):
        return "training"
    return "joint" if len(rows) < JOINT_BELOW and encoder.width <= _JOINT_WIDTH else "part"


def _most_influence(encoder: Encoder, rows: Rows) -> float:
    """A source is scaled on the rows that have it, and those may have a promise of their own."""
    points, schema = encoder(rows), encoder.schema
    having = ((name, have) for name, have in schema.having(rows).items() if have.any())
    views = (points[have][:, encoder.positions(schema.sources[str(name)])] for name, have in having)
    return max(map(influence, [points, *views]))


def influence(points: Array) -> float:
    """How far a row sways the scaling: its squared shares of the columns' variances, summed, on average over rows.

    It is about kurtosis × columns / rows², so it grows with width and with heavy tails alike.
    """
    squares = (points - points.mean(axis=0)) ** 2
    shares = squares / np.maximum(squares.sum(axis=0), 1e-300)
    return float(np.vdot(shares, shares) / len(points))
