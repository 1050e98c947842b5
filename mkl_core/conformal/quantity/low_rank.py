"""A stack of low-rank ridge machines, folded into one fixed function of a row."""

from dataclasses import dataclass, replace

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.blend.stacking import stack_weights
from mkl_core.conformal.quantity.terms import Coded, Term, part_of
from mkl_core.kernels.factors import FeatureMap, factorise
from mkl_core.progress import track
from mkl_core.resources import chunks

STACKING_ROWS = 4_000


@dataclass(frozen=True)
class LowRankStack:
    """Each term that has weight, as one expansion over its landmarks."""

    terms: list[Term]
    expansions: list[FeatureMap]
    weights: Array

    @classmethod
    def fit(
        cls, terms: list[Term], coded: Coded, targets: Array, ridges: tuple[float, ...], shrinkage: float, rank: int
    ) -> tuple["LowRankStack", Array]:
        """The stack, and its leave-one-out predictions for the first `STACKING_ROWS`. The rows are in random order."""
        fits = [_fit_term(term, coded, targets, ridges, rank) for term in track(terms, "Fitting the blend")]
        left_out = np.concatenate([predictions for _, _, predictions in fits])
        weights = stack_weights(left_out @ left_out.T, left_out @ targets[:STACKING_ROWS], shrinkage)
        by_term = weights.reshape(len(terms), -1)
        kept, expansions = np.flatnonzero(by_term.any(axis=1)), []
        for place in kept:
            features, slopes, _ = fits[place]
            blended = slopes @ by_term[place, :, None]
            centre = features.centre @ blended[:-1] - blended[-1]
            expansions.append(replace(features, projection=features.projection @ blended[:-1], centre=centre))
        return cls([terms[place] for place in kept], expansions, by_term[kept].sum(axis=1)), weights @ left_out

    def __call__(self, coded: Coded) -> Array:
        pairs = zip(self.terms, self.expansions, strict=True)
        return sum((expansion(term.view(coded))[:, 0] for term, expansion in pairs), np.zeros(len(coded[0])))


def _fit_term(
    term: Term, coded: Coded, targets: Array, ridges: tuple[float, ...], rank: int
) -> tuple[FeatureMap, Array, Array]:
    """Nyström features, slopes (features + 1, ridges) and leave-one-out predictions (ridges, rows)."""
    features, on_landmarks = factorise(term.kernel, term.view(part_of(coded, slice(rank))), rank)
    features = features.normalised(on_landmarks)

    def design(part: slice) -> Array:
        return np.pad(features(term.view(part_of(coded, part))), ((0, 0), (0, 1)), constant_values=1)

    head, wanted = design(slice(STACKING_ROWS)), targets[:STACKING_ROWS]
    gram, moments = head.T @ head, head.T @ wanted
    for part in chunks(len(targets) - len(head), rank):
        later = slice(part.start + len(head), part.stop + len(head))
        block = design(later)
        gram += block.T @ block
        moments += block.T @ targets[later]
    values, vectors = np.linalg.eigh(gram)  # one decomposition serves every ridge
    inverses = 1 / (np.maximum(values, 0)[:, None] + ridges)
    slopes = vectors @ (inverses * (moments @ vectors)[:, None])
    slack = np.maximum(1 - (head @ vectors) ** 2 @ inverses, 1e-9)
    return features, slopes, wanted - ((wanted[:, None] - head @ slopes) / slack).T
