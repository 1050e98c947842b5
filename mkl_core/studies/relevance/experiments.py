"""The two experiments of Koltchinskii's slides, and how a study compares with what they report."""

import numpy as np
import pandas as pd

from mkl_core.errors import InputError
from mkl_core.kernels.dictionary import on_all
from mkl_core.kernels.factors import factorise
from mkl_core.kernels.families import Gaussian, Polynomial, Sigmoid
from mkl_core.limits import EXACT_ROWS
from mkl_core.phrases import listing, percent
from mkl_core.resources import one_thread
from mkl_core.studies.relevance.likeness import Likeness
from mkl_core.studies.relevance.path import RelevanceStudy

THIRTY_KERNELS = on_all(*(family(step) for family in (Gaussian, Polynomial, Sigmoid) for step in range(1, 11)))
TRUE_KERNELS = (Gaussian(1), Polynomial(10), Sigmoid(2))
THIRTY_PANELS = (0.05, 0.1, 0.325)
PAIR_PANELS = (0.2, 0.4, 0.6)
_SLIDE_PAIRS = (("radius", "concave points"), ("perimeter", "smoothness"))


@one_thread()
def thirty_kernel_table(n_rows: int = 1_000, noise: float = 0.1, seed: int = 0) -> pd.DataFrame:
    """Synthetic rows, uniform on [−1, 1]⁵. The target adds a random function of unit variance from each true kernel."""
    if not 50 <= n_rows <= EXACT_ROWS:
        raise InputError(f"The experiment takes 50 to {EXACT_ROWS:,} rows, not {n_rows:,}.")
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


def against_the_slides(study: RelevanceStudy) -> list[str]:
    """For each pair that the slides name, what this path does with it."""
    weights, sentences = study.path.weights[study.path.epsilons > 0], []
    for pair in _SLIDE_PAIRS:
        named = [
            s.name for s in study.specs if len(s.columns) == 2 and all(any(w in c for c in s.columns) for w in pair)
        ]
        own, title = weights[named].max(axis=1).fillna(0), " + ".join(pair)
        leads = own.index[(own > 0) & (own >= weights.max(axis=1))]
        if len(leads):
            sentences.append(
                f"This agrees on {title}, but only for ε from {leads.min():.2g} to {leads.max():.2g}, where it leads."
            )
        elif own.any():
            sentences.append(f"It differs on {title}: it never leads, and weighs at most {percent(own.max())}.")
        else:
            sentences.append(f"It differs on {title}: it is never kept.")
    leaders = [study.at(study.path.epsilons[point]).leader for point in study.panel_points[1:]]
    subjects = dict.fromkeys(study.specs[leader].subject for leader in leaders if leader is not None)
    return [*sentences, f"At the slides' own values of ε, the lead goes to {listing(subjects) or 'no pair'}."]
