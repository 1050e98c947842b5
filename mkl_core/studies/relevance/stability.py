"""How often each kernel is chosen when half the rows are left out, beside what shuffled labels give."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.models.sparse_path import PathFitter, SparseTask
from mkl_core.models.splits import random_part
from mkl_core.parallel import run_each
from mkl_core.resources import one_thread
from mkl_core.studies.dependencies import study
from mkl_core.studies.relevance.naming import adds
from mkl_core.studies.relevance.path import RelevanceStudy, path_study
from mkl_core.studies.settings import Settings

CHANCE = 0.1


@dataclass(frozen=True)
class Stability:
    """Both have shape (half-samples, path points, kernels), so they follow ε with no refit."""

    chosen: Array
    shuffled: Array

    def beyond_chance(self, study: RelevanceStudy) -> Array:
        """(half-samples, kernels): chosen, and also at an ε where shuffled labels seldom keep any kernel at all.

        A lucky column is lucky in most halves of the same rows, so being chosen often shows little by itself.
        """
        quiet = np.flatnonzero(self.shuffled.any(axis=2).mean(axis=0) <= CHANCE)
        strict = quiet[quiet <= study.point]
        return self.chosen[:, study.point] & self.chosen[:, strict].any(axis=1)

    def stable(self, study: RelevanceStudy) -> list[str]:
        """The measurements and wide kernels that are beyond chance in most halves, counting stand-ins as one.

        A measurement that comes only in pairs must also add to each of its partners.
        """
        beyond, shares, found = self.beyond_chance(study), study.totals("feature"), []
        homes: dict[tuple[str, ...] | str, list[int]] = {}
        for j in np.flatnonzero(beyond.any(axis=0)).tolist():
            spec = study.specs[j]
            if spec.source or len(spec.columns) > 2:
                homes.setdefault(spec.source or spec.name, []).append(j)
            else:
                for name in spec.columns:
                    homes.setdefault(study.stand_ins.get(name, (name,)), []).append(j)
        for home, kernels in sorted(homes.items(), key=lambda entry: -study.weights.iloc[entry[1]].sum()):
            if beyond[:, kernels].any(axis=1).mean() <= 0.5:
                continue
            if isinstance(home, str):
                found.append(home)
                continue
            name, alone = shares[list(home)].idxmax(), [j for j in kernels if {*study.specs[j].columns} <= {*home}]
            partners = {other for j in kernels for other in study.specs[j].columns} - {*home}
            if beyond[:, alone].any(axis=1).mean() > 0.5 or all(
                adds(study.task, study.dataset.groups, name, other) for other in partners
            ):
                found.append(name)
        return found

    def table(self, study: RelevanceStudy) -> pd.DataFrame:
        """In dictionary order. In the last two columns, a kernel on stand-ins counts as the kernel itself."""

        def either(chosen: Array) -> pd.Series:
            return pd.DataFrame(chosen.T).groupby(study.subjects).transform("any").mean(axis=1)

        table = study.weights.reset_index()
        table["chosen"] = self.chosen[:, study.point].mean(axis=0)
        table["with shuffled labels"] = self.shuffled[:, study.point].mean(axis=0)
        table["it or a stand-in"] = either(self.chosen[:, study.point])
        table["beyond chance"] = either(self.beyond_chance(study))
        return table


@study(path_study, "half_samples")
def stability_study(frame: pd.DataFrame, settings: Settings, *extra: float) -> Stability:
    """Refit the whole path, with its ``extra`` points, on random halves of the rows or of the groups."""
    whole = path_study(frame, settings, *extra)
    seeds = np.random.default_rng(settings.seed).integers(2**31, size=settings.half_samples).tolist()
    calls = [(whole.task, whole.dataset.groups, seed, whole.path.epsilons) for seed in seeds]
    return Stability(*np.array(run_each(_chosen, calls, "Refitting on half-samples")).swapaxes(0, 1))


@one_thread()
def _chosen(task: SparseTask, groups: Array | None, seed: int, epsilons: Array) -> list[Array]:
    half = random_part(len(task.rows), 0.5, seed, task.codes, groups)
    real = task.on(half)
    donors = real.on(_shuffle(np.arange(half.sum()) if groups is None else groups[half], seed))
    # A weight goes with its label, or the shuffle would change how common each class is.
    shuffled = replace(real, targets=donors.targets, codes=donors.codes, weights=donors.weights)
    return [PathFitter(each).path(epsilons).weights.to_numpy() > 0 for each in (real, shuffled)]


def _shuffle(groups: Array, seed: int) -> Array:
    """For each row, the row whose label it takes. A group's labels move as a block, since they tend to be alike."""
    units = np.unique(groups, return_inverse=True)[1]
    places = np.random.default_rng([seed, 1]).permutation(units.max() + 1)
    donors = np.empty_like(units)
    donors[np.argsort(units, kind="stable")] = np.argsort(places[units], kind="stable")
    return donors
