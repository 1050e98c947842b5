"""Read one file, or several that are to be joined: files, the tables in a zip file, or a workbook's sheets."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import combinations
from os import PathLike
from pathlib import Path, PurePath
from typing import Any

from mkl_core.errors import InputError
from mkl_core.phrases import choices_for, quote, quoted
from mkl_core.reading.joining import Joined, join_tables
from mkl_core.reading.limits import check_size
from mkl_core.reading.names import unique_names
from mkl_core.reading.options import OPTIONS, Guess, ReadOptions
from mkl_core.reading.packed import several_tables
from mkl_core.reading.row_ids import HEADER, id_columns
from mkl_core.reading.table import TABLE_TYPES, Table, file_contents, read_with, unpacking

MAX_SOURCES = 30
File = tuple[str | None, bytes]  # a name, if it has one, and the contents
_TURNED = Guess("transpose", True, "cases in columns", "Its header holds the ids of the other tables.")


@dataclass(frozen=True)
class Part:
    """One of several tables, not yet read."""

    source: str
    name: str | None
    content: bytes
    options: ReadOptions

    def read(self, **changes: Any) -> Table:
        with self.named_in_errors():
            return read_with(self.content, self.name, replace(self.options, **changes))

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"In {quote(self.source)}: {error}") from error


def read_table(
    source: str | PathLike[str] | bytes,
    *,
    name: str | None = None,
    join: Sequence[str | PathLike[str]] = (),
    **overrides: Any,
) -> Table:
    """Read a table from a file, telling the format from the contents.

    The formats are delimited text, Excel, Parquet, Feather, JSON Lines, SPSS, Stata, SAS, ARFF and LIBSVM, each also in
    gzip or zip. Several tables in a zip file are joined, as by `join_tables`.

    Parameters
    ----------
    source : str, path or bytes
        The path of a file, or its contents.
    name : str, optional
        What to call the file in messages.
    join : sequence of str or path
        More files, to be joined with this one by an id. Each becomes a source, under the name of its file.
    **overrides
        Any of ``sheet``, ``encoding``, ``separator``, ``decimal``, ``thousands``, ``header``, ``skip_rows``,
        ``missing``, ``not_missing``, ``text_columns``, ``transpose``, ``every_row``, ``join_on``, ``join_sheets`` and
        ``files``, as in `ReadOptions`. Whatever is not given is guessed.

    Returns
    -------
    Table
        With these fields.

        frame : DataFrame
            Unique text names. Columns are int64, float64 or text, with NaN for a gap.
        guesses : tuple of Guess
            For each ``option`` that was guessed, its ``value``, how that is ``shown``, and the ``reason``.
        notes : tuple of str
            What was done to the file's contents.
        warnings : tuple of str
            What was ambiguous or could not be read.
        sheets : tuple of str
            The sheets of a workbook; empty for other formats.
        forms : tuple of (str, ColumnForm)
            For each column that was more than plain numbers or text, its ``unit``, ``marks`` and value ``labels``.
        doubtful_word : bytes
            The first word beyond ASCII, if the file is text and not Unicode.
        joined : Joined or None
            For several tables, what `join_tables` says of them, with their ``sources``.
        parts : tuple of (str, Table)
            How each of those was read, with its first rows.

    Raises
    ------
    InputError
        If the file cannot be read as a table, or is over a limit.

    Examples
    --------
    >>> from pathlib import Path
    >>> import mkl_core as mkl
    >>> _ = Path("trial.csv").write_text("dose;outcome\\n1,5;better\\n-99;worse\\n2,25;better\\n")
    >>> table = mkl.read_table("trial.csv", missing=["-99"])
    >>> table.frame["dose"].tolist()
    [1.5, nan, 2.25]
    >>> {guess.option: guess.value for guess in table.guesses}["decimal"]
    ','
    """
    if unknown := sorted(overrides.keys() - OPTIONS):
        raise InputError(f"There is no reading option {quote(unknown[0])}. {choices_for(unknown[0], OPTIONS)}")
    return read_files(named_files(source, name, join), ReadOptions(**overrides))


def named_files(
    source: str | PathLike[str] | bytes, name: str | None, join: Sequence[str | PathLike[str]]
) -> list[File]:
    """One file needs no name."""
    more = [join] if isinstance(join, str | PathLike) else join
    if more and isinstance(source, str | PathLike):
        name = name or Path(source).name
    return [(name, file_contents(source)), *((Path(path).name, file_contents(path)) for path in more)]


def read_files(files: Sequence[File], options: ReadOptions) -> Table:
    if len(parts := parts_of(files, options)) == 1:
        return read_with(parts[0].content, parts[0].name, parts[0].options)
    tables = {part.source: part.read() for part in parts}
    if len(files) == 1:
        _refuse_like_tables(parts, tables)
    asked = {part.source: part.options.join_on for part in parts}
    try:
        ids = id_columns({source: table.frame for source, table in tables.items()}, asked)
    except InputError as error:
        raise InputError(f"{error} If the tables do not belong together, choose one.") from None
    for part in [part for part in parts if ids[part.source] == HEADER and not part.options.transpose]:
        turned = part.read(transpose=True)  # from the cells, so that each measurement gets its own type
        tables[part.source] = replace(turned, guesses=(*turned.guesses, _TURNED))
        ids[part.source] = turned.frame.columns[0]
    turned_ones = {part.source for part in parts if part.options.transpose or _TURNED in tables[part.source].guesses}
    # A turned table's corner names its measurements, and not its ids.
    usual = next((ids[source] for source in tables if source not in turned_ones), "id")
    on = {source: usual if source in turned_ones else ids[source] for source in tables}
    frames = {source: table.frame.rename(columns={ids[source]: on[source]}) for source, table in tables.items()}
    return joined_table(tables, replace(join_tables(frames, on), own_ids=ids))


def _refuse_like_tables(parts: list[Part], tables: dict[str, Table]) -> None:
    """Such as training and test rows, whose ids may both count from 1."""
    for one, other in combinations(parts, 2):
        narrow, wide = sorted((set(tables[part.source].frame) for part in (one, other)), key=len)
        if len(narrow) > 1 and narrow <= wide and len(wide - narrow) <= 1 and not one.options.join_on:
            names = quoted(part.options.sheet or part.name for part in (one, other))
            raise InputError(
                f"{names} have the same columns, so they seem to hold other cases, and not other measurements. "
                "Choose one, or give them as separate files to join them all the same."
            )


def joined_table(tables: dict[str, Table], joined: Joined) -> Table:
    """With what the reader said of each table, under its source's name."""

    def told(kind: str) -> list[str]:
        return [f"In {quote(source)}: {text}" for source, table in tables.items() for text in getattr(table, kind)]

    forms = tuple(
        (joined.renamed[source].get(name, name), form) for source, table in tables.items() for name, form in table.forms
    )
    parts = tuple((source, replace(table, frame=table.frame.head().copy())) for source, table in tables.items())
    notes = (*joined.notes, *told("notes"))
    return Table(joined.frame, (), notes, tuple(told("warnings")), forms=forms, joined=joined, parts=parts)


