"""What is left of an estimator's guarantee when its rows come in groups."""

import numpy as np

from mkl_core.arrays import Array
from mkl_core.errors import InputError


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
