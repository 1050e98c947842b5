"""The kernel blend, the default predictor."""

from typing import Any, Self

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.base import ConformalClassifier
from mkl_core.conformal.blend.full import FullBlend
from mkl_core.conformal.blend.members import Recipe
from mkl_core.conformal.blend.split import SplitBlend
from mkl_core.conformal.preparation import PART_NOTE, TEACHING_SHARE, choose_preparation
from mkl_core.conformal.reference import Reference
from mkl_core.data.schema import Rows
from mkl_core.kernels.dictionary import Dictionary
from mkl_core.limits import EXACT_ROWS
from mkl_core.models import inputs
from mkl_core.models.splits import random_part
from mkl_core.resources import memory_budget, one_thread, require_memory

_CALIBRATION_SHARE = 0.25
_MAX_CALIBRATION_ROWS = 10_000


class ConformalMKLClassifier(ConformalClassifier):
    """Kernel ridge machines, blended for the fewest multiple predictions, with no row set aside.

    For each new row and candidate label, every machine's leave-one-out predictions are updated to include that row.
    With these as the columns of F, the weights w ≥ 0 minimise ‖y − Fw‖² + 3‖w − 1/M‖², and row i scores −y_i(Fw)_i.
    All n + 1 rows are treated alike, so this is full conformal prediction.

    Past 2,500 rows the machines are low-rank and a part of the rows is held out for calibration.

    Parameters
    ----------
    kernels : Dictionary, optional
        A member is a named source's kernel, or the mean of one kernel over its scope. By default there are eight on
        all columns, half of them on ranks.
    per_class : bool
        Rank only among rows with the candidate label, so that the promise holds within each class.
    smooth : bool
        Break ties at random, from ``random_state``.
    """

    def __init__(
        self,
        kernels: Dictionary | None = None,
        *,
        per_class: bool = False,
        smooth: bool = False,
        standardize: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.kernels = kernels
        self.per_class = per_class
        self.smooth = smooth
        self.standardize = standardize
        self.random_state = random_state

    @one_thread()
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to X of shape (rows, columns). With ``groups``, a row is scored with its whole group left out."""
        frame = self._training_frame(X)
        self.classes_, codes = inputs.class_codes(y, len(frame))
        units, self._seed = inputs.group_codes(groups, len(frame)), inputs.seed_of(self.random_state)
        recipe = Recipe.of(self.kernels, frame, self.standardize)
        self.guarantee_, self.notes_ = "full", []
        rows, needed = recipe.schema.read(frame), 8.0 * (recipe.n_machines + 4) * len(frame) ** 2
        self.reference_ = Reference.of(recipe.schema, rows)
        self._blend: FullBlend | SplitBlend
        if len(rows) > EXACT_ROWS or needed > memory_budget() / 2:
            share = min(_CALIBRATION_SHARE, _MAX_CALIBRATION_ROWS / len(rows))
            ranked = random_part(len(rows), share, self._seed, groups=units)
            self._blend = SplitBlend.fit(recipe, rows, codes, len(self.classes_), ranked, self._seed)
            self.notes_.append(
                f"With {len(rows):,} rows the blend uses low-rank kernels, and holds {ranked.sum():,} rows out for "
                "calibration. The guarantee is unchanged."
            )
        else:
            needed += 48.0 * rows.numbers.size
            require_memory(needed, f"The blend on {len(rows):,} rows", "Use fewer rows, columns or kernels.")
            self._blend = self._full_blend(recipe, rows, codes, units)
            ranked = self._blend.ranked
        self.n_ranked_ = self._count_ranked(codes[ranked])
        return self

    def _full_blend(self, recipe: Recipe, rows: Rows, codes: Array, groups: Array | None) -> FullBlend:
        kernels = (member.kernel for member in recipe.members)
        preparation = choose_preparation(recipe.schema, rows, kernels)
        teaching = ranked = np.ones(len(rows), dtype=bool)
        if preparation == "part":
            teaching = random_part(len(rows), TEACHING_SHARE, self._seed, groups=groups)
            ranked = ~teaching
            self.notes_.append(PART_NOTE)
        panel = None if preparation == "joint" else recipe.taught_by(rows[teaching])
        return FullBlend(recipe, panel, rows, codes, len(self.classes_), groups, teaching, ranked)

    def _rank_counts(self, frame: pd.DataFrame) -> Array:
        return self._blend.rank_counts(self.reference_.schema.read(frame), self.per_class)
