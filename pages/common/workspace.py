"""The loaded table with the visitor's settings, and the studies that several pages share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import pandas as pd

from mkl_core import InputError, Settings
from mkl_core.data.dataset import Dataset
from mkl_core.data.roles import suggest_target
from mkl_core.data.sources import among
from mkl_core.studies.dataset import dataset_of, has_subgroups, plain_columns
from mkl_core.studies.dependencies import NEEDS
from mkl_core.studies.estimators import loss_for
from mkl_core.studies.methods import method_of, methods_for
from mkl_core.studies.settings import CHOICES
from pages.common import cache, choices, kernel_choice, loading

T = TypeVar("T")


class DataProblem(InputError):
    """Something to put right on the Data page."""


class KernelProblem(InputError):
    """Something to put right on the Kernels page."""


@dataclass(frozen=True)
class Workspace:
    """``columns`` are the measurements in use."""

    data: loading.Loaded
    settings: Settings
    dataset: Dataset
    columns: list[str]

    @property
    def classifying(self) -> bool:
        return self.dataset.task == "classification"

    @property
    def usable(self) -> set[str]:
        """The columns that a kernel may name, those set aside included."""
        return _usable(self.data, self.settings)

    def changed(self, **changes: Any) -> "Workspace":
        return replace(self, settings=replace(self.settings, **changes))

    def run(self, study: Callable[..., T], *arguments: Hashable, **changes: Any) -> T:
        """The study under the visitor's settings, with any ``changes``. It is computed at most once."""
        with self.data.remembering():
            return study(self.data.table.frame, replace(self.settings, **changes), *arguments)

    def key(self, study: Callable[..., Any], *arguments: Hashable, **changes: Any) -> Hashable:
        """All that the study's result depends on."""
        with self.data.remembering():
            narrow = NEEDS[study].narrowed(self.data.table.frame, replace(self.settings, **changes))
        return self.data.digest, narrow, arguments

    def on_request(self, label: str, study: Callable[..., T], *arguments: Hashable, **changes: Any) -> T | None:
        """For costly work: a button, and None until it is pressed."""
        asked = cache.asked(label, study.__name__, self.key(study, *arguments, **changes))
        return self.run(study, *arguments, **changes) if asked else None

    def once(self, name: str, key: Hashable, work: Callable[[], T]) -> T:
        """For work that is not a study."""
        with self.data.remembering():
            return cache.compute(self.data.digest, name, key, work)


def data_settings(data: loading.Loaded) -> Settings:
    """The choices, without kernels. Names that the table no longer has are dropped."""
    values, frame = {name: choices.get(name) for name in CHOICES if name not in ("kernels", "panels")}, data.table.frame
    if values["target"] not in frame:
        values["target"] = cache.compute(data.digest, "target", None, lambda: suggest_target(frame, data.table.sources))
    others = set(frame.columns) - {values["target"]}
    # A settings file may list categories apart. Here each column has one type, in one place.
    values["types"] = dict.fromkeys(values["categorical"], "category") | values["types"]
    values["categorical"] = ()
    for name in ("exclude", "include", "adjust_for"):
        values[name] = tuple(column for column in values[name] if column in others)
    priced = others | kernel_choice.source_names(data)
    values["prices"] = {name: price for name, price in values["prices"].items() if name in priced}
    own = {(values["target"], "number"), (values["target"], "category")}  # which keep the target's codes for gaps
    values["types"] = {name: kind for name, kind in values["types"].items() if name in others or (name, kind) in own}
    values["id_column"] = values["id_column"] if values["id_column"] in others else None
    values["group"] = values["group"] if values["group"] in others else None
    for name in ("by", "order", "weights"):
        values[name] = values[name] if values[name] in others else None
    values["per_subgroup"] &= values["by"] == choices.get("by")
    values["score"] = values["score"] if all(_score_column(own, frame) in others for own in values["score"]) else ()
    if not (values["time"] and others.issuperset(values["time"])):
        values |= {"time": (), "horizon": None}
    if values["class_levels"] or values["per_subgroup"]:
        values["max_error"] = None
    return Settings(**values)


def _score_column(entry: str, frame: pd.DataFrame) -> str:
    return entry if entry in frame else entry.partition("=")[2]


def without_kernels() -> Workspace:
    try:
        return of(loading.loaded())
    except InputError as error:
        raise DataProblem(error) from None


def of(data: loading.Loaded) -> Workspace:
    settings = data_settings(data)
    with data.remembering():
        dataset = dataset_of(data.table.frame, replace(settings, include=(*settings.include, *_source_columns())))
    offered, claimed = methods_for(dataset), set(_source_columns())
    method = method_of(
        settings.method if settings.method in offered else "score" if dataset.scores else None, dataset.task
    )
    columns = [name for name in plain_columns(dataset, settings) if name not in claimed]
    if not (columns or method.reads_scores or "kernels" in method.settings):
        method = method_of(None, dataset.task)
    loss = loss_for(settings, dataset.task)
    methods = tuple(key for key in settings.methods if key in offered)
    sources = among(columns, kernel_choice.named_sources(data) or {}) or None
    settings = replace(settings, method=method.key, methods=methods, loss=loss, sources=sources)
    settings = settings if dataset.classes else replace(settings, max_error=None)
    return Workspace(data, settings, dataset, columns)


def current() -> Workspace:
    if (bare := without_kernels()).dataset.only_scores:
        return bare
    try:
        kernels, panels = kernel_choice.dictionary(bare.columns, bare.usable), kernel_choice.panels()
    except InputError as error:
        raise KernelProblem(error) from None
    by_source = kernel_choice.preset() == "sources"
    sources = kernel_choice.sources(bare.columns) if by_source else bare.settings.sources
    priced = {*bare.data.table.frame, *(sources or ())}
    prices = {name: price for name, price in bare.settings.prices.items() if name in priced}
    settings = replace(bare.settings, kernels=kernels, panels=panels, sources=sources, prices=prices)
    apart = settings.per_subgroup and has_subgroups(bare.dataset, settings)
    return replace(bare, settings=replace(settings, per_subgroup=apart))


def adopt(settings: Settings) -> None:
    """Make a settings file's contents the visitor's choices."""
    choices.made().update({name: getattr(settings, name) for name in CHOICES} | kernel_choice.choices_for(settings))


def _usable(data: loading.Loaded, settings: Settings) -> set[str]:
    return set(data.table.frame.columns) - {settings.target, settings.group, *settings.exclude}


def _source_columns() -> list[str]:
    return [*kernel_choice.text_sources(), *(id_column for id_column, _ in kernel_choice.matrices().values())]
