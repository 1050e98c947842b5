"""The blend beside the strongest rivals: multiple predictions at equal observed error, and the Brier score."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Memory, Parallel, delayed
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import mkl_core as mkl
from benchmarks.ambiguity import at_equal_error
from benchmarks.harness import CHOOSING, UNSEEN, header, parser, row, split, table
from mkl_core.arrays import Array

SEVERAL_CLASSES = ("vehicle", "glass", "ctg")
METHODS = ("Blend", "CatBoost", "Logistic regression")


def padded(frame: pd.DataFrame, seed: int) -> pd.DataFrame:
    """With 100 more columns, each a shuffled copy of one of its own."""
    generator = np.random.default_rng(seed)
    copied = generator.choice(frame.columns.drop("target"), 100)
    return frame.join(pd.DataFrame({f"pad{i}": generator.permutation(frame[name]) for i, name in enumerate(copied)}))


def rival(method: str, seed: int) -> Any:
    if method == "CatBoost":
        from catboost import CatBoostClassifier

        quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
        return CatBoostClassifier(iterations=500, border_count=32, random_seed=seed, **quiet)
    return make_pipeline(StandardScaler(), LogisticRegressionCV(Cs=[0.003, 0.03, 0.3, 3], cv=3, scoring="neg_log_loss"))


def one_split(data: Path, name: str, pad: bool, method: str, seed: int) -> tuple[Array, Array, Array]:
    """The test rows' p-values, risks and labels."""
    warnings.simplefilter("ignore")
    X, y, new, truth = split(padded(table(data, name), seed) if pad else table(data, name), seed)
    if method == "Blend":
        blend = mkl.ConformalMKLClassifier(per_class=False).fit(X, y)
        return blend.predict_p(new), blend.predict_proba(new), truth
    sets = mkl.CrossConformalClassifier(rival(method, seed), per_class=False, random_state=seed).fit(X, y)
    return sets.predict_p(new), rival(method, seed).fit(X, y).predict_proba(new), truth


def figures(parts: list[tuple[Array, Array, Array]]) -> list[float]:
    p, risks, truth = (np.concatenate(column) for column in zip(*parts, strict=True))
    brier = ((risks - np.eye(risks.shape[1])[truth]) ** 2).sum(axis=1).mean() / 2
    error = np.mean(p[np.arange(len(truth)), truth] <= 0.05)
    return [100 * value for value in (at_equal_error(p, truth, 0.05), at_equal_error(p, truth, 0.01), brier, error)]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--splits", type=int, default=6)
    arguments.add_argument("--jobs", type=int, default=-1)
    arguments.add_argument("--keep", help="a folder in which the rivals' slow results are kept between runs")
    options = arguments.parse_args()
    kept, pool = Memory(options.keep, verbose=0).cache(one_split), Parallel(options.jobs)
    cases = [(name, pad) for pad in (False, True) for name in CHOOSING + UNSEEN] + [(n, False) for n in SEVERAL_CLASSES]
    found = {}
    for name, pad in cases:
        for method in METHODS:
            work = delayed(one_split if method == "Blend" else kept)
            parts = pool(work(options.data, name, pad, method, seed) for seed in range(options.splits))
            found[name, pad, method] = figures(parts)
    header("Multiple at 95% / at 99% / Brier × 100", *METHODS, "The blend's error at 95%")
    groups = {"All ten": CHOOSING + UNSEEN, "The five used for choices": CHOOSING, "The other five": UNSEEN}
    lines = [(title + ", padded" * pad, names, pad) for pad in (False, True) for title, names in groups.items()]
    for title, names, pad in [*lines, *((name, (name,), False) for name in SEVERAL_CLASSES)]:
        means = [np.mean([found[name, pad, method] for name in names], axis=0) for method in METHODS]
        row(title, *(" / ".join(f"{value:.1f}" for value in mean[:3]) for mean in means), f"{means[0][3]:.1f}")


if __name__ == "__main__":
    main()
