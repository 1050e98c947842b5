"""The event by a horizon on public cohorts, beside scikit-survival's Cox model and survival forest."""

import time
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.model_selection import StratifiedKFold
from sksurv import datasets
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import cumulative_dynamic_auc
from sksurv.nonparametric import kaplan_meier_estimator
from sksurv.util import Surv

import mkl_core as mkl
from benchmarks.harness import header, parser, row, timed
from mkl_core.arrays import Array

Cohort = tuple[pd.DataFrame, Array, Array]
HORIZONS = {
    "gbsg2": 1826,
    "whas500": 730,
    "veterans_lung_cancer": 100,
    "breast_cancer": 1826,
    "aids": 270,
    "flchain": 3652,
}
MOST_ROWS = 2_000


def cohorts() -> Iterator[tuple[str, float, Cohort]]:
    for name, horizon in HORIZONS.items():
        X, y = getattr(datasets, f"load_{name}")()
        rows = np.random.default_rng(0).permutation(len(X))[:MOST_ROWS]
        X = X.drop(columns="chapter", errors="ignore")  # the cause of death
        yield name, horizon, (X.iloc[rows].reset_index(drop=True), *(y[key][rows] for key in y.dtype.names))
    X = pd.read_csv("sample_data/wpbc.csv")
    events, months = X.pop("status") == "recurrence", X.pop("months followed")
    yield "wpbc", 24, (X, events.to_numpy(), months.to_numpy(dtype=float))


def held_out(cohort: Cohort, horizon: float, seed: int) -> Array:
    """Each method's AUC over the folds, and then our mean risk."""
    warnings.simplefilter("ignore")
    (X, events, times), risks = cohort, np.empty((3, len(cohort[0])))
    coded, outcomes = pd.get_dummies(X, drop_first=True).astype(float), Surv.from_arrays(events, times)
    coded = ((coded - coded.mean()) / coded.std()).fillna(0).to_numpy()
    frame = X.assign(status=events.astype(int), time=times)
    for train, test in StratifiedKFold(5, shuffle=True, random_state=seed).split(X, events):
        model = mkl.fit_model(frame.iloc[train], mkl.Settings("status", time=("time",), horizon=horizon), test=False)
        risks[0, test] = model.predict_proba(X.iloc[test])[:, 1]
        rivals = CoxPHSurvivalAnalysis(alpha=10), RandomSurvivalForest(100, min_samples_leaf=15, random_state=seed)
        for place, rival in enumerate(rivals, start=1):
            curves = rival.fit(coded[train], outcomes[train]).predict_survival_function(coded[test], return_array=True)
            risks[place, test] = 1 - curves[:, rival.unique_times_.searchsorted(horizon, "right") - 1]
    capped = Surv.from_arrays(events & (times <= horizon), np.minimum(times, horizon + 1))
    return np.array([*(cumulative_dynamic_auc(capped, capped, own, horizon)[1] for own in risks), risks[0].mean()])


def speed(rows: int = 3_000) -> float:
    """Of the evidence and calibration with censoring, over that of the same synthetic table without."""
    generator = np.random.default_rng(0)
    X = pd.DataFrame(generator.normal(size=(rows, 20))).add_prefix("x")
    event, left = generator.exponential(np.exp(-X["x0"] - X["x1"] ** 2 / 2)), generator.exponential(2, rows)

    def study(frame: pd.DataFrame, settings: mkl.Settings) -> float:
        return timed(
            lambda: (mkl.evidence_study(frame, settings), mkl.calibration_study(frame, settings)), 1, time.process_time
        )[0]

    censored = X.assign(status=(event <= left).astype(int), time=np.minimum(event, left))
    whole = study(X.assign(status=(event <= 0.5).astype(int)), mkl.Settings("status"))
    return study(censored, mkl.Settings("status", time=("time",), horizon=0.5)) / whole


def main() -> None:
    arguments = parser(__doc__, data=False)
    arguments.add_argument("--repeats", type=int, default=3)
    arguments.add_argument("--jobs", type=int, default=-1)
    options, lines = arguments.parse_args(), []
    header("Cohort", "AUC", "Cox", "Forest", "Observed / expected", "If the censored are dropped")
    for name, horizon, cohort in cohorts():
        runs = Parallel(options.jobs)(delayed(held_out)(cohort, horizon, seed) for seed in range(options.repeats))
        (*areas, expected), (_, events, times) = np.mean(runs, axis=0), cohort
        moments, free = kaplan_meier_estimator(events, times)
        observed, known = 1 - free[moments <= horizon][-1], events | (times >= horizon)
        lines.append([*areas, observed / expected, observed / np.mean((events & (times <= horizon))[known])])
        row(name, *lines[-1])
    row("Mean", *np.mean(lines, axis=0))
    print(f"\nA study of 3,000 patients takes {speed():.2f} times as long with censoring.")


if __name__ == "__main__":
    main()
