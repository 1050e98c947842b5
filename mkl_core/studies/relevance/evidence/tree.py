"""The tree of clusters that is tested. It is built from the columns alone, so the outcome cannot sway it."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from mkl_core.arrays import Array

LEAST_LIKENESS = 0.5
"""Columns less alike than this hardly hide each other, and a cluster of them would only use up the tests' level."""

_CLUSTER_WEIGHT = 0.25  # of a leaf's level, since a cluster says less


@dataclass(frozen=True)
class Cluster:
    """Stand-in groups, by number. ``likeness`` is the mean between its two ``parts``. A leaf is one group."""

    groups: tuple[int, ...]
    likeness: float = 1.0
    parts: tuple[int, ...] = ()


def cluster_tree(likeness: Array, groups: Array) -> list[Cluster]:
    """Average linkage over the groups. They come first, in order, and every cluster comes after its parts."""
    members = np.eye(groups.max() + 1)[groups] / np.bincount(groups)
    tree = [Cluster((group,)) for group in range(members.shape[1])]
    if len(tree) > 1:
        distances = squareform(np.clip(1 - members.T @ likeness @ members, 0, None), checks=False)
        for first, second, distance, _ in linkage(distances, "average"):
            if 1 - distance < LEAST_LIKENESS:
                break
            parts = int(first), int(second)
            tree.append(Cluster(tree[parts[0]].groups + tree[parts[1]].groups, float(1 - distance), parts))
    return tree


def passing(tree: list[Cluster], p: Array, rate: float) -> Array:
    """Focused Benjamini–Hochberg, with weights: the loosest bar that the number of `smallest` clusters past it allows.

    Katsevich, Sabatti and Bogomolov (2023). The rate is then held among those smallest, which are all that is reported.
    """
    weights = np.array([_CLUSTER_WEIGHT if cluster.parts else 1.0 for cluster in tree])
    expected = p * weights.sum() / weights  # how many would pass by chance at each one's own bar
    for bar in np.unique(expected[expected <= rate * len(tree)])[::-1]:
        if bar <= rate * smallest(tree, expected <= bar).sum():
            return expected <= bar
    return np.zeros(len(tree), dtype=bool)


def smallest(tree: list[Cluster], passed: Array) -> Array:
    """Marks those that passed and hold none that did. No two of them overlap."""
    holds = np.zeros(len(tree), dtype=bool)
    for place, cluster in enumerate(tree):
        holds[place] = any(passed[part] or holds[part] for part in cluster.parts)
    return passed & ~holds
