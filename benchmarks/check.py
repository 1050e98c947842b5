"""The check: its false alarms on like rows, the shifts that it finds, and what it costs beside predicting."""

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
from mkl_core.studies.check.drift import FALSE_ALARMS, check_drift
from mkl_core.studies.check.study import check_answers
from mkl_core.studies.deployment.prediction import Answers, fit_and_test, fit_predictor, predict_cases

SIZES = (30, 300, 1_000, 10_000)
REAL = ("wdbc", "heart", "liver", "magic")
TRAINING = 300
WAYS = ("Without outcomes", "The same, if small shifts counted", "With outcomes, in time order")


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


def fitted(frame: pd.DataFrame, name: str, blend: bool = True) -> Any:
    """The blend, or else a linear model, which predicts the largest batches far sooner."""
    quantity = "quantity" in name
    method = "blend" if blend else "line" if quantity else "logistic"
    task = "regression" if quantity else "classification"
    return fit_predictor(frame, mkl.Settings("target", task=task, method=method, include=tuple(frame)[:-1]))


def answered(model: Any, X: pd.DataFrame) -> Answers:
    """Only what the check reads: flags and risks would take most of the time."""
    values = model.predict_p(X) if hasattr(model, "predict_p") else model.predict(X)
    return Answers(model, "row", np.zeros(0), values, [], np.zeros(0), None, X)


