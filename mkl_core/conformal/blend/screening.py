"""Which columns matter, learned from rows that are not ranked."""

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.blend.focus import LinkSums
from mkl_core.conformal.blend.trees import boosted, gains
from mkl_core.models.inputs import signs
from mkl_core.resources import chunks

SCREENING_ROWS = 6_000
_CANDIDATES = 150
_DECOYS = 24
_BAR = 1.5
_CLEAR_LINK = 3.5


def importances(points: Array, ranks: Array, codes: Array, n_classes: int, seed: int) -> Array:
    """Each column's gain in a few boosted trees, beyond that of shuffled columns. The greatest is 1, unless all are 0.

    Trees see a column that matters only with another. One that they pass over for a look-alike is kept by its link.
    """
    targets, generator = signs(codes, n_classes), np.random.default_rng(seed)
    parts = chunks(ranks.shape[1], 6 * len(ranks))
    links = np.concatenate([LinkSums.of(ranks[:, part], targets).links() for part in parts])
    candidates = np.sort(np.argsort(-links, kind="stable")[:_CANDIDATES])
    decoys = generator.permuted(points[:, generator.choice(candidates, _DECOYS)], axis=0)
    steps = int(np.clip(100 // len(targets), 4, 25))
    found = gains(boosted(np.hstack([points[:, candidates], decoys]), codes, steps, 0.3, 12, seed, bins=63))
    excess = np.zeros(points.shape[1])
    excess[candidates] = np.maximum(found[:-_DECOYS] - _BAR * found[-_DECOYS:].max(), 0)
    excess /= excess.max() or 1
    linked = np.where(links > _CLEAR_LINK, links / (links.max() or 1), 0)
    weights = np.zeros_like(excess)
    weights[candidates] = (np.sqrt(excess) + 0.5 * linked)[candidates]
    return weights / (weights.max() or 1)
