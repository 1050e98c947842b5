"""Methods side by side."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mkl_core.progress import track
from mkl_core.studies.calibration.held_out import method_study
from mkl_core.studies.calibration.results import At, MethodResult
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.dependencies import study
from mkl_core.studies.methods import EVERY_METHOD, methods_for
from mkl_core.studies.settings import Settings

NEIGHBOUR_COUNTS = (1, 2, 3, 5, 7, 10, 15, 25)


def difference(first: MethodResult, second: MethodResult, confidence_level: At) -> tuple[float, float]:
    """How much vaguer the first is than the second on the same test rows, and the margin that noise explains."""
    one, other = (np.concatenate(own.inefficiency(confidence_level)) for own in (first, second))
    with np.errstate(invalid="ignore"):
        return first.mean_and_margin(one - other)


def fewest(results: Sequence[MethodResult], confidence_level: At) -> MethodResult:
    """The least vague of the methods that carry a guarantee."""
    return min(results, key=lambda result: (result.guarantee == "none", result.cost(confidence_level)))


@study(EVERY_METHOD, "repeats", "seed")
def comparison_study(
    frame: pd.DataFrame, settings: Settings, ks: Sequence[int]
) -> list[tuple[int | None, MethodResult]]:
    """The conformal paper's Table 1, widened to every method. Each result comes with its k, if it has one."""
    methods = methods_for(dataset_of(frame, settings)).values()
    plan = [(k, method.key) for method in methods for k in (ks if "k" in method.settings else [None])]
    return [(k, method_study(frame, replace(settings, method=key, k=k or settings.k))) for k, key in track(plan)]
