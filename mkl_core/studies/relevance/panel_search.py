"""The order in which measurements earn their place: each adds most, for its price, to those before it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular
from scipy.stats import chi2

from mkl_core.arrays import Array
from mkl_core.data.column_types import holds_numbers
from mkl_core.data.dataset import Dataset
from mkl_core.errors import InputError
from mkl_core.models.splits import at_most
from mkl_core.progress import checkpoint
from mkl_core.resources import one_thread
from mkl_core.studies.dataset import plain_columns
from mkl_core.studies.settings import Settings

LARGEST_PANEL = 30
MAX_PAIRED = 1_000
MAX_ROWS = 10_000
USUAL_PRICE = 1.0
_MAX_CELLS = 5_000_000
_LEVELS = 20
_PAIRS = 5
_RIDGE = 20.0


@dataclass(frozen=True)
class Candidates:
    """Each measurement as a few centred functions of it. ``rows`` are the dataset's rows that these hold."""

    names: list[str]
    prices: Array
    shapes: list[Array]
    targets: Array
    rows: Array

    @classmethod
    def of(cls, dataset: Dataset, settings: Settings, rows: Array | None = None) -> "Candidates":
        if not (names := plain_columns(dataset, settings)):
            raise InputError("A panel is chosen among columns of numbers or categories, and this table has none.")
        rows = np.arange(len(dataset.y)) if rows is None else rows
        most = min(MAX_ROWS, max(500, _MAX_CELLS // len(names)))
        rows = rows[at_most(len(rows), most, 0, dataset.outcome.on(rows).strata)]
        targets = dataset.outcome.on(rows).targets
        shapes = [_shapes(column) for _, column in dataset.X[names].iloc[rows].items()]
        return cls(names, prices_of(names, settings.prices), shapes, targets, rows)

    def order(self, among: Array | slice = slice(None)) -> list[int]:
        """Forward selection on the rows ``among`` ours, by the gain in a ridge regression's marginal likelihood.

        With G a term's Gram matrix and b its products with the targets, both given the terms before it, twice the
        gain is bᵀ(G + λI)⁻¹b/σ² − log det(I + G/λ) for each output.
        """
        targets = self.targets[among] - self.targets[among].mean(axis=0)
        outputs = max(targets.shape[1] - 1, 1)
        terms: dict[tuple[int, ...], Array]
        terms = {(column,): shape[among] - shape[among].mean(axis=0) for column, shape in enumerate(self.shapes)}
        terms |= _pairs([shape[:, 0] for shape in terms.values()], targets)
        members, widths = list(terms), np.array([shape.shape[1] for shape in terms.values()])
        # Narrow terms are padded with a last direction that is all zeros.
        values, steps = np.hstack([*terms.values(), np.zeros((len(targets), 1))]), np.arange(widths.max())
        places = np.where(steps < widths[:, None], (np.cumsum(widths) - widths)[:, None] + steps, -1)
        grams = np.tile(_RIDGE * np.eye(len(steps)), (len(members), 1, 1))
        for gram, shape in zip(grams, terms.values(), strict=True):
            gram[: shape.shape[1], : shape.shape[1]] += shape.T @ shape
        products, left = values.T @ targets, np.vdot(targets, targets)
        factor, taken, order = np.zeros((0, values.shape[1])), list[int](), list[int]()
        while len(order) < min(LARGEST_PANEL, len(self.names)):
            checkpoint()
            explained = (products[places] * np.linalg.solve(grams, products[places])).sum(axis=(1, 2))
            gains = explained * len(targets) * outputs / (left or 1) - outputs * np.linalg.slogdet(grams / _RIDGE)[1]
            gains[taken] = -np.inf
            owed = np.where(np.isin(np.arange(len(self.prices)), order), 0, self.prices)
            best = _best_buy(gains, np.array([*owed, *(owed[list(pair)].sum() for pair in members[len(owed) :])]))
            order += [column for column in members[best] if column not in order]
            for term in [term for term in dict.fromkeys([*members[best], best]) if term not in taken]:
                root, own = np.linalg.cholesky(grams[term]), places[term]
                rows = solve_triangular(root, values[:, own].T @ values - factor[:, own].T @ factor, lower=True)
                fitted, blocks = solve_triangular(root, products[own], lower=True), rows.T[places]
                factor, products = np.vstack([factor, rows]), products - rows.T @ fitted
                left -= np.vdot(fitted, fitted)
                taken.append(term)
                blocks[taken] = 0
                grams -= blocks @ blocks.transpose(0, 2, 1)
        return order[:LARGEST_PANEL]

    def within(self, order: list[int], size: int, budget: float) -> list[int]:
        """The first ``size`` of ``order`` that can be bought, passing over any that would break the budget."""
        bought: list[int] = []
        for column in order:
            if len(bought) < size and self.prices[[*bought, column]].sum() <= budget * (1 + 1e-9):
                bought.append(column)
        return bought


def prices_of(names: Sequence[str], prices: Mapping[str, float]) -> Array:
    return np.array([prices.get(name, USUAL_PRICE) for name in names])


@one_thread()
def chosen_afresh(dataset: Dataset, settings: Settings, trainings: list[Array]) -> list[tuple[str, ...]] | None:
    """What the search that gave ``settings.panel`` gives on each set of rows, or None if it did not give that panel."""
    whole, size = Candidates.of(dataset, settings), len(set(settings.panel))
    if {whole.names[column] for column in whole.order()[:size]} != set(settings.panel):
        return None
    budget, panels = prices_of(settings.panel, settings.prices).sum(), []
    for rows in trainings:
        part = Candidates.of(dataset, settings, rows)
        order = part.order()
        panels.append(tuple(part.names[column] for column in part.within(order, size, budget) or order[:1]))
    return panels


def _best_buy(gains: Array, prices: Array) -> int:
    """The most gain for the price: among gains that sampling error would hardly give, or failing those among any."""
    for bar in (2 * np.log(len(gains)), 0):
        if (gains > bar).any():
            return int(np.argmax(np.where(gains > bar, gains / (prices + 1e-6 * (prices.max() or 1)), -np.inf)))
    return int(np.argmax(gains))


def _shapes(column: pd.Series) -> Array:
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


def _pairs(trends: list[Array], targets: Array) -> dict[tuple[int, ...], Array]:
    """The products of two trends that go with the targets beyond chance. Neither of the two need do so alone."""
    if not 2 <= len(trends) <= MAX_PAIRED:
        return {}
    values, (firsts, seconds) = np.column_stack(trends), np.triu_indices(len(trends), 1)
    scores, squares = np.zeros(len(firsts)), values**2
    for target in targets.T[-1:] if targets.shape[1] == 2 else targets.T:
        checkpoint()
        sums, spread = (values.T * target) @ values, (squares.T * target**2) @ squares
        scores = np.maximum(scores, (sums**2 / (spread + 1e-12))[firsts, seconds])
    best = [i for i in np.argsort(-scores, kind="stable")[:_PAIRS] if scores[i] > chi2.isf(0.05 / len(scores), 1)]
    products = {(int(firsts[i]), int(seconds[i])): values[:, firsts[i]] * values[:, seconds[i]] for i in best}
    return {pair: (product - product.mean())[:, None] for pair, product in products.items()}
