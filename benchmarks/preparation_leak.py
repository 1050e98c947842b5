"""Where does preparing on the training rows alone break the promise? Error in percent at a promised 10%."""

from unittest.mock import patch

import numpy as np
from joblib import Parallel, delayed

import mkl_core as mkl
from benchmarks.harness import header, parser, row
from mkl_core.conformal.preparation import BLEND_SHORTCUT_FROM, MAX_INFLUENCE, influence

CASES = (
    (59, 500, "log-normal"),
    (59, 500, "rare binary"),
    (209, 500, "log-normal"),
    (399, 133, "log-normal"),
    (209, 69, "log-normal"),
    (399, 15, "log-normal"),
    (209, 8, "log-normal"),
    (209, 6, "rare binary"),
    (209, 250, "normal"),
    (59, 20, "normal"),
    (59, 4, "log-normal"),
    (119, 80, "normal"),
)
NEW_ROWS = 100


def one_table(rows: int, columns: int, kind: str, seed: int) -> list[float]:
    """The influence, then the errors with the shortcut forced, then k-NN's as it really runs."""
    generator = np.random.default_rng(seed)
    X, y = generator.normal(size=(rows + NEW_ROWS, columns)), generator.integers(2, size=rows + NEW_ROWS)
    X = {"normal": X, "log-normal": np.exp(2 * X), "rare binary": 1.0 * (X > 2.3)}[kind]

    def error(model: mkl.ConformalMKLClassifier | mkl.ConformalKNNClassifier) -> float:
        sets = model.fit(X[:rows], y[:rows]).predict_set(X[rows:], 0.9)
        return 100 * (1 - sets[np.arange(NEW_ROWS), y[rows:]].mean())

    with patch.multiple("mkl_core.conformal.preparation", JOINT_BELOW=0, MAX_INFLUENCE=np.inf):
        forced = [
            error(mkl.ConformalMKLClassifier(per_class=False)),
            error(mkl.ConformalKNNClassifier(per_class=False)),
        ]
    return [influence(X[:rows]), *forced, error(mkl.ConformalKNNClassifier(per_class=False))]


def main() -> None:
    arguments = parser(__doc__, data=False)
    arguments.add_argument("--tables", type=int, default=100)
    arguments.add_argument("--jobs", type=int, default=-1)
    options = arguments.parse_args()
    header("Table", "Influence", "Blend, shortcut", "k-NN, shortcut", "The blend takes it", "k-NN as it runs")
    for rows, columns, kind in CASES:
        found = np.array(
            Parallel(options.jobs)(delayed(one_table)(rows, columns, kind, s) for s in range(options.tables))
        ).T
        blend, knn, real = (f"{errors.mean():.1f} ± {errors.std() / np.sqrt(len(errors)):.1f}" for errors in found[1:])
        taken = np.mean(found[0] <= MAX_INFLUENCE) * (rows >= BLEND_SHORTCUT_FROM)
        row(f"{rows} × {columns}, {kind}", f"{found[0].mean():.3f}", blend, knn, f"{taken:.0%}", real)


if __name__ == "__main__":
    main()
