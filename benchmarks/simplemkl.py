"""Margin MKL against the accuracies published for SimpleMKL (Rakotomamonjy, Bach, Canu and Grandvalet, 2008)."""

from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

import mkl_core as mkl
from benchmarks.harness import header, parser, row, split, table

PUBLISHED = {
    "liver": ("11.2 ± 1.2", "65.9 ± 2.3"),
    "ionosphere": ("23.6 ± 2.6", "91.5 ± 2.5"),
    "wpbc": ("15.8 ± 2.4", "76.7 ± 1.2"),
    "sonar": ("36.7 ± 5.1", "80.6 ± 5.1"),
}
FAMILY = (
    [mkl.Gaussian(2 * sigma**2) for sigma in (0.5, 1, 2, 5, 7, 10, 12, 15, 17, 20)],
    [mkl.Polynomial(d, 1) for d in (1, 2, 3)],
)


def one_split(data: Path, name: str, seed: int) -> tuple[int, int, float]:
    frame = table(data, name)
    X, y, new, truth = split(frame.loc[:, frame.nunique() > 1], seed, training=0.7)
    kernels = mkl.on_all(*FAMILY[0], *FAMILY[1]) + mkl.on_each(*FAMILY[0], *FAMILY[1])
    model = mkl.MarginMKLClassifier(kernels, lam=0, C=100, normalize="trace").fit(X, y)
    return len(model.weights_), int(np.count_nonzero(model.weights_)), 100 * model.score(new, truth)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--jobs", type=int, default=-1)
    options = arguments.parse_args()
    header("Set", "Kernels", "Kept", "Published", "Accuracy %", "Published")
    for name, (kept, accuracy) in PUBLISHED.items():
        found = np.array(Parallel(options.jobs)(delayed(one_split)(options.data, name, seed) for seed in range(20)))
        ours = [f"{column.mean():.1f} ± {column.std(ddof=1):.1f}" for column in found.T[1:]]
        row(name, int(found[0, 0]), ours[0], kept, ours[1], accuracy)


if __name__ == "__main__":
    main()
