"""Whether a panel is enough, from its held-out answers and those of all the measurements on the same rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mkl_core.studies.calibration.trial import Trial
from mkl_core.studies.relevance.panel_scores import beats_guessing, figures, gap_and_margin

ENOUGH, INCONCLUSIVE, WORSE, EVERYTHING, NO_SIGNAL = "enough", "inconclusive", "worse", "all", "nothing predicts"
POINTS_ALLOWED = 0.05
SHARE_ALLOWED = 0.1


@np.errstate(invalid="ignore")  # infinite widths have no difference, and so settle nothing
def compared(trials: Sequence[Trial]) -> pd.DataFrame:
    """A verdict for each trial, and its figures with their margins. The last trial is of all the measurements."""
    whole = trials[-1]
    resampling = whole.result.resampling(refitted=True)
    weights, n_units = resampling.by_prediction, resampling.count()
    each = [figures(trial, weights) for trial in trials]
    draws = {name: np.array([own[name] for own in each]) for name in each[0]}

    # Referrals are not judged: they include empty sets, of which the better predictor has more.
    judged = (draws["multiple"], -draws["accuracy"]) if whole.classifying else (draws["width"], draws["mean_error"])
    losses, explained = np.stack([*judged, -draws["explained"]], axis=1), draws["explained"][:, 0]
    gaps, margins = gap_and_margin(losses - losses[[-1, int(np.argmax(explained))], None], n_units)
    allowed = SHARE_ALLOWED * np.array([*losses[-1, :2, 0], max(explained.max(), 0)])
    least = 3 / n_units * whole.classifying  # no difference in n cases still allows 3/n
    margins[..., :2] = np.maximum(margins[..., :2], least)
    if whole.classifying:
        allowed[:2] = POINTS_ALLOWED
    # The best was picked on these very rows, so trailing it counts as worse only by a gap that also matters.
    worse = ((gaps[0] > margins[0]) | (gaps[1] > np.maximum(margins[1], allowed))).any(axis=1)
    # A panel is calibrated on the rows that chose it, so it can seem sharp just by breaking the promise.
    sound = [trial.supported and not trial.promise.lowered and (trial.kept or not whole.kept) for trial in trials]
    small = (gaps + margins <= allowed).all(axis=(0, 2)) & sound
    verdicts = [*np.select([worse, small], [WORSE, ENOUGH], INCONCLUSIVE)[:-1].tolist(), EVERYTHING]

    predicts = any(beats_guessing(trial, weights, n_units) for trial in trials)
    table = pd.DataFrame({"verdict": verdicts if predicts else [NO_SIGNAL] * len(trials)})
    for name, values in draws.items():
        margin = np.maximum(gap_and_margin(values - values[-1], n_units)[1], least * (name != "explained"))
        table[name], table[f"{name}_margin"] = values[:, 0], [*margin[:-1], 0.0]
    return table.assign(wrong=[trial.mean(trial.wrong) for trial in trials])
