"""A predictor that the studies can compare."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from mkl_core.data.dataset import Dataset
from mkl_core.errors import InputError
from mkl_core.studies.dataset import plain_columns
from mkl_core.studies.settings import Settings, names_in
from mkl_core.studies.splits import Split, groups_of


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
    """

    key: str
    label: str
    summary: str
    build: Callable[[Settings], Any]
    needs: tuple[str, ...] = ()
    colour: int | None = None

    @property
    def settings(self) -> list[str]:
        """The name of every setting that a fit depends on."""
        return names_in(*self.needs, "standardize", "per_class")

    def columns(self, dataset: Dataset, settings: Settings) -> list[str]:
        if "kernels" in self.settings and settings.kernels:
            return list(dataset.X)
        if not (plain := plain_columns(dataset, settings)):
            raise InputError(
                f"“{self.label}” needs a column of numbers or categories. Use a method on your own kernels."
            )
        return plain

    def fit(self, dataset: Dataset, settings: Settings, split: Split) -> tuple[Any, pd.DataFrame]:
        """The predictor fitted on a split's training rows, and its test rows."""
        shared = {"standardize": settings.standardize, "random_state": split.seed, "per_class": settings.per_class}
        estimator = self.build(settings)
        known = estimator.get_params()
        estimator.set_params(**{name: shared[last] for name in known if (last := name.split("__")[-1]) in shared})
        X = dataset.X[self.columns(dataset, settings)]
        estimator.fit(X.iloc[split.train], dataset.y[split.train], groups_of(dataset, split.train))
        return estimator, X.iloc[split.test]
