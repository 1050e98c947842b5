"""Boosted trees, grown by scikit-learn and kept as plain arrays, so that a model file needs no pickle."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from mkl_core.arrays import Array
from mkl_core.ensemble.members import Coded, part_of
from mkl_core.progress import track
from mkl_core.resources import chunks


@dataclass(frozen=True)
class Trees:
    """The nodes of all trees, end to end. Tree t starts at ``roots[t]``, and adds its leaf's value to ``adds_to[t]``.

    A row goes to ``lefts`` if its value in ``columns`` is at most ``cuts``, and otherwise to ``rights``. Children come
    after their parent, and a leaf is its own child. ``outputs`` is the number of outputs.
    """

    outputs: int
    roots: Array
    adds_to: Array
    columns: Array
    cuts: Array
    lefts: Array
    rights: Array
    values: Array

    @classmethod
    def of(cls, boosters: list[Any], positions: Array, n_outputs: int) -> "Trees":
        """The mean of ``boosters``, less their constants. They were fitted on the columns at ``positions``."""
        grown = [(code if n_outputs > 1 else 0, nodes) for own in boosters for code, nodes in _grown(own)]
        nodes, sizes = np.concatenate([own for _, own in grown]), [len(own) for _, own in grown]
        roots, leaf = np.cumsum([0, *sizes[:-1]], dtype=int), nodes["is_leaf"] > 0
        lefts, rights = (
            np.where(leaf, np.arange(len(nodes)), nodes[side] + np.repeat(roots, sizes)) for side in ("left", "right")
        )
        adds_to, values = np.array([k for k, _ in grown]), leaf * nodes["value"] / len(boosters)
        cuts = nodes["num_threshold"].copy()
        return cls(n_outputs, roots, adds_to, positions[nodes["feature_idx"]], cuts, lefts, rights, values)

    def weighted(self, weights: Array) -> "Trees":
        return replace(self, values=weights.item() * self.values)

    def __call__(self, coded: Coded) -> Array:
        """Of shape (rows, outputs)."""
        points, n_outputs = coded[0], self.outputs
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
            places = (n_outputs * np.arange(count)[:, None] + self.adds_to).ravel()
            sums[part] = np.bincount(places, self.values[nodes], count * n_outputs).reshape(count, -1)
        return sums


def grow_by_fold(
    coded: Coded, kept: Array, codes: Array, n_classes: int, folds: list[slice], seed: int
) -> tuple[Trees, Array]:
    """The mean of one booster for each fold, and each fold's outputs from the booster that did not see it."""
    points, n_outputs = coded[0], 1 if n_classes == 2 else n_classes
    steps, leaves = int(np.clip(300 // n_outputs, 8, 100)), int(np.clip(np.sqrt(len(codes)) / 4, 4, 24))
    boosters, left_out = [], []
    for fold in track(folds, "Growing trees"):
        others = np.delete(np.arange(len(codes)), fold)
        boosters.append(boosted(points[np.ix_(others, kept)], codes[others], steps, min(10 / steps, 0.3), leaves, seed))
        left_out.append(Trees.of(boosters[-1:], kept, n_outputs)(part_of(coded, fold)))
    return Trees.of(boosters, kept, n_outputs), np.concatenate(left_out).T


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
    nodes = np.concatenate([own for _, own in _grown(booster)])
    splits = nodes[nodes["is_leaf"] == 0]
    return np.bincount(splits["feature_idx"], splits["gain"], booster.n_features_in_)


def _grown(booster: Any) -> list[tuple[int, Array]]:
    """Each tree's class and nodes. Only this reads scikit-learn's private attribute, which has no public twin."""
    return [
        (code, tree.nodes)
        for step in booster._predictors
        for code, tree in zip(booster.classes_[-len(step) :], step, strict=True)  # a rare class may have been absent
    ]
