"""Can we skip this measurement? Refit without it, and compare on the same held-out rows."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.dataset import Dataset
from mkl_core.errors import InputError
from mkl_core.parallel import run_each
from mkl_core.phrases import quoted
from mkl_core.progress import track
from mkl_core.solvers.sparse.losses import LOSSES
from mkl_core.studies.calibration.chance import mean_and_margin
from mkl_core.studies.calibration.comparison import difference
from mkl_core.studies.calibration.held_out import held_out
from mkl_core.studies.calibration.results import MethodResult
from mkl_core.studies.choice import KERNELS, SPARSE
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.dependencies import study
from mkl_core.studies.estimators import sparse_estimator
from mkl_core.studies.methods import CHOSEN_METHOD
from mkl_core.studies.settings import Settings
from mkl_core.studies.splits import Split, groups_of, splits_of


@dataclass(frozen=True)
class Omission:
    """Sparse MKL's held-out losses, split by split, and the predictor's results: with the columns, then without."""

    name: str
    losses: tuple[list[Array], list[Array]]
    results: tuple[MethodResult, MethodResult]
    cost_name: str

    def table(self, confidence_level: float) -> pd.DataFrame:
        before, after = self.results
        changes = [without - kept for kept, without in zip(*self.losses, strict=True)]
        means = [float(np.concatenate(losses).mean()) for losses in self.losses]
        costs = [result.cost(confidence_level) for result in self.results]
        records = [
            ("held-out loss", *means, *mean_and_margin(changes, len(before.splits[0].train))),
            (self.cost_name, *costs, *difference(after, before, confidence_level)),
        ]
        table = pd.DataFrame(records, columns=["measure", "with", "without", "change", "noise (±)"])
        clear = table["change"].abs() > table["noise (±)"] + 1e-9
        table["verdict"] = np.where(clear, np.where(table["change"] > 0, "worse", "better"), "within noise")
        return table


@study(CHOSEN_METHOD, KERNELS, SPARSE, "epsilon", "repeats")
def omission_study(frame: pd.DataFrame, settings: Settings, name: str, columns: tuple[str, ...]) -> Omission:
    """Drop ``columns``, a measurement or a whole source called ``name``."""
    full = dataset_of(frame, settings)
    if unknown := [column for column in columns if column not in full.X]:
        raise InputError(f"{quoted(unknown)} cannot be skipped, since it is not in use.")
    kernels = settings.kernels.without(columns) if settings.kernels else None
    if len(set(columns)) == full.X.shape[1] or (kernels and not kernels.blocks):
        raise InputError(f"Without “{name}” the kernels have nothing left to look at.")
    cases = [
        (full, settings),
        (replace(full, X=full.X.drop(columns=list(columns))), replace(settings, kernels=kernels)),
    ]
    splits, losses, results = splits_of(full, settings.repeats, settings.seed), [], []
    for dataset, own in track(cases, "Refitting"):
        losses.append(run_each(_held_out_losses, [(dataset, own, split) for split in splits], ""))
        results.append(held_out(dataset, own, own.method, splits))
    cost_name = "share of multiple predictions" if full.task == "classification" else "interval width"
    return Omission(name, (losses[0], losses[1]), (results[0], results[1]), cost_name)


def _held_out_losses(dataset: Dataset, settings: Settings, split: Split) -> Array:
    model, X, y = sparse_estimator(settings, dataset.task), dataset.X, dataset.y
    model.fit(X.iloc[split.train], y[split.train], groups_of(dataset, split.train))
    if dataset.task == "regression":
        return ((y[split.test] - model.predict(X.iloc[split.test])) / y.std()) ** 2 / 2
    outputs = np.atleast_2d(model.decision_function(X.iloc[split.test]).T)
    return LOSSES[settings.loss]().by_row(
        np.where(y[split.test] == model.classes_[-len(outputs) :, None], 1, -1), outputs
    )
