"""The evidence for each measurement, as one table."""

from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.dataset import Dataset
from mkl_core.errors import InputError
from mkl_core.models.splits import at_most
from mkl_core.resources import memory_budget, one_thread, require_memory
from mkl_core.stats.wild import tamed
from mkl_core.studies.dataset import dataset_of, plain_columns
from mkl_core.studies.dependencies import study
from mkl_core.studies.relevance.evidence.additive_fit import AdditiveFit
from mkl_core.studies.relevance.evidence.bases import basis_of, stand_in_groups
from mkl_core.studies.relevance.evidence.measurements import Measurements
from mkl_core.studies.relevance.evidence.needed import needed_p
from mkl_core.studies.relevance.evidence.pvalues import discoveries
from mkl_core.studies.relevance.evidence.related import outcome_scores, related_p, standardised
from mkl_core.studies.relevance.evidence.response import Multinomial, Response
from mkl_core.studies.relevance.evidence.selection import MAX_PAIRED_GROUPS, select
from mkl_core.studies.relevance.evidence.shapes import Shape, Together, shape_of, strength_of
from mkl_core.studies.relevance.few_groups import FewGroups, few_groups
from mkl_core.studies.settings import Settings
from mkl_core.studies.wording import Worded

NEEDED, RELATED, NO_EVIDENCE, TOO_FEW_GROUPS = VERDICTS = ("needed", "related", "no evidence", "too few groups")
MAX_ROWS_TESTED = 10_000
MAX_MODELLED_COLUMNS = 2_000
_LEAST_ROWS_TESTED = 200
_BYTES_A_CELL = 200.0  # five directions for each number, and the working copies of them


@dataclass(frozen=True)
class EvidenceStudy(Worded):
    """What `evidence_study` returns, and describes. ``tests`` is the table in the columns' order, without words."""

    settings: Settings
    dataset: Dataset
    tests: pd.DataFrame
    shapes: dict[str, Shape | Together]
    strengths: pd.Series
    pairs: pd.DataFrame
    n_rows: int
    n_unpaired: int
    information: float
    few_groups: FewGroups | None = None

    @cached_property
    def table(self) -> pd.DataFrame:
        table = self.tests.assign(order=self.tests["verdict"].map(VERDICTS.index))
        table.insert(2, "direction", [self.shapes[name].finding if name in self.shapes else "" for name in table.index])
        table = table.sort_values(["order", "share", "p_related"], ascending=[True, False, True], kind="stable")
        return table.drop(columns="order")

    @property
    def conditional(self) -> bool:
        return bool(self.tests["p_needed"].notna().any())

    @property
    def needed_sets(self) -> list[tuple[str, ...]]:
        return [tuple(names) for names in self.groups(NEEDED)]

    @property
    def needed_pairs(self) -> list[tuple[str, str]]:
        return list(zip(self.pairs["first"], self.pairs["second"], strict=True))

    def groups(self, verdict: str) -> list[list[str]]:
        """The measurements with this verdict, by stand-in group, the strongest first."""
        chosen = self.table[self.table["verdict"] == verdict]
        groups = [group for _, group in chosen.groupby("group", sort=False)]
        return [list(group.index) for group in sorted(groups, key=lambda group: -group["share"].sum())]