def training_rows(frame: pd.DataFrame) -> int:
    return min(TRAINING, len(frame) // 2 if len(frame) < 500 else len(frame) - 300)


def alarms_of(answers: Answers, later: pd.DataFrame, rows: slice) -> tuple[bool, bool, bool]:
    """In the order of `WAYS`."""
    batch = replace(answers, values=answers.values[rows], X=answers.X[rows], _intervals={})
    alone, whole = check_answers(batch, later[rows]), check_answers(batch, later[rows], "target", order="day")
    certain = any(one.certain for one in (*alone.drift.columns, alone.drift.mix) if one)
    return alone.alarm, certain, whole.alarm


def false_alarms(data: Path, fits: int) -> None:
    """Each fit has training rows of its own, and up to two batches of each size that share no row."""
    harness.header("Alarms on like rows, without / with outcomes", *(f"{size:,}" for size in SIZES))
    totals = {size: list[tuple[bool, ...]]() for size in SIZES}
    for place, (name, draw) in enumerate(tables(data)):
        found = {size: list[tuple[bool, ...]]() for size in SIZES}
        for seed in range(fits):
            frame = draw(np.random.default_rng([seed, place]))  # or the synthetic tables would share their rows
            count = training_rows(frame)
            for blend, sizes in ((True, SIZES[:-1]), (False, SIZES[-1:])):
                later = frame[count : count + sizes[-1]].assign(day=lambda rows: range(len(rows)))
                if len(later) < sizes[0]:
                    continue
                answers = answered(fitted(frame[:count], name, blend), later.drop(columns=["target", "day"]))
                for size in sizes:
                    starts = range(0, len(later) - size + 1, size)[:2]
                    found[size] += [alarms_of(answers, later, slice(start, start + size)) for start in starts]
        cells = (" / ".join(_count([one[way] for one in found[size]]) for way in (0, 2)) for size in SIZES)
        harness.row(name, *(cell.strip(" /") for cell in cells))
        totals = {size: totals[size] + found[size] for size in SIZES}
    for way, label in enumerate(WAYS):
        harness.row(label, *(_count([one[way] for one in totals[size]]) for size in SIZES))


def patients(count: int, generator: np.random.Generator, visits: int = 1, steady: bool = True) -> pd.DataFrame:
    """With ``steady``, each has so many visits and one outcome. Otherwise that is the mean, and the outcome varies."""
    who = np.repeat(np.arange(count), visits if steady else generator.geometric(1 / visits, count))
    values = generator.normal(size=(count, 4))[who] + 0.3 * generator.normal(size=(len(who), 4))
    first = np.searchsorted(who, who) if steady else slice(None)
    ill = (1.5 * values[:, 0] + generator.normal(size=len(who)) > 1)[first]
    frame = pd.DataFrame(values).add_prefix("lab").assign(target=np.where(ill, "ill", "well"))
    return frame.assign(patient_id=[f"P{number}" for number in who]) if visits > 1 else frame


def copied(count: int, generator: np.random.Generator, ill: int, well: int) -> pd.DataFrame:
    frame = patients(count, generator)
    return frame.loc[frame.index.repeat(np.where(frame["target"] == "ill", ill, well))].reset_index(drop=True)


# How the training rows are drawn, and how each later batch is.
TOGETHER: dict[str, tuple[Callable[..., pd.DataFrame], Callable[..., pd.DataFrame]]] = {
    "Unrelated rows": (partial(patients, 200), partial(patients, 100)),
    "10 visits each, 30 patients and then 6": (partial(patients, 30, visits=10), partial(patients, 6, visits=10)),
    "4 visits each, 100 patients and then 50": (partial(patients, 100, visits=4), partial(patients, 50, visits=4)),
    "The same, with uneven visits and outcomes": (
        partial(patients, 100, visits=4, steady=False),
        partial(patients, 50, visits=4, steady=False),
    ),
    "Doubled rows": (partial(copied, 200, ill=2, well=2), partial(copied, 100, ill=2, well=2)),
    "A class tripled": (partial(copied, 200, ill=3, well=1), partial(copied, 100, ill=3, well=1)),
    "A class tripled in training only": (partial(copied, 200, ill=3, well=1), partial(patients, 100)),
}


def together(fits: int, batches: int = 10) -> None:
    """No option names the groups, either to the fit or to the check."""
    harness.header("Alarms on like rows", "Without outcomes", "With outcomes", "The same, with groups undone")
    for place, (name, (past, later)) in enumerate(TOGETHER.items()):
        found = []
        for seed in range(fits):
            generator = np.random.default_rng([seed, place])
            model = fit_and_test(past(generator), mkl.Settings("target", repeats=1))
            for batch in (later(generator) for _ in range(batches)):
                check = partial(check_answers, predict_cases(model, batch), batch)
                found.append((check().alarm, check("target").alarm, check("target", find_groups=False).alarm))
        harness.row(name, *(_count(list(way)) for way in zip(*found, strict=True)))


def power(data: Path, fits: int) -> None:
    """One column of at least 20 values is changed, at the budget that is left when there are outcomes."""
    harness.header("Found", "Unit named, 30 rows", "Half an SD, 300 rows", "Kolmogorov–Smirnov", "Called a unit")
    budget, draws = FALSE_ALARMS / 2, dict(tables(data))
    for name in ("wdbc", "heart", "liver", "magic", "synthetic classes"):
        units, halves, peers, miscalled = [], [], [], []
        for seed in range(fits):
            frame = draws[name](generator := np.random.default_rng(seed))
            count = training_rows(frame)
            past, later = frame[:count].drop(columns="target"), frame[count : count + 300]
            # The columns' tests do not read the answers, so these serve for every changed batch.
            answers = answered(fitted(frame[:count], name), later)
            offered = [column for column in past.select_dtypes("number") if past[column].nunique() >= 20]
            for column in generator.choice(offered, 4):
                wrong = later.sample(30, random_state=generator)
                wrong = wrong.assign(**{column: wrong[column] * generator.choice([1 / 18, 18, 1 / 1000, 88.4])})
                one = check_drift(replace(answers, X=wrong, values=answers.values[:30]), budget=budget).column(column)
                units.append(bool(one.severity and one.numbers and one.numbers.ratio))
                if len(later) == 300:
                    moved = later.assign(
                        **{column: later[column] + generator.choice([-0.5, 0.5]) * frame[column].std()}
                    )
                    one = check_drift(replace(answers, X=moved), budget=budget).column(column)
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
    seconds, answers = harness.timed(partial(predict_cases, model, later), clock=time.process_time)
    tracemalloc.start()
    answers = predict_cases(model, later)
    peak = tracemalloc.get_traced_memory()[1]
    check_answers(answers, later)
    peaks = [peak, tracemalloc.get_traced_memory()[1]]
    check_answers(answers, later, "target")
    peaks.append(tracemalloc.get_traced_memory()[1])
    tracemalloc.stop()
    harness.row("Predicting", seconds, peaks[0] / 1e6)
    for target, peak in zip((None, "target"), peaks[1:], strict=True):
        more, check = harness.timed(partial(check_answers, answers, later, target), clock=time.process_time)
        harness.row(
            f"And checking, with{'' if target else 'out'} outcomes: {check.verdict}", seconds + more, peak / 1e6
        )


def _count(events: list[bool]) -> str:
    return f"{sum(events)} of {len(events)}" if events else ""


if __name__ == "__main__":
    parser = harness.parser(__doc__)
    parser.add_argument("--fits", type=int, default=8)
    parser.add_argument("--only", choices=("false_alarms", "together", "power", "cost"))
    given = parser.parse_args()
    for part in (false_alarms, power):
        if given.only in (None, part.__name__):
            part(given.data, given.fits)
    if given.only in (None, "together"):
        together(given.fits)
    if given.only in (None, "cost"):
        cost()
