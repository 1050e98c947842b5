"""Models fitted to censored or unevenly sampled synthetic patients, and scored on fresh ones from the population."""

import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.random import Generator
from scipy import special  # a worker cannot unpickle its functions as names of __main__
from scipy.optimize import brentq
from sklearn.metrics import roc_auc_score

import mkl_core as mkl
from benchmarks.harness import header, parser, row, timed
from mkl_core.arrays import Array

LEVEL, HORIZON, RARE_BY, FRESH = 0.9, 0.5, 0.02, 400
Study = tuple[pd.DataFrame, dict, float]  # a table, its settings, and the time by which the event counts


def patients(rows: int, generator: Generator) -> tuple[pd.DataFrame, Array]:
    """Their measurements, and the times of their events."""
    X = pd.DataFrame(generator.normal(size=(rows, 5))).add_prefix("x")
    return X, generator.exponential(np.exp(-X["x0"] - X["x1"] ** 2 / 2))


def censored(share: float, rows: int, generator: Generator) -> Study:
    """About ``share`` of them leave follow-up before both the event and the horizon."""
    (X, event), draws = patients(rows, generator), generator.exponential(size=rows)
    needed = np.minimum(event, HORIZON)
    left = draws / brentq(lambda rate: np.mean(1 - np.exp(-rate * needed)) - share, -1, 100) if share else np.inf
    left = np.minimum(left, 2 * HORIZON)
    frame = X.assign(status=(event <= left).astype(int), time=np.minimum(event, left))
    return frame, {"time": ("time",), "horizon": HORIZON}, HORIZON


def case_control(rows: int, generator: Generator) -> Study:
    """43% of the table have an event that about 6% of the population have."""
    X, event = patients(50 * rows, generator)
    events, count = event <= RARE_BY, round(0.43 * rows)
    kept = generator.permutation(np.append(np.flatnonzero(events)[:count], np.flatnonzero(~events)[: rows - count]))
    return X.assign(status=events.astype(int)).iloc[kept], {"prevalence": float(events.mean())}, RARE_BY


def surveyed(rows: int, generator: Generator) -> Study:
    """Typical cases, and those with the event, are likelier to be sampled."""
    X, event = patients(10 * rows, generator)
    events = event <= HORIZON
    chance = (0.2 + 0.8 * special.expit(2 * X["x0"] * (2 * events - 1))) * np.where(events, 1, 0.5)
    frame = X.assign(status=events.astype(int), weight=1 / chance)[generator.random(len(X)) < chance]
    return frame[:rows], {"weights": "weight"}, HORIZON


TABLES: dict[str, Callable[[int, Generator], Study]] = {
    **{f"{share:.0%} censored": partial(censored, share) for share in (0, 0.2, 0.4, 0.6)},
    "Case-control": case_control,
    "Survey": surveyed,
}


def scored(table: str, rows: int, method: str, seed: int) -> list[float]:
    """The error in each class, observed and expected events, and the AUC."""
    warnings.simplefilter("ignore")
    frame, choices, horizon = TABLES[table](rows, generator := np.random.default_rng(seed))
    settings = mkl.Settings("status", positive="1", method=method, **choices)
    model, (X, event) = mkl.fit_model(frame, settings, test=False), patients(20 * FRESH, generator)
    y = (event <= horizon).astype(int)
    errors = [1 - model.predict_set(X[y == k][: FRESH // 2], LEVEL)[:, k].mean() for k in (0, 1)]
    risks = model.predict_proba(X)[:, 1]
    return [*errors, y.mean(), risks.mean(), roc_auc_score(y, risks)]


def cost(rows: int) -> list[float]:
    """On a survey: the time to fit and answer with weights over that without, and the change in AUC."""
    frame, _, horizon = surveyed(rows, generator := np.random.default_rng(rows))
    (X, event), y, weights = patients(4_000, generator), frame.pop("status"), frame.pop("weight")

    def run(own: pd.Series | None) -> Array:
        model = mkl.ConformalMKLClassifier().fit(frame, y, sample_weight=own)
        model.predict_p(X[:100])
        return model.predict_proba(X)[:, 1]

    (plain, before), (weighted, after) = (timed(partial(run, own), 3, time.process_time) for own in (None, weights))
    return [weighted / plain, roc_auc_score(event <= horizon, after) - roc_auc_score(event <= horizon, before)]


def main() -> None:
    arguments = parser(__doc__, data=False)
    arguments.add_argument("--tables", type=int, default=60)
    arguments.add_argument("--rows", type=int, default=400)
    arguments.add_argument("--method", default="blend", help="one that gives risks")
    arguments.add_argument("--jobs", type=int, default=-1)
    options = arguments.parse_args()
    header("Table", "Error, no event", "Error, event", "Observed / expected", "AUC")
    for table in TABLES:
        tasks = (delayed(scored)(table, options.rows, options.method, seed) for seed in range(options.tables))
        runs = np.array(Parallel(options.jobs)(tasks))
        errors = (f"{own.mean():.1f} ± {own.std(ddof=1) / np.sqrt(len(own)):.1f}" for own in 100 * runs.T[:2])
        row(table, *errors, runs[:, 2].sum() / runs[:, 3].sum(), runs[:, 4].mean())
    header("Rows", "Time with weights, over that without", "Change in AUC")
    for rows in (400, 4_000):
        row(rows, *cost(rows))


if __name__ == "__main__":
    main()
