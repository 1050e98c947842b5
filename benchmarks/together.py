"""Rows that belong together, with defaults only: false discoveries, and copies that are found where there are none."""

import numpy as np
import pandas as pd

import mkl_core as mkl
from benchmarks.harness import header, parser, row
from mkl_core.data.copies import copy_groups

CASES, COLUMNS = 150, 10
# Rows, columns, values a column, and each column's correlation with one common cause.
DISCRETE = [
    (300, 3, 3, 0.0),
    (2_000, 8, 4, 0.0),
    (300, 20, 2, 0.8),
    (500, 5, 5, 0.7),
    (500, 10, 5, 0.9),
    (3_000, 20, 5, 0.95),
]


def cases(generator: np.random.Generator, effect: float) -> pd.DataFrame:
    """Synthetic. Only m0 can matter, and about a quarter are ill."""
    frame = pd.DataFrame(generator.normal(size=(CASES, COLUMNS))).add_prefix("m")
    return frame.assign(y=np.where(effect * frame["m0"] + generator.logistic(size=CASES) > 1.2, "ill", "well"))


def repeated(frame: pd.DataFrame, kind: str, generator: np.random.Generator) -> pd.DataFrame:
    if kind == "doubled rows":
        return pd.concat([frame, frame])
    if kind == "an oversampled class":
        ill = frame[frame["y"] == "ill"]
        return pd.concat([frame, ill.sample(CASES - 2 * len(ill), replace=True, random_state=generator)])
    if kind == "repeat visits":
        visits = frame.assign(patient_id=np.arange(CASES)).iloc[
            np.repeat(range(CASES), generator.integers(1, 7, CASES))
        ]
        return visits.assign(
            **{name: visits[name] + generator.normal(0, 0.3, len(visits)) for name in frame.iloc[:, :-1]}
        )
    return frame


def discoveries(kind: str, effect: float, find_groups: bool, runs: int) -> tuple[str, str, str]:
    """The mean share of noise among those needed, and among those needed or related, and how often m0 is named."""
    shares, hits = [], []
    for seed in range(runs):
        generator = np.random.default_rng(seed)
        frame = repeated(cases(generator, effect), kind, generator)
        verdicts = mkl.evidence_study(frame, mkl.Settings("y", find_groups=find_groups)).tests["verdict"]
        named = verdicts.isin(["needed", "related"])
        lists = (verdicts == "needed", named)
        shares.append([each.iloc[int(effect > 0) :].sum() / max(each.sum(), 1) for each in lists])
        hits.append(named["m0"])
    needed, either = (f"{each.mean():.1%} ± {each.std() / np.sqrt(runs):.1%}" for each in np.transpose(shares))
    return needed, either, f"{np.mean(hits):.0%}"


def answers(rows: int, columns: int, values: int, alike: float, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    generator = np.random.default_rng(seed)
    leaning = alike * generator.normal(size=(rows, 1)) + np.sqrt(1 - alike**2) * generator.normal(size=(rows, columns))
    cuts = np.linspace(1.2, -1.2, values - 1)
    return pd.DataFrame(np.digitize(leaning, cuts)), leaning[:, 0] + generator.normal(size=rows) > 0.5


def main() -> None:
    arguments = parser(__doc__, data=False)
    arguments.add_argument("--runs", type=int, default=400)
    runs = arguments.parse_args().runs
    header("Rows", "Noise: needed", "Noise: named", "One cause: named", "Cause found", "Noise: named, ungrouped")
    for kind in ("independent", "doubled rows", "an oversampled class", "repeat visits"):
        noise, cause = discoveries(kind, 0, True, runs), discoveries(kind, 1, True, runs // 2)
        row(kind, *noise[:2], *cause[1:], "" if kind == "independent" else discoveries(kind, 0, False, runs // 8)[1])
    header("Rows × columns", "Values", "Correlation", "Equal rows", "Copies found", "If doubled", "If half is doubled")
    for rows, columns, values, alike in DISCRETE:
        tables = [answers(rows, columns, values, alike, seed) for seed in range(runs // 4)]
        takes = (np.arange(count) % rows for count in (rows, 2 * rows, 3 * rows // 2))
        found = [np.mean([copy_groups(X.iloc[take], y[take]) is not None for X, y in tables]) for take in takes]
        equal = np.mean([X.duplicated().mean() for X, _ in tables])
        row(f"{rows:,} × {columns}", values, alike, f"{equal:.0%}", *(f"{share:.1%}" for share in found))


if __name__ == "__main__":
    main()
