"""What a user can override when a file is read, and the record of what was guessed instead."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from mkl_core.errors import InputError
from mkl_core.phrases import quote


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for `read_table`, as `Settings` keeps them. None means "guess". Each is also an attribute.

    Parameters
    ----------
    sheet : str, optional
        The sheet of a workbook.
    encoding : str, optional
        Any text encoding that Python knows.
    separator : str, optional
        One character; " " stands for runs of white space.
    decimal : {".", ","}, optional
        The decimal mark.
    thousands : {"", ",", ".", " ", "'"}, optional
        The empty string means that digits are not grouped.
    header : bool, optional
        Whether the first row of the table holds column names.
    skip_rows : int, optional
        Rows of the file above the table, blank ones included.
    missing : tuple of str
        Further cell values that mean "missing".
    text_columns : tuple of str
        Columns kept as written: only blank cells and those in `missing` are gaps. Unknown names are ignored.
    not_missing : tuple of str
        Cell values that are not gaps, although they usually would be, such as "NA" for North America. A column of
        measurements cannot hold one, so there it is still a gap, with a warning.
    transpose : bool, default=False
        Whether each case is a column of the file, rather than a row.
    every_row : bool, default=False
        Whether blank and nearly blank rows within the table are kept as cases, so that no later row moves up.
    join_on : str, optional
        The column of ids by which several tables are joined.
    join_sheets : bool, default=False
        Whether every sheet of a workbook is read, and joined as a source.
    files : mapping of str to ReadOptions or dict
        Each source's own options, by its name. A source without any takes `missing`, `not_missing`, `text_columns`
        and `join_on` from here, and the first source takes the others too.

    Examples
    --------
    >>> import mkl_core as mkl
    >>> settings = mkl.Settings("outcome", reading=mkl.ReadOptions(decimal=",", missing=["-99"]))
    >>> mkl.Settings.from_json(settings.to_json()).reading.missing
    ('-99',)
    """

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    missing: tuple[str, ...] = ()
    text_columns: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    transpose: bool = False
    every_row: bool = False
    join_on: str | None = None
    join_sheets: bool = False
    files: tuple[tuple[str, "ReadOptions"], ...] = ()

    def __post_init__(self) -> None:
        # JSON brings lists, which cannot be hashed.
        for name in ("missing", "text_columns", "not_missing"):
            given = getattr(self, name) or ()
            values = [given] if isinstance(given, str | int | float) else given
            object.__setattr__(self, name, tuple(map(str, values)))
        if self.separator in ("\\t", "tab"):
            object.__setattr__(self, "separator", "\t")
        object.__setattr__(self, "files", _by_source(self.files))
        self._check()

    def given(self) -> dict[str, Any]:
        """The options that are set, as plain values."""
        plain = ReadOptions()
        given = {name: value for name in OPTIONS if (value := getattr(self, name)) != getattr(plain, name)}
        return given | ({"files": {source: own.given() for source, own in self.files}} if self.files else {})

    def of_file(self, source: str, is_first: bool) -> "ReadOptions":
        """Those for one of several tables."""
        shared = {name: getattr(self, name) for name in _FOR_ALL_FILES}
        base = replace(self, files=(), join_sheets=False) if is_first else ReadOptions(**shared)
        return replace(base, **dict(self.files).get(source, ReadOptions()).given())

    def with_file(self, source: str, own: "ReadOptions") -> "ReadOptions":
        others = {name: options for name, options in self.files if name != source}
        return replace(self, files=tuple((others | ({source: own} if own.given() else {})).items()))

    def _check(self) -> None:
        separator = self.separator
        if separator is not None and not (len(separator) == 1 and separator.isascii() and separator not in '"\r\n\0'):
            raise InputError(f"The separator {quote(separator)} cannot be used. Give one character, such as “;”.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark {quote(self.decimal)} cannot be used. Choose “.” or “,”.")
        if self.thousands not in (None, "", ",", ".", " ", "'"):
            raise InputError(
                f"The thousands separator {quote(self.thousands)} cannot be used. "
                "Choose a comma, a point, a space, an apostrophe or none."
            )
        if self.decimal is not None and self.decimal == self.thousands:
            raise InputError(
                f"{quote(self.decimal)} cannot be both the decimal mark and the thousands separator. Change one."
            )
        if self.header not in (None, True, False):
            raise InputError(f"The header option is {quote(self.header)}. Give true or false.")
        if self.transpose not in (True, False):
            raise InputError(f"The transpose option is {quote(self.transpose)}. Give true or false.")
        if both := [marker for marker in self.missing if marker in self.not_missing]:
            raise InputError(f"{quote(both[0])} is listed both as a gap and as not a gap. Take it off one list.")
        if self.skip_rows is not None and not (isinstance(self.skip_rows, int) and self.skip_rows >= 0):
            raise InputError(f"The number of rows to skip is {quote(self.skip_rows)}. Give a whole number from 0 up.")


OPTIONS = [entry.name for entry in fields(ReadOptions)]
_FOR_ALL_FILES = ("missing", "not_missing", "text_columns", "every_row", "join_on")


def _by_source(files: Any) -> tuple[tuple[str, ReadOptions], ...]:
    try:
        pairs = dict(files or ()).items()
        return tuple(
            (str(name), ReadOptions(**own) if isinstance(own, Mapping) else replace(own)) for name, own in pairs
        )
    except (TypeError, ValueError) as error:
        raise InputError(f"The options for each file are of the wrong form: {error}") from None


@dataclass(frozen=True)
class Guess:
    """One thing the reader decided. Passing `value` as the override `option` has the same effect."""

    option: str
    value: str | int | bool
    shown: str
    reason: str


@dataclass
class ReadingLog:
    """What the steps of reading have to tell the user."""

    guesses: list[Guess] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    sheets: tuple[str, ...] = ()
    doubtful_word: bytes = b""

    def guess(self, option: str, value: str | int | bool, shown: str, reason: str) -> None:
        self.guesses.append(Guess(option, value, shown, reason))
