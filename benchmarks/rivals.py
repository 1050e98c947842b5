"""The blend beside the strongest rivals: multiple predictions at the same observed error in each class."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Memory, Parallel, delayed
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import mkl_core as mkl
from benchmarks.harness import CHOOSING, MOST_ROWS, UNSEEN, header, parser, row, split, table
from mkl_core.arrays import Array

METHODS = ("Blend", "CatBoost", "Logistic regression")
WHOLE = 10**6
RARE = (("spectf", MOST_ROWS), ("bank", MOST_ROWS), ("bank", WHOLE), ("rare spam", MOST_ROWS), ("rare spam", WHOLE))


def padded(frame: pd.DataFrame, seed: int) -> pd.DataFrame:
    """With 100 more columns, each a shuffled copy of one of its own."""
    generator = np.random.default_rng(seed)
    copied = generator.choice(frame.columns.drop("target"), 100)
    return frame.join(pd.DataFrame({f"pad{i}": generator.permutation(frame[name]) for i, name in enumerate(copied)}))


def named_table(data: Path, name: str, seed: int) -> pd.DataFrame:
    if name == "bank":
        frame = pd.read_csv(data / "as_published" / "bank.csv", sep=None, engine="python")
        return pd.get_dummies(frame.iloc[:, :-1]).assign(target=frame.iloc[:, -1])
    if name == "rare spam":
        frame = table(data, "spambase")
        common = frame["target"] == frame["target"].mode()[0]
        return pd.concat([frame[common], frame[~common].sample(common.sum() // 19, random_state=seed)])
    return table(data, name)


def rival(method: str, seed: int) -> Any:
    if method == "CatBoost":
        from catboost import CatBoostClassifier

        quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
        return CatBoostClassifier(iterations=500, border_count=32, random_seed=seed, **quiet)
    return make_pipeline(StandardScaler(), LogisticRegressionCV(Cs=[0.003, 0.03, 0.3, 3], cv=3, scoring="neg_log_loss"))


def one_split(data: Path, name: str, most: int, method: str, seed: int) -> tuple[Array, Array, Array]:
    """The test rows' p-values, risks and labels."""
    warnings.simplefilter("ignore")
    X, y, new, truth = split(named_table(data, name, seed), seed, most)
    model = mkl.ConformalMKLClassifier() if method == "Blend" else mkl.CrossConformalClassifier(rival(method, seed))
    model.set_params(random_state=seed).fit(X, y)
    return model.predict_p(new), model.predict_proba(new), truth


def at_equal_error_in_each_class(p: Array, truth: Array, error: float) -> float:
    """The share of multiple predictions when each class's threshold misses just this share of it.

    A rare class has few distinct p-values, so ties are broken at random, many times over.
    """
    smoothed = p + 1e-9 * np.random.default_rng(0).random((50, *p.shape))
    cuts = np.column_stack([np.quantile(smoothed[:, truth == k, k], error, axis=1) for k in range(p.shape[1])])
    return float(((smoothed > cuts[:, None]).sum(axis=2) > 1).mean())


def figures(parts: list[tuple[Array, Array, Array]]) -> list[float]:
    p, risks, truth = (np.concatenate(column) for column in zip(*parts, strict=True))
    brier = ((risks - np.eye(risks.shape[1])[truth]) ** 2).sum(axis=1).mean() / 2
    error = np.mean([np.mean(p[truth == k, k] <= 0.05) for k in range(p.shape[1])])
    return [100 * value for value in (at_equal_error_in_each_class(p, truth, 0.05), brier, error)]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--splits", type=int, default=10, help="half as many where the test rows are plenty")
    arguments.add_argument("--jobs", type=int, default=-1)
    arguments.add_argument("--keep", help="a folder in which the rivals' slow results are kept between runs")
    options = arguments.parse_args()
    kept, pool = Memory(options.keep, verbose=0).cache(one_split), Parallel(options.jobs)
    ten, found = [(name, MOST_ROWS) for name in CHOOSING + UNSEEN], {}
    for case in dict.fromkeys([*ten, *RARE]):
        plenty = case[1] == WHOLE or (case not in RARE and len(table(options.data, case[0])) > MOST_ROWS)
        seeds = range(options.splits // 2 if plenty else options.splits)
        for method in METHODS:
            work = delayed(one_split if method == "Blend" else kept)
            found[case, method] = figures(pool(work(options.data, *case, method, seed) for seed in seeds))
    header("Multiple / Brier × 100", *METHODS, "The blend's error at 95%")
    lines = {"All ten": ten, "The five used for choices": ten[:5], "The other five": ten[5:]}
    lines |= {name + ", whole" * (most == WHOLE): [(name, most)] for name, most in [*ten, *RARE]}
    for title, cases in lines.items():
        means = [np.mean([found[case, method] for case in cases], axis=0) for method in METHODS]
        row(title, *(f"{mean[0]:.1f} / {mean[1]:.1f}" for mean in means), f"{means[0][2]:.1f}")


if __name__ == "__main__":
    main()
