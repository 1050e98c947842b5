"""Which rows may teach the scaling, the widths and the ranks.

Preparation uses no labels, yet it can break the guarantee: rows that set the scale look more ordinary than a new row
does. benchmarks/preparation_leak.py measures where that matters, and the limits below come from it.
"""

from collections.abc import Iterable
from typing import Literal

from mkl_core.kernels.encoding import Encoder
from mkl_core.kernels.families import Kernel

Preparation = Literal["joint", "training", "part"]

JOINT_BELOW = 200
ROWS_A_COLUMN = 3
TEACHING_SHARE = 0.25
_JOINT_WIDTH = 1_200  # past this, preparing for each new row takes too long

PART_NOTE = (
    "A quarter of the rows set the scaling, and the others are ranked. That keeps the guarantee exact with many "
    "columns, free text or an indefinite kernel."
)


def choose_preparation(n_rows: int, encoder: Encoder, kernels: Iterable[Kernel]) -> Preparation:
    """The way called "joint" prepares with each new row, and "part" on unranked rows: both are exact.

    "training" prepares once on all training rows. It is a shortcut, taken only where its effect is below measurement.
    """
    if n_rows < JOINT_BELOW and encoder.width <= _JOINT_WIDTH:
        return "joint"
    fragile = any(kernel.reads == "text" or not kernel.definite for kernel in kernels)
    return "part" if fragile or n_rows < ROWS_A_COLUMN * encoder.width else "training"
