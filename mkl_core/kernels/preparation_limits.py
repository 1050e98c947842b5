"""The limits under which rows are coded and kernels prepared."""

from dataclasses import dataclass

from mkl_core.data.schema import Rows, Schema
from mkl_core.kernels import encoding, factors
from mkl_core.kernels.encoding import Encoder
from mkl_core.kernels.families import decay
from mkl_core.limits import MAX_METRIC_ROWS

GAIN_ROWS = 300


@dataclass(frozen=True)
class PreparationLimits:
    """A model that prepares anything after its fit carries these, so that a change of default cannot alter it.

    Attributes
    ----------
    max_levels, max_terms : int
        The most levels of a category, and terms of a text, that are coded.
    min_gaps_for_level : int
        The fewest gaps in a category that are a level of their own.
    width_rows, gain_rows, anchor_rows : int
        The most rows that set a median width, the gains of a mean over a scope, and the scale of a k-NN metric.
    residual_trace : float
        The share of an indefinite kernel's positive part that its features may leave out.
    """

    max_levels: int
    max_terms: int
    min_gaps_for_level: int
    width_rows: int
    gain_rows: int
    anchor_rows: int
    residual_trace: float

    @classmethod
    def current(cls) -> "PreparationLimits":
        """Those of a model that is fitted today."""
        coding = (encoding.MAX_ENCODED_CATEGORIES, encoding.MAX_TERMS, encoding.MIN_GAPS_FOR_LEVEL)
        return cls(*coding, decay.WIDTH_ROWS, GAIN_ROWS, MAX_METRIC_ROWS, factors.RESIDUAL_TRACE)

    def encoder(self, schema: Schema, rows: Rows, standardize: bool = True) -> Encoder:
        return Encoder.fit(schema, rows, standardize, self.max_levels, self.max_terms, self.min_gaps_for_level)
