"""The one fitted step from a table to numbers: fill gaps, code categories and text, scale."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer

from mkl_core.arrays import Array
from mkl_core.data.schema import Rows, Schema
from mkl_core.errors import InputError
from mkl_core.lazy import cached_property
from mkl_core.limits import MAX_ENCODED_CATEGORIES, MIN_GAPS_FOR_LEVEL
from mkl_core.resources import require_memory
from mkl_core.stats import wild
from mkl_core.stats.moments import mean_and_spread, median
from mkl_core.stats.weights import of_rows, repeats

MAX_TERMS = 1_000
_LEAST_SPAN = 1e-150  # below it, squares are lost


@dataclass(frozen=True)
class CategoryCoder:
    """One-hot codes, scaled together so that the column counts as one unit. A new or very rare level is all zeros.

    Gaps are a level like any other, "", if there are enough to learn from. Otherwise they take the commonest.
    """

    levels: tuple[str, ...]
    centre: Array
    gain: float

    @classmethod
    def fit(
        cls,
        words: Array,
        standardize: bool,
        max_levels: int,
        min_gaps: int = MIN_GAPS_FOR_LEVEL,
        weights: Array | None = None,
    ) -> "CategoryCoder":
        counts = _tally(words, weights)
        blank, total = counts[""], len(words) if weights is None else weights.sum()
        if (blank if repeats(weights) is not None else (words == "").sum()) < min_gaps:
            del counts[""]
        levels = tuple(sorted(counts, key=lambda word: (-counts[word], word))[:max_levels]) or ("",)
        shares = np.array([counts[word] for word in levels], dtype=float)
        shares[0] += 0 if counts[""] and "" in levels else blank
        shares /= total
        variance = float(shares @ (1 - shares))
        if not standardize:
            return cls(levels, np.zeros(len(levels)), 1.0)
        return cls(levels, shares, variance**-0.5 if variance > 1e-12 else 0.0)

    @property
    def width(self) -> int:
        return len(self.levels)

    def __call__(self, words: Array) -> Array:
        codes = pd.Index(self.levels, dtype=object).get_indexer(words)
        codes[(codes < 0) & (words == "")] = 0
        return ((codes[:, None] == np.arange(self.width)) - self.centre) * self.gain


@dataclass(frozen=True)
class TextCoder:
    """TF-IDF over the commonest terms, with each row at unit length."""

    terms: tuple[str, ...]
    rarity: Array

    @classmethod
    def fit(cls, words: Array, max_terms: int = MAX_TERMS, weights: Array | None = None) -> "TextCoder":
        split = CountVectorizer().build_analyzer()
        held, total = [set(split(text)) for text in words], len(words) if weights is None else weights.sum()
        each = None if weights is None else np.repeat(weights, list(map(len, held)))
        documents = _tally((term for terms in held for term in terms), each)
        terms = tuple(sorted(documents, key=lambda term: (-documents[term], term))[:max_terms]) or ("",)
        return cls(terms, 1 + np.log((1 + total) / (1 + np.array([documents[term] for term in terms]))))

    @property
    def width(self) -> int:
        return len(self.terms)

    def __call__(self, words: Array) -> Array:
        weighted = CountVectorizer(vocabulary=self.terms).transform(words).toarray() * self.rarity
        return weighted / np.maximum(np.linalg.norm(weighted, axis=1, keepdims=True), 1e-300)


@dataclass(frozen=True)
class Encoder:
    """Turns `Rows` into an array (rows, width): the number columns first, then each word column's codes.

    ``bounds``, of shape (2, numbers), is the least and the most that each number counts as. It is None unless the
    encoder was fitted to ``tame`` wild cells, and found some. Each ``flagged`` column has one more place at the end,
    which says whether it has a gap. After those, each of the ``flagged_sources`` has one for whether it is lacking.

    A source's columns are scaled on the rows that have it. The other rows lie at its centre.
    """

    schema: Schema
    fill: Array
    centre: Array
    gain: Array
    coders: list[CategoryCoder | TextCoder]
    bounds: Array | None = None
    flagged: tuple[str, ...] = ()
    flagged_sources: tuple[str, ...] = ()

    @classmethod
    def fit(
        cls,
        schema: Schema,
        rows: Rows,
        standardize: bool = True,
        max_levels: int | None = None,
        max_terms: int | None = None,
        min_gaps_for_level: int | None = None,
        tame: bool = False,
        weights: Array | None = None,
    ) -> "Encoder":
        max_levels, max_terms = max_levels or MAX_ENCODED_CATEGORIES, max_terms or MAX_TERMS
        gaps, min_gaps = np.isnan(rows.numbers), min_gaps_for_level or MIN_GAPS_FOR_LEVEL
        fill = median(rows.numbers, weights)
        for column in np.flatnonzero(gaps.any(axis=0)):
            seen = ~gaps[:, column]
            fill[column] = median(rows.numbers[seen, column], of_rows(weights, seen)) if seen.any() else 0.0
        centre, gain = np.zeros_like(fill), np.ones_like(fill)
        measured = np.array([name not in schema.ids for name in schema.number_columns], dtype=bool)
        bounds = _wild_bounds(rows.numbers, measured, repeats(weights)) if tame else None
        had, had_words = np.hsplit(~schema.absent(rows), [len(fill)])
        if standardize:
            filled = np.where(gaps, fill, rows.numbers)
            if bounds is not None:
                np.clip(filled, bounds[0], bounds[1], out=filled)
            mean, spread = mean_and_spread(filled, weights)
            for column in np.flatnonzero(had.any(axis=0) & ~had.all(axis=0)):
                own = had[:, column]
                mean[column], spread[column] = mean_and_spread(filled[own, column], of_rows(weights, own))
            varies = np.ptp(filled, axis=0) > 1e-14 * np.abs(mean)
            centre[measured] = mean[measured]
            varies &= spread >= np.finfo(float).tiny
            gain[measured] = np.divide(1, spread, out=np.zeros_like(spread), where=varies)[measured]
        elif tame:
            _require_workable_scale(schema, rows.numbers)
        had_words[:, ~had_words.any(axis=0)] = True
        coders = [
            TextCoder.fit(words, max_terms, weights)
            if schema.kinds[name] == "text"
            else CategoryCoder.fit(words[own], standardize, max_levels, min_gaps, of_rows(weights, own))
            for name, words, own in zip(schema.word_columns, rows.words.T, had_words.T, strict=True)
        ]
        return cls(schema, fill, centre, gain, coders, bounds)

    def flagging_gaps(self, rows: Rows, least: int) -> "Encoder":
        """With a flag for each column that has a gap in at least ``least`` of the rows."""
        often = (rows.blanks & ~self.schema.absent(rows)).sum(axis=0) >= least
        return replace(self, flagged=tuple(compress(self.slots, often)))

    def flagging_sources(self, rows: Rows) -> "Encoder":
        """With a flag for each source that any of the rows lack."""
        return replace(self, flagged_sources=tuple(map(str, self.schema.having(rows))))

    @cached_property
    def source_flags(self) -> dict[str | None, int]:
        """Where each source's flag lies in the encoded array."""
        return {name: place for place, name in enumerate(self.flagged_sources, self.width - len(self.flagged_sources))}

    def absent(self, rows: Rows) -> Array:
        """`Schema.absent`, for each encoded position before the flags."""
        return np.repeat(self.schema.absent(rows), list(map(len, self.slots.values())), axis=1)

    @cached_property
    def slots(self) -> dict[str, range]:
        """Where each table column lies in the encoded array."""
        slots = {name: range(i, i + 1) for i, name in enumerate(self.schema.number_columns)}
        start = len(slots)
        for name, coder in zip(self.schema.word_columns, self.coders, strict=True):
            slots[name] = range(start, start + coder.width)
            start += coder.width
        return slots

    @property
    def width(self) -> int:
        return len(self.fill) + sum(coder.width for coder in self.coders) + len(self.flagged + self.flagged_sources)

    def positions(self, columns: Iterable[str]) -> list[int]:
        return [position for name in columns for position in (*self.slots[name], *self._flag_slots.get(name, ()))]

    @cached_property
    def measured(self) -> Array:
        """A mask of the positions that come from numbers, categories and sources, and not from text or ids."""
        columns = (name for name, kind in self.schema.kinds.items() if kind in ("number", "category"))
        return np.isin(np.arange(self.width), [*self.positions(columns), *self.source_flags.values()])

    @cached_property
    def _flag_slots(self) -> dict[str, list[int]]:
        first = self.width - len(self.flagged + self.flagged_sources)
        return {name: [place] for place, name in enumerate(self.flagged, first)}

    def __call__(self, rows: Rows) -> Array:
        if self.coders:
            require_memory(
                24.0 * len(rows) * self.width,
                f"Coding {len(rows):,} rows as {self.width:,} numbers each",
                "Use fewer rows, or leave out text columns and those with many categories.",
            )
        numbers = np.where(np.isnan(rows.numbers), self.fill, rows.numbers)
        if self.bounds is not None:
            np.clip(numbers, self.bounds[0], self.bounds[1], out=numbers)
        numbers -= self.centre
        numbers *= self.gain
        coded = [coder(words) for coder, words in zip(self.coders, rows.words.T, strict=True)]
        lacking = self.schema.lacking(rows)
        # A flag is not standardised, or a rare gap would outweigh every value.
        if self.flagged:
            gaps = rows.blanks & ~self.schema.absent(rows)
            coded.append(2.0 * gaps[:, pd.Index(list(self.slots)).get_indexer(self.flagged)])
        if self.flagged_sources:
            coded.append(2.0 * lacking[:, pd.Index(list(self.schema.sources)).get_indexer(self.flagged_sources)])
        points = np.hstack([numbers, *coded]) if coded else numbers
        if lacking.any():
            absent = self.absent(rows)
            absent[:, : len(self.fill)] &= (self.centre != 0) | (self.gain != 1)  # an unscaled number keeps its fill
            points[:, : absent.shape[1]][absent] = 0
        return points


