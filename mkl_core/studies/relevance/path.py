"""Which measurements matter: sparse MKL's weights along ε."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from mkl_core.arrays import Array
from mkl_core.data.dataset import Dataset
from mkl_core.kernels.alignment import STAND_IN_CORRELATION, alike_groups
from mkl_core.kernels.blocks import KernelSpec
from mkl_core.lazy import cached_property
from mkl_core.models.contributions import column_shares
from mkl_core.models.sparse_path import PathFitter, SparsePath, SparseTask
from mkl_core.models.validation import CrossValidation
from mkl_core.phrases import round_values
from mkl_core.resources import one_thread
from mkl_core.studies.choice import KERNELS, SPARSE
from mkl_core.studies.covariates import covariates_of
from mkl_core.studies.dataset import measured_dataset
from mkl_core.studies.dependencies import results_last, study
from mkl_core.studies.estimators import sparse_estimator
from mkl_core.studies.settings import Settings
from mkl_core.studies.wording import Worded

_PANEL_FRACTIONS = (0.05, 0.2, 0.6)
_CORRELATED_COLUMNS = 2_000
_CORRELATED_ROWS = 5_000


@dataclass(frozen=True)
class RelevanceStudy(Worded):
    """A path, largest ε first and "no sparsity" last, with one ``point`` of it chosen.

    ``validation`` is None until ε has been cross-validated. ``stand_ins`` maps each measurement to those, itself
    included, whose ranks correlate with its own at 0.9 or more. ``extra`` are the values of ε added on request.
    """

    settings: Settings
    dataset: Dataset
    task: SparseTask
    path: SparsePath
    grid: Array
    stand_ins: dict[str, tuple[str, ...]]
    notes: list[str]
    extra: tuple[float, ...]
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
        """By "feature", each column's share of the prediction. By "family" or "source", the weights added up.

        The weight of kernels that are on no source follows their columns' shares. A column in no source stands alone.
        """
        if by == "feature":
            totals = self._column_shares
        elif by == "family":
            totals = self.weights.groupby(np.array([spec.kernel.family for spec in self.specs]), sort=False).sum()
        else:
            home = {column: name for name, columns in (sources or {}).items() for column in columns}
            loose = np.array([not spec.source for spec in self.specs])
            names = list(dict.fromkeys(name for spec in self.specs if not spec.source for name in spec.columns))
            shares = column_shares(self.path, self.point, self.task.rows, loose, self.task.weights)
            split = shares[names] * self.weights[loose].sum()
            owners = [*(spec.source for spec in self.specs if spec.source), *(home.get(name, name) for name in names)]
            totals = pd.Series([*self.weights[~loose], *split], owners).groupby(level=0, sort=False).sum()
        return totals.rename("weight").rename_axis(by).sort_values(ascending=False, kind="stable")

    def ways_to_add_up(self, sources: dict[str, list[str]]) -> list[str]:
        """Those of "source" and "family" that the kernels differ in."""
        home = {column: name for name, columns in sources.items() for column in columns}
        homes = {spec.source or home.get(name) for spec in self.specs for name in spec.columns} - {None}
        families = {spec.kernel.family for spec in self.specs}
        return [by for by, kinds in (("source", homes), ("family", families)) if len(kinds) > 1]

    @cached_property
    @one_thread()
    def _column_shares(self) -> pd.Series:
        return column_shares(self.path, self.point, self.task.rows, weights=self.task.weights)

    @property
    def subjects(self) -> Array:
        """A number for each kernel. Kernels share one if they look at the same measurements, or at stand-ins."""

        def subject(spec: KernelSpec) -> object:
            if spec.source or len(spec.columns) > 2:
                return spec.source or spec.name
            return tuple(sorted(self.stand_ins.get(name, (name,))[0] for name in spec.columns))

        return pd.factorize(pd.Series(list(map(subject, self.specs))))[0]


@study(KERNELS, SPARSE, "panels", "adjust_for", "seed", keep=4)
@one_thread()
def path_study(frame: pd.DataFrame, settings: Settings, *extra: float) -> RelevanceStudy:
    """The path alone, with round values of ε, the panels' and any ``extra`` among its points."""
    dataset = measured_dataset(frame, settings)
    task = sparse_estimator(settings, dataset.task).task(dataset.X, dataset.y, dataset.weights)
    fitter = PathFitter(task := replace(task, covariates=covariates_of(dataset, settings)))
    grid = fitter.grid()
    readable = [] if task.conic or fitter.large else round_values(grid[-1], grid[0])
    added = [e for e in (*readable, *settings.panels, *extra, 0.0) if not np.isclose(grid, e, rtol=1e-5, atol=0).any()]
    path = fitter.path(np.unique([*grid, *added])[::-1])
    return RelevanceStudy(settings, dataset, task, path, grid, _stand_ins(task, path), fitter.notes, extra).at(0)


