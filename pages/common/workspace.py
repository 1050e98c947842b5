"""The loaded table with the visitor's settings, and the studies that several pages share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from mkl_core import InputError, Settings
from mkl_core.data.dataset import Dataset
from mkl_core.data.roles import suggest_target
from mkl_core.models.sparse_path import CrossValidation
from mkl_core.studies.calibration.held_out import method_settings, method_study
from mkl_core.studies.calibration.results import MethodResult
from mkl_core.studies.methods import METHODS, method_of
from mkl_core.studies.relevance.path import RelevanceStudy, path_study, validation_study
from mkl_core.studies.settings import SPARSE_FIELDS
from mkl_core.studies.splits import dataset_of, plain_columns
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

    def run(self, study: Callable[..., T], settings: Settings, *arguments: Hashable) -> T:
        """``study(frame, settings, *arguments)``, computed at most once."""
        frame = self.data.table.frame
        return self.once(study.__name__, (settings, arguments), lambda: study(frame, settings, *arguments))

    def once(self, name: str, key: Hashable, work: Callable[[], T]) -> T:
        return cache.compute(name, self.data.digest, key, work)

    def asked(self, label: str, name: str, *key: Hashable) -> bool:
        return cache.asked(label, name, (self.data.digest, key))

    def result(self, key: str | None = None, **changes: Any) -> MethodResult:
        return self.run(method_study, self.for_method(key, **changes))

    def for_method(self, key: str | None = None, **changes: Any) -> Settings:
        return method_settings(replace(self.settings, **changes), key or self.settings.method, self.dataset.task)

    def relevance(self) -> RelevanceStudy:
        """The path at the chosen ε. Moving ε along the path only looks a point up."""
        epsilon, shared = self.settings.epsilon, self.settings.only(*SPARSE_FIELDS, "panels")
        study = self.run(path_study, shared)
        if isinstance(epsilon, str):
            return study.validated(self.validation(study))
        return study.at(epsilon) if study.holds(epsilon) else self.run(path_study, replace(shared, epsilon=epsilon))

    def validation(self, study: RelevanceStudy) -> CrossValidation:
        return self.once("validation_study", study.settings.only(*SPARSE_FIELDS), lambda: validation_study(study))


def data_settings(data: loading.Loaded) -> Settings:
    """The choices, without kernels. Names that the table no longer has are dropped."""
    values, frame = {name: choices.get(name) for name in choices.SETTING_NAMES}, data.table.frame
    if values["target"] not in frame:
        values["target"] = cache.compute("target", data.digest, None, lambda: suggest_target(frame))
    others = set(frame.columns) - {values["target"]}
    for name in ("exclude", "include", "categorical"):
        values[name] = tuple(column for column in values[name] if column in others)
    values["group"] = values["group"] if values["group"] in others else None
    return Settings(**values)


def without_kernels() -> Workspace:
    try:
        data = loading.loaded()
        settings = data_settings(data)
        _drop_stale_sources(set(data.table.frame.columns) - {settings.target, settings.group, *settings.exclude})
        own = replace(settings.only(), include=(*settings.include, *_source_columns()))
        dataset = cache.compute("dataset", data.digest, own, lambda: dataset_of(data.table.frame, own))
    except InputError as error:
        raise DataProblem(error) from None
    method = method_of(settings.method if settings.method in METHODS[dataset.task] else None, dataset.task).key
    claimed = set(_source_columns())
    columns = [name for name in plain_columns(dataset, settings) if name not in claimed]
    if not columns and "kernels" not in METHODS[dataset.task][method].fields:
        method = "sparse"
    loss = settings.loss if dataset.task == "classification" else "squared"
    methods = tuple(key for key in settings.methods if key in METHODS[dataset.task])
    return Workspace(data, replace(settings, method=method, methods=methods, loss=loss), dataset, columns)


def current() -> Workspace:
    bare = without_kernels()
    try:
        kernels, panels = kernel_choice.dictionary(bare.columns), kernel_choice.panels(bare.columns)
    except InputError as error:
        raise KernelProblem(error) from None
    return replace(bare, settings=replace(bare.settings, kernels=kernels, panels=panels))


def adopt(settings: Settings) -> None:
    """Make a settings file's contents the visitor's choices."""
    made = choices.made()
    made.update({name: getattr(settings, name) for name in choices.SETTING_NAMES})
    made.update(kernel_choice.choices_for(settings))


def _drop_stale_sources(usable: set[str]) -> None:
    texts = tuple(name for name in choices.get("text_sources") if name in usable)
    matrices = {name: source for name, source in choices.get("matrices").items() if source[0] in usable}
    choices.made().update(text_sources=texts, matrices=matrices)


def _source_columns() -> list[str]:
    return [*choices.get("text_sources"), *(id_column for id_column, _ in choices.get("matrices").values())]
