"""The evidence for each measurement, as one table."""

from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.linalg import orth

from mkl_core.arrays import Array
from mkl_core.data.column_types import holds_numbers
from mkl_core.data.dataset import Dataset
from mkl_core.data.sources import among
from mkl_core.errors import InputError
from mkl_core.kernels.alignment import STAND_IN_CORRELATION, alike_groups
from mkl_core.lazy import cached_property
from mkl_core.models.splits import at_most
from mkl_core.resources import memory_budget, one_thread, require_memory
from mkl_core.stats.weights import of_rows
from mkl_core.stats.wild import tamed
from mkl_core.studies.covariates import covariates_of
from mkl_core.studies.dataset import dataset_of, measured_dataset, plain_columns
from mkl_core.studies.dependencies import study
from mkl_core.studies.named_sources import NAMED_SOURCES, rows_having, sources_in
from mkl_core.studies.relevance.evidence.bases import MOST_LEVELS, likeness_of
from mkl_core.studies.relevance.evidence.confounding import Confounder, confounder_of
from mkl_core.studies.relevance.evidence.importance import shares_of
from mkl_core.studies.relevance.evidence.measurements import Measurements
from mkl_core.studies.relevance.evidence.needed import needed_p
from mkl_core.studies.relevance.evidence.pvalues import discoveries
from mkl_core.studies.relevance.evidence.response import Multinomial, Response, weights_for_tests
from mkl_core.studies.relevance.evidence.scopes import related_in, scopes_of, with_marks
from mkl_core.studies.relevance.evidence.selection import MAX_PAIRED_GROUPS, on_best_scale, select
from mkl_core.studies.relevance.evidence.shapes import Shape, Together, shape_of, strength_of
from mkl_core.studies.relevance.evidence.sources import Tested, no_sources, source_verdicts
from mkl_core.studies.relevance.evidence.tree import Cluster, cluster_tree, passing, smallest
from mkl_core.studies.relevance.evidence.verdicts import NEEDED, NO_EVIDENCE, RELATED, TOO_FEW_GROUPS, VERDICTS
from mkl_core.studies.relevance.few_groups import FewGroups, few_groups
from mkl_core.studies.settings import Settings
from mkl_core.studies.wording import Worded

FIRM = 0.1
"""A finding is borderline unless it would also be made at this share of the rate."""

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
    stand_ins: list[tuple[str, ...]]
    tree: list[Cluster]
    borderline: frozenset[str]
    few_groups: FewGroups | None = None
    sources: pd.DataFrame = field(default_factory=no_sources)
    confounder: Confounder | None = None
    untested: tuple[str, ...] = ()

    @cached_property
    def table(self) -> pd.DataFrame:
        order = [name for verdict in VERDICTS for names in self.groups(verdict) for name in names]
        table = self.tests.loc[order].copy()
        table.insert(2, "direction", [self.shapes[name].finding if name in self.shapes else "" for name in table.index])
        return table

    @property
    def conditional(self) -> bool:
        return bool(self.tests["p_needed"].notna().any())

    @cached_property
    def needed_sets(self) -> list[tuple[str, ...]]:
        return [tuple(names) for names in self.groups(NEEDED)]

    @property
    def needed_pairs(self) -> list[tuple[str, str]]:
        return list(zip(self.pairs["first"], self.pairs["second"], strict=True))

    @cached_property
    def importance(self) -> pd.Series:
        sets = self.needed_sets or [tuple(names) for names in self.groups(RELATED)]
        shares, alone = self.tests["share"].to_dict(), self.strengths.to_dict()
        sizes = [sum(map(shares.__getitem__, names)) if self.needed_sets else alone[names[0]] for names in sets]
        return pd.Series(sizes, pd.Index(sets, dtype=object, tupleize_cols=False), dtype=float)

    def groups(self, verdict: str) -> list[list[str]]:
        """The measurements with this verdict, by group. The groups, and the names in each, go from the strongest."""
        chosen = self.tests.assign(alone=self.strengths)[self.tests["verdict"] == verdict]
        chosen["share"] = chosen.groupby("group")["share"].transform("sum")
        chosen = chosen.sort_values(["share", "alone", "p_related"], ascending=[False, False, True], kind="stable")
        groups: dict[int, list[str]] = {}
        for name, group in chosen["group"].items():
            groups.setdefault(group, []).append(name)
        return list(groups.values())


