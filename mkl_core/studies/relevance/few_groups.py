"""Whether there are groups enough to test anything. Each counts as one case, however many rows it has."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from scipy.stats import chi2

from mkl_core.arrays import Array

FEWEST_GROUPS = 10


@dataclass(frozen=True)
class FewGroups:
    """There are ``count``, which are ``worth`` fewer if their sizes differ, and about so many are ``needed``."""

    count: int
    worth: int
    needed: int


def few_groups(groups: Array | None, p: float = 0.05) -> FewGroups | None:
    """Set if even a perfect link could hardly reach ``p``: a χ² over groups is at most the number of groups."""
    if groups is None:
        return None
    sizes = np.unique(groups, return_counts=True)[1]
    worth, needed = round(len(groups) ** 2 / float(sizes @ sizes)), max(FEWEST_GROUPS, ceil(1.25 * chi2.isf(p, 1)))
    # Where most rows stand alone, it is rows that are few.
    return FewGroups(len(sizes), worth, needed) if worth < min(needed, 0.75 * len(groups)) else None
