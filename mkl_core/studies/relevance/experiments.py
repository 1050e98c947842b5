"""The two experiments of Koltchinskii's slides, and how a study compares with what they report."""

import numpy as np
import pandas as pd

from mkl_core.errors import InputError
from mkl_core.kernels.dictionary import on_all
from mkl_core.kernels.factors import factorise
from mkl_core.kernels.families import Gaussian, Polynomial, Sigmoid
from mkl_core.limits import EXACT_ROWS
from mkl_core.resources import one_thread
from mkl_core.studies.relevance.likeness import Likeness
from mkl_core.studies.relevance.path import RelevanceStudy

THIRTY_KERNELS = on_all(*(family(step) for family in (Gaussian, Polynomial, Sigmoid) for step in range(1, 11)))
TRUE_KERNELS = (Gaussian(1), Polynomial(10), Sigmoid(2))
THIRTY_ROWS = (50, EXACT_ROWS)
THIRTY_PANELS = (0.05, 0.1, 0.325)
PAIR_PANELS = (0.2, 0.4, 0.6)


@one_thread()
def thirty_kernel_table(n_rows: int = 1_000, noise: float = 0.1, seed: int = 0) -> pd.DataFrame:
    """Synthetic rows, uniform on [−1, 1]⁵. The target adds a random function of unit variance from each true kernel."""
    if not THIRTY_ROWS[0] <= n_rows <= THIRTY_ROWS[1]:
        raise InputError(f"The experiment takes {THIRTY_ROWS[0]} to {THIRTY_ROWS[1]:,} rows, not {n_rows:,}.")
    generator = np.random.default_rng(seed)
    points, target = generator.uniform(-1, 1, (n_rows, 5)), noise * generator.normal(size=n_rows)
    for kernel in TRUE_KERNELS:
        features = factorise(kernel, points, n_rows)[1]
        function = features @ generator.normal(size=features.shape[1])
        target += (function - function.mean()) / function.std()
    return pd.DataFrame(points, columns=[f"x{column}" for column in range(1, 6)]).assign(y=target)


def true_kernels(study: RelevanceStudy) -> list[int]:
    return [j for j, spec in enumerate(study.specs) if spec.kernel in TRUE_KERNELS and len(spec.columns) == 5]


def recovered_weight(study: RelevanceStudy, likeness: Likeness) -> tuple[float, float]:
    """The weight on the true kernels, and on their look-alike groups, themselves included."""
    true = true_kernels(study)
    grouped = {*true, *(j for group in likeness.look_alikes if set(group) & set(true) for j in group)}
    return float(study.weights.iloc[true].sum()), float(study.weights.iloc[sorted(grouped)].sum())
