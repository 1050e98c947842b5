"""What the benchmarks share: the data folder, timing, and a table to print."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

T = TypeVar("T")
CHOOSING = ("wdbc", "heart", "ionosphere", "sonar", "liver")
UNSEEN = ("parkinsons", "spectf", "spambase", "magic", "ctg_binary")
MOST_ROWS = 1_200


def parser(description: str | None, data: bool = True) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    if data:
        arguments.add_argument("data", type=Path, help="the folder that holds tables/ and as_published/")
    return arguments


def table(data: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(data / "tables" / f"{name}.csv")


def split(frame: pd.DataFrame, seed: int, most: int = MOST_ROWS, training: float = 0.75) -> tuple[Any, Any, Any, Any]:
    """Training features and class codes, then test features and codes."""
    order = np.random.default_rng(seed).permutation(len(frame))[:most]
    X, y = frame.drop(columns="target").to_numpy(dtype=float)[order], pd.factorize(frame["target"])[0][order]
    count = round(training * len(order))
    return X[:count], y[:count], X[count:], y[count:]


def timed(work: Callable[[], T], repeats: int = 1, clock: Callable[[], float] = time.perf_counter) -> tuple[float, T]:
    """The least time over the repeats, and the result."""
    times = []
    for _ in range(repeats):
        start = clock()
        result = work()
        times.append(clock() - start)
    return min(times), result


def row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def header(*names: str) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))
