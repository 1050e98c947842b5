"""A model against later rows, with one verdict."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from mkl_core.data.frames import as_pandas
from mkl_core.errors import InputError
from mkl_core.studies.check.drift import FALSE_ALARMS, Drift, check_drift
from mkl_core.studies.check.outcomes import Outcomes, check_outcomes
from mkl_core.studies.deployment.prediction import Answers, predict_cases
from mkl_core.studies.wording import Worded

FINE, LOOK, DO_NOT_RELY = VERDICTS = ("fine", "look into it", "do not rely on it")


@dataclass(frozen=True)
class ModelCheck(Worded):
    """``drift`` is what the rows show by themselves, and ``outcomes`` what their outcomes add, if they have any."""

    drift: Drift
    outcomes: Outcomes | None = None

    @property
    def severity(self) -> int:
        """The verdict's place in `VERDICTS`."""
        return max(self.drift.severity, self.outcomes.severity if self.outcomes else 0)

    @property
    def verdict(self) -> str:
        return VERDICTS[self.severity]

    @property
    def alarm(self) -> bool:
        """Whether the verdict is other than "fine"."""
        return self.severity > 0

    @property
    def drifted(self) -> list[str]:
        """The columns that raise the alarm, the worst first."""
        return self.drift.drifted

    @property
    def table(self) -> pd.DataFrame:
        """A row for each column that was compared, the worst first."""
        return self.drift.table


def check_model(
    model: Any,
    frame: pd.DataFrame,
    target: str | None = None,
    *,
    confidence_level: float | None = None,
    by: str | None = None,
    order: str | None = None,
) -> ModelCheck:
    """Whether later rows are still like those that a model was trained on.

    On rows that are, the chance of an alarm is at most 5%, over all the tests together.

    Parameters
    ----------
    model : fitted estimator
        A conformal model, from `fit` or `load`. Others keep no training rows, and can be checked only on outcomes.
    frame : DataFrame
        The later rows. Columns are matched by name.
    target : str, optional
        The column that holds the outcomes, if they are known.
    confidence_level : float, optional
        By default, the level that the model was fitted for.
    by : str, optional
        A column whose subgroups are checked apart. It needs ``target``.
    order : str, optional
        A column that puts the rows in time order, for the sequential alarm. It needs ``target``.

    Returns
    -------
    ModelCheck
        ``verdict`` is "fine", "look into it" or "do not rely on it", and ``alarm`` is true unless it is "fine".
        ``drifted`` names the columns behind an alarm, ``finding`` says it in words, and ``table`` has a row for each
        column. ``drift`` holds the figures behind it, and ``outcomes`` is None without a ``target``.

    Examples
    --------
    Synthetic rows, of which the later ones give glucose in another unit:

    >>> import numpy as np
    >>> import pandas as pd
    >>> import mkl_core as mkl
    >>> rows = pd.DataFrame(np.random.default_rng(0).normal([120, 50], 15, (200, 2)), columns=["glucose", "age"])
    >>> past, later = rows[:150], rows[150:]
    >>> model = mkl.ConformalMKLClassifier().fit(past, past["glucose"] > 125)
    >>> check = mkl.check_model(model, later.assign(glucose=later["glucose"] / 18))
    >>> check.verdict, check.drifted
    ('do not rely on it', ['glucose'])
    """
    if not hasattr(model, "matched"):
        raise InputError(f"The model is a {type(model).__name__}. Give one that Kernelscope fitted or loaded.")
    if not len(frame := as_pandas(frame)):
        raise InputError("The table has no rows, so there is nothing to check.")
    _require_evidence(model, target)
    return check_answers(predict_cases(model, frame), frame, target, confidence_level, by=by, order=order)


def check_answers(
    answers: Answers,
    frame: pd.DataFrame,
    target: str | None = None,
    confidence_level: float | None = None,
    *,
    by: str | None = None,
    order: str | None = None,
) -> ModelCheck:
    """`check_model`, for rows that have been predicted."""
    _require_evidence(answers.model, target)
    budget = FALSE_ALARMS if target is None else FALSE_ALARMS / 2
    outcomes = None
    if target is not None:
        outcomes = check_outcomes(
            answers, frame, target, confidence_level=confidence_level, budget=budget, order=order, by=by
        )
    return ModelCheck(check_drift(answers, confidence_level, budget), outcomes)


def _require_evidence(model: Any, target: str | None) -> None:
    if target is None and not hasattr(model, "reference_") and hasattr(model, "n_features_in_"):
        raise InputError(
            f"A {type(model).__name__} keeps no training rows to compare new ones with. "
            "Give the outcomes, or check a conformal model."
        )
