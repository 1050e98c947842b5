"""The 50-point path beside skglm and adelie, on one thread.

Our time is that of the public `path`, from a DataFrame. A peer gets the same factors, and is charged the time that they
took to make. It runs at the loosest of its tolerances that brings every objective within 1e-6 of ours, relative to the
empty model's.
"""

import os
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import mkl_core as mkl
from benchmarks.harness import header, parser, row, timed
from mkl_core.arrays import Array
from mkl_core.resources import one_thread
from mkl_core.studies.relevance.experiments import THIRTY_KERNELS, thirty_kernel_table

PATIENCE = 120
Problem = dict[str, Array]


def skglm_path(problem: Problem, tolerance: float, repeats: int) -> tuple[float, Array]:
    from skglm import GroupLasso

    X, sizes = np.asfortranarray(problem["X"]), np.diff([*problem["starts"], problem["X"].shape[1]]).tolist()

    def follow(epsilons: Array) -> Array:
        model = GroupLasso(sizes, tol=tolerance, warm_start=True, fit_intercept=False, max_iter=1_000, max_epochs=10**5)
        return np.array([model.set_params(alpha=epsilon).fit(X, problem["y"]).coef_.copy() for epsilon in epsilons])

    follow(problem["epsilons"][:3])  # compiling is not counted
    return timed(lambda: follow(problem["epsilons"]), min(repeats, 2))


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


def compare(name: str, model: Any, X: pd.DataFrame, y: pd.Series, peers: dict[str, Callable], repeats: int) -> None:
    ours, path = timed(lambda: model.path(X, y), repeats)
    setup, (task, (_, design)) = timed(lambda: (task := model.task(X, y), task.design()), repeats)
    layout = design.layout
    problem = {"X": design.basis[layout.feature].T * layout.scale, "y": task.targets[0] - task.targets.mean()}
    problem |= {"starts": layout.starts[:-1], "epsilons": path.epsilons}
    for peer, solve in peers.items():
        for tolerance in 10.0 ** -np.arange(3 if peer == "skglm" else 7, 16):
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
    arguments.add_argument("--quick", action="store_true", help="leave out the 30-kernel experiment")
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
        {"skglm": skglm_path, **adelie},
        5,
    )
    compare(
        "WDBC, 45 Gaussian pairs",
        mkl.SparseMKLClassifier(mkl.on_pairs(mkl.Gaussian(2.0))),
        X.iloc[:, :10],
        y,
        adelie,
        3,
    )
    if not options.quick:
        made = thirty_kernel_table()
        compare(
            "30-kernel experiment",
            mkl.SparseMKLRegressor(THIRTY_KERNELS, standardize=False),
            made.iloc[:, :5],
            made["y"],
            adelie,
            1,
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