def _tally(words: Iterable[str], weights: Array | None) -> Counter[str]:
    if weights is None:
        return Counter(words)
    counts = Counter[str]()
    for word, weight in zip(words, weights.tolist(), strict=True):
        counts[word] += weight
    return counts


def _require_workable_scale(schema: Schema, numbers: Array) -> None:
    spans = np.fmax.reduce(numbers) - np.fmin.reduce(numbers)
    if (tiny := np.flatnonzero((spans > 0) & (spans < _LEAST_SPAN))).size:
        raise InputError(
            f"Column “{schema.number_columns[tiny[0]]}” varies by only {spans[tiny[0]]:.2g}, which is too little to "
            "work with as it is. Standardise the columns, or give it a smaller unit."
        )


def _wild_bounds(numbers: Array, measured: Array, counts: Array | None) -> Array | None:
    bounds = np.tile([[-np.inf], [np.inf]], len(measured))
    for column in np.flatnonzero(measured):
        bounds[:, column] = wild.bounds(numbers[:, column], counts)
    return bounds if np.isfinite(bounds).any() else None


@dataclass(frozen=True)
class RankCoder:
    """Each value's mid-rank among the rows it was fitted on, within [0, 1]."""

    ordered: Array

    @classmethod
    def fit(cls, points: Array) -> "RankCoder":
        return cls(np.sort(points.T, axis=1))

    def __call__(self, points: Array) -> Array:
        ranks = np.empty_like(points)
        for column, (known, values) in enumerate(zip(self.ordered, points.T, strict=True)):
            ranks[:, column] = known.searchsorted(values, "left") + known.searchsorted(values, "right")
        return ranks / (2 * self.ordered.shape[1])
