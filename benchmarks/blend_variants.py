"""Other members, ridges and losses for the blend. Choices are made on five sets; `--unseen` reports the other five."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

import mkl_core as mkl
from benchmarks.ambiguity import measure, summarise
from benchmarks.harness import CHOOSING, UNSEEN, parser, split, table
from mkl_core.arrays import Array
from mkl_core.conformal.blend.full import FullBlend
from mkl_core.conformal.blend.members import BlendSpec, Member
from mkl_core.conformal.blend.stacking import stack_weights
from mkl_core.conformal.pvalues import p_values
from mkl_core.models.inputs import as_frame
from mkl_core.resources import one_thread


class HingeBlend(FullBlend):
    """Squared hinge loss for the weights: rows already past the margin stop counting. Two classes only."""

    def weights(self, base: Array, slope: Array, candidates: Array) -> Array:
        weights = super().weights(base, slope, candidates)
        for code, (label,) in enumerate(candidates):
            margins = (base[:, 0] + label * slope) * np.append(self._targets[0], label)
            for _ in range(4):
                counted = margins * (weights[:, code, None] @ margins < 1)
                weights[:, code] = stack_weights(
                    counted @ counted.swapaxes(1, 2), counted.sum(axis=2), self.spec.shrinkage
                )
        return weights


@one_thread()
def one_split(data: Path, name: str, seed: int) -> dict[str, tuple[Array, Array]]:
    X, y, new, truth = split(table(data, name), seed)
    default = BlendSpec.of(None, as_frame(X), True)
    wide = Member(mkl.Gaussian(stretch=1 / 0.3), default.members[0].column_sets)
    earlier = [wide if member.on_ranks and member.kernel.family == "Gaussian" else member for member in default.members]
    specs = {
        "Default": default,
        "A wide Gaussian in place of the one on ranks": replace(default, members=earlier),
        "That, with ridges 0.2 and 3": replace(default, members=earlier, ridges=(0.2, 3.0)),
        "Equal weights": replace(default, shrinkage=1e9),
        "Squared hinge loss for the weights": default,
    }
    found, rows = {}, default.schema.read(as_frame(X))
    for variant, spec in specs.items():
        blend: Any = mkl.ConformalMKLClassifier().fit(X, y)._full_blend(spec, rows, y, None)
        if "hinge" in variant:
            blend = HingeBlend(*(getattr(blend, entry.name) for entry in fields(blend)))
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
