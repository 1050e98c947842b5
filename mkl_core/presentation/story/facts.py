"""All that the slides know. Each fact is worked out once, and only if a slide asks for it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mkl_core.data.dataset import Dataset
from mkl_core.lazy import cached_property
from mkl_core.phrases import level, listing
from mkl_core.presentation.findings.decision import EXAMPLE_COSTS
from mkl_core.presentation.story.rates import HUNDRED
from mkl_core.presentation.story.words import Words
from mkl_core.stats.coverage import rows_needed
from mkl_core.studies.audience.standing import Match, matched, paired
from mkl_core.studies.calibration.baselines import Rival, strongest_rival
from mkl_core.studies.calibration.for_whom import subgroup_study
from mkl_core.studies.calibration.intervals import IntervalResult
from mkl_core.studies.calibration.subgroups import KEPT, SHORT, TOO_FEW
from mkl_core.studies.calibration.trial import Trial, trial_of
from mkl_core.studies.dataset import calibrates_apart, dataset_of, has_subgroups
from mkl_core.studies.decision.study import promise_worth
from mkl_core.studies.decision.worth import Worth
from mkl_core.studies.methods import method_of
from mkl_core.studies.relevance.evidence.study import EvidenceStudy, evidence_study, tested_columns
from mkl_core.studies.settings import Settings

_DOUBTFUL = 1.5  # times the allowance: luck may explain that much in a small group, but it earns no "yes"
_PREDICTED = {"lowest": "lowest", "low": "lower", "middle": "middle", "high": "higher", "highest": "highest"}


@dataclass(frozen=True)
class Group:
    """Held-out cases of one class, subgroup or fifth of the estimates. ``verdict`` is as for a subgroup.

    The verdict also counts the ``silent`` share, which got no answer.
    """

    name: str
    wrong: float
    allowed: float
    verdict: str
    silent: float = 0


@dataclass(frozen=True)
class Facts:
    """``case`` is the held-out row on the card. Unless one is asked for, the card has a made-up one."""

    frame: pd.DataFrame
    settings: Settings
    wording: Words
    case: int | None = None

    @cached_property
    def dataset(self) -> Dataset:
        return dataset_of(self.frame, self.settings)

    @cached_property
    def words(self) -> Words:
        return self.wording.for_table(self.dataset)

    @cached_property
    def trial(self) -> Trial:
        return trial_of(self.frame, self.settings)

    @property
    def given(self) -> bool:
        """Whether the model is the user's own, known only by its scores."""
        return method_of(self.settings.method, self.dataset.task).reads_scores

    @cached_property
    def evidence(self) -> EvidenceStudy | None:
        return evidence_study(self.frame, self.settings) if tested_columns(self.dataset, self.settings) else None

    @cached_property
    def rival(self) -> Rival | None:
        return strongest_rival(self.frame, self.settings)

    @cached_property
    def match(self) -> Match | None:
        if not (self.rival and self.trial.supported) or self.endless:
            return None
        if self.trial.promise.selective:  # which takes a split of the rival's own training rows
            return paired(self.trial, trial_of(self.frame, replace(self.settings, method=self.rival.key, panel=())))
        return matched(self.trial, self.rival)

    @property
    def endless(self) -> float:
        """The share of ranges that have no end."""
        return self.trial.mean(np.isinf(self.trial.prices))

    @property
    def rival_spared(self) -> str:
        """What ours is held to and the rival is not, as a clause about the rival. Empty if they meet on equal terms."""
        spared = [f"is not held to each {self.subgroups_by} group"] * calibrates_apart(self.dataset, self.settings)
        return listing(spared + ["may use every measurement"] * bool(self.settings.panel))

    @cached_property
    def worth(self) -> Worth | None:
        """At the example's costs if none are given. None for a quantity, or for too few cases."""
        if not self.classes or len(set(self.trial.result.units)) < 2:
            return None
        return promise_worth(self.frame, replace(self.settings, costs=self.settings.costs or EXAMPLE_COSTS))

    @property
    def classes(self) -> list[str]:
        """The positive one first. A quantity has none."""
        return sorted(self.dataset.classes, key=lambda name: name != self.dataset.positive)

    @property
    def wrong(self) -> float:
        return self.trial.mean(self.trial.wrong)

    @property
    def referred(self) -> float:
        return self.trial.mean(self.trial.referred)

    @property
    def allowed(self) -> float:
        """The share of mistakes, over all the held-out cases."""
        return self.trial.result.allowed(self.trial.promise)

    @property
    def promise(self) -> str:
        """Such as "at most 5 mistakes in 100 patients"."""
        w, made = self.words, self.trial.promise
        if (one := made.one_level) is not None:
            most = HUNDRED.allowance(1 - one)
            if made.selective:
                return f"at most {most} mistake{'s' * (most != '1')} in 100 clear answers, whichever answer it gives"
            each = f", for each {w.target}" * made.per_class
            return f"at most {most} mistake{'s' * (most != '1')} in 100 {w.rows}{each}"
        odd = [name for name in self.classes if made.levels[name] != made.level]
        named = odd if len(self.classes) - len(odd) > 1 else self.classes
        own = [f"{HUNDRED.allowance(1 - made.levels[name])} in 100 {w.those(name)}" for name in named]
        others = f", and {HUNDRED.allowance(1 - made.level)} in 100 of each other {w.target}" * (named != self.classes)
        return f"to be wrong for at most {listing(own)}{others}"

    @property
    def promise_name(self) -> str:
        return "the promise" if (one := self.trial.promise.one_level) is None else f"the {level(one)} promise"

    @property
    def kept(self) -> str:
        """Whether the promise itself held, as a subgroup's verdict."""
        trial = self.trial
        if not trial.kept:
            return SHORT
        enough = trial.result.effective_size(trial.result.judged_in(trial.promise) >= 0) >= rows_needed(
            1 - self.allowed
        )
        return KEPT if trial.supported and enough else TOO_FEW

    @property
    def let_down(self) -> list[str]:
        """The classes that had a promise of their own, and did not get it."""
        return [group.name for group in self.by_outcome if self.trial.promise.apart and group.verdict == SHORT]

    @cached_property
    def by_outcome(self) -> list[Group]:
        """Each class or, since even perfect ranges miss extreme outcomes more often, each fifth of the estimates."""
        result, promised = self.trial.result, self.settings.confidence_level
        if isinstance(result, IntervalResult):
            table = result.by_prediction(promised).assign(confidence=promised, wrong=lambda own: own["error"])
            names = [f"the {_PREDICTED[fifth]} estimates" for fifth in table["fifth"]]
        else:
            table = self.trial.by_class.sort_values("class", key=lambda names: names.map(self.classes.index))
            names = list(map(self._those, table["class"]))
        rows = table[["rows tested", "error", "wrong", "confidence", "short"]].itertuples(index=False)
        groups = []
        for name, (count, error, wrong, own, short) in zip(names, rows, strict=True):
            doubtful = count < rows_needed(own) or wrong > _DOUBTFUL * (1 - own)
            groups.append(Group(name, wrong, 1 - own, SHORT if short else TOO_FEW if doubtful else KEPT, error - wrong))
        return groups

    def _those(self, label: str) -> str:
        return f"the answers {self.words.quoted(label)}" if self.trial.promise.selective else self.words.those(label)

    @property
    def subgroups_by(self) -> str:
        return self.settings.by or "source"

    @cached_property
    def by_subgroup(self) -> list[Group]:
        """Each subgroup, and any class within one that stands out."""
        if not has_subgroups(self.dataset, self.settings):
            return []
        by = self.subgroups_by
        groups, table = [], subgroup_study(self.frame, self.settings).errors.table
        shown = table[["subgroup", "class", "error", "wrong", "allowed", "verdict"]]
        for name, label, error, wrong, allowed, verdict in shown.to_numpy():
            called = f"{by}: {name}" if pd.isna(label) else f"{self._those(label)} ({by}: {name})"
            if pd.isna(label) or verdict == SHORT or (verdict == TOO_FEW and wrong > _DOUBTFUL * allowed):
                groups.append(Group(called, wrong, allowed, verdict, error - wrong))
        return groups

    def named(self, verdict: str) -> list[str]:
        return [group.name for group in (*self.by_outcome, *self.by_subgroup) if group.verdict == verdict]

    @property
    def question(self) -> str:
        w = self.words
        if asked := self.dataset.follow_up:
            return f"A new {w.row}: {w.quoted(asked.event)} {asked.by}, or not?"
        if 0 < len(self.classes) <= 3:
            return f"A new {w.row}: {listing(map(w.quoted, self.classes), 'or')}?"
        return f"What is a new {w.row}’s {w.target}?"

    @property
    def subject(self) -> str:
        w, asked = self.words, self.dataset.follow_up
        if asked is None:
            return w.subject or f"Predicting {w.target}"
        event = f"{w.quoted(asked.event)} {asked.by}"
        return f"{w.subject}: {event}" if w.subject else f"Predicting {event}"
