"""The 50-point path beside skglm and adelie, on one thread.

Each side starts from the DataFrame, and makes its own factors. Times are CPU times, ours of `path`. A peer runs at
the loosest tolerance, in steps of a third of a decade, that brings every objective within 1e-6 of ours, relative to the
empty model's.
"""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import lapack
from scipy.spatial.distance import cdist

import mkl_core as mkl
from benchmarks.harness import header, parser, row, timed
from mkl_core.arrays import Array
from mkl_core.resources import one_thread

PATIENCE = 120
Problem = dict[str, Array]


def skglm_path(problem: Problem, tolerance: float, repeats: int) -> tuple[float, Array]:
    from skglm import GroupLasso

    X, sizes = np.asfortranarray(problem["X"]), np.diff([*problem["starts"], problem["X"].shape[1]]).tolist()

    def follow(epsilons: Array) -> Array:
        model = GroupLasso(sizes, tol=tolerance, warm_start=True, fit_intercept=False, max_iter=1_000, max_epochs=10**5)
        return np.array([model.set_params(alpha=epsilon).fit(X, problem["y"]).coef_.copy() for epsilon in epsilons])

    follow(problem["epsilons"][:3])  # compiling is not counted
    return timed(lambda: follow(problem["epsilons"]), min(repeats, 2), time.process_time)


def adelie_path(python: str, problem: Problem, tolerance: float, repeats: int) -> tuple[float, Array]:
    with tempfile.TemporaryDirectory() as folder:
        given, found = Path(folder, "problem.npz"), Path(folder, "found.npz")
        np.savez(given, allow_pickle=False, **problem)
        command = [
            python,
            str(Path(__file__).with_name("adelie_worker.py")),
            str(given),
            str(tolerance),
            str(repeats),
            str(found),
        ]
        subprocess.run(
            command,
            check=True,
            timeout=PATIENCE,
            env={**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        )
        with np.load(found) as result:
            return float(result["seconds"]), result["coefs"]


def objectives(problem: Problem, coefs: Array) -> Array:
    penalties = np.sqrt(np.add.reduceat(coefs**2, problem["starts"], axis=1)).sum(axis=1)
    return ((problem["y"] - coefs @ problem["X"].T) ** 2).mean(axis=1) / 2 + problem["epsilons"] * penalties


def standardised_pairs(X: pd.DataFrame) -> Array:
    values = X.to_numpy()
    return ((values - values.mean(axis=0)) / values.std(axis=0)).T[list(combinations(range(X.shape[1]), 2))]


def linear_factors(X: pd.DataFrame) -> list[Array]:
    return list(standardised_pairs(X) / np.sqrt(2))


def gaussian_factors(X: pd.DataFrame) -> list[Array]:
    """By LAPACK's pivoted Cholesky, which is several times as quick as an eigendecomposition."""
    factors = []
    for pair in standardised_pairs(X):
        lower, order, rank, _ = lapack.dpstrf(np.exp(-cdist(pair.T, pair.T, "sqeuclidean") / 2), tol=1e-8, lower=True)
        factor = np.tril(lower[:, :rank])[np.argsort(order)].T
        factor = factor - factor.mean(axis=1, keepdims=True)
        factors.append(factor / np.sqrt((factor**2).sum(axis=0).mean()))
    return factors


def compare(
    name: str, model: Any, X: pd.DataFrame, y: pd.Series, factors: Callable, peers: dict[str, Callable], repeats: int
) -> None:
    ours, path = timed(lambda: model.path(X, y), repeats, time.process_time)
    setup, made = timed(lambda: factors(X), repeats, time.process_time)
    targets, starts = model.task(X, y).targets[0], np.cumsum([0, *map(len, made[:-1])])
    problem = {"X": np.vstack(made).T, "y": targets - targets.mean(), "starts": starts, "epsilons": path.epsilons}
    for peer, solve in peers.items():
        for tolerance in 10.0 ** -np.arange(3 if peer == "skglm" else 6, 16, 1 / 3):
            try:
                seconds, coefs = solve(problem, tolerance, repeats)
            except subprocess.TimeoutExpired:
                row(name, ours, peer, f"stopped after {PATIENCE}", f"over {(PATIENCE + setup) / ours:.3g}×", "")
                break
            if (excess := (objectives(problem, coefs) - path.objectives).max() / path.objectives[0]) <= 1e-6:
                row(name, ours, peer, seconds + setup, f"{(seconds + setup) / ours:.3g}×", f"{excess:.0e}")
                break
        else:
            row(name, ours, peer, "never as accurate", "", f"{excess:.0e}")


@one_thread()
def main() -> None:
    arguments = parser(__doc__, data=False)
    arguments.add_argument("--adelie", metavar="PYTHON", help="the Python of an environment that has adelie")
    options = arguments.parse_args()
    adelie: dict[str, Callable] = {"adelie": partial(adelie_path, options.adelie)} if options.adelie else {}
    wdbc = pd.read_csv(Path(__file__).parents[1] / "sample_data" / "wdbc.csv")
    X, y = wdbc.iloc[:, :30], wdbc["diagnosis"]
    header("Path", "Ours (s)", "Peer", "Peer (s)", "Speed-up", "Peer's excess objective")
    compare(
        "WDBC, 435 linear pairs",
        mkl.SparseMKLClassifier(mkl.on_pairs(mkl.Linear())),
        X,
        y,
        linear_factors,
        {**adelie, "skglm": skglm_path},
        15,
    )
    compare(
        "WDBC, 45 Gaussian pairs",
        mkl.SparseMKLClassifier(mkl.on_pairs(mkl.Gaussian(2.0))),
        X.iloc[:, :10],
        y,
        gaussian_factors,
        adelie,
        2,
    )
    header("WDBC, 45 linear pairs", "Lasso (s)", "Double penalty (s)", "Ratio")
    for loss in ("squared", "logistic"):
        models = [
            mkl.SparseMKLClassifier(mkl.on_pairs(mkl.Linear()), loss=loss, penalty=p) for p in ("lasso", "double")
        ]
        lasso, double = (timed(partial(model.path, X.iloc[:, :10], y), 5)[0] for model in models)
        row(f"{loss} loss", lasso, double, f"{double / lasso:.2g}×")


if __name__ == "__main__":
    main()
