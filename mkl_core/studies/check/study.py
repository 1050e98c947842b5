"""A model against later rows, with one verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from mkl_core.conformal.protocols import Predictor, is_calibrated
from mkl_core.conformal.recalibrated.base import Recalibrated
from mkl_core.data.frames import as_pandas
from mkl_core.errors import InputError
from mkl_core.stats.coverage import rows_needed
from mkl_core.studies.check.drift import FALSE_ALARMS, Drift, allowing_for_classes, allowing_for_outcomes, check_drift
from mkl_core.studies.check.groups import Groups, groups_of
from mkl_core.studies.check.later_rows import Seen, fresh_truth, seen_rows
from mkl_core.studies.check.neglect import Neglect, neglected
from mkl_core.studies.check.outcomes import PREVALENCE_BUDGET, Outcomes, check_outcomes
from mkl_core.studies.check.population import Design
from mkl_core.studies.deployment.prediction import Answers, predict_cases
from mkl_core.studies.wording import Worded

FINE, LOOK, DO_NOT_RELY = VERDICTS = ("fine", "look into it", "do not rely on it")
INCONCLUSIVE = "inconclusive"
FEWEST_GROUPS = rows_needed(0.95)


@dataclass(frozen=True)
class ModelCheck(Worded):
    """``drift`` is what the rows show by themselves, and ``outcomes`` what their outcomes add, if they have any.

    ``neglected`` has the classes of which most cases are missed, and ``seen`` the rows that made the model.
    """

    drift: Drift
    outcomes: Outcomes | None
    groups: Groups
    seen: Seen
    neglected: tuple[Neglect, ...]

    @property
    def severity(self) -> int:
        """A place in `VERDICTS`."""
        parts = filter(None, (self.drift, self.outcomes, *self.neglected))
        return max(int(self.seen.spoil), *(part.severity for part in parts))

    @property
    def n_groups(self) -> int:
        """Those that were tested: with outcomes, only the ones that have any."""
        overall = self.outcomes and self.outcomes.overall
        return overall.n_units if overall else self.groups.count

    @property
    def too_few_groups(self) -> bool:
        return self.groups.shared and self.n_groups < FEWEST_GROUPS and not self.untested

    @property
    def untested(self) -> bool:
        """Whether the promise is about the clear answers, and no case with an outcome got one."""
        return bool(self.outcomes and self.outcomes.overall and not self.outcomes.overall.n_rows)

    @property
    def verdict(self) -> str:
        """Without an alarm there is still no all-clear if the groups, or a badly missed class's cases, are few."""
        if not self.alarm and (self.too_few_groups or self.neglected or self.untested):
            return INCONCLUSIVE
        return VERDICTS[self.severity]

    @property
    def alarm(self) -> bool:
        """Whether something was found."""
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
    groups: Any = None,
    find_groups: bool = True,
    weights: str | None = None,
    prevalence: float | None = None,
    time: str | Sequence[str] = (),
    horizon: float | None = None,
) -> ModelCheck:
    """Whether later rows are still like those that a model was trained on.

    On rows that are, the chance of an alarm is at most 5%, over all the tests together. With enough outcomes the
    verdict rests on them, and another mix of cases is only described.

    Parameters
    ----------
    model : fitted estimator
        A conformal model, from `fit` or `load`. Others, such as any of scikit-learn's, keep no training rows, and
        can be checked only on outcomes.
    frame : DataFrame
        The later rows. Columns are matched by name.
    target : str, optional
        The column that holds the outcomes, if they are known.
    confidence_level : float, optional
        By default, the level that the model was fitted for.
    by : str, optional
        A column whose subgroups are checked apart, in place of any patterns of sources. It needs ``target``.
    order : str, optional
        A column that puts the rows in time order, for the sequential alarm. It needs ``target``.
    groups : str or array of shape (rows,), optional
        A column, or a value for each row. Rows that share one, such as one patient's, count as one.
    find_groups : bool, default=True
        Count copies once and, without ``groups``, use the model's own group column or else an id that repeats.
    weights : str, optional
        A column of sampling weights. By default the model's own, if ``frame`` has it. Give "" for none.
    prevalence : float, optional
        For later rows that are a case-control sample: the positive class's share where they were drawn.
    time : str or pair of str, optional
        The column that says how long each row was followed, or the dates of entry and exit. By default the model's.
    horizon : float, optional
        The time by which the model predicts the event, if it does not remember one.

    Returns
    -------
    ModelCheck
        ``verdict`` is "fine", "inconclusive", "look into it" or "do not rely on it". The last two set ``alarm``.
        ``drifted`` names the columns behind an alarm, ``finding`` says it in words, and ``table`` has a row for each
        column. ``drift`` holds the figures behind it, and ``outcomes`` is None without a ``target``.
        ``groups`` says which rows counted as one, ``seen`` which had made the model, and ``neglected`` has the classes
        of which most cases are missed. ``outcomes.figures(label)`` has observed over expected, the calibration
        intercept and slope, the AUC and the Brier score, and ``outcomes.validation[label].decision_curve`` the net
        benefit.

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
    if not len(frame := as_pandas(frame)):
        raise InputError("The table has no rows, so there is nothing to check.")
    design = Design(weights, prevalence, time, horizon)
    model = design.around(model, frame, target)
    _require_evidence(model, target)
    asked: dict[str, Any] = {"by": by, "order": order, "groups": groups, "find_groups": find_groups}
    return check_answers(predict_cases(model, frame), frame, target, confidence_level, design=design, **asked)


def check_answers(
    answers: Answers,
    frame: pd.DataFrame,
    target: str | None = None,
    confidence_level: float | None = None,
    *,
    by: str | None = None,
    order: str | None = None,
    groups: Any = None,
    find_groups: bool = True,
    design: Design = Design(),
) -> ModelCheck:
    """`check_model`, for rows that have been predicted."""
    _require_evidence(model := answers.model, target)
    together = groups_of(model, frame, answers.X, target, groups, find_groups)
    makers = [model, model.estimator] if isinstance(model, Recalibrated) else [model]
    if target is None:
        if design.prevalence is not None:
            raise InputError("prevalence weighs the rows by their outcomes. Name their column, or leave it out.")
        drift = check_drift(answers, confidence_level, FALSE_ALARMS, together, design.sampling(model, frame, None))
        return ModelCheck(drift, None, together, seen_rows(answers.X, makers), neglected(answers, (), confidence_level))
    (truth, seen), budget = fresh_truth(answers, frame, target, together.copies, makers, design), FALSE_ALARMS / 2
    outcomes = check_outcomes(
        answers,
        frame,
        target,
        confidence_level=confidence_level,
        budget=budget,
        order=order,
        by=by,
        truth=truth,
        units=together.units,
    )
    budget -= PREVALENCE_BUDGET * bool(outcomes.prevalence)
    drift = check_drift(answers, confidence_level, budget, together, design.of_every_row(truth, model, frame, target))
    if seen.spoil:
        outcomes = replace(outcomes, decisive=False)
    if outcomes.prevalence:
        drift = allowing_for_classes(drift, answers, together, outcomes.prevalence, truth)
    if outcomes.decisive:
        drift = allowing_for_outcomes(drift, outcomes.rule_out_harm)
    return ModelCheck(drift, outcomes, together, seen, neglected(answers, outcomes.by_class, confidence_level))


def _require_evidence(model: Predictor, target: str | None) -> None:
    if target is None and not is_calibrated(model) and hasattr(model, "n_features_in_"):
        raise InputError(
            f"A {type(getattr(model, 'estimator', model)).__name__} keeps no training rows to compare new ones with. "
            "Give the outcomes, or check a conformal model."
        )
