"""What sparsity, or class tightening, costs in referrals or in width: a sweep, read at one point and one promise."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from mkl_core.checks import check_choice
from mkl_core.data.dataset import Dataset
from mkl_core.lazy import cached_property
from mkl_core.studies.calibration.results import MethodResult, SetResult
from mkl_core.studies.calibration.sweep import Sweep, epsilon_sweep, lambda_sweep
from mkl_core.studies.calibration.trial import Trial
from mkl_core.studies.dependencies import study
from mkl_core.studies.promise import Promise
from mkl_core.studies.relevance.few_groups import few_groups
from mkl_core.studies.relevance.likeness import Cost
from mkl_core.studies.relevance.path import RelevanceStudy, relevance_study
from mkl_core.studies.relevance.tightening import TighteningStudy, tightening_study
from mkl_core.studies.settings import Settings
from mkl_core.studies.wording import Worded

# "No more" needs the whole 95% interval under this: a share of the cases, or of the width at the start.
NEGLIGIBLE = 0.05
_QUICK_REPEATS, _QUICK_ROWS, _QUICK_CELLS = 10, 700, 45_000
Verdict = Literal["start", "unsupported", "unmoved", "less", "no more", "more", "inconclusive"]
Weighed = RelevanceStudy | TighteningStudy


@dataclass(frozen=True)
class TradeoffStudy(Worded):
    """What `tradeoff_study` returns, and describes."""

    settings: Settings
    weighed: Weighed
    sweep: Sweep

    @property
    def point(self) -> int:
        now = self.weighed.epsilon if isinstance(self.weighed, RelevanceStudy) else self.weighed.lam
        return int(np.abs(np.array(self.sweep.values) - now).argmin())

    @property
    def chosen(self) -> MethodResult:
        return self.sweep.results[self.point]

    @cached_property
    def trial(self) -> Trial:
        return Trial.of(self.chosen, self.settings)

    @cached_property
    def table(self) -> pd.DataFrame:
        table = self.sweep.table(Promise.asked(self.settings)).copy()
        if isinstance(self.weighed, RelevanceStudy):
            table.insert(1, "kernels kept", np.count_nonzero(self.weighed.path.weights, axis=1)[::-1])
        return table

    @property
    def negligible(self) -> float:
        """The largest change that still counts as none."""
        return NEGLIGIBLE * (self.chosen.n_test if isinstance(self.chosen, SetResult) else self.table["width"].iloc[0])

    @property
    def verdict(self) -> Verdict:
        if not self.trial.supported:
            return "unsupported"
        if isinstance(self.weighed, TighteningStudy) and self.weighed.n_single == len(self.weighed.specs):
            return "unmoved"
        if self.point == 0:
            return "start"
        change, margin = (self.table[name].iloc[self.point] for name in ("change", "margin"))
        if few_groups(self.chosen.groups):
            return "inconclusive"
        if abs(change) > margin:
            return "more" if change > 0 else "less"
        return "no more" if change + margin <= self.negligible else "inconclusive"


def stops_of(weighed: Weighed) -> tuple[float, ...]:
    """The values of ε or λ that the slider offers."""
    return tuple(weighed.path.epsilons[::-1].tolist()) if isinstance(weighed, RelevanceStudy) else weighed.stops


def quick_to_sweep(weighed: Weighed, settings: Settings, dataset: Dataset, cost: Cost) -> bool:
    """Whether it takes well under a minute. ``cost`` is that of one sparse path."""
    if settings.repeats > _QUICK_REPEATS:
        return False
    if isinstance(weighed, RelevanceStudy):
        return cost.quick and not weighed.task.conic
    n_rows, n_outputs = len(dataset.y), len(dataset.classes) if len(dataset.classes) > 2 else 1
    return n_rows <= _QUICK_ROWS and len(weighed.specs) * n_rows * n_outputs <= _QUICK_CELLS


@study(relevance_study, tightening_study, epsilon_sweep, lambda_sweep, "confidence_level", "class_levels", keep=0)
def tradeoff_study(frame: pd.DataFrame, settings: Settings, parameter: str = "epsilon") -> TradeoffStudy:
    """Test the conformal predictor on your kernels at every ε, or every λ, on the same held-out folds.

    Parameters
    ----------
    frame : DataFrame
        A row for each case, with the target among the columns.
    settings : Settings
        ``epsilon`` or ``lam`` picks the point that the finding describes. A panel and subgroups are not used.
    parameter : {"epsilon", "lam"}, default="epsilon"
        Sparsity, with the method "sparse", or class tightening, with the method "svm".

    Returns
    -------
    TradeoffStudy
        ``finding``, ``verdict``
            What the chosen value costs, against 0. The verdict is "less", "more", "no more" or "inconclusive"; "start"
            at 0 itself; "unmoved" if λ reaches no kernel; or "unsupported" if the rows are too few for the promise.
        ``table``
            A row for each value: the mean count of ``multiple`` and ``empty`` sets in a split, or the ``width``; the
            ``change`` in referrals or width from the first row, with its 95% ``margin``; and the ``error``.
        ``negligible``
            The most that change plus margin can be for "no more": 5% of the cases, or of the first width.
        ``point``, ``chosen``, ``trial``
            The chosen value's row in the table, its held-out predictions, and those at the promise in use.
        ``weighed``, ``sweep``, ``settings``
            The kernel weights at that value, the predictions at every value, and what was studied.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> import mkl_core as mkl
    >>> frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 4)), columns=["a", "b", "c", "noise"])
    >>> frame["y"] = 2 * frame["a"] + frame["b"] + frame.pop("noise")
    >>> study = mkl.tradeoff_study(frame, mkl.Settings("y", mkl.on_each(mkl.Linear()), epsilon=0.5))
    >>> study.verdict, int(study.table["kernels kept"][study.point])
    ('more', 1)
    """
    check_choice("parameter", parameter, ("epsilon", "lam"))
    weigh, sweep = (relevance_study, epsilon_sweep) if parameter == "epsilon" else (tightening_study, lambda_sweep)
    weighed = weigh(frame, settings)
    return TradeoffStudy(settings, weighed, sweep(frame, settings, *stops_of(weighed)))
