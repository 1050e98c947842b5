"""A verdict for each whole source, on the rows that have it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import orth
from scipy.stats import false_discovery_control
from sklearn.utils.extmath import randomized_svd

from mkl_core.arrays import Array
from mkl_core.lazy import cached_property
from mkl_core.progress import track
from mkl_core.studies.relevance.evidence.additive_fit import AdditiveFit
from mkl_core.studies.relevance.evidence.bases import LEVEL, Basis, orthonormal
from mkl_core.studies.relevance.evidence.kernel_score import kernel_p, strongest_p
from mkl_core.studies.relevance.evidence.measurements import Measurements
from mkl_core.studies.relevance.evidence.pvalues import discoveries
from mkl_core.studies.relevance.evidence.related import related_p
from mkl_core.studies.relevance.evidence.response import Response
from mkl_core.studies.relevance.evidence.scopes import Scope
from mkl_core.studies.relevance.evidence.selection import with_groups
from mkl_core.studies.relevance.evidence.verdicts import NEEDED, NO_EVIDENCE, RELATED, TOO_FEW_GROUPS, TOO_FEW_ROWS
from mkl_core.studies.relevance.few_groups import few_groups

FEWEST_ROWS = 20
_KERNEL_ROWS = 1_000
_MOST_COMPONENTS = 60
_RIVALS = 3
_ECHOED = 5
_ONLY_WITH_OTHERS = 0.2  # of the level, for a source that adds to the others and shows nothing alone
_COLUMNS = ["verdict", "p_related", "p_needed", "rows", "columns", "p_present"]


@dataclass(frozen=True)
class Tested:
    """What the columns' own tests found. ``outcome`` allows for the adjusting columns, and ``fit`` for presence too.

    ``modelled`` numbers the columns of ``measurements``. ``clusters`` pairs each one's columns with its p (needed).
    """

    names: list[str]
    bases: list[Basis]
    p_related: Array
    outcome: Response
    modelled: Array
    measurements: Measurements
    fit: AdditiveFit
    clusters: list[tuple[Array, float]]
    seed: int


@dataclass(frozen=True, eq=False)
class _Block:
    """Some of the columns, by number."""

    tested: Tested
    columns: Array

    @cached_property
    def features(self) -> Array:
        """Among many columns every bend adds noise, so bends weigh less than in one column's own test."""
        bases = (self.tested.bases[column] for column in self.columns)
        return np.hstack([basis.values * basis.weights for basis in bases], dtype=np.float32)

    @cached_property
    def trends(self) -> Array:
        bases = (self.tested.bases[column] for column in self.columns)
        return np.hstack([basis.values if LEVEL in basis.kinds else basis.values[:, :1] for basis in bases])

    @cached_property
    def components(self) -> Array:
        """The leading principal components, short of those that noise alone would give."""
        if not (count := min(_MOST_COMPONENTS, *self.features.shape)):
            return self.features
        axes, sizes, _ = randomized_svd(self.features, count, n_iter=2, random_state=0)
        return axes[:, sizes**2 > 2 * np.vdot(self.features, self.features) / len(axes)]

    def kernel(self, rows: Array, scale: Array) -> Array:
        own = self.features[rows]
        return (own @ own.T) * np.outer(scale, scale)


def no_sources() -> pd.DataFrame:
    return pd.DataFrame(columns=_COLUMNS, index=pd.Index([], name="source"))


def source_verdicts(
    tested: Tested, sources: dict[str, list[str]], having: dict[str, Array], rate: float
) -> pd.DataFrame:
    """A row for each source, the strongest first."""
    place = {name: column for column, name in enumerate(tested.names)}
    blocks = {name: _Block(tested, np.array([place[column] for column in own])) for name, own in sources.items()}
    loose = np.setdiff1d(np.arange(len(place)), np.concatenate([block.columns for block in blocks.values()]))
    everything, records = [*blocks.values(), *[_Block(tested, loose)] * bool(len(loose))], []
    for name, block in track(list(blocks.items()), "Testing each source"):
        scope, p, unless = Scope(tested.outcome, having[name]), (np.nan, np.nan), TOO_FEW_ROWS
        if scope.testable and scope.having.sum() >= FEWEST_ROWS:
            rows, others = _kernel_rows(scope, tested.seed), [other for other in everything if other is not block]
            p = _related(block, scope, rows), _needed(_unshared(block, others), others, rows)
            unless = TOO_FEW_GROUPS if few_groups(scope.outcome.clusters, rate / len(blocks)) else NO_EVIDENCE
        records.append((unless, *p, int(scope.having.sum()), len(block.columns), _present(tested, scope.having)))
    table = pd.DataFrame(records, pd.Index(list(blocks), name="source"), _COLUMNS)
    alone, added = table["p_related"].to_numpy(), table["p_needed"].to_numpy()
    found = discoveries(np.fmin(alone / (1 - _ONLY_WITH_OTHERS), added / _ONLY_WITH_OTHERS).clip(max=1), rate)
    needed = found & discoveries(added, rate)
    table["verdict"] = np.select([needed, found], [NEEDED, RELATED], table["verdict"])
    return table.iloc[np.lexsort((np.where(needed, added, alone), ~found, ~needed))]


