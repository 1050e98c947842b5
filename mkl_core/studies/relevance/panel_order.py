"""The order in which measurements earn their place: first what the evidence needs, then the best buys."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular

from mkl_core.arrays import Array
from mkl_core.data.column_types import holds_numbers
from mkl_core.data.dataset import Dataset
from mkl_core.models.splits import at_most
from mkl_core.progress import checkpoint
from mkl_core.stats.moments import partialled_out
from mkl_core.stats.weights import of_rows
from mkl_core.studies.relevance.evidence.response import weights_for_tests
from mkl_core.studies.relevance.evidence.study import EvidenceStudy
from mkl_core.studies.relevance.panel_prices import Prices

LARGEST_PANEL = 30
_MAX_ROWS = 10_000
_MAX_CELLS = 5_000_000
_LEVELS = 20
_PAIRED_SHAPES = 4
_RIDGE = 20.0

Names = tuple[str, ...]


@dataclass(frozen=True)
class Needed:
    """A panel should hold one of each of the ``sets``. Both sides of each of the ``pairs`` are among them."""

    sets: tuple[Names, ...] = ()
    pairs: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, evidence: EvidenceStudy) -> "Needed":
        sets = list(evidence.needed_sets)
        for pair in evidence.needed_pairs:
            for name, other in (pair, pair[::-1]):
                if not any(name in names and other not in names for names in sets):
                    sets.append((name,))
        return cls(tuple(sets), tuple(evidence.needed_pairs))

    def lacking_from(self, panel: Sequence[str]) -> tuple[Names, ...]:
        return tuple(names for names in self.sets if set(names).isdisjoint(panel))

    def cheapest_for(self, name: str, prices: Prices) -> str:
        """``name`` itself, unless another of its set costs less."""
        own = min((names for names in self.sets if name in names), key=len)
        return min((name, *own), key=lambda each: prices.total([each]))


@dataclass(frozen=True)
class Order:
    """``names`` are the first to be bought. ``n_given`` of them are adjusted for, and ``n_telling`` clearly add."""

    prices: Prices
    names: Names
    needed: Needed
    n_telling: int
    n_given: int = 0

    @property
    def n_needed(self) -> int:
        """The size of the first panel that lacks nothing, or else of the largest."""
        whole = (size for size in range(len(self.names)) if not self.needed.lacking_from(self.names[:size]))
        return next(whole, len(self.names))

    def like(self, panel: Sequence[str]) -> Names:
        """The first that can be bought with the size and price of ``panel``, passing over any that cost too much."""
        budget, bought = self.prices.total(panel) * (1 + 1e-9), list[str]()
        for name in self.names:
            if len(bought) < len(set(panel)) and self.prices.total([*bought, name]) <= budget:
                bought.append(name)
        return tuple(bought) or self.names[:1]


def order_of(
    dataset: Dataset, rows: Array, prices: Prices, needed: Needed, given: Names = (), covariates: Array | None = None
) -> Order:
    """Forward selection on ``rows``, by the gain in a ridge regression's marginal likelihood.

    With G a term's Gram matrix and b its products with the targets, both given the terms before it, twice the
    gain is bᵀ(G + λI)⁻¹b/σ² − log det(I + G/λ) for each output. It starts with the ``given``, and gains are
    beyond the ``covariates`` (every row, terms). Rows are weighted as in the evidence.
    """
    most = min(_MAX_ROWS, max(500, _MAX_CELLS // len(prices.each)))
    rows = rows[at_most(len(rows), most, 0, dataset.outcome.on(rows).strata)]
    targets = dataset.outcome.on(rows).targets
    targets, outputs = targets - targets.mean(axis=0), max(targets.shape[1] - 1, 1)
    terms = _terms(dataset.X[[name for name in prices.each if name not in given]].iloc[rows], prices, needed)
    weights, count = (
        weights_for_tests(of_rows(dataset.weights, rows), dataset.outcome.on(rows).strata),
        float(len(rows)),
    )
    if covariates is not None or weights is not None:
        ends = np.cumsum([values.shape[1] for values in (targets, *terms.values())])
        known = np.ones((len(rows), 1)) if covariates is None else covariates[rows]
        rest = partialled_out(np.hstack([targets, *terms.values()]).T, known, weights).T
        if weights is not None:
            rest, count = rest * np.sqrt(weights)[:, None], weights.sum()
        targets, *shapes = np.split(rest, ends[:-1], axis=1)
        terms = dict(zip(terms, shapes, strict=True))
    members, widths = list(terms), np.array([shape.shape[1] for shape in terms.values()])
    # Narrow terms are padded with a last direction that is all zeros.
    values, steps = np.hstack([*terms.values(), np.zeros((len(targets), 1))]), np.arange(widths.max())
    places = np.where(steps < widths[:, None], (np.cumsum(widths) - widths)[:, None] + steps, -1)
    grams = np.tile(_RIDGE * np.eye(len(steps)), (len(members), 1, 1))
    for gram, shape in zip(grams, terms.values(), strict=True):
        gram[: shape.shape[1], : shape.shape[1]] += shape.T @ shape
    products, left = values.T @ targets, np.vdot(targets, targets)
    factor, taken, order, n_telling = np.zeros((0, values.shape[1])), list[int](), list(given), 0
    while len(order) < min(LARGEST_PANEL + len(given), len(prices.each)):
        checkpoint()
        explained = (products[places] * np.linalg.solve(grams, products[places])).sum(axis=(1, 2))
        gains = explained * count * outputs / (left or 1) - outputs * np.linalg.slogdet(grams / _RIDGE)[1]
        gains[taken] = -np.inf
        owed = [[name for name in names if name not in order] for names in members]
        if wanted := set().union(*needed.lacking_from(order)):
            gains[[not wanted.issuperset(names) for names in owed]] = -np.inf
        paid = prices.sources_of(order)
        best = _best_buy(gains, np.array([prices.total(names, paid) for names in owed]))
        order += owed[best]
        if wanted or gains[best] > _chance(gains):
            n_telling = min(len(order), LARGEST_PANEL + len(given))
        parts = dict.fromkeys([*(members.index((name,)) for name in members[best]), best])
        for term in [term for term in parts if term not in taken]:
            root, own = np.linalg.cholesky(grams[term]), places[term]
            added = solve_triangular(root, values[:, own].T @ values - factor[:, own].T @ factor, lower=True)
            fitted, blocks = solve_triangular(root, products[own], lower=True), added.T[places]
            factor, products = np.vstack([factor, added]), products - added.T @ fitted
            left -= np.vdot(fitted, fitted)
            taken.append(term)
            blocks[taken] = 0
            grams -= blocks @ blocks.transpose(0, 2, 1)
    return Order(prices, tuple(order[: LARGEST_PANEL + len(given)]), needed, n_telling, len(given))


def _chance(gains: Array) -> float:
    """About the most that sampling error gives to the luckiest of so many."""
    return float(2 * np.log(len(gains)))


def _best_buy(gains: Array, prices: Array) -> int:
    """The most gain for the price: among gains that sampling error would hardly give, or failing those among any."""
    for bar in (_chance(gains), 0):
        if (gains > bar).any():
            return int(np.argmax(np.where(gains > bar, gains / (prices + 1e-6 * (prices.max() or 1)), -np.inf)))
    return int(np.argmax(gains))


def shapes_of(column: pd.Series) -> Array:
    """A number's trend, three waves in its rank and its gaps, or a category's commonest levels. No label is read."""
    if holds_numbers(column):
        numbers = column.to_numpy(dtype=float, na_value=np.nan)
        known = np.isfinite(numbers)
        shapes = np.zeros((len(numbers), 4 if known.all() else 5))
        shapes[~known, -1] = 1
        if known.any():
            low, high = np.quantile(numbers[known], [0.05, 0.95], method="nearest")
            trend = np.clip(numbers[known], 2 * low - high, 2 * high - low) if low < high else numbers[known]
            trend = trend / (np.abs(trend).max() or 1)
            ranks = (pd.Series(numbers[known]).rank().to_numpy() - 0.5) / known.sum()
            waves = [weight * np.cos(np.pi * k * ranks) for k, weight in ((1, 0.5), (2, 0.5), (3, 0.3))]
            filled = np.column_stack([trend / (trend.std() or 1), *waves])
            shapes[known, :4] = filled - filled.mean(axis=0)
    else:
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        shapes = 1.5 * (codes[:, None] == np.argsort(-np.bincount(codes), kind="stable")[:_LEVELS])
    return shapes - shapes.mean(axis=0)


def _terms(X: pd.DataFrame, prices: Prices, needed: Needed) -> dict[Names, Array]:
    """Each measurement's shapes, and their products for each needed pair and for its cheapest stand-ins."""
    terms: dict[Names, Array] = {(name,): shapes_of(X[name]) for name in X}
    for pair in needed.pairs:
        for first, second in product(*((name, needed.cheapest_for(name, prices)) for name in pair)):
            one, other = (terms[name,][:, :_PAIRED_SHAPES] for name in (first, second))
            both = (one[:, :, None] * other[:, None, :]).reshape(len(X), -1)
            if first != second:
                terms[first, second] = (both - both.mean(axis=0)) / np.sqrt(2 * both.std(axis=0) + 1e-12)
    return terms