@study("false_discovery_rate", "seed")
@one_thread()
def evidence_study(frame: pd.DataFrame, settings: Settings) -> EvidenceStudy:
    """Test which measurements matter, with false discoveries held to a stated rate.

    Parameters
    ----------
    frame : DataFrame
        A row for each case, with the target among the columns.
    settings : Settings
        ``false_discovery_rate`` is the rate. The kernels play no part.

    Returns
    -------
    EvidenceStudy
        ``finding``
            What is needed and what is related, in a few sentences.
        ``table``
            A row for each measurement, indexed by its name, the strongest first. ``group`` numbers its stand-in group.
            ``verdict`` is "needed" if it, or its group, adds to all the others; "related" if it goes with the outcome,
            but is not shown to add; or else "no evidence", or "too few groups" where no link could be expected to
            show. ``direction`` says how, in words. ``share`` is its part of an additive fit, split evenly among
            stand-ins. ``p_related`` and ``p_needed`` are the two p-values; the second is NaN if there are more
            measurements than rows.
        ``pairs``
            A row for each pair that matters beyond its two parts: ``first``, ``second``, and ``p``, which allows for
            every pair tried.
        ``needed_sets``, ``needed_pairs``
            Sets of names of which at least one is needed, the strongest first, and the names in ``pairs``.
        ``strengths``
            The share of the outcome's variation that each measurement accounts for alone, beyond chance.
        ``conditional``
            Whether there were rows enough to test which are needed.
        ``groups(verdict)``
            The names with that verdict, by stand-in group.
        ``n_rows``, ``settings``, ``dataset``
            How many rows were tested, and what was studied.
        ``n_unpaired``, ``information``
            How many measurements were left out of the search for pairs, and about how many rows' worth there was to
            learn from, which is fewer when a class is rare.
        ``few_groups``
            None, or the ``count`` of groups and about how many are ``needed``.
        ``tests``, ``shapes``
            The table in the columns' order without its words, and the patterns that the words describe.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> import mkl_core as mkl
    >>> frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 4)), columns=["a", "echo", "c", "noise"])
    >>> frame["echo"] += frame["a"]
    >>> frame["y"] = frame["a"] + frame.pop("noise")
    >>> mkl.evidence_study(frame, mkl.Settings("y")).table["verdict"].to_dict()
    {'a': 'needed', 'echo': 'related', 'c': 'no evidence'}
    """
    dataset = dataset_of(frame, settings)
    if not (columns := plain_columns(dataset, settings)):
        raise InputError("Evidence needs a column of numbers or categories. Text and matrices get kernel weights only.")
    return weigh_evidence(dataset, settings, columns, np.arange(len(dataset.y)))


def weigh_evidence(dataset: Dataset, settings: Settings, columns: list[str], rows: Array) -> EvidenceStudy:
    """The study on some of the rows and columns."""
    if only_copies(dataset):  # which add nothing, and without them the tests are exact
        rows = rows[~pd.Series(dataset.on(rows).units).duplicated().to_numpy()]
    rows, rate = rows[_sample(dataset, rows, len(columns), settings.seed)], settings.false_discovery_rate
    X, (outcome, outcomes) = dataset.X[columns].iloc[rows], _outcome(dataset, rows)
    bases = [basis_of(column) for _, column in X.items()]
    p_related = related_p(bases, outcome, settings.seed)
    modelled = np.sort(np.argsort(p_related, kind="stable")[:MAX_MODELLED_COLUMNS])
    kept, kept_bases = X.iloc[:, modelled], [bases[column] for column in modelled]
    measurements = Measurements(kept, kept_bases, stand_in_groups(kept, kept_bases))
    strength = np.array([p_related[modelled[members]].min() for members in measurements.members])
    usable = np.flatnonzero([len(basis.weights) for basis in measurements.tested])
    paired = np.sort(usable[np.argsort(strength[usable], kind="stable")[:MAX_PAIRED_GROUPS]])
    fit, pairs = select(measurements, outcome, paired, rate)
    n_groups = len(measurements.members)
    conditional = len(modelled) == len(columns) and n_groups <= len(rows)
    p_needed = needed_p(fit, measurements) if conditional else np.full(n_groups, np.nan)

    groups = n_groups + np.arange(len(columns))
    groups[modelled] = measurements.groups
    by_group = pd.DataFrame({"p": p_needed, "needed": discoveries(p_needed, rate)}).reindex(groups)
    needed, alone = by_group["needed"].eq(True).to_numpy(), discoveries(p_related, rate)
    related = alone | np.isin(groups, [group for pair in pairs for group in pair])
    fit = fit.keeping([term for term in fit.features if np.isin(term, groups[needed | related]).all()])
    few = few_groups(outcome.clusters, rate / len(columns))
    tests = pd.DataFrame(
        {
            "group": pd.factorize(groups)[0] + 1,
            "verdict": np.select([needed, related], [NEEDED, RELATED], TOO_FEW_GROUPS if few else NO_EVIDENCE),
            "share": _shares(fit, groups, needed | related),
            "p_related": p_related,
            "p_needed": by_group["p"].to_numpy(),
        },
        index=pd.Index(columns, name="measurement"),
    )
    names = {
        group: columns[min(modelled[members], key=p_related.item)] for group, members in enumerate(measurements.members)
    }
    shapes: dict[str, Shape | Together] = {}
    marginal = outcome_scores(outcome)
    left_by_others = cache(lambda group: standardised(fit.without(group).residuals.values))
    for column in np.flatnonzero(needed | related):
        group = groups[column]
        if not alone[column] and (partners := [names[sum(pair) - group] for pair in pairs if group in pair]):
            shapes[columns[column]] = Together(tuple(partners))
        elif bases[column].kinds:
            look = partial(shape_of, X.iloc[:, column], bases[column], outcomes, bool(dataset.classes))
            shape = look(marginal, adjusted=False)
            if needed[column]:
                adjusted = look(left_by_others(group), adjusted=True)
                shape = adjusted if not alone[column] or adjusted.reverses(shape) else shape
            shapes[columns[column]] = shape
    found = pd.DataFrame([(names[a], names[b], p) for (a, b), p in pairs.items()], columns=["first", "second", "p"])
    strengths = pd.Series([strength_of(basis, marginal) for basis in bases], tests.index)
    unpaired = sum(bool(basis.kinds) for basis in bases) - int(np.isin(groups, paired).sum())
    return EvidenceStudy(
        settings, dataset, tests, shapes, strengths, found, len(rows), unpaired, outcome.information, few
    )


