"""What is left of an estimator's guarantee when its rows are few, or come in groups."""

import warnings

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.mondrian import MondrianCategories
from mkl_core.errors import InputError
from mkl_core.phrases import a_promise
from mkl_core.stats.coverage import rows_needed


def guarantee_with(groups: Array | None, otherwise: str = "full") -> str:
    """The value for ``guarantee_``. The proofs take rows to be exchangeable, which those that share a group are not."""
    if groups is None:
        return otherwise
    if (n_groups := len(np.unique(groups))) == 1:
        raise InputError(
            "The rows to learn from are all in one group, so nothing shows how a new group would fare. "
            "Give more groups, or none."
        )
    return otherwise if n_groups == len(groups) else "groups"


def calibration_groups(groups: Array | None, in_calibration: Array | slice = slice(None)) -> int | None:
    """The value for ``n_groups_``. Groups are what is independent, so a level needs as many of them as of rows."""
    if groups is None or len(np.unique(groups)) == len(groups):
        return None
    return len(np.unique(groups[in_calibration]))


def group_size(groups: Array | None) -> float | None:
    """The value for ``group_size_``."""
    n_groups = calibration_groups(groups)
    return len(groups) / n_groups if groups is not None and n_groups else None


def too_few_groups(n_groups: int | None, confidence_level: float) -> str | None:
    if n_groups is None or n_groups >= (needed := rows_needed(confidence_level)):
        return None
    return (
        f"Too few groups: {a_promise(confidence_level)} for a new group needs at least {needed:,} to rank "
        f"against, and the ranked rows come from {n_groups:,}. So it may be broken, or kept only by ruling "
        "nothing out. Add groups or lower the level."
    )


def warn_of_weak_intervals(
    n_calibration: int, n_groups: int | None, confidence_level: float, within: MondrianCategories | None = None
) -> None:
    """The warning points at the caller of ``predict_interval``."""
    if n_calibration < (needed := rows_needed(confidence_level)):
        unit = "groups" if n_groups == n_calibration else "rows"
        warnings.warn(
            f"A confidence level of {confidence_level} needs at least {needed:,} {unit} to rank against, and this "
            f"model has {n_calibration:,}. So its intervals rule nothing out. Add {unit} or lower the level.",
            stacklevel=3,
        )
    elif caution := too_few_groups(n_groups, confidence_level):
        warnings.warn(caution, stacklevel=3)
    if within and (caution := within.caution(confidence_level)):
        warnings.warn(caution, stacklevel=3)
