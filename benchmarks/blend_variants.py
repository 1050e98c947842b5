"""Other members and ridges for the blend. Choices are made on five sets; `--unseen` reports the other five."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import mkl_core as mkl
from benchmarks.ambiguity import measure, summarise
from benchmarks.harness import CHOOSING, UNSEEN, parser, split, table
from mkl_core.arrays import Array
from mkl_core.conformal.blend.members import BlendSpec
from mkl_core.conformal.pvalues import p_values
from mkl_core.models.inputs import as_frame
from mkl_core.resources import one_thread


@one_thread()
def one_split(data: Path, name: str, seed: int) -> dict[str, tuple[Array, Array]]:
    X, y, new, truth = split(table(data, name), seed)
    default = BlendSpec.of(None, as_frame(X), True)
    specs = {
        "Default": default,
        "No focused members": replace(default, focus=None),
        "Both ridges on every kernel": replace(default, members=[replace(m, ridges=()) for m in default.members]),
        "Equal weights": replace(default, shrinkage=1e9),
    }
    found, rows = {}, default.schema.read(as_frame(X))
    for variant, spec in specs.items():
        blend: Any = mkl.ConformalMKLClassifier(per_class=False).fit(X, y)._full_blend(spec, rows, y, None)
        found[variant] = (p_values(blend.rank_counts(default.schema.read(as_frame(new)), False)), truth)
    return found


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--splits", type=int, default=10)
    arguments.add_argument("--jobs", type=int, default=-1)
    arguments.add_argument("--unseen", action="store_true")
    options = arguments.parse_args()
    summarise(
        "Variant",
        measure(one_split, options.data, UNSEEN if options.unseen else CHOOSING, options.splits, options.jobs),
    )


if __name__ == "__main__":
    main()
