"""A model's promise against what happened."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.mondrian import mondrian_of
from mkl_core.conformal.protocols import Predictor, is_calibrated, is_classifier, is_selective
from mkl_core.conformal.pvalues import check_level, clear_answers, leads
from mkl_core.data.frames import as_pandas
from mkl_core.data.horizon import FollowUp
from mkl_core.data.labels import as_labels
from mkl_core.data.roles import require_column, with_text_names
from mkl_core.data.subgroups import UNSEEN
from mkl_core.errors import InputError
from mkl_core.phrases import quote
from mkl_core.resources import chunks, one_thread
from mkl_core.stats.bootstrap import Resampling
from mkl_core.stats.coverage import TOLERANCE
from mkl_core.stats.metrics import quantity_figures
from mkl_core.stats.moments import median
from mkl_core.stats.reliability import reliability
from mkl_core.studies.calibration.intervals import intervals_at
from mkl_core.studies.calibration.performance import Figures, Scored, class_figures
from mkl_core.studies.calibration.subgroups import SubgroupErrors
from mkl_core.studies.check import sequential
from mkl_core.studies.check.groups import training_worth
from mkl_core.studies.check.prevalence import Prevalence, prevalence_of
from mkl_core.studies.check.promise import Stratum, Tally, tally
from mkl_core.studies.check.sequential import MartingaleRun
from mkl_core.studies.check.subgroups import later_patterns, later_subgroups, promises_each
from mkl_core.studies.check.truth import Truth, truth_of
from mkl_core.studies.check.units import OtherUnit, outcome_in_other_unit
from mkl_core.studies.check.validation import Validation, validations
from mkl_core.studies.deployment.levels import model_levels, model_promise, model_sets
from mkl_core.studies.deployment.prediction import Answers
from mkl_core.studies.deployment.remembered import origin_of
from mkl_core.studies.wording import Worded

PREVALENCE_BUDGET = 0.005
FEWEST_DECISIVE, _FEWEST_MISSES = 100, 5
_MOST_UNITS = 2_500
_ERROR_GRID = np.linspace(0, 1, 41)[1:-1] ** 2
_UNPROMISED_BUDGET = 0.05
_LABEL = "On these rows"


@dataclass(frozen=True)
class Outcomes(Worded):
    """``overall`` is None for a model that makes no promise. ``by_class`` has the classes that occur.

    ``referred`` is the share of sets without exactly one label, and ``width`` the intervals' median. ``watch`` is the
    sequential alarm, for rows in time order, and ``since_alarm`` has the cases after it. ``reliability`` has a table
    for each class, and under None for the likeliest label, if the model gives risks. ``subgroups`` count towards the
    verdict only if the model promised each of them, as ``subgroups_promised`` says.
    ``levels`` are those in force for each class, and ``positive`` is the class of interest, if the model has one.

    If the promise is about the clear answers, ``overall`` counts only those, and ``by_answer`` has each that was given.

    ``validation`` has the calibration and the net benefit of each class's risks, or under None that of a quantity. The
    outcomes are ``decisive`` if there are enough for the verdict to rest on them. Only then are the classes in
    ``slopes_off`` sought, whose risks are far too extreme or too timid. With ``unwatchable``, an order was given,
    but weights leave the cases no equal ranks for the sequential alarm.
    """

    target: str
    confidence_level: float
    guarantee: str
    n_rows: int
    n_blank: int
    scored: Scored
    reliability: dict[str | None, pd.DataFrame]
    notes: tuple[str, ...]
    overall: Tally | None = None
    by_class: tuple[Tally, ...] = ()
    referred: float | None = None
    width: float | None = None
    watch: MartingaleRun | None = None
    since_alarm: Tally | None = None
    subgroups: SubgroupErrors | None = None
    subgroups_promised: bool = False
    prevalence: Prevalence | None = None
    other_unit: OtherUnit | None = None
    levels: dict[str, float] = field(default_factory=dict)
    lowered: str = ""
    positive: str | None = None
    by_answer: tuple[Tally, ...] | None = None
    validation: dict[str | None, Validation] = field(default_factory=dict)
    decisive: bool = False
    slopes_off: tuple[str, ...] = ()
    follow_up: FollowUp | None = None
    weighted: bool = False
    unwatchable: bool = False

    def figures(self, name: str | None) -> Figures:
        """For one class against the rest or, with None, for a quantity or as the mean over classes."""
        return (self.validation[name].figures if name in self.validation else {}) | self.scored.figures(name)

    @property
    def apart(self) -> tuple[Tally, ...]:
        """What stands beside ``overall``."""
        return self.by_class if self.by_answer is None else self.by_answer

    @property
    def subgroup_let_down(self) -> bool:
        """Whether a subgroup, or a class within one, got less than it was itself promised."""
        if not (self.subgroups and self.subgroups_promised):
            return False
        per_class = any(own.promised for own in self.apart)
        return bool((self.subgroups.short["class"].isna() | per_class).any())

    @property
    def severity(self) -> int:
        changed = bool(self.prevalence and self.prevalence.changed.any() and not self.decisive)
        return max(self.promise_severity, int(changed or self.risks_off), 2 * bool(self.other_unit))

    @property
    def risks_off(self) -> bool:
        return bool(self.slopes_off or (self.prevalence and self.prevalence.risks_off.any()))

    @property
    def promised(self) -> list[Tally]:
        return [own for own in (self.overall, *self.apart) if own and own.promised]

    @property
    def rule_out_harm(self) -> bool:
        """Whether nothing was found, and a broken promise lies outside every interval."""
        return not self.severity and all(own.high < own.large_from for own in self.promised)

    @property
    def promise_severity(self) -> int:
        """0 if nothing promised is beyond sampling error, 1 if something is, and 2 if it is also large."""
        tallies = [own for own in (self.overall, self.since_alarm, *self.apart) if own and own.promised]
        alarmed = bool(self.watch and self.watch.alarm_at) or self.subgroup_let_down
        return max([int(alarmed), *(own.severity for own in tallies)])


@one_thread()
def check_outcomes(
    answers: Answers,
    frame: pd.DataFrame,
    target: str,
    *,
    confidence_level: float | None = None,
    budget: float = 0.025,
    order: str | None = None,
    by: str | None = None,
    truth: Truth | None = None,
    units: Array | None = None,
) -> Outcomes:
    """On like rows, ``severity`` is above 0 with a chance of at most ``budget`` plus `PREVALENCE_BUDGET`.

    ``truth`` has the rows to use, and ``units`` the group of every row of ``frame``.
    Without ``order`` there is no sequential alarm, since files are often sorted by their outcome.
    """
    model, frame = answers.model, with_text_names(as_pandas(frame))
    level = origin_of(model).confidence_level if confidence_level is None else confidence_level
    check_level(level)
    truth = truth or truth_of(model, frame, target)
    units = np.unique(truth.rows if units is None else units[truth.rows], return_inverse=True)[1]
    if order is not None:
        require_column(frame, order, "to put the rows in time order")
        if order == target:
            raise InputError(f"{quote(order)} is the outcome, so it cannot give the time order. Choose a date.")
    if by is not None:
        require_column(frame, by, "to make subgroups of")
        if by == target:
            raise InputError(f"{quote(by)} is the outcome, so it cannot make the subgroups. Choose another column.")
    sets = _sets(answers, truth, confidence_level) if is_classifier(model) else None
    guarantee, scored = getattr(model, "guarantee_", "none"), _scored(answers, truth, sets, units)
    reliable = _reliability(scored, truth, units)
    result = Outcomes(str(target), level, guarantee, len(truth.rows), truth.n_blank, scored, reliable, truth.notes)
    result = replace(
        result,
        validation=validations(scored, truth, units),
        follow_up=truth.follow_up,
        weighted=truth.weights is not None,
    )
    promises, labels = is_calibrated(model), None if sets is None else sets.sum(axis=1)
    if sets is None:
        result = replace(result, other_unit=outcome_in_other_unit(answers, truth, str(target), units))
        if not promises:
            return result
        low, high = answers.intervals(level)[truth.rows].T
        missed, cost = (truth.values < low) | (truth.values > high), high - low
        result = replace(result, width=float(median(cost, truth.weights)))
    else:
        missed, cost = ~sets[np.arange(len(sets)), truth.values], sets.sum(axis=1) != 1
        shares = prevalence_of(answers, truth, units, PREVALENCE_BUDGET)
        positive = truth.follow_up.event if truth.follow_up else origin_of(model).positive
        result = replace(result, prevalence=shares, positive=positive)
        if promises:
            promise, referred = model_promise(model, confidence_level), float(np.average(cost, weights=truth.weights))
            result = replace(result, referred=referred, levels=promise.levels, lowered=promise.note)
    if promises and (cut := later_patterns(answers) if by is None else frame[by]) is not None:
        promised = promises_each(model, by)
        budget /= 1 + promised
        tail = budget if promised else _UNPROMISED_BUDGET
        subgroups = later_subgroups(answers, cut, truth, missed, sets, cost, units, confidence_level, tail)
        result = replace(result, subgroups=subgroups, subgroups_promised=promised)
    strata, share = _strata(answers, truth, confidence_level) if promises else [], budget / (1 if order is None else 2)
    per_class = getattr(model, "per_class", False)
    count = partial(tally, labels=labels, units=units, sampling=truth.weights)
    tail, judged = share / (1 + (per_class or is_selective(model))), np.ones_like(missed)

    def each(codes: Array, among: list[Stratum], promised: bool) -> tuple[Tally, ...]:
        present = np.unique(codes[codes >= 0])
        names = (str(answers.classes[code]) for code in present)
        return tuple(
            count(name, missed, codes == code, among, tail / len(present), promised)
            for name, code in zip(names, present, strict=True)
        )

    if sets is not None and is_selective(model):
        judged = (given := clear_answers(sets)) >= 0
        result = replace(result, by_class=each(truth.values, [], False), by_answer=each(given, strata, True))
    elif sets is not None:
        result = replace(result, by_class=each(truth.values, strata, per_class))
    result = _with_their_say(
        replace(result, overall=count(None, missed, judged, strata, tail) if promises else None), model
    )
    if order is None or not (promises and judged.any()):
        return result
    if any(own.weighted for own in (result.by_class if per_class else result.promised)) or guarantee == "weighted":
        return replace(result, unwatchable=True)
    watch, later = _watched(answers, frame[order], truth, missed, units, strata, share, judged)
    return replace(result, watch=watch, since_alarm=count(None, missed, later, strata, share) if later.any() else None)


def _with_their_say(found: Outcomes, model: Predictor) -> Outcomes:
    """Enough is 100 of each class, as is usual for a validation, and enough to expect 5 misses under each promise."""
    counts = [own.worth for own in found.by_class] or [own.worth for own in found.promised]
    every_class = len(found.by_class) == len(found.scored.by_class)
    tested = all(own.worth * own.allowed >= _FEWEST_MISSES - 1e-6 for own in found.promised)
    if not (every_class and tested and min(counts) >= FEWEST_DECISIVE and found.n_blank <= found.n_rows):
        return found
    # The test of the slopes takes the half of the budget that a changed mix of classes no longer needs.
    each, n_old = [own for own in found.validation.values() if own.name is not None], training_worth(model)
    budget = PREVALENCE_BUDGET / 2 / (len(each) if len(each) > 2 else 1)
    off = (str(own.name) for own in each if own.slope_is_off(n_old or sum(counts), budget))
    return replace(found, decisive=True, slopes_off=tuple(off))


def _strata(answers: Answers, truth: Truth, asked: float | None) -> list[Stratum]:
    model = answers.calibrated
    if getattr(model, "per_class", False):
        levels = enumerate(zip(model.n_ranked_, model_levels(model, asked).values(), strict=True))
        strata = [Stratum(truth.values == code, int(count), level, model.n_groups_) for code, (count, level) in levels]
    else:
        level = asked or origin_of(model).confidence_level
        strata = [Stratum(np.ones(len(truth.rows), dtype=bool), int(np.max(model.n_ranked_)), level, model.n_groups_)]
    if not (mondrian := mondrian_of(model)):
        return strata
    codes = mondrian.codes_of(answers.X)[truth.rows]
    return [
        replace(
            own, rows=own.rows & (codes == code), n_calibration=0 if code == UNSEEN else int(mondrian.sizes[code, kind])
        )
        for kind, own in enumerate(strata)
        for code in np.unique(codes)
    ]


def _sets(answers: Answers, truth: Truth, asked: float | None) -> Array:
    model, values = answers.model, answers.values[truth.rows]
    return model_sets(model, values, asked) if values.ndim == 2 else values[:, None] == answers.classes


def _scored(answers: Answers, truth: Truth, sets: Array | None, units: Array) -> Scored:
    # A long table's rows are reweighted in random lots, or the bootstrap would need more memory than the predictions.
    lots = np.random.default_rng(0).permutation(units.max() + 1)[units] % _MOST_UNITS
    resampling = Resampling.of(lots, sampling=truth.weights)
    values = answers.values[truth.rows]
    if sets is None:
        return Scored(_LABEL, 0, values, False, quantity_figures(truth.values, values, resampling), {})
    risks, names = answers.risks, list(map(str, answers.classes))
    scores = risks.figures[truth.rows] if risks else leads(values) if values.ndim == 2 else sets.astype(float)
    found = class_figures(names, truth.values, sets, scores, risks is not None, resampling, most_ranked=_MOST_UNITS)
    return Scored(_LABEL, 0, scores, risks is not None, *found)


def _reliability(scored: Scored, truth: Truth, units: Array) -> dict[str | None, pd.DataFrame]:
    if not scored.gives_risks:
        return {}
    risks, table = scored.scores, partial(reliability, units=units, weights=truth.weights)
    tables: dict[str | None, pd.DataFrame] = {
        name: table(truth.values == code, risks[:, code]) for code, name in enumerate(scored.by_class)
    }
    return tables | {None: table(truth.values == risks.argmax(axis=1), risks.max(axis=1))}


def _watched(
    answers: Answers,
    times: pd.Series,
    truth: Truth,
    missed: Array,
    units: Array,
    strata: list[Stratum],
    budget: float,
    judged: Array,
) -> tuple[MartingaleRun, Array]:
    """It follows the cases that are ``judged``. With a mask of those after the alarm."""
    order = str(times.name)
    form = dict(origin_of(answers.model).dates).get(order)
    in_order = pd.Index(truth.rows).get_indexer(sequential.in_time_order(times, form))
    if not (in_order := in_order[in_order >= 0]).size:
        raise InputError(f"{quote(order)} is blank in every row with an outcome. Choose a column of dates or numbers.")
    n_undated, dated = len(missed) - len(in_order), in_order[judged[in_order]]
    # A group's later rows would repeat its first one's surprise, and the bets would count that as fresh evidence.
    in_order = dated[np.sort(np.unique(units[dated], return_index=True)[1])]
    p, (pooled, shares) = _p_of_truth(answers, truth), np.ones((2, len(truth.rows)))
    shares[in_order] = sequential.tie_shares(len(in_order))
    if is_selective(answers.model):  # uniform if an answer is wrong just as often as is allowed
        allowed = 1 - strata[0].confidence_level
        pooled, strata = np.where(missed, shares * allowed, allowed + shares * (1 - allowed)), []
    for stratum in strata:
        own, places = in_order[stratum.rows[in_order]], stratum.n_independent + 1
        ranks = np.ceil((p[own] - TOLERANCE) * places) if answers.values.ndim == 2 else (p[own] + TOLERANCE) * places
        pooled[own] = sequential.pooled_p_values(ranks.astype(int).clip(1, places), places - 1, shares[own])
    evidence, rows = sequential.log_martingale(pooled[in_order]), truth.rows[in_order]
    alarm_at, when, later = sequential.first_alarm(evidence, budget), None, np.zeros(len(missed), dtype=bool)
    if alarm_at:
        when = as_labels(times.iloc[[rows[alarm_at - 1]]]).iloc[0].removesuffix(" 00:00:00")
        later = np.isin(units, units[in_order[alarm_at:]]) & judged
    by_group = len(rows) < len(dated)
    return MartingaleRun(order, rows, missed[in_order], evidence, budget, alarm_at, when, n_undated, by_group), later


def _p_of_truth(answers: Answers, truth: Truth) -> Array:
    """For a quantity, the least error level on a grid at which the interval misses."""
    if answers.values.ndim == 2:
        return answers.values[truth.rows, truth.values]
    p = np.ones(len(truth.rows))
    for part in chunks(len(p), 4 * len(_ERROR_GRID)):
        ends = intervals_at(answers.model, answers.X.iloc[truth.rows[part]], list(1 - _ERROR_GRID))
        missed = (truth.values[part] < ends[..., 0]) | (truth.values[part] > ends[..., 1])
        p[part] = np.where(missed, _ERROR_GRID[:, None], 1).min(axis=0)
    return p
