"""The sequential alarm beside crepes' martingales, and the promise before and after recalibration.

`python -m benchmarks.outcomes alarm`, or `recalibration`. All rows are synthetic but the heart disease sites'.
"""

import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from crepes.martingales import SimpleJumper, SleeperDrifter, SleeperStayer

import mkl_core as mkl
from benchmarks.harness import header, row
from mkl_core.arrays import Array
from mkl_core.studies.check.sequential import first_alarm, log_martingale, pooled_p_values, tie_shares
from mkl_core.studies.deployment.prediction import fit_predictor

N_CALIBRATION, CASES, BUDGET, LEVEL = 300, 1_000, 0.05, 0.9
# Scores are standard normal until the change, after which this share of them rises by so much.
CHANGES = {"All up 0.5 SD": (1.0, 0.5), "All up 1 SD": (1.0, 1.0), "A fifth up 3 SD": (0.2, 3.0)}
MARTINGALES: dict[str, Callable[[Array], Array]] = {
    "Kernelscope": log_martingale,
    "crepes' SimpleJumper": lambda p: np.log10(SimpleJumper().apply(p)),
    "crepes' SleeperStayer": lambda p: np.log10(SleeperStayer().apply(p)),
    "crepes' SleeperDrifter": lambda p: np.log10(SleeperDrifter().apply(p)),
}


def alarms(seed: int, at: int = CASES, share: float = 0.0, rise: float = 0.0) -> list[float]:
    """The case at which each martingale went off. crepes is given exact p-values, and ours the coarser ranks."""
    generator = np.random.default_rng(seed)
    scores = generator.normal(size=N_CALIBRATION + CASES)
    scores[N_CALIBRATION + at :] += rise * (generator.random(CASES - at) < share)
    above = np.tril(scores > scores[:, None], -1)[N_CALIBRATION:]
    exact = (above.sum(axis=1) + generator.random(CASES)) / (N_CALIBRATION + 1 + np.arange(CASES))
    own = pooled_p_values(1 + above[:, :N_CALIBRATION].sum(axis=1), N_CALIBRATION, tie_shares(CASES))
    paths = (play(own if play is log_martingale else exact) for play in MARTINGALES.values())
    return [first_alarm(path, BUDGET) or np.inf for path in paths]


def alarm() -> None:
    header("Stream", *MARTINGALES)
    row("False alarms", *(f"{rate:.1%}" for rate in np.isfinite([alarms(seed) for seed in range(1_000)]).mean(axis=0)))
    for name, change in CHANGES.items():
        for at in (0, 500):
            delays = np.array([alarms(seed, at, *change) for seed in range(100)]).T - at
            kept = [own[own > 0] for own in delays]
            row(f"{name}, after {at}", *(f"{np.median(own):.0f} ({np.isfinite(own).mean():.0%})" for own in kept))


def synthetic(quantity: bool, shift: float, rows: int, seed: int) -> pd.DataFrame:
    """At the second site the one useful column reads ``shift`` too high, and is noisier."""
    generator = np.random.default_rng(seed)
    y = 2 * generator.normal(size=rows) if quantity else 2.5 * (generator.random(rows) < 0.4)
    frame = pd.DataFrame(generator.normal(size=(rows, 3))).add_prefix("x")
    frame = frame.assign(case=range(rows)) if shift else frame
    return frame.assign(x0=frame["x0"] * (1 + shift / 4) + y + shift, y=y if quantity else np.where(y, "ill", "well"))


def judged(model: Any, later: pd.DataFrame, target: str) -> list[float]:
    check = mkl.check_model(model, later, target, confidence_level=LEVEL, order="case" if "case" in later else None)
    found: Any = check.outcomes
    return [found.overall.rate, found.referred if found.width is None else found.width, check.alarm]


def compare(name: str, model: Any, target: str, draw: Callable[[int], pd.DataFrame], rows: int, draws: int) -> None:
    sites = [draw(seed) for seed in range(1, draws + 1)]
    before = np.mean([judged(model, site[rows:], target) for site in sites[:10]], axis=0)
    after = np.array([judged(mkl.recalibrate(model, site[:rows], target), site[rows:], target) for site in sites])
    spread, (missed, cost, alarmed) = after[:, 0].std(ddof=1) / np.sqrt(draws), after.mean(axis=0)
    cells = f"{before[0]:.1%} → {missed:.1%} ± {spread:.1%}", f"{before[1]:.2f} → {cost:.2f}"
    row(name, rows, *cells, f"{before[2]:.0%} → {alarmed:.0%}")


def recalibration(draws: int = 100) -> None:
    header("Site", "Rows", "Truth missed", "Share referred, or width", "Check's alarms")
    for name, quantity in (("Synthetic classes", False), ("Synthetic quantity", True)):
        model = fit_predictor(synthetic(quantity, 0, 200, 0), mkl.Settings("y", confidence_level=LEVEL))
        draw = partial(synthetic, quantity, 2, 350)
        for rows in (30, 150):
            compare(name, model, "y", draw, rows, draws)
    first, second = (mkl.read_table(f"sample_data/{name}.csv").frame for name in ("heart", "heart_hungary"))
    model = fit_predictor(first, mkl.Settings(target := first.columns[-1], confidence_level=LEVEL))
    compare("Cleveland to Hungary", model, target, lambda seed: second.sample(frac=1, random_state=seed), 150, draws)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    {"alarm": alarm, "recalibration": recalibration}[sys.argv[1]]()
