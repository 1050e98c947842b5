"""How few measurements are enough? Panels of each size, chosen afresh in every fold and compared on the same rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.dataset import Dataset
from mkl_core.data.roles import require_column, with_text_names
from mkl_core.models.splits import fold_numbers
from mkl_core.parallel import run_each
from mkl_core.resources import one_thread
from mkl_core.stats.bootstrap import Resampling
from mkl_core.stats.coverage import rows_needed
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.dependencies import study
from mkl_core.studies.relevance.panel_scores import (
    beats_guessing,
    fold_outputs,
    gap_and_margin,
    measures,
    rescaled,
)
from mkl_core.studies.relevance.panel_search import Candidates
from mkl_core.studies.settings import Settings
from mkl_core.studies.wording import Worded

ENOUGH, INCONCLUSIVE, WORSE, EVERYTHING, NO_SIGNAL = "enough", "inconclusive", "worse", "all", "nothing predicts"
FOLDS = 5
POINTS_ALLOWED = 0.05
SHARE_ALLOWED = 0.1
_SIZES = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 30)
_ROUNDS = 3
_ROWS_FOR_ALL_ROUNDS = 6_000


@dataclass(frozen=True)
class PanelTrials:
    """``estimates`` is (rounds, panels, rows, targets), all held out. The last panel is every measurement."""

    names: list[str]
    prices: Array
    panels: list[list[int]]
    fold_orders: list[list[int]]
    estimates: Array
    targets: Array
    units: Array


@dataclass(frozen=True)
class PanelStudy(Worded):
    """What `panel_study` returns, and describes."""

    settings: Settings
    dataset: Dataset
    trials: PanelTrials
    table: pd.DataFrame
    supported: bool

    @property
    def inefficiency(self) -> str:
        """The table's column for what the promise costs."""
        return self.dataset.outcome.inefficiency

    @property
    def quality(self) -> str:
        return self.dataset.outcome.accuracy

    @property
    def named(self) -> pd.Series | None:
        """The table's row for the cheapest panel that is shown to be enough, or else is not shown to be worse."""
        found = (self.cheapest(verdict) for verdict in (ENOUGH, INCONCLUSIVE, EVERYTHING))
        return next((row for row in found if row is not None), None)

    @property
    def verdict(self) -> str:
        return NO_SIGNAL if self.named is None else self.named["verdict"]

    @property
    def panel(self) -> tuple[str, ...]:
        return () if self.named is None else self.named["measurements"]

    def cheapest(self, verdict: str) -> pd.Series | None:
        rows = self.table[self.table["verdict"] == verdict]
        return rows.iloc[0] if len(rows) else None

    def row(self, size: int) -> pd.Series:
        return self.table[self.table["size"] == size].iloc[0]

    def members(self, size: int) -> pd.DataFrame:
        """One panel's measurements, with the share of folds in which each was among the first ``size``."""
        trials = self.trials
        panel = next(panel for panel in trials.panels if len(panel) == size)
        firsts = [order[:size] if size < len(trials.names) else panel for order in trials.fold_orders]
        chosen = [np.mean([column in first for first in firsts]) for column in panel]
        names = [trials.names[column] for column in panel]
        return pd.DataFrame({"measurement": names, "price": trials.prices[panel], "chosen": chosen})


