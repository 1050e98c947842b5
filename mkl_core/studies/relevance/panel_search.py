"""The search for a panel, on every row, and again on the training rows of each split that tests it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.dataset import Dataset
from mkl_core.errors import InputError
from mkl_core.parallel import run_each
from mkl_core.resources import one_thread
from mkl_core.studies.covariates import covariates_of
from mkl_core.studies.dataset import dataset_of, plain_columns
from mkl_core.studies.dependencies import study
from mkl_core.studies.named_sources import rows_having
from mkl_core.studies.relevance.evidence.study import evidence_study, weigh_evidence
from mkl_core.studies.relevance.panel_order import Names, Needed, Order, order_of
from mkl_core.studies.relevance.panel_prices import Prices
from mkl_core.studies.settings import Settings
from mkl_core.studies.splits import Split

Trainings = tuple[bytes, ...]
"""Each split's training rows, in a form that can be a cache key."""


@study(evidence_study, "prices", keep=4)
@one_thread()
def panel_order(frame: pd.DataFrame, settings: Settings) -> Order:
    dataset = dataset_of(frame, settings)
    if not plain_columns(dataset, settings):
        raise InputError("A panel is chosen among columns of numbers or categories, and this table has none.")
    needed = Needed.of(evidence_study(frame, settings))
    return _order_on(dataset, settings, np.arange(len(dataset.y)), needed)


@study(panel_order, keep=4)
def split_orders(frame: pd.DataFrame, settings: Settings, trainings: Trainings = ()) -> list[Order]:
    dataset = dataset_of(frame, settings)
    pairs = zip(trainings, _split_needs(frame, settings, trainings), strict=True)
    with one_thread():
        return [_order_on(dataset, settings, _rows(rows), needed) for rows, needed in pairs]


@study(evidence_study, keep=4)
def _split_needs(frame: pd.DataFrame, settings: Settings, trainings: Trainings = ()) -> list[Needed]:
    """Apart from the orders, so that new prices do not weigh the evidence again."""
    dataset = dataset_of(frame, settings)
    calls = [(dataset, settings, _rows(rows)) for rows in trainings]
    return run_each(_needed_on, calls, "Weighing the evidence in each split")


@one_thread()
def _needed_on(dataset: Dataset, settings: Settings, rows: Array) -> Needed:
    return Needed.of(weigh_evidence(dataset, settings, rows, only_columns=True))


def orders_in(frame: pd.DataFrame, settings: Settings, splits: Sequence[Split]) -> list[Order]:
    return split_orders(frame, settings, tuple(split.train.astype(np.int64).tobytes() for split in splits))


def _rows(training: bytes) -> Array:
    return np.frombuffer(training, np.int64)


def _order_on(dataset: Dataset, settings: Settings, rows: Array, needed: Needed) -> Order:
    """As in the evidence, a column earns nothing by echoing what is adjusted for, or by its source being there."""
    prices, covariates = Prices.of(dataset, settings), covariates_of(dataset, settings)
    if marks := [mask for mask in rows_having(dataset, settings).values() if not mask.all()]:
        covariates = np.column_stack([np.ones(len(dataset)) if covariates is None else covariates, *marks])
    given = tuple(name for name in prices.each if name in settings.adjust_for)
    return order_of(dataset, rows, prices, needed, given, covariates)


def search_behind(frame: pd.DataFrame, settings: Settings) -> Settings | None:
    """The settings whose search gives ``settings.panel``, if any does. It may have been chosen before the prices."""
    panel = set(settings.panel)
    tried = (settings, replace(settings, prices={}))
    return next((own for own in tried if set(panel_order(frame, own).names[: len(panel)]) == panel), None)


def chosen_afresh(frame: pd.DataFrame, settings: Settings, splits: Sequence[Split]) -> list[Names] | None:
    """What the search that gave ``settings.panel`` gives in each split, or None if no search gave that panel."""
    if (searched := search_behind(frame, settings)) is None:
        return None
    return [order.like(settings.panel) for order in orders_in(frame, searched, splits)]


def lacking(frame: pd.DataFrame, settings: Settings) -> tuple[Names, ...]:
    """The needed sets of which ``settings.panel`` holds no member."""
    return Needed.of(evidence_study(frame, settings)).lacking_from(settings.panel) if settings.panel else ()
