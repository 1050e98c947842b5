"""The features, target and groups of a study, with what was noticed in the table that they came from."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from mkl_core.data.censoring import Censoring
from mkl_core.data.decisions import Decision
from mkl_core.data.horizon import FollowUp, horizons
from mkl_core.data.pitfalls import Pitfall
from mkl_core.data.roles import Role
from mkl_core.data.sample import Sample
from mkl_core.data.scores import Scores
from mkl_core.display import Displayed
from mkl_core.errors import InputError

MIN_ROWS = 8
MOST_NOTED = 20


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset(Sample, Displayed):
    """The labelled rows of a table, ready for a study.

    Attributes
    ----------
    X : DataFrame of shape (rows, features)
        Numbers and text, with gaps left as NaN.
    outcome : Outcome
        The target's values and their kind. `y`, `task`, `classes` and `positive` are its own.
    target : str
    groups : ndarray of shape (rows,) or None
        Whole-number codes. A row with a blank group has a code of its own. Copies share one.
    ids : ndarray of shape (rows,)
        Text from `id_column`, or else row numbers in the table, counted from 1.
    id_column : str or None
    roles : dict of str to Role
        For every column of the table.
    unlabelled : DataFrame
        The rows without a label, with all their columns, indexed by their place in the table from 0.
    missing : dict of str to int
        The number of gaps in each feature that has any.
    notes, warnings : tuple of str
    dates : dict of str to str
        The features that were dates and are now days, each with the form that it was written in.
    pitfalls : tuple of Pitfall
        Those of the warnings that a choice would settle, with that choice.
    aside : DataFrame
        The labelled rows' other columns, as the table has them.
    group_column : str or None
        The column, named or found, that the groups come from. Copies alone have none.
    gap_codes : dict of str to tuple of float
        The numbers that were read as gaps, in each feature and in the target.
    decisions : tuple of Decision
        What was recognised and acted on, each with the choice that undoes it. `notes` tells of them too.
    scores : Scores or None
        An existing model's output. It is among the features only if the table has no others.
    places : ndarray of shape (rows,)
        Each row's place in the table, from 0.
    weight_column, prevalence, follow_up, censoring
        What the `weights` come from, if there are any. With a follow-up, the rows are those whose outcome at the
        horizon is known, and `censoring` has every row's time.
    population_notes : dict of str to str
        Those of the notes that tell of the weights, by the setting that brought them.
    """

    target: str
    ids: np.ndarray
    id_column: str | None
    roles: dict[str, Role]
    unlabelled: pd.DataFrame
    missing: dict[str, int]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    dates: dict[str, str] = field(default_factory=dict)
    pitfalls: tuple[Pitfall, ...] = ()
    aside: pd.DataFrame = field(default_factory=pd.DataFrame)
    group_column: str | None = None
    gap_codes: dict[str, tuple[float, ...]] = field(default_factory=dict)
    decisions: tuple[Decision, ...] = ()
    scores: Scores | None = None
    places: np.ndarray
    weight_column: str | None = None
    prevalence: float | None = None
    follow_up: FollowUp | None = None
    censoring: Censoring | None = None
    population_notes: dict[str, str] = field(default_factory=dict)

    @property
    def horizons(self) -> list[float]:
        return (
            horizons(self.follow_up, self.censoring.times, self.censoring.events)
            if self.follow_up and self.censoring
            else []
        )

    def with_rows(self, kept: np.ndarray) -> "Dataset":
        X, aside = (own[kept].reset_index(drop=True) for own in (self.X, self.aside))
        part = self.on(kept)
        return replace(
            self,
            X=X,
            aside=aside,
            outcome=part.outcome,
            groups=None if part.groups is None else part.units,
            weights=part.weights,
            ids=self.ids[kept],
            places=self.places[kept],
            missing={name: count for name in self.missing if name in X and (count := int(X[name].isna().sum()))},
            scores=self.scores and replace(self.scores, values=self.scores.values[kept].reset_index(drop=True)),
        )

    @property
    def only_scores(self) -> bool:
        return self.scores is not None and self.scores.values.columns[0] in self.X

    def on_scores(self) -> "Dataset":
        """With the scores as its only features."""
        if self.scores is None:
            raise InputError("Name the column that holds your model's output, as score (--score).")
        return self if self.only_scores else replace(self, X=self.scores.values, aside=self.aside.join(self.X))
