"""Each class's error with no option given, as `kernelscope fit` trains, on tables that are unkind to the promise."""

from collections.abc import Callable

import numpy as np
import pandas as pd

import mkl_core as mkl
from benchmarks.harness import header, parser, row
from mkl_core.arrays import Array
from mkl_core.studies.deployment.levels import model_levels, model_sets
from mkl_core.studies.deployment.prediction import fit_predictor

CLASSES = np.array(["no", "yes"])
SHIFTS = np.array([1.2, 0.8, 0.5, 0, 0, 0, 0, 0])
VISITS = 4


def cases(generator: np.random.Generator, ill: Array, visits: int = 1) -> pd.DataFrame:
    """A patient's visits differ far less than patients do."""
    own = generator.normal(size=(len(ill), len(SHIFTS))) + np.outer(ill, SHIFTS)
    values = np.repeat(own, visits, axis=0) + 0.2 * generator.normal(size=(len(ill) * visits, len(SHIFTS)))
    return pd.DataFrame(values).add_prefix("lab_").assign(status=CLASSES[np.repeat(ill, visits).astype(int)])


def rare_class(generator: np.random.Generator, size: int) -> pd.DataFrame:
    return cases(generator, generator.random(12 * size) < 0.02)


def doubled_rows(generator: np.random.Generator, size: int) -> pd.DataFrame:
    return pd.concat([cases(generator, generator.random(size) < 0.45)] * 2, ignore_index=True)


def oversampled_class(generator: np.random.Generator, size: int) -> pd.DataFrame:
    frame = cases(generator, generator.random(size) < 0.25)
    ill = frame[frame["status"] == "yes"]
    return pd.concat([frame, ill.sample(2 * len(ill), replace=True, random_state=generator)], ignore_index=True)


def repeat_visits(generator: np.random.Generator, size: int) -> pd.DataFrame:
    frame = cases(generator, generator.random(size // 2) < 0.45, VISITS)
    return frame.assign(patient_id=[f"P{place // VISITS:03}" for place in range(len(frame))])


TABLES: dict[str, Callable[[np.random.Generator, int], pd.DataFrame]] = {
    "A class of 2%": rare_class,
    "Doubled rows": doubled_rows,
    "An oversampled class": oversampled_class,
    "Repeat visits": repeat_visits,
}


def one_table(name: str, seed: int, size: int = 150, new_rows: int = 50, level: float = 0.95) -> Array:
    """Each class's error on so many new cases of it, each class's promised error, and the share of multiple sets."""
    generator, truth = np.random.default_rng(seed), np.repeat([0, 1], new_rows)
    model = fit_predictor(TABLES[name](generator, size), mkl.Settings("status", confidence_level=level))
    sets = model_sets(model, model.predict_p(cases(generator, truth)))
    missed = ~sets[np.arange(len(truth)), truth].reshape(2, -1)
    return np.array([*missed.mean(axis=1), *(1 - own for own in model_levels(model).values()), sets.all(axis=1).mean()])


def main() -> None:
    arguments = parser(__doc__, data=False)
    arguments.add_argument("--tables", type=int, default=40)
    options = arguments.parse_args()
    header("Table", "Error in “no”, %", "Error in “yes”, %", "Promised, %", "Multiple, %")
    for name in TABLES:
        found = 100 * np.array([one_table(name, seed) for seed in range(options.tables)]).T
        errors = (f"{own.mean():.1f} ± {own.std(ddof=1) / np.sqrt(len(own)):.1f}" for own in found[:2])
        row(name, *errors, f"{found[2].mean():.1f}, {found[3].mean():.1f}", found[4].mean())


if __name__ == "__main__":
    main()
