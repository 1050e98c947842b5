"""All that the slides know. Each fact is worked out once, and only if a slide asks for it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from mkl_core.conformal.pvalues import rows_needed
from mkl_core.data.dataset import Dataset
from mkl_core.phrases import level, listing
from mkl_core.presentation.findings.decision import EXAMPLE_COSTS
from mkl_core.presentation.story.words import Words, allowance, sentence_case
from mkl_core.studies.audience.trial import MISTAKES, REFERRED, SILENT, Match, Trial, trial_of
from mkl_core.studies.calibration.for_whom import subgroup_study
from mkl_core.studies.calibration.intervals import IntervalResult
from mkl_core.studies.calibration.ordinary import Rival, strongest_rival
from mkl_core.studies.calibration.subgroups import KEPT, SHORT, TOO_FEW
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.decision.worth import Worth, priced_cases
from mkl_core.studies.settings import Settings

_DOUBTFUL = 1.5  # times the allowance: luck may explain that much in a small group, but it earns no "yes"
_PREDICTED = {"lowest": "lowest", "low": "lower", "middle": "middle", "high": "higher", "highest": "highest"}


@dataclass(frozen=True)
class Group:
    """Held-out cases of one class, subgroup or fifth of the estimates. ``verdict`` is as for a subgroup.

    ``silent`` is the part of a class's ``error`` that got no answer.
    """

    name: str
    error: float
    allowed: float
    verdict: str
    silent: float = 0


@dataclass(frozen=True)
class Facts:
    """``case`` is the held-out row on the card."""

    frame: pd.DataFrame
    settings: Settings
    wording: Words
    case: int = 0

    @cached_property
    def dataset(self) -> Dataset:
        return dataset_of(self.frame, self.settings)

    @cached_property
    def words(self) -> Words:
        return self.wording.for_table(self.dataset)

    @cached_property
    def trial(self) -> Trial:
        return trial_of(self.frame, self.settings)

    @cached_property
    def rival(self) -> Rival | None:
        return strongest_rival(self.frame, self.settings)

    @cached_property
    def match(self) -> Match | None:
        return self.trial.matched(self.rival) if self.rival and self.trial.supported and not self.endless else None

    @property
    def endless(self) -> float:
        """The share of ranges that have no end."""
        return float(np.isinf(self.trial.prices).mean())

    @property
    def rival_spared(self) -> str:
        """What ours is held to and the rival is not, as a clause about the rival. Empty if they meet on equal terms."""
        spared = [f"is not held to each {self.settings.by} group"] * self.settings.per_subgroup
        return listing(spared + ["may use every measurement"] * bool(self.settings.panel))

    @cached_property
    def worth(self) -> Worth | None:
        """At the example's costs if none are given. None for a quantity, or for too few cases."""
        held_out = self.trial.rows if self.dataset.groups is None else self.dataset.groups[self.trial.rows]
        if not self.classes or len(set(held_out)) < 2:
            return None
        priced = priced_cases(self.frame, replace(self.settings, costs=self.settings.costs or EXAMPLE_COSTS))
        return priced.worth(self.trial.sets)

    @property
    def classes(self) -> list[str]:
        """The positive one first. A quantity has none."""
        return sorted(self.dataset.classes, key=lambda name: name != self.dataset.positive)

    @property
    def mistakes(self) -> int:
        return int(self.trial.hundred[list(MISTAKES)].sum())

    @property
    def referred(self) -> int:
        return int(self.trial.hundred[list(REFERRED)].sum())

    @property
    def allowed(self) -> float:
        """The share of mistakes, over all the held-out cases."""
        if (one := self.trial.one_level) is not None:
            return 1 - one
        return float(1 - np.array(list(self.trial.levels.values()))[self.trial.truth].mean())

    @property
    def promise(self) -> str:
        """Such as "at most 5 mistakes in 100 patients"."""
        w, one = self.words, self.trial.one_level
        if one is not None:
            return f"at most {allowance(one)} mistake{'s' * (allowance(one) != '1')} in 100 {w.rows}"
        own = (f"{allowance(self.trial.levels[name])} in 100 {w.those(name)}" for name in self.classes)
        return f"mistakes for at most {listing(own)}"

    @property
    def promise_name(self) -> str:
        return "the promise" if (one := self.trial.one_level) is None else f"the {level(one)} promise"

    @cached_property
    def kept(self) -> str:
        """Whether the promise itself held, as a subgroup's verdict."""
        one = self.trial.one_level
        if one is None:
            verdicts = {group.verdict for group in self.by_outcome}
            return next(verdict for verdict in (SHORT, TOO_FEW, KEPT) if verdict in verdicts)
        if self.let_down or not self.trial.result.kept_promise(one):
            return SHORT
        return KEPT if self.trial.supported and self.trial.count() >= rows_needed(one) else TOO_FEW

    @property
    def let_down(self) -> list[str]:
        """The classes that had a promise of their own, and did not get it."""
        promised = self.classes and self.settings.per_class
        return [group.name for group in self.by_outcome if promised and group.verdict == SHORT]

    @cached_property
    def by_outcome(self) -> list[Group]:
        """Each class or, since even perfect ranges miss extreme outcomes more often, each fifth of the estimates."""
        result, promised = self.trial.result, self.settings.confidence_level
        if isinstance(result, IntervalResult):
            table = result.by_prediction(promised).assign(level=promised)
            names = [f"the {_PREDICTED[fifth]} estimates" for fifth in table["fifth"]]
            table["silent"] = 0.0
        else:
            table = self.trial.by_class().sort_values("class", key=lambda names: names.map(self.classes.index))
            names = list(map(self.words.those, table["class"]))
            empty = pd.Series(self.trial.kinds == SILENT).groupby(np.array(result.stratum_names)[self.trial.truth])
            table["silent"] = table["class"].map(empty.mean())
        rows = table[["rows tested", "error", "level", "short", "silent"]].itertuples(index=False)
        groups = []
        for name, (count, error, own, short, silent) in zip(names, rows, strict=True):
            doubtful = count < rows_needed(own) or error > _DOUBTFUL * (1 - own)
            groups.append(Group(name, error, 1 - own, SHORT if short else TOO_FEW if doubtful else KEPT, silent))
        return groups

    @cached_property
    def by_subgroup(self) -> list[Group]:
        """Each subgroup, and any class within one that stands out. Levels by class leave only the latter kind."""
        if not (by := self.settings.by):
            return []
        groups, one = [], self.trial.one_level
        for own in sorted({*self.trial.levels.values()} or {self.settings.confidence_level}):
            table = subgroup_study(self.frame, replace(self.settings, confidence_level=own)).errors.table
            for name, label, error, verdict in table[["subgroup", "class", "error", "verdict"]].to_numpy():
                suspect = verdict == SHORT or (verdict == TOO_FEW and error > _DOUBTFUL * (1 - own))
                if pd.isna(label) and one is not None:
                    groups.append(Group(f"{by}: {name}", error, 1 - own, verdict))
                elif self.trial.levels.get(label) == own and (one is None or suspect):
                    groups.append(Group(f"{self.words.those(label)} ({by}: {name})", error, 1 - own, verdict))
        return groups

    def named(self, verdict: str) -> list[str]:
        return [group.name for group in (*self.by_outcome, *self.by_subgroup) if group.verdict == verdict]

    @property
    def question(self) -> str:
        w = self.words
        if 0 < len(self.classes) <= 3:
            return f"A new {w.row}: {listing(map(w.quoted, self.classes), 'or')}?"
        return f"What is a new {w.row}’s {w.target}?"

    @property
    def subject(self) -> str:
        return self.words.subject or sentence_case(f"predicting {self.words.target}")
