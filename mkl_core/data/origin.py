"""What a model remembers of its study."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Origin:
    """With it, new files are read and answered as the training file was."""

    target: str
    id_column: str | None
    confidence_level: float
    missing: tuple[str, ...]
    decimal: str | None = None
    thousands: str | None = None
    not_missing: tuple[str, ...] = ()
    transpose: bool = False
    dates: tuple[tuple[str, str], ...] = ()
