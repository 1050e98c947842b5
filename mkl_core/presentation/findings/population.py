"""Whom the figures describe if the rows have weights, and what follow-up that ends early makes us assume."""

from mkl_core.phrases import counted, percent, quote, quoted
from mkl_core.studies.calibration.population import Population
from mkl_core.studies.calibration.results import MethodResult


def asked(population: Population) -> str:
    """A few words to open a headline with. Empty for a plain table."""
    own = population.follow_up
    said = [f"predicting {own.event_by}"] if own else []
    said += [f"weighted by {quote(population.weight_column)}"] * bool(population.weight_column)
    if population.prevalence:
        said.append(f"where {quote(population.positive)} is {percent(population.prevalence)} of cases")
    opening = ", ".join(said)
    return opening[:1].upper() + opening[1:]


def opened(finding: str, population: Population) -> str:
    return f"{opening}: {finding[:1].lower()}{finding[1:]}" if (opening := asked(population)) else finding


def where(population: Population) -> str:
    """Where the mix of classes comes from, as in "as common as in this table"."""
    if population.prevalence:
        return f"in a population with {percent(population.prevalence)} {quote(population.positive)}"
    return "in the population that the weighted rows stand for" if population.weighted else "in this table"


def described(result: MethodResult) -> list[str]:
    if result.sample_weight is None:
        return []
    own = result.population
    whom = (
        "the population" if own.weight_column else "a population" if own.prevalence else "every row that was followed"
    )
    whom += f" that {quote(own.weight_column)} stands for" * bool(own.weight_column)
    whom += f" with {percent(own.prevalence)} {quote(own.positive)}" if own.prevalence else ""
    whom += ", including those that left early" * bool(own.n_left)
    units = counted(len(set(result.units)), "held-out row" if result.groups is None else "held-out group")
    return [
        f"Shares, costs and sets in a split are weighted to describe {whom}. Counts of rows tested are not. "
        f"Intervals and luck allow for the weights: the {units} are worth about {result.effective_size():,} equal ones."
    ]


def assumed(population: Population, row: str = "row", rows: str = "rows") -> list[str]:
    """Nothing if every row was followed to the horizon."""
    if not (population.follow_up and population.n_left):
        return []
    alike = f" and had the same {quoted(population.allowed_for)}" * bool(population.allowed_for)
    return [
        f"The promise is only approximate: {counted(population.n_left, row, rows)} left follow-up before "
        f"{population.follow_up.span(population.follow_up.horizon)}, and we assume that they fared like those who "
        f"stayed{alike}."
    ]
