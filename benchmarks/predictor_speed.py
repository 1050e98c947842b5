"""The level method, transductive k-NN and the blend beside their peers, on one thread."""

import warnings
from pathlib import Path
from typing import Any

import cvxpy
import numpy as np
from mapie.classification import CrossConformalClassifier
from online_cp import ConformalNearestNeighboursClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import StandardScaler

import mkl_core as mkl
from benchmarks.harness import header, parser, row, split, table, timed
from mkl_core.resources import one_thread

PAPER_ROWS = 2_312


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
            timed(lambda: mkl.ConformalKNNClassifier().fit(X, y).predict_p(new), 3),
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
    ours, theirs = timed(lambda: mkl.ConformalMKLClassifier().fit(X, y).predict_set(new), 2)[0], timed(mapie, 2)[0]
    row(f"Blend, {size}", ours, "MAPIE's forest", theirs, f"{ours / theirs:.2g} times its time", "")


@one_thread()
def main() -> None:
    data = parser(__doc__).parse_args().data
    warnings.simplefilter("ignore")
    header("Work", "Ours (s)", "Peer", "Peer (s)", "Ratio", "Agreement")
    for name in ("magic", "spambase"):
        predictors(data, name)
    level_method(data)


if __name__ == "__main__":
    main()
