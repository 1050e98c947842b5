"""The mix of a batch's answers, against those for training rows that the model had not seen."""

from dataclasses import dataclass

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.out_of_fold import out_of_fold_estimates, out_of_fold_p_values
from mkl_core.phrases import figure
from mkl_core.studies.check.drift_columns import LARGE, Levels
from mkl_core.studies.check.drift_tests import Difference, in_shares
from mkl_core.studies.deployment.levels import model_sets
from mkl_core.studies.deployment.prediction import Answers

NOT_SURE, NO_ANSWER = "not sure", "no answer"


@dataclass(frozen=True)
class AnswerMix:
    """``levels`` has a clear answer of each class, and then “not sure” and “no answer”; or bands of ``estimates``.

    A change is ``excused`` if the classes have changed too, or if the outcomes decide.
    """

    levels: Levels
    n_held_out: int
    difference: Difference
    threshold: float
    estimates: bool = False
    excused: bool = False

    @property
    def certain(self) -> bool:
        return self.difference.p_value <= self.threshold

    @property
    def severity(self) -> int:
        """Never the worst: the answers should change when the cases do."""
        return int(self.certain and self.difference.size >= LARGE and not self.excused)


def answer_mix(answers: Answers, confidence_level: float | None, together: float, budget: float) -> AnswerMix | None:
    if (held_out := out_of_fold_p_values(answers.model)) is not None:
        names = (*map(str, answers.classes), NOT_SURE, NO_ANSWER)
        old, new = (_counts(model_sets(answers.model, p, confidence_level)) for p in (held_out, answers.values))
    elif (held_out := out_of_fold_estimates(answers.model)) is not None:
        # Cut on both sides together, so that the cuts favour neither.
        cuts = np.quantile(np.concatenate([held_out, answers.values]), [0.25, 0.75])
        low, high = (figure(cut, 3) for cut in cuts)
        names = (f"up to {low}", f"from {low} to {high}", f"over {high}")
        old, new = (np.bincount(cuts.searchsorted(side), minlength=3) for side in (held_out, answers.values))
    else:
        return None
    difference = in_shares(old, len(held_out), new, len(answers.values), together)
    levels = Levels(names, old / old.sum(), new / new.sum())
    return AnswerMix(levels, len(held_out), difference, budget, held_out.ndim == 1)


def _counts(sets: Array) -> Array:
    sizes = sets.sum(axis=1)
    return np.array([*sets[sizes == 1].sum(axis=0), (sizes > 1).sum(), (sizes == 0).sum()])
