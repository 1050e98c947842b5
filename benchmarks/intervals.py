"""Intervals at 90%: the blend against crepes' normalised forest, MAPIE's quantile boosting and sparse MKL.

The interval score is the width plus 20 times the distance of a miss, in standard deviations of the target.
"""

import logging
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from crepes import WrapRegressor
from crepes.extras import DifficultyEstimator
from mapie.regression import ConformalizedQuantileRegressor
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.model_selection import KFold

import mkl_core as mkl
from benchmarks.harness import header, parser, row, table
from mkl_core.arrays import Array

LEVEL = 0.9
CHOOSING = ("concrete", "diabetes", "synthetic price", "synthetic funnel")
UNSEEN = ("wine_red", "power plant", "synthetic waves", "synthetic counts")
_SYNTHETIC_ROWS = 1_000
Answer = tuple[Array, Array]


def synthetic(name: str, rows: int) -> tuple[Array, Array]:
    generator = np.random.default_rng(0)
    X, noise = generator.uniform(size=(rows, 8)), generator.normal(size=rows)
    if name == "price":  # it grows with size, and so does its noise
        X[:, 0] = generator.lognormal(4.4, 0.5, rows)
        return X, 3 * X[:, 0] * (0.7 + 0.6 * X[:, 1]) * np.exp(0.2 * noise)
    if name == "funnel":  # the noise follows a column that leaves the mean alone
        return X, 3 * X[:, 0] + np.sin(6 * X[:, 1]) + (0.1 + 1.5 * X[:, 2]) * noise
    if name == "waves":
        X, mean = make_friedman1(rows, 10, random_state=0)
        return X, mean + np.where(X[:, 3] > 0.5, 3, 1) * noise
    return X, generator.poisson(np.exp(3 * X[:, 0] + X[:, 1] * X[:, 2] - 1)).astype(float)


def loaded(data: Path, name: str) -> tuple[Array, Array]:
    if name == "diabetes":
        return load_diabetes(return_X_y=True)
    if name.startswith("synthetic"):
        return synthetic(name.split()[1], _SYNTHETIC_ROWS)
    workbook = data / "as_published" / "Folds5x2_pp.xlsx"
    frame = pd.read_excel(workbook, engine="openpyxl") if name == "power plant" else table(data, name)
    values = frame.to_numpy(dtype=float)
    return values[:, :-1], values[:, -1]


def splits(rows: int) -> Iterator[tuple[Array, Array]]:
    """Four folds, or one of them for a big table. The training rows come in random order."""
    folds = list(KFold(4, shuffle=True, random_state=0).split(np.arange(rows)))
    for training, test in folds[: 1 if rows > 5_000 else 4]:
        yield np.random.default_rng(0).permutation(training), test


def ours(model: Callable[[], mkl.ConformalBlendRegressor | mkl.ConformalMKLRegressor]) -> Callable[..., Answer]:
    def answer(X: Array, y: Array, new: Array) -> Answer:
        fitted = model().fit(X, y)
        return fitted.predict(new), fitted.predict_interval(new, LEVEL)

    return answer


def crepes_forest(X: Array, y: Array, new: Array) -> Answer:
    """Normalised by the trees' variance, and calibrated out of bag: the best of five set-ups on the choosing sets."""
    model = WrapRegressor(RandomForestRegressor(100, oob_score=True, random_state=0))
    model.fit(X, y)
    difficulty = DifficultyEstimator().fit(X, learner=model.learner, scaler=True, oob=True, beta=0.25)
    model.calibrate(X, y, de=difficulty, oob=True)
    return model.predict(new), model.predict_int(new, confidence=LEVEL, seed=0)


def mapie_quantiles(X: Array, y: Array, new: Array) -> Answer:
    cut = round(0.75 * len(y))
    model = ConformalizedQuantileRegressor(HistGradientBoostingRegressor(loss="quantile", random_state=0), LEVEL)
    predictions, ends = model.fit(X[:cut], y[:cut]).conformalize(X[cut:], y[cut:]).predict_interval(new)
    return predictions, ends[:, :, 0]


METHODS = {
    "Blend": ours(mkl.ConformalBlendRegressor),
    "crepes": crepes_forest,
    "MAPIE": mapie_quantiles,
    "Sparse MKL": ours(mkl.ConformalMKLRegressor),
}


def measured(method: Callable[..., Answer], X: Array, y: Array) -> tuple[float, float, float, float]:
    """The interval score, the error, the error in the worst fifth of the predictions, and CPU seconds a split."""
    start, parts = time.process_time(), list(splits(len(y)))
    answers = [np.column_stack([y[test], *method(X[training], y[training], X[test])]) for training, test in parts]
    seconds = (time.process_time() - start) / len(parts)
    truth, predictions, lower, upper = np.vstack(answers).T
    beyond = np.maximum(np.maximum(lower - truth, truth - upper), 0)
    worst = max(np.mean(beyond[fifth] > 0) for fifth in np.array_split(np.argsort(predictions), 5))
    return np.mean(upper - lower + 2 / (1 - LEVEL) * beyond) / y.std(), np.mean(beyond > 0), worst, seconds


def main() -> None:
    data = parser(__doc__).parse_args().data
    logging.disable(logging.INFO)
    for title, names in (("Used for choices", CHOOSING), ("Not used", UNSEEN)):
        header(f"{title}: score (error, worst fifth)", *METHODS, "Blend's score to crepes'", "Its time to crepes'")
        ratios = []
        for name in names:
            X, y = loaded(data, name)
            results = [measured(method, X, y) for method in METHODS.values()]
            ratios.append(results[0][0] / results[1][0])
            cells = (f"{score:.2f} ({error:.1%}, {worst:.1%})" for score, error, worst, _ in results)
            row(name, *cells, ratios[-1], results[0][3] / results[1][3])
        row("Mean", *[""] * len(METHODS), float(np.mean(ratios)), "")


if __name__ == "__main__":
    main()