def _unshared(block: _Block, others: list[_Block]) -> _Block:
    """Sources may overlap, and a column that another also has can add nothing to it."""
    shared = np.isin(block.columns, [column for other in others for column in other.columns])
    return _Block(block.tested, block.columns[~shared]) if shared.any() else block


def _kernel_rows(scope: Scope, seed: int) -> Array:
    """A kernel holds every two rows, so a long table gives a sample, in which rare classes are kept whole."""
    rows = np.flatnonzero(scope.having)
    if len(rows) <= _KERNEL_ROWS:
        return rows
    rows = np.random.default_rng(seed).permutation(rows)
    place = pd.Series(rows).groupby(scope.whole.strata[rows]).cumcount().to_numpy()
    return np.sort(rows[np.argsort(place, kind="stable")[:_KERNEL_ROWS]])


def _related(block: _Block, scope: Scope, rows: Array) -> float:
    """Half of the level is for the kernel, and half for Simes's test over the columns."""
    outcome = scope.whole.on(rows)
    kernel = block.kernel(rows, outcome.roots[:, 0])
    whole = kernel_p(kernel, outcome.roots * outcome.scores, outcome.scaled_given, outcome.units)
    return min(1.0, 2 * whole, 2 * false_discovery_control(block.tested.p_related[block.columns]).min())


def _needed(block: _Block, others: list[_Block], rows: Array) -> float:
    """The same two tests, of what a fit to the other sources leaves. Rows are weighted as in its likelihood."""
    if not len(block.columns):
        return 1.0
    tested, fit = block.tested, _fit_without(block)
    scale, units = np.sqrt(fit.residuals.row_weights[rows]), fit.outcome.on(rows).units
    room = min(_MOST_COMPONENTS, len(rows) // 4) // max(len(others), 1)
    known = [fit.outcome.given, fit.predictor, *(other.components[:, : max(room, 1)] for other in others)]
    known += [values[:, :1] for values in fit.features.values()] + _echoed(block, others)
    spanning = np.hstack(known)[rows] * scale[:, None]
    nuisance = orth(spanning / np.maximum(np.linalg.norm(spanning, axis=0), 1e-12), 1e-5)
    if nuisance.shape[1] > 0.6 * len(rows):
        return np.nan
    wide = sorted((other for other in others if other.trends.shape[1] > room), key=lambda other: -len(other.columns))
    rivals, residuals = [other.kernel(rows, scale) for other in wide[:_RIVALS]], fit.residuals.values[rows]
    whole = kernel_p(block.kernel(rows, scale), residuals / scale[:, None], nuisance, units, rivals)
    if inside := [p for columns, p in tested.clusters if np.isin(columns, block.columns).all()]:
        single = min(inside) * len(inside)
    else:
        single = strongest_p(block.trends[rows] * scale[:, None], residuals / scale[:, None], nuisance, units)
    return min(1.0, 2 * whole, 2 * single)


def _fit_without(block: _Block) -> AdditiveFit:
    """Afresh, since a stand-in group may hold columns of several sources."""
    tested, whole = block.tested, block.tested.measurements
    kept = np.flatnonzero(~np.isin(tested.modelled, block.columns))
    fit = AdditiveFit.constant(tested.fit.outcome)
    if not len(kept):
        return fit
    pairs = [term for term in tested.fit.features if len(term) == 2 and np.isin(term, whole.groups[kept]).all()]
    others = Measurements(whole.X.iloc[:, kept], [whole.bases[c] for c in kept], pd.factorize(whole.groups[kept])[0])
    return with_groups(fit.with_terms({pair: tested.fit.features[pair] for pair in pairs}), others)


def _echoed(block: _Block, others: list[_Block]) -> list[Array]:
    """Other sources' columns that its strongest ones may only echo, though they were too faint to enter the fit."""
    strongest = block.columns[np.argsort(block.tested.p_related[block.columns], kind="stable")[:_ECHOED]]
    own, echoed = _Block(block.tested, strongest).trends, []
    for other in others:
        if (links := np.abs(other.trends.T @ own) / np.sqrt(len(own))).size:
            clear = links.max(axis=0) > np.sqrt(2 * np.log(len(links))) + 2
            echoed.append(other.trends[:, np.unique(links.argmax(axis=0)[clear])])
    return echoed


def _present(tested: Tested, having: Array) -> float:
    """Whether having the source goes with the outcome."""
    if having.all() or not having.any():
        return np.nan
    basis = orthonormal([(LEVEL, 1.0, having)], tested.outcome.covariates)
    basis = Scope(tested.outcome, np.ones_like(having)).own(basis)
    return float(related_p([basis], tested.outcome, tested.seed)[0])
