"""Which measurements sway a fitted predictor."""

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.protocols import gives_sets
from mkl_core.progress import track
from mkl_core.resources import one_thread
from mkl_core.studies.dependencies import study
from mkl_core.studies.deployment.cases import FittedSplit, first_split_study
from mkl_core.studies.settings import Settings

MOST_TRIED = 60
_CASES, _ANSWERS = (30, 100), 1_300
_COLUMNS_AT_ONCE = 15


@study(first_split_study)
@one_thread()
def reliance_study(frame: pd.DataFrame, settings: Settings) -> pd.Series:
    """How far held-out answers move when a measurement takes another case's value, as shares, the largest first.

    On a wide table, only the `MOST_TRIED` columns that go most with the answers are tried.
    """
    fitted = first_split_study(frame, settings)
    names = list(fitted.model.used_columns_)
    cases = fitted.X_test.iloc[: _CASES[1]].reset_index(drop=True)
    before = _answers(fitted, cases)
    if len(names) > MOST_TRIED:
        ranks = cases[names].rank().fillna(0)
        ranks -= ranks.mean()
        links = (ranks.T @ (before - before.mean(axis=0))).abs().max(axis=1) / ranks.std()
        names = list(links.fillna(0).nlargest(MOST_TRIED).index)
    count = max(_ANSWERS // len(names), _CASES[0])
    cases, before = cases.iloc[:count], before[:count]
    others, moves = cases.iloc[np.roll(np.arange(len(cases)), 1)].reset_index(drop=True), []
    for start in track(range(0, len(names), _COLUMNS_AT_ONCE), "Trying each measurement"):
        copies = [pd.DataFrame({**cases, name: others[name]}) for name in names[start : start + _COLUMNS_AT_ONCE]]
        after = _answers(fitted, pd.concat(copies, ignore_index=True)).reshape(len(copies), *before.shape)
        moves += np.abs(after - before).mean(axis=(1, 2)).tolist()
    shares = pd.Series(moves, names, dtype=float)
    return (shares / (shares.sum() or 1)).sort_values(ascending=False, kind="stable")


def _answers(fitted: FittedSplit, cases: pd.DataFrame) -> Array:
    return fitted.model.predict_p(cases) if gives_sets(fitted.model) else fitted.model.predict(cases)[:, None]
