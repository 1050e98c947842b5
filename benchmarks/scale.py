"""Time and peak memory on big and wide tables. Each case runs in a process of its own. Linux only."""

import multiprocessing
import resource
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from time import process_time
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
import psutil

import mkl_core as mkl
from benchmarks.ambiguity import scores
from benchmarks.harness import header, parser, row, table, timed
from mkl_core.arrays import Array
from mkl_core.studies.calibration.results import MethodResult


def generated(rows: int, columns: int) -> pd.DataFrame:
    """Synthetic: a line, a curve, an interaction and ten weak effects."""
    generator = np.random.default_rng(0)
    X = generator.normal(size=(rows, columns))
    score = (
        X[:, 0] + np.sin(2 * X[:, 1]) + X[:, 2] * X[:, 3] + 0.2 * X[:, 4:14].sum(axis=1) + generator.normal(size=rows)
    )
    return pd.DataFrame(X).add_prefix("x").assign(target=np.where(score > 0, "yes", "no"))


def loaded(data: Path, name: str | tuple[int, int]) -> pd.DataFrame:
    if name == "adult":
        return mkl.read_table(data / "as_published" / "adult.data").frame.rename(columns={"column 15": "target"})
    if name == "bank":
        return mkl.read_table(data / "as_published" / "bank.csv").frame.rename(columns={"y": "target"})
    return table(data, name) if isinstance(name, str) else generated(*name)


def case(data: Path, name: str | tuple[int, int], work: str) -> tuple[float, float, str]:
    frame, remark = loaded(data, name), ""
    if work == "calibration":
        seconds, study = timed(
            lambda: mkl.calibration_study(frame, mkl.Settings("target", per_class=False)), clock=process_time
        )
        blend: MethodResult = study.results["blend"]
        remark = f"blend at 95%: {blend.error(0.95):.1%} error, {blend.cost(0.95):.1%} multiple"
    elif work == "relevance":
        seconds = timed(lambda: mkl.relevance_study(frame, mkl.Settings("target")))[0]
    else:
        model = mkl.SparseMKLClassifier(mkl.on_pairs(mkl.Linear()) if work == "linear pairs path" else None)
        seconds, path = timed(lambda: model.path(frame.drop(columns="target"), frame["target"]))
        remark = f"{path.weights.shape[1]:,} kernels"
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6, remark


def capped() -> tuple[float, str]:
    frame, cap = generated(200_000, 30), psutil.Process().memory_info().vms + 500_000_000
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))

    def attempt() -> str:
        try:
            mkl.relevance_study(frame, mkl.Settings("target"))
        except mkl.InputError as error:
            return str(error)
        return "It ran."

    return timed(attempt)


def parted(frame: pd.DataFrame, seed: int, training: int, test: int, noise: int = 0) -> tuple[Any, Any, Any, Any]:
    """As `harness.split`, but categories are kept, and synthetic ``noise`` columns may be added."""
    generator = np.random.default_rng(seed)
    frame = frame.iloc[generator.permutation(len(frame))[: training + test]].reset_index(drop=True)
    X, y = frame.drop(columns="target"), pd.factorize(frame["target"], sort=True)[0]
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    X = X.join(pd.DataFrame(generator.normal(size=(len(X), noise))).add_prefix("noise"))
    return X[:training], y[:training], X[training:], y[training:]


def blend_p(X: Any, y: Array, new: Any) -> Array:
    return mkl.ConformalMKLClassifier(per_class=False).fit(X, y).predict_p(new)


def lightgbm_p(X: Any, y: Array, new: Any) -> Array:
    """Split conformal prediction around LightGBM's defaults, with the same share held out as the blend has."""
    from lightgbm import LGBMClassifier

    count = round(0.75 * len(X))
    model = LGBMClassifier(n_jobs=1, verbose=-1).fit(X[:count], y[:count])
    known = np.sort(np.asarray(model.predict_proba(X[count:]))[np.arange(len(X) - count), y[count:]])
    return (1 + known.searchsorted(np.asarray(model.predict_proba(new)), "right")) / (len(known) + 1)


def measured(predictor: Callable[..., Array], parts: list[tuple[Any, Any, Any, Any]]) -> tuple[float, str, str]:
    """Mean CPU seconds; and at 95 and 99%, the multiple predictions at equal observed error, and the error."""
    runs = [timed(partial(predictor, *part[:3]), clock=process_time) for part in parts]
    found = scores([(p, part[3]) for (_, p), part in zip(runs, parts, strict=True)])
    multiple, error = (f"{found[f'{kind} 0.95']:.1f} / {found[f'{kind} 0.99']:.1f}" for kind in ("equal", "error"))
    return float(np.mean([seconds for seconds, _ in runs])), multiple, error


def against_lightgbm(data: Path) -> None:
    header("Table", "Blend (s)", "LightGBM (s)", "Ratio", "Blend: multiple", "LightGBM: multiple", "Blend: error")
    for name, noise in (("magic", 0), ("adult", 0), ("magic", 100), ("spambase", 0), ("bank", 0)):
        frame = loaded(data, name)
        parts = [parted(frame, seed, round(0.75 * len(frame)), len(frame), noise) for seed in range(1, 4)]
        ours, theirs = measured(blend_p, parts), measured(lightgbm_p, parts)
        row(name + ", padded" * bool(noise), ours[0], theirs[0], ours[0] / theirs[0], ours[1], theirs[1], ours[2])


def approximation(data: Path) -> None:
    header("Table", "Training rows", "Exact: multiple", "Held-out: multiple", "Held-out: error")
    for name, count in (
        ("magic", 1_501),
        ("spambase", 1_501),
        ("ctg_binary", 1_501),
        ("magic", 2_500),
        ("spambase", 2_500),
    ):
        parts = [parted(loaded(data, name), seed, count, 1_000) for seed in range(1, 4)]
        with patch("mkl_core.conformal.blend.classifier.BLEND_EXACT_ROWS", count):
            exact = measured(blend_p, parts)
        row(name, f"{count:,}", exact[1], *measured(blend_p, parts)[1:])


def studies(data: Path) -> None:
    tables: list = ["magic", "adult", (20_000, 30), (200_000, 30)]
    cases = [(name, work) for name in tables for work in ("relevance", "calibration")]
    cases += [("mfeat", "relevance")]
    cases += [((1_000, 32), "linear pairs path"), ((1_000, 100), "linear pairs path")]
    cases += [((20_000, 14), "default path"), ((20_000, 140), "default path")]
    header("Table", "Work", "Seconds", "Peak GB", "")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for name, work in cases:
            row(
                name if isinstance(name, str) else f"synthetic, {name[0]:,} × {name[1]}",
                work,
                *pool.submit(case, data, name, work).result(),
            )
        print("\nWith 0.5 GB to spare under a memory cap, after {:.2f} s: {}".format(*pool.submit(capped).result()))


def main() -> None:
    parts, arguments = {"studies": studies, "lightgbm": against_lightgbm, "exact": approximation}, parser(__doc__)
    arguments.add_argument("--only", choices=parts)
    chosen = arguments.parse_args()
    for name in [chosen.only] if chosen.only else parts:
        parts[name](chosen.data)


if __name__ == "__main__":
    main()