@study("false_discovery_rate", "adjust_for", NAMED_SOURCES, "seed")
@one_thread()
def _evidence(frame: pd.DataFrame, settings: Settings) -> EvidenceStudy:
    """Apart from the kernels, so that a change of them does not weigh it again."""
    dataset = measured_dataset(frame, settings)
    if not plain_columns(dataset, settings):
        raise InputError("Evidence needs a column of numbers or categories. Text and matrices get kernel weights only.")
    if not tested_columns(dataset, settings):
        raise InputError("Every measurement is adjusted for, which leaves none to test. Adjust for fewer.")
    return weigh_evidence(dataset, settings, np.arange(len(dataset.y)))


@study(_evidence, keep=0)
def evidence_study(frame: pd.DataFrame, settings: Settings) -> EvidenceStudy:
    """Test which measurements matter, with false discoveries held to a stated rate.

    Parameters
    ----------
    frame : DataFrame
        A row for each case, with the target among the columns.
    settings : Settings
        ``false_discovery_rate`` is the rate. Every test is of what adds beyond the columns in ``adjust_for``, which
        get no verdict. The kernels play no part, except that they name the sources if ``sources`` does not.

    Returns
    -------
    EvidenceStudy
        ``finding``
            What is needed and what is related, in a few sentences.
        ``table``
            A row for each measurement, indexed by its name, the strongest first. ``group`` numbers its needed cluster,
            or else its stand-in group. ``verdict`` is "needed" if at least one of its group adds to all the columns
            outside it; "related" if it goes with the outcome, but is not shown to add; or else "no evidence", or
            "too few groups" where no link could be expected to show. ``direction`` says how, in words. ``share`` is
            what leaving out a needed group costs, as a share for all such groups, split evenly within it.
            ``p_related`` and ``p_needed`` are the two p-values; the second is its group's, and NaN if there are more
            measurements than rows.
        ``sources``
            A row for each source, indexed by its name, with a ``verdict``, ``p_related`` and ``p_needed`` for all of
            its ``columns`` together. It is judged on the ``rows`` that have it, and under 20 are "too few rows".
            ``p_present`` is for whether having it goes with the outcome. Empty if there are no sources.
        ``confounder``
            None, or the category ``column``, such as a site, and the findings that it may have ``explained``.
        ``importance``
            Each needed set's share, indexed by its names. If none is needed, each related group's best strength.
        ``borderline``
            The names whose verdict would not be given at a tenth of the rate.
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
            The names with that verdict, by group.
        ``stand_ins``, ``tree``
            The stand-in groups, and the clusters of them that were tested.
        ``n_rows``, ``settings``, ``dataset``
            How many rows were tested, and what was studied.
        ``untested``, ``n_unpaired``, ``information``
            The columns of text or ids, how many were left out of the search for pairs, and about how many
            rows' worth there was to learn from, which is fewer when a class is rare.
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
    found = _evidence(frame, settings)
    known = {*found.tests.index, *settings.adjust_for}
    return replace(found, untested=tuple(name for name in dataset_of(frame, settings).X if name not in known))


def tested_columns(dataset: Dataset, settings: Settings) -> list[str]:
    return [name for name in plain_columns(dataset, settings) if name not in settings.adjust_for]


def weigh_evidence(dataset: Dataset, settings: Settings, rows: Array, only_columns: bool = False) -> EvidenceStudy:
    """The study on some of the rows. ``only_columns`` spares the sources' verdicts and the search for a confounder."""
    columns = tested_columns(dataset, settings)
    if only_copies(dataset):  # which add nothing, and without them the tests are exact
        rows = rows[~pd.Series(dataset.on(rows).units).duplicated().to_numpy()]
    rows, rate = rows[_sample(dataset, rows, columns, settings.seed)], settings.false_discovery_rate
    X, (outcome, outcomes) = dataset.X[columns].iloc[rows], _outcome(dataset, rows)
    if (covariates := covariates_of(dataset, settings)) is not None:
        outcome = replace(outcome, covariates=orth(covariates[rows], 1e-8))
    sources = among(columns, sources_in(dataset, settings))
    having = {name: mask[rows] for name, mask in rows_having(dataset, settings).items() if name in sources}
    scopes = scopes_of(outcome, columns, sources, having)
    bases = [scope.basis(column) for scope, (_, column) in zip(scopes, X.items(), strict=True)]
    p_related = related_in(scopes, bases, settings.seed)
    modelled = np.sort(np.argsort(p_related, kind="stable")[:MAX_MODELLED_COLUMNS])
    kept, kept_bases = X.iloc[:, modelled], [bases[column] for column in modelled]
    likeness = likeness_of(kept, kept_bases)
    measurements = Measurements(kept, kept_bases, pd.factorize(alike_groups(likeness, STAND_IN_CORRELATION))[0])
    tree = cluster_tree(likeness, measurements.groups)
    strength = np.array([p_related[modelled[members]].min() for members in measurements.members])
    usable = np.flatnonzero([len(basis.weights) for basis in measurements.tested])
    paired = np.sort(usable[np.argsort(strength[usable], kind="stable")[:MAX_PAIRED_GROUPS]])
    with_presence = on_best_scale(measurements, with_marks(outcome, list(having.values())))
    fit, pairs = select(measurements, with_presence, paired, rate)
    n_groups = len(measurements.members)
    conditional = len(modelled) == len(columns) and n_groups <= len(rows)
    p_needed = needed_p(fit, measurements, tree) if conditional else np.full(len(tree), np.nan)
    found = np.flatnonzero(smallest(tree, passing(tree, p_needed, rate)))

    groups = len(tree) + np.arange(len(columns))
    groups[modelled] = measurements.groups
    clusters, shares = groups.copy(), np.zeros(len(columns))
    for place, share in zip(found, shares_of(fit, measurements, [tree[place] for place in found]), strict=True):
        members = np.isin(groups, tree[place].groups)
        clusters[members], shares[members] = place, share / members.sum()
    needed, alone = np.isin(clusters, found), discoveries(p_related, rate)
    related = alone | np.isin(groups, list(pairs))
    firm = np.where(
        needed,
        np.isin(clusters, np.flatnonzero(passing(tree, p_needed, FIRM * rate))),
        discoveries(p_related, FIRM * rate) | np.isin(groups, [pair for pair, p in pairs.items() if p <= FIRM * rate]),
    )
    few = few_groups(outcome.clusters, rate / len(columns))
    tests = pd.DataFrame(
        {
            "group": pd.factorize(clusters)[0] + 1,
            "verdict": np.select([needed, related], [NEEDED, RELATED], TOO_FEW_GROUPS if few else NO_EVIDENCE),
            "share": shares,
            "p_related": p_related,
            "p_needed": pd.Series(p_needed).reindex(clusters).to_numpy(),
        },
        index=pd.Index(columns, name="measurement"),
    )
    names = {
        group: columns[min(modelled[members], key=p_related.item)] for group, members in enumerate(measurements.members)
    }
    shapes: dict[str, Shape | Together] = {}
    left_by_others = cache(lambda group: fit.without([group]).residuals)
    needed_itself = needed & (clusters == groups)  # in a wider cluster, this one may do nothing
    for column in np.flatnonzero(needed_itself | related):
        group = groups[column]
        if not alone[column] and (partners := [names[sum(pair) - group] for pair in pairs if group in pair]):
            shapes[columns[column]] = Together(tuple(partners))
        elif (own := (scope := scopes[column]).own(bases[column])).kinds:
            roots = scope.outcome.roots[:, 0]
            look = partial(shape_of, X.iloc[scope.having, column], own, outcomes, bool(dataset.classes), roots)
            shape = look(scope.scores, adjusted=False)
            if needed_itself[column]:
                adjusted = look(scope.left_of(left_by_others(group)), adjusted=True)
                shape = adjusted if not alone[column] or adjusted.reverses(shape) else shape
            shapes[columns[column]] = shape
    together = pd.DataFrame([(names[a], names[b], p) for (a, b), p in pairs.items()], columns=["first", "second", "p"])
    sizes = [
        strength_of(s.own(b), s.scores, s.outcome.effective_rows) if b.kinds else 0.0
        for s, b in zip(scopes, bases, strict=True)
    ]
    unpaired = sum(bool(basis.kinds) for basis in bases) - int(np.isin(groups, paired).sum())
    evidence = EvidenceStudy(
        settings,
        dataset,
        tests,
        shapes,
        pd.Series(sizes, tests.index),
        together,
        len(rows),
        unpaired,
        outcome.information,
        [tuple(kept.columns[members]) for members in measurements.members],
        tree,
        frozenset(tests.index[(needed | related) & ~firm]),
        few,
    )
    if only_columns:
        return evidence
    if sources:
        inside = [modelled[np.isin(measurements.groups, cluster.groups)] for cluster in tree]
        each = list(zip(inside, p_needed, strict=True)) if conditional else []
        tested = Tested(columns, bases, p_related, outcome, modelled, measurements, fit, each, settings.seed)
        evidence = replace(evidence, sources=source_verdicts(tested, sources, having, rate))
    findings = {columns[column]: (scopes[column], bases[column]) for column in np.flatnonzero(alone)}
    return replace(evidence, confounder=confounder_of(dataset, rows, findings, settings.adjust_for, settings.seed))


