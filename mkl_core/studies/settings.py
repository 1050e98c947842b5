"""Everything that decides a study's result, apart from the data."""

import inspect
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, MISSING, dataclass, field, fields
from math import inf
from typing import Any

from mkl_core.conformal.knn import PROTOCOLS
from mkl_core.data.set_types import TYPES
from mkl_core.errors import InputError
from mkl_core.kernels.dictionary import Dictionary
from mkl_core.reading.options import ReadOptions
from mkl_core.saving.settings_file import settings_text, settings_values
from mkl_core.solvers.sparse.losses import LOSSES, Loss
from mkl_core.solvers.sparse.path import SOLVERS
from mkl_core.solvers.sparse.penalties import PENALTIES, ElasticNet, Penalty
from mkl_core.studies.choice import (
    COSTS,
    DATA,
    KERNELS,
    MARGIN,
    PREDICTOR,
    RESAMPLING,
    SOURCES,
    SPARSE,
    SPARSITY,
    Choice,
)
from mkl_core.studies.costs import ByEvent
from mkl_core.studies.kinds import (
    ByName,
    Flag,
    FrozenDict,
    Kernels,
    Level,
    Many,
    NameOrTerm,
    Number,
    OneOf,
    Reading,
    String,
    ValueType,
)

TASKS = ("classification", "regression")
MAX_REPEATS = 1_000
MOST_ERROR = 0.49
SEED = Number(0, whole=True)


def _choice(default: Any, kind: ValueType, topic: str, help: str, *flags: str, follows: tuple[str, ...] = ()) -> Any:
    choice = Choice("" if default is MISSING else default, kind, topic, help, flags, follows)
    return field(default=default, metadata={"choice": choice})


