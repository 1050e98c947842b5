"""The blend's error over many more splits, since twenty leave a noise of about half a point on a small set."""

from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

import mkl_core as mkl
from benchmarks.harness import header, parser, row, split, table
from mkl_core.conformal.pvalues import prediction_sets

LEVELS = (0.95, 0.99)


def one_split(data: Path, name: str, seed: int) -> list[float]:
    X, y, new, truth = split(table(data, name), seed)
    p = mkl.ConformalMKLClassifier(per_class=False).fit(X, y).predict_p(new)[np.arange(len(truth)), truth]
    return [100 * (1 - prediction_sets(p, level).mean()) for level in LEVELS]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--splits", type=int, default=300)
    arguments.add_argument("--jobs", type=int, default=-1)
    options = arguments.parse_args()
    header("Set", "Error at 95%", "Error at 99%")
    for name in ("wdbc", "heart", "spectf"):
        errors = np.array(
            Parallel(options.jobs)(delayed(one_split)(options.data, name, s) for s in range(options.splits))
        )
        row(name, *(f"{own.mean():.2f} ± {own.std() / np.sqrt(len(own)):.2f}" for own in errors.T))


if __name__ == "__main__":
    main()
