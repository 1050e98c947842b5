"""What a model remembers of its study."""

from dataclasses import dataclass

from mkl_core.reading.cells import ColumnForm


@dataclass(frozen=True)
class TrainingFile:
    """How the training file was read, beyond the marks in `Origin`.

    ``columns`` are all of its columns in order, and ``worded`` those that held text. ``used`` pairs each reading option
    with the value that it had, whether that was set or guessed. ``forms`` says how the model's columns were written.
    """

    columns: tuple[str, ...]
    worded: tuple[str, ...]
    used: tuple[tuple[str, str | int | bool], ...]
    not_missing: tuple[str, ...]
    text_columns: tuple[str, ...]
    forms: tuple[tuple[str, ColumnForm], ...] = ()


@dataclass(frozen=True)
class ClassRecord:
    """How one class fared on held-out rows, at the model's own promise.

    Of its ``rows``, a share was ``missed`` (left out of the set), got a ``wrong`` answer, or was ``referred``. The
    class was the clear answer for ``answered`` rows of any class, and a share of those were ``right``.
    """

    label: str
    rows: int
    missed: float
    wrong: float
    referred: float
    answered: int
    right: float


@dataclass(frozen=True)
class Origin:
    """With it, new files are read and answered as the training file was. The marks are those that the user set.

    ``group`` is the column that kept rows together, and ``gap_codes`` has each column's numbers that stand for a gap.
    With ``capped``, a class with too few ranked rows for the level gets the highest that they support.
    """

    target: str
    id_column: str | None
    confidence_level: float
    missing: tuple[str, ...]
    decimal: str | None = None
    thousands: str | None = None
    file: TrainingFile | None = None
    dates: tuple[tuple[str, str], ...] = ()
    class_levels: tuple[tuple[str, float], ...] = ()
    positive: str | None = None
    group: str | None = None
    gap_codes: tuple[tuple[str, tuple[float, ...]], ...] = ()
    capped: bool = False
    tested: tuple[ClassRecord, ...] = ()