def only_copies(dataset: Dataset) -> bool:
    return dataset.groups is not None and dataset.group_column is None


def _sample(dataset: Dataset, rows: Array, n_columns: int, seed: int) -> Array:
    most = int(np.clip(memory_budget() / 2 / (_BYTES_A_CELL * n_columns), _LEAST_ROWS_TESTED, MAX_ROWS_TESTED))
    what = f"Evidence on {n_columns:,} columns"
    require_memory(_BYTES_A_CELL * n_columns * min(most, len(rows)), what, "Leave some columns out.")
    if len(rows) <= most or (strata := dataset.outcome.on(rows).strata) is None:
        return at_most(len(rows), most, seed)
    # Rare classes are kept whole: a test of independence holds for any share of each class.
    order = np.random.default_rng(seed).permutation(len(rows))
    place = pd.Series(order).groupby(strata[order]).cumcount().to_numpy()
    return np.sort(order[np.argsort(place, kind="stable")[:most]])


def _outcome(dataset: Dataset, rows: Array) -> tuple[Response, list[str]]:
    y = dataset.y[rows]
    clusters = None if dataset.groups is None or only_copies(dataset) else dataset.on(rows).units
    if dataset.task == "regression":
        y = tamed(y)
        y = y / (np.abs(y).max() or 1)
        return Response(((y - y.mean()) / (y.std() or 1))[:, None], clusters), [dataset.target]
    classes = sorted(set(y))
    if len(classes) <= 2:
        classes = [dataset.positive if dataset.positive in classes else classes[-1]]
    return Multinomial((y[:, None] == np.array(classes, dtype=object)).astype(float), clusters), classes


def _shares(fit: AdditiveFit, groups: Array, found: Array) -> Array:
    """Each term's spread, split evenly between the two sides of a pair, and then among stand-ins."""
    shares = np.zeros(len(groups))
    for term in filter(None, fit.features):
        spread = np.sqrt(fit.part(term).var(axis=0).sum())
        for group in term:
            members = (groups == group) & found
            shares[members] += spread / len(term) / members.sum()
    return shares / (shares.sum() or 1)
