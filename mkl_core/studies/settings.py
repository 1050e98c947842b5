"""Everything that decides a study's result, apart from the data."""

import json
from dataclasses import KW_ONLY, asdict, dataclass, field, fields, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.checks import check_choice, check_number
from mkl_core.conformal.knn import PROTOCOLS
from mkl_core.conformal.pvalues import check_level
from mkl_core.data.labels import as_labels
from mkl_core.errors import InputError
from mkl_core.kernels.description import describe_dictionary, dictionary_from
from mkl_core.kernels.dictionary import Dictionary, as_dictionary
from mkl_core.phrases import quoted
from mkl_core.reading.options import ReadOptions
from mkl_core.solvers.sparse.losses import LOSSES
from mkl_core.solvers.sparse.path import SOLVERS
from mkl_core.solvers.sparse.penalties import PENALTIES

FORMAT_VERSION = 1
MAX_REPEATS = 1_000
DATA_FIELDS = ("target", "task", "positive", "against_rest", "exclude", "include", "categorical", "group")
SPARSE_FIELDS = ("kernels", "loss", "penalty", "solver")


@dataclass(frozen=True)
class Settings:
    """The frozen settings that the dashboard, the command line and the report all pass to the same studies.

    Parameters
    ----------
    target : str
        The column to predict.
    kernels : Dictionary, optional
        By default, each estimator's own.
    task, positive, against_rest, exclude, include, categorical, group
        How the table becomes features and a target. See docs/reference.md.
    epsilon, loss, penalty, solver
        Sparse MKL. ``panels`` are the values of ε to show beside "no sparsity"; by default, fractions of ε_max.
    lam, C, k, protocol
        Margin MKL, and k-NN in its metric.
    confidence_level, per_class
        The promise, and whether it is made for each class.
    method : str, optional
        The predictor to fit, present and report. By default, the recommended one.
    methods : tuple of str, optional
        The predictors that `calibration_study` compares.
    repeats, half_samples, seed
        How often the rows are split for calibration and for stability, and from which seed.
    reading : ReadOptions
        Overrides for reading the file.
    """

    target: str
    kernels: Dictionary | None = None
    _: KW_ONLY
    task: str | None = None
    positive: str | None = None
    against_rest: bool = False
    exclude: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    group: str | None = None
    standardize: bool = True
    epsilon: float | str = "cv"
    loss: str = "squared"
    penalty: str = "lasso"
    solver: str = "auto"
    panels: tuple[float, ...] = ()
    lam: float = 1.0
    C: float = 1.0
    k: int = 3
    protocol: str = "valid"
    confidence_level: float = 0.95
    per_class: bool = False
    method: str | None = None
    methods: tuple[str, ...] = ()
    repeats: int = 5
    half_samples: int = 50
    seed: int = 0
    reading: ReadOptions = field(default_factory=ReadOptions)

    def __post_init__(self) -> None:
        for name in ("exclude", "include", "categorical", "panels", "methods"):
            given = () if getattr(self, name) is None else getattr(self, name)
            values = (given,) if isinstance(given, str | int) else tuple(given)
            object.__setattr__(self, name, values if name == "panels" else tuple(map(str, values)))
        for name in ("target", "group", "positive"):  # columns and labels go by their text
            if isinstance(getattr(self, name), Real | np.bool_):
                object.__setattr__(self, name, str(as_labels(pd.Series([getattr(self, name)]))[0]))
        if self.kernels is not None:
            object.__setattr__(self, "kernels", as_dictionary(self.kernels))
        for name, allowed in (("loss", LOSSES), ("penalty", PENALTIES), ("solver", SOLVERS), ("protocol", PROTOCOLS)):
            check_choice(name, getattr(self, name), allowed)
        for name, least in (("k", 1), ("repeats", 1), ("half_samples", 2), ("seed", 0)):
            check_number(name, getattr(self, name), least, whole=True)
        if max(self.repeats, self.half_samples) > MAX_REPEATS:
            raise InputError(
                f"{max(self.repeats, self.half_samples):,} repeats are too many. Use up to {MAX_REPEATS:,}."
            )
        for name in ("against_rest", "standardize", "per_class"):
            if getattr(self, name) not in (True, False):
                raise InputError(f"{name} is “{getattr(self, name)}”. Use true or false.")
        for epsilon in (*self.panels, *(() if self.epsilon == "cv" else (self.epsilon,))):
            check_number("epsilon, unless it is “cv”,", epsilon, 0)
        check_number("lam", self.lam, 0)
        check_number("C", self.C, 0, above=True)
        check_level(self.confidence_level)

    def only(self, *names: str) -> "Settings":
        """The data's settings and those named, with the rest at their defaults: a key for results that ignore them."""
        return Settings(**{name: getattr(self, name) for name in (*DATA_FIELDS, "standardize", "seed", *names)})

    def to_json(self) -> str:
        values: dict[str, Any] = {entry.name: getattr(self, entry.name) for entry in fields(self)}
        values["kernels"] = None if self.kernels is None else describe_dictionary(self.kernels)
        values["reading"] = asdict(self.reading)
        described = {"kernelscope_settings": FORMAT_VERSION, **values}
        return json.dumps(described, indent=2, ensure_ascii=False, default=lambda number: number.item())

    @classmethod
    def from_json(cls, text: str | bytes) -> "Settings":
        try:
            values = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"The settings file is not JSON: {error}.") from None
        if not isinstance(values, dict) or "target" not in values:
            raise InputError("This is not a Kernelscope settings file: it names no “target”.")
        if (version := values.pop("kernelscope_settings", FORMAT_VERSION)) != FORMAT_VERSION:
            raise InputError(
                f"The settings have format {version}; this Kernelscope reads {FORMAT_VERSION}. Upgrade it."
            )
        if unknown := values.keys() - {entry.name for entry in fields(cls)}:
            raise InputError(f"The settings file has unknown entries: {quoted(sorted(unknown))}. Check their spelling.")
        try:
            kernels, reading = values.pop("kernels", None), ReadOptions(**values.pop("reading", {}))
            settings = replace(cls(**values), kernels=dictionary_from(kernels) if kernels else None, reading=reading)
            hash(settings)
        except InputError:
            raise
        except (TypeError, ValueError) as error:
            raise InputError(f"The settings file has an entry of the wrong form: {error}.") from None
        return settings
