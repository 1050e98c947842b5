"""Time and peak memory on big and wide tables. Each case runs in a process of its own. Linux only."""

import multiprocessing
import resource
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import psutil

import mkl_core as mkl
from benchmarks.ambiguity import scores
from benchmarks.harness import header, parser, row, split, table, timed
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
    return table(data, name) if isinstance(name, str) else generated(*name)


def case(data: Path, name: str | tuple[int, int], work: str) -> tuple[float, float, str]:
    frame, remark = loaded(data, name), ""
    if work == "calibration":
        seconds, study = timed(lambda: mkl.calibration_study(frame, mkl.Settings("target")))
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


def approximation(data: Path) -> None:
    header("2,500 training rows, three splits", "Exact: multiple at 95 / 99%", "Low-rank, held-out", "Its error")
    for name in ("magic", "spambase"):
        measured = []
        for limit in (2_500, 0):
            with patch("mkl_core.conformal.blend.classifier.BLEND_EXACT_ROWS", limit):
                parts = [split(table(data, name), seed, 4_500, 2_500 / 4_500) for seed in range(3)]
                measured.append(
                    scores([(mkl.ConformalMKLClassifier().fit(X, y).predict_p(new), t) for X, y, new, t in parts])
                )
        shown = ((measured[0], "multiple"), (measured[1], "multiple"), (measured[1], "error"))
        row(name, *(f"{own[f'{kind} 0.95']:.1f} / {own[f'{kind} 0.99']:.1f}" for own, kind in shown))


def main() -> None:
    data = parser(__doc__).parse_args().data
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
    approximation(data)


if __name__ == "__main__":
    main()
