"""The promise about the clear answers, beside MAPIE's risk control on CatBoost under the same guarantee."""

import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from mapie.risk_control import BinaryClassificationController, FWERFixedSequenceTesting

import mkl_core as mkl
from benchmarks.harness import CHOOSING, UNSEEN, header, parser, row, split, table
from benchmarks.rivals import rival
from mkl_core.arrays import Array
from mkl_core.conformal.learn_then_test import ASSURANCE
from mkl_core.conformal.pvalues import clear_answers

ERRORS = (0.05, 0.1)
ROWS = 2_400
OURS = "Kernelscope"
PROCEDURES = {"Holm": "bonferroni_holm"} | {f"{n} starts": FWERFixedSequenceTesting(n) for n in (1, 3, 10)}


def by_mapie(risks: Array, labels: Array, new: Array, error: float, procedure: object) -> Array:
    """The precision of each label is controlled apart. A case that passes for both is referred."""
    said = []
    for code in range(2):
        controller = BinaryClassificationController(
            lambda own, code=code: own[:, [1 - code, code]],
            "precision",
            1 - error,
            ASSURANCE,
            list_predict_params=np.linspace(0.5, 0.99, 50),
            fwer_method=procedure,
        ).calibrate(risks, (labels == code).astype(int))
        said.append(np.zeros(len(new)) if controller.best_predict_param is None else controller.predict(new))
    return clear_answers(np.column_stack(said) > 0)


def one_split(data: Path, name: str, seed: int) -> tuple[Array, dict[tuple[str, float], Array]]:
    """The test rows' labels, and each method's answers at each error."""
    warnings.simplefilter("ignore")
    X, y, new, truth = split(table(data, name), seed, ROWS)
    model = mkl.fit_model(
        pd.DataFrame(X).add_prefix("x").assign(y=y), mkl.Settings("y", max_error=0.05, seed=seed), test=False
    )
    half = len(y) // 2
    trees = rival("CatBoost", seed).fit(X[:half], y[:half])
    risks, asked, p = (
        trees.predict_proba(X[half:]),
        trees.predict_proba(new),
        model.predict_p(pd.DataFrame(new).add_prefix("x")),
    )
    answers = {(OURS, error): clear_answers(p > error) for error in ERRORS}
    for error in ERRORS:
        answers |= {(key, error): by_mapie(risks, y[half:], asked, error, own) for key, own in PROCEDURES.items()}
    return truth, answers


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--splits", type=int, default=8)
    arguments.add_argument("--jobs", type=int, default=-1)
    options = arguments.parse_args()
    decided: dict[tuple[str, float], dict[str, float]] = defaultdict(dict)
    wrong: dict[tuple[str, float], dict[str, str]] = defaultdict(dict)
    for name in CHOOSING + UNSEEN:
        runs = Parallel(options.jobs)(delayed(one_split)(options.data, name, seed) for seed in range(options.splits))
        truth = np.concatenate([own for own, _ in runs])
        for key in runs[0][1]:
            said = np.concatenate([answers[key] for _, answers in runs])
            decided[key][name] = 100 * np.mean(said >= 0)
            each = [f"{100 * np.mean(truth[said == k] != k):.1f}" if (said == k).any() else "none" for k in range(2)]
            wrong[key][name] = " / ".join(each)
    for error in ERRORS:
        shares = pd.DataFrame({method: decided[method, error] for method in (OURS, *PROCEDURES)})
        shares["MAPIE's best"] = shares[list(PROCEDURES)].max(axis=1)
        header(f"Decided at {error:.0%}", *shares, "Ours wrong, by answer")
        for name, own in shares.iterrows():
            row(name, *own, wrong[OURS, error][name])
        row("Mean", *shares.mean(), "")


if __name__ == "__main__":
    main()
