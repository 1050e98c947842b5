"""How steady the blend's risks are, and whether their ranges are honest, on synthetic truths and public sets.

Each table is fitted with several seeds, and once more on other rows. Figures are for every class but the commonest.
"""

import time
from collections.abc import Callable
from functools import partial
from itertools import combinations

import numpy as np
from scipy.special import softmax

import mkl_core as mkl
from benchmarks.harness import header, parser, row, split, table
from mkl_core.arrays import Array
from mkl_core.conformal.pvalues import prediction_sets

NEW_ROWS = 500
TRUTHS: dict[str, Callable[[Array], list[Array]]] = {
    "Linear": lambda x: [x[0] - x[1] + x[2] / 2],
    "Curved": lambda x: [x[0] * x[1] + np.sin(2 * x[2]) + 1.5 * (x[3] > 0.5) - 1],
    "Class of 2%": lambda x: [x[0] + x[1] - 4.8],
    "Four classes": lambda x: [1.5 * x[0], x[1] - x[0], np.abs(x[2]) - 1.5],
    "Noise": lambda x: [0 * x[0] - 1],
}
PUBLIC = (("magic", 900), ("magic", 2_700), ("spambase", 2_000), ("ctg", 1_600))


def synthetic(name: str, rows: int, seed: int) -> tuple[Array, Array, Array]:
    """Twelve normal columns, the labels, and the true risks."""
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(rows, 12))
    risks = softmax(np.column_stack([np.zeros(rows), *TRUTHS[name](X.T)]), axis=1)
    return X, (generator.random((rows, 1)) > risks.cumsum(axis=1)).sum(axis=1), risks


def overlap(first: Array, second: Array) -> float:
    return 100 * np.mean(np.maximum(first[..., 0], second[..., 0]) <= np.minimum(first[..., 1], second[..., 1]))


def measure(X: Array, y: Array, rows: int, truth: Array | None, seeds: int, per_class: bool) -> list[float]:
    """The last rows are the new cases. The rows between them and the first ``rows`` serve for the other fit."""
    new, judged = X[-NEW_ROWS:], np.arange(y.max() + 1) != np.bincount(y).argmax()
    blend, start = partial(mkl.ConformalMKLClassifier, per_class=per_class), time.process_time()
    models = [blend(random_state=seed).fit(X[:rows], y[:rows]) for seed in range(seeds)]
    fitted = time.process_time()
    risks = np.array([model.predict_proba(new) for model in models])
    ranges = np.array([model.predict_proba_range(new)[:, judged] for model in models])
    times, other = [(fitted - start) / seeds, (time.process_time() - fitted) / seeds], np.nan
    if len(X) >= 2 * rows + 100:
        again = blend().fit(X[rows : 2 * rows], y[rows : 2 * rows])
        other = overlap(ranges, again.predict_proba_range(new)[:, judged])
    wanted = np.nan if truth is None else truth[-NEW_ROWS:, judged]
    return [
        float(np.mean([overlap(*pair) for pair in combinations(ranges, 2)])),
        other,
        100 * np.median(np.diff(ranges)),
        100 * np.sqrt(risks[..., judged].var(axis=0, ddof=1).mean()),
        100 * np.mean(np.sum((risks - np.eye(len(judged))[y[-NEW_ROWS:]]) ** 2, axis=2)) / 2,
        np.nan if truth is None else 100 * np.mean((ranges[..., 0] <= wanted) & (wanted <= ranges[..., 1])),
        risks[..., judged].mean() / (np.mean(judged[y[:rows]]) / judged.sum()),
        100 * np.mean([(prediction_sets(model.predict_p(new), 0.95).sum(axis=1) > 1).mean() for model in models]),
        *times,
    ]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--tables", type=int, default=1)
    arguments.add_argument("--seeds", type=int, default=3)
    arguments.add_argument("--rows", type=int, nargs="*", default=[300, 2_700])
    arguments.add_argument("--over-all-cases", action="store_true")
    options = arguments.parse_args()
    how = options.seeds, not options.over_all_cases
    overlaps = ("Overlap: seeds, %", "Overlap: other rows, %")
    risks = ("Median width", "Spread over seeds", "Brier × 100", "Holds the truth, %", "Mean risk / share")
    header("Table", "Rows", *overlaps, *risks, "Multiple, %", "Fit, s", "Risks, s")
    for rows in options.rows:
        for name in TRUTHS:
            tables = (synthetic(name, 2 * rows + NEW_ROWS, seed) for seed in range(options.tables))
            row(name, rows, *np.mean([measure(X, y, rows, truth, *how) for X, y, truth in tables], axis=0))
    for name, rows in PUBLIC:
        frame = table(options.data, name)
        X, y, _, _ = split(frame, 0, 2 * rows + NEW_ROWS, training=1)
        row(name, rows, *measure(X, y, rows, None, *how))


if __name__ == "__main__":
    main()
