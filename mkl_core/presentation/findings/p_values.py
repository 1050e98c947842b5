"""A p-value in a table."""

import pandas as pd


def p_text(p: float) -> str:
    """The far tail is extrapolated, so its digits mean nothing."""
    return "not tested" if pd.isna(p) else "<0.0001" if p < 1e-4 else f"{p:.2g}"
