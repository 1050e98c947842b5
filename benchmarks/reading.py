"""CPU time to read synthetic tables, against pandas, which guesses nothing and leaves units as text."""

import io
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import mkl_core as mkl
from benchmarks.harness import header, row


def mixed(rows: int, columns: int) -> pd.DataFrame:
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.normal(50, 9, (rows, columns)).round(2)).add_prefix("x")
    frame.insert(0, "id", [f"P{number}" for number in range(rows)])
    return frame.assign(ward=generator.choice(["north", "south", "Zürich"], rows), y=generator.integers(2, size=rows))


def files() -> Iterator[tuple[str, bytes, Callable[[Any], pd.DataFrame]]]:
    long, sheet = mixed(100_000, 20), io.BytesIO()
    signed = long.assign(x0=long["x0"].map("${:,.2f}".format), x1=long["x1"].astype(str) + "%")
    signed["x2"] = long["x2"].astype(str).mask(long["x2"] < 40, "<40")
    for name, frame in (("300 rows", mixed(300, 20)), ("100,000 rows", long), ("with signs and bounds", signed)):
        yield f"CSV, {name}", frame.to_csv(index=False).encode(), pd.read_csv
    yield "CSV, 5,000 columns", mixed(100, 5_000).to_csv(index=False).encode(), pd.read_csv
    german = partial(pd.read_csv, sep=";", decimal=",", encoding="cp1252")
    yield "CSV, Windows-1252", long.to_csv(index=False, sep=";", decimal=",").encode("cp1252"), german
    long[:10_000].to_excel(sheet, index=False)
    yield "Workbook, 10,000 rows", sheet.getvalue(), partial(pd.read_excel, engine="calamine")
    yield "Parquet", long.to_parquet(), pd.read_parquet
    yield (
        "Parquet, single precision",
        long.astype(dict.fromkeys(long.filter(like="x"), "float32")).to_parquet(),
        pd.read_parquet,
    )
    long.to_stata(stata := io.BytesIO(), write_index=False, version=118)
    yield "Stata", stata.getvalue(), pd.read_stata


def seconds(work: Callable[[], Any]) -> float:
    times = []
    for _ in range(5):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    header("File", "Ours (s)", "pandas (s)", "Ratio")
    for name, content, peer in files():
        ours = seconds(partial(mkl.read_table, content))
        theirs = seconds(lambda: peer(io.BytesIO(content)))  # noqa: B023
        row(name, ours, theirs, ours / theirs)


if __name__ == "__main__":
    main()
