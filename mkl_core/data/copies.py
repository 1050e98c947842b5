"""Rows that repeat more often than chance would have them."""

import numpy as np
import pandas as pd
from scipy.stats import poisson

from mkl_core.arrays import Array
from mkl_core.limits import MAX_CLASSES

# With fewer different rows, a table lists a few settings, and grouping them would leave nothing to split.
_FEWEST_KINDS = 12
_ORDERS = 8
# Chance is only estimated, so repeats must pass this many times the estimate, at this level.
_MARGIN, _LEVEL = 2.0, 1e-4
_RARITIES = (0.3, 0.1, 0.01, 1e-3, 1e-5)


def copy_groups(X: pd.DataFrame, y: Array | pd.Series | None = None) -> Array | None:
    """A whole-number code for each row, shared by copies, or None if no rows repeat beyond chance.

    Copies agree in `y` and in every column, apart from ids that never repeat. Rows that are equal because few values
    are possible keep codes of their own.
    """
    outcome = np.zeros(len(X), dtype=np.int64) if y is None else _codes(pd.Series(np.asarray(y).ravel()))
    if len(X) < _FEWEST_KINDS or (found := _equal_rows(X, outcome)) is None:
        return None
    kinds, columns = found
    _, first, counts = np.unique(kinds, return_index=True, return_counts=True)
    if len(counts) < _FEWEST_KINDS:
        return None
    # Classes are judged apart, since often only one was copied. A quantity is one more column.
    classes = outcome[first] if outcome.max() < MAX_CLASSES else np.zeros(len(first), dtype=np.int64)
    columns += [outcome] * int(outcome.max() >= MAX_CLASSES)
    twins = _twins_by_chance([column[first] for column in columns], counts)
    twins[_says_nothing(X.iloc[first])] = np.inf
    sizes = np.ones(len(counts), dtype=np.int64)
    for members in (classes == label for label in np.unique(classes)):
        # Counts share a factor in a table written several times. Without outcomes, they do in a planned design too.
        factor = 1 if y is None else np.gcd.reduce(counts[members] if members.sum() >= _FEWEST_KINDS else counts)
        sizes[members] = _copies_of_each(counts[members], twins[members], int(factor))
    # Among many coincidences, a few pairs that look like copies only show that chance was put too low.
    if sizes.max() < 5 and (counts - counts / sizes).sum() <= 0.1 * (counts - 1).sum():
        return None
    run = pd.Series(kinds).groupby(kinds).cumcount().to_numpy() // sizes[kinds]
    return _crossed(kinds, run)


def _codes(column: pd.Series) -> Array:
    try:
        return pd.factorize(column, use_na_sentinel=False)[0]
    except TypeError:  # cells such as lists
        return pd.factorize(column.map(repr))[0]


def _crossed(first: Array, second: Array) -> Array:
    return pd.factorize(first.astype(np.int64) * (int(second.max()) + 1) + second)[0].astype(np.int64)


def _equal_rows(X: pd.DataFrame, outcome: Array) -> tuple[Array, list[Array]] | None:
    """A code for each kind of row, and the codes of the columns that count. None as soon as all rows differ."""
    kinds = outcome
    columns: list[Array] = []
    taken = None
    for _, column in X.items():
        codes = _codes(column)
        could_be_id = codes.max() + 1 == len(X) and not (column.dtype.kind == "f" and (column % 1 > 0).any())
        if could_be_id or not codes.any():
            continue
        kinds = _crossed(kinds, codes)
        if kinds.max() + 1 == len(X):
            return None
        # Neighbouring indicators that exclude each other are one category, and agree as one.
        ones = column.eq(1).to_numpy(dtype=bool, na_value=False) if _is_indicator(column, codes) else None
        if ones is not None and taken is not None and not (ones & taken).any():
            codes, ones = _crossed(columns.pop(), codes), ones | taken
        columns.append(codes.astype(np.int32))
        taken = ones
    return (kinds, columns) if columns else None


def _is_indicator(column: pd.Series, codes: Array) -> bool:
    return codes.max() == 1 and column.dtype.kind in "biuf" and column.min() == 0 and column.max() == 1


def _says_nothing(rows: pd.DataFrame) -> Array:
    """Rows of one number throughout, such as all zeros or all blank, which many unrelated cases can share."""
    if (numbers := rows.select_dtypes("number").to_numpy(dtype=float, na_value=np.nan)).shape[1] < 3:
        return np.zeros(len(rows), dtype=bool)
    return ~(np.fmin.reduce(numbers, axis=1) < np.fmax.reduce(numbers, axis=1))


def _twins_by_chance(columns: list[Array], counts: Array) -> Array:
    """For each kind of row, how many such rows the other kinds lead one to expect.

    That is the number of other rows that agree with it on some columns, times the shares of its values in the rest,
    each given the column before. Both allow for columns that depend on each other. Columns are added in random
    orders, and the largest figure along the way is kept.
    """
    others = counts.sum() - counts

    def sharing(column: Array) -> Array:
        return np.bincount(column, counts)[column] - counts

    log_shares = []
    for before, column in zip([np.zeros_like(columns[0]), *columns], columns, strict=False):
        overall = (sharing(column) + 1) / (others + 1)
        given = (sharing(_crossed(before, column)) + overall) / (sharing(before) + 1)
        log_shares.append(np.log(np.maximum(overall, given)))
    whole = np.sum(log_shares, axis=0)
    rng, total = np.random.default_rng(0), np.zeros(len(counts))
    for _ in range(_ORDERS):
        rest, best = whole.copy(), np.log(others) + whole
        left, alike = np.arange(len(counts)), np.zeros(len(counts), dtype=np.int64)
        for place in rng.permutation(len(columns)):
            alike = _crossed(alike, columns[place][left])
            agreeing = np.bincount(alike, counts[left])[alike] - counts[left]
            left, alike, agreeing = left[agreeing > 0], alike[agreeing > 0], agreeing[agreeing > 0]
            if not left.size:
                break
            rest[left] -= log_shares[place][left]
            best[left] = np.maximum(best[left], np.log(agreeing) + rest[left])
        total += np.exp(best)
    return total / _ORDERS


def _copies_of_each(counts: Array, twins: Array, usual: int) -> Array:
    """How many rows of each kind go into one group: all of them, or else the `usual` number."""
    copied = (twins < 1) & (poisson.sf(counts - 2, 5 * _MARGIN * twins) < _LEVEL / len(counts))
    for rarity in _RARITIES:
        rare = twins < rarity
        if poisson.sf((counts[rare] > 1).sum() - 1, _MARGIN * twins[rare].sum()) < _LEVEL:
            copied |= rare
            # Common kinds were copied as often as rare ones. Equal rows are interchangeable, so any runs will do.
            usual = max(usual, round(counts[rare].mean()) if rare.sum() >= _FEWEST_KINDS else 1)
            break
    return np.where(copied, counts, np.minimum(counts, usual))
