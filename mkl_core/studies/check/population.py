"""Later rows that stand for a population, through sampling weights, a prevalence, or follow-up that ends early."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.protocols import Predictor
from mkl_core.conformal.wrapped import wrapped
from mkl_core.data.censoring import Censoring
from mkl_core.data.horizon import FEWEST_AT_HORIZON, FollowUp, date_forms, likely_event, rows_reaching, times_in
from mkl_core.data.roles import with_text_names
from mkl_core.data.sampling import weights_in
from mkl_core.errors import InputError
from mkl_core.models.inputs import as_frame
from mkl_core.phrases import counted, percent, quote, quoted
from mkl_core.stats.weights import at_prevalence, effective_size
from mkl_core.studies.check.truth import Truth
from mkl_core.studies.deployment.prediction import Answers
from mkl_core.studies.deployment.remembered import origin_of, positive_of
from mkl_core.studies.settings import Settings

_COLUMNS_ALONE = "check the columns alone, by giving no outcome (--no-outcome)"


@dataclass(frozen=True)
class Design:
    """How the later rows were sampled and followed, as in `Settings`. What is not given is the model's own."""

    weights: str | None = None
    prevalence: float | None = None
    time: str | Sequence[str] = ()
    horizon: float | None = None

    def __post_init__(self) -> None:
        checked = Settings("outcome", time=self.time or (), horizon=self.horizon, prevalence=self.prevalence)  # type: ignore[arg-type]
        object.__setattr__(self, "time", checked.time)

    def around(self, model: Any, frame: pd.DataFrame, target: str | None) -> Any:
        """`wrapped`. A model that was fitted on an array is given neither the time nor the weights."""
        if hasattr(model, "matched") or hasattr(model, "feature_names_in_"):
            return wrapped(model, frame, target)
        return wrapped(model, as_frame(frame).drop(columns=[*self.time, self.weights], errors="ignore"), target)

    def weight_column(self, model: Predictor, frame: pd.DataFrame) -> str | None:
        """An empty name asks for none."""
        own = origin_of(model).weight_column
        return self.weights or (own if self.weights is None and own in frame else None)

    def sampling(self, model: Predictor, frame: pd.DataFrame, target: str | None) -> Array | None:
        """Each row's weight, with 0 for one that stands for no one."""
        if (name := self.weight_column(model, frame := with_text_names(frame))) is None:
            return None
        if name == target:
            raise InputError(f"{quote(name)} is the outcome, so it cannot give the weights. Choose another column.")
        if not (weights := np.nan_to_num(weights_in(frame, name))).any():
            raise InputError(f"{quote(name)} is 0 or blank in every row. Correct it, or choose another column.")
        return weights / weights.max()

    def of_every_row(self, truth: Truth, model: Predictor, frame: pd.DataFrame, target: str) -> Array | None:
        """The weights for comparing columns. Those need no outcome, unless the rows were sampled by theirs."""
        if self.prevalence is None or truth.weights is None:
            return self.sampling(model, frame, target)
        return np.bincount(truth.rows, truth.weights, len(frame))

    def weighed(self, truth: Truth, answers: Answers, frame: pd.DataFrame, target: str) -> Truth:
        """The rows whose outcome is known, each with the weight that makes them stand for the population."""
        model, frame = answers.model, with_text_names(frame)
        if (sampling := self.sampling(model, frame, target)) is not None:
            truth = _having(replace(truth, weights=sampling[truth.rows]), sampling > 0, "a weight above 0")
            truth = truth.noting(f"The rows are weighted by {quote(self.weight_column(model, frame))}.")
        elif (own := origin_of(model).weight_column) and self.weights is None:
            truth = truth.noting(
                f"The model was fitted with the weights in {quote(own)}. These rows have none, so they are taken to "
                "be a fair sample of the population."
            )
        if asked := self._follow_up(answers, frame, target):
            times = times_in(frame, asked.time, asked.forms)
            truth = _by_horizon(truth, answers, times, origin_of(model).follow_up or asked)
        if self.prevalence is not None:
            truth = _at_prevalence(truth, answers, self.prevalence)
        if truth.weights is None or np.allclose(weights := truth.weights / truth.weights.mean(), 1):
            return replace(truth, weights=None)
        worth = round(effective_size(weights))
        price = f" The {len(weights):,} rows are about as precise as {worth:,} equal ones." * (worth < len(weights))
        return replace(truth, weights=weights).noting(
            f"Counts are of rows, but shares and figures are weighted.{price}"
        )

    def _follow_up(self, answers: Answers, frame: pd.DataFrame, target: str) -> FollowUp | None:
        own, time = origin_of(answers.model).follow_up, tuple(self.time)
        if target in time:
            raise InputError(f"{quote(target)} is the outcome, so it cannot be the time. Choose another column.")
        if own and self.horizon not in (None, own.horizon):
            raise InputError(f"The model gives the risk of {own.event_by}. Leave the horizon out.")
        if own and time in ((), own.time):
            if absent := [name for name in own.time if name not in frame]:
                raise InputError(
                    f"The model is about {own.event_by}, so judging it takes the time that each row was "
                    f"followed, and these rows lack {quoted(absent)}. Name their own column as the time (--time), or "
                    f"{_COLUMNS_ALONE}."
                )
            return own
        if own:
            renamed = replace(own, time=time, forms=date_forms(frame, time, {}))
            if own.unit and renamed.unit not in ("", own.unit):
                raise InputError(
                    f"The model's horizon is {own.span(own.horizon)}, and {quoted(time)} seems to count "
                    f"{renamed.unit}s. Give the time in {own.unit}s."
                )
            return renamed
        if not time and self.horizon is None:
            return None
        if not time or self.horizon is None:
            raise InputError("Give both the time that each row was followed, and the horizon that the model is for.")
        if len(classes := list(map(str, answers.classes))) != 2:
            raise InputError("With a time, the model must tell two classes apart: the event, and still free of it.")
        event = str(likely_event(target, classes, positive_of(answers.model)))
        return FollowUp(time, self.horizon, event, date_forms(frame, time, {}))


