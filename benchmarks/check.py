"""The check without outcomes: its false alarms on like rows, what it finds, and what it costs beside predicting."""

import time
import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import ks_2samp

import mkl_core as mkl
from benchmarks import harness
from mkl_core.studies.check.drift import FALSE_ALARMS, Drift, check_drift
from mkl_core.studies.deployment.prediction import Answers, predict_cases

SIZES = (1, 30, 300, 1_000, 10_000)
REAL = ("wdbc", "heart", "liver", "magic")
TRAINING = 300


def synthetic(n_rows: int, generator: np.random.Generator, kind: str) -> pd.DataFrame:
    """Columns that are normal, skewed, heavy-tailed, tied, rare, constant, gappy and of few or many categories."""
    normal = generator.normal(size=(n_rows, 3))
    frame = pd.DataFrame(
        {
            "normal": 120 + 25 * normal[:, 0],
            "skewed": np.exp(0.7 * normal[:, 1]),
            "heavy": generator.standard_t(2, n_rows),
            "count": generator.poisson(2, n_rows),
            "rare": (generator.random(n_rows) < 0.02).astype(float),
            "constant": 1.0,
            "gappy": np.where(generator.random(n_rows) < 0.2, np.nan, normal[:, 2]),
            "ward": generator.choice(list("abc"), n_rows, p=[0.7, 0.28, 0.02]),
            "town": [f"t{code}" for code in generator.geometric(0.1, n_rows)],
        }
    )
    signal = (normal[:, 0] + normal[:, 1]) * ("noise" not in kind) + generator.normal(size=n_rows)
    return frame.assign(target=signal if "quantity" in kind else signal > (2.8 if kind == "rare class" else 0))


def shuffled(frame: pd.DataFrame, generator: np.random.Generator) -> pd.DataFrame:
    return frame.sample(min(len(frame), 10_300), random_state=generator)


def tables(data: Path) -> Iterator[tuple[str, Callable[[np.random.Generator], pd.DataFrame]]]:
    for name in REAL:
        yield name, partial(shuffled, harness.table(data, name))
    for kind in ("classes", "rare class", "noise", "quantity", "noise quantity"):
        yield f"synthetic {kind}", partial(synthetic, 10_300, kind=kind)


def fitted(frame: pd.DataFrame, name: str) -> Any:
    model = mkl.ConformalBlendRegressor() if "quantity" in name else mkl.ConformalMKLClassifier()
    return model.fit(frame.drop(columns="target"), frame["target"])


def answered(model: Any, X: pd.DataFrame) -> Answers:
    """Only what the check reads: flags and risks would take most of the time."""
    values = model.predict_p(X) if hasattr(model, "predict_p") else model.predict(X)
    return Answers(model, "row", np.zeros(0), values, [], np.zeros(0), None, X)


def batch_of(answers: Answers, rows: np.ndarray) -> Drift:
    return check_drift(replace(answers, values=answers.values[rows], X=answers.X.iloc[rows]))


def false_alarms(data: Path, fits: int) -> None:
    """Each fit has training rows of its own, and up to five batches of each size that share no row."""
    harness.header("Alarms on like rows", *(f"{size:,}" for size in SIZES))
    totals = {size: list[tuple[bool, bool]]() for size in SIZES}
    for name, draw in tables(data):
        found = {size: list[tuple[bool, bool]]() for size in SIZES}
        for seed in range(fits):
            frame = draw(np.random.default_rng(seed))
            count = min(TRAINING, len(frame) // 2 if len(frame) < 500 else len(frame) - 300)
            # Predicting is the cost, so only every fourth fit gets the largest batch.
            answers = answered(fitted(frame[:count], name), frame[count : count + (1_000 if seed % 4 else 10_000)])
            for size in SIZES:
                for start in range(0, len(answers.X) - size + 1, size)[:5]:
                    drift = batch_of(answers, np.arange(start, start + size))
                    certain = any(one.certain for one in (*drift.columns, drift.mix) if one)
                    found[size].append((drift.severity > 0, certain))
        harness.row(name, *(_count([alarm for alarm, _ in found[size]]) for size in SIZES))
        totals = {size: totals[size] + found[size] for size in SIZES}
    for place, label in enumerate(("All", "All, counting small shifts too")):
        harness.row(label, *(_count([pair[place] for pair in totals[size]]) for size in SIZES))


def power(data: Path, fits: int) -> None:
    """One column of at least 20 values is changed, at the budget that is left when there are outcomes."""
    harness.header("Found", "Unit named, 30 rows", "Half an SD, 300 rows", "Kolmogorov–Smirnov", "Called a unit")
    budget, draws = FALSE_ALARMS / 2, dict(tables(data))
    for name in ("wdbc", "heart", "liver", "magic", "synthetic classes"):
        units, halves, peers, miscalled = [], [], [], []
        for seed in range(fits):
            frame = draws[name](generator := np.random.default_rng(seed))
            count = min(TRAINING, len(frame) // 2 if len(frame) < 500 else len(frame) - 300)
            past, later = frame[:count].drop(columns="target"), frame[count : count + 300]
            model = fitted(frame[:count], name)
            offered = [column for column in past.select_dtypes("number") if past[column].nunique() >= 20]
            for column in generator.choice(offered, 4):
                wrong = later.sample(30, random_state=generator)
                wrong = wrong.assign(**{column: wrong[column] * generator.choice([1 / 18, 18, 1 / 1000, 88.4])})
                one = check_drift(answered(model, wrong), budget=budget).column(column)
                units.append(bool(one.severity and one.numbers and one.numbers.ratio))
                if len(later) == 300:
                    moved = later.assign(
                        **{column: later[column] + generator.choice([-0.5, 0.5]) * frame[column].std()}
                    )
                    one = check_drift(answered(model, moved), budget=budget).column(column)
                    halves.append(one.severity > 0)
                    miscalled.append(bool(one.numbers and one.numbers.ratio))
                    peers.append(
                        ks_2samp(past[column].dropna(), moved[column].dropna()).pvalue < budget / past.shape[1]
                    )
        harness.row(name, *map(_count, (units, halves, peers, miscalled)))


def cost() -> None:
    generator = np.random.default_rng(0)
    model, later = fitted(synthetic(3_000, generator, "classes"), "classes"), synthetic(100_000, generator, "classes")
    harness.header("100,000 rows", "CPU seconds", "Peak MB")
    for name, work in (("Predicting", predict_cases), ("check_model, which predicts too", mkl.check_model)):
        seconds, _ = harness.timed(partial(work, model, later), clock=time.process_time)
        tracemalloc.start()
        work(model, later)
        harness.row(name, seconds, tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()
    answers = answered(model, later)
    seconds, drift = harness.timed(partial(check_drift, answers), clock=time.process_time)
    harness.row(f"The comparison alone (alarm: {drift.severity > 0})", seconds, "")


def _count(events: list[bool]) -> str:
    return f"{sum(events)} of {len(events)}" if events else ""


if __name__ == "__main__":
    parser = harness.parser(__doc__)
    parser.add_argument("--fits", type=int, default=8)
    parser.add_argument("--only", choices=("false_alarms", "power", "cost"))
    given = parser.parse_args()
    for part in (false_alarms, power):
        if given.only in (None, part.__name__):
            part(given.data, given.fits)
    if given.only in (None, "cost"):
        cost()
