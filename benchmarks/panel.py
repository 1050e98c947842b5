"""How often the smallest panel is right on synthetic tables, and what choosing one does to the promise."""

from collections import Counter

import numpy as np
import pandas as pd

import mkl_core as mkl
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.deployment.prediction import fit_predictor
from mkl_core.studies.relevance.panel_search import Candidates

SEEDS = range(20)
SETTINGS = mkl.Settings("y")


def synthetic(rows: int, columns: int, strength: float, seed: int) -> pd.DataFrame:
    """The first three columns matter equally."""
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(generator.normal(size=(rows, columns))).add_prefix("x")
    score = strength * frame.iloc[:, :3].sum(axis=1) + generator.normal(size=rows)
    return frame.assign(y=np.where(score > 0, "yes", "no"))


def leak(rows: int, columns: int, strength: float, seed: int) -> float:
    """The error on 200 new rows of a 95% promise, on a panel of five chosen with every label."""
    whole = synthetic(rows + 200, columns, strength, seed)
    frame, new = whole.iloc[:rows], whole.iloc[rows:]
    candidates = Candidates.of(dataset_of(frame, SETTINGS), SETTINGS)
    panel = tuple(candidates.names[column] for column in candidates.order()[:5])
    sets = fit_predictor(frame, mkl.Settings("y", panel=panel)).predict_set(new)
    return 1 - sets[np.arange(len(new)), (new["y"] == "yes").to_numpy(dtype=int)].mean()


def main() -> None:
    for case in ((100, 500, 0), (100, 500, 1), (300, 30, 1)):
        print(case, f"error {np.mean([leak(*case, seed) for seed in SEEDS]):.1%}", flush=True)
    for case in ((100, 8, 0), (100, 100, 0), (100, 8, 1), (500, 8, 1)):
        studies = [mkl.panel_study(synthetic(*case, seed), SETTINGS) for seed in SEEDS]
        print(case, Counter((study.verdict, {"x0", "x1", "x2"} <= set(study.panel)) for study in studies), flush=True)


if __name__ == "__main__":
    main()
