"""What a team catches if it can look at only the highest risks."""

import pandas as pd

from mkl_core.phrases import counted, level, percent, quote
from mkl_core.presentation.findings import population
from mkl_core.presentation.findings.performance import FEWEST_TO_JUDGE, rival_name, written
from mkl_core.stats.metrics import gap
from mkl_core.studies.calibration.capture import CaptureStudy
from mkl_core.studies.wording import finding_of

_LISTED = (0.01, 0.05, 0.1, 0.2, 0.3, 0.5)
_FEWEST_TO_LEAD = 6  # as in an exact sign test at 5%


def beats_chance(study: CaptureStudy) -> bool:
    return study.n_events >= FEWEST_TO_JUDGE and study.caught.low > study.capacity


def title(study: CaptureStudy) -> str:
    if study.n_events < FEWEST_TO_JUDGE:
        return f"Inconclusive: too few cases of {quote(study.event)} were tested"
    if not beats_chance(study):
        return f"Inconclusive: {_the_top(study)} may catch no more of {quote(study.event)} than chance"
    return f"Looking at {_the_top(study)} catches {percent(study.caught.value)} of {quote(study.event)}"


@finding_of.register
def headline(study: CaptureStudy) -> str:
    return population.opened(_caught(study), study.population)


def _caught(study: CaptureStudy) -> str:
    event, share = quote(study.event), written("caught", study.caught)
    if not study.n_events:
        return f"Inconclusive: no case of {event} was tested."
    if study.n_events < FEWEST_TO_JUDGE:
        tested = counted(study.n_events, "group" if study.grouped else "row")
        tested = f"the weighted equal of {tested}" if study.population.weighted else tested
        return f"Inconclusive: {event} was tested in only {tested}. Looking at {_the_top(study)} caught {share} of it."
    if not beats_chance(study):
        return (
            f"Inconclusive: looking at {_the_top(study)} caught {share} of {event}, which may be no more than the "
            f"{level(study.capacity)} of chance."
        )
    said = f"Looking at {_the_top(study)} catches {share} of {event}, against {level(study.capacity)} by chance."
    full = f"All of those were {event}, so no ranking could catch more."
    return " ".join(filter(None, [said, full * (study.precision(study.chosen, study.capacity) == 1), _standing(study)]))


def _the_top(study: CaptureStudy) -> str:
    return f"the {'riskiest' if study.chosen.scored.gives_risks else 'top'} {level(study.capacity)} of cases"


def _standing(study: CaptureStudy) -> str:
    if study.rival is None:
        return ""
    other = study.rival.caught[study.capacity]
    rival = f"{rival_name(study.rival.scored, study.given)} ({percent(other.value)})"
    if other.value == study.caught.value:
        return f"That is the same as {rival}."
    _, low, high = gap(study.caught, other)
    # A lead that rests on a handful of events can look steady in every draw.
    if abs(study.caught.value - other.value) * study.n_events < _FEWEST_TO_LEAD or low <= 0 <= high:
        return f"Against {rival}, the difference is inconclusive."
    return f"That is {'more' if low > 0 else 'less'} than {rival}."


def readable_table(study: CaptureStudy) -> pd.DataFrame:
    shares = sorted({*_LISTED, study.capacity})
    columns = {"Looked at": list(map(level, shares))}
    for gains in study.predictors:
        columns[f"Caught: {gains.scored.label}"] = [written("caught", gains.caught[share]) for share in shares]
    if study.n_events:
        found = [percent(study.precision(study.chosen, share)) for share in shares]
        columns[f"{quote(study.event)} among them"] = found
    return pd.DataFrame(columns)


def how_counted(study: CaptureStudy) -> list[str]:
    unit, event = "group" if study.grouped else "row", quote(study.event)
    ranked = f"Each split's held-out cases are ranked by their risk of {event}"
    if study.given:
        ranked = f"The cases are ranked by your model's output for {event}"
    said = [f"{ranked}, and ties share the last places. The 95% intervals are approximate, and resample whole {unit}s."]
    if study.n_events:
        here = "in the weighted rows" if study.population.weighted else "here"
        said.append(
            f"The figures hold only where {event} is as common as {here}: {percent(study.prevalence)} of cases. "
            "They are no part of the promise."
        )
    if not (study.chosen.scored.gives_risks or study.given):
        said.append(f"{quote(study.chosen.scored.label)} gives no risk, so its p-values rank the cases.")
    return said
