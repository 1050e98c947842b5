"""The groups that a fit keeps together: those that it was given, and copies that it finds."""

from typing import Any

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.copies import copy_groups
from mkl_core.data.groups import grouping
from mkl_core.models.inputs import group_codes


def groups_and_copies(frame: pd.DataFrame, y: Array, groups: Any, find: bool) -> tuple[Array | None, int, list[str]]:
    """A code for each row's group, the number of copies if they changed the groups, and notes that say so."""
    given = group_codes(groups, len(frame))
    if not find or (copies := copy_groups(frame, y)) is None:
        return given, 0, []
    found = grouping(None if given is None else pd.Series(given, name="groups"), None, copies, find)
    if not found.decision:
        return given, 0, list(found.warnings)
    note = f"{found.decision.said} If they are separate cases, pass find_groups=False."
    return found.codes, len(frame) - len(np.unique(copies)), [note]


def without_search(estimator: Any) -> Any:
    """Stop an inner estimator, or any step of a pipeline, from looking for copies again."""
    names = (name for name in estimator.get_params() if name.rpartition("__")[2] == "find_groups")
    return estimator.set_params(**dict.fromkeys(names, False))
