"""How often the smallest panel is right on synthetic tables, and what choosing one does to the promise."""

import argparse
from collections import Counter

import numpy as np
import pandas as pd

import mkl_core as mkl
from mkl_core.studies.deployment.prediction import fit_predictor
from mkl_core.studies.relevance.panel_search import panel_order
from mkl_core.studies.relevance.panel_verdicts import POINTS_ALLOWED, SHARE_ALLOWED

SETTINGS = mkl.Settings("y")
NEW_ROWS = 2_000
TABLES: dict[str, tuple[tuple[int, int, tuple[float, ...]], ...]] = {
    "leak": ((100, 500, ()), (100, 500, (1, 1, 1)), (300, 30, (1, 1, 1))),
    "noise": ((100, 8, ()), (100, 100, ())),
    "signal": ((100, 8, (1, 1, 1)), (500, 8, (1, 1, 1)), (500, 8, (1.5, 1, 0.5, 0.4, 0.3))),
}
"""Rows, columns, and the slopes of the first few."""


def synthetic(rows: int, columns: int, slopes: tuple[float, ...], seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A table to study, and new rows like it."""
    generator = np.random.default_rng(seed)
    values = generator.normal(size=(rows + NEW_ROWS, columns))
    score = values[:, : len(slopes)] @ np.array(slopes) + generator.normal(size=len(values))
    whole = pd.DataFrame(values).add_prefix("x").assign(y=np.where(score > 0, "yes", "no"))
    return whole.iloc[:rows], whole.iloc[rows:]


def on_new_rows(frame: pd.DataFrame, new: pd.DataFrame, panel: tuple[str, ...]) -> pd.Series:
    model, yes = fit_predictor(frame, mkl.Settings("y", panel=panel)), (new["y"] == "yes").to_numpy()
    sets, risks = model.predict_set(new), model.predict_proba(new)[:, 1]
    figures = {
        "error": 1 - sets[np.arange(len(new)), yes.astype(int)].mean(),
        "multiple": sets.all(axis=1).mean(),
        "accuracy": ((risks > 0.5) == yes).mean(),
        "explained": 1 - ((risks - yes) ** 2).mean() / yes.var(),
    }
    return pd.Series(figures)


def leak(frame: pd.DataFrame, new: pd.DataFrame) -> float:
    """The error of a 95% promise, on a panel of five chosen with every label."""
    return on_new_rows(frame, new, panel_order(frame, SETTINGS).names[:5])["error"]


def verdict(frame: pd.DataFrame, new: pd.DataFrame) -> str:
    """An "enough" is false if, on new rows, the panel loses more than the verdict allows."""
    study = mkl.panel_study(frame, SETTINGS)
    if study.verdict != "enough":
        return study.verdict
    whole = on_new_rows(frame, new, ())
    loss = whole - on_new_rows(frame, new, study.panel)
    points, share = max(-loss["multiple"], loss["accuracy"]), loss["explained"] / whole["explained"]
    return "falsely enough" if points > POINTS_ALLOWED or share > SHARE_ALLOWED else "enough"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--parts", nargs="+", choices=TABLES, default=list(TABLES))
    asked = parser.parse_args()
    for part in asked.parts:
        for case in TABLES[part]:
            rows, columns, slopes = case
            tables = (synthetic(rows, columns, slopes, seed) for seed in range(asked.seeds))
            if part == "leak":
                print(case, f"error {np.mean([leak(*pair) for pair in tables]):.1%}", flush=True)
            else:
                print(case, dict(Counter(verdict(*pair) for pair in tables)), flush=True)


if __name__ == "__main__":
    main()
