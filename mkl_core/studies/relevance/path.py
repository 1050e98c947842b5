"""Which measurements matter: sparse MKL's weights along ε."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.dataset import Dataset
from mkl_core.kernels.alignment import alike_groups
from mkl_core.kernels.dictionary import KernelSpec
from mkl_core.models.sparse_path import CrossValidation, PathFitter, SparsePath, SparseTask
from mkl_core.phrases import counted, listing, percent, round_values
from mkl_core.resources import one_thread
from mkl_core.studies.methods import sparse_estimator
from mkl_core.studies.settings import Settings
from mkl_core.studies.splits import dataset_of

STAND_IN_CORRELATION = 0.95
TIE_NOTE = (
    "At this ε, other pairings of the same measurements fit exactly as well, "
    "so the weight is shared evenly among them. "
    "Trust the totals by measurement more than any one pair."
)
_PANEL_FRACTIONS = (0.05, 0.2, 0.6)
_CORRELATED_COLUMNS = 2_000
_CORRELATED_ROWS = 5_000


@dataclass(frozen=True)
class RelevanceStudy:
    """A path, largest ε first and "no sparsity" last, with one ``point`` of it chosen.

    ``validation`` is None until ε has been cross-validated. ``stand_ins`` maps each measurement to those, itself
    included, that correlate with it at 0.95 or more.
    """

    settings: Settings
    dataset: Dataset
    task: SparseTask
    path: SparsePath
    grid: Array
    stand_ins: dict[str, tuple[str, ...]]
    notes: list[str]
    point: int = 0
    validation: CrossValidation | None = None

    @property
    def specs(self) -> list[KernelSpec]:
        return self.task.specs

    @property
    def epsilon(self) -> float:
        return float(self.path.epsilons[self.point])

    @property
    def weights(self) -> pd.Series:
        return self.path.weights.iloc[self.point].rename("weight")

    @property
    def leader(self) -> int | None:
        return int(self.weights.to_numpy().argmax()) if self.weights.any() else None

    @property
    def panel_points(self) -> list[int]:
        """No sparsity, then three strengths."""
        strengths = self.settings.panels or [fraction * self.grid[0] for fraction in _PANEL_FRACTIONS]
        return [self.nearest(epsilon) for epsilon in (0, *strengths)]

    def nearest(self, epsilon: float) -> int:
        return int(np.abs(self.path.epsilons - epsilon).argmin())

    def holds(self, epsilon: float) -> bool:
        return bool(np.isclose(self.path.epsilons[self.nearest(epsilon)], epsilon, rtol=1e-5, atol=0))

    def at(self, epsilon: float) -> "RelevanceStudy":
        """The same study at the nearest ε of its path. Nothing is refitted."""
        return replace(self, point=self.nearest(epsilon))

    def validated(self, validation: CrossValidation) -> "RelevanceStudy":
        return replace(self, validation=validation).at(validation.epsilons[validation.chosen])

    @property
    def table(self) -> pd.DataFrame:
        """The kept kernels, heaviest first."""
        table = pd.DataFrame({"weight": self.weights, "share of prediction": self.path.shares.iloc[self.point]})
        return table[table["weight"] > 0].sort_values("weight", ascending=False, kind="stable").reset_index()

    def totals(self, by: str, sources: dict[str, list[str]] | None = None) -> pd.Series:
        """Weights added up by "feature", "family" or "source". A kernel's weight is split evenly over its columns.

        A column that is in no source stands for itself.
        """
        home = {column: name for name, columns in (sources or {}).items() for column in columns}
        totals: dict[str, float] = {}
        for spec, weight in zip(self.specs, self.weights, strict=True):
            owners = list(spec.columns)
            if by == "family":
                owners = [spec.kernel.family]
            elif by == "source":
                owners = [spec.source] if spec.source else [home.get(column, column) for column in owners]
            for owner in owners:
                totals[owner] = totals.get(owner, 0.0) + weight / len(owners)
        return pd.Series(totals, name="weight").rename_axis(by).sort_values(ascending=False, kind="stable")

    def in_words(self, kernel: int) -> str:
        """A kernel's subject with its stand-ins: "radius, perimeter or area, with concave points"."""
        spec = self.specs[kernel]
        if spec.source or len(spec.columns) > 2:
            return spec.subject if spec.source else spec.name
        sides = [[name, *(n for n in self.stand_ins.get(name, ()) if n not in spec.columns)] for name in spec.columns]
        joiner = ", with " if any(len(side) > 1 for side in sides) else " with "
        return joiner.join(listing(side, "or", most=4) for side in sides)

    @property
    def subjects(self) -> Array:
        """A number for each kernel. Kernels share one if they look at the same measurements, or at stand-ins."""

        def subject(spec: KernelSpec) -> object:
            if spec.source or len(spec.columns) > 2:
                return spec.source or spec.name
            return tuple(sorted(self.stand_ins.get(name, (name,))[0] for name in spec.columns))

        return pd.factorize(pd.Series(list(map(subject, self.specs))))[0]

    @property
    def finding(self) -> str:
        kept, total = int((self.weights > 0).sum()), len(self.specs)
        if self.leader is None:
            if self.validation and self.point == self.nearest(self.validation.epsilons[self.validation.chosen]):
                return "No kernel predicts held-out rows clearly better than a constant, so none is kept."
            return "At this sparsity every kernel is dropped."
        together = self.weights.groupby(self.subjects).transform("sum").to_numpy()
        named = int(np.lexsort((self.weights, together))[-1])
        return (
            f"Most telling: {self.in_words(named)}. "
            f"That carries {percent(min(together[named].round(9), 1))} of the weight, "
            f"with {kept:,} of {counted(total, 'kernel')} kept."
        )


