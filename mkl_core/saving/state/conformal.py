"""What the blend and the k-NN predictor rank new rows against."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.blend.full import FullBlend
from mkl_core.conformal.blend.split import SplitBlend
from mkl_core.conformal.known_rows import KnownRows
from mkl_core.ensemble.cross_fitting import ClassStack, RiskFit
from mkl_core.ensemble.low_rank_ridge import Expansion
from mkl_core.ensemble.members import Member, Term
from mkl_core.ensemble.risk import Spread
from mkl_core.ensemble.screening import Focus
from mkl_core.ensemble.spec import BlendSpec, FittedMembers
from mkl_core.ensemble.stacking import Part
from mkl_core.ensemble.trees import Trees
from mkl_core.kernels.encoding import Encoder, RankCoder
from mkl_core.kernels.factors import FeatureMap
from mkl_core.kernels.scope_mean import ScopeMean
from mkl_core.models.inputs import signs
from mkl_core.resources import require_memory
from mkl_core.saving import codecs as c
from mkl_core.saving.records import Key, record, variants
from mkl_core.saving.state import kernels
from mkl_core.saving.state.tables import ENCODER_KEY, LIMITS, ROWS_KEY

CODES_KEY = Key("labels", c.integers("rows", below="n_classes"), "codes")
_GROUPS_KEY = Key("groups", c.or_null(c.integers("rows")))
_SMALLER = "Fit it on fewer rows or kernels."


def _check_member(member: Member, place: c.Place) -> None:
    for columns in member.column_sets:
        kernels.check_columns(member.kernel, columns, place)


_MEMBER = record(
    partial(Member, focused=False),
    Key("kernel", kernels.KERNEL),
    Key("column_sets", c.list_of(c.list_of(c.TEXT, into=tuple, distinct=True), "column_sets")),
    Key("on_ranks", c.FLAG),
    Key("ridges", c.list_of(c.POSITIVE, into=tuple), default=()),
    Key("name", c.TEXT, default=""),
    Key("source", c.or_null(c.TEXT), default=None),
    check=_check_member,
)


def _check_focused(member: Member, place: c.Place) -> None:
    fits = member.kernel.reads == "number" and not isinstance(member.kernel, ScopeMean)
    place.at("kernel").require(fits, "cannot look at weighted columns")


_FOCUSED = record(
    partial(Member, focused=True),
    Key("kernel", kernels.KERNEL),
    Key("on_ranks", c.FLAG),
    Key("ridge", c.converted(c.POSITIVE, lambda ridges: float(*ridges), lambda ridge: (ridge,)), "ridges"),
    check=_check_focused,
)
_FOCUS = record(
    Focus,
    Key("members", c.list_of(_FOCUSED)),
    Key("bar", c.POSITIVE),
    Key("most_columns", c.COUNT),
    Key("width_rows", c.COUNT),
    Key("least_gaps", c.COUNT),
)
_SPEC = record(
    BlendSpec,
    Key("members", c.list_of(_MEMBER, "members")),
    Key("standardize", c.FLAG),
    Key("ridges", c.list_of(c.POSITIVE, "ridges", tuple)),
    Key("shrinkage", c.POSITIVE),
    Key("limits", LIMITS),
    Key("focus", c.or_null(_FOCUS), default=None),
    Key("balanced", c.FLAG, default=False),
    shares=("schema",),
)


def _check_fitted_member(member: Term, place: c.Place) -> None:
    kernels.check_input(member.kernel, place.known["encoder"], member.positions, place.at("kernel"))
    place.at("on_ranks").require(place.known["ranked_columns"] or not member.on_ranks, "is true, but no ranks are held")


_FITTED_MEMBER = record(
    partial(Term, scales=None),
    Key("kernel", kernels.FITTED_KERNEL),
    Key("positions", kernels.POSITIONS),
    Key("on_ranks", c.FLAG),
    Key("source_flag", c.or_null(c.index(below="width")), default=None),
    check=_check_fitted_member,
)
_RANKS = c.converted(c.floats("width", "ranks"), lambda ranker: ranker.ordered, RankCoder)
FITTED_MEMBERS = record(
    FittedMembers,
    ENCODER_KEY,
    Key("sorted_columns", c.or_null(_RANKS), "ranker", settles=lambda ranker: {"ranked_columns": ranker is not None}),
    Key("members", c.list_of(_FITTED_MEMBER, "members")),
)


def _widths(column_sets: Iterable[tuple[str, ...]], encoder: Encoder) -> list[int]:
    return [sum(len(encoder.slots[name]) for name in columns) for columns in column_sets]


def _check_full(blend: FullBlend, place: c.Place) -> None:
    rows, machines = len(blend.rows), blend.spec.n_machines
    place.at("preparing").require(blend.preparing.any(), "marks no row")
    place.at("groups").require(blend.groups is None or blend.groups.max() < rows, "holds a number out of range")
    fits = blend.row_weights is None or ((blend.row_weights > 0) & (blend.row_weights <= 1)).all()
    place.at("row_weights").require(fits, "holds a number out of range")
    if blend.fitted:
        widths = [len(member.positions) for member in blend.fitted.members]
    else:
        column_sets = (columns for member in blend.spec.members for columns in member.column_sets)
        widths = _widths(column_sets, blend.spec.limits.encoder(blend.spec.schema, blend.rows))
    cells = (machines + 4) * rows**2 + blend.n_classes * machines * (rows + 5 * machines) + rows * sum(widths)
    require_memory(8.0 * cells, f"This blend of {machines:,} machines on {rows:,} rows", _SMALLER)


_FULL = record(
    FullBlend,
    Key("spec", _SPEC, settles=lambda spec: {"members": len(spec.members)}),
    Key("fitted", c.or_null(FITTED_MEMBERS)),
    ROWS_KEY,
    CODES_KEY,
    _GROUPS_KEY,
    Key("preparing", c.mask("rows")),
    Key("ranked", c.mask("rows"), "in_calibration"),
    Key("row_weights", c.or_null(c.floats("rows")), default=None),
    Key("venn_abers", c.FLAG, default=True),
    Key("sample_weight", c.or_null(c.weights("rows")), default=None),
    shares=("n_classes",),
    check=_check_full,
)


def _check_expansions(parts: list[Part], fitted: FittedMembers, place: c.Place) -> None:
    for position, (member, expansion) in enumerate(zip(fitted.members, _expansions_in(parts), strict=True)):
        here = place.at("expansions").at(position)
        here.require(expansion.rank == place.known["outputs"], "has the wrong shape for the classes")
        kernels.check_points(expansion.kernel, expansion.landmarks, fitted.encoder, member.positions, here)


def _check_split(blend: SplitBlend, place: c.Place) -> None:
    _check_expansions(blend.stack.parts, blend.fitted, place)
    if blend.stack.risk:
        _check_expansions(blend.stack.risk.parts, blend.fitted, place.at("risk"))
    for position, member in enumerate(blend.fitted.members):
        fits = member.scales is None or len(member.scales) == len(member.positions)
        place.at("scales").at(position).require(fits, "has the wrong shape for its columns")


def _check_trees(trees: Trees, place: c.Place) -> None:
    own = np.arange(len(trees.lefts))
    onward = np.where(trees.lefts == own, trees.rights == own, np.minimum(trees.lefts, trees.rights) > own)
    place.at("lefts").require(onward.all(), "holds a node that leads back")


_TREES = record(
    Trees,
    Key("cuts", c.floats("nodes")),
    Key("values", c.floats("nodes")),
    Key("columns", c.integers("nodes", below="width")),
    Key("lefts", c.integers("nodes", below="nodes")),
    Key("rights", c.integers("nodes", below="nodes")),
    Key("roots", c.integers("trees", below="nodes")),
    Key("outputs", c.integers("trees", below="outputs"), "adds_to"),
    shares=("outputs",),
    check=_check_trees,
)


def _check_spread(spread: Spread, place: c.Place) -> None:
    place.require(min(spread.floors.min(), spread.gains.min()) >= 0, "holds a negative variance")


_SPREAD = record(
    Spread, *(Key(name, c.floats("n_classes")) for name in ("floors", "centres", "gains")), check=_check_spread
)


def _expansions_in(parts: list[Part]) -> list[FeatureMap]:
    return [part.features for part in parts if isinstance(part, Expansion)]


def _parts_keys(parts_of: Callable[[Any], list[Part]]) -> tuple[Key, Key]:
    """The file holds the kernels and the trees apart."""

    def trees_of(holder: Any) -> Trees | None:
        return next((part for part in parts_of(holder) if isinstance(part, Trees)), None)

    return (
        Key("expansions", c.list_of(kernels.FEATURE_MAP, "members"), get=lambda own: _expansions_in(parts_of(own))),
        Key("trees", c.or_null(_TREES), default=None, get=trees_of),
    )


def _scales_of(blend: SplitBlend) -> list[Array] | None:
    return [term.scales for term in blend.fitted.members if term.scales is not None] or None


def _split_blend(fitted: FittedMembers, scores: Array, codes: Array, n_classes: int, **held: Any) -> SplitBlend:
    terms, focus, outputs = fitted.members, np.zeros(fitted.encoder.width), held["outputs"]
    if held["scales"]:
        terms = [replace(term, scales=scales) for term, scales in zip(terms, held["scales"], strict=True)]
        if held["trees"] and len(held["scales"][-1]) == len(terms[-1].positions):  # other lengths are refused later
            focus[terms[-1].positions] = terms[-1].scales  # the focused members come last, and exist only beside trees
    if outputs is None and n_classes == 2:  # the scores give back the outputs that version 1 did not keep
        outputs = -scores * signs(codes, 2)

    def parts(keys: dict[str, Any]) -> list[Part]:
        return [*map(Expansion, terms, keys["expansions"]), *filter(None, [keys["trees"]])]

    risk = held["risk"] and RiskFit(parts(held["risk"]), held["risk"]["spread"])
    stack = ClassStack(parts(held), focus, held["weights"], risk)
    return SplitBlend(replace(fitted, members=terms), stack, scores, codes, n_classes, outputs)


_RISK = record(dict, *_parts_keys(lambda risk: risk.parts), Key("spread", _SPREAD))
_EXPANSIONS_KEY, _TREES_KEY = _parts_keys(lambda blend: blend.stack.parts)
_SCALES = c.list_of(c.converted(c.list_of(c.POSITIVE), list, np.array), "members")
_SPLIT = record(
    _split_blend,
    Key(
        "fitted", FITTED_MEMBERS, settles=lambda fitted: {"members": len(fitted.members), "width": fitted.encoder.width}
    ),
    _EXPANSIONS_KEY,
    Key("scores", c.floats("rows", finite=False)),
    CODES_KEY,
    Key("outputs", c.or_null(c.floats("outputs", "rows", finite=False)), default=None),
    Key("weights", c.or_null(c.pairs_of(c.TEXT, c.NUMBER)), default=None, get=lambda blend: blend.stack.weights),
    Key("scales", c.or_null(_SCALES), default=None, get=_scales_of),
    _TREES_KEY,
    Key("risk", c.or_null(_RISK), default=None, get=lambda blend: blend.stack.risk),
    shares=("n_classes",),
    check=_check_split,
)
BLEND = variants({"full": (FullBlend, _FULL), "split": (SplitBlend, _SPLIT)})


def _check_neighbours(known: KnownRows, place: c.Place) -> None:
    rows = len(known.rows)
    place.at("kernels").require(known.metric or known.specs, "is empty, and there is no metric")
    for position, spec in enumerate(known.specs):
        kernels.check_columns(spec.kernel, spec.columns, place.at("kernels").at(position))
    if known.metric:
        cells = rows * sum(len(part.positions) for part in known.metric.parts)
    else:  # each kernel is prepared anew, and an indefinite one keeps a square of features
        squares = 4 + sum(not spec.kernel.definite for spec in known.specs)
        widths = _widths((spec.columns for spec in known.specs), known.limits.encoder(known.schema, known.rows))
        cells = squares * rows**2 + 2 * rows * sum(widths)
    require_memory(8.0 * (cells + rows * place.known["n_classes"]), f"This k-NN model of {rows:,} rows", _SMALLER)


NEIGHBOURS = record(
    KnownRows,
    ROWS_KEY,
    CODES_KEY,
    _GROUPS_KEY,
    Key("ranked", c.mask("rows"), "in_calibration"),
    Key("k", c.COUNT),
    Key("metric", c.or_null(kernels.METRIC)),
    Key("kernels", c.list_of(kernels.BASE_KERNEL), "specs"),
    Key("standardize", c.FLAG),
    Key("limits", LIMITS),
    shares=("schema",),
    check=_check_neighbours,
)
