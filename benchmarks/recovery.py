"""Planted truths: the 30-kernel experiment, and a noise source beside mfeat's six."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import mkl_core as mkl
from benchmarks.harness import header, parser, row, table
from mkl_core.data.sources import suggest_sources
from mkl_core.studies.relevance.experiments import THIRTY_KERNELS, THIRTY_PANELS, recovered_weight, thirty_kernel_table
from mkl_core.studies.relevance.likeness import likeness_study
from mkl_core.studies.relevance.path import path_study
from tests import planted

FRACTIONS = (0.05, 0.2)


def thirty(seed: int) -> list[tuple[float, float]]:
    frame, settings = (
        thirty_kernel_table(seed=seed),
        mkl.Settings("y", THIRTY_KERNELS, standardize=False, panels=THIRTY_PANELS),
    )
    likeness, lasso = likeness_study(frame, settings), path_study(frame, settings)
    double = path_study(frame, replace(settings, penalty="double", panels=()))
    studies = [*map(lasso.at, THIRTY_PANELS), *(double.at(fraction * double.grid[0]) for fraction in FRACTIONS)]
    return [recovered_weight(study, likeness) for study in studies]


def mfeat(data: Path, rows: int, seed: int) -> tuple[float, float]:
    X, y = planted.split(table(data, "mfeat").sample(frac=1, random_state=seed))
    noise = pd.DataFrame(np.random.default_rng(seed).normal(size=(len(X), 50)), index=X.index).add_prefix("noise_")
    X = pd.concat([X, noise], axis=1)
    model = mkl.SparseMKLClassifier(mkl.on_sources(mkl.Gaussian(), sources=suggest_sources(list(X)))).fit(
        X[:rows], y[:rows]
    )
    return model.weights_["Gaussian: noise"], model.score(X[rows:], y[rows:])


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--jobs", type=int, default=-1)
    options = arguments.parse_args()
    pool = Parallel(options.jobs)
    header("mfeat, training rows", "Noise source's weight, two seeds", "Held-out accuracy")
    for rows in (500, 1_000, 1_500):
        weights, accuracies = zip(*pool(delayed(mfeat)(options.data, rows, seed) for seed in range(2)), strict=True)
        row(rows, ", ".join(f"{weight:.1%}" for weight in weights), ", ".join(f"{own:.1%}" for own in accuracies))
    found = 100 * np.array(pool(delayed(thirty)(seed) for seed in range(10)))
    header("30 kernels, ten seeds", "Weight on the true kernels %", "On their look-alike groups %")
    names = [f"lasso, ε = {e}" for e in THIRTY_PANELS] + [f"double, ε = {f} ε_max" for f in FRACTIONS]
    for name, own in zip(names, found.swapaxes(0, 1), strict=True):
        row(name, *(f"{column.mean():.0f} ± {column.std(ddof=1):.0f}" for column in own.T))


if __name__ == "__main__":
    main()
