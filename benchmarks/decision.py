"""Whether the interval for a saving covers the truth, and what choosing the levels does to the promise.

The truth is what the model, fitted on the whole table with the recommended levels, saves on fresh synthetic rows.
"""

import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import mkl_core as mkl
from mkl_core.studies.decision.study import recommendation_study
from mkl_core.studies.deployment.prediction import fit_predictor, predict_cases

MISS, FALSE_ALARM, REFERRAL = 20, 4, 1
COSTS = {"miss": MISS, "false_alarm": FALSE_ALARM, "referral": REFERRAL}
CASES = {
    "clear signal": (160, (400, 0.4, 2.5)),
    "rare class": (40, (400, 0.05, 2.5)),
    "pure noise": (40, (400, 0.4, 0)),
    "noise, rare class": (40, (400, 0.05, 0)),
}


def synthetic(rows: int, share: float, gap: float, seed: int) -> pd.DataFrame:
    """Two normal classes, ``gap`` apart in the first of four columns."""
    generator = np.random.default_rng(seed)
    frame, ill = pd.DataFrame(generator.normal(size=(rows, 4))).add_prefix("x"), generator.random(rows) < share
    return frame.assign(x0=frame["x0"] + gap * ill, y=np.where(ill, "yes", "no"))


def trial(rows: int, share: float, gap: float, seed: int, method: str, fresh: int = 4_000) -> dict:
    whole = synthetic(rows + fresh, share, gap, seed)
    frame, new, ill = whole.iloc[:rows], whole.iloc[rows:, :4], (whole["y"].iloc[rows:] == "yes").to_numpy()
    settings = mkl.Settings("y", positive="yes", costs=COSTS, method=method, seed=seed)
    found = recommendation_study(frame, settings)
    said = predict_cases(fit_predictor(frame, replace(settings, class_levels=found.levels)), new).at().table["set"]
    own = np.select([said == "no", said == "yes"], [MISS * ill, FALSE_ALARM * ~ill], REFERRAL).mean()
    ordinary = make_pipeline(StandardScaler(), LogisticRegression()).fit(frame.iloc[:, :4], frame["y"])
    alarm = ordinary.predict_proba(new)[:, 1] > FALSE_ALARM / (FALSE_ALARM + MISS)
    rivals = {"refer": REFERRAL, "ordinary": np.where(alarm, FALSE_ALARM * ~ill, MISS * ill).mean()}
    record = {"verdict": found.worth.verdict, "cost said": found.worth.bill.cost, "cost": 1_000 * own}
    for key, cost in rivals.items():
        record[f"covers {key}"] = found.worth.savings[key].low <= 1_000 * (cost - own) <= found.worth.savings[key].high
        record[f"overstates {key}"] = found.worth.savings[key].low > 1_000 * (cost - own)
    for name, members in (("yes", ill), ("no", ~ill)):
        record[f"allowed {name}"] = 1 - found.levels[name]
        record[f"missed {name}"] = 1 - said[members].str.contains(name).mean()
    return record | {"referring rival": found.worth.savings["ordinary_referring"].rival.cost}


def main(method: str = "knn") -> None:
    for name, (tables, case) in CASES.items():
        trials = pd.DataFrame([trial(*case, seed, method) for seed in range(tables)])
        print(name, dict(Counter(trials.pop("verdict"))), trials.mean().round(3).to_dict(), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