def parts_of(files: Sequence[File], options: ReadOptions) -> list[Part]:
    """The first table takes the ``options`` themselves, and the others only their gaps, text columns and id."""
    check_size(sum(len(content) for _, content in files))
    found: list[tuple[str, str | None, bytes, str | None]] = []
    for name, content in files:
        with unpacking(name):
            members = several_tables(content, TABLE_TYPES)
        if members:
            found += [(source_name(member), member, held, None) for member, held in members]
        elif options.join_sheets and not found and len(sheets := read_with(content, name, options).sheets) > 1:
            found += [(sheet, name, content, sheet) for sheet in sheets]
        else:
            found.append((source_name(name), name, content, None))
    if len(found) > MAX_SOURCES:
        raise InputError(f"There are {len(found):,} tables, and at most {MAX_SOURCES} can be joined. Choose fewer.")
    if len(found) == 1:
        return [Part(found[0][0], found[0][1], found[0][2], options)]
    parts: list[Part] = []
    for source, (_, name, content, sheet) in zip(unique_names([own[0] for own in found]), found, strict=True):
        own = options.of_file(source, is_first=not parts)
        parts.append(Part(source, name, content, replace(own, sheet=sheet or own.sheet)))
    return parts


def source_name(file_name: str | None) -> str:
    """Such as "rna" for "data/rna.tsv.gz"."""
    path = PurePath(file_name or "table")
    return PurePath(path.stem).stem if path.suffix.lower() in (".gz", ".zip") else path.stem
