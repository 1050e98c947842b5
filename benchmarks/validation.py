"""A check's alarms on censored, weighted or older synthetic rows: `python -m benchmarks.validation`."""

from typing import Any

import numpy as np
import pandas as pd

import mkl_core as mkl
from benchmarks.harness import header, row
from mkl_core.studies.deployment.prediction import fit_predictor

_BATCHES = ((150, 0), (1_000, 0), (1_000, 1))  # the rows, and the standard deviations by which they are older


def patients(kind: str, rows: int, seed: list[int], older: float = 0.0) -> pd.DataFrame:
    """The third column is age, which says nothing. A survey takes those with a high first column more often."""
    generator, pool = np.random.default_rng(seed), rows * (20 if kind in ("Case-control", "Survey") else 1)
    frame = pd.DataFrame(generator.normal(size=(pool, 3)) + np.array([0, 0, older])).add_prefix("x")
    hazard = np.exp(frame["x0"] + frame["x1"] / 2) * (0.03 if kind == "Case-control" else 0.5)
    event, end = generator.exponential(1 / hazard), generator.exponential(1, pool) if kind == "Censored" else 1
    frame["y"] = np.where(event <= end, "ill", "well")
    if kind == "Survey":
        chances = np.where(frame["x0"] > 0, 0.08, 0.02)
        return frame.assign(w=1 / chances)[generator.random(pool) < chances]
    if kind == "Case-control":
        return frame.groupby("y").head(rows // 2)
    return frame.assign(years=np.minimum(event, end)) if kind == "Censored" else frame


def verdicts(fits: int = 10, batches: int = 4) -> None:
    """The share of batches that raise an alarm, for models fitted on 600 rows."""
    designs: dict[str, dict[str, Any]] = {
        "Plain": {},
        "Censored": {"time": "years", "horizon": 1},
        "Survey": {"weights": "w"},
        "Case-control": {
            "prevalence": np.mean(-np.expm1(-0.03 * np.random.default_rng(0).lognormal(0, 1.25**0.5, 10**6)))
        },
    }
    header("Sample", "Like, 150 rows", "Like, 1,000 rows", "Older, 1,000 rows", "Older, without outcomes")
    for kind, design in designs.items():
        alarms = []
        for fit in range(fits):
            settings = mkl.Settings("y", positive="ill", method="logistic", **design)
            model, given = fit_predictor(patients(kind, 600, [fit]), settings), design.get("prevalence")
            for batch in range(1, batches + 1):
                small, like, older = (patients(kind, n, [fit, batch, n], by) for n, by in _BATCHES)
                checks = [mkl.check_model(model, rows, "y", prevalence=given) for rows in (small, like, older)]
                alarms.append([check.alarm for check in (*checks, mkl.check_model(model, older))])
        row(kind, *(f"{share:.1%}" for share in np.mean(alarms, axis=0)))


if __name__ == "__main__":
    verdicts()
