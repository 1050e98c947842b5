"""The conformal paper's claim: multiple predictions at its promise over all cases, on ten public sets."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier

import mkl_core as mkl
from benchmarks.harness import CHOOSING, UNSEEN, header, parser, row, split, table
from mkl_core.arrays import Array
from mkl_core.conformal.pvalues import prediction_sets

LEVELS = (0.95, 0.99)
MOST_ROWS = 400


def forest(seed: int) -> RandomForestClassifier:
    return RandomForestClassifier(random_state=seed)


def mapie_sets(X: Array, y: Array, new: Array, seed: int) -> Array:
    from mapie.classification import CrossConformalClassifier

    model = CrossConformalClassifier(forest(seed), list(LEVELS), cv=5, random_state=seed).fit_conformalize(X, y)
    return model.predict_set(new, agg_scores="crossval")[1]


def crepes_p(X: Array, y: Array, new: Array, seed: int) -> Array:
    from crepes import WrapClassifier

    model = WrapClassifier(forest(seed).set_params(oob_score=True))
    model.fit(X, y)
    model.calibrate(X, y, oob=True, seed=seed)
    return model.predict_p(new, smoothing=False)


def one_split(data: Path, name: str, seed: int, peers: bool) -> dict[str, tuple[Array, Array]]:
    warnings.simplefilter("ignore")
    X, y, new, truth = split(table(data, name), seed, MOST_ROWS)
    ours = {
        "Plain k-NN": mkl.ConformalKNNClassifier(),
        "k-NN in the learned distance": mkl.ConformalKNNClassifier(metric=mkl.MarginMKLClassifier()),
        "svm": mkl.CrossConformalClassifier(mkl.MarginMKLClassifier()),
        "svm, λ = 0": mkl.CrossConformalClassifier(mkl.MarginMKLClassifier(lam=0)),
        "Blend": mkl.ConformalMKLClassifier(),
    }
    found = {
        method: model.set_params(per_class=False, random_state=seed).fit(X, y).predict_p(new)
        for method, model in ours.items()
    }
    if peers:
        found |= {"MAPIE, forest": mapie_sets(X, y, new, seed), "crepes, forest": crepes_p(X, y, new, seed)}
    return {method: (own, truth) for method, own in found.items()}


def scores(parts: list[tuple[Array, Array]]) -> dict[str, float]:
    """Percentages over pooled splits, from p-values or, for MAPIE, from sets at each level."""
    found, truth = (np.concatenate(own) for own in zip(*parts, strict=True))
    cases, measured = np.arange(len(truth)), dict[str, float]()
    for position, level in enumerate(LEVELS):
        sets = found[..., position] if found.ndim == 3 else prediction_sets(found, level)
        measured |= {
            f"multiple {level}": (sets.sum(axis=1) > 1).mean(),
            f"error {level}": 1 - sets[cases, truth].mean(),
        }
        measured[f"equal {level}"] = np.nan if found.ndim == 3 else at_equal_error(found, truth, 1 - level)
    return {name: 100 * float(value) for name, value in measured.items()}


def at_equal_error(p: Array, truth: Array, error: float) -> float:
    """The share of multiple predictions at the threshold on p that gives exactly this observed error."""
    thresholds = np.append(0, np.unique(p))
    errors = np.searchsorted(np.sort(p[np.arange(len(truth)), truth]), thresholds, "right") / len(truth)
    multiple = 1 - np.searchsorted(np.sort(np.sort(p)[:, -2]), thresholds, "right") / len(truth)
    return float(np.interp(error, errors, multiple))


def summarise(title: str, measured: pd.DataFrame) -> None:
    header(title, "Multiple at 95 / 99%", "Error", "Multiple at equal error")
    for method, own in measured.groupby("method", sort=False).mean(numeric_only=True).iterrows():
        pairs = (
            " / ".join(f"{own[f'{kind} {level}']:.1f}" for level in LEVELS) for kind in ("multiple", "error", "equal")
        )
        row(method, *(pair.replace("nan / nan", "gives no p-values") for pair in pairs))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--splits", type=int, default=12)
    arguments.add_argument("--jobs", type=int, default=-1)
    arguments.add_argument("--peers", action="store_true", help="add MAPIE and crepes")
    options, records = arguments.parse_args(), list[dict[str, Any]]()
    for name in CHOOSING + UNSEEN:
        work = (delayed(one_split)(options.data, name, seed, options.peers) for seed in range(options.splits))
        found = Parallel(options.jobs)(work)
        records += [{"set": name, "method": method, **scores([own[method] for own in found])} for method in found[0]]
    measured = pd.DataFrame(records)
    summarise("All ten sets", measured)
    summarise("The five used for choices", measured[measured["set"].isin(CHOOSING)])
    summarise("The other five", measured[measured["set"].isin(UNSEEN)])


if __name__ == "__main__":
    main()
