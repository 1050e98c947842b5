"""What a model remembers of its study."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TrainingFile:
    """How the training file was read, beyond the marks in `Origin`.

    ``columns`` are all of its columns in order, and ``worded`` those that held text. ``used`` pairs each reading option
    with the value that it had, whether that was set or guessed.
    """

    columns: tuple[str, ...]
    worded: tuple[str, ...]
    used: tuple[tuple[str, str | int | bool], ...]
    not_missing: tuple[str, ...]
    text_columns: tuple[str, ...]


@dataclass(frozen=True)
class Origin:
    """With it, new files are read and answered as the training file was. The marks are those that the user set."""

    target: str
    id_column: str | None
    confidence_level: float
    missing: tuple[str, ...]
    decimal: str | None = None
    thousands: str | None = None
    file: TrainingFile | None = None
    dates: tuple[tuple[str, str], ...] = ()
    class_levels: tuple[tuple[str, float], ...] = ()
