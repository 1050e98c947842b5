"""Answering new cases, in CPU time on one thread: many from the exact and the split blend, and one from a wide one."""

import contextlib
import io
import resource
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
import pandas as pd

import mkl_core as mkl
from benchmarks import harness
from mkl_core.cli.commands import app

timed = partial(harness.timed, clock=process_time)


def synthetic(rows: int, columns: int, seed: int) -> pd.DataFrame:
    generator = np.random.default_rng(seed)
    X = pd.DataFrame(generator.normal(size=(rows, columns))).add_prefix("m")
    score = X["m0"] + X["m1"] * X["m2"] + X["m3"] / 2 + generator.normal(size=rows)
    return X.assign(y=np.where(score > 0, "yes", "no"))


def command(*arguments: object) -> None:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        app(list(map(str, arguments)), standalone_mode=False)


def measure(folder: Path, rows: int, columns: int, count: int) -> tuple[float, float]:
    """The seconds of `predict` on a model that is in use, and of the command, which loads it and reads a file."""
    model, cases = folder / "model.kscope", folder / "cases.csv"
    mkl.save(fitted := mkl.fit_model(synthetic(rows, columns, 0), mkl.Settings("y"), test=False), model)
    (new := synthetic(count, columns, 1)).to_csv(cases, index=False)
    mkl.predict(fitted, new[:1])
    in_python, by_command = (
        timed(partial(mkl.predict, fitted, new))[0],
        timed(partial(command, "predict", model, cases))[0],
    )
    explained = timed(partial(mkl.predict, fitted, new[:2_000], reasons=3))[0]
    harness.row(f"{rows:,} × {columns:,}", f"{count:,}", in_python, by_command, explained, peak_megabytes())
    return in_python, by_command


def peak_megabytes() -> int:
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def reasons_on_noise() -> None:
    """The share of new cases that get any reason from a model of pure noise."""
    harness.header("Training rows of noise", "Classes", "A quantity")
    new = synthetic(100, 10, 1_000)
    for rows in (100, 1_000):
        shares = []
        for seed in range(20):
            frame, noise = synthetic(rows, 10, seed), np.random.default_rng([seed, 1]).normal(size=rows)
            models = (mkl.fit_model(frame.assign(y=y), mkl.Settings("y"), test=False) for y in (noise > 0, noise))
            shares.append([(mkl.predict(model, new, reasons=1)["reason 1"] != "").mean() for model in models])
        harness.row(rows, *np.mean(shares, axis=0).tolist())


def main() -> None:
    arguments = harness.parser(__doc__, data=False)
    arguments.add_argument("--cases", type=int, default=20_000)
    count = arguments.parse_args().cases
    harness.header("Training table", "Cases", "predict", "The command", "Up to 2,000, with reasons", "Peak MB so far")
    with TemporaryDirectory() as name:
        measure(Path(name), 100, 10_000, 1)
        split, exact = (measure(Path(name), rows, 20, count) for rows in (1_600, 1_400))
    harness.row("1,400 over 1,600", "", *np.divide(exact, split).tolist(), "", "")
    reasons_on_noise()


if __name__ == "__main__":
    main()
