"""Logistic or ridge regression on the calibration splits: the model that a reader would otherwise have used."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression, Ridge

from mkl_core.arrays import Array
from mkl_core.conformal.quantity.scale import TargetScale, known_limits
from mkl_core.data.column_types import column_kinds
from mkl_core.data.schema import Schema
from mkl_core.errors import InputError
from mkl_core.kernels.encoding import Encoder
from mkl_core.progress import track
from mkl_core.resources import one_thread
from mkl_core.studies.calibration.held_out import for_every_class
from mkl_core.studies.dataset import dataset_of, plain_columns
from mkl_core.studies.dependencies import study
from mkl_core.studies.methods import CHOSEN_METHOD
from mkl_core.studies.settings import Settings
from mkl_core.studies.splits import splits_of


@study(CHOSEN_METHOD, "repeats")
@one_thread()
def ordinary_predictions(frame: pd.DataFrame, settings: Settings) -> list[Array]:
    """For each split, the test rows' risks (rows, classes), or their estimates.

    Ridge gets the log scale and the bounds if the chosen method does. Like the blend, it gives no negative price.
    """
    dataset, predictions = dataset_of(frame, settings), []
    if not (columns := plain_columns(dataset, settings)):
        raise InputError("An ordinary model needs a column of numbers or categories.")
    schema = Schema(dict(column_kinds(dataset.X[columns])), {})
    rows = schema.read(dataset.X)
    for split in track(splits_of(dataset, settings.repeats, settings.seed), "Fitting an ordinary model"):
        encoder = Encoder.fit(schema, rows[split.train])
        known, new = (encoder(rows[split.train]), dataset.y[split.train]), encoder(rows[split.test])
        if dataset.task == "regression":
            scale = TargetScale.fit(known[1], settings.log_scale)
            estimates = scale.undone(Ridge().fit(known[0], scale(known[1])).predict(new))
            low, high = known_limits(known[1], (settings.lowest, settings.highest), settings.log_scale)
            predictions.append(estimates.clip(0 if low == -np.inf and known[1].min() >= 0 else low, high))
        else:
            model = LogisticRegression(max_iter=2_000).fit(*known)
            predictions.append(for_every_class(model.predict_proba(new), model.classes_, dataset.classes))
    return predictions