@study(path_study, keep=8)
@one_thread()
def validation_study(frame: pd.DataFrame, settings: Settings) -> CrossValidation:
    path = path_study(frame, settings)
    return path.task.cross_validate(path.grid, path.dataset.groups)


@study(path_study, validation_study, "epsilon", keep=0)
def relevance_study(frame: pd.DataFrame, settings: Settings) -> RelevanceStudy:
    """Follow sparse MKL's kernel weights from no sparsity to the ε that drops every kernel.

    Parameters
    ----------
    frame : DataFrame
        A row for each case, with the target among the columns.
    settings : Settings
        ``epsilon`` picks the point of the path that the result describes: a value, or "cv".

    Returns
    -------
    RelevanceStudy
        ``finding``
            What leads, in a sentence.
        ``epsilon``, ``weights``, ``table``
            The chosen ε, every kernel's weight there, and the kept kernels, heaviest first.
        ``at(epsilon)``
            The same study at the nearest ε of its path, with no refit.
        ``totals(by)``
            By "feature", each column's share of the prediction. By "family" or "source", the weights added up.
        ``path``, ``validation``
            The fits at every ε, and their held-out losses if ε was cross-validated.
        ``point``, ``grid``, ``extra``, ``task``
            The chosen ε's place on the path; the usual values of ε and any added; and the prepared problem.
        ``stand_ins``
            For each measurement that has any, those that are nearly the same.
        ``notes``, ``settings``, ``dataset``
            Approximations that were made, and what was studied.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> import mkl_core as mkl
    >>> frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4)), columns=["a", "b", "c", "noise"])
    >>> frame["y"] = 2 * frame["a"] + frame["b"] + frame.pop("noise")
    >>> study = mkl.relevance_study(frame, mkl.Settings("y", mkl.on_each(mkl.Linear()), epsilon=0.1))
    >>> study.table["kernel"].tolist()
    ['Linear: a', 'Linear: b']
    """
    if isinstance(epsilon := settings.epsilon, str):
        found = path_study(frame, settings).validated(validation_study(frame, settings))
    elif results_last() and (usual := path_study(frame, settings)).holds(epsilon):
        found = usual.at(epsilon)  # so that moving ε along the path only looks a point up
    else:
        found = path_study(frame, settings, epsilon).at(epsilon)
    return replace(found, settings=settings)


def _stand_ins(task: SparseTask, path: SparsePath) -> dict[str, tuple[str, ...]]:
    by_weight = np.argsort(-path.weights.to_numpy().max(axis=0), kind="stable")
    ranked = dict.fromkeys(c for j in by_weight for c in task.specs[j].columns if task.schema.kinds[c] == "number")
    chosen = set(list(ranked)[:_CORRELATED_COLUMNS])
    names = [name for name in task.schema.number_columns if name in chosen]
    encoder = path.factored.encoder
    points = encoder(task.rows[:: -(-len(task.rows) // _CORRELATED_ROWS)])[:, encoder.positions(names)]
    points = rankdata(points, axis=0) - (len(points) + 1) / 2
    points /= np.maximum(np.linalg.norm(points, axis=0), 1e-300)
    groups = alike_groups(np.abs(points.T @ points), STAND_IN_CORRELATION)
    members = {group: tuple(names[i] for i in np.flatnonzero(groups == group)) for group in set(groups)}
    return {name: members[group] for name, group in zip(names, groups, strict=True) if len(members[group]) > 1}