def only_copies(dataset: Dataset) -> bool:
    return dataset.groups is not None and dataset.group_column is None


def _sample(dataset: Dataset, rows: Array, columns: list[str], seed: int) -> Array:
    levels = (1 if holds_numbers(column) else column.nunique() for _, column in dataset.X[columns].items())
    row_bytes = _BYTES_A_CELL * sum(max(1, min(count, MOST_LEVELS) / 5) for count in levels)
    most = int(np.clip(memory_budget() / 2 / row_bytes, _LEAST_ROWS_TESTED, MAX_ROWS_TESTED))
    what = f"Evidence on {len(columns):,} columns"
    require_memory(row_bytes * min(most, len(rows)), what, "Leave some columns out.")
    if len(rows) <= most or (strata := dataset.outcome.on(rows).strata) is None:
        return at_most(len(rows), most, seed)
    # Rare classes are kept whole: a test of independence holds for any share of each class.
    order = np.random.default_rng(seed).permutation(len(rows))
    place = pd.Series(order).groupby(strata[order]).cumcount().to_numpy()
    return np.sort(order[np.argsort(place, kind="stable")[:most]])


def _outcome(dataset: Dataset, rows: Array) -> tuple[Response, list[str]]:
    y = dataset.y[rows]
    clusters = None if dataset.groups is None or only_copies(dataset) else dataset.on(rows).units
    sampling = weights_for_tests(of_rows(dataset.weights, rows), dataset.outcome.on(rows).strata)
    if dataset.task == "regression":
        y = tamed(y)
        y = y / (np.abs(y).max() or 1)
        return Response(((y - y.mean()) / (y.std() or 1))[:, None], clusters, sampling=sampling), [dataset.target]
    classes = sorted(set(y))
    if len(classes) <= 2:
        classes = [dataset.positive if dataset.positive in classes else classes[-1]]
    return Multinomial(
        (y[:, None] == np.array(classes, dtype=object)).astype(float), clusters, sampling=sampling
    ), classes
