"""How few measurements are enough? Calibration's own test, on a few sizes of panel and on all the measurements."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mkl_core.data.dataset import Dataset
from mkl_core.data.roles import require_column, with_text_names
from mkl_core.progress import track
from mkl_core.resources import one_thread
from mkl_core.studies.calibration.trial import Trial, trial_of
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.dependencies import study
from mkl_core.studies.methods import on_measurements
from mkl_core.studies.relevance.panel_order import Names, Order
from mkl_core.studies.relevance.panel_search import orders_in, panel_order
from mkl_core.studies.relevance.panel_verdicts import ENOUGH, EVERYTHING, INCONCLUSIVE, NO_SIGNAL, compared
from mkl_core.studies.settings import Settings
from mkl_core.studies.wording import Worded

_MOST_SIZES = 4
_CELLS_FOR_MOST_SIZES = 200_000


@dataclass(frozen=True)
class PanelStudy(Worded):
    """What `panel_study` returns, and describes."""

    settings: Settings
    dataset: Dataset
    order: Order
    split_orders: list[Order]
    trials: dict[int, Trial]
    table: pd.DataFrame

    @property
    def total(self) -> int:
        return len(self.order.prices.each)

    @property
    def sizes(self) -> list[int]:
        """Every size that could be tested. The last is all the measurements."""
        return sorted({*range(self.order.n_given or 1, len(self.order.names) + 1), self.total})

    @property
    def whole(self) -> Trial:
        return self.trials[self.total]

    @property
    def supported(self) -> bool:
        return self.whole.supported and not self.whole.promise.lowered

    @property
    def inefficiency(self) -> str:
        """The table's column for what the promise costs."""
        return "referred" if self.dataset.classes else "width"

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
    def panel(self) -> Names:
        return () if self.named is None else self.named["measurements"]

    def cheapest(self, verdict: str) -> pd.Series | None:
        """An inconclusive panel that lacks something needed is passed over, since the evidence speaks against it."""
        rows = self.table[self.table["verdict"] == verdict]
        rows = rows[rows["lacks"].map(len) == 0] if verdict == INCONCLUSIVE else rows
        return rows.iloc[0] if len(rows) else None

    def row(self, size: int) -> pd.Series:
        return self.table[self.table["size"] == size].iloc[0]

    def measurements(self, size: int) -> Names:
        return _first(self.order, size)

    def members(self, size: int) -> pd.DataFrame:
        """One panel's measurements, with the share of splits whose own panel held each."""
        panel = self.measurements(size)
        own = [order.like(panel) for order in self.split_orders] if size < self.total else [panel]
        prices = self.order.prices  # a source's fee goes with the first of its columns
        costs = [prices.total([name], prices.sources_of(panel[:place])) for place, name in enumerate(panel)]
        records = zip(panel, costs, (np.mean([name in names for names in own]) for name in panel), strict=True)
        return pd.DataFrame(records, columns=["measurement", "price", "chosen"])


@study(trial_of, panel_order, keep=4)
@one_thread()
def panels_tested(frame: pd.DataFrame, settings: Settings, also: tuple[int, ...] = ()) -> PanelStudy:
    """`panel_study`, with the sizes in ``also`` beside those that it picks."""
    for name in (name for name in settings.prices if name not in (settings.sources or ())):
        require_column(with_text_names(frame), name, "to put a price on")
    settings = replace(on_measurements(settings), max_error=None)  # the panels' draws need conformal cut-offs
    dataset, order = dataset_of(frame, settings), panel_order(frame, settings)
    whole, total = trial_of(frame, replace(settings, panel=())), len(order.prices.each)
    split_orders, trials = orders_in(frame, settings, whole.result.splits), {total: whole}

    def testing(*sizes: int) -> PanelStudy:
        for size in track(
            [size for size in sizes if (order.n_given or 1) <= size <= len(order.names) and size not in trials]
        ):
            trials[size] = trial_of(frame, replace(settings, panel=order.names[:size]))
        tested = dict(sorted(trials.items()))
        panels = [_first(order, size) for size in tested]
        table = compared(list(tested.values()))
        table.insert(0, "size", list(tested))
        table.insert(1, "price", list(map(order.prices.total, panels)))
        table = table.assign(measurements=panels, lacks=list(map(order.needed.lacking_from, panels)))
        return PanelStudy(settings, dataset, order, split_orders, tested, table)

    # Among many useless columns "all" is a weak rival, so a larger panel is always tested too.
    largest = min(len(order.names), total - 1)
    first = min(order.n_needed or order.n_telling or order.n_given or 1, largest)
    found = testing(first, min(max(order.n_telling, 2 * first), largest))
    most = _MOST_SIZES - (dataset.X.size > _CELLS_FOR_MOST_SIZES)
    while len(trials) <= most and (size := _next_size(found, largest)):
        found = testing(size)
    return testing(*also) if also else found


def _first(order: Order, size: int) -> Names:
    return order.names[:size] if size < len(order.prices.each) else tuple(order.prices.each)


def _next_size(study: PanelStudy, largest: int) -> int | None:
    """Each size costs a whole test. So double it until a panel is enough, and then halve the gap beneath that one."""
    if study.named is None:
        return None
    tested = list(study.trials)[:-1]
    if study.verdict != ENOUGH and 0 < (doubled := 2 * max(tested, default=0)) <= largest:
        return doubled
    above = min(len(study.panel), largest + 1)
    below = max((size for size in tested if size < above), default=max(study.order.n_given - 1, 0))
    return (below + above + 1) // 2 if above - below > 1 else None


@study(panels_tested, keep=0)
def panel_study(frame: pd.DataFrame, settings: Settings) -> PanelStudy:
    """Find how few measurements are enough. A panel starts from what the evidence needs, and Calibration tests it.

    Parameters
    ----------
    frame : DataFrame
        A row for each case, with the target among the columns.
    settings : Settings
        With ``prices``, the search favours cheap measurements, and a source's price is paid once. Every panel
        holds the measurements in ``adjust_for``. The figures are those of ``method`` at the promise
        asked for, as `calibration_study` gives them with and without each panel.

    Returns
    -------
    PanelStudy
        ``finding``, ``panel``, ``verdict``
            The answer in words, the measurements that it names, and their verdict. Pass them on as
            ``Settings(panel=...)``. The panel is empty where the verdict is "nothing predicts".
        ``table``
            A row for each ``size`` tested, with its ``price``, its ``measurements`` and the needed sets that it
            ``lacks``, and the last for them all. It has the shares of ``multiple`` predictions and of cases
            ``referred`` and the ``accuracy``, or the ``width`` and ``mean_error``, and the share of the outcome
            ``explained``. Each has a 95% ``_margin`` for its difference from the last row. ``wrong`` is the share of
            answers that left out the truth. The ``verdict`` is "worse" beyond noise, "enough" where any loss is shown
            to be small, or "inconclusive".
        ``members(size)``
            One panel's measurements, with the share of splits that chose each.
        ``order``, ``split_orders``
            The order in which the search adds measurements, on every row and in each split.
        ``trials``, ``supported``, ``settings``, ``dataset``
            The held-out answers by size, whether the rows can support the confidence level, and what was studied.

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
    return panels_tested(frame, settings, ())