@dataclass(frozen=True)
class Settings:
    """The frozen settings that the dashboard, the command line and the report all pass to the same studies.

    Parameters
    ----------
    {parameters}

    Examples
    --------
    >>> import mkl_core as mkl
    >>> settings = mkl.Settings("diagnosis", mkl.on_pairs(mkl.Linear()), epsilon=0.05, exclude=["ward"])
    >>> mkl.Settings.from_json(settings.to_json()) == settings
    True
    """

    target: str = _choice(MISSING, String(), DATA, "The column to predict.")
    kernels: Dictionary | None = _choice(
        None, Kernels(), KERNELS, "The base kernels. By default, each estimator's own."
    )
    _: KW_ONLY
    task: str | None = _choice(None, OneOf(TASKS), DATA, "Guessed from the target if left out.", follows=("target",))
    positive: str | None = _choice(None, String(), DATA, "The class of interest.", follows=("target", "task"))
    against_rest: bool = _choice(
        False, Flag(), DATA, "Merge all classes but the positive one.", "--against-rest", follows=("target", "task")
    )
    exclude: tuple[str, ...] = _choice((), Many(String()), DATA, "Columns to leave out.")
    include: tuple[str, ...] = _choice((), Many(String()), DATA, "Columns to use although they would be set aside.")
    categorical: tuple[str, ...] = _choice((), Many(String()), DATA, "Columns whose numbers are codes for categories.")
    types: Mapping[str, str] = _choice(
        FrozenDict(),
        ByName(OneOf(TYPES), "NAME=KIND"),
        DATA,
        "A column's type: id, number, category, date or text. Dates are used as days; date-dmy and date-mdy fix "
        "their order. An id or text is set aside.",
        "--type",
    )
    id_column: str | None = _choice(None, String(), DATA, "The column that names the rows.", "--id")
    group: str | None = _choice(None, String(), DATA, "Rows that share this column's value stay together.")
    find_groups: bool = _choice(
        True, Flag(), DATA, "Keep together the rows of an id that repeats, and rows that are copies of each other."
    )
    order: str | None = _choice(
        None,
        String(),
        DATA,
        "A date or number that puts the rows in order of time, for a test on later rows. It is no measurement unless "
        "it is included.",
    )
    score: tuple[str, ...] = _choice(
        (),
        Many(String()),
        DATA,
        "The column of an existing model's risk, score or estimate, or one for each class. CLASS=COLUMN says whose "
        "it is. That model is then the one tested, and the rows must not have trained it.",
        follows=("target",),
    )
    time: tuple[str, ...] = _choice(
        (),
        Many(String()),
        DATA,
        "How long each row was followed: a column of durations, or the two of entry and exit. The target is then the "
        "status at its end, and the question is the event by the horizon.",
        follows=("target",),
    )
    horizon: float | None = _choice(
        None,
        Number(0, above=True),
        DATA,
        "In the time's unit, or in days for dates. By default, near the median follow-up.",
        follows=("target", "time"),
    )
    weights: str | None = _choice(None, String(), DATA, "A column of sampling weights.")
    prevalence: float | None = _choice(
        None,
        Number(0, 0.9999, above=True),
        DATA,
        "The share of the positive class where the model will be used, such as 0.05.",
        follows=("target", "task", "positive", "against_rest", "time", "horizon"),
    )
    sources: Mapping[str, Sequence[str]] | None = _choice(
        None, ByName(Many(String())), SOURCES, "Named groups of columns, such as the files that were joined."
    )
    standardize: bool = _choice(True, Flag(), KERNELS, "Give every column mean 0 and spread 1.")
    epsilon: float | str = _choice(
        "cv",
        Number(0, word="cv"),
        SPARSITY,
        "Sparsity ε: a number, or cv to let cross-validation choose.",
        follows=(
            "target",
            "task",
            "against_rest",
            "time",
            "horizon",
            KERNELS,
            "loss",
            "penalty",
            "l1_ratio",
            "adjust_for",
        ),
    )
    loss: str | Loss = _choice("squared", NameOrTerm(LOSSES), SPARSE, "What sparse MKL minimises.")
    penalty: str | Penalty = _choice("lasso", NameOrTerm(PENALTIES), SPARSE, "What makes the weights sparse.")
    l1_ratio: float = _choice(0.5, Number(0, 1, above=True), SPARSE, "The lasso's part in the elastic penalty.")
    solver: str = _choice("auto", OneOf(SOLVERS), SPARSE, "How sparse MKL is solved; cvxpy is the slow reference.")
    panels: tuple[float, ...] = _choice(
        (), Many(Number(0)), SPARSITY, "Values of ε to show beside no sparsity. By default, fractions of ε_max."
    )
    false_discovery_rate: float = _choice(
        0.1,
        Number(0, 0.5, above=True),
        "Evidence",
        "The share of discoveries that may be false.",
        "--fdr",
        "--false-discovery-rate",
    )
    adjust_for: tuple[str, ...] = _choice(
        (), Many(String()), "Evidence", "Columns, such as age or site, beyond which a measurement must add."
    )
    lam: float = _choice(1.0, Number(0), MARGIN, "Class tightening λ.")
    C: float = _choice(1.0, Number(0, above=True), MARGIN, "The cost of a row on the wrong side of the margin.")
    k: int = _choice(3, Number(1, whole=True), PREDICTOR, "Neighbours, for k-NN.")
    protocol: str = _choice(
        "valid", OneOf(PROTOCOLS), PREDICTOR, "Where k-NN's distance is learned; in_sample carries no guarantee."
    )
    confidence_level: float = _choice(
        0.95, Level(), PREDICTOR, "The promise, such as 0.95.", "--confidence", "--confidence-level"
    )
    max_error: float | None = _choice(
        None,
        Number(1e-6, MOST_ERROR),
        PREDICTOR,
        "Promise instead that at most this share of each clear answer is wrong, such as 0.02. It sets the confidence "
        "level.",
        follows=("target", "task"),
    )
    per_class: bool = _choice(
        True, Flag(), PREDICTOR, "Keep the promise within each class, or only over all cases.", "--per-class/--overall"
    )
    class_levels: Mapping[str, float] = _choice(
        FrozenDict(),
        ByName(Level(), "CLASS=LEVEL"),
        PREDICTOR,
        "A class's own promise. It turns on per_class, and other classes keep confidence_level.",
        "--class-level",
        follows=("target", "task", "positive", "against_rest", "confidence_level", "per_class", "max_error"),
    )
    by: str | None = _choice(
        None,
        String(),
        PREDICTOR,
        "A column whose subgroups are looked at, such as sex. A number is cut into bands. Without it, rows "
        "that lack the same sources are a subgroup.",
    )
    per_subgroup: bool = _choice(
        False,
        Flag(),
        PREDICTOR,
        "Keep the promise within each subgroup of by, or else each pattern of sources.",
        follows=("by",),
    )
    log_scale: bool = _choice(
        False, Flag(), PREDICTOR, "Predict a skewed quantity on a log scale.", follows=("target", "task")
    )
    lowest: float | None = _choice(
        None, Number(-inf), PREDICTOR, "The least that the quantity can be.", follows=("target", "task")
    )
    highest: float | None = _choice(
        None, Number(-inf), PREDICTOR, "The most that the quantity can be.", follows=("target", "task")
    )
    method: str | None = _choice(
        None,
        String(),
        PREDICTOR,
        "The predictor to fit, present and report. By default, the recommended one, or the score if one is named.",
        follows=("score",),
    )
    methods: tuple[str, ...] = _choice((), Many(String()), PREDICTOR, "The predictors that calibration compares.")
    prices: Mapping[str, float] = _choice(
        FrozenDict(),
        ByName(Number(0, 1e12)),
        PREDICTOR,
        "What each measurement costs, for a panel. Others cost 1. A source's price is paid once for all its columns.",
        "--price",
    )
    panel: tuple[str, ...] = _choice(
        (),
        Many(String()),
        PREDICTOR,
        "The only measurements that the predictor may use. Its promise is then approximate.",
        follows=(
            "target",
            "task",
            "against_rest",
            "exclude",
            "include",
            "categorical",
            "types",
            "id_column",
            "group",
            "find_groups",
            "order",
        ),
    )
    costs: Mapping[str, float] = _choice(
        FrozenDict(),
        ByEvent(Number(0, 1e12, above=True)),
        COSTS,
        "What a miss, a false_alarm and a referral each cost, in one currency.",
        "--cost",
        follows=("target", "task"),
    )
    cases_a_year: int | None = _choice(
        None, Number(1, 1e12, whole=True), COSTS, "Cases a year. Without it, amounts are for 1,000 cases."
    )
    current_practice: Mapping[str, float] = _choice(
        FrozenDict(),
        ByEvent(Number(0, 1), "NAME=SHARE"),
        COSTS,
        "Today's rates: miss among positive cases, false_alarm among the others, and referral among all.",
        "--current-practice",
        follows=("target", "task"),
    )
    capacity: float = _choice(
        0.1,
        Number(0, 0.9, above=True),
        PREDICTOR,
        "The share of cases that can be looked at, the highest risks first, such as 0.1.",
    )
    repeats: int = _choice(
        5,
        Number(1, MAX_REPEATS, whole=True),
        RESAMPLING,
        "Held-out folds for calibration. From 4, every row is tested.",
    )
    half_samples: int = _choice(50, Number(2, MAX_REPEATS, whole=True), RESAMPLING, "Random halves for stability.")
    seed: int = _choice(0, SEED, RESAMPLING, "The seed of every split.")
    reading: ReadOptions = _choice(ReadOptions(), Reading(), "Reading", "Overrides for reading the file.")

    def __post_init__(self) -> None:
        for name, choice in CHOICES.items():
            object.__setattr__(self, name, choice.check(name, getattr(self, name)))
        if type(self.penalty) is ElasticNet:  # one stored form, so that a later l1_ratio or --l1-ratio takes effect
            vars(self).update(penalty=self.penalty.name, l1_ratio=float(self.penalty.l1_ratio))
        if self.kernels:  # a source may be a whole file, with the outcome in it
            object.__setattr__(self, "kernels", self.kernels.sources_without({self.target, self.group, *self.exclude}))
        if self.class_levels:  # a class's level is a promise only if the class is ranked apart
            object.__setattr__(self, "per_class", True)
        if self.max_error is not None:
            if self.class_levels or self.per_subgroup:
                other = "class_levels" if self.class_levels else "per_subgroup"
                raise InputError(f"max_error and {other} ask for different promises. Give one of them.")
            vars(self).update(confidence_level=round(1 - self.max_error, 12), per_class=True)
        if self.score and self.method is None:
            object.__setattr__(self, "method", "score")

    def to_json(self) -> str:
        """The text of a settings file."""
        return settings_text({name: choice.to_json(getattr(self, name)) for name, choice in CHOICES.items()})

    @classmethod
    def from_json(cls, text: str | bytes) -> "Settings":
        """The settings in the ``text`` of a settings file."""
        values = settings_values(text, CHOICES)
        try:
            settings = cls(**{name: CHOICES[name].from_json(value) for name, value in values.items()})
            hash(settings)
        except InputError:
            raise
        except (TypeError, ValueError) as error:
            raise InputError(f"The settings file has an entry of the wrong form: {error}.") from None
        return settings


CHOICES: dict[str, Choice] = {entry.name: entry.metadata["choice"] for entry in fields(Settings)}


def names_in(*wanted: str) -> list[str]:
    """The settings that have one of these names or topics."""
    if unknown := set(wanted) - {*CHOICES, *(choice.topic for choice in CHOICES.values())}:
        raise InputError(f"There is no setting called “{min(unknown)}”.")
    return [name for name, choice in CHOICES.items() if name in wanted or choice.topic in wanted]


def _documented(name: str, choice: Choice) -> str:
    default = "" if choice.default == "" else ", optional" if choice.default in (None, (), {}, ReadOptions()) else None
    kind = choice.kind.described() + (f", default={choice.default!r}" if default is None else default)
    return f"{name} : {kind}\n{textwrap.indent(choice.help, '    ')}"


Settings.__doc__ = inspect.cleandoc(Settings.__doc__ or "").replace(
    "{parameters}", "\n".join(_documented(name, choice) for name, choice in CHOICES.items())
)
