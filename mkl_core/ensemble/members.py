"""The members of the blends: each is one entry in `MEMBERS`."""

from dataclasses import dataclass, field, replace

from mkl_core.arrays import Array
from mkl_core.kernels.families import Additive, Gaussian, Kernel, Laplace, Linear
from mkl_core.kernels.lacking import known, only

ADDED = "Your "  # how the name of a member that the user added begins

Coded = tuple[Array, Array]  # rows' encoded values, and their ranks


@dataclass(frozen=True)
class Member:
    """A kernel on the columns' values or ranks, with a machine for each ridge. A quantity has ridges of its own.

    A ``focused`` one sees only the columns that matter, weighted. Another is the mean over its ``column_sets``.
    One with ``landmarks`` serves big tables of classes, and the others serve all other tables. One that the user
    added has a ``name``, and perhaps a ``source``.
    """

    kernel: Kernel
    ridges: tuple[float, ...] = ()
    on_ranks: bool = False
    focused: bool = False
    landmarks: int = 0
    column_sets: list[tuple[str, ...]] = field(default_factory=list)
    name: str = ""
    source: str | None = None

    @property
    def label(self) -> str:
        if self.name:
            return self.name
        name = "Additive" if self.kernel.family.lower().startswith("additive") else self.kernel.label
        return name + " on ranks" * self.on_ranks + ", focused" * self.focused


@dataclass(frozen=True)
class BoostedTrees:
    """A member for big tables of classes, grown on the columns that matter."""

    label: str = "Boosted trees"
    focused: bool = True


MEMBERS: tuple[Member | BoostedTrees, ...] = (
    Member(Linear(), (0.2, 10.0)),
    Member(Gaussian(), (0.2, 10.0)),
    Member(Gaussian(stretch=1 / 4), (0.2,)),
    Member(Laplace(), (0.2,)),
    Member(Gaussian(stretch=1 / 4), (0.2,), on_ranks=True),
    Member(Laplace(), (0.2, 10.0), on_ranks=True),
    Member(Laplace(stretch=1 / 3), (0.2,), on_ranks=True),
    Member(Additive(), (1.0, 10.0), on_ranks=True),
    # A model file holds one ridge for each of these three.
    Member(Linear(), (10.0,), focused=True),
    Member(Gaussian(), (0.5,), focused=True),
    Member(Laplace(), (1.0,), on_ranks=True, focused=True),
    # A model file holds these in this order: plain kernels, focused kernels, trees.
    Member(Linear(), (0.2, 10.0), landmarks=1_200),
    Member(Gaussian(), (0.2,), landmarks=400),
    Member(Gaussian(), (0.2,), focused=True, landmarks=400),
    Member(Gaussian(stretch=1 / 2), (0.2,), on_ranks=True, focused=True, landmarks=700),
    Member(Laplace(), (0.3,), on_ranks=True, focused=True, landmarks=700),
    BoostedTrees(),
)


def exact_members(focused: bool) -> list[Member]:
    """Those that exact ridge can fit. A quantity keeps them on a big table too."""
    return [own for own in MEMBERS if isinstance(own, Member) and not own.landmarks and own.focused == focused]


def big_table_members() -> list[Member | BoostedTrees]:
    return [own for own in MEMBERS if not isinstance(own, Member) or own.landmarks]


@dataclass(frozen=True)
class Term:
    """A member as fitted: its kernel on some positions of the rows' values or ranks, multiplied by any ``scales``.

    A row lacks the member's source if it has a flag at the position ``source_flag``.
    """

    kernel: Kernel
    positions: list[int]
    on_ranks: bool
    scales: Array | None = None
    label: str = ""
    source_flag: int | None = None

    def view(self, coded: Coded) -> Array:
        columns = coded[self.on_ranks]
        if len(self.positions) < columns.shape[1]:  # terms on all columns share one array
            columns = columns[:, self.positions]
        having = None if self.source_flag is None else coded[0][:, self.source_flag] == 0
        return only(columns if self.scales is None else columns * self.scales, having)

    def resolved(self, coded: Coded, width_rows: int) -> "Term":
        return replace(self, kernel=self.kernel.resolved_on_sample(known(self.view(coded)), width_rows))


def part_of(coded: Coded, rows: Array | slice) -> Coded:
    return coded[0][rows], coded[1][rows]
