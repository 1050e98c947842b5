"""Which promise costs least, and what does it save?"""

from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.pvalues import clear_answers
from mkl_core.data.subgroups import Subgroups
from mkl_core.studies.calibration.for_whom import subgroup_calibration_sizes
from mkl_core.studies.calibration.population import Population
from mkl_core.studies.dataset import calibrates_apart, dataset_of, subgroups_of
from mkl_core.studies.decision.search import GRID, cheapest_levels, cross_fitted_sets
from mkl_core.studies.decision.worth import Worth, priced_cases, single_level_worth
from mkl_core.studies.dependencies import study
from mkl_core.studies.promise import Promise, sets_at
from mkl_core.studies.settings import Settings
from mkl_core.studies.wording import Worded


@dataclass(frozen=True)
class Recommendation:
    """``calibration_sizes`` and ``tested`` count each class's rows: a split's, and the distinct ones held out.

    Under a promise for each subgroup, ``within`` has the subgroups, and the rows of each class that each one ranks.
    """

    levels: dict[str, float]
    worth: Worth
    curve: pd.DataFrame
    calibration_sizes: tuple[int, ...]
    tested: tuple[int, ...]
    guarantee: str
    population: Population
    within: tuple[Subgroups, Array] | None = None


@dataclass(frozen=True)
class DecisionStudy(Worded):
    """What `decision_study` returns, and describes."""

    settings: Settings
    positive: str | None
    recommendation: Recommendation
    standing: Worth
    in_use: Worth

    @property
    def recommended(self) -> Worth:
        """The levels that were searched for, unless they do no better on held-out rows than the single level."""
        return min(self.standing, self.recommendation.worth, key=lambda worth: worth.bill.cost)

    @property
    def levels(self) -> dict[str, float]:
        """Empty if the promise over all cases is the cheapest."""
        promise = self.recommended.promise
        return promise.levels if promise.per_class else {}

    @property
    def followed(self) -> bool:
        """Whether the recommended promise is the one in use."""
        return self.in_use.promise == self.recommended.promise

    @property
    def promises(self) -> list[Worth]:
        """The recommended one first, and each only once."""
        every = [self.recommended, self.standing, self.in_use]
        return [own for place, own in enumerate(every) if own.promise not in [w.promise for w in every[:place]]]

    @property
    def table(self) -> pd.DataFrame:
        """A row for each way of working."""
        own = {"recommended": self.recommended, "standing": self.standing}
        if self.in_use.promise not in (self.recommended.promise, self.standing.promise):
            own["in_use"] = self.in_use
        records = [{"policy": key, **asdict(worth.bill)} for key, worth in own.items()]
        for key, saving in self.recommended.savings.items():
            saved = {"saving": saving.amount, "low": saving.low, "high": saving.high, "verdict": saving.verdict}
            records.append({"policy": key, **asdict(saving.rival), **saved})
        return pd.DataFrame(records)


@study(priced_cases)
def recommendation_study(frame: pd.DataFrame, settings: Settings) -> Recommendation:
    priced = priced_cases(frame, replace(settings, per_class=True, max_error=None))
    p, truth, tariff, result, units = priced.p, priced.truth, priced.tariff, priced.result, priced.resampling
    names, calibration_sizes = result.stratum_names, result.n_calibration_by_class
    levels = cheapest_levels(p, truth, tariff, calibration_sizes, result.sampling)
    found = dict(zip(names, levels.tolist(), strict=True))
    promise = Promise(max(found.values()), found)
    sets = cross_fitted_sets(p, truth, units.units, tariff, calibration_sizes, settings.seed, result.sampling)
    worth = priced.worth(promise, sets)
    curve = [
        (
            name,
            level,
            priced.bill(clear_answers(sets_at(p, np.where(np.arange(len(names)) == code, level, levels)))).cost,
        )
        for code, name in enumerate(names)
        for level in GRID[::-1]
    ]
    within = None
    if calibrates_apart(dataset := dataset_of(frame, settings), settings):
        column, subgroups = subgroups_of(dataset, settings)
        labels = pd.Index(names).get_indexer(dataset.y)
        within = subgroups, subgroup_calibration_sizes(result, subgroups, subgroups.codes(column), labels)
    return Recommendation(
        found,
        worth,
        pd.DataFrame(curve, columns=["class", "level", "cost"]),
        tuple(calibration_sizes.tolist()),
        tuple(len(np.unique(result.rows[truth == code])) for code in range(len(names))),
        result.guarantee,
        result.population,
        within,
    )


@study(recommendation_study, single_level_worth, "class_levels")
def promise_worth(frame: pd.DataFrame, settings: Settings) -> Worth:
    """Of the promise in use. Levels that the search found keep its price, since on their own rows they look cheaper."""
    if not settings.class_levels:
        return single_level_worth(frame, settings)
    priced, found = priced_cases(frame, settings), recommendation_study(frame, settings)
    promise, single = priced.result.promise(Promise.asked(settings)), single_level_worth(frame, settings)
    if promise.levels == single.promise.levels:
        return single
    return found.worth if promise.levels == found.levels else priced.worth(promise)


@study(promise_worth, keep=0)
def decision_study(frame: pd.DataFrame, settings: Settings) -> DecisionStudy:
    """Recommend a confidence level for each class from the costs, and price it on held-out rows.

    A referral is taken to end in the right answer. The levels that price a row are chosen without that row.

    Parameters
    ----------
    frame : DataFrame
        A row for each case, with the target among the columns. The target must hold classes.
    settings : Settings
        It needs ``costs``. ``cases_a_year`` and ``current_practice`` are optional, and ``positive`` names the class
        whose false alarms are priced.

    Returns
    -------
    DecisionStudy
        ``finding``
            The recommended levels, and whether they save anything.
        ``levels``
            The level for each class, to pass on as the setting ``class_levels``. They are the single level's, unless
            others cost less on held-out rows.
        ``table``
            A row for each ``policy``, with its ``cost``, ``misses``, ``false_alarms`` and ``referrals`` in a year, or
            in 1,000 cases. A rival's row has the recommended levels' ``saving``, its 95% interval from ``low`` to
            ``high``, and a ``verdict``. The rivals are "refer" (everyone), "ordinary" (the stronger of logistic
            regression and a random forest, always answering), "current", "blind" (one answer for all) and
            "ordinary_referring" (the ordinary model, if it may refer).
        ``recommended``, ``standing``, ``in_use``
            The worth of the recommended levels, of the single ``confidence_level``, and of the promise that the
            settings make. Each has a ``bill``, ``savings`` by rival, and a ``verdict``: "saves", "inconclusive" or
            "no saving".
        ``recommendation``
            The ``levels`` that the search found and their ``worth``, with the ``curve`` of the cost against each
            class's level.
        ``positive``, ``settings``
            The class whose false alarms were priced, if any, and the settings that the study read.

    Examples
    --------
    >>> import mkl_core as mkl
    >>> from sklearn.datasets import load_breast_cancer
    >>> frame = load_breast_cancer(as_frame=True).frame
    >>> costs = {"miss": 5000, "false_alarm": 1000, "referral": 200}
    >>> study = mkl.decision_study(frame, mkl.Settings("target", positive=0, costs=costs, method="knn"))
    >>> list(study.levels), study.recommended.savings["refer"].verdict
    (['0', '1'], 'saves')
    """
    recommendation = recommendation_study(frame, settings)
    worths = single_level_worth(frame, settings), promise_worth(frame, settings)
    return DecisionStudy(settings, dataset_of(frame, settings).positive, recommendation, *worths)
