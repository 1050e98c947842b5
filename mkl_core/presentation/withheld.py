"""What a report keeps back unless it is asked for single rows: cells, row numbers, rare categories and ids."""

import json
import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from mkl_core.data.dataset import Dataset
from mkl_core.data.schema import as_words
from mkl_core.phrases import figure, quote
from mkl_core.studies.calibration.subgroups import SHORT, SubgroupErrors
from mkl_core.studies.calibration.temporal_validation import TimeStudy
from mkl_core.studies.settings import Settings

FEWEST = 5
"""No category is named, and no bin is drawn, with fewer rows than this."""

SUMMARIES_ONLY = (
    f"This report holds no single row's values. Bins and categories of fewer than {FEWEST} rows are left out or "
    "unnamed, and “…” stands for a cell or a row's number."
)
HOLDS_ROWS = "This report holds single rows' values and outcomes, as was asked. Share it as you would the table itself."

_OWN_WORDS = ("missing", "NA", "transpose", "cp1250", "cp1251", ".", ",")
_QUOTE, _QUOTE_TO_THE_LAST = r"(“(?:[^“”]|“[^“”]*”)*”)", r"(“.*”)"
_PLACE_OR_RANGE = re.compile(r"\b[Rr]ows? \d|\d to -?\d")
_FIGURE = re.compile(r"(?<![\w-])-?\d(?:[\d.,:/-]*\d)?(?:e[+-]?\d+)?")


def common_levels(column: pd.Series, groups: np.ndarray | None) -> set[str]:
    """Those that enough rows share. The rows of one group count once, since they may be one person's."""
    units = pd.Series(np.arange(len(column)) if groups is None else groups)
    sizes = units.groupby(as_words(column)).nunique()
    return set(sizes.index[sizes >= FEWEST])


def public_quotes(dataset: Dataset) -> set[str]:
    """The quotations that point to no row: columns, classes and common categories."""
    worded = dataset.X.select_dtypes(exclude="number")
    levels = (level for _, column in worded.items() for level in common_levels(column, dataset.groups))
    return set(map(quote, (*dataset.roles, *dataset.classes, *levels, *_OWN_WORDS)))


def without_cells(text: str, public: set[str]) -> str:
    """A text that quotes anything not ``public``, or gives a row's number or a range, loses that and its figures.

    It goes by what may stay, so that a warning added later is covered too.
    """
    pieces = re.split(_QUOTE if text.count("“") == text.count("”") else _QUOTE_TO_THE_LAST, text, flags=re.DOTALL)
    words, quotes = pieces[::2], pieces[1::2]
    if public.issuperset(quotes) and not any(map(_PLACE_OR_RANGE.search, words)):
        return text
    pieces[::2] = [_FIGURE.sub("…", piece) for piece in words]
    pieces[1::2] = [piece if piece in public else "“…”" for piece in quotes]
    return "".join(pieces)


def small_subgroups(errors: SubgroupErrors, column: pd.Series, groups: np.ndarray | None) -> dict[str, str]:
    """What to call each subgroup that is too small to be named."""
    common = common_levels(column, groups)
    rare = [level for level in errors.subgroups.levels if level not in common]
    return {level: f"(small subgroup {number})" for number, level in enumerate(rare, 1)}


def without_small_cells(errors: SubgroupErrors, names: dict[str, str]) -> SubgroupErrors:
    """A class with few rows in a subgroup stays only if it gets less than the promise, which must not be hidden."""
    table = errors.table
    kept = table["class"].isna() | (table["rows"] >= FEWEST) | (table["verdict"] == SHORT)
    return replace(errors, table=table[kept].replace({"subgroup": names}).reset_index(drop=True))


def with_round_start(study: TimeStudy) -> TimeStudy:
    """The test begins at one row's value. A day is round enough."""
    with suppress(ValueError):
        start = float(study.later.start)
        if not (start.is_integer() and abs(start) < 10_000):
            return replace(study, later=replace(study.later, start=f"about {figure(start, 3)}"))
    return study


def settings_without_ids(settings: Settings) -> str | None:
    """The settings without what a kernel looks up by id. None if no kernel does."""
    blocks = settings.kernels.blocks if settings.kernels else ()
    if not (places := [place for place, block in enumerate(blocks) if block.kernel.reads == "id"]):
        return None
    values = json.loads(settings.to_json())
    for place in places:
        values["kernels"][place] |= dict.fromkeys(blocks[place].kernel.described(), "…")
    return json.dumps(values, indent=2, ensure_ascii=False)