@study("prices", "seed")
@one_thread()
def panel_trials(frame: pd.DataFrame, settings: Settings) -> PanelTrials:
    dataset = dataset_of(frame, settings)
    for name in settings.prices:
        require_column(with_text_names(frame), name, "to put a price on")
    candidates = Candidates.of(dataset, settings)
    order, sample, count = candidates.order(), dataset.on(candidates.rows), len(candidates.rows)
    panels = [order[:size] for size in _SIZES if size < len(candidates.names)]
    limits = [(len(panel), candidates.prices[panel].sum()) for panel in panels]
    seeds = np.random.default_rng(settings.seed).integers(
        2**31, size=np.clip(_ROWS_FOR_ALL_ROUNDS // count, 1, _ROUNDS)
    )
    rounds = [fold_numbers(count, FOLDS, seed, sample.outcome.strata, sample.groups) for seed in seeds]
    tests = [(number, folds == fold) for number, folds in enumerate(rounds) for fold in np.unique(folds)]
    fits = run_each(fold_outputs, [(candidates, test, limits) for _, test in tests], "Trying panels")
    outputs = np.empty((len(rounds), len(panels) + 1, *candidates.targets.shape))
    for (number, test), (values, _) in zip(tests, fits, strict=True):
        outputs[number][:, test] = values
    return PanelTrials(
        candidates.names,
        candidates.prices,
        [*panels, list(range(len(candidates.names)))],
        [fold_order for _, fold_order in fits],
        np.array([[rescaled(values, candidates.targets) for values in one] for one in outputs]),
        candidates.targets,
        sample.units,
    )


@study(panel_trials, "confidence_level", "per_class")
@one_thread()
def panel_study(frame: pd.DataFrame, settings: Settings) -> PanelStudy:
    """Find how few measurements are enough. Panels are chosen afresh in every fold, and tested on the rows left out.

    Parameters
    ----------
    frame : DataFrame
        A row for each case, with the target among the columns.
    settings : Settings
        With ``prices``, the search favours cheap measurements. Sets and intervals are at ``confidence_level``.

    Returns
    -------
    PanelStudy
        ``finding``, ``panel``, ``verdict``
            The answer in words, the measurements that it names, and their verdict. Pass them on as
            ``Settings(panel=...)``. The panel is empty where the verdict is "nothing predicts".
        ``table``
            A row for each ``size``, with its ``price`` and ``measurements``, and the last for them all. It has the
            share of ``multiple`` predictions and the ``accuracy``, or the ``width`` and ``mean_error``, and the share
            of the outcome ``explained``. Each has a 95% ``_margin`` for its difference from the last row. The
            ``verdict`` is "worse" beyond noise, "enough" where any loss is shown to be small, or "inconclusive".
        ``members(size)``
            One panel's measurements, with the share of folds that chose each.
        ``trials``, ``supported``, ``settings``, ``dataset``
            The held-out estimates, whether the rows can support the confidence level, and what was studied.

    Examples
    --------
    >>> import mkl_core as mkl
    >>> from sklearn.datasets import make_friedman1
    >>> import pandas as pd
    >>> X, y = make_friedman1(300, 8, noise=0.5, random_state=0)  # synthetic: only the first five columns matter
    >>> frame = pd.DataFrame(X, columns=list("abcdefgh")).assign(y=y)
    >>> sorted(mkl.panel_study(frame, mkl.Settings("y", prices={"h": 20})).panel)
    ['a', 'b', 'c', 'd', 'e']
    """
    dataset, trials = dataset_of(frame, settings), panel_trials(frame, settings)
    targets, n_units, classifying = trials.targets, trials.units.max() + 1, bool(dataset.classes)
    weights = Resampling.of(trials.units, refitted=True).by_prediction
    scoring = (targets, weights, settings.confidence_level, settings.per_class)
    # (panels, measures, resamples)
    scores = np.mean([[measures(estimates, *scoring) for estimates in one] for one in trials.estimates], axis=0)
    guessing = measures(np.broadcast_to(targets.mean(axis=0), targets.shape), *scoring)[2]
    gains = guessing[0] - scores[:, 2, 0]
    predicts = beats_guessing(trials.estimates.mean(axis=0), targets, weights, n_units)
    n_calibration = targets.sum(axis=0).min() if classifying and settings.per_class else len(targets)
    supported = bool(n_calibration >= rows_needed(settings.confidence_level))

    # Among many useless columns "all" is a weak rival, so a panel must also stand up to the best of any size.
    rivals = scores[[-1, np.argmax(gains)], None]
    gaps, margins = gap_and_margin(scores - rivals, n_units)
    allowed = SHARE_ALLOWED * np.array([*scores[-1, :2, 0], gains.max()])
    if classifying:
        allowed[:2] = POINTS_ALLOWED
        margins[..., :2] = np.maximum(margins[..., :2], 3 / n_units)  # no difference in n cases still allows 3/n
    # The best was picked on these very rows, so trailing it counts as worse only by a gap that also matters.
    worse = ((gaps[0] > margins[0]) | (gaps[1] > np.maximum(margins[1], allowed))).any(axis=1)
    small = (gaps + margins <= allowed).all(axis=(0, 2))
    verdicts = [*np.select([worse, small & supported], [WORSE, ENOUGH], INCONCLUSIVE)[:-1].tolist(), EVERYTHING]

    inefficiency, quality = dataset.outcome.inefficiency, dataset.outcome.accuracy
    table = {
        "size": [len(panel) for panel in trials.panels],
        "price": [trials.prices[panel].sum() for panel in trials.panels],
        "verdict": verdicts if predicts else NO_SIGNAL,
    }
    values = (scores[:, 0, 0], 1 - scores[:, 1, 0] if classifying else scores[:, 1, 0], gains / guessing[0])
    margins[0, -1] = 0
    for name, value, margin in zip(
        (inefficiency, quality, "explained"), values, (margins[0] / [1, 1, guessing[0]]).T, strict=True
    ):
        table |= {name: value, f"{name}_margin": margin}
    table["measurements"] = [tuple(trials.names[column] for column in panel) for panel in trials.panels]
    return PanelStudy(settings, dataset, trials, pd.DataFrame(table), supported)
