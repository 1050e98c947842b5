"""A dataset that stands for a population, through sampling weights, a prevalence, or follow-up that ends early."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data import decisions
from mkl_core.data.assembly import make_dataset
from mkl_core.data.censoring import Censoring
from mkl_core.data.dataset import Dataset
from mkl_core.data.features import Reserved
from mkl_core.data.horizon import FollowUp, check_horizon, date_forms, likely_event, times_in, usual_horizon
from mkl_core.data.roles import FEATURE_KINDS, Role, with_text_names
from mkl_core.data.sampling import weights_in
from mkl_core.data.target import TINY_CLASS
from mkl_core.errors import InputError
from mkl_core.phrases import counted, percent, quote, quoted
from mkl_core.stats.weights import at_prevalence, effective_size

_UNEVEN = 0.25


def population_dataset(
    frame: pd.DataFrame,
    *,
    time: Sequence[str] = (),
    horizon: float | None = None,
    weights: str | None = None,
    prevalence: float | None = None,
    **choices: Any,
) -> Dataset:
    """`make_dataset`, with a weight for each row. With ``time``, the outcome is the event by ``horizon``."""
    if horizon is not None and not time:
        raise InputError("A horizon needs the column that says how long each row was followed. Name it as time.")
    frame, reserved = with_text_names(frame), dict[str, Reserved]()
    forms = date_forms(frame, time, dict(choices.get("types") or {}))
    if clash := {choices["target"]} & {*time, weights}:
        raise InputError(f"{quoted(clash)} is the column to predict, so it can be no time or weight. Choose another.")
    times, sampling = times_in(frame, time, forms) if time else None, weights_in(frame, weights) if weights else None
    if times is not None:
        role = Role("follow-up", "It says how long each row was followed.")
        reserved |= dict.fromkeys(time, Reserved(role, "a follow-up time", ~np.isnan(times)))
    if weights and sampling is not None:
        role = Role("weight", "It says how many cases each row stands for.")
        reserved[weights] = Reserved(role, "a weight above 0", ~np.isnan(sampling))
    if time and (status := choices["target"]) in frame and frame[status].nunique() == 1:
        raise InputError(
            f"{quote(status)} is the same in every row. If every row had the event, nothing is censored: predict the "
            "time itself, as a quantity."
        )
    dataset = make_dataset(frame, reserved=reserved, **choices)
    if sampling is not None:
        dataset = replace(dataset, weights=sampling[dataset.places], weight_column=weights)
        dataset = _noting(dataset, "weights", f"Each row counts as many cases as {quote(weights)} says.")
    if times is not None:
        event = _event_of(dataset, choices.get("positive"))
        asked = FollowUp(tuple(time), horizon or 0, event, forms)
        dataset = _by_horizon(dataset, asked, times[dataset.places], choices)
    if prevalence is not None:
        dataset = _at_prevalence(dataset, prevalence)
    return dataset if dataset.weights is None else _with_even_scale(dataset, dataset.weights)


def _noting(dataset: Dataset, setting: str, note: str) -> Dataset:
    return replace(dataset, notes=(*dataset.notes, note), population_notes=dataset.population_notes | {setting: note})


def _event_of(dataset: Dataset, positive: str | None) -> str:
    status = quote(dataset.target)
    if not dataset.classes:
        raise InputError(f"With a time, the column to predict is the status at its end, and {status} is a quantity.")
    if len(dataset.classes) > 2:
        raise InputError(
            f"{status} has {len(dataset.classes)} values, {quoted(dataset.classes)}, and follow-up takes two: the "
            "event, and still free of it. Competing events are not covered. To count the others as leaving "
            "follow-up, make the event the positive class and set it against the rest (--positive, --against-rest)."
        )
    return str(dataset.positive if positive else likely_event(dataset.target, dataset.classes, dataset.positive))


def _by_horizon(dataset: Dataset, asked: FollowUp, times: Array, choices: dict[str, Any]) -> Dataset:
    events, notes, warnings = dataset.y == asked.event, [], []
    if not asked.horizon:
        asked = replace(asked, horizon=usual_horizon(times, asked.unit))
        notes.append(f"No horizon was given, so it is {asked.span(asked.horizon)}, within the median follow-up.")
    check_horizon(asked, times, events)
    plain = {name: own for name, own in dataset.X.items() if dataset.roles[name].kind in (*FEATURE_KINDS, "date")}
    censoring = Censoring.at(asked.horizon, times, events, plain, dataset.weights)
    dataset, free = (
        _without_decisive(dataset, censoring, choices.get("include", ())),
        dataset.classes[dataset.classes[0] == asked.event],
    )
    labels = np.where(censoring.had_event, asked.event, free).astype(object)
    note = f"Every row's outcome {asked.by} is known."
    if early := len(times) - len(labels):
        beyond = f" beyond {quoted(censoring.allowed_for)}" * bool(censoring.allowed_for)
        note = (
            f"{counted(early, 'row')} left follow-up before {asked.span(asked.horizon)}, so the other {len(labels):,} "
            f"are weighted to stand in for them. That assumes that leaving says nothing of the outcome{beyond}, and "
            "makes the promise approximate."
        )
    if choices.get("against_rest"):
        warnings.append(
            f"Every other status counts as leaving follow-up. If one is a competing event, such as death from another "
            f"cause, the risk of {quote(asked.event)} is overstated."
        )
    if (count := int(censoring.had_event.sum())) < TINY_CLASS:
        warnings.append(f"Only {count} rows have {asked.event_by}, so results are unreliable.")
    known = _noting(dataset, "time", note).with_rows(censoring.known)
    return replace(
        known,
        outcome=replace(known.outcome, y=labels, positive=asked.event),
        weights=censoring.weights,
        follow_up=asked,
        censoring=censoring,
        notes=(*known.notes, *notes),
        warnings=(*dataset.warnings, *warnings),
    )


def _without_decisive(dataset: Dataset, censoring: Censoring, include: Sequence[str]) -> Dataset:
    """Such as the year of entry. Of late entrants only those with an event are known, so it would seem to cause one."""
    reason = "It all but settles whether a row could be followed to the horizon, so it would seem to predict the event."
    kept = [name for name in censoring.decisive if name in include or len(censoring.decisive) == dataset.X.shape[1]]
    gone = [name for name in censoring.decisive if name not in kept]
    made = [decisions.set_aside(name, reason, name in kept) for name in censoring.decisive]
    return replace(
        dataset,
        X=dataset.X.drop(columns=gone),
        aside=dataset.aside.join(dataset.X[gone]),
        roles=dataset.roles | dict.fromkeys(gone, Role("follow-up", reason)),
        dates={name: form for name, form in dataset.dates.items() if name not in gone},
        decisions=(*made, *dataset.decisions),
        notes=(*dataset.notes, *(own.note for own in made)),
    )


def _at_prevalence(dataset: Dataset, prevalence: float) -> Dataset:
    if dataset.positive is None:
        needs = "Name that class as positive." if dataset.classes else f"{quote(dataset.target)} is a quantity."
        raise InputError(f"prevalence is the share of one class where the model will be used. {needs}")
    events = dataset.y == dataset.positive
    note = (
        f"{quote(dataset.positive)} is {percent(np.average(events, weights=dataset.weights))} of this table. The rows "
        f"are weighted so that it is {percent(prevalence)}, and every figure describes that population."
    )
    weights = at_prevalence(dataset.weights, events, prevalence)
    return _noting(replace(dataset, weights=weights, prevalence=prevalence), "prevalence", note)


def _with_even_scale(dataset: Dataset, weights: Array) -> Dataset:
    """Their mean is 1, and equal weights are none."""
    weights, worth = weights / weights.mean(), effective_size(weights / weights.max())
    if np.allclose(weights, 1):
        return replace(dataset, weights=None)
    said = (f"The weights make these {len(weights):,} rows about as precise as {worth:,.0f} equal ones.",)
    if worth < _UNEVEN * len(weights):
        return replace(dataset, weights=weights, warnings=dataset.warnings + said)
    return replace(dataset, weights=weights, notes=dataset.notes + said)
