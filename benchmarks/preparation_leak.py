"""Where does preparing on the training rows alone break the promise? Error in percent at a promised 10%."""

from unittest.mock import patch

import numpy as np
from joblib import Parallel, delayed

import mkl_core as mkl
from benchmarks.harness import header, parser, row
from mkl_core.conformal.preparation import JOINT_BELOW, ROWS_A_COLUMN

SHAPES = ((59, 20), (59, 500), (119, 40), (209, 69), (209, 500), (399, 133))
NEW_ROWS = 100


def one_table(rows: int, columns: int, kind: str, seed: int) -> list[float]:
    generator, shape = np.random.default_rng(seed), (rows + NEW_ROWS, columns)
    X = generator.lognormal(0, 2, shape) if kind == "log-normal" else (generator.random(shape) < 2 / rows) * 1.0
    y, errors = generator.integers(2, size=len(X)), []
    with patch.multiple("mkl_core.conformal.preparation", JOINT_BELOW=0, ROWS_A_COLUMN=0):
        for model in (mkl.ConformalMKLClassifier(), mkl.ConformalKNNClassifier()):
            sets = model.fit(X[:rows], y[:rows]).predict_set(X[rows:], 0.9)
            errors.append(100 * (1 - sets[np.arange(NEW_ROWS), y[rows:]].mean()))
    return errors


def main() -> None:
    arguments = parser(__doc__, data=False)
    arguments.add_argument("--tables", type=int, default=100)
    arguments.add_argument("--jobs", type=int, default=-1)
    options = arguments.parse_args()
    header(
        "Rows × columns",
        "Blend, log-normal",
        "k-NN, log-normal",
        "Blend, rare binary",
        "k-NN, rare binary",
        "Shortcut taken",
    )
    for rows, columns in SHAPES:
        cells = []
        for kind in ("log-normal", "rare binary"):
            errors = np.array(
                Parallel(options.jobs)(delayed(one_table)(rows, columns, kind, s) for s in range(options.tables))
            )
            cells += [f"{own.mean():.1f} ± {own.std() / np.sqrt(len(own)):.1f}" for own in errors.T]
        row(f"{rows} × {columns}", *cells, "yes" if rows >= max(JOINT_BELOW, ROWS_A_COLUMN * columns) else "no")


if __name__ == "__main__":
    main()
