"""The cases for a model, from one file or from several that are joined as the training files were."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike

import numpy as np
import pandas as pd

from mkl_core.conformal.protocols import Predictor
from mkl_core.data.origin import JoinedFile
from mkl_core.errors import InputError
from mkl_core.phrases import quote, quoted
from mkl_core.reading.files import File, Part, joined_table, named_files, parts_of
from mkl_core.reading.joining import join_tables
from mkl_core.reading.options import ReadOptions
from mkl_core.reading.table import Table
from mkl_core.studies.deployment.later_file import read_one
from mkl_core.studies.deployment.remembered import origin_of


def read_cases(
    model: Predictor,
    source: str | PathLike[str] | bytes,
    options: ReadOptions = ReadOptions(),
    *,
    name: str | None = None,
    join: Sequence[str | PathLike[str]] = (),
    id_column: str | None = None,
    no_outcome: bool = False,
) -> Table:
    """A file of cases, a row for each, with its columns named, typed and spelled as in the model's training table.

    Every column is returned, the outcome included. One that the file lacks is left for the model to report.

    Parameters
    ----------
    options : ReadOptions
        The user's overrides for this file. They win over what the model remembers.
    name : str, optional
        What to call the file in messages.
    join : sequence of str or path
        More files of the same cases. A source that comes in none of them is taken to be lacking.
    id_column : str, optional
        A further column to keep as written.
    no_outcome : bool
        Says of a file without a header that it has every training column but the outcome.
    """
    return read_case_files(model, named_files(source, name, join), options, id_column, no_outcome)


def read_case_files(
    model: Predictor,
    files: Sequence[File],
    options: ReadOptions,
    id_column: str | None = None,
    no_outcome: bool = False,
) -> Table:
    trained = origin_of(model).joined_files
    sheets = options.sheet is None and sum(dict(own.file.used).get("sheet") == own.source for own in trained) > 1
    parts = parts_of(files, replace(options, join_sheets=options.join_sheets or sheets))
    likes = [_most_like(part, trained) for part in parts]
    if likes == [None]:
        return read_one(model, parts[0], id_column, no_outcome)
    tables, ids, warnings = dict[str, Table](), dict[str, str | None](), list[str]()
    for part, like in zip(parts, likes, strict=True):
        source = like.source if like else part.source
        if source in tables:
            warnings.append(f"Two files hold {quote(source)}. Only the later one, {quote(part.source)}, is used.")
        with part.named_in_errors():
            tables[source] = read_one(model, part, id_column, no_outcome, like)
        ids[source] = part.options.join_on or _id_column(model, tables[source].frame, like)
    first, usual = next(iter(tables)), origin_of(model).id_column
    frames = {source: table.frame for source, table in tables.items()}
    if usual and ids[first] in frames[first] and not any(usual in frames[s] and ids[s] != usual for s in frames):
        # The first table names the ids, and a turned one's corner names its measurements.
        frames[first], ids[first] = frames[first].rename(columns={ids[first]: usual}), usual
    joined = join_tables(frames, ids)
    table = joined_table(tables, joined)
    frame = table.frame.rename(columns={joined.id_column: origin_of(model).id_column or joined.id_column})
    absent = [own for own in trained if own.source not in tables and not _columns(own).intersection(frame)]
    blank = pd.Index(model.columns_).intersection([name for own in absent for name in _columns(own)])
    if lacking := [own.source for own in absent if _columns(own).intersection(model.used_columns_)]:
        warnings.append(f"No file holds {quoted(lacking, 'or')}, so the cases are answered from the rest.")
    frame = pd.concat([frame, pd.DataFrame(np.nan, frame.index, blank)], axis=1)
    notes = table.notes[len(tables) == 1 :]  # one table needs no word on how it was joined
    return replace(table, frame=frame, notes=notes, warnings=(*warnings, *table.warnings))


def _columns(file: JoinedFile) -> frozenset[str]:
    return frozenset(file.joined_names.values())


def _most_like(part: Part, trained: Sequence[JoinedFile]) -> JoinedFile | None:
    """The training file with most of this one's names. None is like a file that has the columns of several."""
    names: set[str] = set()
    with suppress(InputError):
        frame = part.read().frame if trained else pd.DataFrame()
        names = {*frame, *frame.iloc[:, :1].astype("str").to_numpy().ravel()}
    if sum(len(names & _columns(own)) > len(_columns(own)) / 2 for own in trained) > 1:
        return None
    shared = {own: len(names.intersection(own.joined_names)) for own in trained}
    best = [own for own in trained if shared[own] == max(shared.values())]
    named = [own for own in best if own.source.casefold() in part.source.casefold()]
    if named or not any(shared.values()):
        return max(named, key=lambda own: len(own.source), default=None)
    if len(best) > 1:
        raise InputError(
            f"{quote(part.source)} has the columns of {quoted((own.source for own in best), 'or')} alike. Put the name "
            "of its source in the file's name."
        )
    return best[0]


def _id_column(model: Predictor, frame: pd.DataFrame, like: JoinedFile | None) -> str | None:
    usual = (name for name in (like.id_column if like else None, origin_of(model).id_column) if name in frame)
    return next(usual, frame.columns[0] if like and dict(like.file.used).get("transpose") else None)
