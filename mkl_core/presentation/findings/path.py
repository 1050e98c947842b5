"""What an estimator's path shows."""

import numpy as np
import pandas as pd

from mkl_core.models.sparse_path import SparsePath
from mkl_core.phrases import counted
from mkl_core.studies.wording import finding_of


def kept_at(path: SparsePath, point: int) -> str:
    kept, kernels = np.count_nonzero(path.weights.iloc[point]), counted(path.weights.shape[1], "kernel")
    return f"{kept:,} of {kernels} kept at ε = {path.epsilons[point]:.3g}"


@finding_of.register
def _(path: SparsePath) -> str:
    least, most = int(path.epsilons.argmin()), int(path.epsilons.argmax())
    other = f", and {np.count_nonzero(path.weights.iloc[most]):,} at {path.epsilons[most]:.3g}" * (least != most)
    return f"{kept_at(path, least)}{other}. Every kernel is dropped from ε = {path.epsilon_max:.3g} up."


def readable_table(path: SparsePath) -> pd.DataFrame:
    kept = np.count_nonzero(path.weights, axis=1)
    return pd.DataFrame(
        {
            "ε": path.epsilons,
            "kernels kept": kept,
            "heaviest": np.where(kept, path.weights.idxmax(axis=1), ""),
            "its weight": path.weights.max(axis=1).to_numpy(),
            "objective": path.objectives,
            "duality gap": path.gaps,
        }
    )
