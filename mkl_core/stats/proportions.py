"""The interval for a share."""

from scipy import stats

from mkl_core.stats.coverage import TAIL


def share_interval(share: float, rows: float, tail: float = TAIL) -> tuple[float, float]:
    """Clopper and Pearson's. For related rows, pass their effective number (Korn and Graubard, 1998)."""
    if not rows:
        return 0.0, 1.0
    hits = share * rows
    low = stats.beta.ppf(tail, hits, rows - hits + 1) if share > 0 else 0.0
    return float(low), float(stats.beta.isf(tail, hits + 1, rows - hits)) if share < 1 else 1.0
