"""Fusing sources that some samples lack: the promise for each pattern, the referrals, and the cost of wide sources.

Every table is synthetic. CatBoost joins the comparison where it is installed.
"""

import argparse
import resource
import time
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

import mkl_core as mkl
from mkl_core.data.subgroups import Subgroups

LEVEL, TRAINING, TESTED = 0.9, 300, 400
LACKING = {"genes": 0.4, "proteins": 0.25}


def cohort(count: int, seed: int, widths: tuple[int, int, int] = (60, 20, 5)) -> tuple[pd.DataFrame, Any, dict]:
    """Each source has a hidden factor that goes with the class, and that a quarter of its columns follow."""
    generator = np.random.default_rng(seed)
    y, parts = generator.integers(2, size=count), {}
    for name, width, shift in zip(("genes", "proteins", "clinic"), widths, (2.4, 1.6, 1.2), strict=True):
        values = generator.normal(size=(count, width))
        values[:, : max(width // 4, 2)] += (shift * y + generator.normal(size=count))[:, None]
        values[generator.random(count) < LACKING.get(name, 0)] = np.nan
        parts[name] = pd.DataFrame(values).add_prefix(f"{name}_")
    return pd.concat(parts.values(), axis=1), y, {name: list(part) for name, part in parts.items()}


def catboost_sets(X: pd.DataFrame, y: Any, new: pd.DataFrame) -> Any:
    """In a pipeline it is given the gaps as they are."""
    from catboost import CatBoostClassifier
    from sklearn.pipeline import make_pipeline

    trees = CatBoostClassifier(iterations=200, depth=4, border_count=32, thread_count=1, verbose=0)
    trees.set_params(allow_writing_files=False)
    return mkl.CrossConformalClassifier(make_pipeline(trees)).fit(X, y).predict_set(new, LEVEL)


def one_run(seed: int) -> pd.DataFrame:
    table, labels, sources = cohort(TRAINING + TESTED, seed)
    X, y, new, truth = table[:TRAINING], labels[:TRAINING], table[TRAINING:], labels[TRAINING:]
    fused = mkl.ConformalMKLClassifier(extra_kernels=mkl.on_sources(mkl.Gaussian(), sources=sources))
    sets = {
        "fused": fused.fit(X, y).predict_set(new, LEVEL),
        "fused, each pattern promised": fused.fit(X, y, subgroups="sources").predict_p(new) > 1 - LEVEL + 1e-12,
    }
    for name, columns in sources.items():
        sets[f"{name} alone"] = mkl.ConformalMKLClassifier().fit(X[columns], y).predict_set(new, LEVEL)
    if find_spec("catboost"):
        sets["CatBoost"] = catboost_sets(X, y, new)
    patterns = Subgroups.of_patterns(table, sources)
    assert patterns
    cases = pd.DataFrame({"seed": seed, "pattern": patterns.column_in(new)})
    return pd.concat(
        cases.assign(method=name, missed=~own[np.arange(TESTED), truth], referred=own.sum(axis=1) != 1)
        for name, own in sets.items()
    )


def wide() -> None:
    X, y, sources = cohort(TRAINING, 0, (10_000, 2_000, 20))
    settings, start = mkl.Settings("y", mkl.on_sources(mkl.Gaussian(), sources=sources)), time.process_time()
    print(mkl.relevance_study(X.assign(y=np.where(y, "ill", "well")), settings).table.round(2))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{time.process_time() - start:.0f} s of CPU time, and {peak:.2f} GB at the peak")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--wide", action="store_true", help="Time the kernel weights of 12,020 columns.")
    if (options := parser.parse_args()).wide:
        wide()
        return
    cases = pd.concat(map(one_run, range(100, 100 + options.runs)))
    by_run = pd.concat([cases, cases.assign(pattern="all cases")]).groupby(["method", "pattern", "seed"]).mean()
    print((100 * by_run.groupby(["method", "pattern"]).agg(["mean", "sem"])).round(1).to_string())


if __name__ == "__main__":
    main()
