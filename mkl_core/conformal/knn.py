"""The transductive k-nearest-neighbour conformal predictor."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from mkl_core.arrays import Array
from mkl_core.checks import check_choice, check_number
from mkl_core.conformal.base import ConformalClassifier
from mkl_core.conformal.neighbours import Neighbourhood
from mkl_core.conformal.preparation import PART_NOTE, TEACHING_SHARE, choose_preparation
from mkl_core.conformal.reference import Reference
from mkl_core.data.schema import Rows, Schema
from mkl_core.errors import InputError
from mkl_core.kernels.blocks import KernelSpec
from mkl_core.kernels.dictionary import Dictionary, as_dictionary
from mkl_core.kernels.encoding import Encoder
from mkl_core.kernels.families import Kernel, Linear
from mkl_core.kernels.prepared import prepare
from mkl_core.limits import MAX_METRIC_ROWS, MAX_NEIGHBOUR_ROWS
from mkl_core.models import inputs
from mkl_core.models.margin import KernelMetric, MarginMKLClassifier, WeightedKernel
from mkl_core.models.splits import at_most, random_part
from mkl_core.progress import track
from mkl_core.resources import chunks, one_thread

PROTOCOLS = ("valid", "in_sample")


@dataclass(frozen=True)
class KnownRows:
    """The training rows in a metric. Without a ``metric``, the mean of ``specs`` is prepared anew for each new row."""

    schema: Schema
    rows: Rows
    codes: Array
    groups: Array | None
    ranked: Array
    k: int
    metric: KernelMetric | None
    specs: list[KernelSpec]
    standardize: bool

    @cached_property
    def _fixed(self) -> tuple[KernelMetric, list[Array], Neighbourhood]:
        assert self.metric
        return self._measured(self.metric)

    def _measured(self, metric: KernelMetric) -> tuple[KernelMetric, list[Array], Neighbourhood]:
        views = metric.views(self.rows)

        def distances_from(part: slice) -> Array:
            return metric.distances([view[part] for view in views], views)

        return metric, views, Neighbourhood.of(distances_from, self.codes, self.k, self.groups)

    def meet(self, new: Rows) -> Iterator[tuple[Neighbourhood, Array]]:
        """For each batch of new rows, the neighbour lists that apply and the distances (batch, rows)."""
        batches = chunks(len(new), 8 * len(self.rows)) if self.metric else [slice(i, i + 1) for i in range(len(new))]
        for part in track(batches, "Predicting"):
            if self.metric:
                metric, views, neighbourhood = self._fixed
            else:
                together = self.rows.followed_by(new[part])
                joint = _mean_metric(self.specs, self.schema, together, self.standardize)
                metric, views, neighbourhood = self._measured(joint)
            yield neighbourhood, metric.distances(metric.views(new[part]), views)


class ConformalKNNClassifier(ConformalClassifier):
    """Exact transductive conformal prediction with the k-NN score.

    A row's score is its mean distance to the k nearest rows with its label, over the same for other labels. The new
    row, with each candidate label, enters every training row's neighbour lists.

    Parameters
    ----------
    k : int
    metric : kernel, Dictionary or MarginMKLClassifier, optional
        The distance is that of the kernel's feature space. By default it is Euclidean. A `MarginMKLClassifier` is
        cloned and refitted.
    protocol : {"valid", "in_sample"}
        For a learned metric. "valid" learns it on a quarter of the rows and ranks among the rest. "in_sample" learns
        and ranks on all of them, as published, and carries no guarantee.
    per_class : bool
        Rank only among rows with the candidate label, so that the promise holds within each class.
    smooth : bool
        Break ties at random, from ``random_state``.

    Attributes
    ----------
    metric_ : MarginMKLClassifier or None
        The fitted clone.
    """

    def __init__(
        self,
        k: int = 3,
        *,
        metric: Kernel | Dictionary | MarginMKLClassifier | None = None,
        protocol: str = "valid",
        per_class: bool = False,
        smooth: bool = False,
        standardize: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.k = k
        self.metric = metric
        self.protocol = protocol
        self.per_class = per_class
        self.smooth = smooth
        self.standardize = standardize
        self.random_state = random_state

    @one_thread()
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to X of shape (rows, columns). Rows that share a group are not each other's neighbours."""
        check_number("k", self.k, 1, whole=True)
        check_choice("protocol", self.protocol, PROTOCOLS)
        if not isinstance(self.metric, Kernel | Dictionary | MarginMKLClassifier | None):
            raise InputError(f"metric is {self.metric!r}. Use a kernel, a MarginMKLClassifier or None.")
        frame = self._training_frame(X)
        self.classes_, codes = inputs.class_codes(y, len(frame))
        units, self._seed = inputs.group_codes(groups, len(frame)), inputs.seed_of(self.random_state)
        self.guarantee_, self.notes_ = "full", []
        self.sample_ = sample = at_most(len(frame), MAX_NEIGHBOUR_ROWS, self._seed, codes)
        if len(sample) < len(frame):
            self.notes_.append(f"Neighbours come from a random {len(sample):,} of {len(frame):,} rows.")
        whole, frame, codes, units = frame, frame.iloc[sample], codes[sample], None if units is None else units[sample]

        ranked, specs = np.ones(len(frame), dtype=bool), list[KernelSpec]()
        metric: KernelMetric | None = None
        self.metric_: MarginMKLClassifier | None = None
        if isinstance(self.metric, MarginMKLClassifier):
            teaching = ranked
            if self.protocol == "valid":
                teaching = _teaching_rows(codes, units, self._seed)
                ranked = ~teaching
            else:
                self.guarantee_ = "none"
            self.metric_ = learned = clone(self.metric).fit(frame[teaching], codes[teaching])
            metric, schema = learned.metric_, learned.metric_.encoder.schema
            rows = schema.read(frame)
            self.notes_ += learned.notes_
        else:
            specs, schema = as_dictionary(self.metric or Linear()).resolve(frame)
            rows = schema.read(frame)
            preparation = choose_preparation(schema, rows, (spec.kernel for spec in specs), self.standardize)
            if preparation == "part":
                ranked = ~random_part(len(rows), TEACHING_SHARE, self._seed, groups=units)
                metric = _mean_metric(specs, schema, rows[~ranked], self.standardize)
                self.notes_.append(PART_NOTE)
            elif preparation == "training":
                metric = _mean_metric(specs, schema, rows, self.standardize)
        self.known_ = KnownRows(schema, rows, codes, units, ranked, int(self.k), metric, specs, self.standardize)
        self.reference_ = Reference.of(schema, rows if len(rows) == len(whole) else schema.read(whole))
        self.n_ranked_ = self._count_ranked(codes[ranked])
        return self

    def _rank_counts(self, frame: pd.DataFrame) -> Array:
        known = self.known_
        return np.concatenate(
            [
                neighbourhood.rank_counts(distances, len(self.classes_), known.ranked, self.per_class)
                for neighbourhood, distances in known.meet(known.schema.read(frame))
            ]
        )


def _teaching_rows(codes: Array, groups: Array | None, seed: int) -> Array:
    """A stratified quarter, widened if need be until it holds two classes to tell apart."""
    teaching = random_part(len(codes), TEACHING_SHARE, seed, codes, groups)
    if np.ptp(codes[teaching]) == 0:
        extra = np.random.default_rng(seed).choice(np.flatnonzero(codes != codes[teaching][0]))
        teaching[extra if groups is None else groups == groups[extra]] = True
    return teaching


def _mean_metric(specs: list[KernelSpec], schema: Schema, rows: Rows, standardize: bool) -> KernelMetric:
    encoder = Encoder.fit(schema, rows, standardize)
    points, parts = encoder(rows[at_most(len(rows), MAX_METRIC_ROWS, 0)]), []
    for spec in specs:
        positions = encoder.positions(spec.columns)
        prepared, _ = prepare(spec.kernel, points[:, positions])
        parts.append(WeightedKernel(1 / len(specs), positions, np.zeros((0, len(positions))), np.zeros(0), prepared))
    return KernelMetric(encoder, parts)
