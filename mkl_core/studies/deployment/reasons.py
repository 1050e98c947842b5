"""Why a case got its risk or estimate: how far that would move if a measurement, with its stand-ins, were typical.

It asks the model only for predictions, and takes what is typical from the rows that the model keeps.
"""

from collections.abc import Callable
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy.special import logit

from mkl_core.arrays import Array
from mkl_core.conformal.given_scores import unscored
from mkl_core.conformal.mondrian import subgroup_column
from mkl_core.conformal.protocols import Calibrated, gives_risks, gives_sets, is_calibrated
from mkl_core.conformal.reference import Reference
from mkl_core.data.schema import Rows
from mkl_core.ensemble.screening import LinkSums
from mkl_core.phrases import counted, figure
from mkl_core.progress import track
from mkl_core.resources import chunks, one_thread
from mkl_core.studies.calibration.intervals import intervals_at
from mkl_core.studies.deployment.remembered import origin_of, positive_of
from mkl_core.studies.deployment.stand_ins import stand_in_groups
from mkl_core.studies.deployment.typical import shown, typical_row

MOST_REASONS = 10
_TRIED = 12  # for each case. Each costs a prediction
_MOST_COLUMNS = 120
_SCREENING_ROWS = 300
_PROBES = 16
_PROBED_CELLS = 2_000_000
_NAMED = 3
_LEAST_RISK = 1e-12
_LEAST_MOVE, _CHANCE_MOVE = 0.1, 4  # in standard deviations of the outcome's noise, the second over √rows
_NOISE_IN_LOG_ODDS = 2
_WIDTH_LEVEL, _NOISE_IN_WIDTHS = 0.8, 0.39
_LEAST_OF_STRONGEST = 0.1
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Reason:
    """Measurements that stand in for each other, with their ``values`` in this case and their ``typical`` ones.

    ``effect`` is what they add to the estimate, or else to the log-odds of ``label``. A model without risks has the
    logarithm of that label's p-value over the best other's.
    """

    names: tuple[str, ...]
    values: tuple[str, ...]
    typical: tuple[str, ...]
    effect: float
    label: str | None
    of_risk: bool

    def listed(self, texts: tuple[str, ...]) -> str:
        """The first few of ``texts``, which has one for each of ``names``."""
        rest = len(texts) - _NAMED
        return ", ".join(texts[:_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")

    def __str__(self) -> str:
        pairs = [f"{name} is {value}" for name, value in zip(self.names, self.values, strict=True)]
        rest, verb = len(pairs) - _NAMED, "raises" if self.effect > 0 else "lowers"
        cause = ", ".join(pairs[:_NAMED]) + (f", with {counted(rest, 'more stand-in')}" if rest > 0 else "")
        if self.label is None:
            return f"{cause}: {verb} the estimate by {figure(abs(self.effect), 2)}"
        return f"{cause}: {verb} the {'risk of' if self.of_risk else 'support for'} {self.label}"


@dataclass(frozen=True)
class _Candidates:
    """``groups`` hold places among `Rows.blanks`. ``slopes`` say how far each tends to move the model, by distance."""

    reference: Reference
    typical: Rows
    spreads: Array
    groups: list[Array]
    slopes: Array

    def distances(self, rows: Rows) -> Array:
        """How far each row is from typical in each group, in standard deviations. A blank or another word is 1."""
        gaps, usual_gaps = np.isnan(rows.numbers), np.isnan(self.typical.numbers)
        numbers = np.where(
            gaps | usual_gaps, gaps != usual_gaps, abs(rows.numbers - self.typical.numbers) / self.spreads
        )
        each = np.hstack([numbers, rows.words != self.typical.words])
        each[self.reference.schema.absent(rows)] = 0
        return np.array([each[:, group].max(axis=1) for group in self.groups]).reshape(-1, len(rows)).T

    def made_typical(self, rows: Rows, groups: Array) -> Rows:
        """Each row with one group changed. A lacking source stays blank, since one value would feign all of it."""
        changed, count = np.zeros((len(rows), len(self.reference.schema.kinds)), dtype=bool), rows.numbers.shape[1]
        for group in np.unique(groups):
            changed[np.ix_(groups == group, self.groups[group])] = True
        changed &= ~self.reference.schema.absent(rows)
        return Rows(
            np.where(changed[:, :count], self.typical.numbers, rows.numbers),
            np.where(changed[:, count:], self.typical.words, rows.words),
        )


_held: WeakKeyDictionary[Calibrated, _Candidates] = WeakKeyDictionary()


@one_thread()
def reasons_for(model: Calibrated, X: pd.DataFrame, best: Array | None) -> list[list[Reason]]:
    """For each of the matched rows ``X``, its reasons, the strongest first. They do not depend on the other rows.

    ``best`` has the code of each row's predicted class. With two classes, the reasons are about the positive one.
    """
    found, rows = _candidates(model), model.reference_.schema.read(X)
    labels = list(map(str, model.classes_)) if gives_sets(model) else []
    about = np.zeros(len(X), dtype=int) if best is None else best
    if (positive := positive_of(model)) is not None:
        about = np.full(len(X), labels.index(positive))
    (small, chance), reasons = _least_effects(model, X), []
    usual = _outputs(model, found.typical, X[subgroup_column(model)].iloc[:1])[0]
    for part in track(chunks(len(X), _TRIED * max(len(found.reference.schema.kinds), 500)), "Finding the reasons"):
        own, tried, effects = _effects(model, found, rows[part], X.iloc[part], about[part])
        # Where many small moves add up to far more than chance, each of them counts.
        least = np.where(np.abs(own - usual[about[part]]) > 2 * chance[part], small[part], chance[part])
        sizes = np.abs(effects)
        moved = (sizes > least[:, None]) & (sizes >= _LEAST_OF_STRONGEST * sizes.max(axis=1, initial=0)[:, None])
        moved[unscored(model, X.iloc[part])] = False
        write = _writer(model, found, rows[part], X)
        for row, order in enumerate(np.argsort(-sizes, axis=1, kind="stable")[:, :MOST_REASONS]):
            label = labels[about[part][row]] if labels else None
            reasons.append([write(row, tried[row, k], effects[row, k], label) for k in order if moved[row, k]])
    return reasons


def _effects(model: Calibrated, found: _Candidates, rows: Rows, X: pd.DataFrame, about: Array) -> tuple[Array, ...]:
    """Each row's output. Then the groups that are likeliest to have moved it, and what each did, as (rows, tried)."""
    distances = found.distances(rows)
    tried = np.argsort(-distances * (found.slopes + _ROUNDING), axis=1, kind="stable")[:, :_TRIED]
    case, place = np.nonzero(np.take_along_axis(distances, tried, axis=1))
    effects, everyone = np.zeros(tried.shape), np.arange(len(rows))
    asked = np.append(everyone, case)
    both = rows.followed_by(found.made_typical(rows[case], tried[case, place]))
    outputs = _outputs(model, both, X[subgroup_column(model)].iloc[asked])[np.arange(len(asked)), about[asked]]
    effects[case, place] = outputs[case] - outputs[len(rows) :]
    own = outputs[everyone]
    return own, tried, np.where(np.abs(effects) > _ROUNDING * np.abs(own[:, None]), effects, 0)


def _writer(
    model: Calibrated, found: _Candidates, rows: Rows, X: pd.DataFrame
) -> Callable[[int, int, float, str | None], Reason]:
    schema, of_risk = found.reference.schema, gives_risks(model)
    names, count, absent = [*schema.number_columns, *schema.word_columns], rows.numbers.shape[1], schema.absent(rows)
    dates = dict.fromkeys(X.select_dtypes(["datetime", "datetimetz"]), "year first") | dict(origin_of(model).dates)

    def cell(of: Rows, row: int, place: int) -> str:
        return shown(of.numbers[row, place] if place < count else of.words[row, place - count], dates.get(names[place]))

    usual = {place: cell(found.typical, 0, place) for group in found.groups for place in group}

    def write(row: int, group: int, effect: float, label: str | None) -> Reason:
        places = [place for place in found.groups[group] if not absent[row, place]]
        named, values, typical = zip(*((names[at], cell(rows, row, at), usual[at]) for at in places), strict=True)
        return Reason(named, values, typical, float(effect), label, of_risk)

    return write


def _outputs(model: Calibrated, rows: Rows, subgroups: pd.DataFrame) -> Array:
    """On the scale of `Reason.effect`, of shape (rows, classes or 1). Odds still move where a risk is near 0 or 1."""
    frame = model.reference_.schema.frame(rows)
    for name in subgroups.columns.difference(frame.columns):
        frame[name] = subgroups[name].to_numpy()
    if gives_risks(model):
        return logit(np.clip(model.predict_proba(frame), _LEAST_RISK, 1 - _LEAST_RISK))
    if not gives_sets(model):
        return model.predict(frame)[:, None]
    # One more rank keeps the breaking of ties from passing for a move.
    logs = np.log(model.predict_p(frame) + 1 / (np.asarray(model.n_ranked_) + 1))
    ordered = np.sort(logs, axis=1)
    return logs - np.where(logs == ordered[:, -1:], ordered[:, -2:-1], ordered[:, -1:])


def _least_effects(model: Calibrated, X: pd.DataFrame) -> Array:
    """For each row, a move that is too small to matter, and one that a fit to so few rows of noise could give."""
    learner = getattr(model, "estimator", None)  # a recalibrated model keeps other rows than those that taught it
    rows = max(len(own.reference_.rows) for own in (model, learner) if own is not None and is_calibrated(own))
    least = np.maximum(_LEAST_MOVE, [[0], [_CHANCE_MOVE / np.sqrt(rows)]])
    if gives_sets(model):
        return np.maximum(least * _NOISE_IN_LOG_ODDS, np.full(len(X), 0 if gives_risks(model) else np.log(2)))
    widths = np.diff(intervals_at(model, X, [_WIDTH_LEVEL])[0])[:, 0]
    return least * _NOISE_IN_WIDTHS * np.where(np.isfinite(widths), widths, 0)


def _candidates(model: Calibrated) -> _Candidates:
    if model not in _held or _held[model].reference is not model.reference_:  # it may have been fitted again
        _held[model] = _screened(model)
    return _held[model]


def _screened(model: Calibrated) -> _Candidates:
    """Each group is tried on a few of the model's own rows, so that a case need try only the likeliest."""
    reference, generator = model.reference_, np.random.default_rng(0)
    schema, known, used = reference.schema, reference.rows, set(model.used_columns_)
    names = [*schema.number_columns, *schema.word_columns]
    places = np.flatnonzero([name in used and name not in schema.ids for name in names])
    # The kept rows have no subgroup column, unless it is a measurement. No risk or estimate depends on it.
    no_subgroups = pd.DataFrame()
    values = np.hstack([known.numbers, np.array([_codes(own) for own in known.words.T]).reshape(-1, len(known)).T])
    if len(places) > _MOST_COLUMNS:
        sample = generator.permutation(len(known))[:_SCREENING_ROWS]
        places = places[_most_linked(values[sample][:, places], _outputs(model, known[sample], no_subgroups))]
    groups = [places[group] for group in stand_in_groups(values[:, places])]
    spreads = np.nan_to_num(np.ma.masked_invalid(known.numbers).std(axis=0).filled(0))
    found = _Candidates(
        reference, typical_row(reference), np.where(spreads > 0, spreads, 1), groups, np.ones(len(groups))
    )
    if len(groups) <= _TRIED:
        return found
    order = generator.permutation(len(known))
    distances = found.distances(known[order])
    each = int(np.clip(_PROBED_CELLS / (len(groups) * len(names)), 2, _PROBES))
    row, group = np.nonzero((distances > 0) & ((distances > 0).cumsum(axis=0) <= each))
    probed, back = np.unique(order[row], return_inverse=True)
    outputs = _outputs(model, known[probed].followed_by(found.made_typical(known[order[row]], group)), no_subgroups)
    moves = np.abs(outputs[back] - outputs[len(probed) :]).max(axis=1)
    moved, gone = (np.bincount(group, own, len(groups)) for own in (moves, distances[row, group]))
    return _Candidates(reference, found.typical, found.spreads, groups, moved / np.maximum(gone, _ROUNDING))


def _codes(words: Array) -> Array:
    return np.where(words == "", np.nan, pd.factorize(words)[0])


def _most_linked(values: Array, outputs: Array) -> Array:
    """Of a wide table, the columns that the model's outputs follow most closely."""
    ranks = pd.DataFrame(values).rank(pct=True).fillna(0.5).to_numpy()
    links = [LinkSums.of(ranks[:, part], outputs.T).links() for part in chunks(ranks.shape[1], 6 * len(ranks))]
    return np.sort(np.argsort(-np.concatenate(links), kind="stable")[:_MOST_COLUMNS])
