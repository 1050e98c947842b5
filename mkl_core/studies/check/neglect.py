"""A class of which most cases are missed, whatever was promised."""

from dataclasses import dataclass

from scipy import stats

from mkl_core.conformal.protocols import Predictor, gives_sets
from mkl_core.studies.check.promise import Tally
from mkl_core.studies.deployment.levels import model_levels, model_sets
from mkl_core.studies.deployment.prediction import Answers
from mkl_core.studies.deployment.remembered import origin_of

ROWS, FIT, LEVEL, RISKS = "these rows", "fit's test", "its level", "its risks"
_PASSABLE, _TAIL = 0.2, 0.025
_ROWS_OF_ONE = 20


@dataclass(frozen=True)
class Neglect:
    """The class ``name`` is missed in a ``share`` of ``cases``, going by ``source``. A ``severity`` of 0 is unsure."""

    name: str
    share: float
    cases: int
    source: str
    severity: int


def neglected(answers: Answers, tallies: tuple[Tally, ...], asked: float | None) -> tuple[Neglect, ...]:
    """The gravest first. What was known before stands, unless these rows' outcomes rule it out."""
    found = {own.name: own for own in _known_before(answers, asked) if is_most(own.share, own.cases)}
    found |= _allowed_by_level(answers.model, asked)
    for own in tallies:
        name = str(own.name)
        if own.high < 0.5:
            found.pop(name, None)
        elif own.rate > 0.5:
            # A large group, such as a site, is many people.
            cases = max(own.n_units, own.n_rows // _ROWS_OF_ONE)
            sure = is_most(own.rate, cases) or (own.promised and own.beyond_sampling_error) or name in found
            found[name] = Neglect(name, own.rate, own.n_units, ROWS, sure * (1 + (own.low > 0.5)))
    return tuple(sorted(found.values(), key=lambda own: (-own.severity, -own.share)))


def is_most(share: float, cases: int) -> bool:
    """Over half, and of enough cases that a passable model would hardly do it: 3 of 3, 4 of 6 or 6 of 10."""
    return share > 0.5 and stats.binom.sf(round(share * cases) - 1, cases, _PASSABLE) <= _TAIL


def _allowed_by_level(model: Predictor, asked: float | None) -> dict[str, Neglect]:
    levels = model_levels(model, asked) if gives_sets(model) else {}
    return {name: Neglect(name, 1 - level, 0, LEVEL, 1) for name, level in levels.items() if level < 0.5}


def _known_before(answers: Answers, asked: float | None) -> list[Neglect]:
    model, origin = answers.model, origin_of(answers.model)
    if origin.tested and asked in (None, origin.confidence_level):
        return [Neglect(own.label, own.missed, own.rows, FIT, 1) for own in origin.tested]
    if getattr(model, "per_class", False) or not answers.risks or answers.values.ndim < 2:
        return []
    # With no record and no promise for a class, the risks say how many of its cases lie where it is ruled out.
    risks, sets = answers.risks.figures, model_sets(model, answers.values, asked)
    expected = zip(answers.risks.labels, (risks * ~sets).sum(axis=0), risks.sum(axis=0), strict=True)
    return [Neglect(name, float(lost / cases), int(cases), RISKS, 1) for name, lost, cases in expected if cases]
