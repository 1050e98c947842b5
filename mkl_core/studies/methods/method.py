"""A predictor that the studies can compare."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from sklearn.utils.validation import has_fit_parameter

from mkl_core.conformal.selective import SelectiveClassifier, unseen_rows
from mkl_core.data.dataset import Dataset
from mkl_core.data.sample import Sample
from mkl_core.errors import InputError
from mkl_core.kernels.dictionary import Dictionary
from mkl_core.phrases import choices_for, quote
from mkl_core.studies.dataset import calibrates_apart, plain_columns, subgroups_of
from mkl_core.studies.dependencies import claimed_columns
from mkl_core.studies.settings import Settings, names_in
from mkl_core.studies.splits import Split

PANEL_SEARCH = ("prices", "false_discovery_rate", "adjust_for")


@dataclass(frozen=True)
class Method:
    """A named way to build a conformal predictor.

    Attributes
    ----------
    key : str
        Its name in settings, options and URLs.
    label, summary : str
        Its name on a page, and one sentence on what it is.
    build : callable
        From `Settings` to an unfitted conformal estimator. The seed, ``standardize`` and ``per_class`` are set after.
    needs : tuple of str
        The names or topics of the settings that ``build`` reads.
    colour : int, optional
        Its place in the palette. By default, its place in the registry.
    reads_scores : bool
        Whether it is given the columns of ``score`` in place of the measurements.
    """

    key: str
    label: str
    summary: str
    build: Callable[[Settings], Any]
    needs: tuple[str, ...] = ()
    colour: int | None = None
    reads_scores: bool = False

    @property
    def settings(self) -> list[str]:
        """The name of every setting that a fit depends on."""
        promise = ("per_class", "max_error", "per_subgroup", "by", "sources")
        return names_in(*self.needs, *promise, *("standardize", "panel", *PANEL_SEARCH) * (not self.reads_scores))

    def suits(self, dataset: Dataset) -> bool:
        return dataset.scores is not None if self.reads_scores else not dataset.only_scores

    def as_it_sees(self, dataset: Dataset) -> Dataset:
        if dataset.only_scores and not self.reads_scores:
            raise InputError(f"“{self.label}” needs measurements, and this table has only scores.")
        return dataset.on_scores() if self.reads_scores else dataset

    def promises_subgroups(self, settings: Settings) -> bool:
        return not settings.max_error and has_fit_parameter(self.build(settings), "subgroups")

    def columns(self, dataset: Dataset, settings: Settings) -> list[str]:
        if self.reads_scores:
            return list(dataset.X)
        if settings.panel:
            return _panel_columns(dataset, settings) + _read_by_kernels(settings) * ("kernels" in self.settings)
        if "kernels" in self.settings and settings.kernels:
            return list(dataset.X)
        if not (plain := plain_columns(dataset, settings)):
            raise InputError(
                f"“{self.label}” needs a column of numbers or categories. Use a method on your own kernels."
            )
        return plain

    def fit(self, dataset: Dataset, settings: Settings, split: Split) -> tuple[Any, pd.DataFrame]:
        """The predictor fitted on a split's training rows, and its test rows."""
        dataset, on_panel = self.as_it_sees(dataset), bool(settings.panel) and not self.reads_scores
        shared: dict[str, Any] = {
            "standardize": settings.standardize,
            "random_state": split.seed,
            "per_class": settings.per_class,
        }
        shared["find_groups"] = False  # the study has looked already, on the whole table
        if self.reads_scores and dataset.scores:
            shared |= {"labels": dataset.scores.labels, "scale": dataset.scores.scale}
        estimator = self.build(_with_kernels_on_panel(dataset, settings) if on_panel else settings)
        known = estimator.get_params()
        estimator.set_params(**{name: shared[last] for name in known if (last := name.split("__")[-1]) in shared})
        columns = self.columns(dataset, settings)
        X_test, apart = dataset.on(split.test, columns).X, {}
        if calibrates_apart(dataset, settings):
            column, subgroups = subgroups_of(dataset, settings)
            if not self.promises_subgroups(settings):
                raise InputError(
                    f"“{self.label}” cannot make the promise for each subgroup. Choose the recommended blend, or go "
                    "back to one promise for all."
                )
            apart["subgroups"] = column.iloc[split.train], subgroups
            if not subgroups.sources:
                X_test = X_test.copy(deep=False)
                X_test[subgroups.column] = column.iloc[split.test].array
        if settings.max_error:
            estimator = self._selective(estimator, dataset.on(split.train, columns), split.seed)
        else:
            dataset.on(split.train, columns).fit(estimator, **apart)
        if on_panel and estimator.guarantee_ != "none":
            estimator.guarantee_ = "panel"
        return estimator, X_test

    def _selective(self, estimator: Any, sample: Sample, seed: int) -> SelectiveClassifier:
        """Given scores have nothing to learn but their ranks, so more of their rows can go to the proof."""
        if (codes := sample.outcome.strata) is None:
            raise InputError("max_error is for classes: a quantity has no clear answers. Use confidence_level.")
        unseen = unseen_rows(codes, sample.groups, 0.75 if self.reads_scores else 0.5, seed)
        return sample.fit(SelectiveClassifier(sample.on(~unseen).fit(estimator)), unseen=unseen)


def _panel_columns(dataset: Dataset, settings: Settings) -> list[str]:
    usable = plain_columns(dataset, settings)
    if absent := [name for name in settings.panel if name not in (*usable, *claimed_columns(settings))]:
        raise InputError(
            f"The panel names {quote(absent[0])}, which is not a measurement in use. {choices_for(absent[0], usable)}"
        )
    return [name for name in usable if name in settings.panel]


def _read_by_kernels(settings: Settings) -> list[str]:
    """A panel is chosen among numbers and categories, so text and matrices stay with every one."""
    return list(dict.fromkeys(claimed_columns(settings)))


def _with_kernels_on_panel(dataset: Dataset, settings: Settings) -> Settings:
    """Where none of the user's kernels looks at the panel, the estimator's own are used."""
    if not settings.kernels:
        return settings
    columns = tuple(_panel_columns(dataset, settings))
    spelled = Dictionary(tuple(replace(block, columns=block.columns or columns) for block in settings.kernels.blocks))
    kept = spelled.without(set(dataset.X) - {*columns, *claimed_columns(settings)})
    return replace(settings, kernels=kept if kept.blocks else None)
