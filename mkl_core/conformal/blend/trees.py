"""Boosted trees, grown by scikit-learn and kept as plain arrays, so that a model file needs no pickle."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from mkl_core.arrays import Array
from mkl_core.resources import chunks


@dataclass(frozen=True)
class Trees:
    """The nodes of all trees, end to end. Tree t starts at ``roots[t]``, and adds its leaf's value to ``outputs[t]``.

    A row goes to ``lefts`` if its value in ``columns`` is at most ``cuts``, and otherwise to ``rights``. Children come
    after their parent, and a leaf is its own child.
    """

    roots: Array
    outputs: Array
    columns: Array
    cuts: Array
    lefts: Array
    rights: Array
    values: Array

    @classmethod
    def of(cls, boosters: list[Any], positions: Array, n_outputs: int) -> "Trees":
        """The mean of ``boosters``, less their constants. They were fitted on the columns at ``positions``."""
        grown = [
            (code if n_outputs > 1 else 0, tree.nodes)
            for own in boosters
            for step in own._predictors
            for code, tree in zip(own.classes_[-len(step) :], step, strict=True)  # a rare class may have been absent
        ]
        nodes, sizes = np.concatenate([own for _, own in grown]), [len(own) for _, own in grown]
        roots, leaf = np.cumsum([0, *sizes[:-1]], dtype=int), nodes["is_leaf"] > 0
        lefts, rights = (
            np.where(leaf, np.arange(len(nodes)), nodes[side] + np.repeat(roots, sizes)) for side in ("left", "right")
        )
        outputs, values = np.array([k for k, _ in grown]), leaf * nodes["value"] / len(boosters)
        return cls(
            roots, outputs, positions[nodes["feature_idx"]], nodes["num_threshold"].copy(), lefts, rights, values
        )

    def times(self, weight: float) -> "Trees":
        return replace(self, values=weight * self.values)

    def __call__(self, points: Array, n_outputs: int) -> Array:
        """Of shape (rows, outputs)."""
        children, inner = np.column_stack([self.lefts, self.rights]).ravel(), self.lefts != np.arange(len(self.lefts))
        sums = np.empty((len(points), n_outputs))
        for part in chunks(len(points), 64 * len(self.roots)):
            cells, count = points[part].ravel(), part.stop - part.start
            nodes = np.tile(self.roots, count)
            starts, moving = np.repeat(np.arange(count) * points.shape[1], len(self.roots)), np.arange(len(nodes))
            while len(moving):
                here, offsets = nodes[moving], starts[moving]
                for _ in range(3):  # dropping the finished rows costs as much as a step
                    here = children[2 * here + (cells[offsets + self.columns[here]] > self.cuts[here])]
                nodes[moving] = here
                moving = moving[inner[here]]
            places = (n_outputs * np.arange(count)[:, None] + self.outputs).ravel()
            sums[part] = np.bincount(places, self.values[nodes], count * n_outputs).reshape(count, -1)
        return sums


def boosted(points: Array, codes: Array, steps: int, rate: float, leaves: int, seed: int, bins: int = 255) -> Any:
    """A fitted `HistGradientBoostingClassifier`, on one thread."""
    booster_type, pools = _boosting()
    booster = booster_type(
        learning_rate=rate,
        max_iter=steps,
        max_leaf_nodes=leaves,
        max_bins=bins,
        l2_regularization=1.0,
        early_stopping=False,
        random_state=seed % 2**32,
    )
    with pools.limit(limits=1):
        return booster.fit(points, codes)


@cache
def _boosting() -> tuple[Any, ThreadpoolController]:
    from sklearn.ensemble import HistGradientBoostingClassifier  # a saved model predicts without it

    return HistGradientBoostingClassifier, ThreadpoolController().select(user_api="openmp")


def gains(booster: Any) -> Array:
    """How far the splits on each column lowered the training loss."""
    nodes = np.concatenate([tree.nodes for step in booster._predictors for tree in step])
    splits = nodes[nodes["is_leaf"] == 0]
    return np.bincount(splits["feature_idx"], splits["gain"], booster.n_features_in_)
