"""Logistic or ridge regression on the calibration splits: the model that a reader would otherwise have used."""

import pandas as pd
from sklearn.linear_model import LogisticRegression, Ridge

from mkl_core.arrays import Array
from mkl_core.data.column_types import column_kinds
from mkl_core.data.schema import Schema
from mkl_core.errors import InputError
from mkl_core.kernels.encoding import Encoder
from mkl_core.progress import track
from mkl_core.resources import one_thread
from mkl_core.studies.calibration.held_out import for_every_class
from mkl_core.studies.dataset import dataset_of, plain_columns
from mkl_core.studies.dependencies import study
from mkl_core.studies.settings import Settings
from mkl_core.studies.splits import splits_of


@study("repeats", "seed")
@one_thread()
def ordinary_predictions(frame: pd.DataFrame, settings: Settings) -> list[Array]:
    """For each split, the test rows' risks (rows, classes), or their estimates."""
    dataset, predictions = dataset_of(frame, settings), []
    if not (columns := plain_columns(dataset, settings)):
        raise InputError("An ordinary model needs a column of numbers or categories.")
    schema = Schema(dict(column_kinds(dataset.X[columns])), {})
    rows = schema.read(dataset.X)
    for split in track(splits_of(dataset, settings.repeats, settings.seed), "Fitting an ordinary model"):
        encoder = Encoder.fit(schema, rows[split.train])
        known, new = (encoder(rows[split.train]), dataset.y[split.train]), encoder(rows[split.test])
        if dataset.task == "regression":
            predictions.append(Ridge().fit(*known).predict(new))
        else:
            model = LogisticRegression(max_iter=2_000).fit(*known)
            predictions.append(for_every_class(model.predict_proba(new), model.classes_, dataset.classes))
    return predictions
