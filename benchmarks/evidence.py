"""Evidence on planted truths beside hidimstat's conditional feature importance (CFI), and its speed."""

import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import mkl_core as mkl
from benchmarks.harness import header, parser, row, table, timed
from benchmarks.planted import KINDS, planted

SETS = ("wdbc", "sonar", "spambase", "ctg_binary", "ionosphere", "vehicle")


def scored(named: pd.Index, true: list[str], groups: pd.Series) -> tuple[float, float]:
    """The share of named groups that hold no planted column, and the share of planted columns named."""
    claimed = set(groups[named])
    return len(claimed - set(groups[true])) / max(len(claimed), 1), sum(name in named for name in true) / 5


def cfi(frame: pd.DataFrame, quantity: bool, groups: pd.Series) -> pd.Index:
    """On untuned boosting, with our stand-in groups, and Benjamini–Hochberg at 10%."""
    from hidimstat import CFICV
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
    from sklearn.metrics import log_loss, mean_squared_error
    from sklearn.model_selection import KFold, StratifiedKFold

    X, y = frame[groups.index].to_numpy(dtype=float), frame["target"].to_numpy()
    members = {int(group): np.flatnonzero(groups == group).tolist() for group in groups.unique()}
    test = CFICV(
        HistGradientBoostingRegressor() if quantity else HistGradientBoostingClassifier(),
        (KFold if quantity else StratifiedKFold)(5, shuffle=True, random_state=0),
        method="predict" if quantity else "predict_proba",
        loss=mean_squared_error if quantity else log_loss,
        n_permutations=10,
        feature_types="continuous",
        features_groups=members,
        random_state=0,
    )
    test.fit_importance(X, y)
    return groups.index[groups.isin(np.array(list(members))[np.asarray(test.fdr_selection(0.1), dtype=bool)])]


def run(frame: pd.DataFrame, kind: str, seed: int, peer: bool) -> tuple[float, ...]:
    frame, true = planted(frame, kind, seed)
    study = mkl.evidence_study(frame, mkl.Settings("target"))
    numbers = {name: number for number, names in enumerate(study.stand_ins) for name in names}
    tests, stand_ins = study.tests, pd.Series(numbers)[study.tests.index]
    ours = scored(tests.index[tests["verdict"] == "needed"], true, tests["group"])
    if peer:
        return ours + scored(cfi(frame, kind == "quantity", stand_ins), true, stand_ins)
    pinned = [name for names in study.needed_sets if stand_ins[list(names)].nunique() == 1 for name in names]
    return (*ours, len(set(pinned) & set(true)) / 5)


def speed(data: Path) -> None:
    generator = np.random.default_rng(0)
    wide = pd.DataFrame(generator.normal(size=(1_000, 200))).add_prefix("x")
    wide["target"] = wide.iloc[:, :5].sum(axis=1) + generator.logistic(size=len(wide)) > 0
    header("Table", "CPU seconds", "Peak MB")
    for name, frame in {"wdbc": table(data, "wdbc"), "1,000 × 200": wide, "mfeat": table(data, "mfeat")}.items():
        study = partial(mkl.evidence_study, frame, mkl.Settings("target"))
        seconds, _ = timed(study, clock=time.process_time)
        tracemalloc.start()
        study()
        row(name, seconds, tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--jobs", type=int, default=-1)
    arguments.add_argument("--seeds", type=int, default=30)
    arguments.add_argument("--peer-seeds", type=int, default=30, help="CFI takes many times as long; 0 leaves it out")
    arguments.add_argument("--sets", nargs="+", default=SETS)
    arguments.add_argument("--speed", action="store_true", help="also time three tables")
    options = arguments.parse_args()
    pool = Parallel(options.jobs)
    if options.seeds:
        header("False ± standard error / found / found without a wider cluster, %", *KINDS)
        for name in options.sets:
            frame, cells = table(options.data, name), []
            for kind in KINDS:
                found = 100 * np.array(pool(delayed(run)(frame, kind, s, False) for s in range(options.seeds)))
                error = found[:, 0].std(ddof=1) / np.sqrt(len(found))
                false, named, pinned = found.mean(axis=0)
                cells.append(f"{false:.0f} ± {error:.0f} / {named:.0f} / {pinned:.0f}")
            row(name, *cells)
    if options.speed:
        speed(options.data)
    if options.peer_seeds:
        header("On the same seeds, false / found, %", "Kernelscope", "CFI")
        for name in options.sets:
            frame, seeds = table(options.data, name), range(options.peer_seeds)
            found = 100 * np.mean(pool(delayed(run)(frame, KINDS[s % 5], s, True) for s in seeds), axis=0)
            row(name, *(f"{false:.0f} / {true:.0f}" for false, true in found.reshape(2, 2)))


if __name__ == "__main__":
    main()
