"""The level method, transductive k-NN and the blend beside their peers, in CPU time on one thread."""

import warnings
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

import cvxpy
import numpy as np
from mapie.classification import CrossConformalClassifier
from online_cp import ConformalNearestNeighboursClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import StandardScaler

import mkl_core as mkl
from benchmarks.harness import header, parser, row, split, table
from benchmarks.harness import timed as timed_by
from mkl_core.resources import one_thread

PAPER_ROWS = 2_312
NEW_ROWS = 250
timed = partial(timed_by, clock=process_time)


def level_method(data: Path) -> None:
    X, y, _, _ = split(table(data, "wdbc"), 0)
    kernels = mkl.on_all(
        *(mkl.Gaussian(width) for width in np.geomspace(2, 2_000, 25)), *(mkl.Polynomial(d, 1) for d in range(1, 6))
    )

    def stated() -> float:
        cp: Any = cvxpy
        design, signs = mkl.SparseMKLClassifier(kernels).task(X, y).design()[1], 2.0 * y - 1
        alpha, worst = cp.Variable(len(y)), cp.Variable()
        constraints = [cp.sum_squares((design.factor(j) * signs) @ alpha) <= worst for j in range(30)]
        problem = cp.Problem(
            cp.Maximize(cp.sum(alpha) - worst / 2), [alpha >= 0, alpha <= 1, signs @ alpha == 0, *constraints]
        )
        return problem.solve("CLARABEL", tol_gap_rel=1e-3, tol_feas=1e-4, max_threads=1)

    ours, model = timed(lambda: mkl.MarginMKLClassifier(kernels, lam=0).fit(X, y), 3)
    theirs, optimum = timed(stated)
    row(
        "Level method, 427 rows × 30 kernels",
        ours,
        "the QCQP in cvxpy",
        theirs,
        f"{theirs / ours:.3g}×",
        f"objectives {abs(model.objective_ / optimum - 1):.0e} apart",
    )


def predictors(data: Path, name: str) -> None:
    X, y, new, _ = split(table(data, name), 0, PAPER_ROWS)

    def online_cp() -> Any:
        scaler, peer = StandardScaler().fit(X), ConformalNearestNeighboursClassifier(k=3, rnd_state=0)
        peer.learn_initial_training_set(scaler.transform(X), y)
        found: list[Any] = [peer.predict(x, return_p_values=True) for x in scaler.transform(new)]
        return np.array([[own[0], own[1]] for _, own in found])

    def mapie() -> Any:
        forest = CrossConformalClassifier(RandomForestClassifier(random_state=0), 0.95, cv=5, random_state=0)
        return forest.fit_conformalize(X, y).predict_set(new)

    size = f"{len(X):,} + {len(new)} rows of {name}"
    if name == "magic":
        (ours, p), (theirs, smoothed) = (
            timed(lambda: mkl.ConformalKNNClassifier(per_class=False).fit(X, y).predict_p(new), 3),
            timed(online_cp),
        )
        row(
            f"Transductive k-NN, {size}",
            ours,
            "online-cp",
            theirs,
            f"{theirs / ours:.3g}×",
            f"p-values {np.abs(p - smoothed).max():.0e} apart",
        )
    ours, theirs = (
        timed(lambda: mkl.ConformalMKLClassifier(per_class=False).fit(X, y).predict_set(new), 2)[0],
        timed(mapie, 2)[0],
    )
    row(f"Blend, {size}", ours, "MAPIE's forest", theirs, f"{ours / theirs:.2g} times its time", "")


def peers(data: Path) -> None:
    header("Work", "Ours (s)", "Peer", "Peer (s)", "Ratio", "Agreement")
    for name in ("magic", "spambase"):
        predictors(data, name)
    level_method(data)


def at_size(data: Path, name: str, count: int, path: Path) -> None:
    X, y, new, _ = split(table(data, name), 0, count + NEW_ROWS, count / (count + NEW_ROWS))
    model = mkl.ConformalMKLClassifier(per_class=False)
    first = timed(lambda: model.fit(X, y).predict_p(new[:1]))[0]
    rest = timed(lambda: model.predict_p(new))[0]
    mkl.save(model, path)
    loaded = timed(lambda: mkl.load(path).predict_p(new[:5]))[0]
    row(name, f"{count:,}", first, 1_000 * rest / NEW_ROWS, first + rest, loaded)


def thresholds(data: Path) -> None:
    """The blend on each side of every size at which its way of working can change."""
    header("Table", "Rows", "Fit (s)", "A new row (ms)", f"Fit and {NEW_ROWS} rows (s)", "Load and five rows (s)")
    with TemporaryDirectory() as folder:
        for name in ("magic", "spambase"):
            for count in (49, 50, 199, 200, 1_500, 1_501, 2_499, 2_501):
                at_size(data, name, count, Path(folder) / "model")


@one_thread()
def main() -> None:
    parts, arguments = {"peers": peers, "thresholds": thresholds}, parser(__doc__)
    arguments.add_argument("--only", choices=parts)
    chosen = arguments.parse_args()
    warnings.simplefilter("ignore")
    for name in [chosen.only] if chosen.only else parts:
        parts[name](chosen.data)


if __name__ == "__main__":
    main()
