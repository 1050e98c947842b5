"""The rows that k-NN ranks a new row among, and the metric that it measures them in."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.neighbours import Neighbourhood
from mkl_core.data.schema import Rows, Schema
from mkl_core.kernels.blocks import KernelSpec
from mkl_core.kernels.lacking import only
from mkl_core.kernels.metric import KernelMetric, WeightedKernel
from mkl_core.kernels.preparation_limits import PreparationLimits
from mkl_core.kernels.prepared import prepare
from mkl_core.lazy import cached_property
from mkl_core.models.splits import at_most
from mkl_core.progress import track
from mkl_core.resources import chunks


@dataclass(frozen=True)
class KnownRows:
    """The training rows in a metric. Without a ``metric``, the mean of ``specs`` is prepared anew for each new row."""

    schema: Schema
    rows: Rows
    codes: Array
    groups: Array | None
    in_calibration: Array
    k: int
    metric: KernelMetric | None
    specs: list[KernelSpec]
    standardize: bool
    limits: PreparationLimits

    @cached_property
    def _fixed(self) -> tuple[KernelMetric, list[Array], Neighbourhood]:
        assert self.metric
        return self._measured(self.metric)

    def _measured(self, metric: KernelMetric) -> tuple[KernelMetric, list[Array], Neighbourhood]:
        views = metric.views(self.rows)

        def distances_from(part: slice) -> Array:
            return metric.distances([view[part] for view in views], views)

        return metric, views, Neighbourhood.of(distances_from, self.codes, self.k, self.groups)

    def distances_to_known(self, new: Rows) -> Iterator[tuple[Neighbourhood, Array]]:
        """For each batch of new rows, the neighbour lists that apply and the distances (batch, rows)."""
        batches = chunks(len(new), 8 * len(self.rows)) if self.metric else [slice(i, i + 1) for i in range(len(new))]
        for part in track(batches, "Predicting"):
            if self.metric:
                metric, views, neighbourhood = self._fixed
            else:
                together = self.rows.followed_by(new[part])
                joint = mean_metric(self.specs, self.schema, together, self.standardize, self.limits)
                metric, views, neighbourhood = self._measured(joint)
            yield neighbourhood, metric.distances(metric.views(new[part]), views)


def mean_metric(
    specs: list[KernelSpec], schema: Schema, rows: Rows, standardize: bool, limits: PreparationLimits
) -> KernelMetric:
    encoder = limits.encoder(schema, rows, standardize)
    anchors = rows[at_most(len(rows), limits.anchor_rows, 0)]
    points, having, parts = encoder(anchors), schema.having(anchors), []
    for spec in specs:
        positions = encoder.positions(spec.columns)
        prepared, _ = prepare(spec.kernel, only(points[:, positions], having.get(spec.source)), limits=limits)
        untightened = np.zeros((0, len(positions))), np.zeros(0)
        parts.append(WeightedKernel(1 / len(specs), positions, *untightened, prepared, spec.source))
    return KernelMetric(encoder, parts)