def _having(truth: Truth, has: Array, what: str) -> Truth:
    if not (kept := has[truth.rows]).any():
        raise InputError(f"No row with an outcome has {what}. Fill that in, or {_COLUMNS_ALONE}.")
    if kept.all():
        return truth
    return truth.without(~has).noting(f"Left out {counted(int((~kept).sum()), 'row')} without {what}.")


def _by_horizon(truth: Truth, answers: Answers, times: Array, asked: FollowUp) -> Truth:
    event = list(map(str, answers.classes)).index(asked.event)
    truth = _having(truth, ~np.isnan(times), "a follow-up time")
    times, events = times[truth.rows], truth.values == event
    reach = rows_reaching(asked.horizon, times, events)
    if (early := int(np.sum(~events & (times < asked.horizon)))) and reach < FEWEST_AT_HORIZON:
        raise InputError(
            f"Only {counted(reach, 'row')} {'is' if reach == 1 else 'are'} followed for {asked.span(asked.horizon)} "
            f"without {quote(asked.event)}, and {FEWEST_AT_HORIZON} are needed. Wait for longer follow-up, or "
            f"{_COLUMNS_ALONE}."
        )
    measured = (name for name in answers.model.columns_ if name in answers.X and name not in asked.time)
    columns = {name: answers.X[name].iloc[truth.rows] for name in measured}
    censoring = Censoring.at(asked.horizon, times, events, columns, truth.weights)
    rows, values = truth.rows[censoring.known], np.where(censoring.had_event, event, 1 - event)
    said = [f"The outcome is {asked.event_by}."]
    if early:
        said.append(
            f"{counted(early, 'row')} left follow-up before then, so the other {len(rows):,} are weighted to stand in "
            "for them. That assumes that leaving says nothing of the outcome"
            f"{f' beyond {quoted(censoring.allowed_for)}' * bool(censoring.allowed_for)}."
        )
    if censoring.decisive:
        said.append(
            f"Some rows could hardly be followed that long, going by {quoted(censoring.decisive)}. No weight makes up "
            "for that, so the figures may be biased."
        )
    return replace(truth, rows=rows, values=values, weights=censoring.weights, follow_up=asked).noting(" ".join(said))


def _at_prevalence(truth: Truth, answers: Answers, prevalence: float) -> Truth:
    classes, origin = list(map(str, answers.classes)), origin_of(answers.model)
    name = truth.follow_up.event if truth.follow_up else positive_of(answers.model) or origin.positive
    if name not in classes:
        raise InputError("prevalence is the share of the positive class, and this model has none. Leave it out.")
    if (events := truth.values == classes.index(name)).all() or not events.any():
        raise InputError(f"To be weighted to a prevalence, the rows need cases both with and without {quote(name)}.")
    return replace(truth, weights=at_prevalence(truth.weights, events, prevalence), prevalence=prevalence).noting(
        f"{quote(name)} is {percent(np.average(events, weights=truth.weights))} of these rows, which are weighted so "
        f"that it is {percent(prevalence)}. Observed over expected and the intercept rest on that share."
    )
