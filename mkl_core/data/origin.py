"""What a model remembers of its study."""

from dataclasses import dataclass

from mkl_core.data.horizon import FollowUp
from mkl_core.reading.cells import ColumnForm


@dataclass(frozen=True)
class TrainingFile:
    """How the training file was read.

    ``columns`` are its columns in order, and ``worded`` those that held text. Unless it ``has_all_columns``, more may
    have followed. ``used`` pairs each reading option with its value, whether set or guessed, and ``set_marks`` names
    the marks that the user set. ``forms`` says how the model's columns were written.
    """

    columns: tuple[str, ...]
    worded: tuple[str, ...]
    used: tuple[tuple[str, str | int | bool], ...]
    set_marks: tuple[str, ...]
    not_missing: tuple[str, ...]
    text_columns: tuple[str, ...]
    forms: tuple[tuple[str, ColumnForm], ...] = ()
    has_all_columns: bool = True


@dataclass(frozen=True)
class JoinedFile:
    """One of several training files. Its ``file`` has its own names, and ``renamed`` those that the join changed."""

    source: str
    id_column: str
    renamed: tuple[tuple[str, str], ...]
    missing: tuple[str, ...]
    file: TrainingFile

    @property
    def joined_names(self) -> dict[str, str]:
        """From each column's own name, but for the ids, to the one that the model knows."""
        return {name: name for name in self.file.columns if name != self.id_column} | dict(self.renamed)


@dataclass(frozen=True)
class ClassRecord:
    """How one class fared on held-out rows, at the model's own promise.

    Of its ``rows``, a share was ``missed`` (left out of the set), got a ``wrong`` answer, or was ``referred``. The
    class was the clear answer for ``answered`` rows of any class, and a share of those were ``right``. If the rows
    had weights, the class is that ``share`` of the population.
    """

    label: str
    rows: int
    missed: float
    wrong: float
    referred: float
    answered: int
    right: float
    share: float | None = None


@dataclass(frozen=True)
class Origin:
    """With it, new files are read and answered as the training file was.

    ``group`` is the column that kept rows together, and ``gap_codes`` has each column's numbers that stand for a gap.
    With ``capped``, a class with too few calibration rows for the level gets the highest that they support.
    """

    target: str
    id_column: str | None
    confidence_level: float
    missing: tuple[str, ...]
    file: TrainingFile | None = None
    dates: tuple[tuple[str, str], ...] = ()
    class_levels: tuple[tuple[str, float], ...] = ()
    positive: str | None = None
    group: str | None = None
    gap_codes: tuple[tuple[str, tuple[float, ...]], ...] = ()
    capped: bool = False
    tested: tuple[ClassRecord, ...] = ()
    joined_files: tuple[JoinedFile, ...] = ()
    follow_up: FollowUp | None = None
    weight_column: str | None = None
    prevalence: float | None = None

    @property
    def reserved(self) -> set[str | None]:
        """The outcome, its follow-up time and the weights: no measurement, and no id."""
        return {self.target, self.weight_column, *(self.follow_up.time if self.follow_up else ())}
