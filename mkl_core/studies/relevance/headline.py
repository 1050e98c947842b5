"""What the heaviest kernel of a sparse fit looks at, and which of those measurements have earned their place."""

from dataclasses import dataclass

from mkl_core.studies.relevance.naming import adds
from mkl_core.studies.relevance.path import RelevanceStudy


@dataclass(frozen=True)
class Lead:
    """Each of the ``sides`` is a measurement, then its stand-ins. A source or other wide kernel has none.

    The ``passenger`` of a pair adds nothing clear to the other measurement.
    """

    sides: list[list[str]]
    passenger: str | None = None
    beyond_noise: bool = True


def lead_of(study: RelevanceStudy, kernel: int) -> Lead:
    if (spec := study.specs[kernel]).source or len(spec.columns) > 2:
        return Lead([])
    task, groups, names = study.task, study.dataset.groups, spec.columns
    sides = [[name, *(other for other in study.stand_ins.get(name, ()) if other not in names)] for name in names]
    if len(names) == 1:
        return Lead(sides, beyond_noise=adds(task, groups, names[0]))
    idle = [name for name, other in (names, names[::-1]) if not adds(task, groups, name, other)]
    # If neither adds to the other, they may be two measures of one thing.
    beyond_noise = len(idle) < 2 or any(adds(task, groups, name) for name in names)
    return Lead(sides, idle[0] if len(idle) == 1 else None, beyond_noise)
