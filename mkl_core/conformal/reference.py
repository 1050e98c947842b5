"""The training rows as a yardstick: which past cases a new one resembles, and whether it is unlike them all."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from mkl_core.arrays import Array
from mkl_core.data.schema import Rows, Schema
from mkl_core.kernels.encoding import Encoder
from mkl_core.kernels.preparation_limits import PreparationLimits
from mkl_core.lazy import cached_property
from mkl_core.limits import EXACT_ROWS
from mkl_core.models.splits import at_most
from mkl_core.resources import chunks
from mkl_core.stats.weights import of_rows

_FAR = 1.5
_USUAL_SHARE = 0.99
_TIMES_SMALLER = 10
_CLEAR_OF_ZERO = 0.05


@dataclass(frozen=True)
class Reference:
    """Up to 2,500 training rows, their places in the training table, and every category that was seen.

    A new row is far if its nearest training row is over ``far_factor`` times as distant as those of ``usual_share`` of
    the training rows are. ``ranges`` has each number column's least and greatest value over all the training rows,
    and ``patterns`` each distinct row of `Schema.lacking`. ``weights`` are the kept rows' sampling weights.
    With ``groups``, a row's neighbour is sought outside its group, as that of a new group's row must be.
    """

    schema: Schema
    rows: Rows
    places: Array
    categories: dict[str, list[str]]
    far_factor: float
    usual_share: float
    limits: PreparationLimits
    ranges: Array | None = None
    patterns: Array | None = None
    weights: Array | None = None
    groups: Array | None = None

    @classmethod
    def of(cls, schema: Schema, rows: Rows, weights: Array | None = None, groups: Array | None = None) -> "Reference":
        places = at_most(len(rows), EXACT_ROWS, 0)
        words = zip(schema.word_columns, rows.words.T, strict=True)
        categories = {name: sorted(set(column) - {""}) for name, column in words if schema.kinds[name] == "category"}
        kept = rows if len(places) == len(rows) else rows[places]
        ranges = np.column_stack([np.fmin.reduce(rows.numbers), np.fmax.reduce(rows.numbers)])
        patterns = np.unique(schema.lacking(rows), axis=0) if schema.sources else None
        limits, weights, groups = PreparationLimits.current(), of_rows(weights, places), of_rows(groups, places)
        return cls(schema, kept, places, categories, _FAR, _USUAL_SHARE, limits, ranges, patterns, weights, groups)

    def on(self, columns: Collection[str]) -> "Reference":
        """The yardstick for new rows that have only ``columns``. If they have none of its own, it stays whole."""
        schema = self.schema.on(columns)
        if len(schema.kinds) in (0, len(self.schema.kinds)):
            return self
        kept = [name in schema.kinds for name in self.schema.number_columns]
        numbers, ranges = self.rows.numbers[:, kept], None if self.ranges is None else self.ranges[kept]
        words = self.rows.words[:, [name in schema.kinds for name in self.schema.word_columns]]
        categories = {name: seen for name, seen in self.categories.items() if name in schema.kinds}
        rows = Rows(numbers, words)
        return replace(self, schema=schema, rows=rows, categories=categories, ranges=ranges, patterns=None)

    @cached_property
    def _encoder(self) -> Encoder:
        return self.limits.encoder(self.schema, self.rows)

    def _points(self, rows: Rows) -> Array:
        measured = (name for name, kind in self.schema.kinds.items() if kind != "id")
        return self._encoder(rows)[:, self._encoder.positions(measured)]

    @cached_property
    def _usual_reach(self) -> float:
        """The distance within which ``usual_share`` of the distinct training rows have a neighbour."""
        points, reach = self._points(self.rows), []
        for part in chunks(len(points), len(points)):
            distances = cdist(points[part], points)
            distances[distances == 0] = np.inf
            if self.groups is not None:
                distances[self.groups[part, None] == self.groups] = np.inf
            reach.append(distances.min(axis=1))
        return float(np.quantile(np.concatenate(reach), self.usual_share, method="higher"))

    def nearest(self, new: Rows, count: int) -> Array:
        """The places of the training rows nearest to the first new row, in standardised columns."""
        distances = cdist(self._points(new[:1]), self._points(self.rows))[0]
        return self.places[np.argsort(distances, kind="stable")[:count]]

    def far(self, new: Rows) -> Array:
        """Which new rows are far from every training row. Credibility cannot tell this."""
        known = self._points(self.rows)
        reach = [cdist(self._points(new[part]), known).min(axis=1) for part in chunks(len(new), len(known))]
        return np.concatenate(reach) > self.far_factor * self._usual_reach

    def out_of_range(self, new: Rows) -> Array:
        """Which new numbers lie beyond their column's range by more than its length, of shape (rows, numbers).

        A value in too large a unit lands near zero, which is never that far. So where a range keeps clear of zero,
        a tenth of its nearer end counts as well.
        """
        if self.ranges is None:
            return np.zeros(new.numbers.shape, dtype=bool)
        (low, high), values = self.ranges.T, new.numbers
        length = high - low
        least = np.where(low > _CLEAR_OF_ZERO * length, np.maximum(low / _TIMES_SMALLER, low - length), low - length)
        most = np.where(
            -high > _CLEAR_OF_ZERO * length, np.minimum(high / _TIMES_SMALLER, high + length), high + length
        )
        measured = np.array([name not in self.schema.ids for name in self.schema.number_columns], dtype=bool)
        return ((values < least) | (values > most)) & measured

    def new_categories(self, new: Rows) -> dict[str, Array]:
        """For each category column, a mask of the new rows whose value was never seen."""
        words = dict(zip(self.schema.word_columns, new.words.T, strict=True))
        known = {name: {"", *seen} for name, seen in self.categories.items()}
        return {name: np.array([word not in seen for word in words[name]]) for name, seen in known.items()}


def unseen_patterns(model: Any, frame: pd.DataFrame) -> Array:
    """The matched rows whose pattern of sources no training row had. Nothing vouches for them, so nothing is ruled out.

    Only the sources that the model uses count.
    """
    schema, patterns = model.reference_.schema, model.reference_.patterns
    if patterns is None:
        return np.zeros(len(frame), dtype=bool)
    used = set(model.used_columns_)
    counting = [not used.isdisjoint(columns) for columns in schema.sources.values()]
    seen = {pattern.tobytes() for pattern in patterns[:, counting]}
    return np.array([own.tobytes() not in seen for own in schema.lacking(schema.read(frame))[:, counting]], dtype=bool)
