"""What the blend for a quantity predicts from."""

from mkl_core.conformal.quantity.full import FullIntervals
from mkl_core.conformal.quantity.scale import TargetScale
from mkl_core.conformal.quantity.split import SplitIntervals
from mkl_core.ensemble.difficulty import DifficultyEstimator
from mkl_core.ensemble.low_rank_ridge import Expansion
from mkl_core.ensemble.low_rank_stack import LowRankStack
from mkl_core.ensemble.members import Term
from mkl_core.ensemble.nearby import LocalCorrection, Nearby
from mkl_core.kernels.scope_mean import ScopeMean
from mkl_core.resources import require_memory
from mkl_core.saving import codecs as c
from mkl_core.saving.records import Key, record, variants
from mkl_core.saving.state import kernels
from mkl_core.saving.state.conformal import FITTED_MEMBERS
from mkl_core.saving.state.tables import LIMITS, ROWS_KEY

SCALE = record(TargetScale, Key("offset", c.or_null(c.POSITIVE)), Key("centre", c.NUMBER), Key("spread", c.POSITIVE))


def _require_plain(kernel: object, place: c.Place) -> None:
    fits = getattr(kernel, "reads", "") == "number" and not isinstance(kernel, ScopeMean)
    place.at("kernel").require(fits, "cannot look at ranks, weighted columns or predictions")


def _check_term(term: Term, place: c.Place) -> None:
    if term.on_ranks or term.scales is not None:
        _require_plain(term.kernel, place)
    kernels.check_input(term.kernel, place.known["encoder"], term.positions, place.at("kernel"))


_TERM = record(
    Term,
    Key("label", c.TEXT),
    Key("kernel", kernels.FITTED_KERNEL),
    Key("positions", kernels.POSITIONS),
    Key("on_ranks", c.FLAG),
    Key("scales", c.or_null(c.floats("positions"))),
    Key("source_flag", c.or_null(c.index(below="width")), default=None),
    check=_check_term,
)


def _check_stack(stack: LowRankStack, place: c.Place) -> None:
    for position, part in enumerate(stack.parts):
        term, expansion, here = part.term, part.features, place.at("expansions").at(position)
        here.require(expansion.rank == 1, "has more than one output")
        if term.on_ranks or term.scales is not None:
            _require_plain(expansion.kernel, here)
        kernels.check_points(expansion.kernel, expansion.landmarks, place.known["encoder"], term.positions, here)


_STACK = record(
    lambda terms, expansions, weights: LowRankStack(list(map(Expansion, terms, expansions)), weights),
    Key("terms", c.list_of(_TERM, "stacked?")),
    Key(
        "expansions",
        c.list_of(kernels.FEATURE_MAP, "stacked?"),
        get=lambda stack: [own.features for own in stack.parts],
    ),
    Key("weights", c.floats("stacked?")),
    check=_check_stack,
)


def _check_difficulty(difficulty: DifficultyEstimator, place: c.Place) -> None:
    for part in difficulty.stack.parts:
        place.at("stack").require(part.term.on_ranks or part.term.positions == [0], "has a position out of range")
        place.at("stack").require(part.term.source_flag is None, "looks at a source")
        _require_plain(part.features.kernel, place.at("stack"))


_DIFFICULTY = record(
    DifficultyEstimator,
    Key("stack", _STACK),
    Key("floor", c.POSITIVE),
    Key("distances", c.floats("distances")),
    Key("factors", c.floats("distances")),
    check=_check_difficulty,
)


def _check_nearby(nearby: Nearby, place: c.Place) -> None:
    place.at("count").require(nearby.count <= min(len(nearby.ranks), 100), "is out of range")


_NEARBY = record(
    Nearby, Key("ranks", c.floats("near", "width")), Key("unit", c.POSITIVE), Key("count", c.COUNT), check=_check_nearby
)
_NEARBY_KEY = Key("nearby", c.or_null(_NEARBY), settles=lambda nearby: {"near": len(nearby.ranks) if nearby else 0})
_CORRECTION = record(
    LocalCorrection,
    Key("misses", c.floats("near")),
    Key("widths", c.floats("widths")),
    Key("weights", c.floats("widths")),
    Key("towards_zero", c.POSITIVE),
)
_SHIFT_KEY = Key("shift", c.NUMBER, default=0.0)
_FITTED_KEY = Key(
    "fitted", FITTED_MEMBERS, settles=lambda fitted: {"encoder": fitted.encoder, "width": fitted.encoder.width}
)


def _check_full(full: FullIntervals, place: c.Place) -> None:
    rows, machines = len(full.rows), int((full.shares > 0).sum())
    place.at("ranked").require(
        full.in_calibration.sum() == place.known["n_ranked"] < rows, "marks the wrong number of rows"
    )
    place.at("mates").require(
        full.mates is None or not (full.mates | full.in_calibration).all(), "leaves no row to tune on"
    )
    place.at("groups").require(full.groups is None or full.groups.max() < rows, "holds a number out of range")
    cells = (2 * machines + 4) * rows**2 + 2 * rows * sum(len(term.positions) for term in full.terms)
    require_memory(
        8.0 * cells, f"This blend of {machines:,} machines on {rows:,} rows", "Fit it on fewer rows or kernels."
    )


_FULL = record(
    FullIntervals,
    _FITTED_KEY,
    Key("limits", LIMITS),
    Key("terms", c.list_of(_TERM, "blended")),
    Key("ridges", c.list_of(c.POSITIVE, "ridges", tuple)),
    Key("shares", c.floats("blended", "ridges")),
    _NEARBY_KEY,
    Key("sizes", _DIFFICULTY, "difficulty"),
    ROWS_KEY,
    Key("targets", c.floats("rows")),
    Key("groups", c.or_null(c.integers("rows"))),
    Key("ranked", c.mask("rows"), "in_calibration"),
    Key("mates", c.or_null(c.mask("rows")), default=None),
    _SHIFT_KEY,
    check=_check_full,
)
_SPLIT = record(
    SplitIntervals,
    _FITTED_KEY,
    Key("stack", _STACK),
    _NEARBY_KEY,
    Key("correction", c.or_null(_CORRECTION)),
    Key("sizes", _DIFFICULTY, "difficulty"),
    Key("scores", c.floats("n_ranked", finite=False)),
    _SHIFT_KEY,
)
INTERVALS = variants({"full": (FullIntervals, _FULL), "split": (SplitIntervals, _SPLIT)})