@one_thread()
def relevance_study(frame: pd.DataFrame, settings: Settings) -> RelevanceStudy:
    """Follow sparse MKL's path, and choose its point by ``settings.epsilon``: a value, or "cv"."""
    study = path_study(frame, settings)
    return study.validated(validation_study(study)) if settings.epsilon == "cv" else study


@one_thread()
def path_study(frame: pd.DataFrame, settings: Settings) -> RelevanceStudy:
    """The path alone, with round values of ε and the settings' own among its points."""
    dataset = dataset_of(frame, settings)
    task = sparse_estimator(settings, dataset.task).task(dataset.X, dataset.y)
    fitter, chosen = PathFitter(task), 0.0 if settings.epsilon == "cv" else float(settings.epsilon)
    grid = fitter.grid()
    readable = [] if task.conic else round_values(grid[-1], grid[0])
    extra = [e for e in (*readable, *settings.panels, chosen, 0.0) if not np.isclose(grid, e, rtol=1e-5, atol=0).any()]
    path = fitter.path(np.unique([*grid, *extra])[::-1])
    notes = fitter.notes
    if path.gaps.max() > task.tol * path.objectives[0] + 1e-14:
        notes.append(f"Some fits stopped up to {path.gaps.max():.1e} short of the optimum, so their weights are rough.")
    return RelevanceStudy(settings, dataset, task, path, grid, _stand_ins(task, path), notes).at(chosen)


def validation_study(study: RelevanceStudy) -> CrossValidation:
    return study.task.cross_validate(study.grid, study.dataset.groups)


def _stand_ins(task: SparseTask, path: SparsePath) -> dict[str, tuple[str, ...]]:
    by_weight = np.argsort(-path.weights.to_numpy().max(axis=0), kind="stable")
    ranked = dict.fromkeys(c for j in by_weight for c in task.specs[j].columns if task.schema.kinds[c] == "number")
    chosen = set(list(ranked)[:_CORRELATED_COLUMNS])
    names = [name for name in task.schema.number_columns if name in chosen]
    encoder = path.factored.encoder
    points = encoder(task.rows[:: -(-len(task.rows) // _CORRELATED_ROWS)])[:, encoder.positions(names)]
    points = points - points.mean(axis=0)
    points /= np.maximum(np.linalg.norm(points, axis=0), 1e-300)
    groups = alike_groups(np.abs(points.T @ points), STAND_IN_CORRELATION)
    members = {group: tuple(names[i] for i in np.flatnonzero(groups == group)) for group in set(groups)}
    return {name: members[group] for name, group in zip(names, groups, strict=True) if len(members[group]) > 1}
