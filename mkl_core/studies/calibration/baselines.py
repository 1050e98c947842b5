"""The models that a reader would otherwise have used, on the calibration splits."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from mkl_core.arrays import Array
from mkl_core.conformal.quantity.scale import TargetScale, known_limits
from mkl_core.data.column_types import column_kinds
from mkl_core.data.dataset import Dataset
from mkl_core.data.schema import Schema
from mkl_core.errors import InputError
from mkl_core.kernels.encoding import Encoder
from mkl_core.progress import track
from mkl_core.resources import one_thread
from mkl_core.stats.weights import of_rows
from mkl_core.studies.calibration.held_out import for_every_class
from mkl_core.studies.dataset import dataset_of, plain_columns
from mkl_core.studies.dependencies import study
from mkl_core.studies.methods import CHOSEN_METHOD
from mkl_core.studies.methods.classifiers import FOREST, LOGISTIC
from mkl_core.studies.settings import Settings
from mkl_core.studies.splits import splits_of

_ROWS_FOR_A_TREE = 5_000


@dataclass(frozen=True)
class Rival:
    """``predictions`` are those of every split, end to end: risks (rows, classes), or estimates.

    For classes, ``key`` is that of the same model among the methods.
    """

    key: str
    name: str
    predictions: Array


@study(CHOSEN_METHOD, "repeats")
def ordinary_predictions(frame: pd.DataFrame, settings: Settings) -> list[Array]:
    """Logistic or ridge regression: for each split, the test rows' risks (rows, classes), or their estimates."""
    dataset = dataset_of(frame, settings)
    return _held_out(dataset, settings, dataset.outcome.linear_baseline()[1])


@study(ordinary_predictions)
def strongest_rival(frame: pd.DataFrame, settings: Settings) -> Rival | None:
    """That or a random forest, whichever has the smaller squared error. The choice favours the rival a little.

    There is none for a table without numbers or categories.
    """
    dataset = dataset_of(frame, settings)
    if not plain_columns(dataset, settings):
        return None
    splits = splits_of(dataset, settings.repeats, settings.seed)
    tested = dataset.on(np.concatenate([split.test for split in splits]), [])
    truth, weights = tested.outcome.targets, 1 if tested.weights is None else tested.weights[:, None]
    most = _ROWS_FOR_A_TREE if len(splits[0].train) > _ROWS_FOR_A_TREE else None
    forest = dataset.outcome.forest(random_state=0, max_samples=most)
    rivals = [
        Rival(
            LOGISTIC.key, dataset.outcome.linear_baseline()[0], np.concatenate(ordinary_predictions(frame, settings))
        ),
        Rival(FOREST.key, "a random forest", np.concatenate(_held_out(dataset, settings, forest))),
    ]
    return min(rivals, key=lambda rival: (weights * (rival.predictions.reshape(truth.shape) - truth) ** 2).sum())


@one_thread()
def _held_out(dataset: Dataset, settings: Settings, model: BaseEstimator) -> list[Array]:
    """A quantity gets the log scale and the bounds if the chosen method does, and like the blend no negative price."""
    predictions = []
    if not (columns := plain_columns(dataset, settings)):
        raise InputError("An ordinary model needs a column of numbers or categories.")
    schema = Schema(dict(column_kinds(dataset.X[columns])), {})
    rows = schema.read(dataset.X)
    for split in track(splits_of(dataset, settings.repeats, settings.seed), "Fitting an ordinary model"):
        encoder = Encoder.fit(schema, rows[split.train])
        known, new = (encoder(rows[split.train]), dataset.y[split.train]), encoder(rows[split.test])
        weights = of_rows(dataset.weights, split.train)
        if dataset.task == "regression":
            scale = TargetScale.fit(known[1], settings.log_scale)
            estimates = scale.undone(model.fit(known[0], scale(known[1]), sample_weight=weights).predict(new))
            low, high = known_limits(known[1], (settings.lowest, settings.highest), settings.log_scale)
            predictions.append(estimates.clip(0 if low == -np.inf and known[1].min() >= 0 else low, high))
        else:
            model.fit(*known, sample_weight=weights)
            predictions.append(for_every_class(model.predict_proba(new), model.classes_, dataset.classes))
    return predictions
