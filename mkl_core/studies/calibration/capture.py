"""If only so many cases can be looked at, the highest risks first, what share of the events is caught?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mkl_core.errors import InputError
from mkl_core.phrases import choices_for, quote
from mkl_core.resources import one_thread
from mkl_core.stats import metrics
from mkl_core.stats.metrics import Estimate
from mkl_core.studies.calibration.held_out import method_study
from mkl_core.studies.calibration.performance import Scored, performance_study
from mkl_core.studies.calibration.population import Population
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.dependencies import study
from mkl_core.studies.settings import Settings
from mkl_core.studies.wording import Worded

_SHARES = (0.01, 0.02, 0.03, 0.04, *(step / 40 for step in range(2, 41)))


@dataclass(frozen=True)
class Gains:
    """One predictor's cumulative gains: for each share of the cases that is looked at, the share of events caught."""

    scored: Scored
    caught: dict[float, Estimate]


@dataclass(frozen=True)
class CaptureStudy(Worded):
    """The events are the cases of the class ``event``. They are ``prevalence`` of the ``population``.

    ``n_events`` counts them as independent units: distinct rows, or groups if ``grouped``, at their effective size.
    If ``given``, the chosen scores are an existing model's.
    """

    event: str
    capacity: float
    prevalence: float
    n_events: int
    grouped: bool
    chosen: Gains
    rival: Gains | None
    given: bool
    population: Population

    @property
    def predictors(self) -> list[Gains]:
        return [self.chosen, self.rival] if self.rival else [self.chosen]

    @property
    def caught(self) -> Estimate:
        return self.chosen.caught[self.capacity]

    def precision(self, gains: Gains, share: float) -> float:
        """The share of events among the cases that are looked at."""
        return round(gains.caught[share].value * self.prevalence / share, 8)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each method and share. Chance catches that same share, and nothing more than ``perfect``."""
        records = [
            (gains.scored.label, share, own.value, own.low, own.high, self.precision(gains, share))
            for gains in self.predictors
            for share, own in gains.caught.items()
        ]
        table = pd.DataFrame(records, columns=["method", "looked_at", "caught", "low", "high", "precision"])
        return table.assign(perfect=(table["looked_at"] / self.prevalence).clip(upper=1))


@study(performance_study, method_study, "capacity")
@one_thread()
def capture_study(frame: pd.DataFrame, settings: Settings, event: str | None = None) -> CaptureStudy:
    """The ``event`` is by default the positive class, or else the rarest that was tested."""
    if not (classes := dataset_of(frame, settings).classes):
        raise InputError("A quantity has no events to catch, so capacity is only for classes.")
    if event is not None and event not in classes:
        raise InputError(f"There is no class {quote(event)}. {choices_for(event, classes)}")
    scored = performance_study(frame, settings)
    codes, counts = np.unique(scored.truth, return_counts=True)
    event = event or scored.dataset.positive or classes[codes[counts.argmin()]]
    refitted = scored.rival is not None if scored.given else bool(scored.fits.any())
    code, shares = classes.index(event), sorted({*_SHARES, settings.capacity})
    actual, result = scored.truth == code, method_study(frame, settings)
    resampling = result.resampling(refitted)

    def gains(own: Scored) -> Gains:
        found = metrics.cumulative_gains(actual, own.scores[:, code], shares, resampling, scored.fits)
        return Gains(own, dict(zip(shares, found, strict=True)))

    counted = result.mean(actual), resampling.count(actual), scored.dataset.groups is not None
    rival = gains(scored.rival) if scored.rival else None
    return CaptureStudy(
        event, settings.capacity, *counted, gains(scored.chosen), rival, scored.given, result.population
    )
